import { mkdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { getCacheDirectory } from "./cache-directory.js";
import { writeFileAtomic } from "./files.js";
import type * as compiler from "./compile-module.js";

const require = createRequire(import.meta.url);
const hashText = (text: string): string => process.getBuiltinModule("node:crypto").hash("sha256", text);

function readEntry(path: string): { digest?: string; module?: unknown } {
  try {
    return JSON.parse(readFileSync(path, "utf8")) as ReturnType<typeof readEntry>;
  } catch {
    return {};
  }
}

/**
 * Caches the result of `compile`, whose parsers take 0.3 s to load. The user's cache directory has one entry for each
 * `key`, which is used only if its digest matches the source and the compiler.
 */
export function compileCached<T extends object>(
  key: readonly unknown[],
  source: string,
  compile: (module: typeof compiler) => T,
): T {
  const compilerTexts = ["#compile-module", "jiti/package.json", "@babel/standalone/package.json"].map((id) =>
    readFileSync(require.resolve(id), "utf8"),
  );
  const digest = hashText(JSON.stringify([...compilerTexts, source]));
  const path = join(getCacheDirectory(), `${hashText(JSON.stringify(key))}.json`);
  const entry = readEntry(path);
  if (entry.digest === digest) return entry.module as T;
  const result = compile(require("#compile-module") as typeof compiler);
  if ("error" in result) return result;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileAtomic(path, JSON.stringify({ digest, module: result }));
  } catch {
    // A read-only cache directory only costs time.
  }
  return result;
}

export function compileModuleCached(file: string, source: string, isAsync: boolean): compiler.CompileResult {
  return compileCached([file, isAsync], source, ({ compileModule }) => compileModule(file, source, isAsync));
}
