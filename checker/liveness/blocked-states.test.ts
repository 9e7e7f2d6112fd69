import { expect, test } from "vitest";
import { Graph } from "../graph/state-graph.js";
import { findBlockedStates } from "./blocked-states.js";

const CHAIN_LENGTH = 200;

test("a chain of back edges that is too long for the sweeps is still resolved", () => {
  const graph = new Graph([{ marks: [0] }, { marks: [1] }], 2 ** 20);
  const appendState = (target, label) =>
    graph.append(1, Int32Array.of(1), Int32Array.of(target), Uint16Array.of(label));
  // Only the step of state 0 lets the waiter continue, and a sweep resolves one more state. The last state is blocked.
  appendState(0, 1);
  for (let state = 1; state < CHAIN_LENGTH; state++) appendState(state - 1, 0);
  appendState(CHAIN_LENGTH, 0);
  const search = findBlockedStates(
    graph,
    [{ predicateIndex: 0, continueMarkIndex: 0 }],
    () => true,
    () => Infinity,
  );
  let step = search.next();
  while (!step.done) step = search.next();
  expect(step.value).toEqual(new Map([[CHAIN_LENGTH, [0]]]));
});
