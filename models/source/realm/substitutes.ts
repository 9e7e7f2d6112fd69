// Replacements for the built-in functions that call other functions, hide state, or modify an argument.

import type { AnyFunction } from "./frame.js";
import { recordPrototypeRead, recordWrite } from "./hidden-fields.js";
import {
  DESCRIPTOR_READERS,
  type Intrinsics,
  isObject,
  OBJECT_MUTATORS,
  RECEIVER_MUTATORS,
  WEAK_INSERTERS,
} from "./intrinsics.js";
import { ArrayIterator, CollectionIterator } from "./iterators.js";
import type { Runtime, Substitute } from "./runtime.js";

/** A read of a shared `list` suspends the thread, so the other `operands` of the call must be in its state. */
function toArguments(runtime: Runtime, list: unknown, ...operands: unknown[]): unknown[] {
  if (runtime.hostObjects.has(list)) runtime.observer?.observe(list, ...operands);
  return Reflect.apply((...args: unknown[]) => args, undefined, (list ?? []) as ArrayLike<unknown>) as unknown[];
}

function bindFunction(runtime: Runtime, target: unknown, [receiver, ...boundArgs]: unknown[]): AnyFunction {
  function bound(...args: unknown[]): unknown {
    const allArgs = [...boundArgs, ...args];
    // If the caller is a built-in function, each call and its result determine that function's intermediate values.
    const caller = runtime.observer;
    caller?.observe(bound, ...args);
    const result = new.target
      ? runtime.construct(target, allArgs, (new.target as unknown) === bound ? target : new.target)
      : runtime.call(target, receiver, allArgs);
    caller?.observe(result);
    // As in `Runtime.leave`, for a built-in `target`.
    if (new.target) recordWrite(result);
    return result;
  }
  runtime.tagHostFunction("bound", bound, target, receiver, ...boundArgs);
  recordWrite(bound);
  return Object.defineProperty(bound, "length", {
    value: Math.max(0, (target as AnyFunction).length - boundArgs.length),
  });
}

export function createSubstitutes(intrinsics: Intrinsics): Map<unknown, Substitute> {
  const substitutes = new Map<unknown, Substitute>([
    [Function, (runtime) => runtime.reject("the Function constructor")],
    // It would use the microtask queue of the checker.
    [Array.fromAsync, (runtime) => runtime.reject("Array.fromAsync")],
    [Function.prototype.call, (runtime, target, [receiver, ...args]) => runtime.call(target, receiver, args)],
    [
      Function.prototype.apply,
      (runtime, target, [receiver, args]) =>
        runtime.call(target, receiver, toArguments(runtime, args, target, receiver)),
    ],
    [Function.prototype.bind, bindFunction],
    [
      Reflect.apply,
      (runtime, _, [target, receiver, args]) =>
        runtime.call(target, receiver, toArguments(runtime, args, target, receiver)),
    ],
    [
      Reflect.construct,
      (runtime, _, [target, args, newTarget]) =>
        runtime.construct(target, toArguments(runtime, args, target, newTarget), newTarget),
    ],
    [
      ArrayBuffer.isView,
      (runtime, _, [value]) => ArrayBuffer.isView(value) || runtime.hostObjects.get(value)?.[0] === "view",
    ],
  ]);
  const typedArrayPrototype = Object.getPrototypeOf(Int32Array.prototype) as Int32Array;
  for (const kind of ["keys", "values", "entries"] as const) {
    for (const prototype of [Array.prototype, typedArrayPrototype])
      substitutes.set(prototype[kind], (_, array) => new ArrayIterator(array as unknown[], kind));
    for (const prototype of [Map.prototype, Set.prototype])
      substitutes.set(prototype[kind], (_, collection) => new CollectionIterator(collection as Set<unknown>, kind));
  }
  const addPrecheck = (functions: readonly unknown[], precheck: Substitute): void => {
    for (const fn of functions)
      substitutes.set(fn, (runtime, receiver, args) => {
        precheck(runtime, receiver, args);
        return runtime.callBuiltIn(fn, receiver, args);
      });
  };
  const { names, wrappers } = intrinsics;
  addPrecheck(OBJECT_MUTATORS, (runtime, _, [target]) => runtime.checkWrite(target));
  // These two calls replace that precheck for some of the same functions.
  addPrecheck([Reflect.set], (runtime, _, args) => runtime.checkWrite(args[args.length > 3 ? 3 : 0]));
  addPrecheck([Object.setPrototypeOf, Reflect.setPrototypeOf], (runtime, _, [target, prototype]) =>
    runtime.checkPrototypeChange(runtime.checkWrite(target), prototype),
  );
  addPrecheck(RECEIVER_MUTATORS, (runtime, receiver) => runtime.checkWrite(receiver));
  addPrecheck([Reflect.get], (runtime, _, [target, key]) => runtime.checkRead(target, key));
  addPrecheck(WEAK_INSERTERS, (runtime, _, [key]) => {
    runtime.retainHostFunction(key);
    intrinsics.hasUntrackedWrites ||= names.has(key);
  });
  addPrecheck(DESCRIPTOR_READERS, (_, __, [target]) => {
    recordPrototypeRead(target);
    intrinsics.hasUntrackedWrites ||= names.has(target) || !isObject(target);
  });
  // A reviver can insert any object, which is then modified.
  addPrecheck([JSON.parse], (_, __, [, reviver]) => (intrinsics.hasUntrackedWrites ||= reviver !== undefined));
  for (const [fn, wrapper] of wrappers)
    substitutes.set(wrapper, (runtime, receiver, args) => runtime.call(fn, receiver, args));
  return substitutes;
}
