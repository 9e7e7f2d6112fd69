import { Mistake } from "../errors.js";
import { READ_ONLY_VIOLATION } from "../interpreter.js";
import type { ClosureRunner } from "../model/closure-runner.js";
import type { StableContainer } from "../model/stable-container.js";
import type { Container } from "../model/values.js";
import { createNonTerminationError } from "../runtime/coroutine.js";
import type { AccessTrace } from "./access-trace.js";
import type { CellReader } from "./collections/split-collection.js";
import type { StateTreeNode } from "./state-view.js";

const MAX_ACCESSES = 20_000_000;

/** The part of `AccessTracker` that proxies report to. */
export interface AccessRecorder extends CellReader {
  readonly isBuilding: boolean;
  readonly runner: ClosureRunner;
  readonly runId: number;
  readonly trace?: AccessTrace;
  accessCount: number;
  markRetained(value: unknown): void;
  wrapStoredValue(value: unknown): unknown;
  readTracedQueue(node: StateTreeNode | undefined): object | undefined;
  recordCellRead(node: StateTreeNode): void;
  recordRetainedRead(node: StateTreeNode, container: StableContainer): void;
  recordCollectionAccess(node: StateTreeNode, key: string | symbol | undefined, isWrite: boolean): void;
  recordAssignment(parent: StateTreeNode, child: StateTreeNode | undefined, isOverwrite: boolean): void;
}

/** The proxy handler of one container of the initial state. */
export class TrackingProxyHandler implements ProxyHandler<Container> {
  /** The split node that is this container, or the cell that is or contains it. Undefined during `build`. */
  node?: StateTreeNode;
  container?: StableContainer;
  /** Whether `build` accessed the container, and so may have retained a reference to it. */
  isRetained = false;

  constructor(
    private readonly tracker: AccessRecorder,
    readonly raw: Container,
  ) {}

  private recordRead(key?: string | symbol): void {
    const { node, tracker } = this;
    if (!node) return;
    if (++tracker.accessCount > MAX_ACCESSES) throw createNonTerminationError(tracker.runner.context.activeClosure!);
    if (node.collection) tracker.recordCollectionAccess(node, key, false);
    else if (node.cell >= 0) tracker.recordRetainedRead(node, this.container!);
    else if (key !== undefined) {
      const child = node.childByKey.get(key);
      if (child && child.cell >= 0 && child.lastAssignRunId !== tracker.runId) tracker.recordCellRead(child);
    }
  }

  private recordWrite(key: string | symbol, isOverwrite: boolean): void {
    const { node, tracker } = this;
    if (!node) return;
    this.recordRead();
    if (tracker.runner.mode !== "effect") throw new Mistake(READ_ONLY_VIOLATION);
    if (node.collection) tracker.recordCollectionAccess(node, key, true);
    else if (node.cell < 0) tracker.recordAssignment(node, node.childByKey.get(key), isOverwrite);
  }

  get(raw: Container, key: string | symbol): unknown {
    const queue = this.tracker.trace && this.node && this.tracker.readTracedQueue(this.node.childByKey.get(key));
    if (queue) {
      this.tracker.accessCount++;
      return queue;
    }
    this.recordRead(key);
    const method = this.node?.collection?.wrapMethod(raw, this.container!.handle, key, this.tracker);
    if (method) return method;
    const value = (raw as Record<string | symbol, unknown>)[key];
    if (typeof value === "function" && key !== "constructor" && (raw instanceof Set || raw instanceof Map))
      return (...args: unknown[]) => this.callMethod(value as () => unknown, key, args);
    if (this.tracker.isBuilding) this.tracker.markRetained(value);
    return value;
  }

  /** The methods of a Set or Map require the target as their receiver, not the proxy. `build` may have retained `method`. */
  private callMethod(method: () => unknown, key: string | symbol, args: unknown[]): unknown {
    const { raw, tracker } = this;
    this.recordRead();
    const reportingMethod = this.node?.collection?.wrapMethod(raw, this.container!.handle, key, tracker);
    if (typeof reportingMethod === "function") return Reflect.apply(reportingMethod, raw, args);
    if (tracker.isBuilding && raw instanceof Map) {
      if (key === "set") args[1] = tracker.wrapStoredValue(args[1]);
      for (const value of [...raw.values(), args[1]]) tracker.markRetained(value);
    }
    return Reflect.apply(method, raw, args);
  }

  set(raw: Container, key: string | symbol, value: unknown): boolean {
    this.recordWrite(key, true);
    // Truncating an array deletes the items beyond the new length.
    if (key === "length" && Array.isArray(raw))
      for (let i = Number(value); i < raw.length; i++) this.recordWrite(String(i), false);
    (raw as Record<string | symbol, unknown>)[key] = this.tracker.isBuilding
      ? this.tracker.wrapStoredValue(value)
      : value;
    return true;
  }

  has(raw: Container, key: string | symbol): boolean {
    this.recordRead();
    return key in raw;
  }

  ownKeys(raw: Container): (string | symbol)[] {
    this.recordRead();
    return Reflect.ownKeys(raw);
  }

  getOwnPropertyDescriptor(raw: Container, key: string | symbol): PropertyDescriptor | undefined {
    this.recordRead(key);
    const descriptor = Reflect.getOwnPropertyDescriptor(raw, key);
    if (this.tracker.isBuilding) this.tracker.markRetained(descriptor?.value);
    return descriptor;
  }

  deleteProperty(raw: Container, key: string | symbol): boolean {
    this.recordWrite(key, false);
    return Reflect.deleteProperty(raw, key);
  }

  defineProperty(): never {
    throw new Mistake("defines a property on the state. Assign to it.");
  }

  preventExtensions(): never {
    throw new Mistake("freezes part of the state. Freeze a copy.");
  }
}
