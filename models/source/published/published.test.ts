import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { check, renderText } from "mutexcheck";
import { expect, test } from "vitest";
import { createTempDirectory, runCommand } from "../../../bin/cli.fixture.js";

const getFixture = (name) => join(import.meta.dirname, `${name}.fixture.ts`);
const listFailures = ({ results }) =>
  results.filter(({ verdict }) => verdict !== "holds").map(({ property, verdict }) => `${property} ${verdict}`);

test.each([
  ["async-mutex", []],
  ["await-lock", []],
  ["async-lock", []],
  ["p-limit", []],
  ["multithreading", ["lockout-freedom violated"]],
])("%s is checked unchanged", async (name, failures) => {
  expect(listFailures(await check(getFixture(name)))).toEqual(failures);
});

const MUTATIONS = [
  ["async-mutex", "index.mjs", "this._value += weight;", "", "progress"],
  ["await-lock", "build/AwaitLock.js", "this.#acquired = false;", "", "progress"],
  ["async-lock", "lib/index.js", "queue.shift()", "queue.pop()", "lockout-freedom"],
  ["p-limit", "index.js", "activeCount--;", "", "progress"],
  ["multithreading", "src/lib/sync/mutex.js", "Atomics.notify(", "void (", "progress"],
];

test("a mutation of one line in each package fails the gate", () => {
  const checks = MUTATIONS.map(([name, , , , property]) => ({
    model: `${name}.ts`,
    properties: [property],
    set: { n: property === "lockout-freedom" ? 3 : 2 },
  }));
  const directory = createTempDirectory({ "mutexcheck.config.json": JSON.stringify({ checks }) });
  for (const id of [...MUTATIONS.map(([name]) => name), "yocto-queue"])
    cpSync(join("node_modules", id), join(directory, "node_modules", id), { recursive: true });
  for (const [name, file, original, mutation] of MUTATIONS) {
    const path = join(directory, "node_modules", name, file);
    const source = readFileSync(path, "utf8");
    expect(source).toContain(original);
    writeFileSync(path, source.replace(original, mutation));
    cpSync(getFixture(name), join(directory, `${name}.ts`));
  }
  const { status, stdout } = runCommand(["gate", "--jobs", "1"], { cwd: directory });
  expect(status).toBe(1);
  for (const [name, , , , property] of MUTATIONS)
    expect(stdout).toMatch(new RegExp(`^FAIL ${name}.ts .*\n${property} is violated`, "m"));
});

test("a waiter for two permits of multithreading absorbs the only notification", async () => {
  const options = { properties: ["progress"] };
  expect(listFailures(await check(getFixture("weighted-semaphore"), { ...options, params: { n: 2 } }))).toEqual([]);
  const text = renderText(await check(getFixture("weighted-semaphore"), options)).replace(/\s+/g, " ");
  expect(text).toMatch(/progress is violated.*semaphore\.js:\d+ blockingAcquire.*notify at step \d+ is absorbed by P2/);
});

test("a request of async-mutex that has timed out does not block requests of its own weight", async () => {
  const options = { properties: ["progress"], params: { weight: 1 } };
  expect(listFailures(await check(getFixture("weighted-timeout"), options))).toEqual([]);
});

test.each([
  ["weighted-timeout", (semaphore) => semaphore.getValue() === 1],
  ["weighted-waiter", (semaphore) => Boolean(semaphore.tryAcquire(1))],
])("the counterexample of %s blocks a user of the untransformed code", async (name, hasFreePermit) => {
  const { params, results } = await check(getFixture(name), { properties: ["progress"] });
  expect(results[0].verdict).toBe("violated");
  const { create, acquire, release } = (await import(getFixture(name))).createCode(params);
  const [lock, waiters, handles] = [create(), new Set(), new Map()];
  for (const { process, action } of results[0].trace.steps)
    if (action === "try") {
      waiters.add(process);
      void acquire(lock).then((handle) => handles.set(process, handle) && waiters.delete(process));
    } else if (action === "exit") {
      release(lock, 0, handles.get(process));
      handles.delete(process);
    } else await (action === "microtask" ? undefined : setTimeout(action === "wake-up" ? 1 : 100));
  await setTimeout(10);
  expect([waiters.size, handles.size, hasFreePermit(lock)]).toEqual([1, 0, true]);
});
