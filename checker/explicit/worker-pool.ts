import { createSharedInts } from "../graph/arrays.js";
import type { Coroutine } from "../runtime/coroutine.js";
import { WorkerGroup } from "../runtime/worker-group.js";
import { BATCH_SIZE } from "./batch.js";
import {
  claimTask,
  FIRST_ITEM,
  ITEM_COUNT,
  OPEN_TASKS,
  OPERATION,
  PROBE,
  ROUND_COUNT,
  runTask,
  TASK_EPOCH,
  UNFINISHED_TASKS,
} from "./index-tasks.js";
import {
  claimJob,
  COLLECTED_COUNT,
  STATE_COUNT,
  DONE,
  EPOCH,
  FREE,
  getSlotAddress,
  END_ID,
  QUEUE_LENGTH,
  SIGNAL,
  START_ID,
  SUCCESSOR_COUNT,
  OPEN,
  POSTED_COUNT,
  runJob,
  SLOT_COUNT,
  STATUS,
  type WorkerConfig,
} from "./jobs.js";
import { createPartitionedBatches, type PartitionedBatch } from "./partitioned-lookup.js";
import type { SuccessorGenerator } from "./successor-generator.js";

const MAX_SPIN_COUNT = 1000;

/**
 * Threads that expand states ahead of the search, and share its operations on the index. The main thread alone runs model
 * code and assigns ids, in job order, so all results are the same as with one thread.
 */
export class ExpansionWorkerPool extends WorkerGroup {
  private readonly jobQueue = createSharedInts(QUEUE_LENGTH);
  private config?: WorkerConfig;
  private batches: PartitionedBatch[] = [];
  private epoch = 0;
  private postedCount = 0;
  private collectedCount = 0;
  /** The exclusive end of the state ids in the last posted job. */
  private postedEndId = 0;

  constructor(workerCount: number) {
    super("expansion-worker");
    for (let i = 0; i < workerCount; i++) this.startWorker({ jobQueue: this.jobQueue, preferredTask: i + 1 });
  }

  /** Whether `configureWorkers` must be called before jobs are posted. */
  get needsConfig(): boolean {
    return this.config === undefined;
  }

  /** Each job can produce up to `capacity` successors. */
  configureWorkers(config: Omit<WorkerConfig, "epoch" | "batches" | "taskCount">, capacity: number): void {
    const [firstBatch] = this.batches;
    const taskCount = this.workers.length + 1;
    if (firstBatch?.packed.length !== capacity * config.words || firstBatch.labels.length !== capacity)
      this.batches = createPartitionedBatches(SLOT_COUNT, capacity, config.words, taskCount);
    this.config = { ...config, epoch: ++this.epoch, batches: this.batches, taskCount };
    for (const worker of this.workers) worker.send(this.config);
  }

  /** Cancels all jobs, and waits until no worker is running one. Call it before changing any array in the config. */
  *pause(): Coroutine<void> {
    const { jobQueue } = this;
    for (; this.collectedCount < this.postedCount; this.collectedCount++) {
      const status = getSlotAddress(this.collectedCount) + STATUS;
      if (Atomics.compareExchange(jobQueue, status, OPEN, FREE) === OPEN) continue;
      while (Atomics.load(jobQueue, status) !== DONE) {
        this.assertAlive();
        yield;
      }
    }
    Atomics.store(jobQueue, COLLECTED_COUNT, this.collectedCount);
    this.config = undefined;
  }

  /** Posts jobs for the states from `startId` up to `endId` while slots are free. `stateCount` is the store's size. */
  postJobs(startId: number, endId: number, stateCount: number): void {
    const { jobQueue, postedCount } = this;
    if (this.collectedCount === postedCount) this.postedEndId = startId;
    for (; this.postedEndId < endId && this.postedCount - this.collectedCount < SLOT_COUNT; this.postedCount++) {
      const slot = getSlotAddress(this.postedCount);
      jobQueue[slot + EPOCH] = this.epoch;
      jobQueue[slot + START_ID] = this.postedEndId;
      jobQueue[slot + END_ID] = this.postedEndId = Math.min(endId, this.postedEndId + BATCH_SIZE);
      jobQueue[slot + STATE_COUNT] = stateCount;
      Atomics.store(jobQueue, slot + STATUS, OPEN);
    }
    if (this.postedCount === postedCount) return;
    Atomics.store(jobQueue, POSTED_COUNT, this.postedCount);
    this.signalWorkers();
  }

  private signalWorkers(): void {
    Atomics.add(this.jobQueue, SIGNAL, 1);
    Atomics.notify(this.jobQueue, SIGNAL);
  }

  get uncollectedCount(): number {
    return this.postedCount - this.collectedCount;
  }

  /**
   * Returns the batch of the oldest uncollected job, or undefined if a worker is still running it. Its `count` is -1 on a
   * table miss. While it waits, this thread runs jobs with `generator`.
   */
  peekBatch(generator: SuccessorGenerator): PartitionedBatch | undefined {
    const { jobQueue } = this;
    const oldestSlot = getSlotAddress(this.collectedCount);
    this.assertAlive();
    for (let spinCount = 0; Atomics.load(jobQueue, oldestSlot + STATUS) !== DONE; spinCount++) {
      if (spinCount > MAX_SPIN_COUNT) return undefined;
      const slot = claimJob(jobQueue);
      if (slot !== 0) runJob(jobQueue, slot, this.config!, generator);
    }
    const batch = this.batches[this.collectedCount % SLOT_COUNT];
    batch.count = jobQueue[oldestSlot + SUCCESSOR_COUNT];
    return batch;
  }

  /** Collects the job of `peekBatch`. Its batch stays valid until the next `postJobs`. */
  collectJob(): void {
    Atomics.store(this.jobQueue, COLLECTED_COUNT, ++this.collectedCount);
  }

  /** Looks up the successors of the last `jobCount` collected jobs. `stateCount` is the store's size. */
  probeJobs(jobCount: number, stateCount: number, generator: SuccessorGenerator): Coroutine<void> {
    this.jobQueue[ROUND_COUNT] = stateCount;
    return this.runOperation(PROBE, (this.collectedCount - jobCount) % SLOT_COUNT, jobCount, generator);
  }

  /** Runs an operation on the index, on all threads. While it waits, this thread runs jobs with `generator`. */
  *runOperation(
    operation: number,
    firstItem: number,
    itemCount: number,
    generator: SuccessorGenerator,
  ): Coroutine<void> {
    const { jobQueue } = this;
    const config = this.config!;
    jobQueue[TASK_EPOCH] = this.epoch;
    jobQueue[OPERATION] = operation;
    jobQueue[FIRST_ITEM] = firstItem;
    jobQueue[ITEM_COUNT] = itemCount;
    Atomics.store(jobQueue, UNFINISHED_TASKS, config.taskCount);
    Atomics.store(jobQueue, OPEN_TASKS, 2 ** config.taskCount - 1);
    this.signalWorkers();
    for (let task; (task = claimTask(jobQueue, 0)) >= 0;) runTask(jobQueue, task, config);
    for (let spinCount = 1; Atomics.load(jobQueue, UNFINISHED_TASKS) > 0; spinCount++) {
      const slot = claimJob(jobQueue);
      if (slot !== 0) runJob(jobQueue, slot, config, generator);
      if (spinCount % MAX_SPIN_COUNT !== 0) continue;
      this.assertAlive();
      yield;
    }
  }
}
