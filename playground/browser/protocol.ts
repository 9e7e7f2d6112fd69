import type { CompiledSource } from "../../checker/syntax/source/compiled-source.js";

/** The reader's work: all that a reload restores and a link carries. */
export interface Workspace {
  /** The catalog model or exercise that `source` started from. */
  name: string;
  source: string;
  params: Record<string, string>;
  /** Empty for the model's default properties. */
  property: string;
  mode: "check" | "manual";
  /** The lines of an answer: steps, and at most one `loop`. */
  lines: string[];
  /** Only in storage: a run had not finished. It may have crashed the page, so a reload does not repeat it. */
  isRunning?: boolean;
  /** Only in a link: the traces of a check, which are replayed in place of a new search. */
  traces?: string;
  /** Only in a link: the step that the report showed. */
  position?: TracePosition;
}

export interface TracePosition {
  /** The heading of a trace in the report. */
  finding: string;
  step: number;
}

export interface WorkerRequest extends Workspace {
  /** The script of Babel, in the first request to a worker that may need it. It is evaluated on demand. */
  compilerScript?: string;
  /** The compiler's output for `source`, if the page has it. */
  compiledLock?: CompiledSource;
}

/** The line to mark, by a label that starts with the name of a process. */
export type ProcessLines = Record<string, number>;

export interface ParamControl {
  name: string;
  value: string;
  choices?: string[];
  describe?: string;
}

export interface ManualView {
  enabled: { name: string; line?: number }[];
  /** For each step that has been executed. */
  stepEffects: string[];
  variables: string[];
  isCounterexample: boolean;
  judgment: string;
  answer: string;
  processLines: ProcessLines;
}

/** The worker answers a `WorkerRequest` with any number of `model` and `progress` replies, and then one of the others. */
export type Reply =
  | { type: "model"; params: ParamControl[]; properties: string[] }
  | { type: "progress"; states: number }
  | { type: "checked"; summary: string; html: string; traces?: string }
  | { type: "stepped"; view: ManualView }
  | { type: "error"; message: string; line?: number };

/** The most items of a list that the page displays, so that a huge model cannot freeze it. */
export const MAX_LIST_LENGTH = 500;

export const MODEL_FILE = "model.ts";
