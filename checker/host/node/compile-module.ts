// Turns a user's file into an instrumented CommonJS function body, with the same line numbers.

import { Script } from "node:vm";
import { createJiti } from "jiti";
import { type JSONVisitor, visit } from "jsonc-parser";
import { instrumentModule } from "../../syntax/instrument.js";
import { formatDuplicateKey, type LintError } from "../../syntax/lint.js";
import { compileSource } from "../../syntax/source/compile-source.js";
import type { CompiledSource } from "../../syntax/source/compiled-source.js";
import { loadBabel } from "./load-babel.js";

export interface CompiledModule {
  readonly code: string;
  readonly isEsModule: boolean;
}

export type CompileResult = CompiledModule | { error: LintError };

/** Babel hoists imports, and with their locations it would shift all later code down to their original line. */
const dropImportLocations = {
  visitor: {
    "ImportDeclaration|ExportAllDeclaration|ExportNamedDeclaration"({
      node,
    }: {
      node: { source?: object; loc?: object };
    }) {
      if (node.source) node.loc = undefined;
    },
    // Babel would start a computed key on its last line.
    "ClassMethod|ClassProperty"({ node }: { node: { computed: boolean; key: { loc?: object } } }) {
      if (node.computed) node.key.loc = undefined;
    },
  },
};

function findDuplicateJsonKey(source: string): LintError | undefined {
  const openObjects: Map<string, number>[] = [];
  let error: LintError | undefined;
  const visitor: JSONVisitor = {
    onObjectBegin: () => void openObjects.push(new Map()),
    onObjectEnd: () => void openObjects.pop(),
    onObjectProperty(key, _offset, _length, lineIndex) {
      const lineByKey = openObjects.at(-1)!;
      if (lineByKey.has(key)) error ??= { message: formatDuplicateKey(key, lineByKey.get(key)!), line: lineIndex + 1 };
      lineByKey.set(key, lineIndex + 1);
    },
  };
  visit(source, visitor);
  return error;
}

/** Whether a file is CommonJS that needs no transpiling. */
function isPlainScript(file: string, source: string): boolean {
  if (!/\.c?js$/.test(file) || /\bimport\s*\(/.test(source)) return false;
  try {
    return Boolean(new Script(`(function () {${source}\n})`));
  } catch {
    return false;
  }
}

/** Throws a `SyntaxError`. */
function transpile(file: string, source: string, isAsync: boolean): string {
  const jiti = createJiti(file, { fsCache: false, interopDefault: false, sourceMaps: false });
  const ts = /\.[cm]?tsx?$/.test(file);
  const code = jiti.transform({
    source,
    filename: file,
    ts,
    async: isAsync,
    babel: { plugins: [dropImportLocations] },
  });
  // jiti reports a syntax error as a module that exports it.
  const [, failure] = /^exports\.__JITI_ERROR__ = (.*)$/s.exec(code) ?? [];
  if (!failure) return code;
  const { message, line } = JSON.parse(failure) as LintError;
  throw Object.assign(new SyntaxError(message.trim()), { loc: { line } });
}

function toCommonJs(file: string, source: string, isAsync: boolean): CompiledModule {
  if (file.endsWith(".json"))
    return { code: `module.exports = JSON.parse(${JSON.stringify(source)});`, isEsModule: false };
  const script = source.replace(/^#!.*/, "");
  const isPlain = isPlainScript(file, script);
  const isEsModule = !isPlain && !file.endsWith(".cjs") && !/^(module\.exports|export)\s*=/m.test(script);
  return { code: isPlain ? script : transpile(file, script, isAsync && isEsModule), isEsModule };
}

function toCompileError(error: unknown): { error: LintError } {
  if (!(error instanceof SyntaxError)) throw error;
  const line = (error as { loc?: { line: number } }).loc?.line ?? Number(/\(line (\d+)/.exec(error.message)?.[1] ?? 1);
  return { error: { message: `Syntax error: ${error.message}`, line } };
}

/** With `isAsync`, the body of an ES module awaits its imports and may await at its top level. */
export function compileModule(file: string, source: string, isAsync: boolean): CompileResult {
  const isLinted = !/[\\/]node_modules[\\/]/.test(file);
  try {
    const { code, isEsModule } = toCommonJs(file, source, isAsync);
    if (file.endsWith(".json")) {
      JSON.parse(source);
      const error = isLinted ? findDuplicateJsonKey(source) : undefined;
      return error ? { error } : { code, isEsModule };
    }
    const result = instrumentModule(code, isLinted);
    return "error" in result ? result : { ...result, isEsModule };
  } catch (error) {
    return toCompileError(error);
  }
}

/** Compiles a module of a lock that is written as ordinary code. */
export function compileLockModule(
  file: string,
  source: string,
): (CompiledModule & CompiledSource) | { error: LintError } {
  try {
    const { code, isEsModule } = toCommonJs(file, source, false);
    return { ...compileSource(loadBabel(), code), isEsModule };
  } catch (error) {
    return toCompileError(error);
  }
}
