import { join } from "node:path";
import * as fc from "fast-check";
import { check, defineModel, fence, fences, load, memory, program, range, renderFences, store } from "mutexcheck";
import { describe, expect, test } from "vitest";
import { createTempDirectory, runCommand } from "../../bin/cli.fixture.js";
import { findMinimumHittingSet } from "./hitting-set.js";

const describeFences = (result) =>
  result.fences.map(({ side, order, access, variable }) => `${side ?? order} ${access} ${variable}`);

const getSubsets = (items) => items.reduce((sets, item) => sets.flatMap((set) => [set, [...set, item]]), [[]]);

/** Store buffering in which each thread writes on one of two lines, and reads on a third. */
const branchingModel = defineModel({ name: "branching" }, (m) => {
  const s = memory(m, { flag: [0, 0] });
  const results = [0, 1].map((i) => {
    const process = m.process(`T${i}`, { seen: null });
    const write = () => {
      if (m.choose([true, false])) s.flag[i] = 1;
      else s.flag[i] = 2;
    };
    const read = () => {
      process.local.seen = s.flag[1 - i];
    };
    program(m, process, { steps: { write, read } });
    return process.local;
  });
  m.invariant("one-sees", () => results.some(({ seen }) => seen !== 0));
});

/** Store buffering with a further invariant on the program counter and the flag of each thread. */
const createStoreBuffering = (isConsistent) =>
  defineModel({ name: "store-buffering" }, (m) => {
    const s = memory(m, { flag: [0, 0] });
    const results = [0, 1].map((i) => {
      const process = m.process(`T${i}`, { seen: null });
      const write = () => void (s.flag[i] = 1);
      const read = () => void (process.local.seen = s.flag[1 - i]);
      const { isAt } = program(m, process, { steps: { write, read } });
      m.invariant(`consistent-${i}`, () => isConsistent(isAt("write"), s.flag[i]));
      return process.local;
    });
    m.invariant("one-sees", () => results.some(({ seen }) => seen !== 0));
  });

const messagePassing = defineModel({ name: "message-passing" }, (m) => {
  const s = memory(m, { data: 0, flag: 0 });
  const publish = () => {
    store(s, "data", 1);
    fence();
    store(s, "flag", 1);
  };
  program(m, m.process("writer"), { steps: { publish } });
  const reader = m.process("reader", { isStale: false });
  const read = () => {
    reader.local.isStale = load(s, "flag") === 1 && load(s, "data") === 0;
  };
  program(m, reader, { steps: { read } });
  m.invariant("sees-data", () => !reader.local.isStale);
});

describe("under store buffers", () => {
  test.each([
    ["peterson", "tso", ["after write turn"]],
    ["peterson", "pso", ["after write flag[]", "after write turn"]],
    ["bakery", "tso", ["after write choosing[]", "after write number[]"]],
  ])("%s needs its published fences under %s", async (name, memoryName, expected) => {
    const result = await fences(name, { params: { memory: memoryName }, properties: ["exclusion"] });
    expect([result.verdict, describeFences(result)]).toEqual(["holds", expected]);
    for (const { counterexamples } of result.fences)
      expect(counterexamples[0].result.results).toMatchObject([{ property: "exclusion", verdict: "violated" }]);
  });

  test("one fence before a read replaces two after writes", async () => {
    expect(describeFences(await fences(branchingModel, { params: { memory: "tso" } }))).toEqual(["before read flag[]"]);
  });

  test("the model's redundant fences are reported, and missing liveness is left out", async () => {
    const result = await fences("dijkstra", { params: { memory: "tso", n: 2 } });
    expect(result.declaredFences.map(({ isRedundant }) => isRedundant)).toEqual([true, true, false]);
    expect(result.skippedProperties).toEqual(["lockout-freedom"]);
    expect(await renderFences(result)).toMatch(/dijkstra\.ts:\d+ +after the write of flag\[\] +s\.flag\[i\] = 2;/);
  });

  test("a loop that repeats one write is proved for unbounded buffers", async () => {
    const result = await fences("burns", { params: { memory: "pso", n: 2 } });
    expect([result.verdict, describeFences(result)]).toEqual(["holds", ["after write flag[]"]]);
    expect(result.warnings).toEqual([expect.stringContaining("after the unlock")]);
  });

  test("a violation that needs more repeated writes than the buffer holds is not proved away", async () => {
    const model = defineModel({ name: "late-flushes" }, (m) => {
      const s = memory(m, { x: 0 });
      const counters = m.shared({ lateFlushCount: 0 });
      const write = { for: range(6), each: () => () => void (s.x = 1) };
      const writer = program(m, m.process("writer"), { steps: { write } });
      m.onEvent(({ type }) => {
        if (type === "flush" && writer.isAt("done")) counters.lateFlushCount = Math.min(6, counters.lateFlushCount + 1);
      });
      m.invariant("few-late-flushes", () => counters.lateFlushCount < 6);
    });
    const inferFences = (params) =>
      fences(model, { params: { memory: "tso", ...params }, properties: ["few-late-flushes"] });
    expect(await inferFences({})).toMatchObject({ verdict: "bounded", fences: [] });
    const result = await inferFences({ buffer: 6 });
    expect([result.declaredVerdict, describeFences(result)]).toEqual(["violated", ["after write x"]]);
  });

  test("the proof for unbounded buffers leaves the model's own param buffer unchanged", async () => {
    const model = defineModel({ name: "own-buffer", params: { buffer: 2 } }, (m, { buffer }) => {
      const s = memory(m, { x: 0 });
      const write = { for: range(3), each: () => () => void (s.x = 1) };
      const writer = program(m, m.process("writer"), { steps: { write } });
      m.invariant("flushed", () => buffer > 2 || !writer.isAt("done") || s.x === 1);
    });
    expect((await fences(model, { params: { memory: "tso" } })).verdict).toBe("bounded");
  });

  test("a fence moves before the read if an invariant forbids a flush during the write step", async () => {
    const model = createStoreBuffering((isWriting, flag) => !isWriting || flag === 0);
    const result = await fences(model, { params: { memory: "tso" } });
    expect([result.verdict, describeFences(result)]).toEqual(["holds", ["before read flag[]"]]);
  });

  test("no placement helps if the program counter must change together with memory", async () => {
    const model = createStoreBuffering((isWriting, flag) => isWriting === (flag === 0));
    const result = await fences(model, { params: { memory: "tso" } });
    expect([result.verdict, result.counterexample.results[0].verdict]).toEqual(["violated", "violated"]);
  });

  test("a property that observes the program counter only at a flush gets a fence", async () => {
    const model = defineModel({ name: "late-flush" }, (m) => {
      const s = memory(m, { x: 0 });
      const writer = program(m, m.process("writer"), { steps: { write: () => void (s.x = 1) } });
      m.stepInvariant("flushes-early", ({ action }) => action !== "flush" || !writer.isAt("done"));
    });
    const result = await fences(model, { params: { memory: "pso" } });
    expect([result.verdict, describeFences(result)]).toEqual(["holds", ["after write x"]]);
  });

  test("a bound or a limit leaves the result unproved", async () => {
    const bounded = await fences("burns", { params: { memory: "tso", n: 2, buffer: 3 } });
    expect([bounded.verdict, bounded.fences.length]).toEqual(["bounded", 1]);
    expect(await renderFences(bounded)).toMatch(/result\sis\sunproved/);
    expect((await fences("peterson", { params: { memory: "tso" }, maxStates: 10 })).verdict).toBe("inconclusive");
  });
});

describe("under c11", () => {
  test("message passing needs a release and an acquire, and its fence is redundant", async () => {
    const result = await fences(messagePassing, { params: { memory: "c11" } });
    expect([result.verdict, describeFences(result)]).toEqual(["holds", ["release write flag", "acquire read flag"]]);
    expect(result.relaxedAccesses.map(({ variable }) => variable)).toEqual(["data", "data"]);
    expect(result.declaredFences).toMatchObject([{ isRedundant: true }]);
    expect(await renderFences(result)).toMatch(/Missing:\srelease\son\swriter's\swrite\sof\sflag/);
  });

  test("store buffering needs seq_cst", async () => {
    const result = await fences(branchingModel, { params: { memory: "c11" } });
    expect(result.fences.map(({ order }) => order)).toEqual(["seq_cst", "seq_cst", "seq_cst"]);
  });

  test("a lock without happens-before gets a warning", async () => {
    const result = await fences("test-and-set", { params: { memory: "c11", n: 2 }, properties: ["exclusion"] });
    expect([result.verdict, result.fences]).toEqual(["holds", []]);
    expect(await renderFences(result)).toMatch(/Warning: The orderings are inferred without happens-before/);
  });

  test("a relaxed unlock is repaired", async () => {
    const params = { memory: "c11", bug: "relaxed-unlock" };
    const result = await fences("test-and-set", { params });
    expect(describeFences(result)).toEqual(["acquire update locked", "release write locked"]);
    expect([result.verdict, result.declaredVerdict, result.warnings]).toEqual(["holds", "violated", []]);
    expect((await check("test-and-set", { params, properties: ["happens-before"] })).results[0].verdict).toBe(
      "violated",
    );
  });
});

test("the fences of a lock that is ordinary code have its source lines", async () => {
  const directory = createTempDirectory({
    "peterson.mjs": `import { defineLock } from "mutexcheck";
      export default defineLock({ name: "peterson" }, () => ({
        shared: () => ({ flag: [false, false], turn: 0 }),
        acquire(s, i) {
          s.flag[i] = true;
          s.turn = 1 - i;
          while (s.flag[1 - i] && s.turn !== i);
        },
        release(s, i) {
          s.flag[i] = false;
        },
      }));`,
  });
  const result = await fences(join(directory, "peterson.mjs"), { params: { memory: "pso" } });
  expect(result).toMatchObject({
    verdict: "holds",
    fences: [
      { side: "after", source: { line: 5 }, text: "s.flag[i] = true;" },
      { side: "after", source: { line: 6 }, text: "s.turn = 1 - i;" },
    ],
  });
});

test("the command exits with 1 if no placement helps, and with 2 without a weak memory", () => {
  const { status, stdout } = runCommand(["fences", "hyman", "--set", "memory=tso"]);
  expect([status, stdout]).toEqual([1, expect.stringContaining("No placement helps. exclusion is violated")]);
  expect(runCommand(["fences", "peterson"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--set memory="),
  });
});

test("a hitting set is as small as any that exhaustive search finds", async () => {
  const elements = [0, 1, 2, 3, 4, 5];
  const createSubset = (maxLength) => fc.subarray(elements, { maxLength }).map((subset) => new Set(subset));
  const clause = fc.record({ elements: createSubset(6), premises: createSubset(2) }, { requiredKeys: ["elements"] });
  const property = fc.property(fc.array(clause), (clauses) => {
    const isSolution = (set) =>
      clauses.every(
        (each) =>
          set.some((element) => each.elements.has(element)) ||
          [...(each.premises ?? [])].some((premise) => !set.includes(premise)),
      );
    const sizes = getSubsets(elements)
      .filter(isSolution)
      .map(({ length }) => length);
    const solution = findMinimumHittingSet(clauses);
    expect(solution?.length ?? Infinity).toBe(Math.min(...sizes));
    if (solution) expect(isSolution(solution)).toBe(true);
  });
  await fc.assert(property, { seed: 3 });
});
