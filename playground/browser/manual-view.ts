import type { Model } from "../../checker/model/model.js";
import { createWatches } from "../../reports/html/frames.js";
import { formatStepEffects } from "../../reports/trace/format-trace.js";
import { createTimeline } from "../../reports/trace/timeline.js";
import { gradeAnswer } from "../../workflows/teaching/grade.js";
import { type StepLine, Stepper } from "../../workflows/teaching/stepper.js";
import { type ManualView, MAX_LIST_LENGTH, type ProcessLines, type Workspace } from "./protocol.js";

const MAX_VALUE_LENGTH = 500;

/** The line that each process executes next or, if it has no such step or several, the last one that it has executed. */
function getProcessLines(enabled: readonly StepLine[], executed: readonly StepLine[]): ProcessLines {
  const [nextSteps, pastSteps] = [enabled, executed].map((steps) =>
    Map.groupBy(
      steps.filter(({ line }) => line !== undefined),
      ({ process }) => process,
    ),
  );
  const entries = [...new Set([...nextSteps.keys(), ...pastSteps.keys()])].flatMap((process): [string, number][] => {
    const nextLines = [...new Set(nextSteps.get(process)?.map(({ line }) => line!))];
    if (nextLines.length === 1) return [[`${process} next`, nextLines[0]]];
    return pastSteps.has(process) ? [[`${process} last`, pastSteps.get(process)!.at(-1)!.line!]] : [];
  });
  return Object.fromEntries(entries.slice(0, MAX_LIST_LENGTH));
}

/** Executes the reader's steps, and decides whether they are a counterexample. */
export async function createManualView(model: Model, { params, property, lines }: Workspace): Promise<ManualView> {
  const stepper = new Stepper(model, { params, properties: property ? [property] : undefined });
  stepper.load(lines.join("\n"));
  const { breaches, loop } = await stepper.standing();
  const violations = breaches.filter(({ kind }) => kind !== "reachable");
  const { text: answer } = await stepper.answer();
  const explainRejection = async (): Promise<string> => {
    if (loop) return loop.reason;
    if (property && lines.includes("loop")) return (await gradeAnswer(model, answer, { params, property })).reason;
    return lines.includes("loop")
      ? "The loop has not returned to its first state, or it violates no property."
      : `These steps do not violate ${property || "any property"}.`;
  };
  const trace = stepper.trace();
  const enabledLines = stepper.getEnabledLines();
  return {
    enabled: stepper
      .enabled()
      .slice(0, MAX_LIST_LENGTH)
      .map((name, index) => ({ name, line: enabledLines[index].line })),
    stepEffects: trace.steps.map((step) => formatStepEffects(trace, step).join(", ")),
    variables: createWatches(createTimeline(trace, stepper.record.annotations))
      .slice(0, MAX_LIST_LENGTH)
      .map(({ name, isQueue, history }) => {
        const text = history.at(-1)![1].join(", ");
        return (isQueue ? `${name}: ${text || "empty"}` : `${name} = ${text}`).slice(0, MAX_VALUE_LENGTH);
      }),
    isCounterexample: violations.length > 0,
    judgment:
      violations.length > 0
        ? [
            ...violations.map(({ property: name, reason }) => `A counterexample to ${name}. ${reason}`),
            ...(loop ? [`Repeating it from step ${loop.start + 1} shows nothing more. ${loop.reason}`] : []),
          ].join("\n")
        : `Not a counterexample. ${await explainRejection()}`,
    answer,
    processLines: getProcessLines(enabledLines, stepper.getExecutedLines()),
  };
}
