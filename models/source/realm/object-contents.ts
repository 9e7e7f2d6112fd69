// Reads everything that distinguishes an object from others. An object with state that cannot be read is rejected.

import { Frame, ScopeIdentity } from "./frame.js";
import { VisibleGenerator, VisibleIterator } from "./iterators.js";
import { PromiseState, Reaction } from "./promise-records.js";
import type { Runtime } from "./runtime.js";
import { getTag, type Tag } from "./hidden-fields.js";

export type WeakCollection = WeakMap<WeakKey, unknown> | WeakSet<WeakKey>;

/** The state of an object that is not in its properties. */
export interface Slots {
  /** Objects of different kinds are never equal. */
  readonly kind: string;
  readonly readValues: () => readonly unknown[];
  /** Whether `readValues` gives the same values from the end of one step until the next `recordWrite`. */
  readonly isConstant?: boolean;
  /** The name of the variable that holds the value at `index`, if it has one. */
  readonly getName?: (index: number) => string | undefined;
  /** "none" if its properties are not state, and "untracked" if they can change without a call of `recordWrite`. */
  readonly properties: "none" | "tracked" | "untracked";
}

/** The built-in classes with an internal slot that one method reads. */
const SLOT_READERS = new Map<unknown, (this: never) => unknown>([
  [Date.prototype, Date.prototype.getTime],
  [RegExp.prototype, RegExp.prototype.toString],
  ...[Number, String, Boolean, BigInt, Symbol].map(({ prototype }) => [prototype, prototype.valueOf] as const),
]);

export const NO_VALUES: readonly unknown[] = [];
const createEmptySlots = (kind: string, properties: Slots["properties"]): Slots => ({
  kind,
  readValues: () => NO_VALUES,
  isConstant: true,
  properties,
});
const SCOPE_SLOTS = createEmptySlots("scope", "none");
const ARRAY_SLOTS = createEmptySlots("array", "tracked");
const OBJECT_SLOTS = createEmptySlots("object", "tracked");
/** Its elements can alias the parameters. */
const ARGUMENTS_SLOTS = createEmptySlots("arguments", "untracked");

const createConstantSlots = (kind: string, values: readonly unknown[]): Slots => ({
  kind,
  readValues: () => values,
  isConstant: true,
  properties: "none",
});

export function getSlots(runtime: Runtime, value: object | symbol): Slots {
  if (typeof value === "symbol") return createConstantSlots("symbol", [value.description, Symbol.keyFor(value)]);
  const tag = getTag(value);
  if (tag) return getClosureSlots(runtime, tag);
  const identity = runtime.hostObjects.get(value);
  if (identity)
    return createConstantSlots(runtime.constructedHostObjects.has(value) ? "constructed" : "host", identity);
  if (typeof value === "function")
    return runtime.reject(`a built-in object with hidden state, which has the method ${value.name}`);
  if (Array.isArray(value)) return ARRAY_SLOTS;
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === ScopeIdentity.prototype) return SCOPE_SLOTS;
  if (prototype === PromiseState.prototype) {
    const state = value as PromiseState;
    return createConstantSlots("promise", [state.outcome, state.value, state.lastReaction]);
  }
  if (prototype === Reaction.prototype) {
    const { onFulfilled, onRejected, target, previous, owner } = value as Reaction;
    return createConstantSlots("reaction", [onFulfilled, onRejected, target, previous, owner]);
  }
  if (prototype === Frame.prototype) return getFrameSlots(value as Frame);
  if (Object.hasOwn(value, "callee") && Object.prototype.toString.call(value) === "[object Arguments]")
    return ARGUMENTS_SLOTS;
  // The prototype of a subclass has no slots.
  if (
    prototype === Object.prototype ||
    Object.getOwnPropertyDescriptor(value, "constructor")?.value?.prototype === value
  )
    return OBJECT_SLOTS;
  return getInstanceSlots(runtime, value);
}

function getClosureSlots({ intrinsics }: Runtime, { code, getCaptures, hasDefaultProperties }: Tag): Slots {
  return {
    kind: code.id,
    readValues: getCaptures,
    isConstant: !code.hasMutableCaptures,
    getName: (index) => code.file && code.captures[index],
    properties: hasDefaultProperties && !intrinsics.hasUntrackedWrites ? "none" : "tracked",
  };
}

function getFrameSlots(frame: Frame): Slots {
  const { code } = frame;
  return {
    kind: "frame",
    isConstant: !code.hasMutableVariables,
    readValues() {
      const variables = frame.getVariables();
      const values = code.sites[frame.siteIndex].liveVariables.map((index) => variables[index]);
      values.push(frame.scope, frame.instance, ...(frame.observations ?? []));
      values.push(code.id, frame.siteIndex);
      return values;
    },
    getName: (index) => code.file && code.variables[code.sites[frame.siteIndex].liveVariables[index]],
    properties: "none",
  };
}

function getInstanceSlots(runtime: Runtime, object: object): Slots {
  if (object instanceof VisibleIterator)
    return {
      kind: "iterator",
      readValues: () => object.listState(),
      isConstant: object instanceof VisibleGenerator,
      properties: "tracked",
    };
  if (object instanceof Map || object instanceof Set) {
    const { forEach } = (object instanceof Map ? Map : Set).prototype;
    const readValues = (): unknown[] => {
      const values: unknown[] = [];
      Reflect.apply(forEach, object, [(value: unknown, key: unknown) => values.push(key, value)]);
      return values;
    };
    return { kind: "entries", readValues, properties: "tracked" };
  }
  if (object instanceof WeakMap || object instanceof WeakSet)
    return { kind: "weak", readValues: () => listPermanentKeys(runtime, object), properties: "tracked" };
  const createSlots = (kind: string, readValues: () => unknown[]): Slots => ({
    kind,
    readValues,
    properties: "untracked",
  });
  if (ArrayBuffer.isView(object))
    return createSlots("view", () => [object.buffer, object.byteOffset, object.byteLength]);
  if (object instanceof ArrayBuffer || object instanceof SharedArrayBuffer)
    return createSlots("bytes", () => [object.maxByteLength, new Uint8Array(object).join()]);
  for (const [owner, readSlot] of SLOT_READERS)
    if (Object.prototype.isPrototypeOf.call(owner, object))
      return createSlots("slot", () => [Reflect.apply(readSlot, object, [])]);
  return object instanceof Error
    ? { kind: "error", readValues: () => [object.stack], properties: "tracked" }
    : OBJECT_SLOTS;
}

/** Ignores a `has` that a subclass overrides. */
export const hasWeakKey = (collection: WeakCollection, key: unknown): boolean =>
  (collection instanceof WeakMap ? WeakMap : WeakSet).prototype.has.call(collection, key as WeakKey);

export const getWeakValue = (collection: WeakCollection, key: unknown): unknown =>
  collection instanceof WeakMap && WeakMap.prototype.get.call(collection, key as WeakKey);

/** A key such as a shared array or a built-in object is reachable even if no traversed object refers to it. */
function listPermanentKeys(runtime: Runtime, collection: WeakCollection): unknown[] {
  const { hostObjects, constructedHostObjects, intrinsics } = runtime;
  const values = [];
  for (const key of hostObjects.keys())
    if (hasWeakKey(collection, key) && !constructedHostObjects.has(key)) values.push(key);
  if (intrinsics.hasUntrackedWrites)
    for (const key of intrinsics.names.keys())
      if (hasWeakKey(collection, key)) values.push(key, getWeakValue(collection, key));
  return values;
}

/** The number of values that `readProperties` lists before the first property, and for each property. */
export const [HEADER_LENGTH, PROPERTY_LENGTH] = [2, 3];
export const ENUMERABLE = 1;
const [CONFIGURABLE, WRITABLE, GETTER, SETTER] = [2, 4, 8, 16];

/** Lists the prototype and the extensibility, and then the key, the attributes and the value of each property. */
export function readProperties(object: object): unknown[] {
  const values: unknown[] = [Object.getPrototypeOf(object), Object.isExtensible(object)];
  const keys = Reflect.ownKeys(object);
  for (let i = ArrayBuffer.isView(object) ? (object as Uint8Array).length : 0; i < keys.length; i++) {
    const key = keys[i];
    // The engine adds these.
    if (typeof object === "function" && (key === "arguments" || key === "caller")) continue;
    const descriptor = Reflect.getOwnPropertyDescriptor(object, key)!;
    const attributes = (descriptor.enumerable ? ENUMERABLE : 0) | (descriptor.configurable ? CONFIGURABLE : 0);
    if (descriptor.writable !== undefined)
      values.push(key, attributes | (descriptor.writable ? WRITABLE : 0), descriptor.value);
    // These have built-in accessors: the stack of an error, and `arguments.callee` in strict code.
    else if (key === "stack" && !getTag(descriptor.get)) values.push(key, attributes, Reflect.get(object, key));
    else if (key !== "callee" || getTag(descriptor.get))
      values.push(key, attributes | GETTER, descriptor.get, key, SETTER, descriptor.set);
  }
  return values;
}
