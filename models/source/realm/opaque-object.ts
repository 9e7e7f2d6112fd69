import { isObject } from "./intrinsics.js";
import type { Runtime } from "./runtime.js";

/** Constants that would differ between real threads. */
const THREAD_PROPERTIES = new Set<PropertyKey>(["threadName", "workerData"]);

/**
 * Stands for a platform object that is not modelled. Lock code can import it, extend it, read its constants and replace its members. A call
 * is rejected by `name`. `members` replaces the members that are modelled.
 */
export function createOpaqueObject(
  runtime: Runtime,
  name: string,
  real: unknown,
  members: Record<PropertyKey, () => unknown> = {},
): unknown {
  if (!isObject(real)) return real;
  const children = new Map<PropertyKey, unknown>();
  const rejectUse = (): never => runtime.reject(name);
  const rejectChange = (): never => runtime.reject(`a change to ${name}`);
  const getMember = (key: PropertyKey): unknown => {
    const path = `${name}.${String(key)}`;
    if (runtime.assignedMembers.has(path)) return runtime.assignedMembers.get(path);
    if (Object.hasOwn(members, key)) return members[key]();
    if (THREAD_PROPERTIES.has(key)) runtime.reject(path, "Pass the user's index to the lock instead.");
    // An instance of a subclass cannot exist, because the constructor is rejected.
    if (key === "prototype" && typeof real === "function") return Object.prototype;
    return children.getOrInsertComputed(key, () => createOpaqueObject(runtime, path, Reflect.get(real, key)));
  };
  const proxy: object = new Proxy(typeof real === "function" ? function () {}.bind(undefined) : {}, {
    get: (_, key) => getMember(key),
    has: (_, key) => key in real,
    ownKeys: () => Object.keys(real),
    getOwnPropertyDescriptor: (_, key) =>
      Object.hasOwn(real, key) && key !== "prototype"
        ? {
            get: runtime.tagHostFunction(`${name}.${String(key)}`, () => getMember(key)),
            enumerable: true,
            configurable: true,
          }
        : undefined,
    set: (_, key, value, receiver) =>
      receiver === proxy
        ? Boolean(runtime.assignedMembers.set(`${name}.${String(key)}`, value))
        : Reflect.defineProperty(receiver as object, key, {
            value,
            writable: true,
            enumerable: true,
            configurable: true,
          }),
    apply: rejectUse,
    construct: rejectUse,
    defineProperty: rejectChange,
    deleteProperty: rejectChange,
    setPrototypeOf: rejectChange,
    preventExtensions: rejectChange,
  });
  runtime.hostObjects.set(proxy, ["opaque", name]);
  return proxy;
}
