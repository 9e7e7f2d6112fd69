/** Information conveyed by color is also conveyed by text, a symbol or font weight. */
export const STYLE = String.raw`
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 1rem 1.25rem 3rem; max-width: 120rem; font: 15px/1.45 system-ui, sans-serif;
  color: #1d2433; background: #fff; overflow-wrap: anywhere; }
h1 { font-size: 1.35rem; line-height: 1.15; margin: 0.5rem 0 0.75rem; }
h1 small { font-size: 0.9rem; font-weight: 400; color: #5b6577; }
h2 { font-size: 1.15rem; margin: 0 0 0.4rem; }
h3, caption { font-size: 0.95rem; font-weight: 700; margin: 0.9rem 0 0.2rem; text-align: left; }
p, ul { margin: 0.3rem 0; max-width: 60rem; }
ul { padding-left: 1.3rem; }
a { color: inherit; }
code, .panel table, .steps, .effects { font: 13px/1.4 ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
caption { font-family: system-ui, sans-serif; }
table { border-collapse: collapse; }
th, td { padding: 0.2rem 0.9rem 0.2rem 0.4rem; text-align: left; vertical-align: top; border-bottom: 1px solid #e4e7ec; }
section { margin-top: 1.75rem; padding-top: 1rem; border-top: 2px solid #1d2433; }
summary { margin-top: 0.9rem; font-weight: 700; cursor: pointer; }
.scrollable { overflow-x: auto; overflow-wrap: normal; }
.verdicts { margin-bottom: 0.75rem; }
.verdicts tbody th { font-weight: 400; }
.verdict { white-space: nowrap; font-weight: 700; }
.success { color: #067647; }
.error { color: #b42318; }
.warning { color: #8a5300; }
.verdict.success::before { content: "✓ "; }
.verdict.error::before { content: "✗ "; }
.verdict.warning::before { content: "? "; }
.muted, .hint, .source, .step-counter { color: #5b6577; }
.stepper { display: flex; gap: 1.25rem; align-items: flex-start; margin-top: 1rem; }
figure { margin: 0; min-width: 0; flex: 0 1 auto; }
svg { display: block; }
.diagram { max-height: 82vh; overflow: auto; border: 1px solid #d0d5dd; border-radius: 6px; }
.lane-header { position: sticky; top: 0; z-index: 1; background: #fff; padding-top: 4px; width: max-content; }
.rows { position: relative; width: max-content; cursor: pointer; }
.cursor { position: absolute; left: 0; right: 0; border: 2px solid #1d2433; border-radius: 4px; pointer-events: none;
  will-change: top; }
.cursor:not([style]) { display: none; }
.legend { display: flex; flex-wrap: wrap; contain: inline-size; margin-top: 0.3rem; }
.panel { flex: 1 0 21rem; min-width: 0; max-width: 34rem; }
.controls { display: flex; gap: 0.35rem; align-items: center; }
.controls input { flex: 1; min-width: 3rem; }
button { font: inherit; padding: 0.4rem 0.6rem; border: 1px solid #667085; border-radius: 5px; background: #fff;
  color: inherit; white-space: nowrap; cursor: pointer; }
.current-step { margin-top: 0.5rem; min-height: 14.5rem; }
.current-step > * { display: block; margin: 0.15rem 0; }
.source { font-size: 12px; }
.code:not(:empty) { padding: 0.2rem 0; background: #f5f6f8; border-left: 3px solid #a9b1c0; font-size: 12px; overflow-x: auto; }
.code > * { display: block; white-space: pre; width: max-content; min-width: 100%; color: inherit; }
.code > mark { background: #fff4d1; font-weight: 700; }
.code > ::before { content: attr(data-line); display: inline-block; width: 4ch; margin-right: 1.5ch; text-align: right; color: #5b6577; }
.state { max-height: calc(82vh - 17.5rem); min-height: 8rem; overflow: auto; }
.state table { width: 100%; }
.state th { font-weight: 400; width: 40%; padding-left: 1.1rem; }
.changed { background: #fff4d1; }
.changed th, .changed .value, .changed mark { background: #ffd24d; color: inherit; text-decoration: underline; }
.steps [data-step] { cursor: pointer; }
.steps .current { background: #fff4d1; font-weight: 700; }
.item { font-weight: 700; }
.changed th::before { content: "▶"; position: relative; float: left; margin-left: -0.95rem; }
.item { display: inline-block; margin: 0 0.25rem 0.1rem 0; padding: 0 0.3rem; border: 1px solid #667085; border-radius: 3px; }
.value + .hint, .hint + .hint { margin-left: 0.6rem; }
.steps td:first-child { text-align: right; color: #5b6577; }
.steps .in-loop td:first-child { border-left: 3px solid #6941c6; }
.steps .annotation td { text-align: left; font-weight: 700; color: #6941c6; }
@media (max-width: 860px) {
  body { padding: 0.5rem 0.75rem 2rem; }
  .stepper { flex-direction: column; align-items: stretch; gap: 0.5rem; }
  .diagram { max-height: 42vh; }
  .panel { flex: none; max-width: none; }
  .current-step { min-height: 12rem; }
  .state { max-height: 30vh; }
}
@media (min-width: 521px) {
  .embedded .source, .embedded .code { display: none; }
  .embedded .current-step { min-height: 4.5rem; }
}
@media screen and (max-width: 520px) {
  .keys, .verdicts thead { display: none; }
  .verdicts tr { display: flex; flex-wrap: wrap; justify-content: space-between; }
  .verdicts tr > * { border: 0; }
  .verdicts tr > :last-child { width: 100%; padding-top: 0; font-size: 13px; border-bottom: 1px solid #e4e7ec; }
}
@media print {
  body { padding: 0; font-size: 10.5pt; }
  .panel, .cursor, .long figure, details:not([open]) { display: none; }
  .stepper, .diagram { display: block; max-height: none; overflow: visible; border: 0; }
  .lane-header, .rows { position: static; width: auto; zoom: 1 !important; }
  svg { max-width: 100%; height: auto; }
  .scrollable { overflow: visible; overflow-wrap: break-word; }
  .steps { font-size: 8.5pt; }
  figure, tr { break-inside: avoid; }
  h2, h3, summary { break-after: avoid; }
  summary { list-style: none; }
}
`;
