import { ExecutionContext } from "../runtime/execution-context.js";

type Callback = (element: unknown, index: number, array: unknown[]) => unknown;

/**
 * Returns the receiver for a call of `some`, `every` or `filter` whose callback is pure. While a predicate is being learned,
 * each test of an element becomes an observation, as with `m.observe`: the rule then depends on the result of the test,
 * and not on the values that it read. For n elements with k values each, that leaves at most 2^n paths instead of k^n.
 * With `isCounted`, only the length of the result is used, so paths merge by the number of matches, into n^2 nodes.
 * Every function of the model that can have a side effect sets `calls.hasOccurred`.
 */
export function observeScan(array: unknown, isCounted: boolean, calls: { hasOccurred: boolean }): unknown {
  const observe = ExecutionContext.current?.observeInPredicate;
  if (!observe || !Array.isArray(array) || array.constructor !== Array) return array;
  const indices = [...Array(array.length).keys()].filter((index) => index in array);
  const series = isCounted ? {} : undefined;
  let matchCount = 0;
  let hasCalled = false;
  const toTest = (callback: Callback) => (index: number) => {
    let result = false;
    observe(() => {
      calls.hasOccurred = false;
      result = Boolean(callback(array[index], index, array));
      matchCount += Number(result);
      // A getter can keep what it has read. A unique answer merges the path with no other.
      if ((hasCalled ||= calls.hasOccurred)) return Symbol();
      return isCounted ? `${matchCount} of ${index + 1}` : result;
    }, series);
    return result;
  };
  return {
    some: (callback: Callback) => indices.some(toTest(callback)),
    every: (callback: Callback) => indices.every(toTest(callback)),
    filter(callback: Callback) {
      const matches = indices.filter(toTest(callback));
      return isCounted ? matches : matches.map((index): unknown => array[index]);
    },
  };
}
