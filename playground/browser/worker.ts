// Runs the checker and the reader's code. The page terminates this worker to stop either.
import * as api from "../../api.js";
import { installHost } from "../../checker/host/host.js";
import { buildSystem } from "../../checker/model/build.js";
import { createInstance } from "../../checker/model/instance.js";
import { getChoices, getParamSpec } from "../../checker/model/params.js";
import { getRequestedParams } from "../../checker/model/requested-params.js";
import { runWithWatchdog } from "../../checker/runtime/coroutine.js";
import { serializeTraces } from "./linked-traces.js";
import { createManualView } from "./manual-view.js";
import { MAX_LIST_LENGTH, MODEL_FILE, type Reply, type WorkerRequest, type Workspace } from "./protocol.js";
import { createSourceHost } from "./source-host.js";

/** A browser cannot measure memory, so this limit keeps a search from exhausting it. */
const MAX_STATES = 1_000_000;
/** A larger report would freeze a browser that displays it in the process of the page. */
const MAX_REPORT_LENGTH = 5_000_000;
const OPTIONAL_LOCK_PROPERTIES = ["first-come-first-served", "bounded-waiting", "independent-progress", "concurrency"];

// A page without cross-origin isolation cannot share memory between threads, and has no such global. The checker only
// models sharing, and the HTML standard keeps the constructor available in this way.
globalThis.SharedArrayBuffer ??= new WebAssembly.Memory({ shared: true, initial: 0, maximum: 0 }).buffer
  .constructor as SharedArrayBufferConstructor;

const sendReply: (reply: Reply) => void = postMessage.bind(globalThis);

function describeModel(model: api.Model, { params }: Workspace): Reply {
  const instance = createInstance(model, { params });
  const { properties, annotations } = runWithWatchdog(instance.context, () => buildSystem(instance));
  const declared = Object.entries(model.params).map(([name, spec]) => ({
    name,
    spec: getParamSpec(name, spec),
    value: instance.params[name],
  }));
  const requested = runWithWatchdog(instance.context, () => getRequestedParams(instance));
  const controls = [...requested, ...declared].map(({ name, spec, value }) => ({
    name,
    value: String(value),
    choices: getChoices(spec)?.map(String),
    describe: spec.describe,
  }));
  return {
    type: "model",
    params: [...new Map(controls.map((control) => [control.name, control])).values()],
    properties: [
      ...new Set([...properties.map(({ name }) => name), ...(annotations.users ? OPTIONAL_LOCK_PROPERTIES : [])]),
    ].slice(0, MAX_LIST_LENGTH),
  };
}

function summarizeResult({ results, states, stopped }: api.CheckResult): string {
  const getRank = ({ verdict }: api.PropertyResult): number =>
    verdict === "violated" ? 0 : verdict === "holds" ? 2 : 1;
  const sortedResults = results.toSorted((a, b) => getRank(a) - getRank(b));
  const verdicts = [...Map.groupBy(sortedResults, ({ verdict }) => verdict)].map(([verdict, group]) =>
    group.length === results.length && group.length > 1
      ? `All ${group.length} properties: ${verdict}.`
      : `${verdict}: ${group.map(({ property }) => property).join(", ")}.`,
  );
  return [`${states.toLocaleString("en")} states${stopped ? ` (${stopped.reason})` : ""}.`, ...verdicts].join(" ");
}

async function createCheckReply(result: api.CheckResult, summary: string): Promise<Reply> {
  const html = await api.render(result, "html");
  if (html.length > MAX_REPORT_LENGTH)
    return { type: "error", message: `The report is too large to display. ${summary}` };
  return { type: "checked", summary, html, traces: serializeTraces(result) };
}

/** The traces come from a link, so only the steps that are counterexamples in this model are shown. */
async function replayTraces(model: api.Model, traces: string): Promise<Reply> {
  const { result } = await api.replay(JSON.parse(traces) as api.CheckResult, model);
  const names = result.results.map(({ property }) => property);
  if (names.length === 0) return { type: "error", message: "The steps in the link violate no property. Press Check." };
  return createCheckReply(
    result as api.CheckResult,
    `The trace in the link violates ${names.join(", ")}. Press Check for a full search.`,
  );
}

async function runWorkspace(workspace: WorkerRequest): Promise<Reply> {
  const model = await api.loadModel(MODEL_FILE);
  sendReply(describeModel(model, workspace));
  if (workspace.mode === "manual") return { type: "stepped", view: await createManualView(model, workspace) };
  if (workspace.traces !== undefined) return replayTraces(model, workspace.traces);
  const result = await api.check(model, {
    params: workspace.params,
    properties: workspace.property ? [workspace.property] : undefined,
    // `maxStates` does not limit the memory of the symbolic engine.
    engine: "explicit",
    maxStates: MAX_STATES,
    onProgress: ({ states }) => sendReply({ type: "progress", states }),
  });
  return createCheckReply(result, summarizeResult(result));
}

// All requests to one worker have the same source.
addEventListener(
  "message",
  ({ data }: MessageEvent<WorkerRequest>) => installHost(createSourceHost(data, { ...api, __esModule: true })),
  { once: true },
);
addEventListener("message", ({ data }: MessageEvent<WorkerRequest>) => {
  runWorkspace(data).then(sendReply, (error: unknown) =>
    sendReply(
      error instanceof api.ModelError
        ? { type: "error", message: error.problem, line: error.source?.line }
        : { type: "error", message: error instanceof Error ? error.message : String(error) },
    ),
  );
});
