import { LimitReachedError } from "../errors.js";
import { growArray } from "../graph/arrays.js";
import type { Cell } from "../rules/codec.js";
import { instantiate } from "../rules/code-generation.js";
import { Interner } from "../rules/interner.js";
import {
  compileFieldPacker,
  type FieldPacker,
  emitFieldRead,
  type Layout,
  FIELD_OVERFLOW_ERROR,
} from "../explicit/layout.js";

/**
 * Lists every renumbering of the live timestamps `after` a step, each as a list of their new values.
 *
 * In a renumbered state, a gap below `exactGaps` between adjacent timestamps is exact, and a gap of `exactGaps`
 * represents that or any larger gap. A step increments by less than `exactGaps`, so it never crosses such a merged gap.
 * But if it moves a timestamp into one, the remaining gap can be anything from the visible gap up to `exactGaps`, and
 * each case is a successor.
 */
export function listRenumberings(before: readonly number[], after: readonly number[], exactGaps: number): number[][] {
  const mergedGapEnds = before.filter((stamp, i) => i > 0 && stamp - before[i - 1] >= exactGaps);
  let mappings = [after.length > 0 ? [0] : []];
  for (let i = 1; i < after.length; i++) {
    const minGap = Math.min(after[i] - after[i - 1], exactGaps);
    const maxGap = mergedGapEnds.some((gapEnd) => after[i - 1] < gapEnd && gapEnd <= after[i]) ? exactGaps : minGap;
    const gaps = Array.from({ length: maxGap - minGap + 1 }, (_, k) => maxGap - k);
    mappings = mappings.flatMap((mapping) => gaps.map((gap) => [...mapping, mapping[i - 1] + gap]));
  }
  return mappings;
}

/** Maps timestamps to their new values, and caches the result for each value of each cell. */
export interface Renumbering {
  readonly mapping: readonly number[];
  readonly hasChanges: boolean;
  readonly cachedIds: (number[] | undefined)[];
}

/** Reads the timestamp cells of a packed state into `values`, and writes the union of their timestamps to `liveSet`. */
type Scan = (packed: Int32Array, offset: number) => void;

/** It runs for every successor, so it is compiled for the layout. */
function compileScan(
  layout: Layout,
  timestampCells: readonly number[],
  isAnchored: boolean,
  arrays: { values: Int32Array; bits: Int32Array[]; liveSet: Int32Array },
): Scan {
  const lines = timestampCells.map(
    (cell) => `v = (values[${cell}] = ${emitFieldRead(layout.segments[cell])}) << 1;
      b = bits[${cell}]; low |= b[v]; high |= b[v | 1];`,
  );
  const source = `return (packed, offset) => {
    let v, b, low = ${Number(isAnchored)}, high = 0;
    ${lines.join("\n")}
    liveSet[0] = low; liveSet[1] = high;
  };`;
  return instantiate(source, arrays, true);
}

/** Renumbers packed states, cell by cell. The live timestamps of a value are a 64-bit set, in two words. */
export class TimestampNormalizer {
  private readonly liveSets = new Interner();
  private readonly liveSet = new Int32Array(2);
  /** By cell: the live timestamps of each value, and the number of values for which they are computed. */
  private readonly bits: Int32Array[];
  private readonly computedCounts: Int32Array;
  /** The cells that have held a timestamp, their fields, and their values in the last scanned state. */
  private timestampCells: number[] = [];
  private layout?: Layout;
  private scan!: Scan;
  /** By word of a packed state: the bits of those cells. */
  private fieldMasks = new Int32Array(0);
  /** By a live set within the first 16 timestamps: its id plus one, or 0. */
  private readonly smallSetIds = new Int32Array(2 ** 16);
  private packFields!: FieldPacker;
  private readonly values: Int32Array;
  private readonly renumbered: Int32Array;
  private readonly mappings: (Renumbering[] | undefined)[][] = [];
  private readonly renumberingByKey = new Map<string, Renumbering>();

  constructor(
    private readonly cells: readonly Cell[],
    private readonly exactGaps: number,
    private readonly isAnchored: boolean,
  ) {
    this.bits = cells.map(() => new Int32Array(0));
    this.computedCounts = new Int32Array(cells.length);
    this.values = new Int32Array(cells.length);
    this.renumbered = new Int32Array(cells.length);
  }

  /** Call it before `getLiveSetId` whenever the layout may have changed, or the state may hold a new value. */
  prepare(layout: Layout): void {
    const { cells, computedCounts } = this;
    let count = 0;
    for (let cell = 0; cell < cells.length; cell++) {
      if (!cells[cell].hasStamps) continue;
      count++;
      for (; computedCounts[cell] < cells[cell].values.count; computedCounts[cell]++)
        this.computeLiveBits(cell, computedCounts[cell]);
    }
    if (layout === this.layout && count === this.timestampCells.length) return;
    this.layout = layout;
    this.timestampCells = [...cells.keys()].filter((cell) => cells[cell].hasStamps);
    this.scan = compileScan(layout, this.timestampCells, this.isAnchored, {
      values: this.values,
      bits: this.bits,
      liveSet: this.liveSet,
    });
    this.packFields = compileFieldPacker(this.timestampCells.flatMap((cell) => layout.segments[cell]));
    this.fieldMasks = new Int32Array(layout.words);
    this.packFields(new Int32Array(cells.length).fill(-1), this.fieldMasks, 0);
  }

  /** Whether two packed states agree in every cell that can hold a timestamp. Such a step needs no renumbering. */
  haveSameTimestamps(a: Int32Array, aOffset: number, b: Int32Array, bOffset: number): boolean {
    const { fieldMasks } = this;
    let difference = 0;
    for (let word = 0; word < fieldMasks.length; word++)
      difference |= (a[aOffset + word] ^ b[bOffset + word]) & fieldMasks[word];
    return difference === 0;
  }

  /** Returns an id for the set of live timestamps in a state. */
  getLiveSetId(packed: Int32Array, offset: number): number {
    this.scan(packed, offset);
    const { liveSet, liveSets } = this;
    if (liveSet[0] >>> 16 !== 0 || liveSet[1] !== 0) return liveSets.intern(liveSet, 2);
    return (this.smallSetIds[liveSet[0]] ||= liveSets.intern(liveSet, 2) + 1) - 1;
  }

  /** Returns the renumberings of a state with the live set `after`, reached from one with the live set `before`. */
  getRenumberings(before: number, after: number): readonly Renumbering[] {
    return ((this.mappings[before] ??= [])[after] ??= listRenumberings(
      this.getMembers(before),
      this.getMembers(after),
      this.exactGaps,
    ).map((values) => {
      const mapping: number[] = [];
      this.getMembers(after).forEach((stamp, i) => (mapping[stamp] = values[i]));
      const key = mapping.join();
      if (!this.renumberingByKey.has(key))
        this.renumberingByKey.set(key, {
          mapping,
          hasChanges: mapping.some((value, stamp) => value !== stamp),
          cachedIds: [],
        });
      return this.renumberingByKey.get(key)!;
    }));
  }

  /** Renumbers a copy, in `packed`, of the state that `getLiveSetId` last scanned. */
  apply({ mapping, cachedIds }: Renumbering, packed: Int32Array, offset: number): void {
    const { timestampCells, values, renumbered } = this;
    const { widths } = this.layout!;
    for (let i = 0; i < timestampCells.length; i++) {
      const cell = timestampCells[i];
      const id = ((cachedIds[cell] ??= [])[values[cell]] ??= this.cells[cell].renumber(values[cell], mapping));
      if (id >>> widths[cell] !== 0) throw FIELD_OVERFLOW_ERROR;
      renumbered[cell] = id;
    }
    this.packFields(renumbered, packed, offset);
  }

  private computeLiveBits(cell: number, id: number): void {
    const bits = (this.bits[cell] = growArray(this.bits[cell], 2 * id + 2));
    for (const stamp of this.cells[cell].getTimestamps(id)) {
      if (stamp >= 64)
        throw new LimitReachedError(
          "size",
          "one state holds too many distinct timestamps; reset those that are no longer used",
        );
      bits[2 * id + (stamp >> 5)] |= 1 << stamp;
    }
  }

  private getMembers(liveSetId: number): number[] {
    const stamps = Array.from({ length: 64 }, (_, stamp) => stamp);
    return stamps.filter((stamp) => (this.liveSets.data[2 * liveSetId + (stamp >> 5)] >>> stamp) & 1);
  }
}
