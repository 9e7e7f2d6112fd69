import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  adversary,
  check,
  defineModel,
  drawGraph,
  fuzz,
  grade,
  measure,
  memory,
  mutex,
  program,
  render,
} from "../index.js";

const model = defineModel({ name: "counter" }, (m) => {
  const s = m.shared({ x: 0 });
  m.initially(() => void (s.x = m.choose([1, 7])));
  m.process("P").action("double", { when: () => s.x < 8, effect: () => void (s.x *= 2) });
  m.invariant("small", () => s.x < 10);
});
const properties = ["small"];

test("a report shows the chosen initial state", async () => {
  const result = await check(model, { properties });
  for (const format of ["txt", "md", "html"] as const)
    expect(await render(result, format)).toContain("the initial state: x = 7");
});

test("a trace of fuzz begins in an initial state", async () => {
  const { results } = await fuzz(model, { properties, seed: 1, runs: 20 });
  expect(results[0].trace).toMatchObject({ initialChoices: [1], steps: [{ action: "double" }] });
});

test("an answer begins with the choice of an initial state", async () => {
  const getOutcome = async (text) => (await grade(model, text, { property: "small" })).outcome;
  expect(await getOutcome("initially choose (7)\nP double")).toBe("pass");
  expect(await getOutcome("initially choose (1)\nP double")).toBe("fail");
  expect(await getOutcome("P double")).toBe("fail");
});

test("the state graph marks each initial state, and has no start state", async () => {
  const dot = await drawGraph(model);
  expect(dot.match(/x = \d+(?=.*peripheries=2)/g)).toEqual(["x = 1", "x = 7"]);
  expect([dot.match(/x = /g).length, dot.match(/->/g).length]).toEqual([6, 4]);
});

test("the executions of an adversary begin in each initial state", async () => {
  const { schedules, run } = await adversary(model);
  const executions = (await fc.sample(schedules(), { seed: 1, numRuns: 40 })).map(run);
  expect(new Set(executions.map(({ states }) => JSON.stringify(states[0])))).toEqual(
    new Set([1, 7].map((x) => JSON.stringify({ shared: { x }, local: { P: {} } }))),
  );
  for (const { states, trace } of executions) expect(states).toHaveLength(trace.steps.length + 1);
});

test("measure takes the worst case over the initial states", async () => {
  const createLock = (delays) =>
    defineModel({ name: "delayed" }, (m) => {
      const s = memory(m, { elapsed: 0 });
      const user = mutex(m).user("U", { delay: delays[0] });
      if (delays.length > 1) m.initially(() => void (user.local.delay = m.choose(delays)));
      program(m, user, {
        trying: { count: { while: () => s.elapsed < user.local.delay, do: () => void s.elapsed++ } },
        exit: { reset: () => void (s.elapsed = 0) },
      });
    });
  const [both, short, long] = [
    await measure(createLock([1, 3])),
    await measure(createLock([1])),
    await measure(createLock([3])),
  ];
  expect(long.measures).not.toEqual(short.measures);
  expect(both.measures).toEqual(long.measures);
  expect(both.details.map(({ explanation }) => explanation)).toEqual(
    long.details.map(({ explanation }) => explanation),
  );
  expect([both.states, both.transitions]).toEqual([short.states + long.states, short.transitions + long.transitions]);
});
