// Decides a model that has an adaptive bound. Searches within the bound find real violations, and searches of an
// over-approximation prove the remaining properties for executions of any length.
import { ModelError } from "./errors.js";
import type { BoundAttempt, InstanceOptions } from "./model/instance.js";
import type { CheckResult, PropertyResult } from "./results/result.js";
import type { Limits } from "./runtime/resource-monitor.js";

/** The bound is raised only after a search with at most this many states. */
const MAX_STATES_BEFORE_RAISE = 20_000;
/**
 * The state limits of successive runs of one search. A search does not end at a violation, so the small limits keep a
 * failed proof, or the search of a model that is already refuted, from using most of the time.
 */
const PROOF_STATE_LIMITS = [3_000, 20_000, 150_000, 1_000_000];
const SEARCH_STATE_LIMITS = [3_000, 20_000, Infinity];
/** With `stopsAtViolation` a search does end at a safety violation, so it is not repeated at a limit it will exceed. */
const STOPPING_SEARCH_STATE_LIMITS = [3_000, Infinity];
/** A proof usually has up to this many times the states of the exact search. */
const PROOF_SIZE_FACTOR = 3;

export interface AdaptiveOptions {
  /** @internal Leaves the other properties undecided once one is violated. */
  stopsAtViolation?: boolean;
  /** @internal Only searches for violations, and stops raising the bound at this limit. */
  refutationLimit?: number;
}

type Options = InstanceOptions & Limits & AdaptiveOptions;
type RunCheck = (options: Options) => Promise<CheckResult>;

const isBounded = ({ verdict }: PropertyResult): boolean => verdict === "bounded";

const countViolations = ({ results }: CheckResult): number => results.filter(({ trace }) => trace).length;

const hasSafetyViolation = ({ results }: CheckResult): boolean =>
  results.some(({ kind, verdict }) => verdict === "violated" && (kind === "invariant" || kind === "step"));

/** Returns the verdict that an over-approximation proves for a property that is `bounded`, or else `bounded` itself. */
function applyProof(bounded: PropertyResult, proof: CheckResult): PropertyResult {
  const proved = proof.results.find(({ property }) => property === bounded.property);
  if (!proved || !(isBounded(bounded) || bounded.verdict === "inconclusive")) return bounded;
  // An over-approximation can show that a state is unreachable, but not that it is reachable.
  if (bounded.kind === "reachable") return proved.verdict === "violated" ? proved : bounded;
  const isProved = proved.verdict === "holds" && bounded.vacuity?.premiseProperty === undefined;
  return isProved ? { ...proved, vacuity: proved.vacuity ?? bounded.vacuity } : bounded;
}

/** Runs with each state limit in turn, until a run ends for another reason or `isSufficient` accepts it. */
async function runWithStateLimits(
  run: (maxStates: number) => Promise<CheckResult>,
  defaultLimits: readonly number[],
  { maxStates = defaultLimits.at(-1)! }: Limits,
  isSufficient: (result: CheckResult) => boolean,
): Promise<CheckResult> {
  for (const limit of defaultLimits.filter((each) => each < maxStates)) {
    const result = await run(limit);
    if (result.stopped?.limit !== "states" || isSufficient(result)) return result;
  }
  return run(maxStates);
}

async function runProof(
  runCheck: RunCheck,
  options: Options,
  attempt: BoundAttempt,
  result: CheckResult,
): Promise<CheckResult | undefined> {
  const properties = result.results.filter(isBounded).map(({ property }) => property);
  const run = async (maxStates: number): Promise<CheckResult> => {
    const knownFacts = new Set(attempt.facts);
    const proof = await runCheck({ properties, also: [], maxStates, attempt: { ...attempt, knownFacts } });
    // A search that records a new fact has pruned the step that needed it.
    return attempt.facts.size > knownFacts.size && proof.results.some(isBounded) ? run(maxStates) : proof;
  };
  const isRefuted = options.maxStates === undefined && hasSafetyViolation(result);
  const minLimit = options.stopsAtViolation ? PROOF_SIZE_FACTOR * result.states : 0;
  const stateLimits = PROOF_STATE_LIMITS.map((limit, i) =>
    i === 1 ? Math.min(Math.max(limit, minLimit), PROOF_STATE_LIMITS[2]) : limit,
  );
  try {
    return await runWithStateLimits(
      run,
      [...new Set(stateLimits)],
      options,
      (proof) => isRefuted || countViolations(proof) > 0,
    );
  } catch (error) {
    // The error may occur only in an execution that the model does not have.
    if (error instanceof ModelError) return undefined;
    throw error;
  }
}

/** Returns the result of a search within the bound, with the verdicts of `proofs` and the limit as a param. */
function combineResults(
  searched: CheckResult,
  proofs: readonly CheckResult[],
  name: string,
  limit: number,
): CheckResult {
  const results = searched.results.map((each) => proofs.reduce(applyProof, each));
  const isProved = results.some((each, i) => each !== searched.results[i]);
  const neverFires = ({ process, action }: CheckResult["neverFired"][number]): boolean =>
    proofs.every(({ neverFired }) => neverFired.some((each) => each.process === process && each.action === action));
  return {
    ...searched,
    params: { ...searched.params, [name]: limit },
    changedParams: [...new Set([...searched.changedParams, name])],
    results,
    neverFired: searched.neverFired.filter(neverFires),
    cutBy: isProved && !results.some(isBounded) ? [] : searched.cutBy,
    ...(isProved && { proofStates: proofs.at(-1)!.states }),
  };
}

/** Runs `runCheck` once or, if the model has an adaptive bound, until its properties are decided or a limit is reached. */
export async function checkAdaptively(runCheck: RunCheck, options: Options): Promise<CheckResult> {
  const deadline = performance.now() + 1000 * (options.timeout ?? Infinity);
  const runInRemainingTime: RunCheck = async (overrides) => {
    const seconds = Math.max(0.1, Math.round((deadline - performance.now()) / 100) / 10);
    const { stopsAfterUnsafeLevel = options.stopsAtViolation, maxStates = Infinity } = overrides;
    const result = await runCheck({
      ...options,
      timeout: options.timeout && seconds,
      stopsAfterUnsafeLevel,
      ...overrides,
    });
    // Only a search that continues past a spurious violation refines its timestamps.
    const isSpurious =
      stopsAfterUnsafeLevel &&
      result.stopped?.limit === "states" &&
      result.states < maxStates &&
      countViolations(result) === 0;
    return isSpurious ? runInRemainingTime({ ...overrides, stopsAfterUnsafeLevel: false }) : result;
  };
  const { refutationLimit } = options;
  const facts = new Set<string>();
  let attempt: BoundAttempt = { index: 0, facts };
  const isRefuted = (each: CheckResult): boolean =>
    options.stopsAtViolation ? countViolations(each) > 0 : options.maxStates === undefined && hasSafetyViolation(each);
  const search = (current: BoundAttempt): Promise<CheckResult> =>
    runWithStateLimits(
      (maxStates) => runInRemainingTime({ maxStates, attempt: current }),
      options.stopsAtViolation ? STOPPING_SEARCH_STATE_LIMITS : SEARCH_STATE_LIMITS,
      options,
      isRefuted,
    );
  let searched = await (options.stopsAtViolation ? search(attempt) : runCheck({ ...options, attempt }));
  if (!attempt.bound) return searched;
  /** Each proof remains valid when the bound is raised. */
  const proofs: CheckResult[] = [];
  for (;;) {
    const { name, limit, isLast } = attempt.bound!;
    const isOpen = ({ results, stopped, cutBy }: CheckResult): boolean =>
      results.some(isBounded) && !stopped && cutBy.some((bound) => bound.endsWith(name));
    let result = combineResults(searched, proofs, name, limit);
    if (!isOpen(result) || (options.stopsAtViolation && isRefuted(result))) return result;
    const proof =
      refutationLimit === undefined ? await runProof(runInRemainingTime, options, attempt, result) : undefined;
    if (proof && result.results.some((each) => applyProof(each, proof) !== each)) proofs.push(proof);
    result = combineResults(searched, proofs, name, limit);
    if (!isOpen(result)) return result;
    if (proof?.stopped && proof.stopped.limit !== "states") return { ...result, stopped: proof.stopped };
    if (
      isLast ||
      limit >= (refutationLimit ?? Infinity) ||
      (attempt.index > 0 && searched.states > MAX_STATES_BEFORE_RAISE)
    )
      return result;

    attempt = { index: attempt.index + 1, facts };
    searched = await search(attempt);
    const isAtOwnLimit = isRefuted(searched) && searched.stopped?.limit === "states";
    if (searched.stopped && countViolations(searched) <= countViolations(result))
      return isAtOwnLimit ? result : { ...result, stopped: searched.stopped };
    if (isAtOwnLimit && !options.stopsAtViolation)
      searched.stopped!.reason += " after a safety violation (set a higher state limit to continue)";
  }
}
