import { LimitReachedError } from "../../checker/errors.js";
import type { HeapVariables } from "./realm/heap-variables.js";

export interface GrowthLimits {
  /** The number of values that one variable may take. */
  readonly valueCount: number;
  /** The number of references between a root and an object, and the size of a collection. */
  readonly size: number;
}

function stopSearch(path: string, evidence: string): never {
  const name = path
    .replace(/\.(Symbol\()?\?[^.[]*/g, "")
    .replace(/^\?\d*/, "(internal)")
    .slice(0, 80);
  throw new LimitReachedError("size", `${name} appears to grow without bound: ${evidence}`);
}

/** Finds the variable that makes a state space infinite, from a sample of its states. */
export class GrowthDetector {
  private readonly valuesByVariable = new Map<string, Set<unknown>>();

  constructor(private readonly limits: GrowthLimits) {}

  /** Throws a `LimitReachedError` if a variable exceeds a limit. */
  addSample({ variables, objectPaths }: HeapVariables): void {
    const { valueCount, size } = this.limits;
    for (const [path, value] of variables) {
      const values = this.valuesByVariable.getOrInsertComputed(path, () => new Set()).add(value);
      const [initialValue] = values;
      const hasGrown =
        typeof value === "number" && value > size + (typeof initialValue === "number" ? initialValue : 0);
      if (hasGrown && /\.(length|size)$/.test(path)) stopSearch(path, `it has reached ${value}`);
      if (values.size > valueCount) stopSearch(path, `it has taken more than ${valueCount} values`);
    }
    const deepPath = objectPaths.find((path) => path.split(".").length > 4 * size);
    if (deepPath) stopSearch(deepPath, "it is a chain of references");
  }
}
