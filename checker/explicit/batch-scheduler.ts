import type { Coroutine } from "../runtime/coroutine.js";
import { type Batch, BATCH_SIZE } from "./batch.js";
import { ExpansionWorkerPool } from "./worker-pool.js";
import { MIN_PARTITIONED_SLOTS, PARTITION_BITS } from "./index-code.js";
import { CLEAR, INSERT } from "./index-tasks.js";
import { SLOT_COUNT } from "./jobs.js";
import type { PartitionedBatch } from "./partitioned-lookup.js";
import type { Expander } from "./expander.js";
import type { JumpTable } from "./jump-table.js";
import type { IndexBuilder } from "./state-store.js";

/** The number of stored states from which worker threads are worth their startup cost. */
export const MIN_PARALLEL_STATES = 250_000;
/** Workers are used while less than this fraction of batches needs model code. */
const MAX_MISS_RATE = 0.5;
const MISS_RATE_WINDOW = 32;
/** Batches shrink by a count, so that they are the same in every run. The time matters only for very slow model code. */
const [MAX_CLOSURE_RUNS_PER_BATCH, SLOW_BATCH_MS] = [4096, 500];
/** The batches of a round are looked up together. The other job slots are filled while a round is committed. */
const [MIN_ROUND_SIZE, MAX_ROUND_SIZE] = [4, SLOT_COUNT / 2];

/**
 * Provides the search with batches of successors, in order. They are computed on this thread, or by workers in a large
 * search.
 */
export class BatchScheduler {
  /** The exclusive end of the state ids that the last batch expands. */
  endId = 0;
  private batchSize = 1;
  private workerPool?: ExpansionWorkerPool;
  /** The jump table that the workers were configured with. */
  private jumpTable?: JumpTable;
  /** A moving average, over batches. */
  private missRate = 1;
  /** The batches of the current round that have not been stored, and the size of the store when it began. */
  private readonly round: PartitionedBatch[] = [];
  private roundStateCount = 0;
  /** False if the graph is kept, which needs every successor's id, or if postprocessing invalidates commutation. */
  private readonly skipsCommutingSteps: boolean;
  /**
   * Whether all threads share the lookups. After skipping, two threads are faster if one expands and one looks up: those
   * take equal time, and sharing moves more data between their caches.
   */
  private readonly sharesLookups: boolean;

  constructor(
    private readonly expander: Expander,
    private readonly threadCount: number,
    keepGraph: boolean,
  ) {
    this.skipsCommutingSteps = !keepGraph && expander.needsNoPostprocessing;
    this.sharesLookups = expander.needsNoPostprocessing && (keepGraph || threadCount > 2);
  }

  /** Returns the successors of the states from `startId` up to `this.endId`, which it sets to at most `maxEndId`. */
  *getNextBatch(startId: number, maxEndId: number): Coroutine<Batch> {
    if (this.round.length > 0) {
      this.endId = Math.min(maxEndId, startId + BATCH_SIZE);
      return this.round[0];
    }
    const { expander } = this;
    const { missCount } = expander;
    const { context } = expander.rules;
    const { closureRunCount } = context;
    const workerPool =
      this.threadCount > 1 && expander.store.count >= MIN_PARALLEL_STATES && this.missRate < MAX_MISS_RATE
        ? this.startWorkers()
        : undefined;
    if (this.workerPool?.needsConfig === false && (!workerPool || this.jumpTable !== expander.generator.jumpTable))
      yield* this.pause();
    let workerBatch: PartitionedBatch | undefined;
    if (workerPool) {
      if (workerPool.needsConfig) this.configureWorkers(workerPool);
      workerPool.postJobs(startId, maxEndId, expander.store.count);
      while (!(workerBatch = workerPool.peekBatch(expander.generator))) yield;
      workerPool.collectJob();
      if (workerBatch.count < 0) workerBatch = undefined;
    }
    const endId = (this.endId = Math.min(maxEndId, startId + (workerPool ? BATCH_SIZE : this.batchSize)));
    const startTime = endId - startId > 1 ? performance.now() : undefined;
    let batch: Batch | undefined;
    while (!(batch = expander.expand(startId, endId, this.skipsCommutingSteps, workerBatch))) {
      workerBatch = undefined;
      yield* this.pause();
      expander.splitLargeCollections();
      yield* expander.widenLayout();
    }
    // Slow model code gets small batches, so that the watchdog does not report a batch as non-terminating.
    if (startTime !== undefined && performance.now() - startTime > SLOW_BATCH_MS) this.batchSize = 1;
    else if (context.closureRunCount - closureRunCount > MAX_CLOSURE_RUNS_PER_BATCH)
      this.batchSize = Math.ceil(this.batchSize / 2);
    else this.batchSize = Math.min(BATCH_SIZE, 2 * this.batchSize);
    this.missRate += ((expander.missCount > missCount ? 1 : 0) - this.missRate) / MISS_RATE_WINDOW;
    if (batch === workerBatch && this.sharesLookups) yield* this.startRound(workerPool!, workerBatch, startId);
    return batch;
  }

  /** Stores the batch that `getNextBatch` has returned, which expands the states from `startId` on. */
  *storeBatch(batch: Batch, startId: number): Coroutine<void> {
    const { store } = this.expander;
    if (this.round.length > 0) return store.commit(this.round.shift()!, this.roundStateCount);
    if (!store.hasCapacity(batch.count, startId)) {
      yield* this.pause();
      yield* store.ensureCapacity(batch.count, startId, this.createIndexBuilder());
    }
    store.add(batch);
  }

  /** Undefined unless workers are running and the index has partitions. */
  private createIndexBuilder(): IndexBuilder | undefined {
    const { workerPool, expander } = this;
    if (!workerPool || expander.store.mask < MIN_PARTITIONED_SLOTS - 1) return undefined;
    const runOperation = (operation: number, firstItem: number, itemCount: number): Coroutine<void> => {
      if (workerPool.needsConfig) this.configureWorkers(workerPool);
      return workerPool.runOperation(operation, firstItem, itemCount, expander.generator);
    };
    return {
      clearSlots: (startSlot, count) => runOperation(CLEAR, startSlot, count),
      insertStates: (startId, count) => runOperation(INSERT, startId, count),
    };
  }

  /** Looks up `firstBatch` and the complete batches after it on all threads, if there are enough and they surely fit. */
  private *startRound(workerPool: ExpansionWorkerPool, firstBatch: PartitionedBatch, startId: number): Coroutine<void> {
    const { round, expander } = this;
    const { store } = expander;
    const hasProvisionalIds =
      store.mask >= MIN_PARTITIONED_SLOTS - 1 && store.count + firstBatch.allIds.length < store.mask;
    let successorCount = firstBatch.count;
    if (
      !hasProvisionalIds ||
      workerPool.uncollectedCount < MIN_ROUND_SIZE - 1 ||
      !store.hasCapacity(successorCount, startId)
    )
      return;
    for (round.push(firstBatch); round.length < MAX_ROUND_SIZE && workerPool.uncollectedCount > 0;) {
      let batch;
      while (!(batch = workerPool.peekBatch(expander.generator))) yield;
      if (batch.count < 0 || !store.hasCapacity((successorCount += batch.count), startId)) break;
      workerPool.collectJob();
      round.push(batch);
    }
    this.missRate *= (1 - 1 / MISS_RATE_WINDOW) ** (round.length - 1);
    expander.recordTraversals(BATCH_SIZE * (round.length - 1));
    yield* workerPool.probeJobs(round.length, (this.roundStateCount = store.count), expander.generator);
  }

  /** Call it before the store's arrays change. */
  *pause(): Coroutine<void> {
    if (this.workerPool) yield* this.workerPool.pause();
  }

  /** Terminates the workers. Throws if one has crashed. */
  finish(): void {
    this.workerPool?.assertAlive();
    void this.terminateWorkers();
  }

  async terminateWorkers(): Promise<void> {
    await this.workerPool?.terminateWorkers();
  }

  /** Threads beyond the number of partitions would be idle. */
  private startWorkers(): ExpansionWorkerPool {
    return (this.workerPool ??= new ExpansionWorkerPool(Math.min(this.threadCount, 2 ** PARTITION_BITS) - 1));
  }

  private configureWorkers(workerPool: ExpansionWorkerPool): void {
    const { store, table, generator, batch } = this.expander;
    const { words, states, index, mask } = store;
    const incomingSteps = this.skipsCommutingSteps ? store.incomingSteps : undefined;
    const jumpTable = (this.jumpTable = generator.jumpTable);
    workerPool.configureWorkers(
      {
        words,
        states,
        index,
        mask,
        table: table.entries,
        jumpTable,
        incomingSteps,
        distributesSuccessors: this.sharesLookups && mask >= MIN_PARTITIONED_SLOTS - 1,
      },
      2 * batch.labels.length,
    );
  }
}
