/** A set satisfies it if the set has one of `elements`, or lacks one of `premises`. */
export interface Clause<T> {
  readonly elements: ReadonlySet<T>;
  readonly premises?: ReadonlySet<T>;
}

function extendSet<T>(
  clauses: readonly Clause<T>[],
  chosen: ReadonlySet<T>,
  excluded: ReadonlySet<T>,
  maxSize: number,
): ReadonlySet<T> | undefined {
  const alternatives = clauses
    .filter(({ elements, premises }) => elements.isDisjointFrom(chosen) && (premises?.isSubsetOf(chosen) ?? true))
    .map(({ elements }) => [...elements].filter((element) => !excluded.has(element)));
  if (alternatives.length === 0) return chosen;
  if (chosen.size === maxSize) return undefined;
  const tried = new Set(excluded);
  for (const element of alternatives.reduce((a, b) => (b.length < a.length ? b : a))) {
    const solution = extendSet(clauses, new Set(chosen).add(element), tried, maxSize);
    if (solution) return solution;
    tried.add(element);
  }
  return undefined;
}

/** Returns a smallest set that satisfies every clause, preferring a clause's earlier elements. Undefined if none does. */
export function findMinimumHittingSet<T>(clauses: readonly Clause<T>[]): readonly T[] | undefined {
  const elementCount = new Set(clauses.flatMap(({ elements }) => [...elements])).size;
  for (let maxSize = 0; maxSize <= elementCount; maxSize++) {
    const solution = extendSet(clauses, new Set(), new Set(), maxSize);
    if (solution) return [...solution];
  }
  return undefined;
}
