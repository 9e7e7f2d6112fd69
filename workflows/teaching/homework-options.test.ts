import { join } from "node:path";
import { expect, test } from "vitest";
import { createTempDirectory } from "../../bin/cli.fixture.js";
import { grade, homework, homeworkFiles } from "../../index.js";

test("a prove-or-refute sheet has the requested number of correct algorithms, and only the key tells which", async () => {
  const result = await homework(["peterson"], {
    count: 2,
    correct: 1,
    property: "exclusion",
    title: "Week 3",
    points: 5,
  });
  expect(result.exercises.map(({ key }) => Boolean(key.isCorrect)).sort()).toEqual([false, true]);
  const files = await homeworkFiles(result);
  const sheet = files["handout/sheet.md"];
  expect(sheet).toMatch(/^# Week 3/);
  expect(sheet.match(/5 points\\?\)\n\nProve or refute: the algorithm has the property `exclusion`/g)).toHaveLength(2);
  expect(sheet).toMatch(/\d+ +wait: wait until not flag\[j\]/);
  expect(sheet).not.toContain("fence()");
  expect(files["key/key.md"]).toContain("The property holds");
});

/** Returns the printed lines of one exercise, and a function that grades lines of an answer against its model file. */
async function createExercise(model, params, property = "exclusion") {
  const [{ task, key }] = (await homework([model], { count: 1, property, params })).exercises;
  const file = join(createTempDirectory({ [task.file]: task.listing }), task.file);
  const cite = (text) => `line ${task.pseudocode.findIndex((line) => line.includes(text)) + 1}`;
  return { lines: task.pseudocode, key, cite, gradeLines: (...lines) => grade(file, lines.join("\n"), { property }) };
}

test("an answer may cite the line numbers of a program", async () => {
  const { cite, gradeLines } = await createExercise("peterson", { bug: "swapped-writes", memory: "atomic" });
  const [tryLine, defer, raise, wait] = ["try:", "defer:", "raise:", "wait:"].map(cite);
  const steps = [`P0 ${tryLine}`, `P0: ${defer}`, "P1 try", `p1 ${defer.replace("line ", "L")}`];
  const suffix = [
    `P1 ${raise.slice(5)}`,
    `6. P1 ${wait} wait`,
    `P0 ${raise} # sets its flag`,
    `P0 ${wait}`,
    `P0 ${wait}`,
  ];
  expect(await gradeLines("Name: A. Student", ...steps, ...suffix)).toMatchObject({ outcome: "pass", validSteps: 9 });
  expect(await gradeLines(...steps, `P0 ${wait}`)).toMatchObject({
    outcome: "fail",
    validSteps: 4,
    reason: expect.stringContaining(`It can execute ${raise}.`),
  });
  expect(await gradeLines(...steps, `P0 ${raise} wait`)).toMatchObject({ outcome: "fail", validSteps: 4 });
});

test("a network model is printed as actions and handlers, whose lines an answer may cite", async () => {
  const { lines, cite, gradeLines } = await createExercise("ricart-agrawala", { n: 3, bug: "tie-both-yield" });
  expect(lines).toContain('  action request when user.region == "T" and me.request == null:');
  expect(lines.join("\n")).not.toMatch(/=>|;|m\.emit|: Stamp/);
  const requests = ["P1", "P2"].flatMap((user) => [`${user} ${cite("action try")}`, `${user} ${cite("broadcast")}`]);
  expect(await gradeLines(...requests, `P0 ${cite("on receive")}`)).toMatchObject({ why: "ambiguous" });
  expect(await gradeLines(...requests, `P0 ${cite("on receive")} receive from P2`)).toMatchObject({ validSteps: 5 });
});

test("a lock in ordinary code is printed as that code, whose lines an answer may cite", async () => {
  const { cite, gradeLines } = await createExercise("playground/examples/peterson-code.ts", { memory: "tso" });
  const enter = (user) => [
    `${user} try`,
    ...["s.flag[i] = true", "s.turn = ", "while"].map((text) => `${user} ${cite(text)}`),
  ];
  expect((await gradeLines(...enter("P0"), ...enter("P1"))).outcome).toBe("pass");
});

test("an async lock keeps its number of users", async () => {
  const source = `import { defineAsyncLock } from "mutexcheck";
    export default defineAsyncLock({ name: "no-lock", params: { n: 3 } }, () => ({
      create: () => ({}), async acquire() {}, release() {},
    }));`;
  const { lines, key, gradeLines } = await createExercise(join(createTempDirectory({ "lock.ts": source }), "lock.ts"));
  expect(lines.join("\n")).toMatch(/n: 3[^]*async acquire/);
  expect((await gradeLines(key.answer)).outcome).toBe("pass");
});

test("the answer for a model with several initial states begins with the choice of one", async () => {
  const source = `import { defineModel } from "mutexcheck";
    export default defineModel({ name: "counter" }, (m) => {
      const s = m.shared({ x: 0 });
      m.initially(() => { s.x = m.choose([1, 7]); });
      m.process("P").action("double", { when: () => s.x < 8, effect: () => { s.x *= 2; } });
      m.invariant("small", () => s.x < 10);
    });`;
  const file = join(createTempDirectory({ "counter.mjs": source }), "counter.mjs");
  const files = await homeworkFiles(await homework([file], { count: 1, property: "small" }));
  expect(files["handout/sheet.md"]).toContain("initially choose");
  expect(files["key/key.md"]).toMatch(/initially choose \(7\)\nP double +# x = 14/);
});
