// Compares compiled code with Node.js, and checks that states with different futures are never merged.
import { createRequire } from "node:module";
import { runInThisContext } from "node:vm";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { getHost } from "../../checker/host/host.js";
import { compileSource } from "../../checker/syntax/source/compile-source.js";
import { HeapEncoder } from "./realm/heap-encoder.js";
import { ModuleTable } from "./realm/module-table.js";
import { Realm } from "./realm/realm.js";

const babel = createRequire(import.meta.url)("@babel/standalone");
const sharedTable = new ModuleTable();

/** Returns a function that evaluates `source`, a function expression, in a new realm. */
function compileExpression(source) {
  const { code, functions } = compileSource(babel, `"use strict"; module.exports = ${source}`);
  const codes = functions.map((info, index) => ({ ...info, id: String(index), file: "test.js" }));
  const instantiate = getHost().compileFunction("$m", `return ($r)=>{${code}}`)(codes);
  return () => {
    const realm = new Realm(sharedTable, { isWorker: true, createLibrary: () => ({}) });
    const module = {};
    instantiate(realm)({}, undefined, module);
    const encoder = new HeapEncoder(realm, sharedTable.shapes);
    const encodeHeap = (value) => encoder.encode(realm.listRoots(value, undefined, [])).bytes.join();
    return { realm, main: module.exports, encodeHeap };
  };
}

const evaluateNatively = (source) => runInThisContext(`"use strict"; (${source})`);

const variable = fc.constantFrom("a", "b", "c", "o.x", "box.value");
const { block } = fc.letrec((tie) => {
  const [expression, statement] = [tie("expression"), tie("statement")];
  const fill = (template, ...parts) =>
    fc.tuple(...parts).map((values) => template.replace(/\$(\d)/g, (_, index) => values[index]));
  return {
    expression: fc.oneof(
      { maxDepth: 2 },
      fc.oneof(variable, fc.constantFrom("input()", "input()", "1", "next()", "iterator.next().value")),
      ...[
        "($0 + 2 * $1) % 3",
        "($0 && $1)",
        "($0 ? $1 : 2)",
        "pair($0, $1)",
        "[$0, $1][input()]",
        "new Box($0).add($1)",
        "({ p: $0, q: $1 }).p",
      ].map((template) => fill(`(${template})`, expression, expression)),
      ...["($0 = $1)", "($0 ^= $1)", "($0++ + $1)", "($0 ||= $1)"].map((template) =>
        fill(template, variable, expression),
      ),
      fill("[0, 1].map((k) => k + $0).reduce((x, y) => 2 * x + y)", expression),
      fill("((k) => () => k + input())($0)()", expression),
    ),
    statement: fc.oneof(
      { maxDepth: 2 },
      fc.oneof(fill("$0 = $1;", variable, expression), fill("output($0);", expression)),
      ...[
        "if ($0) { $1 } else { $2 }",
        "for (let k = 0; k < 2; k++) { $1 if ($0) continue; output(k); }",
        "for (const k of new Set([1, 2])) { $1 if ($0) break; output(k); }",
        "for (const k in { p: 1, q: 2 }) { $1 output(k); }",
        "try { if ($0) throw a; $1 } catch (error) { $2 output(error); }",
        "output((() => { try { if ($0) return a; $1 } finally { input(); } return 7; })());",
        "do { try { if ($0) break; } finally { $1 } output(5); } while (false);",
        "switch ($0) { case input(): $1 case 1: $2 break; default: output(9); }",
        "{ const [p, q = input()] = [$0]; $1 output(p + q); }",
      ].map((template) => fill(template, expression, statement, statement)),
    ),
    block: fc.array(statement, { minLength: 2, maxLength: 4 }).map((statements) => statements.join("\n")),
  };
});

const createProgram = (body) => `function (input, output) {
  class Box { #value; constructor(value) { this.#value = value; } get value() { return this.#value; } set value(v) { this.#value = v; } add(k) { return this.#value + k; } }
  function* generate() { for (let k = 0; ; k = 1 - k) yield* [k, input()]; }
  const pair = (x, y) => x + input() * y, iterator = generate(), o = { x: 0 }, box = new Box(0);
  const next = ((count) => () => count++)(0);
  let a = input(), b = input(), c = 0;
  ${body}
  output(a);
}`;

test("random programs behave as on Node.js, and equal heaps have equal futures", async () => {
  const inputCount = 5;
  let mergeCount = 0;
  const property = fc.property(block, (body) => {
    const source = createProgram(body);
    const createRealm = compileExpression(source);
    const nativeMain = evaluateNatively(source);
    const futureByState = new Map();
    for (let bits = 0; bits < 2 ** inputCount; bits++) {
      const [actual, expected, heaps] = [[], [], []];
      let cursor = 0;
      nativeMain(
        () => (bits >> Math.min(cursor++, inputCount)) & 1,
        (value) => void expected.push(value),
      );
      cursor = 0;
      const { realm, main, encodeHeap } = createRealm();
      const input = () => {
        if (cursor < inputCount) heaps.push([`${cursor} ${bits >> cursor} ${encodeHeap()}`, actual.length]);
        return (bits >> Math.min(cursor++, inputCount)) & 1;
      };
      realm.call(main, undefined, [
        realm.tagHostFunction("input", input),
        realm.tagHostFunction("output", (value) => void actual.push(value)),
      ]);
      expect(actual).toEqual(expected);
      for (const [state, outputCount] of heaps) {
        if (futureByState.has(state)) mergeCount++;
        expect(actual.slice(outputCount)).toEqual(futureByState.getOrInsert(state, actual.slice(outputCount)));
      }
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
  expect(mergeCount).toBeGreaterThan(100);
});

const PROMISES = [
  "1",
  "Promise.resolve(1)",
  "new Promise((resolve) => resolve(Promise.resolve(1)))",
  "({ then(resolve) { resolve(1); } })",
  "(async () => Promise.resolve(1))()",
  "(async () => { await 1; throw 2; })().catch((error) => error)",
  "Promise.resolve(1).finally(() => {})",
  "Promise.all([1, Promise.resolve(2)])",
  "Promise.race([new Promise(() => {}), 1])",
  "Promise.any([Promise.reject(1), 2])",
  "Promise.allSettled([Promise.reject(1), 2])",
  "new Promise(queueMicrotask)",
  "new Promise((resolve) => process.nextTick(resolve))",
  "Promise.try(() => 1)",
  "Promise.reject(1).then(() => 2).then(null, () => 3)",
];

test("jobs run in the order of Node.js", async () => {
  const tasks = fc.array(fc.array(fc.constantFrom(...PROMISES), { minLength: 1, maxLength: 3 }), {
    minLength: 3,
    maxLength: 4,
  });
  const property = fc.asyncProperty(tasks, async (awaitedValues) => {
    const bodies = awaitedValues.map(
      (values, index) =>
        `(async () => { ${values.map((value) => `output([${index}, await ${value}]);`).join("")} })();`,
    );
    const source = `function (output) { process.nextTick(() => { ${bodies.join("")} }); }`;
    const [actual, expected] = [[], []];
    evaluateNatively(source)((value) => expected.push(value));
    await new Promise(setImmediate);
    const { realm, main } = compileExpression(source)();
    realm.call(main, undefined, [realm.tagHostFunction("output", (value) => actual.push(value))]);
    // Node.js drains one queue before it turns to the other.
    for (let queue, ready; (ready = realm.loop.listReadyQueues()).length > 0;)
      realm.loop.runJob((queue = ready.includes(queue) ? queue : ready.at(-1)));
    expect(actual).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test.each([
  ["a shared variable and two copies", "let x = 0, y = 0; return [() => x++, bit ? () => x++ : () => y++]"],
  ["a private field", "return new (class { #x = bit; get() { return this.#x; } })()"],
  ["a bound argument", "return Math.max.bind(null, bit)"],
  ["the position of an array iterator", "const it = [1, 1].values(); if (bit) it.next(); return it"],
  ["the position of a Map iterator", "const it = new Map([[1, 1]]).keys(); if (bit) it.next(); return it"],
  ["the order of a Set", "return new Set(bit ? [1, 2] : [2, 1])"],
  ["a WeakSet member", "const key = {}, set = new WeakSet(bit ? [key] : []); return [key, set]"],
  ["lastIndex", "const pattern = /a/g; if (bit) pattern.test('a'); return pattern"],
  ["a frozen object", "return bit ? Object.freeze({ a: 1 }) : { a: 1 }"],
  ["a negative zero", "return bit ? 0 : -0"],
  ["a typed array", "return Int32Array.of(bit)"],
  ["a date", "return new Date(bit)"],
  ["a global", "globalThis.flag = bit"],
])("the heap includes %s", (_, body) => {
  const createRealm = compileExpression(`function (bit) { ${body} }`);
  const [first, second, third] = [0, 0, 1].map((bit) => {
    const { realm, main, encodeHeap } = createRealm();
    return encodeHeap(realm.run(() => realm.call(main, undefined, [bit])));
  });
  expect(second).toBe(first);
  expect(third).not.toBe(first);
});

/** Runs every job, and then the timers in the order of their creation. */
function drainEventLoop({ loop }) {
  for (let ready; (ready = loop.listReadyQueues()).length > 0 || loop.timers.length > 0;)
    if (ready.length > 0) loop.runJob(ready.at(-1));
    else loop.fireTimer(0);
}

const SNIPPETS = {
  "capture and once": `const target = new EventTarget(), listener = () => output("a");
    target.addEventListener("x", () => output("b"), { once: true });
    target.addEventListener("x", listener, true); target.addEventListener("x", listener); target.addEventListener("x", listener);
    target.dispatchEvent(new Event("x")); target.removeEventListener("x", listener, { capture: true }); target.dispatchEvent(new Event("x"));
    target.removeEventListener("x", listener, true); target.dispatchEvent(new Event("x"));`,
  "listeners that change during a dispatch": `for (const count of [1, 2]) {
      const target = new EventTarget(), last = () => output("removed");
      target.addEventListener("x", (event) => { output(event.currentTarget === target); target.addEventListener("x", () => output("added")); });
      if (count === 2) { target.addEventListener("x", () => target.removeEventListener("x", last)); target.addEventListener("x", last); }
      target.dispatchEvent(new Event("x"));
    }`,
  "a cancelled event": `const target = new EventTarget(), controller = new AbortController();
    target.addEventListener("x", (event) => { event.preventDefault(); event.stopImmediatePropagation(); }, { signal: controller.signal });
    target.addEventListener("x", { handleEvent: () => output("second") });
    output(target.dispatchEvent(new Event("x", { cancelable: true }))); controller.abort(); output(target.dispatchEvent(new Event("x")));`,
  "AbortSignal.any and onabort": `const controller = new AbortController(), { signal } = controller;
    const inner = AbortSignal.any([signal]), outer = AbortSignal.any(new Set([inner])), sibling = AbortSignal.any([signal, inner]);
    for (const [name, other] of Object.entries({ sibling, outer, inner, signal })) other.onabort = () => output([name, outer.aborted]);
    signal.addEventListener("abort", () => output("listener")); signal.onabort = () => output(["replaced", outer.reason.code]);
    controller.abort(); output(AbortSignal.any([AbortSignal.abort(1), signal]).reason);`,
  "for await": `for await (const value of [1, Promise.resolve(2)]) output(value);
    const iterator = { next: async () => ({ value: 3 }), return: async () => (output("return"), {}) };
    for await (const value of { [Symbol.asyncIterator]: () => iterator }) { output(value); break; }
    for await (const value of new Set([4])) break;`,
  "a subclass of Promise": `class Derived extends Promise {}
    output(await Derived.resolve(1).then((value) => Promise.resolve(value + 1)).finally(() => output("finally")));`,
  "the species of a promise": `class Fixed extends Promise { static get [Symbol.species]() { return Promise; } constructor() { super((resolve) => resolve(1)); } }
    output(await new Fixed().then((value) => value + 1)); output(await new Fixed().finally(() => output("finally")));`,
  "an interval and a timer that its callback creates": `await new Promise((resolve) => {
      let count = 0;
      const interval = setInterval(() => { output(count); if (count++ === 0) setTimeout(output, 1, "timer"); else resolve(clearInterval(interval)); }, 1);
    });`,
  "the variables of parameter lists, patterns, for heads and using": `const uses = [
      (a = b, b = 1) => a, (a = 1, { b = a } = {}, read = () => c, c = 2) => b + read(),
      () => { const { a, b = a } = { a: 1 }; return b; }, () => { const { a = b, b } = {}; }, () => { const { p: { a } = { a } } = {}; },
      () => { for (let a = b, b = 1; ; ) return; }, () => { for (let a = 1, b = a; ; ) return b; }, () => { for (const key in { key }); },
      () => { try { throw {}; } catch ({ a = b, b }) {} }, () => { const read = () => resource; read(); using resource = null; },
      () => { function read() { for (key in { a: 0 }); return key; } let key; return read(); },
      () => { undeclaredVariable = 1; }, () => ({ write() { super.x = 1; return this.x; } }).write(),
    ];
    for (const use of uses) try { output(use()); } catch (error) { output(error.name); }`,
  "variables before their initialization": `const read = () => late, write = () => (late = 1), create = () => new Late();
    for (const use of [read, write, create, () => typeof late]) try { use(); output("no error"); } catch (error) { output(error.name); }
    let late; class Late {} output([read(), write()]);
    for (let i = 0; i < 2; i++) { try { output(local); } catch (error) { output(error.name); } let local = i; }
    function readHoisted() { return { early, count: count++ }; }
    try { readHoisted(); } catch (error) { output(error.message); }
    const early = 1; let count = 0, pair = readHoisted(); output([pair, count]);
    class Self { static instance = new Self(); static create = () => Self.instance; } output(Self.create() instanceof Self);
    for (const key of [0, 1]) try { switch (key) { case 0: let shared = 5; case 1: output(shared); } } catch (error) { output(error.name); }`,
  "Atomics on one event loop": `const words = new Int32Array(new SharedArrayBuffer(8)), waits = [0, 0, 1].map((index) => Atomics.waitAsync(words, index, 0).value);
    waits.forEach((wait, index) => wait.then((result) => { output([index, result]); process.nextTick(output, "tick"); queueMicrotask(() => output("microtask")); }));
    output([Atomics.add(words, 0, 2), Atomics.waitAsync(words, 0, 0), Atomics.wait(words, 1, 0, 0), Atomics.notify(words, 0, 1), Atomics.notify(words.subarray(1), 0)]);
    await waits[2]; output(await Atomics.waitAsync(words, 1, 0, 1).value);`,
};

test.each(Object.keys(SNIPPETS))("the output and its microtask counts are those of Node.js: %s", async (name) => {
  const source = `async function (output) {
    await 0;
    (async () => { for (let count = 0; count < 16; count++) output(await count); })();
    ${SNIPPETS[name]}
    output("end");
  }`;
  const [actual, expected] = [[], []];
  await evaluateNatively(source)((value) => expected.push(value));
  await new Promise(setImmediate);
  const { realm, main } = compileExpression(source)();
  realm.call(main, undefined, [realm.tagHostFunction("output", (value) => actual.push(value))]);
  drainEventLoop(realm);
  expect(actual).toEqual(expected);
});

test("after a blocked event loop, a timer can fire before an older one with a shorter delay", async () => {
  const source = `function (output, block) {
    setTimeout(output, 20, "first"); block(15); setTimeout(output, 10, "short"); setTimeout(output, 20, "long"); block(25);
  }`;
  const [actual, expected] = [[], []];
  evaluateNatively(source)(
    (value) => expected.push(value),
    (duration) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, duration),
  );
  await new Promise((resolve) => setTimeout(resolve, 30));
  expect(expected).toEqual(["first", "long", "short"]);
  const { realm, main } = compileExpression(source)();
  const functions = [(value) => actual.push(value), () => {}];
  realm.call(
    main,
    undefined,
    functions.map((fn) => realm.tagHostFunction("host", fn)),
  );
  expect(realm.loop.listReadyTimers()).toEqual([0, 1]);
  realm.loop.fireTimer(0);
  while (realm.loop.timers.length > 0) realm.loop.fireTimer(realm.loop.listReadyTimers().at(-1));
  expect(actual).toEqual(expected);
});

/** Each entry has a state, and a change to it that does not assign a property directly. */
const INDIRECT_WRITES = [
  ["[]", "state.push(1)"],
  ["[]", "[1].forEach(Array.prototype.push, state)"],
  ["Object.assign([1], { valueOf: Array.prototype.pop })", "+state"],
  [
    "Object.defineProperty([1], 'last', { get: Object.getOwnPropertyDescriptor(Array.prototype, 'pop').value })",
    "state.last",
  ],
  ["({})", "[state].forEach(Object.freeze)"],
  ["({})", "Reflect.set({}, 'x', 1, state)"],
  ["({})", "Array.of.call(function () { return state; }, 1)"],
  ["({ x: 1 })", "JSON.parse('[0, 0]', function (key) { if (key === '0') this[1] = state; })"],
  ["/a/g", "'a'.replace(state, ''), state.test('a')"],
  ["function () {}", "state.prototype.x = 1"],
  ["function () {}", "Object.getPrototypeOf(new state()).x = 1"],
  ["function () {}", "Object.create(state)['proto' + 'type'].x = 1"],
  ["({})", "Array.of.call(Object.bind(null, state), 1)"],
  ["Object.freeze((function* () { yield; })())", "state.next()"],
  ["Object.freeze(new Error())", "state.stack = ''"],
  ["Object.assign(new Set(), { callee: 0 })", "state.add(1)"],
  ["({})", "console.log.count = 1"],
  ["new WeakSet()", "state.add(Atomics.add)"],
  ["new WeakSet()", "state.add(Math)"],
  ["((x) => [() => x, () => x++])(0)", "state[1]()"],
  ["(function* () { let x = 0; for (;;) yield [() => x, x++]; })()", "state.next()"],
  ["(function* () { let x = 0; for (;;) yield (globalThis.increment = () => x++); })()", "increment()"],
  ["(function* () { for (const key in { a: 0, b: 0, c: 0 }) yield; })()", "state.next()"],
];

test("a heap that has been encoded before has the bytes of a new one after an indirect write", () => {
  const cases = INDIRECT_WRITES.map(
    ([state, write]) => `() => { const state = ${state}; state.next?.(); return [state, () => void (${write})]; }`,
  );
  const createRealm = compileExpression(`function (index) { return [${cases.join()}][index](); }`);
  INDIRECT_WRITES.forEach((entry, index) => {
    const [[before, after], [, expected]] = [true, false].map((encodesFirst) => {
      sharedTable.intrinsics.hasUntrackedWrites = false;
      const { realm, main, encodeHeap } = createRealm();
      const pair = realm.call(main, undefined, [index]);
      const bytes = encodesFirst && encodeHeap(pair);
      realm.call(pair[1], undefined, []);
      return [bytes, encodeHeap(pair)];
    });
    expect(after, entry[1]).toBe(expected);
    expect(after, entry[1]).not.toBe(before);
  });
});

const REJECTED_EXPRESSIONS = [
  ["Object.setPrototypeOf(new Map(), null)", "a Map that does not inherit from Map.prototype"],
  ["(new Set().__proto__ = {})", "a Set that does not inherit from Set.prototype"],
  ["Reflect.construct(WeakMap, [], Object)", "a WeakMap that does not inherit from WeakMap.prototype"],
  ["Array.prototype.push.call(Math, 1)", "a change to the built-in object Math"],
  ["Object.setPrototypeOf(process, {})", "a change to process"],
  ["Array.fromAsync([])", "Array.fromAsync"],
  ["((read = () => b, a = read(), b = 1) => a)()", "b in a closure that may run before its initialization"],
];

test("an operation whose effect would be in no state is rejected by name", () => {
  const cases = REJECTED_EXPRESSIONS.map(([expression]) => `() => ${expression}`);
  const createRealm = compileExpression(`function (index) { return [${cases.join()}][index](); }`);
  REJECTED_EXPRESSIONS.forEach(([, description], index) => {
    const { realm, main } = createRealm();
    expect(() => realm.call(main, undefined, [index])).toThrow(`The lock uses ${description}`);
  });
});
