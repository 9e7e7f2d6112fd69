import type { Trace } from "../../checker/results/result.js";
import { SITE_EVENT } from "../../models/parts/memory/access-policy.js";

/** A place for a fence: a side of an access, and the identifier of its site. */
export type FencePosition = `${"after" | "before"} ${number}`;

interface PendingWrite {
  readonly variable: unknown;
  /** The length of `positions` when the write was buffered. */
  readonly startIndex: number;
}

/**
 * Returns the positions that a buffered write crosses in `trace`: those between the write and a later effect of its
 * process that precedes its flush. A fence anywhere else only delays steps that have no effect. The positions after a
 * write come first.
 *
 * With `isEveryStepVisible`, a step that only changes a program counter or a local counts as an effect too.
 */
export function findCrossedPositions({ steps }: Trace, isEveryStepVisible: boolean): Set<FencePosition> {
  const crossed = new Set<FencePosition>();
  for (const processSteps of Map.groupBy(steps, ({ process }) => process).values()) {
    /** The positions that the process has passed, in order. */
    const positions: FencePosition[] = [];
    const pendingWrites: PendingWrite[] = [];
    const markCrossed = (endIndex = positions.length): void => {
      if (pendingWrites.length === 0) return;
      for (const position of positions.slice(pendingWrites[0].startIndex, endIndex)) crossed.add(position);
    };
    for (const { events } of processSteps) {
      const siteId = events.find(({ type }) => type === SITE_EVENT)?.siteId as number | undefined;
      if (siteId !== undefined) positions.push(`before ${siteId}`);
      for (const { type, variable, buffered } of events) {
        if (type === SITE_EVENT || type === "fence") continue;
        if (type === "flush") {
          const index = pendingWrites.findIndex((write) => write.variable === variable);
          markCrossed(pendingWrites[index].startIndex);
          pendingWrites.splice(index, 1);
        } else if (type === "write" && buffered) {
          pendingWrites.push({ variable, startIndex: positions.length });
          positions.push(`after ${siteId!}`);
        } else markCrossed();
      }
      if (isEveryStepVisible) markCrossed();
    }
    // A property can observe the last state, and a loop continues from it.
    markCrossed();
  }
  return new Set([...crossed].sort((a, b) => Number(a.startsWith("before")) - Number(b.startsWith("before"))));
}
