import type { Job, LoopInterface } from "../realm/event-loop.js";

type Callback = (...args: unknown[]) => unknown;

/** The timer functions, `queueMicrotask`, `process.nextTick`, `Date` and `performance.now`. */
export function defineTimers(loop: LoopInterface) {
  class Handle {
    declare job?: Job;
    declare schedule?: () => Job;
    declare isImmediate: boolean;

    constructor(callback: Callback, args: unknown[], delay?: number, isRepeating = false) {
      if (typeof callback !== "function") throw new TypeError('The "callback" argument must be of type function');
      const run = (): void => {
        this.job = undefined;
        callback.apply(this, args);
        // As in Node.js, an interval follows the timers that its callback has created.
        if (isRepeating) this.refresh();
      };
      this.isImmediate = delay === undefined;
      this.schedule = () =>
        delay === undefined
          ? loop.enqueue("immediates", run, [])
          : loop.addTimer(run, delay >= 1 && delay < 2 ** 31 ? Math.trunc(delay) : 1);
      this.job = this.schedule();
    }

    ref(): this {
      return this;
    }

    unref(): this {
      return this;
    }

    refresh(): this {
      loop.cancel(this.job);
      this.job = this.schedule?.();
      return this;
    }

    valueOf(): never {
      return loop.reject("the numeric ID of a timer");
    }
  }

  /** As in Node.js, `clearTimeout` ignores an immediate, and `refresh` does not restart a cleared timer. */
  function clearHandle(handle: unknown, isImmediate: boolean): void {
    if (!(handle instanceof Handle)) return;
    if (isImmediate && !handle.isImmediate) loop.reject("clearImmediate on a timer");
    if (isImmediate !== handle.isImmediate) return;
    loop.cancel(handle.job);
    handle.job = handle.schedule = undefined;
  }
  const clearTimer = (handle: unknown): void => clearHandle(handle, false);

  function ModelDate(...args: unknown[]): object {
    return new.target ? loop.createDate(args.length > 0 ? args : [loop.getTime()]) : loop.reject("Date() without new");
  }
  ModelDate.prototype = Object.getPrototypeOf(loop.createDate([0])) as object;
  ModelDate.now = loop.getTime;

  return {
    setTimeout: (callback: Callback, delay: unknown, ...args: unknown[]) => new Handle(callback, args, Number(delay)),
    setInterval: (callback: Callback, delay: unknown, ...args: unknown[]) =>
      new Handle(callback, args, Number(delay), true),
    setImmediate: (callback: Callback, ...args: unknown[]) => new Handle(callback, args),
    clearTimeout: clearTimer,
    clearInterval: clearTimer,
    clearImmediate: (handle: unknown) => clearHandle(handle, true),
    queueMicrotask: (callback: Callback) => void loop.enqueue("microtasks", callback, []),
    nextTick: (callback: Callback, ...args: unknown[]) => void loop.enqueue("ticks", callback, args),
    Date: ModelDate,
    now: loop.getTime,
  };
}

/** `node:timers/promises`. */
export function defineTimerPromises() {
  const waitFor = <Handle>(
    start: (callback: () => void) => Handle,
    clear: (handle: Handle) => void,
    value: unknown,
    signal?: AbortSignal,
  ): Promise<unknown> =>
    new Promise((resolve, reject) => {
      const fail = (): void =>
        reject(
          Object.assign(new Error("The operation was aborted", { cause: signal!.reason }), {
            name: "AbortError",
            code: "ABORT_ERR",
          }),
        );
      if (signal?.aborted) return fail();
      const cancel = (): void => (clear(handle), fail());
      const handle = start(() => (signal?.removeEventListener("abort", cancel), resolve(value)));
      signal?.addEventListener("abort", cancel);
    });
  return {
    setTimeout: (delay: number, value: unknown, options?: { signal?: AbortSignal }) =>
      waitFor((callback) => setTimeout(callback, delay), clearTimeout, value, options?.signal),
    setImmediate: (value: unknown, options?: { signal?: AbortSignal }) =>
      waitFor<NodeJS.Immediate>(setImmediate, clearImmediate, value, options?.signal),
  };
}
