import { transform } from "sucrase";
import { ModelError } from "../../checker/errors.js";
import { browserHost } from "../../checker/host/browser-host.js";
import type { CapturedVariable, Host, LoadedModule } from "../../checker/host/host.js";
import { registerPlatformObject } from "../../checker/model/hidden-state/captured-heap.js";
import { createHooks } from "../../checker/model/hidden-state/hooks.js";
import { instrumentModule } from "../../checker/syntax/instrument.js";
import { HOOKS_NAME } from "../../checker/syntax/mutators.js";
import { type Babel, compileSource } from "../../checker/syntax/source/compile-source.js";
import type { CompiledSource } from "../../checker/syntax/source/compiled-source.js";
import { MODEL_FILE, type WorkerRequest } from "./protocol.js";

/** A frame of `MODEL_FILE`, in the stack format of any browser. */
const MODEL_FRAME = /[(@ ]model\.ts:(\d+):\d+/;

const createModelError = (message: string, line: number): ModelError =>
  new ModelError(message, { file: MODEL_FILE, line });

/** Runs a compiler, and reports its syntax error at the line. */
function withSyntaxErrors<T>(compile: () => T): T {
  try {
    return compile();
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw createModelError(`Syntax error: ${error.message}`, (error as { loc?: { line: number } }).loc?.line ?? 1);
  }
}

function evaluateBabel(script: string): Babel {
  const exports = {};
  (browserHost.compileFunction("exports, module", script) as (...args: unknown[]) => void)(exports, { exports });
  return exports as Babel;
}

/** Compiles the one source file of a worker. */
class Compiler {
  private babel?: Babel;
  private readonly compiledLocks = new Map<string, CompiledSource>();

  constructor(private readonly request: WorkerRequest) {}

  compileModel(): string {
    const result = withSyntaxErrors(() => instrumentModule(this.toCommonJs(), true));
    if ("error" in result) throw createModelError(result.error.message, result.error.line);
    return result.code;
  }

  /** Compiles `code`, or else the source file, as a lock that is written as ordinary code. */
  compileLock(code = this.toCommonJs()): CompiledSource {
    return this.compiledLocks.getOrInsertComputed(code, () =>
      withSyntaxErrors(() => compileSource(this.getBabel(), code)),
    );
  }

  /** Returns a CommonJS function body, with the same line numbers. */
  private toCommonJs(): string {
    const { source } = this.request;
    try {
      return transform(source, { transforms: ["typescript", "imports"], disableESTransforms: true }).code;
    } catch (error) {
      // Sucrase reports an error inside an arrow function at the start of that function. Babel has the exact line.
      this.getBabel().packages.parser.parse(source, { sourceType: "module", plugins: ["typescript"] });
      throw error;
    }
  }

  private getBabel(): Babel {
    return (this.babel ??= evaluateBabel(this.request.compilerScript!));
  }
}

function resolveImport(specifier: string): string {
  if (specifier === "mutexcheck") return specifier;
  throw new Error(`The playground can import only "mutexcheck"; received "${specifier}".`);
}

/** A host whose only file is `MODEL_FILE`. It is instrumented as on Node.js, so hidden state is refused. */
export function createSourceHost(request: WorkerRequest, publicModule: object): Host {
  const { source, compiledLock } = request;
  const compiler = new Compiler(request);
  registerPlatformObject(publicModule, "mutexcheck");
  const modules: Record<string, object> = { mutexcheck: publicModule };
  const importModule = async (path: string): Promise<LoadedModule> => {
    if (path !== MODEL_FILE) return browserHost.importModule(path);
    const capturedVariables: CapturedVariable[] = [];
    const module = { exports: {} };
    let isEvaluating = true;
    const hooks = createHooks(() => (isEvaluating ? capturedVariables : undefined));
    const wrapper = `(async function (exports, require, module, ${HOOKS_NAME}) {${compiler.compileModel()}\n})\n//# sourceURL=${MODEL_FILE}`;
    // oxlint-disable-next-line no-eval
    const run = (0, eval)(wrapper) as (...args: unknown[]) => Promise<void>;
    await run(module.exports, (specifier: string) => modules[resolveImport(specifier)], module, hooks);
    isEvaluating = false;
    return { exports: module.exports, capturedVariables };
  };
  return {
    ...browserHost,
    importModule,
    sourceLoader: {
      resolve: (specifier, parentId) => (parentId ? resolveImport(specifier) : MODEL_FILE),
      load: () => ({ ...(compiledLock ?? compiler.compileLock()), file: MODEL_FILE, isEsModule: true }),
      compile: (_name, code) => compiler.compileLock(code),
    },
    findSourceLine({ stack = "" }) {
      const match = MODEL_FRAME.exec(stack);
      return match ? { file: MODEL_FILE, line: Number(match[1]) } : undefined;
    },
    readSourceLines: () => source.split("\n"),
  };
}
