// Runs several engines in turns on one thread, and gives most of the time to the one that makes the most progress.

import { getHost } from "../host/host.js";
import type { Instance } from "../model/instance.js";
import type { Property } from "../model/system.js";
import { BuildLimitError } from "../runtime/resource-monitor.js";
import { CancelledError, WorkBudget } from "../runtime/work-budget.js";
import { type Engine, type EngineOptions, type EngineResult, type Finding, UnsupportedModelError } from "./engine.js";

/** Work is in estimated microseconds. The explicit engine runs alone for this long, so small models need no other engine. */
const EXPLICIT_INITIAL_QUOTA = 400_000;
/** The other engines get this much work, and this share of what the explicit engine is known to need. */
const [BASE_QUOTA, QUOTA_SHARE] = [150_000, 0.25];
const HIGH_PRIORITY_SHARE = 1.5;
/** Of the other engines, one that has found fewer states gets this share of the work of the one with the most. */
const SECONDARY_SHARE = 0.2;
const [MIN_SLICE_WORK, SLICE_SHARE] = [50_000, 0.15];
/** With more outcomes of `m.initially`, the explicit engine runs alone. */
const MAX_SHARED_INITIAL_OUTCOMES = 100_000;

class EngineRun {
  readonly budget = new WorkBudget();
  isFinished = false;
  /** Unset if the engine does not apply to the model. */
  result?: EngineResult;
  private completion?: Promise<void>;

  /** Each run has its own instance, so that none depends on how far another has run. */
  constructor(
    private readonly engine: Engine,
    private readonly instance: Instance,
    private readonly options: EngineOptions,
    private readonly isOptional: boolean,
  ) {
    instance.context.budget = this.budget;
  }

  get hasStarted(): boolean {
    return this.completion !== undefined;
  }

  /** Runs the engine until it finishes or has used `work` more. */
  async runSlice(work = Math.max(MIN_SLICE_WORK, SLICE_SHARE * this.budget.quota)): Promise<void> {
    const suspended = new Promise<void>((resolve) => (this.budget.onSuspend = resolve));
    this.budget.quota += work;
    this.budget.suspension?.resolve();
    await Promise.race([(this.completion ??= this.runToEnd()), suspended]);
  }

  async cancel(): Promise<void> {
    this.budget.suspension?.reject(new CancelledError());
    await this.completion?.catch(() => {});
  }

  private async runToEnd(): Promise<void> {
    try {
      this.result = await this.engine(this.instance, this.options);
    } catch (error) {
      if (!(error instanceof UnsupportedModelError || (error instanceof BuildLimitError && this.isOptional)))
        throw error;
    }
    this.isFinished = true;
  }
}

function selectNextRun(explicit: EngineRun, others: readonly EngineRun[]): EngineRun | undefined {
  const [primary, ...secondaries] = others
    .filter(({ isFinished }) => !isFinished)
    .toSorted(
      (a, b) => Number(b.budget.stateCount > a.budget.stateCount) - Number(a.budget.stateCount > b.budget.stateCount),
    );
  const { quota, workPerState, buildWork } = explicit.budget;
  const explicitWork = Math.max(quota, ...others.map(({ budget }) => budget.stateCount * workPerState));
  const isOverQuota =
    others.reduce((sum, { budget }) => sum + budget.quota, 0) >=
    BASE_QUOTA + (primary?.budget.hasHighPriority ? HIGH_PRIORITY_SHARE : QUOTA_SHARE) * explicitWork;
  if (!explicit.isFinished && (!primary || isOverQuota)) return explicit;
  return secondaries.find(({ budget }) => buildWork + budget.quota < SECONDARY_SHARE * primary.budget.quota) ?? primary;
}

/** Combines runs that all reached a limit. Each conclusive finding stands, whichever engine made it. */
function mergeResults(results: readonly EngineResult[]): EngineResult {
  const largest = results.reduce((a, b) => (b.stateCount > a.stateCount ? b : a));
  const findings = largest.system.properties.map((property): [Property, Finding] => {
    const conclusive = results
      .map(({ system, findings }) => findings.get(system.properties.find(({ name }) => name === property.name)!))
      .find((finding) => finding && finding.verdict !== "inconclusive");
    return [property, conclusive ?? largest.findings.get(property)!];
  });
  const cutBy = [...new Set(results.flatMap((result) => result.cutBy))];
  return { ...largest, findings: new Map(findings), cutBy, warnings: results.flatMap(({ warnings }) => warnings) };
}

/** The result of the first engine to finish. The first of `engines` is the explicit one. */
export async function runPortfolio(
  engines: readonly Engine[],
  createInstance: () => Instance,
  options: EngineOptions,
): Promise<EngineResult> {
  const runs = engines.map((engine, index) => new EngineRun(engine, createInstance(), options, index > 0));
  const [explicit, ...others] = runs;
  try {
    await explicit.runSlice(EXPLICIT_INITIAL_QUOTA);
    if (explicit.budget.initialOutcomeCount > MAX_SHARED_INITIAL_OUTCOMES) others.length = 0;
    for (let current: EngineRun | undefined = explicit; current; await current?.runSlice()) {
      const limit = current.result?.limitError?.limit;
      if (current.result && (!limit || (limit === "states" && current === explicit))) return current.result;
      if (limit === "time" || limit === "interrupt") {
        for (const each of runs) if (each.hasStarted && !each.isFinished) await each.runSlice(Infinity);
        break;
      }
      if (limit === "memory") await getHost().releaseMemory();
      current = selectNextRun(explicit, others);
    }
    return mergeResults(runs.flatMap(({ result }) => result ?? []));
  } finally {
    await Promise.all(runs.map((run) => run.cancel()));
  }
}
