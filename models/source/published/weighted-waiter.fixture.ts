// One permit is available. The users take turns with it, while an earlier request waits for two.
import { Semaphore } from "multithreading";
import { defineAsyncLock } from "mutexcheck";

export const createCode = () => ({
  create() {
    const semaphore = new Semaphore(1);
    void semaphore.acquire(2);
    return semaphore;
  },
  acquire: (semaphore) => semaphore.acquire(1),
  release: (_semaphore, _i, guard) => guard.dispose(),
});

export default defineAsyncLock({ name: "weighted-waiter" }, createCode);
