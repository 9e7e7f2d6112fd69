import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Graph } from "../graph/state-graph.js";
import { findShortestLassoLength } from "../oracle.fixture.js";
import { LivenessChecker } from "./liveness-checker.js";

const graphArbitrary = fc.integer({ min: 1, max: 6 }).chain((size) =>
  fc.record({
    fairness: fc.array(fc.constantFrom("weak", "strong", "none"), { minLength: 4, maxLength: 4 }),
    // Unused tasks come first, so that the others lie on both sides of the last bit of the task mask.
    unusedTaskCount: fc.constantFrom(0, 0, 29, 40),
    states: fc.array(
      fc.record({
        premise: fc.boolean(),
        goal: fc.constantFrom(false, false, false, true),
        edges: fc.array(fc.record({ to: fc.integer({ min: -1, max: size - 1 }), task: fc.nat(3) }), {
          minLength: 1,
          maxLength: 4,
        }),
      }),
      { minLength: size, maxLength: size },
    ),
  }),
);

function runToCompletion(coroutine) {
  for (;;) {
    const { done, value } = coroutine.next();
    if (done) return value;
  }
}

test("the search for fair cycles finds a lasso exactly when brute force does, and of the same length", async () => {
  await fc.assert(
    fc.property(graphArbitrary, ({ fairness, unusedTaskCount, states }) => {
      const labels = [...Array(unusedTaskCount).fill("weak"), ...fairness].map((kind, i) => ({
        tasks: [{ id: `t${i}`, fairness: kind }],
        marks: [],
      }));
      const reachable = new Set([0]);
      for (const state of reachable) for (const { to } of states[state].edges) if (to >= 0) reachable.add(to);
      const graph = new Graph(labels, 2 ** 20);
      for (const { edges } of states)
        graph.append(
          1,
          Int32Array.of(edges.length),
          Int32Array.from(edges, ({ to }) => to),
          Uint16Array.from(edges, ({ task }) => unusedTaskCount + task),
        );
      const testPredicate = (predicate, state) => reachable.has(state) && states[state][predicate];
      const property = { obligations: [{ predicateIndex: "premise", goalIndex: "goal" }] };
      const { lasso } = runToCompletion(new LivenessChecker(graph, [property], testPredicate).check(property));

      const nodes = states.map(({ edges }) => ({
        edges: edges.map(({ to, task }) => ({ to, label: labels[unusedTaskCount + task] })),
      }));
      expect(lasso?.edges.length ?? Infinity).toBe(
        findShortestLassoLength(
          nodes,
          (state) => states[state].premise,
          (state) => states[state].goal,
        ),
      );
    }),
    { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 1500) },
  );
});

const STATE_COUNT = 5;
const ALL_STATES = 2 ** STATE_COUNT - 1;
const ignoreFirstTask = ({ id }) => id === "t0";
/** A predicate is a mask of states. A goal mark is the index of the task whose steps discharge the obligation. */
const propertyArbitrary = fc.record({
  unfair: fc.constantFrom(undefined, undefined, undefined, ignoreFirstTask),
  obligations: fc.array(
    fc.record({
      predicateIndex: fc.nat(ALL_STATES),
      goalIndex: fc.tuple(fc.nat(ALL_STATES), fc.nat(ALL_STATES)).map(([a, b]) => a & b),
      goalMarkIndex: fc.option(fc.nat(2), { nil: undefined, freq: 2 }),
      isGoalPermanent: fc.constantFrom(false, false, false, true),
      subject: fc.constantFrom(undefined, "P0", "P1"),
    }),
    { minLength: 1, maxLength: 2 },
  ),
});
const groupArbitrary = fc.record({
  fairness: fc.array(fc.constantFrom("weak", "strong", "none"), { minLength: 3, maxLength: 3 }),
  edgesByState: fc.array(
    fc.array(fc.record({ to: fc.integer({ min: -1, max: STATE_COUNT - 1 }), task: fc.nat(2) }), {
      minLength: 1,
      maxLength: 3,
    }),
    { minLength: STATE_COUNT, maxLength: STATE_COUNT },
  ),
  properties: fc.oneof(
    fc.array(propertyArbitrary, { minLength: 2, maxLength: 4 }),
    fc.array(propertyArbitrary, { minLength: 33, maxLength: 45 }),
  ),
});

test("an obligation has the same result in a group as alone, where no other can imply it", async () => {
  await fc.assert(
    fc.property(groupArbitrary, ({ fairness, edgesByState, properties }) => {
      const labels = fairness.map((kind, task) => ({
        action: { process: `P${task}` },
        tasks: [{ id: `t${task}`, fairness: kind }],
        marks: fairness.map((_, mark) => Number(mark === task)),
      }));
      const graph = new Graph(labels, 2 ** 20);
      for (const edges of edgesByState)
        graph.append(
          1,
          Int32Array.of(edges.length),
          Int32Array.from(edges, ({ to }) => to),
          Uint16Array.from(edges, ({ task }) => task),
        );
      const reachable = new Set([0]);
      for (const state of reachable) for (const { to } of edgesByState[state]) if (to >= 0) reachable.add(to);
      const testPredicate = (mask, state) => reachable.has(state) && ((mask >> state) & 1) === 1;
      const summarize = (results) => ({
        lassoLength: Math.min(...results.map(({ lasso }) => lasso?.edges.length ?? Infinity)),
        hasFairExecution: results.some(({ almostSurely }) => almostSurely),
        vacuousObligations: results.flatMap(({ vacuousObligations }) => vacuousObligations),
      });
      const checkAlone = (property) =>
        runToCompletion(new LivenessChecker(graph, [property], testPredicate).check(property));
      const checker = new LivenessChecker(graph, properties, testPredicate);
      expect(properties.map((property) => summarize([runToCompletion(checker.check(property))]))).toEqual(
        properties.map(({ unfair, obligations }) =>
          summarize(obligations.map((obligation) => checkAlone({ unfair, obligations: [obligation] }))),
        ),
      );
    }),
    { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 200) },
  );
});
