// The built-in objects that lock code uses directly. They are shared with the checker, so they must not be modified.

import { recordFatalError } from "../../../checker/runtime/execution-context.js";
import { ArrayIterator, CollectionIterator, VisibleGenerator } from "./iterators.js";

export const INTEGER_ARRAY_NAMES = [
  "Int8Array",
  "Uint8Array",
  "Int16Array",
  "Uint16Array",
  "Int32Array",
  "Uint32Array",
  "BigInt64Array",
  "BigUint64Array",
] as const;

/** Deterministic, and with no state that `getSlots` cannot read. */
const PURE_GLOBALS = [
  "Object",
  "Function",
  "Array",
  "Boolean",
  "Number",
  "BigInt",
  "String",
  "Symbol",
  "RegExp",
  "JSON",
  "Reflect",
  "Map",
  "Set",
  "WeakMap",
  "WeakSet",
  "Iterator",
  "ArrayBuffer",
  "SharedArrayBuffer",
  ...INTEGER_ARRAY_NAMES,

  "Uint8ClampedArray",
  "Float32Array",
  "Float64Array",
  "NaN",
  "Infinity",
  "isNaN",
  "isFinite",
  "parseInt",
  "parseFloat",

  "Error",
  "AggregateError",
  "EvalError",
  "RangeError",
  "ReferenceError",
  "SuppressedError",
  "SyntaxError",
  "TypeError",
  "URIError",
  "encodeURI",
  "encodeURIComponent",
  "decodeURI",
  "decodeURIComponent",
];

export interface Intrinsics {
  readonly globals: ReadonlyMap<string, unknown>;
  /** By object or symbol: an expression that evaluates to it. */
  readonly names: ReadonlyMap<unknown, string>;
  /**
   * By built-in function that can modify an object: the value that lock code gets in its place. Only a built-in function
   * or an operator calls that value, because `Runtime.call` calls the original.
   */
  readonly wrappers: ReadonlyMap<unknown, unknown>;
  /** Set once a write may have bypassed `recordWrite`, or a built-in object may be the key of a weak collection. */
  hasUntrackedWrites: boolean;
}

const selectMethods = (owner: object, names: string): unknown[] =>
  names.split(" ").map((name): unknown => Reflect.get(owner, name));

/** They modify their first argument. */
export const OBJECT_MUTATORS = [
  ...selectMethods(Object, "assign defineProperty defineProperties setPrototypeOf freeze seal preventExtensions"),
  ...selectMethods(Reflect, "set defineProperty deleteProperty setPrototypeOf preventExtensions"),
  ...selectMethods(Error, "captureStackTrace"),
];
/** They modify the properties of their receiver. */
export const RECEIVER_MUTATORS = [
  ...selectMethods(Array.prototype, "copyWithin fill pop push reverse shift sort splice unshift"),
  ...selectMethods(Object.prototype, "__defineGetter__ __defineSetter__"),
];
export const WEAK_INSERTERS = [
  ...selectMethods(WeakMap.prototype, "set getOrInsert getOrInsertComputed"),
  ...selectMethods(WeakSet.prototype, "add"),
];
/** Their results can contain built-in functions that have no wrapper. */
export const DESCRIPTOR_READERS = [
  ...selectMethods(Object, "getOwnPropertyDescriptor getOwnPropertyDescriptors"),
  ...selectMethods(Reflect, "getOwnPropertyDescriptor"),
  ...selectMethods(Object.prototype, "__lookupGetter__ __lookupSetter__"),
];
const WRAPPED_FUNCTIONS = [
  ...OBJECT_MUTATORS,
  ...WEAK_INSERTERS,
  ...DESCRIPTOR_READERS,
  ...RECEIVER_MUTATORS,
  Reflect.get,
  Reflect.construct,
  JSON.parse,
].filter((fn) => fn !== undefined) as ((...args: unknown[]) => unknown)[];

/** `getSlots` recognizes their instances by the prototype chain. Babel probes `Reflect.construct` with a Boolean. */
export const CLASSES_WITH_SLOTS =
  "Map Set WeakMap WeakSet Date RegExp ArrayBuffer SharedArrayBuffer Number String BigInt Symbol"
    .split(" ")
    .flatMap((name) => (Reflect.get(globalThis, name) ?? []) as { readonly name: string; readonly prototype: object });

export const isObject = (value: unknown): value is object =>
  typeof value === "function" || (typeof value === "object" && value !== null);

export const isReference = (value: unknown): value is object | symbol => isObject(value) || typeof value === "symbol";

export function collectIntrinsics(): Intrinsics {
  const globals = new Map(PURE_GLOBALS.map((name): [string, unknown] => [name, Reflect.get(globalThis, name)]));
  // A function that is not intrinsic is rejected by its name when it is called. A built-in function can call it unchecked.
  const rejectRandom = (): never => {
    throw recordFatalError("uses Math.random, which cannot be modelled.");
  };
  const random = Object.defineProperty(rejectRandom, "name", { value: "Math.random" });
  globals.set(
    "Math",
    Object.defineProperties({}, { ...Object.getOwnPropertyDescriptors(Math), random: { get: () => random } }),
  );
  const names = new Map<unknown, string>();
  const queue: [string, unknown][] = [
    ...globals,
    ...Object.entries({ ArrayIterator, CollectionIterator, VisibleGenerator, "Date.prototype": Date.prototype }),
  ];
  for (const [name, value] of queue) {
    // The constructor of a date reads the clock.
    if (!isReference(value) || names.has(value) || name === "Date.prototype.constructor") continue;
    names.set(value, name);
    if (!isObject(value)) continue;
    queue.push([`${name}.__proto__`, Object.getPrototypeOf(value)]);
    for (const key of Reflect.ownKeys(value))
      if (key !== "prepareStackTrace")
        queue.push([`${name}.${String(key)}`, Reflect.getOwnPropertyDescriptor(value, key)!.value]);
  }
  const wrappers = new Map<unknown, unknown>();
  const intrinsics = { globals, names, wrappers, hasUntrackedWrites: false };
  for (const fn of WRAPPED_FUNCTIONS) {
    const wrapper = new Proxy(fn, {
      apply(_, receiver, args) {
        intrinsics.hasUntrackedWrites = true;
        return Reflect.apply(fn, receiver, args);
      },
    });
    wrappers.set(fn, wrapper);
    names.set(wrapper, names.get(fn)!);
  }
  return intrinsics;
}
