/** Sets bit `j` of `masks[i]` to the cached value of predicate `j` in state `startId + i`, or that bit of `unknownMasks[i]`. */
export type CachedMaskReader = (startId: number, endId: number, masks: Int32Array, unknownMasks: Int32Array) => void;

/** Whether a predicate of the system is true in a state of the graph. */
export interface StateTest {
  (predicate: number, state: number): boolean;
  /** For at most `GROUP_SIZE` predicates. The reader runs no model code. */
  createCachedReader?: (predicates: readonly number[]) => CachedMaskReader;
}

/** The number of obligations or waiters that one pass analyzes together, as the bits of an integer. */
export const GROUP_SIZE = 32;
export const CHUNK_SIZE = 1024;

export const getLowestBit = (mask: number): number => 31 - Math.clz32(mask & -mask);

/** Evaluates a group of predicates as a bit mask. Model code runs only for the bits that a caller asks for. */
export class PredicateGroup {
  private readonly masks = new Int32Array(CHUNK_SIZE);
  private readonly unknownMasks = new Int32Array(CHUNK_SIZE).fill(-1);
  private readonly readCached?: CachedMaskReader;
  private startId = 0;
  readonly allBits: number;

  constructor(
    private readonly predicates: readonly number[],
    private readonly test: StateTest,
  ) {
    this.readCached = test.createCachedReader?.(predicates);
    this.allBits = (2 ** predicates.length - 1) | 0;
  }

  /** Prepares `evaluateInChunk` for at most `CHUNK_SIZE` states. */
  loadChunk(startId: number, endId: number): void {
    this.startId = startId;
    this.readCached?.(startId, endId, this.masks, this.unknownMasks);
  }

  /** Returns those of `bits` whose predicates are true in a state of the loaded chunk. */
  evaluateInChunk(state: number, bits: number): number {
    const mask = this.masks[state - this.startId] & bits;
    const unknownBits = this.unknownMasks[state - this.startId] & bits;
    return unknownBits === 0 ? mask : mask | this.evaluate(state, unknownBits);
  }

  evaluate(state: number, bits: number): number {
    let mask = 0;
    for (; bits !== 0; bits &= bits - 1)
      if (this.test(this.predicates[getLowestBit(bits)], state)) mask |= bits & -bits;
    return mask;
  }
}
