import { type MessagePort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { claimTask, runTask, TASK_EPOCH } from "../../checker/explicit/index-tasks.js";
import { claimJob, STATE_COUNT, EPOCH, runJob, SIGNAL, type WorkerConfig } from "../../checker/explicit/jobs.js";
import { SuccessorGenerator } from "../../checker/explicit/successor-generator.js";
import { installHost } from "../../checker/host/host.js";
import { createNodeHost } from "../../checker/host/node/node-host.js";
import { createFullLengthView } from "../../checker/runtime/worker-group.js";

/** The worker looks for work this often before it sleeps, because waking takes longer than a job. */
const MAX_SPIN_COUNT = 20_000;
/** In words. */
const [PAGE_SIZE, PREFAULT_LENGTH] = [2 ** 10, 2 ** 18];

installHost(createNodeHost({}));

const { data, port } = workerData as { data: { jobQueue: Int32Array; preferredTask: number }; port: MessagePort };
const { jobQueue, preferredTask } = data;
let config: WorkerConfig | undefined;
let generator: SuccessorGenerator | undefined;
let prefaultedLength = 0;

/** A config is sent before any work that needs it is posted. */
function receiveConfig(epoch: number): WorkerConfig {
  while (config?.epoch !== epoch) {
    const sent = receiveMessageOnPort(port)!.message as WorkerConfig;
    config = { ...sent, states: createFullLengthView(sent.states), index: createFullLengthView(sent.index) };
  }
  return config;
}

/** Takes the faults of the pages that the main thread will soon store states in. It changes no value. */
function prefaultPages({ states, words }: WorkerConfig, stateCount: number): void {
  const end = Math.min(states.length, stateCount * words + PREFAULT_LENGTH);
  for (
    prefaultedLength = Math.max(prefaultedLength, stateCount * words);
    prefaultedLength < end;
    prefaultedLength += PAGE_SIZE
  )
    Atomics.or(states, prefaultedLength, 0);
}

/** Returns false if there is no work. The search waits for tasks, so they come first. */
function runNextWork(): boolean {
  const task = claimTask(jobQueue, preferredTask);
  if (task >= 0) {
    runTask(jobQueue, task, receiveConfig(jobQueue[TASK_EPOCH]));
    return true;
  }
  const slot = claimJob(jobQueue);
  if (slot === 0) return false;
  const jobConfig = receiveConfig(jobQueue[slot + EPOCH]);
  if (generator?.jumpTable.id !== jobConfig.jumpTable.id)
    generator = new SuccessorGenerator(jobConfig.table, jobConfig.jumpTable);
  const stateCount = jobQueue[slot + STATE_COUNT];
  runJob(jobQueue, slot, jobConfig, generator);
  prefaultPages(jobConfig, stateCount);
  return true;
}

for (;;) {
  const signal = Atomics.load(jobQueue, SIGNAL);
  if (runNextWork()) continue;
  let spinCount = 0;
  while (Atomics.load(jobQueue, SIGNAL) === signal && spinCount < MAX_SPIN_COUNT) spinCount++;
  Atomics.wait(jobQueue, SIGNAL, signal);
}
