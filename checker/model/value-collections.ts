import { Mistake } from "../errors.js";
import { toJson } from "./json.js";
import {
  comparePrimitives,
  type Container,
  copyValue,
  GET_SORTED_KEYS,
  InvalidStateValueError,
  isContainer,
  type Primitive,
  VALUE_KIND,
} from "./values.js";

const MUTATING_METHOD_NAMES = ["add", "set", "delete", "clear", "getOrInsert", "getOrInsertComputed"];

function rejectMutation(): never {
  throw new Mistake("changes a member of a ValueSet or a key of a ValueMap. Delete it and add a changed copy.");
}

function rejectTimestamp(): never {
  throw new InvalidStateValueError("a timestamp", "Store it as a value of a map, or in an array.");
}

function freezeContainer(container: Container): Container {
  if (container instanceof Set || container instanceof Map)
    for (const name of MUTATING_METHOD_NAMES) Object.defineProperty(container, name, { value: rejectMutation });
  return Object.freeze(container) as Container;
}

/** The serialized forms of the copies of `KeyCopy` objects. */
const serializedByCopy = new WeakMap<object, string>();

/** Returns an immutable canonical copy of `key`, and a string that is equal exactly for equal keys. */
function canonicalizeKey<K>(key: K): [copy: K, serialized: string] {
  const copy = copyValue(key, "a member of a ValueSet or a key of a ValueMap", {
    wrap: freezeContainer,
    mapStamp: rejectTimestamp,
  });
  return [copy as K, JSON.stringify(toJson(copy))];
}

function serializeKey(key: object): string {
  return serializedByCopy.get(key) ?? canonicalizeKey(key)[1];
}

/**
 * Given to `add` or `set` as a key, it makes a collection store `copy` without copying it again. Model code gets only
 * `copy`, which is copied like any key, so that no two collections of a state share an object.
 */
export class KeyCopy<K> {
  readonly copy: K;
  readonly serialized: string;

  constructor(key: K) {
    [this.copy, this.serialized] = canonicalizeKey(key);
    if (isContainer(this.copy)) serializedByCopy.set(this.copy, this.serialized);
  }
}

/** Maps each non-primitive key to the one copy of it that a collection stores. */
class KeyTable<K> {
  private readonly copies = new Map<string, K>();

  /** Returns the stored copy of `key`, or `key` itself if there is none. */
  findKey(key: K): K {
    return isContainer(key) ? (this.copies.get(serializeKey(key)) ?? key) : key;
  }

  internKey(key: K): K {
    if (key instanceof KeyCopy) return this.copies.getOrInsert(key.serialized, key.copy as K);
    const [copy, serialized] = canonicalizeKey(key);
    return isContainer(copy) ? this.copies.getOrInsert(serialized, copy) : copy;
  }

  /** Returns what `findKey` returned before the removal. */
  removeKey(key: K): K {
    if (!isContainer(key)) return key;
    const serialized = serializeKey(key);
    const copy = this.copies.get(serialized);
    this.copies.delete(serialized);
    return copy ?? key;
  }

  clear(): void {
    this.copies.clear();
  }

  /** The primitives of `keys` in ascending order, then the stored copies in the order of their serialized forms. */
  sortKeys(keys: Iterable<K>): unknown[] {
    const primitives = [...keys].filter((key) => !isContainer(key)) as Primitive[];
    return [
      ...primitives.sort(comparePrimitives),
      ...[...this.copies.keys()].sort().map((key) => this.copies.get(key)),
    ];
  }
}

const toValueSet = <T>(other: ReadonlySetLike<T>): ValueSet<T> => new ValueSet(Iterator.from(other.keys()));

/** A `Set` whose members are compared by value. It stores an immutable copy of each. */
export class ValueSet<T = unknown> extends Set<T> {
  readonly #table = new KeyTable<T>();

  constructor(items?: Iterable<T> | null) {
    super();
    for (const item of items ?? []) this.add(item);
  }

  get [VALUE_KIND](): "ValueSet" {
    return "ValueSet";
  }

  [GET_SORTED_KEYS](): unknown[] {
    return this.#table.sortKeys(this);
  }

  override add(member: T): this {
    return super.add(this.#table.internKey(member));
  }

  override has(member: T): boolean {
    return super.has(this.#table.findKey(member));
  }

  override delete(member: T): boolean {
    return super.delete(this.#table.removeKey(member));
  }

  override clear(): void {
    this.#table.clear();
    super.clear();
  }

  override union<U>(other: ReadonlySetLike<U>): ValueSet<T | U> {
    return new ValueSet<T | U>([...this, ...Iterator.from(other.keys())]);
  }

  override intersection<U>(other: ReadonlySetLike<U>): ValueSet<T & U> {
    const members = toValueSet<unknown>(other);
    return new ValueSet(this.values().filter((member): member is T & U => members.has(member)));
  }

  override difference<U>(other: ReadonlySetLike<U>): ValueSet<T> {
    const members = toValueSet<unknown>(other);
    return new ValueSet(this.values().filter((member) => !members.has(member)));
  }

  override symmetricDifference<U>(other: ReadonlySetLike<U>): ValueSet<T | U> {
    return this.difference(other).union(toValueSet(other).difference(this));
  }

  override isSubsetOf(other: ReadonlySetLike<unknown>): boolean {
    return this.difference(other).size === 0;
  }

  override isSupersetOf(other: ReadonlySetLike<unknown>): boolean {
    return Iterator.from(other.keys()).every((member) => this.has(member as T));
  }

  override isDisjointFrom(other: ReadonlySetLike<unknown>): boolean {
    return this.intersection(other).size === 0;
  }
}

/** A `Map` whose keys are compared by value. It stores an immutable copy of each key. Its values stay mutable. */
export class ValueMap<K = unknown, V = unknown> extends Map<K, V> {
  readonly #table = new KeyTable<K>();

  constructor(entries?: Iterable<readonly [K, V]> | null) {
    super();
    for (const [key, value] of entries ?? []) this.set(key, value);
  }

  static override groupBy<K, T>(items: Iterable<T>, getKey: (item: T, index: number) => K): ValueMap<K, T[]> {
    const groups = new ValueMap<K, T[]>();
    [...items].forEach((item, index) => groups.getOrInsert(getKey(item, index), []).push(item));
    return groups;
  }

  get [VALUE_KIND](): "ValueMap" {
    return "ValueMap";
  }

  [GET_SORTED_KEYS](): unknown[] {
    return this.#table.sortKeys(this.keys());
  }

  override set(key: K, value: V): this {
    return super.set(this.#table.internKey(key), value);
  }

  override get(key: K): V | undefined {
    return super.get(this.#table.findKey(key));
  }

  override has(key: K): boolean {
    return super.has(this.#table.findKey(key));
  }

  override delete(key: K): boolean {
    return super.delete(this.#table.removeKey(key));
  }

  override clear(): void {
    this.#table.clear();
    super.clear();
  }

  override getOrInsert(key: K, value: V): V {
    return this.getOrInsertComputed(key, () => value);
  }

  override getOrInsertComputed(key: K, computeValue: (key: K) => V): V {
    if (!this.has(key)) this.set(key, computeValue(key));
    return this.get(key)!;
  }
}
