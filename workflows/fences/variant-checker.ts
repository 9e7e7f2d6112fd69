import { checkModel, type CheckOptions } from "../../checker/check.js";
import { ModelError } from "../../checker/errors.js";
import type { Model } from "../../checker/model/model.js";
import type { CheckResult, Trace } from "../../checker/results/result.js";
import { type AccessPolicy, setAccessPolicy, SITE_EVENT } from "../../models/parts/memory/access-policy.js";
import { STORE_BUFFER_BOUND } from "../../models/parts/memory/memory-models/store-buffer.js";
import type { FencesResult } from "./result.js";
import { SiteTable } from "./site-table.js";

/** The limits of a proof for unbounded store buffers. */
const PROOF_BUFFER_SIZE = 8;
const MAX_PROOF_STATES = 200_000;

export interface Variant extends Partial<Omit<AccessPolicy, "identifySite" | "mergedBufferSize">> {
  /** Equal for variants that behave alike. */
  readonly key: string;
  /** Under c11: searches only for violations, with at most this `history`. */
  readonly refutationLimit?: number;
  /** A search that finds no violation among this many states counts as `bounded`. */
  readonly stateBound?: number;
}

export interface VariantOutcome extends Pick<FencesResult, "verdict" | "explanation"> {
  /** The counterexamples, shortest first, with their site events. */
  readonly traces: Trace[];
  /** The result with only the shortest counterexample. */
  readonly counterexample?: CheckResult;
}

function removeSiteEvents(trace: Trace): Trace {
  const steps = trace.steps.map((step) => ({ ...step, events: step.events.filter(({ type }) => type !== SITE_EVENT) }));
  return { ...trace, steps };
}

export function summarizeCheck(result: CheckResult): VariantOutcome {
  const { stopped, cutBy } = result;
  const results = result.results.filter(({ kind }) => kind !== "reachable");
  const violations = results.filter(({ trace }) => trace).sort((a, b) => a.trace!.steps.length - b.trace!.steps.length);
  const traces = violations.map(({ trace }) => trace!);
  if (traces.length > 0) {
    const counterexample = { ...result, results: [{ ...violations[0], trace: removeSiteEvents(traces[0]) }] };
    return { verdict: "violated", traces, counterexample };
  }
  const undecided = results.filter(({ verdict }) => verdict !== "holds");
  if (undecided.length === 0) return { verdict: "holds", traces };
  if (stopped) return { verdict: "inconclusive", traces, explanation: `A search stopped early: ${stopped.reason}.` };
  const inconclusive = undecided.find(({ verdict }) => verdict === "inconclusive");
  if (inconclusive)
    return { verdict: "inconclusive", traces, explanation: `${inconclusive.property}: ${inconclusive.explanation}` };
  return {
    verdict: "bounded",
    traces,
    explanation: `States beyond the bound "${cutBy.join('", "')}" were not checked.`,
  };
}

/** Checks a model with other fences and orderings than its code has. `options.timeout` applies to all checks together. */
export class VariantChecker {
  readonly siteTable = new SiteTable();
  private readonly outcomeByKey = new Map<string, VariantOutcome>();
  private readonly deadline: number;

  constructor(
    private readonly model: Model,
    private readonly options: CheckOptions,
    private readonly onCheck?: (checkCount: number) => void,
  ) {
    this.deadline = performance.now() + 1000 * (options.timeout ?? Infinity);
  }

  get checkCount(): number {
    return this.outcomeByKey.size;
  }

  async checkVariant(variant: Variant): Promise<VariantOutcome> {
    const { options } = this;
    const { key, stateBound = Infinity } = variant;
    const boundedKey = `${key} within ${stateBound}`;
    const knownOutcome = this.outcomeByKey.get(key) ?? this.outcomeByKey.get(boundedKey);
    if (knownOutcome) return knownOutcome;
    if (performance.now() >= this.deadline || options.signal?.aborted) {
      const reason = options.signal?.aborted ? "it was interrupted" : "the time limit was reached";
      return { verdict: "inconclusive", traces: [], explanation: `The search stopped early: ${reason}.` };
    }
    this.onCheck?.(this.checkCount + 1);
    const hasStateBound = stateBound < (options.maxStates ?? Infinity);
    const result = await this.runCheck(variant, hasStateBound ? { maxStates: stateBound } : {});
    let outcome = summarizeCheck(result);
    const isAtBound = hasStateBound && outcome.verdict === "inconclusive" && result.stopped?.limit === "states";
    if (isAtBound) outcome = { ...outcome, verdict: "bounded" };
    else if (outcome.verdict === "bounded" && result.cutBy.some((name) => name.endsWith(STORE_BUFFER_BOUND)))
      outcome = (await this.proveUnboundedBuffers(variant)) ?? outcome;
    this.outcomeByKey.set(isAtBound ? boundedKey : key, outcome);
    return outcome;
  }

  /** Undefined if the proof fails, or if the caller has chosen the buffer size. */
  private async proveUnboundedBuffers(variant: Variant): Promise<VariantOutcome | undefined> {
    const { params, maxStates = MAX_PROOF_STATES } = this.options;
    if (params?.buffer !== undefined) return undefined;
    try {
      // The param `buffer` stays unchanged, because the model's code may depend on it.
      const outcome = summarizeCheck(await this.runCheck(variant, { maxStates }, PROOF_BUFFER_SIZE));
      return outcome.verdict === "holds" ? outcome : undefined;
    } catch (error) {
      // The error may occur only in a spurious execution.
      if (error instanceof ModelError) return undefined;
      throw error;
    }
  }

  private runCheck(variant: Variant, overrides: CheckOptions, mergedBufferSize?: number): Promise<CheckResult> {
    const { model, options, siteTable } = this;
    const { refutationLimit, getOrder = (_, order) => order, hasFence } = variant;
    const build: Model["build"] = (m, params) => {
      setAccessPolicy(m, {
        identifySite: (kind, name, order) => siteTable.identifySite(kind, name, order),
        getOrder,
        hasFence,
        mergedBufferSize,
      });
      model.build(m, params);
    };
    const timeout = options.timeout && Math.max(0.1, Math.ceil((this.deadline - performance.now()) / 100) / 10);
    return checkModel(
      { ...model, build },
      { ...options, ...overrides, timeout, refutationLimit, stopsAtViolation: true },
    );
  }
}
