import type { Region } from "../../../properties/user.js";
import type { AutomatonState } from "../automaton.js";
import { LockInstance, type LockSource } from "../lock-instance.js";
import { CLOCK_JUMP_MS, type QueueName } from "../realm/event-loop.js";
import type { Location } from "../realm/frame.js";
import { HeapEncoder, type HeapEncoding, type Roots } from "../realm/heap-encoder.js";
import { type HeapVariables, listHeapVariables } from "../realm/heap-variables.js";

/** What the guards of the model depend on. */
export interface Readiness {
  /** The inputs that run a job or fire a timer, with the user that owns each. */
  readonly jobs: readonly { readonly input: QueueName; readonly owner: number }[];
  readonly timers: readonly { readonly input: string; readonly owner: number; readonly delay: number }[];
  readonly readsClock: boolean;
  /** The length of the longer of the queues of `process.nextTick` and `setImmediate`. */
  readonly backlog: number;
}

export interface AsyncLabel {
  readonly readiness: Readiness;
  /** Identifies `readiness` in the state of the model. */
  readonly readinessText: string;
  /** The inputs that are enabled whatever the param `timeouts` allows: calls of the lock, and jobs. None beyond the bound. */
  readonly enabledInputs: readonly string[];
}

export interface AsyncOutput {
  readonly events: readonly {
    readonly type: "granted" | "abandoned" | "released" | "doorway";
    readonly user: number;
  }[];
  /** The last line of user code that has run. */
  readonly location?: Location;
}

export type AsyncState = AutomatonState<AsyncLabel, AsyncOutput>;

function formatReadiness({ jobs, timers, readsClock, backlog }: Readiness): string {
  const parts = jobs.map(({ input, owner }) => `${input} of P${owner}`);
  for (const { input, owner, delay } of timers) parts.push(`${input} of P${owner}, ${delay} ms`);
  if (readsClock) parts.push("clock");
  if (backlog > 0) parts.push(`backlog ${backlog}`);
  return parts.join("; ");
}

/** The jobs that `create` may cause. */
const MAX_SETUP_JOBS = 10_000;

/** An async lock on one event loop. An input is "start", "clock", a queue name, or "acquire", "release" or "timer" with an index. */
export class AsyncExecution {
  private readonly instance: LockInstance;
  private readonly encoder: HeapEncoder;
  private lock: unknown;
  private readonly handles: unknown[];
  private readonly regions: Region[];
  private events: AsyncOutput["events"][number][] = [];

  constructor(source: LockSource) {
    this.handles = Array.from({ length: source.params.n as number });
    this.regions = this.handles.map(() => "R");
    this.instance = new LockInstance(source, {});
    this.instance.onDoorway = () => this.events.push({ type: "doorway", user: this.instance.realm.loop.owner });
    this.encoder = new HeapEncoder(this.instance.realm, source.table.shapes);
  }

  consumeInputs(inputs: readonly string[]): void {
    if (inputs.length > 0) this.instance.realm.run(() => inputs.forEach((input) => this.consumeInput(input)));
  }

  encodeHeap(): HeapEncoding {
    return this.encoder.encode(this.listRoots());
  }

  listVariables(): HeapVariables {
    return listHeapVariables(this.instance.realm, this.listRoots());
  }

  /** What the last input has caused. */
  getOutput(): AsyncOutput {
    return { events: this.events, location: this.instance.realm.lastLocation };
  }

  createLabel(maxBacklog: number): AsyncLabel {
    const { loop } = this.instance.realm;
    const queueNames = loop.listReadyQueues();
    const readiness: Readiness = {
      jobs: queueNames.map((input) => ({ input, owner: loop.queues[input][0].owner })),
      timers: loop.listReadyTimers().map((index) => ({
        input: `timer ${index}`,
        owner: loop.timers[index].owner,
        delay: loop.timers[index].delay,
      })),
      readsClock: loop.time !== undefined,
      backlog: Math.max(loop.queues.ticks.length, loop.queues.immediates.length),
    };
    const enabledInputs: string[] = queueNames;
    this.regions.forEach((region, user) => {
      if (region === "R" || region === "C") enabledInputs.push(`${region === "R" ? "acquire" : "release"} ${user}`);
    });
    return {
      readiness,
      readinessText: formatReadiness(readiness),
      enabledInputs: readiness.backlog > maxBacklog ? [] : enabledInputs,
    };
  }

  private listRoots(): Roots {
    const { realm, code } = this.instance;
    return realm.listRoots(this.lock, code, this.handles.concat(this.regions));
  }

  private consumeInput(input: string): void {
    const { realm } = this.instance;
    const { loop } = realm;
    const [command, argument] = input.split(" ");
    this.events = [];
    realm.beginStep();
    if (command === "start") this.createLock();
    else if (command === "acquire" || command === "release") this.callLock(command, Number(argument));
    else if (command === "timer") loop.fireTimer(Number(argument));
    else if (command === "clock") loop.advanceClock(CLOCK_JUMP_MS);
    else loop.runJob(command as QueueName);
    loop.throwUnhandledRejection();
  }

  private createLock(): void {
    const { instance } = this;
    const { realm } = instance;
    instance.evaluate();
    let isCreated = false;
    instance.awaitResult("create", instance.callMethod("create"), (lock) => ([this.lock, isCreated] = [lock, true]));
    for (let count = 0; !isCreated; count++) {
      const [queue] = realm.loop.listReadyQueues();
      if (!queue || count > MAX_SETUP_JOBS) realm.reject("a promise from create that needs a timer or never settles");
      realm.loop.runJob(queue);
    }
  }

  private callLock(methodName: "acquire" | "release", user: number): void {
    const { instance, handles } = this;
    const args = methodName === "acquire" ? [this.lock, user] : [this.lock, user, handles[user]];
    handles[user] = undefined;
    this.regions[user] = methodName === "acquire" ? "T" : "E";
    instance.realm.loop.owner = user;
    const onValue = (value: unknown): void => {
      const type = methodName === "release" ? "released" : value === false ? "abandoned" : "granted";
      if (type === "granted") handles[user] = value;
      this.regions[user] = type === "granted" ? "C" : "R";
      this.events.push({ type, user });
    };
    instance.awaitResult(methodName, instance.callMethod(methodName, ...args), onValue, user);
  }
}
