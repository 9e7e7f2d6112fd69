import { LimitReachedError } from "../errors.js";
import { Stamp } from "../model/stamp.js";
import { ValueMap, ValueSet } from "../model/value-collections.js";
import {
  validateDenseArray,
  copyValue,
  type Fields,
  getValueKind,
  VALUE_LIMITS,
  type Primitive,
  getSortedKeys,
  createSizeError,
  type Value,
} from "../model/values.js";
import { Interner } from "./interner.js";
import type { MissingKeyMonitor } from "./missing-keys.js";

/** A value is a sequence of tokens. The low three bits are the kind, and the others a number or a child count. */
const [INTEGER, ATOM, STAMP, ARRAY, SET, MAP, OBJECT] = [0, 1, 2, 3, 4, 5, 6];
/** A prefix of a `SET` or `MAP` token: the collection compares by value, so its keys may be containers. */
const BY_VALUE = 7;
const MAX_ATOMS = 2 ** 24 - 1;

/** A subvalue of the state that is read and written as a unit. Its values have ids; 0 is the initial value. */
export class Cell {
  readonly values = new Interner();
  hasStamps = false;
  private tokenBuffer = new Int32Array(0);

  constructor(
    readonly name: string,
    /** Its path without indices or process name. Cells of one family tend to have similar values. */
    readonly family: string,
    /** The index of its root, then its keys. */
    readonly path: readonly (string | number)[],
    /** The process whose local state it is, or null for shared state. */
    readonly process: string | null,
  ) {}

  /** Returns the integers of the timestamps in the value `id`. */
  getTimestamps(id: number): number[] {
    const { data, offsets } = this.values;
    const timestamps: number[] = [];
    for (let i = offsets[id]; i < offsets[id + 1]; i++) if ((data[i] & 7) === STAMP) timestamps.push(data[i] >> 3);
    return timestamps;
  }

  /** Returns the id of the value `id` with each timestamp `t` replaced by `mapping[t]`. */
  renumber(id: number, mapping: readonly number[]): number {
    const { data, offsets } = this.values;
    const length = offsets[id + 1] - offsets[id];
    if (this.tokenBuffer.length < length) this.tokenBuffer = new Int32Array(2 * length);
    const { tokenBuffer } = this;
    for (let i = 0; i < length; i++) {
      const token = data[offsets[id] + i];
      tokenBuffer[i] = (token & 7) === STAMP ? (mapping[token >> 3] << 3) | STAMP : token;
    }
    return this.values.intern(tokenBuffer, length);
  }
}

/** Converts between values and their ids in a cell. */
export class Codec {
  private readonly atoms: Primitive[] = [];
  private readonly atomTokens = new Map<Primitive, number>();
  private readonly tokens = new Int32Array(2 * VALUE_LIMITS.maxCellSize + 2);
  private length = 0;
  private valueCount = 0;
  private cell!: Cell;
  private cursor = 0;

  constructor(private readonly missingKeys: MissingKeyMonitor) {}

  /** Whether a string has occurred in a value, as a key or otherwise. */
  hasAtom(text: string): boolean {
    return this.atomTokens.has(text);
  }

  /** `expectedId` is compared first, which avoids a hash lookup if the value has not changed. */
  encode(cell: Cell, value: unknown, expectedId = -1): number {
    this.length = this.valueCount = 0;
    this.cell = cell;
    try {
      this.write(value, 0);
    } catch (error) {
      copyValue(value, cell.name); // Throws a more precise error, with the path of the invalid value.
      throw error;
    }
    if (expectedId >= 0 && cell.values.equals(expectedId, this.tokens, this.length)) return expectedId;
    return cell.values.intern(this.tokens, this.length);
  }

  /** Returns a new copy, which the caller may mutate. */
  decode(cell: Cell, id: number): Value {
    this.cursor = cell.values.offsets[id];
    return this.read(cell.values.data);
  }

  private getToken(value: Primitive): number {
    if (typeof value === "number" && (value << 4) >> 4 === value) return value << 3;
    let token = this.atomTokens.get(value);
    if (token !== undefined) return token;
    getValueKind(value);
    if (typeof value === "string" && value.length > VALUE_LIMITS.maxCellSize)
      throw createSizeError(this.cell.name, `a string of more than ${VALUE_LIMITS.maxCellSize} characters`);
    if (this.atoms.length >= MAX_ATOMS)
      throw new LimitReachedError("size", "the states hold over 16 million distinct strings and fractions");
    token = ((this.atoms.push(value) - 1) << 3) | ATOM;
    this.atomTokens.set(value, token);
    return token;
  }

  private writeHeader(kind: number, childCount: number, depth: number): void {
    if ((this.valueCount += childCount) > VALUE_LIMITS.maxCellSize)
      throw createSizeError(this.cell.name, `more than ${VALUE_LIMITS.maxCellSize} values`);
    if (depth >= VALUE_LIMITS.maxDepth)
      throw createSizeError(this.cell.name, `more than ${VALUE_LIMITS.maxDepth} levels`);
    this.tokens[this.length++] = (childCount << 3) | kind;
  }

  private write(value: unknown, depth: number): void {
    const { tokens } = this;
    if (typeof value !== "object" || value === null) {
      tokens[this.length++] = this.getToken(value as Primitive);
      return;
    }
    if (Array.isArray(value)) {
      this.writeHeader(ARRAY, value.length, depth);
      validateDenseArray(value);
      for (let i = 0; i < value.length; i++) this.write(value[i], depth + 1);
      return;
    }
    const kind = getValueKind(value);
    if (kind === "stamp") {
      if (value === Stamp.start) throw new Error("An initial timestamp is stored.");
      this.cell.hasStamps = true;
      tokens[this.length++] = (Stamp.integer(value as Stamp) << 3) | STAMP;
      return;
    }
    const keys = getSortedKeys(value as Fields);
    if (kind === "ValueSet" || kind === "ValueMap") {
      this.writeHeader(BY_VALUE, 1, depth);
      this.writeHeader(kind === "ValueSet" ? SET : MAP, keys.length, depth);
      for (const key of keys) {
        this.write(key, depth + 1);
        if (kind === "ValueMap") this.write((value as ValueMap).get(key), depth + 1);
      }
      return;
    }
    this.writeHeader(kind === "set" ? SET : kind === "map" ? MAP : OBJECT, keys.length, depth);
    for (const key of keys) {
      tokens[this.length++] = this.getToken(key);
      if (kind === "map") this.write((value as Map<Primitive, Value>).get(key), depth + 1);
      else if (kind === "object") this.write((value as Fields)[key as string], depth + 1);
    }
  }

  private read(data: Int32Array, isByValue = false): Value {
    const token = data[this.cursor++];
    const payload = token >> 3;
    switch (token & 7) {
      case INTEGER:
        return payload;
      case ATOM:
        return this.atoms[payload];
      case STAMP:
        return Stamp.of(payload);
      case ARRAY: {
        const array: Value[] = [];
        for (let i = 0; i < payload; i++) array.push(this.read(data));
        return array;
      }
      case BY_VALUE:
        return this.read(data, true);
      case SET: {
        const set = isByValue ? new ValueSet<Primitive>() : new Set<Primitive>();
        for (let i = 0; i < payload; i++) set.add(this.read(data) as Primitive);
        return set;
      }
      case MAP: {
        const map = isByValue ? new ValueMap<Primitive, Value>() : new Map<Primitive, Value>();
        for (let i = 0; i < payload; i++) map.set(this.read(data) as Primitive, this.read(data));
        return map;
      }
      default: {
        const fields: Fields = {};
        for (let i = 0; i < payload; i++) fields[this.read(data) as string] = this.read(data);
        return this.missingKeys.monitorRecord(fields);
      }
    }
  }
}
