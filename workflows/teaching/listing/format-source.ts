import { loadBabel } from "../../../checker/host/node/load-babel.js";
import { type Edit, getChildren, type Node, SourceFile } from "./source-file.js";

/** The line length that fits a printed page. */
export const PRINT_WIDTH = 92;

export const joinLines = (text: string): string =>
  text
    .replace(/\s*\n\s*([)\]])/g, "$1")
    .replace(/([([])\n\s*/g, "$1")
    .replace(/\s*\n\s*/g, " ");

export const containsBlock = (node: Node): boolean =>
  node.type === "BlockStatement" || getChildren(node).some(containsBlock);

/** Babel prints `if (a) b();else c();` on one line. */
function breakBeforeElse(source: SourceFile, { consequent, range: [start] }: Node): Edit[] {
  const end = (consequent as Node).range[1];
  return source.text.startsWith("else", end) ? [{ range: [end, end], text: `\n${source.getMargin(start)}` }] : [];
}

/** Prints `text` from its syntax tree, so that its layout shows no trace of earlier edits. */
export function formatSource(text: string, { stripsTypes = false } = {}): string {
  const { code } = loadBabel().transform(text, {
    plugins: [stripsTypes ? "transform-typescript" : "syntax-typescript"],
    generatorOpts: { jsescOption: { minimal: true } },
  });
  // Babel prints each member of an object on a line of its own.
  const source = SourceFile.parse(code);
  const edits = source.nodes.flatMap((node): Edit[] => {
    if (node.type === "IfStatement") return breakBeforeElse(source, node);
    if (!/^(ObjectExpression|ObjectPattern|TSTypeLiteral)$/.test(node.type) || containsBlock(node)) return [];
    const [start] = node.range;
    const line = joinLines(source.getText(node));
    const column = start - code.lastIndexOf("\n", start);
    const hasMultilineTemplate = /`[^]*\n[^]*`/.test(source.getText(node).replace(/`[^`\n]*`/g, ""));
    return column + line.length <= PRINT_WIDTH && !hasMultilineTemplate ? [{ range: node.range, text: line }] : [];
  });
  return `${source.applyEdits(edits)}\n`;
}
