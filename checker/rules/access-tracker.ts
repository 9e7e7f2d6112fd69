import { Mistake } from "../errors.js";
import type { ClosureRunner } from "../model/closure-runner.js";
import type { StableContainer } from "../model/stable-container.js";
import type { AccessObserver } from "../model/state-roots.js";
import type { System } from "../model/system.js";
import { type Container, copyValue, isContainer } from "../model/values.js";
import type { ObservationSeries } from "../runtime/execution-context.js";
import type { AccessTrace } from "./access-trace.js";
import type { SplitCollection } from "./collections/split-collection.js";
import { extractMoves } from "./collections/removals.js";
import type { Removal, Writes } from "./rule-set.js";
import type { Reads } from "./rule.js";
import type { StateTreeNode, StateView } from "./state-view.js";
import { type AccessRecorder, TrackingProxyHandler } from "./tracking-proxy-handler.js";

/** Tracks, through proxies, which cells model code reads and writes. A cell is loaded on its first read. */
export class AccessTracker implements AccessObserver, AccessRecorder {
  isBuilding = true;
  runner!: ClosureRunner;
  /** Identifies the current run of a closure. Nodes record the last run that accessed them. */
  runId = 0;
  accessCount = 0;
  /** The accesses of all earlier runs. */
  totalAccessCount = 0;
  reads: Reads = { cells: [], observations: new Map() };
  /** The cells whose containers predicates have accessed, and so may have mutated. */
  readonly exposedCells: number[] = [];
  /** If set, it also records the accesses of the runs that record their reads. */
  trace?: AccessTrace;
  state!: Int32Array;
  /** The last collection that the current closure has accessed. */
  accessedCollection?: SplitCollection;
  private restartError?: Error;
  /** Those of the current run of an effect. */
  private readonly removals: Removal[] = [];
  private owners: (string | null)[] = [];
  private view!: StateView;
  private readonly handlers = new Map<Container, TrackingProxyHandler>();
  private readonly accessedNodes: StateTreeNode[] = [];
  private readonly reshapedNodes: StateTreeNode[] = [];
  private isRecordingReads = false;
  /** By cell: the scope of its last recorded read. A closure and each observation in it have separate scopes. */
  private readScopeByCell: number[] = [];
  private closureScope = 0;
  private scope = 0;
  private scopeCount = 0;

  wrap(raw: Container): Container {
    const handler = new TrackingProxyHandler(this, raw);
    const handle = new Proxy(raw, handler);
    this.handlers.set(handle, handler);
    return handle;
  }

  unwrap(handle: Container): Container {
    return this.handlers.get(handle)?.raw ?? handle;
  }

  onBuilt(): void {
    this.isBuilding = false;
  }

  markRetained(value: unknown): void {
    const handler = this.handlers.get(value as Container);
    if (handler) handler.isRetained = true;
  }

  /** Wraps a value that `build` stores in the state, so that accesses to it are tracked too. */
  wrapStoredValue(value: unknown): unknown {
    if (!isContainer(value) || this.handlers.has(value)) return value;
    return copyValue(value, "", { wrap: (raw) => this.wrap(raw), mapStamp: (stamp) => stamp });
  }

  /** Binds the proxies to their nodes. In both views, a cell keeps only the stable containers that `build` accessed. */
  attach({ runner, roots }: System, state: Int32Array, view: StateView, plainView: StateView): void {
    this.runner = runner;
    this.owners = roots.map(({ process }) => process);
    this.state = state;
    this.view = view;
    this.readScopeByCell = Array<number>(state.length).fill(0);
    const bind = (node: StateTreeNode, container: StableContainer, plainTwin?: StableContainer): boolean => {
      const handler = this.handlers.get(container.handle)!;
      handler.node = node;
      handler.container = container;
      if (node.cell < 0) return true;
      for (const [key, child] of container.children)
        if (!bind(node, child, plainTwin?.children.get(key)))
          for (const owner of [container, plainTwin]) owner?.children.delete(key);
      return handler.isRetained || container.children.size > 0;
    };
    const visit = (node: StateTreeNode, plainTwin: StateTreeNode): void => {
      if (node.container && !bind(node, node.container, plainTwin.container) && !node.collection)
        node.container = plainTwin.container = undefined;
      // Loading a split collection replaces its elements.
      if (node.collection && node.container!.children.size > 0) throw node.collection.createRestartError(null);
      node.children.forEach((child, i) => visit(child, plainTwin.children[i]));
    };
    view.roots.forEach((root, i) => visit(root, plainView.roots[i]));
  }

  /** Starts a run of a closure. Its reads are recorded only if `recordsReads` is true. */
  beginRun(recordsReads: boolean): void {
    this.runId++;
    this.totalAccessCount += this.accessCount;
    this.accessCount = 0;
    this.accessedCollection = undefined;
    this.isRecordingReads = recordsReads;
    if (!recordsReads) return;
    this.scope = this.closureScope = ++this.scopeCount;
    this.reads = { cells: [], observations: new Map() };
    this.view.load(this.state);
    if (!this.trace) return;
    this.trace.reads = this.reads;
    for (const cell of this.trace.extraCells) this.recordCellRead(this.view.cellNodes[cell]);
  }

  observe<T>(read: () => T, observationIndex: number, series: ObservationSeries = {}): T {
    const { trace } = this;
    if (!this.isRecordingReads || this.scope !== this.closureScope) return read();
    if (trace && !trace.isOpaque(observationIndex)) return read();
    // An observation that throws is recorded too.
    trace?.answers.set(observationIndex, undefined);
    this.trace = undefined;
    const { cells, observations } = this.reads;
    const readCount = cells.length;
    const firstReadIndex = (series.firstReadIndex ??= readCount);
    this.scope = ++this.scopeCount;
    try {
      const result = read();
      trace?.answers.set(observationIndex, result);
      if (cells.length > readCount) observations.set(cells.length - 1, { firstReadIndex, result });
      return result;
    } finally {
      this.scope = this.closureScope;
      this.trace = trace;
    }
  }

  /** Reads a cell through the proxy of `trace` that logs queue operations. Undefined if the cell has none. */
  readTracedQueue(node: StateTreeNode | undefined): object | undefined {
    if (!node || node.cell < 0 || node.container || node.lastAssignRunId === this.runId) return undefined;
    const trace = this.trace!;
    this.trace = undefined;
    this.recordCellRead(node);
    this.trace = trace;
    const value = (node.parent!.container!.raw as Record<string, unknown>)[node.key];
    return trace.wrapQueue(node.cell, value);
  }

  /** Loads a cell or a collection. Reading a collection from its parent reads none of its cells. */
  recordCellRead(node: StateTreeNode): void {
    const { view } = this;
    if (this.runner.onAccess) this.notifyAccess(node);
    if (node.collection) this.accessedCollection = node.collection;
    else this.readCell(node.cell);
    if (node.lastAccessRunId === this.runId) return;
    view.ensureLoaded(node, this.state);
    if (isContainer(view.loadedValues[node.cell])) this.markAccessed(node);
  }

  readCell(cell: number): void {
    const { readScopeByCell } = this;
    this.trace?.cells.add(cell);
    if (this.isRecordingReads && readScopeByCell[cell] !== this.scope && readScopeByCell[cell] !== this.closureScope) {
      readScopeByCell[cell] = this.scope;
      this.reads.cells.push(cell);
    }
  }

  recordCollectionAccess(node: StateTreeNode, key: string | symbol | undefined, isWrite: boolean): void {
    this.recordCellRead(node);
    node.collection!.reportAccess(key, isWrite, this);
  }

  observeTest(test: () => boolean): boolean {
    return this.trace ? test() : this.observe(test, -1);
  }

  requestRestart(error: Error): void {
    this.restartError ??= error;
  }

  recordRemoval(removal: Removal): void {
    this.removals.push(removal);
  }

  getRemovalIndex(queue: Removal["queue"]): number {
    return this.removals.find((removal) => removal.queue === queue)?.index ?? Infinity;
  }

  /** Call it before the result of a run is used. An error from inside the run could have been caught by model code. */
  throwIfRestartRequested(): void {
    if (this.restartError) throw this.restartError;
  }

  /** Records an access through a reference that `build` retained. */
  recordRetainedRead(node: StateTreeNode, container: StableContainer): void {
    this.recordCellRead(node);
    if (container.isAttached) return;
    const { name } = this.view.cells[node.cell];
    throw new Mistake(
      `uses a reference into ${name} that build retained, but that ${container.kind} no longer exists. Read it through the state.`,
    );
  }

  /** `isOverwrite` is false if the key is deleted. */
  recordAssignment(parent: StateTreeNode, child: StateTreeNode | undefined, isOverwrite: boolean): void {
    if (this.runner.onAccess) this.notifyAccess(child ?? parent);
    this.trace?.recordAssignment(isOverwrite && child && child.cell >= 0 ? child.cell : undefined);
    if (child) {
      // Load it now, so that a later read through a retained reference does not overwrite the new value.
      if (child.cell >= 0) this.view.ensureLoaded(child, this.state);
      if (child.cell >= 0) child.lastAssignRunId = this.runId;
      this.markAccessed(child);
    }
    if (isOverwrite && child && child.cell >= 0) return;
    parent.lastAssignRunId = this.runId;
    this.markAccessed(parent);
    this.reshapedNodes.push(parent);
  }

  private notifyAccess(node: StateTreeNode): void {
    if (node.parent?.parent) this.notifyAccess(node.parent);
    else if (node.parent) this.runner.onAccess!(this.owners[node.parent.key as number], String(node.key));
  }

  private markAccessed(node: StateTreeNode): void {
    for (
      let ancestor: StateTreeNode | undefined = node;
      ancestor && ancestor.lastAccessRunId !== this.runId;
      ancestor = ancestor.parent
    ) {
      ancestor.lastAccessRunId = this.runId;
      if (ancestor.cell >= 0 || !ancestor.parent) this.accessedNodes.push(ancestor);
    }
  }

  /** Ends a predicate's run. In-place mutations are detected later, once for all predicates of a state. */
  endPredicate(): void {
    this.throwIfRestartRequested();
    this.isRecordingReads = false;
    const { accessedNodes } = this;
    while (accessedNodes.length > 0) {
      const { cell } = accessedNodes.pop()!;
      if (cell >= 0 && !this.exposedCells.includes(cell)) this.exposedCells.push(cell);
    }
  }

  /** Returns the writes of the current run of an effect. */
  collectWrites(): Writes {
    const writes: Writes = [];
    for (const node of this.accessedNodes)
      if (!node.parent) this.view.collectWrites(node, node.container!.handle, writes, this.runId);
    return writes;
  }

  /** Returns the removals of the current run that stand for some of `writes`, and deletes those from it. */
  extractRemovals(writes: Writes): Removal[] | undefined {
    if (this.removals.length === 0) return undefined;
    return this.removals.filter((removal) => {
      const { lastAssignRunId } = this.view.cellNodes[removal.queue.firstCell];
      const mayBeReplaced = this.reshapedNodes.length > 0 || lastAssignRunId === this.runId;
      return extractMoves(removal, writes, this, this.isRecordingReads && !mayBeReplaced);
    });
  }

  /** Reverts the writes of the current run of an effect. */
  undoWrites(): void {
    const { accessedNodes, reshapedNodes, view } = this;
    this.trace?.endRun();
    if (this.removals.length > 0) this.removals.length = 0;
    while (accessedNodes.length > 0) {
      const { cell } = accessedNodes.pop()!;
      if (cell >= 0) view.loadedIds[cell] = -1;
    }
    while (reshapedNodes.length > 0) view.restoreShape(reshapedNodes.pop()!);
    this.runId++;
    this.totalAccessCount += this.accessCount;
    this.accessCount = 0;
  }
}
