import { containsBlock, joinLines, PRINT_WIDTH } from "./format-source.js";
import { type Edit, getKeyName, isWithin, type Node, type SourceFile } from "./source-file.js";

/** A line of pseudocode. */
export interface Line {
  readonly text: string;
  /** Patterns for the names of the actions that execute it. */
  readonly actions?: readonly RegExp[];
  /** It is a whole `if` statement. Joined to another heading, it would make a later `else` ambiguous. */
  readonly isConditional?: boolean;
}

const OPERATOR_SPELLINGS: Record<string, string> = { "&&": "and", "||": "or", "===": "==", "!==": "!=" };

export const indentLines = (lines: readonly Line[]): Line[] =>
  lines.map((line) => ({ ...line, text: `  ${line.text}` }));

/** A heading and its body, on one line if the body is one short line. */
export function formatBlock(heading: string, body: readonly Line[]): Line[] {
  const text = `${heading} ${body[0]?.text ?? "skip"}`;
  return body.length <= 1 && !body[0]?.isConditional && text.length <= PRINT_WIDTH - 8
    ? [{ ...body[0], text }]
    : [{ text: heading }, ...indentLines(body)];
}

/** Assigns the first line, and each line that no inner step has, to the actions whose names match `pattern`. */
export const assignLines = (lines: readonly Line[], pattern: RegExp): Line[] =>
  lines.map((line, index) =>
    index > 0 && line.actions ? line : { ...line, actions: [...(line.actions ?? []), pattern] },
  );

/** The name of the function or method that `node` calls. */
export const getCalleeName = (node: Node | null | undefined): string | undefined =>
  node?.type === "CallExpression" ? (node.callee.name ?? getKeyName(node.callee)) : undefined;

/** The fields of an object literal, or undefined if `node` is anything else or has a spread or a computed key. */
export function getFields(node: Node | undefined): Record<string, Node> | undefined {
  if (node?.type !== "ObjectExpression" || node.properties.some((field) => getKeyName(field) === undefined))
    return undefined;
  return Object.fromEntries(node.properties.map((field) => [getKeyName(field)!, field.value as Node]));
}

/** Prints the expressions of a source file in the notation of pseudocode. */
export class Notation {
  private readonly edits: Edit[];
  /** The variables that hold the shared state, and whose fields are printed without them. */
  readonly omittedHolders = new Set<Node>();

  constructor(private readonly source: SourceFile) {
    this.edits = source.nodes.flatMap((node) => [...this.respellOperator(node), ...this.omitHolder(node)]);
  }

  /** The fields that `init` declares as shared state, if it does. */
  static getSharedFields(init: Node | null | undefined): Record<string, Node> | undefined {
    const name = getCalleeName(init);
    if (name === "memory") return getFields(init!.arguments[1]);
    return name === "shared" ? getFields(init!.arguments[0]) : undefined;
  }

  formatLine(node: Node): string {
    return joinLines(this.getText(node));
  }

  /** The text of a string or a template, such as `P{i}`. */
  formatName(node: Node): string {
    return this.formatLine(node).replace(/^[`"']|[`"']$|\$(?=\{)/g, "");
  }

  /** Prints code that has no form of its own in pseudocode. */
  formatCode(node: Node, prefix = ""): Line[] {
    const line = prefix + this.formatLine(node);
    if (!containsBlock(node) && line.length <= PRINT_WIDTH) return [{ text: line }];
    const margin = this.source.getMargin(node.range[0]);
    return (prefix + this.getText(node))
      .split("\n")
      .filter((each) => each.trim() !== "")
      .map((each) => ({ text: (each.startsWith(margin) ? each.slice(margin.length) : each).replace(/;$/, "") }));
  }

  private getText(node: Node): string {
    const edits = this.edits.filter((edit) => isWithin(edit, node));
    return this.source.applyEdits(edits, node.range).replace(/;$/, "");
  }

  private respellOperator(node: Node): Edit[] {
    const { type, operator, range } = node;
    if (operator === "!" && !/^(Binary|Unary)Expression$/.test(this.source.getParent(node).type))
      return [{ range: [range[0], range[0] + 1], text: "not " }];
    if (!/^(Binary|Logical)Expression$/.test(type) || !Object.hasOwn(OPERATOR_SPELLINGS, operator)) return [];
    const start = this.source.text.indexOf(operator, node.left.range[1]);
    const edits: Edit[] = [{ range: [start, start + operator.length], text: OPERATOR_SPELLINGS[operator] }];
    if (operator !== "&&" || this.source.getParent(node).operator !== "||") return edits;
    const [open, close] = range;
    return [{ range: [open, open], text: "(" }, ...edits, { range: [close, close], text: ")" }];
  }

  /** `s.turn` becomes `turn`, unless `s` has another use or one of its fields has the name of a variable. */
  private omitHolder({ type, id, init }: Node): Edit[] {
    const fields = type === "VariableDeclarator" && Notation.getSharedFields(init);
    const uses = fields ? this.source.getBinding(id!)?.uses : undefined;
    if (!fields || !uses) return [];
    const members = uses.map((use) => this.source.getParent(use));
    const isFieldAccess = ({ object, computed }: Node, index: number): boolean => object === uses[index] && !computed;
    const hasCollision = this.source.nodes.some(
      (node) => this.source.getBinding(node) && Object.hasOwn(fields, node.name),
    );
    const holderCount = this.source.nodes.filter((node) => Notation.getSharedFields(node.init)).length;
    if (hasCollision || holderCount > 1 || !members.every(isFieldAccess)) return [];
    this.omittedHolders.add(id!);
    return members.map(({ range, property }) => ({ range: [range[0], property.range[0]], text: "" }));
  }
}
