import type { AnyNode, CallExpression, Program } from "acorn";
import { canShortCircuit, getPropertyName, walkNodes } from "./parse.js";

const SCAN_METHODS = new Set(["some", "every", "filter"]);
const PURE_NODE_TYPES = new Set([
  "Identifier",
  "Literal",
  "MemberExpression",
  "ChainExpression",
  "BinaryExpression",
  "LogicalExpression",
  "ConditionalExpression",
  "UnaryExpression",
]);

/** Whether a call is `some`, `every` or `filter` with an inline callback that neither assigns nor calls anything. */
export function isPureScan({ callee, arguments: [callback, ...rest] }: CallExpression): boolean {
  if (callee.type !== "MemberExpression" || callee.object.type === "Super" || canShortCircuit(callee)) return false;
  if (!SCAN_METHODS.has(getPropertyName(callee) ?? "") || rest.length > 0) return false;
  return callback !== undefined && isPureArrow(callback);
}

/** Finds each expression `x` of `x.length`. If it is a call of `filter`, only the number of matches is used. */
export function findLengthOperands(program: Program): Set<AnyNode> {
  return new Set(
    walkNodes(program).flatMap((node) =>
      node.type === "MemberExpression" && getPropertyName(node) === "length" ? [node.object] : [],
    ),
  );
}

/** Whether a node is an arrow function that neither assigns nor calls anything. It can still run a getter or a proxy's trap. */
export function isPureArrow(node: AnyNode): boolean {
  if (node.type !== "ArrowFunctionExpression" || node.async || !node.params.every(({ type }) => type === "Identifier"))
    return false;
  return walkNodes(node.body).every(
    (each) => PURE_NODE_TYPES.has(each.type) && !("operator" in each && each.operator === "delete"),
  );
}
