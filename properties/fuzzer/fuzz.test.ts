import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Interpreter } from "../../checker/interpreter.js";
import { createInstance } from "../../checker/model/instance.js";
import { createRandomModel, modelSpecArbitrary } from "../../checker/random-model.fixture.js";
import { runCoroutine } from "../../checker/runtime/coroutine.js";
import { validateSteps } from "../../checker/trace/validate-trace.js";
import { check, defineModel, fuzz, loadModel } from "../../index.js";

const getVerdicts = ({ results }) => Object.fromEntries(results.map(({ property, verdict }) => [property, verdict]));

/** Fuzzes one property, expects a violation, and validates its trace in a new interpreter. */
async function expectViolation(name, params, property, options = {}) {
  const { results } = await fuzz(name, { params, properties: [property], seed: 1, ...options });
  expect(results[0].verdict).toBe("violated");
  const model = await loadModel(name);
  const instance = createInstance(model, { params, properties: [property] });
  const interpreter = new Interpreter(instance);
  const validation = await runCoroutine(
    instance.context,
    validateSteps(interpreter, interpreter.system.properties[0], results[0].trace),
  );
  expect(validation).not.toHaveProperty("reason");
  return results[0];
}

const createCounterModel = (declare) =>
  defineModel({ name: "counter" }, (m) => {
    const s = m.shared({ count: 0, noise: 0 });
    m.process("Noise").action("increment", { effect: () => (s.noise = (s.noise + 1) % 3) });
    declare(m, s, m.process("P"));
  });

describe("violations", () => {
  test("a safety trace is shrunk to the shortest", async () => {
    const { trace, shrunk } = await expectViolation("hyman", {}, "exclusion");
    const { results } = await check("hyman", { properties: ["exclusion"] });
    expect(trace.steps).toHaveLength(results[0].trace.steps.length);
    expect(shrunk.to).toBe(trace.steps.length);
    expect(shrunk.from).toBeGreaterThanOrEqual(shrunk.to);
  });

  test("fast-check removes steps that form no cycle, in a state space too wide to search", async () => {
    const model = defineModel({ name: "noisy-counter" }, (m) => {
      const s = m.shared({ counts: Array(12).fill(0) });
      for (const i of s.counts.keys()) {
        const process = m.process(`P${i}`);
        process.action("add", { effect: () => s.counts[i]++ });
        process.action("skip", { effect: () => (s.counts[(i + 1) % 12 || 1] += 2) });
      }
      m.invariant("small", () => s.counts[0] < 8);
    });
    const { trace, shrunk } = await expectViolation(model, {}, "small", { strategies: ["uniform"] });
    expect(shrunk.from).toBeGreaterThan(80);
    expect(trace.steps.map(({ process, action }) => `${process} ${action}`)).toEqual(Array(8).fill("P0 add"));
  });

  test.each(["dijkstra", "lamport-fast"])(
    "a loop of %s in which every user spins is shrunk to two users",
    async (name) => {
      const { trace, shrunk } = await expectViolation(name, { n: 10 }, "lockout-freedom", { trySmaller: false });
      expect(shrunk.from).toBeGreaterThan(50);
      expect(new Set(trace.steps.map(({ process }) => process)).size).toBe(2);
    },
  );

  test("starvation is a fair loop without irrelevant users, at the requested n", async () => {
    const { trace, smallerN } = await expectViolation("burns", { n: 6 }, "lockout-freedom");
    expect(trace.loopStart).toBeLessThan(trace.steps.length);
    expect(trace.processes).toHaveLength(6);
    expect(new Set(trace.steps.map(({ process }) => process)).size).toBe(2);
    expect(smallerN).toBe(2);
  });

  test.each([
    ["dining-philosophers", { n: 12, bug: "symmetric" }, "progress"],
    ["bakery", { n: 4, bug: "no-choosing" }, "exclusion"],
    ["ricart-agrawala", { n: 4, network: "duplicating" }, "exclusion"],
    ["peterson", { memory: "tso" }, "exclusion"],
  ])("%s %o violates %s", async (name, params, property) => {
    await expectViolation(name, params, property, { shrink: false });
  });

  test("a loop closes although its timestamps increase", async () => {
    const model = defineModel({ name: "clock" }, (m) => {
      const s = m.shared({ clock: m.startStamp(), done: false });
      m.process("P").action("tick", { effect: () => (s.clock = s.clock.next()) });
      m.leadsTo(
        "ends",
        () => true,
        () => s.done,
      );
    });
    const { trace } = await expectViolation(model, {}, "ends", { runs: 3 });
    expect([trace.steps.length, trace.loopStart]).toEqual([1, 0]);
  });
});

describe("no false positive", () => {
  test("a loop that reduces the distance between two timestamps is spurious", async () => {
    const model = defineModel({ name: "chase" }, (m) => {
      const s = m.shared({ leader: m.startStamp(), follower: m.startStamp(), chasing: false });
      const predicateIndex = m.process("P");
      predicateIndex.action("run", {
        fairness: "none",
        when: () => !s.chasing,
        effect: () => (s.leader = s.leader.next()),
      });
      predicateIndex.action("start", { fairness: "none", when: () => !s.chasing, effect: () => (s.chasing = true) });
      predicateIndex.action("chase", {
        when: () => s.chasing && s.follower !== s.leader,
        effect: () => (s.follower = s.follower.next()),
      });
      m.leadsTo(
        "catches",
        () => s.chasing,
        () => s.follower === s.leader,
      );
    });
    expect(getVerdicts(await fuzz(model, { seed: 1, runs: 100, properties: ["catches"] }))).toEqual({
      catches: "not-found",
    });
  });

  test("a long wait is not a lockout, and sampling proves nothing", async () => {
    const result = await fuzz("peterson", { seed: 1, runs: 200, also: ["can-enter"] });
    const { "can-enter": reachable, ...rest } = getVerdicts(result);
    expect(reachable).toBe("holds");
    expect(new Set(Object.values(rest))).toEqual(new Set(["not-found"]));
    expect(result.states).toBe((await check("peterson")).states);
  });

  test("a loop with probability 0 is not a violation", async () => {
    const model = createCounterModel((m, s, predicateIndex) => {
      predicateIndex.action("toss", { effect: () => (s.count = m.random([0, 1])) });
      m.leadsTo(
        "heads",
        () => true,
        () => s.count === 1,
      );
    });
    expect(getVerdicts(await fuzz(model, { seed: 1, runs: 30 })).heads).toBe("not-found");
  });

  test("on random models fuzz finds a subset of the violations that check finds, and over 95% of them", async () => {
    let [expectedCount, foundCount] = [0, 0];
    const matchesCheck = async (spec, seed) => {
      const model = createRandomModel(spec);
      const checked = await check(model, { maxStates: 2000 });
      fc.pre(!checked.stopped);
      const campaign = await fuzz(model, { seed, runs: 25 });
      expect(campaign.states).toBeLessThanOrEqual(checked.states);
      checked.results.forEach(({ kind, verdict }, i) => {
        const decisiveVerdict = kind === "reachable" ? "holds" : "violated";
        if (verdict === decisiveVerdict) expectedCount++;
        if (campaign.results[i].verdict === "not-found") return;
        expect([campaign.results[i].verdict, verdict]).toEqual([decisiveVerdict, decisiveVerdict]);
        foundCount++;
      });
    };
    await fc.assert(fc.property(modelSpecArbitrary, fc.nat(), matchesCheck), { seed: 5, numRuns: 40 });
    expect(expectedCount).toBeGreaterThan(30);
    expect(foundCount / expectedCount).toBeGreaterThan(0.95);
  });
});

describe("a run", () => {
  const fuzzFilter = (options) => fuzz("filter", { params: { n: 4 }, runs: 21, ...options });

  test("depends on its seed alone, and always has one", async () => {
    const first = await fuzzFilter({});
    expect(await fuzzFilter({ seed: first.seed })).toEqual(first);
    expect((await fuzzFilter({ seed: 1 })).steps).not.toBe((await fuzzFilter({ seed: 2 })).steps);
  });

  test("is executed by exactly one shard", async () => {
    const unsharded = await fuzzFilter({ seed: 3 });
    const shards = await Promise.all([0, 1].map((index) => fuzzFilter({ seed: 3, shard: { index, count: 2 } })));
    expect(shards.map(({ runs }) => runs)).toEqual([11, 10]);
    expect(shards[0].steps + shards[1].steps).toBe(unsharded.steps);
  });

  test("reports bounds and actions that never fired", async () => {
    const model = createCounterModel((m, s, predicateIndex) => {
      predicateIndex.action("add", { effect: () => s.count++ });
      predicateIndex.action("overflow", { when: () => s.count > 3 });
      m.bound("small", () => s.count <= 3);
      m.invariant("within", () => s.count <= 3);
    });
    expect(await fuzz(model, { seed: 1, runs: 20 })).toMatchObject({
      states: 12,
      cutBy: ["small"],
      neverFired: [{ process: "P", action: "overflow" }],
      results: [{ verdict: "not-found" }, { verdict: "not-found" }],
    });
  });

  test("that times out is not-found, and one that is interrupted is inconclusive", async () => {
    const controller = new AbortController();
    const onProgress = ({ steps }) => steps > 0 && controller.abort();
    const interrupted = await fuzz("peterson", { runs: 1e9, signal: controller.signal, onProgress });
    expect([interrupted.stopped.limit, getVerdicts(interrupted).exclusion]).toEqual(["interrupt", "inconclusive"]);
    const timed = await fuzz("peterson", { runs: 1e9, timeout: 0.3 });
    expect([timed.stopped.limit, getVerdicts(timed).exclusion]).toEqual([
      "time",
      timed.steps > 0 ? "not-found" : "inconclusive",
    ]);
  });

  test("continues after a state that is too large", async () => {
    const model = defineModel({ name: "growth" }, (m) => {
      const s = m.shared({ text: "x" });
      m.process("P").action("double", { effect: () => (s.text += s.text) });
    });
    const { runs, warnings } = await fuzz(model, { seed: 1, runs: 3 });
    expect([runs, warnings]).toEqual([3, [expect.stringMatching(/ended early, because text holds/)]]);
  });

  test.each([
    { seed: -1 },
    { seed: 0.5 },
    { runs: 0 },
    { shard: { index: 2, count: 2 }, seed: 1 },
    { shard: { index: 0, count: 2 } },
    { strategies: ["victims"] },
  ])("rejects %o", (options) => expect(fuzz("peterson", options)).rejects.toMatchObject({ name: "UsageError" }));
});

describe("an error in the model", () => {
  test("comes with a short trace", async () => {
    const model = createCounterModel((_, s, predicateIndex) =>
      predicateIndex.action("add", { effect: () => (s.count = s.count < 3 ? s.count + 1 : NaN) }),
    );
    const error = await fuzz(model, { seed: 1 }).catch((thrown) => thrown);
    expect(error.message).toMatch(/"add" of P leaves NaN/);
    expect(error.trace.steps.map(({ action }) => action)).toEqual(["add", "add", "add"]);
  });

  test("is reported for hidden state", async () => {
    const model = createCounterModel((_, s, predicateIndex) => {
      let hidden = 0;
      predicateIndex.action("draw", { when: () => s.count === 0, effect: () => (s.count = ++hidden) });
    });
    await expect(fuzz(model, { seed: 1, runs: 5 })).rejects.toThrow(/hidden from the checker/);
  });

  test("is not raised by a goal that would throw before its premise holds", async () => {
    const model = defineModel({ name: "job" }, (m) => {
      const s = m.shared({ job: null });
      m.process("P").action("work", { effect: () => (s.job = { done: s.job !== null }) });
      m.leadsTo(
        "finishes",
        () => s.job !== null,
        () => s.job.done,
      );
    });
    expect(getVerdicts(await fuzz(model, { seed: 1, runs: 5 })).finishes).toBe("not-found");
  });
});

test("a loop is found in states that were first visited without a pending obligation", async () => {
  const model = defineModel({ name: "late-wait" }, (m) => {
    const s = m.shared({ phase: "request" });
    const predicateIndex = m.process("P");
    predicateIndex.action("request", {
      when: () => s.phase === "request",
      effect: () => (s.phase = m.choose(["served", "spinning"])),
    });
    predicateIndex.action("spin", { when: () => s.phase !== "request", effect: () => (s.phase = "spinning") });
    m.leadsTo(
      "served",
      () => s.phase === "request",
      () => s.phase === "served",
    );
  });
  for (let seed = 1; seed <= 20; seed++)
    expect(getVerdicts(await fuzz(model, { seed, runs: 100, properties: ["served"] }))).toEqual({ served: "violated" });
});
