import { LimitReachedError, UsageError } from "../errors.js";
import { getHost } from "../host/host.js";

export interface Limits {
  /** Stop once more states than this are found. Default: no limit. */
  maxStates?: number;
  /** The memory limit of the process, in bytes. Default: 85% of the free memory of the machine or container. */
  maxMemory?: number;
  /** Seconds. Default: no limit. */
  timeout?: number;
  /** Ends the run early, as a limit does. */
  signal?: AbortSignal;
  /** @internal An explicit search may end, as at `maxStates`, after the level of its first safety violation. */
  stopsAfterUnsafeLevel?: boolean;
}

/** After a limit has ended the search, the time that is allowed for finding violations in what was explored. */
const GRACE_PERIOD_MS = 250;
/** A run is aborted, in any phase, once it exceeds its timeout or its memory limit by these margins. */
const HARD_TIMEOUT_MARGIN_MS = 480;
const HARD_MEMORY_FACTOR = 1.14;

/** A limit was reached while the model was being built. */
export class BuildLimitError extends UsageError {}

/** Thrown from any point of a run that has exceeded a hard limit. The interrupted work cannot be resumed. */
export class HardLimitError extends Error {
  constructor(readonly limit: LimitReachedError) {
    super(limit.message);
  }

  /** Returns the error for a run that was interrupted before its search. */
  toUsageError(modelName: string): UsageError {
    return new BuildLimitError(
      `${modelName} could not be built: ${this.message}. Raise that limit, or try a smaller n.`,
    );
  }
}

export function formatBytes(bytes: number): string {
  return bytes >= 2 ** 30 ? `${(bytes / 2 ** 30).toFixed(1)} GB` : `${Math.round(bytes / 2 ** 20)} MB`;
}

/** Enforces the limits of a run. The run calls `throwIfLimitReached` wherever it can stop cleanly. */
export class ResourceMonitor {
  readonly maxStates: number;
  readonly maxMemory: number;
  readonly stopsAfterUnsafeLevel: boolean;
  readonly startTime = performance.now();
  /** Each thread reserves about 1 GB of address space, and Node.js aborts if that fails. */
  readonly allowsThreads: boolean;
  private readonly host = getHost();
  private readonly deadline: number;
  private readonly hardMemoryLimit: number;
  /** When the first slice after the deadline began. */
  private timedOutAt?: number;
  private reservedMs = 0;
  private reachedLimit?: LimitReachedError;
  private graceDeadline?: number;

  constructor(private readonly limits: Limits) {
    for (const name of ["maxStates", "maxMemory", "timeout"] as const) {
      const value = limits[name];
      if (value !== undefined && !(typeof value === "number" && value > 0))
        throw new UsageError(`${name} must be a positive number; received ${String(value)}.`);
    }
    this.maxStates = Math.ceil(limits.maxStates ?? Infinity);
    this.stopsAfterUnsafeLevel = limits.stopsAfterUnsafeLevel ?? false;
    const addressSpaceLimit = this.host.getAddressSpaceMemoryLimit();
    this.allowsThreads = addressSpaceLimit === Infinity;
    this.maxMemory = Math.min(limits.maxMemory ?? this.host.getDefaultMemoryLimit(), addressSpaceLimit);
    this.deadline = this.startTime + 1000 * (limits.timeout ?? Infinity);
    // A limit below the current usage of the process still gives a result.
    this.hardMemoryLimit = Math.max(HARD_MEMORY_FACTOR * this.maxMemory, this.host.getMemoryUsage() + 32 * 2 ** 20);
    this.poll();
  }

  /** Checks the clock, the abort signal and the memory usage. Call it between slices of work. */
  poll(): void {
    const { signal } = this.limits;
    const now = performance.now();
    const heap = this.host.getHeapUsage();
    const isEnforced = this.graceDeadline === undefined || now > this.graceDeadline;
    if (isEnforced && signal?.aborted) this.reachedLimit ??= new LimitReachedError("interrupt", "it was interrupted");
    else if (isEnforced && now > this.deadline - this.reservedMs) this.reachedLimit ??= this.createTimeoutError();
    else if (isEnforced && this.host.getMemoryUsage() > this.maxMemory) this.reachedLimit ??= this.createMemoryError();
    else if (heap.usedBytes > 0.8 * heap.limitBytes)
      this.reachedLimit ??= new LimitReachedError(
        "memory",
        `Node's heap of ${formatBytes(heap.limitBytes)} is nearly full`,
      );
  }

  throwIfLimitReached(): void {
    if (this.reachedLimit) throw this.reachedLimit;
  }

  getUsage(): { seconds: number; memory: number } {
    return { seconds: (performance.now() - this.startTime) / 1000, memory: this.host.getMemoryUsage() };
  }

  /** Bytes that are left within the limit. */
  getFreeBytes(): number {
    return this.maxMemory - this.host.getMemoryUsage();
  }

  /** Throws if allocating `bytes` would exceed the memory limit. */
  assertMemoryAvailable(bytes: number): void {
    if (bytes > 2 ** 20 && bytes > this.getFreeBytes()) throw this.createMemoryError();
  }

  /** Call it after the search. If `wasStopped`, allows `GRACE_PERIOD_MS` to find violations in the explored states. */
  startGracePeriod(wasStopped: boolean): void {
    this.reachedLimit = undefined;
    this.reservedMs = 0;
    if (wasStopped) this.graceDeadline ??= performance.now() + GRACE_PERIOD_MS;
  }

  /** Ends the search this much before the timeout, to leave time for a trace. */
  reserveTime(milliseconds: number): void {
    this.reservedMs += milliseconds;
  }

  /** Call it before each slice of work. The margin runs from the first slice that is late, in case the process was suspended. */
  beginSlice(): void {
    if (performance.now() > this.deadline) this.timedOutAt ??= performance.now();
    this.checkHardLimits();
  }

  get remainingHardMs(): number {
    return (this.timedOutAt ?? this.deadline) + HARD_TIMEOUT_MARGIN_MS - performance.now();
  }

  /** Throws a `HardLimitError`. It is cheap enough to call between runs of model code. */
  checkHardLimits(): void {
    if (this.remainingHardMs <= 0) throw new HardLimitError(this.createTimeoutError());
    if (this.host.getMemoryUsage() > this.hardMemoryLimit) throw new HardLimitError(this.createMemoryError());
  }

  private createTimeoutError(): LimitReachedError {
    return new LimitReachedError("time", `the time limit of ${this.limits.timeout} s was reached`);
  }

  private createMemoryError(): LimitReachedError {
    return new LimitReachedError("memory", `the memory limit of ${formatBytes(this.maxMemory)} was reached`);
  }
}
