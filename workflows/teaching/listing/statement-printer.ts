import { PRINT_WIDTH } from "./format-source.js";
import { formatBlock, getCalleeName, getFields, indentLines, type Line, Notation } from "./notation.js";
import { getChildren, isFunction, isWithin, type Node, type SourceFile } from "./source-file.js";

const containsSend = (node: Node): boolean =>
  /^(send|broadcast|multicast)$/.test(getCalleeName(node) ?? "") || getChildren(node).some(containsSend);

/** Prints JavaScript's own statements as pseudocode. A subclass prints the calls that declare a model. */
export abstract class StatementPrinter {
  protected readonly notation: Notation;
  /** The nodes whose meaning is printed in another form. A constant that only they use is omitted. */
  private readonly omittedNodes = new Set<Node>();

  /** The functions whose return value is a label to jump to. */
  protected readonly stepFunctions = new Set<Node>();

  constructor(protected readonly source: SourceFile) {
    this.notation = new Notation(source);
  }

  protected abstract printCall(call: Node): Line[] | undefined;
  protected abstract printDeclarator(id: Node, init: Node): Line[] | undefined;

  /** Repeats `print` until it omits no further node. */
  protected printToFixpoint(print: () => Line[]): Line[] {
    for (;;) {
      const omittedCount = this.omittedNodes.size;
      const lines = print();
      if (this.omittedNodes.size === omittedCount) return lines;
    }
  }

  protected omitNode(node: Node): void {
    this.omittedNodes.add(node);
  }

  protected isOmitted(id: Node): boolean {
    const uses = this.source.getBinding(id)?.uses ?? [];
    return uses.length > 0 && uses.every((use) => this.omittedNodes.values().some((node) => isWithin(use, node)));
  }

  /** The function or object literal that a constant names, which the caller then prints in its place. */
  protected inlineConstant(node: Node): Node {
    const init = node.type === "Identifier" ? this.source.getBinding(node)?.owner.init : undefined;
    if (!init || !(isFunction(init) || getFields(init))) return node;
    this.omitNode(node);
    return init;
  }

  /** Prints `keyword a = 1, b = 2`, or one field per line if that is too long. */
  protected printFields(keyword: string, prefix: string, fields: Record<string, Node>): Line[] {
    const items = Object.entries(fields).map(
      ([name, value]) => `${prefix}${name} = ${this.notation.formatLine(value)}`,
    );
    const isJoined = items.length > 0 && items.join(", ").length <= PRINT_WIDTH - 20;
    return (isJoined ? [items.join(", ")] : items).map((text) => ({ text: `${keyword} ${text}` }));
  }

  protected formatParameters({ params }: Node): string {
    return params.map((parameter) => this.notation.formatLine(parameter)).join(", ");
  }

  /** Prints the body of a function. With `hasResult`, an expression body is a return value. */
  protected printBody({ body }: Node, hasResult: boolean): Line[] {
    const node = body as Node;
    if (node.type === "BlockStatement") return this.printStatement(node);
    return hasResult
      ? this.printResult(node, this.stepFunctions.has(this.source.getParent(node)))
      : this.printExpression(node);
  }

  protected printStatement(node: Node): Line[] {
    const { notation } = this;
    const printNested = (heading: string): Line[] => formatBlock(heading, this.printStatement(node.body as Node));
    switch (node.type) {
      case "BlockStatement":
        return (node.body as Node[]).flatMap((child) => this.printStatement(child));
      case "EmptyStatement":
        return [];
      case "ExpressionStatement":
        return this.printExpression(node.expression);
      case "ReturnStatement":
        return this.printReturn(node);
      case "SwitchStatement": {
        const cases = node.cases.flatMap(({ test, consequent }) =>
          formatBlock(
            test ? `case ${notation.formatLine(test)}:` : "default:",
            (consequent as Node[]).flatMap((child) => this.printStatement(child)),
          ),
        );
        return [{ text: `switch ${notation.formatLine(node.discriminant)}:` }, ...indentLines(cases)];
      }
      case "IfStatement":
        return this.printIf(node, (branch) => this.printStatement(branch));
      case "WhileStatement":
        return printNested(`while ${notation.formatLine(node.test)}:`);
      case "ForOfStatement":
        return printNested(
          `for ${notation.formatLine(node.left).replace(/^(const|let) /, "")} in ${notation.formatLine(node.right)}:`,
        );
      case "ForStatement": {
        const header = [node.init, node.test, node.update].map((part) => (part ? notation.formatLine(part) : ""));
        const [, name, limit] = /^let (\w+) = 0; \1 < ([\w.]+); \1\+\+$/.exec(header.join("; ")) ?? [];
        return printNested(name ? `for ${name} in range(${limit}):` : `for (${header.join("; ")}):`);
      }
      case "FunctionDeclaration":
        return this.printFunction(node.id!, node);
      case "VariableDeclaration":
        return node.declarations.flatMap((declarator) => this.printVariable(declarator));
      default:
        return notation.formatCode(node);
    }
  }

  /** Prints an `if` statement or a conditional expression. */
  private printIf(node: Node, printBranch: (branch: Node) => Line[], keyword = "if"): Line[] {
    const { test, consequent, alternate } = node;
    const lines = formatBlock(`${keyword} ${this.notation.formatLine(test)}:`, printBranch(consequent as Node));
    if (alternate?.type === node.type) return [...lines, ...this.printIf(alternate, printBranch, "else if")];
    const elseLines = alternate ? printBranch(alternate) : [];
    if (elseLines.length > 0) return [...lines, ...formatBlock("else:", elseLines)];
    return lines.map((line) => ({ ...line, isConditional: true }));
  }

  private printReturn(node: Node): Line[] {
    let owner = node;
    while (!isFunction(owner)) owner = this.source.getParent(owner);
    const { argument } = node;
    if (!argument) return [{ text: "return" }];
    const isLast = ((owner.body as Node).body as Node[]).at(-1) === node;
    if (isLast || argument.type === "Literal") return this.printResult(argument, this.stepFunctions.has(owner));
    return argument.operator === "void"
      ? [...this.printExpression(argument), { text: "return" }]
      : this.notation.formatCode(node);
  }

  /** Prints the value that ends a function. With `isStep`, a string is a label. */
  private printResult(node: Node, isStep: boolean): Line[] {
    if (node.operator === "void") return this.printExpression(node);
    if (isStep && node.name === "undefined") return [];
    if (isStep && typeof node.value === "string")
      return [{ text: /^(continue|break)$/.test(node.value) ? node.value : `goto ${node.value}` }];
    if (isStep && node.type === "ConditionalExpression")
      return this.printIf(node, (branch) => this.printResult(branch, true));
    return this.notation.formatCode(node, "return ");
  }

  private printExpression(node: Node): Line[] {
    if (node.operator === "void") return this.printExpression(node.argument!);
    if (node.type === "ConditionalExpression") return this.printIf(node, (branch) => this.printExpression(branch));
    const [callback] = node.arguments ?? [];
    if (getCalleeName(node) === "forEach" && node.callee.object && callback && isFunction(callback)) {
      const heading = `for ${this.formatParameters(callback)} in ${this.notation.formatLine(node.callee.object)}:`;
      return formatBlock(heading, this.printBody(callback, false));
    }
    return (node.type === "CallExpression" ? this.printCall(node) : undefined) ?? this.notation.formatCode(node);
  }

  private printFunction(id: Node, definition: Node): Line[] {
    const signature = `${id.name}(${this.formatParameters(definition)})`;
    const body = definition.body as Node;
    const isProcedure = body.type !== "BlockStatement" && (containsSend(body) || body.type === "AssignmentExpression");
    return formatBlock(`function ${signature}:`, this.printBody(definition, !isProcedure));
  }

  private printVariable(declarator: Node): Line[] {
    const { id, init } = declarator;
    if (!init) return this.notation.formatCode(declarator, "let ");
    const lines = this.printDeclarator(id!, init);
    if (lines) return lines;
    // The arguments of a call can be part of the algorithm, as the topology of a network is.
    const hasOptions = init.arguments?.some(({ properties }) => properties?.length > 0);
    if (this.isOmitted(id!) && !hasOptions) {
      this.omitNode(init);
      return [];
    }
    return isFunction(init) ? this.printFunction(id!, init) : this.notation.formatCode(declarator);
  }
}
