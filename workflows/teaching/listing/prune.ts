import { type ConstantEvaluator, findModelDefinition } from "./constant-evaluator.js";
import { type Edit, isFunction, getKeyName, type Node, type SourceFile, isWithin } from "./source-file.js";

/** A call may declare state or actions, unless it is an array query. */
const mayDeclare = (node?: Node): boolean =>
  node?.type === "CallExpression" &&
  !/^(find|filter|some|every|join|includes|indexOf)$/.test(getKeyName(node.callee) ?? "");

/** Removes an unused declaration, a reference to `bug`, a validation of params, or a `textbook` call. */
export function pruneNode(source: SourceFile, constants: ConstantEvaluator, node: Node): Edit | undefined {
  const parent = source.getParent(node);
  const isUnused = (id: Node | undefined, declaration = node): boolean =>
    id?.type === "Identifier" && source.getBinding(id)!.uses.every((use) => isWithin(use, declaration));
  const isBug = (expression: Node): boolean => constants.getParamName(expression) === "bug";
  const removeIf = (condition: boolean): Edit | undefined => (condition ? source.createRemoval(node) : undefined);

  switch (node.type) {
    case "ExportNamedDeclaration":
      return node.declaration
        ? { range: [node.range[0], node.declaration.range[0]], text: "" }
        : source.createRemoval(node);
    case "ImportDeclaration":
      return removeIf(node.specifiers.length > 0 && node.specifiers.every(({ local }) => isUnused(local)));
    case "ImportSpecifier":
      return removeIf(isUnused(node.local));
    case "FunctionDeclaration":
    case "TSTypeAliasDeclaration":
    case "TSInterfaceDeclaration":
      return removeIf(isUnused(node.id));
    case "VariableDeclaration": {
      const isDead = ({ id, init }: Node): boolean =>
        id!.properties?.length === 0 ||
        ((id!.elements ?? [id]).every((name) => isUnused(name ?? undefined)) && !mayDeclare(init));
      return removeIf(!parent.type.startsWith("For") && node.declarations.every(isDead));
    }
    case "ExpressionStatement":
      return removeIf(node.expression.callee?.name === "textbook");
    case "ForOfStatement":
      return removeIf(((node.body as Node).body as Node[] | undefined)?.length === 0);
    case "IfStatement":
      return removeIf(!node.alternate && (node.consequent as Node).argument?.callee?.name === "UsageError");
    case "TSPropertySignature":
      return removeIf(getKeyName(node) === "bug");
    case "Property": {
      const value = node.value as Node;
      if (parent.type === "ObjectExpression") return removeIf(isBug(value));
      const hasRest = parent.properties.some(({ type }) => type === "RestElement");
      return removeIf(isUnused(value.left ?? value) && (!hasRest || constants.isParams(parent)));
    }
    default:
      if (parent.type === "CallExpression" && parent.arguments.includes(node))
        return removeIf(isBug(node) && source.getBinding(parent.callee) !== undefined);
      if (!isFunction(parent) || !parent.params.includes(node)) return undefined;
      if ((node.left ?? node).name === "bug") return removeIf(isUnused(node.left ?? node));
      return removeIf(
        parent === findModelDefinition(source).build &&
          node === parent.params[findModelDefinition(source).paramsIndex] &&
          (node.properties?.length === 0 || isUnused(node)),
      );
  }
}
