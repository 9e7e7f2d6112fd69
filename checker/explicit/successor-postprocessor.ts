import { TimestampNormalizer } from "../reductions/timestamp-normalizer.js";
import type { RuleEvaluator } from "../rules/rule-evaluator.js";
import { applyAfterSteps } from "../rules/steps.js";
import { type Batch, createBatch, RETRY_BATCH, UNRESOLVED_ID } from "./batch.js";
import type { Layout } from "./layout.js";

/** Applies the after-steps and then the timestamp renumbering to the result of each effect. Both may branch. */
export class SuccessorPostprocessor {
  private readonly normalizer?: TimestampNormalizer;
  /** The id of the stored state whose successors are being processed. */
  sourceStateId = 0;
  /** The outputs of the two stages. */
  private batches = [createBatch(1024, 1), createBatch(1024, 1)];
  private words = 1;

  constructor(private readonly rules: RuleEvaluator) {
    const { timestampMode } = rules.system;
    if (timestampMode !== "none")
      this.normalizer = new TimestampNormalizer(rules.cells, rules.context.exactGaps, timestampMode === "anchored");
  }

  static isNeeded({ system }: RuleEvaluator): boolean {
    return system.timestampMode !== "none" || system.afterSteps.length > 0;
  }

  /**
   * Returns the final successors of the stored states from `startId` up to `endId`, given the results of their effects.
   */
  postprocessBatch(effectBatch: Batch, layout: Layout, states: Int32Array, startId: number, endId: number): Batch {
    if (layout.words !== this.words) this.resizeBatches(this.batches[0].labels.length, layout.words);
    let batch = effectBatch;
    if (this.rules.system.afterSteps.length > 0) batch = this.applyAfterSteps(batch, layout, startId, endId);
    if (!this.normalizer) return batch;
    this.normalizer.prepare(layout);
    return this.renumber(this.normalizer, batch, states, startId, endId);
  }

  private applyAfterSteps(input: Batch, layout: Layout, startId: number, endId: number): Batch {
    const { rules } = this;
    const [output] = this.batches;
    output.count = 0;
    for (let id = startId, k = 0; id < endId; id++) {
      this.sourceStateId = id;
      for (; k < input.ends[id - startId]; k++) {
        layout.unpack(input.packed, k * this.words, rules.beginStateChange().fill(0));
        for (const { writes } of applyAfterSteps(rules))
          layout.write(writes, output.packed, this.copySuccessor(input, k, output));
      }
      output.ends[id - startId] = output.count;
    }
    return output;
  }

  private renumber(
    normalizer: TimestampNormalizer,
    input: Batch,
    states: Int32Array,
    startId: number,
    endId: number,
  ): Batch {
    const { words } = this;
    const [, output] = this.batches;
    output.count = 0;
    for (let id = startId, k = 0; id < endId; id++) {
      this.sourceStateId = id;
      let sourceLiveSetId = -1;
      for (const end = input.ends[id - startId]; k < end; k++) {
        if (normalizer.haveSameTimestamps(states, id * words, input.packed, k * words)) {
          this.copySuccessor(input, k, output);
          continue;
        }
        if (sourceLiveSetId < 0) sourceLiveSetId = normalizer.getLiveSetId(states, id * words);
        const renumberings = normalizer.getRenumberings(
          sourceLiveSetId,
          normalizer.getLiveSetId(input.packed, k * words),
        );
        for (let i = 0; i < renumberings.length; i++) {
          const offset = this.copySuccessor(input, k, output);
          if (i > 0) output.labels[output.count - 1] = this.rules.labelTable.getAlternative(input.labels[k]);
          if (renumberings[i].hasChanges) normalizer.apply(renumberings[i], output.packed, offset);
        }
      }
      output.ends[id - startId] = output.count;
    }
    return output;
  }

  private resizeBatches(capacity: number, words: number): void {
    this.batches = this.batches.map(() => createBatch(capacity, words));
    this.words = words;
  }

  /** Appends successor `k` of `input` to `output`, and returns its offset in `output.packed`. */
  private copySuccessor(input: Batch, k: number, output: Batch): number {
    const { words } = this;
    if (output.count === output.labels.length) {
      this.resizeBatches(2 * output.count, words);
      throw RETRY_BATCH;
    }
    const offset = output.count * words;
    for (let word = 0; word < words; word++) output.packed[offset + word] = input.packed[k * words + word];
    output.ids[output.count] = UNRESOLVED_ID;
    output.labels[output.count++] = input.labels[k];
    return offset;
  }
}
