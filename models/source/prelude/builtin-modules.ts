import type { LoopInterface } from "../realm/event-loop.js";

/** The `EventEmitter` of `node:events`. It is a function, because older code calls it without `new`. */
export function defineEventEmitter(loop: LoopInterface): unknown {
  type Listener = (...args: unknown[]) => void;
  const ENTRIES = Symbol("?listeners");
  interface Emitter {
    [ENTRIES]?: { type: unknown; listener: Listener; once: boolean; hasFired?: boolean }[];
  }
  const createAdder = (once: boolean, isPrepended = false) =>
    function (this: Emitter, type: unknown, listener: Listener): Emitter {
      if (type === "newListener" || type === "removeListener") loop.reject(`the event "${type}"`);
      const entries = this[ENTRIES] ?? [];
      this[ENTRIES] = entries.toSpliced(isPrepended ? 0 : entries.length, 0, { type, listener, once });
      return this;
    };
  const getEntries = (emitter: Emitter, type: unknown) =>
    (emitter[ENTRIES] ?? []).filter((entry) => entry.type === type);
  function removeEntry(emitter: Emitter, removed: unknown): Emitter {
    emitter[ENTRIES] = emitter[ENTRIES]?.filter((entry) => entry !== removed);
    return emitter;
  }
  function off(this: Emitter, type: unknown, listener: Listener): Emitter {
    return removeEntry(
      this,
      getEntries(this, type).findLast((entry) => entry.listener === listener),
    );
  }
  function EventEmitter(): void {}
  Object.assign(EventEmitter.prototype as object, {
    on: createAdder(false),
    addListener: createAdder(false),
    once: createAdder(true),
    prependListener: createAdder(false, true),
    prependOnceListener: createAdder(true, true),
    off,
    removeListener: off,
    removeAllListeners(this: Emitter, type: unknown): Emitter {
      this[ENTRIES] = this[ENTRIES]?.filter((entry) => type !== undefined && entry.type !== type);
      return this;
    },
    emit(this: Emitter, type: unknown, ...args: unknown[]): boolean {
      const entries = getEntries(this, type);
      if (type === "error" && entries.length === 0) throw args[0];
      entries.forEach((entry) => {
        // A listener that is removed during this call still runs, unless a nested call has consumed it.
        if (entry.hasFired) return;
        if (entry.once) {
          entry.hasFired = true;
          removeEntry(this, entry);
        }
        entry.listener.apply(this, args);
      });
      return entries.length > 0;
    },
    listeners(this: Emitter, type: unknown): Listener[] {
      return getEntries(this, type).map((entry) => entry.listener);
    },
    listenerCount(this: Emitter, type: unknown): number {
      return getEntries(this, type).length;
    },
    setMaxListeners(this: Emitter): Emitter {
      return this;
    },
  });
  return Object.assign(EventEmitter, {
    EventEmitter,
    once: () => loop.reject("events.once"),
    on: () => loop.reject("events.on"),
  });
}

/** `node:assert` and `node:assert/strict`, without the deep comparisons. */
export function defineAssert(loop: LoopInterface): Record<"loose" | "strict", unknown> {
  type Comparison = (actual: unknown, expected: unknown) => boolean;
  function assert(condition: unknown, message: unknown = "The expression evaluated to a falsy value"): void {
    if (condition) return;
    throw message instanceof Error
      ? message
      : Object.assign(new Error(String(message)), { name: "AssertionError", code: "ERR_ASSERTION" });
  }
  const createAssertion =
    (isEqual: Comparison, isExpected: boolean) => (actual: unknown, expected: unknown, message?: unknown) => {
      if (isEqual(actual, expected) !== isExpected)
        assert(false, message ?? `${String(actual)} is ${isExpected ? "not " : ""}equal to ${String(expected)}`);
    };
  const createModule = (isEqual: Comparison): object =>
    Object.assign((condition: unknown, message: unknown) => assert(condition, message), {
      ok: assert,
      fail: (message: unknown = "Failed") => assert(false, message),
      equal: createAssertion(isEqual, true),
      notEqual: createAssertion(isEqual, false),
      strictEqual: createAssertion(Object.is, true),
      notStrictEqual: createAssertion(Object.is, false),
      deepEqual: () => loop.reject("assert.deepEqual"),
      deepStrictEqual: () => loop.reject("assert.deepStrictEqual"),
    });
  const strict = createModule(Object.is);
  return {
    strict,
    loose: Object.assign(
      // oxlint-disable-next-line eqeqeq
      createModule((actual, expected) => actual == expected),
      { strict },
    ),
  };
}
