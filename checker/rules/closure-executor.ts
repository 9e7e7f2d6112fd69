import { Mistake, ModelError } from "../errors.js";
import { READ_ONLY_VIOLATION } from "../interpreter.js";
import { type Closure, type EffectResult, getNextChoicePrefix } from "../model/closure-runner.js";
import { toModelError } from "../model/model-error.js";
import { type Action, createLabel, type System } from "../model/system.js";
import type { ExecutionContext } from "../runtime/execution-context.js";
import { CollectionPlanChangedError, ShapeChangedError } from "../runtime/restart.js";
import type { AccessTracker } from "./access-tracker.js";
import type { LabelTable } from "./label-table.js";
import type { PlainBuild } from "./plain-build.js";
import type { Outcome, Outcomes, Writes } from "./rule-set.js";
import type { StateView } from "./state-view.js";

/** The build of a model whose accesses go through proxies. */
export interface TrackedBuild {
  readonly system: System;
  readonly view: StateView;
  readonly tracker: AccessTracker;
}

/** How the runs of an effect, one for each sequence of choices, access the live state. */
interface EffectTarget {
  readonly system: System;
  load(): void;
  collectWrites(): Writes;
  extractRemovals?(writes: Writes): Outcome["removals"];
  undoWrites(): void;
}

const NEEDS_PROXIES = new Mistake("must run on the build with proxies.");

/** Runs the closures of a model in the current state, on whichever of its two builds suits the purpose. */
export class ClosureExecutor {
  /** The maximum timestamp increment in an action, then in each after-step. */
  readonly maxIncrementByStage: number[];
  private readonly context: ExecutionContext;
  /** The predicates that have run in the current state, and have not yet been checked for writes. */
  private readonly unverifiedPredicates: number[] = [];
  /** The effects that have done something on plain objects that only proxies can validate. */
  private readonly proxyOnlyEffects = new Set<number>();
  private readonly trackedTarget: EffectTarget;
  private readonly plainTarget: EffectTarget;

  constructor(
    private readonly tracked: TrackedBuild,
    private readonly plain: PlainBuild,
    private readonly labelTable: LabelTable,
  ) {
    const { system, tracker } = tracked;
    this.context = system.runner.context;
    this.context.maxIncrement = 0;
    this.maxIncrementByStage = Array<number>(1 + system.afterSteps.length).fill(0);
    this.trackedTarget = {
      system,
      load: () => {},
      collectWrites: () => tracker.collectWrites(),
      extractRemovals: (writes) => tracker.extractRemovals(writes),
      undoWrites: () => tracker.undoWrites(),
    };
    const collectWrites = (): Writes => {
      const writes = plain.collectWrites();
      if (!writes) throw NEEDS_PROXIES;
      return writes;
    };
    this.plainTarget = {
      system: plain.system,
      load() {
        if (!plain.load()) throw NEEDS_PROXIES;
      },
      collectWrites,
      undoWrites() {
        if (plain.isLoaded) collectWrites();
      },
    };
  }

  /** Runs a predicate whose reads are not needed. `readCount` is an estimate of them. */
  runPredicate(predicateIndex: number, readCount: number): boolean {
    const { plain } = this;
    if (!plain.isFasterForPredicate(readCount) || !plain.load()) return this.runTrackedPredicate(predicateIndex, false);
    return this.endPredicate(predicateIndex, plain.system.runner.runReadOnly(plain.system.predicates[predicateIndex]));
  }

  /** Runs a predicate, and leaves its reads in the tracker. */
  recordPredicate(predicateIndex: number): boolean {
    const result = this.runTrackedPredicate(predicateIndex, true);
    this.verifyReadOnly();
    return result;
  }

  runPlainPredicate(predicateIndex: number): boolean {
    const result = this.runPredicate(predicateIndex, Infinity);
    this.verifyReadOnly();
    return result;
  }

  /** As `recordPredicate`, for any read-only closure of the tracked build. `extraClosures` run first, as if part of it. */
  recordReads(closure: Closure, extraClosures: readonly Closure[]): unknown {
    const { tracker, system } = this.tracked;
    tracker.beginRun(true);
    for (const extraClosure of extraClosures) system.runner.runReadOnly(extraClosure);
    const result = system.runner.runReadOnly(closure);
    tracker.endPredicate();
    this.recordIncrement(0);
    if (!this.isUnchanged()) throw toModelError(closure, new Mistake(READ_ONLY_VIOLATION));
    return result;
  }

  private runTrackedPredicate(predicateIndex: number, recordsReads: boolean): boolean {
    const { tracker, system } = this.tracked;
    tracker.beginRun(recordsReads);
    if (recordsReads && !tracker.trace)
      this.context.observeInPredicate = (test, series) => tracker.observe(test, -1, series);
    let result;
    try {
      result = system.runner.runReadOnly(system.predicates[predicateIndex]);
    } catch (error) {
      throw this.attributeError(error, () => this.runPlainPredicate(predicateIndex));
    } finally {
      this.context.observeInPredicate = undefined;
    }
    tracker.endPredicate();
    return this.endPredicate(predicateIndex, result);
  }

  private endPredicate(predicateIndex: number, result: unknown): boolean {
    this.recordIncrement(0);
    this.unverifiedPredicates.push(predicateIndex);
    return Boolean(result);
  }

  /** Some built-in functions and assertions reject a proxy. An error that does not recur on plain objects thus unsplits the collection. */
  private attributeError(error: unknown, runOnPlainObjects: () => unknown): unknown {
    const { accessedCollection } = this.tracked.tracker;
    if (!accessedCollection || !(error instanceof ModelError) || error.kind === "non-termination") return error;
    this.tracked.tracker.accessedCollection = this.context.observeInPredicate = undefined;
    this.resetAfterError();
    if (this.plain.load()) runOnPlainObjects();
    return accessedCollection.createRestartError(null);
  }

  /**
   * Checks once for writes by all predicates that ran in this state. If there is one, reruns each predicate to identify
   * it.
   */
  verifyReadOnly(): void {
    const { unverifiedPredicates } = this;
    if (unverifiedPredicates.length === 0) return;
    if (this.isUnchanged()) {
      while (unverifiedPredicates.length > 0) unverifiedPredicates.pop();
      return;
    }
    const predicateIndices = unverifiedPredicates.splice(0);
    const writerIndex = predicateIndices.find((predicateIndex) => {
      this.resetAfterError();
      this.runPredicate(predicateIndex, Infinity);
      return !this.isUnchanged();
    });
    throw toModelError(
      this.plain.system.predicates[writerIndex ?? predicateIndices[0]],
      new Mistake(READ_ONLY_VIOLATION),
    );
  }

  private isUnchanged(): boolean {
    const { tracker, view } = this.tracked;
    try {
      while (tracker.exposedCells.length > 0) if (!view.isCellUnmodified(tracker.exposedCells.pop()!)) return false;
      return !this.plain.isLoaded || this.plain.collectWrites()?.length === 0;
    } catch {
      return false;
    } finally {
      this.plain.isLoaded = false;
    }
  }

  /** Runs an effect whose reads are not needed. After anything unusual on plain objects, it runs again through proxies. */
  runEffect(effectIndex: number, readCount: number): Outcomes {
    const { plain } = this;
    this.verifyReadOnly();
    if (plain.isFasterForEffect(readCount) && !this.proxyOnlyEffects.has(effectIndex)) {
      const operationCount = plain.unvalidatedOperationCount;
      try {
        const outcomes = this.enumerateOutcomes(effectIndex, this.plainTarget);
        if (plain.unvalidatedOperationCount === operationCount) return outcomes;
      } catch (error) {
        if (!(error instanceof ModelError || error instanceof Mistake)) throw error;
      }
      this.proxyOnlyEffects.add(effectIndex);
      plain.reset();
    }
    return this.runTrackedEffect(effectIndex, false);
  }

  /** Runs an effect, and leaves its reads in the tracker. */
  recordEffect(effectIndex: number): Outcomes {
    this.verifyReadOnly();
    return this.runTrackedEffect(effectIndex, true);
  }

  /** Runs any effect on plain objects, without compiling a loader. */
  runPlainEffect(effectIndex: number): Outcomes {
    const { system, view, state } = this.plain;
    this.verifyReadOnly();
    return this.enumerateOutcomes(effectIndex, {
      system,
      load: () => view.load(state),
      collectWrites() {
        const writes: Writes = [];
        for (const root of view.roots) view.collectWrites(root, root.container!.raw, writes);
        return writes;
      },
      undoWrites: () => this.plain.reset(),
    });
  }

  private runTrackedEffect(effectIndex: number, recordsReads: boolean): Outcomes {
    const { tracker } = this.tracked;
    tracker.beginRun(recordsReads);
    try {
      const outcomes = this.enumerateOutcomes(effectIndex, this.trackedTarget);
      tracker.throwIfRestartRequested();
      return outcomes;
    } catch (error) {
      throw this.attributeError(error, () => this.runPlainEffect(effectIndex));
    }
  }

  private enumerateOutcomes(effectIndex: number, target: EffectTarget): Outcomes {
    const { system } = target;
    const action = system.actions.at(effectIndex);
    const afterStepIndex = effectIndex - system.actions.length;
    const closure = action?.effect ?? system.afterSteps[afterStepIndex];
    const outcomes: Outcome[] = [];
    let choicePrefix: number[] | undefined = [];
    for (let outcomeCount = 1; choicePrefix; outcomeCount++) {
      target.load();
      const result = system.runner.runEffect(closure, choicePrefix);
      if (!result.isBlocked) {
        const label = action ? this.getLabel(system, action, result) : -1;
        const writes = collectEffectWrites(closure, target);
        const choices = result.choices.map(({ index }) => index);
        outcomes.push({ label, writes, choices, removals: target.extractRemovals?.(writes) });
      }
      target.undoWrites();
      choicePrefix = getNextChoicePrefix(closure, result.choices, outcomeCount);
    }
    this.recordIncrement(action ? 0 : 1 + afterStepIndex);
    return outcomes;
  }

  private getLabel(system: System, action: Action, result: EffectResult): number {
    const { labelTable } = this;
    const { tracker } = this.tracked;
    const { accessCount } = tracker;
    let id = labelTable.findByEvents(action, result);
    if (id !== undefined) return id;
    id = labelTable.intern(createLabel(system, action, result));
    if (system === this.tracked.system && tracker.accessCount === accessCount)
      labelTable.cacheByEvents(action, result, id);
    return id;
  }

  private recordIncrement(stage: number): void {
    if (this.context.maxIncrement === 0) return;
    this.maxIncrementByStage[stage] = Math.max(this.maxIncrementByStage[stage], this.context.maxIncrement);
    this.context.maxIncrement = 0;
  }

  /** Restores a usable state after model code has thrown or been interrupted. */
  resetAfterError(): void {
    const { tracker, view } = this.tracked;
    tracker.trace = undefined;
    this.unverifiedPredicates.length = 0;
    tracker.undoWrites();
    tracker.exposedCells.length = 0;
    this.plain.reset();
    view.reset();
  }
}

function collectEffectWrites(effect: Closure, target: EffectTarget): Writes {
  try {
    return target.collectWrites();
  } catch (error) {
    throw error instanceof ShapeChangedError || error instanceof CollectionPlanChangedError
      ? error
      : toModelError(effect, error);
  }
}
