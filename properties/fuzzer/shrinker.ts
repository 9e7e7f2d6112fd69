import * as fc from "fast-check";
import type { Coroutine } from "../../checker/runtime/coroutine.js";
import type { FailureMonitor, FailureMonitorFactory } from "./failure-monitors.js";
import type { StepSequence } from "./sampled-graph.js";
import type { ScheduleExecutor } from "./schedule-executor.js";
import { FAIR, REQUEST, type Schedule } from "./schedule.js";
import { type Checkpoint, type EncodedStep, encodeStep, getActionIndex, type Simulator } from "./simulator.js";

const MAX_LOOP_ITERATIONS = 8;
/** The number of groups that fast-check shrinks at once. It yields about n log n candidates for n groups. */
const WINDOW_SIZE = 4;
/** The group of a step that is never removed. */
const KEPT = -1;
/** The maximum number of states that the local search stores, and of cells in all of them. */
const MAX_LOCAL_STATES = 40_000;
const MAX_LOCAL_CELLS = 2 ** 22;

/**
 * Shortens a failing step sequence. Each candidate is executed, so it stays valid, and its loop stays closed and fair.
 */
export class Shrinker {
  /** Each is shorter than the one before. */
  readonly sequences: StepSequence[];
  private readonly simulator: Simulator;
  private costLimit = 0;

  constructor(
    private readonly executor: ScheduleExecutor,
    private readonly createMonitor: FailureMonitorFactory,
    original: StepSequence,
  ) {
    this.simulator = executor.simulator;
    this.sequences = [original];
  }

  private get steps(): readonly EncodedStep[] {
    return this.sequences[this.sequences.length - 1].steps;
  }

  private get isBudgetExhausted(): boolean {
    return this.simulator.cost > this.costLimit || this.steps.length === 0;
  }

  /**
   * Looks for a shorter failure in the runs of other schedules, which often have fewer active users. Removing steps cannot
   * replace a user whose messages the failure depends on.
   */
  private *trySchedules(schedules: readonly Schedule[]): Coroutine<void> {
    for (const schedule of schedules) {
      if (this.isBudgetExhausted) break;
      const monitor = this.createMonitor(false);
      // Detecting a loop takes several iterations. Other failures need no run longer than the current sequence.
      const length = (monitor.graph ? MAX_LOOP_ITERATIONS : 1) * this.steps.length;
      yield* this.executor.runSchedule({ ...schedule, length }, monitor);
      this.acceptIfShorter(yield* monitor.findShortestFailure());
    }
  }

  /** Removes cycles, lets fast-check shrink the steps, and searches the neighborhood, until no step is removed. `schedules` are tried once. */
  *shrinkSteps(budget: number, schedules: readonly Schedule[] = []): Coroutine<void> {
    const totalCostLimit = this.simulator.cost + budget;
    const { processByAction } = this.executor.metadata;
    const allocateBudget = (fraction: number): number =>
      (this.costLimit = this.simulator.cost + fraction * (totalCostLimit - this.simulator.cost));
    // If the search covers the whole state space, its result is already minimal.
    allocateBudget(0.1);
    if (yield* this.searchNeighborhood(() => true)) return;
    for (let previousLength = Infinity; this.steps.length < previousLength && this.simulator.cost < totalCostLimit;) {
      previousLength = this.steps.length;
      yield* this.tryCandidate(this.steps, true);
      allocateBudget(0.5);
      yield* this.removeSteps();
      const processes = new Set(this.steps.map((step) => processByAction[getActionIndex(step)]));
      const actions = new Set(this.steps.map(getActionIndex));
      allocateBudget(0.3);
      yield* this.searchNeighborhood((action) => actions.has(action));
      allocateBudget(0.3);
      if (processes.size < this.executor.metadata.processes.length)
        yield* this.searchNeighborhood((action) => processes.has(processByAction[action]));
      allocateBudget(0.5);
      if (yield* this.searchNeighborhood(() => true)) return;
      allocateBudget(0.5);
      yield* this.trySchedules(schedules);
      schedules = [];
    }
  }

  private acceptIfShorter(sequence: StepSequence | undefined): boolean {
    if (!sequence || sequence.steps.length >= this.steps.length) return false;
    this.sequences.push(sequence);
    return true;
  }

  /** Executes `steps` from the initial state, skipping the disabled ones, until the monitor reports the failure. */
  private *replaySteps(
    steps: readonly EncodedStep[],
    monitor: FailureMonitor,
    onNonFailingState?: () => void,
  ): Coroutine<void> {
    const { simulator } = this;
    yield;
    simulator.restart();
    if (monitor.onState()) return;
    onNonFailingState?.();
    for (const [i, step] of steps.entries()) {
      if (i % 64 === 63) yield;
      monitor.onBeforeStep?.(getActionIndex(step));
      if (!simulator.tryStep(step)) continue;
      if (monitor.onState()) return;
      onNonFailingState?.();
    }
  }

  /** Returns whether `steps` gives a shorter failing sequence. With `buildsGraph`, its cycles are removed too. */
  private *tryCandidate(steps: readonly EncodedStep[], buildsGraph = false): Coroutine<boolean> {
    const monitor = this.createMonitor(buildsGraph);
    yield* this.replaySteps(steps, monitor);
    return this.acceptIfShorter(yield* monitor.findShortestFailure());
  }

  /** Shrinks the steps from coarse groups to fine ones. */
  private *removeSteps(): Coroutine<void> {
    const { processByAction, roleByAction } = this.executor.metadata;
    // A process may be needed only to reply to others, so its requests are also a group.
    yield* this.shrinkGroups((action) => (roleByAction[action] === REQUEST ? processByAction[action] : KEPT));
    yield* this.shrinkGroups((action) => processByAction[action]);
    yield* this.shrinkGroups((action, index) => (roleByAction[action] === FAIR ? KEPT : index));
    for (let size = this.steps.length; size > 1;) {
      size = Math.ceil(size / WINDOW_SIZE);
      yield* this.shrinkGroups((_, index) => Math.floor(index / size));
    }
  }

  /** Partitions the steps into numbered groups, and shrinks the list of groups, one window at a time. */
  private *shrinkGroups(getGroup: (action: number, index: number) => number): Coroutine<void> {
    for (let firstGroup = 0; !this.isBudgetExhausted;) {
      const groupByStep = this.steps.map((step, index) => getGroup(getActionIndex(step), index));
      const groups = [...new Set(groupByStep)]
        .filter((group) => group >= firstGroup)
        .sort((a, b) => a - b)
        .slice(0, WINDOW_SIZE);
      if (groups.length === 0) return;
      firstGroup = groups.at(-1)! + 1;
      for (const { value: keptGroups } of fc.subarray(groups).shrink(groups, undefined)) {
        if (this.isBudgetExhausted) return;
        const removedGroups = groups.filter((group) => !keptGroups.includes(group));
        if (!(yield* this.tryCandidate(this.selectSteps((index) => !removedGroups.includes(groupByStep[index])))))
          continue;
        firstGroup = removedGroups[0];
        break;
      }
    }
  }

  /** The steps at the indices that `isKept` accepts. A loop is repeated, since it may now take longer to close. */
  private selectSteps(isKept: (index: number) => boolean): EncodedStep[] {
    const { steps, loopStart } = this.sequences.at(-1)!;
    const loop = loopStart === null ? [] : steps.filter((_, index) => index >= loopStart && isKept(index));
    return [...steps.filter((_, index) => isKept(index)), ...loop];
  }

  /** Searches breadth-first from every state of the current sequence. Returns whether the search was exhaustive. */
  private *searchNeighborhood(isAllowed: (action: number) => boolean): Coroutine<boolean> {
    const { simulator } = this;
    const monitor = this.createMonitor(true);
    const { graph } = monitor;
    if (!graph || this.isBudgetExhausted) return false;
    const capacity = Math.min(MAX_LOCAL_STATES, MAX_LOCAL_CELLS / simulator.rules.cells.length);
    const checkpoints: Checkpoint[] = [];
    const saveCheckpoint = (): void => void (checkpoints[graph.currentState] ??= simulator.saveCheckpoint());
    if (this.steps.length > capacity) return false;
    yield* this.replaySteps(this.steps, monitor, saveCheckpoint);
    let state = 0;
    for (; state < checkpoints.length && checkpoints.length < capacity && !this.isBudgetExhausted; state++) {
      const restoreState = (): void => {
        simulator.restoreCheckpoint(checkpoints[state]);
        graph.currentState = state;
      };
      restoreState();
      for (const action of simulator.enabledActions.slice(0, simulator.updateEnabledActions()).filter(isAllowed)) {
        graph.expandAction(action);
        for (const [i, outcome] of simulator.getOutcomes(action).entries()) {
          if (simulator.applyStep(encodeStep(action, i), outcome) && !monitor.onState()) saveCheckpoint();
          restoreState();
        }
      }
      yield;
    }
    this.acceptIfShorter(yield* monitor.findShortestFailure());
    return state === checkpoints.length;
  }
}
