import { Mistake, ModelError } from "../../checker/errors.js";
import { defineModel, type Model, type ModelBuilder, type ModelDescriptor } from "../../checker/model/model.js";
import type { Params, ParamsOf, ParamSpecs } from "../../checker/model/params.js";
import { validateKeys } from "../../checker/model/validation.js";
import type { Exclusion } from "../../properties/exclusion.js";
import { mutex } from "../../properties/mutex.js";
import type { User } from "../../properties/user.js";
import { range } from "../parts/memory/program.js";
import { createAsyncDeclarer } from "./async/declare-async-lock.js";
import { LockInstance, type LockSource } from "./lock-instance.js";
import { ModuleTable } from "./realm/module-table.js";
import { createThreadDeclarer } from "./threads/declare-thread-lock.js";

interface LockMethods<Lock, Handle> {
  /** Returns, or resolves to, `false` if it has abandoned the attempt. */
  acquire(lock: Lock, i: number): Handle;
  release(lock: Lock, i: number, handle: Exclude<Awaited<Handle>, false>): unknown;
  /** Which users may not hold the lock at once. Default: any two. */
  exclusion?: Exclusion;
}

export interface LockCode<Shared, Lock, Handle> extends LockMethods<Lock, Handle> {
  /** Returns plain data, a SharedArrayBuffer, or typed arrays on one. */
  shared(): Shared;
  /** Runs once in each thread. Its result is passed to `acquire` and `release` in place of the shared data. */
  attach?(shared: Shared, i: number): Lock | Promise<Lock>;
}

export interface AsyncLockCode<Lock, Handle> extends LockMethods<Lock, Handle> {
  create(): Lock | Promise<Lock>;
}

type LockParams<P extends ParamSpecs> = ParamsOf<P> & { readonly n: number };
type Declarer = (m: ModelBuilder, users: readonly User[]) => void;

interface LockKind {
  readonly requiredMethods: readonly string[];
  readonly optionalKeys: readonly string[];
  readonly createDeclarer: (source: LockSource) => Declarer;
}

const USER_COUNT_PARAM = { default: 2, min: 1, whole: true, describe: "the number of users" } as const;

/** Compiles the modules of a lock before a run starts, because the first compilation can outlast the run's watchdog. */
function compileImports(path: string): ModuleTable {
  const table = new ModuleTable();
  try {
    const moduleId = table.resolve(path);
    const { realm } = new LockInstance({ table, moduleId, name: "", isDefaultExport: true, params: {} }, {});
    realm.run(() => realm.importModule(moduleId));
  } catch {
    // The build evaluates the file again, and reports the error.
  }
  return table;
}

function defineSourceLock<P extends ParamSpecs>(
  { requiredMethods, optionalKeys, createDeclarer }: LockKind,
  descriptor: ModelDescriptor<P>,
  createCode: (params: LockParams<P>) => { exclusion?: Exclusion },
): Model<P> {
  /** `path` is the file whose default export the lock is, if that is known. */
  const createBuild = (path?: string): Model["build"] => {
    let table = path === undefined ? undefined : compileImports(path);
    let last: { key: string; declare: Declarer } | undefined;
    return (m, params: Params) => {
      const code = createCode(params as LockParams<P>);
      validateKeys("The lock", code, [...requiredMethods, ...optionalKeys]);
      const missingMethod = requiredMethods.find((name) => typeof Reflect.get(code, name) !== "function");
      if (missingMethod) throw new Mistake(`returns a lock without the function \`${missingMethod}\`.`);
      const file = path ?? model.site()?.file;
      if (file === undefined)
        throw new ModelError(`The source of the lock "${model.name}" cannot be found. Load it from a file.`);
      table ??= new ModuleTable();
      const key = JSON.stringify(params);
      const source = {
        table,
        moduleId: table.resolve(file),
        name: model.name,
        isDefaultExport: path !== undefined,
        params,
      };
      if (last?.key !== key) last = { key, declare: createDeclarer(source) };
      if (table.usesDoorway) m.annotate("doorway", true);
      const lock = mutex(m, { exclusion: code.exclusion });
      last.declare(
        m,
        range(params.n as number).map((index) => lock.user(`P${index}`)),
      );
    };
  };
  const { n = USER_COUNT_PARAM } = descriptor?.params ?? ({} as ParamSpecs);
  const params = { ...descriptor?.params, n: typeof n === "number" ? { ...USER_COUNT_PARAM, default: n } : n };
  const model: Model = defineModel({ ...descriptor, params }, createBuild());
  return { ...model, bindToFile: createBuild } as Model<P>;
}

/** Defines a model of a lock for threads from ordinary code. `docs/source-code.md` has the semantics. */
export function defineLock<
  const P extends ParamSpecs = Record<never, never>,
  Shared = unknown,
  Lock = Shared,
  Handle = unknown,
>(descriptor: ModelDescriptor<P>, createCode: (params: LockParams<P>) => LockCode<Shared, Lock, Handle>): Model<P> {
  const kind = {
    requiredMethods: ["shared", "acquire", "release"],
    optionalKeys: ["attach", "exclusion"],
    createDeclarer: createThreadDeclarer,
  };
  return defineSourceLock(kind, descriptor, createCode);
}

/** Defines a model of a lock whose users share one event loop. `docs/source-code.md` has the semantics. */
export function defineAsyncLock<const P extends ParamSpecs = Record<never, never>, Lock = unknown, Handle = unknown>(
  descriptor: ModelDescriptor<P>,
  createCode: (params: LockParams<P>) => AsyncLockCode<Lock, Handle>,
): Model<P> {
  const kind = {
    requiredMethods: ["create", "acquire", "release"],
    optionalKeys: ["exclusion"],
    createDeclarer: createAsyncDeclarer,
  };
  return defineSourceLock(kind, descriptor, createCode);
}

/** Marks the end of the doorway in the `acquire` of a lock. Outside the checker it does nothing. */
export function doorway(): void {}
