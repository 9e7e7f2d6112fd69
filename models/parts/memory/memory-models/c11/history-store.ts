import type { AdaptiveBound, ModelBuilder } from "../../../../../checker/model/model.js";
import { Stamp } from "../../../../../checker/model/stamp.js";
import type { Register, Word } from "../../registers.js";
import { normalizeThreads, summarizeHistories, truncateHistories, type Usage } from "./compaction.js";
import { createMessage, createThreadState, type MemoryState } from "./memory-state.js";
import { decodeState, encodeState } from "./state-codec.js";

const HISTORY_PARAM = {
  default: 3,
  min: 1,
  whole: true,
  describe: "writes of each register that stay readable under c11",
} as const;

/** The values of `history` that `check` tries. */
const HISTORY_LENGTHS = [1, 2, 3, 4, 6, 8];

type LocationUse = keyof Usage["locations"][number];

/** Holds the `MemoryState` in the model's state, and keeps it finite: exactly up to a bound, or by over-approximation. */
export class HistoryStore {
  threadCount = 0;
  readonly bound: AdaptiveBound;
  /** `text` is empty in the initial state. `cursor` is a timestamp that a summary can return. */
  private readonly stored: {
    text: string;
    words: Word[];
    cursor: Stamp | null;
    isCut: boolean;
    isSequential: boolean;
  };
  private usage?: Usage;

  constructor(
    private readonly m: ModelBuilder,
    private readonly registers: readonly Register[],
  ) {
    this.bound = m.adaptiveBound("history", m.param("history", HISTORY_PARAM), HISTORY_LENGTHS);
    const initial = { text: "", words: [], cursor: null, isCut: false, isSequential: false };
    this.stored = m.shared(initial, { name: "c11", quiet: true });
    m.bound("history", () => !this.stored.isCut);
    if (this.bound.isOverApproximating) m.atEnd(() => (this.usage = this.getKnownUsage()));
  }

  /** Whether the execution has switched to sequential consistency, which only an over-approximation does. */
  get isSequential(): boolean {
    return this.bound.isOverApproximating && this.stored.isSequential;
  }

  get cursor(): Stamp | null {
    return this.stored.cursor;
  }

  get hasTimestamps(): boolean {
    return this.stored.words.some((word) => word instanceof Stamp);
  }

  load(): MemoryState {
    const { text, words } = this.stored;
    if (text !== "") return decodeState({ text, words });
    return {
      histories: this.registers.map((register) => [createMessage(register.load())]),
      threads: Array.from({ length: this.threadCount }, createThreadState),
      lockView: [],
      enteredGroups: [],
    };
  }

  save(state: MemoryState): void {
    const { stored, usage } = this;
    if (usage) summarizeHistories(state, this.bound.limit, usage);
    // One outcome continues without the oldest write. The other is pruned, which makes the verdicts `bounded`.
    else if (truncateHistories(state, this.bound.limit) && this.m.choose([false, true], { label: () => "" }))
      this.cut();
    normalizeThreads(state);
    const { text, words } = encodeState(state);
    stored.text = text;
    if (words.length > 0 || stored.words.length > 0) stored.words = [...words];
    if (usage) stored.cursor = null;
  }

  /** Prunes the current step. */
  cut(): void {
    this.stored.isCut = true;
  }

  /** Records an access. An over-approximation that was not prepared for it has discarded values that it needs. */
  recordUse(use: LocationUse, threadIndex: number, location: number): void {
    const fact = `${use} ${threadIndex} ${location}`;
    this.bound.recordFact(fact);
    if (this.usage && !this.bound.knownFacts.has(fact)) this.cut();
  }

  recordFeature(feature: "fence" | "seq_cst"): void {
    this.bound.recordFact(feature);
  }

  switchToSequential(): void {
    Object.assign(this.stored, { text: "", words: [], cursor: null, isSequential: true });
  }

  /** Moves the cursor to a timestamp inside the interval of a summary. Repeated moves reach each such timestamp. */
  moveCursor(): void {
    const { cursor } = this.stored;
    const intervals = this.load()
      .histories.flat()
      .flatMap(({ values, openValues }) => [values, openValues])
      .map((values) => values.filter((value) => value instanceof Stamp))
      .filter((stamps) => stamps.length === 2);
    const candidates = intervals.flatMap(([min, max]) => {
      const next = (cursor ?? min).next();
      return min.before(next) && next.before(max) ? [next] : [];
    });
    this.stored.cursor = this.m.choose(new Set(candidates));
  }

  private getKnownUsage(): Usage {
    const { knownFacts } = this.bound;
    const threadIndices = Array.from({ length: this.threadCount }, (_, index) => index);
    const locations = this.registers.map((_, location) => {
      const getThreads = (use: LocationUse) =>
        threadIndices.filter((index) => knownFacts.has(`${use} ${index} ${location}`));
      return {
        read: getThreads("read"),
        update: getThreads("update"),
        write: getThreads("write"),
        relaxedWrite: getThreads("relaxedWrite"),
      };
    });
    return { locations, hasFences: knownFacts.has("fence"), hasSeqCst: knownFacts.has("seq_cst") };
  }
}
