import { instantiate, unroll } from "./code-generation.js";
import type { Writes } from "./rule-set.js";
import type { StateTreeNode, StateView } from "./state-view.js";

/**
 * Loads a state into plain objects and finds the changes to them, around uncached closures. It runs in every state, so
 * it is compiled for the view's shape.
 */
export interface CompiledStateLoader {
  /** Equivalent to `StateView.load`. */
  load(): void;
  /**
   * Appends the changes since `load` to `writes`, and makes the next `load` revert them. Returns false, or throws, if a
   * container has changed shape.
   */
  collectWrites(writes: Writes): boolean;
  /** Returns whether every reference that `build` retained into a cell is attached in the loaded state. */
  areReferencesAttached(): boolean;
}

export function compileStateLoader(view: StateView, state: Int32Array): CompiledStateLoader {
  const nodes: StateTreeNode[] = [];
  const loads: string[] = [];
  const emitChecks = (node: StateTreeNode, raw: string): string => {
    const { container, children, parent } = node;
    const size = container!.kind === "array" ? `${raw}.length` : `Object.keys(${raw}).length`;
    const checks = children.map((child) => {
      const { cell } = child;
      const slot = `${raw}[${JSON.stringify(child.key)}]`;
      if (cell < 0) {
        const index = nodes.push(child) - 1;
        return `if (${slot} === r${index}) { ${emitChecks(child, `r${index}`)} }
          else { view.collectWrites(nodes[${index}], ${slot}, writes); replacedNodes.push(nodes[${index}]); }`;
      }
      loads.push(
        child.collection
          ? `view.ensureLoaded(view.cellNodes[${cell}], state);`
          : `if (loadedIds[${cell}] !== state[${cell}]) ${slot} = view.decodeCell(${cell}, state[${cell}]);`,
      );
      return `v = ${slot};
        if (!Object.is(v, loadedValues[${cell}]) || (typeof v === "object" && !view.matchesSnapshot(${cell})))
          view.collectChangedCell(${cell}, v, writes);`;
    });
    return (parent ? `if (${size} !== ${children.length}) return false;` : "") + checks.join("\n");
  };
  const checks = view.roots.map((root) => emitChecks(root, `r${nodes.push(root) - 1}`));
  const retainedContainers = view.cellNodes.flatMap(({ container, collection }) =>
    collection ? [] : (container ?? []),
  );
  for (const { children } of retainedContainers) retainedContainers.push(...children.values());
  const source = `${unroll(nodes.length, (i) => `const r${i} = nodes[${i}].container.raw;`)}
  const replacedNodes = [];
  return {
    load() { ${loads.join("\n")} },
    collectWrites(writes) {
      let v;
      ${checks.join("\n")}
      while (replacedNodes.length > 0) view.restoreNode(replacedNodes.pop());
      return true;
    },
    areReferencesAttached: () => retainedContainers.every((container) => container.isAttached),
  };`;
  view.enableSnapshots();
  const { loadedIds, loadedValues } = view;
  return instantiate(source, { nodes, retainedContainers, view, state, loadedIds, loadedValues }, true);
}
