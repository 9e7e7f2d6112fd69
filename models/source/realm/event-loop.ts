import { PromiseState, Reaction } from "./promise-records.js";
import type { Runtime } from "./runtime.js";

/** The value of `Date.now()` at the start. */
const START_TIME = 1_000_000_000_000;
/** Longer than the delay of any timer. */
export const CLOCK_JUMP_MS = 2 ** 31;

export interface Job {
  readonly callback: unknown;
  readonly args: unknown[];
  /** The index of the user on whose behalf it runs. */
  readonly owner: number;
}

export interface Timer extends Job {
  readonly delay: number;
  /** The time until it expires. It decreases only once the clock has been read. */
  remaining: number;
  /** Whether it is the timeout of `Atomics.waitAsync`, which is not ordered with other timers. */
  readonly isWait: boolean;
  /** The pending timers that fire before it, however long the event loop is blocked. */
  predecessors: readonly Timer[];
}

/** "wakeUps" has the task that resolves the promises of `Atomics.waitAsync`. */
export type QueueName = "ticks" | "microtasks" | "immediates" | "wakeUps";

/** The queues, timers and clock of one realm. */
export class EventLoop {
  readonly queues: Record<QueueName, Job[]> = { ticks: [], microtasks: [], immediates: [], wakeUps: [] };
  readonly timers: Timer[] = [];
  /** The reasons of rejected promises that have no handler, by promise. */
  readonly unhandledRejections = new Map<unknown, unknown>();
  /** The owner of new jobs. */
  owner = 0;
  startTime = START_TIME;
  /** Undefined until it is first read, so that a lock that ignores the time has no clock in its state. */
  time?: number;
  /** The queue that is being drained. It is tracked once `process.nextTick` has been called. */
  private phase?: "ticks" | "microtasks";
  private usesTicks = false;
  /** The delay of the timer whose callback or microtasks are running. */
  private firingDelay?: number;

  constructor(private readonly runtime: Runtime) {}

  /** The values that determine its future, other than `time`. */
  listState(): unknown[] {
    const { queues, timers, unhandledRejections, phase, usesTicks, firingDelay } = this;
    const values: unknown[] = [unhandledRejections, phase, usesTicks, firingDelay];
    // Lock code can refer to an immediate or a timer, but not to another job.
    for (const jobs of [queues.immediates, queues.wakeUps, timers]) values.push(jobs.length, ...jobs);
    values.push(queues.ticks.length, queues.microtasks.length);
    for (const { callback, args, owner } of [...queues.ticks, ...queues.microtasks])
      values.push(callback, owner, args.length, ...args);
    return values;
  }

  /** The functions that the prelude calls. */
  createInterface() {
    const functions = {
      enqueue: (queue: QueueName, callback: unknown, args: unknown[], owner = this.owner): Job => {
        const job = { callback, args, owner };
        this.usesTicks ||= queue === "ticks";
        this.queues[queue].push(job);
        return job;
      },
      addTimer: (callback: unknown, delay: number): Job => this.addTimer(callback, delay),
      addWaitTimer: (callback: unknown, delay: number): Job => this.pushTimer(callback, delay, true, []),
      advanceClock: (duration: number): void => this.advanceClock(duration),
      cancel: (job: Job | undefined): void => {
        const { immediates } = this.queues;
        if (immediates.includes(job!)) immediates.splice(immediates.indexOf(job!), 1);
        else if (this.timers.includes(job as Timer)) this.removeTimer(job as Timer);
      },
      createPromiseState: (): PromiseState => new PromiseState(),
      createReaction: (onFulfilled: unknown, onRejected: unknown, target: Reaction["target"], previous?: Reaction) =>
        new Reaction(onFulfilled, onRejected, target, previous, this.owner),
      getOwner: (): number => this.owner,
      getTime: (): number => (this.time ??= this.startTime),
      createDate: (args: unknown[]): object => Reflect.construct(Date.prototype.constructor, args) as object,
      markUnhandled: (promise: unknown, reason: unknown): void => void this.unhandledRejections.set(promise, reason),
      markHandled: (promise: unknown): void => void this.unhandledRejections.delete(promise),
      reject: (description: string): never => this.runtime.reject(description),
    };
    for (const [name, fn] of Object.entries(functions)) this.runtime.tagHostFunction(name, fn);
    this.runtime.hostObjects.set(functions, ["loop"]);
    return functions;
  }

  /** The queues whose first job can run next. There are two if Node.js could run either. */
  listReadyQueues(): QueueName[] {
    const names = (["ticks", "microtasks"] as const).filter((name) => this.queues[name].length > 0);
    if (names.length > 0) return this.phase && names.includes(this.phase) ? [this.phase] : names;
    return (["immediates", "wakeUps"] as const).filter((name) => this.queues[name].length > 0);
  }

  /** A timer cannot fire before a microtask, or before its predecessors. */
  listReadyTimers(): number[] {
    if (this.hasMicrotasks()) return [];
    return this.timers.flatMap(({ predecessors }, index) => (predecessors.length > 0 ? [] : index));
  }

  runJob(queue: QueueName): void {
    // V8 runs the microtasks after a task of its own, before Node.js runs the ticks.
    this.run(this.queues[queue].shift()!, queue === "microtasks" || queue === "wakeUps" ? "microtasks" : "ticks");
  }

  fireTimer(index: number): void {
    const timer = this.timers[index];
    this.removeTimer(timer);
    if (!timer.isWait) this.firingDelay = timer.delay;
    this.advanceClock(timer.remaining);
    this.run(timer, "ticks");
  }

  advanceClock(duration: number): void {
    if (this.time === undefined) return;
    this.time += duration;
    for (const timer of this.timers) this.runtime.checkWrite(timer).remaining = Math.max(0, timer.remaining - duration);
  }

  /** As in Node.js, a rejection that has no handler when the microtasks have run is an error. */
  throwUnhandledRejection(): void {
    if (this.hasMicrotasks()) return;
    for (const reason of this.unhandledRejections.values())
      this.runtime.halt(this.runtime.toUncaughtError(reason, "The lock has an unhandled rejection:"));
  }

  private hasMicrotasks(): boolean {
    return this.queues.ticks.length + this.queues.microtasks.length > 0;
  }

  /**
   * Node.js has one list of timers for each delay, and runs all expired timers of a list before it turns to another. So a
   * timer that joins a list can overtake a shorter one that the head of the list can overtake.
   */
  private addTimer(callback: unknown, delay: number): Timer {
    const timers = this.timers.filter(({ isWait }) => !isWait);
    const list = timers.filter((timer) => timer.delay === delay);
    const shorterTimers =
      delay === this.firingDelay ? [] : (list[0]?.predecessors ?? timers.filter((timer) => timer.delay < delay));
    return this.pushTimer(callback, delay, false, [...shorterTimers, ...list]);
  }

  private pushTimer(callback: unknown, delay: number, isWait: boolean, predecessors: readonly Timer[]): Timer {
    const timer = { callback, args: [], owner: this.owner, delay, remaining: delay, isWait, predecessors };
    this.timers.push(timer);
    return timer;
  }

  private removeTimer(removed: Timer): void {
    this.timers.splice(this.timers.indexOf(removed), 1);
    for (const timer of this.timers)
      this.runtime.checkWrite(timer).predecessors = timer.predecessors.filter((other) => other !== removed);
  }

  private run({ callback, args, owner }: Job, phase: "ticks" | "microtasks"): void {
    this.owner = owner;
    this.runtime.call(callback, undefined, args);
    this.phase = this.usesTicks && this.queues[phase].length > 0 ? phase : undefined;
    if (!this.hasMicrotasks()) this.firingDelay = undefined;
  }
}

export type LoopInterface = ReturnType<EventLoop["createInterface"]>;
