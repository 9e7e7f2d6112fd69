import { findModelDefinition } from "./constant-evaluator.js";
import { formatSource } from "./format-source.js";
import { ModelPrinter } from "./model-printer.js";
import { getCalleeName, getFields } from "./notation.js";
import { type Edit, isFunction, SourceFile } from "./source-file.js";

export interface PrintedListing {
  /** The model file, with the `sheetLines` that relate it to `lines`. */
  readonly listing: string;
  /** The lines that a sheet prints and numbers. */
  readonly lines: string[];
}

/** Removes `m.emit` and `m.annotate` statements, and `fence()` statements unless `hasFences`. */
function findDeadStatements(source: SourceFile, hasFences: boolean): Edit[] {
  return source.nodes.flatMap((node) => {
    const { type, expression, range } = node;
    if (type !== "ExpressionStatement" || expression.type !== "CallExpression") return [];
    const isAnnotation = ["m.emit", "m.annotate"].includes(source.getText(expression.callee));
    const isDeadFence = !hasFences && getCalleeName(expression) === "fence" && expression.arguments.length === 0;
    if (!isAnnotation && !isDeadFence) return [];
    return [{ range, text: source.getParent(node).type === "BlockStatement" ? "" : "{}" }];
  });
}

/** Prints a model as pseudocode. A lock that is written as ordinary code is printed as it is. */
export function printListing(listing: string, actionNames: readonly string[], hasFences: boolean): PrintedListing {
  const original = SourceFile.parse(listing);
  const { head, build, isOrdinaryCode } = findModelDefinition(original);
  if (isOrdinaryCode || !isFunction(build)) return { listing, lines: listing.trimEnd().split("\n") };
  const liveCode = original.applyEdits(findDeadStatements(original, hasFences));
  const settings = Object.entries(getFields(getFields(head)?.params) ?? {})
    .filter(([name]) => name !== "fences")
    .map(([name, value]) => `${name} = ${original.getText(value)}`);
  const lines = new ModelPrinter(SourceFile.parse(formatSource(liveCode, { stripsTypes: true }))).printModel();
  if (settings.length > 0) lines.unshift({ text: `parameters: ${settings.join(", ")}` });
  const entries = [...new Set(actionNames)].flatMap((name) => {
    const lineNumbers = lines.flatMap(({ actions }, i) =>
      actions?.some((pattern) => pattern.test(name)) ? i + 1 : [],
    );
    return lineNumbers.length > 0 ? `${JSON.stringify(name)}: [${lineNumbers.join(", ")}]` : [];
  });
  const end = head.properties.at(-1)!.range[1];
  return {
    listing: formatSource(
      original.applyEdits([{ range: [end, end], text: `, sheetLines: { ${entries.join(", ")} }` }]),
    ),
    lines: lines.map(({ text }) => text),
  };
}
