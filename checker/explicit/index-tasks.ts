// An operation on the index is divided into tasks, which any thread may claim. No two tasks write the same slot.

import { CACHE_LINE_LENGTH, SLOT_COUNT, type WorkerConfig } from "./jobs.js";
import { getLookupLoops } from "./lookup.js";
import { getPartitionedLoops, getStartSlot } from "./partitioned-lookup.js";

/** The fields of the current operation, in the job queue. `OPEN_TASKS` has a bit for each unclaimed task. */
export const [OPEN_TASKS, UNFINISHED_TASKS, TASK_EPOCH, OPERATION, FIRST_ITEM, ITEM_COUNT, ROUND_COUNT] = Array.from(
  { length: 7 },
  (_, i) => CACHE_LINE_LENGTH + i,
);
/** The items of these operations are jobs, slots and states. */
export const [PROBE, CLEAR, INSERT] = [0, 1, 2];

/** Returns a task, or -1 if none is open. A thread that keeps its `preferredTask` keeps those slots in its cache. */
export function claimTask(jobQueue: Int32Array, preferredTask: number): number {
  for (let openTasks; (openTasks = Atomics.load(jobQueue, OPEN_TASKS)) !== 0;) {
    const task = (openTasks >>> preferredTask) & 1 ? preferredTask : 31 - Math.clz32(openTasks);
    if ((Atomics.and(jobQueue, OPEN_TASKS, ~(1 << task)) >>> task) & 1) return task;
  }
  return -1;
}

export function runTask(jobQueue: Int32Array, task: number, config: WorkerConfig): void {
  const { words, mask, taskCount, batches } = config;
  const [firstItem, itemCount] = [jobQueue[FIRST_ITEM], jobQueue[ITEM_COUNT]];
  if (jobQueue[OPERATION] === PROBE) {
    for (let job = firstItem; job < firstItem + itemCount; job++)
      getPartitionedLoops(words).probe(config, batches[job % SLOT_COUNT], task, jobQueue[ROUND_COUNT]);
  } else if (jobQueue[OPERATION] === CLEAR) {
    const [start, end] = [task, task + 1].map((i) => firstItem + Math.floor((i * itemCount) / taskCount));
    config.index.fill(0, start, end);
  } else {
    const [startSlot, endSlot] = [task, task + 1].map((i) => getStartSlot(mask, i, taskCount));
    getLookupLoops(words).insert(config, firstItem, itemCount, startSlot, endSlot);
  }
  Atomics.sub(jobQueue, UNFINISHED_TASKS, 1);
}
