import { createSharedInts } from "../graph/arrays.js";
import type { Label } from "../model/system.js";
import type { Outcomes } from "../rules/rule-set.js";
import type { Branch } from "../rules/rule.js";
import type { Layout } from "./layout.js";

const [INITIAL_CAPACITY, FULL_CAPACITY] = [2 ** 19, 2 ** 24];
/** A wider field is tested in several nodes, so that a cell with many values does not create large sparse nodes. */
const MAX_TEST_BITS = 5;
/** The maximum number of entries for one path. This many entries are kept free. */
const MAX_PATH_ENTRIES = 2 ** 18;

export const FALSE = -1;
export const TRUE = -2;
export const NO_STEPS = -1;
/**
 * A step record has its label, its action index, its written cells and its accessed cells; then, for each word, the
 * bits to keep and the bits to set. A cell set is a 32-bit mask, in which cells after the 32nd share bits with earlier
 * ones.
 */
export const [ACTION, WRITTEN, ACCESSED, STEP_HEADER_SIZE] = [1, 2, 3, 4];
export const [KEEP, SET, STEP_WORD_SIZE] = [0, 1, 2];
/**
 * Address 0 reads as a step of the first action, after which no step is skipped, and address 1 as an empty step list.
 */
const FIRST_ROOT = STEP_HEADER_SIZE;

/**
 * The rules that the search has used, as one flat array over packed states. It is a cache of the `RuleEvaluator`'s
 * trees, filled one path at a time, so it can be cleared whenever the layout changes.
 *
 * It starts with a root entry for each action group, then one for each predicate. An entry is 0 for unknown, the
 * address of a test, or negative for a result. A test is `word << 16 | mask << 8 | shift`, followed by an entry for
 * each value. A predicate's result is `FALSE` or `TRUE`. A group's is `NO_STEPS`, or the negated address of its step
 * list. A list starts with a summary in the layout of a step header: the step count, the last action, and the union of
 * the cell sets. Other threads read the table while it grows, so a node is linked only when it is complete.
 */
export class DecisionTable {
  /** `reset` may replace it. */
  entries = createSharedInts(INITIAL_CAPACITY);
  private needsFullCapacity = false;
  private nextAddress = 0;
  private layout!: Layout;
  /** The first test of each branch of a rule that several paths share, in the trees of predicates and of groups. */
  private readonly predicateAddresses = new Map<Branch<unknown>, number>();
  private readonly groupAddresses = new Map<Branch<unknown>, number>();
  /** By cell: the id of the last path that tested it. */
  private lastPathIdByCell: number[] = [];
  private pathCount = 0;
  private readonly cellBits = new Map<number, number>();

  constructor(
    private readonly actionCount: number,
    private readonly predicateCount: number,
  ) {}

  /** The root of the group that starts with this action. */
  getGroupRoot(actionIndex: number): number {
    return FIRST_ROOT + actionIndex;
  }

  getPredicateRoot(predicateIndex: number): number {
    return FIRST_ROOT + this.actionCount + predicateIndex;
  }

  /** The number of entries in use. */
  get size(): number {
    return this.nextAddress;
  }

  /** Returns the address of `length` new entries, or 0 if the table would become more than half full. */
  allocate(length: number): number {
    return this.nextAddress + length > this.entries.length / 2 ? 0 : (this.nextAddress += length) - length;
  }

  /** If true, no path is added until the table is reset. */
  get isFull(): boolean {
    return (
      this.nextAddress + MAX_PATH_ENTRIES > this.entries.length ||
      (this.needsFullCapacity && this.entries.length < FULL_CAPACITY)
    );
  }

  requestFullCapacity(): void {
    this.needsFullCapacity = true;
  }

  reset(layout: Layout): void {
    this.layout = layout;
    const rootsEnd = this.getPredicateRoot(this.predicateCount) + 1;
    const isTooSmall = this.isFull || rootsEnd + 2 * MAX_PATH_ENTRIES > 1.5 * this.entries.length;
    if (isTooSmall && this.entries.length < FULL_CAPACITY) this.entries = createSharedInts(FULL_CAPACITY);
    else this.entries.fill(0, 0, this.nextAddress);
    this.nextAddress = rootsEnd;
    this.predicateAddresses.clear();
    this.groupAddresses.clear();
    this.cellBits.clear();
    this.lastPathIdByCell = layout.widths.map(() => 0);
  }

  /** Follows the tests of one cell from the entry at `slot`, adding those that are missing. Returns the next slot. */
  private ensureCellTests(slot: number, cell: number, value: number): number {
    const { entries } = this;
    const segments = this.layout.segments[cell];
    // High bits first, so that values with adjacent ids share a path.
    for (let i = segments.length - 1; i >= 0; i--) {
      const { lowBit, bitCount, word, shift } = segments[i];
      for (
        let bitOffset = bitCount - 1 - ((bitCount - 1) % MAX_TEST_BITS);
        bitOffset >= 0;
        bitOffset -= MAX_TEST_BITS
      ) {
        const mask = (1 << Math.min(MAX_TEST_BITS, bitCount - bitOffset)) - 1;
        if (entries[slot] === 0) {
          entries[this.nextAddress] = (word << 16) | (mask << 8) | (shift + bitOffset);
          Atomics.store(entries, slot, this.nextAddress);
          this.nextAddress += mask + 2;
        }
        slot = entries[slot] + 1 + ((value >>> (lowBit + bitOffset)) & mask);
      }
    }
    return slot;
  }

  private hasCapacity(readPath: readonly Branch<unknown>[], stepCount: number): boolean {
    return (
      !this.isFull &&
      readPath.length * 300 + (stepCount + 1) * (STEP_HEADER_SIZE + STEP_WORD_SIZE * this.layout.words) <
        MAX_PATH_ENTRIES
    );
  }

  /** Follows a path, adding the missing tests, and returns its last slot. Paths that share a branch share its tests. */
  private addSharedPath(
    root: number,
    readPath: readonly Branch<unknown>[],
    state: Int32Array,
    addressByBranch: Map<Branch<unknown>, number>,
  ): number {
    const { entries } = this;
    let slot = root;
    for (const branch of readPath) {
      if (this.layout.widths[branch.cell] === 0) continue;
      const isNew = entries[slot] === 0;
      if (isNew) entries[slot] = addressByBranch.get(branch) ?? 0;
      const next = this.ensureCellTests(slot, branch.cell, state[branch.cell]);
      if (isNew) addressByBranch.set(branch, entries[slot]);
      slot = next;
    }
    return slot;
  }

  addPredicateResult(root: number, readPath: readonly Branch<unknown>[], state: Int32Array, result: boolean): void {
    if (this.hasCapacity(readPath, 0))
      this.entries[this.addSharedPath(root, readPath, state, this.predicateAddresses)] = result ? TRUE : FALSE;
  }

  /**
   * Caches the steps of an action group, whose rules were evaluated in order. No cell is tested twice, unless
   * `sharesBranches`, which is for a group of one action and must be the same for all its paths.
   */
  addSteps(
    root: number,
    readPath: readonly Branch<unknown>[],
    state: Int32Array,
    steps: Outcomes,
    labels: readonly Label[],
    sharesBranches: boolean,
  ): void {
    if (!this.hasCapacity(readPath, steps.length)) return;
    const { entries, layout, lastPathIdByCell } = this;
    const pathId = ++this.pathCount;
    // Other paths to a shared leaf can read any cell.
    let readMask = sharesBranches ? -1 : 0;
    let slot = root;
    if (sharesBranches) slot = this.addSharedPath(root, readPath, state, this.groupAddresses);
    else
      for (const { cell } of readPath) {
        if (lastPathIdByCell[cell] === pathId) continue;
        lastPathIdByCell[cell] = pathId;
        slot = this.ensureCellTests(slot, cell, state[cell]);
        readMask |= this.getCellBit(cell);
      }
    const leaf = this.nextAddress;
    if (steps.length > 0) this.nextAddress += STEP_HEADER_SIZE;
    for (const { label, writes } of steps) {
      const step = this.nextAddress;
      this.nextAddress += STEP_HEADER_SIZE + STEP_WORD_SIZE * layout.words;
      entries[leaf]++;
      entries[step] = label;
      entries[leaf + ACTION] = entries[step + ACTION] = labels[label].action.index;
      for (let i = 0; i < writes.length; i += 2) entries[step + WRITTEN] |= this.getCellBit(writes[i]);
      entries[leaf + WRITTEN] |= entries[step + WRITTEN];
      entries[leaf + ACCESSED] |= entries[step + ACCESSED] = readMask | entries[step + WRITTEN];
      for (let offset = step + STEP_HEADER_SIZE; offset < this.nextAddress; offset += STEP_WORD_SIZE)
        entries[offset + KEEP] = -1;
      layout.write(writes, entries, step + STEP_HEADER_SIZE + KEEP, STEP_WORD_SIZE, true);
      layout.write(writes, entries, step + STEP_HEADER_SIZE + SET, STEP_WORD_SIZE);
    }
    Atomics.store(entries, slot, steps.length > 0 ? -leaf : NO_STEPS);
  }

  /** A cell of width 0 is constant, and needs no bit. */
  private getCellBit(cell: number): number {
    if (this.layout.widths[cell] === 0) return 0;
    if (!this.cellBits.has(cell)) this.cellBits.set(cell, 1 << this.cellBits.size);
    return this.cellBits.get(cell)!;
  }
}

/** Returns the mask of the bits that `test` reads in the word `test >>> 16`. */
export function getTestedBits(test: number): number {
  return ((test >>> 8) & 255) << test;
}

/** The entry that a packed state leads to from the test at `node`. */
export function getChildEntry(entries: Int32Array, node: number, packed: Int32Array, offset: number): number {
  const test = entries[node];
  return entries[node + 1 + ((packed[offset + (test >>> 16)] >>> test) & (test >>> 8) & 255)];
}

/** The entry that a packed state leads to from `entry`. */
export function traverse(entries: Int32Array, entry: number, packed: Int32Array, offset: number): number {
  while (entry > 0) entry = getChildEntry(entries, entry, packed, offset);
  return entry;
}
