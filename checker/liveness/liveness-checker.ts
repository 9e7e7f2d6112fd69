import type { Graph } from "../graph/state-graph.js";
import type { LeadsTo, CompiledObligation } from "../model/system.js";
import type { Coroutine } from "../runtime/coroutine.js";
import { findCoveringBits } from "./covering-obligations.js";
import { FairSccFinder, type FairSccResult } from "./fair-scc-finder.js";
import { findLasso, type Lasso } from "./lasso.js";
import type { SccWorkerPool } from "./scc-worker-pool.js";
import { FairnessConstraints } from "./fairness-constraints.js";
import { type ConstrainedObligation, PendingStates } from "./pending-states.js";
import { GROUP_SIZE, type StateTest } from "./state-test.js";

/** In a graph up to this size, every obligation is searched for a shorter lasso than the first. */
const MAX_EXHAUSTIVE_STATES = 100_000;
/** No further analysis is started ahead of need while this many results hold a component id for each state. */
const MAX_RETAINED_COMPONENTS = 2;
const NO_FAIR_CYCLE: FairSccResult = { hasFairExecution: false };

export interface LivenessResult {
  /** A fair execution that violates the property. */
  lasso?: Lasso;
  /** If there is no lasso: whether violating executions exist, with total probability 0. */
  almostSurely: boolean;
  /** If there is no lasso: the obligations whose premise is never true. */
  vacuousObligations: CompiledObligation[];
}

/** The search for the fair components of one obligation. */
interface Analysis extends ConstrainedObligation {
  readonly property: LeadsTo;
  /** Its index in the group. */
  readonly bit: number;
  isStarted: boolean;
  /** Undefined until it is complete. */
  result?: FairSccResult;
}

/** Checks the `leadsTo` properties of one graph. A violation in a subgraph is a violation in the full state space. */
export class LivenessChecker {
  /** Every obligation, in the order in which it will be checked. */
  private readonly obligations: Pick<Analysis, "obligation" | "property">[];
  /** The group of obligations that was scanned last. */
  private analyses: Analysis[] = [];
  private pending!: PendingStates;
  private sccFinder?: FairSccFinder;

  /** `properties` are in the order in which they will be checked. No result depends on `workerPool`. */
  constructor(
    private readonly graph: Graph,
    properties: readonly LeadsTo[],
    private readonly testPredicate: StateTest,
    private readonly workerPool?: SccWorkerPool,
  ) {
    this.obligations = properties.flatMap((property) =>
      property.obligations.map((obligation) => ({ obligation, property })),
    );
  }

  /** `maxExpansions` is passed to `findLasso`. */
  *check(property: LeadsTo, maxExpansions?: number): Coroutine<LivenessResult> {
    const { graph } = this;
    const result: LivenessResult = { almostSurely: false, vacuousObligations: [] };
    for (const obligation of property.obligations) {
      // Predicates are evaluated even after a violation, so that their errors do not depend on the size of the graph.
      const analysis = yield* this.getAnalysis(obligation);
      const { pending } = this;
      const { bit, constraints } = analysis;
      if (!result.lasso || graph.size <= MAX_EXHAUSTIVE_STATES) {
        const { fairComponents, hasFairExecution } = (yield* this.isImplied(analysis))
          ? NO_FAIR_CYCLE
          : yield* this.waitForResult(analysis);
        if (((pending.premiseBits >>> bit) & 1) === 0) result.vacuousObligations.push(obligation);
        result.almostSurely ||= hasFairExecution;
        if (fairComponents || (pending.stopBits >>> bit) & 1) {
          const flags = yield* pending.getFlags(bit);
          yield* pending.addTraceFlags(bit, flags);
          const maxLength = result.lasso?.edges.length ?? Infinity;
          result.lasso =
            (yield* findLasso(graph, flags, constraints, fairComponents, maxLength, maxExpansions)) ?? result.lasso;
        }
      }
      // Releases the memory of its components.
      if (analysis.result?.fairComponents) Object.assign(analysis, { isStarted: false, result: undefined });
    }
    return result;
  }

  /** Scans the next group if the obligation is not in the current one. */
  private *getAnalysis(obligation: CompiledObligation): Coroutine<Analysis> {
    const { graph, obligations } = this;
    const isRequested = (each: Pick<Analysis, "obligation">): boolean => each.obligation === obligation;
    if (!this.analyses.some(isRequested)) {
      const startIndex = obligations.findIndex(isRequested);
      const analyses = obligations.slice(startIndex, startIndex + GROUP_SIZE).map((each, bit): Analysis => {
        const constraints = new FairnessConstraints(graph, each.property, each.obligation);
        return { ...each, bit, constraints, isStarted: false };
      });
      const pending = new PendingStates(graph, analyses, this.testPredicate);
      yield* pending.scan();
      for (const analysis of analyses)
        if (!pending.mayHaveFairCycle(analysis.bit))
          Object.assign(analysis, { isStarted: true, result: NO_FAIR_CYCLE });
      [this.analyses, this.pending] = [analyses, pending];
    }
    return this.analyses.find(isRequested)!;
  }

  /** For an obligation of the whole system: the later ones, of single processes, that may imply it. */
  private getCoveringCandidates(analysis: Analysis): Analysis[] {
    if (analysis.obligation.subject !== undefined) return [];
    return this.analyses.filter(
      ({ bit, obligation, property }) =>
        bit > analysis.bit &&
        obligation.subject !== undefined &&
        !obligation.isGoalPermanent &&
        property.unfair === analysis.property.unfair,
    );
  }

  /** Whether an obligation has no fair cycle because those that cover it have none. */
  private *isImplied(analysis: Analysis): Coroutine<boolean> {
    const candidates = analysis.isStarted ? [] : this.getCoveringCandidates(analysis);
    if (candidates.length === 0) return false;
    const candidateBits = candidates.reduce((bits, { bit }) => bits | (1 << bit), 0);
    const coveringBits = yield* findCoveringBits(this.graph, this.pending, analysis.bit, candidateBits);
    for (const candidate of candidates)
      if ((coveringBits >>> candidate.bit) & 1 && (yield* this.waitForResult(candidate)).hasFairExecution) return false;
    return coveringBits !== 0;
  }

  /** While a worker runs the analysis, this thread starts those that follow it. */
  private *waitForResult(analysis: Analysis): Coroutine<FairSccResult> {
    while (!analysis.result) {
      const unstarted = this.analyses.filter(
        (each) =>
          !each.isStarted &&
          (each === analysis || (each.bit > analysis.bit && this.getCoveringCandidates(each).length === 0)),
      );
      const retainedCount = this.analyses.filter(({ result }) => result?.fairComponents).length;
      if (unstarted[0] === analysis || (unstarted.length > 0 && retainedCount < MAX_RETAINED_COMPONENTS))
        yield* this.startAnalysis(unstarted[0], unstarted.length - 1);
      else this.workerPool!.waitForResult();
      this.workerPool?.collectResults();
      yield;
    }
    return analysis.result;
  }

  private *startAnalysis(analysis: Analysis, remainingCount: number): Coroutine<void> {
    const { constraints } = analysis;
    const flags = yield* this.pending.getFlags(analysis.bit);
    // The last obligations are not queued behind other jobs, because this thread would be idle.
    const maxQueueLength = Math.min(1, remainingCount - 1);
    if (!this.workerPool?.submitJob({ flags, constraints }, maxQueueLength, (result) => (analysis.result = result)))
      analysis.result = yield* (this.sccFinder ??= new FairSccFinder(this.graph)).find(flags, constraints);
    analysis.isStarted = true;
  }
}
