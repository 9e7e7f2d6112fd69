import type { CachedMaskReader } from "../liveness/state-test.js";
import type { Action } from "../model/system.js";
import { findViolatedBound } from "../model/transition-system.js";
import type { RuleEvaluator } from "../rules/rule-evaluator.js";
import { type Outcome, ReadLog } from "../rules/rule-set.js";
import { evaluateAction } from "../rules/steps.js";
import type { Coroutine } from "../runtime/coroutine.js";
import type { ResourceMonitor } from "../runtime/resource-monitor.js";
import { type Batch, countSteps, createBatch, PRUNED_ID, RETRY_BATCH } from "./batch.js";
import { DecisionTable, NO_STEPS, traverse, TRUE } from "./decision-table.js";
import { JumpTableBuilder } from "./jump-table.js";
import { Layout, FIELD_OVERFLOW_ERROR } from "./layout.js";
import { PredicatePrefilter, type PredicateQuery } from "./predicate-prefilter.js";
import { StateStore } from "./state-store.js";
import { SuccessorGenerator } from "./successor-generator.js";
import { SuccessorPostprocessor } from "./successor-postprocessor.js";

/** Up to this many states, widening repacks the store, which keeps each field contiguous. */
const MAX_REPACK_STATES = 8192;
/** For fewer states than this, evaluating each is faster than the prefilter. */
const MIN_PREFILTER_STATES = 4;
/** A search with more states gets a decision table of full capacity. */
const FULL_CAPACITY_STATES = 20_000;
const MAX_STATES_PER_VALUE = 64;

/** Adjacent actions that share one tree in the table, so that each cell is tested once for all of them. */
interface ActionGroup {
  readonly actions: readonly Action[];
  pathCount: number;
  /** Set for a single action whose observations merge so many paths that the table must merge them too. */
  sharesBranches?: boolean;
}

/**
 * Evaluates the model on packed states. Results come from the decision table, and from the `RuleEvaluator` on a miss.
 */
export class Expander {
  readonly store: StateStore;
  readonly table: DecisionTable;
  layout: Layout;
  /** The output batch of expansions on this thread. */
  batch = createBatch(1024, 1);
  /** Replaced when the groups, the layout or the jump table change. */
  generator!: SuccessorGenerator;
  /** The number of table misses for action groups. */
  missCount = 0;
  private readonly groups: ActionGroup[] = [];
  /** The last stored state in which, or in whose successor, model code ran. */
  currentStateId = 0;
  private readonly postprocessor?: SuccessorPostprocessor;
  private jumpTableBuilder!: JumpTableBuilder;
  private prefilter?: PredicatePrefilter<PredicateQuery>;
  /** The id of the stored state that is loaded in `rules`, or -1. */
  private loadedStateId = -1;
  private readonly reads = new ReadLog();

  constructor(
    readonly rules: RuleEvaluator,
    monitor: ResourceMonitor,
  ) {
    const { actions, predicates } = rules.system;
    this.store = new StateStore(monitor);
    this.layout = new Layout(rules.cells.map(() => 0));
    this.table = new DecisionTable(actions.length, predicates.length);
    this.table.reset(this.layout);
    if (SuccessorPostprocessor.isNeeded(rules)) this.postprocessor = new SuccessorPostprocessor(rules);
    let groupActions: Action[] = [];
    for (const action of actions) {
      if (groupActions[0]?.process !== action.process) this.groups.push({ actions: (groupActions = []), pathCount: 0 });
      groupActions.push(action);
    }
    this.rebuildJumpTable();
  }

  /** Whether the table's successors are final: the model has no after-steps, timestamps or bounds. */
  get needsNoPostprocessing(): boolean {
    return !this.postprocessor && this.rules.system.bounds.length === 0;
  }

  /** A stored state as a value for each cell. */
  unpack(id: number): Int32Array {
    const state = new Int32Array(this.rules.cells.length);
    this.layout.unpack(this.store.states, id * this.layout.words, state);
    return state;
  }

  /** Completes the deferred checks on model code, after which other callers may use `rules`. */
  releaseEvaluator(): void {
    this.rules.beginStateChange();
    this.loadedStateId = -1;
    if (this.postprocessor) this.rules.verifyIncrements();
  }

  /** Whether a predicate of the system is true in a stored state. */
  testPredicate(predicateIndex: number, id: number): boolean {
    return this.testPacked(predicateIndex, this.store.states, id, id);
  }

  /** Returns the queries that may have their target value in a stored state from `startId` up to `endId`. */
  filterQueries<T extends PredicateQuery>(queries: readonly T[], startId: number, endId: number): readonly T[] {
    if (endId - startId < MIN_PREFILTER_STATES) return queries;
    const rules = this.rules.predicates;
    const cachedQueries = queries.filter(({ predicateIndex }) => !rules[predicateIndex].isCacheBypassed);
    const previousQueries = this.prefilter?.queries;
    if (
      previousQueries?.length !== cachedQueries.length ||
      cachedQueries.some((query, i) => query !== previousQueries[i])
    )
      this.prefilter = new PredicatePrefilter<PredicateQuery>(
        cachedQueries,
        this.table,
        this.store,
        this.rules.context.cacheThresholds,
      );
    const candidates = this.prefilter!.findCandidates(startId, endId);
    for (const query of cachedQueries)
      if (!candidates.has(query)) rules[query.predicateIndex].lookupCount += endId - startId;
    return queries.filter((query) => rules[query.predicateIndex].isCacheBypassed || candidates.has(query));
  }

  createCachedReader(predicateIndices: readonly number[]): CachedMaskReader {
    const { rules, table, store } = this;
    const queries = predicateIndices.map((predicateIndex) => ({ predicateIndex, targetValue: true }));
    // The table is reset together with the layout.
    const prefilters = new WeakMap<Layout, PredicatePrefilter<PredicateQuery>>();
    const createPrefilter = (): PredicatePrefilter<PredicateQuery> =>
      new PredicatePrefilter(queries, table, store, rules.context.cacheThresholds);
    return (startId, endId, masks, unknownMasks) => {
      prefilters.getOrInsertComputed(this.layout, createPrefilter).findMatches(startId, endId, masks, unknownMasks);
      for (const index of predicateIndices) rules.predicates[index].lookupCount += endId - startId;
    };
  }

  /**
   * Returns the successors of the stored states from `startId` up to `endId`, or undefined if `widenLayout` must run
   * first. `workerBatch` is a worker's result for them. With `skipsCommutingSteps`, some successors that are known to
   * be stored are only counted.
   */
  expand(startId: number, endId: number, skipsCommutingSteps = false, workerBatch?: Batch): Batch | undefined {
    const { rules, store, table } = this;
    const { learnedCount } = rules;
    this.recordTraversals(endId - startId);
    if (store.count > FULL_CAPACITY_STATES) table.requestFullCapacity();
    while (!table.isFull) {
      const batch = workerBatch ?? this.batch;
      try {
        if (!workerBatch)
          this.generator.expand(
            store.states,
            startId,
            endId,
            skipsCommutingSteps ? store.incomingSteps : undefined,
            batch,
            this.handleMiss,
          );
        if (rules.learnedCount > learnedCount) this.recordLookups(batch, endId - startId);
        return this.postprocessor ? this.postprocess(this.postprocessor, batch, startId, endId) : batch;
      } catch (error) {
        if (error === FIELD_OVERFLOW_ERROR) break;
        if (error !== RETRY_BATCH) throw error;
      }
    }
    return undefined;
  }

  /** Counts expanded states, after enough of which the jump table is tuned. */
  recordTraversals(stateCount: number): void {
    const { jumpTableBuilder } = this;
    jumpTableBuilder.recordTraversals(stateCount, this.store);
    if (jumpTableBuilder.jumpTable !== this.generator.jumpTable)
      this.generator = new SuccessorGenerator(this.table.entries, jumpTableBuilder.jumpTable);
  }

  /** Marks the successors that a bound prunes, and adds the names of those bounds to `cutBy`. */
  applyBounds({ packed, ids, ends }: Batch, startId: number, endId: number, cutBy?: Set<string>): void {
    const { system } = this.rules;
    if (system.bounds.length === 0) return;
    let [i, k] = [0, 0];
    const test = (predicateIndex: number): boolean => this.testPacked(predicateIndex, packed, k, -1 - (startId + i));
    const isInitial = (): boolean => this.isInitial(packed, k);
    for (; i < endId - startId; i++)
      for (; k < ends[i]; k++) {
        const boundName = findViolatedBound(system, test, isInitial);
        if (boundName === undefined) continue;
        ids[k] = PRUNED_ID;
        cutBy?.add(boundName);
      }
  }

  /** Rules on a whole collection suffice if each of its values occurs in many states. */
  splitLargeCollections(): void {
    this.rules.splitLargeCollections({ minValueCount: this.store.count / MAX_STATES_PER_VALUE, movesElements: true });
  }

  *widenLayout(): Coroutine<void> {
    this.releaseEvaluator();
    const { store, layout: oldLayout } = this;
    const { layout, requiresRepack } = oldLayout.widen(this.rules.cells, store.count <= MAX_REPACK_STATES);
    if (requiresRepack) yield* store.repack(oldLayout, layout);
    else if (layout.words > oldLayout.words) yield* store.appendWords(layout.words);
    this.layout = layout;
    this.table.reset(layout);
    this.rebuildJumpTable();
    this.prefilter = undefined;
    store.incomingSteps.fill(0);
    for (const group of this.groups) group.pathCount = 0;
    if (layout.words !== oldLayout.words) this.resizeBatch(this.batch.labels.length);
  }

  private getRootAddress({ actions }: ActionGroup): number {
    return this.table.getGroupRoot(actions[0].index);
  }

  private rebuildJumpTable(): void {
    const { table, groups } = this;
    const roots = Int32Array.from(groups, (group) => this.getRootAddress(group));
    this.jumpTableBuilder = new JumpTableBuilder(
      table,
      this.layout.words,
      roots,
      new Int32Array(roots.length).fill(NO_STEPS),
      this.rules.context.cacheThresholds,
    );
    this.generator = new SuccessorGenerator(table.entries, this.jumpTableBuilder.jumpTable);
  }

  private isInitial(packed: Int32Array, k: number): boolean {
    const { words } = this.layout;
    return packed.subarray(k * words, (k + 1) * words).every((word) => word === 0);
  }

  private resizeBatch(capacity: number): void {
    this.batch = createBatch(capacity, this.layout.words);
  }

  private growBatch(): never {
    this.resizeBatch(2 * this.batch.labels.length);
    throw RETRY_BATCH;
  }

  /** `id` is the id of a stored state, or `-1 - sourceId` for a successor. */
  private loadState(packed: Int32Array, k: number, id: number): void {
    if (id >= 0 && id === this.loadedStateId) return;
    const state = this.rules.beginStateChange();
    if (id < 0 || this.loadedStateId < 0) state.fill(0);
    this.layout.unpack(packed, k * this.layout.words, state);
    this.loadedStateId = Math.max(id, -1);
    this.currentStateId = id < 0 ? -1 - id : id;
  }

  private testPacked(predicateIndex: number, packed: Int32Array, k: number, id: number): boolean {
    const { rules, reads } = this;
    const { entries } = this.table;
    const root = this.table.getPredicateRoot(predicateIndex);
    const rule = rules.predicates[predicateIndex];
    rule.lookupCount++;
    const entry = rule.isCacheBypassed ? 0 : traverse(entries, entries[root], packed, k * this.layout.words);
    if (entry !== 0) return entry === TRUE;
    this.loadState(packed, k, id);
    const result = rules.evaluateGuard(predicateIndex, rules.state, reads.clear());
    if (reads.isComplete) this.table.addPredicateResult(root, reads.branches, rules.state, result);
    return result;
  }

  private readonly handleMiss = (index: number, id: number): boolean => {
    const { rules, layout, reads, batch } = this;
    const { states, words } = this.store;
    const group = this.groups[index];
    this.missCount++;
    this.loadState(states, id, id);
    reads.clear();
    const steps: Outcome[] = [];
    for (const action of group.actions) for (const step of evaluateAction(rules, action, reads)) steps.push(step);
    const isCacheable = reads.isComplete;
    if (batch.count + steps.length > batch.labels.length) this.growBatch();
    for (const { label, writes } of steps) {
      const offset = batch.count * words;
      for (let word = 0; word < words; word++) batch.packed[offset + word] = states[id * words + word];
      layout.write(writes, batch.packed, offset);
      batch.stepAddresses[batch.count] = 0;
      batch.labels[batch.count++] = label;
    }
    const { actions } = group;
    if (!isCacheable && this.bypassesCache(group)) {
      const previous = index > 0 && this.groups[index - 1];
      if (previous && this.bypassesCache(previous)) this.replaceGroups(index - 1, 2, [...previous.actions, ...actions]);
    } else if (actions.length > 1) {
      if (this.hasTooManyPaths(group, isCacheable))
        this.replaceGroups(index, 1, actions.slice(0, actions.length >> 1), actions.slice(actions.length >> 1));
    } else if (isCacheable && !group.sharesBranches && this.hasTooManyPaths(group, true))
      this.replaceGroups(index, 1, actions);
    if (isCacheable)
      this.table.addSteps(
        this.getRootAddress(group),
        reads.branches,
        rules.state,
        steps,
        rules.labels,
        group.sharesBranches ?? false,
      );
    return true;
  };

  /** Returns whether all its guards bypass the cache. Adjacent such groups are merged, to share one miss. */
  private bypassesCache({ actions }: ActionGroup): boolean {
    const { predicates } = this.rules;
    for (const { guardIndex } of actions) if (!predicates[guardIndex].isCacheBypassed) return false;
    return true;
  }

  /** Actions that read different cells multiply the group's paths, and an uncached action slows the others. */
  private hasTooManyPaths(group: ActionGroup, isCacheable: boolean): boolean {
    if (!isCacheable) return true;
    if (++group.pathCount % 64 !== 0) return false;
    const { predicates, effects } = this.rules;
    const separatePathCount = group.actions.reduce(
      (sum, { guardIndex, index }) => sum + predicates[guardIndex].learnedCount + effects[index].learnedCount,
      0,
    );
    return group.pathCount > 64 + 2 * separatePathCount;
  }

  /** Replaces `count` groups, from `index` on. A single action that replaces itself then shares its branches. */
  private replaceGroups(index: number, count: number, ...replacements: (readonly Action[])[]): never {
    const sharesBranches = count === replacements.length;
    for (const group of this.groups.slice(index, index + count))
      Atomics.store(this.table.entries, this.getRootAddress(group), 0);
    this.groups.splice(index, count, ...replacements.map((actions) => ({ actions, pathCount: 0, sharesBranches })));
    this.rebuildJumpTable();
    throw RETRY_BATCH;
  }

  /** Adds the table hits to the rules' lookup counts, from which they compute their miss rates. */
  private recordLookups(batch: Batch, stateCount: number): void {
    const { predicates, effects, labels, system } = this.rules;
    for (const { guardIndex } of system.actions) predicates[guardIndex].lookupCount += stateCount;
    const weight = Math.round(countSteps(batch, stateCount) / batch.count);
    for (let k = 0; k < batch.count; k++) effects[labels[batch.labels[k]].action.index].lookupCount += weight;
  }

  private postprocess(postprocessor: SuccessorPostprocessor, batch: Batch, startId: number, endId: number): Batch {
    this.releaseEvaluator();
    try {
      return postprocessor.postprocessBatch(batch, this.layout, this.store.states, startId, endId);
    } finally {
      this.currentStateId = postprocessor.sourceStateId;
    }
  }
}
