import type { Primitive } from "../../../checker/model/values.js";
import { LockInstance, type LockSource } from "../lock-instance.js";
import { CLOCK_JUMP_MS } from "../realm/event-loop.js";
import type { Location } from "../realm/frame.js";
import type { Roots } from "../realm/heap-encoder.js";
import type { Runtime } from "../realm/runtime.js";
import { createAtomics, type PendingWait } from "./atomics.js";
import { CLOCK_JUMP, type Operation, type ThreadEvent, type ThreadLabel } from "./operation.js";
import type { SharedLayout } from "./shared-layout.js";
import { SharedViews } from "./shared-views.js";

/** Where a thread has stopped. */
export interface ThreadSnapshot {
  readonly runtime: Runtime;
  readonly roots: Roots;
  /** The start of the state's name. */
  readonly prefix: string;
  readonly label: ThreadLabel;
  /** What the last input has caused. */
  readonly output: readonly ThreadEvent[];
}

interface ThreadOptions {
  /** Whether the thread may read its `threadId`. Its index is then part of every state. */
  readonly usesThreadId: boolean;
  readonly clockOffset?: number;
}

const SUSPEND_SIGNAL = new Error("The thread is suspended until its next operation.");

/** Runs one thread on a list of inputs: its index, and then the result of each operation. */
export class ThreadExecution {
  private readonly instance: LockInstance;
  private readonly views: SharedViews;
  private readonly pendingWait: PendingWait = { resolve: undefined, timeout: undefined };
  private cursor = 1;
  /** Whether the thread has passed through a state that does not include its index. */
  private hasOmittedIndex = false;
  private events: ThreadEvent[] = [];
  private lock: unknown;
  /** The call of `attach`, `acquire` or `release` that is running, or the last one. */
  private call: { readonly methodName: string; hasReturned: boolean; value?: unknown } = {
    methodName: "",
    hasReturned: false,
  };
  /** Where the thread last waited. Its stack is empty while it awaits. */
  private waitLocation?: Location;
  private onSuspend = (_snapshot: ThreadSnapshot): void => {};

  constructor(
    source: LockSource,
    private readonly layout: SharedLayout,
    private readonly inputs: readonly Primitive[],
    private readonly options: ThreadOptions,
  ) {
    const perform = (operation: Operation): Primitive => this.perform(operation);
    this.instance = new LockInstance(source, {
      isWorker: true,
      getThreadId: () =>
        options.usesThreadId
          ? (inputs[0] as number) + 1
          : this.instance.realm.reject("threadId under a computed name, or in a module that is loaded after attach"),
      createAtomics: (realm) => createAtomics(realm, this.views, perform, this.pendingWait),
      createView: (type, args, newTarget) => this.views.createView(type, args, newTarget),
    });
    this.instance.realm.loop.startTime += options.clockOffset ?? 0;
    this.instance.onDoorway = () => this.events.push("doorway");
    this.views = new SharedViews(this.instance.realm, layout, perform);
  }

  /** `inspect` runs at the first operation that has no result, while the thread's calls are still on the stack. */
  run<T>(inspect: (snapshot: ThreadSnapshot) => T): T {
    const { realm } = this.instance;
    let result: T;
    this.onSuspend = (snapshot) => {
      try {
        result = inspect(snapshot);
      } catch (error) {
        realm.halt(error as Error);
      }
    };
    try {
      realm.run(() => this.runThread());
    } catch (error) {
      if (error !== SUSPEND_SIGNAL) throw error;
    }
    return result!;
  }

  private runThread(): never {
    const { instance } = this;
    const [index] = this.inputs;
    instance.evaluate();
    const shared = this.views.getValue(this.layout.root);
    this.lock = instance.code.attach ? this.runMethod("attach", shared, index) : shared;
    for (;;) {
      this.call = { methodName: "", hasReturned: false };
      this.perform({ kind: "remainder" });
      const handle = this.runMethod("acquire", this.lock, index);
      this.events.push(handle === false ? "abandoned" : "granted");
      if (handle === false) continue;
      this.call = {
        methodName: "",
        hasReturned: false,
        value: instance.usesArgument("release", 2) ? handle : undefined,
      };
      this.perform({ kind: "critical" });
      this.runMethod("release", this.lock, index, handle);
      this.events.push("released");
    }
  }

  /** Calls a method of the lock, and runs the thread's event loop until its result has settled. */
  private runMethod(methodName: string, ...args: unknown[]): unknown {
    const { instance, pendingWait } = this;
    const { realm } = instance;
    const { loop } = realm;
    if (this.hasOmittedIndex && this.usesIndex())
      realm.reject("a replacement of acquire or release that reads i, although the original does not");
    this.call = { methodName, hasReturned: false };
    instance.awaitResult(
      methodName,
      instance.callMethod(methodName, ...args),
      (value) => (this.call = { methodName, hasReturned: true, value }),
    );
    for (;;) {
      const [queue] = loop.listReadyQueues();
      loop.throwUnhandledRejection();
      // Jobs run within one step, so the timer or the wait could never end between two immediates.
      if (queue === "immediates" && (pendingWait.resolve || loop.timers.length > 0))
        realm.reject("setImmediate in a thread while a timer or an Atomics.waitAsync is pending");
      if (queue) loop.runJob(queue);
      else if (this.call.hasReturned) break;
      else this.awaitEvent();
    }
    if (pendingWait.resolve || loop.timers.length > 0)
      realm.reject(
        `a timer or an Atomics.waitAsync that is still pending when ${methodName} has returned`,
        "",
        this.waitLocation ?? realm.lastLocation,
      );
    return this.call.value;
  }

  private awaitEvent(): void {
    const { realm } = this.instance;
    const { resolve, timeout = Infinity } = this.pendingWait;
    const result = this.perform({
      kind: "sleep",
      isWaiting: resolve !== undefined,
      hasTimeout: timeout < Infinity,
      timers: realm.loop.listReadyTimers(),
    });
    if (typeof result === "number") return realm.loop.fireTimer(result);
    if (result === "timed-out") realm.loop.advanceClock(timeout);
    Object.assign(this.pendingWait, { resolve: undefined, timeout: undefined });
    realm.call(resolve, undefined, [result]);
  }

  private perform(operation: Operation): Primitive {
    const { realm } = this.instance;
    if (this.call.hasReturned)
      realm.reject(`shared data in a job that runs after ${this.call.methodName} has returned`);
    if (operation.kind === "wait") this.waitLocation = realm.location;
    if (this.cursor === this.inputs.length) {
      this.onSuspend(this.takeSnapshot(operation));
      realm.halt(SUSPEND_SIGNAL);
    }
    this.hasOmittedIndex ||= !this.usesIndex();
    const input = this.inputs[this.cursor++];
    this.events = [];
    realm.beginStep();
    realm.stack.at(-1)?.observe(input);
    if (input !== CLOCK_JUMP) return input;
    realm.loop.advanceClock(CLOCK_JUMP_MS);
    return this.perform(operation);
  }

  /** Threads that ignore their index have the same states, so symmetry applies. */
  private usesIndex(): boolean {
    const { instance, options } = this;
    return options.usesThreadId || instance.usesArgument("acquire", 1) || instance.usesArgument("release", 1);
  }

  private takeSnapshot(operation: Operation): ThreadSnapshot {
    const { instance, call, pendingWait } = this;
    const { realm, code } = instance;
    const location = realm.location ?? (pendingWait.resolve ? this.waitLocation : undefined);
    return {
      runtime: realm,
      roots: realm.listRoots(this.lock, code, [
        JSON.stringify(operation),
        call,
        pendingWait,
        this.usesIndex() && this.inputs[0],
      ]),
      prefix: location ? `${location.functionName}:${location.line}` : operation.kind,
      label: { operation, location, readsClock: realm.loop.time !== undefined },
      output: this.events,
    };
  }
}
