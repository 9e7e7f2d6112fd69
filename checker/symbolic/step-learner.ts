// Learns the transition relation during saturation, from reachable states only. An action is evaluated in one witness
// state, and the result is generalized to all states that agree with the witness on the cells that were read.

import { UnsupportedModelError } from "../engine/engine.js";
import type { Action } from "../model/system.js";
import { findViolatedBound } from "../model/transition-system.js";
import type { RuleEvaluator } from "../rules/rule-evaluator.js";
import { applyWrites, getUndoWrites, getWrittenCells, ReadLog, type Writes } from "../rules/rule-set.js";
import { applyAfterSteps } from "../rules/steps.js";
import { MERGE, OR, SAMPLE, SUBTRACT } from "./binary-operations.js";
import type { DiagramManager } from "./diagram-manager.js";
import { type Diagram, EMPTY } from "./diagram-store.js";
import { validatePathCount, validateValueCount } from "./learning-limits.js";
import { getClosureWork, PathCondition } from "./path-condition.js";
import { encodeTransitionKey, TARGET_MASK } from "./relation.js";

/** One outcome of an action on one path. */
export interface LearnedStep {
  readonly label: number;
  /** `EMPTY` if a bound prunes the successor. */
  readonly relation: Diagram;
  readonly isSelfLoop: boolean;
}

/** One path of an action whose guard is true. Paths of one action overlap only where they have the same steps. */
export interface LearnedPath {
  readonly action: Action;
  /** The states whose guard takes this path, and those in which the whole step does. */
  readonly guardCondition: Diagram;
  readonly condition: Diagram;
  readonly steps: readonly LearnedStep[];
}

/**
 * The part of an action's evaluation from its first read of `level` to its first read of a higher one. A missing path is
 * thus noticed at the lowest level that determines it.
 */
interface Stage {
  readonly action: Action;
  /** The states that are known to leave this stage, and those that enter it and are not. */
  known: Diagram;
  unknown: Diagram;
}

/** A bound has read a cell that an earlier step writes without evaluating that bound. The relation must be learned again. */
export class BoundSupportChangedError extends Error {}

/** In `state`, a step changes a cell that has no level. The variable order must be computed again. */
export class ConstantChangedError extends Error {
  constructor(
    readonly state: Int32Array,
    readonly action: Action,
    readonly cells: readonly number[],
  ) {
    super();
  }
}

export class StepLearner {
  readonly paths: LearnedPath[] = [];
  readonly relationByLevel: Int32Array;
  learnedCount = 0;
  readonly cutBy = new Set<string>();
  /** By process: the cells that its actions access. */
  readonly cellsByProcess = new Map<string, Set<number>>();
  private readonly stagesByLevel: Stage[][];
  /** By level and key: the union of what is unknown in all stages. It is computed on demand. */
  private readonly unknownByLevel: Diagram[][];
  private readonly stagesByAction: Map<number, Stage>[];
  private readonly writtenCells = new Set<number>();
  /** The largest number of values that a written cell has had. */
  private maxValueCount = 0;

  /**
   * `supportByBound` has, by predicate index, the cells that each bound has read so far. Every reached state is within the
   * bounds, so a step needs to evaluate only those whose support it writes.
   */
  constructor(
    private readonly manager: DiagramManager,
    private readonly rules: RuleEvaluator,
    private readonly supportByBound: Map<number, Set<number>>,
  ) {
    this.relationByLevel = new Int32Array(manager.levelCount + 1);
    this.stagesByLevel = Array.from(this.relationByLevel, () => []);
    this.unknownByLevel = this.stagesByLevel.map(() => []);
    this.stagesByAction = rules.system.actions.map(() => new Map());
  }

  readonly getRoots = (): Diagram[] => [
    ...this.relationByLevel,
    ...this.unknownByLevel.flat(),
    ...this.stagesByLevel.flat().flatMap(({ known, unknown }) => [known, unknown]),
    ...this.paths.flatMap(({ guardCondition, condition, steps }) => [
      guardCondition,
      condition,
      ...steps.map(({ relation }) => relation),
    ]),
  ];

  /** Call it first, in the initial state. */
  learnInitialBounds(): void {
    for (const { name, predicateIndex } of this.rules.system.bounds)
      if (!this.evaluateBound(predicateIndex, new ReadLog(true)))
        throw new UnsupportedModelError(
          `The symbolic engine does not support an initial state outside the bound "${name}".`,
        );
  }

  readonly learnMissingPath = (
    level: number,
    key: number,
    child: Diagram,
    writePrefix: (state: Int32Array) => void,
  ): boolean => {
    const { manager } = this;
    const { operations, store } = manager;
    const stages = this.stagesByLevel[level];
    const unknown = (this.unknownByLevel[level][key] ??= stages.reduce(
      (union, stage) => operations.apply(OR, union, store.getChild(stage.unknown, level, key)),
      EMPTY,
    ));
    const sample = operations.apply(SAMPLE, child, unknown);
    if (sample === EMPTY) return false;
    const state = this.rules.beginStateChange();
    writePrefix(state);
    state[manager.cellByLevel[level]] = key - 1;
    manager.pickState(sample, state);
    for (const stage of stages) if (manager.contains(stage.unknown, state)) this.learnPath(stage.action);
    return true;
  };

  /** Learns what `action` does in `rules.state`, which must be reachable. */
  learnPath(action: Action): void {
    const { manager, rules } = this;
    const path: PathCondition = new PathCondition(manager, rules.state, (level) =>
      this.changeStage(action, path, level),
    );
    const evaluate = <T>(getResult: (reads: ReadLog) => T): T => {
      const reads = new ReadLog(true);
      const result = getResult(reads);
      for (const branch of reads.branches) path.addBranch(branch);
      return result;
    };
    validatePathCount(rules, ++this.learnedCount);
    manager.store.work += getClosureWork(manager.cells.length);
    if (!evaluate((reads) => rules.evaluateGuard(action.guardIndex, rules.state, reads)))
      return this.changeStage(action, path, 0);
    const guardCondition = path.toCondition();
    const effectOutcomes = evaluate((reads) => rules.evaluateEffect(action.index, rules.state, reads));
    // After-steps read the state that the effect leaves, so their branches say nothing about other values of the witness.
    const afterStepReads = new ReadLog(true);
    const outcomes = applyAfterSteps(rules, effectOutcomes, afterStepReads);
    for (const { cell } of afterStepReads.branches) path.addRead(cell);
    const changedConstants = outcomes.flatMap(({ writes }) =>
      getWrittenCells(writes).filter((cell, i) => manager.levelByCell[cell] === 0 && writes[2 * i + 1] !== 0),
    );
    if (changedConstants.length > 0) throw new ConstantChangedError(rules.state.slice(), action, changedConstants);
    const isPruned = outcomes.map(({ writes }) => this.isPruned(writes, path));
    this.changeStage(action, path, 0);
    const steps = outcomes.map(({ label, writes }, i) =>
      isPruned[i] ? { label, relation: EMPTY, isSelfLoop: false } : this.addStep(label, writes, path),
    );
    this.paths.push({ action, guardCondition, condition: path.toCondition(), steps });
    const accessedCells = this.cellsByProcess.getOrInsertComputed(action.process, () => new Set());
    for (const level of path.keysByLevel.keys()) accessedCells.add(manager.cellByLevel[level]);
    for (const { writes } of outcomes) for (const cell of getWrittenCells(writes)) accessedCells.add(cell);
  }

  /** Records that the states of `path` leave their current stage, and enter that of `nextLevel` unless it is 0. */
  private changeStage(action: Action, path: PathCondition, nextLevel: number): void {
    const { operations } = this.manager;
    const condition = path.toCondition();
    const stages = this.stagesByAction[action.index];
    const current = stages.get(path.topLevel);
    this.unknownByLevel[path.topLevel].length = this.unknownByLevel[nextLevel].length = 0;
    if (current) {
      current.known = operations.apply(OR, current.known, condition);
      current.unknown = operations.apply(SUBTRACT, current.unknown, condition);
    }
    if (nextLevel === 0) return;
    const next = stages.getOrInsertComputed(nextLevel, () => {
      const stage = { action, known: EMPTY, unknown: EMPTY };
      this.stagesByLevel[nextLevel].push(stage);
      return stage;
    });
    next.unknown = operations.apply(OR, next.unknown, operations.apply(SUBTRACT, condition, next.known));
  }

  private addStep(label: number, writes: Writes, path: PathCondition): LearnedStep {
    const { manager, relationByLevel } = this;
    const targetByLevel = new Map<number, number>();
    for (let i = 0; i < writes.length; i += 2) targetByLevel.set(manager.levelByCell[writes[i]], writes[i + 1] + 1);
    for (const cell of getWrittenCells(writes)) {
      const { count } = manager.cells[cell].values;
      if (count > this.maxValueCount) this.rules.splitLargeCollections();
      this.maxValueCount = Math.max(this.maxValueCount, count);
      validateValueCount(manager.cells[cell]);
    }
    targetByLevel.delete(0);
    const keysByLevel = new Map<number, number[]>();
    for (const level of [...path.keysByLevel.keys(), ...targetByLevel.keys()])
      keysByLevel.set(
        level,
        (path.keysByLevel.get(level) ?? [0]).map((source) =>
          encodeTransitionKey(source, targetByLevel.get(level) ?? 0),
        ),
      );
    const relation = manager.createCube(keysByLevel);
    const isSelfLoop = keysByLevel.values().every((keys) => keys.every((key) => (key & TARGET_MASK) === 0));
    const level = manager.store.getLevel(relation);
    if (!isSelfLoop) relationByLevel[level] = manager.operations.apply(MERGE, relationByLevel[level], relation);
    return { label, relation, isSelfLoop };
  }

  /** Whether a bound prunes the state after `writes`. Adds the reads that decide it to `path`. */
  private isPruned(writes: Writes, path: PathCondition): boolean {
    const { rules } = this;
    if (rules.system.bounds.length === 0) return false;
    const writtenCells = new Set(getWrittenCells(writes));
    for (const cell of writtenCells) this.writtenCells.add(cell);
    const undoWrites = getUndoWrites(rules.state, writes);
    const reads = new ReadLog(true);
    applyWrites(rules.beginStateChange(), writes);
    const isWithinBound = (predicateIndex: number): boolean =>
      writtenCells.isDisjointFrom(this.supportByBound.get(predicateIndex)!) ||
      this.evaluateBound(predicateIndex, reads);
    let bound;
    try {
      bound = findViolatedBound(rules.system, isWithinBound, () => false);
    } finally {
      applyWrites(rules.state, undoWrites);
    }
    for (const branch of reads.branches) if (!writtenCells.has(branch.cell)) path.addBranch(branch);
    if (bound !== undefined) this.cutBy.add(bound);
    return bound !== undefined;
  }

  private evaluateBound(predicateIndex: number, reads: ReadLog): boolean {
    const firstRead = reads.branches.length;
    const result = this.rules.evaluateGuard(predicateIndex, this.rules.state, reads);
    const support = this.supportByBound.getOrInsertComputed(predicateIndex, () => new Set());
    const newCells = reads.branches.slice(firstRead).flatMap(({ cell }) => (support.has(cell) ? [] : cell));
    for (const cell of newCells) support.add(cell);
    if (newCells.some((cell) => this.writtenCells.has(cell))) throw new BoundSupportChangedError();
    return result;
  }
}
