import { expect, test } from "vitest";
import { check, defineModel } from "../../index.js";

const EXPLICIT_ENGINE = { engine: "explicit", symmetry: "off" };

/** Independent counters. The last one starts late, so that the layout widens while the workers are running. */
const counterModel = defineModel({ name: "counters" }, (m) => {
  const s = m.shared({ counter: Array(6).fill(0), late: 0 });
  for (let i = 0; i < 6; i++)
    m.process(`P${i}`).action("increment", { effect: () => (s.counter[i] = (s.counter[i] + 1) % 8) });
  m.process("Late").action("start", {
    when: () => s.counter[0] + s.counter[1] + s.counter[2] === 21 && s.counter[3] > 3 && s.late < 2,
    effect: () => s.late++,
  });
  m.invariant("late-below-2", () => s.late < 2);
  m.leadsTo(
    "late-starts",
    () => s.counter[0] === 7,
    () => s.late > 0,
  );
});

test.each([
  ["safety", { properties: ["late-below-2"] }, 8 ** 6 * 3, [2, 3]],
  ["liveness, with a state limit", { maxStates: 400_000 }, 400_000, [2]],
])("the result is independent of the thread count: %s", async (_, options, states, threadCounts) => {
  const serial = await check(counterModel, { ...options, ...EXPLICIT_ENGINE, threads: 1 });
  expect(serial.states).toBe(states);
  expect(serial.results.some(({ trace }) => trace)).toBe(true);
  for (const threads of threadCounts)
    expect(await check(counterModel, { ...options, ...EXPLICIT_ENGINE, threads })).toEqual(serial);
});

test("a crashed worker ends the run with an error", async () => {
  process.once("worker", (worker) => void worker.terminate());
  await expect(check(counterModel, { ...EXPLICIT_ENGINE, threads: 2 })).rejects.toThrow(/A worker thread exited/);
});
