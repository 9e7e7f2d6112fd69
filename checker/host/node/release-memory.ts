import { setTimeout } from "node:timers/promises";

/** The time for exiting worker threads and V8's background sweeper to free their memory. */
const RELEASE_DELAY_MS = 25;
const MIN_PROGRESS_BYTES = 4 * 2 ** 20;
const IDLE_ROUNDS = 2;

/**
 * Returns the memory of finished searches to the system. Their tables are shared buffers, which put no pressure on the
 * garbage collector, so they would otherwise count against the `maxMemory` of the next search in this process.
 */
export async function releaseMemory(): Promise<void> {
  const session = new (process.getBuiltinModule("node:inspector/promises").Session)();
  session.connect();
  for (let idleRounds = 0; idleRounds < IDLE_ROUNDS;) {
    const bytesBefore = process.memoryUsage.rss();
    await session.post("HeapProfiler.collectGarbage");
    await setTimeout(RELEASE_DELAY_MS);
    idleRounds = bytesBefore - process.memoryUsage.rss() < MIN_PROGRESS_BYTES ? idleRounds + 1 : 0;
  }
  session.disconnect();
}
