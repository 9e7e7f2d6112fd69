import type { CheckResult } from "../../checker/results/result.js";

/** The JSON of the parts of `result` that `replay` needs, which are small enough for a link. Undefined without a trace. */
export function serializeTraces(result: CheckResult): string | undefined {
  const results = result.results.flatMap(({ trace, ...finding }) => {
    if (!trace) return [];
    const steps = trace.steps.map(({ process, action, choices }) => ({ process, action, choices }));
    return { ...finding, trace: { steps, loopStart: trace.loopStart, initialChoices: trace.initialChoices } };
  });
  const recomputedFields = { annotations: {}, sourceLines: {}, sourceExcerpts: {} };
  return results.length > 0 ? JSON.stringify({ ...result, ...recomputedFields, results }) : undefined;
}
