import { UnsupportedModelError } from "../engine/engine.js";
import type { Search } from "../engine/search.js";
import { createStateLimitError, LimitReachedError, type ModelError } from "../errors.js";
import type { Interpreter, Transition } from "../interpreter.js";
import type { System } from "../model/system.js";
import type { RuleEvaluator } from "../rules/rule-evaluator.js";
import { type Coroutine, runWithinLimits } from "../runtime/coroutine.js";
import { recordTrace } from "../trace/record.js";
import { replaySteps } from "../trace/replay-steps.js";
import { createAccessProfile, sampleAccesses } from "./access-profile.js";
import { type CellStep, SymbolicBreadthFirstSearch, type SymbolicGraph } from "./breadth-first-search.js";
import { isAllToAll, searchByChaining } from "./chaining.js";
import { DiagramManager } from "./diagram-manager.js";
import { type Diagram, FULL } from "./diagram-store.js";
import { Saturation } from "./saturation.js";
import { StateIndex } from "./state-index.js";
import { BoundSupportChangedError, ConstantChangedError, StepLearner } from "./step-learner.js";
import { StepTable } from "./step-table.js";
import { computeVariableOrder } from "./variable-order.js";

/** The size estimate is renewed whenever the work has grown by this factor. */
const ESTIMATE_INTERVAL = 1.1;
/** After this many restarts, every cell gets a level. */
const MAX_ORDER_RESTARTS = 6;
/** With this many states for each node, the analysis is usually faster than an explicit one. */
const PROMISING_STATES_PER_NODE = 2000;
const SAMPLING_WORK = 100_000;

/** Computes the reachable states and the transition relation as decision diagrams. */
export class SymbolicSpace implements Search {
  readonly system: System;
  limitError?: LimitReachedError;
  isAbandoned = false;
  /** Until the search is complete, a lower bound and 0. */
  stateCount = 1n;
  transitionCount = 0n;
  protected learner?: StepLearner;
  /** Set once the search is complete. */
  protected reachable?: StateIndex;
  private manager?: DiagramManager;
  private saturation?: Saturation;
  private cachedGraph?: SymbolicGraph;
  private cachedSearch?: SymbolicBreadthFirstSearch;

  /** `minCollectionLength` is as for `DiagramManager`. */
  constructor(
    readonly rules: RuleEvaluator,
    readonly interpreter: Interpreter,
    private readonly minCollectionLength?: number,
  ) {
    this.system = rules.system;
    if (this.system.timestampMode !== "none")
      throw new UnsupportedModelError(
        "The symbolic engine does not support timestamps. Use the engine auto or explicit.",
      );
  }

  get cutBy(): ReadonlySet<string> {
    return this.learner?.cutBy ?? new Set();
  }

  /** The steps that are known at its first use, which is after the search has ended. */
  protected get graph(): SymbolicGraph {
    const { manager, saturation, rules } = this;
    return (this.cachedGraph ??= {
      manager: manager!,
      saturation: saturation!,
      rules,
      table: new StepTable(manager!, saturation!, this.learner!.paths, rules.labels),
    });
  }

  protected get fromInitial(): SymbolicBreadthFirstSearch {
    return (this.cachedSearch ??= SymbolicBreadthFirstSearch.fromState(
      this.graph,
      new Int32Array(this.rules.cells.length),
    ));
  }

  getProgress(): ReturnType<Search["getProgress"]> {
    return { engine: "symbolic", states: Number(this.stateCount), depth: 0 };
  }

  releaseRules(): void {
    this.rules.beginStateChange();
  }

  *run(): Coroutine<void> {
    const { rules } = this;
    try {
      let nextEstimateWork = 0;
      const search = this.searchWithRestarts();
      let step = search.next();
      for (; !step.done; step = search.next()) {
        const work = this.manager?.store.work ?? 0;
        if (work > nextEstimateWork) {
          nextEstimateWork = ESTIMATE_INTERVAL * work;
          this.raiseStateCount(BigInt(this.saturation!.estimateSize()));
          this.validateLabels();
        }
        yield;
      }
      this.validateLabels();
      const manager = this.manager!;
      const reachable = new StateIndex(manager, manager.pin(step.value));
      const stateCount = yield* reachable.countStates([[FULL, 1]]);
      this.stateCount = 0n;
      this.raiseStateCount(stateCount);
      const pathGroups = Map.groupBy(this.learner!.paths, ({ action, steps }) => `${action.index},${steps.length}`);
      const sources = [...pathGroups.values()].map(
        (paths) => [manager.orAll(paths.map(({ condition }) => condition)), paths[0].steps.length] as const,
      );
      this.transitionCount = yield* reachable.countStates(sources);
      this.reachable = reachable;
      if (rules.context.budget)
        rules.context.budget.hasHighPriority = stateCount > PROMISING_STATES_PER_NODE * reachable.nodeCount;
    } catch (error) {
      if (!(error instanceof LimitReachedError)) throw error;
      this.limitError = error;
      rules.resetAfterError();
    }
  }

  *attachErrorTrace(error: ModelError): Coroutine<void> {
    const { rules, learner } = this;
    if (!learner) return;
    rules.resetAfterError();
    const path = yield* this.fromInitial.findPath(this.graph.manager.createSingleton(rules.state));
    error.trace = recordTrace(this.interpreter, (yield* this.replay(path.steps))!, null);
  }

  protected replay(steps: readonly CellStep[]): Coroutine<Transition[] | undefined> {
    return replaySteps(
      this.interpreter,
      steps.values().map(({ label, next }) => ({ label, next: this.rules.decodeState(next) })),
    );
  }

  private raiseStateCount(count: bigint): void {
    const { maxStates } = this.rules.context.monitor;
    if (count > this.stateCount) this.stateCount = count > maxStates ? BigInt(maxStates) : count;
    if (count > maxStates) throw createStateLimitError(maxStates);
  }

  private validateLabels(): void {
    if (
      this.system.properties.some(({ kind }) => kind === "leadsTo") &&
      this.rules.labels.some(({ randomChoice }) => randomChoice)
    )
      throw new UnsupportedModelError(
        "The symbolic engine does not support liveness under random choice (m.random). Use the engine auto or explicit.",
      );
  }

  /** Returns the reachable set. */
  private *searchWithRestarts(): Coroutine<Diagram> {
    const { rules } = this;
    const supportByBound = new Map<number, Set<number>>();
    const profile = createAccessProfile(rules);
    let sampleStart: Int32Array | undefined = new Int32Array(rules.cells.length);
    for (let restartCount = 0; ; restartCount++) {
      // The sample can leave the states that the last attempt has learned, so that attempt has no trace for its errors.
      this.learner = undefined;
      if (sampleStart) yield* runWithinLimits(rules.context, sampleAccesses(rules, profile, sampleStart));
      this.validateLabels();
      try {
        return yield* this.saturate(
          computeVariableOrder(rules, profile, restartCount >= MAX_ORDER_RESTARTS),
          supportByBound,
          isAllToAll(rules, profile),
        );
      } catch (error) {
        sampleStart = undefined;
        if (error instanceof BoundSupportChangedError) continue;
        if (!(error instanceof ConstantChangedError)) throw error;
        sampleStart = error.state;
        for (const cell of error.cells)
          for (const sets of [profile.accessors, profile.writers]) sets[cell].add(error.action.index);
      }
    }
  }

  private *saturate(
    cellByLevel: Int32Array,
    supportByBound: Map<number, Set<number>>,
    usesChaining: boolean,
  ): Coroutine<Diagram> {
    const { rules } = this;
    const manager = new DiagramManager(rules.cells, cellByLevel, rules.context, this.minCollectionLength);
    const saturation = new Saturation(manager);
    const learner = new StepLearner(manager, rules, supportByBound);
    manager.store.work = (this.manager?.store.work ?? 0) + SAMPLING_WORK;
    manager.countStates = () => Number(this.stateCount);
    manager.rootProviders.add(learner.getRoots);
    [this.manager, this.saturation, this.learner] = [manager, saturation, learner];

    const initialSet = manager.createSingleton(rules.beginStateChange().fill(0));
    learner.learnInitialBounds();
    for (const action of this.system.actions) {
      learner.learnPath(action);
      yield;
    }
    const transitions = saturation.partitionLazily(learner.relationByLevel, learner.learnMissingPath);
    if (usesChaining)
      return yield* searchByChaining(manager, saturation, transitions, initialSet, () => learner.learnedCount);
    return yield* saturation.getClosure(initialSet, transitions, FULL, true);
  }
}
