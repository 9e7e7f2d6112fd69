// Model files are not type-checked, and each of these errors would silently drop a guard or an effect. A component that
// wraps a model's function must validate it, because the core sees only the wrapper.

import { formatSuggestion, ModelError } from "../errors.js";
import { ExecutionContext } from "../runtime/execution-context.js";
import { getReturnedExpressions, parseFunction, returnsNothing } from "../syntax/parse.js";
import { captureSourceLocation } from "./source-location.js";

/** Throws a `ModelError` at the line of model code that is running. */
export function throwModelError(message: string): never {
  throw new ModelError(message, captureSourceLocation()());
}

/** Rejects a key that would otherwise be ignored, such as `guard` for `when`. */
export function validateKeys(description: string, object: unknown, knownKeys: readonly string[]): void {
  if (typeof object !== "object" || object === null || Array.isArray(object))
    throwModelError(`${description} must be an object: { ${knownKeys.join(", ")} }.`);
  const unknownKey = Object.keys(object).find((key) => !knownKeys.includes(key));
  if (unknownKey !== undefined)
    throwModelError(`${description} has no "${unknownKey}". ${formatSuggestion(unknownKey, knownKeys)}`);
}

/** Rejects an option such as `optional: "false"`, which is truthy. */
export function validateBooleans(description: string, options: object, keys: readonly string[]): void {
  for (const [key, value] of Object.entries(options))
    if (keys.includes(key) && value !== undefined && typeof value !== "boolean")
      throwModelError(`The option "${key}" of ${description} must be true or false; received a ${typeof value}.`);
}

export function validateFunction(description: string, run: unknown): void {
  if (typeof run !== "function")
    throwModelError(`${description} must be a function. Write \`() => ...\`, so that it runs in each state.`);
  ExecutionContext.current?.activeBuild?.functions.add(run);
  if (run.constructor.name !== "Function")
    throwModelError(`${description} is async or a generator. A step is atomic: split it into actions where it waits.`);
}

/** Like `validateFunction`, and also rejects `() => { condition }`, which is false in every state. */
export function validatePredicate(description: string, predicate: unknown): void {
  validateFunction(description, predicate);
  const source = String(predicate);
  // Both errors need a brace, and parsing is slow.
  const node = source.includes("{") ? parseFunction(source) : undefined;
  if (node && returnsNothing(node))
    throwModelError(
      `${description} has braces but no \`return\`, so it returns undefined. Write it without braces: \`() => ...\`.`,
    );
  if (node && getReturnedExpressions(node).some(({ type }) => type === "ObjectExpression"))
    throwModelError(`${description} returns an object literal, which is always truthy. Return a boolean.`);
}

/** Validates a `{ when, effect }`, which may also have `extraKeys`. `description` is as in `action "take" of P0`. */
export function validateCommand(
  description: string,
  command: { when?: unknown; effect?: unknown },
  extraKeys: string[] = [],
): void {
  validateKeys(`The ${description}`, command, ["when", "effect", ...extraKeys]);
  if (command.when !== undefined) validatePredicate(`The guard of ${description}`, command.when);
  if (command.effect !== undefined) validateFunction(`The effect of ${description}`, command.effect);
}

/** Validates the argument of `process.action`. */
export function validateAction(process: string, action: string, spec: object): void {
  validateCommand(`action "${action}" of ${process}`, spec, ["fairness", "task", "role", "peer", "mayNeverFire"]);
}
