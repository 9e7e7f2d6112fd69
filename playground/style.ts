export const STYLE = String.raw`
:root { color-scheme: light dark; --border: light-dark(#c5cad3, #485063); --muted: light-dark(#5b6577, #a9b1c0);
  --accent: light-dark(#2455c3, #8fb3ff); --highlight: light-dark(#fff4d1, #4a4120); }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0; padding: 0.6rem 1rem; font: 15px/1.45 system-ui, sans-serif; display: flex; flex-direction: column; gap: 0.5rem;
  height: 100dvh; color: light-dark(#1d2433, #e6e9ef); background: light-dark(#fff, #14171e); overflow-wrap: anywhere; }
h1 { font-size: 1.15rem; margin: 0 0.5rem 0 0; }
h2 { font-size: 0.95rem; margin: 0.8rem 0 0.3rem; }
p { margin: 0.2rem 0; }
.row { display: flex; flex-wrap: wrap; gap: 0.4rem 0.6rem; align-items: center; }
#params { display: contents; }
label { color: var(--muted); white-space: nowrap; }
button, select, input { font: inherit; padding: 0.3rem 0.6rem; border: 1px solid var(--border); border-radius: 5px;
  color: light-dark(#1d2433, #e6e9ef); background: light-dark(#fff, #20242e); max-width: 100%; }
input { width: 4.5rem; }
button { cursor: pointer; }
button:disabled { opacity: 0.45; cursor: default; }
#check, #consent-accept { background: var(--accent); border-color: var(--accent); color: light-dark(#fff, #14171e); font-weight: 600; }
#consent { padding: 0.6rem; background: var(--highlight); border-radius: 6px; }
#status { color: var(--muted); min-height: 1.45em; }
#status.error { color: light-dark(#b42318, #ff9c92); }
main { flex: 1; min-height: 0; display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 1fr); gap: 0.75rem; }
#editor, #output { border: 1px solid var(--border); border-radius: 6px; min-height: 0; overflow: auto; }
.cm-editor { height: 100%; font-size: 13px; }
.cm-line[data-processes] { background: var(--highlight) !important; }
.cm-line[data-processes]::after { content: "◀ " attr(data-processes); margin-left: 1em; display: inline-block; font-weight: 700; color: var(--accent); }
#report { height: 100%; }
summary { color: var(--muted); cursor: pointer; }
ul { margin: 0.3rem 0; max-width: 70rem; }
#enabled button[data-line]::after { content: " · line " attr(data-line); color: var(--muted); }
iframe { display: block; width: 100%; height: 100%; border: 0; }
#manual { padding: 0.6rem; }
#judgment { padding: 0.5rem; border-left: 4px solid var(--border); margin: 0.6rem 0; white-space: pre-line; }
#judgment.counterexample { border-color: #12a05c; font-weight: 600; }
#enabled button, #steps, #variables { font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace; }
#steps, #variables { margin: 0; white-space: pre-wrap; }
#steps div { padding-left: 2em; text-indent: -2em; }
#steps small { color: var(--muted); }
.columns { display: grid; grid-template-columns: 3fr 2fr; gap: 0.75rem; }
@media (prefers-color-scheme: dark) { iframe { color-scheme: light; filter: invert(0.91) hue-rotate(180deg); } }
@media (max-width: 800px) {
  body { height: auto; padding: 0.5rem; }
  main { grid-template-columns: minmax(0, 1fr); }
  button, select, input { padding: 0.3rem 0.4rem; }
  .cm-editor { height: auto; max-height: 50dvh; font-size: 12px; }
  #status:empty { min-height: 0; }
  iframe { height: 90dvh; }
}
`;
