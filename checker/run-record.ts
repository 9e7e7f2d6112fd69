import { getHost } from "./host/host.js";
import type { Instance } from "./model/instance.js";
import { getParamSpec, toSavedParam } from "./model/params.js";
import type { System } from "./model/system.js";
import type { RunRecord, SourceLine, Trace } from "./results/result.js";
import { listExcerptLines } from "./results/source-excerpt.js";

const MAX_QUOTED_LENGTH = 300;

/** The text of the given lines and of their context. A file that no longer exists is left out. */
function quoteLines(sources: readonly (SourceLine | undefined)[]): Pick<RunRecord, "sourceLines" | "sourceExcerpts"> {
  const linesByFile = new Map<string, string[]>();
  const sourceLines: RunRecord["sourceLines"] = {};
  const sourceExcerpts: RunRecord["sourceLines"] = {};
  for (const { file, line } of sources.filter((source) => source !== undefined)) {
    const lines = linesByFile.getOrInsertComputed(file, () => getHost().readSourceLines(file));
    if (lines[line - 1] === undefined || sourceLines[file]?.[line] !== undefined) continue;
    (sourceLines[file] ??= {})[line] = lines[line - 1].trim().slice(0, MAX_QUOTED_LENGTH);
    for (const each of listExcerptLines(line, (number) => lines[number - 1]))
      (sourceExcerpts[file] ??= {})[each] = lines[each - 1].trimEnd().slice(0, MAX_QUOTED_LENGTH);
  }
  return { sourceLines, sourceExcerpts };
}

/** Creates the fields of a saved result that identify the run, with the text of each source line in `findings`. */
export function createRunRecord(
  { model, params }: Instance,
  system: System,
  findings: readonly { source?: SourceLine; trace?: Trace; witness?: Trace }[],
): RunRecord {
  const lines = findings.flatMap(({ source, trace, witness }) => [
    source,
    ...((trace ?? witness)?.steps ?? []).flatMap((step) => [
      step.source,
      ...step.events.map((event) => event.source as unknown as SourceLine | undefined),
    ]),
  ]);
  return {
    version: 1,
    model: model.name,
    target: getHost().toRelativeArgument(model.target),
    params: Object.fromEntries(
      Object.entries(params).map(([name, value]) => [name, getHost().toRelativeArgument(toSavedParam(value))]),
    ),
    changedParams: Object.keys(params).filter(
      (name) => !Object.hasOwn(model.params, name) || params[name] !== getParamSpec(name, model.params[name]).default,
    ),
    annotations: system.annotations,
    ...quoteLines(lines.filter((line) => typeof line?.file === "string")),
  };
}
