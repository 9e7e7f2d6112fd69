import * as v from "valibot";
import { UsageError } from "../errors.js";
import type { Json, SavedResult, Trace } from "./result.js";
import { replaceAt, getValueAt } from "../trace/states.js";

const VERSION = 1;
const MAX_DEPTH = 200;

const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const strings = v.array(v.string());

/** A tagged value must have the shape of its tag, or a report would throw on it. */
function isJson(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return true;
  if (depth > MAX_DEPTH) return false;
  const items = Object.values(value);
  const isPairs = (list: unknown): boolean =>
    Array.isArray(list) && list.every((pair) => Array.isArray(pair) && pair.length === 2);
  if ("#set" in value && !Array.isArray(value["#set"])) return false;
  if ("#number" in value && typeof value["#number"] !== "string") return false;
  if (("#map" in value && !isPairs(value["#map"])) || ("#object" in value && !isPairs(value["#object"]))) return false;
  return items.every((item) => isJson(item, depth + 1));
}

const json = v.custom<Json>((value) => value !== undefined && isJson(value), "Expected a state value");
const source = v.optional(v.object({ file: v.string(), line: count }));

const change = {
  variable: count,
  path: v.pipe(v.array(v.union([v.string(), count])), v.maxLength(MAX_DEPTH)),
  value: json,
};

const step = v.looseObject({
  process: v.string(),
  action: v.string(),
  choices: v.array(count),
  labels: strings,
  events: v.array(v.objectWithRest({ type: v.string() }, json)),
  changes: v.array(v.object(change)),
  source,
});

/** Returns whether every change has an existing path and a valid state value. */
function areChangesValid({ steps, variables }: Trace): boolean {
  let state = variables.map(({ value }) => value);
  for (const { variable, path, value } of steps.flatMap(({ changes }) => changes)) {
    const entersTaggedValue = path.some((key) => String(key).startsWith("#"));
    if (entersTaggedValue || getValueAt(state, [variable, ...path]) === undefined || !isJson(value, path.length))
      return false;
    state = replaceAt(state, [variable, ...path], value);
  }
  return true;
}

function isConsistent(trace: Trace): boolean {
  const { steps, loopStart, processes, variables, fairness = [], waiting, blocked = [] } = trace;
  const causes = blocked.flatMap(({ by }) => by);
  const stepIndices = [loopStart, waiting?.since, ...fairness.map(({ at }) => at)];
  return (
    stepIndices.every((index) => (index ?? 0) <= steps.length) &&
    steps.every(({ process }) => processes.includes(process)) &&
    causes.every(({ variable, setAt = -1 }) => variable < variables.length && setAt < steps.length) &&
    areChangesValid(trace)
  );
}

const traceSchema = v.pipe(
  v.looseObject({
    steps: v.array(step),
    loopStart: v.nullable(count),
    processes: strings,
    initialChoices: v.optional(v.array(count)),
    deadlocked: v.optional(strings),
    variables: v.array(v.looseObject({ process: v.nullable(v.string()), name: v.string(), value: json })),
    fairness: v.optional(
      v.array(
        v.object({
          process: v.string(),
          task: v.string(),
          fairness: v.picklist(["weak", "strong", "none"]),
          because: v.picklist(["steps", "disabled", "optional"]),
          at: v.optional(count),
        }),
      ),
    ),
    waiting: v.optional(v.object({ subject: v.optional(v.string()), since: count })),
    blocked: v.optional(
      v.array(
        v.object({
          process: v.string(),
          action: v.string(),
          spins: v.optional(v.boolean()),
          by: v.array(v.object({ ...change, setAt: v.optional(count) })),
        }),
      ),
    ),
  }),
  v.check((trace) => isConsistent(trace), "The trace refers to a step, process or variable that does not exist"),
);

const propertyEntries = {
  property: v.string(),
  kind: v.picklist(["invariant", "reachable", "step", "leadsTo", "deadlock"]),
  verdict: v.picklist(["holds", "not-found", "violated", "bounded", "inconclusive"]),
  describe: v.optional(v.string()),
  explanation: v.optional(v.string()),
  almostSurely: v.optional(v.boolean()),
  waitingBound: v.optional(v.number()),
  vacuity: v.optional(
    v.object({
      reason: v.picklist(["false-premise", "no-obligation", "reads-no-state", "never-applies"]),
      subjects: v.optional(strings),
      premiseProperty: v.optional(v.string()),
      explanation: v.string(),
    }),
  ),
  trace: v.optional(traceSchema),
  witness: v.optional(traceSchema),
  source,
};

const runEntries = {
  version: v.literal(VERSION),
  model: v.string(),
  target: v.optional(v.string()),
  params: v.record(v.string(), v.union([v.number(), v.string(), v.boolean()])),
  changedParams: strings,
  annotations: v.record(v.string(), json),
  sourceLines: v.record(v.string(), v.record(v.string(), v.string())),
  sourceExcerpts: v.optional(v.record(v.string(), v.record(v.string(), v.string()))),
  states: count,
  stopped: v.optional(
    v.object({ limit: v.picklist(["states", "memory", "time", "interrupt", "size"]), reason: v.string() }),
  ),
  cutBy: strings,
};

const warningEntries = {
  neverFired: v.array(v.object({ process: v.string(), action: v.string() })),
  warnings: strings,
};

const measuredValue = v.union([v.number(), v.literal("unbounded")]);

const SCHEMAS: Record<SavedResult["command"], v.GenericSchema<unknown, SavedResult>> = {
  check: v.looseObject({
    ...runEntries,
    ...warningEntries,
    command: v.literal("check"),
    engine: v.optional(v.picklist(["explicit", "symbolic"])),
    symmetry: v.optional(v.object({ processes: v.array(strings), storedStates: count })),
    proofStates: v.optional(count),
    exactStates: v.optional(v.pipe(v.string(), v.digits(), v.maxLength(100_000))),
    transitions: count,
    depth: count,
    results: v.array(v.looseObject(propertyEntries)),
  }),
  fuzz: v.looseObject({
    ...runEntries,
    ...warningEntries,
    command: v.literal("fuzz"),
    seed: v.number(),
    asked: v.optional(v.object({ runs: v.optional(count), properties: v.optional(strings) })),
    runs: count,
    steps: count,
    statesEstimated: v.optional(v.boolean()),
    results: v.array(
      v.looseObject({
        ...propertyEntries,
        shrunk: v.optional(v.object({ from: count, to: count })),
        smallerN: v.optional(count),
        strategy: v.optional(v.string()),
      }),
    ),
  }),
  measure: v.looseObject({
    ...runEntries,
    command: v.literal("measure"),
    transitions: count,
    timing: v.object({ step: v.number(), delay: v.number(), critical: v.number() }),
    measures: v.record(v.string(), measuredValue),
    details: v.array(
      v.looseObject({
        measure: v.string(),
        describe: v.string(),
        value: v.optional(measuredValue),
        explanation: v.optional(v.string()),
        formula: v.optional(
          v.object({ text: v.string(), value: v.optional(v.number()), note: v.optional(v.string()) }),
        ),
        trace: v.optional(traceSchema),
      }),
    ),
  }),
};

/** Parses a saved result with the schema of the command that produced it. Errors report `file`. */
export function parseResult(text: string, file: string): SavedResult {
  let data: { version?: unknown; command?: unknown } | null;
  try {
    data = JSON.parse(text) as typeof data;
  } catch (error) {
    throw new UsageError(`${file} is not valid JSON: ${(error as Error).message}`);
  }
  if (typeof data?.version === "number" && data.version > VERSION)
    throw new UsageError(
      `${file} has format version ${data.version}, and this mutexcheck reads up to ${VERSION}. Upgrade it.`,
    );
  if (typeof data?.command !== "string" || !Object.hasOwn(SCHEMAS, data.command))
    throw new UsageError(`${file} is not a result that mutexcheck saved. Make one with --out FILE.json.`);
  const parsed = v.safeParse(SCHEMAS[data.command as SavedResult["command"]], data, { abortEarly: true });
  const createInvalidError = (path: string, message: string) =>
    new UsageError(`${file} is invalid at ${path}. ${message}.`);
  if (!parsed.success)
    throw createInvalidError(v.getDotPath(parsed.issues[0]) ?? "the top level", parsed.issues[0].message);
  const { params, changedParams } = parsed.output;
  if (changedParams.every((name) => Object.hasOwn(params, name))) return parsed.output;
  throw createInvalidError("changedParams", "It lists a param that is not in params");
}
