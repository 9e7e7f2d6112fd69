import { searchBreadthFirst } from "../checker/graph/search.js";
import { Graph } from "../checker/graph/state-graph.js";
import type { Interpreter, State, Transition } from "../checker/interpreter.js";
import { FairSccFinder } from "../checker/liveness/fair-scc-finder.js";
import { FairnessConstraints } from "../checker/liveness/fairness-constraints.js";
import { PENDING } from "../checker/liveness/pending-states.js";
import { getFairness, type Label } from "../checker/model/system.js";
import type { Coroutine } from "../checker/runtime/coroutine.js";
import { rankTimestamps } from "../checker/trace/loop-feasibility.js";
import { isRegionEvent } from "./user.js";

const MAX_STATES = 100_000;

export const passesDoorway = ({ events }: Pick<Transition, "events">, user: string): boolean =>
  events.some((event) => event.type === "doorway" && event.process === user);

/** The region to which a step moves `user` from T, if it does. */
const getRegionAfterWait = ({ events }: Transition, user: string): string | undefined =>
  events.filter(isRegionEvent).find(({ process, from }) => process === user && from === "T")?.to;

/** Whether a cycle of `edgesByState` is fair. An edge with the target -1 leaves the subgraph. */
function* hasFairCycle(edgesByState: readonly { label: Label; target: number }[][]): Coroutine<boolean> {
  const edges = edgesByState.flat();
  const getKey = ({ tasks, randomChoice }: Label): string => JSON.stringify([tasks.map(({ id }) => id), randomChoice]);
  const labels = new Map(edges.map(({ label }) => [getKey(label), label]));
  const labelIndices = new Map(labels.keys().map((key, index) => [key, index]));
  const graph = new Graph([...labels.values()], Infinity);
  let edgeCount = 0;
  graph.size = edgesByState.length;
  graph.edgeOffsets = Int32Array.from([[], ...edgesByState], ({ length }) => (edgeCount += length));
  graph.targets = Int32Array.from(edges, ({ target }) => target);
  graph.edgeLabels = Uint16Array.from(edges, ({ label }) => labelIndices.get(getKey(label))!);
  const flags = new Uint8Array(graph.size).fill(PENDING);
  const { fairComponents } = yield* new FairSccFinder(graph).find(flags, new FairnessConstraints(graph, {}, {}));
  return fairComponents !== undefined;
}

/**
 * Whether the wait of `user`, which is before its doorway in `start`, counts from its `try`, as for the measure `bypass`:
 * it can enter C without a doorway, can stay before it in a fair execution, or has none. Undefined above `MAX_STATES`.
 */
export function* canSkipDoorway(interpreter: Interpreter, start: State, user: string): Coroutine<boolean | undefined> {
  const getKey = (state: State): string => rankTimestamps(interpreter.system, state).key;
  const isWithinBounds = ({ next }: Transition): boolean => interpreter.findViolatedBound(next) === undefined;
  const states = [start];
  const indexByKey = new Map([[getKey(start), 0]]);
  const edgesByState = [];
  let hasDoorway = false;
  for (const state of states) {
    if (states.length > MAX_STATES) return undefined;
    const steps = interpreter.getTransitions(state);
    const canStop = steps.every(({ label }) => label.tasks.every((task) => getFairness({}, task) === "none"));
    if (canStop || steps.some((step) => getRegionAfterWait(step, user) === "C" && !passesDoorway(step, user)))
      return true;
    hasDoorway ||= steps.some((step) => passesDoorway(step, user));
    const getTarget = (step: Transition): number =>
      passesDoorway(step, user) || getRegionAfterWait(step, user) || !isWithinBounds(step)
        ? -1
        : indexByKey.getOrInsertComputed(getKey(step.next), () => states.push(step.next) - 1);
    edgesByState.push(steps.map((step) => ({ label: step.label, target: getTarget(step) })));
    yield;
  }
  if (yield* hasFairCycle(edgesByState)) return true;
  if (hasDoorway) return false;

  // Every fair execution abandons this attempt, so it counts only if no other attempt has a doorway.
  const getEdges = (state: State) =>
    interpreter
      .getTransitions(state)
      .filter(isWithinBounds)
      .map((step) => [step, step.next] as const);
  let visitCount = 0;
  for (const { node } of searchBreadthFirst([interpreter.initialState], getEdges, getKey)) {
    if (interpreter.getTransitions(node).some((step) => passesDoorway(step, user))) return false;
    if (++visitCount > MAX_STATES) return undefined;
    yield;
  }
  return true;
}
