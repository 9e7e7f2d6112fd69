import { expect, test } from "vitest";
import { check, defineModel, fuzz, grade, memory, mutex, program, replay, testAndSet } from "../index.js";
import { formatAnswer } from "../workflows/teaching/answer.js";

const properties = ["first-come-first-served", "bounded-waiting"];

test.each([
  ["peterson", {}, 1],
  ["ticket", { n: 3 }, 2],
])("%s serves users in order, with an exact bound", async (model, params, bound) => {
  const { results } = await check(model, { params, properties });
  expect(results).toMatchObject([{ verdict: "holds" }, { verdict: "holds", waitingBound: bound }]);
});

test.each([
  ["filter", { n: 3 }],
  ["test-and-set", { n: 2 }],
])("%s violates both, with traces that replay and pass as answers", async (model, params) => {
  const result = await check(model, { params, properties });
  expect(result.results.map(({ verdict }) => verdict)).toEqual(["violated", "violated"]);
  expect((await replay(result, model)).reruns.map(({ stillBreaks }) => stillBreaks)).toEqual([true, true]);
  for (const { property, trace } of result.results) {
    const steps = trace.steps.map(({ process, action }) => `${process} ${action}`);
    expect((await grade(model, formatAnswer(steps, trace.loopStart), { params, property })).outcome).toBe("pass");
  }
});

test("a loop does not violate bounded-waiting while the waiting user is before its doorway", async () => {
  const answer =
    "P1 try\nP1 raise\nP1 defer\nP1 wait\nP1 exit\nP1 lower\nP0 try\nloop\nP1 try\nP1 raise\nP1 defer\nP1 wait\nP1 exit\nP1 lower";
  expect(await grade("peterson", answer, { property: "bounded-waiting" })).toMatchObject({ why: "breaks-nothing" });
});

/** A test-and-set lock. `getTryingSteps` receives the acquiring condition, the user's index and the builder. */
const createSpinLock = (getTryingSteps) =>
  defineModel({ name: "spin-lock" }, (m) => {
    const s = memory(m, { locked: false });
    const lock = mutex(m);
    for (const i of [0, 1])
      program(m, lock.user(`P${i}`), {
        trying: getTryingSteps(() => !testAndSet(s, "locked"), i, m),
        exit: { release: () => void (s.locked = false) },
      });
  });

test.each([
  [
    "can enter without its doorway",
    (acquire) => ({
      fast: () => (acquire() ? undefined : "spin"),
      enter: { do: () => "critical", doorway: true },
      spin: { until: acquire },
    }),
  ],
  ["can starve before its doorway", (acquire) => ({ spin: { until: acquire }, enter: { do() {}, doorway: true } })],
  ["has no doorway, unlike the other", (acquire, i) => ({ spin: { until: acquire, doorway: i === 1 } })],
])("check, replay and grade agree on bounded-waiting for a user that %s", async (_case, getTryingSteps) => {
  const [model, property] = [createSpinLock(getTryingSteps), "bounded-waiting"];
  const result = await check(model, { properties: [property] });
  const [{ verdict, trace }] = result.results;
  const steps = trace.steps.map(({ process, action }) => `${process} ${action}`);
  expect([
    verdict,
    (await replay(result, model)).reruns[0].stillBreaks,
    (await grade(model, formatAnswer(steps, trace.loopStart), { property })).outcome,
  ]).toEqual(["violated", true, "pass"]);
});

test("grade rejects a loop that passes no doorway event if check proves bounded-waiting", async () => {
  const model = defineModel({ name: "queue-lock" }, (m) => {
    const s = m.shared({ queue: [] });
    const lock = mutex(m);
    for (const i of [0, 1]) {
      const user = lock.user(`P${i}`);
      user.try({ effect: () => i === 1 && s.queue.push(i) });
      user.process.action("enqueue", {
        when: () => user.region === "T" && !s.queue.includes(i),
        effect: () => (s.queue.push(i), m.emit({ type: "doorway", process: user.name })),
      });
      user.crit({ when: () => s.queue[0] === i });
      user.exit({ effect: () => s.queue.shift() });
      user.rem();
    }
  });
  const property = "bounded-waiting";
  expect((await check(model, { properties: [property] })).results[0].verdict).toBe("holds");
  const answer = "P0 try\nloop\nP1 try\nP1 crit\nP1 exit\nP1 rem";
  expect((await grade(model, answer, { property })).outcome).toBe("fail");
});

test("bounded-waiting does not hold after an incomplete search, and fuzz refuses it", async () => {
  const options = { properties: ["bounded-waiting"] };
  expect((await check("ticket", { ...options, maxStates: 5 })).results[0].verdict).toBe("inconclusive");
  await expect(fuzz("peterson", { ...options, runs: 1 })).rejects.toThrow("Use check");
});

test("a synonym selects the standard property, unless the model declares that name", async () => {
  const getNames = async (model, names) =>
    (await check(model, { properties: names })).results.map(({ property }) => property);
  expect(await getNames("peterson", ["mutual-exclusion", "starvation-freedom"])).toEqual([
    "exclusion",
    "lockout-freedom",
  ]);
  const model = defineModel({ name: "own" }, (m) => {
    const s = m.shared({ x: 0 });
    m.process("P").action("flip", { effect: () => void (s.x = 1 - s.x) });
    m.invariant("mutual-exclusion", () => s.x < 2);
  });
  expect(await getNames(model, ["mutual-exclusion"])).toEqual(["mutual-exclusion"]);
});
