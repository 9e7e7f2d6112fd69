import type { CapturedVariable } from "../../host/host.js";
import { ExecutionContext, isInStep, recordFatalError } from "../../runtime/execution-context.js";
import { MUTATING_METHOD_NAMES, MUTATING_METHODS } from "../../syntax/mutators.js";
import { observeScan } from "../observed-scan.js";
import { VALUE_KIND } from "../values.js";
import { formatHiddenWrite, getCapturedPath } from "./captured-heap.js";

function rejectWrite(path: string): never {
  throw recordFatalError(formatHiddenWrite(path));
}

/** Throws if `key` of `object` is undefined because it belongs to another kind of collection. */
function validateCollectionRead(object: unknown, key: string): void {
  if (Array.isArray(object)) {
    if (key === "size") throw recordFatalError('reads "size" of an array, which is always undefined. Write .length.');
  } else if (object instanceof Map || object instanceof Set) {
    const [kind, lookup] = object instanceof Map ? ["Map", ".get(key)"] : ["Set", ".has(member)"];
    throw recordFatalError(
      key === "length"
        ? `reads "length" of a ${kind}, which is always undefined. Write .size.`
        : `indexes a ${kind} with brackets, which always gives undefined. Write ${lookup}.`,
    );
  }
}

/** The functions that instrumented code calls. An error gets its line from the stack. */
const CHECKS = {
  getFirst: <T>(first: T): T => first,

  reject(message: string): never {
    throw recordFatalError(`has an error. ${message}`);
  },

  /** Follows an assignment to a variable that no step created. */
  checkAssignment(name: string): void {
    if (isInStep()) rejectWrite(name);
  },

  /** Follows a read of `value` from `object`. `key` is empty unless it is a constant. */
  checkRead<T>(value: T, object: unknown, key: string): T {
    if (value === undefined && isInStep()) validateCollectionRead(object, key);
    return value;
  },

  /** Precedes a write to a property of `target`. */
  checkWrite<T>(target: T, key?: string): T {
    const path = isInStep() ? getCapturedPath(target) : undefined;
    if (path !== undefined)
      rejectWrite(key === undefined ? path : /^\d/.test(key) ? `${path}[${key}]` : `${path}.${key}`);
    return target;
  },

  /** Precedes a call of a method of `target`. A method written in JavaScript is instrumented itself. */
  checkCall<T>(target: T, method: string): T {
    const path = isInStep() ? getCapturedPath(target) : undefined;
    if (path === undefined) return target;
    const isMutating =
      VALUE_KIND in (target as object)
        ? MUTATING_METHOD_NAMES.has(method)
        : MUTATING_METHODS.has((target as Record<string, unknown>)[method]);
    if (isMutating) rejectWrite(path);
    return target;
  },

  /** Precedes the body of an async function, where a throw would only reject its promise. */
  rejectAsync(): true {
    recordFatalError("calls an async function. A step is atomic: split it into actions where it awaits.");
    return true;
  },
};

/** `getModuleVariables` returns the list for variables that are captured while the modules load, and then undefined. */
export function createHooks(getModuleVariables: () => CapturedVariable[] | undefined): object {
  const capture = (variables: readonly CapturedVariable[]): void =>
    void (ExecutionContext.current?.activeBuild?.capturedVariables ?? getModuleVariables())?.push(...variables);
  const calls = { hasOccurred: false };
  return {
    ...CHECKS,
    capture,
    calls,
    observeScan: (array: unknown, isCounted: boolean) => observeScan(array, isCounted, calls),
    /** Registers an object that a step can reach other than through a variable. */
    retain<T>(value: T): T {
      if (!isInStep()) capture([["this", () => value]]);
      return value;
    },
    get isInStep(): boolean {
      return isInStep();
    },
  };
}
