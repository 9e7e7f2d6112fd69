import type { SavedResult, Trace } from "../../checker/results/result.js";
import { createDiagram } from "../diagram/diagram.js";
import { FONT, type SvgFragment } from "../diagram/shapes.js";
import { escapeXml } from "../escape/xml.js";
import { type Finding, createReportModel, type ReportModel, type ReportOptions } from "../report-model.js";
import { createStepTable } from "../trace/step-table.js";
import type { Timeline } from "../trace/timeline.js";
import { createExcerpts, createFrames, createWatches } from "../html/frames.js";
import { formatScriptHash } from "../html/script-hash.js";
import { SCRIPT } from "../html/script.js";
import { STYLE } from "../html/style.js";

const MAX_LANES = 8;

/** A diagram taller than this many pixels does not fit a printed page, so only its step table is printed. */
const PAGE_HEIGHT = 900;

/** A Content Security Policy that blocks every request, and every script except `SCRIPT`. */
async function createSecurityPolicy(): Promise<string> {
  return `default-src 'none'; style-src 'unsafe-inline'; script-src ${await formatScriptHash(SCRIPT)}`;
}

const formatElements = (tag: string, texts: readonly string[], attributes = ""): string =>
  texts.map((text) => `<${tag}${attributes}>${escapeXml(text)}</${tag}>`).join("");

function formatSummary({ table }: ReportModel): string {
  const groups = Map.groupBy(table.rows, ({ cells }) => cells[1]);
  const counts = [...groups].map(([verdict, rows]) => `${verdict} (${rows.length})`);
  return `There is no trace to show. Results: ${counts.join(", ")}.`;
}

function formatVerdictTable({ table, findings }: ReportModel): string {
  const rows = table.rows.map(({ cells: [name, verdict, ...rest], severity }) => {
    const findingIndex = findings.findIndex(({ statements }) =>
      statements.some((statement) => statement.name === name),
    );
    const nameCell =
      findingIndex < 0 ? escapeXml(name) : `<a href="#finding-${findingIndex + 1}">${escapeXml(name)}</a>`;
    return `<tr><th scope="row">${nameCell}</th><td class="verdict ${severity}">${escapeXml(verdict)}</td>${formatElements("td", rest, ' class="muted"')}</tr>`;
  });
  return `<div class="scrollable"><table class="verdicts"><thead><tr>${formatElements("th", table.headers)}</tr></thead>
<tbody>${rows.join("\n")}</tbody></table></div>`;
}

function formatStepTable(trace: Trace): string {
  const { headers, rows } = createStepTable(trace, MAX_LANES);
  const body = rows.map((row) =>
    "annotation" in row
      ? `<tr class="annotation"><td colspan="${headers.length}">${escapeXml(row.annotation)}</td></tr>`
      : `<tr${row.isInLoop ? ' class="in-loop"' : ""} data-step="${row.stepNumber}">${formatElements("td", [String(row.stepNumber), ...row.cells, row.effects.join(", ")])}</tr>`,
  );
  return `<details><summary>The steps as a table</summary><div class="scrollable"><table class="steps">
<thead><tr>${formatElements("th", headers)}</tr></thead><tbody>${body.join("\n")}</tbody></table></div></details>`;
}

const formatSvg = ({ content, width, height }: SvgFragment): string =>
  `<svg width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" ${FONT}>${content}</svg>`;

function formatStepper(result: SavedResult, finding: Finding & { timeline: Timeline }): string {
  const { timeline } = finding;
  const { header, body, legend, layout } = createDiagram(finding);
  const data = {
    frames: createFrames(timeline, layout),
    excerpts: createExcerpts(timeline, result),
    watches: createWatches(timeline),
    loopStart: timeline.trace.loopStart,
    lanesWidth: layout.captionX,
  };
  return `<div class="stepper${body.height > PAGE_HEIGHT ? " long" : ""}">
<figure><div class="diagram" tabindex="0" role="img" aria-label="Space-time diagram. The table below has the same steps.">
<div class="lane-header">${formatSvg(header)}</div><div class="rows">${formatSvg(body)}<div class="cursor"></div></div></div>
<div class="legend">${legend.map(formatSvg).join("")}</div></figure>
<div class="panel" hidden>
<div class="controls"><button name="first">First</button><button name="back">← Back</button>
<button name="next">Next →</button><button name="last">Last</button>
<input type="range" min="0" max="${timeline.trace.steps.length}" value="0" aria-label="Step" autocomplete="off"></div>
<p class="keys muted">Keys: ← → Home End. Shift with ← → scrolls the diagram.</p>
<div class="current-step" aria-live="polite"><span class="step-counter"></span><b class="title"></b><span class="effects"></span>
<span class="source"></span><code class="code" aria-live="off"></code></div>
<div class="state"><table class="queues" hidden><caption>Queues and channels, oldest first</caption><tbody></tbody></table>
<table class="variables" hidden><caption>State</caption><tbody></tbody></table></div>
</div>
<script type="application/json">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
</div>`;
}

function formatFinding(result: SavedResult, finding: Finding, findingNumber: number): string {
  const { statements, timeline, sections, notes, reproduceCommand } = finding;
  const elements = [
    formatElements("h2", [statements.map(({ name }) => name).join(", ")]),
    ...statements.map(
      ({ summary, text, severity }) => `<p><b class="${severity}">${escapeXml(summary)}</b> ${escapeXml(text)}</p>`,
    ),
    ...sections.map(
      ({ heading, lines }) => `${formatElements("h3", [heading])}<ul>${formatElements("li", lines)}</ul>`,
    ),
  ];
  if (timeline)
    elements.push(
      formatStepper(result, { ...finding, timeline }),
      formatStepTable(timeline.trace),
      `<p class="muted">${escapeXml([...notes, "To reproduce:"].join(" "))} ${formatElements("code", [reproduceCommand])}</p>`,
    );
  return `<section id="finding-${findingNumber}">\n${elements.join("\n")}\n</section>`;
}

/** Renders a self-contained page with the verdicts and an interactive view of each trace. */
export async function renderHtml(result: SavedResult, options: ReportOptions = {}): Promise<string> {
  const report = createReportModel(result, options);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${await createSecurityPolicy()}">
${formatElements("title", [report.title])}
<style>${STYLE}</style>
</head>
<body>
<h1>${escapeXml(result.model)}<small>${escapeXml(report.title.slice(result.model.length))}</small></h1>
${report.findings.length === 0 ? formatElements("p", [formatSummary(report)]) : ""}
${formatVerdictTable(report)}
${formatElements("p", [...report.coverage, ...report.legend])}${formatElements("p", report.warnings, ' class="warning"')}
${report.findings.map((finding, i) => formatFinding(result, finding, i + 1)).join("\n")}
<script>${SCRIPT}</script>
</body>
</html>
`;
}
