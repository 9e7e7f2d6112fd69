// Source fragments for the loops over the store's index.

import { emitIsNonzero, unroll } from "../rules/code-generation.js";
import { mixBits } from "../runtime/seeded-random.js";

/** The arrays of the store. All are shared memory, which other threads read. */
export interface StoreArrays {
  readonly words: number;
  readonly states: Int32Array;
  readonly index: Int32Array;
  readonly mask: number;
}

/** The number of states that are looked up or inserted at a time. */
export const CHUNK_SIZE = 1024;
const UNROLL_FACTOR = 8;

/** An index with at least this many slots has `2 ** PARTITION_BITS` partitions. No probe sequence leaves its partition. */
export const MIN_PARTITIONED_SLOTS = 2 ** 20;
export const PARTITION_BITS = 3;

export const DECLARE_PROBE_MASK = `const probeMask = mask < ${MIN_PARTITIONED_SLOTS - 1} ? mask : mask >>> ${PARTITION_BITS};`;
export const NEXT_SLOT = "(slot & ~probeMask) | ((slot + 1) & probeMask)";

/** Declares `hashCode`, for the state at `packed[offset]`. A zero word adds nothing, so appending words keeps the index valid. */
export const emitHash = (wordCount: number): string => `
  let hashCode = 0x1b873593, term = 0;
  ${unroll(
    wordCount,
    (word) => `term = Math.imul(packed[offset + ${word} | 0], ${mixBits(word + 1) | 1});
      hashCode = hashCode + Math.imul(term ^ (term >>> 15), 0x85ebca6b) | 0;`,
  )}
  hashCode = Math.imul(hashCode ^ (hashCode >>> 15), 0xc2b2ae35);
  hashCode ^= hashCode >>> 16;`;

/** Finds successor `k` of `packed` from `slots[j]` on. `onEmpty` ends the search, and `onCandidate` may break it. */
export const emitProbe = (wordCount: number, onEmpty: string, onCandidate: string): string => `
  const hashCode = hashes[j], start = Math.imul(k, ${wordCount});
  ${unroll(wordCount, (word) => `const w${word} = packed[start + ${word} | 0];`)}
  for (let slot = slots[j]; ; slot = ${NEXT_SLOT}) {
    const entry = index[slot];
    if (entry === 0) { ${onEmpty} break; }
    if (((entry ^ hashCode) & ~mask) !== 0) continue;
    const id = (entry & mask) - 1;
    ${onCandidate}
  }`;

/** Whether the state that `emitProbe` looks for is state `position` of `array`. */
export const emitEquals = (wordCount: number, array: string, position: string): string =>
  unroll(wordCount, (word) => `${array}[Math.imul(${position}, ${wordCount}) + ${word} | 0] === w${word}`, " && ");

/*
 * A lookup has two cache misses: one for its slot, and one for the state that the slot refers to. Each is prefetched
 * for a full chunk, in a loop that is short enough for the processor to overlap many loads.
 */
export const emitChunkFunctions = (wordCount: number): string => `
  function prefetch(array, length) {
    ${unroll(UNROLL_FACTOR, (i) => `prefetchIndices[length + ${i} | 0] = 0;`)}
    let sink = 0;
    for (let j = 0; j < length; j = j + ${UNROLL_FACTOR} | 0)
      sink |= ${unroll(UNROLL_FACTOR, (i) => `array[prefetchIndices[(j & ${2 * CHUNK_SIZE - UNROLL_FACTOR}) + ${i}]]`, " | ")};
    prefetchIndices[0] = sink; // Prevents the compiler from eliminating the loads.
  }
  function findSlots(index, length, mask, count) {
    ${DECLARE_PROBE_MASK}
    let matchCount = 0;
    for (let j = 0; j < length; j++) {
      const hashCode = hashes[j];
      let slot = hashCode & mask, entry = index[slot];
      while (entry !== 0 && ((entry ^ hashCode) & ~mask) !== 0) entry = index[(slot = ${NEXT_SLOT})];
      slots[j] = slot;
      const id = (entry & mask) - 1 | 0;
      prefetchIndices[matchCount] = Math.imul(id & ((id - count) >> 31), ${wordCount});
      matchCount = matchCount + ${emitIsNonzero("entry")} | 0;
    }
    return matchCount;
  }
  function prefetchChunk(states, index, length, mask, count) {
    prefetch(index, length);
    prefetch(states, findSlots(index, length, mask, count));
  }`;

export function createScratchArrays(): object {
  const names = ["selectedIndices", "hashes", "slots", "prefetchIndices"];
  return Object.fromEntries(names.map((name) => [name, new Int32Array(2 * CHUNK_SIZE + UNROLL_FACTOR)]));
}
