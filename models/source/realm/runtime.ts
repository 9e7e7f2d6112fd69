import { ModelError } from "../../../checker/errors.js";
import type { SourceLine } from "../../../checker/results/result.js";
import { type AnyFunction, type Code, Frame, type Location, type Progress } from "./frame.js";
import { addTag, getTag, recordPrototypeRead, recordWrite, type Tag } from "./hidden-fields.js";
import { CLASSES_WITH_SLOTS, type Intrinsics, isObject } from "./intrinsics.js";
import { VisibleGenerator } from "./iterators.js";

/** The operations that one step may run. */
const MAX_SITES_PER_STEP = 5_000_000;

/** These hold the last match of the whole process, which is in no state. */
const LEGACY_REGEXP_PROPERTY = /^(\$[\d_&+`']|input|lastMatch|lastParen|leftContext|rightContext)$/;

/** Replaces a built-in function. */
export type Substitute = (runtime: Runtime, receiver: unknown, args: unknown[]) => unknown;

/** The `$r` of compiled code: it keeps the call stack and the closures visible, and mediates every call. */
export abstract class Runtime implements Progress {
  readonly stack: Frame[] = [];
  /** Objects that the checker implements, by the values that identify their state. */
  readonly hostObjects = new Map<unknown, readonly unknown[]>();
  /** The host objects that lock code has constructed. It can obtain any other again without keeping a reference. */
  readonly constructedHostObjects = new Set<unknown>();
  /** The members of opaque objects that lock code has assigned, by path, and the functions of `retainHostFunction`. */
  readonly assignedMembers = new Map<string, unknown>();
  readonly iteratorKey = Symbol.iterator;
  remainingSites = MAX_SITES_PER_STEP;
  lastCode?: Code;
  lastLine = 0;
  abstract readonly globalObject: Record<string, unknown>;
  /** Set once the realm has been abandoned. Lock code cannot catch it, and no `finally` block runs. */
  private haltError?: Error;
  private lastThrow?: { readonly value: unknown; readonly location: Location };
  private isDirectCall = false;

  constructor(
    readonly intrinsics: Intrinsics,
    private readonly substitutes: ReadonlyMap<unknown, Substitute>,
    private readonly canSuspendCalls: boolean,
  ) {}

  abstract getGlobal(name: string): unknown;

  /** Replaces `new target(...args)` for a built-in `target`, or returns undefined. */
  protected abstract constructBuiltIn(target: unknown, args: unknown[], newTarget: unknown): object | undefined;

  /** The frame that records the intermediate values of a built-in function, if the heap can be read while one runs. */
  get observer(): Frame | undefined {
    return this.canSuspendCalls ? this.stack.at(-1) : undefined;
  }

  /** The innermost line of user code on the stack. */
  get location(): Location | undefined {
    return this.stack.findLast((frame) => frame.location)?.location;
  }

  /** The last line of user code that this step has run. */
  get lastLocation(): Location | undefined {
    return this.lastCode && { file: this.lastCode.file!, line: this.lastLine, functionName: this.lastCode.name };
  }

  beginStep(): void {
    this.remainingSites = MAX_SITES_PER_STEP;
    this.lastCode = undefined;
  }

  halt(error: Error): never {
    throw (this.haltError ??= error);
  }

  reject(description: string, hint = "", source: SourceLine | undefined = this.location ?? this.lastLocation): never {
    this.halt(new ModelError(`The lock uses ${description}, which cannot be modelled. ${hint}`.trim(), source));
  }

  /** Converts a value that lock code has thrown and not caught. */
  toUncaughtError(value: unknown, subject = "The lock throws"): Error {
    if (this.haltError || value instanceof ModelError) return this.haltError ?? (value as ModelError);
    const { name, message, code } = Object(value) as Partial<Error> & { code?: unknown };
    const text = message === undefined ? (isObject(value) ? "an object" : String(value)) : `${name}: ${message}`;
    const location = this.lastThrow && Object.is(this.lastThrow.value, value) ? this.lastThrow.location : undefined;
    if (code === "ERR_ASSERTION") return Object.assign(new Error(message), { code, source: location });
    return new ModelError(`${subject} ${text}`, location ?? this.lastLocation);
  }

  createFrame(code: Code, getVariables: () => unknown[]): Frame {
    this.isDirectCall = false;
    return new Frame(code, getVariables, this);
  }

  enter(code: Code, getVariables: () => unknown[], instance: unknown): Frame {
    // A built-in function has called a constructor.
    if (instance && !this.isDirectCall) recordPrototypeRead((instance as object).constructor);
    const caller = this.isDirectCall ? undefined : this.observer;
    const frame = this.createFrame(code, getVariables);
    frame.instance = instance;
    if (caller) {
      const values = getVariables();
      frame.isCallback = true;
      caller.observe(code.id, ...values.slice(0, code.parameterCount));
    }
    this.stack.push(frame);
    return frame;
  }

  leave(frame: Frame): void {
    this.stack.pop();
    // A built-in function such as `Array.from` writes to the object that a constructor returns.
    if (frame.instance) recordWrite(frame.result);
    if (frame.isCallback) this.observer?.observe(frame.result, frame.instance);
  }

  createGenerator(frame: Frame, generator: Generator): VisibleGenerator {
    return new VisibleGenerator(frame, generator, this.stack);
  }

  recordThrow(value: unknown): unknown {
    const location = this.lastThrow && Object.is(this.lastThrow.value, value) ? undefined : this.location;
    if (location) this.lastThrow = { value, location };
    return value;
  }

  /** Runs at the start of each `catch` and `finally` block. */
  catchError(value?: unknown): unknown {
    if (this.haltError || value instanceof ModelError) this.halt(value as ModelError);
    return value === undefined ? value : this.recordThrow(value);
  }

  tag<T>(fn: T, code: Tag["code"], getCaptures: Tag["getCaptures"]): T {
    addTag(fn as object, { code, getCaptures, hasDefaultProperties: true });
    return fn;
  }

  /** Makes a function of the checker callable by lock code. Its behaviour may depend only on `id` and `captures`. */
  tagHostFunction<T>(id: string, fn: T, ...captures: unknown[]): T {
    return this.tag(fn, { id, captures: [] }, () => captures);
  }

  tagAccessors(object: object, ...accessors: [string, "get" | "set", Code, () => unknown[]][]): object {
    for (const [key, kind, code, getCaptures] of accessors)
      this.tag(Reflect.getOwnPropertyDescriptor(object, key)![kind], code, getCaptures);
    return object;
  }

  toReceiver(value: unknown): unknown {
    return value === globalThis ? this.globalObject : value;
  }

  /** Every value that is read from a property passes through this, unless it is only called. */
  wrapValue(value: unknown): unknown {
    return typeof value === "function" ? (this.intrinsics.wrappers.get(value) ?? value) : value;
  }

  /** Runs before a read of `target[key]`, unless `key` is a literal that needs no check. */
  checkRead<T>(target: T, key: unknown): T {
    if (key === "prototype" || isObject(key)) recordPrototypeRead(target);
    const isRegExpClass =
      typeof target === "function" &&
      (Object.is(target, RegExp) || Object.prototype.isPrototypeOf.call(RegExp, target));
    return isRegExpClass && LEGACY_REGEXP_PROPERTY.test(String(key)) ? this.reject(`RegExp.${String(key)}`) : target;
  }

  /** Runs before each change to a property of `target`. */
  checkWrite<T>(target: T): T {
    recordWrite(target);
    this.retainHostFunction(target);
    const name = this.intrinsics.names.get(target);
    return name === undefined ? target : this.reject(`a change to the built-in object ${name}`);
  }

  /** Lock code can obtain a function such as `console.log` again, so it is state once it has a property or a weak entry. */
  retainHostFunction(value: unknown): void {
    const tag = getTag(value);
    if (tag && !tag.code.sites && tag.getCaptures().length === 0)
      this.assignedMembers.set(`function ${tag.code.id}`, value);
  }

  /** Runs before `prototype` replaces the prototype of `object`, and returns it. */
  checkPrototypeChange(object: unknown, prototype: unknown): unknown {
    for (const type of CLASSES_WITH_SLOTS) {
      const inherits = (value: unknown): boolean =>
        Object.prototype.isPrototypeOf.call(type.prototype, value as object);
      if (inherits(object) && prototype !== type.prototype && !inherits(prototype))
        this.reject(`a ${type.name} that does not inherit from ${type.name}.prototype`);
    }
    return prototype;
  }

  throwUninitialized(name: string): never {
    throw this.recordThrow(new ReferenceError(`Cannot access '${name}' before initialization`));
  }

  listKeys(object: object): string[] {
    const keys = [];
    for (const key in object) keys.push(key);
    return keys;
  }

  hasKey(object: unknown, key: string): boolean {
    return key in Object(object);
  }

  getIterator(iterable: Iterable<unknown>): unknown {
    return this.call(iterable[Symbol.iterator], iterable, []);
  }

  callAt(target: unknown, receiver: unknown, args: unknown[], siteIndex: number): unknown {
    this.stack.at(-1)!.reach(siteIndex);
    return this.call(target, receiver, args);
  }

  constructAt(target: unknown, args: unknown[], siteIndex: number): unknown {
    this.stack.at(-1)!.reach(siteIndex);
    return this.construct(target, args);
  }

  call(target: unknown, receiver: unknown, args: unknown[]): unknown {
    if (this.prepareCall(target, receiver, args)) return Reflect.apply(target as AnyFunction, receiver, args);
    const substitute = this.substitutes.get(target);
    if (substitute) return substitute(this, receiver, args);
    return this.callBuiltIn(target, receiver, args);
  }

  callBuiltIn(target: unknown, receiver: unknown, args: unknown[]): unknown {
    // A callback may resize the array, whose length was read at the start.
    this.observer?.observe(target, receiver, Array.isArray(receiver) && receiver.length, ...args);
    recordWrite(receiver);
    // It can set the `lastIndex` of an argument. The functions that write other properties have substitutes.
    for (const argument of args) if (typeof argument === "object") recordWrite(argument);
    return this.wrapValue(Reflect.apply(target as AnyFunction, receiver, args));
  }

  construct(target: unknown, args: unknown[], newTarget = target): unknown {
    recordPrototypeRead(newTarget);
    if (!this.prepareCall(target, undefined, args)) {
      this.observer?.observe(target, newTarget, ...args);
      this.intrinsics.hasUntrackedWrites ||= (target === WeakMap || target === WeakSet) && args[0] !== undefined;
      if (newTarget !== target)
        this.checkPrototypeChange(
          Object.create(((target as AnyFunction).prototype ?? null) as object),
          (newTarget as AnyFunction).prototype,
        );
      const instance = this.constructBuiltIn(target, args, newTarget);
      if (instance) return instance;
    }
    const instance = Reflect.construct(target as AnyFunction, args, newTarget as AnyFunction) as object;
    // A rejection has no `throw`, so it is reported where its error was created.
    return instance instanceof Error ? this.recordThrow(instance) : instance;
  }

  /** Returns false if `target` is built in. */
  private prepareCall(target: unknown, receiver: unknown, args: unknown[]): boolean {
    const tag = getTag(target);
    this.isDirectCall = tag?.code.sites !== undefined;
    if (this.isDirectCall) return true;
    if (typeof target !== "function")
      throw new TypeError(`${isObject(target) ? "An object" : String(target)} is not a function`);
    if (tag || this.hostObjects.has(target)) {
      this.observer?.observe(target, receiver, ...args);
      return true;
    }
    if (!this.intrinsics.names.has(target)) this.reject(`the built-in function ${target.name}`);
    return false;
  }
}
