// The analyses of a quotient graph that follow one obligation or waiter through the permutations of its edges.

import { findBlockedStates } from "../../liveness/blocked-states.js";
import { FairnessConstraints } from "../../liveness/fairness-constraints.js";
import { findLasso } from "../../liveness/lasso.js";
import { GOAL, PendingStates, STOP } from "../../liveness/pending-states.js";
import type { CompiledObligation, CompiledWaiter, LeadsTo } from "../../model/system.js";
import type { Coroutine } from "../../runtime/coroutine.js";
import type { ResourceMonitor } from "../../runtime/resource-monitor.js";
import { FairComponentFinder, FairTasks } from "./fair-components.js";
import { findFairLoop } from "./fair-loop.js";
import type { QuotientSearch } from "./quotient-search.js";
import { TrackingGraph } from "./tracking-graph.js";

export interface ObligationResult {
  readonly hasPremiseState: boolean;
  /** The edges to a fair loop and those of the loop. From the identity frame they violate the first obligation. */
  readonly violation?: readonly [prefix: number[], loop: number[]];
}

export interface BlockedRepresentative {
  readonly state: number;
  readonly waiters: readonly CompiledWaiter[];
}

/** Runs a coroutine that evaluates predicates, and validates the evaluations as it goes. */
function* runValidated<T>({ validatedRules }: QuotientSearch, coroutine: Coroutine<T>): Coroutine<T> {
  for (;;) {
    const step = coroutine.next();
    yield* validatedRules.validatePending();
    if (step.done) return step.value;
    yield;
  }
}

/** Decides an orbit of `obligations`, with the fairness of `property`. */
export function* analyzeObligations(
  search: QuotientSearch,
  property: LeadsTo,
  obligations: readonly CompiledObligation[],
  monitor: ResourceMonitor,
): Coroutine<ObligationResult> {
  const { quotient, validatedRules } = search;
  const tasks = new FairTasks(quotient.symmetry.rulePermuter, property);
  const members = obligations.map(({ predicateIndex, goalMarkIndex }) => ({
    predicateIndex,
    markIndex: goalMarkIndex,
  }));
  const tracking = new TrackingGraph(quotient, members, monitor);
  const { graph } = tracking;
  yield* tracking.build((label) => tasks.getTasks(label).length > 0);

  const { isGoalPermanent } = obligations[0];
  const trackedObligation = { predicateIndex: 0, goalIndex: 1, goalMarkIndex: 0, isGoalPermanent };
  const constraints = new FairnessConstraints(graph, {}, trackedObligation);
  const test = (index: number, node: number): boolean => {
    const { predicateIndex, goalIndex } = obligations[tracking.getMemberIndex(node)];
    return validatedRules.evaluateGuard(
      index === 0 ? predicateIndex : goalIndex,
      quotient.getState(tracking.getState(node)),
    );
  };
  function* findPendingStates(): Coroutine<{ flags: Uint8Array; hasPremiseState: boolean; hasStopState: boolean }> {
    const pending = new PendingStates(graph, [{ obligation: trackedObligation, constraints }], test);
    yield* pending.scan();
    const flags = yield* pending.getFlags(0);
    yield* pending.addTraceFlags(0, flags);
    return { flags, hasPremiseState: pending.premiseBits !== 0, hasStopState: pending.stopBits !== 0 };
  }
  const { flags, hasPremiseState, hasStopState } = yield* runValidated(search, findPendingStates());
  const components = new FairComponentFinder(tracking, tasks);
  yield* components.find(flags);
  if (!hasStopState && components.componentCount === 0) return { hasPremiseState };

  // `findLasso` ends at the nearest pending node that has this flag.
  const targetFlags = flags.map(
    (nodeFlags, node) => nodeFlags | (components.componentByNode[node] === 0 || (nodeFlags & GOAL) !== 0 ? 0 : STOP),
  );
  const path = yield* findLasso(graph, targetFlags, constraints, undefined, Infinity);
  if (!path) throw new Error(`No path of representatives reaches the violation of "${property.name}".`);
  let node = 0;
  const prefix = path.edges.map((edge) => {
    const quotientEdge = edge + tracking.getEdgeOffset(node);
    node = graph.targets[edge];
    return quotientEdge;
  });
  const loop = (flags[node] & STOP) === 0 ? yield* findFairLoop(tracking, components, tasks, node) : [];
  return { hasPremiseState, violation: [prefix, loop] };
}

/** The first representative in which some of an orbit of `waiters` can never continue, and those waiters. */
export function* findBlockedRepresentative(
  search: QuotientSearch,
  waiters: readonly CompiledWaiter[],
  monitor: ResourceMonitor,
  requiresEveryAlternative: boolean,
): Coroutine<BlockedRepresentative | undefined> {
  const { quotient, validatedRules } = search;
  const members = waiters.map(({ predicateIndex, continueMarkIndex }) => ({
    predicateIndex,
    markIndex: continueMarkIndex,
  }));
  const tracking = new TrackingGraph(quotient, members, monitor);
  yield* tracking.build(() => false);
  const getWaiter = (node: number): CompiledWaiter => waiters[tracking.getMemberIndex(node)];
  const blocked = yield* runValidated(
    search,
    findBlockedStates(
      tracking.graph,
      [{ subject: "", predicateIndex: 0, continueMarkIndex: 0 }],
      (_, node) =>
        validatedRules.evaluateGuard(getWaiter(node).predicateIndex, quotient.getState(tracking.getState(node))),
      (node) => (tracking.getState(node) + 1) * waiters.length,
      requiresEveryAlternative,
    ),
  );
  const nodes = [...blocked.keys()];
  return nodes.length > 0 ? { state: tracking.getState(nodes[0]), waiters: nodes.map(getWaiter) } : undefined;
}
