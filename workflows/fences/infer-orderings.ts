import type { Trace } from "../../checker/results/result.js";
import { SITE_EVENT } from "../../models/parts/memory/access-policy.js";
import {
  type AccessKind,
  isAcquire,
  isRelease,
  type MemoryOrder,
  ORDERS_BY_KIND,
} from "../../models/parts/memory/memory-order.js";
import type { Counterexample, Inference, RequiredFence } from "./result.js";
import type { VariantChecker, VariantOutcome } from "./variant-checker.js";

/** The ordering of each site. A missing site is relaxed. */
type Orderings = ReadonlyMap<number, MemoryOrder>;

const isWeaker = (a: MemoryOrder, b: MemoryOrder): boolean =>
  a !== b && a !== "seq_cst" && (isAcquire(b) || !isAcquire(a)) && (isRelease(b) || !isRelease(a));

/** Returns the weaker orderings that an access can have, weakest first. */
const listWeakerOrders = (kind: AccessKind, order: MemoryOrder): MemoryOrder[] =>
  ORDERS_BY_KIND[kind].filter((other) => isWeaker(other, order));

/** Limits a search that only looks for violations, which is much faster than a proof. */
interface SearchBounds {
  readonly history: number;
  /** A search that reaches this many states counts as `bounded`. */
  readonly maxStates?: number;
}

/** Most violations need no more than one stale write of a register, and few steps. */
const INITIAL_BOUNDS: SearchBounds = { history: 2, maxStates: 3000 };

/** Without `bounds`, it tries to prove the properties. */
function checkOrderings(checker: VariantChecker, orderings: Orderings, bounds?: SearchBounds): Promise<VariantOutcome> {
  const entries = [...orderings].filter(([, order]) => order !== "relaxed").sort(([a], [b]) => a - b);
  return checker.checkVariant({
    key: `orderings ${entries.join()} ${bounds?.history}`,
    refutationLimit: bounds?.history,
    stateBound: bounds?.maxStates,
    getOrder: (siteId) => orderings.get(siteId) ?? "relaxed",
  });
}

/** Strengthens the accesses of a counterexample: first to acquire and release, then to seq_cst. Undefined if they are. */
function strengthenOrderings(checker: VariantChecker, orderings: Orderings, { steps }: Trace): Orderings | undefined {
  const siteIds = steps
    .flatMap(({ events }) => events.filter(({ type }) => type === SITE_EVENT))
    .map(({ siteId }) => siteId as number);
  const relaxedIds = siteIds.filter((id) => (orderings.get(id) ?? "relaxed") === "relaxed");
  if (siteIds.every((id) => orderings.get(id) === "seq_cst")) return undefined;
  const changes =
    relaxedIds.length > 0
      ? relaxedIds.map((id) => [id, ORDERS_BY_KIND[checker.siteTable.sites[id].access].at(-2)!] as const)
      : siteIds.map((id) => [id, "seq_cst"] as const);
  return new Map([...orderings, ...changes]);
}

/** Weakens each access as far as no violation appears. One pass suffices, because weakening only adds executions. */
async function weakenOrderings(checker: VariantChecker, initial: Orderings, bounds: SearchBounds): Promise<Orderings> {
  let orderings = initial;
  for (const [siteId, order] of initial)
    for (const weakerOrder of listWeakerOrders(checker.siteTable.sites[siteId].access, order)) {
      const candidate = new Map(orderings).set(siteId, weakerOrder);
      const { verdict } = await checkOrderings(checker, candidate, bounds);
      if (verdict === "violated" || verdict === "inconclusive") continue;
      orderings = candidate;
      break;
    }
  return orderings;
}

/** Adds to each ordering the counterexamples of the next weaker ones. */
async function describeOrderings(
  checker: VariantChecker,
  orderings: Orderings,
  history: number,
  outcome: VariantOutcome,
): Promise<Inference> {
  const { siteTable } = checker;
  const fences: RequiredFence[] = [];
  let { verdict, explanation } = outcome;
  for (const [siteId, order] of [...orderings].filter(([, each]) => each !== "relaxed")) {
    const weakerOrders = listWeakerOrders(siteTable.sites[siteId].access, order);
    const counterexamples: Counterexample[] = [];
    for (const weakerOrder of weakerOrders.filter((a) => !weakerOrders.some((b) => isWeaker(a, b)))) {
      const weakened = await checkOrderings(checker, new Map(orderings).set(siteId, weakerOrder), { history });
      if (weakened.counterexample) counterexamples.push({ order: weakerOrder, result: weakened.counterexample });
      else if (verdict === "holds") {
        verdict = "inconclusive";
        explanation =
          `The properties hold with these orderings, but weaker ones may suffice. ${weakened.explanation ?? ""}`.trim();
      }
    }
    fences.push({ ...siteTable.describeSite(siteId), order, counterexamples });
  }
  const relaxedIds = siteTable.listSiteIds("accesses").filter((id) => (orderings.get(id) ?? "relaxed") === "relaxed");
  return { verdict, explanation, fences, relaxedAccesses: relaxedIds.map((id) => siteTable.describeSite(id)) };
}

/**
 * Finds C11 orderings of which none can be weakened. It strengthens the accesses of counterexamples until none is left,
 * weakens them again, and then proves the result. A violation beyond the bounds of these searches starts another round.
 */
export async function inferOrderings(checker: VariantChecker): Promise<Inference> {
  let orderings: Orderings = new Map();
  for (let bounds = INITIAL_BOUNDS; ;) {
    let outcome = await checkOrderings(checker, orderings, bounds);
    while (outcome.verdict === "violated") {
      const strengthened = strengthenOrderings(checker, orderings, outcome.traces[0]);
      if (!strengthened) {
        const explanation = "Every access of the counterexample is seq_cst, so no ordering forbids it.";
        return { verdict: "violated", explanation, fences: [], counterexample: outcome.counterexample };
      }
      orderings = strengthened;
      outcome = await checkOrderings(checker, orderings, bounds);
    }
    orderings = await weakenOrderings(checker, orderings, bounds);
    outcome = await checkOrderings(checker, orderings);
    if (!outcome.counterexample) return describeOrderings(checker, orderings, bounds.history, outcome);
    const requiredHistory = Number(outcome.counterexample.params.history);
    if (requiredHistory <= bounds.history && bounds.maxStates === undefined)
      return {
        verdict: "inconclusive",
        explanation: "A search reached its state limit before a violation.",
        fences: [],
      };
    bounds = { history: Math.max(bounds.history, requiredHistory) };
  }
}
