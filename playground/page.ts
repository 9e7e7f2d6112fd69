import { escapeXml } from "../reports/escape/xml.js";
import { formatScriptHash } from "../reports/html/script-hash.js";
import { SCRIPT } from "../reports/html/script.js";
import type { PlaygroundConfig } from "./config.js";
import { RELAY_SCRIPT } from "./relay-script.js";
import { STYLE } from "./style.js";

/** The bundles of `browser/app.ts` and `browser/worker.ts`, and Babel. */
export interface PlaygroundScripts {
  readonly app: string;
  readonly worker: string;
  readonly compiler: string;
}

const formatData = (id: string, data: unknown): string =>
  `<script type="application/json" id="${id}">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>`;

/** Renders the playground as one file. Its frames and its worker inherit its policy, which blocks every request. */
export async function renderPlayground(
  config: PlaygroundConfig,
  { app, worker, compiler }: PlaygroundScripts,
): Promise<string> {
  const script = app.replace(/<(?=!--|\/?script)/gi, "\\x3c");
  const hashes = await Promise.all([script, SCRIPT, RELAY_SCRIPT].map(formatScriptHash));
  const policy = `default-src 'none'; style-src 'unsafe-inline'; img-src data:; worker-src data:; base-uri 'none'; form-action 'none'; script-src 'unsafe-eval' ${hashes.join(" ")}`;
  const isSheet = config.exercises !== undefined;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>${escapeXml(config.title)}</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
</head>
<body>
<header class="row"><h1>${escapeXml(config.title)}</h1>
<select id="model" aria-label="${isSheet ? "Exercise" : "Model"}"></select>
${isSheet ? "" : '<button id="check" title="Ctrl+Enter">Check</button><button id="schedule">Schedule by hand</button><button id="share">Copy link</button>'}
<button id="stop" disabled>Stop</button></header>
<div id="consent" class="row" role="alert" hidden><span>This link contains code, which has not run. If you run it, it replaces your saved work.</span>
<button id="consent-accept">Run it</button><button id="consent-decline">Back to my work</button></div>
<div class="row"${isSheet ? " hidden" : ""}><label>property <select id="property"></select></label><span id="params"></span><button id="reset-params">Defaults</button></div>
<p id="statement" hidden></p>
${config.notes ? `<details><summary>How to read a listing</summary><ul>${config.notes.map((note) => `<li>${escapeXml(note)}</li>`).join("")}</ul></details>` : ""}
<p id="status" role="status"></p>
<main><div id="editor"></div>
<div id="output"><div id="report" hidden></div>
<div id="manual" hidden>
<div class="row"><button id="undo">Undo</button><button id="restart">Restart</button>
<button id="loop">Start the loop here</button><button id="save">Save answer</button></div>
<p id="judgment" role="status"></p>
<h2>Enabled steps</h2><div id="enabled" class="row"></div>
<div class="columns"><div><h2>Your steps</h2><pre id="steps"></pre></div><div><h2>State</h2><pre id="variables"></pre></div></div>
</div></div></main>
${formatData("config", config)}
${formatData("worker-script", worker)}
${formatData("compiler-script", compiler)}
<script>${script}</script>
</body>
</html>
`;
}
