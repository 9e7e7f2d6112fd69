import type { ModelBuilder, Process } from "../../../../checker/model/model.js";
import type { Word } from "../registers.js";

/** With `isBarrier`, this write and all earlier ones reach memory before any later write. */
export type BufferedWrite = [registerName: string, value: Word, isBarrier?: true];

const isRepetition = (first: BufferedWrite | undefined, second: BufferedWrite | undefined): boolean =>
  first?.length === 2 && first[0] === second?.[0] && first[1] === second[1];

/**
 * Over-approximates a store buffer that a loop fills with one write: two equal adjacent writes stand for two or more.
 * Every execution of the unbounded buffer remains, with the same events, so what holds here holds there. A violation may
 * be spurious.
 */
export class WriteMerger {
  /** "merged" lasts from a merged write to the next flush. Once "off", the process has only real executions. */
  private readonly local: { merging: "on" | "merged" | "off" };

  constructor(
    private readonly m: ModelBuilder,
    process: Process,
  ) {
    this.local = process.own({ merging: "on" as "on" | "merged" | "off" }, { quiet: true });
    // A spurious flush must not count as a way out of a deadlock.
    process.action("(stop merging)", {
      fairness: "none",
      when: () => this.local.merging !== "off",
      effect: () => (this.local.merging = "off"),
    });
  }

  /** Returns whether `buffer` already stands for itself followed by `write`. With merging off, it blocks the step instead. */
  tryMergeWrite(buffer: readonly BufferedWrite[], write: BufferedWrite): boolean {
    if (!isRepetition(buffer.at(-2), write) || !isRepetition(buffer.at(-1), write)) return false;
    if (this.local.merging === "off") this.m.choose([]);
    this.local.merging = "merged";
    return true;
  }

  /** Chooses whether the write at `index` stays in `buffer` after it is flushed, because it stands for further ones. */
  chooseRetention(buffer: readonly BufferedWrite[], index: number): boolean {
    const { merging } = this.local;
    if (merging === "off") return false;
    this.local.merging = "on";
    if (!isRepetition(buffer[index], buffer.at(index + 1))) return false;
    // The merged writes run out unless the process keeps adding to them, so removal is fair only between merges.
    const getTask = (isRetained: boolean) => (isRetained || merging === "merged" ? undefined : "last merged write");
    return this.m.choose([false, true], { task: getTask });
  }
}
