import { UsageError } from "../../../checker/errors.js";
import type { Params } from "../../../checker/model/params.js";
import { isFunction, getKeyName, type Node, type SourceFile } from "./source-file.js";

/** The value of an expression, or undefined if the params do not determine it. */
export type ConstantValue = { value: unknown } | undefined;

const OPERATORS: Record<string, (a: never, b: never) => boolean> = {
  "===": (a, b) => a === b,
  "!==": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

const DEFINING_FUNCTIONS: readonly unknown[] = ["defineModel", "defineLock", "defineAsyncLock"];

/** The arguments of the file's one call that defines a model. */
export function findModelDefinition({ nodes }: SourceFile): {
  head: Node;
  build: Node;
  paramsIndex: number;
  isOrdinaryCode: boolean;
} {
  const calls = nodes.filter(
    ({ type, callee }) => type === "CallExpression" && DEFINING_FUNCTIONS.includes(callee.name),
  );
  if (calls.length !== 1) throw new UsageError("its file does not call defineModel exactly once");
  const [head, build] = calls[0].arguments;
  const isOrdinaryCode = calls[0].callee.name !== "defineModel";
  return { head, build, paramsIndex: isOrdinaryCode ? 0 : 1, isOrdinaryCode };
}

export function getLiteralValue(node: Node | null | undefined): ConstantValue {
  if (node?.type === "Identifier") return node.name === "undefined" ? { value: undefined } : undefined;
  return node?.type === "Literal" && !node.regex ? { value: node.value } : undefined;
}

/** Evaluates the expressions of a model's source that are constant under given params. */
export class ConstantEvaluator {
  private readonly build: Node;
  /** The index of the params among the parameters of `build`. */
  private readonly paramsIndex: number;

  constructor(
    private readonly source: SourceFile,
    private readonly params: Params,
  ) {
    ({ build: this.build, paramsIndex: this.paramsIndex } = findModelDefinition(source));
  }

  /** Whether an identifier or a pattern refers to the params object. */
  isParams(node: Node): boolean {
    const { source, build } = this;
    if (node.type === "Identifier") node = source.getBinding(node)?.id ?? node;
    const parent = source.getParent(node);
    if (parent.type === "RestElement") return this.isParams(source.getParent(parent));
    if (parent.type === "VariableDeclarator" && parent.id === node) return !!parent.init && this.isParams(parent.init);
    return isFunction(build) && node === build.params[this.paramsIndex];
  }

  /** The param that an identifier or a member refers to. Any binding or member named `bug` is treated as that param. */
  getParamName(node: Node): string | undefined {
    const { source } = this;
    let name: string | undefined;
    if (node.type === "MemberExpression") {
      if (getKeyName(node) === "bug" || this.isParams(node.object)) name = getKeyName(node);
    } else if (node.type === "Identifier" && source.getBinding(node)) {
      const declarationParent = source.getParent(source.getBinding(node)!.id);
      if (node.name === "bug") name = "bug";
      else if (declarationParent.type === "Property" && this.isParams(source.getParent(declarationParent)))
        name = getKeyName(declarationParent);
    }
    return name !== undefined && Object.hasOwn(this.params, name) ? name : undefined;
  }

  evaluate(node: Node | null | undefined): ConstantValue {
    if (!node) return undefined;
    const param = this.getParamName(node);
    if (param !== undefined) return { value: this.params[param] };
    const combine = (
      nodes: readonly (Node | null | undefined)[],
      compute: (values: never[]) => unknown,
    ): ConstantValue => {
      const operands = nodes.map((each) => this.evaluate(each));
      return operands.every(Boolean) ? { value: compute(operands.map((each) => each!.value as never)) } : undefined;
    };
    if (node.type === "UnaryExpression" && node.operator === "!") return combine([node.argument], ([value]) => !value);
    if (node.type === "BinaryExpression") {
      const operator = OPERATORS[node.operator.replace(/^[=!]=$/, "$&=")] as (typeof OPERATORS)[string] | undefined;
      return operator && combine([node.left, node.right], ([a, b]) => operator(a, b));
    }
    if (node.type !== "CallExpression" || node.arguments.length !== 1) return getLiteralValue(node);
    const { object } = node.callee;
    const method = getKeyName(node.callee);
    if (method === "includes" && object.type === "ArrayExpression")
      return combine([...node.arguments, ...object.elements], ([target, ...list]) => list.includes(target));
    if (method !== "includes" && method !== "startsWith" && method !== "endsWith") return undefined;
    return combine([object, ...node.arguments], ([text, substring]) => String(text)[method](substring));
  }
}
