import type { CompiledSource } from "../checker/syntax/source/compiled-source.js";

export const DEFAULT_MODEL = "peterson-code";

/** An exercise of a sheet, without its key. */
export interface PlaygroundExercise {
  readonly name: string;
  readonly heading: string;
  readonly statement: string;
  readonly source: string;
  /** The listing as the printed sheet has it. */
  readonly printedLines: readonly string[];
  readonly property: string;
}

/** The data that a page embeds. A page with `exercises` is a sheet: it has no catalog and no Check button. */
export interface PlaygroundConfig {
  readonly title: string;
  /** The source text of each catalog model, by name. */
  readonly catalog: Readonly<Record<string, string>>;
  /** `DEFAULT_MODEL`, compiled in advance, so that the first verdict does not wait for Babel. */
  readonly compiledDefaultModel?: CompiledSource;
  /** The notation of the exercises. */
  readonly notes?: readonly string[];
  readonly exercises?: readonly PlaygroundExercise[];
}
