import { DEFAULT_CACHE_THRESHOLDS } from "./cache-thresholds.js";
import type { CollectionPlans } from "./collection-plan.js";
import { Mistake } from "../errors.js";
import { type CapturedVariable, getHost } from "../host/host.js";
import type { SourceLine } from "../results/result.js";
import { type Limits, ResourceMonitor } from "./resource-monitor.js";
import type { WorkBudget } from "./work-budget.js";

const LIMIT_CHECK_INTERVAL_MS = 5;

/** The data by which an error identifies a function of the model. */
export interface ClosureInfo {
  /** The subject of a sentence: `The guard of action "take" of P0`. */
  readonly description: string;
  readonly site: () => SourceLine | undefined;
}

/** Consecutive observations, of which each has a result that summarizes those before it. */
export interface ObservationSeries {
  /** The number of reads before the first of them. */
  firstReadIndex?: number;
}

/** The mutable state of one run, such as one call of `check`. Runs share nothing. */
export class ExecutionContext {
  /** The context whose model code is running. Calls such as `stamp.next()` have no argument to pass it in. */
  static current?: ExecutionContext;

  readonly host = getHost();
  readonly monitor: ResourceMonitor;
  /** Set if the run shares the processor with other engines. */
  budget?: WorkBudget;
  cacheThresholds = DEFAULT_CACHE_THRESHOLDS;

  // State that is kept across restarts of the run.
  /** The families of containers that change shape, and so are not split into cells. */
  readonly unsplitFamilies = new Set<string>();
  collectionPlans: CollectionPlans = new Map();
  /** Gaps between timestamps below this are kept exact. */
  exactGaps = 2;
  /** How a failed `node:assert` in a step is reported. With "restart", the run restarts in the mode "violation". */
  assertionMode: "error" | "restart" | "violation" = "error";
  sliceTimeoutMs = 5000;
  sliceTimeoutCount = 0;
  /** The descriptions of closures that did not return on an unreachable state, which explanations then avoid. */
  readonly nonTerminatingClosures = new Set<string>();

  // The model code that is running.
  activeClosure?: ClosureInfo;
  /** Whether the closure is a guard, an effect or a property, and not `build`. */
  isInStep = false;
  /** Whether the closure runs on a modified state, for an explanation. */
  isCounterfactual = false;
  /** An error that is reported even if the model code catches it. */
  fatalError?: Mistake;
  /** Per-step state of a component whose functions take no builder, such as `atomic`. */
  componentState?: object;
  /** Set while the reads of a predicate are recorded. It runs `test` as an observation. */
  observeInPredicate?: (test: () => unknown, series?: ObservationSeries) => void;
  /** The line that the running step executes, if that line is not on the stack. */
  sourceLine?: SourceLine;
  /** During a build: the variables that its closures capture, and the functions that it has declared. */
  activeBuild?: { readonly capturedVariables: CapturedVariable[]; readonly functions: Set<unknown> };
  /** The number of runs of guards, effects and properties. */
  closureRunCount = 0;
  /** By timestamp that the running closure has created: the number of `next` calls since a timestamp in the state. */
  readonly incrementByTimestamp = new Map<number, number>();
  /** The largest such increment since the last reset. Normalization must keep gaps up to it exact. */
  maxIncrement = 0;
  /** Each runs once at the end of the slice of work, and returns an error if it finds one. */
  readonly sliceChecks: (() => Error | undefined)[] = [];

  lastHeartbeatTime = 0;
  private lastLimitCheckTime = 0;

  constructor(limits: Limits | ResourceMonitor = {}) {
    this.monitor = limits instanceof ResourceMonitor ? limits : new ResourceMonitor(limits);
  }

  /** Records that the running code makes progress, and throws if the run has exceeded a hard limit. */
  recordHeartbeat(): void {
    this.lastHeartbeatTime = performance.now();
    if (this.lastHeartbeatTime < this.lastLimitCheckTime + LIMIT_CHECK_INTERVAL_MS) return;
    this.lastLimitCheckTime = this.lastHeartbeatTime;
    this.monitor.checkHardLimits();
  }

  /** Runs the pending `sliceChecks`, and returns the first error. */
  runSliceChecks(): Error | undefined {
    return this.sliceChecks
      .splice(0)
      .map((check) => check())
      .find(Boolean);
  }
}

/** Whether a guard, an effect or a property is running. */
export function isInStep(): boolean {
  return ExecutionContext.current?.isInStep === true;
}

/** Returns an error for the running step, which is reported even if the model code catches it. */
export function recordFatalError(message: string): Mistake {
  const error = new Mistake(message);
  if (ExecutionContext.current) ExecutionContext.current.fatalError = error;
  return error;
}
