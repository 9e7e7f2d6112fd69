import type { Primitive } from "../../../checker/model/values.js";
import { definePromise } from "../prelude/promise.js";
import type { Realm } from "../realm/realm.js";
import type { Perform } from "./operation.js";
import { convertElement, type Element, type SharedViews } from "./shared-views.js";

const UPDATE_NAMES = ["add", "sub", "and", "or", "xor", "exchange", "compareExchange"] as const;

type Method = (array: unknown, index: unknown, ...operands: unknown[]) => unknown;

/** The `Atomics.waitAsync` of a thread that has not resolved. */
export interface PendingWait {
  resolve?: unknown;
  timeout?: number;
}

const callNative = (name: keyof Atomics, args: unknown[]): unknown =>
  Reflect.apply(Atomics[name] as Method, Atomics, args);
const toTimeout = (value: unknown): number => (Number.isNaN(Number(value)) ? Infinity : Math.max(0, Number(value)));

/** The members of `Atomics` for one thread. An array that is not shared is accessed directly, without a step. */
export function createAtomics(
  realm: Realm,
  views: SharedViews,
  perform: Perform,
  pendingWait: PendingWait,
): Record<string, () => unknown> {
  const createMethod =
    (name: keyof Atomics, operate: (element: Element, ...operands: unknown[]) => unknown): Method =>
    (array, index, ...operands) => {
      const element = views.findElement(array, index);
      return element ? operate(element, ...operands) : callNative(name, [array, index, ...operands]);
    };
  const createUpdate = (name: (typeof UPDATE_NAMES)[number]): Method =>
    createMethod(name, (element, ...operands) => {
      const values = operands.map((operand) => convertElement(element.type, operand));
      const computeValue = (oldValue: Primitive): Primitive => {
        const scratch = new element.type(1);
        scratch[0] = element.decode(oldValue);
        callNative(name, [scratch, 0, ...values]);
        return element.encode(scratch[0]);
      };
      const expected = name === "compareExchange" ? element.encode(values[0]) : undefined;
      return element.decode(
        perform({
          kind: "update",
          description: `${name} ${values.join()}`,
          path: element.path,
          expected,
          computeValue,
        }),
      );
    });
  /** Returns undefined if the thread has joined the queue. */
  const beginWait = ({ path, type, encode }: Element, value: unknown, timeout: number): string | undefined => {
    if (type !== Int32Array && type !== BigInt64Array)
      throw new TypeError("Atomics.wait needs an Int32Array or a BigInt64Array");
    if (pendingWait.resolve) realm.reject("a second wait while an Atomics.waitAsync of the same thread is pending");
    if (timeout === 0)
      return perform({ kind: "read", path, isAtomic: true }) === encode(value) ? "timed-out" : "not-equal";
    return perform({ kind: "wait", path, expected: encode(value) }) ? undefined : "not-equal";
  };

  const methods: Record<string, Method> = {
    ...Object.fromEntries(UPDATE_NAMES.map((name) => [name, createUpdate(name)])),
    load: createMethod("load", ({ path, decode }) => decode(perform({ kind: "read", path, isAtomic: true }))),
    store: createMethod("store", ({ path, type, encode }, value) => {
      perform({ kind: "write", path, isAtomic: true, value: encode(value) });
      return callNative("store", [new type(1), 0, value]);
    }),
    notify: createMethod("notify", ({ path }, count) =>
      perform({
        kind: "notify",
        path,
        count: count === undefined ? Infinity : Math.max(0, Math.trunc(Number(count)) || 0),
      }),
    ),
    wait(array, index, value, duration) {
      const element = views.findElement(array, index);
      const timeout = toTimeout(duration);
      const sleep = (): Primitive => {
        const result = perform({
          kind: "sleep",
          isWaiting: element !== undefined,
          hasTimeout: timeout < Infinity,
          timers: [],
        });
        if (result === "timed-out") realm.loop.advanceClock(timeout);
        return result;
      };
      // A wait on an array that no other thread has is a way to sleep.
      if (!element) return callNative("load", [array, index]) === value ? sleep() : "not-equal";
      return beginWait(element, value, timeout) ?? sleep();
    },
    waitAsync(array, index, value, duration) {
      const element =
        views.findElement(array, index) ?? realm.reject("Atomics.waitAsync on an array that is not from shared");
      const timeout = toTimeout(duration);
      const result = beginWait(element, value, timeout);
      if (result) return { async: false, value: result };
      const executor = realm.tagHostFunction(
        "waitAsync",
        (resolve: unknown) => void Object.assign(pendingWait, { resolve, timeout }),
      );
      return { async: true, value: realm.construct(realm.getPrelude(definePromise), [executor]) };
    },
    isLockFree: (size) => Atomics.isLockFree(size as number),
    pause: () => {},
  };
  return Object.fromEntries(
    Object.entries(methods).map(([name, method]) => {
      realm.tagHostFunction(`Atomics.${name}`, method);
      return [name, () => method];
    }),
  );
}
