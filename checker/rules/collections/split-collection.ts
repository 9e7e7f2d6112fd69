import { type Container, isContainer, type Value } from "../../model/values.js";
import type { CollectionPlan } from "../../runtime/collection-plan.js";
import { CollectionPlanChangedError } from "../../runtime/restart.js";
import { Cell, type Codec } from "../codec.js";
import type { Removal } from "../rule-set.js";

const NO_TOKENS = new Int32Array(0);
/** The factor by which the capacity grows after an overflow. */
const GROWTH_FACTOR = 4;

/** Receives the cells on which an operation on a collection depends. */
export interface CellReader {
  /** The state that was loaded before the running closure changed it. */
  readonly state: Int32Array;
  readCell(cell: number): void;
  /** Runs `test`. Later reads depend on its result, and not on the cells that it read. */
  observeTest(test: () => boolean): boolean;
  /** A run records at most one removal for each queue. */
  recordRemoval(removal: Removal): void;
  /** Infinity if the run has recorded no removal from `queue`. */
  getRemovalIndex(queue: Removal["queue"]): number;
  /** Restarts the search once the running closure has returned. */
  requestRestart(error: CollectionPlanChangedError): void;
}

/**
 * A Set, Map or queue that is stored as a cell for its size and a cell for each slot. Model code runs on the whole
 * collection, but a rule depends only on the cells that its operations report. An operation that can change a cell also
 * reports it. A slot that has never held an element has one value, and takes no bits in a state.
 */
export abstract class SplitCollection<Raw extends Container = Container> {
  /** The size cell. The slots follow it. */
  readonly firstCell: number;
  /** The slots from this one on are empty in every known state. */
  protected usedSlotCount = 0;
  protected abstract readonly maxCapacity: number;
  /** By cell, from `firstCell`: caches of its primitive values, in both directions. */
  private readonly idByPrimitive: Map<unknown, number>[] = [];
  private readonly primitiveById: (Value | undefined)[][] = [];
  /** By cell, from `firstCell`: the id of an empty slot, or -1. */
  private readonly emptyIds: Int32Array;

  /** Appends its cells to `cells`. Call `encode` on the initial value next, which makes that value all zeros. */
  constructor(
    protected readonly whole: Cell,
    protected readonly plan: CollectionPlan,
    protected readonly cells: Cell[],
    protected readonly codec: Codec,
  ) {
    const { name, family, path, process } = whole;
    this.firstCell = cells.push(new Cell(name, `${family} size`, path, process)) - 1;
    for (let slot = 0; slot < plan.capacity; slot++) cells.push(new Cell(name, `${family} slot`, path, process));
    for (let i = 0; i <= plan.capacity; i++) [this.idByPrimitive[i], this.primitiveById[i]] = [new Map(), []];
    this.emptyIds = new Int32Array(1 + plan.capacity).fill(-1);
  }

  get endCell(): number {
    return this.firstCell + 1 + this.plan.capacity;
  }

  /** The cells from this one up to `endCell` have the id 0 in every known state. */
  get usedEndCell(): number {
    return this.firstCell + 1 + this.usedSlotCount;
  }

  /** Replaces the contents of `raw` by those that it has in `state`, in canonical order. */
  abstract fill(raw: Raw, state: Int32Array): void;

  /** Sets the cells of `ids` up to `usedEndCell` to those of `value`. Throws if the value does not fit. */
  abstract encode(value: unknown, ids: Int32Array): void;

  /** Reports an access to a property of the collection. `key` is undefined if its own keys are listed. */
  abstract reportAccess(key: string | symbol | undefined, isWrite: boolean, reader: CellReader): void;

  /** Returns a replacement for a method of the collection that reports its reads, or undefined if none is needed. */
  abstract wrapMethod(raw: Raw, handle: Raw, key: string | symbol, reader: CellReader): unknown;

  initialize(value: Raw): void {
    this.encode(value, new Int32Array(this.endCell));
    for (let cell = this.usedEndCell; cell < this.endCell; cell++) this.getEmptyId(cell);
  }

  /** Restarts with another plan. With null, the collection is one cell from then on. */
  createRestartError(plan: CollectionPlan | null): CollectionPlanChangedError {
    return new CollectionPlanChangedError(new Map([[getPlanKey(this.whole), plan]]));
  }

  protected createOverflowError(): CollectionPlanChangedError {
    const capacity = GROWTH_FACTOR * this.plan.capacity;
    return this.createRestartError(capacity <= this.maxCapacity ? { ...this.plan, capacity } : null);
  }

  protected getEmptyId(cell: number): number {
    const id = this.emptyIds[cell - this.firstCell];
    return id >= 0 ? id : (this.emptyIds[cell - this.firstCell] = this.cells[cell].values.intern(NO_TOKENS, 0));
  }

  protected isEmpty(cell: number, id: number): boolean {
    return this.emptyIds[cell - this.firstCell] === id;
  }

  protected encodeElement(cell: number, value: unknown): number {
    if (typeof value === "object" && value !== null) return this.codec.encode(this.cells[cell], value);
    const ids = this.idByPrimitive[cell - this.firstCell];
    let id = ids.get(value);
    if (id === undefined) ids.set(value, (id = this.codec.encode(this.cells[cell], value)));
    return id;
  }

  protected decodeElement(cell: number, id: number): Value {
    const primitives = this.primitiveById[cell - this.firstCell];
    if (primitives[id] !== undefined) return primitives[id];
    const value = this.codec.decode(this.cells[cell], id);
    if (!isContainer(value)) primitives[id] = value;
    return value;
  }
}

/** Identifies the variable of a cell in every build of the model. */
export function getPlanKey({ path }: Cell): string {
  return JSON.stringify(path);
}
