import { javascript } from "@codemirror/lang-javascript";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, type Line } from "@codemirror/state";
import { oneDark } from "@codemirror/theme-one-dark";
import { Decoration } from "@codemirror/view";
import { basicSetup, EditorView } from "codemirror";
import type { ProcessLines } from "./protocol.js";

/** The code editor, with marks for errors and for the lines of processes. */
export class Editor {
  private readonly view: EditorView;
  private readonly marks = new Compartment();

  constructor(parent: HTMLElement, isReadOnly: boolean, onEdit: (source: string) => void) {
    const theme = new Compartment();
    const darkQuery = matchMedia("(prefers-color-scheme: dark)");
    const getTheme = () => (darkQuery.matches ? oneDark : []);
    this.view = new EditorView({
      parent,
      extensions: [
        basicSetup,
        javascript({ typescript: true }),
        lintGutter(),
        theme.of(getTheme()),
        this.marks.of([]),
        EditorView.lineWrapping,
        EditorState.readOnly.of(isReadOnly),
        EditorView.contentAttributes.of({ "aria-label": "Model source" }),
        // The marks are positions in the old text.
        EditorState.transactionExtender.of(({ docChanged }) =>
          docChanged ? { effects: this.marks.reconfigure([]) } : null,
        ),
        EditorView.updateListener.of(({ docChanged, state }) => docChanged && onEdit(state.doc.toString())),
      ],
    });
    darkQuery.addEventListener("change", () => this.view.dispatch({ effects: theme.reconfigure(getTheme()) }));
  }

  /** The replacement can be undone. */
  setSource(source: string): void {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: source } });
  }

  /** Without `lineNumber`, removes the previous error. */
  showError(message = "", lineNumber?: number): void {
    const line = this.findLine(lineNumber);
    const diagnostics = line ? [{ from: line.from, to: line.to, severity: "error" as const, message }] : [];
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
    if (line) this.scrollToLine(line);
  }

  markProcesses(processLines: ProcessLines, activeProcess = ""): void {
    const groups = Map.groupBy(Object.keys(processLines), (process) => processLines[process]);
    const ranges = [...groups].flatMap(([lineNumber, processes]) => {
      const line = this.findLine(lineNumber);
      return line ? [Decoration.line({ attributes: { "data-processes": processes.join(", ") } }).range(line.from)] : [];
    });
    this.view.dispatch({ effects: this.marks.reconfigure(EditorView.decorations.of(Decoration.set(ranges, true))) });
    const activeLabel = Object.keys(processLines).find((label) => `${label} `.startsWith(`${activeProcess} `));
    const activeLine = activeLabel === undefined ? undefined : this.findLine(processLines[activeLabel]);
    if (activeLine) this.scrollToLine(activeLine);
  }

  /** Scrolls only the editor, so that the controls stay in view on a phone. */
  private scrollToLine({ from }: Line): void {
    const { scrollDOM } = this.view;
    const { top, bottom } = this.view.lineBlockAt(from);
    if (top < scrollDOM.scrollTop || bottom > scrollDOM.scrollTop + scrollDOM.clientHeight)
      scrollDOM.scrollTop = top - scrollDOM.clientHeight / 2;
  }

  private findLine(lineNumber = 0): Line | undefined {
    const { doc } = this.view.state;
    return lineNumber >= 1 && lineNumber <= doc.lines ? doc.line(lineNumber) : undefined;
  }
}
