// A collection starts as one cell, which is fastest while it has few values. The search restarts to split one that has many.

import type { CollectionPlan, CollectionPlans } from "../../runtime/collection-plan.js";
import { CollectionPlanChangedError } from "../../runtime/restart.js";
import type { StateView } from "../state-view.js";
import { getPlanKey } from "./split-collection.js";

const [QUEUE_CAPACITY, KEYED_CAPACITY] = [32, 128];
/** A step that moves the elements of a queue stays outside the decision table, so a queue needs this many times more values. */
const QUEUE_VALUE_FACTOR = 4;
/** Collections with this fraction of the threshold are split together with the first, which saves a restart for each. */
const CANDIDATE_FRACTION = 0.25;

export interface SplitOptions extends Partial<Pick<CollectionPlan, "movesElements">> {
  /** No collection with at most this many values causes a restart. */
  readonly minValueCount?: number;
}

/** Throws an error that restarts the search if a Set, Map or queue has over `maxValueCount` values and can be split. */
export function splitLargeCollections(
  { cells, cellNodes }: StateView,
  plans: CollectionPlans,
  maxValueCount: number,
  { minValueCount = 0, movesElements = false }: SplitOptions,
): void {
  const newPlans = new Map<string, CollectionPlan>();
  let isNeeded = false;
  cells.forEach((cell, index) => {
    const { initialKind, collection } = cellNodes[index];
    // Each cell with timestamps adds to the cost of their normalization.
    if (collection || cell.hasStamps || !initialKind || initialKind === "object") return;
    const threshold = Math.max(minValueCount, maxValueCount * (initialKind === "array" ? QUEUE_VALUE_FACTOR : 1));
    if (cell.values.count <= CANDIDATE_FRACTION * threshold || plans.has(getPlanKey(cell))) return;
    isNeeded ||= cell.values.count > threshold;
    const isQueue = initialKind === "array";
    newPlans.set(getPlanKey(cell), {
      capacity: isQueue ? QUEUE_CAPACITY : KEYED_CAPACITY,
      tracksSize: isQueue,
      movesElements,
    });
  });
  if (isNeeded) throw new CollectionPlanChangedError(newPlans);
}
