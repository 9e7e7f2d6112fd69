import type { RuleEvaluator } from "../../checker/rules/rule-evaluator.js";
import type { Writes } from "../../checker/rules/rule-set.js";
import { mixBits } from "../../checker/runtime/seeded-random.js";
import type { ValueSplitter } from "./value-splitter.js";

/** Distances between timestamps are distinguished up to this value, as in a search's initial normalization. */
const EXACT_GAPS = 2;

const hashLow = (cell: number, id: number): number => mixBits((Math.imul(cell + 1, 0x9e3779b1) + id) | 0);
const hashHigh = (cell: number, id: number): number => mixBits(Math.imul(id + 1, 0x85ebca6b) ^ mixBits(cell + 1));

/**
 * An incrementally updated 64-bit hash of the state. Timestamps contribute only their order and adjacency, so a loop is
 * detected although its clocks have advanced. It guides the search, and never determines a verdict.
 */
export class Fingerprint {
  private readonly bits = new Int32Array(2);
  private low = 0;
  private high = 0;
  /** The timestamps in the state, ascending. */
  private readonly liveTimestamps: number[] = [];
  /** By timestamp: the number of its occurrences, and the sum of the hashes of their locations. */
  private readonly referenceCounts: number[] = [];
  private readonly locationHashes: number[] = [];

  /** Starts at the initial state. */
  constructor(
    private readonly rules: RuleEvaluator,
    private readonly splitter: ValueSplitter,
  ) {
    if (rules.system.timestampMode === "anchored") this.countTimestamp(0, 1, 1);
    rules.cells.forEach((_, cell) => this.addCellHash(cell, 0, 1));
  }

  /** Call it before the cell changes in `rules.state`. */
  updateCell(cell: number, valueId: number): void {
    this.addCellHash(cell, valueId, 1);
    this.addCellHash(cell, this.rules.state[cell], -1);
  }

  /** The result that `getHash` would have after `writes`. */
  computeAfterWrites(writes: Writes): Int32Array {
    const { state } = this.rules;
    for (let i = 0; i < writes.length; i += 2)
      if (state[writes[i]] !== writes[i + 1]) this.updateCell(writes[i], writes[i + 1]);
    const bits = this.getHash();
    for (let i = 0; i < writes.length; i += 2) {
      if (state[writes[i]] === writes[i + 1]) continue;
      this.addCellHash(writes[i], state[writes[i]], 1);
      this.addCellHash(writes[i], writes[i + 1], -1);
    }
    return bits;
  }

  /** Returns the hash as two words. The next call overwrites the array. */
  getHash(): Int32Array {
    const { bits, liveTimestamps, locationHashes } = this;
    let orderHash = 0;
    for (let i = 0; i < liveTimestamps.length; i++)
      orderHash = mixBits(
        (orderHash +
          locationHashes[liveTimestamps[i]] +
          (i > 0 ? Math.min(liveTimestamps[i] - liveTimestamps[i - 1], EXACT_GAPS) : 0)) |
          0,
      );
    bits[0] = this.low + orderHash;
    bits[1] = this.high ^ orderHash;
    return bits;
  }

  private addCellHash(cell: number, id: number, sign: number): void {
    if (this.rules.cells[cell].hasStamps) {
      const offset = this.splitter.splitValue(cell, id);
      const { data } = this.splitter;
      for (let i = offset + 2; i < data[offset + 1]; i++)
        this.countTimestamp(data[i], hashHigh(cell, offset - i), sign);
      id = data[offset];
    }
    this.low = (this.low + Math.imul(sign, hashLow(cell, id))) | 0;
    this.high = (this.high + Math.imul(sign, hashHigh(cell, id))) | 0;
  }

  private countTimestamp(timestamp: number, locationHash: number, sign: number): void {
    const { liveTimestamps, referenceCounts, locationHashes } = this;
    while (referenceCounts.length <= timestamp) locationHashes[referenceCounts.push(0) - 1] = 0;
    locationHashes[timestamp] = (locationHashes[timestamp] + Math.imul(sign, locationHash)) | 0;
    if (referenceCounts[timestamp] === 0) {
      let index = liveTimestamps.length;
      for (; index > 0 && liveTimestamps[index - 1] > timestamp; index--)
        liveTimestamps[index] = liveTimestamps[index - 1];
      liveTimestamps[index] = timestamp;
    }
    if ((referenceCounts[timestamp] += sign) === 0) liveTimestamps.splice(liveTimestamps.indexOf(timestamp), 1);
  }
}

export function areFingerprintsEqual(a: Int32Array, b: Int32Array): boolean {
  return a[0] === b[0] && a[1] === b[1];
}
