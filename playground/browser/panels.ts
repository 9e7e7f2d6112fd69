import type { ManualView, ParamControl, TracePosition } from "./protocol.js";

export const getElement = <T extends HTMLElement = HTMLButtonElement>(id: string): T =>
  document.getElementById(id) as T;

function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), properties);
}

export function showStatus(text: string, isError = false): void {
  Object.assign(getElement("status"), { textContent: text, className: isError ? "error" : "" });
}

export function showParams(controls: readonly ParamControl[], onChange: (name: string, value: string) => void): void {
  const focusedId = document.activeElement?.id;
  const labels = controls.map(({ name, value, choices, describe = "" }) => {
    const field = createElement(choices ? "select" : "input", { id: `param-${name}` });
    field.append(...(choices ?? []).map((choice) => new Option(choice)));
    field.value = value;
    field.onchange = () => onChange(name, field.value);
    const label = createElement("label", { title: describe });
    label.append(`${name} `, field);
    return label;
  });
  getElement("params").replaceChildren(...labels);
  if (focusedId?.startsWith("param-")) getElement(focusedId)?.focus();
}

/** The report comes from the worker, so it is displayed in a sandbox. Without `html`, removes it. */
export function showReport(html?: string, position?: TracePosition): void {
  const frame = createElement("iframe", { title: "Verdicts and traces" });
  frame.sandbox.add("allow-scripts");
  frame.onload = () => frame.contentWindow!.postMessage(position ?? {}, "*");
  frame.srcdoc = html ?? "";
  getElement("report").replaceChildren(...(html === undefined ? [] : [frame]));
  getElement("report").hidden = html === undefined;
}

export function showManualView(view: ManualView, lines: readonly string[], onStep: (step: string) => void): void {
  const container = getElement("enabled");
  const focusIndex = [...container.children].indexOf(document.activeElement!);
  const buttons = view.enabled.map(({ name, line }) => {
    const button = createElement("button", { textContent: name, onclick: () => onStep(name) });
    if (line !== undefined) button.dataset.line = String(line);
    return button;
  });
  container.replaceChildren(...(buttons.length > 0 ? buttons : ["None."]));
  if (focusIndex >= 0) (buttons[focusIndex] ?? buttons.at(-1) ?? getElement("undo")).focus();
  let stepCount = 0;
  const rows = lines.map((line) => {
    if (line === "loop") return createElement("div", { textContent: line });
    const row = createElement("div", { textContent: `${++stepCount}. ${line} ` });
    row.append(createElement("small", { textContent: view.stepEffects[stepCount - 1] }));
    return row;
  });
  getElement("steps").replaceChildren(...rows);
  getElement("variables").textContent = view.variables.join("\n");
  Object.assign(getElement("judgment"), {
    textContent: view.judgment,
    className: view.isCounterexample ? "counterexample" : "",
  });
}

export function downloadText(fileName: string, text: string): void {
  createElement("a", { download: fileName, href: `data:text/plain;charset=utf-8,${encodeURIComponent(text)}` }).click();
}
