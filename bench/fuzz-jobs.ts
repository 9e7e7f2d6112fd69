import type { StrategyName } from "../properties/fuzzer/schedule.js";
import { check, fuzz, type FuzzOptions, type Params, type PropertyResult } from "../index.js";

export interface ModelInstance {
  model: string;
  params: Params;
  /** The properties to check. Default: the model's default properties. */
  properties?: readonly string[];
  also?: readonly string[];
}

export type Job =
  /** Compares `fuzz` with `check` on a model that `check` can finish. */
  | { kind: "comparison"; instance: ModelInstance; seeds: number[] }
  /** One timed fuzzing campaign. */
  | { kind: "campaign"; instance: ModelInstance; seed: number; strategy?: StrategyName };

export interface Attempt {
  instance: ModelInstance;
  property: string;
  seed: number;
  isFound: boolean;
  /** For a safety trace: its length divided by the length of the shortest counterexample. */
  ratio?: number;
}

export interface Comparison {
  attempts: Attempt[];
  /** The number of proved properties that were fuzzed. `falseAlarms` lists those that `fuzz` reported as violated. */
  provedCount: number;
  falseAlarms: string[];
}

export interface CampaignResult {
  violated: string[];
  traceLengths: number[];
  steps: number;
  seconds: number;
}

/** The state limit of `check`. Properties that it leaves undecided are excluded from the comparison. */
const MAX_STATES = 300_000;
/** The number of schedules run against the proved properties. */
const SOUNDNESS_RUN_COUNT = 30;

const isSafety = ({ kind }: PropertyResult): boolean => kind !== "leadsTo";

async function compareWithCheck(instance: ModelInstance, seeds: number[]): Promise<Comparison> {
  const { model, params } = instance;
  const { results } = await check(model, { ...instance, maxStates: MAX_STATES, threads: 1 });
  const fuzzProperties = async (targets: PropertyResult[], options: FuzzOptions): Promise<PropertyResult[]> => {
    const properties = targets.map(({ property }) => property);
    if (properties.length === 0) return [];
    const fuzzResult = await fuzz(model, { params, properties, trySmaller: false, ...options });
    return fuzzResult.results.filter(({ property }) => properties.includes(property));
  };
  const violations = results.filter(({ trace }) => trace);
  const attempts: Attempt[] = [];
  for (const seed of seeds) {
    // Only the lengths of safety traces are compared, so liveness traces are not shrunk.
    const safety = await fuzzProperties(violations.filter(isSafety), { seed });
    const liveness = await fuzzProperties(
      violations.filter((result) => !isSafety(result)),
      { seed, shrink: false },
    );
    for (const result of [...safety, ...liveness]) {
      const { property, trace } = result;
      const shortestLength = violations.find((other) => other.property === property)!.trace!.steps.length;
      const ratio = trace && isSafety(result) ? (trace.steps.length || 1) / (shortestLength || 1) : undefined;
      attempts.push({ instance, property, seed, isFound: trace !== undefined, ratio });
    }
  }
  const proved = results.filter(({ verdict, kind }) => verdict === "holds" && kind !== "reachable");
  const sampled = await fuzzProperties(proved, { seed: seeds[0], runs: SOUNDNESS_RUN_COUNT });
  const falseAlarms = sampled.filter(({ verdict }) => verdict === "violated").map(({ property }) => property);
  return { attempts, provedCount: proved.length, falseAlarms };
}

export async function runJob(job: Job): Promise<Comparison | CampaignResult> {
  if (job.kind === "comparison") return compareWithCheck(job.instance, job.seeds);
  const { instance, seed, strategy } = job;
  const startTime = performance.now();
  const strategyOptions = strategy && { strategies: [strategy], shrink: false };
  const { results, steps } = await fuzz(instance.model, { ...instance, seed, ...strategyOptions });
  const violated = results.filter(({ verdict }) => verdict === "violated").map(({ property }) => property);
  const traceLengths = results.flatMap(({ trace }) => trace?.steps.length ?? []);
  return { violated, traceLengths, steps, seconds: (performance.now() - startTime) / 1000 };
}
