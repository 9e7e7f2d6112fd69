import { growArray } from "../../checker/graph/arrays.js";
import type { Cell } from "../../checker/rules/codec.js";
import type { Outcome, Outcomes } from "../../checker/rules/rule-set.js";
import type { TimestampOrder } from "./timestamp-order.js";

/**
 * The outcomes of effects, with each written timestamp relative to those that the effect read. A template's ID is odd if
 * it has no timestamps.
 */
export class OutcomeTemplates {
  private readonly constants: Outcomes[] = [];
  /**
   * The templates with timestamps, in one array for memory locality. Each is a list of relative timestamps, then a list of
   * outcomes: a label, a list of choices and a list of writes. A list starts with its length. A timestamp in a written
   * value is an index into the first list.
   */
  private data = new Int32Array(1024);
  private length = 0;
  private cursor = 0;
  private readonly mapping: number[] = [];

  constructor(
    private readonly cells: readonly Cell[],
    private readonly order: TimestampOrder,
  ) {}

  /** Returns the ID of a new template, or -1 if a written timestamp does not derive from one in `order`. */
  addTemplate(outcomes: Outcomes): number {
    const written = new Set<number>();
    for (const { writes } of outcomes)
      for (let i = 0; i < writes.length; i += 2)
        for (const timestamp of this.cells[writes[i]].getTimestamps(writes[i + 1])) written.add(timestamp);
    if (written.size === 0) return 2 * this.constants.push(outcomes) - 1;
    const relatives = Array.from(written, (timestamp) => this.order.toRelative(timestamp));
    if (relatives.includes(-1)) return -1;
    const indexByTimestamp: number[] = [];
    for (const [index, timestamp] of [...written].entries()) indexByTimestamp[timestamp] = index;
    const id = 2 * this.length;
    this.appendList(relatives);
    this.appendInteger(outcomes.length);
    for (const { label, choices, writes } of outcomes) {
      this.appendInteger(label);
      this.appendList(choices);
      this.appendList(this.renumberWrites(writes.slice(), indexByTimestamp));
    }
    return id;
  }

  /** The outcomes for the timestamps that are now in `order`. */
  instantiateTemplate(id: number): Outcomes {
    if ((id & 1) === 1) return this.constants[id >> 1];
    const { data, mapping } = this;
    this.cursor = id >> 1;
    for (let i = 0, count = data[this.cursor++]; i < count; i++)
      mapping[i] = this.order.toAbsolute(data[this.cursor++]);
    const outcomes = Array<Outcome>(data[this.cursor++]);
    for (let i = 0; i < outcomes.length; i++) {
      const label = data[this.cursor++];
      const choices = this.readList();
      outcomes[i] = { label, writes: this.renumberWrites(this.readList(), mapping), choices };
    }
    return outcomes;
  }

  /** Changes `writes` in place. */
  private renumberWrites(writes: number[], mapping: readonly number[]): number[] {
    for (let i = 0; i < writes.length; i += 2) {
      const cell = this.cells[writes[i]];
      if (cell.hasStamps) writes[i + 1] = cell.renumber(writes[i + 1], mapping);
    }
    return writes;
  }

  private appendInteger(value: number): void {
    this.data = growArray(this.data, this.length + 1);
    this.data[this.length++] = value;
  }

  private appendList(values: readonly number[]): void {
    this.appendInteger(values.length);
    for (const value of values) this.appendInteger(value);
  }

  private readList(): number[] {
    const values = Array<number>(this.data[this.cursor++]);
    for (let i = 0; i < values.length; i++) values[i] = this.data[this.cursor++];
    return values;
  }
}
