import { ModelError } from "../errors.js";
import type { CollectionPlans } from "./collection-plan.js";
import { SliceTimeoutError } from "./coroutine.js";
import type { ExecutionContext } from "./execution-context.js";

const MAX_SLICE_TIMEOUTS = 3;

/** A step changed the shape of a container that was split into cells. Its family must be one cell from the start. */
export class ShapeChangedError extends Error {
  constructor(readonly family: string) {
    super(`${family} changes shape.`);
  }
}

/** The search must start again with these plans. */
export class CollectionPlanChangedError extends Error {
  constructor(readonly plans: CollectionPlans) {
    super("A collection must be split differently.");
  }
}

/** A step incremented a timestamp too far, or a trace was spurious, so larger gaps must be kept exact. */
export class RefinementRequiredError extends Error {
  constructor(readonly exactGaps: number) {
    super(`Gaps between timestamps below ${exactGaps} must be exact.`);
  }
}

/** Updates `context` for a restart after `error`. Rethrows `error` if a restart would not help. */
export function prepareRestart(context: ExecutionContext, error: unknown): void {
  if (error instanceof ShapeChangedError) context.unsplitFamilies.add(error.family);
  else if (error instanceof CollectionPlanChangedError)
    context.collectionPlans = new Map([...context.collectionPlans, ...error.plans]);
  else if (error instanceof RefinementRequiredError) context.exactGaps = error.exactGaps;
  else if (error instanceof ModelError && error.kind === "assertion" && context.assertionMode === "restart")
    context.assertionMode = "violation";
  else if (!(error instanceof SliceTimeoutError) || ++context.sliceTimeoutCount === MAX_SLICE_TIMEOUTS) throw error;
}

/** Calls `attempt` until it completes without requiring a restart. Each attempt must rebuild the model. */
export async function runWithRestarts<T>(context: ExecutionContext, attempt: () => Promise<T>): Promise<T> {
  for (;;)
    try {
      return await attempt();
    } catch (error) {
      prepareRestart(context, error);
    }
}
