// A lock for tasks that share one event loop. `release` passes it directly to the oldest waiter.
// To see a counterexample, make `release` clear `isLocked` even if there is a waiter.
import { defineAsyncLock } from "mutexcheck";

export default defineAsyncLock({ name: "async-queue", params: { n: 3 } }, () => ({
  create: () => ({ isLocked: false, waiters: [] as (() => void)[] }),
  async acquire(lock) {
    if (lock.isLocked) await new Promise<void>((resolve) => lock.waiters.push(resolve));
    lock.isLocked = true;
  },
  release(lock) {
    const wakeNext = lock.waiters.shift();
    if (wakeNext) wakeNext();
    else lock.isLocked = false;
  },
}));
