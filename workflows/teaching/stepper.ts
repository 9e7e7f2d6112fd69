import { UsageError } from "../../checker/errors.js";
import type { State, Transition } from "../../checker/interpreter.js";
import { createInstance, type PropertySelection } from "../../checker/model/instance.js";
import type { Model } from "../../checker/model/model.js";
import type { Params } from "../../checker/model/params.js";
import type { Property } from "../../checker/model/system.js";
import type { PropertyKind, RunRecord, Trace, Variable } from "../../checker/results/result.js";
import { createRunRecord } from "../../checker/run-record.js";
import { runWithWatchdog } from "../../checker/runtime/coroutine.js";
import { rankTimestamps } from "../../checker/trace/loop-feasibility.js";
import { getVariables, recordTrace } from "../../checker/trace/record.js";
import { parseAnswerLine, parseAnswer, formatAnswer } from "./answer.js";
import { Grader } from "./grader.js";

export interface StepperOptions extends PropertySelection {
  /** Values for the model's params. Text is converted as on the command line. */
  params?: Readonly<Partial<Params>>;
}

/** A property that the execution violates or, for a `reachable`, satisfies. */
export interface PropertyViolation {
  property: string;
  kind: PropertyKind;
  reason: string;
  /** For liveness: the index at which the violating loop starts, or the number of steps for a finite violation. */
  loopStart: number | null;
}

export interface RunStatus {
  breaches: PropertyViolation[];
  /** A loop that closes in the current state or was marked, and the reason that it is not a violation. */
  loop?: { start: number; reason: string };
}

export interface StepLine {
  process: string;
  line?: number;
}

/** Of the earlier visits to a state, the first and this many of the last are tried as the start of a loop. */
const RECENT_VISITS = 3;

/** An execution that the caller constructs one step at a time. */
export class Stepper {
  readonly record: RunRecord;
  private readonly grader: Grader;
  private readonly run: Transition[] = [];
  /** For each state of the execution: its key, with timestamps replaced by their ranks. */
  private readonly stateKeys: string[] = [];
  private markedLoopStart: number | null = null;

  constructor(model: Model, { params, properties, also }: StepperOptions = {}) {
    this.grader = new Grader(createInstance(model, { params, properties, also }));
    const { instance, interpreter } = this.grader;
    this.record = createRunRecord(instance, interpreter.system, []);
    this.stateKeys.push(rankTimestamps(interpreter.system, interpreter.initialState).key);
  }

  get length(): number {
    return this.run.length;
  }

  /** The enabled steps, in the syntax of an answer. */
  enabled(): string[] {
    const { interpreter, names } = this.grader;
    return runWithWatchdog(this.grader.instance.context, () =>
      interpreter.getTransitions(this.state).map((step) => names.formatStep(step, this.state)),
    );
  }

  /** For each step of `enabled()`: its process, and the line number by which an answer can cite it, if any. */
  getEnabledLines(): StepLine[] {
    return runWithWatchdog(this.grader.instance.context, () =>
      this.grader.interpreter.getTransitions(this.state).map((step) => this.getStepLine(step)),
    );
  }

  /** The same for each step that has been executed. */
  getExecutedLines(): StepLine[] {
    return this.run.map((step) => this.getStepLine(step));
  }

  /** Executes a step, given by name or by its index in `enabled()`. Throws a `UsageError` if it is not enabled. */
  take(nameOrIndex: string | number): void {
    const { grader, state } = this;
    const { interpreter } = grader;
    const step = runWithWatchdog(this.grader.instance.context, () => {
      if (typeof nameOrIndex === "number") return interpreter.getTransitions(state)[nameOrIndex];
      const line = parseAnswerLine(nameOrIndex, 1);
      const match = grader.names.match(line, state);
      if (match.kind === "step") return match.step;
      throw new UsageError(`"${line.strippedText}" ${grader.describeMismatch(line, match, state)}`);
    });
    if (!step) throw new UsageError("No enabled step has that number.");
    const bound = runWithWatchdog(this.grader.instance.context, () => interpreter.findViolatedBound(step.next));
    if (bound !== undefined) throw new UsageError(`That step exceeds the bound "${bound}".`);
    this.run.push(step);
    this.stateKeys.push(rankTimestamps(interpreter.system, step.next).key);
  }

  /** Executes the steps of an answer. `name` identifies it in error messages. */
  load(text: string, name = "The answer"): void {
    const { steps, loopStart } = parseAnswer(text, this.grader.names.actionNames, name);
    for (let index = 0; index <= steps.length; index++) {
      if (index === loopStart) this.markLoop();
      try {
        if (index < steps.length) this.take(steps[index].rawText);
      } catch (error) {
        throw error instanceof UsageError ? new UsageError(`${name}:${steps[index].line}: ${error.message}`) : error;
      }
    }
  }

  /** Removes the last `count` steps, and the loop marker if it is among them. */
  undo(count = 1): void {
    this.run.length = Math.max(0, this.run.length - count);
    this.stateKeys.length = this.run.length + 1;
    if (this.markedLoopStart !== null && this.markedLoopStart > this.length) this.markedLoopStart = null;
  }

  /** Marks the current state as the start of the loop. Without a marker, loops are detected when they close. */
  markLoop(): void {
    this.markedLoopStart = this.length;
  }

  variables(): Variable[] {
    return getVariables(this.grader.interpreter.system, this.state);
  }

  trace(): Trace {
    return recordTrace(this.grader.interpreter, this.run, null);
  }

  /** The properties that the execution violates: in some state, by a loop that closes here, or by ending here. */
  async standing(): Promise<RunStatus> {
    const { length, stateKeys, markedLoopStart } = this;
    const visits = [...stateKeys.keys()].filter((index) => index < length && stateKeys[index] === stateKeys[length]);
    const candidateStarts = [...visits.slice(-RECENT_VISITS).reverse(), ...visits.slice(0, 1), length];
    const starts = markedLoopStart === null ? [...new Set(candidateStarts)] : [markedLoopStart];
    const status: RunStatus = { breaches: [] };
    const findViolation = async (property: Property): Promise<PropertyViolation | undefined> => {
      for (const loopStart of property.kind === "leadsTo" ? starts : [null]) {
        const { outcome, reason, why } = await this.grader.gradeExecution(property, this.run, loopStart);
        if (outcome === "pass") return { property: property.name, kind: property.kind, reason, loopStart };
        if (loopStart !== null && loopStart < length && why !== "open-loop" && why !== "breaks-nothing")
          status.loop = { start: loopStart, reason };
      }
      return undefined;
    };
    for (const property of this.grader.interpreter.system.properties) {
      const violation = await findViolation(property);
      if (violation) status.breaches.push(violation);
    }
    return status.breaches.some(({ loopStart }) => loopStart !== null) ? { breaches: status.breaches } : status;
  }

  /** The execution as an answer, with its marked or violating loop, and the properties that it violates. */
  async answer(): Promise<{ text: string; breaks: string[] }> {
    const breaches = (await this.standing()).breaches.filter(({ kind }) => kind !== "reachable");
    const loopStart =
      this.markedLoopStart ?? breaches.find((violation) => violation.loopStart !== null)?.loopStart ?? null;
    const breaks = breaches.filter((violation) => (violation.loopStart ?? loopStart) === loopStart);
    const steps = runWithWatchdog(this.grader.instance.context, () => this.grader.names.formatSteps(this.run));
    return { text: formatAnswer(steps, loopStart), breaks: breaks.map(({ property }) => property) };
  }

  private getStepLine(step: Transition): StepLine {
    return { process: step.action.process, line: this.grader.names.getLines(step).at(0) };
  }

  private get state(): State {
    return this.run.at(-1)?.next ?? this.grader.interpreter.initialState;
  }
}
