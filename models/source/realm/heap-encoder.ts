import { addCachedContents, type CachedContents, getCachedContents } from "./hidden-fields.js";
import { isReference } from "./intrinsics.js";
import {
  getSlots,
  getWeakValue,
  hasWeakKey,
  NO_VALUES,
  readProperties,
  type Slots,
  type WeakCollection,
} from "./object-contents.js";
import type { Runtime } from "./runtime.js";
import { mixHash, REFERENCE, type Shape, type ShapeTable } from "./shape-table.js";

/** What can be reached without a reference. */
export interface Roots {
  /** By the name that traces show. */
  readonly variables: Readonly<Record<string, unknown>>;
  readonly values: readonly unknown[];
  /** The values that lead to functions and classes, which seldom change. */
  readonly definitions: readonly unknown[];
}

export interface HeapEncoding {
  /** Two heaps have the same bytes if and only if they are isomorphic. The next call of `encode` overwrites them. */
  readonly bytes: Uint8Array;
  /** The same in every process. */
  readonly hashes: readonly [number, number];
}

const NO_NODES: readonly HeapNode[] = [];

/** The contents of an object when it was last read. */
class HeapNode implements CachedContents {
  isStale = true;
  slots!: Slots;
  /** Whether its slots have to be read in every traversal. */
  isVolatile = true;
  propertyShape!: Shape;
  propertyReferences = NO_NODES;
  slotValues?: readonly unknown[] = undefined;
  /** The properties and the slots, with `references` left out. */
  shape!: Shape;
  references = NO_NODES;
  /** Its index in the queue, if it is there. */
  index = 0;

  constructor(
    readonly value: object | symbol,
    /** Whether `recordWrite` can find it. */
    readonly isAttached: boolean,
  ) {}
}

/** The objects that are reachable from `definitions`. They stay at the start of the queue, and are encoded as one shape. */
interface Prefix {
  readonly definitions: readonly unknown[];
  readonly shape: Shape;
  readonly nodeCount: number;
  readonly weakCollectionCount: number;
}

function areSameValues(a: readonly unknown[], b: readonly unknown[] | undefined): boolean {
  if (a === b) return true;
  if (a.length !== b?.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] === 0 ? !Object.is(a[i], b[i]) : a[i] !== b[i]) return false;
  return true;
}

/**
 * Encodes the heap of one realm by a canonical breadth-first traversal. Slots that can change are
 * read in every traversal. Properties are read again only after `recordWrite`. A realm must have only one encoder.
 */
export class HeapEncoder {
  /** The nodes of values that cannot get a private field. */
  private readonly detachedNodes = new Map<unknown, HeapNode>();
  private readonly queue: HeapNode[] = [];
  /** The entries of `queue` from this index on are left from earlier traversals. */
  private queueLength = 0;
  private readonly weakCollections: WeakCollection[] = [];
  private prefix?: Prefix;
  /** The buffer of `appendValues`. */
  private readonly newReferences: HeapNode[] = [];
  private bytes = new Uint8Array(2048);
  private byteCount = 0;
  /** Two independent hashes, of the shapes and of the references. */
  private shapeHash = 0;
  private referenceHash = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly shapes: ShapeTable,
  ) {}

  encode({ variables, values, definitions }: Roots): HeapEncoding {
    const { detachedNodes } = this;
    for (const [value, node] of detachedNodes) if (!this.isQueued(node)) detachedNodes.delete(value);
    const prefix = this.findCurrentPrefix(definitions) ?? this.encodePrefix(definitions);
    this.queueLength = prefix.nodeCount;
    this.weakCollections.length = prefix.weakCollectionCount;
    this.byteCount = this.shapeHash = this.referenceHash = 0;
    this.writeShape(prefix.shape);
    this.writeValues([...Object.values(variables), ...values]);
    // For each weak collection: the number of queue entries that have been looked up in it.
    const cursors: number[] = [];
    let index = prefix.nodeCount;
    do {
      index = this.writeNodes(index);
      this.weakCollections.forEach(
        (collection, i) => (cursors[i] = this.writeWeakEntries(collection, cursors[i] ?? 0)),
      );
    } while (index < this.queueLength);
    return { bytes: this.bytes.subarray(0, this.byteCount), hashes: [this.shapeHash >>> 2, this.referenceHash >>> 2] };
  }

  /** Returns the last prefix, unless something in it has changed. */
  private findCurrentPrefix(definitions: readonly unknown[]): Prefix | undefined {
    const { prefix, queue } = this;
    if (!prefix || !areSameValues(definitions, prefix.definitions) || this.runtime.intrinsics.hasUntrackedWrites)
      return undefined;
    for (let index = 0; index < prefix.nodeCount; index++) {
      const node = queue[index];
      if (!node.isStale && !node.isVolatile) continue;
      const { shape, references } = node;
      this.updateNode(node);
      if (node.shape !== shape || !areSameValues(node.references, references)) return undefined;
    }
    return prefix;
  }

  private encodePrefix(definitions: readonly unknown[]): Prefix {
    this.queueLength = this.weakCollections.length = this.byteCount = this.shapeHash = this.referenceHash = 0;
    this.writeValues(definitions);
    const nodeCount = this.writeNodes(0);
    const shape = this.shapes.internBytes(this.bytes.subarray(0, this.byteCount), this.shapeHash ^ this.referenceHash);
    return (this.prefix = { definitions, shape, nodeCount, weakCollectionCount: this.weakCollections.length });
  }

  /** Writes the queue from `start` on, and returns its length. */
  private writeNodes(start: number): number {
    const { queue } = this;
    const { hasUntrackedWrites } = this.runtime.intrinsics;
    for (let index = start; index < this.queueLength; index++) {
      const node = queue[index];
      if (node.isStale || node.isVolatile || hasUntrackedWrites) {
        this.updateNode(node);
        if (node.slots.kind === "weak") this.weakCollections.push(node.value as WeakCollection);
      }
      this.writeShape(node.shape);
      const { references } = node;
      for (let i = 0; i < references.length; i++) this.writeReference(references[i]);
    }
    return this.queueLength;
  }

  private updateNode(node: HeapNode): void {
    if (node.isStale || this.runtime.intrinsics.hasUntrackedWrites) this.updateProperties(node);
    const { slots } = node;
    const values = slots.readValues();
    // A running call can assign any of its variables.
    node.isVolatile = !slots.isConstant || this.runtime.stack.length > 0;
    if (areSameValues(values, node.slotValues)) return;
    node.slotValues = values;
    node.shape = node.propertyShape;
    node.references = node.propertyReferences;
    this.appendValues(node, values);
  }

  private updateProperties(node: HeapNode): void {
    const { shapes } = this;
    const slots = (node.slots = getSlots(this.runtime, node.value));
    const values = slots.properties === "none" ? NO_VALUES : readProperties(node.value as object);
    node.shape = shapes.appendToken(shapes.appendToken(shapes.emptyShape, slots.kind), values.length);
    node.references = NO_NODES;
    this.appendValues(node, values);
    node.propertyShape = node.shape;
    node.propertyReferences = node.references;
    node.slotValues = undefined;
    // Even a frozen object can change: a generator finishes, and the `stack` of an error has a setter.
    node.isStale = slots.properties === "untracked" || (!node.isAttached && typeof node.value !== "symbol");
  }

  /** Extends the `shape` and the `references` of `node`. */
  private appendValues(node: HeapNode, values: readonly unknown[]): void {
    const { newReferences, shapes } = this;
    let { shape } = node;
    let count = 0;
    for (let i = 0; i < values.length; i++) {
      const reference = this.findNode(values[i]);
      if (reference) newReferences[count++] = reference;
      shape = shapes.appendToken(shape, reference ? REFERENCE : values[i]);
    }
    node.shape = shape;
    if (count === 0) return;
    const references = newReferences.slice(0, count);
    node.references = node.references === NO_NODES ? references : node.references.concat(references);
  }

  /** Undefined for a primitive or a built-in object. */
  private findNode(value: unknown): HeapNode | undefined {
    if (!isReference(value)) return undefined;
    const cachedNode = typeof value === "symbol" ? undefined : getCachedContents(value);
    if (cachedNode || this.runtime.intrinsics.names.has(value)) return cachedNode as HeapNode | undefined;
    if (typeof value === "symbol" || !Object.isExtensible(value))
      return this.detachedNodes.get(value) ?? this.detachedNodes.getOrInsert(value, new HeapNode(value, false));
    const node = new HeapNode(value, true);
    addCachedContents(value, node);
    return node;
  }

  /** Writes the entries whose keys are in the queue from `start` on, and returns the end of the queue. */
  private writeWeakEntries(collection: WeakCollection, start: number): number {
    const { queue } = this;
    for (let index = start; index < this.queueLength; index++) {
      if (!hasWeakKey(collection, queue[index].value)) continue;
      this.writeReference(queue[index]);
      this.writeValue(getWeakValue(collection, queue[index].value));
    }
    this.writeNumber(0);
    return this.queueLength;
  }

  private isQueued(node: HeapNode): boolean {
    return node.index < this.queueLength && this.queue[node.index] === node;
  }

  private writeValues(values: readonly unknown[]): void {
    this.writeNumber(values.length);
    for (const value of values) this.writeValue(value);
  }

  private writeValue(value: unknown): void {
    const node = this.findNode(value);
    this.writeShape(this.shapes.appendToken(this.shapes.emptyShape, node ? REFERENCE : value));
    if (node) this.writeReference(node);
  }

  private writeShape({ index, hash }: Shape): void {
    this.writeNumber(index);
    this.shapeHash = mixHash(this.shapeHash, hash);
  }

  /** Writes 0 for the first reference to an object. */
  private writeReference(node: HeapNode): void {
    if (this.isQueued(node)) {
      this.writeNumber(node.index + 1);
      this.referenceHash = mixHash(this.referenceHash, this.shapeHash ^ node.index ^ (this.queueLength << 16));
    } else {
      node.index = this.queueLength++;
      this.queue[node.index] = node;
      this.writeNumber(0);
    }
  }

  /** Writes `value` in LEB128. */
  private writeNumber(value: number): void {
    if (this.byteCount + 5 > this.bytes.length) {
      const bytes = new Uint8Array(2 * this.bytes.length);
      bytes.set(this.bytes);
      this.bytes = bytes;
    }
    for (; value > 127; value >>>= 7) this.bytes[this.byteCount++] = value | 128;
    this.bytes[this.byteCount++] = value;
  }
}
