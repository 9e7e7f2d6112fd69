import type { RuleEvaluator } from "../../checker/rules/rule-evaluator.js";
import { ReadLog } from "../../checker/rules/rule-set.js";
import type { RuleCache } from "./rule-cache.js";

/**
 * Caches the results of the predicates in the current state. A result is invalidated when a cell that it read changes.
 */
export class PredicateCache {
  /** The number of rule lookups, plus the tree branches traversed to record read sets. */
  lookupCount = 0;
  /** By predicate: 1 or 0, or -1 if it must be evaluated. */
  private readonly cachedResults: Int8Array;
  /** By cell: every predicate that has ever read it. */
  private readonly readersByCell: number[][];
  private readonly cellsByPredicate: (Set<number> | undefined)[] = [];
  /** Predicates whose last result has an unknown read set, so that any write invalidates it. */
  private readonly volatilePredicates: number[] = [];

  /** `onInvalidated` is called for each result that is invalidated. */
  constructor(
    rules: RuleEvaluator,
    private readonly ruleCache: RuleCache,
    private readonly onInvalidated: (predicateIndex: number) => void,
  ) {
    const { length } = rules.system.predicates;
    this.cachedResults = new Int8Array(length).fill(-1);
    this.readersByCell = rules.cells.map(() => []);
  }

  test(predicateIndex: number): boolean {
    return this.cachedResults[predicateIndex] < 0
      ? this.evaluate(predicateIndex)
      : this.cachedResults[predicateIndex] === 1;
  }

  /** Caches a result that the caller computed. */
  setResult(predicateIndex: number, result: boolean): boolean {
    this.cachedResults[predicateIndex] = result ? 1 : 0;
    return result;
  }

  invalidate(predicateIndex: number): void {
    if (this.cachedResults[predicateIndex] < 0) return;
    this.cachedResults[predicateIndex] = -1;
    this.onInvalidated(predicateIndex);
  }

  invalidateReaders(cell: number): void {
    const readers = this.readersByCell[cell];
    for (let i = 0; i < readers.length; i++) this.invalidate(readers[i]);
    while (this.volatilePredicates.length > 0) this.invalidate(this.volatilePredicates.pop()!);
  }

  /** Calls `evaluate`, and adds the cells that it reads to the predicate's read set. */
  trackReads<T>(predicateIndex: number, evaluate: (reads: ReadLog) => T): T {
    const log = new ReadLog();
    const result = evaluate(log);
    const branches = log.branches;
    if (!log.isComplete) this.volatilePredicates.push(predicateIndex);
    const reads = (this.cellsByPredicate[predicateIndex] ??= new Set());
    for (const { cell } of branches) {
      if (!reads.has(cell)) this.readersByCell[cell].push(predicateIndex);
      reads.add(cell);
    }
    this.lookupCount += branches.length;
    return result;
  }

  /** The reads of a result in `ruleCache` were recorded when it was learned. */
  private evaluate(predicateIndex: number): boolean {
    this.lookupCount++;
    const cachedResult = this.ruleCache.lookUpPredicate(predicateIndex);
    return this.setResult(predicateIndex, cachedResult < 0 ? this.learn(predicateIndex) : cachedResult === 1);
  }

  private learn(predicateIndex: number): boolean {
    return this.trackReads(predicateIndex, (reads) => this.ruleCache.learnPredicate(predicateIndex, reads));
  }
}
