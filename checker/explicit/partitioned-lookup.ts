// Several threads look up a round of batches at once, each in its own partitions of the index. A new state enters the
// index under a provisional id, which is its position in the round. The main thread then assigns the final ids in the
// order of the successors, so they are the same as with one thread.

import { createSharedInts } from "../graph/arrays.js";
import { instantiate, unroll } from "../rules/code-generation.js";
import { type Batch, createBatch } from "./batch.js";
import {
  CHUNK_SIZE,
  createScratchArrays,
  DECLARE_PROBE_MASK,
  emitChunkFunctions,
  emitEquals,
  emitHash,
  emitProbe,
  PARTITION_BITS,
  type StoreArrays,
} from "./index-code.js";

/** Keeps the counters of different tasks in different cache lines. */
const COUNTER_STRIDE = 16;

/** A batch whose successors are divided among tasks. Each task has a region of `labels.length` entries. */
export interface PartitionedBatch extends Batch {
  /** The position of its first successor among those of all batches. */
  readonly offset: number;
  /** The `packed` and `ids` of all batches. */
  readonly allPacked: Int32Array;
  readonly allIds: Int32Array;
  /** By task: the number of its entries. */
  readonly entryCounts: Int32Array;
  /** By successor: its entry. */
  readonly entries: Int32Array;
  /** Two numbers for each entry: its successor's index and its hash. */
  readonly requests: Int32Array;
  /** Two numbers for each entry: a stored or provisional id, and for a new state its slot. */
  readonly results: Int32Array;
}

export function createPartitionedBatches(
  batchCount: number,
  capacity: number,
  words: number,
  taskCount: number,
): PartitionedBatch[] {
  const allPacked = createSharedInts(batchCount * capacity * words);
  const allIds = createSharedInts(batchCount * capacity);
  return Array.from({ length: batchCount }, (_, i) => ({
    ...createBatch(capacity, 0),
    packed: allPacked.subarray(i * capacity * words, (i + 1) * capacity * words),
    ids: allIds.subarray(i * capacity, (i + 1) * capacity),
    offset: i * capacity,
    allPacked,
    allIds,
    entryCounts: createSharedInts(COUNTER_STRIDE * taskCount),
    entries: createSharedInts(capacity),
    requests: createSharedInts(2 * capacity * taskCount),
    results: createSharedInts(2 * capacity * taskCount),
  }));
}

/** The first slot of a task's partitions. */
export function getStartSlot(mask: number, task: number, taskCount: number): number {
  return Math.ceil((task << PARTITION_BITS) / taskCount) * ((mask + 1) >>> PARTITION_BITS);
}

/** `roundCount` is the number of states that were stored when the round began. Provisional ids start there. */
export interface PartitionedLoops {
  /** Assigns each successor to the task that has its partition. */
  distribute(batch: PartitionedBatch, mask: number, taskCount: number): void;
  /** Call it for the batches of a round in order. */
  probe(stored: StoreArrays, batch: PartitionedBatch, task: number, roundCount: number): void;
  /** Call it for the batches of a round in order, once all tasks are complete. It acts as `LookupLoops.lookUp` does. */
  commit(
    stored: StoreArrays,
    batch: PartitionedBatch,
    roundCount: number,
    count: number,
    incomingSteps: Int32Array,
  ): number;
}

const generateSource = (wordCount: number): string => `
  ${emitChunkFunctions(wordCount)}
  function loadRequests(requests, firstEntry, length, mask) {
    for (let j = 0; j < length; j++) prefetchIndices[j] = (hashes[j] = requests[((firstEntry + j) << 1) | 1]) & mask;
  }
  function probeSlots({ packed, allPacked, offset, requests, results }, firstEntry, length, states, index, mask, count) {
    ${DECLARE_PROBE_MASK}
    for (let j = 0; j < length; j++) {
      const position = (firstEntry + j) << 1, k = requests[position];
      ${emitProbe(
        wordCount,
        `index[slot] = (hashCode & ~mask) | ((results[position] = count + offset + k | 0) + 1);
        results[position | 1] = slot;`,
        `if (id < count ? ${emitEquals(wordCount, "states", "id")} : ${emitEquals(wordCount, "allPacked", "id - count")}) {
          results[position] = id;
          break;
        }`,
      )}
    }
  }
  return {
    distribute({ packed, labels, count, entryCounts, entries, requests }, mask, taskCount) {
      const shift = ${32 - PARTITION_BITS} - Math.clz32(mask), capacity = labels.length;
      for (let task = 0; task < taskCount; task++) entryCounts[task * ${COUNTER_STRIDE}] = 0;
      for (let k = 0; k < count; k++) {
        const offset = Math.imul(k, ${wordCount});
        ${emitHash(wordCount)}
        const task = Math.imul((hashCode & mask) >>> shift, taskCount) >>> ${PARTITION_BITS};
        const entry = (entries[k] = Math.imul(task, capacity) + entryCounts[Math.imul(task, ${COUNTER_STRIDE})]++ | 0);
        requests[entry << 1] = k;
        requests[(entry << 1) | 1] = hashCode;
      }
    },
    probe({ states, index, mask }, batch, task, roundCount) {
      const entryCount = batch.entryCounts[task * ${COUNTER_STRIDE}];
      for (let start = 0; start < entryCount; start += ${CHUNK_SIZE}) {
        const firstEntry = task * batch.labels.length + start, length = Math.min(${CHUNK_SIZE}, entryCount - start);
        loadRequests(batch.requests, firstEntry, length, mask);
        prefetchChunk(states, index, length, mask, roundCount);
        probeSlots(batch, firstEntry, length, states, index, mask, roundCount);
      }
    },
    commit({ states, index, mask }, batch, roundCount, count, incomingSteps) {
      const { packed, ids, allIds, stepAddresses, entries, requests, results } = batch;
      const firstOwnId = roundCount + batch.offset | 0, ringMask = incomingSteps.length - 1;
      for (let k = 0, end = batch.count; k < end; k++) {
        const position = entries[k] << 1, id = results[position];
        if (id !== (firstOwnId + k | 0)) {
          ids[k] = id < roundCount ? id : allIds[id - roundCount | 0];
          continue;
        }
        const source = Math.imul(k, ${wordCount}), target = Math.imul(count, ${wordCount});
        ${unroll(wordCount, (word) => `states[target + ${word} | 0] = packed[source + ${word} | 0];`)}
        incomingSteps[count & ringMask] = stepAddresses[k];
        ids[k] = count++;
        index[results[position | 1]] = (requests[position | 1] & ~mask) | count;
      }
      return count;
    },
  };`;

const loopsByWordCount: PartitionedLoops[] = [];

export function getPartitionedLoops(words: number): PartitionedLoops {
  return (loopsByWordCount[words] ??= instantiate(generateSource(words), createScratchArrays()));
}
