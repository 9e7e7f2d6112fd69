import { getHost } from "../../../checker/host/host.js";
import { ExecutionContext } from "../../../checker/runtime/execution-context.js";
import type { CompiledSource } from "../../../checker/syntax/source/compiled-source.js";
import { hashText } from "../hash-text.js";
import type { AnyFunction, Code } from "./frame.js";
import { collectIntrinsics } from "./intrinsics.js";
import type { Runtime } from "./runtime.js";
import { ShapeTable } from "./shape-table.js";
import { createSubstitutes } from "./substitutes.js";

export interface LinkedModule {
  readonly isEsModule: boolean;
  /** Returns the module's function, for one realm. */
  readonly instantiate: (runtime: Runtime) => AnyFunction;
}

/**
 * A step can be the first to need a module. The loader then reads files and clocks, which a step may not, and can take
 * seconds, which must not be taken for model code that never returns.
 */
function runOutsideStep<T>(load: () => T): T {
  const context = ExecutionContext.current;
  if (!context) return load();
  const { isInStep, activeClosure } = context;
  Object.assign(context, { isInStep: false, activeClosure: undefined });
  try {
    return load();
  } finally {
    context.lastHeartbeatTime = performance.now();
    Object.assign(context, { isInStep, activeClosure });
  }
}

/** What the realms of one lock share: each module is resolved and compiled once. */
export class ModuleTable {
  readonly intrinsics = collectIntrinsics();
  readonly substitutes = createSubstitutes(this.intrinsics);
  readonly shapes = new ShapeTable(this.intrinsics);
  /** Whether a module refers to `doorway`. */
  usesDoorway = false;
  /** Whether a module refers to `threadId`. */
  usesThreadId = false;
  private readonly loader = getHost().sourceLoader;
  private readonly resolvedIds = new Map<string, string>();
  private readonly modules = new Map<unknown, LinkedModule | { platformExports: object }>();
  private readonly codeIds = new Set<string>();

  resolve(specifier: string, parentId?: string, isImport?: boolean): string {
    return this.resolvedIds.getOrInsertComputed(`${parentId}\n${specifier}`, () =>
      runOutsideStep(() => this.loader.resolve(specifier, parentId, isImport)),
    );
  }

  load(id: string): LinkedModule | { platformExports: object } {
    return this.modules.getOrInsertComputed(id, () => {
      const module = runOutsideStep(() => this.loader.load(id));
      if ("platformExports" in module) return module;
      this.usesDoorway ||= module.code.includes('"doorway"');
      this.usesThreadId ||= module.code.includes('"threadId"');
      return this.link(module, module.isEsModule, /\/tslib[\w.]*$/.test(module.file) ? undefined : module.file);
    });
  }

  /** Compiles a function that refers only to its parameters and to globals, as a module that exports it. */
  loadPrelude(definition: (...args: never[]) => unknown): LinkedModule {
    const compile = (): CompiledSource =>
      this.loader.compile(definition.name, `"use strict"; module.exports = ${String(definition)}`);
    return this.modules.getOrInsertComputed(definition, () =>
      this.link(runOutsideStep(compile), false),
    ) as LinkedModule;
  }

  private link({ code, functions }: CompiledSource, isEsModule: boolean, file?: string): LinkedModule {
    // The ID is independent of paths, so that a saved trace can be replayed on another machine.
    let moduleId = hashText(JSON.stringify(functions.map(({ name, variables }) => [name, variables])))
      .toString(36)
      .slice(0, 4);
    while (this.codeIds.has(moduleId)) moduleId += "'";
    this.codeIds.add(moduleId);
    const codes = functions.map((info, index): Code => ({
      ...info,
      id: `${moduleId}.${index}`,
      file: info.line > 0 ? file : undefined,
    }));
    const create = getHost().compileFunction("$m", `return ($r)=>{${code}}`) as (
      codes: Code[],
    ) => LinkedModule["instantiate"];
    return { isEsModule, instantiate: create(codes) };
  }
}
