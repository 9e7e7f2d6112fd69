import { DEFAULT_MODEL, type PlaygroundConfig } from "../config.js";
import { CheckerClient, type WorkerScripts } from "./checker-client.js";
import { Editor } from "./editor.js";
import { downloadText, getElement, showManualView, showParams, showReport, showStatus } from "./panels.js";
import type { ProcessLines, Reply, TracePosition, Workspace } from "./protocol.js";
import { decodeFragment, encodeFragment, loadWorkspace, saveWorkspace } from "./workspace-store.js";

/** Connects the controls, the editor and the worker to one workspace. */
export class Playground {
  private workspace!: Workspace;
  /** The workspace came from a link. It is neither run nor saved until the reader agrees. */
  private needsConsent = false;
  /** The text of the answer for the current steps, once the worker has executed them. */
  private answer?: string;
  /** What a link carries of the displayed report. */
  private report: Pick<Workspace, "traces" | "position"> = {};
  private readonly editor: Editor;
  private readonly client: CheckerClient;

  constructor(
    private readonly config: PlaygroundConfig,
    scripts: WorkerScripts,
  ) {
    this.client = new CheckerClient(scripts, (reply) => this.handleReply(reply));
    this.editor = new Editor(getElement("editor"), Boolean(config.exercises), (source) => this.handleEdit(source));
    getElement("model").append(
      ...(config.exercises?.map(({ name, heading }) => new Option(heading, name)) ??
        Object.keys(config.catalog).map((name) => new Option(name))),
    );
    this.addListeners();
  }

  /** Opens the workspace of the link, or else the saved one. */
  async start(): Promise<void> {
    const fragment = this.config.exercises ? "" : location.hash.slice(1);
    const linked = fragment ? await decodeFragment(fragment).catch(() => undefined) : undefined;
    this.needsConsent = linked !== undefined;
    if (linked) linked.isRunning = false;
    this.open(linked ?? this.getSavedWorkspace(this.config.exercises?.[0].name));
    if (fragment && !linked)
      Object.assign(getElement("statement"), {
        hidden: false,
        textContent: "The link is incomplete, so it was not opened.",
      });
  }

  /** Each exercise has its own entry. Its source is in the key, since all sheets on one host share their storage. */
  private getStorageKey(name?: string): string {
    return `mutexcheck:${this.config.exercises?.find((exercise) => exercise.name === name)?.source ?? "playground"}`;
  }

  private getSavedWorkspace(name = DEFAULT_MODEL): Workspace {
    return loadWorkspace(this.getStorageKey(name)) ?? this.createWorkspace(name);
  }

  private createWorkspace(name: string): Workspace {
    const exercise = this.config.exercises?.find((each) => each.name === name);
    const source = exercise?.source ?? this.config.catalog[name];
    return {
      name,
      source,
      params: {},
      property: exercise?.property ?? "",
      mode: exercise ? "manual" : "check",
      lines: [],
    };
  }

  private open(workspace: Workspace): void {
    this.workspace = workspace;
    const { statement, printedLines } = this.config.exercises?.find(({ name }) => name === workspace.name) ?? {};
    Object.assign(getElement("statement"), { textContent: statement, hidden: !statement });
    getElement("model").value = workspace.name;
    getElement("params").replaceChildren();
    this.editor.setSource(printedLines?.join("\n") ?? workspace.source);
    if (!workspace.isRunning || printedLines) return this.run();
    showParams(
      Object.entries(workspace.params).map(([name, value]) => ({ name, value })),
      (name, value) => this.setParam(name, value),
    );
    getElement("consent").hidden = true;
    this.clearResults("The last run did not finish, so it was not repeated. Press Check to run it again.");
  }

  private save(): void {
    const workspace = { ...this.workspace, traces: undefined, position: undefined };
    if (!this.needsConsent && !saveWorkspace(this.getStorageKey(workspace.name), workspace))
      showStatus("This browser denies storage, so a reload loses your work.", true);
  }

  /** Removes the results, which no longer describe the workspace. */
  private clearResults(status: string): void {
    this.answer = undefined;
    this.report = {};
    this.editor.markProcesses({});
    showReport();
    showStatus(status);
  }

  private stop(status: string): void {
    this.client.stop();
    getElement("stop").disabled = true;
    showStatus(status);
  }

  private handleEdit(source: string): void {
    if (source === this.workspace.source || this.config.exercises) return;
    Object.assign(this.workspace, { source, traces: undefined, position: undefined });
    this.stop("Edited. Press Check, or Ctrl+Enter.");
    this.answer = undefined;
    this.report = {};
    showReport();
    getElement("manual").hidden = true;
    this.save();
  }

  private run(changes: Partial<Workspace> = {}): void {
    Object.assign(this.workspace, changes);
    const { mode, lines } = this.workspace;
    this.clearResults(mode === "check" ? "Checking…" : "");
    this.editor.showError();
    getElement("consent").hidden = !this.needsConsent;
    getElement("manual").hidden = mode !== "manual" || this.needsConsent;
    if (this.needsConsent) return this.stop("");
    this.workspace.isRunning = true;
    this.save();
    getElement("loop").disabled = lines.includes("loop");
    getElement("stop").disabled = false;
    const isDefaultModel = this.workspace.source === this.config.catalog[DEFAULT_MODEL];
    this.client.send({
      ...this.workspace,
      compiledLock: isDefaultModel ? this.config.compiledDefaultModel : undefined,
    });
    this.report.position = this.workspace.position;
    Object.assign(this.workspace, { traces: undefined, position: undefined });
  }

  private setParam(name: string, value: string): void {
    this.run({ params: { ...this.workspace.params, [name]: value }, lines: [] });
  }

  /** Ignores a click on a step of the previous state. */
  private appendLine(line: string): void {
    if (this.answer !== undefined) this.run({ lines: [...this.workspace.lines, line] });
  }

  private handleReply(reply: Reply): void {
    const { workspace } = this;
    if (reply.type === "progress") return showStatus(`Checking… ${reply.states.toLocaleString("en")} states`);
    if (reply.type === "model") {
      const select = getElement<HTMLSelectElement>("property");
      const names = new Set([...reply.properties, workspace.property].filter(Boolean));
      select.replaceChildren(new Option("all defaults", ""), ...[...names].map((name) => new Option(name)));
      select.value = workspace.property;
      return showParams(reply.params, (name, value) => this.setParam(name, value));
    }
    getElement("stop").disabled = true;
    workspace.isRunning = false;
    this.save();
    if (reply.type === "checked") {
      showStatus(reply.summary);
      this.report.traces = reply.traces;
      showReport(reply.html, this.report.position);
    } else if (reply.type === "stepped") {
      this.answer = reply.view.answer;
      showManualView(reply.view, workspace.lines, (step) => this.appendLine(step));
      this.editor.markProcesses(reply.view.processLines, workspace.lines.at(-1)?.split(" ")[0]);
    } else {
      showStatus(reply.line ? `Line ${reply.line}: ${reply.message}` : reply.message, true);
      if (!this.config.exercises) this.editor.showError(reply.message, reply.line);
      for (const id of ["judgment", "enabled", "variables"]) getElement(id).replaceChildren();
    }
  }

  private selectModel(name: string): void {
    if (this.config.exercises) return this.open(this.getSavedWorkspace(name));
    const { name: previousName, source } = this.workspace;
    if (source !== this.config.catalog[previousName] && !confirm("Replace your edited code?"))
      getElement("model").value = previousName;
    else this.open(this.createWorkspace(name));
  }

  private async copyLink(): Promise<void> {
    const url = new URL(
      `#${await encodeFragment({ ...this.workspace, ...this.report, isRunning: undefined })}`,
      location.href,
    ).href;
    try {
      await navigator.clipboard.writeText(url);
      showStatus("The link is on the clipboard.");
    } catch {
      prompt("Copy this link:", url);
    }
  }

  private endConsent(workspace: Workspace): void {
    this.needsConsent = false;
    history.replaceState(null, "", location.pathname + location.search);
    this.open(workspace);
  }

  private addListeners(): void {
    const commands: Record<string, () => unknown> = {
      check: () => this.run({ mode: "check" }),
      schedule: () => this.run({ mode: "manual" }),
      stop: () => this.stop("Stopped."),
      share: () => this.copyLink(),
      undo: () => this.run({ lines: this.workspace.lines.slice(0, -1) }),
      "reset-params": () => this.run({ params: {}, property: "", lines: [] }),
      restart: () => this.run({ lines: [] }),
      loop: () => this.appendLine("loop"),
      save: () => this.answer !== undefined && downloadText(`${this.workspace.name}.txt`, this.answer),
      "consent-accept": () => this.endConsent(this.workspace),
      "consent-decline": () => this.endConsent(this.getSavedWorkspace()),
    };
    for (const [id, command] of Object.entries(commands)) getElement(id)?.addEventListener("click", command);
    getElement("model").onchange = () => this.selectModel(getElement("model").value);
    getElement("property").onchange = () => this.run({ property: getElement("property").value });
    addEventListener("hashchange", () => void this.start());
    addEventListener(
      "message",
      ({ source, data }: MessageEvent<TracePosition & { processLines: ProcessLines; process?: string }>) => {
        if (source !== getElement("report").querySelector("iframe")?.contentWindow) return;
        this.report.position = { finding: data.finding, step: data.step };
        this.editor.markProcesses(data.processLines, data.process);
      },
    );
    const handleShortcut = (event: KeyboardEvent): void => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || this.config.exercises) return;
      event.preventDefault();
      event.stopPropagation();
      commands.check();
    };
    addEventListener("keydown", handleShortcut, { capture: true });
  }
}
