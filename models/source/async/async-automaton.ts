import { LimitReachedError } from "../../../checker/errors.js";
import type { Primitive } from "../../../checker/model/values.js";
import { Automaton, listInputs, type Transition } from "../automaton.js";
import { GrowthDetector } from "../growth-detector.js";
import { hashText } from "../hash-text.js";
import type { LockSource } from "../lock-instance.js";
import type { HeapVariables } from "../realm/heap-variables.js";
import {
  AsyncExecution,
  type AsyncLabel,
  type AsyncOutput,
  type AsyncState,
  type Readiness,
} from "./async-execution.js";
import { findUntriedInput } from "./find-untried-input.js";

type AsyncTransition = Transition<AsyncLabel, AsyncOutput>;

/** The transitions that are computed ahead after each one that the search had to wait for. */
const PREFETCH_COUNT = 128;
/** The steps in which all users may finish, before a new realm is cheaper. */
const MAX_RETURN_STEPS = 100;

/** The number of states after which a lock that does not return to its earlier states is probed for growth. */
const PROBE_STATE_COUNT = 1000;
const PROBE_STEP_COUNT = 2000;
const PROBE_SAMPLE_INTERVAL = 16;
/** The transitions that may always be computed for each state that the search has visited. */
const MIN_TRANSITIONS_PER_STATE = 4;

const findFinishingInput = ({ label }: AsyncState): string | undefined =>
  label.enabledInputs.find((input) => !input.startsWith("acquire"));

/**
 * The states of an event loop. A suspended call cannot be copied, and a replay in a new realm costs as much as dozens of
 * steps. So one execution follows the cycles of the graph, and computes the transitions on its way.
 */
export class AsyncAutomaton extends Automaton<AsyncLabel, AsyncOutput> {
  readonly readinessByText = new Map<string, Readiness>();
  private readonly growthDetector: GrowthDetector;
  private readonly stateCountByDepth: number[] = [];
  private readonly labels = new Map<string, AsyncLabel>();
  private current?: { readonly execution: AsyncExecution; readonly state: AsyncState };
  private lastTarget?: AsyncState;
  /** How many more returns may fail. They keep failing for a lock that remembers its past, as a ring buffer does. */
  private returnCredit = 16;
  private visitedStateCount = 0;
  private transitionCount = 0;
  private growthError?: LimitReachedError;
  private canSpeculate = true;

  constructor(
    private readonly source: LockSource,
    private readonly maxBacklog: number,
  ) {
    super();
    const userCount = source.params.n as number;
    this.growthDetector = new GrowthDetector({ valueCount: 32 + 2 * userCount, size: 16 + 2 * userCount });
  }

  listVariables(state: AsyncState): HeapVariables {
    const execution = this.restoreExecution(state);
    this.current = { execution, state };
    return execution.listVariables();
  }

  protected computeTransition(state: AsyncState, input: Primitive): AsyncTransition {
    const execution = this.restoreExecution(state);
    const transition = this.runTransition(execution, state, input as string);
    // A caller that follows one path, as the fuzzer does, needs the execution where it is.
    if (state === this.lastTarget || !this.isPrefetchUseful()) this.current = { execution, state: transition.target };
    else this.prefetchTransitions(execution, transition.target);
    this.lastTarget = transition.target;
    return transition;
  }

  /** Infinitely many states have unbounded depth. The 1st, 16th, 256th and so on of each depth are examined. */
  protected detectGrowth(state: AsyncState): void {
    const depth = listInputs(state).length;
    const count = (this.stateCountByDepth[depth] = (this.stateCountByDepth[depth] ?? 0) + 1);
    if (Math.log2(count) % 4 === 0) this.growthDetector.addSample(this.listVariables(state));
    if (++this.visitedStateCount === PROBE_STATE_COUNT && this.returnCredit <= 0) this.growthError = this.probeGrowth();
    if (this.growthError) throw this.growthError;
  }

  /** One long pseudorandom execution shows a counter growing long before a breadth-first search does. */
  private probeGrowth(): LimitReachedError | undefined {
    const execution = new AsyncExecution(this.source);
    try {
      for (let step = 0, input = "start"; input && step < PROBE_STEP_COUNT; step++) {
        execution.consumeInputs([input]);
        if (step % PROBE_SAMPLE_INTERVAL === 0) this.growthDetector.addSample(execution.listVariables());
        const { enabledInputs } = execution.createLabel(this.maxBacklog);
        input = enabledInputs[(hashText(String(step)) >>> 8) % enabledInputs.length];
      }
    } catch (error) {
      // The search reports any other error when it gets there.
      if (error instanceof LimitReachedError) return error;
    }
    return undefined;
  }

  /**
   * An exhaustive search, which has many states at each depth, will ask for every transition. The fuzzer will not, and
   * neither will a search that ends early because the lock grows.
   */
  private isPrefetchUseful(): boolean {
    const { visitedStateCount } = this;
    const statesPerDepth = this.returnCredit > 0 ? visitedStateCount / this.stateCountByDepth.length : 0;
    return (
      this.canSpeculate &&
      this.transitionCount <= visitedStateCount * Math.max(MIN_TRANSITIONS_PER_STATE, statesPerDepth)
    );
  }

  /** The caller owns the result, so an execution that throws is never used again. */
  private restoreExecution(state: AsyncState): AsyncExecution {
    const { current } = this;
    this.current = undefined;
    if (current && this.returnToState(current.execution, current.state, state)) return current.execution;
    const execution = new AsyncExecution(this.source);
    execution.consumeInputs(listInputs(state) as string[]);
    return execution;
  }

  /** Lets every user finish, and repeats the inputs that first led to `target`. Returns whether they lead there again. */
  private returnToState(execution: AsyncExecution, state: AsyncState, target: AsyncState): boolean {
    if (state === target) return true;
    if (this.returnCredit <= 0) return false;
    const hasReturned = this.runSpeculatively(() => {
      for (let count = 0, input; (input = findFinishingInput(state)); count++) {
        if (count > MAX_RETURN_STEPS) return false;
        state = this.runTransition(execution, state, input).target;
      }
      for (const input of listInputs(target).slice(1) as string[]) {
        if (!state.transitions.has(input) && !state.label.enabledInputs.includes(input)) return false;
        state = this.runTransition(execution, state, input).target;
      }
      return state === target;
    });
    this.returnCredit += hasReturned ? 1 : -1;
    return hasReturned;
  }

  /** Returns false after an error. It is thrown again if the search asks for that transition, with a shortest trace. */
  private runSpeculatively(run: () => boolean): boolean {
    try {
      return this.canSpeculate && run();
    } catch {
      return (this.canSpeculate = false);
    }
  }

  private runTransition(execution: AsyncExecution, state: AsyncState, input: string): AsyncTransition {
    execution.consumeInputs([input]);
    if (!state.transitions.has(input)) this.transitionCount++;
    return state.transitions.getOrInsertComputed(input, () => ({
      target: this.internState(execution.encodeHeap(), "", () =>
        this.internLabel(execution.createLabel(this.maxBacklog)),
      ),
      output: execution.getOutput(),
    })) as AsyncTransition;
  }

  private internLabel(label: AsyncLabel): AsyncLabel {
    this.readinessByText.getOrInsert(label.readinessText, label.readiness);
    return this.labels.getOrInsert(`${label.readinessText}\n${label.enabledInputs.join()}`, label);
  }

  private prefetchTransitions(execution: AsyncExecution, state: AsyncState): void {
    this.runSpeculatively(() => {
      for (let count = 0, next; count < PREFETCH_COUNT && (next = findUntriedInput(state)); count++) {
        execution.consumeInputs(next.path);
        state = this.runTransition(execution, next.state, next.input).target;
      }
      this.current = { execution, state };
      return true;
    });
  }
}
