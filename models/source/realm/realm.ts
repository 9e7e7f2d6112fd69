import { ModelError } from "../../../checker/errors.js";
import type { Site } from "../../../checker/syntax/source/compiled-source.js";
import { defineAssert, defineEventEmitter } from "../prelude/builtin-modules.js";
import { defineEvents } from "../prelude/events.js";
import { defineLocalWaits } from "../prelude/local-waits.js";
import { definePromise } from "../prelude/promise.js";
import { defineTimerPromises, defineTimers } from "../prelude/timers.js";
import { EventLoop, type LoopInterface } from "./event-loop.js";
import type { AnyFunction, Frame } from "./frame.js";
import type { Roots } from "./heap-encoder.js";
import { recordWrite } from "./hidden-fields.js";
import type { LinkedModule, ModuleTable } from "./module-table.js";
import { createOpaqueObject } from "./opaque-object.js";
import { Runtime } from "./runtime.js";

type Definition = (loop: LoopInterface) => unknown;
type Members = Record<string, () => unknown>;

const PRELUDES = [
  definePromise,
  defineTimers,
  defineTimerPromises,
  defineEvents,
  defineEventEmitter,
  defineAssert,
  defineLocalWaits,
];
const TIMER_NAMES = ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "setImmediate", "clearImmediate"];
const EVENT_NAMES = ["Event", "EventTarget", "AbortController", "AbortSignal", "DOMException"];
const ATOMIC_ACCESS_NAMES = "load store add sub and or xor exchange compareExchange isLockFree pause".split(" ");
const CONSOLE_METHODS = ["log", "info", "warn", "error", "debug", "trace"];

/** What distinguishes the realms of threads from that of an async lock. */
export interface Platform {
  /** Whether `node:worker_threads` describes a worker, whose calls can be suspended. Otherwise it describes the main thread. */
  readonly isWorker?: boolean;
  /** The `threadId` of a worker. */
  getThreadId?(): number;
  /** The members of `Atomics`. By default they operate on memory that no other thread has. */
  createAtomics?(realm: Realm): Members;
  /** Returns a typed array on shared memory, or undefined if `args` name none. */
  createView?(type: unknown, args: unknown[], newTarget: unknown): object | undefined;
  /** The members of "mutexcheck". */
  createLibrary(realm: Realm): Record<string, unknown>;
}

/** One instance of every module, global and queue, as a thread has. */
export class Realm extends Runtime {
  readonly loop = new EventLoop(this);
  readonly globalObject: Record<string, unknown>;
  /** The globals that lock code has assigned. */
  private readonly assignedGlobals: Record<PropertyKey, unknown> = Object.create(null) as Record<PropertyKey, unknown>;
  private readonly standardGlobals = new Map<PropertyKey, unknown>();
  private readonly modules = new Map<string, { exports: unknown; isEsModule: boolean }>();
  private readonly preludes = new Map<Definition, Record<string, unknown>>();
  private readonly loopInterface = this.loop.createInterface();

  constructor(
    private readonly table: ModuleTable,
    private readonly platform: Platform,
  ) {
    super(table.intrinsics, table.substitutes, platform.isWorker === true);
    this.globalObject = new Proxy(this.assignedGlobals, {
      has: (target, key) => key in target || key in globalThis,
      get: (_, key) => this.findGlobal(key),
    });
    this.hostObjects.set(this.globalObject, ["globalThis"]);
  }

  /** Returns the arguments, together with what lock code can reach without a reference. */
  listRoots(lock: unknown, code: unknown, values: readonly unknown[]): Roots {
    const { assignedGlobals, loop } = this;
    // Lock code writes to it through a proxy.
    recordWrite(assignedGlobals);
    return {
      variables: { lock, callStack: this.listFrames(), globalThis: assignedGlobals, "Date.now()": loop.time },
      values: values.concat(loop.listState()),
      definitions: [code, this.assignedMembers, ...PRELUDES.map((definition) => this.preludes.get(definition))],
    };
  }

  getGlobal(name: string): unknown {
    const value = this.findGlobal(name);
    if (value === undefined && !(name in this.globalObject)) throw new ReferenceError(`${name} is not defined`);
    return value;
  }

  /** Runs lock code. An error that it creates has no stack frames, so that its `stack` is not hidden state. */
  run<T>(code: () => T): T {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      return code();
    } catch (error) {
      throw this.toUncaughtError(error);
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  }

  /** Returns what `import` yields or, unless `isImport`, what `require` returns. */
  importModule(id: string, isImport = true): unknown {
    const { exports, isEsModule } = this.modules.get(id) ?? this.evaluateModule(id);
    return isImport && !isEsModule
      ? Object.defineProperty({ ...(exports as object), default: exports }, "__esModule", { value: true })
      : exports;
  }

  getPrelude<T>(definition: (loop: LoopInterface) => T): T {
    return this.preludes.getOrInsertComputed(definition, () => {
      const module = { exports: {} };
      this.runModule(this.table.loadPrelude(definition), module, "");
      return this.call(module.exports, undefined, [this.loopInterface]) as Record<string, unknown>;
    }) as T;
  }

  protected constructBuiltIn(target: unknown, args: unknown[], newTarget: unknown): object | undefined {
    if (target === Function) this.reject("the Function constructor");
    return this.platform.createView?.(target, args, newTarget);
  }

  /** Omits a tail call that repeats one below it, so a lock that retries by recursion has finitely many states. */
  private listFrames(): Frame[] | undefined {
    if (this.stack.length === 0) return undefined;
    const tailSites = new Set<Site | undefined>();
    return this.stack.filter(({ tailSite }) => {
      if (tailSites.has(tailSite)) return false;
      if (tailSite) tailSites.add(tailSite);
      else tailSites.clear();
      return true;
    });
  }

  private findGlobal(key: PropertyKey): unknown {
    if (key in this.assignedGlobals) return this.assignedGlobals[key];
    return this.standardGlobals.get(key) ?? this.standardGlobals.getOrInsert(key, this.createGlobal(String(key)));
  }

  private evaluateModule(id: string): { exports: unknown; isEsModule: boolean } {
    if (id.endsWith(".node")) this.reject(`the native addon ${id}`);
    const source = id === "mutexcheck" ? undefined : this.table.load(id);
    const module = { exports: {} as unknown, isEsModule: !source || ("isEsModule" in source && source.isEsModule) };
    this.modules.set(id, module);
    if (!source) module.exports = this.platform.createLibrary(this);
    else if ("platformExports" in source) module.exports = this.createBuiltinModule(id, source.platformExports);
    else this.runModule(source, module, id);
    // An opaque module is its own namespace.
    module.isEsModule ||= this.hostObjects.has(module.exports);
    return module;
  }

  private runModule({ instantiate, isEsModule }: LinkedModule, module: { exports: unknown }, id: string): void {
    const require = (specifier: string): unknown => {
      let resolvedId;
      try {
        resolvedId = this.table.resolve(specifier, id, isEsModule);
      } catch (error) {
        if (error instanceof ModelError) throw error;
        throw Object.assign(new Error(`Cannot find module '${specifier}'`), { code: "MODULE_NOT_FOUND" });
      }
      return this.importModule(resolvedId, isEsModule);
    };
    const importDynamically = this.tagHostFunction("import", () => this.reject("a dynamic import()"));
    const args = [
      module.exports,
      this.tagHostFunction("require", require, id, this.modules),
      module,
      id,
      id.replace(/[\\/][^\\/]*$/, ""),
      importDynamically,
    ];
    Reflect.apply(instantiate(this), module.exports, args);
  }

  private selectMembers(definition: Definition, names: readonly string[]): Members {
    return Object.fromEntries(
      names.map((name) => [name, () => (this.getPrelude(definition) as Record<string, unknown>)[name]]),
    );
  }

  private createBuiltinModule(id: string, real: object): unknown {
    if (id === "node:events") return this.getPrelude(defineEventEmitter);
    if (/^node:assert(\/strict)?$/.test(id))
      return this.getPrelude(defineAssert)[id.endsWith("strict") ? "strict" : "loose"];
    let parentPort: unknown;
    const members: Record<string, Members | undefined> = {
      "node:timers": this.selectMembers(defineTimers, TIMER_NAMES),
      "node:timers/promises": this.selectMembers(defineTimerPromises, ["setTimeout", "setImmediate"]),
      "node:process": this.selectMembers(defineTimers, ["nextTick"]),
      "node:perf_hooks": { performance: () => this.globalObject.performance },
      "node:worker_threads": {
        isMainThread: () => !this.platform.isWorker,
        threadId: () => this.platform.getThreadId?.() ?? 0,
        parentPort: () => (this.platform.isWorker ? (parentPort ??= this.createParentPort()) : null),
      },
    };
    const exports: unknown = createOpaqueObject(this, id, real, {
      ...members[id],
      __esModule: () => true,
      default: () => exports,
    });
    return exports;
  }

  /** No message ever arrives, because `postMessage` is rejected. */
  private createParentPort(): unknown {
    const ignoreListener = this.tagHostFunction("parentPort.on", () => {});
    return createOpaqueObject(this, "parentPort", MessagePort.prototype, { on: () => ignoreListener });
  }

  private createGlobal(name: string): unknown {
    const { globals } = this.intrinsics;
    if (globals.has(name)) return globals.get(name);
    if (name === "globalThis" || name === "global") return this.globalObject;
    if (name === "Promise") return this.getPrelude(definePromise);
    if ([...TIMER_NAMES, "queueMicrotask", "Date"].includes(name))
      return this.selectMembers(defineTimers, [name])[name]();
    if (EVENT_NAMES.includes(name)) return this.selectMembers(defineEvents, [name])[name]();
    return createOpaqueObject(this, name, Reflect.get(globalThis, name), this.createGlobalMembers(name));
  }

  private createLocalAtomics(): Members {
    const members = this.selectMembers(defineLocalWaits, ["wait", "waitAsync", "notify"]);
    for (const name of ATOMIC_ACCESS_NAMES) {
      const method = (Reflect.get(Atomics, name) as AnyFunction).bind(Atomics);
      this.tagHostFunction(`Atomics.${name}`, method);
      members[name] = () => method;
    }
    return members;
  }

  private createGlobalMembers(name: string): Members | undefined {
    if (name === "Atomics") return this.platform.createAtomics?.(this) ?? this.createLocalAtomics();
    if (name === "process") return this.selectMembers(defineTimers, ["nextTick"]);
    if (name === "performance") return this.selectMembers(defineTimers, ["now"]);
    if (name !== "console") return undefined;
    const ignoreOutput = this.tagHostFunction("console", () => {});
    return Object.fromEntries(CONSOLE_METHODS.map((method) => [method, () => ignoreOutput]));
  }
}
