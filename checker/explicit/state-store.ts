import { LimitReachedError } from "../errors.js";
import { createSharedInts, growSharedArray } from "../graph/arrays.js";
import type { Coroutine } from "../runtime/coroutine.js";
import type { ResourceMonitor } from "../runtime/resource-monitor.js";
import type { Batch } from "./batch.js";
import { CHUNK_SIZE, type StoreArrays } from "./index-code.js";
import type { Layout } from "./layout.js";
import { getLookupLoops } from "./lookup.js";
import { getPartitionedLoops, type PartitionedBatch } from "./partitioned-lookup.js";

const MAX_SLOTS = 2 ** 30;
const MAX_LOAD_FACTOR = 0.75;
/** Up to 32 MB the index grows faster, trading memory for fewer rebuilds. */
const FAST_GROWTH_SLOTS = 2 ** 23;
/** The number of slots that are cleared, and of states that are inserted, between two yields of a rebuild. */
const [CLEARED_SLOTS, INSERTED_STATES] = [2 ** 22, 2 ** 17];

/** The steps of a rebuild of the index. Other threads can share them. */
export interface IndexBuilder {
  clearSlots(startSlot: number, count: number): Coroutine<void>;
  insertStates(startId: number, count: number): Coroutine<void>;
}

function spreadStates(states: Int32Array, startId: number, endId: number, oldWords: number, newWords: number): void {
  for (let id = endId - 1; id >= startId; id--)
    for (let word = newWords - 1; word >= 0; word--)
      states[id * newWords + word] = word < oldWords ? states[id * oldWords + word] : 0;
}

/**
 * The exact set of states in discovery order, which also makes it the search queue. An index slot has an id plus one in
 * the bits of `mask`, and the rest of the state's hash above them. Both arrays are append-only shared memory, so other
 * threads can read them.
 */
export class StateStore implements StoreArrays {
  states = new Int32Array(0);
  index = new Int32Array(0);
  mask = 0;
  words = 1;
  count = 0;
  /** A ring buffer over the unexpanded states: the table address of the step that discovered each, or 0. */
  incomingSteps = createSharedInts(1024);

  constructor(private readonly monitor: ResourceMonitor) {}

  /** Returns whether `extraCount` more states fit, while the states from `firstUnexpandedId` on are queued. */
  hasCapacity(extraCount: number, firstUnexpandedId: number): boolean {
    const count = this.count + extraCount;
    return (
      count <= MAX_LOAD_FACTOR * this.mask &&
      count * this.words <= this.states.length &&
      count - firstUnexpandedId <= this.incomingSteps.length
    );
  }

  *ensureCapacity(extraCount: number, firstUnexpandedId: number, builder?: IndexBuilder): Coroutine<void> {
    const count = this.count + extraCount;
    if (count - firstUnexpandedId > this.incomingSteps.length) {
      const oldSteps = this.incomingSteps;
      const length = 2 ** Math.ceil(Math.log2(count - firstUnexpandedId));
      this.monitor.assertMemoryAvailable(4 * length);
      this.incomingSteps = createSharedInts(length);
      for (let offset = 0; offset < length; offset += oldSteps.length) this.incomingSteps.set(oldSteps, offset);
    }
    this.states = growSharedArray(this.states, count * this.words, this.monitor.maxMemory);
    let slotCount = Math.max(this.mask + 1, 2048);
    while (count > MAX_LOAD_FACTOR * (slotCount - 1)) slotCount *= slotCount < FAST_GROWTH_SLOTS ? 8 : 2;
    if (slotCount === this.mask + 1) return;
    if (slotCount > MAX_SLOTS)
      throw new LimitReachedError("memory", "the store reached its limit of 800 million states");
    this.monitor.assertMemoryAvailable(4 * (slotCount - this.mask));
    this.index = growSharedArray(this.index, slotCount, Math.min(this.monitor.maxMemory, 4 * MAX_SLOTS));
    yield* this.reindex(slotCount - 1, builder);
  }

  /** Resolves each `UNRESOLVED_ID` in `batch`, and stores the new states. */
  add(batch: Batch): void {
    this.count = getLookupLoops(this.words).lookUp(this, batch, this.count, this.incomingSteps);
  }

  /** As `add`, for a batch that has been probed in a round that began with `roundCount` states. */
  commit(batch: PartitionedBatch, roundCount: number): void {
    this.count = getPartitionedLoops(this.words).commit(this, batch, roundCount, this.count, this.incomingSteps);
  }

  /** Resolves each `UNRESOLVED_ID` in `batch` whose state is stored. */
  lookUp(batch: Batch): void {
    getLookupLoops(this.words).lookUp(this, batch, this.count);
  }

  private reserveWords(words: number): Int32Array {
    this.monitor.assertMemoryAvailable(4 * this.count * (words - this.words));
    return (this.states = growSharedArray(this.states, this.count * words, this.monitor.maxMemory));
  }

  /** Extends every state by zeros, to `words` words. */
  *appendWords(words: number): Coroutine<void> {
    const states = this.reserveWords(words);
    for (let endId = this.count; endId > 0; endId -= CHUNK_SIZE) {
      spreadStates(states, Math.max(0, endId - CHUNK_SIZE), endId, this.words, words);
      yield;
    }
    this.words = words;
  }

  /** Repacks every state in place. */
  *repack(oldLayout: Layout, newLayout: Layout): Coroutine<void> {
    const states = this.reserveWords(newLayout.words);
    const state = new Int32Array(oldLayout.widths.length);
    for (let i = 0; i < this.count; i++) {
      const id = newLayout.words > oldLayout.words ? this.count - 1 - i : i;
      oldLayout.unpack(states, id * oldLayout.words, state);
      newLayout.pack(state, states, id * newLayout.words);
      if (i % CHUNK_SIZE === 0) yield;
    }
    this.words = newLayout.words;
    yield* this.reindex(this.mask);
  }

  /** Rebuilds the index in place from the states, so that growth never needs two copies. */
  private *reindex(mask: number, builder?: IndexBuilder): Coroutine<void> {
    this.mask = mask;
    // Writing first also avoids a second page fault on each new page, after the one for a read.
    for (let startSlot = 0; startSlot <= mask; startSlot += CLEARED_SLOTS) {
      const count = Math.min(CLEARED_SLOTS, mask + 1 - startSlot);
      if (builder) yield* builder.clearSlots(startSlot, count);
      else this.index.fill(0, startSlot, startSlot + count);
      yield;
    }
    for (let startId = 0; startId < this.count; startId += INSERTED_STATES) {
      const count = Math.min(INSERTED_STATES, this.count - startId);
      if (builder) yield* builder.insertStates(startId, count);
      else getLookupLoops(this.words).insert(this, startId, count, 0, mask + 1);
      yield;
    }
  }
}
