import { type Batch, UNRESOLVED_ID } from "./batch.js";
import { instantiate, emitIsNonzero, unroll } from "../rules/code-generation.js";
import {
  CHUNK_SIZE,
  createScratchArrays,
  DECLARE_PROBE_MASK,
  emitChunkFunctions,
  emitEquals,
  emitHash,
  emitProbe,
  NEXT_SLOT,
  type StoreArrays,
} from "./index-code.js";

/** The loops over the store's index, for one number of words in a state. */
export interface LookupLoops {
  /**
   * Resolves each `UNRESOLVED_ID` in `batch` among the first `count` states. With `incomingSteps`, new states are
   * appended. Returns the new count.
   */
  lookUp(stored: StoreArrays, batch: Batch, count: number, incomingSteps?: Int32Array): number;
  /**
   * Adds `count` stored states, from `startId` on, to the index, which must not contain them. It adds only those whose
   * first slot is from `startSlot` up to `endSlot`.
   */
  insert(stored: StoreArrays, startId: number, count: number, startSlot: number, endSlot: number): void;
}

const generateSource = (wordCount: number): string => `
  ${emitChunkFunctions(wordCount)}
  function selectUnresolved(ids, start, end) {
    let length = 0;
    for (let k = start; k < end; k++) {
      const difference = ids[k] ^ ${UNRESOLVED_ID};
      selectedIndices[length] = k;
      length = length + 1 - ${emitIsNonzero("difference")} | 0;
    }
    return length;
  }
  function computeHashes(packed, length, mask) {
    for (let j = 0; j < length; j++) {
      const offset = Math.imul(selectedIndices[j], ${wordCount});
      ${emitHash(wordCount)}
      prefetchIndices[j] = (hashes[j] = hashCode) & mask;
    }
  }
  function probeSlots({ packed, ids, stepAddresses }, length, states, index, mask, count, incomingSteps) {
    ${DECLARE_PROBE_MASK}
    for (let j = 0; j < length; j++) {
      const k = selectedIndices[j];
      ${emitProbe(
        wordCount,
        `if (incomingSteps === undefined) break;
        const offset = Math.imul(count, ${wordCount});
        ${unroll(wordCount, (word) => `states[offset + ${word} | 0] = w${word};`)}
        incomingSteps[count & (incomingSteps.length - 1)] = stepAddresses[k];
        ids[k] = count++;
        index[slot] = (hashCode & ~mask) | count;`,
        `if (id < count && ${emitEquals(wordCount, "states", "id")}) { ids[k] = id; break; }`,
      )}
    }
    return count;
  }
  function selectInserted(packed, startId, endId, mask, startSlot, endSlot) {
    let length = 0;
    for (let id = startId; id < endId; id++) {
      const offset = Math.imul(id, ${wordCount});
      ${emitHash(wordCount)}
      const slot = (prefetchIndices[length] = hashCode & mask);
      selectedIndices[length] = id;
      hashes[length] = hashCode;
      length = length + (((slot - endSlot) & ~(slot - startSlot)) >>> 31) | 0;
    }
    return length;
  }
  function insertSelected(index, length, mask) {
    ${DECLARE_PROBE_MASK}
    for (let j = 0; j < length; j++) {
      let slot = hashes[j] & mask;
      while (index[slot] !== 0) slot = ${NEXT_SLOT};
      index[slot] = (hashes[j] & ~mask) | (selectedIndices[j] + 1);
    }
  }
  return {
    lookUp({ states, index, mask }, batch, count, incomingSteps) {
      for (let start = 0; start < batch.count; start += ${CHUNK_SIZE}) {
        const length = selectUnresolved(batch.ids, start, Math.min(batch.count, start + ${CHUNK_SIZE}));
        computeHashes(batch.packed, length, mask);
        prefetchChunk(states, index, length, mask, count);
        count = probeSlots(batch, length, states, index, mask, count, incomingSteps);
      }
      return count;
    },
    insert({ states, index, mask }, startId, count, startSlot, endSlot) {
      for (const endId = startId + count; startId < endId; startId += ${CHUNK_SIZE}) {
        const length = selectInserted(states, startId, Math.min(endId, startId + ${CHUNK_SIZE}), mask, startSlot, endSlot);
        prefetch(index, length);
        insertSelected(index, length, mask);
      }
    },
  };`;

const loopsByWordCount: LookupLoops[] = [];

export function getLookupLoops(words: number): LookupLoops {
  return (loopsByWordCount[words] ??= instantiate(generateSource(words), createScratchArrays()));
}
