// One permit is available. An earlier request for `weight` permits has a timeout, and gives them back if it succeeds.
import { Semaphore, withTimeout } from "async-mutex";
import { defineAsyncLock } from "mutexcheck";

export const createCode = ({ weight }) => ({
  create() {
    const semaphore = new Semaphore(1);
    withTimeout(semaphore, 100)
      .runExclusive(() => {}, weight)
      .catch(() => {});
    return semaphore;
  },
  acquire: (semaphore) => semaphore.acquire(1),
  release: (_semaphore, _i, [, release]) => release(),
});

export default defineAsyncLock({ name: "weighted-timeout", params: { n: 1, weight: 2 } }, createCode);
