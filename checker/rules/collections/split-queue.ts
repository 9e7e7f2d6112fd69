import { validateDenseArray, type Value } from "../../model/values.js";
import type { Writes } from "../rule-set.js";
import { type CellReader, SplitCollection } from "./split-collection.js";

/** An array that changes length. Slot `i` is its element `i`. */
export class SplitQueue extends SplitCollection<Value[]> {
  protected readonly maxCapacity = 128;
  /** By slot and id: the id of the same element in the preceding slot. */
  private readonly movedIds = Array.from({ length: this.plan.capacity }, (): number[] => []);

  fill(raw: Value[], state: Int32Array): void {
    const { firstCell } = this;
    const length = this.getLength(state);
    while (raw.length > length) raw.pop();
    for (let i = 0; i < length; i++) raw[i] = this.decodeElement(firstCell + 1 + i, state[firstCell + 1 + i]);
  }

  encode(value: unknown, ids: Int32Array): void {
    if (!Array.isArray(value)) throw this.createRestartError(null);
    const { firstCell } = this;
    const { length } = value;
    if (length > this.plan.capacity) throw this.createOverflowError();
    validateDenseArray(value);
    this.usedSlotCount = Math.max(this.usedSlotCount, length);
    ids[firstCell] = this.encodeElement(firstCell, length);
    let cell = firstCell + 1;
    for (let i = 0; i < length; i++, cell++) ids[cell] = this.encodeElement(cell, value[i]);
    for (const end = this.usedEndCell; cell < end; cell++) ids[cell] = this.getEmptyId(cell);
  }

  /** The methods of arrays are generic, so each of their accesses to the length or an element is reported here. */
  reportAccess(key: string | symbol | undefined, isWrite: boolean, reader: CellReader): void {
    if (isWrite || key === undefined || key === "length") reader.readCell(this.firstCell);
    const index = typeof key === "string" ? Number(key) : NaN;
    if (!Number.isInteger(index) || index < 0) return;
    this.reportSlot(index, reader);
    if (index >= reader.getRemovalIndex(this)) this.reportSlot(index + 1, reader);
  }

  private reportSlot(index: number, reader: CellReader): void {
    if (index < this.plan.capacity) reader.readCell(this.firstCell + 1 + index);
  }

  private getLength(state: Int32Array): number {
    return this.decodeElement(this.firstCell, state[this.firstCell]) as number;
  }

  appendMoves(index: number, state: Int32Array, writes: Writes, omitsUnchanged = false): void {
    for (let slot = index + 1, length = this.getLength(state); slot < length; slot++) {
      const cell = this.firstCell + 1 + slot;
      const id = state[cell];
      const movedId = (this.movedIds[slot][id] ??= this.encodeElement(cell - 1, this.decodeElement(cell, id)));
      if (!omitsUnchanged || movedId !== state[cell - 1]) writes.push(cell - 1, movedId);
    }
  }

  wrapMethod(raw: Value[], handle: Value[], key: string | symbol, reader: CellReader): unknown {
    if (key !== "includes" && key !== "indexOf" && key !== "shift" && key !== "splice") return undefined;
    /** Depends on where it finds `item`, and not on the elements that it passes. */
    const findIndex = (item: unknown): number => {
      for (let index = 0; index < handle.length; index++)
        if (reader.observeTest(() => handle[index] === item)) return index;
      return -1;
    };
    const tryRemove = (index: unknown): Value[] | undefined => {
      const { length } = handle;
      if (!this.plan.movesElements || length !== this.getLength(reader.state)) return undefined;
      if (typeof index !== "number" || !Object.hasOwn(raw, index) || reader.getRemovalIndex(this) < Infinity)
        return undefined;
      this.reportSlot(index, reader);
      reader.recordRemoval({ queue: this, index });
      return raw.splice(index, 1);
    };
    return function (this: unknown, ...args: unknown[]): unknown {
      const callGeneric = (): unknown => Reflect.apply(raw[key], this, args);
      if (this !== handle) return callGeneric();
      if (key === "shift") return (tryRemove(0) ?? [callGeneric()])[0];
      if (key === "splice") return (args.length === 2 && args[1] === 1 && tryRemove(args[0])) || callGeneric();
      if (args.length !== 1 || args[0] === undefined || Number.isNaN(args[0])) return callGeneric();
      return key === "includes" ? findIndex(args[0]) >= 0 : findIndex(args[0]);
    };
  }
}
