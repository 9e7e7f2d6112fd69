import type { CacheThresholds } from "../runtime/cache-thresholds.js";
import type { StoreArrays } from "./index-code.js";
import { getTestedBits, getChildEntry, type DecisionTable } from "./decision-table.js";

/** The start addresses for the traversals of some trees. It is plain data, which can be sent to other threads. */
export interface JumpTable {
  /** Unique within a thread. */
  readonly id: number;
  readonly words: number;
  /** By tree: the address of its root entry. */
  readonly roots: Int32Array;
  /** By tree: the address of its root, or with `keys`, of an array with a shortcut for each value of its key. */
  readonly startAddresses: Int32Array;
  /** By tree: the result that the caller ignores. */
  readonly ignoredResults: Int32Array;
  /** By tree: a mask for each word of the state. The concatenated masked bits are the tree's key. */
  readonly keys?: readonly Int32Array[];
}

/** Adjacent bits of a key: `(state[word] >>> shift) & mask`, placed at bit `keyShift`. */
interface BitRun {
  readonly word: number;
  readonly shift: number;
  readonly mask: number;
  readonly keyShift: number;
}

/** By test: how often a sample of traversals executed it. */
type TestCounts = Map<number, number>;

const MAX_KEY_BITS = 12;
/** With more trees, compiling the code for their keys would cost more than it saves. */
const MAX_TREES = 500;
/** The factor by which the traversal count must grow before keys are chosen again. */
const REKEY_GROWTH_FACTOR = 16;
const SAMPLE_SIZE = 256;

export function getBitRuns(key: Int32Array): BitRun[] {
  const runs: BitRun[] = [];
  let keyShift = 0;
  key.forEach((remainingBits, word) => {
    while (remainingBits !== 0) {
      const shift = 31 - Math.clz32(remainingBits & -remainingBits);
      const mask = (remainingBits >>> shift) & ~((remainingBits >>> shift) + 1);
      runs.push({ word, shift, mask, keyShift });
      keyShift += 32 - Math.clz32(mask);
      remainingBits &= ~(mask << shift);
    }
  });
  return runs;
}

function countKeyValues(key: Int32Array): number {
  return getBitRuns(key).reduce((values, { mask }) => values * (mask + 1), 1);
}

function isCoveredByKey(key: Int32Array, test: number): boolean {
  return (getTestedBits(test) & ~key[test >>> 16]) === 0;
}

function chooseKey(testCounts: TestCounts, words: number): Int32Array {
  const key = new Int32Array(words);
  for (const [test] of [...testCounts].sort((a, b) => b[1] - a[1])) {
    key[test >>> 16] ^= getTestedBits(test);
    if (countKeyValues(key) > 2 ** MAX_KEY_BITS) key[test >>> 16] ^= getTestedBits(test);
  }
  return key;
}

/** Estimates the number of entries that the sampled traversals would load with `keys`. */
function estimateLoadCount(testCounts: readonly TestCounts[], keys: readonly Int32Array[]): number {
  let sum = SAMPLE_SIZE * keys.length;
  keys.forEach((key, tree) =>
    testCounts[tree].forEach((count, test) => (sum += isCoveredByKey(key, test) ? 0 : count)),
  );
  return sum;
}

/**
 * Maintains the jump table of some trees. After many traversals, it gives each tree a key of its most tested bits, and
 * for each key value a shortcut to the deepest entry that the key determines. Most traversals then take one load.
 */
export class JumpTableBuilder {
  private static nextId = 1;
  jumpTable: JumpTable;
  private traversalCount = 0;
  private nextRekeyCount: number;
  private nextFillCount = Infinity;
  /** The size of the table when the shortcuts were filled. */
  private filledTableSize = 0;

  /** Valid until `table` or one of `roots` is reset. */
  constructor(
    private readonly table: DecisionTable,
    words: number,
    roots: Int32Array,
    ignoredResults: Int32Array,
    private readonly thresholds: CacheThresholds,
  ) {
    this.nextRekeyCount = thresholds.firstRekeyCount;
    this.jumpTable = { id: JumpTableBuilder.nextId++, words, roots, startAddresses: roots, ignoredResults };
  }

  /** Counts traversed states. It may replace `jumpTable`; the previous one stays valid. */
  recordTraversals(stateCount: number, store: StoreArrays & { count: number }): void {
    this.traversalCount += stateCount;
    if (this.traversalCount >= this.nextRekeyCount && this.jumpTable.roots.length <= MAX_TREES) {
      this.nextRekeyCount *= REKEY_GROWTH_FACTOR;
      const testCounts = Array.from(this.jumpTable.roots, (root) => this.sampleTestCounts(root, store));
      const keys = testCounts.map((tests) => chooseKey(tests, store.words));
      // New keys require new generated code, which starts unoptimized.
      if (
        !this.jumpTable.keys ||
        estimateLoadCount(testCounts, keys) < 0.8 * estimateLoadCount(testCounts, this.jumpTable.keys)
      )
        this.applyKeys(keys);
    }
    if (this.traversalCount >= this.nextFillCount && this.table.size !== this.filledTableSize) this.fillShortcuts();
  }

  private sampleTestCounts(root: number, { states, words, count }: StoreArrays & { count: number }): TestCounts {
    const { entries } = this.table;
    const testCounts: TestCounts = new Map();
    for (let i = 0; i < SAMPLE_SIZE; i++) {
      const offset = Math.floor((i * count) / SAMPLE_SIZE) * words;
      for (let node = entries[root]; node > 0; node = getChildEntry(entries, node, states, offset))
        testCounts.set(entries[node], (testCounts.get(entries[node]) ?? 0) + 1);
    }
    return testCounts;
  }

  private applyKeys(keys: Int32Array[]): void {
    const startAddresses = Int32Array.from(keys, (key) => this.table.allocate(countKeyValues(key)));
    if (startAddresses.includes(0)) return;
    this.jumpTable = { ...this.jumpTable, id: JumpTableBuilder.nextId++, startAddresses, keys };
    this.fillShortcuts();
  }

  /** A stale shortcut only starts a traversal closer to the root. It is 0 only if the tree is empty. */
  private fillShortcuts(): void {
    const { entries } = this.table;
    const state = new Int32Array(this.jumpTable.words);
    let cost = 0;
    this.jumpTable.keys!.forEach((key, tree) => {
      const runs = getBitRuns(key);
      for (let value = countKeyValues(key) - 1; value >= 0; value--, cost++) {
        for (const { word, shift, mask, keyShift } of runs)
          state[word] = (state[word] & ~(mask << shift)) | (((value >>> keyShift) & mask) << shift);
        let entry = entries[this.jumpTable.roots[tree]];
        while (entry > 0 && isCoveredByKey(key, entries[entry])) {
          const child = getChildEntry(entries, entry, state, 0);
          if (child === 0) break;
          entry = child;
        }
        entries[this.jumpTable.startAddresses[tree] + value] = entry;
      }
    });
    this.filledTableSize = this.table.size;
    this.nextFillCount = this.traversalCount + this.thresholds.refillFactor * cost;
  }
}
