import * as fc from "fast-check";
import type { Arbitrary } from "fast-check";
import { LimitReachedError, type ModelError } from "../../checker/errors.js";
import { Interpreter } from "../../checker/interpreter.js";
import { type Instance, isExplicitlySelected } from "../../checker/model/instance.js";
import type { Deadlock, LeadsTo, Property } from "../../checker/model/system.js";
import type { FuzzedProperty } from "../../checker/results/result.js";
import { countInitialOutcomes } from "../../checker/rules/initial-outcomes.js";
import { RuleEvaluator } from "../../checker/rules/rule-evaluator.js";
import { verifyDeterminism } from "../../checker/rules/verify-determinism.js";
import { type Coroutine, runCoroutine } from "../../checker/runtime/coroutine.js";
import { recordTrace, type ValidCounterexample } from "../../checker/trace/record.js";
import { describeRejection, executeSteps, validateSteps } from "../../checker/trace/validate-trace.js";
import { createScheduleArbitrary, DEFAULT_STRATEGIES } from "./arbitraries.js";
import { DEFAULT_BUDGET } from "./cost.js";
import { CoverageTracker } from "./coverage-tracker.js";
import { createDeadlockMonitorFactory, isDeadlocked } from "./deadlock.js";
import { DistinctCountEstimator } from "./distinct-count-estimator.js";
import {
  createErrorMonitorFactory,
  createLivenessMonitorFactory,
  createSafetyMonitorFactory,
  type FailureMonitorFactory,
  isLassoFeasible,
  isViolationOrWitness,
  type SafetyProperty,
} from "./failure-monitors.js";
import { SampledStateGraph, type StepSequence } from "./sampled-graph.js";
import { type ExecutionObserver, ScheduleExecutor } from "./schedule-executor.js";
import { ActionMetadata, type Schedule, type StrategyName } from "./schedule.js";
import { mixBits } from "../../checker/runtime/seeded-random.js";
import { Shrinker } from "./shrinker.js";
import { Simulator } from "./simulator.js";

export interface CampaignConfig {
  readonly seed: number;
  /** Runs have the indices `firstRunIndex + k * stride` below `runCount`, until their total cost reaches `budget`. */
  readonly firstRunIndex: number;
  readonly stride: number;
  readonly runCount: number;
  readonly budget: number;
  readonly strategies?: readonly StrategyName[];
  readonly shouldShrink: boolean;
  /** Whether a resource limit has been reached. */
  readonly shouldStop: () => boolean;
}

export type Finding = ValidCounterexample & Pick<FuzzedProperty, "shrunk" | "strategy">;

/** The number of schedules sampled at once. */
const BATCH_SIZE = 32;
const SHRINK_BUDGET = DEFAULT_BUDGET / 10;
/**
 * The sampled graph is discarded at this size. It is searched when it has doubled, or the total cost has grown by half.
 */
const MAX_GRAPH_STATES = 30_000;
/** Runs are recorded in the sampled graph while their cost is below this fraction of the total. */
const GRAPH_COST_FRACTION = 0.3;
/** The fraction of the total cost for proving that the last state of a run is a deadlock. */
const PROOF_COST_FRACTION = 0.1;
/** The simulator is rebuilt once it has cached this many rule paths, or cell values of this many words. */
const MAX_LEARNED_RULES = 80_000;
const MAX_VALUE_WORDS = 4_000_000;
const MIN_RUN_COST = 5000;

/** Executes schedules in sequence, and keeps the first validated counterexample of each property. */
export class FuzzCampaign {
  /** The hard limit that interrupted the campaign, possibly while it was recording a violation. */
  hardLimit?: LimitReachedError;
  runCount = 0;
  stepCount = 0;
  readonly stateCounter = new DistinctCountEstimator();
  readonly firedByAction: Uint8Array;
  readonly pruningBounds = new Set<string>();
  readonly warnings = new Set<string>();
  readonly interpreter: Interpreter;
  readonly coverage: CoverageTracker;

  private readonly metadata: ActionMetadata;
  private readonly arbitrary: Arbitrary<Schedule>;
  private batch: readonly Schedule[] = [];
  private executor!: ScheduleExecutor;
  private simulator!: Simulator;
  private graph?: SampledStateGraph;
  /** The runs that added states to `graph`, each with the ID of the first state that it added. */
  private recordedRuns: { schedule: Schedule; firstStateId: number }[] = [];
  private searchedRevision = 0;
  private costAtLastSearch = 0;
  /** `totalCost` includes `graphCost` and `proofCost`, but not `shrinkCost`. */
  private totalCost = 0;
  private graphCost = 0;
  private shrinkCost = 0;
  private proofCost = 0;
  /** `verifyRules` has overwritten the rule evaluator's state, so the simulator must be rebuilt before use. */
  private isSimulatorInvalid = false;

  /** `findings`, by property name, may contain results from before a restart. */
  constructor(
    private readonly instance: Instance,
    private readonly config: CampaignConfig,
    readonly findings: Map<string, Finding>,
  ) {
    this.interpreter = new Interpreter(instance);
    this.metadata = new ActionMetadata(this.interpreter.system);
    this.arbitrary = createScheduleArbitrary(this.metadata, { strategies: config.strategies });
    this.coverage = new CoverageTracker(this.interpreter.system, config.strategies ?? DEFAULT_STRATEGIES);
    this.firedByAction = new Uint8Array(this.metadata.processByAction.length);
    this.resetSimulator();
  }

  /** `onSlice` runs between slices of work. */
  async run(onSlice: () => void): Promise<void> {
    while (this.hasNextRun()) {
      // A schedule depends only on the seed and the run's index.
      const batchIndex = Math.floor(this.nextRunIndex / BATCH_SIZE);
      const seed = mixBits(mixBits(this.config.seed) + batchIndex);
      this.batch = await fc.sample(fc.noBias(this.arbitrary), { seed, numRuns: BATCH_SIZE });
      await runCoroutine(this.instance.context, this.runBatch(batchIndex), onSlice);
      await this.instance.context.host.yieldToEventLoop();
      onSlice();
    }
    await runCoroutine(this.instance.context, this.finalizeSimulator(), onSlice);
    if (!this.config.shouldStop() && this.pruningBounds.size === 0) this.simulator.rules.verifyKeysExist();
  }

  private get nextRunIndex(): number {
    return this.config.firstRunIndex + this.runCount * this.config.stride;
  }

  private hasNextRun(): boolean {
    const { config } = this;
    if (this.nextRunIndex >= config.runCount || this.totalCost >= config.budget || config.shouldStop()) return false;
    return this.runCount === 0 || this.getUndecidedProperties().length > 0;
  }

  private *runBatch(batchIndex: number): Coroutine<void> {
    while (this.hasNextRun() && Math.floor(this.nextRunIndex / BATCH_SIZE) === batchIndex) {
      yield* this.runSchedule(this.batch[this.nextRunIndex % BATCH_SIZE]);
      if (!this.isCacheFull()) continue;
      yield* this.finalizeSimulator();
      this.resetSimulator();
    }
  }

  /** Attaches a trace to an error that `run` threw, then replaces it with a shrunk trace that reproduces the error. */
  *attachErrorTrace(error: ModelError): Coroutine<void> {
    const { simulator, interpreter } = this;
    if (this.isSimulatorInvalid) return;
    simulator.recover();
    const shrinker = new Shrinker(this.executor, createErrorMonitorFactory(simulator, error), {
      steps: simulator.getSteps(),
      loopStart: null,
    });
    function* recordErrorTrace(): Coroutine<void> {
      const run = yield* executeSteps(interpreter, simulator.toNamedSteps(shrinker.sequences.at(-1)!.steps));
      if (!("reason" in run)) error.trace = recordTrace(interpreter, run, null);
    }
    yield* recordErrorTrace();
    if (error.kind === "non-termination") return;
    yield* this.runUntilStopped(shrinker.shrinkSteps(SHRINK_BUDGET));
    if (shrinker.sequences.length > 1) yield* recordErrorTrace();
  }

  private resetSimulator(): void {
    const rules = new RuleEvaluator(this.instance);
    countInitialOutcomes(rules); // Throws if there is no initial state.
    this.simulator = new Simulator(rules);
    this.executor = new ScheduleExecutor(this.simulator, this.metadata);
    this.graph = undefined;
    this.isSimulatorInvalid = false;
  }

  private isCacheFull(): boolean {
    const { learnedCount, cells } = this.simulator.rules;
    return (
      learnedCount > MAX_LEARNED_RULES ||
      cells.reduce((sum, { values }) => sum + values.data.length, 0) > MAX_VALUE_WORDS
    );
  }

  /** Collects the results that depend on the current simulator, before it is discarded. */
  private *finalizeSimulator(): Coroutine<void> {
    yield* this.searchGraph();
    this.coverage.recordConstants(this.simulator);
    for (const name of this.simulator.pruningBounds) this.pruningBounds.add(name);
    yield* this.verifyRules();
  }

  private *verifyRules(): Coroutine<void> {
    this.isSimulatorInvalid = true;
    yield* this.runUntilStopped(verifyDeterminism(this.simulator.rules));
  }

  private getUndecidedProperties(): Property[] {
    return this.simulator.system.properties.filter((property) =>
      property.kind === "reachable"
        ? this.coverage.getUnreachedTargets(property).length > 0
        : !this.findings.has(property.name),
    );
  }

  private getUndecidedLivenessProperties(): LeadsTo[] {
    return this.getUndecidedProperties().filter((property) => property.kind === "leadsTo");
  }

  /** Returns the sampled graph, if this run should be recorded in it. */
  private selectGraph(schedule: Schedule): SampledStateGraph | undefined {
    const liveness = this.getUndecidedLivenessProperties();
    const costFraction = this.getUndecidedProperties().every(({ kind }) => kind === "leadsTo")
      ? 1
      : GRAPH_COST_FRACTION;
    if (liveness.length === 0 || this.graphCost > costFraction * this.totalCost) return undefined;
    if (!this.graph) {
      this.graph = new SampledStateGraph(
        this.simulator,
        liveness.flatMap(({ obligations }) => obligations),
      );
      this.recordedRuns = [];
      this.searchedRevision = 0;
    }
    if (this.recordedRuns.at(-1)?.firstStateId === this.graph.size) this.recordedRuns.pop();
    this.recordedRuns.push({ schedule, firstStateId: this.graph.size });
    return this.graph;
  }

  private *runSchedule(schedule: Schedule): Coroutine<void> {
    const { simulator, config, stateCounter, firedByAction, coverage } = this;
    const { initialization } = simulator.system;
    const [initialCost, initialShrinkCost] = [simulator.cost, this.shrinkCost];
    const graph = this.selectGraph(schedule);
    const safety = this.getUndecidedProperties().filter((property) => property.kind !== "leadsTo");
    let monitoredProperties = safety.filter(({ kind }) => kind !== "deadlock" && kind !== "reachable");
    // Only a `reachable` property that was selected by name gets a witness, which ends at the last target reached.
    const witnessedProperties = safety
      .filter((property) => property.kind === "reachable")
      .filter(({ name }) => isExplicitlySelected(this.instance, name));
    const onReached = (predicateIndex: number): void => {
      for (const property of witnessedProperties) {
        const targets = property.targets.filter((target) => target.predicateIndex === predicateIndex);
        if (targets.length > 0 && coverage.getUnreachedTargets(property).length === 0)
          testProperty({ ...property, targets });
      }
    };
    const stepsByProperty = new Map<SafetyProperty, StepSequence>();
    const factoryByProperty = new Map<SafetyProperty, FailureMonitorFactory>();
    const testProperty = (property: SafetyProperty): void => {
      if (!isViolationOrWitness(simulator, property)) return;
      stepsByProperty.set(property, { steps: simulator.getSteps(), loopStart: null });
      monitoredProperties = monitoredProperties.filter((other) => other !== property);
    };
    // Cap one run's cost at a fraction of `config.budget`, so that a model with expensive steps still gets many runs.
    // The cap starts low and grows with the total cost.
    const costLimit =
      initialCost + Math.min(config.budget / 50, config.budget / 500 + this.totalCost / 8) + MIN_RUN_COST;
    const observer: ExecutionObserver = {
      onBeforeStep(action) {
        firedByAction[action] = 1;
        graph?.expandAction(action);
      },
      onState: () => {
        if (simulator.lastLabel >= 0 && simulator.rules.labels[simulator.lastLabel].action !== initialization)
          this.stepCount++;
        if (simulator.lastLabel >= 0 || !initialization) stateCounter.add(simulator.fingerprint.getHash());
        for (const property of monitoredProperties) testProperty(property);
        coverage.recordState(simulator, onReached);
        graph?.recordState();
        return simulator.cost > costLimit;
      },
    };
    try {
      yield* this.runUntilStopped(this.executor.runSchedule(schedule, observer));
      if (!config.shouldStop()) coverage.recordCompletedRun(schedule.strategy.name);
      const deadlock = safety.find((property) => property.kind === "deadlock");
      if (deadlock) testProperty(deadlock);
      if (deadlock && !stepsByProperty.has(deadlock) && this.tryProveDeadlock(deadlock)) {
        stepsByProperty.set(deadlock, { steps: simulator.getSteps(), loopStart: null });
        factoryByProperty.set(deadlock, createDeadlockMonitorFactory(simulator, deadlock));
      }
    } catch (error) {
      this.recoverFromLimit(error);
    }
    this.runCount++;
    for (const [property, sequence] of stepsByProperty)
      yield* this.recordFinding(
        property,
        factoryByProperty.get(property) ?? createSafetyMonitorFactory(simulator, property),
        sequence,
        schedule,
      );
    const isSearchDue =
      graph && (graph.revision > 2 * this.searchedRevision || this.totalCost > 1.5 * this.costAtLastSearch);
    if (graph && (isSearchDue || graph.size > MAX_GRAPH_STATES)) yield* this.searchGraph();
    if (graph && graph.size > MAX_GRAPH_STATES) this.graph = undefined;
    const cost = simulator.cost - initialCost - (this.shrinkCost - initialShrinkCost);
    this.totalCost += cost;
    if (graph) this.graphCost += cost;
  }

  private tryProveDeadlock(property: Deadlock): boolean {
    const { simulator } = this;
    const initialCost = simulator.cost;
    const costFraction = this.getUndecidedProperties().length === 1 ? 0.5 : PROOF_COST_FRACTION;
    if (this.proofCost > costFraction * this.totalCost) return false;
    const result = isDeadlocked(simulator, property);
    this.proofCost += simulator.cost - initialCost;
    return result;
  }

  /** A state that exceeds a size limit ends only the current run. Other errors are rethrown. */
  private recoverFromLimit(error: unknown): void {
    if (!(error instanceof LimitReachedError)) throw error;
    this.warnings.add(`Some runs ended early, because ${error.message}.`);
    this.simulator.recover();
    this.graph = undefined;
  }

  private *runUntilStopped(coroutine: Coroutine<void>): Coroutine<void> {
    while (!this.config.shouldStop() && !coroutine.next().done) yield;
  }

  private *searchGraph(): Coroutine<void> {
    const { graph, simulator, recordedRuns } = this;
    if (!graph?.size || graph.revision === this.searchedRevision) return;
    this.searchedRevision = graph.revision;
    this.costAtLastSearch = this.totalCost;
    for (const property of this.getUndecidedLivenessProperties())
      for (const obligation of property.obligations) {
        const lasso = yield* graph.findLasso(property, obligation);
        if (!lasso || !isLassoFeasible(simulator, lasso)) continue;
        const { schedule } = recordedRuns.findLast(({ firstStateId }) => firstStateId <= lasso.maxStateId)!;
        if (
          yield* this.recordFinding(
            property,
            createLivenessMonitorFactory(simulator, property, obligation),
            lasso,
            schedule,
          )
        )
          break;
      }
  }

  /** Shrinks `original`, and records it if the interpreter validates it. Returns whether it was recorded. */
  private *recordFinding(
    decidedProperty: Property,
    createMonitor: FailureMonitorFactory,
    original: StepSequence,
    schedule: Schedule,
  ): Coroutine<boolean> {
    const { name, kind } = decidedProperty;
    const { simulator, interpreter } = this;
    const initialCost = simulator.cost;
    const shrinker = new Shrinker(this.executor, createMonitor, original);
    try {
      if (this.config.shouldShrink) yield* this.runUntilStopped(shrinker.shrinkSteps(SHRINK_BUDGET, this.batch));
    } catch (error) {
      this.recoverFromLimit(error);
    }
    // A `reachable` is narrowed to the witnessed targets, whose predicate indices are the same in every build.
    const property =
      kind === "reachable"
        ? decidedProperty
        : interpreter.system.properties.find((candidate) => candidate.name === name)!;
    for (const { steps, loopStart } of new Set([shrinker.sequences.at(-1)!, original])) {
      const validation = yield* validateSteps(interpreter, property, {
        steps: simulator.toNamedSteps(steps),
        loopStart,
      });
      if (!("reason" in validation)) {
        const initialStepCount = interpreter.system.initialization ? 1 : 0;
        const shrunk = { from: original.steps.length - initialStepCount, to: validation.trace.steps.length };
        this.findings.set(name, { ...validation, shrunk, strategy: schedule.strategy.name });
        this.shrinkCost += simulator.cost - initialCost;
        return true;
      }
      // A lasso may be spurious because of timestamp normalization, or unfair because of an unsampled task. Any other
      // rejection is an error.
      if (kind === "leadsTo" && (simulator.system.timestampMode !== "none" || validation.reason === "unfair")) continue;
      yield* this.verifyRules();
      throw new Error(`A trace for "${name}" failed to replay. ${describeRejection(validation)}`);
    }
    return false;
  }
}
