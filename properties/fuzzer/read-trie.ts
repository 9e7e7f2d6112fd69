import type { Cell } from "../../checker/rules/codec.js";
import type { Branch } from "../../checker/rules/rule.js";
import type { TimestampOrder } from "./timestamp-order.js";
import type { ValueSplitter } from "./value-splitter.js";

/** A slot has four entries: the parent node, the key of the edge, the child node and the child's link. */
const [PARENT, KEY, CHILD, LINK, SLOT_SIZE] = [0, 1, 2, 3, 4];
const MAX_EDGES = 2 ** 19;
/** A link is `MISSING`, a cell plus one, or the complement of a result. */
const MISSING = 0;

/**
 * Maps a rule and the values that it reads to a non-negative integer. A value with timestamps matches every value of the
 * same shape whose timestamps relate in the same way to those read before it, so advancing clocks cause no misses.
 * All edges are in one open-addressing hash table.
 */
export class ReadTrie {
  private slots = new Int32Array(1024 * SLOT_SIZE);
  /** By rule. The root node of a rule is its index plus one. */
  private readonly rootLinks: Int32Array;
  private nodeCount: number;
  private readonly nodeByBranch = new Map<Branch<unknown>, number>();

  /** After `lookUp` or `insert`, `order` has the timestamps that were read. */
  constructor(
    ruleCount: number,
    private readonly cells: readonly Cell[],
    private readonly splitter: ValueSplitter,
    readonly order: TimestampOrder,
  ) {
    this.rootLinks = new Int32Array(ruleCount);
    this.nodeCount = ruleCount;
  }

  get isFull(): boolean {
    return this.nodeCount - this.rootLinks.length >= MAX_EDGES;
  }

  /** Returns the result for `state`, or -1. */
  lookUp(rule: number, state: Int32Array): number {
    const { slots, cells, order } = this;
    let node = rule + 1;
    let link = this.rootLinks[rule];
    order.reset();
    while (link > 0) {
      const cell = link - 1;
      let slot;
      if (cells[cell].hasStamps) {
        const offset = this.splitter.splitValue(cell, state[cell]);
        const { data } = this.splitter;
        slot = this.findSlot(node, data[offset]);
        for (let i = offset + 2; i < data[offset + 1] && slots[slot + PARENT] !== 0; i++)
          slot = this.findSlot(slots[slot + CHILD], order.add(data[i]));
      } else slot = this.findSlot(node, state[cell]);
      node = slots[slot + CHILD];
      link = slots[slot + LINK];
    }
    return ~link;
  }

  /** `reads` are in the order of evaluation. `createResult` runs once `order` is complete, and may return -1. */
  insert(rule: number, state: Int32Array, reads: readonly Branch<unknown>[], createResult: () => number): void {
    let slot = -1;
    const setLink = (link: number): boolean => {
      const [links, index] = slot < 0 ? [this.rootLinks, rule] : [this.slots, slot + LINK];
      if (links[index] === MISSING) links[index] = link;
      return links[index] === link;
    };
    const addEdge = (key: number): void => {
      slot = this.getOrCreateSlot(slot < 0 ? rule + 1 : this.slots[slot + CHILD], key);
    };
    this.order.reset();
    let hasReadTimestamps = false;
    for (const [i, branch] of reads.entries()) {
      const { cell } = branch;
      // Paths that rejoin in the rule's tree rejoin here, unless later edges may be relative to their timestamps.
      if (i > 0 && reads[i - 1].endsObservation && !hasReadTimestamps && this.slots[slot + LINK] === MISSING)
        this.slots[slot + CHILD] = this.nodeByBranch.getOrInsert(branch, this.slots[slot + CHILD]);
      // The rule evaluator reports code that reads different cells in equal states.
      if (!setLink(cell + 1)) return;
      if (!this.cells[cell].hasStamps) {
        addEdge(state[cell]);
        continue;
      }
      const offset = this.splitter.splitValue(cell, state[cell]);
      const { data } = this.splitter;
      addEdge(data[offset]);
      for (let j = offset + 2; j < data[offset + 1]; j++) addEdge(this.order.add(data[j]));
      hasReadTimestamps ||= offset + 2 < data[offset + 1];
    }
    setLink(~createResult());
  }

  /** The slot of an edge, or the empty slot where it belongs. */
  private findSlot(parent: number, key: number): number {
    const { slots } = this;
    const mask = slots.length - SLOT_SIZE;
    const hash = Math.imul((parent + Math.imul(key, 0x85ebca6b)) | 0, 0x9e3779b1);
    let slot = (hash >>> Math.clz32(mask)) & mask;
    while (slots[slot + PARENT] !== 0 && (slots[slot + PARENT] !== parent || slots[slot + KEY] !== key))
      slot = (slot + SLOT_SIZE) & mask;
    return slot;
  }

  private getOrCreateSlot(parent: number, key: number): number {
    if (2 * SLOT_SIZE * (this.nodeCount - this.rootLinks.length) > this.slots.length) this.growTable();
    const slot = this.findSlot(parent, key);
    if (this.slots[slot + PARENT] === 0) {
      this.slots[slot + PARENT] = parent;
      this.slots[slot + KEY] = key;
      this.slots[slot + CHILD] = ++this.nodeCount;
    }
    return slot;
  }

  private growTable(): void {
    const oldSlots = this.slots;
    this.slots = new Int32Array(2 * oldSlots.length);
    for (let oldSlot = 0; oldSlot < oldSlots.length; oldSlot += SLOT_SIZE) {
      if (oldSlots[oldSlot + PARENT] === 0) continue;
      const slot = this.findSlot(oldSlots[oldSlot + PARENT], oldSlots[oldSlot + KEY]);
      for (let i = 0; i < SLOT_SIZE; i++) this.slots[slot + i] = oldSlots[oldSlot + i];
    }
  }
}
