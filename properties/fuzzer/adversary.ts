import type { Arbitrary } from "fast-check";
import { Interpreter, type State } from "../../checker/interpreter.js";
import type { Instance } from "../../checker/model/instance.js";
import type { System } from "../../checker/model/system.js";
import { copyValue, type Fields } from "../../checker/model/values.js";
import type { Trace } from "../../checker/results/result.js";
import { RuleEvaluator } from "../../checker/rules/rule-evaluator.js";
import { type Coroutine, runSlice, runWithWatchdog } from "../../checker/runtime/coroutine.js";
import type { ExecutionContext } from "../../checker/runtime/execution-context.js";
import { prepareRestart } from "../../checker/runtime/restart.js";
import { recordTrace } from "../../checker/trace/record.js";
import { describeRejection, executeSteps } from "../../checker/trace/validate-trace.js";
import { createScheduleArbitrary, type ScheduleOptions } from "./arbitraries.js";
import { ScheduleExecutor } from "./schedule-executor.js";
import { ActionMetadata, type Schedule } from "./schedule.js";
import { Simulator } from "./simulator.js";

/** A state, with the variable names that traces use. */
export interface Snapshot {
  shared: Fields;
  /** By process. */
  local: Record<string, Fields>;
}

export interface Execution {
  /** The steps, in the trace format of `check`. */
  trace: Trace;
  /** The initial state, and the state after each step. */
  states: Snapshot[];
}

/** Schedules for one model, for use in your own fast-check properties. */
export interface Adversary {
  /** Default `maxLength`: 200. */
  schedules(options?: ScheduleOptions): Arbitrary<Schedule>;
  /** Executes a schedule. Equal schedules give equal executions. */
  run(schedule: Schedule): Execution;
}

const DEFAULT_MAX_LENGTH = 200;
/** The simulator is rebuilt after this cost, to limit the size of its caches. */
const MAX_SIMULATOR_COST = 5_000_000;

/** Runs `coroutine` synchronously to completion, in slices under the watchdog. */
function runAllSlices<T>(context: ExecutionContext, coroutine: Coroutine<T>): T {
  for (;;) {
    const step = runSlice(context, coroutine);
    if (step.done) return step.value;
  }
}

function createSnapshot({ roots, processes, initialization }: System, state: State): Snapshot {
  const names = processes.filter((name) => name !== initialization?.process);
  const result: Snapshot = { shared: {}, local: Object.fromEntries(names.map((name) => [name, {}])) };
  roots.forEach(({ process, prefix, isInternal }, i) => {
    if (isInternal) return;
    const fields = process === null ? result.shared : result.local[process];
    for (const [name, value] of Object.entries(state[i])) fields[prefix + name] = copyValue(value, name);
  });
  return result;
}

export function createAdversary(instance: Instance): Adversary {
  const interpreter = runWithWatchdog(instance.context, () => new Interpreter(instance));
  const { initialization } = interpreter.system;
  const initialStepCount = initialization ? 1 : 0;
  const metadata = new ActionMetadata(interpreter.system);
  let cachedExecutor: ScheduleExecutor | undefined;

  function* executeSchedule(schedule: Schedule): Coroutine<Execution> {
    // The executor is reused only if the run does not throw.
    const executor = cachedExecutor ?? new ScheduleExecutor(new Simulator(new RuleEvaluator(instance)), metadata);
    const { simulator } = executor;
    cachedExecutor = undefined;
    yield* executor.runSchedule({ ...schedule, length: schedule.length + initialStepCount }, { onState: () => false });
    const run = yield* executeSteps(interpreter, simulator.toNamedSteps(simulator.getSteps()));
    if ("reason" in run)
      throw new Error(`The schedule failed to replay, so the model has hidden state. ${describeRejection(run)}`);
    if (simulator.cost < MAX_SIMULATOR_COST) cachedExecutor = executor;
    const states = [interpreter.initialState, ...run.map(({ next }) => next)].slice(initialStepCount);
    return {
      trace: recordTrace(interpreter, run, null),
      states: states.map((state) => createSnapshot(interpreter.system, state)),
    };
  }

  return {
    schedules: (options) =>
      createScheduleArbitrary(metadata, { ...options, maxLength: options?.maxLength ?? DEFAULT_MAX_LENGTH }),
    run(schedule) {
      for (;;) {
        try {
          return runAllSlices(instance.context, executeSchedule(schedule));
        } catch (error) {
          prepareRestart(instance.context, error);
        }
      }
    },
  };
}
