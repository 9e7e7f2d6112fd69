import assert from "node:assert";
import { isDeepStrictEqual } from "node:util";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkModel } from "../../check.js";
import { explore } from "../../explicit/explore.js";
import { getStateKey } from "../../interpreter.js";
import { createCheckedInstance } from "../../model/instance.js";
import { defineModel } from "../../model/model.js";
import { ValueMap, ValueSet } from "../../model/value-collections.js";
import { buildReferenceGraph } from "../../oracle.fixture.js";
import { checkTestModel, getVerdicts } from "../../test-model.fixture.js";

const RUNS = Number(process.env.RUNS ?? 60);
const SEED = Number(process.env.SEED ?? 1);
const SPLIT_EARLY = { maxCollectionValues: 0 };
const EXPLICIT = { engine: "explicit", symmetry: "off", threads: 1 };

/** For each kind of collection: its initial value, then predicates and commands as functions of a scope and an integer. */
const KINDS = {
  set: [
    () => new Set([1]),
    [
      ({ s }, a) => s.c.has(a),
      ({ c }, a) => !c.has(`absent ${a}`) && !c.has(undefined) && !c.has(a),
      ({ c }, a) => c.size > a,
      ({ s }, a) => [...s.c].at(-1) === a,
      ({ s }, a) => new Set([a, 0]).isSubsetOf(s.c),
    ],
    [
      ({ s }, a) => s.c.add(a),
      ({ c, s }, a) => c.add(a).add(s.x),
      ({ c, s }, a) => (s.x = Number(c.delete(a))),
      ({ s }) => s.c.clear(),
      ({ s }, a) => (s.c = new Set([a])),
      ({ s }, a) => (s.c = s.c.union(new Set([a]))),
      ({ s }) => (s.x = [...s.c].at(-1) ?? 0),
      ({ s, m }) => s.c.delete(m.choose(s.c)),
      ({ s }, a) => s.c.delete(a) && s.c.add(a),
    ],
  ],
  map: [
    () => new Map(),
    [({ s }, a) => s.c.has(a), ({ c }, a) => c.get(a)?.[0] === 1, ({ c }, a) => c.size > a],
    [
      ({ s }, a) => s.c.set(a, [s.x % 2]),
      ({ c }, a) => (c.getOrInsert(a, [0])[0] ^= 1),
      ({ c }, a) => c.has(0) && c.set(a, c.get(0)),
      ({ s }, a) => s.c.delete(a),
      ({ s }) => s.c.forEach((value) => (value[0] = 0)),
      ({ s }) => (s.x = [...s.c.keys()].at(-1) ?? 0),
    ],
  ],
  valueSet: [
    () => new ValueSet([{ v: 2 }]),
    [({ s }, a) => s.c.has({ v: a }), ({ s }, a) => s.c.values().some(({ v }) => v > a)],
    [
      ({ s }, a) => s.c.add({ v: a }),
      ({ c }, a) => c.delete({ v: a }),
      ({ s, m }) => s.c.add({ v: (m.choose(s.c).v + 1) % 3 }),
      ({ s }) => (s.x = [...s.c].at(-1)?.v ?? 0),
    ],
  ],
  valueMap: [
    () => new ValueMap(),
    [({ s }, a) => s.c.get([a]) === 1],
    [({ s }, a) => s.c.set([a], s.x % 2), ({ c }, a) => c.delete([a]), ({ s }) => (s.x = [...s.c][0]?.[0][0] ?? 0)],
  ],
  recordQueue: [
    () => [],
    [({ s }, a) => s.c[a]?.v === 1],
    [
      ({ s }, a) => s.c.length < 4 && s.c.push({ v: a % 2 }),
      ({ s }) => (s.x = s.c.shift()?.v ?? 0),
      ({ s }, a) => s.c.length > a && (s.c[a].v = 0),
      ({ s }) => s.c.length > 0 && s.c.push(s.c.shift()),
    ],
  ],
  queue: [
    () => [1],
    [
      ({ s }, a) => s.c.at(a) === 1,
      ({ c }, a) => c.length > a,
      ({ s }, a) => !s.c.includes(a),
      ({ s }, a) => s.c.at(-1) === a,
      ({ s }, a) => s.c.some((item) => item > a),
      ({ s }, a) => a in s.c,
    ],
    [
      ({ s }, a) => s.c.length < 3 && s.c.push(a),
      ({ c }, a) => c.length < 3 && c.unshift(a),
      ({ s }) => (s.x = s.c.shift() ?? 0),
      ({ c }) => c.pop(),
      ({ c }, a) => c.shift() !== undefined && c.push(a),
      ({ s }, a) => (s.c.splice(a, 1), (s.x = s.c.at(1) ?? 0)),
      ({ s }, a) => (s.x = Math.max(0, s.c.indexOf(a))),
      ({ s }, a) => s.c.includes(a) && s.c.splice(s.c.indexOf(a), 1),
      ({ s }, a) => s.c.length > a && (s.c[a] = s.x),
      ({ s }, a) => (s.c.length = Math.min(s.c.length, a)),
      ({ s }) => s.c.sort((a, b) => a - b),
      ({ s }, a) => (s.c = s.c.filter((item) => item !== a)),
    ],
  ],
};
const COMMON_COMMANDS = [
  ({ s }) => (s.x = (s.x + 1) % 3),
  ({ s }) => ([s.c, s.other] = [s.other, s.c]),
  ({ s }) => (s.other = s.c),
  ({ s }) => (s.c = Array.isArray(s.c) ? [...s.c] : new s.c.constructor(s.c)),
];

const call = fc.tuple(fc.nat(1000), fc.nat(2));
const specArbitrary = fc.record({
  kind: fc.constantFrom(...Object.keys(KINDS)),
  actions: fc.array(fc.tuple(fc.option(call, { freq: 2 }), fc.array(call, { minLength: 1, maxLength: 2 })), {
    minLength: 3,
    maxLength: 7,
  }),
  invariant: call,
});

function createModel({ kind, actions, invariant }) {
  const [createInitial, predicates, commands] = KINDS[kind];
  return defineModel({ name: "collections" }, (m) => {
    const s = m.shared({ c: createInitial(), other: createInitial(), x: 0 });
    const scope = { m, s, c: s.c };
    const bind =
      (options, [index, a]) =>
      () =>
        options[index % options.length](scope, a);
    const process = m.process("P");
    actions.forEach(([guard, calls], i) => {
      const steps = calls.map((each) => bind([...commands, ...commands, ...COMMON_COMMANDS], each));
      process.action(`a${i}`, {
        when: guard ? bind(predicates, guard) : undefined,
        effect: () => steps.forEach((step) => step()),
      });
    });
    m.invariant("invariant", bind(predicates, invariant));
  });
}

test.each([
  ["cached", SPLIT_EARLY],
  ["uncached", { ...SPLIT_EARLY, missRateWindow: 1, warmupRunCount: 0 }],
])("split collections have the state graph of the interpreter, with %s rules", async (_, cacheThresholds) => {
  const splitKinds = new Set();
  await fc.assert(
    fc.property(specArbitrary, async (spec) => {
      const model = createModel(spec);
      const reference = buildReferenceGraph(model, {}, 200);
      fc.pre(reference !== undefined);
      const { nodes, interpreter } = reference;
      const { predicateIndex } = interpreter.system.properties[0];
      const instance = createCheckedInstance(model, { cacheThresholds });
      const graph = await explore(instance, { threads: 1, graph: true }, function* (space) {
        yield;
        return Array.from({ length: space.stateCount }, (_, id) => [
          getStateKey(space.getStateValue(id)),
          space.testPredicate(id, predicateIndex),
          space.getTransitions(id).map(({ next }) => next),
        ]);
      });
      expect(graph).toEqual(
        nodes.map(({ state, edges }) => [
          getStateKey(state),
          interpreter.testPredicate(state, predicateIndex),
          edges.map(({ to }) => to),
        ]),
      );
      if (instance.context.collectionPlans.values().some(Boolean)) splitKinds.add(spec.kind);
      const counts = { states: nodes.length, transitions: nodes.flatMap(({ edges }) => edges).length };
      const engine = cacheThresholds === SPLIT_EARLY ? { engine: "symbolic" } : EXPLICIT;
      expect(await checkModel(model, { ...engine, cacheThresholds })).toMatchObject(counts);
    }),
    { seed: SEED, numRuns: RUNS },
  );
  expect(splitKinds.size).toBe(Object.keys(KINDS).length);
});

/** Grows a collection for `stepCount` steps, and reaches "found" only if `isFound` is true at some size. */
const checkGrowth = (initial, stepCount, grow, isFound) =>
  checkTestModel(
    { c: initial, count: 0 },
    (m, s, p) => {
      p.action("grow", { when: () => s.count < stepCount, effect: () => grow(s, s.count++) });
      m.final(() => true);
      m.reachable("found", () => isFound(s.c));
    },
    { ...EXPLICIT, cacheThresholds: SPLIT_EARLY },
  );
const addMember = (s, member) => s.c.add(member);

test.each([
  ["has more members than slots", new Set(), 600, addMember, (c) => c.has(599)],
  ["is longer than its slots", [], 140, (s, item) => s.c.push(item), (c) => c[139] === 139],
  ["becomes null", new Set(), 9, (s, i) => (i < 8 ? s.c.add(i) : (s.c = null)), (c) => c === null],
  ["is compared deeply", new Set(), 9, addMember, (c) => isDeepStrictEqual(c, new Set([0, 1, 2, 3, 4, 5]))],
  ["is a method's explicit receiver", new Set(), 9, addMember, (c) => Set.prototype.has.call(c, 7)],
])("a collection that %s is still searched exactly", async (_, initial, stepCount, grow, isFound) => {
  const result = await checkGrowth(initial, stepCount, grow, isFound);
  expect([result.states, getVerdicts(result).found]).toEqual([stepCount + 1, "holds"]);
});

test.each([
  [new Set(), (s, i) => s.c.add(i < 8 ? i : {}), "leaves an object as a member of a Set"],
  [[], (s, i) => s.c.push(i < 8 ? i : undefined), "leaves undefined in c[8]"],
  [[], (s, i) => (i < 8 ? s.c.push(i) : (s.c[-1] = 0)), "leaves an item at index -1"],
])("an invalid element of a split collection is an error", async (initial, grow, message) => {
  await expect(checkGrowth(initial, 9, grow, () => false)).rejects.toThrow(message);
});

test.each([
  [new Set(), "has", addMember],
  [new Map(), "get", (s, key) => s.c.set(key, true)],
])("a method of a split collection that build has bound reports its reads", async (initial, methodName, insert) => {
  const result = await checkTestModel(
    { c: initial },
    (m, s, p) => {
      const lookUp = s.c[methodName].bind(s.c);
      for (let i = 0; i < 4; i++) p.action(`insert ${i}`, { effect: () => insert(s, i) });
      m.invariant("exclusive", () => !(lookUp(0) && lookUp(3)));
    },
    { ...EXPLICIT, cacheThresholds: SPLIT_EARLY },
  );
  expect(getVerdicts(result).exclusive).toBe("violated");
});

test.each([
  [new ValueSet(), (collection, key) => collection.add(key)],
  [new ValueMap(), (collection, key) => collection.set(key, 0)],
])("split collections that compare by value share no key object", async (initial, insert) => {
  const result = await checkTestModel(
    { source: initial, target: initial },
    (m, s, p) => {
      const hasSharedKey = () => s.source.keys().some((key) => [...s.target.keys()].includes(key));
      for (let v = 0; v < 3; v++) p.action(`insert ${v}`, { effect: () => insert(s.source, { v }) });
      p.action("copy", { effect: () => insert(s.target, m.choose(s.source.keys())) });
      m.stepInvariant("in step", () => !hasSharedKey());
      m.invariant("in state", () => !hasSharedKey());
    },
    { ...EXPLICIT, cacheThresholds: SPLIT_EARLY },
  );
  expect(getVerdicts(result)).toMatchObject({ "in step": "holds", "in state": "holds" });
});

test("an assertion does not fail because its operand is a split collection", async () => {
  const grow = (s, i) => (i < 8 ? s.c.add(i % 4) : assert.deepStrictEqual(s.c, new Set([0, 1, 2, 3])));
  expect(getVerdicts(await checkGrowth(new Set(), 9, grow, () => true))).not.toHaveProperty("assertions");
});

test("the symbolic engine splits a Set that has more values than a variable may", async () => {
  const result = await checkTestModel(
    { members: new Set() },
    (m, s, p) => {
      for (let i = 0; i < 40; i++) p.action(`toggle ${i}`, { effect: () => s.members.delete(i) || s.members.add(i) });
    },
    { engine: "symbolic" },
  );
  expect(result.exactStates).toBe(String(2 ** 40));
});
