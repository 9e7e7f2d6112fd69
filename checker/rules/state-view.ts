import { Mistake } from "../errors.js";
import { loadInto, type StableContainer } from "../model/stable-container.js";
import type { Root } from "../model/system.js";
import {
  clearContainer,
  type Container,
  copyValue,
  type Fields,
  formatPath,
  getChildEntries,
  getValueKind,
  isContainer,
  type Value,
  type ValueKind,
} from "../model/values.js";
import type { CollectionPlans } from "../runtime/collection-plan.js";
import { CollectionPlanChangedError, ShapeChangedError } from "../runtime/restart.js";
import { Cell, type Codec } from "./codec.js";
import { getPlanKey, type SplitCollection } from "./collections/split-collection.js";
import { SplitKeyedCollection } from "./collections/split-keyed-collection.js";
import { SplitQueue } from "./collections/split-queue.js";
import type { MissingKeyMonitor } from "./missing-keys.js";
import type { Writes } from "./rule-set.js";
import { ValueSnapshot } from "./value-snapshot.js";

/** A node of the state tree: a cell, a split collection, or a fixed-shape array or object that has child nodes. */
export class StateTreeNode {
  /** An index into the cells, or -1 for a node with children. For a collection, the first of its cells. */
  cell = -1;
  collection?: SplitCollection;
  /** Undefined unless the initial value is a container. */
  readonly initialKind?: ValueKind;
  readonly children: StateTreeNode[] = [];
  readonly childByKey = new Map<string | symbol, StateTreeNode>();
  /** The last run that accessed this node or a descendant. */
  lastAccessRunId = 0;
  /** The last run that assigned to this node. */
  lastAssignRunId = 0;

  constructor(
    readonly parent: StateTreeNode | undefined,
    readonly key: string | number,
    readonly family: string,
    public container: StableContainer | undefined,
  ) {
    this.initialKind = container?.kind;
  }

  get path(): (string | number)[] {
    return [...(this.parent?.path ?? []), this.key];
  }
}

/** The division of the state into cells. The first view of a model fills `cells` and `collections`, and others share them. */
export interface StateSchema {
  readonly unsplitFamilies: ReadonlySet<string>;
  readonly collectionPlans: CollectionPlans;
  readonly cells: Cell[];
  /** By first cell. */
  readonly collections: Map<number, SplitCollection>;
  readonly codec: Codec;
  readonly missingKeys: MissingKeyMonitor;
}

function addCells({ collectionPlans, cells, collections, codec }: StateSchema, cell: Cell, initialValue: Value): void {
  const plan = collectionPlans.size > 0 && collectionPlans.get(getPlanKey(cell));
  if (plan) {
    const Collection = Array.isArray(initialValue) ? SplitQueue : SplitKeyedCollection;
    const collection: SplitCollection = new Collection(cell, plan, cells, codec);
    collection.initialize(initialValue as Container);
    collections.set(collection.firstCell, collection);
  } else {
    cells.push(cell);
    codec.encode(cell, initialValue);
  }
}

/** Loads a state, given as a value id for each cell, into the live objects of one system, and collects the writes. */
export class StateView {
  readonly roots: StateTreeNode[];
  /** By cell: its node. */
  readonly cellNodes: StateTreeNode[] = [];
  /** By cell: the id of the loaded value, or -1 if it must be reloaded. */
  readonly loadedIds: Int32Array;
  /** By cell: the loaded value. */
  readonly loadedValues: Value[] = [];

  readonly cells: Cell[];
  private readonly codec: Codec;
  /** By cell: the ids of the last collection that was encoded. */
  private readonly encodedIds: Int32Array;
  private snapshots?: (ValueSnapshot | undefined)[];

  constructor(roots: readonly Root[], schema: StateSchema) {
    const { unsplitFamilies, missingKeys, cells, collections } = schema;
    this.cells = cells;
    this.codec = schema.codec;
    const splitNode = (node: StateTreeNode, name: string, process: string | null): StateTreeNode => {
      const { container, family } = node;
      if (node.parent) missingKeys.monitorFixedShape(container!.raw, name);
      for (const [key, value] of getChildEntries(container!.raw) as Iterable<[string | number, Value]>) {
        const segment = typeof key === "number" ? "[]" : `.${key}`;
        const child = new StateTreeNode(node, key, family + segment, container!.children.get(key));
        const childName = formatPath(name, [key]).replace(/^\./, "");
        node.children.push(child);
        node.childByKey.set(String(key), child);
        const isSplittable = child.container?.kind === "array" || child.container?.kind === "object";
        if (isSplittable && Object.keys(child.container!.raw).length > 0 && !unsplitFamilies.has(child.family))
          splitNode(child, childName, process);
        else {
          child.cell = this.cellNodes.length;
          if (child.cell === cells.length)
            addCells(schema, new Cell(childName, child.family, child.path, process), value);
          child.collection = collections.get(child.cell);
          do this.cellNodes.push(child);
          while (this.cellNodes.length < (child.collection?.endCell ?? 0));
        }
      }
      return node;
    };
    this.roots = roots.map(({ process, prefix, container }, i) =>
      splitNode(
        new StateTreeNode(undefined, i, process === null ? `shared${i}` : `local ${prefix}`, container),
        process ?? "",
        process,
      ),
    );
    // A slot that is not in use counts as loaded, so that it can come into use while its collection is loaded.
    this.loadedIds = Int32Array.from(this.cellNodes, (node, cell) => (node.cell === cell ? -1 : 0));
    this.encodedIds = new Int32Array(cells.length);
  }

  /**
   * Decodes the value `id` of `cell`, marks it as loaded, and returns it for the caller to store in the parent
   * container.
   */
  decodeCell(cell: number, id: number): Value {
    this.loadedIds[cell] = id;
    return this.recordLoaded(cell, loadInto(this.cellNodes[cell].container, this.codec.decode(this.cells[cell], id)));
  }

  private recordLoaded(cell: number, value: Value): Value {
    if (this.snapshots && isContainer(value)) (this.snapshots[cell] ??= new ValueSnapshot()).capture(value);
    return (this.loadedValues[cell] = value);
  }

  /** Loads a cell or a collection, unless it has its value of `state` already. */
  ensureLoaded({ cell, collection, container, parent, key }: StateTreeNode, state: Int32Array): void {
    const { loadedIds } = this;
    const endCell = collection ? collection.usedEndCell : cell + 1;
    let staleCell = cell;
    while (staleCell < endCell && loadedIds[staleCell] === state[staleCell]) staleCell++;
    if (staleCell === endCell) return;
    const fields = parent!.container!.raw as Fields;
    if (!collection) return void (fields[key] = this.decodeCell(cell, state[cell]));
    for (; staleCell < endCell; staleCell++) loadedIds[staleCell] = state[staleCell];
    collection.fill(container!.raw, state);
    fields[key] = this.recordLoaded(cell, container!.handle);
  }

  load(state: Int32Array): void {
    const { loadedIds, cellNodes } = this;
    for (let cell = 0; cell < state.length; cell++)
      if (loadedIds[cell] !== state[cell]) this.ensureLoaded(cellNodes[cell], state);
  }

  /** From now on, each container that is loaded gets a snapshot. */
  enableSnapshots(): void {
    this.snapshots = [];
    this.reset();
  }

  /** Reverts every change to the shape of the live objects, and marks all cells for reloading. */
  reset(): void {
    for (const root of this.roots) this.restoreShape(root);
  }

  matchesSnapshot(cell: number): boolean {
    const value = this.loadedValues[cell];
    return !isContainer(value) || this.snapshots![cell]!.matches(value);
  }

  /** As `collectWrites`, for a cell or a collection that model code has changed. It must be loaded again. */
  collectChangedCell(cell: number, value: unknown, writes: Writes): void {
    this.collectWrites(this.cellNodes[cell], value, writes);
    this.loadedIds[cell] = -1;
  }

  /** Puts a node that model code has replaced back in its parent. */
  restoreNode(node: StateTreeNode): void {
    (node.parent!.container!.raw as Fields)[node.key] = node.container!.handle;
    this.restoreShape(node);
  }

  /** Restores the shape of a split node and its descendants, and marks their cells for reloading. */
  restoreShape(node: StateTreeNode): void {
    if (node.cell >= 0) {
      this.loadedIds[node.cell] = -1;
      // An invalid run may have left keys that loading does not remove.
      if (node.collection)
        for (const key of Object.keys(node.container!.raw)) Reflect.deleteProperty(node.container!.raw, key);
      return;
    }
    const raw = node.container!.raw as Fields;
    if (!this.hasShape(node, raw, true)) clearContainer(raw);
    for (const child of node.children) {
      const value = child.cell < 0 ? child.container!.handle : null;
      if (Object.hasOwn(raw, child.key)) raw[child.key] = value;
      else Object.defineProperty(raw, child.key, { value, writable: true, enumerable: true, configurable: true });
      this.restoreShape(child);
    }
  }

  /** Returns whether `value` has the shape by which the node was split. */
  private hasShape(
    { container, children, childByKey }: StateTreeNode,
    value: unknown,
    requiresKeyOrder: boolean,
  ): boolean {
    if (!isContainer(value) || getValueKind(value) !== container!.kind) return false;
    if (Array.isArray(value) && value.length !== children.length) return false;
    const keys = Object.keys(value);
    return (
      keys.length === children.length &&
      keys.every((key, i) => (requiresKeyOrder ? childByKey.get(key) === children[i] : childByKey.has(key)))
    );
  }

  /**
   * Appends to `writes` the changes to `node`. With `runId`, only the nodes that this run accessed are compared, and an
   * assignment of the old value counts as a write, because it would be a change in another state.
   */
  collectWrites(node: StateTreeNode, value: unknown, writes: Writes, runId?: number, isMoved = false): void {
    const { cell, container } = node;
    if (cell >= 0) {
      const previousId = this.loadedIds[cell];
      const isAssigned = isMoved || node.lastAssignRunId === runId;
      // Encoding a collection through its proxy would read all of it.
      if (node.collection)
        return this.collectCollectionWrites(
          node.collection,
          isAssigned || value !== container!.handle ? value : container!.raw,
          writes,
          isAssigned,
        );
      const isUnchanged = previousId >= 0 && value === this.loadedValues[cell] && !isContainer(value);
      const id = isUnchanged ? previousId : this.codec.encode(this.cells[cell], value, previousId);
      if (isAssigned || id !== previousId) writes.push(cell, id);
      return;
    }
    const isInPlace = value === container!.handle;
    if (
      isInPlace
        ? (runId === undefined || node.lastAssignRunId === runId) && !this.hasShape(node, container!.raw, false)
        : !this.hasShape(node, value, false)
    )
      throw node.parent ? new ShapeChangedError(node.family) : new Mistake("deletes a variable. Set it to null.");
    // A moved value is read through its proxies, so that the rule depends on its source.
    const source = (isInPlace ? container!.raw : value) as Fields;
    for (const child of node.children)
      if (!isInPlace || runId === undefined || child.lastAccessRunId === runId)
        this.collectWrites(child, source[child.key], writes, runId, !isInPlace);
  }

  private collectCollectionWrites(
    collection: SplitCollection,
    value: unknown,
    writes: Writes,
    isAssigned: boolean,
  ): void {
    const { encodedIds, loadedIds } = this;
    const { firstCell } = collection;
    try {
      collection.encode(value, encodedIds);
    } catch (error) {
      // Throws a more precise error, with the path of the invalid value.
      if (!(error instanceof CollectionPlanChangedError)) copyValue(value, this.cells[firstCell].name);
      throw error;
    }
    // An assignment also empties the slots that come into use later.
    const endCell = isAssigned ? collection.endCell : collection.usedEndCell;
    const isKnown = !isAssigned && loadedIds[firstCell] >= 0;
    for (let cell = firstCell; cell < endCell; cell++)
      if (!isKnown || encodedIds[cell] !== loadedIds[cell]) writes.push(cell, encodedIds[cell]);
  }

  /** Returns whether a cell's container, or a collection, still has the loaded value. */
  isCellUnmodified(cell: number): boolean {
    const writes: Writes = [];
    this.collectWrites(this.cellNodes[cell], this.loadedValues[cell], writes, -1);
    return writes.length === 0;
  }

  /** The plain value of each root in a state. */
  decodeState(state: Int32Array): Fields[] {
    const visit = ({ cell, collection, container, children }: StateTreeNode): Value => {
      if (collection) {
        const value = new (container!.raw.constructor as new () => Container)();
        collection.fill(value, state);
        return value;
      }
      if (cell >= 0) return this.codec.decode(this.cells[cell], state[cell]);
      return container!.kind === "array"
        ? children.map(visit)
        : Object.fromEntries(children.map((child) => [child.key, visit(child)]));
    };
    return this.roots.map(visit) as Fields[];
  }
}
