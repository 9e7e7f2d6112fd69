// If no user starves, some user makes progress. This derives such an implication from the pending states alone.

import type { Graph } from "../graph/state-graph.js";
import type { Coroutine } from "../runtime/coroutine.js";
import type { PendingStates } from "./pending-states.js";
import { CHUNK_SIZE } from "./state-test.js";

/** The obligations that some edge between two pending states of the obligation `bit` ends. */
function findEndedBits(graph: Graph, { masks, keptByLabel }: PendingStates, bit: number, startId: number): number {
  const { size, edgeOffsets, targets, edgeLabels } = graph;
  let endedBits = 0;
  for (let state = startId, endId = Math.min(size, startId + CHUNK_SIZE); state < endId; state++) {
    const bits = masks[state];
    if (((bits >>> bit) & 1) === 0) continue;
    for (let edge = edgeOffsets[state], end = edgeOffsets[state + 1]; edge < end; edge++) {
      const target = targets[edge];
      if (target < 0 || target >= size) continue;
      const keptBits = masks[target] & keptByLabel[edgeLabels[edge]];
      endedBits |= bits & ~keptBits & -((keptBits >>> bit) & 1);
    }
  }
  return endedBits;
}

/**
 * Returns obligations among `candidateBits` such that every cycle on which the obligation `bit` stays pending is also
 * such a cycle for one of them, or 0 if it finds none. One of them is pending in each of its pending states, and no
 * edge between those states ends any of them.
 */
export function* findCoveringBits(
  graph: Graph,
  pending: PendingStates,
  bit: number,
  candidateBits: number,
): Coroutine<number> {
  let coveringBits = candidateBits;
  for (let startId = 0; startId < graph.size && coveringBits !== 0; startId += CHUNK_SIZE) {
    coveringBits &= ~findEndedBits(graph, pending, bit, startId);
    yield;
  }
  return isCovered(pending.masks, bit, coveringBits) ? coveringBits : 0;
}

function isCovered(masks: Int32Array, bit: number, coveringBits: number): boolean {
  let isUncovered = 0;
  for (let state = 0; state < masks.length; state++)
    isUncovered |= (masks[state] >>> bit) & Number((masks[state] & coveringBits) === 0);
  return isUncovered === 0;
}
