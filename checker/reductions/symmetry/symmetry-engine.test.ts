import { isDeepStrictEqual } from "node:util";
import { describe, expect, test } from "vitest";
import { checkModel } from "../../check.js";
import { defineModel } from "../../model/model.js";
import { checkReduced, compareWithUnreduced } from "./symmetry-engine.fixture.js";

const range = (count) => [...Array(count).keys()];
const createModel = (build) => ({ ...defineModel({ name: "test" }, build), getModuleVariables: () => [] });
const getFinding = ({ findings }, name) => [...findings].find(([property]) => property.name === name)![1];

/** Declares a clock, and returns whether it has stopped. That takes more steps than a walk that proposes a symmetry. */
function declareClock(m) {
  const clock = m.process("Clock", { time: 0 });
  clock.action("tick", { when: () => clock.local.time < 60, effect: () => void clock.local.time++ });
  return () => clock.local.time === 60;
}

/** Processes join a queue, and the first one leaves it. `onLeave` runs before that, once the clock has stopped. */
function createQueueModel(n, onLeave?, hasClock = true) {
  return createModel((m) => {
    const s = m.shared({ queue: [], other: [], isBroken: false });
    const isLate = hasClock ? declareClock(m) : () => true;
    for (const process of range(n).map((i) => m.process(`P${i}`))) {
      const { name } = process;
      process.action("join", { when: () => !s.queue.includes(name), effect: () => void s.queue.push(name) });
      process.action("leave", {
        when: () => s.queue[0] === name,
        effect() {
          if (isLate()) onLeave?.(s, name);
          s.queue.shift();
        },
      });
    }
    m.invariant("intact", () => !s.isBroken);
  });
}

describe("validation", () => {
  const orders = ["P0,P1,P2", "P0,P2,P1", "P1,P0,P2", "P1,P2,P0", "P2,P0,P1", "P2,P1,P0"];

  test.each(orders)("finds a deviation in the one state of an orbit whose queue is %s", async (order) => {
    const readWhole = (s) => (s.isBroken ||= s.queue.join() === order);
    const readItems = (s) => (s.isBroken ||= `${s.queue[0]},${s.queue.at(1)},${s.queue[2]}` === order);
    for (const onLeave of [readWhole, readItems])
      expect(await checkReduced(createQueueModel(3, onLeave))).toBeUndefined();
  });

  test.each(["P0", "P1", "P2"])("finds a queue that only %s leaves unchanged", async (exception) => {
    const onLeave = (s, name) => name !== exception && (s.other.pop(), s.other.push("x"));
    expect(await checkReduced(createQueueModel(3, onLeave))).toBeUndefined();
  });

  test("covers a queue by its operations, without running its 12! orders", async () => {
    const result = await checkReduced(createQueueModel(12, undefined, false));
    // The sum of 12! / k! over k.
    expect([result!.stateCount, result!.symmetry!.storedStates]).toEqual([1302061345n, 13]);
  });

  const createSetModel = (n, isAllowed = () => true) =>
    createModel((m) => {
      const s = m.shared({ members: new Set() });
      for (const i of range(n))
        m.process(`P${i}`).action("toggle", {
          when: () => isAllowed(s.members, i),
          effect: () => void (s.members.delete(i) || s.members.add(i)),
        });
    });

  test("covers a Set by its operations, without running its 2^24 values", async () => {
    const result = await checkReduced(createSetModel(24));
    expect([result!.stateCount, result!.symmetry!.storedStates]).toEqual([2n ** 24n, 25]);
  });

  test.each([
    ["compares it deeply", (members) => !isDeepStrictEqual(members, new Set(range(3)))],
    ["passes it as a receiver", (members, i) => !Set.prototype.has.call(members, i)],
  ])("is abandoned if code needs a Set that is no proxy, because it %s", async (_, isAllowed) => {
    expect(await checkReduced(createSetModel(3, isAllowed))).toBeUndefined();
  });

  test("is abandoned if code reads a long queue whole", async () => {
    expect(await checkReduced(createQueueModel(12, (s) => s.queue.join(), false))).toBeUndefined();
  });

  test("learns of a process index in a variable that no walk has written", async () => {
    const model = createModel((m) => {
      const s = m.shared({ last: null });
      const isLate = declareClock(m);
      for (const i of range(3)) m.process(`P${i}`).action("write", { when: isLate, effect: () => void (s.last = i) });
    });
    expect((await compareWithUnreduced(model))!.symmetry!.storedStates).toBe(62);
  });

  test("rejects a model with random choice", async () => {
    const model = createModel((m) => {
      for (const process of range(3).map((i) => m.process(`P${i}`, { coin: 0 })))
        process.action("flip", { effect: () => void (process.local.coin = m.random([0, 1])) });
    });
    expect(await checkReduced(model)).toBeUndefined();
  });
});

describe("groups", () => {
  const createToggleModel = (names, declare?) =>
    createModel((m) => {
      const processes = names.map((name) => m.process(name, { bit: false }));
      for (const process of processes)
        process.action(process.name[0], { effect: () => void (process.local.bit = !process.local.bit) });
      declare?.(m, processes);
    });

  test("each family of processes is a class", async () => {
    const result = await compareWithUnreduced(createToggleModel(["R0", "R1", "R2", "W0", "W1"]));
    expect(result!.symmetry).toEqual({
      processes: [
        ["R0", "R1", "R2"],
        ["W0", "W1"],
      ],
      storedStates: 12,
    });
  });

  test.each([0, 1, 2])("a property that singles out P%i excludes it", async (index) => {
    const names = ["P0", "P1", "P2", "P3"];
    const model = createToggleModel(names, (m, processes) => m.invariant("off", () => !processes[index].local.bit));
    expect((await compareWithUnreduced(model))!.symmetry!.processes).toEqual([names.toSpliced(index, 1)]);
  });

  test("orbit sizes are exact for all pointer structures", async () => {
    const model = createModel((m) => {
      const s = m.shared({ next: range(5).map(() => null) });
      for (const i of range(5))
        m.process(`P${i}`).action("point", {
          when: () => s.next[i] === null,
          effect: () => void (s.next[i] = `P${m.choose(range(5))}`),
        });
    });
    const result = await checkReduced(model);
    // There are 121 partial functions on five points, up to isomorphism.
    expect([result!.stateCount, result!.symmetry!.storedStates]).toEqual([6n ** 5n, 121]);
  });
});

describe("fairness", () => {
  /** All states are in one of two orbits, and every step that passes the token is a loop on a representative. */
  const createTokenModel = (declareActions) =>
    createModel((m) => {
      const s = m.shared({ owner: null });
      const processes = range(3).map((i) => m.process(`P${i}`));
      for (const process of processes)
        declareActions(
          m,
          s,
          process,
          processes.filter((other) => other !== process).map(({ name }) => name),
        );
      m.leadsToEach(
        "served",
        processes.map(({ name }) => ({ subject: name, when: () => true, eventually: () => s.owner === name })),
      );
    });

  test.each([
    ["none", "violated"],
    ["weak", "violated"],
    ["strong", "holds"],
  ])("with %s fairness for taking a free token, service is %s", async (fairness, verdict) => {
    const model = createTokenModel((_, s, process) => {
      process.action("take", { fairness, when: () => s.owner === null, effect: () => void (s.owner = process.name) });
      process.action("give", { when: () => s.owner === process.name, effect: () => void (s.owner = null) });
    });
    expect(getFinding((await compareWithUnreduced(model))!, "served").verdict).toBe(verdict);
  });

  test.each([
    ["weak", "violated"],
    ["strong", "holds"],
  ])("with %s fairness for each recipient, service is %s", async (fairness, verdict) => {
    const model = createTokenModel((m, s, process, others) =>
      process.action("pass", {
        when: () => s.owner === null || s.owner === process.name,
        effect: () => void (s.owner = m.choose(others, { task: String, fairness })),
      }),
    );
    const finding = getFinding((await compareWithUnreduced(model))!, "served");
    expect(finding.verdict).toBe(verdict);
    if (finding.trace) expect(finding.trace.steps.length).toBe(3);
  });

  test("a cycle that exchanges two processes is fair to a third one's choice of each", async () => {
    const model = createModel((m) => {
      const s = m.shared({ owner: null });
      const names = range(3).map((i) => `P${i}`);
      for (const process of names.map((name) => m.process(name))) {
        const others = names.filter((name) => name !== process.name);
        process.action("pass", {
          when: () => s.owner === null || s.owner === process.name,
          effect: () => void (s.owner = m.choose(others)),
        });
        process.action("poll", {
          effect() {
            if (m.choose(others, { task: String, fairness: "strong" }) !== s.owner) m.emit({ type: "miss" });
          },
        });
      }
      m.leadsToEach(
        "missed",
        names.map((name) => ({
          subject: name,
          when: () => true,
          eventually: () => s.owner === name,
          orStep: (step) => step.process === name && step.events.length > 0,
        })),
      );
    });
    expect(getFinding((await compareWithUnreduced(model))!, "missed").verdict).toBe("violated");
  });
});

test("an error in model code has a trace to the state in which it is thrown", async () => {
  const model = createQueueModel(3, (s, name) => {
    if (s.queue.length === 3) throw new Error(`${name} fails`);
  });
  const error = await checkReduced(model).catch((thrown) => thrown);
  const joins = error.trace.steps.filter(({ action }) => action === "join");
  expect([error.trace.steps.length, joins.length]).toEqual([63, 3]);
  expect(error.message).toContain(`${joins[0].process} fails`);
});

test("maxStates counts unreduced states", async () => {
  const result = await checkReduced(createQueueModel(6, undefined, false), { maxStates: 100 });
  expect([result!.limitError!.limit, result!.stateCount]).toEqual(["states", 100n]);
  expect(getFinding(result!, "intact").verdict).toBe("inconclusive");
});

test("checkModel uses the reduction on a large model unless symmetry is off", async () => {
  const model = createQueueModel(12, undefined, false);
  const result = await checkModel(model, { engine: "explicit" });
  expect([result.exactStates, result.symmetry?.storedStates]).toEqual(["1302061345", 13]);
  const unreduced = await checkModel(model, { engine: "explicit", symmetry: "off", maxStates: 1000 });
  expect(unreduced.symmetry).toBeUndefined();
});
