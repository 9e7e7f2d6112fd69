import type { RuleEvaluator } from "../../checker/rules/rule-evaluator.js";
import { type Outcomes, ReadLog } from "../../checker/rules/rule-set.js";
import type { Rule } from "../../checker/rules/rule.js";
import { OutcomeTemplates } from "./outcome-templates.js";
import { ReadTrie } from "./read-trie.js";
import { MAX_INCREMENT, TimestampOrder } from "./timestamp-order.js";
import type { ValueSplitter } from "./value-splitter.js";

/**
 * Caches the results of predicates and effects in the current state, up to the order and the gaps of the timestamps that
 * they read. The rule evaluator keys on concrete values, which a long run seldom repeats.
 */
export class RuleCache {
  private trie!: ReadTrie;
  private templates!: OutcomeTemplates;
  /** Predicates come first in the trie. */
  private readonly predicateCount: number;

  constructor(
    private readonly rules: RuleEvaluator,
    private readonly splitter: ValueSplitter,
  ) {
    this.predicateCount = rules.predicates.length;
    this.clear();
  }

  /** Returns 1 or 0, or -1 if the result is not cached. */
  lookUpPredicate(predicateIndex: number): number {
    return this.lookUp(predicateIndex, this.rules.predicates[predicateIndex]);
  }

  /** Evaluates a predicate that is not cached, and appends its reads to the empty log `reads`. */
  learnPredicate(predicateIndex: number, reads: ReadLog): boolean {
    const result = this.rules.evaluateGuard(predicateIndex, this.rules.state, reads);
    this.insert(predicateIndex, reads, () => Number(result));
    return result;
  }

  /** Equivalent to `rules.evaluateEffect` in the current state. */
  evaluateEffect(effectIndex: number): Outcomes {
    const { rules } = this;
    const ruleIndex = this.predicateCount + effectIndex;
    const templateId = this.lookUp(ruleIndex, rules.effects[effectIndex]);
    if (templateId >= 0) return this.templates.instantiateTemplate(templateId);
    const reads = new ReadLog();
    const outcomes = rules.evaluateEffect(effectIndex, rules.state, reads);
    this.insert(ruleIndex, reads, () => this.templates.addTemplate(outcomes));
    return outcomes;
  }

  private clear(): void {
    const { effects, cells, system, maxIncrement } = this.rules;
    const order = new TimestampOrder(maxIncrement, system.timestampMode === "anchored");
    this.trie = new ReadTrie(this.predicateCount + effects.length, cells, this.splitter, order);
    this.templates = new OutcomeTemplates(cells, order);
  }

  private lookUp(ruleIndex: number, rule: Rule<unknown>): number {
    const result = this.trie.lookUp(ruleIndex, this.rules.state);
    // A rule suspends its caching if few of its lookups are hits.
    if (result >= 0) rule.lookupCount++;
    return result;
  }

  private insert(ruleIndex: number, { isComplete, branches }: ReadLog, createResult: () => number): void {
    const { maxIncrement, state } = this.rules;
    if (!isComplete || maxIncrement > MAX_INCREMENT) return;
    if (this.trie.isFull || maxIncrement > this.trie.order.maxIncrement) this.clear();
    this.trie.insert(ruleIndex, state, branches, createResult);
  }
}
