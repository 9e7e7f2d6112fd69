import type { System } from "../../checker/model/system.js";
import {
  findViolatedBound,
  isTerminalDeadlock,
  type LabeledStep,
  type SystemMetadata,
  type TransitionSystem,
} from "../../checker/model/transition-system.js";
import type { StepChoice } from "../../checker/results/result.js";
import type { RuleEvaluator } from "../../checker/rules/rule-evaluator.js";
import {
  applyWrites,
  getUndoWrites,
  type Outcome,
  type Outcomes,
  type ReadLog,
  type Writes,
} from "../../checker/rules/rule-set.js";
import { applyAfterSteps } from "../../checker/rules/steps.js";
import { COST } from "./cost.js";
import { Fingerprint } from "./fingerprint.js";
import { PredicateCache } from "./predicate-cache.js";
import { indexProgramCounters, type ProgramCounterIndex } from "./program-counter-index.js";
import { RuleCache } from "./rule-cache.js";
import { ValueSplitter } from "./value-splitter.js";

/** An action index and an outcome index in one number. The encoding is the same in every build of the model. */
export type EncodedStep = number;

export const encodeStep = (action: number, outcome: number): EncodedStep => action + outcome * 2 ** 16;
export const getActionIndex = (step: EncodedStep): number => step % 2 ** 16;
const getOutcomeIndex = (step: EncodedStep): number => Math.floor(step / 2 ** 16);

interface History {
  readonly step: EncodedStep;
  readonly previous?: History;
}

/** A restorable state, with the steps that led to it. */
export interface Checkpoint {
  readonly state: Int32Array;
  readonly history?: History;
}

/**
 * Evaluation modes. A `GUARD_ONLY` action's effect runs only when it is selected. The guard is insufficient for an
 * action that has had no outcome, or whose choices are tasks: its outcomes are `TRACKED` incrementally, like a guard.
 * An action without fairness may never be selected, so it starts as `UNTRIED` and is classified when it is first
 * enabled.
 */
const [UNTRIED, GUARD_ONLY, TRACKED] = [0, 1, 2];

/**
 * Runs one execution at a time, on concrete timestamps. After a step it re-evaluates only the rules that read a changed
 * cell.
 */
export class Simulator implements TransitionSystem<Checkpoint> {
  readonly system: System;
  readonly fingerprint: Fingerprint;
  /** The enabled actions in ascending order. `updateEnabledActions` returns their count. */
  readonly enabledActions: Int32Array;
  /** By action: its current outcomes, if it is tracked and enabled. */
  readonly trackedOutcomes: (Outcomes | undefined)[];
  /** The label of the last step, or -1. */
  lastLabel = -1;
  readonly pruningBounds = new Set<string>();

  private history?: History;
  private enabledCount = 0;
  private readonly predicateCache: PredicateCache;
  private readonly ruleCache: RuleCache;
  /** By action. */
  private readonly modes: Uint8Array;
  private readonly initialModes: Uint8Array;
  private readonly isEnabled: Uint8Array;
  private readonly guards: Int32Array;
  private readonly counterByAction: (ProgramCounterIndex | undefined)[];
  /** By cell. */
  private readonly counterByCell: (ProgramCounterIndex | undefined)[];
  private readonly staleActions: number[];
  private readonly staleCounters: ProgramCounterIndex[] = [];
  private baseCost = 0;
  private closureRunCount = 0;
  /** Predicate evaluations that were not cached, usually because of a large read set. */
  private uncachedRunCount = 0;

  constructor(readonly rules: RuleEvaluator) {
    const { actions, predicates } = (this.system = rules.system);
    const actionByGuard = new Int32Array(predicates.length).fill(-1);
    for (const { guardIndex, index } of actions) actionByGuard[guardIndex] = index;
    this.staleActions = [...actions.keys()];
    const splitter = new ValueSplitter(rules.cells);
    this.ruleCache = new RuleCache(rules, splitter);
    this.predicateCache = new PredicateCache(
      rules,
      this.ruleCache,
      (predicateIndex) => actionByGuard[predicateIndex] >= 0 && this.staleActions.push(actionByGuard[predicateIndex]),
    );
    this.fingerprint = new Fingerprint(rules, splitter);
    this.enabledActions = new Int32Array(actions.length);
    this.trackedOutcomes = actions.map(() => undefined);
    this.initialModes = Uint8Array.from(actions, ({ task }) => (task.fairness === "none" ? UNTRIED : GUARD_ONLY));
    this.modes = this.initialModes.slice();
    this.isEnabled = new Uint8Array(actions.length);
    this.guards = Int32Array.from(actions, ({ guardIndex }) => guardIndex);
    this.counterByAction = indexProgramCounters(rules);
    this.counterByCell = rules.cells.map(() => undefined);
    for (const counter of this.counterByAction)
      if (counter) this.invalidateCounter((this.counterByCell[counter.cell] = counter));
  }

  get metadata(): SystemMetadata {
    return this.system;
  }

  get initialStates(): Checkpoint[] {
    return [{ state: new Int32Array(this.rules.cells.length) }];
  }

  /** Makes `checkpoint` the current state, as does `testPredicate`. */
  getTransitions(checkpoint: Checkpoint): LabeledStep<Checkpoint>[] {
    this.restoreCheckpoint(checkpoint);
    return [...this.enabledActions.subarray(0, this.updateEnabledActions())].flatMap((action) =>
      this.prepareAction(action).map(({ label, writes }, outcomeIndex) => {
        const state = checkpoint.state.slice();
        applyWrites(state, writes);
        const history = { step: encodeStep(action, outcomeIndex), previous: checkpoint.history };
        return { label: this.rules.labels[label], next: { state, history } };
      }),
    );
  }

  testPredicate(checkpoint: Checkpoint, predicateIndex: number): boolean {
    this.restoreCheckpoint(checkpoint);
    return this.rules.evaluateGuard(predicateIndex, this.rules.state);
  }

  /** The total cost so far, in the units of `COST`. */
  get cost(): number {
    const { learnedCount, cells } = this.rules;
    const learningCost = learnedCount * (COST.learning + COST.cell * cells.length);
    const closureCost =
      this.closureRunCount * COST.closureRun + this.uncachedRunCount * COST.uncachedCell * cells.length + learningCost;
    return this.baseCost + closureCost + this.predicateCache.lookupCount * COST.lookup;
  }

  get lastStep(): EncodedStep {
    return this.history!.step;
  }

  addCost(cost: number): void {
    this.baseCost += cost;
  }

  /** Restores the initial state. Subsequent behavior does not depend on earlier executions. */
  restart(): void {
    this.restoreCheckpoint(this.initialStates[0]);
    for (let i = 0; i < this.enabledCount; i++) this.predicateCache.invalidate(this.guards[this.enabledActions[i]]);
    for (let action = this.modes.indexOf(TRACKED); action >= 0; action = this.modes.indexOf(TRACKED, action + 1))
      this.predicateCache.invalidate(this.guards[action]);
    this.modes.set(this.initialModes);
  }

  saveCheckpoint(): Checkpoint {
    return { state: this.rules.state.slice(), history: this.history };
  }

  restoreCheckpoint({ state, history }: Checkpoint): void {
    const currentState = this.rules.beginStateChange();
    for (let cell = 0; cell < state.length; cell++)
      if (currentState[cell] !== state[cell]) this.setCell(cell, state[cell]);
    this.history = history;
    this.lastLabel = -1;
    this.baseCost += COST.step + COST.cell * state.length;
  }

  /** Restores the simulator's invariants after model code has thrown. */
  recover(): void {
    this.rules.resetAfterError();
    this.guards.forEach((guardIndex) => this.predicateCache.invalidate(guardIndex));
    for (const action of this.guards.keys()) this.staleActions.push(action);
  }

  /** The steps from the initial state to the current one. */
  getSteps(): EncodedStep[] {
    const steps: EncodedStep[] = [];
    for (let entry = this.history; entry; entry = entry.previous) steps.push(entry.step);
    return steps.reverse();
  }

  /** Evaluates a predicate in the current state. Use `getOutcomes` for a guard. */
  evaluatePredicate(predicateIndex: number): boolean {
    const initialRunCount = this.rules.context.closureRunCount;
    const { learnedCount } = this.rules;
    const result = this.predicateCache.test(predicateIndex);
    if (this.rules.context.closureRunCount !== initialRunCount && this.rules.learnedCount === learnedCount)
      this.uncachedRunCount++;
    this.closureRunCount += this.rules.context.closureRunCount - initialRunCount;
    return result;
  }

  /**
   * Returns the number of enabled actions. An action that `prepareAction` finds to have no outcome is omitted from then
   * on.
   */
  updateEnabledActions(): number {
    this.refreshGuards();
    this.baseCost += COST.enabledAction * this.enabledCount;
    return this.enabledCount;
  }

  /** The outcomes of an action, including after-steps. Empty if it is disabled. */
  getOutcomes(action: number): Outcomes {
    this.refreshGuards();
    return this.isEnabled[action] === 0 ? [] : (this.trackedOutcomes[action] ?? this.evaluateAction(action));
  }

  /**
   * Like `getOutcomes`, for a selected action. It may switch the action to `TRACKED`, which affects `enabledActions`.
   */
  prepareAction(action: number): Outcomes {
    const outcomes = this.getOutcomes(action);
    if (this.modes[action] === GUARD_ONLY && this.isEnabled[action] === 1 && this.needsTracking(outcomes)) {
      this.modes[action] = TRACKED;
      this.predicateCache.invalidate(this.guards[action]);
    }
    return outcomes;
  }

  /** Applies a step and returns true, unless a bound prunes it. */
  applyStep(step: EncodedStep, { writes, label }: Outcome): boolean {
    const undoWrites = this.system.bounds.length > 0 ? getUndoWrites(this.rules.state, writes) : undefined;
    this.applyWrites(writes);
    this.baseCost += COST.step;
    if (undoWrites && this.isPruned()) {
      this.applyWrites(undoWrites);
      return false;
    }
    this.history = { step, previous: this.history };
    this.lastLabel = label;
    return true;
  }

  /** Applies a step and returns its outcome, unless it is disabled or pruned. */
  tryStep(step: EncodedStep): Outcome | undefined {
    const outcome = this.prepareAction(getActionIndex(step)).at(getOutcomeIndex(step));
    return outcome && this.applyStep(step, outcome) ? outcome : undefined;
  }

  /** The fingerprint of the state that an outcome leads to. */
  hashSuccessor({ writes }: Outcome): Int32Array {
    this.baseCost += COST.hashSuccessor;
    return this.fingerprint.computeAfterWrites(writes);
  }

  isDeadlock(): boolean {
    const hasNoStep = this.enabledActions
      .slice(0, this.updateEnabledActions())
      .every((action) => this.getOutcomes(action).length === 0);
    return isTerminalDeadlock(this.system, !hasNoStep, (predicateIndex) => this.evaluatePredicate(predicateIndex));
  }

  /** Converts steps from the initial state to the interpreter's format. */
  toNamedSteps(steps: readonly EncodedStep[]): StepChoice[] {
    this.restart();
    return steps.map((step) => {
      const { process, name, index } = this.system.actions[getActionIndex(step)];
      const outcome = this.evaluateAction(index)[getOutcomeIndex(step)];
      this.applyWrites(outcome.writes);
      return { process, action: name, choices: [...outcome.choices] };
    });
  }

  private isPruned(): boolean {
    const isInitial = (): boolean => this.rules.state.every((id) => id === 0);
    const boundName = findViolatedBound(
      this.system,
      (predicateIndex) => this.evaluatePredicate(predicateIndex),
      isInitial,
    );
    if (boundName !== undefined) this.pruningBounds.add(boundName);
    return boundName !== undefined;
  }

  private applyWrites(writes: Writes): void {
    const state = this.rules.beginStateChange();
    for (let i = 0; i < writes.length; i += 2)
      if (state[writes[i]] !== writes[i + 1]) this.setCell(writes[i], writes[i + 1]);
  }

  private setCell(cell: number, id: number): void {
    const counter = this.counterByCell[cell];
    this.fingerprint.updateCell(cell, id);
    this.rules.state[cell] = id;
    this.predicateCache.invalidateReaders(cell);
    if (counter) this.invalidateCounter(counter);
  }

  private invalidateCounter(counter: ProgramCounterIndex): void {
    if (!counter.isStale) this.staleCounters.push(counter);
    counter.isStale = true;
  }

  private invalidateGuards(actions: readonly number[]): void {
    for (let i = 0; i < actions.length; i++) this.predicateCache.invalidate(this.guards[actions[i]]);
  }

  private refreshGuards(): void {
    const { modes, trackedOutcomes, predicateCache, staleActions, staleCounters } = this;
    while (staleCounters.length > 0) {
      const counter = staleCounters.pop()!;
      this.invalidateGuards(counter.enabledActions);
      counter.refresh();
      this.invalidateGuards(counter.enabledActions);
    }
    while (staleActions.length > 0) {
      const action = staleActions.pop()!;
      const guardIndex = this.guards[action];
      const counter = this.counterByAction[action];
      let isEnabled = counter
        ? predicateCache.setResult(guardIndex, counter.enabledActions.includes(action))
        : this.evaluatePredicate(guardIndex);
      if (trackedOutcomes[action]) trackedOutcomes[action] = undefined;
      if (isEnabled && modes[action] === UNTRIED)
        modes[action] = this.needsTracking(this.evaluateAction(action)) ? TRACKED : GUARD_ONLY;
      if (isEnabled && modes[action] === TRACKED) isEnabled = this.trackOutcomes(action);
      if (isEnabled !== (this.isEnabled[action] === 1)) this.toggleEnabled(action);
    }
  }

  private trackOutcomes(action: number): boolean {
    const outcomes = this.predicateCache.trackReads(this.guards[action], (reads) => this.evaluateAction(action, reads));
    this.trackedOutcomes[action] = outcomes;
    return outcomes.length > 0;
  }

  private toggleEnabled(action: number): void {
    const { enabledActions } = this;
    if ((this.isEnabled[action] ^= 1) === 1) {
      let index = this.enabledCount++;
      for (; index > 0 && enabledActions[index - 1] > action; index--)
        enabledActions[index] = enabledActions[index - 1];
      enabledActions[index] = action;
    } else {
      let index = 0;
      while (enabledActions[index] !== action) index++;
      for (this.enabledCount--; index < this.enabledCount; index++) enabledActions[index] = enabledActions[index + 1];
    }
  }

  private needsTracking(outcomes: Outcomes): boolean {
    const { labels } = this.rules;
    for (let i = 0; i < outcomes.length; i++) {
      const { label } = outcomes[i];
      if (label >= this.modes.length && labels[label].tasks.length > 1) return true;
    }
    return outcomes.length === 0;
  }

  private evaluateAction(action: number, reads?: ReadLog): Outcomes {
    const { rules } = this;
    const initialRunCount = this.rules.context.closureRunCount;
    const effectOutcomes = reads
      ? rules.evaluateEffect(action, rules.state, reads)
      : this.ruleCache.evaluateEffect(action);
    const outcomes = applyAfterSteps(rules, effectOutcomes, reads);
    this.baseCost += COST.afterStep * effectOutcomes.length * rules.system.afterSteps.length;
    this.baseCost += COST.lookup;
    this.closureRunCount += this.rules.context.closureRunCount - initialRunCount;
    return outcomes;
  }
}
