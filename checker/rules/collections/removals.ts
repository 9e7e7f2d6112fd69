// Removing the head of a queue writes every slot. A rule has one `Removal` for those writes, so that it need not read the slots.

import { applyWrites, type Outcomes, type Removal, type Writes } from "../rule-set.js";
import type { CellReader } from "./split-collection.js";

/**
 * Deletes the moves of a removal from the writes of its run, and returns true. If `isAllowed` is false, or the run has
 * changed a moved element, it reports the moved cells as read instead.
 */
export function extractMoves(
  { queue, index }: Removal,
  writes: Writes,
  reader: CellReader,
  isAllowed: boolean,
): boolean {
  const moves: Writes = [];
  queue.appendMoves(index, reader.state, moves);
  const next = reader.state.slice();
  applyWrites(next, writes);
  const firstCell = queue.firstCell + 1 + index;
  const lastCell = firstCell + moves.length / 2;
  if (!isAllowed || moves.some((id, i) => i % 2 === 1 && next[moves[i - 1]] !== id)) {
    for (let cell = firstCell; cell <= lastCell; cell++) reader.readCell(cell);
    return false;
  }
  for (let i = writes.length - 2; i >= 0; i -= 2)
    if (writes[i] >= firstCell && writes[i] <= lastCell) writes.splice(i, 2);
  // The last slot has not been read, so it is written even if its value is the same in this state.
  writes.push(lastCell, next[lastCell]);
  return true;
}

/** Replaces the removals of a rule's outcomes by their writes in `state`. */
export function expandRemovals(outcomes: Outcomes, state: Int32Array): Outcomes {
  return outcomes.map(({ label, writes, choices, removals = [] }) => {
    const allWrites = writes.slice();
    for (const { queue, index } of removals) queue.appendMoves(index, state, allWrites, true);
    return { label, writes: allWrites, choices };
  });
}
