import type { Roots } from "./heap-encoder.js";
import { isReference } from "./intrinsics.js";
import {
  ENUMERABLE,
  getSlots,
  getWeakValue,
  hasWeakKey,
  HEADER_LENGTH,
  PROPERTY_LENGTH,
  readProperties,
  type WeakCollection,
} from "./object-contents.js";
import type { Runtime } from "./runtime.js";

/** A path is the shortest expression that reaches a value. One that contains "?" is internal, and is not shown. */
export interface HeapVariables {
  /** The primitive values and collection sizes, by path. */
  readonly variables: Map<string, unknown>;
  readonly objectPaths: readonly string[];
}

const joinPath = (path: string, name: string): string => (/^\d/.test(name) ? `${path}[${name}]` : `${path}.${name}`);

export function listHeapVariables(runtime: Runtime, roots: Roots): HeapVariables {
  const variables = new Map<string, unknown>();
  const paths = new Map<object | symbol, string>();
  const weakCollections: WeakCollection[] = [];
  const addValue = (value: unknown, path: string): void => {
    if (!isReference(value)) variables.getOrInsert(path, value);
    else if (!runtime.intrinsics.names.has(value)) paths.getOrInsert(value, path);
  };
  const addContents = (object: object | symbol, path: string): void => {
    const { kind, readValues, getName, properties } = getSlots(runtime, object);
    const values = readValues();
    values.forEach((value, index) => addValue(value, getName?.(index) || `${getName ? "" : `${path}.`}?${index}`));
    if (kind === "entries") addValue(values.length / 2, `${path}.size`);
    if (kind === "weak") weakCollections.push(object as WeakCollection);
    if (properties === "none") return;
    const list = readProperties(object as object);
    addValue(list[0], `${path}.?prototype`);
    for (let i = HEADER_LENGTH; i < list.length; i += PROPERTY_LENGTH) {
      const [key, attributes, value] = list.slice(i, i + PROPERTY_LENGTH);
      const isInternal = (typeof object === "function" || key === "stack") && !((attributes as number) & ENUMERABLE);
      addValue(value, joinPath(path, isInternal ? "?" : String(key)));
    }
  };

  for (const [name, value] of Object.entries(roots.variables)) addValue(value, name);
  for (const value of [...roots.values, ...roots.definitions]) addValue(value, "?");
  for (let visitedCount = 0; visitedCount < paths.size;) {
    for (const [object, path] of paths.entries().drop(visitedCount)) addContents(object, path);
    visitedCount = paths.size;
    for (const collection of weakCollections) {
      // Compilers store a private field `#name` in a WeakMap called `_name`.
      const name = paths.get(collection)!.replace(/^_([A-Z][A-Za-z]*_)?/, "#");
      for (const [key, path] of paths)
        if (collection instanceof WeakMap && hasWeakKey(collection, key))
          addValue(getWeakValue(collection, key), joinPath(path, name));
    }
  }
  return { variables, objectPaths: [...paths.values()] };
}
