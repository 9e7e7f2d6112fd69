import { ModelError } from "../../checker/errors.js";
import type { Params } from "../../checker/model/params.js";
import { others, range } from "../parts/memory/program.js";
import { definePromise } from "./prelude/promise.js";
import { isObject } from "./realm/intrinsics.js";
import type { ModuleTable } from "./realm/module-table.js";
import { type Platform, Realm } from "./realm/realm.js";
import { getTag } from "./realm/hidden-fields.js";

/** Identifies a lock and the params of a run. */
export interface LockSource {
  readonly table: ModuleTable;
  /** The module that exports the lock. */
  readonly moduleId: string;
  readonly name: string;
  /** Whether the lock is the module's default export. Otherwise `name` identifies it. */
  readonly isDefaultExport: boolean;
  readonly params: Params;
}

/** They are needed only for `exclusion`, which is evaluated outside the realm. */
const EXCLUSION_FUNCTIONS = ["atMost", "badSets", "conflictGraph", "overlapping", "pairwise"];

/** The lock's definition, evaluated again in a new realm, where its state is visible. */
export class LockInstance {
  readonly realm: Realm;
  /** What the function that was passed to `defineLock` or `defineAsyncLock` has returned. */
  code!: Record<string, unknown>;
  onDoorway = (): void => {};
  private readonly definitions: { name: string; createCode: unknown }[] = [];

  constructor(
    private readonly source: LockSource,
    platform: Omit<Platform, "createLibrary">,
  ) {
    this.realm = new Realm(source.table, { ...platform, createLibrary: () => this.createLibrary() });
  }

  evaluate(): void {
    const { moduleId, name, isDefaultExport, params } = this.source;
    const exports = this.realm.importModule(moduleId) as { default?: unknown };
    const matches = this.definitions.filter((entry) =>
      isDefaultExport ? entry === exports.default : entry.name === name,
    );
    if (matches.length !== 1)
      throw new ModelError(
        `The lock "${name}" must be defined exactly once while its file is loaded, because that file is evaluated again. Export it from a file of its own.`,
      );
    this.code = this.realm.call(matches[0].createCode, undefined, [{ ...params }]) as Record<string, unknown>;
  }

  callMethod(name: string, ...args: unknown[]): unknown {
    return this.realm.call(this.code[name], this.code, args);
  }

  /** Whether the method `name` can read its argument at `index`. */
  usesArgument(name: string, index: number): boolean {
    return getTag(this.code[name])?.code.usedArguments?.includes(index) ?? true;
  }

  /** Passes `result` to `onValue` as `await` does, but synchronously unless it is a promise. A rejection is an error. */
  awaitResult(methodName: string, result: unknown, onValue: (value: unknown) => void, ...captures: unknown[]): void {
    const { realm } = this;
    if (!isObject(result) || typeof (result as { then?: unknown }).then !== "function") return onValue(result);
    const onError = (reason: unknown): never => realm.halt(realm.toUncaughtError(reason, `${methodName} rejects with`));
    const handlers = [
      realm.tagHostFunction(`after ${methodName}`, onValue, ...captures),
      realm.tagHostFunction(`${methodName} failed`, onError),
    ];
    const type = realm.getPrelude(definePromise);
    const promise = realm.call(type.resolve, type, [result]) as Promise<unknown>;
    realm.call(promise.then, promise, handlers);
  }

  private createLibrary(): Record<string, unknown> {
    const { realm, definitions } = this;
    const define = ({ name }: { name: string }, createCode: unknown): unknown =>
      definitions[definitions.push({ name, createCode }) - 1];
    const functions = {
      defineLock: define,
      defineAsyncLock: define,
      doorway: () => this.onDoorway(),
      range,
      others,
      ...Object.fromEntries(EXCLUSION_FUNCTIONS.map((name) => [name, () => ({})])),
    };
    // A function can have only one tag, so each realm has copies.
    const members = Object.entries(functions).map(([name, fn]) => [
      name,
      realm.tagHostFunction(name, fn.bind(undefined)),
    ]);
    const library = new Proxy<Record<PropertyKey, unknown>>(
      { ...Object.fromEntries(members), __esModule: true },
      {
        get: (target, key) => target[key] ?? realm.reject(`${String(key)} of mutexcheck`),
        set: () => realm.reject("a change to mutexcheck"),
      },
    );
    realm.hostObjects.set(library, ["mutexcheck"]);
    return library;
  }
}
