import { LimitReachedError, Mistake } from "../errors.js";
import { Stamp, START_STAMP_MISUSE } from "./stamp.js";

export type Primitive = number | string | boolean | null;
export type Fields = { [key: string]: Value };
export type Container = Value[] | Set<Primitive> | Map<Primitive, Value> | Fields;
export type Value = Primitive | Stamp | Container;
export type ValueKind = "primitive" | "stamp" | "array" | "set" | "map" | "ValueSet" | "ValueMap" | "object";

/** A getter on the prototypes of `ValueSet` and `ValueMap`. It returns their `ValueKind`. */
export const VALUE_KIND = Symbol("valueKind");
/** The method of `ValueSet` and `ValueMap` that returns their keys in canonical order. The keys may be containers. */
export const GET_SORTED_KEYS = Symbol("getSortedKeys");

export const VALUE_LIMITS = {
  /** Levels of containers in one variable. */
  maxDepth: 64,
  /** Values in one state. */
  maxStateValues: 100_000,
  /** Values in a container that changes shape, and characters in a string. */
  maxCellSize: 10_000,
};

/** The prototypes of plain objects. Live state adds prototypes that detect misspelled variables. */
export const plainPrototypes = new WeakSet<object>([Object.prototype]);

/** A value that state cannot hold. */
export class InvalidStateValueError extends Mistake {
  constructor(
    readonly valueDescription: string,
    readonly hint: string,
    location = "the state",
  ) {
    super(`leaves ${valueDescription} in ${location}. ${hint}`);
  }
}

/** Throws an `InvalidStateValueError` for a value that state cannot hold. */
export function getValueKind(value: unknown): ValueKind {
  if (typeof value === "object") {
    if (value === null) return "primitive";
    if (Array.isArray(value)) return "array";
    const prototype = Object.getPrototypeOf(value) as object | null;
    if (prototype === Object.prototype || prototype === null) return "object";
    if (prototype === Set.prototype) return "set";
    if (prototype === Map.prototype) return "map";
    if (Stamp.is(value)) return "stamp";
    if (plainPrototypes.has(prototype)) return "object";
    if (Object.hasOwn(prototype, VALUE_KIND)) return (prototype as { [VALUE_KIND]: ValueKind })[VALUE_KIND];
    throw new InvalidStateValueError(`an instance of ${value.constructor.name}`, "Store its data as a plain object.");
  }
  if (typeof value === "string" || typeof value === "boolean") return "primitive";
  if (typeof value === "number") {
    if (Number.isNaN(value))
      throw new InvalidStateValueError("NaN", "Initialize every number before using it in arithmetic.");
    return "primitive";
  }
  if (value === undefined)
    throw new InvalidStateValueError("undefined", 'Write null for "no value", as in `queue.shift() ?? null`.');
  throw new InvalidStateValueError(`a ${typeof value}`, "Store a name or a number that identifies it.");
}

/** Whether a value is a primitive that state can hold. */
export function isPrimitive(value: unknown): value is Primitive {
  return (
    value === null ||
    typeof value === "string" ||
    typeof value === "boolean" ||
    (typeof value === "number" && !Number.isNaN(value))
  );
}

export function isContainer(value: unknown): value is Container {
  return typeof value === "object" && value !== null && !Stamp.is(value);
}

const getTypeRank = (value: Primitive): number =>
  typeof value === "string" ? 3 : typeof value === "number" ? 1 : value === null ? 2 : 0;

/** Ascending order: booleans, numbers, null, strings. */
export function comparePrimitives(a: Primitive, b: Primitive): number {
  return getTypeRank(a) - getTypeRank(b) || (a! < b! ? -1 : a! > b! ? 1 : 0);
}

export function rejectCollectionProperties(collection: object): void {
  for (const key in collection)
    throw new InvalidStateValueError(
      `the property "${key}" on a Set or Map`,
      "Write map.set(key, value) or set.add(member).",
    );
}

/** The members of a Set, or the keys of a Map or an object, in ascending order. */
export function getSortedKeys(container: Exclude<Container, Value[]>): Primitive[] {
  const isCollection = container instanceof Set || container instanceof Map;
  if (isCollection) rejectCollectionProperties(container);
  if (isCollection && GET_SORTED_KEYS in container) return (container[GET_SORTED_KEYS] as () => Primitive[])();
  const keys: Primitive[] = isCollection ? [...container.keys()] : Object.keys(container);
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i];
    if (getValueKind(key) !== "primitive")
      throw new InvalidStateValueError(
        "an object as a member of a Set or a key of a Map",
        "Use a ValueSet or a ValueMap, which compare objects by value.",
      );
    if (!isCollection && key === "__proto__") throw new InvalidStateValueError('the key "__proto__"', "Use a Map.");
    // Insertion sort: all keys are already in order, except those that this step added.
    let j = i;
    for (; j > 0 && comparePrimitives(keys[j - 1], key) > 0; j--) keys[j] = keys[j - 1];
    keys[j] = key;
  }
  return keys;
}

/** Whether an array without holes has keys that are not indices. */
export function hasNonIndexKeys(array: readonly unknown[]): boolean {
  return Object.values(array).length !== array.length;
}

/** Rejects a sparse array, or one with keys that are not indices. */
export function validateDenseArray(array: readonly unknown[]): void {
  if (!hasNonIndexKeys(array) && !array.includes(undefined)) return;
  const keys = Object.keys(array);
  const unknownKey = keys.find((key) => !/^(0|[1-9]\d*)$/.test(key));
  if (unknownKey !== undefined)
    throw new InvalidStateValueError(`an item at index ${unknownKey}`, "An index must be a non-negative integer.");
  if (keys.length < array.length)
    throw new InvalidStateValueError("a hole", "Append with push(), or fill the array first.");
}

export function formatPath(name: string, path: readonly Primitive[]): string {
  const formatKey = (key: Primitive): string =>
    typeof key === "string" && /^[\p{L}_$][\p{L}\d_$]*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return name + path.map(formatKey).join("");
}

export interface CopyOptions {
  /** Replaces each new container, innermost first. */
  wrap?: (container: Container) => Container;
  /** Replaces each timestamp. */
  mapStamp?: (mapStamp: Stamp) => Stamp;
}

function validateStamp(mapStamp: Stamp): Stamp {
  if (mapStamp === Stamp.start) throw new InvalidStateValueError(START_STAMP_MISUSE, "");
  return mapStamp;
}

/** Returns a validated deep copy in canonical form: sorted keys, no aliases, and 0 for -0. Errors report `name`. */
export function copyValue(
  original: unknown,
  name: string,
  { wrap, mapStamp = validateStamp }: CopyOptions = {},
): Value {
  const path: Primitive[] = [];
  const ancestors: unknown[] = [];
  let valueCount = 0;
  const copyChild = (key: Primitive, value: unknown): Value => {
    path.push(key);
    const result = visit(value);
    path.pop();
    return result;
  };
  const copyContainer = (value: Container): Container => {
    if (Array.isArray(value)) {
      validateDenseArray(value);
      return Array.from(value, (item, i) => copyChild(i, item));
    }
    const keys = getSortedKeys(value);
    if (value instanceof Set) return new (value.constructor as SetConstructor)(keys);
    if (value instanceof Map)
      return new (value.constructor as MapConstructor)(keys.map((key) => [key, copyChild(key, value.get(key))]));
    const fields: Fields = {};
    for (const key of keys as string[]) {
      if (!("value" in Object.getOwnPropertyDescriptor(value, key)!))
        throw new InvalidStateValueError(`the getter ${key}`, "Write it as a function outside the state.");
      fields[key] = copyChild(key, value[key]);
    }
    return fields;
  };
  const visit = (value: unknown): Value => {
    const kind = getValueKind(value);
    if (++valueCount > VALUE_LIMITS.maxStateValues)
      throw createSizeError(name, `more than ${VALUE_LIMITS.maxStateValues} values`);
    if (kind === "primitive") return value === 0 ? 0 : (value as Primitive);
    if (kind === "stamp") return mapStamp(value as Stamp);
    if (ancestors.includes(value))
      throw new InvalidStateValueError("an object that contains itself", "Refer to it by an index.");
    if (ancestors.push(value) > VALUE_LIMITS.maxDepth + 1)
      throw createSizeError(name, `more than ${VALUE_LIMITS.maxDepth} levels`);
    const result = copyContainer(value as Container);
    ancestors.pop();
    return wrap ? wrap(result) : result;
  };
  try {
    return visit(original);
  } catch (error) {
    if (!(error instanceof InvalidStateValueError)) throw error;
    throw new InvalidStateValueError(
      error.valueDescription,
      error.hint,
      formatPath(name, path).replace(/^\./, "") || "the state",
    );
  }
}

export function createSizeError(name: string, description: string): LimitReachedError {
  return new LimitReachedError(
    "size",
    `${name || "the state"} holds ${description}, which exceeds the limit for one state`,
  );
}

/** Empties a container in place. */
export function clearContainer(container: Container): void {
  if (Array.isArray(container)) container.length = 0;
  else if (container instanceof Set || container instanceof Map) container.clear();
  else for (const key of Object.keys(container)) delete container[key];
}

/** The children of a container, by key. A Set has none. */
export function getChildEntries(container: Container): Iterable<[Primitive, Value]> {
  if (container instanceof Set) return [];
  return Array.isArray(container) || container instanceof Map ? container.entries() : Object.entries(container);
}

export function setChild(container: Container, key: Primitive, value: Value): void {
  if (container instanceof Map) container.set(key, value);
  else (container as Fields)[key as string] = value;
}
