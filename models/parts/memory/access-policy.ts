import type { ModelBuilder } from "../../../checker/model/model.js";
import type { AccessKind, MemoryOrder } from "./memory-order.js";

/** Overrides the fences and orderings that a model's code has. Its methods run while the code makes an access. */
export interface AccessPolicy {
  /** Returns the identifier of the source location of the current access. `registerName` is empty for a fence. */
  identifySite(kind: AccessKind, registerName: string, order: MemoryOrder): number;
  /** Returns the ordering that replaces `order`. A relaxed fence has no effect. */
  getOrder(siteId: number, order: MemoryOrder): MemoryOrder;
  /** Whether a sequentially consistent fence is inserted on that side of the access. Default: false. */
  hasFence?(siteId: number, side: "before" | "after"): boolean;
  /** If defined, a `WriteMerger` over-approximates the store buffers, and each holds at least this many writes. */
  readonly mergedBufferSize?: number;
}

/** Under a policy, a recorded step has an event of this type, with the field `siteId`, before each access. */
export const SITE_EVENT = "access-site";

/** The policy is a field of the builder, so that the builder of an embedded model inherits it. */
const POLICY_KEY = Symbol("access policy");

/** Call it before the model declares its memory. */
export function setAccessPolicy(m: ModelBuilder, policy: AccessPolicy): void {
  Object.assign(m, { [POLICY_KEY]: policy });
}

export function findAccessPolicy(m: ModelBuilder): AccessPolicy | undefined {
  return (m as { [POLICY_KEY]?: AccessPolicy })[POLICY_KEY];
}
