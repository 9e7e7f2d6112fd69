import { LimitReachedError, Mistake, ModelError } from "../errors.js";
import { getStateKey, type State } from "../interpreter.js";
import { buildSystem } from "../model/build.js";
import type { Closure } from "../model/closure-runner.js";
import { type Formula, getFormula, hasFormula } from "../model/formula.js";
import type { Instance } from "../model/instance.js";
import { toModelError } from "../model/model-error.js";
import type { Label, System } from "../model/system.js";
import type { Value } from "../model/values.js";
import type { CollectionPlans } from "../runtime/collection-plan.js";
import type { Coroutine } from "../runtime/coroutine.js";
import type { ExecutionContext } from "../runtime/execution-context.js";
import { RefinementRequiredError } from "../runtime/restart.js";
import type { AccessTrace } from "./access-trace.js";
import { AccessTracker } from "./access-tracker.js";
import { ClosureExecutor } from "./closure-executor.js";
import { type Cell, Codec } from "./codec.js";
import { expandRemovals } from "./collections/removals.js";
import { splitLargeCollections, type SplitOptions } from "./collections/split-large-collections.js";
import { LabelTable } from "./label-table.js";
import { MissingKeyMonitor } from "./missing-keys.js";
import { PlainBuild } from "./plain-build.js";
import type { Outcome, Outcomes, ReadLog, RuleSet } from "./rule-set.js";
import { Rule } from "./rule.js";
import { StateView } from "./state-view.js";

/** No more results are cached beyond this many decision tree nodes, which take a few hundred megabytes. */
const MAX_NODES = 1_500_000;
const MAX_SAMPLES = 1000;

const hasRemovals = ({ removals }: Outcome): boolean => removals !== undefined && removals.length > 0;

function getBuildSignature({ roots, actions, predicates }: System): string {
  const names = actions.map(({ process, name }) => [process, name]);
  return JSON.stringify([getStateKey(roots.map(({ initial }) => initial)), names, predicates.length]);
}

/**
 * Evaluates a model as rules over cells, and runs model code only if no cached rule has the result. The model is built
 * twice: with tracking proxies, to learn rules, and on plain objects, for closures that read too many values to be
 * cached.
 */
export class RuleEvaluator implements RuleSet {
  readonly system: System;
  readonly cells: Cell[] = [];
  /** The current state: a value id for each cell, all zero initially. Change it only through `beginStateChange`. */
  readonly state: Int32Array;
  /** By the indices of the system's predicates, actions and after-steps. */
  readonly predicates: Rule<boolean>[];
  readonly effects: Rule<Outcomes>[];
  /** Label `i` is the default label of action `i`. Other labels are appended as they occur. */
  readonly labels: readonly Label[];
  readonly labelTable: LabelTable;
  /** The total number of cached runs. */
  learnedCount = 0;
  /** The state in which each rule was first learned, for `verifyDeterminism`. */
  readonly determinismSamples: { rule: Rule<boolean> | Rule<Outcomes>; index: number; state: Int32Array }[] = [];

  private readonly missingKeys = new MissingKeyMonitor(
    () => this.system.runner.mode === "read" || this.trackedSystem.runner.mode === "read",
  );
  private readonly codec = new Codec(this.missingKeys);
  private readonly tracker = new AccessTracker();
  private readonly trackedSystem: System;
  private readonly plainView: StateView;
  private readonly executor: ClosureExecutor;
  private readonly operandIndices = new Map<unknown, number>();
  private nodeCount = 0;
  private hasRemovals = false;

  readonly context: ExecutionContext;

  /** With `collectionPlans`, the caller must restart on a `CollectionPlanChangedError`. */
  constructor(instance: Instance, collectionPlans: CollectionPlans = new Map()) {
    const { unsplitFamilies } = (this.context = instance.context);
    const system = (this.system = buildSystem(instance));
    this.trackedSystem = buildSystem(instance, this.tracker);
    if (getBuildSignature(system) !== getBuildSignature(this.trackedSystem))
      throw toModelError(
        { description: "The build function", site: instance.model.site },
        new Mistake("declares a different model on each run. Keep all mutable state inside it."),
      );
    const { cells, codec, missingKeys } = this;
    const schema = { unsplitFamilies, collectionPlans, cells, collections: new Map(), codec, missingKeys };
    try {
      this.plainView = new StateView(system.roots, schema);
    } catch (error) {
      if (!(error instanceof LimitReachedError)) throw error;
      throw new ModelError(`The initial state is too large: ${error.message}.`, instance.model.site());
    }
    const trackedView = new StateView(this.trackedSystem.roots, schema);
    this.state = new Int32Array(this.cells.length);
    this.tracker.attach(this.trackedSystem, this.state, trackedView, this.plainView);
    this.predicates = this.trackedSystem.predicates.map((closure) => new Rule(closure, this.context.cacheThresholds));
    this.effects = [...this.trackedSystem.actions.map(({ effect }) => effect), ...this.trackedSystem.afterSteps].map(
      (closure) => new Rule(closure, this.context.cacheThresholds),
    );
    this.labelTable = new LabelTable(system);
    this.labels = this.labelTable.labels;
    this.executor = new ClosureExecutor(
      { system: this.trackedSystem, view: trackedView, tracker: this.tracker },
      new PlainBuild(system, this.plainView, this.state, missingKeys),
      this.labelTable,
    );
  }

  /** Completes the deferred checks on the current state, and returns its array for the caller to change. */
  beginStateChange(): Int32Array {
    this.executor.verifyReadOnly();
    return this.state;
  }

  /** Restarts the search if a collection has so many values that rules should depend on its elements instead. */
  splitLargeCollections(options: SplitOptions = {}): void {
    const { collectionPlans, cacheThresholds } = this.context;
    splitLargeCollections(this.plainView, collectionPlans, cacheThresholds.maxCollectionValues, options);
  }

  decodeState(state: Int32Array): State {
    return this.plainView.decodeState(state);
  }

  decodeValue(cell: number, id: number): Value {
    return this.codec.decode(this.cells[cell], id);
  }

  encodeValue(cell: number, value: Value): number {
    return this.codec.encode(this.cells[cell], value);
  }

  /** The observations of the build that the closures of `predicates` belong to. */
  get observations(): readonly Closure[] {
    return this.trackedSystem.observations;
  }

  /** Runs the closure of one of `predicates`, or one of `observations`, uncached, and records its accesses in `trace`. */
  tracePredicate(closure: Closure, state: Int32Array, trace: AccessTrace): unknown {
    const extraClosures = trace.extraObservations.map((index) => this.observations[index]);
    return this.runTraced(state, trace, () => this.executor.recordReads(closure, extraClosures));
  }

  /** As `tracePredicate`, for one of `effects`. */
  traceEffect(effectIndex: number, state: Int32Array, trace: AccessTrace): Outcomes {
    return this.runTraced(state, trace, () => this.executor.recordEffect(effectIndex));
  }

  private runTraced<T>(state: Int32Array, trace: AccessTrace, run: () => T): T {
    this.beginStateChange().set(state);
    this.tracker.trace = trace;
    try {
      return run();
    } finally {
      this.tracker.trace = undefined;
    }
  }

  evaluateGuard(predicateIndex: number, state: Int32Array, reads?: ReadLog): boolean {
    const rule = this.predicates[predicateIndex];
    const cached = this.lookUpCached(rule, state, reads);
    if (cached !== undefined) return cached;
    if (!this.shouldCache(rule, reads)) return this.executor.runPredicate(predicateIndex, rule.readCount);
    return this.cacheResult(rule, predicateIndex, this.executor.recordPredicate(predicateIndex), reads);
  }

  evaluateEffect(effectIndex: number, state: Int32Array, reads?: ReadLog): Outcomes {
    const rule = this.effects[effectIndex];
    let outcomes = this.lookUpCached(rule, state, reads);
    if (!outcomes) {
      if (!this.shouldCache(rule, reads)) return this.executor.runEffect(effectIndex, rule.readCount);
      outcomes = this.cacheResult(rule, effectIndex, this.executor.recordEffect(effectIndex), reads);
      this.hasRemovals ||= outcomes.some(hasRemovals);
    }
    if (!this.hasRemovals || !outcomes.some(hasRemovals)) return outcomes;
    if (reads) reads.isComplete = false;
    return expandRemovals(outcomes, state);
  }

  /**
   * Runs `evaluate`, which may evaluate a predicate in states where it need not be defined. If the predicate throws or reads
   * a missing key, that is not reported: its rule is discarded, and the result is undefined.
   */
  *evaluateSpeculatively<T>(predicateIndex: number, evaluate: Coroutine<T>): Coroutine<T | undefined> {
    const { readCount } = this.missingKeys;
    // The operands of a formula keep their rules, so their missing reads must stay recorded.
    const isFormula = hasFormula(this.system.predicates[predicateIndex].run);
    try {
      const result = yield* evaluate;
      if (this.missingKeys.readCount === readCount || isFormula) return result;
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      this.resetAfterError();
    }
    if (!isFormula) this.missingKeys.truncateReads(readCount);
    this.predicates[predicateIndex].clear();
    return undefined;
  }

  getFormula(predicateIndex: number): Formula<number> | undefined {
    const systems = [this.trackedSystem, this.system];
    if (!hasFormula(this.trackedSystem.predicates[predicateIndex].run)) return undefined;
    const expand = ({ runner, predicates }: System): Formula | undefined => {
      const closure = predicates[predicateIndex];
      return runner.runReadOnly({ ...closure, returnsValue: true, run: () => getFormula(closure.run) }) as
        Formula | undefined;
    };
    this.beginStateChange();
    this.tracker.beginRun(true);
    let formula;
    try {
      formula = expand(this.trackedSystem);
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
    }
    this.tracker.endPredicate();
    if (!formula || this.tracker.reads.cells.length > 0) return undefined;
    const operandsByBuild = [formula.operands, expand(this.system)!.operands];
    const addOperand = (position: number): number => {
      systems.forEach(({ predicates }, build) =>
        predicates.push({ ...predicates[predicateIndex], returnsValue: true, run: operandsByBuild[build][position] }),
      );
      return this.predicates.push(new Rule(this.trackedSystem.predicates.at(-1)!, this.context.cacheThresholds)) - 1;
    };
    const operands = formula.operands.map((operand, position) =>
      this.operandIndices.getOrInsertComputed(operand, () => addOperand(position)),
    );
    return { ...formula, operands };
  }

  /** The number of accesses through proxies so far. */
  get proxyAccessCount(): number {
    return this.tracker.totalAccessCount;
  }

  /** The largest timestamp increment in one run of a closure so far. */
  get maxIncrement(): number {
    return Math.max(...this.executor.maxIncrementByStage);
  }

  /** Throws unless timestamp normalization is exact for all model code that has run. */
  verifyIncrements(): void {
    const increment = this.executor.maxIncrementByStage.reduce((sum, count) => sum + count);
    if (increment >= this.context.exactGaps) throw new RefinementRequiredError(increment + 1);
  }

  /** Runs a rule's closure on plain objects, bypassing the cache. */
  runUncached(rule: Rule<boolean> | Rule<Outcomes>, index: number): boolean | Outcomes {
    const { executor } = this;
    return rule === this.predicates[index] ? executor.runPlainPredicate(index) : executor.runPlainEffect(index);
  }

  /** Throws if model code has read a key that no state has. Call it after every reachable state has been visited. */
  verifyKeysExist(): void {
    this.missingKeys.throwFirstError((key) => this.codec.hasAtom(key) || this.system.processes.includes(key));
  }

  /** Restores a usable state after model code has thrown or been interrupted. */
  resetAfterError(): void {
    this.executor.resetAfterError();
  }

  /** On a miss it makes `state` the current state. */
  private lookUpCached<T>(rule: Rule<T>, state: Int32Array, reads?: ReadLog): T | undefined {
    rule.lookupCount++;
    const branches = reads?.isComplete ? reads.branches : undefined;
    const branchCount = branches?.length ?? 0;
    const cached = rule.isCacheBypassed && !reads?.requiresCaching ? undefined : rule.lookUp(state, branches);
    if (cached !== undefined) return cached;
    if (branches && branches.length > branchCount) branches.length = branchCount;
    if (state !== this.state) this.beginStateChange().set(state);
    return undefined;
  }

  private shouldCache(rule: Rule<unknown>, reads?: ReadLog): boolean {
    if (reads?.requiresCaching || (rule.shouldCache() && this.nodeCount < MAX_NODES)) return true;
    if (reads) reads.isComplete = false;
    return false;
  }

  private cacheResult<T extends boolean | Outcomes>(rule: Rule<T>, index: number, result: T, reads?: ReadLog): T {
    this.nodeCount += rule.learn(this.state, this.tracker.reads, result);
    this.learnedCount++;
    if (reads?.isComplete) rule.lookUp(this.state, reads.branches);
    if (rule.learnedCount === 1 && this.determinismSamples.length < MAX_SAMPLES)
      this.determinismSamples.push({ rule: rule as Rule<boolean>, index, state: this.state.slice() });
    return result;
  }
}
