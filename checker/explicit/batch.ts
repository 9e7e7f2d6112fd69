import { createSharedBuffer, createSharedInts } from "../graph/arrays.js";

/** The maximum number of states that are expanded at a time. */
export const BATCH_SIZE = 256;

/** A sentinel id for a successor that a bound pruned. */
export const PRUNED_ID = -1;
/** A sentinel id for a successor that has not been looked up, or was not found. */
export const UNRESOLVED_ID = -2;

/** Thrown if the batch must be recomputed, because its arrays were too short or the action groups have changed. */
export const RETRY_BATCH = new Error("The batch must be recomputed.");

/** The successors of some states, in the order of the states, then the actions, then the choices. */
export interface Batch {
  count: number;
  readonly packed: Int32Array;
  readonly labels: Uint16Array;
  /** Each successor's id in the store, `PRUNED_ID` or `UNRESOLVED_ID`. */
  readonly ids: Int32Array;
  /** The address in the table of each successor's step, or 0. */
  readonly stepAddresses: Int32Array;
  /** The number of successors up to and including each state's. */
  readonly ends: Int32Array;
  /** For each state, the number of skipped steps, whose successors are known to be stored. */
  readonly skippedCounts: Int32Array;
}

/** Creates a batch for `capacity` successors, in shared memory. */
export function createBatch(capacity: number, words: number): Batch {
  const labels = new Uint16Array(createSharedBuffer(2 * capacity));
  return {
    count: 0,
    packed: createSharedInts(capacity * words),
    labels,
    ids: createSharedInts(capacity),
    stepAddresses: createSharedInts(capacity),
    ends: createSharedInts(BATCH_SIZE),
    skippedCounts: createSharedInts(BATCH_SIZE),
  };
}

/** The index of the first successor of the batch's state `i`. */
export function getFirstSuccessorIndex({ ends }: Batch, i: number): number {
  return i === 0 ? 0 : ends[i - 1];
}

/** Returns the number of steps from the first `stateCount` states of a batch, including skipped steps. */
export function countSteps(batch: Batch, stateCount: number): number {
  let stepCount = getFirstSuccessorIndex(batch, stateCount);
  for (let i = 0; i < stateCount; i++) stepCount += batch.skippedCounts[i];
  return stepCount;
}

/** Returns the first of the batch's states from `start` up to `end` that has no step, or -1. */
export function findTerminalState(batch: Batch, start: number, end: number): number {
  const { ends, skippedCounts } = batch;
  for (let i = start, previousEnd = getFirstSuccessorIndex(batch, start); i < end; previousEnd = ends[i++])
    if (ends[i] - previousEnd + skippedCounts[i] === 0) return i;
  return -1;
}
