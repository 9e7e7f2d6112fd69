/** Ends an engine whose result is no longer needed. */
export class CancelledError extends Error {}

/**
 * Suspends an engine whenever it has used up its quota of work. Work is an estimate in microseconds that is computed from
 * counters and never from a clock, so the engine that finishes first is the same on every machine.
 */
export class WorkBudget {
  quota = 0;
  /** A lower bound on the number of reachable states, as of the last suspension. */
  stateCount = 0;
  /** Set by an engine that has evidence that it will finish first. It then gets a larger quota. */
  hasHighPriority = false;
  /** What the explicit engine expects one state to cost, and any engine the builds of the model. */
  workPerState = 0;
  buildWork = 0;
  /** The number of outcomes of `m.initially`. Every engine enumerates them, and is not suspended meanwhile. */
  initialOutcomeCount = 0;
  /** Set while the engine is suspended. */
  suspension?: PromiseWithResolvers<void>;
  onSuspend?: () => void;

  /** Returns once the quota covers `work`, which is the total so far. */
  *waitForQuota(work: number, countStates?: () => number): Generator<void, void, void> {
    while (work > this.quota) {
      this.stateCount = countStates?.() ?? 0;
      this.suspension = Promise.withResolvers();
      yield;
    }
  }

  /** The engine's side, between slices. */
  async waitForResume(): Promise<void> {
    if (!this.suspension) return;
    this.onSuspend?.();
    await this.suspension.promise.finally(() => (this.suspension = undefined));
  }
}
