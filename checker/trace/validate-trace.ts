import type { Interpreter, State, Transition } from "../interpreter.js";
import {
  type CompiledObligation,
  createStepInfo,
  type Deadlock,
  getFairness,
  type LeadsTo,
  type Property,
  type Task,
} from "../model/system.js";
import { isDeadlockState } from "../model/transition-system.js";
import type { FairnessNote, StepChoice, Trace } from "../results/result.js";
import { findBlockedWaitsAfter } from "../rules/deadlock-proof.js";
import type { Coroutine } from "../runtime/coroutine.js";
import { findBlockedActions } from "./blocked-actions.js";
import { describeDeadlock } from "./deadlock-trace.js";
import { isLoopRepeatable, rankTimestamps } from "./loop-feasibility.js";
import { recordTrace, type ValidCounterexample } from "./record.js";

/** The reason that a step sequence is not a counterexample. Steps are indexed from 0. */
export type Rejection =
  | { reason: "not-enabled"; stepIndex: number; enabled: Transition[] }
  | { reason: "unknown"; stepIndex: number; step: StepChoice }
  | { reason: "cut"; stepIndex: number; bound: string }
  | { reason: "no-initial-state" }
  | { reason: "no-loop" }
  | { reason: "open-loop"; loopStartState: State; loopEndState: State }
  | { reason: "catching-up" }
  | { reason: "undecided" }
  | { reason: "unfair"; task: Task; isFinite: boolean }
  | { reason: "breaks-nothing" };

export type ValidationResult = ValidCounterexample | Rejection;

/** Describes a rejection in one sentence, with steps numbered from 1. */
export function describeRejection(rejection: Rejection): string {
  switch (rejection.reason) {
    case "not-enabled":
      return `Step ${rejection.stepIndex + 1} is not enabled.`;
    case "unknown":
      return `Step ${rejection.stepIndex + 1} is "${rejection.step.action}" of ${rejection.step.process}, which the model does not have.`;
    case "cut":
      return `Step ${rejection.stepIndex + 1} exceeds the bound "${rejection.bound}".`;
    case "no-initial-state":
      return "The trace does not begin in an outcome of m.initially.";
    case "no-loop":
      return "A liveness property is violated only by a trace that ends in a loop, or in a state where no fair step is enabled.";
    case "open-loop":
      return "The loop does not close: its last state differs from its first.";
    case "catching-up":
      return "The loop cannot repeat infinitely: the gaps between its timestamps change, so a later iteration behaves differently.";
    case "undecided":
      return "The steps are enabled, but too many states are reachable from them to decide whether a waiting process can continue.";
    case "unfair": {
      const { process, name, fairness } = rejection.task;
      if (rejection.isFinite) return `The execution may not stop there: "${name}" of ${process} is still enabled.`;
      const frequency = fairness === "weak" ? "throughout" : "in every iteration";
      return `The loop is unfair to "${name}" of ${process}, which is enabled ${frequency} and never steps.`;
    }
    case "breaks-nothing":
      return "The steps are enabled, but do not violate the property.";
  }
}

/** Runs named steps from the initial state. */
export function* executeSteps(
  interpreter: Interpreter,
  steps: readonly StepChoice[],
): Coroutine<Transition[] | Rejection> {
  const getActionKey = (process: string, name: string): string => JSON.stringify([process, name]);
  const actions = new Map(
    interpreter.system.actions.map((action) => [getActionKey(action.process, action.name), action]),
  );
  const run: Transition[] = [];
  let state = interpreter.initialState;
  for (const [stepIndex, { process, action: name, choices }] of steps.entries()) {
    const action = actions.get(getActionKey(process, name));
    if (!action) return { reason: "unknown", stepIndex, step: steps[stepIndex] };
    const step = interpreter.findTransition(state, action, choices);
    if (!step) return { reason: "not-enabled", stepIndex, enabled: interpreter.getTransitions(state) };
    const bound = interpreter.findViolatedBound(step.next);
    if (bound !== undefined) return { reason: "cut", stepIndex, bound };
    run.push(step);
    state = step.next;
    yield;
  }
  return run;
}

/** Truncates the trace at the first violation. */
function* validateSafety(
  interpreter: Interpreter,
  property: Exclude<Property, LeadsTo>,
  run: readonly Transition[],
): Coroutine<ValidationResult> {
  for (let stepCount = 0; stepCount <= run.length; stepCount++) {
    const lastStep = stepCount > 0 ? run[stepCount - 1] : undefined;
    const state = lastStep?.next ?? interpreter.initialState;
    const timePhrase = stepCount === 0 ? "in the initial state" : `after step ${stepCount}`;
    let explanation: unknown;
    const target =
      property.kind === "reachable" &&
      property.targets.find(({ predicateIndex }) => interpreter.testPredicate(state, predicateIndex));
    if (target)
      explanation = `"${property.name}" is true${target.subject ? ` for ${target.subject}` : ""} ${timePhrase}.`;
    else if (property.kind === "invariant" && !interpreter.testPredicate(state, property.predicateIndex))
      explanation = property.explain
        ? interpreter.evaluateReadOnly(state, [property.explain])[0]
        : `"${property.name}" is false ${timePhrase}.`;
    else if (property.kind === "step" && lastStep?.label.marks[property.violationMarkIndex]) {
      const step = createStepInfo(lastStep.action, lastStep);
      explanation = property.explain
        ? interpreter.evaluateReadOnly(state, [property.explain], step)[0]
        : `Step ${stepCount} violates "${property.name}".`;
    } else if (property.kind === "deadlock" && stepCount === run.length && isDeadlockState(interpreter, state))
      explanation = `No process can take a step ${timePhrase}, and the state is not final.`;
    else {
      yield;
      continue;
    }
    const trace = recordTrace(interpreter, run.slice(0, stepCount), null);
    if (property.kind === "deadlock")
      trace.blocked = yield* findBlockedActions(interpreter, trace, [
        interpreter.initialState,
        ...run.map(({ next }) => next),
      ]);
    return { trace, explanation: String(explanation) };
  }
  return { reason: "breaks-nothing" };
}

function* validateDeadlock(
  interpreter: Interpreter,
  property: Deadlock,
  run: readonly Transition[],
): Coroutine<ValidationResult> {
  const validation = yield* validateSafety(interpreter, property, run);
  if (!("reason" in validation)) return validation;
  const { instance, initialStep } = interpreter;
  const indices = yield* findBlockedWaitsAfter(instance, initialStep ? [initialStep, ...run] : run);
  if (!indices) return { reason: "undecided" };
  const waiters = indices.map((index) => property.waiters[index]);
  return waiters.length > 0 ? yield* describeDeadlock(interpreter, run, waiters) : validation;
}

/** Returns why fairness is satisfied for each task in a loop or at a stop, or the first task for which it is not. */
function* validateFairness(
  interpreter: Interpreter,
  property: LeadsTo,
  run: readonly Transition[],
  states: readonly State[],
  loopStart: number,
): Coroutine<FairnessNote[] | Rejection> {
  const isFinite = loopStart === run.length;
  const tasks = new Map<string, Task>();
  const enabled: Set<string>[] = [];
  for (const state of states.slice(loopStart, isFinite ? undefined : -1)) {
    const enabledTasks = interpreter.getTransitions(state).flatMap(({ label }) => label.tasks);
    for (const task of enabledTasks) tasks.set(task.id, task);
    enabled.push(new Set(enabledTasks.map(({ id }) => id)));
    yield;
  }
  const notes: FairnessNote[] = [];
  for (const task of tasks.values()) {
    const fairness = getFairness(property, task);
    const note = { process: task.process, task: task.name, fairness };
    const stepIndex = run.findIndex(({ label }, i) => i >= loopStart && label.tasks.some(({ id }) => id === task.id));
    const disabledIndex = enabled.findIndex((ids) => !ids.has(task.id));
    if (stepIndex >= 0) notes.push({ ...note, because: "steps", at: stepIndex });
    else if (fairness === "none") notes.push({ ...note, because: "optional" });
    else if (fairness === "weak" && disabledIndex >= 0)
      notes.push({ ...note, because: "disabled", at: loopStart + disabledIndex });
    else return { reason: "unfair", task, isFinite };
  }
  return notes;
}

/** Returns the number of steps after which the obligation becomes permanently pending, if it does. */
function* findPendingStart(
  interpreter: Interpreter,
  { predicateIndex, goalIndex, goalMarkIndex, isGoalPermanent }: CompiledObligation,
  run: readonly Transition[],
  states: readonly State[],
  loopStart: number,
): Coroutine<number | undefined> {
  if (isGoalPermanent) {
    const premiseIndex = states.findIndex((state) => interpreter.testPredicate(state, predicateIndex));
    const isViolated =
      premiseIndex >= 0 && states.slice(loopStart).some((state) => !interpreter.testPredicate(state, goalIndex));
    return isViolated ? premiseIndex : undefined;
  }
  // Two iterations: an obligation that becomes pending in the first must stay pending throughout the second.
  const loopLength = run.length - loopStart;
  let since: number | undefined;
  for (let unrolledIndex = 0; unrolledIndex <= run.length + loopLength; unrolledIndex++) {
    const stepIndex = unrolledIndex > run.length ? unrolledIndex - loopLength : unrolledIndex;
    if (stepIndex > 0 && goalMarkIndex !== undefined && run[stepIndex - 1].label.marks[goalMarkIndex])
      since = undefined;
    if (
      since === undefined &&
      unrolledIndex <= run.length &&
      interpreter.testPredicate(states[stepIndex], predicateIndex)
    )
      since = unrolledIndex;
    if (since !== undefined && interpreter.testPredicate(states[stepIndex], goalIndex)) since = undefined;
    yield;
  }
  return since;
}

/** Returns the first obligation that is permanently pending. */
function* findPendingObligation(
  interpreter: Interpreter,
  { obligations }: LeadsTo,
  run: readonly Transition[],
  states: readonly State[],
  loopStart: number,
): Coroutine<{ obligation: CompiledObligation; since: number } | undefined> {
  for (const obligation of obligations) {
    const since = yield* findPendingStart(interpreter, obligation, run, states, loopStart);
    if (since !== undefined) return { obligation, since };
  }
  return undefined;
}

function* validateLiveness(
  interpreter: Interpreter,
  property: LeadsTo,
  run: readonly Transition[],
  loopStart: number | null,
): Coroutine<ValidationResult> {
  if (loopStart === null || loopStart < 0 || loopStart > run.length) return { reason: "no-loop" };
  const states = [interpreter.initialState, ...run.map(({ next }) => next)];
  const isFinite = loopStart === run.length;
  const [loopStartState, loopEndState] = [states[loopStart], states[run.length]];
  if (rankTimestamps(interpreter.system, loopStartState).key !== rankTimestamps(interpreter.system, loopEndState).key)
    return { reason: "open-loop", loopStartState, loopEndState };
  const pending = yield* findPendingObligation(interpreter, property, run, states, loopStart);
  if (
    !isFinite &&
    !isLoopRepeatable(interpreter, loopStartState, run.slice(loopStart), pending && [pending.obligation.goalIndex])
  )
    return { reason: "catching-up" };
  const fairness = yield* validateFairness(interpreter, property, run, states, loopStart);
  if ("reason" in fairness) return fairness;
  if (property.analysis) {
    const explanation = yield* property.analysis.validateLoop(interpreter, run, loopStart);
    return typeof explanation === "string"
      ? { trace: recordTrace(interpreter, run, loopStart), explanation }
      : explanation;
  }
  if (!pending) return { reason: "breaks-nothing" };
  const { obligation, since } = pending;
  const waiting = { subject: obligation.subject, since };
  const timePhrase = since === 0 ? "in the initial state" : `after step ${since}`;
  const outcomePhrase = isFinite ? "the execution can stop permanently" : "a fair loop can repeat infinitely";
  const goalPhrase =
    obligation.isGoalPermanent && !isFinite ? "with its goal false in every iteration" : "without its goal";
  const explanation =
    obligation.explanation ??
    `The premise of "${property.name}" is true ${timePhrase}, and ${outcomePhrase} ${goalPhrase}.`;
  const trace = { ...recordTrace(interpreter, run, loopStart), fairness, waiting };
  return { trace: { ...trace, blocked: yield* findBlockedActions(interpreter, trace, states) }, explanation };
}

/** Decides, by the reference semantics alone, whether an execution violates a property (or witnesses a `reachable`). */
export function validateTrace(
  interpreter: Interpreter,
  property: Property,
  run: readonly Transition[],
  loopStart: number | null,
): Coroutine<ValidationResult> {
  const fullLength = run.length;
  [interpreter, run] = interpreter.skipInitialization(run);
  if (loopStart !== null) loopStart -= fullLength - run.length;
  if (property.kind === "deadlock" && property.waiters.length > 0) return validateDeadlock(interpreter, property, run);
  return property.kind === "leadsTo"
    ? validateLiveness(interpreter, property, run, loopStart)
    : validateSafety(interpreter, property, run);
}

/** `executeSteps`, then `validateTrace`. */
export function* validateSteps(
  interpreter: Interpreter,
  property: Property,
  { steps, loopStart, initialChoices }: { steps: readonly StepChoice[] } & Pick<Trace, "loopStart" | "initialChoices">,
): Coroutine<ValidationResult> {
  if (initialChoices) {
    const { system, initialState } = interpreter;
    const initialStep =
      system.initialization && interpreter.findTransition(initialState, system.initialization, initialChoices);
    if (!initialStep) return { reason: "no-initial-state" };
    interpreter = interpreter.startAfter(initialStep);
  }
  const run = yield* executeSteps(interpreter, steps);
  return "reason" in run ? run : yield* validateTrace(interpreter, property, run, loopStart);
}
