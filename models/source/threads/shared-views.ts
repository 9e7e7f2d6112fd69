import type { Primitive } from "../../../checker/model/values.js";
import { isObject } from "../realm/intrinsics.js";
import type { Runtime } from "../realm/runtime.js";
import type { Perform } from "./operation.js";
import {
  type BufferCell,
  formatRegisterPath,
  type IntegerArrayType,
  isIntegerArrayType,
  type SharedBuffer,
  type SharedLayout,
  type SharedNode,
  toRegisterValue,
} from "./shared-layout.js";

type View = Extract<SharedNode, { kind: "view" }>;

/** The methods of a typed array that behave like those of an array, which access it element by element. */
const GENERIC_METHODS = new Set<PropertyKey>([
  "at",
  "every",
  "fill",
  "find",
  "findIndex",
  "findLast",
  "findLastIndex",
  "forEach",
  "includes",
  "indexOf",
  "join",
  "lastIndexOf",
  "reduce",
  "reduceRight",
  "some",
  "keys",
  "values",
  "entries",
  Symbol.iterator,
]);

/** Converts a value as storing it in an array of `type` does. */
export function convertElement(type: IntegerArrayType, value: unknown): number | bigint {
  const scratch = new type(1);
  scratch[0] = value as number;
  return scratch[0];
}

/** An element of a view, with conversions between its values and those of its register. */
export interface Element {
  readonly path: BufferCell["path"];
  readonly type: IntegerArrayType;
  encode(value: unknown): Primitive;
  decode(word: Primitive): number | bigint;
}

/** One thread's references to shared data. Each access through them is an operation. */
export class SharedViews {
  private readonly objects = new Map<SharedNode | SharedBuffer, object>();
  private readonly buffers = new Map<unknown, SharedBuffer>();
  private readonly views = new Map<unknown, View>();

  constructor(
    private readonly runtime: Runtime,
    private readonly layout: SharedLayout,
    private readonly perform: Perform,
  ) {}

  getValue(node: SharedNode): unknown {
    if (node.kind === "register") return this.perform({ kind: "read", path: node.path, isAtomic: false });
    if (node.kind === "buffer") return this.getBuffer(node.buffer);
    return this.objects.getOrInsertComputed(node, () =>
      node.kind === "view" ? this.wrapView(node) : this.wrapGroup(node),
    );
  }

  /** Implements `new type(...args)` if the first argument is a shared buffer. */
  createView(type: unknown, [source, ...range]: unknown[], newTarget: unknown): object | undefined {
    const buffer = this.buffers.get(source);
    if (!buffer || !("BYTES_PER_ELEMENT" in (type as object))) return undefined;
    if (!isIntegerArrayType(type) || newTarget !== type)
      return this.runtime.reject(`a ${(newTarget as () => void).name} on shared memory`);
    const { byteOffset, length } = new type(buffer.bytes, ...(range as number[]));
    this.layout.addView(buffer, type, byteOffset, length);
    return this.constructView({ kind: "view", buffer, type, byteOffset, length });
  }

  /** Undefined if `array` is not a view of shared memory. */
  findElement(array: unknown, index: unknown): Element | undefined {
    const view = this.views.get(array);
    if (!view) return undefined;
    const { buffer, type, byteOffset, length } = view;
    const position = Math.trunc(Number(index)) || 0;
    if (position < 0 || position >= length) throw new RangeError("Invalid atomic access index");
    const cell = buffer.cells.get(byteOffset + position * type.BYTES_PER_ELEMENT);
    if (cell?.type.BYTES_PER_ELEMENT !== type.BYTES_PER_ELEMENT)
      return this.runtime.reject(
        `the bytes of ${buffer.name} with two element sizes`,
        "Create each view in shared or attach. Other bytes are 32-bit elements.",
      );
    return {
      path: cell.path,
      type,
      encode: (value) => toRegisterValue(convertElement(cell.type, value)),
      decode: (word) => convertElement(type, word),
    };
  }

  private getBuffer(buffer: SharedBuffer): object {
    return this.objects.getOrInsertComputed(buffer, () => {
      const properties: Record<PropertyKey, unknown> = {
        byteLength: buffer.bytes.byteLength,
        growable: false,
        constructor: SharedArrayBuffer,
        [Symbol.toStringTag]: "SharedArrayBuffer",
      };
      const proxy = this.wrap(
        Object.create(SharedArrayBuffer.prototype) as object,
        ["buffer", buffer.name],
        buffer.name,
        {
          get: (target, key) =>
            Object.hasOwn(properties, key)
              ? properties[key]
              : key in target
                ? this.runtime.reject(`${String(key)} of a shared buffer`)
                : undefined,
        },
      );
      this.buffers.set(proxy, buffer);
      return proxy;
    });
  }

  private constructView(view: View): object {
    const proxy = this.wrapView(view);
    this.runtime.constructedHostObjects.add(proxy);
    return proxy;
  }

  private wrapView(view: View): object {
    const { runtime, perform } = this;
    const { buffer, type, byteOffset, length } = view;
    const getElement = (key: PropertyKey): Element | undefined =>
      typeof key === "string" && /^\d+$/.test(key) && Number(key) < length ? this.findElement(proxy, key) : undefined;
    const proxy: object = this.wrap(
      new type(buffer.bytes, byteOffset, length),
      ["view", buffer.name, type, byteOffset, length],
      buffer.name,
      {
        get: (target, key) => {
          const element = getElement(key);
          if (element) return element.decode(perform({ kind: "read", path: element.path, isAtomic: false }));
          if (key === "buffer") return this.getBuffer(buffer);
          if (GENERIC_METHODS.has(key)) return Reflect.get(Array.prototype, key) as unknown;
          if (key === "set")
            return runtime.tagHostFunction(
              "set",
              (source: ArrayLike<number>, offset = 0) => {
                const values = Array.from(source);
                if (offset < 0 || offset + values.length > length) throw new RangeError("offset is out of bounds");
                values.forEach((value, index) => ((proxy as Int32Array)[Math.trunc(offset) + index] = value));
              },
              proxy,
            );
          if (key === "subarray")
            return runtime.tagHostFunction(
              "subarray",
              (start?: number, end?: number) => {
                const part = (target as Int32Array).subarray(start, end);
                return this.constructView({ ...view, byteOffset: part.byteOffset, length: part.length });
              },
              proxy,
            );
          const value: unknown = Reflect.get(target, key);
          return typeof value === "function" && key !== "constructor"
            ? runtime.reject(`${String(key)} of a shared typed array`)
            : value;
        },
        set: (_, key, value) => {
          const element =
            getElement(key) ??
            runtime.reject(`a write to ${String(key)} of ${buffer.name}, which has ${length} elements`);
          perform({ kind: "write", path: element.path, isAtomic: false, value: element.encode(value) });
          return true;
        },
        getOwnPropertyDescriptor: () => runtime.reject(`a property descriptor of ${buffer.name}`),
      },
    );
    this.views.set(proxy, view);
    return proxy;
  }

  private wrapGroup({ path, isArray, children }: Extract<SharedNode, { kind: "group" }>): object {
    const name = formatRegisterPath(path) || "shared";
    const createGetter = (key: string, child: SharedNode): PropertyDescriptor => ({
      get: this.runtime.tagHostFunction(`${name}.${key}`, () => this.getValue(child), "getter"),
      enumerable: true,
      configurable: true,
    });
    const shape = Object.defineProperties(
      isArray ? [] : {},
      Object.fromEntries([...children].map(([key, child]) => [key, createGetter(key, child)])),
    );
    return this.wrap(shape, ["group", formatRegisterPath(path)], name, {
      set: (_, key, value: unknown) => {
        const child = children.get(key as string);
        if (child?.kind !== "register" || isObject(value) || typeof value === "symbol")
          return this.runtime.reject(
            `a change to the shape of ${name}, at ${String(key)}`,
            "Shared data has a fixed shape, and holds only primitives.",
          );
        this.perform({ kind: "write", path: child.path, isAtomic: false, value: value as Primitive });
        return true;
      },
    });
  }

  private wrap(target: object, identity: unknown[], name: string, handler: ProxyHandler<object>): object {
    const rejectChange = (): never => this.runtime.reject(`a change to the shape of ${name}`);
    const proxy = new Proxy(target, {
      set: rejectChange,
      defineProperty: rejectChange,
      deleteProperty: rejectChange,
      setPrototypeOf: rejectChange,
      preventExtensions: rejectChange,
      ...handler,
    });
    this.runtime.hostObjects.set(proxy, identity);
    return proxy;
  }
}
