import type { CacheThresholds } from "../runtime/cache-thresholds.js";
import { BATCH_SIZE } from "./batch.js";
import { JumpTableBuilder } from "./jump-table.js";
import type { StateStore } from "./state-store.js";
import { FALSE, type DecisionTable, TRUE } from "./decision-table.js";
import { createTreeEvaluator, STATE_INDEX_BITS, type BatchTreeEvaluator } from "./tree-evaluator.js";

/** A predicate of the system, and the value to search for. */
export interface PredicateQuery {
  readonly predicateIndex: number;
  readonly targetValue: boolean;
}

/** Uses only the decision table to find the predicates that need no evaluation in a range of states. */
export class PredicatePrefilter<T extends PredicateQuery> {
  private readonly jumpTableBuilder: JumpTableBuilder;
  private evaluator: BatchTreeEvaluator;

  /** Valid until `table` is reset. */
  constructor(
    readonly queries: readonly T[],
    private readonly table: DecisionTable,
    private readonly store: StateStore,
    thresholds: CacheThresholds,
  ) {
    const roots = Int32Array.from(queries, ({ predicateIndex }) => table.getPredicateRoot(predicateIndex));
    const ignoredResults = Int32Array.from(queries, ({ targetValue }) => (targetValue ? FALSE : TRUE));
    this.jumpTableBuilder = new JumpTableBuilder(table, store.words, roots, ignoredResults, thresholds);
    this.evaluator = createTreeEvaluator(table.entries, this.jumpTableBuilder.jumpTable);
  }

  /** Returns the queries that may have their target value in a stored state from `startId` up to `endId`. */
  findCandidates(startId: number, endId: number): Set<T> {
    const { traversals, traverseBatch } = this.getEvaluator(endId - startId);
    const { ignoredResults } = this.jumpTableBuilder.jumpTable;
    const candidates = new Set<T>();
    for (; startId < endId; startId += BATCH_SIZE) {
      const traversalCount = traverseBatch(this.store.states, startId, Math.min(endId, startId + BATCH_SIZE));
      for (let k = 0; k < traversalCount; k++) {
        const tree = traversals[2 * k + 1] >>> STATE_INDEX_BITS;
        if (traversals[2 * k] !== ignoredResults[tree]) candidates.add(this.queries[tree]);
      }
    }
    return candidates;
  }

  /** For at most 32 queries whose target value is true. By state, from `startId`: those that match, and the uncached. */
  findMatches(startId: number, endId: number, masks: Int32Array, unknownMasks: Int32Array): void {
    const { traversals, traverseBatch } = this.getEvaluator(endId - startId);
    masks.fill(0);
    unknownMasks.fill(0);
    for (let offset = 0; startId + offset < endId; offset += BATCH_SIZE) {
      const traversalCount = traverseBatch(
        this.store.states,
        startId + offset,
        Math.min(endId, startId + offset + BATCH_SIZE),
      );
      for (let k = 0; k < traversalCount; k++) {
        const tag = traversals[2 * k + 1];
        const i = offset + (tag & (BATCH_SIZE - 1));
        if (traversals[2 * k] === 0) unknownMasks[i] |= 1 << (tag >>> STATE_INDEX_BITS);
        else masks[i] |= (~traversals[2 * k] & 1) << (tag >>> STATE_INDEX_BITS);
      }
    }
  }

  private getEvaluator(stateCount: number): BatchTreeEvaluator {
    const { jumpTableBuilder } = this;
    const { jumpTable } = jumpTableBuilder;
    jumpTableBuilder.recordTraversals(stateCount, this.store);
    if (jumpTableBuilder.jumpTable !== jumpTable)
      this.evaluator = createTreeEvaluator(this.table.entries, jumpTableBuilder.jumpTable);
    return this.evaluator;
  }
}
