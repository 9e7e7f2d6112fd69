import { isPrimitive, type Primitive } from "../model/values.js";
import type { Reads } from "./rule.js";

/** The operations that a run applied to an array of primitives or to a Set, with their arguments and results. */
export interface QueueLog {
  /** Everything but the elements. */
  operations: string;
  readonly elements: Primitive[];
}

/** The array methods that use an element only to store it, return it or compare it for equality, by their arguments. */
const ELEMENT_METHODS = new Set<string | symbol>(["includes", "indexOf", "push", "unshift"]);
const INDEX_METHODS = new Set<string | symbol>(["at", "pop", "shift", "splice"]);
const MEMBER_METHODS = new Set<string | symbol>(["add", "delete", "has"]);

type LoggedCollection = Primitive[] | Set<Primitive>;

function isLoggedCall(method: string | symbol, args: unknown[]): args is Primitive[] {
  return ELEMENT_METHODS.has(method)
    ? args.length === 1 && isPrimitive(args[0])
    : args.length <= 2 && args.every(Number.isInteger);
}

/**
 * Everything on which one run of a closure depended. It is finer than `Reads`: the closure has the same result in every
 * state that has the same values in `cells`, the same `answers`, and queues on which the operations have the same results.
 */
export class AccessTrace {
  /** The cells whose whole value the run may have used. */
  readonly cells = new Set<number>();
  /** By cell. A log is void if its cell is in `cells`. */
  readonly queues = new Map<number, QueueLog>();
  /** By index into the system's `observations`. */
  readonly answers = new Map<number, unknown>();
  /** The reads of the same run, for a `Rule`. */
  reads!: Reads;
  /** Whether model code has received the proxy of a Set, which some built-in functions reject. */
  hasSetProxy = false;
  /** Whether it has asked for the type of one. Deep equality functions do, and then mistake it for another kind of object. */
  hasInspectedSetProxy = false;
  private readonly proxies = new Map<unknown, object>();
  private logsQueues = true;
  private runCount = 0;

  constructor(
    /** Whether a cell's operations may be logged in place of its value. */
    private readonly isQueue: (cell: number) => boolean,
    /** Whether an observation's answer is recorded in place of its reads. */
    readonly isOpaque: (observationIndex: number) => boolean,
    /** Are read before the closure runs, as if by it. */
    readonly extraCells: readonly number[] = [],
    readonly extraObservations: readonly number[] = [],
  ) {}

  /** Returns a proxy that logs the operations on the value of `cell`, or undefined if the value must be read whole. */
  wrapQueue(cell: number, value: unknown): object | undefined {
    const isLoggable = Array.isArray(value)
      ? value.every(isPrimitive)
      : value instanceof Set && value.constructor === Set;
    if (isLoggable && !this.proxies.has(value) && this.logsQueues && !this.cells.has(cell) && this.isQueue(cell))
      this.proxies.set(value, this.createProxy(cell, value as LoggedCollection));
    return this.proxies.get(value);
  }

  /** `cell` is undefined if a container of cells is replaced. The log of a queue that is replaced no longer describes it. */
  recordAssignment(cell: number | undefined): void {
    if (cell === undefined) this.discardQueueLogs();
    else if (this.queues.has(cell)) this.cells.add(cell);
  }

  /** An effect with choices runs once for each outcome, and a log describes only one run. */
  endRun(): void {
    if (++this.runCount > 1) this.discardQueueLogs();
  }

  private discardQueueLogs(): void {
    this.logsQueues = false;
    for (const cell of this.queues.keys()) this.cells.add(cell);
  }

  private createProxy(cell: number, queue: LoggedCollection): object {
    this.hasSetProxy ||= queue instanceof Set;
    const log = this.queues.getOrInsert(cell, { operations: "", elements: [] });
    const record = <T>(operation: string, result: T, elements: unknown[]): T => {
      const defined = elements.filter((element) => element !== undefined);
      log.operations += `${operation}:${defined.length};`;
      if (defined.every(isPrimitive)) log.elements.push(...defined);
      else this.cells.add(cell);
      return result;
    };
    const readWhole =
      <Args extends unknown[], T>(trap: (...args: Args) => T) =>
      (...args: Args): T => (this.cells.add(cell), trap(...args));
    const wrapMethod = (name: string, method: (...args: unknown[]) => unknown) =>
      function (this: unknown, ...args: unknown[]): unknown {
        if (this !== proxy || !isLoggedCall(name, args)) return Reflect.apply(method, this, args);
        const result = Reflect.apply(method, queue, args);
        if (ELEMENT_METHODS.has(name)) return record(`${name}=${String(result)}`, result, args);
        return record(`${name}(${args.join()})`, result, name === "splice" ? (result as unknown[]) : [result]);
      };
    const readArray = (array: Primitive[], key: string | symbol): unknown => {
      const value: unknown = Reflect.get(array, key);
      if (key === "length") return record(`length=${array.length}`, value, []);
      if (typeof key === "string" && /^\d+$/.test(key)) return record(`[${key}]`, value, [value]);
      if (ELEMENT_METHODS.has(key) || INDEX_METHODS.has(key)) return wrapMethod(key as string, value as () => unknown);
      return readWhole(() => value)();
    };
    const readSet = (set: Set<Primitive>, key: string | symbol): unknown => {
      const value: unknown = Reflect.get(set, key);
      if (key === "size") return record(`size=${set.size}`, value, []);
      this.hasInspectedSetProxy ||= key === Symbol.toStringTag;
      if (typeof value !== "function" || key === "constructor") return readWhole(() => value)();
      return (...args: unknown[]): unknown => {
        const result: unknown = Reflect.apply(value, set, args);
        if (MEMBER_METHODS.has(key) && isPrimitive(args[0]))
          record(`${String(key)}=${result === true}`, result, [args[0]]);
        else this.cells.add(cell);
        return result === set ? proxy : result;
      };
    };
    const proxy: LoggedCollection = new Proxy(queue, {
      get: (_, key) => (queue instanceof Set ? readSet(queue, key) : readArray(queue, key)),
      set: readWhole((_, key, value) => Reflect.set(queue, key, value)),
      has: readWhole(Reflect.has),
      ownKeys: readWhole(Reflect.ownKeys),
      getOwnPropertyDescriptor: readWhole(Reflect.getOwnPropertyDescriptor),
      defineProperty: readWhole(Reflect.defineProperty),
      deleteProperty: readWhole(Reflect.deleteProperty),
    });
    return proxy;
  }
}
