import type { StateGraph } from "../../checker/drawable-graph.js";
import { formatJson } from "../../checker/model/json.js";
import type { Json, SavedResult, Variable } from "../../checker/results/result.js";
import { formatList, formatTitle } from "../format.js";
import {
  createReportModel,
  findPrimaryFinding,
  formatNoTraceLines,
  formatStatement,
  type ReportOptions,
} from "../report-model.js";
import { escapeControlCharacters, wrapItems, wrapText } from "../terminal.js";
import { formatShortStepName, formatStepEffects, formatTraceEnding, hasLoop } from "../trace/format-trace.js";
import type { Timeline } from "../trace/timeline.js";

const VIOLATION_ATTRIBUTES = 'color="#b42318", fillcolor="#fde3e0", penwidth=2';
const LOOP_ATTRIBUTES = 'color="#6941c6", penwidth=2';

/** Formats `lines` as one left-aligned label. Graphviz limits a quoted string to 16 KB, so chunks are concatenated. */
function formatLabel(lines: readonly string[]): string {
  const escapeDot = (text: string): string => text.replace(/[\\"]/g, "\\$&").replaceAll("&", "&amp;");
  const chunks = lines.flatMap((line) => escapeControlCharacters(line).match(/.{1,200}/gu) ?? []);
  return `label=${chunks.map((chunk) => `"${escapeDot(chunk)}\\l"`).join(" + ") || '""'}`;
}

function formatDigraph(caption: readonly string[], body: readonly string[]): string {
  const defaults = [
    `graph [${formatLabel(caption.flatMap((text) => wrapText(text, 80)))}, labelloc=t, labeljust=l, fontname=Helvetica, ranksep=0.25]`,
    'node [shape=box, style="rounded,filled", fillcolor="#f6f7f9", color="#667085", fontname=Helvetica, fontsize=10]',
    'edge [color="#667085", fontname=Helvetica, fontsize=10]',
  ];
  return `digraph {\n${[...defaults, ...body].map((statement) => `  ${statement};\n`).join("")}}\n`;
}

/**
 * Returns a function that formats a state with one line per process. Variables that are constant in `states` are
 * omitted.
 */
function createStateFormatter(
  variables: readonly Variable[],
  states: readonly Json[][],
): (state: readonly Json[]) => string[] {
  const varyingIndices = [...variables.keys()].filter((i) => {
    const initial = JSON.stringify(states[0][i]);
    return states.some((state) => JSON.stringify(state[i]) !== initial);
  });
  const indicesByOwner = Map.groupBy(varyingIndices, (i) => variables[i].process);
  return (state) =>
    [...indicesByOwner].flatMap(([owner, indices]) => {
      const items = indices.map((i) => `${variables[i].name} = ${formatJson(state[i])}`);
      return wrapItems(items, 70).map((line, k) =>
        k > 0 ? `    ${line}` : owner === null ? line : `${owner}: ${line}`,
      );
    });
}

function formatTraceStatements({ trace, states }: Timeline, isViolation: boolean): string[] {
  const { steps, loopStart } = trace;
  const formatState = createStateFormatter(trace.variables, states);
  const isLasso = hasLoop(trace);
  const nodes = (isLasso ? states.slice(0, -1) : states).map((state, time) => {
    const isEnd = time === steps.length;
    const attributes =
      isEnd && isViolation ? [VIOLATION_ATTRIBUTES] : time >= (loopStart ?? Infinity) ? [LOOP_ATTRIBUTES] : [];
    const loopNote = time === loopStart ? [`(${formatTraceEnding(trace)})`] : [];
    return `"s${time}" [${[formatLabel([...formatState(state), ...loopNote]), ...attributes].join(", ")}]`;
  });
  const edges = steps.map((step, stepIndex) => {
    const closesLoop = isLasso && stepIndex === steps.length - 1;
    const attributes = [
      ...(stepIndex >= (loopStart ?? Infinity) ? [LOOP_ATTRIBUTES] : []),
      ...(closesLoop ? ["constraint=false"] : []),
    ];
    const texts = [
      `${stepIndex + 1}. ${step.process}: ${formatShortStepName(step)}`,
      ...wrapItems(formatStepEffects(trace, step), 50),
    ];
    const label = formatLabel(texts.map((text) => `  ${text}`));
    return `"s${stepIndex}" -> "s${closesLoop ? loopStart : stepIndex + 1}" [${[label, ...attributes].join(", ")}]`;
  });
  return [...nodes, ...edges];
}

/** Renders one trace as a chain of states. In a lasso, the last edge returns to the start of the loop. */
export function renderDot(result: SavedResult, options: ReportOptions = {}): string {
  const report = createReportModel(result, options);
  const finding = findPrimaryFinding(report);
  if (!finding) return formatDigraph([report.title], [`"none" [${formatLabel(formatNoTraceLines(report))}]`]);
  const { statements, timeline } = finding;
  return formatDigraph(
    [report.title, ...statements.map(formatStatement), ...report.legend],
    formatTraceStatements(timeline, statements[0].severity === "error"),
  );
}

/** Renders the full state graph of a small model. An initial state has a double border. */
export function renderGraph(graph: StateGraph): string {
  const values = graph.states.map(({ variables }) => variables.map(({ value }) => value));
  const formatState = createStateFormatter(graph.states[0].variables, values);
  const formatAttributes = (texts: string[], violatedProperties: string[]): string =>
    violatedProperties.length > 0
      ? `${formatLabel([...texts, `violates ${formatList(violatedProperties)}`])}, ${VIOLATION_ATTRIBUTES}`
      : formatLabel(texts);
  const nodes = graph.states.map(
    ({ breaks, isInitial }, id) =>
      `"s${id}" [${formatAttributes(formatState(values[id]), breaks)}${isInitial ? ", peripheries=2" : ""}]`,
  );
  const edges = graph.steps.map(
    ({ from, to, process, action, breaks }) =>
      `"s${from}" -> "${to === null ? "pruned" : `s${to}`}" [${formatAttributes([` ${process}: ${action}`], breaks)}]`,
  );
  const prunedNodes = graph.steps.some(({ to }) => to === null)
    ? [`"pruned" [${formatLabel(["pruned by a bound"])}, style=dashed]`]
    : [];
  return formatDigraph([formatTitle(graph)], [...nodes, ...prunedNodes, ...new Set(edges)]);
}
