import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { getHost } from "../checker/host/host.js";
import type { CompiledSource } from "../checker/syntax/source/compiled-source.js";
import { DEFAULT_MODEL, type PlaygroundConfig } from "../playground/config.js";
import { renderPlayground } from "../playground/page.js";
import type { InlineContent } from "../reports/teaching/document.js";
import {
  formatHeading,
  formatQuestion,
  getNotationNotes,
  getPrintedLines,
  getSheetTitle,
} from "../reports/teaching/homework.js";
import type { Homework } from "../workflows/teaching/homework.js";

const EXAMPLE_NAMES = [DEFAULT_MODEL, "async-queue-code"];

const resolvePackageFile = (specifier: string): string => createRequire(import.meta.url).resolve(specifier);
const readScript = (name: string): string => readFileSync(resolvePackageFile(`#playground/${name}`), "utf8");

const resolveExample = (name: string): string => resolvePackageFile(`#playground-examples/${name}`);

/** The source text of each lock that the playground offers as ordinary code, by name. */
export const readExamples = (): Record<string, string> =>
  Object.fromEntries(EXAMPLE_NAMES.map((name) => [name, readFileSync(resolveExample(name), "utf8")]));

export function compileDefaultModel(): CompiledSource {
  const { code, functions } = getHost().sourceLoader.load(resolveExample(DEFAULT_MODEL)) as CompiledSource;
  return { code, functions };
}

/** Renders a playground page with the package's browser bundles. */
export function createPlaygroundPage(config: PlaygroundConfig): Promise<string> {
  return renderPlayground(config, {
    app: readScript("app"),
    worker: readScript("worker"),
    compiler: readScript("compiler"),
  });
}

const toPlainText = (content: InlineContent): string =>
  content.map((part) => (typeof part === "string" ? part : `“${part.code}”`)).join("");

/** Renders the exercises, without their keys, as a playground page. */
export function createSheetPage(homework: Homework): Promise<string> {
  const exercises = homework.exercises.map(({ task }, index) => ({
    name: task.name,
    heading: formatHeading(task, index, homework.points),
    statement: toPlainText(formatQuestion(task, homework)),
    source: task.listing,
    printedLines: getPrintedLines(task),
    property: task.property,
  }));
  return createPlaygroundPage({
    title: getSheetTitle(homework),
    catalog: {},
    exercises,
    notes: getNotationNotes(homework).map(toPlainText),
  });
}
