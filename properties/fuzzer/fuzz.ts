import { LimitReachedError, ModelError, UsageError } from "../../checker/errors.js";
import {
  createCheckedInstance,
  createInstance,
  type Instance,
  type PropertySelection,
} from "../../checker/model/instance.js";
import type { Model } from "../../checker/model/model.js";
import { getParamSpec, type Params } from "../../checker/model/params.js";
import type { Property } from "../../checker/model/system.js";
import type { FuzzedProperty, FuzzResult } from "../../checker/results/result.js";
import { createRunRecord } from "../../checker/run-record.js";
import { buildWithinLimits, rethrowWithTrace, SliceTimeoutError } from "../../checker/runtime/coroutine.js";
import { HardLimitError, type Limits } from "../../checker/runtime/resource-monitor.js";
import { runWithRestarts } from "../../checker/runtime/restart.js";
import { explainUnreached, findVacuity, getVacuityWarnings } from "../../checker/vacuity.js";
import { type CampaignConfig, type Finding, FuzzCampaign } from "./campaign.js";
import { DEFAULT_BUDGET } from "./cost.js";
import type { StrategyName } from "./schedule.js";

export interface FuzzProgress {
  runs: number;
  steps: number;
  states: number;
  seconds: number;
}

export interface FuzzOptions extends PropertySelection, Omit<Limits, "maxStates"> {
  /** Values for the model's params. Text is converted as on the command line. */
  params?: Readonly<Partial<Params>>;
  /** An integer from 0 to 2^32 - 1. Default: a random seed, which the result records. */
  seed?: number;
  /** The number of schedules to execute. Default: as many as a fixed budget of steps allows. */
  runs?: number;
  /**
   * Executes only the runs whose index modulo `count` equals `index`, and requires a `seed`. With `runs`, the shards
   * together execute each run once. Without it, each shard has `1 / count` of the default budget.
   */
  shard?: { index: number; count: number };
  /** The strategies to sample schedules from. Default: a weighted set. */
  strategies?: readonly StrategyName[];
  /** Whether traces are shrunk. Default: true. */
  shrink?: boolean;
  /** Whether to search for each violation at smaller values of `n` too. Default: the value of `shrink`. */
  trySmaller?: boolean;
  /** Called about every 100 ms. */
  onProgress?: (progress: FuzzProgress) => void;
}

const SMALLER_N_BUDGET = DEFAULT_BUDGET / 40;

function validateInteger(name: string, value: number, min: number, max: number): void {
  if (!Number.isInteger(value) || value < min || value > max)
    throw new UsageError(`${name} must be an integer from ${min} to ${max}; received ${String(value)}.`);
}

function createCampaignConfig(options: FuzzOptions, shouldStop: () => boolean): CampaignConfig {
  const {
    seed = crypto.getRandomValues(new Uint32Array(1))[0] >>> 1,
    runs,
    shard: { index, count } = { index: 0, count: 1 },
  } = options;
  validateInteger("seed", seed, 0, 2 ** 32 - 1);
  if (runs !== undefined) validateInteger("runs", runs, 1, Number.MAX_SAFE_INTEGER);
  validateInteger("shard.count", count, 1, 2 ** 20);
  validateInteger("shard.index", index, 0, count - 1);
  if (count > 1 && options.seed === undefined)
    throw new UsageError("shard requires a seed, which must be the same for every shard.");
  return {
    seed,
    firstRunIndex: index,
    stride: count,
    runCount: runs ?? Infinity,
    budget: runs === undefined ? DEFAULT_BUDGET / count : Infinity,
    strategies: options.strategies,
    shouldShrink: options.shrink ?? true,
    shouldStop,
  };
}

/** Runs a campaign to completion, restarting it when the state encoding must change. */
async function runCampaign(
  instance: Instance,
  config: CampaignConfig,
  onSlice: (campaign: FuzzCampaign) => void,
): Promise<FuzzCampaign> {
  const findings = new Map<string, Finding>();
  return runWithRestarts(instance.context, async () => {
    const campaign = buildWithinLimits(instance, () => new FuzzCampaign(instance, config, findings));
    await campaign
      .run(() => onSlice(campaign))
      .catch((error: unknown) => {
        // The progress of an interrupted slice depends on timing, so discard the findings to keep the result
        // deterministic.
        if (error instanceof SliceTimeoutError) findings.clear();
        if (!(error instanceof HardLimitError)) return rethrowWithTrace(instance.context, error, campaign);
        campaign.hardLimit = error.limit;
      });
    return campaign;
  });
}

/**
 * The least `n` below the instance's at which a short campaign also violates `property`. It tries consecutive values,
 * then doubles.
 */
async function findSmallerN(
  { model, params, context }: Instance,
  property: string,
  config: CampaignConfig,
  onSlice: () => void,
): Promise<number | undefined> {
  if (typeof params.n !== "number") return undefined;
  const minN = Math.ceil(getParamSpec("n", model.params.n).min ?? 1);
  const shortConfig: CampaignConfig = {
    ...config,
    firstRunIndex: 0,
    stride: 1,
    runCount: Infinity,
    budget: SMALLER_N_BUDGET,
    shouldShrink: false,
  };
  for (let n = minN; n < params.n && !config.shouldStop(); n = n < Math.max(4, minN + 2) ? n + 1 : 2 * n) {
    try {
      const smallerInstance = createInstance(
        model,
        { params: { ...params, n }, properties: [property] },
        context.monitor,
      );
      smallerInstance.context.assertionMode = context.assertionMode;
      if ((await runCampaign(smallerInstance, shortConfig, onSlice)).findings.has(property)) return n;
    } catch (error) {
      // The model may be invalid at this `n`, or lack the property.
      if (!(error instanceof UsageError || error instanceof ModelError)) throw error;
    }
  }
  return undefined;
}

/** The verdict for a property that no run violated. `limit` is the limit that ended the campaign, if any. */
function concludeUnviolated(
  { hardLimit, coverage, findings, interpreter: { system } }: FuzzCampaign,
  property: Property,
  limit: LimitReachedError | undefined,
): Pick<FuzzedProperty, "verdict" | "explanation" | "vacuity" | "witness"> {
  const unreached = coverage.getUnreachedTargets(property);
  const vacuity = findVacuity(system, property, coverage);
  if (property.kind === "reachable" && unreached.length === 0)
    return { verdict: "holds", witness: findings.get(property.name)?.trace, vacuity };
  // A timeout is a valid sampling budget, provided that the runs have exercised the property.
  if (hardLimit || (limit && limit.limit !== "time")) return { verdict: "inconclusive" };
  const missingCoverage = limit && coverage.describeMissingCoverage(property);
  if (missingCoverage)
    return {
      verdict: "inconclusive",
      explanation: `The timeout expired before the property was exercised: ${missingCoverage}.`,
    };
  if (property.kind !== "reachable") return { verdict: "not-found", vacuity };
  if (unreached.every(({ subject }) => subject === undefined)) return { verdict: "not-found" };
  // Runs are expected to miss some subjects. If they miss all, as when no user enters C, they have tested nothing.
  const verdict = unreached.length < property.targets.length ? "not-found" : "inconclusive";
  return { verdict, explanation: explainUnreached(unreached, "sampled") };
}

/** Searches for violations of a model's properties with random fair schedules. */
export async function fuzzModel(model: Model, options: FuzzOptions = {}): Promise<FuzzResult> {
  const { properties, also, onProgress } = options;
  const instance = createCheckedInstance(model, options);
  const { monitor } = instance.context;
  let reachedLimit: LimitReachedError | undefined;
  const pollLimits = (): void => {
    try {
      monitor.poll();
      monitor.throwIfLimitReached();
    } catch (error) {
      if (!(error instanceof LimitReachedError)) throw error;
      reachedLimit = error;
    }
  };
  const config = createCampaignConfig(options, () => reachedLimit !== undefined);
  pollLimits();
  const campaign = await runCampaign(instance, config, ({ runCount: runs, stepCount: steps, stateCounter }) => {
    pollLimits();
    onProgress?.({ runs, steps, states: stateCounter.count, seconds: (performance.now() - monitor.startTime) / 1000 });
  });
  const limit = reachedLimit ?? campaign.hardLimit;

  const { system } = campaign.interpreter;
  const results: FuzzedProperty[] = [];
  for (const property of system.properties) {
    const { name, kind, describe, site } = property;
    if (property.kind === "leadsTo" && property.analysis)
      throw new UsageError(`Random runs cannot test "${name}". Use check.`);
    const finding = campaign.findings.get(name);
    const propertyInfo = { kind, describe, source: site() };
    if (!finding || kind === "reachable") {
      const { verdict, ...details } = concludeUnviolated(campaign, property, limit);
      results.push({ property: name, verdict, ...propertyInfo, ...details });
    } else {
      const smallerN =
        (options.trySmaller ?? config.shouldShrink)
          ? await findSmallerN(instance, name, config, pollLimits)
          : undefined;
      results.push({ property: name, verdict: "violated", ...propertyInfo, ...finding, smallerN });
    }
  }
  const { version, model: name, params, ...rest } = createRunRecord(instance, system, results);
  return {
    version,
    command: "fuzz",
    model: name,
    params,
    seed: config.seed,
    asked: {
      // Without shards, this many runs include those of any one shard.
      runs: options.runs ?? (config.stride > 1 ? Math.max(1, campaign.runCount * config.stride) : undefined),
      properties: properties || also?.length ? results.map(({ property }) => property) : undefined,
    },
    runs: campaign.runCount,
    steps: campaign.stepCount,
    states: campaign.stateCounter.count,
    statesEstimated: campaign.stateCounter.isEstimate || undefined,
    stopped: limit && { limit: limit.limit, reason: limit.message },
    cutBy: [...campaign.pruningBounds],
    results,
    neverFired: system.actions
      .filter(({ index, mayNeverFire }) => campaign.firedByAction[index] === 0 && !mayNeverFire)
      .map(({ process, name: action }) => ({ process, action })),
    warnings: [...system.warnings, ...campaign.warnings, ...getVacuityWarnings(results)],
    ...rest,
  };
}
