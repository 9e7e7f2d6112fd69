import { formatSuggestion, Mistake } from "../errors.js";
import { READ_ONLY_VIOLATION } from "../interpreter.js";
import { toModelError } from "../model/model-error.js";
import { PROBED_KEYS } from "../model/stable-container.js";
import { formatPath, plainPrototypes } from "../model/values.js";
import { type ClosureInfo, ExecutionContext, isInStep } from "../runtime/execution-context.js";

interface MissingRead {
  readonly closure: ClosureInfo;
  readonly key: string;
  /** Its stack trace has the source line. */
  readonly error: Mistake;
  readonly isFixedShape: boolean;
}

const SCAN_METHOD_NAMES =
  "every filter find findIndex flatMap forEach includes indexOf join map reduce slice some".split(" ");

/** Node.js itself probes the objects that it prints or compares. */
const NODE_CALLER = /^\s*at (?:.*\()?node:(?!vm)/m;

/**
 * Finds reads of a key that no state has, such as a misspelled field or an index out of range. They return `undefined`,
 * which can make a predicate true everywhere. Only a miss reaches a prototype, so other reads stay fast, with or
 * without proxies. A container may change shape later, so a read is reported only after the search.
 */
export class MissingKeyMonitor {
  private readonly objectPrototype = Object.create(this.createTrap(Object.prototype)) as object;
  /** It repeats the methods of arrays, so that calling one does not go through the trap. */
  private readonly arrayPrototype = Object.create(
    this.createTrap(Array.prototype),
    Object.getOwnPropertyDescriptors(Array.prototype) as unknown as PropertyDescriptorMap,
  ) as object;
  private readonly fixedShapes = new WeakMap<object, { name: string; keyCount: number }>();
  /** How often an effect has added a key to a fixed-shape container. */
  addedKeyCount = 0;
  private readonly reads = new Map<string, MissingRead>();

  /** `isReadOnly` is whether the running closure is a guard or a property. */
  constructor(private readonly isReadOnly: () => boolean) {
    plainPrototypes.add(this.objectPrototype);
    for (const name of SCAN_METHOD_NAMES) Reflect.set(this.arrayPrototype, name, this.createScanMethod(name));
  }

  /** V8's array methods are 10 to 20 times slower with another prototype, so a predicate runs them on a copy. */
  private createScanMethod(name: string): unknown {
    const method = Reflect.get(Array.prototype, name) as (...args: unknown[]) => unknown;
    const { fixedShapes, isReadOnly } = this;
    return function (this: unknown[], ...args: unknown[]): unknown {
      const mayUseArray = typeof args[0] === "function" && args[0].length > 2;
      if (mayUseArray || !fixedShapes.has(this) || !isReadOnly()) return method.apply(this, args);
      const copy = [];
      for (let i = 0; i < this.length; i++) copy.push(this[i]);
      return method.apply(copy, args);
    };
  }

  /** Monitors an array or an object whose keys are the same in every state found so far. */
  monitorFixedShape(container: object, name: string): void {
    Object.setPrototypeOf(container, Array.isArray(container) ? this.arrayPrototype : this.objectPrototype);
    this.fixedShapes.set(container, { name, keyCount: Object.keys(container).length });
  }

  /** Monitors what predicates read from an object inside a container that changes shape. */
  monitorRecord<T extends object>(record: T): T {
    return Object.setPrototypeOf(record, this.objectPrototype) as T;
  }

  /** `occursInState` is whether a string is a key or a value in some state, or otherwise a plausible key of a dictionary. */
  throwFirstError(occursInState: (key: string) => boolean): void {
    const read = this.reads.values().find(({ key, isFixedShape }) => isFixedShape || !occursInState(key));
    if (read) throw toModelError(read.closure, read.error);
  }

  get readCount(): number {
    return this.reads.size;
  }

  /** Forgets all but the first `count` reads. */
  truncateReads(count: number): void {
    for (const id of [...this.reads.keys()].slice(count)) this.reads.delete(id);
  }

  private createTrap(prototype: object): object {
    return new Proxy(Object.create(prototype) as object, {
      get: (target, key, receiver: object) => {
        if (isInStep() && typeof key === "string" && !(key in target) && !PROBED_KEYS.has(key))
          this.recordRead(receiver, key);
        return Reflect.get(target, key, receiver) as unknown;
      },
      set: (target, key, value, receiver: object) => {
        if (isInStep() && this.fixedShapes.has(receiver)) {
          if (this.isReadOnly()) throw new Mistake(READ_ONLY_VIOLATION);
          this.addedKeyCount++;
        }
        return Reflect.set(target, key, value, receiver);
      },
    });
  }

  private recordRead(container: object, key: string): void {
    const { name, keyCount } = this.fixedShapes.get(container) ?? {};
    const id = `${name}\0${key}`;
    if (this.reads.has(id) || (name === undefined && (!this.isReadOnly() || /\d/.test(key)))) return;
    const knownKeys = Object.keys(container);
    // An effect may resize a container and restore its shape before it ends.
    if (knownKeys.length === 0 || knownKeys.length !== (keyCount ?? knownKeys.length)) return;
    const isArray = Array.isArray(container);
    const path =
      name === undefined ? `the field "${key}"` : formatPath(name, [/^-?\d+$/.test(key) ? Number(key) : key]);
    const hint = isArray
      ? `${name} has the indices 0 to ${container.length - 1}. Where an index may be out of range, use .at(index).`
      : `${formatSuggestion(key, knownKeys)} To test for a key, use Object.hasOwn.`;
    const error = new Mistake(`reads ${path}, which no reachable state has, so it is always undefined. ${hint}`);
    const [, firstFrame = ""] = error.stack!.split(/\n.*\bObject\.get\b.*\n/);
    if (!NODE_CALLER.test(firstFrame.split("\n")[0]))
      this.reads.set(id, {
        closure: ExecutionContext.current!.activeClosure!,
        key,
        error,
        isFixedShape: name !== undefined,
      });
  }
}
