import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkModel } from "./check.js";
import { isDeadlockState } from "./model/transition-system.js";
import { buildReferenceGraph, findShortestLassoLength } from "./oracle.fixture.js";
import { createRandomModel, modelSpecArbitrary } from "./random-model.fixture.js";
import { checkTestModel } from "./test-model.fixture.js";

const RUNS = Number(process.env.RUNS ?? 60);
const SEED = Number(process.env.SEED ?? 1);

// At the default thresholds, small models never suspend caching, and their jump tables never get keys.
test.each([
  ["the default thresholds", {}],
  ["split collections, and caching suspended early", { missRateWindow: 2, warmupRunCount: 0, maxCollectionValues: 0 }],
  ["keyed jump tables", { firstRekeyCount: 4, refillFactor: 0.0005 }],
])("the engine agrees with the interpreter on random models, with %s", async (_, cacheThresholds) => {
  const options = { threads: 1, cacheThresholds };
  const seenVerdicts = new Set();
  await fc.assert(
    fc.property(modelSpecArbitrary, async (spec) => {
      const model = createRandomModel(spec);
      const graph = buildReferenceGraph(model, {}, 150);
      fc.pre(graph !== undefined);
      const { interpreter, nodes } = graph;
      const [invariant, reachable, leadsTo] = interpreter.system.properties;
      const evaluateInAllStates = (predicateIndex) =>
        nodes.map(({ state }) => interpreter.testPredicate(state, predicateIndex));
      const getMinDepth = (flags) => nodes[flags.indexOf(true)]?.depth ?? Infinity;
      const edges = nodes.flatMap((node) => node.edges);
      const downgradeIfBounded = (verdict) => (edges.some(({ to }) => to < 0) ? "bounded" : verdict);
      const getExpectedResult = (length) =>
        length < Infinity ? ["violated", length] : [downgradeIfBounded("holds"), undefined];

      const result = await checkModel(model, options);
      const actual = Object.fromEntries(
        result.results.map(({ property, verdict, trace }) => [property, [verdict, trace?.steps.length]]),
      );
      expect([result.states, result.transitions]).toEqual([nodes.length, edges.length]);
      expect(actual.invariant).toEqual(
        getExpectedResult(getMinDepth(evaluateInAllStates(invariant.predicateIndex).map((isTrue) => !isTrue))),
      );
      expect(actual.reachable[0]).toBe(
        evaluateInAllStates(reachable.targets[0].predicateIndex).includes(true)
          ? "holds"
          : downgradeIfBounded("violated"),
      );
      expect(actual["deadlock-freedom"]).toEqual(
        getExpectedResult(getMinDepth(nodes.map(({ state }) => isDeadlockState(interpreter, state)))),
      );
      if (nodes.length <= 16) {
        const [premises, goals] = [
          evaluateInAllStates(leadsTo.obligations[0].predicateIndex),
          evaluateInAllStates(leadsTo.obligations[0].goalIndex),
        ];
        expect(actual.leadsTo).toEqual(
          getExpectedResult(
            findShortestLassoLength(
              nodes,
              (id) => premises[id],
              (id) => goals[id],
            ),
          ),
        );
      }
      // Without a liveness property, the search skips the lookups of commuting steps.
      const safety = await checkModel(model, { ...options, properties: ["invariant"] });
      expect(safety).toMatchObject({
        states: nodes.length,
        transitions: edges.length,
        results: [{ verdict: actual.invariant[0] }],
      });
      for (const { property, verdict } of result.results) seenVerdicts.add(`${property} ${verdict}`);
    }),
    { seed: SEED, numRuns: RUNS },
  );
  expect(seenVerdicts.size).toBe(12);
});

test("an incomplete search warns about an unbounded number", async () => {
  const checkCounter = (limit) =>
    checkTestModel(
      { slots: [{ turn: 0, tail: 5 }] },
      (_, s, p) =>
        p.action("increment", {
          when: () => s.slots[0].tail < limit,
          effect: () => (s.slots[0].turn = s.slots[0].tail++ % 2),
        }),
      { maxStates: 500 },
    );
  expect((await checkCounter(Infinity)).warnings).toEqual([
    expect.stringMatching(/^slots\[0].tail has changed from 5 to 50\d/),
  ]);
  expect((await checkCounter(400)).warnings).toEqual([]);
});
