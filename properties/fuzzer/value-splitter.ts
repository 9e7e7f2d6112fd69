import { growArray } from "../../checker/graph/arrays.js";
import type { Cell } from "../../checker/rules/codec.js";

/** Splits cell values, once each, into their timestamps and their shape: the value with all timestamps set to 0. */
export class ValueSplitter {
  /** For each split value: the ID of its shape, the offset after its last timestamp, and its timestamps. */
  data = new Int32Array(1024);
  private length = 1;
  /** By cell and value ID: the offset in `data`, or 0. */
  private readonly offsets: Int32Array[];
  /** Maps each timestamp seen so far to 0. */
  private readonly zeros: number[] = [];

  constructor(private readonly cells: readonly Cell[]) {
    this.offsets = cells.map(() => new Int32Array(0));
  }

  /** Returns the offset of a value in `data`, which this call may replace. */
  splitValue(cell: number, id: number): number {
    const offsets = this.offsets[cell];
    return (id < offsets.length && offsets[id]) || this.addValue(cell, id);
  }

  private addValue(cell: number, id: number): number {
    const timestamps = this.cells[cell].getTimestamps(id);
    for (const timestamp of timestamps) while (this.zeros.length <= timestamp) this.zeros.push(0);
    const offset = this.length;
    this.data = growArray(this.data, (this.length += 2 + timestamps.length));
    this.data[offset] = timestamps.length > 0 ? this.cells[cell].renumber(id, this.zeros) : id;
    this.data[offset + 1] = this.length;
    this.data.set(timestamps, offset + 2);
    return ((this.offsets[cell] = growArray(this.offsets[cell], id + 1))[id] = offset);
  }
}
