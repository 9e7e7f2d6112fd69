import { type EngineOptions, validateThreads } from "../engine/engine.js";
import { runSearch } from "../engine/run-search.js";
import type { Search } from "../engine/search.js";
import type { LimitReachedError, ModelError } from "../errors.js";
import type { Path } from "../graph/state-graph.js";
import type { Interpreter, State, Transition } from "../interpreter.js";
import { LivenessChecker } from "../liveness/liveness-checker.js";
import type { StateTest } from "../liveness/state-test.js";
import { SccWorkerPool } from "../liveness/scc-worker-pool.js";
import type { Instance } from "../model/instance.js";
import type { Property, System } from "../model/system.js";
import type { LabeledStep, SystemMetadata, TransitionSystem } from "../model/transition-system.js";
import type { RuleEvaluator } from "../rules/rule-evaluator.js";
import { type Coroutine, runWithinLimits } from "../runtime/coroutine.js";
import type { ExecutionContext } from "../runtime/execution-context.js";
import type { ResourceMonitor } from "../runtime/resource-monitor.js";
import { RefinementRequiredError } from "../runtime/restart.js";
import { recordTrace } from "../trace/record.js";
import { replaySteps } from "../trace/replay-steps.js";
import { Expander } from "./expander.js";
import { BreadthFirstSearch } from "./search.js";
import { findShortestPath } from "./shortest-path.js";

/** Timestamps start with gaps of 1 exact. Traces that are not real raise that, this far. */
const MAX_EXACT_GAPS = 6;
const DEFAULT_THREADS = 4;
/** Bytes for each state that one thread's search for fair cycles, or for a lasso, may take. */
const LIVENESS_BYTES = 16;
/** A graph with this many states is worth the start of threads. */
const LARGE_GRAPH = 100_000;

const needsGraph = (property: Property): boolean =>
  property.kind === "leadsTo" || (property.kind === "deadlock" && property.waiters.length > 0);

type ExploreOptions = Pick<EngineOptions, "threads" | "onProgress"> & { graph?: boolean };

/** A searched state space: read access to its states and graph, and the way from a path in it to a real execution. */
export class StateSpace implements Search, TransitionSystem<number> {
  readonly initialStates = [0];
  readonly context: ExecutionContext;
  readonly monitor: ResourceMonitor;
  readonly system: System;
  readonly search: BreadthFirstSearch;
  private readonly expander: Expander;
  /** A hard limit has interrupted the run. Only results that are known already can be reported. */
  isAbandoned = false;
  private readonly threads: number;
  private livenessChecker?: LivenessChecker;
  private sccWorkers?: SccWorkerPool;

  constructor(
    readonly rules: RuleEvaluator,
    readonly interpreter: Interpreter,
    options: ExploreOptions,
  ) {
    this.system = rules.system;
    const { monitor } = (this.context = rules.context);
    this.monitor = monitor;
    this.expander = new Expander(rules, monitor);
    const { threads = Math.min(this.context.host.coreCount, DEFAULT_THREADS) } = options;
    this.threads = monitor.allowsThreads ? threads : 1;
    const keepGraph = options.graph ?? this.system.properties.some(needsGraph);
    this.search = new BreadthFirstSearch(this.expander, monitor, keepGraph, this.threads);
  }

  get cutBy(): ReadonlySet<string> {
    return this.search.cutBy;
  }

  get limitError(): LimitReachedError | undefined {
    return this.search.limitError;
  }

  set limitError(error) {
    this.search.limitError = error;
  }

  run(): Coroutine<void> {
    return this.search.run();
  }

  getProgress(): ReturnType<Search["getProgress"]> {
    return { engine: "explicit", states: this.stateCount, depth: this.search.depth };
  }

  get stateCount(): number {
    return this.expander.store.count;
  }

  /** Whether a predicate of the system, such as one of its `probes`, is true in a state. */
  readonly test: StateTest = Object.assign(
    (predicate: number, id: number) => this.expander.testPredicate(predicate, id),
    { createCachedReader: (predicates: readonly number[]) => this.expander.createCachedReader(predicates) },
  );

  get metadata(): SystemMetadata {
    return this.system;
  }

  /** For a search that kept its graph. A `next` outside 0 up to the graph's size is pruned or unexplored. */
  getTransitions(id: number): LabeledStep<number>[] {
    const { edgeOffsets, targets, edgeLabels, labels } = this.search.graph!;
    const [start, end] = [edgeOffsets[id], edgeOffsets[id + 1]];
    return Array.from(targets.subarray(start, end), (next, i) => ({ label: labels[edgeLabels[start + i]], next }));
  }

  testPredicate(id: number, predicateIndex: number): boolean {
    return this.expander.testPredicate(predicateIndex, id);
  }

  /** Decides the `leadsTo` properties, on as many threads as the memory allows. */
  getLivenessChecker(): LivenessChecker {
    if (this.livenessChecker) return this.livenessChecker;
    const { monitor, system } = this;
    const graph = this.search.graph!;
    const bytes = LIVENESS_BYTES * graph.size;
    monitor.assertMemoryAvailable(bytes);
    if (graph.size >= LARGE_GRAPH)
      this.sccWorkers = new SccWorkerPool(
        graph,
        Math.min(this.threads, Math.floor(monitor.getFreeBytes() / bytes / 2)) - 1,
      );
    const properties = system.properties.filter((property) => property.kind === "leadsTo");
    return (this.livenessChecker = new LivenessChecker(graph, properties, this.test, this.sccWorkers));
  }

  /** Ends all threads. */
  async terminateWorkers(): Promise<void> {
    await Promise.all([this.search.scheduler.terminateWorkers(), this.sccWorkers?.terminateWorkers()]);
  }

  /** The value of a state. Its timestamps are renumbered. */
  getStateValue(id: number): State {
    return this.expander.rules.decodeState(this.expander.unpack(id));
  }

  /** Runs a path in the interpreter. Undefined if real timestamps cannot take it. */
  replayPath({ states, labels }: Path): Coroutine<Transition[] | undefined> {
    const steps = labels
      .values()
      .map((id, i) => ({ label: this.rules.labels[id], next: this.getStateValue(states[i + 1]) }));
    return replaySteps(this.interpreter, steps);
  }

  /** After a path turned out not to be real: starts the whole exploration again with finer timestamps, or returns. */
  refine(): void {
    if (this.context.exactGaps < MAX_EXACT_GAPS && !this.search.limitError)
      throw new RefinementRequiredError(this.context.exactGaps + 1);
  }

  /** Runs work that a limit may end, with a `LimitReached`. */
  *runWithinLimits<T>(work: Coroutine<T>): Coroutine<T> {
    if (this.isAbandoned) throw this.search.limitError!;
    return yield* runWithinLimits(this.context, work);
  }

  releaseRules(): void {
    this.expander.releaseEvaluator();
  }

  /** Gives an error that was met in a state the trace that leads there. */
  *attachErrorTrace(error: ModelError): Coroutine<void> {
    const { expander } = this;
    expander.rules.resetAfterError();
    const run = yield* this.replayPath(yield* findShortestPath(this.search, [expander.currentStateId]));
    if (run) error.trace = recordTrace(this.interpreter, run, null);
    else this.refine();
  }
}

/** Searches a state space with the explicit engine, then runs `analyze` on it as `runSearch` does. */
export function explore<T>(
  instance: Instance,
  options: ExploreOptions,
  analyze: (space: StateSpace) => Coroutine<T>,
): Promise<T> {
  validateThreads(options);
  return runSearch(instance, options, (rules, interpreter) => new StateSpace(rules, interpreter, options), analyze);
}
