import { ModelError } from "../errors.js";
import type { CapturedVariable } from "../host/host.js";
import type { Fairness, PropertyResult } from "../results/result.js";
import type { Params, ParamsOf, ParamSpecs } from "./params.js";
import { captureSourceLocation, type LazySourceLocation } from "./source-location.js";
import type { Stamp } from "./stamp.js";
import { validateKeys } from "./validation.js";
import type { Primitive } from "./values.js";

/** Reads the state, and returns a truthy or falsy value. */
export type Predicate = () => unknown;

export const ACTION_ROLES = ["request", "exit", "flush"] as const;

export interface ActionSpec {
  /** The guard. Default: always enabled. */
  when?: Predicate;
  effect?: () => void;
  /** Default: "weak". */
  fairness?: Fairness;
  /** Actions of one process with the same task name form one fairness task. Default: a separate task. */
  task?: string;
  /** A hint for `fuzz`: the action makes a user's request, leaves the critical region, or flushes a store buffer. */
  role?: (typeof ACTION_ROLES)[number];
  /** Omits the action from the warning about actions that never fire. Default: false. */
  mayNeverFire?: boolean;
  /** A hint for `fuzz`: the name of the other process that the action involves, such as a message's sender. */
  peer?: string;
}

export interface VariableOptions {
  /** The prefix of each variable's name in traces, as in `name.variable`. */
  name?: string;
  /** Omits the changes from step tables, for variables that events already describe. Default: false. */
  quiet?: boolean;
}

export interface Process<Local extends object = object> {
  readonly name: string;
  readonly local: Local;
  /** Declares one atomic guarded command. */
  action(name: string, spec: ActionSpec): void;
  /** Declares additional local state, for a component. */
  own<T extends object>(initial: T, options?: VariableOptions): T;
}

export interface ChoiceOptions<T> {
  /** Names the choice in traces and exercise answers. Default: the value as text. */
  label?: (value: T) => string;
  /**
   * Puts the steps that choose this value in a separate fairness task with the returned key. Undefined means no task.
   */
  task?: (value: T) => string | undefined;
  /** The fairness of those tasks. Default: "weak". */
  fairness?: "weak" | "strong";
}

/** An event that a step emits. Its fields must be values that state can hold. */
export interface ModelEvent {
  readonly type: string;
  readonly [detail: string]: unknown;
}

/** What the events of one type mean for the search for the cause of a blocked process. Each trait defaults to false. */
export interface EventTraits {
  /** The event describes its step's changes to `quiet` variables, so those changes are not reported as a cause. */
  readonly describesQuietChanges?: boolean;
  /** Its step is a response to the environment, not a decision of the process. */
  readonly isExternal?: boolean;
  /** Its field `variable` is the path of a shared variable that the step has read. */
  readonly readsVariable?: boolean;
}

/** A step whose effect has just run. The live state is the state after that effect. */
export interface StepInfo {
  readonly process: string;
  readonly action: string;
  /** The name of the action's task. */
  readonly task: string;
  readonly events: readonly ModelEvent[];
}

export interface PropertyOptions {
  /** Checked only if selected by name. Default: false. */
  optional?: boolean;
  /**
   * Checked whenever the property with this name is selected by name. A `reachable` with this option is that property's
   * premise: if it is violated, that property is `inconclusive`.
   */
  checkedWith?: string;
  /** A short description of the property. */
  describe?: string;
}

/** A condition that some reachable state must satisfy. */
export interface Target {
  when: Predicate;
  /** The name of the process that the condition refers to. */
  subject?: string;
  /** Completes "No reachable state has SUBJECT ...", as in "in the critical region". */
  describe?: string;
}

export interface InvariantOptions extends PropertyOptions {
  /** The invariant is vacuous unless each of these is true in some reachable state. */
  premises?: readonly Target[];
  /** Returns one sentence that describes the violation. It runs in the violating state. */
  explain?: () => string;
}

export interface StepInvariantOptions extends PropertyOptions {
  /** Returns one sentence that describes the violating step. */
  explain?: (step: StepInfo) => string;
}

/** A step, with copies of the value that the `state` option returns before and after it. */
export interface StepWithStates<State> extends StepInfo {
  readonly before: State;
  readonly after: State;
}

export interface StateStepInvariantOptions<State> extends PropertyOptions {
  /** Returns part of the live state, or a value computed from it, such as a refinement mapping. It must not write. */
  state: () => State;
  /** Returns one sentence that describes the violating step. */
  explain?: (step: StepWithStates<State>) => string;
}

/** Whenever `when` is true, `eventually` is true then or later, or a step that `orStep` accepts follows. */
export interface Obligation {
  when: Predicate;
  eventually: Predicate;
  orStep?: (step: StepInfo) => boolean;
  /** The name of the waiting process. */
  subject?: string;
  /** One sentence that describes a violation. */
  explanation?: string;
}

/** A process that can wait. It is deadlocked in a state where `when` is true and no execution lets it continue. */
export interface Waiter {
  /** The name of the process. */
  subject: string;
  when: Predicate;
  /** Whether a step ends the wait successfully. */
  continues: (step: StepInfo) => boolean;
}

/** Decides a property that is about loops, but has no obligations for an engine to check. */
export interface SeparateAnalysis {
  /** Runs its own search. A loop must also close in the history variables of `trackedProperties`. */
  decide(
    model: Model,
    options: { params: Params; trackedProperties: readonly string[]; timeout?: number; maxStates?: number },
  ): Promise<Pick<PropertyResult, "verdict" | "describe" | "explanation" | "trace" | "waitingBound">>;
  /**
   * Returns a sentence that describes the violation of a lasso, or the reason that there is none. It receives an
   * `Interpreter` and its transitions, whose types depend on this file.
   */
  validateLoop(
    interpreter: unknown,
    run: readonly unknown[],
    loopStart: number,
  ): Generator<void, string | { reason: "breaks-nothing" | "undecided" }, void>;
}

export interface LeadsToOptions extends PropertyOptions {
  /** @internal */
  analysis?: SeparateAnalysis;
  /** Selects the tasks to which fairness does not apply while this property is checked. */
  unfair?: (task: { readonly process: string; readonly name: string }) => boolean;
  /** Do not report it as vacuous if it has no obligation, or a premise is never true. Default: false. */
  mayBeVacuous?: boolean;
}

export interface Interceptor {
  /** Returns the index of the chosen value. `makeChoice` makes the choice without interception. */
  choice(makeChoice: () => number): number;
  /** Returns whether to emit an event. */
  event(): boolean;
}

/** A bound that `check` raises, and replaces by an over-approximation, until the properties are decided. */
export interface AdaptiveBound {
  readonly limit: number;
  /** Whether the component must allow every execution beyond the limit, and possibly others. Only proofs are then used. */
  readonly isOverApproximating: boolean;
  /** For an over-approximation: the facts that earlier searches recorded. */
  readonly knownFacts: ReadonlySet<string>;
  recordFact(fact: string): void;
}

type ParamValueOf<Spec extends ParamSpecs[string]> = ParamsOf<{ value: Spec }>["value"];

/** The `m` that `build` receives. `docs/models.md` has the semantics. */
export interface ModelBuilder {
  /** Live state that starts as a copy of `initial`. */
  shared<T extends object>(initial: T, options?: VariableOptions): T;
  process<T extends object = object>(name: string, initial?: T): Process<T>;
  /** Runs before the search, and may call `choose`. Each outcome is an initial state. Several effects run in order. */
  initially(effect: () => unknown): void;

  /**
   * Inside an effect: the search explores every value. If `values` is empty, this outcome of the action is disabled.
   */
  choose<T>(values: Iterable<T>, options?: ChoiceOptions<T>): T;
  /** Like `choose`, but the choice is probabilistic, not the scheduler's: liveness may then hold with probability 1. */
  random<T>(values: Iterable<T>, options?: Pick<ChoiceOptions<T>, "label">): T;

  invariant(name: string, predicate: Predicate, options?: InvariantOptions): void;
  reachable(name: string, predicate: Predicate, options?: PropertyOptions): void;
  /** One property that holds if each target is true in some reachable state, such as one for each user. */
  reachableEach(name: string, targets: readonly Target[], options?: PropertyOptions): void;
  leadsTo(name: string, premise: Predicate, goal: Predicate, options?: LeadsToOptions): void;
  /** In every fair execution, once `premise` has been true, `goal` is eventually true permanently. */
  leadsToAlways(name: string, premise: Predicate, goal: Predicate, options?: LeadsToOptions): void;
  /** One property made of several obligations, such as one for each user. */
  leadsToEach(name: string, obligations: readonly Obligation[], options?: LeadsToOptions): void;
  /** `predicate` accepts every step that can be taken. */
  stepInvariant<State>(
    name: string,
    predicate: (step: StepWithStates<State>) => boolean,
    options: StateStepInvariantOptions<State>,
  ): void;
  stepInvariant(name: string, predicate: (step: StepInfo) => boolean, options?: StepInvariantOptions): void;
  /** A state in which `predicate` is true and no action is enabled is a final state, not a deadlock. */
  final(predicate: Predicate): void;
  /**
   * Where `predicate` is true, `process` may have no enabled action. A state in which every process is idle is final.
   */
  idle(process: { readonly name: string }, predicate: Predicate): void;
  /** For components: declares a wait that `deadlock-freedom` requires to be able to end. */
  waiter(waiter: Waiter): void;
  /** Prunes the states in which `predicate` is false. A property that is not violated is then `bounded`. */
  bound(name: string, predicate: Predicate): void;

  /** Inside an effect: records an event on the step. */
  emit(event: ModelEvent): void;
  /** Runs `listener` inside the emitting effect. It may write state, which is how history variables are maintained. */
  onEvent(listener: (event: ModelEvent) => void): void;
  /** Whether a property of this name, declared with these options, is checked in this run. */
  isChecked(name: string, options?: PropertyOptions): boolean;
  /** Whether a property of this name has been declared so far. */
  isDeclared(name: string): boolean;
  /** Runs after the effect of every action, as part of the same step. It may call `m.choose`. */
  afterStep(effect: () => void): void;
  /**
   * Wraps a function of the state, so that cached rules depend on its result and not on the variables that it reads.
   */
  observe<T extends Primitive>(read: () => T): () => T;
  /** Declares a named number that is computed for every edge of the state graph. */
  mark(name: string, getWeight: (step: StepInfo) => number | boolean): void;
  /** Declares a named predicate that can be evaluated in every state of the state graph. */
  probe(name: string, p: Predicate): void;

  /** A timestamp for initial values only. It allows a smaller graph than `zeroStamp`. */
  startStamp(): Stamp;
  /** The timestamp 0, which steps may store and compare with at any time. */
  zeroStamp(): Stamp;

  /**
   * For components: requests a param, which every model that uses the component then accepts. The model's own
   * declaration takes precedence. `fixed` is the value that the model passed to the component, if any. It is returned,
   * and a run that sets the param to another value is rejected.
   */
  param<const Spec extends ParamSpecs[string]>(
    name: string,
    spec: Spec,
    fixed?: ParamValueOf<Spec>,
  ): ParamValueOf<Spec>;
  /**
   * For components: makes the `m.bound` called `name` adaptive. Its limit is the param of the same name, whose value is
   * `paramValue`. Unless that param is set, `check` tries `limits` in order. A model can have one such bound.
   */
  adaptiveBound(name: string, paramValue: number, limits: readonly number[]): AdaptiveBound;
  /** Adds a sentence to the warnings of every result. */
  warn(text: string): void;
  /**
   * Whether this step is being recorded in a trace. Event fields that are expensive to compute are needed only then.
   */
  isRecording(): boolean;
  /** For components that replay model code from a log: prevents repeated choices and events. Call it at most once. */
  intercept(interceptor: Interceptor): void;
  /**
   * For components: runs `code`, and calls `validateAccess` for each variable that it uses, which may throw. `owner` is
   * a process name, or null for shared state.
   */
  confine<T>(code: () => T, validateAccess: (owner: string | null, variable: string) => void): T;
  /** For components: the live objects that `shared` has returned so far. */
  sharedState(): readonly object[];
  /** For components: declares the traits of the events of this type. */
  declareEvent(type: string, traits: EventTraits): void;
  /** Saves a value with the result, for reports. */
  annotate(key: string, value: unknown): void;
  /** Runs `declare` after `build` returns, for a component whose declarations depend on everything added to it. */
  atEnd(declare: () => void): void;
}

export interface ModelDescriptor<P extends ParamSpecs> {
  name: string;
  /** A one-line description. */
  describe?: string;
  params?: P;
  /** Written by `homework`: by action name, the lines of the sheet by which an answer may cite it. */
  sheetLines?: Readonly<Record<string, readonly number[]>>;
}

export interface Model<P extends ParamSpecs = ParamSpecs> {
  readonly name: string;
  readonly describe?: string;
  readonly params: P;
  readonly sheetLines?: ModelDescriptor<P>["sheetLines"];
  readonly build: (m: ModelBuilder, params: Params) => void;
  /** The source location of its definition. */
  readonly site: LazySourceLocation;
  /** The catalog name or path by which it was loaded. */
  readonly target?: string;
  /** For a model that evaluates its own source: returns the `build` for the default export of the file `path`. */
  readonly bindToFile?: (path: string) => Model["build"];
  /** Set by the loader, which instruments the code: the variables that its modules capture. */
  readonly getModuleVariables?: () => readonly CapturedVariable[];
}

/** `build` declares the state, actions and properties. It runs more than once, and must be deterministic. */
export function defineModel<const P extends ParamSpecs = Record<never, never>>(
  descriptor: ModelDescriptor<P>,
  build: (m: ModelBuilder, params: ParamsOf<P>) => void,
): Model<P> {
  const site = captureSourceLocation();
  validateKeys("The first argument of defineModel", descriptor, ["name", "describe", "params", "sheetLines"]);
  if (typeof descriptor.name !== "string" || typeof build !== "function")
    throw new ModelError('Write defineModel({ name: "my-lock" }, (m, params) => { ... }).', site());
  const params = descriptor.params ?? ({} as P);
  for (const [name, spec] of Object.entries(params)) {
    const isFullSpec = typeof spec === "object" && spec !== null && !Array.isArray(spec);
    if (isFullSpec)
      validateKeys(`Param "${name}"`, spec, [
        "default",
        "min",
        "max",
        "whole",
        "choices",
        "describe",
        "implied",
        "file",
      ]);
    if (!["number", "string", "boolean"].includes(typeof (isFullSpec ? spec.default : spec)))
      throw new ModelError(`The default of param "${name}" must be a number, a string or a boolean.`, site());
  }
  return { ...descriptor, params, build: build as Model["build"], site };
}

export function isModel(value: unknown): value is Model {
  const { name, build, site } = (value ?? {}) as Partial<Model>;
  return typeof name === "string" && typeof build === "function" && typeof site === "function";
}
