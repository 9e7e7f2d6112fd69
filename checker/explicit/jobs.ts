import type { StoreArrays } from "./index-code.js";
import type { SuccessorGenerator } from "./successor-generator.js";
import { getPartitionedLoops, type PartitionedBatch } from "./partitioned-lookup.js";
import type { JumpTable } from "./jump-table.js";

/** The data that a thread needs to run jobs. It changes only while no job is running. */
export interface WorkerConfig extends StoreArrays {
  readonly epoch: number;
  readonly table: Int32Array;
  readonly jumpTable: JumpTable;
  /** Omitted if no step may be skipped. */
  readonly incomingSteps?: Int32Array;
  /** The number of tasks among which the index is divided. */
  readonly taskCount: number;
  /** Whether a job divides its successors among those tasks. */
  readonly distributesSuccessors: boolean;
  /** One for each slot. */
  readonly batches: readonly PartitionedBatch[];
}

/**
 * The job queue is a ring buffer in shared memory: one cache line for the counters, one for the index tasks, then one for each slot. A job
 * is a range of states, whose successors are written to the slot's batch.
 */
export const SLOT_COUNT = 32;
export const CACHE_LINE_LENGTH = 16;
/** Jobs posted so far, jobs that the main thread has collected, and a number that changes whenever there is new work. */
export const [POSTED_COUNT, COLLECTED_COUNT, SIGNAL] = [0, 1, 2];
export const QUEUE_LENGTH = CACHE_LINE_LENGTH * (2 + SLOT_COUNT);
/**
 * The fields of a slot. `STATE_COUNT` is the store's size when the job was posted. `SUCCESSOR_COUNT` is -1 on a table
 * miss.
 */
export const [STATUS, EPOCH, START_ID, END_ID, STATE_COUNT, SUCCESSOR_COUNT] = [0, 1, 2, 3, 4, 5];
export const [FREE, OPEN, CLAIMED, DONE] = [0, 1, 2, 3];

export const getSlotAddress = (jobIndex: number): number => CACHE_LINE_LENGTH * (2 + (jobIndex % SLOT_COUNT));

/** Claims the oldest open job. Returns its slot address, or 0 if there is none. */
export function claimJob(jobQueue: Int32Array): number {
  const postedCount = Atomics.load(jobQueue, POSTED_COUNT);
  for (let jobIndex = Atomics.load(jobQueue, COLLECTED_COUNT); jobIndex < postedCount; jobIndex++) {
    const slotAddress = getSlotAddress(jobIndex);
    if (
      Atomics.load(jobQueue, slotAddress + STATUS) === OPEN &&
      Atomics.compareExchange(jobQueue, slotAddress + STATUS, OPEN, CLAIMED) === OPEN
    )
      return slotAddress;
  }
  return 0;
}

const abortOnMiss = (): boolean => false;

/** Runs a job from the table alone. A job that needs model code is left to the main thread. */
export function runJob(
  jobQueue: Int32Array,
  slotAddress: number,
  config: WorkerConfig,
  generator: SuccessorGenerator,
): void {
  const { states, incomingSteps, distributesSuccessors, batches } = config;
  const batch = batches[slotAddress / CACHE_LINE_LENGTH - 2];
  const isComplete = generator.expand(
    states,
    jobQueue[slotAddress + START_ID],
    jobQueue[slotAddress + END_ID],
    incomingSteps,
    batch,
    abortOnMiss,
  );
  if (isComplete && distributesSuccessors)
    getPartitionedLoops(config.words).distribute(batch, config.mask, config.taskCount);
  jobQueue[slotAddress + SUCCESSOR_COUNT] = isComplete ? batch.count : -1;
  Atomics.store(jobQueue, slotAddress + STATUS, DONE);
}
