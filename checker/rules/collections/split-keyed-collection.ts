import { KeyCopy, ValueMap } from "../../model/value-collections.js";
import {
  getSortedKeys,
  getValueKind,
  isContainer,
  isPrimitive,
  type Primitive,
  rejectCollectionProperties,
  type Value,
  type ValueKind,
} from "../../model/values.js";
import { type CellReader, SplitCollection } from "./split-collection.js";

type KeyedCollection = Set<Primitive> | Map<Primitive, Value>;

/** The methods that access only the entry of their first argument, and those of them that can change the size. */
const LOOKUP_METHODS = new Set<string | symbol>(["has", "get"]);
const UPDATE_METHODS = new Set<string | symbol>(["add", "set", "delete", "getOrInsert", "getOrInsertComputed"]);

/**
 * A Set or a Map, also one that compares by value. A key gets the next free slot when model code first uses it. Unless
 * the plan has `tracksSize`, the size cell is constant, so that updates of different keys are independent.
 */
export class SplitKeyedCollection extends SplitCollection<KeyedCollection> {
  protected readonly maxCapacity = 512;
  private kind!: ValueKind;
  private cellByKey = new Map<Primitive, number>();
  /** By cell. A key that is a container is an immutable copy, which all states share. */
  private readonly keys: Primitive[] = [];
  /** By cell: the argument of `add` or `set` that inserts that copy. */
  private readonly insertedKeys: Primitive[] = [];
  /** By cell: its id when a Set has the member. For a Map it only records that the key has occurred. */
  private readonly memberIds: number[] = [];
  /** The cells whose keys have occurred in a state, in the order of those keys. */
  private sortedCells?: number[];

  override initialize(value: KeyedCollection): void {
    this.kind = getValueKind(value);
    if (this.comparesByValue) this.cellByKey = new ValueMap();
    super.initialize(value);
  }

  private get comparesByValue(): boolean {
    return this.kind === "ValueSet" || this.kind === "ValueMap";
  }

  fill(raw: KeyedCollection, state: Int32Array): void {
    const { insertedKeys } = this;
    this.sortedCells ??= getSortedKeys(this.cellByKey)
      .map((key) => this.cellByKey.get(key)!)
      .filter((cell) => cell in this.memberIds);
    if (raw instanceof Set) return this.fillSet(raw, this.sortedCells, state);
    raw.clear();
    for (const cell of this.sortedCells)
      if (!this.isEmpty(cell, state[cell])) raw.set(insertedKeys[cell], this.decodeElement(cell, state[cell]));
  }

  /** Keeps the members that are already in their positions, as all are after a run that has only added some. */
  private fillSet(raw: Set<Primitive>, sortedCells: readonly number[], state: Int32Array): void {
    const { keys, insertedKeys, memberIds } = this;
    let position = 0;
    let keptCount = 0;
    let isPrefix = true;
    for (const member of raw) {
      if (isPrefix) {
        while (position < sortedCells.length && state[sortedCells[position]] !== memberIds[sortedCells[position]])
          position++;
        isPrefix = position < sortedCells.length && keys[sortedCells[position]] === member;
        if (!isPrefix && 2 * keptCount < raw.size) {
          raw.clear();
          position = 0;
          break;
        }
      }
      if (isPrefix) [position, keptCount] = [position + 1, keptCount + 1];
      else raw.delete(member);
    }
    for (; position < sortedCells.length; position++)
      if (state[sortedCells[position]] === memberIds[sortedCells[position]])
        raw.add(insertedKeys[sortedCells[position]]);
  }

  encode(value: unknown, ids: Int32Array): void {
    if (getValueKind(value) !== this.kind) throw this.createRestartError(null);
    const collection = value as KeyedCollection;
    const { firstCell, memberIds } = this;
    rejectCollectionProperties(collection);
    const map = collection instanceof Map ? collection : undefined;
    const firstNewCell = this.usedEndCell;
    for (let cell = firstCell + 1; cell < firstNewCell; cell++) ids[cell] = -1;
    for (const key of collection.keys()) {
      const cell = this.cellByKey.get(key) ?? this.assignCell(key);
      if (cell === undefined) throw this.isValidKey(key) ? this.createOverflowError() : this.createRestartError(null);
      if (memberIds[cell] === undefined) {
        memberIds[cell] = map ? this.codec.encode(this.whole, key) : this.encodeElement(cell, key);
        this.sortedCells = undefined;
      }
      ids[cell] = map ? this.encodeElement(cell, map.get(key)) : memberIds[cell];
    }
    for (let cell = firstCell + 1; cell < firstNewCell; cell++) if (ids[cell] < 0) ids[cell] = this.getEmptyId(cell);
    ids[firstCell] = this.encodeElement(firstCell, this.plan.tracksSize ? collection.size : 0);
  }

  private isValidKey(key: unknown): key is Primitive {
    return isPrimitive(key) || (this.comparesByValue && isContainer(key));
  }

  /** Undefined if no state can have the key, or if every slot is in use. */
  private assignCell(key: unknown): number | undefined {
    if (!this.isValidKey(key) || this.usedSlotCount === this.plan.capacity) return undefined;
    const cell = this.firstCell + ++this.usedSlotCount;
    const keyCopy = new KeyCopy(key);
    this.keys[cell] = keyCopy.copy;
    this.insertedKeys[cell] = isPrimitive(key) ? keyCopy.copy : (keyCopy as unknown as Primitive);
    this.cellByKey.set(this.insertedKeys[cell], cell);
    return cell;
  }

  reportAccess(key: string | symbol | undefined, _isWrite: boolean, reader: CellReader): void {
    if (key === "size") this.reportSize(reader);
    // Deep equality functions read the tag, and then mistake a proxy for another kind of object.
    else if (key === Symbol.toStringTag) reader.requestRestart(this.createRestartError(null));
  }

  wrapMethod(raw: KeyedCollection, handle: KeyedCollection, key: string | symbol, reader: CellReader): unknown {
    const method: unknown = Reflect.get(raw, key);
    if (typeof method !== "function" || key === "constructor") return undefined;
    return (...args: unknown[]): unknown => {
      const isKeyed = (LOOKUP_METHODS.has(key) || UPDATE_METHODS.has(key)) && this.isValidKey(args[0]);
      if (isKeyed) {
        const cell = this.cellByKey.get(args[0] as Primitive) ?? this.assignCell(args[0]);
        if (cell === undefined) reader.requestRestart(this.createOverflowError());
        else reader.readCell(cell);
        if (this.plan.tracksSize && UPDATE_METHODS.has(key)) this.reportSize(reader);
      } else if (!LOOKUP_METHODS.has(key)) this.reportAllEntries(reader);
      const result: unknown = Reflect.apply(method, raw, args);
      return result === raw ? handle : result;
    };
  }

  private reportSize(reader: CellReader): void {
    if (this.plan.tracksSize) reader.readCell(this.firstCell);
    else reader.requestRestart(this.createRestartError({ ...this.plan, tracksSize: true }));
  }

  /** Stops at the last entry, which the size determines. The rule thus stays valid when more slots are assigned. */
  private reportAllEntries(reader: CellReader): void {
    const { firstCell } = this;
    const { state } = reader;
    this.reportSize(reader);
    let remainingCount = this.decodeElement(firstCell, state[firstCell]) as number;
    for (let cell = firstCell + 1; remainingCount > 0; cell++) {
      reader.readCell(cell);
      if (!this.isEmpty(cell, state[cell])) remainingCount--;
    }
  }
}
