import { createStateLimitError, LimitReachedError } from "../errors.js";
import { growArray } from "../graph/arrays.js";
import { Graph } from "../graph/state-graph.js";
import { getSearchTargets, type LeadsTo, type Property, type Reachable } from "../model/system.js";
import { isTerminalDeadlock } from "../model/transition-system.js";
import type { Coroutine } from "../runtime/coroutine.js";
import type { ResourceMonitor } from "../runtime/resource-monitor.js";
import { BatchScheduler } from "./batch-scheduler.js";
import {
  type Batch,
  countSteps,
  createBatch,
  findTerminalState,
  getFirstSuccessorIndex,
  PRUNED_ID,
  UNRESOLVED_ID,
} from "./batch.js";
import type { Expander } from "./expander.js";
import type { PredicateQuery } from "./predicate-prefilter.js";

/** The number of nearest matching states that are kept, from which the simplest trace is selected. */
const MAX_MATCHES = 10_000;

/** Collects the states that violate a safety property. */
export interface SafetyMonitor {
  readonly property: Exclude<Property, LeadsTo | Reachable>;
  /** All are at the minimum depth. For a step property, they are the source states of the violating steps. */
  readonly matchingStateIds: number[];
  /** Whether the search has passed that depth. */
  isClosed: boolean;
}

/** Breadth-first search, level by level. State ids depend only on the model. */
export class BreadthFirstSearch {
  readonly safetyMonitors: SafetyMonitor[];
  /** By predicate index, for each target of a `reachable` and premise of an invariant: the nearest states that satisfy it. */
  readonly targetStates = new Map<number, number[]>();
  readonly graph?: Graph;
  readonly cutBy = new Set<string>();
  transitionCount = 0;
  /** The states before this one have been expanded. */
  expandedCount = 0;
  /** The states before this one have had their successors stored, unless the store was full. */
  reachedCount = 0;
  /** The level being expanded. Every state up to this depth has been checked. */
  depth = 0;
  /** The first id of each level, up to `depth + 1`. */
  levelStartIds = Int32Array.of(0, 1);
  /** Whether an edge with each label has been seen. */
  readonly seenLabels = new Uint8Array(2 ** 16);
  limitError?: LimitReachedError;
  readonly scheduler: BatchScheduler;
  private firstUnseenLabel = 0;
  /** The state predicates that have not yet matched. */
  private queries: (PredicateQuery & Pick<SafetyMonitor, "matchingStateIds">)[];

  constructor(
    readonly expander: Expander,
    private readonly monitor: ResourceMonitor,
    keepGraph: boolean,
    threadCount: number,
  ) {
    const { system, labels } = expander.rules;
    this.safetyMonitors = system.properties.flatMap((property) =>
      property.kind === "leadsTo" || property.kind === "reachable"
        ? []
        : [{ property, matchingStateIds: [], isClosed: false }],
    );
    this.queries = this.safetyMonitors.flatMap(({ property, matchingStateIds }) =>
      property.kind === "invariant"
        ? [{ predicateIndex: property.predicateIndex, targetValue: false, matchingStateIds }]
        : [],
    );
    const targets = system.properties.flatMap(getSearchTargets);
    for (const { predicateIndex } of targets)
      this.queries.push({
        predicateIndex,
        targetValue: true,
        matchingStateIds: this.targetStates.getOrInsert(predicateIndex, []),
      });
    this.scheduler = new BatchScheduler(expander, threadCount, keepGraph);
    if (keepGraph) this.graph = new Graph(labels, monitor.maxMemory);
  }

  /** Runs until the state space is exhausted, or sets `limitError`. */
  *run(): Coroutine<void> {
    const { expander, scheduler } = this;
    const { store } = expander;
    try {
      const initial = { ...createBatch(1, 1), count: 1 };
      initial.ids[0] = UNRESOLVED_ID;
      yield* store.ensureCapacity(1, 0);
      store.add(initial);
      this.monitorStates(0, 1);
      this.closeMonitors();
      while (this.expandedCount < store.count) {
        if (this.expandedCount === this.levelStartIds[this.depth + 1]) this.advanceLevel();
        this.monitor.throwIfLimitReached();
        const startId = this.expandedCount;
        const batch = yield* scheduler.getNextBatch(startId, this.levelStartIds[this.depth + 1]);
        expander.applyBounds(batch, startId, scheduler.endId, this.cutBy);
        const previousCount = store.count;
        yield* scheduler.storeBatch(batch, startId);
        this.monitorBatch(batch, startId, scheduler.endId, previousCount);
        yield;
      }
    } catch (error) {
      if (!(error instanceof LimitReachedError)) throw error;
      this.limitError = error;
      if (error.limit === "size") expander.rules.resetAfterError();
    }
    yield* scheduler.pause();
    scheduler.finish();
    expander.releaseEvaluator();
  }

  /** The depth of a stored state. */
  getDepth(id: number): number {
    return this.levelStartIds.subarray(0, this.depth + 2).findLastIndex((startId) => startId <= id);
  }

  private advanceLevel(): void {
    this.levelStartIds = growArray(this.levelStartIds, this.depth + 3);
    this.levelStartIds[++this.depth + 1] = this.expander.store.count;
    this.closeMonitors();
    if (this.monitor.stopsAfterUnsafeLevel && this.safetyMonitors.some(({ isClosed }) => isClosed))
      throw new LimitReachedError("states", "a safety property is violated");
  }

  private closeMonitors(): void {
    for (const safetyMonitor of this.safetyMonitors) {
      // Without a graph, the trace takes another expansion of the levels so far.
      if (!safetyMonitor.isClosed && safetyMonitor.matchingStateIds.length > 0)
        this.monitor.reserveTime((performance.now() - this.monitor.startTime) * (this.graph ? 0.15 : 0.7));
      safetyMonitor.isClosed = safetyMonitor.matchingStateIds.length > 0;
      if (safetyMonitor.matchingStateIds.length > MAX_MATCHES) safetyMonitor.matchingStateIds.length = MAX_MATCHES;
    }
    for (const matchingStateIds of this.targetStates.values())
      if (matchingStateIds.length > MAX_MATCHES) matchingStateIds.length = MAX_MATCHES;
    if (this.queries.some(({ matchingStateIds }) => matchingStateIds.length > 0))
      this.queries = this.queries.filter(({ matchingStateIds }) => matchingStateIds.length === 0);
  }

  /** `previousCount` is the size of the store before the batch was added. */
  private monitorBatch(batch: Batch, startId: number, endId: number, previousCount: number): void {
    const { store } = this.expander;
    const { maxStates } = this.monitor;
    const { labels, ids } = batch;
    const { seenLabels } = this;
    this.reachedCount = endId;
    const isFull = store.count > maxStates;
    if (isFull) {
      // Results must not depend on batch boundaries, so only the states before the first excess state count.
      store.count = maxStates;
      const excessIndex = ids.indexOf(maxStates);
      endId = startId + batch.ends.findIndex((end) => end > excessIndex);
      this.reachedCount = endId + 1;
    }
    if (this.firstUnseenLabel < this.expander.rules.labels.length) {
      for (let k = 0, successorCount = getFirstSuccessorIndex(batch, endId - startId); k < successorCount; k++)
        seenLabels[labels[k]] = 1;
      while (seenLabels[this.firstUnseenLabel] === 1) this.firstUnseenLabel++;
    }
    this.monitorSteps(batch, startId, endId);
    this.monitorStates(previousCount, store.count);
    if (endId > startId) this.graph?.append(endId - startId, batch.ends, ids, labels);
    this.transitionCount += countSteps(batch, endId - startId);
    this.expandedCount = endId;
    if (isFull) throw createStateLimitError(maxStates);
  }

  private monitorStates(startId: number, endId: number): void {
    const { expander } = this;
    const openQueries = expander.filterQueries(this.queries, startId, endId);
    if (openQueries.length === 0) return;
    // The outer loop is over states, so that each state is loaded only once.
    for (let id = startId; id < endId; id++)
      for (const { predicateIndex, targetValue, matchingStateIds } of openQueries)
        if (expander.testPredicate(predicateIndex, id) === targetValue) matchingStateIds.push(id);
    if (openQueries.some(({ matchingStateIds }) => matchingStateIds.length >= MAX_MATCHES))
      this.queries = this.queries.filter(({ matchingStateIds }) => matchingStateIds.length < MAX_MATCHES);
  }

  private monitorSteps(batch: Batch, startId: number, endId: number): void {
    const { labels, system } = this.expander.rules;
    for (const { property, matchingStateIds, isClosed } of this.safetyMonitors) {
      if (isClosed || matchingStateIds.length >= MAX_MATCHES) continue;
      if (property.kind === "deadlock") {
        for (
          let i = findTerminalState(batch, 0, endId - startId);
          i >= 0;
          i = findTerminalState(batch, i + 1, endId - startId)
        )
          if (
            isTerminalDeadlock(system, false, (predicateIndex) =>
              this.expander.testPredicate(predicateIndex, startId + i),
            )
          )
            matchingStateIds.push(startId + i);
      } else if (property.kind === "step" && labels.some(({ marks }) => marks[property.violationMarkIndex] !== 0))
        for (let i = 0, k = 0; i < endId - startId; i++)
          for (; k < batch.ends[i]; k++)
            if (batch.ids[k] !== PRUNED_ID && labels[batch.labels[k]].marks[property.violationMarkIndex])
              matchingStateIds.push(startId + i);
    }
  }
}
