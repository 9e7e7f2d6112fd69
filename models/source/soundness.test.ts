// Locks whose verdict depends on a state or an event order that is easy to omit.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { check } from "mutexcheck";
import { afterAll, expect, test } from "vitest";

const directory = mkdtempSync(join(tmpdir(), "mutexcheck-"));
afterAll(() => rmSync(directory, { recursive: true }));

async function checkExclusion(define, members, header = "") {
  const path = join(directory, "lock.ts");
  writeFileSync(
    path,
    `import { ${define} } from "mutexcheck"; ${header}\nexport default ${define}({ name: "lock" }, () => ({ ${members} }));`,
  );
  return (await check(path, { properties: ["exclusion"] })).results[0].verdict;
}

/** A spin lock that runs `prefix` first. A `return` in `prefix` enters without the lock. */
const checkSpinLock = (prefix, header) =>
  checkExclusion(
    "defineLock",
    `shared: () => ({ words: new Int32Array(new SharedArrayBuffer(8)) }),
    async acquire(s) { ${prefix}; while (Atomics.exchange(s.words, 0, 1)); },
    release(s) { Atomics.store(s.words, 0, 0); }`,
    header,
  );

test.each([
  [
    "the results of a bound callback",
    "if ([0, 1].map(read.bind(null, s))[0]) return",
    "const read = (s, j) => s.words[j];",
  ],
  [
    "the target of apply while its arguments are read",
    "if ((s.words[0] ? () => true : () => false).apply(null, s.words.subarray(1))) return",
    "",
  ],
  [
    "a weak entry whose key is a shared array",
    "if (s.words[0]) owned.add(s.words); s.words.subarray(1)[0]; if (owned.has(s.words)) return",
    "const owned = new WeakSet();",
  ],
  [
    "a weak entry whose key is a shared buffer",
    "depths.set(s.words.buffer, s.words[0]); s.words[1]; if (depths.get(s.words.buffer)) return",
    "const depths = new WeakMap();",
  ],
  [
    "the identity of a view",
    "const view = s.words[0] ? s.words : s.words.subarray(); s.words.subarray(1)[0]; if (view === s.words) return",
    "",
  ],
  [
    "a pending return across a break in a finally block",
    "if (isHeld(s)) return",
    "function isHeld(s) { try { try { return s.words[0]; } finally { for (;;) break; } } finally { s.words[1]; } }",
  ],
])("the state includes %s", async (_, prefix, header) => {
  expect(await checkSpinLock(prefix, header)).toBe("violated");
});

test.each(["!isMainThread", "parentPort"])("a thread takes the branch for workers on %s", async (condition) => {
  const header = 'import { isMainThread, parentPort } from "node:worker_threads";';
  expect(await checkSpinLock(`if (${condition}) return`, header)).toBe("violated");
});

test("a thread that polls with setImmediate while a timer is pending is rejected", async () => {
  const prefix = `let isExpired = false;
    const timer = setTimeout(() => (isExpired = true), 10);
    while (!isExpired && Atomics.exchange(s.words, 0, 1)) await new Promise(setImmediate);
    return clearTimeout(timer)`;
  await expect(checkSpinLock(prefix)).rejects.toThrow(/setImmediate in a thread while a timer/);
});

test("a method that starts to read its index after threads have been merged is rejected", async () => {
  const members = `shared: () => new Int32Array(new SharedArrayBuffer(4)),
    acquire(s) { while (Atomics.exchange(s, 0, 1)); this.acquire = (s, i) => { while (i === 0 && Atomics.exchange(s, 0, 1)); }; },
    release(s) { Atomics.store(s, 0, 0); }`;
  await expect(checkExclusion("defineLock", members)).rejects.toThrow(/a replacement of acquire or release/);
});

test("an accessor in shared data is rejected", async () => {
  const members = `shared: () => ({ isHeld: false, get isBusy() { return this.isHeld; }, words: new Int32Array(new SharedArrayBuffer(4)) }),
    acquire(s) { if (s.isBusy) return; while (Atomics.exchange(s.words, 0, 1)); s.isHeld = true; },
    release(s) { s.isHeld = false; s.words[0] = 0; }`;
  await expect(checkExclusion("defineLock", members)).rejects.toThrow(/the accessor isBusy/);
});

/** A lock that is correct unless `expire` runs after `statements`. */
const checkExpiringLock = (statements, header) =>
  checkExclusion(
    "defineAsyncLock",
    `create: () => ({ isHeld: false }),
    acquire(lock) { if (lock.isHeld) return false; lock.isHeld = true; const expire = () => (lock.isHeld = false); ${statements}; },
    release(lock) { lock.isHeld = false; }`,
    header,
  );

test("clearTimeout does not cancel an immediate", async () => {
  const createStatements = (clear) => `if (!lock.isUsed) ${clear}(setImmediate(expire)); lock.isUsed = true`;
  expect(await checkExpiringLock(createStatements("clearTimeout"))).toBe("violated");
  expect(await checkExpiringLock(createStatements("clearImmediate"))).toBe("holds");
});

test("refresh does not restart a cleared timer", async () => {
  expect(await checkExpiringLock("const timer = setTimeout(expire, 5); clearTimeout(timer); timer.refresh()")).toBe(
    "holds",
  );
});

test("emit calls a once listener that an earlier listener has removed", async () => {
  const statements = `const emitter = new EventEmitter();
    emitter.once("free", () => emitter.removeAllListeners("free")).once("free", expire).emit("free")`;
  expect(await checkExpiringLock(statements, 'import { EventEmitter } from "node:events";')).toBe("violated");
});

test("a weak entry whose key is a built-in object is part of the state", async () => {
  const statements = "if (counts.get(Math) === 2) expire(); counts.set(Math, Math.min(2, (counts.get(Math) ?? 0) + 1))";
  expect(await checkExpiringLock(statements, "const counts = new WeakMap();")).toBe("violated");
});

test("Math.random is rejected as the callback of a built-in function", async () => {
  await expect(checkExpiringLock("if (Array.from({ length: 1 }, Math.random)[0] < 0.5) expire()")).rejects.toThrow(
    /Math.random/,
  );
});

test("a property that is written to a built-in object does not hide a violation", async () => {
  const statements = "if (Math.count === 2) expire(); Math.count = Math.min(2, (Math.count ?? 0) + 1)";
  expect(await checkExpiringLock(statements).catch(({ name }) => name)).toMatch(/violated|ModelError/);
});
