import { checkProperties } from "../engine/check-properties.js";
import type { Engine, SearchStatistics } from "../engine/engine.js";
import type { Candidate, LivenessAnswer, PropertySearch, SafetyProperty } from "../engine/search.js";
import { getGrowthWarnings } from "../growth-warnings.js";
import { BLOCKED_STATE_BYTES, findBlockedStates } from "../liveness/blocked-states.js";
import type { CompiledTarget, Deadlock, LeadsTo, Property } from "../model/system.js";
import type { Coroutine } from "../runtime/coroutine.js";
import { isRunRepresentedBy } from "../trace/loop-feasibility.js";
import { MIN_PARALLEL_STATES } from "./batch-scheduler.js";
import { StateSpace } from "./explore.js";
import { findShortestPath, getSuccessors } from "./shortest-path.js";

/** Estimates in microseconds, for the `WorkBudget`. */
const WORK = {
  state: 0.25,
  actionInState: 0.006,
  obligationInState: 0.1,
  transition: 0.13,
  closureRun: 2,
  proxyAccess: 0.5,
  cellInClosureRun: 0.03,
  actionBuild: 100,
};

class ExplicitSearch extends StateSpace implements PropertySearch {
  override *run(): Coroutine<void> {
    const { search, system, rules } = this;
    const { budget } = this.context;
    if (!budget) return yield* search.run();
    const obligationCount = system.properties.flatMap((each) =>
      each.kind === "leadsTo" ? each.obligations : [],
    ).length;
    const staticWork =
      WORK.state + WORK.actionInState * system.actions.length + WORK.obligationInState * obligationCount;
    const closureWork = WORK.closureRun + WORK.cellInClosureRun * rules.cells.length;
    budget.buildWork = WORK.actionBuild * system.actions.length;
    for (const steps = search.run(); !steps.next().done;) {
      // Once threads can start, the number of closure runs depends on their timing, so the estimate is no longer updated.
      if (this.stateCount < MIN_PARALLEL_STATES)
        budget.workPerState =
          staticWork +
          (closureWork * this.context.closureRunCount +
            WORK.proxyAccess * rules.proxyAccessCount +
            WORK.transition * search.transitionCount) /
            Math.max(1, search.expandedCount);
      yield* budget.waitForQuota(search.expandedCount * budget.workPerState);
      yield;
    }
  }

  getStatistics(): SearchStatistics {
    const { search, stateCount } = this;
    const hasDeepState = search.limitError && !this.isAbandoned && stateCount > 0;
    return {
      engine: "explicit",
      stateCount: BigInt(stateCount),
      transitionCount: BigInt(search.transitionCount),
      depth: search.depth,
      firedActions: new Set(
        this.rules.labels.filter((_, label) => search.seenLabels[label]).map(({ action }) => action),
      ),
      warnings: hasDeepState ? getGrowthWarnings(this.interpreter, this.getStateValue(stateCount - 1)) : [],
    };
  }

  hasViolation(property: Property): boolean {
    return this.getViolatingStates(property).length > 0;
  }

  isReached(predicateIndex: number): boolean {
    return this.search.targetStates.get(predicateIndex)?.length !== 0;
  }

  *findViolation(property: SafetyProperty): Coroutine<Candidate | undefined> {
    if (!this.hasViolation(property)) return undefined;
    const path = yield* findShortestPath(this.search, this.getViolatingStates(property));
    if (property.kind === "step") {
      const lastState = path.states.at(-1)!;
      const { count, ids, labels } = yield* getSuccessors(this.search, lastState, lastState + 1);
      const index = labels
        .subarray(0, count)
        .findIndex((label, i) => ids[i] >= 0 && this.rules.labels[label].marks[property.violationMarkIndex] !== 0);
      path.states.push(ids[index]);
      path.labels.push(labels[index]);
    }
    return { run: yield* this.replayPath(path) };
  }

  *findBlockedWaiters({ waiters }: Deadlock): ReturnType<PropertySearch["findBlockedWaiters"]> {
    const { search } = this;
    const graph = search.graph!;
    const spurious = { run: undefined, waiters: [] };
    const getLevelEnd = (id: number): number => search.levelStartIds[search.getDepth(id) + 1];
    const find = (requiresEveryAlternative: boolean) =>
      this.runWithinLimits(findBlockedStates(graph, waiters, this.test, getLevelEnd, requiresEveryAlternative));
    this.monitor.assertMemoryAvailable(BLOCKED_STATE_BYTES * graph.size);
    const waitersByState = yield* find(false);
    // A way to continue must exist whatever the distances between timestamps are.
    if (waitersByState.size === 0)
      return graph.labels.some(({ isAlternative }) => isAlternative) && (yield* find(true)).size > 0
        ? spurious
        : undefined;
    const path = yield* findShortestPath(search, [...waitersByState.keys()]);
    const run = yield* this.replayPath(path);
    const lastState = path.states.at(-1)!;
    if (!run || !isRunRepresentedBy(this.interpreter, run, this.getStateValue(lastState))) return spurious;
    return { run, waiters: waitersByState.get(lastState)!.map((index) => waiters[index]) };
  }

  // oxlint-disable-next-line require-yield
  *sortByDistance(targets: readonly CompiledTarget[]): Coroutine<CompiledTarget[]> {
    return targets.toSorted((a, b) => this.getTargetStates(b)[0] - this.getTargetStates(a)[0]);
  }

  *findWitness(target: CompiledTarget): Coroutine<Candidate> {
    return { run: yield* this.replayPath(yield* findShortestPath(this.search, this.getTargetStates(target))) };
  }

  *findLasso(property: LeadsTo): Coroutine<LivenessAnswer> {
    const { lasso, almostSurely, vacuousObligations } = yield* this.runWithinLimits(
      this.getLivenessChecker().check(property),
    );
    return {
      lasso: lasso && {
        run: yield* this.replayPath(this.search.graph!.toPath(lasso.edges)),
        loopStart: lasso.loopStart,
      },
      isAlmostSure: almostSurely,
      falsePremises: vacuousObligations.map(({ predicateIndex }) => predicateIndex),
    };
  }

  private getViolatingStates(property: Property): number[] {
    return this.search.safetyMonitors.find((monitor) => monitor.property === property)?.matchingStateIds ?? [];
  }

  private getTargetStates({ predicateIndex }: CompiledTarget): number[] {
    return this.search.targetStates.get(predicateIndex)!;
  }
}

/** The engine that stores every state, by breadth-first search. */
export const checkExplicitly: Engine = (instance, options) =>
  checkProperties(instance, options, (rules, interpreter) => new ExplicitSearch(rules, interpreter, options));
