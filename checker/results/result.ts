/** The saved form of a run: plain JSON with all the data that a report needs. */

export type ParamValue = number | string | boolean;

export type Verdict = "holds" | "not-found" | "violated" | "bounded" | "inconclusive";

export type Fairness = "weak" | "strong" | "none";

export type PropertyKind = "invariant" | "reachable" | "step" | "leadsTo" | "deadlock";

/**
 * A state value as JSON. A type that JSON lacks is an object with one key: `#set` (members), `#map` (entries),
 * `#number` ("Infinity" or "-Infinity"), `#stamp` (a timestamp's integer), `#object` (entries, if a key starts with
 * `#`).
 */
export type Json = number | string | boolean | null | Json[] | { [key: string]: Json };

export interface SourceLine {
  file: string;
  line: number;
}

/** An event that a step passed to `m.emit`. `docs/results.md` lists the types that the components emit. */
export interface SavedEvent {
  type: string;
  [detail: string]: Json;
}

/** A top-level variable, with its value in the initial state. */
export interface Variable {
  /** The process whose local it is, or null if it is shared. */
  process: string | null;
  name: string;
  value: Json;
  /** Whether it is a component's internal variable, whose changes the step's events already describe. */
  quiet?: boolean;
}

export interface Change {
  /** An index into the trace's `variables`. */
  variable: number;
  /** The keys and indices from that variable to the changed subvalue. */
  path: (string | number)[];
  value: Json;
}

/** The data that identifies a step for replay. */
export interface StepChoice {
  process: string;
  action: string;
  /** The index that each `m.choose` or `m.random` took. */
  choices: number[];
}

export interface TraceStep extends StepChoice {
  /** A name for each choice taken. */
  labels: string[];
  events: SavedEvent[];
  changes: Change[];
  /** Where the action is declared. */
  source?: SourceLine;
}

/** The reason that fairness is satisfied for a task that is enabled in a loop or at a stop. */
export interface FairnessNote {
  process: string;
  task: string;
  fairness: Fairness;
  /** The task `steps` in the loop, is `disabled` somewhere in it, or is `optional` and has no fairness. */
  because: "steps" | "disabled" | "optional";
  /** The index of the step that it takes, or before which it is disabled. */
  at?: number;
}

/** An action that a waiting process cannot take, but could if the subvalues in `by` were different. */
export interface Blocked {
  process: string;
  action: string;
  /** Whether the action is enabled, but the process spins on it. */
  spins?: boolean;
  /** `setAt` is the index of the step that wrote the value, if any. */
  by: (Change & { setAt?: number })[];
}

export interface Trace {
  steps: TraceStep[];
  /** Null for a safety trace. The number of steps where the execution stops. Otherwise the first step that repeats. */
  loopStart: number | null;
  processes: string[];
  variables: Variable[];
  /** With `m.initially`: the index that each of its choices took. `variables` has the resulting state. */
  initialChoices?: number[];
  /** For a deadlock: the waiting processes that can never continue after the last step. */
  deadlocked?: string[];
  /** For a deadlock, a stop or a lasso: what blocks the processes that take no more steps. */
  blocked?: Blocked[];
  /** For a lasso or a stop. */
  fairness?: FairnessNote[];
  /**
   * For a lasso or a stop: the waiting process, if the property names one, and the step count at which its wait began.
   */
  waiting?: { subject?: string; since: number };
}

/** Why a property could not have been violated, so that its verdict says nothing about the algorithm. */
export interface Vacuity {
  /**
   * `false-premise`: the premise of a `leadsTo` is never true. `no-obligation`: its list of obligations or targets is
   * empty. `reads-no-state`: its predicate, or its goal, is a constant. `never-applies`: the situation that it is about
   * never arises, as for `exclusion` when no users conflict.
   */
  reason: "false-premise" | "no-obligation" | "reads-no-state" | "never-applies";
  /** The processes for which it is vacuous, if it is not vacuous for all. */
  subjects?: string[];
  /** The `reachable` property that states the premise, if there is one. */
  premiseProperty?: string;
  /** The reason, in one sentence. */
  explanation: string;
}

export interface PropertyResult {
  property: string;
  kind: PropertyKind;
  verdict: Verdict;
  /** A short description of the property. */
  describe?: string;
  /** One sentence that describes the violation, or why there is no proof. */
  explanation?: string;
  /** With `holds`: it fails only on executions of probability 0, in which `m.random` avoids an outcome indefinitely. */
  almostSurely?: boolean;
  /** With `holds` for `bounded-waiting`: the least bound. */
  waitingBound?: number;
  vacuity?: Vacuity;
  trace?: Trace;
  /**
   * The path to a `reachable` state, if the property was selected by name. With several targets, to the last one
   * reached.
   */
  witness?: Trace;
  source?: SourceLine;
}

/** The fields that the results of all commands share. */
export interface RunRecord {
  version: 1;
  model: string;
  /** The catalog name or path by which the model was loaded. */
  target?: string;
  /** Infinite numbers are the strings "Infinity" and "-Infinity". */
  params: Record<string, ParamValue>;
  /** The params that differ from their defaults. */
  changedParams: string[];
  /** The values that the model and its components passed to `m.annotate`. */
  annotations: Record<string, Json>;
  /** The text of each line that a `source` names: by file, then line number. */
  sourceLines: Record<string, Record<string, string>>;
  /** In the same form: those lines with their indentation, and the lines around them. */
  sourceExcerpts?: Record<string, Record<string, string>>;
}

export type EngineName = "explicit" | "symbolic";

/** The explicit engine stored one state for each set of states that differ only by a permutation of processes. */
export interface SymmetryReduction {
  /** The sets of interchangeable processes. */
  processes: string[][];
  storedStates: number;
}

export interface CheckResult extends RunRecord {
  command: "check";
  /** The engine that produced the result. Absent from results that an earlier release saved. */
  engine?: EngineName;
  symmetry?: SymmetryReduction;
  /** `states` as a decimal string, which is exact at any size. Absent from results that an earlier release saved. */
  exactStates?: string;
  /** Both counts are of the unreduced graph. They are rounded above 2^53, and at most `Number.MAX_VALUE`. */
  states: number;
  transitions: number;
  /** Every state within this many steps of the start was checked. */
  depth: number;
  /** The limit that ended the run early, if any. */
  stopped?: { limit: "states" | "memory" | "time" | "interrupt" | "size"; reason: string };
  /** The number of states of an over-approximation that proves verdicts beyond an adaptive bound. */
  proofStates?: number;
  /** The bounds that pruned states. */
  cutBy: string[];
  results: PropertyResult[];
  /** Actions that are enabled in no state that was explored. */
  neverFired: { process: string; action: string }[];
  warnings: string[];
}

export interface FuzzedProperty extends PropertyResult {
  /** The length of the trace as it was found, and after shrinking. */
  shrunk?: { from: number; to: number };
  /** The smallest `n`, below the requested one, at which the violation also occurred. */
  smallerN?: number;
  /** The strategy of the schedule that found it. */
  strategy?: string;
}

export interface FuzzResult extends RunRecord, Pick<CheckResult, "stopped" | "cutBy" | "neverFired" | "warnings"> {
  command: "fuzz";
  seed: number;
  /** The options of the call, apart from the seed. The same options and seed give the same result. */
  asked?: { runs?: number; properties?: string[] };
  runs: number;
  steps: number;
  /** The number of distinct states that the runs visited. */
  states: number;
  /** Whether `states` is an estimate, because there were too many states to store. */
  statesEstimated?: boolean;
  results: FuzzedProperty[];
}

/** Upper bounds on the time for a task's step, the delivery of a channel's oldest message, and a critical region. */
export interface Timing {
  step: number;
  delay: number;
  critical: number;
}

export interface Measurement {
  measure: string;
  describe: string;
  /** Omitted if the measure does not apply or could not be computed; `explanation` then gives the reason. */
  value?: number | "unbounded";
  explanation?: string;
  /** The textbook's formula. */
  formula?: { text: string; value?: number; note?: string };
  /** An execution that attains the value. For "unbounded" it has a loop. */
  trace?: Trace;
}

export interface MeasureResult extends RunRecord, Pick<CheckResult, "states" | "transitions" | "stopped" | "cutBy"> {
  command: "measure";
  timing: Timing;
  measures: Record<string, number | "unbounded">;
  details: Measurement[];
}

export type SavedResult = CheckResult | FuzzResult | MeasureResult;

/** The result of replaying a saved trace against a model. */
export interface Rerun {
  property: string;
  /** Whether the saved steps are still a counterexample. */
  stillBreaks: boolean;
  /** The reason that they are not. */
  reason?: string;
  /** Whether the replay tested nothing, for example because a saved action has been renamed. */
  stale?: boolean;
}

/** A model of the catalog. */
export interface Listing {
  name: string;
  folder: string;
  describe?: string;
  params: Record<
    string,
    { default: ParamValue; min?: number; max?: ParamValue; choices?: ParamValue[]; describe?: string }
  >;
}

/** Returns the exit status: 1 if any verdict is `violated`, else 3 if any is `bounded` or `inconclusive`, else 0. */
export function exitStatus(results: readonly { verdict: Verdict }[]): 0 | 1 | 3 {
  if (results.some(({ verdict }) => verdict === "violated")) return 1;
  return results.some(({ verdict }) => verdict === "bounded" || verdict === "inconclusive") ? 3 : 0;
}
