import type { CacheThresholds } from "../runtime/cache-thresholds.js";
import { Mistake, type ModelError } from "../errors.js";
import type { Closure } from "../model/closure-runner.js";
import { toModelError } from "../model/model-error.js";

/** The cells that a closure read, in order. */
export interface Reads {
  readonly cells: number[];
  /** The `m.observe` calls, by the index of their last read. Later reads depend only on `result`. */
  readonly observations: Map<number, { readonly firstReadIndex: number; readonly result: unknown }>;
}

export class Leaf<T> {
  readonly cell = -1;
  constructor(readonly result: T) {}
}

/** Larger value ids go in a Map, because a sparse array wastes memory or becomes a slow dictionary. */
const MAX_DENSE_LENGTH = 256;

export class Branch<T> {
  /** If an observation starts at this branch: the node that follows each of its results. */
  childByObservation?: Map<unknown, Node<T>>;
  /** An observation ends here, so several values can lead to one child. */
  endsObservation = false;
  /** Most branches have one child, which needs no table. */
  private firstValue = -1;
  private firstChild?: Node<T>;
  private dense?: (Node<T> | undefined)[];
  private sparse?: Map<number, Node<T>>;

  constructor(readonly cell: number) {}

  /** Returns the child for a value id of the cell. */
  getChild(value: number): Node<T> | undefined {
    if (value === this.firstValue) return this.firstChild;
    return value < MAX_DENSE_LENGTH ? this.dense?.[value] : this.sparse?.get(value);
  }

  /** The known values that lead to the same child as `value`, in ascending order. */
  getEquivalentValues(value: number): number[] {
    if (!this.endsObservation) return [value];
    const child = this.getChild(value);
    const values = new Set([this.firstValue, ...(this.dense?.keys() ?? []), ...(this.sparse?.keys() ?? [])]);
    return [...values].filter((other) => this.getChild(other) === child).sort((a, b) => a - b);
  }

  setChild(value: number, child: Node<T>): void {
    if (this.firstValue < 0) this.firstValue = value;
    if (value === this.firstValue) this.firstChild = child;
    else if (value < MAX_DENSE_LENGTH) (this.dense ??= [])[value] = child;
    else (this.sparse ??= new Map()).set(value, child);
  }
}

type Node<T> = Leaf<T> | Branch<T>;

export function createHiddenStateError(closure: Closure): ModelError {
  const message =
    "behaves differently in equal states, so it depends on hidden state. Keep all mutable state " +
    "in m.shared or in a process's locals, and make build deterministic.";
  return toModelError(closure, new Mistake(message)) as ModelError;
}

/** The cached results of one closure: a decision tree over the cells that it reads. */
export class Rule<T> {
  /** The number of cached runs. */
  learnedCount = 0;
  /** The number of lookups, including those in caches of this rule. */
  lookupCount = 0;
  /** The number of cells that its last cached run read. */
  readCount = 0;
  /** Whether lookups are skipped because nearly all of them miss. */
  isCacheBypassed = false;
  private root?: Node<T>;
  private backoffRemaining = 0;
  private nextBackoff: number;
  private previousLookupCount = 0;

  constructor(
    readonly closure: Closure,
    private readonly thresholds: CacheThresholds,
  ) {
    this.nextBackoff = 8 * thresholds.missRateWindow;
  }

  /** Returns the cached result for `state`, and appends the traversed branches to `readPath`. */
  lookUp(state: Int32Array, readPath?: Branch<unknown>[]): T | undefined {
    let node = this.root;
    while (node !== undefined && node.cell >= 0) {
      readPath?.push(node as Branch<T>);
      node = (node as Branch<T>).getChild(state[node.cell]);
    }
    return (node as Leaf<T> | undefined)?.result;
  }

  /** Returns whether to cache this miss. A high miss rate suspends caching, with exponential backoff. */
  shouldCache(): boolean {
    if (this.backoffRemaining === 0) return true;
    if (--this.backoffRemaining === 0) {
      this.isCacheBypassed = false;
      this.previousLookupCount = this.lookupCount;
    }
    return false;
  }

  /** Returns the number of new nodes. */
  learn(state: Int32Array, { cells, observations }: Reads, result: T): number {
    let createdCount = 0;
    const getOrCreateNode = (i: number, existing: Node<T> | undefined): Node<T> => {
      if (existing && existing.cell !== (cells[i] ?? -1)) throw createHiddenStateError(this.closure);
      if (!existing) createdCount++;
      return existing ?? (i < cells.length ? new Branch<T>(cells[i]) : new Leaf(result));
    };
    const path = [(this.root = getOrCreateNode(0, this.root))] as Branch<T>[];
    cells.forEach((cell, i) => {
      const observation = observations.get(i);
      const childByResult =
        observation && (path[observation.firstReadIndex].childByObservation ??= new Map<unknown, Node<T>>());
      const next = getOrCreateNode(i + 1, path[i].getChild(state[cell]) ?? childByResult?.get(observation?.result));
      childByResult?.set(observation?.result, next);
      if (observation) path[i].endsObservation = true;
      path[i].setChild(state[cell], next);
      path.push(next as Branch<T>);
    });
    this.readCount = cells.length;
    if (++this.learnedCount % this.thresholds.missRateWindow === 0) this.updateBackoff();
    return createdCount;
  }

  clear(): void {
    this.root = undefined;
    this.learnedCount = 0;
  }

  private updateBackoff(): void {
    const { missRateWindow, warmupRunCount } = this.thresholds;
    // A miss counts as two lookups, so the maximum rate is 0.5.
    const missRate = missRateWindow / (this.lookupCount - this.previousLookupCount);
    this.previousLookupCount = this.lookupCount;
    if (this.learnedCount < warmupRunCount || missRate < Math.min(0.25, warmupRunCount / this.learnedCount)) return;
    this.isCacheBypassed = missRate > 0.35;
    this.backoffRemaining = this.nextBackoff;
    this.nextBackoff *= this.isCacheBypassed ? 8 : 2;
  }
}
