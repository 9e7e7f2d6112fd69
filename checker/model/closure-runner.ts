import { Mistake } from "../errors.js";
import type { Fairness } from "../results/result.js";
import { type ClosureInfo, ExecutionContext } from "../runtime/execution-context.js";
import type { HiddenStateDetector } from "./hidden-state/detector.js";
import { formatJson, toJson } from "./json.js";
import { isAssertionFailure, toModelError } from "./model-error.js";
import type { ChoiceOptions, Interceptor, ModelEvent, StepInfo } from "./model.js";
import { toBoolean } from "./truth.js";
import { copyValue } from "./values.js";

/** A function of the model, with the description and source location that errors report. */
export interface Closure<Args extends unknown[] = []> extends ClosureInfo {
  readonly run: (...args: Args) => unknown;
  readonly isGuard?: boolean;
  /** For an effect. Default: 100,000. */
  readonly maxOutcomes?: number;
  /** Whether its result is a number or a message rather than a truth value. */
  readonly returnsValue?: boolean;
  /** For the effect of an action: the `state` functions of step invariants, which run before it. */
  readonly projections?: readonly Closure[];
}

export interface Choice {
  readonly index: number;
  readonly count: number;
  readonly isRandom: boolean;
  readonly task?: { readonly key: string; readonly fairness: Fairness };
  /** Set only if the runner's `isRecording` is true. */
  readonly label?: string;
}

/** The result of running an effect with one sequence of choices. */
export interface EffectResult {
  readonly choices: Choice[];
  readonly events: ModelEvent[];
  /** Whether a choice had no values, in which case the run is not a step. */
  isBlocked: boolean;
  /** The results of the effect's `projections`. */
  readonly statesBefore?: readonly unknown[];
}

const MAX_CHOICES = 1000;
const MAX_OUTCOMES = 100_000;
const BLOCKED = new Error("A choice in the effect has no values.");

/** Returns the choice prefix of an effect's next outcome, or undefined if `choices` belong to its last outcome. */
export function getNextChoicePrefix(
  closure: Closure,
  choices: readonly Choice[],
  outcomeCount: number,
): number[] | undefined {
  const lastOpenIndex = choices.findLastIndex(({ index, count }) => index + 1 < count);
  if (lastOpenIndex < 0) return undefined;
  const { maxOutcomes = MAX_OUTCOMES } = closure;
  if (outcomeCount >= maxOutcomes)
    throw toModelError(
      closure,
      new Mistake(`has more than ${maxOutcomes} outcomes. Split its choices into several steps.`),
    );
  return choices.slice(0, lastOpenIndex + 1).map(({ index }, i) => (i === lastOpenIndex ? index + 1 : index));
}

function getDefaultLabel(value: unknown, index: number): string {
  if (typeof value === "string") return value;
  try {
    return formatJson(toJson(copyValue(value, "")));
  } catch {
    return String(index); // A choice may be a value that state cannot hold, such as a function.
  }
}

/** Runs the closures of one built model, and implements their calls to `m`. */
export class ClosureRunner {
  mode: "build" | "idle" | "read" | "effect" = "build";
  /** Whether choices are labeled and events are copied when emitted. Only traces need this. */
  isRecording = false;
  readonly listeners: ((event: ModelEvent) => void)[] = [];
  interceptor?: Interceptor;
  detector?: HiddenStateDetector;
  /** Called on each variable access, in the build that uses tracking proxies. */
  onAccess?: (owner: string | null, variable: string) => void;
  /** How often model code has asked for its accesses to be validated, which needs proxies. */
  confinementCount = 0;
  private callCount = 0;
  private currentResult: EffectResult = { choices: [], events: [], isBlocked: false, statesBefore: undefined };
  private choicePrefix: readonly number[] = [];

  constructor(readonly context: ExecutionContext) {}

  private runClosure(closure: Closure<[StepInfo]>, mode: "read" | "effect", step?: StepInfo): unknown {
    const context = (ExecutionContext.current = this.context);
    if ((++this.callCount & 7) === 0) context.recordHeartbeat(); // Reading the clock costs as much as a small closure.
    this.mode = mode;
    context.activeClosure = closure;
    context.fatalError = undefined;
    // A mark must see the timestamp increments of the effect that has just run.
    if (!step) context.closureRunCount++;
    if (!step && context.incrementByTimestamp.size > 0) context.incrementByTimestamp.clear();
    try {
      this.detector?.beforeRun();
      context.isInStep = true;
      // Called without a receiver, so that the closure cannot keep state in `this`.
      const { run } = closure;
      const result = step ? run(step) : (run as Closure["run"])();
      context.isInStep = false;
      if (context.fatalError) throw context.fatalError as Mistake;
      this.detector?.afterRun();
      if (typeof result === "function") throw new Mistake("returns a function. Call it: `() => f()`.");
      if (typeof result === "object" && result instanceof Promise) {
        result.catch(() => {});
        throw new Mistake("is async. A step is atomic: split it into actions where it awaits.");
      }
      if (typeof result !== "boolean" && mode === "read" && !closure.returnsValue)
        toBoolean(result, closure.isGuard ?? false);
      return result;
    } catch (error) {
      context.isInStep = false;
      if (context.fatalError) throw toModelError(closure, context.fatalError);
      if (mode === "effect" && isAssertionFailure(error) && !this.currentResult.isBlocked)
        throw Object.assign(toModelError(closure, error), { kind: "assertion" });
      if (mode !== "effect" || !this.currentResult.isBlocked) throw toModelError(closure, error);
      this.detectHiddenWrites(closure);
      return undefined;
    } finally {
      this.mode = "idle";
      context.activeClosure = undefined;
    }
  }

  private detectHiddenWrites(closure: Closure<[StepInfo]>): void {
    try {
      this.detector?.afterRun();
    } catch (error) {
      throw toModelError(closure, error);
    }
  }

  /** Runs a closure that must not write to the state, and returns its result. */
  runReadOnly(closure: Closure<[StepInfo]>, step?: StepInfo): unknown {
    return this.runClosure(closure, "read", step);
  }

  /** Runs an effect. Its choices follow `choicePrefix`, and then take index 0. */
  runEffect(effect: Closure, choicePrefix: readonly number[]): EffectResult {
    this.choicePrefix = choicePrefix;
    const statesBefore = effect.projections?.map((projection) => this.runReadOnly(projection));
    this.currentResult = { choices: [], events: [], isBlocked: false, statesBefore };
    this.runClosure(effect, "effect");
    return this.currentResult;
  }

  choose<T>(iterable: Iterable<T>, options: ChoiceOptions<T> = {}, isRandom = false): T {
    const name = isRandom ? "m.random" : "m.choose";
    if (this.mode !== "effect")
      throw new Mistake(`calls ${name}, which is allowed only in an effect. Move the choice there.`);
    if (typeof iterable !== "object" || iterable === null || !(Symbol.iterator in iterable))
      throw new Mistake(`passes a non-iterable value to ${name}. Write ${name}([a, b]).`);
    const values = Array.isArray(iterable) ? (iterable as T[]) : [...iterable];
    const makeChoice = (): number => this.makeChoice(values, options, isRandom);
    return values[this.interceptor ? this.interceptor.choice(makeChoice) : makeChoice()];
  }

  private makeChoice<T>(values: T[], { label, task, fairness = "weak" }: ChoiceOptions<T>, isRandom: boolean): number {
    const { choices } = this.currentResult;
    if (values.length === 0) {
      this.currentResult.isBlocked = true;
      throw BLOCKED;
    }
    if (choices.length >= MAX_CHOICES)
      throw new Mistake(`makes more than ${MAX_CHOICES} choices in one step. Make each iteration of its loop a step.`);
    if (isRandom && choices.at(-1)?.isRandom === false && choices.some((choice) => choice.isRandom))
      throw new Mistake("calls m.choose between two calls of m.random. Choose first, or split the step.");
    // An out-of-range index is clamped. The caller detects that by comparing the returned choices with the prefix.
    const index = Math.min(this.choicePrefix[choices.length] ?? 0, values.length - 1);
    const value = values[index];
    const key = task?.(value);
    choices.push({
      index,
      count: values.length,
      isRandom,
      task: key === undefined ? undefined : { key, fairness },
      label: this.isRecording ? (label?.(value) ?? getDefaultLabel(value, index)) : undefined,
    });
    return index;
  }

  emit(event: ModelEvent): void {
    if (this.mode !== "effect") throw new Mistake("calls m.emit, which is allowed only in an effect.");
    if (this.interceptor?.event() === false) return;
    this.currentResult.events.push(this.isRecording ? (copyValue(event, "its event") as ModelEvent) : event);
    if (this.listeners.length > 0) this.confine(() => this.listeners.forEach((listener) => listener(event)), undefined);
  }

  confine<T>(code: () => T, validateAccess: ClosureRunner["onAccess"]): T {
    const previousListener = this.onAccess;
    this.onAccess = validateAccess;
    if (validateAccess) this.confinementCount++;
    try {
      return code();
    } finally {
      this.onAccess = previousListener;
    }
  }
}
