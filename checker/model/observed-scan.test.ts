import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { createTempDirectory } from "../../bin/cli.fixture.js";
import { loadModel } from "../../index.js";
import { DecisionTable } from "../explicit/decision-table.js";
import { explore } from "../explicit/explore.js";
import { getStateKey } from "../interpreter.js";
import { buildReferenceGraph } from "../oracle.fixture.js";
import { createCheckedInstance } from "./instance.js";

// Only the code of a model file is instrumented.
const SOURCE = `import { defineModel } from "mutexcheck";
export default defineModel({ name: "counts" }, (m) => {
  const s = m.shared({ levels: [0, 0, 0, 0, 0, 0], turn: 0 });
  s.levels.forEach((_, i) =>
    m.process("P" + i).action("advance", {
      when: () => s.levels.filter((level) => level === 2).length !== 3 || s.levels[i] === 2,
      effect: () => void (s.levels[i] = (s.levels[i] + 1) % 3),
    }),
  );
  m.process("Q").action("flip", {
    when: () => s.levels.filter((level) => level > 0).length % 2 === 1,
    effect: () => void (s.turn = 1 - s.turn),
  });
  m.invariant("two counts", () => s.levels.filter((level) => level === 1).length <= s.levels.filter((level) => level > s.turn).length);
  m.invariant("elements", () => s.levels.filter((level) => level > 0).join("").length < 3 || s.levels.filter((level) => level > 0)[1] === 1);
  m.invariant("count, then element", () => s.levels[s.levels.filter((level, i) => level > i % 2).length % 6] !== 1);
});`;

test("predicates that count matches have the results of the interpreter, also in shared table branches", async () => {
  const model = await loadModel(join(createTempDirectory({ "counts.mjs": SOURCE }), "counts.mjs"));
  const { nodes, interpreter } = buildReferenceGraph(model);
  const predicateIndices = interpreter.system.properties.flatMap(({ kind, predicateIndex }) =>
    kind === "invariant" ? [predicateIndex] : [],
  );
  const addSteps = vi.spyOn(DecisionTable.prototype, "addSteps");
  onTestFinished(() => addSteps.mockRestore());
  const graph = await explore(createCheckedInstance(model, {}), { threads: 1, graph: true }, function* (space) {
    yield;
    return Array.from({ length: space.stateCount }, (_, id) => [
      getStateKey(space.getStateValue(id)),
      predicateIndices.map((index) => space.testPredicate(id, index)),
      space.getTransitions(id).map(({ next }) => next),
    ]);
  });
  expect(graph).toEqual(
    nodes.map(({ state, edges }) => [
      getStateKey(state),
      predicateIndices.map((index) => interpreter.testPredicate(state, index)),
      edges.map(({ to }) => to),
    ]),
  );
  // Without a graph, the search skips the steps that commute according to the table.
  const stateKeys = await explore(createCheckedInstance(model, {}), { threads: 1 }, function* (space) {
    yield;
    return Array.from({ length: space.stateCount }, (_, id) => getStateKey(space.getStateValue(id)));
  });
  expect(stateKeys).toEqual(nodes.map(({ state }) => getStateKey(state)));
  expect(addSteps.mock.calls.some(([, , , , , sharesBranches]) => sharesBranches)).toBe(true);
});
