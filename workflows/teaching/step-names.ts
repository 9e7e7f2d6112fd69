import { type Interpreter, type State, getStateKey, type Transition } from "../../checker/interpreter.js";
import type { Choice } from "../../checker/model/closure-runner.js";
import { type Action, getLabelKey } from "../../checker/model/system.js";
import { type AnswerLine, parseAnswerLine, toSingleLine, getInterpretations } from "./answer.js";
import { getStepLines } from "./step-lines.js";

/** How to interpret a number after an action name that could be either a choice label or a choice index. */
export type NumberMode = "labels" | "indices";

export type Match =
  /**
   * `isAmbiguous`: the other `NumberMode` gives a different step. `hasIndexOnlyNumber`: some number matches no label.
   */
  | { kind: "step"; step: Transition; isAmbiguous: boolean; hasIndexOnlyNumber: boolean }
  | { kind: "several"; steps: Transition[] }
  /** The line names an action that is disabled, or has no outcome with those choices. */
  | { kind: "action"; action: Action; steps: Transition[] }
  /** The line cites a line number that no enabled step of the process has. Its steps have `enabledLines`. */
  | { kind: "line"; process: string; enabledLines: number[] }
  | { kind: "none" };

const SEPARATORS = /->|=>|→|[\s:;,()[\]{}"'`‘’“”|\p{Cf}]|\.(?!\d)|(?<!\S)[-–—](?!\S)/u;

/** What follows the process name in `P0 line 8`, `P0 L8` or `P0 8`, after case folding. */
const LINE_CITATION = /^(?:line ?|l ?)?(\d+)(?: (.*))?$/;

const splitWords = (text: string): string[] => toSingleLine(text).normalize("NFKC").split(SEPARATORS).filter(Boolean);
const foldCase = (words: readonly string[]): string[] => words.map((word) => word.toUpperCase().toLowerCase());
const matchesAt = (words: readonly string[], offset: number, sequence: readonly string[]): boolean =>
  sequence.every((word, i) => words[offset + i] === word);

function formatTransition(
  { action, choices }: Transition,
  name = (choice: Choice): string => choice.label ?? "",
): string {
  const choiceText = choices.length > 0 ? ` (${choices.map(name).join(", ")})` : "";
  return toSingleLine(`${action.process} ${action.name}${choiceText}`);
}

/** Omitting a choice with several options costs more than any number of matches in the other `NumberMode`. */
const OMITTED_CHOICE_COST = 1000;

/**
 * The minimum cost of matching `words` to `choices`, each by label, by index or omitted. Infinity if they do not match.
 */
function computeMatchCost(words: readonly string[], choices: readonly Choice[], numberMode: NumberMode): number {
  let costs = [0, ...words.map(() => Infinity)];
  for (const { index, count, label = "" } of choices) {
    const next = costs.map((cost) => cost + (count > 1 ? OMITTED_CHOICE_COST : 0));
    const spellings: [string[], number][] = [
      [foldCase(splitWords(label)), Number(numberMode === "indices")],
      [[String(index)], Number(numberMode === "labels")],
      [[`@${index}`], 0],
    ];
    for (const [offset, cost] of costs.entries())
      for (const [sequence, spellingCost] of spellings)
        if (matchesAt(words, offset, sequence))
          next[offset + sequence.length] = Math.min(next[offset + sequence.length], cost + spellingCost);
    costs = next;
  }
  return costs[words.length];
}

function filterMinimal<T>(items: readonly T[], cost: (item: T) => number): T[] {
  const costs = items.map(cost);
  const minCost = costs.reduce((a, b) => Math.min(a, b), Infinity);
  return items.filter((_, i) => costs[i] === minCost && minCost < Infinity);
}

const countOutcomes = (steps: readonly Transition[]): number =>
  new Set(steps.map((step) => `${step.action.index} ${getLabelKey(step.label)} ${getStateKey(step.next)}`)).size;

/** Parses and formats the names of a model's steps. */
export class StepNames {
  private readonly names: { action: Action; words: string[]; foldedWords: string[] }[];

  constructor(private readonly interpreter: Interpreter) {
    this.names = interpreter.system.actions.map((action) => {
      const words = splitWords(`${action.process} ${action.name}`);
      return { action, words, foldedWords: foldCase(words) };
    });
  }

  /** The enabled step that a line names. It prefers an exact match, then matching case, then fewer omitted choices. */
  match(line: AnswerLine, state: State, numberMode: NumberMode = "labels"): Match {
    let mismatch: Match = { kind: "none" };
    for (const text of getInterpretations(line)) {
      const words = splitWords(text);
      const foldedWords = foldCase(words);
      const prefixMatches = this.names.filter((name) => matchesAt(foldedWords, 0, name.foldedWords));
      // If process `p` exists, `p try` never matches `P try`, even where `p try` is disabled.
      const caseMatches = prefixMatches.filter((name) => matchesAt(words, 0, name.words));
      const candidates = prefixMatches.filter(
        (name) => caseMatches.includes(name) || !caseMatches.some((other) => other.words.length >= name.words.length),
      );
      if (candidates.length === 0) continue;
      const actions = candidates.map(({ action }) => action);
      const enabled = this.interpreter.getTransitions(state, actions);
      const getChoiceWords = ({ action }: Transition): string[] =>
        foldedWords.slice(this.names[action.index].foldedWords.length);
      const findBestSteps = (mode: NumberMode): Transition[] => {
        const getLengthPenalty = (step: Transition): number =>
          getChoiceWords(step).length / (2 * foldedWords.length + 2);
        return filterMinimal(
          enabled,
          (step) => computeMatchCost(getChoiceWords(step), step.choices, mode) + getLengthPenalty(step),
        );
      };
      const exact = enabled.filter((step) => formatTransition(step) === toSingleLine(text));
      const steps = exact.length > 0 && numberMode === "labels" ? exact : findBestSteps(numberMode);
      const outcomeCount = countOutcomes(steps);
      if (outcomeCount > 1) return { kind: "several", steps };
      if (outcomeCount === 1) {
        const [step] = steps;
        const isAmbiguous = !findBestSteps(numberMode === "labels" ? "indices" : "labels").includes(step);
        const labels = enabled.flatMap(({ choices }) => choices.flatMap(({ label = "" }) => splitWords(label)));
        const hasIndexOnlyNumber = getChoiceWords(step).some((word) => /^\d+$/.test(word) && !labels.includes(word));
        return { kind: "step", step, isAmbiguous, hasIndexOnlyNumber };
      }
      const { action } = filterMinimal(candidates, (name) => -name.words.length)[0];
      if (mismatch.kind === "none")
        mismatch = { kind: "action", action, steps: enabled.filter((step) => step.action === action) };
    }
    return mismatch.kind === "none" ? this.matchCitation(line, state) : mismatch;
  }

  getLines(step: Transition): readonly number[] {
    return getStepLines(this.interpreter.instance.model, step);
  }

  /** Matches a process and a line number. The action's name, its choices, or both may follow. */
  private matchCitation({ strippedText }: AnswerLine, state: State): Match {
    const { system } = this.interpreter;
    const words = splitWords(strippedText);
    const foldedWords = foldCase(words);
    const process =
      system.processes.find((name) => matchesAt(words, 0, splitWords(name))) ??
      system.processes.find((name) => matchesAt(foldedWords, 0, foldCase(splitWords(name))));
    const processWordCount = splitWords(process ?? "").length;
    const [, lineNumber, suffix = ""] = LINE_CITATION.exec(foldedWords.slice(processWordCount).join(" ")) ?? [];
    if (process === undefined || lineNumber === undefined) return { kind: "none" };
    const actions = system.actions.filter((action) => action.process === process);
    const enabled = this.interpreter.getTransitions(state, actions);
    const cited = enabled.filter((step) => this.getLines(step).includes(Number(lineNumber)));
    if (cited.length === 0) {
      const enabledLines = [...new Set(enabled.flatMap((step) => this.getLines(step).slice(0, 1)))];
      return { kind: "line", process, enabledLines: enabledLines.sort((a, b) => a - b) };
    }
    const suffixWords = splitWords(suffix);
    const steps = filterMinimal(cited, ({ action, choices }) => {
      const nameWords = this.names[action.index].foldedWords.slice(processWordCount);
      const choiceWords = matchesAt(suffixWords, 0, nameWords) ? suffixWords.slice(nameWords.length) : suffixWords;
      // Without a suffix, every cited step is a candidate.
      return suffixWords.length === 0 ? 0 : computeMatchCost(choiceWords, choices, "labels");
    });
    if (steps.length === 0) return { kind: "action", action: cited[0].action, steps: cited };
    if (countOutcomes(steps) > 1) return { kind: "several", steps };
    return { kind: "step", step: steps[0], isAmbiguous: false, hasIndexOnlyNumber: false };
  }

  /** A line that `match` parses as `step`: with choice labels or, if those are ambiguous, with choice indices. */
  formatStep(step: Transition, state: State): string {
    const text = formatTransition(step);
    if (step.choices.length === 0) return text;
    const match = this.match(parseAnswerLine(text, 1), state);
    if (match.kind === "step" && getStateKey(match.step.next) === getStateKey(step.next)) return text;
    return formatTransition(step, ({ index }) => `@${index}`);
  }

  formatSteps(run: readonly Transition[]): string[] {
    return run.map((step, i) => this.formatStep(step, run[i - 1]?.next ?? this.interpreter.initialState));
  }

  /** The name of every action, in the syntax of an answer. */
  get actionNames(): string[] {
    return this.names.map(({ action }) => toSingleLine(`${action.process} ${action.name}`));
  }
}
