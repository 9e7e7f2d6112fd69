import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { check, defineModel, measure, memory, mutex, program, renderText, testAndSet } from "mutexcheck";
import { afterAll, describe, expect, test } from "vitest";
import { runCommand } from "../../bin/cli.fixture.js";
import { getFailureLocation } from "../../workflows/gate/expectations.js";
import { collectImports } from "../../workflows/gate/inputs.js";

const directory = mkdtempSync(join(tmpdir(), "mutexcheck-"));
afterAll(() => rmSync(directory, { recursive: true }));

/** `members` start on line 3. */
function writeLock(define, members, header = "") {
  const path = join(directory, "lock.ts");
  writeFileSync(
    path,
    `import { ${define}, doorway } from "mutexcheck"; ${header}\nexport default ${define}({ name: "lock" }, (params) => ({\n${members}\n}));`,
  );
  return path;
}
const writeThreadLock = (members, header) => writeLock("defineLock", members, header);
const writeAsyncLock = (members, header) => writeLock("defineAsyncLock", members, header);
const listViolations = ({ results }) =>
  results.filter(({ verdict }) => verdict !== "holds").map(({ property }) => property);
const findViolations = async (model, params, properties) => listViolations(await check(model, { params, properties }));

const WORD = "shared: () => new Int32Array(new SharedArrayBuffer(4)),";
const createPeterson = (write) => `shared: () => new Int32Array(new SharedArrayBuffer(12)),
  acquire(s, i) { ${write("i", 1)}; ${write(2, "1 - i")}; doorway(); while (Atomics.load(s, 1 - i) && Atomics.load(s, 2) !== i); },
  release(s, i) { ${write("i", 0)}; }`;

describe("threads", () => {
  test("plain accesses follow the memory model, and Atomics are sequentially consistent", async () => {
    const plain = writeThreadLock(createPeterson((index, value) => `s[${index}] = ${value}`));
    expect(await findViolations(plain)).toEqual([]);
    expect(await findViolations(plain, { memory: "tso" }, ["exclusion"])).toEqual(["exclusion"]);
    const atomic = writeThreadLock(createPeterson((index, value) => `Atomics.store(s, ${index}, ${value})`));
    for (const memory of ["tso", "pso"]) expect(await findViolations(atomic, { memory }, ["exclusion"])).toEqual([]);
    expect((await measure(atomic, { measures: ["bypass"] })).measures).toEqual({ bypass: 1 });
  });

  test("each access inside a built-in method is a step", async () => {
    const lock = (before, after) =>
      writeThreadLock(`shared: () => ({ flag: [false, false] }),
      acquire({ flag }, i) { ${before}; while (flag.some((isSet, j) => j !== i && isSet)); ${after}; }, release(s, i) { s.flag[i] = false; }`);
    expect(await findViolations(lock("", "flag[i] = true"), {}, ["exclusion"])).toEqual(["exclusion"]);
    expect(await findViolations(lock("flag[i] = true", ""), {}, ["exclusion", "progress"])).toEqual(["progress"]);
  });

  test("a module variable is part of the state", async () => {
    const members = `${WORD} acquire(s) { if (++count === 5) return; while (Atomics.exchange(s, 0, 1)); }, release(s) { count %= 5; s[0] = 0; }`;
    expect(await findViolations(writeThreadLock(members, "let count = 0;"), {}, ["exclusion"])).toEqual(["exclusion"]);
  });

  test.each(["Atomics.wait(s, 0, 1, 50)", "await Atomics.waitAsync(s, 0, 1, 50).value"])(
    "the timeout of %s does not hide a lost wake-up",
    async (wait) => {
      const lock = (notify) =>
        writeThreadLock(`${WORD} async acquire(s) { while (Atomics.exchange(s, 0, 1)) if ((${wait}) === "timed-out") return false; },
      release(s) { Atomics.store(s, 0, 0); ${notify} }`);
      expect(await findViolations(lock("Atomics.notify(s, 0)"), {}, ["progress", "deadlock-freedom"])).toEqual([]);
      expect(await findViolations(lock(""), {}, ["progress"])).toEqual(["progress"]);
    },
  );

  test("a timer is not forced while a write is in a store buffer", async () => {
    const lock = writeThreadLock(`${WORD}
      async acquire(s) { if (Atomics.exchange(s, 0, 1)) { await new Promise((resolve) => setTimeout(resolve, 5)); return !Atomics.exchange(s, 0, 1); } },
      release(s) { s.set([0]); }`);
    const { results } = await check(lock, { params: { memory: "tso", timeouts: 0 }, properties: ["progress"] });
    expect(results[0].trace.steps.map(({ action }) => action).join()).toMatch(/exit,run,try,run,flush,forced-timeout/);
  });

  test("a lock that retries by recursion, and is reentrant by threadId, has finitely many states", async () => {
    const header = `import { threadId } from "node:worker_threads"; function lock(s) { const owner = Atomics.compareExchange(s, 0, 0, threadId); if (owner !== 0 && owner !== threadId) { Atomics.wait(s, 0, owner); lock(s); } }`;
    const lock = writeThreadLock(
      `${WORD} acquire: lock, release(s) { Atomics.store(s, 0, 0); Atomics.notify(s, 0); }`,
      header,
    );
    expect(await findViolations(lock)).toEqual(["lockout-freedom"]);
  });

  test("a counter without a bound is named", async () => {
    const result = await check(
      writeAsyncLock("create() {}, acquire() { attempts++; }, release() {}", "let attempts = 0;"),
      { params: { n: 1 }, properties: ["progress"] },
    );
    expect(result.results[0].verdict).toBe("inconclusive");
    expect(renderText(result)).toContain("attempts appears to grow without bound");
  });

  test("a lock on 64-bit words holds a BigInt across a step", async () => {
    const lock = writeThreadLock(`shared: () => new BigInt64Array(new SharedArrayBuffer(8)),
      acquire(s) { while (Atomics.compareExchange(s, 0, 0n, 1n) !== 0n) Atomics.wait(s, 0, 1n); }, release(s) { Atomics.store(s, 0, 0n); Atomics.notify(s, 0, 1); }`);
    expect(await findViolations(lock)).toEqual(["lockout-freedom"]);
  });

  test("a timestamp in shared data is an error", async () => {
    const lock = writeThreadLock(`${WORD} acquire(s) { Atomics.exchange(s, 0, Date.now() / 1000); }, release() {}`);
    await expect(check(lock)).rejects.toThrow(/lock.ts:3: .*a timestamp in shared data/);
  });

  test("a futex mutex has the states of its program in the catalog", async () => {
    const [source, handWritten] = [await check("bench/models/futex-source.mjs"), await check("futex")];
    expect([source.states, source.transitions]).toEqual([handWritten.states, handWritten.transitions]);
  });

  test("homework hands out the variant that it has checked", () => {
    const lock = writeThreadLock(`${WORD} acquire(s) { while (s[0]); s[0] = 1; }, release(s) { s[0] = 0; }`);
    expect(runCommand(["homework", lock, "--count", "1", "--out", "homework"], { cwd: directory }).status).toBe(0);
    const [, property] = /--property (\S+)/.exec(readFileSync(join(directory, "homework/key/key.md"), "utf8"));
    const args = ["grade", "handout/exercise-1.ts", "key/exercise-1.txt", "--property", property];
    expect(runCommand(args, { cwd: join(directory, "homework") }).status).toBe(0);
  });

  test("a failed assertion is a violation", async () => {
    const lock = writeThreadLock(
      `${WORD} acquire(s) { assert.equal(Atomics.exchange(s, 0, 1), 0); }, release(s) { s[0] = 0; }`,
      'import assert from "node:assert";',
    );
    expect(await findViolations(lock)).toContain("assertions");
  });
});

describe("async", () => {
  test("an AbortSignal cancels an attempt", async () => {
    const lock = (dequeue) =>
      writeAsyncLock(`create: () => ({ isLocked: false, waiters: new Set() }),
      acquire: (lock) => !lock.isLocked ? (lock.isLocked = true) : new Promise((resolve) => {
        const controller = new AbortController(), timer = setTimeout(() => controller.abort(), 5);
        const grant = () => { clearTimeout(timer); resolve(true); };
        lock.waiters.add(grant);
        controller.signal.onabort = () => { ${dequeue}; resolve(false); };
      }),
      release(lock) { const [grant] = lock.waiters; if (lock.waiters.delete(grant)) grant(); else lock.isLocked = false; }`);
    expect(await findViolations(lock("lock.waiters.delete(grant)"))).toEqual([]);
    expect(listViolations(await check(lock(""), { properties: ["progress"], maxStates: 60 }))).toEqual(["progress"]);
  });

  test("callbacks that microtasks postpone forever are bounded", async () => {
    const lock = writeAsyncLock("create() {}, async acquire() { setImmediate(() => {}); }, release() {}");
    const { results } = await check(lock, { params: { n: 1 }, properties: ["progress"] });
    expect(results[0].verdict).toBe("bounded");
  });

  test("a deadline can pass at any time", async () => {
    const lease = writeAsyncLock(
      "create: () => ({ expiry: 0 }), acquire: (lock) => Date.now() > lock.expiry && (lock.expiry = Date.now() + 1000), release(lock) { lock.expiry = 0; }",
    );
    const { results } = await check(lease, { properties: ["exclusion"] });
    expect(results[0].trace.steps.map(({ action }) => action)).toEqual(["try", "clock-jump", "try"]);
    expect(getFailureLocation(results[0])).toMatchObject({ file: expect.stringMatching(/lock.ts$/), line: 3 });
  });

  test.each([
    ["eval('1')", "uses eval"],
    ["new Function('')", "uses the Function constructor"],
    ["try { readFileSync('x'); } catch {}", "uses node:fs.readFileSync"],
    ["Math.random()", "Math.random"],
    ["new Proxy({}, {})", "uses Proxy"],
    ["new WeakRef({})", "uses WeakRef"],
    ["Array.prototype.last = 1", "a change to the built-in object Array.prototype"],
    ["return [1].values().map(String)", "a built-in object with hidden state"],
    ["(async function* () {})()", "uses an async generator"],
    ["return (async () => { await using resource = null; })()", "uses await using"],
    ["const type = /a/.constructor; type['$' + 1]", "uses RegExp.$1"],
    ["for (;;);", "nothing can end the loop"],
    ["throw new Error('busy')", "throws Error: busy"],
    ["return Promise.reject(new Error('busy'))", "acquire rejects with Error: busy"],
    ["Promise.reject(new Error('busy'))", "unhandled rejection"],
  ])("%s is an error with its line", async (code, message) => {
    const lock = writeAsyncLock(
      `acquire() { ${code} },\ncreate() {}, release() {}`,
      'import { readFileSync } from "node:fs";',
    );
    await expect(check(lock)).rejects.toMatchObject({ message: expect.stringContaining(message), source: { line: 3 } });
  });

  test("imports follow the paths of tsconfig.json", async () => {
    writeFileSync(
      join(directory, "tsconfig.json"),
      JSON.stringify({ compilerOptions: { paths: { "@lib/*": ["./*"] } } }),
    );
    writeFileSync(join(directory, "state.ts"), "export enum State { Free, Held }");
    const members =
      "create: () => ({ state: State.Free }), acquire: (lock) => lock.state === State.Free && (lock.state = State.Held), release(lock) { lock.state = State.Free; }";
    const lock = writeAsyncLock(members, 'import { State } from "@lib/state";');
    expect(await findViolations(lock)).toEqual([]);
    expect([...collectImports(lock)].map((path) => basename(path))).toEqual(["lock.ts", "state.ts"]);
  });
});

describe("abandoned attempts in a hand-written model", () => {
  test("a trying step can return to the remainder region", async () => {
    const model = defineModel({ name: "try-lock" }, (m) => {
      const [s, lock] = [memory(m, { isLocked: false }), mutex(m)];
      for (const name of ["P0", "P1"])
        program(m, lock.user(name), {
          trying: { attempt: () => (testAndSet(s, "isLocked") ? "remainder" : undefined) },
          exit: { unlock: () => void (s.isLocked = false) },
        });
    });
    expect(await findViolations(model)).toEqual([]);
  });

  test.each([
    [true, []],
    [false, ["progress", "lockout-freedom", "deadlock-freedom"]],
  ])("user.abort rescues nobody: releases=%s", async (releases, expected) => {
    const model = defineModel({ name: "cancel" }, (m) => {
      const [s, lock] = [m.shared({ queue: [] }), mutex(m)];
      for (const i of [0, 1]) {
        const user = lock.user(`P${i}`);
        const dequeue = () => void (s.queue = s.queue.filter((j) => j !== i));
        user.try({ effect: () => void s.queue.push(i) });
        user.crit({ when: () => s.queue.at(0) === i });
        user.abort({ effect: () => (releases ? dequeue() : void (s.queue = [-1])) });
        user.exit({ effect: dequeue });
        user.rem();
      }
      m.bound("queue", () => s.queue.length <= 3);
    });
    expect(await findViolations(model, {}, ["progress", "lockout-freedom", "deadlock-freedom"])).toEqual(expected);
  });
});
