import { Mistake } from "../../../checker/errors.js";
import type { AccessLog } from "./access-log.js";
import type { Word } from "./registers.js";
import { findRepeatingSuffix, MAX_PREDICTED_ACCESSES } from "./spin-detector.js";

const SUSPEND_SIGNAL = new Error("The step is suspended until its next access.");
const MAX_REPEATS_IN_ATOMIC = 1000;

/**
 * One execution of a step's code. It replays the logged results of earlier accesses, performs one new access, and
 * suspends the code at the access after that.
 */
export class AccessReplayer {
  /** Whether the code reached a second new access, so that the step is incomplete. */
  isSuspended = false;
  /** Whether a new access is executing. */
  isInAccess = false;
  /** The calls of `P` whose latest result in this step is false. */
  readonly failedAcquires = new Set<string>();
  /** The nesting depth of `atomic` calls. */
  private atomicDepth = 0;
  private cursor = 0;
  private hasAccessed = false;
  private readonly isResumed: boolean;
  private readonly repeatCounts = new Map<string, number>();
  private prediction?: AccessLog;
  private predictedCount = 0;
  private spinError?: Mistake;

  /** Appends to `log`. Spin detection starts when one access has occurred more than `maxRepeats` times. */
  constructor(
    readonly log: AccessLog,
    private readonly maxRepeats: number,
  ) {
    this.isResumed = log.length > 0;
  }

  get isAtomic(): boolean {
    return this.atomicDepth > 0;
  }

  /** Whether the next access outside an atomic block is performed, rather than replayed or suspended. */
  get performsNextAccess(): boolean {
    return this.cursor === this.log.length && !this.hasAccessed;
  }

  /** Whether the executing code is a replay of an earlier transition, or belongs to a later one. */
  get suppressesEvents(): boolean {
    return this.isSuspended || (this.isResumed && !this.hasAccessed);
  }

  /** Returns the result of `code`, or undefined if it is suspended. */
  run(code: () => unknown): unknown {
    try {
      const result = code();
      if (this.cursor < this.log.length) throw createDivergenceError();
      return result;
    } catch (error) {
      // `code` may have caught `SUSPEND_SIGNAL` and thrown another error.
      if (this.spinError) throw this.spinError;
      if (this.isSuspended) return undefined;
      throw error;
    }
  }

  runAccess(description: string, operation: () => Word | void): Word {
    const count = (this.repeatCounts.get(description) ?? 0) + 1;
    this.repeatCounts.set(description, count);
    if (this.isAtomic && count > MAX_REPEATS_IN_ATOMIC && !this.isSuspended) throw createSpinError(description);
    if (!this.isAtomic && this.cursor === this.log.length && !this.isSuspended) {
      if (this.hasAccessed && count > this.maxRepeats) this.prediction = findRepeatingSuffix(this.log, description);
      this.isSuspended = this.hasAccessed;
      this.hasAccessed = true;
    }
    return this.replayOrRecord(description, operation);
  }

  /**
   * Returns the index that `m.choose` selects. A choice made during an access is logged only as that access's result.
   */
  runChoice(operation: () => number): number {
    return this.isInAccess ? operation() : (this.replayOrRecord("chooses", operation) as number);
  }

  /** Runs `body` as one access. `enter` runs first, and can block the step. */
  runAtomically<T>(enter: () => void, body: () => T): T {
    this.runAccess("calls atomic", enter);
    this.atomicDepth++;
    try {
      return body();
    } finally {
      this.atomicDepth--;
    }
  }

  private replayOrRecord(description: string, operation: () => Word | void): Word {
    if (this.isSuspended) return this.predictResult(description);
    if (this.cursor === this.log.length) {
      this.isInAccess = true;
      this.log.push([description, operation() ?? null]);
      this.isInAccess = false;
    }
    const [loggedDescription, result] = this.log[this.cursor++];
    if (loggedDescription !== description) throw createDivergenceError();
    return result;
  }

  /** Continues suspended code with predicted results, to distinguish a spin loop from a loop that terminates. */
  private predictResult(description: string): Word {
    const [access, result = null] = this.prediction?.[this.predictedCount++ % this.prediction.length] ?? [];
    if (access !== description) this.prediction = undefined;
    else if (this.predictedCount <= MAX_PREDICTED_ACCESSES) return result;
    else this.spinError = createSpinError(this.prediction![0][0]);
    throw SUSPEND_SIGNAL;
  }
}

function createSpinError(access: string): Mistake {
  return new Mistake(
    `${access} repeatedly, in a loop that spins inside one step. Make the wait a separate step: for \`while ` +
      "(busy) {}` write `wait: { until: () => !busy }`. For a loop with a body write `{ while: () => busy, " +
      "do: ... }` or `{ for: range(10), each: (k) => ... }`.",
  );
}

function createDivergenceError(): Mistake {
  return new Mistake(
    "takes a different branch when it resumes after an access, so it reads a variable that other processes " +
      "change and that is not in memory. Declare that variable in memory(m, { ... }).",
  );
}
