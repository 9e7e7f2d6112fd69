import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { checkModel } from "../../checker/check.js";
import { ModelError, UsageError } from "../../checker/errors.js";
import { searchBreadthFirst } from "../../checker/graph/search.js";
import { readText } from "../../checker/host/node/files.js";
import { resolveSourcePath } from "../../checker/host/node/paths.js";
import { getStateKey, type Interpreter, type State, type Transition } from "../../checker/interpreter.js";
import { createInstance } from "../../checker/model/instance.js";
import type { Model } from "../../checker/model/model.js";
import type { Params } from "../../checker/model/params.js";
import { getRequestedParams } from "../../checker/model/requested-params.js";
import type { Action } from "../../checker/model/system.js";
import type { CheckResult, PropertyKind, PropertyResult, RunRecord, Trace } from "../../checker/results/result.js";
import { type Coroutine, runCoroutine, runWithWatchdog } from "../../checker/runtime/coroutine.js";
import type { ExecutionContext } from "../../checker/runtime/execution-context.js";
import { recordTrace } from "../../checker/trace/record.js";
import { executeSteps } from "../../checker/trace/validate-trace.js";
import { findMemoryModel } from "../../models/parts/memory/memory-models/registry.js";
import { formatAnswer } from "./answer.js";
import { gradeAnswer } from "./grade.js";
import { Grader } from "./grader.js";
import { printListing } from "./listing/pseudocode.js";
import { createListing } from "./listing/listing.js";

/** An action that an answer may name, and labels that its choices can have. */
export interface StepName {
  process: string;
  action: string;
  choices: string[];
}

/** The part of an exercise that students receive. */
export interface ExerciseStatement {
  /** "exercise-1" */
  name: string;
  /** The name of the source model. */
  algorithm: string;
  /** The file name for `listing`, which is a standalone model. */
  file: string;
  listing: string;
  /** The lines that the sheet prints for `listing`. */
  pseudocode?: string[];
  property: string;
  kind: PropertyKind;
  describe?: string;
  steps: StepName[];
  /** The system model: users, networks, fault budget, memory model, and the kind of a lock in ordinary code. */
  setting: {
    users: boolean;
    networks: string[];
    faults: string;
    memory?: string;
    code?: "threads" | "async";
    choosesInitialState?: boolean;
  };
}

/** The part of an exercise that only the teacher receives. */
export interface AnswerKey {
  /** The model and params that the listing was made from. */
  origin: RunRecord;
  shows?: string;
  /** The property holds, so `answer` and `trace` have no steps. */
  isCorrect?: boolean;
  explanation: string;
  /** The text of an answer file. */
  answer: string;
  trace: Trace;
}

export interface Exercise {
  task: ExerciseStatement;
  key: AnswerKey;
}

/** A violation from which an exercise can be generated or, with no steps, a property that holds. */
export interface Violation {
  readonly context: ExecutionContext;
  readonly model: Model;
  readonly params: Params;
  readonly result: CheckResult;
  readonly finding: PropertyResult;
  readonly shows?: string;
  readonly answer: string;
  readonly run: readonly Transition[];
  readonly interpreter: Interpreter;
}

const MAX_SOURCE_BYTES = 256 * 1024;
/** Choice labels are collected from the key's states, and from this many other states near them. */
const SAMPLED_STATES = 60;

export async function createViolation(
  model: Model,
  set: Params,
  result: CheckResult,
  finding: PropertyResult,
): Promise<Violation> {
  // The search may have set a param itself: the limit of an adaptive bound.
  const searchParams = Object.fromEntries(result.changedParams.map((name) => [name, result.params[name]]));
  const instance = createInstance(model, { params: { ...searchParams, ...set }, properties: [finding.property] });
  const { context, params } = instance;
  const { interpreter, names } = new Grader(instance);
  const { steps: laterSteps = [], loopStart: laterLoopStart = null, initialChoices } = finding.trace ?? {};
  const { initialization } = interpreter.system;
  const initialSteps =
    initialization && initialChoices
      ? [{ process: initialization.process, action: initialization.name, choices: initialChoices }]
      : [];
  const steps = [...initialSteps, ...laterSteps];
  const loopStart = laterLoopStart === null ? null : laterLoopStart + initialSteps.length;
  const run = (await runCoroutine(context, executeSteps(interpreter, steps))) as Transition[];
  const lines = runWithWatchdog(context, () => names.formatSteps(run));
  return { context, model, params, result, finding, answer: formatAnswer(lines, loopStart), run, interpreter };
}

/** The params that components request with `m.param`, with their values. */
function getComponentParams({ context, model, params }: Violation): ReturnType<typeof getRequestedParams> {
  return runWithWatchdog(context, () => getRequestedParams({ context, model, params }));
}

/** Lists every action that can fire, so that the list does not reveal the key. */
function* collectStepNames({ interpreter, run, result }: Violation): Coroutine<StepName[]> {
  const { actions } = interpreter.system;
  const labels = actions.map(() => new Set<string>());
  const enabledActions = new Set<Action>();
  const starts = [interpreter.initialState, ...run.map(({ next }) => next)];
  const getEdges = (state: State): [Transition, State][] =>
    interpreter
      .getTransitions(state)
      .filter(({ next }) => interpreter.findViolatedBound(next) === undefined)
      .map((step) => [step, step.next]);
  const sampleSize = starts.length + SAMPLED_STATES;
  for (const { node } of searchBreadthFirst(starts, getEdges, getStateKey).take(sampleSize)) {
    for (const { action, choices } of interpreter.getTransitions(node)) {
      enabledActions.add(action);
      for (const { label = "", count } of choices) if (count > 1 && label !== "") labels[action.index].add(label);
    }
    yield;
  }
  const neverFired = result.stopped ? [] : result.neverFired;
  return actions
    .filter((action) => !action.mayNeverFire || enabledActions.has(action))
    .filter(({ process, name }) => !neverFired.some((each) => each.process === process && each.action === name))
    .map(({ process, name, index }) => ({ process, action: name, choices: [...labels[index]].sort() }));
}

/**
 * Throws unless the standalone listing has the model's state count, transition count and verdicts, and accepts the key.
 */
async function verifyListing(
  task: ExerciseStatement,
  violation: Violation,
  loadModel: (path: string) => Promise<Model>,
  maxStates: number,
): Promise<void> {
  const directory = mkdtempSync(join(tmpdir(), "mutexcheck-"));
  const { property } = task;
  try {
    writeFileSync(join(directory, task.file), task.listing);
    const model = await loadModel(join(directory, task.file));
    const properties = violation.result.results.map((each) => each.property);
    const summarize = ({ states, transitions, results }: CheckResult): string =>
      JSON.stringify([states, transitions, results.map(({ verdict }) => verdict)]);
    const isEquivalent = summarize(await checkModel(model, { properties, maxStates })) === summarize(violation.result);
    if (isEquivalent && violation.finding.verdict === "holds") return;
    if (isEquivalent && (await gradeAnswer(model, violation.answer, { property })).outcome === "pass") return;
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    throw new UsageError("its listing does not run standalone, for example because it imports other files");
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
  throw new UsageError(
    "its listing behaves differently from the model, for example because the bug is in imported code",
  );
}

/** Throws a `UsageError` if `violation` is unsuitable. `maxStates` is the limit of the search that found it. */
export async function createExercise(
  violation: Violation,
  name: string,
  loadModel: (path: string) => Promise<Model>,
  maxStates: number,
): Promise<Exercise> {
  const { model, params, result, finding, shows, answer } = violation;
  const path = model.site()?.file;
  if (path === undefined) throw new UsageError("its source cannot be found");
  const text = readText(resolveSourcePath(path), MAX_SOURCE_BYTES);
  const { version, target, changedParams, annotations, sourceLines } = result;
  const componentParams = getComponentParams(violation);
  const changedNames = componentParams.filter(({ spec, value }) => value !== spec.default).map((param) => param.name);
  const networks = Object.entries(annotations).flatMap(([key, value]) =>
    key.startsWith("network:") ? [(value as { kind: string }).kind] : [],
  );
  const memory = findMemoryModel(componentParams.find((param) => param.name === "memory")?.value)?.name;
  const steps = await runCoroutine(violation.context, collectStepNames(violation));
  const { listing, lines } = printListing(
    createListing(text, name, params, changedNames),
    steps.map(({ action }) => action),
    memory !== "atomic" && params.fences !== false,
  );
  const task: ExerciseStatement = {
    name,
    algorithm: model.name,
    file: name + (extname(path).endsWith("ts") ? ".ts" : ".mjs"),
    listing,
    pseudocode: lines,
    property: finding.property,
    kind: finding.kind,
    // The description of a bound that holds would reveal the verdict.
    describe: violation.interpreter.system.properties[0].describe,
    steps,
    setting: {
      users: "users" in annotations,
      networks: [...new Set(networks)],
      faults: String(params.faults ?? 1),
      memory,
      ...(violation.interpreter.system.initialization && { choosesInitialState: true }),
      ...(model.bindToFile && { code: memory ? "threads" : "async" }),
    },
  };
  await verifyListing(task, violation, loadModel, maxStates);
  const origin = { version, model: model.name, target, params: result.params, changedParams, annotations, sourceLines };
  if (finding.trace)
    return { task, key: { origin, shows, explanation: finding.explanation ?? "", answer, trace: finding.trace } };
  const explanation = `The property holds in all ${result.states} reachable states. Grade the proof by hand.`;
  return {
    task,
    key: { origin, isCorrect: true, explanation, answer, trace: recordTrace(violation.interpreter, [], null) },
  };
}
