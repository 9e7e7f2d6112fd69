import type { Trace } from "../../checker/results/result.js";
import { type FencePosition, findCrossedPositions } from "./crossed-positions.js";
import { type Clause, findMinimumHittingSet } from "./hitting-set.js";
import type { Inference, RequiredFence } from "./result.js";
import type { VariantChecker, VariantOutcome } from "./variant-checker.js";

function checkPositions(checker: VariantChecker, positions: readonly FencePosition[]): Promise<VariantOutcome> {
  return checker.checkVariant({
    key: `fences ${positions.toSorted().join()}`,
    getOrder: (siteId, order) => (checker.siteTable.sites[siteId].access === "fence" ? "relaxed" : order),
    hasFence: (siteId, side) => positions.includes(`${side} ${siteId}`),
  });
}

interface Placement {
  readonly positions: readonly FencePosition[];
  readonly outcome: VariantOutcome;
}

/** Returns the condition for a set of fences to forbid `trace`, which is a counterexample with fences at `positions`. */
type CreateClause = (trace: Trace, positions: ReadonlySet<FencePosition>) => Clause<FencePosition>;

/** Valid if the properties observe only memory and events. */
const createEventClause: CreateClause = (trace, positions) => ({
  elements: findCrossedPositions(trace, false).difference(positions),
});

/**
 * Also valid if the properties observe program counters and locals. A fence after a write can then cause a violation,
 * because the write reaches memory while its step is still in progress.
 */
const createStateClause: CreateClause = (trace, positions) => {
  const crossed = findCrossedPositions(trace, true);
  return { elements: crossed.difference(positions), premises: crossed.intersection(positions) };
};

/**
 * Checks a smallest set that satisfies the clauses of all counterexamples so far, until one has no violation. If no set
 * with at most `maxSize` positions remains, it returns the last candidate, which is violated.
 */
async function searchPlacement(
  checker: VariantChecker,
  createClause: CreateClause,
  maxSize = Infinity,
): Promise<Placement> {
  const clauses: Clause<FencePosition>[] = [];
  let positions: readonly FencePosition[] | undefined = [];
  let placement: Placement;
  do {
    const outcome = await checkPositions(checker, positions);
    placement = { positions, outcome };
    if (outcome.verdict !== "violated") break;
    const positionSet = new Set(positions);
    clauses.push(...outcome.traces.map((trace) => createClause(trace, positionSet)));
    positions = findMinimumHittingSet(clauses);
  } while (positions && positions.length <= maxSize);
  return placement;
}

/** Event clauses need far fewer checks, so state clauses only look for a placement that they have missed. */
async function findSmallestPlacement(checker: VariantChecker, observesOnlyRegions: boolean): Promise<Placement> {
  const placement = await searchPlacement(checker, createEventClause);
  const { verdict } = placement.outcome;
  if (verdict === "violated") return searchPlacement(checker, createStateClause);
  if (verdict === "inconclusive" || observesOnlyRegions) return placement;
  const smaller = await searchPlacement(checker, createStateClause, placement.positions.length - 1);
  if (smaller.outcome.verdict === "violated") return placement;
  if (smaller.outcome.verdict !== "inconclusive") return smaller;
  const explanation = `No violation was found with these fences, but fewer may suffice. ${smaller.outcome.explanation}`;
  return { positions: placement.positions, outcome: { ...smaller.outcome, explanation } };
}

/** Finds a smallest set of fences for store buffers. `observesOnlyRegions` describes the properties to restore. */
export async function inferFences(checker: VariantChecker, observesOnlyRegions: boolean): Promise<Inference> {
  const { positions, outcome } = await findSmallestPlacement(checker, observesOnlyRegions);
  if (outcome.verdict === "violated") {
    const explanation = "Every set of fences has a counterexample. The one shown is for the last set that was checked.";
    return { verdict: "violated", explanation, fences: [], counterexample: outcome.counterexample };
  }
  const fences: RequiredFence[] = [];
  for (const position of positions) {
    const { counterexample } = await checkPositions(
      checker,
      positions.filter((other) => other !== position),
    );
    const [side, siteId] = position.split(" ") as ["after" | "before", string];
    const counterexamples = counterexample ? [{ result: counterexample }] : [];
    fences.push({ ...checker.siteTable.describeSite(Number(siteId)), side, counterexamples });
  }
  return { verdict: outcome.verdict, explanation: outcome.explanation, fences };
}
