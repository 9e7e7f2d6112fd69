import { UsageError } from "./errors.js";
import { explore } from "./explicit/explore.js";
import { createInstance, type InstanceOptions } from "./model/instance.js";
import type { Model } from "./model/model.js";
import { isDeadlockState } from "./model/transition-system.js";
import type { RunRecord, Variable } from "./results/result.js";
import { createRunRecord } from "./run-record.js";
import { getVariables } from "./trace/record.js";

/** A larger graph is unreadable, and takes Graphviz minutes to lay out. */
export const MAX_DRAWN_STATES = 500;

/** Every state of a small model, and every step. Timestamps are renumbered. */
export interface StateGraph extends RunRecord {
  /** `breaks` lists the safety properties that a state or a step violates. */
  states: { variables: Variable[]; breaks: string[]; isInitial: boolean }[];
  /** `to` is null if a bound prunes the step. */
  steps: { from: number; to: number | null; process: string; action: string; breaks: string[] }[];
}

export function buildStateGraph(model: Model, options: InstanceOptions = {}): Promise<StateGraph> {
  const instance = createInstance(model, options, { maxStates: MAX_DRAWN_STATES + 2 });
  return explore(instance, { graph: true }, function* (space) {
    const { system, search } = space;
    // The start state of `m.initially` is not drawn.
    const firstId = system.initialization ? 1 : 0;
    if (search.limitError || space.stateCount - firstId > MAX_DRAWN_STATES)
      throw new UsageError(
        `${model.name} has more than ${MAX_DRAWN_STATES} states, which is too many to draw. Try a smaller -n.`,
      );
    const { size } = search.graph!;
    const graph: StateGraph = { ...createRunRecord(instance, system, []), states: [], steps: [] };
    const initialIds = new Set(firstId > 0 ? space.getTransitions(0).map(({ next }) => next) : [0]);
    for (let from = firstId; from < size; from++) {
      const isDeadlock = isDeadlockState(space, from);
      const violatedProperties = system.properties.filter((property) =>
        property.kind === "invariant"
          ? !space.test(property.predicateIndex, from)
          : property.kind === "deadlock" && isDeadlock,
      );
      graph.states.push({
        variables: getVariables(system, space.getStateValue(from)),
        breaks: violatedProperties.map(({ name }) => name),
        isInitial: initialIds.has(from),
      });
      for (const { label, next } of space.getTransitions(from)) {
        const { action, marks } = label;
        const breaks = system.properties.flatMap((property) =>
          property.kind === "step" && marks[property.violationMarkIndex] ? property.name : [],
        );
        const to = next >= 0 && next < size ? next - firstId : null;
        graph.steps.push({ from: from - firstId, to, process: action.process, action: action.name, breaks });
      }
      yield;
    }
    return graph;
  });
}
