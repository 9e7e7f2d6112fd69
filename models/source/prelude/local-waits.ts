import type { Job, LoopInterface } from "../realm/event-loop.js";

/** `Atomics.wait`, `waitAsync` and `notify` on memory that only one event loop has. */
export function defineLocalWaits(loop: LoopInterface) {
  type View = Int32Array<SharedArrayBuffer>;
  interface Waiter {
    readonly buffer: SharedArrayBuffer;
    readonly byteOffset: number;
    readonly resolve: (result: string) => void;
    readonly owner: number;
    timer?: Job;
  }

  let waiters: Waiter[] = [];
  let notifiedWaiters: Waiter[] = [];

  const getByteOffset = (view: View, index: unknown): number =>
    view.byteOffset + view.BYTES_PER_ELEMENT * (Math.trunc(Number(index)) || 0);
  const toTimeout = (duration: unknown): number => (Number.isNaN(Number(duration)) ? Infinity : Number(duration));

  /** The result of a wait with a timeout of 0. */
  function pollWait(view: unknown, index: number, value: number | bigint): string {
    const isBigInt = view instanceof BigInt64Array;
    if (!(isBigInt || view instanceof Int32Array) || !(view.buffer instanceof SharedArrayBuffer))
      throw new TypeError("Atomics.wait needs a shared Int32Array or BigInt64Array");
    const expected = isBigInt ? BigInt.asIntN(64, value as bigint) : (value as number) | 0;
    return Atomics.load(view as View, index) === expected ? "timed-out" : "not-equal";
  }

  /** As in V8, one task resolves the promises of all notified waiters. */
  function resolveNotifiedWaiters(): void {
    const batch = notifiedWaiters;
    notifiedWaiters = [];
    batch.forEach((waiter) => waiter.resolve("ok"));
  }

  return {
    wait(view: View, index: number, value: number, duration: unknown): string {
      const result = pollWait(view, index, value);
      if (result === "not-equal") return result;
      const timeout = toTimeout(duration);
      if (timeout === Infinity) loop.reject("Atomics.wait without a timeout on the only event loop");
      loop.advanceClock(Math.max(0, timeout));
      return result;
    },
    waitAsync(view: View, index: number, value: number, duration: unknown) {
      const result = pollWait(view, index, value);
      const timeout = toTimeout(duration);
      if (result === "not-equal" || timeout <= 0) return { async: false, value: result };
      const promise = new Promise<string>((resolve) => {
        const waiter: Waiter = {
          buffer: view.buffer,
          byteOffset: getByteOffset(view, index),
          resolve,
          owner: loop.getOwner(),
        };
        waiters.push(waiter);
        const expire = (): void => {
          waiters = waiters.filter((other) => other !== waiter);
          resolve("timed-out");
        };
        if (timeout < Infinity) waiter.timer = loop.addWaitTimer(expire, timeout);
      });
      return { async: true, value: promise };
    },
    notify(view: View, index: number, count: unknown): number {
      if (!((view as unknown) instanceof Int32Array || (view as unknown) instanceof BigInt64Array))
        throw new TypeError("Atomics.notify needs an Int32Array or a BigInt64Array");
      // It throws for an invalid index.
      Atomics.load(view, index);
      const byteOffset = getByteOffset(view, index);
      const woken = waiters
        .filter((waiter) => waiter.buffer === view.buffer && waiter.byteOffset === byteOffset)
        .slice(0, count === undefined ? Infinity : Math.max(0, Number(count) || 0));
      waiters = waiters.filter((waiter) => !woken.includes(waiter));
      woken.forEach((waiter) => {
        loop.cancel(waiter.timer);
        if (notifiedWaiters.push(waiter) === 1) loop.enqueue("wakeUps", resolveNotifiedWaiters, [], waiter.owner);
      });
      return woken.length;
    },
  };
}
