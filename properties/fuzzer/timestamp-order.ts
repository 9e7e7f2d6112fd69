const DISTANCE_BITS = 6;
/** The largest supported `maxIncrement`. */
export const MAX_INCREMENT = 2 ** DISTANCE_BITS - 1;

/**
 * The distinct timestamps that one evaluation has read, ascending. Model code only compares and increments them, so it
 * behaves the same on two sequences with the same order and the same gaps, where all gaps above its largest increment
 * are equivalent.
 */
export class TimestampOrder {
  private readonly timestamps: number[] = [];
  private count = 0;

  /** With `isAnchored`, model code can also use timestamp 0 without reading it. */
  constructor(
    readonly maxIncrement: number,
    private readonly isAnchored: boolean,
  ) {}

  reset(): void {
    this.count = 0;
    if (this.isAnchored) this.add(0);
  }

  /** Adds a timestamp, and returns a number that identifies its rank and its gaps to its neighbors. */
  add(timestamp: number): number {
    const { timestamps, count } = this;
    const maxGap = this.maxIncrement + 1;
    let rank = count;
    while (rank > 0 && timestamps[rank - 1] > timestamp) rank--;
    const gapBelow = rank > 0 ? Math.min(timestamp - timestamps[rank - 1], maxGap) : maxGap;
    if (gapBelow === 0) return -rank;
    const gapAbove = rank < count ? Math.min(timestamps[rank] - timestamp, maxGap) : maxGap;
    for (let i = this.count++; i > rank; i--) timestamps[i] = timestamps[i - 1];
    timestamps[rank] = timestamp;
    return (rank * maxGap + gapBelow - 1) * maxGap + gapAbove - 1;
  }

  /** Encodes `timestamp` as a rank and a distance above it. Returns -1 if the distance exceeds `maxIncrement`. */
  toRelative(timestamp: number): number {
    const rank = this.timestamps.findLastIndex((other, i) => i < this.count && other <= timestamp);
    const distance = rank < 0 ? Infinity : timestamp - this.timestamps[rank];
    return distance <= this.maxIncrement ? (rank << DISTANCE_BITS) + distance : -1;
  }

  toAbsolute(relative: number): number {
    return this.timestamps[relative >> DISTANCE_BITS] + (relative & MAX_INCREMENT);
  }
}
