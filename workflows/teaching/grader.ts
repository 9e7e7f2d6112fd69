import { checkModel } from "../../checker/check.js";
import { findNearestName } from "../../checker/errors.js";
import { Interpreter, type State, type Transition } from "../../checker/interpreter.js";
import type { Instance } from "../../checker/model/instance.js";
import { formatJson } from "../../checker/model/json.js";
import type { Property } from "../../checker/model/system.js";
import type { PropertyResult, Trace } from "../../checker/results/result.js";
import { type Coroutine, runCoroutine, runWithWatchdog } from "../../checker/runtime/coroutine.js";
import type { Limits } from "../../checker/runtime/resource-monitor.js";
import { getFullName, getVariables } from "../../checker/trace/record.js";
import { describeRejection, type Rejection } from "../../checker/trace/validate-trace.js";
import type { Answer, AnswerLine } from "./answer.js";
import { validateWithUnrolling } from "./loop-unrolling.js";
import { type Match, type NumberMode, StepNames } from "./step-names.js";

export interface Grade {
  /** `undecided`: the answer needs a search, for a loop that uses `m.random` or for a deadlock, and that reached its limit. */
  outcome: "pass" | "fail" | "undecided";
  /** The violation that the steps show, or the reason that they are not a counterexample. */
  reason: string;
  why?: Rejection["reason"] | "ambiguous" | "chance";
  /** The 1-based number of the step that is not enabled, its line, and the steps that are enabled there. */
  step?: number;
  line?: number;
  enabled?: string[];
  /** The number of steps, from the first, that can be executed. */
  validSteps?: number;
  /** The numbers of the lines that were read as a header or a closing text, if any. */
  ignoredLines?: readonly number[];
  /** Set with `pass`. A safety trace ends at the first violation. */
  trace?: Trace;
}

/** The executable prefix of an answer, and the failure of the next step, if any. */
interface Attempt {
  run: Transition[];
  failure?: Grade;
  /** The first line whose number could be a label or an index. */
  isAmbiguous?: AnswerLine;
  /** Some number can only be an index. */
  hasIndexOnlyNumber: boolean;
}

const DEFAULT_SEARCH_TIMEOUT = 60;

const truncate = (text: string): string =>
  text.length > 80 ? `${Array.from(text.slice(0, 78)).slice(0, -1).join("")}...` : text;

function formatTruncatedList(items: readonly string[], maxCount: number): string {
  return items.slice(0, maxCount).join("; ") + (items.length > maxCount ? `; and ${items.length - maxCount} more` : "");
}

/** Decides whether steps are counterexamples to the properties of one model. */
export class Grader {
  readonly interpreter: Interpreter;
  readonly names: StepNames;
  private readonly verdicts = new Map<string, PropertyResult>();

  constructor(
    readonly instance: Instance,
    private readonly limits: Limits = {},
  ) {
    instance.context.assertionMode = "violation";
    this.interpreter = runWithWatchdog(instance.context, () => new Interpreter(instance));
    this.interpreter.keepsInitialStep = true;
    this.names = new StepNames(this.interpreter);
  }

  async grade(answer: Answer, property: Property): Promise<Grade> {
    const grade = await this.gradeSteps(answer, property);
    const { ignoredLines, steps } = answer;
    if (steps.length === 0 && grade.outcome === "fail")
      return { ...grade, reason: `The answer has no steps. ${grade.reason}` };
    if (ignoredLines.length === 0) return grade;
    const lineList = `${ignoredLines.length > 1 ? "lines" : "line"} ${formatTruncatedList(ignoredLines.map(String), 10)}`;
    return { ...grade, ignoredLines, reason: `${grade.reason} Ignored as prose: ${lineList}.` };
  }

  /** A safety violation in the executable prefix passes, whatever follows it. */
  private async gradeAttempt({ run, failure }: Attempt, property: Property, loopStart: number | null): Promise<Grade> {
    const validSteps = run.length;
    if (!failure) return { ...(await this.gradeExecution(property, run, loopStart)), validSteps };
    const prefixGrade = property.kind === "leadsTo" ? undefined : await this.gradeExecution(property, run, null);
    if (prefixGrade?.outcome !== "pass") return { ...failure, validSteps };
    const note = `Line ${failure.line} follows the violation and is not an enabled step, so the answer was read up to there.`;
    return { ...prefixGrade, validSteps, reason: `${prefixGrade.reason} ${note}` };
  }

  /**
   * Numbers are interpreted as choice labels. If that fails and some number can only be an index, all are retried as
   * indices.
   */
  private async gradeSteps(answer: Answer, property: Property): Promise<Grade> {
    const gradeAttempt = (attempt: Attempt): Promise<Grade> => this.gradeAttempt(attempt, property, answer.loopStart);
    const byLabels = await runCoroutine(this.instance.context, this.executeLines(answer.steps, "labels"));
    const grade = await gradeAttempt(byLabels);
    if (grade.outcome !== "fail" || !byLabels.isAmbiguous) return grade;
    const byIndices = await runCoroutine(this.instance.context, this.executeLines(answer.steps, "indices"));
    const indexGrade = byIndices.hasIndexOnlyNumber ? await gradeAttempt(byIndices) : grade;
    if (indexGrade.outcome === "pass") return indexGrade;
    const hint = `The number on line ${byLabels.isAmbiguous.line} was read as a label; for an index, write @ before it.`;
    return { ...grade, reason: `${grade.reason} ${hint}` };
  }

  /** Executes the named steps from the initial state, up to the first that fails. */
  *executeLines(lines: readonly AnswerLine[], numberMode: NumberMode): Coroutine<Attempt> {
    const executeLines: Attempt = { run: [], hasIndexOnlyNumber: false };
    let state = this.interpreter.initialState;
    for (const [index, line] of lines.entries()) {
      const match = this.names.match(line, state, numberMode);
      const createFailure = (why: Grade["why"], problem: string, enabled?: string[]): Attempt => {
        const reason = `Step ${index + 1} (line ${line.line}), "${truncate(line.strippedText)}", ${problem}`;
        return {
          ...executeLines,
          failure: { outcome: "fail", why, reason, step: index + 1, line: line.line, enabled },
        };
      };
      if (match.kind !== "step") {
        const enabled = this.interpreter.getTransitions(state).map((step) => this.names.formatStep(step, state));
        const enabledText =
          enabled.length > 0 ? `Enabled there: ${formatTruncatedList(enabled, 20)}.` : "No step is enabled there.";
        const problem = this.describeMismatch(line, match, state);
        if (match.kind === "several") return createFailure("ambiguous", problem, enabled);
        return createFailure("not-enabled", `${problem} ${enabledText}`, enabled);
      }
      const bound = this.interpreter.findViolatedBound(match.step.next);
      if (bound !== undefined) return createFailure("cut", `exceeds the bound "${bound}".`);
      if (match.isAmbiguous) executeLines.isAmbiguous ??= line;
      executeLines.hasIndexOnlyNumber ||= match.hasIndexOnlyNumber;
      executeLines.run.push(match.step);
      state = match.step.next;
      yield;
    }
    return executeLines;
  }

  /** The predicate of a sentence about a line that does not match exactly one enabled step. */
  describeMismatch(line: AnswerLine, match: Exclude<Match, { found: "step" }>, state: State): string {
    if (match.kind === "several") {
      const alternatives = match.steps.map((step) => this.names.formatStep(step, state));
      return `is ambiguous. Write one of: ${formatTruncatedList(alternatives, 20)}.`;
    }
    if (match.kind === "action") return `is not enabled${match.steps.length > 0 ? " with that choice" : ""}.`;
    if (match.kind === "line") {
      const position = match.enabledLines.length > 0 ? ` It can execute line ${match.enabledLines.join(" or ")}.` : "";
      return `is not enabled: ${match.process} has no enabled step at that line.${position}`;
    }
    const nearestName = findNearestName(line.strippedText, this.names.actionNames);
    return `is not enabled: the model has no such step.${nearestName === undefined ? "" : ` Did you mean "${nearestName}"?`}`;
  }

  async gradeExecution(property: Property, run: readonly Transition[], loopStart: number | null): Promise<Grade> {
    const validation = await runCoroutine(
      this.instance.context,
      validateWithUnrolling(this.interpreter, property, run, loopStart),
    );
    if ("reason" in validation)
      return {
        outcome: validation.reason === "undecided" ? "undecided" : "fail",
        why: validation.reason,
        reason: this.explainRejection(validation, property, loopStart),
      };
    const loop = property.kind === "leadsTo" ? run.slice(loopStart!) : [];
    const randomStep = loop.find(({ choices }) => choices.some(({ isRandom, count }) => isRandom && count > 1));
    const verdict = randomStep && (await this.checkProperty(property));
    if (!randomStep || verdict === "violated")
      return { outcome: "pass", reason: validation.explanation, trace: validation.trace };
    const requirement = `The loop requires the random choice at step ${run.indexOf(randomStep) + 1} to have the same outcome in every iteration`;
    if (verdict === "holds")
      return { outcome: "fail", why: "chance", reason: `${requirement}. "${property.name}" holds with probability 1.` };
    const reason = `${requirement}, and the check of whether "${property.name}" holds with probability 1 is ${verdict}.`;
    return { outcome: "undecided", why: "chance", reason };
  }

  private async checkProperty({ name }: Property): Promise<PropertyResult["verdict"]> {
    if (!this.verdicts.has(name)) {
      const { model, params } = this.instance;
      const timeout = this.limits.timeout ?? DEFAULT_SEARCH_TIMEOUT;
      const { results } = await checkModel(model, { ...this.limits, timeout, params, properties: [name] });
      this.verdicts.set(name, results[0]);
    }
    return this.verdicts.get(name)!.verdict;
  }

  private explainRejection(rejection: Rejection, { name, kind }: Property, loopStart: number | null): string {
    const description = describeRejection(rejection);
    if (rejection.reason === "no-loop")
      return `${description} Write a line "loop" before the steps that repeat, or at the end if the execution is finite.`;
    if (rejection.reason === "open-loop")
      return `${description} ${this.formatDifferences(rejection.loopStartState, rejection.loopEndState)}.`;
    if (rejection.reason !== "breaks-nothing") return description;
    if (kind === "reachable")
      return `The steps are enabled, but none of them reaches a state that satisfies "${name}".`;
    const fairnessText = kind === "leadsTo" && loopStart !== null ? " and the execution is fair" : "";
    return `The steps are enabled${fairnessText}, but this trace does not violate "${name}".`;
  }

  private formatDifferences(from: State, to: State): string {
    const [before, after] = [from, to].map((state) => getVariables(this.interpreter.system, state));
    const changed = before.flatMap((variable, i) => {
      const [oldValue, newValue] = [variable.value, after[i].value].map(formatJson);
      return oldValue === newValue
        ? []
        : [`${getFullName(variable)} was ${truncate(oldValue)} and is ${truncate(newValue)}`];
    });
    return formatTruncatedList(changed, 6);
  }
}
