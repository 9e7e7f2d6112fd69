import type * as t from "@babel/types";

/** The calls after which `node`, an expression or a statement, does nothing but yield their result or discard it. */
function listFinalCalls(node: t.Node | null | undefined): t.Node[] {
  switch (node?.type) {
    case "CallExpression":
      return [node];
    case "SequenceExpression":
      return listFinalCalls(node.expressions.at(-1));
    case "LogicalExpression":
      return listFinalCalls(node.right);
    case "ConditionalExpression":
    case "IfStatement":
      return [node.consequent, node.alternate].flatMap(listFinalCalls);
    case "BlockStatement":
      return listFinalCalls(node.body.at(-1));
    case "ExpressionStatement":
      return listFinalCalls(node.expression);
    default:
      return [];
  }
}

/** The same for the operands of `return` statements that are not in a `try`. */
function listReturnedCalls(node: t.Node | null | undefined): t.Node[] {
  switch (node?.type) {
    case "ReturnStatement":
      return listFinalCalls(node.argument);
    case "IfStatement":
      return [node.consequent, node.alternate].flatMap(listReturnedCalls);
    case "BlockStatement":
      return node.body.flatMap(listReturnedCalls);
    default:
      return [];
  }
}

/** The calls that are the last thing that a function does. */
export const findTailCalls = (body: t.Node): ReadonlySet<t.Node> =>
  new Set([...listFinalCalls(body), ...listReturnedCalls(body)]);
