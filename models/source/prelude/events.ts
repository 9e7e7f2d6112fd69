import type { LoopInterface } from "../realm/event-loop.js";

/** `EventTarget`, `AbortController` and the classes that they use, as Node.js implements them. */
export function defineEvents(loop: LoopInterface) {
  type Listener = ((event: ModelEvent) => void) | { handleEvent(event: ModelEvent): void };
  type Options = boolean | { capture?: boolean; once?: boolean; passive?: boolean; signal?: ModelAbortSignal };
  interface Entry {
    readonly type: string;
    readonly listener: Listener;
    readonly capture: boolean;
    readonly once: boolean;
    /** The next listener for `type`. A removed entry keeps it, because a running dispatch continues there. */
    next?: Entry;
    isRemoved?: boolean;
  }

  // Symbols cannot collide with the members of a subclass.
  const ENTRIES = Symbol("?listeners");
  const IS_STOPPED = Symbol("?isStopped");
  const SIGNAL = Symbol("?signal");

  class ModelEvent {
    target: unknown = null;
    currentTarget: unknown = null;
    defaultPrevented = false;
    readonly type: string;
    readonly cancelable: boolean;
    declare [IS_STOPPED]?: boolean;

    constructor(type: string, options?: { cancelable?: boolean }) {
      this.type = String(type);
      this.cancelable = Boolean(options?.cancelable);
    }

    get timeStamp(): never {
      return loop.reject("the timeStamp of an event");
    }

    preventDefault(): void {
      this.defaultPrevented = this.cancelable;
    }

    stopPropagation(): void {}

    stopImmediatePropagation(): void {
      this[IS_STOPPED] = true;
    }
  }

  const findEntry = (target: ModelEventTarget, type: string, listener: Listener, capture: boolean) =>
    target[ENTRIES].find((entry) => entry.type === type && entry.listener === listener && entry.capture === capture);

  function removeEntry(target: ModelEventTarget, removed: Entry | undefined): void {
    if (!removed) return;
    removed.isRemoved = true;
    target[ENTRIES] = target[ENTRIES].filter((entry) => entry !== removed);
    const previous = target[ENTRIES].find((entry) => entry.next === removed);
    if (previous) previous.next = removed.next;
  }

  function dispatchEvent(target: ModelEventTarget, event: ModelEvent): void {
    event.target = event.currentTarget = target;
    let next = target[ENTRIES].find((entry) => entry.type === event.type);
    while (next && !event[IS_STOPPED]) {
      const entry = next;
      next = entry.next;
      if (entry.isRemoved) continue;
      if (entry.once) removeEntry(target, entry);
      try {
        if (typeof entry.listener === "function") entry.listener.call(target, event);
        else entry.listener.handleEvent(event);
      } catch (error) {
        process.nextTick(() => {
          throw error;
        });
      }
      event.currentTarget = null;
    }
    event.currentTarget = null;
  }

  class ModelEventTarget {
    declare [ENTRIES]: Entry[];

    constructor() {
      this[ENTRIES] = [];
    }

    addEventListener(type: string, listener: Listener | null, options?: Options): void {
      const { capture, once, passive, signal } =
        typeof options === "boolean" ? ({ capture: options } as Exclude<Options, boolean>) : (options ?? {});
      if (passive) loop.reject("a passive event listener");
      if (!listener || signal?.aborted) return;
      signal?.addEventListener("abort", () => removeEntry(this, findEntry(this, type, listener, Boolean(capture))), {
        once: true,
      });
      if (findEntry(this, type, listener, Boolean(capture))) return;
      const entry = { type, listener, capture: Boolean(capture), once: Boolean(once), next: undefined };
      const last = this[ENTRIES].findLast((other) => other.type === type);
      if (last) last.next = entry;
      this[ENTRIES].push(entry);
    }

    removeEventListener(type: string, listener: Listener, options?: Options): void {
      const capture = typeof options === "boolean" ? options : options?.capture === true;
      removeEntry(this, findEntry(this, type, listener, capture));
    }

    dispatchEvent(event: ModelEvent): boolean {
      if (event.currentTarget) throw new Error(`The event "${event.type}" is already being dispatched`);
      dispatchEvent(this, event);
      return !event.defaultPrevented;
    }
  }

  class ModelDOMException extends Error {
    constructor(message?: string, name = "Error") {
      super(message);
      this.name = name;
    }

    get code(): number {
      if (this.name === "AbortError") return 20;
      return this.name === "TimeoutError" ? 23 : loop.reject(`the code of a ${this.name}`);
    }
  }

  interface SignalState {
    aborted: boolean;
    reason?: unknown;
    /** The value of `onabort`. Undefined until it is first set. */
    handler?: unknown;
    /** For the result of `any`: the signals that it follows, none of which is such a result. */
    sources?: ModelAbortSignal[];
    dependents: ModelAbortSignal[];
  }

  /** Every dependent signal is aborted before the first listener runs. */
  function abortSignal(
    source: ModelAbortSignal,
    reason: unknown = new ModelDOMException("This operation was aborted", "AbortError"),
  ): ModelAbortSignal {
    const signals = [source].concat(source[SIGNAL].dependents).filter((signal) => !signal[SIGNAL].aborted);
    signals.forEach((signal) => {
      const state = signal[SIGNAL];
      state.sources?.forEach(
        (other) => (other[SIGNAL].dependents = other[SIGNAL].dependents.filter((dependent) => dependent !== signal)),
      );
      Object.assign(state, { aborted: true, reason, sources: undefined });
    });
    signals.forEach((signal) => dispatchEvent(signal, new ModelEvent("abort")));
    return source;
  }

  class ModelAbortSignal extends ModelEventTarget {
    declare [SIGNAL]: SignalState;

    constructor() {
      super();
      this[SIGNAL] = { aborted: false, reason: undefined, handler: undefined, sources: undefined, dependents: [] };
    }

    get aborted(): boolean {
      return this[SIGNAL].aborted;
    }

    get reason(): unknown {
      return this[SIGNAL].reason;
    }

    get onabort(): unknown {
      return this[SIGNAL].handler ?? null;
    }

    /** The first assignment fixes the position of the handler among the listeners. */
    set onabort(handler: unknown) {
      const state = this[SIGNAL];
      if (state.handler === undefined)
        this.addEventListener(
          "abort",
          (event) => typeof state.handler === "function" && state.handler.call(this, event),
        );
      state.handler = handler ?? null;
    }

    throwIfAborted(): void {
      if (this.aborted) throw this.reason;
    }

    static abort(reason: unknown): ModelAbortSignal {
      return abortSignal(new ModelAbortSignal(), reason);
    }

    static timeout(delay: number): ModelAbortSignal {
      const signal = new ModelAbortSignal();
      setTimeout(
        () => abortSignal(signal, new ModelDOMException("The operation was aborted due to timeout", "TimeoutError")),
        delay,
      );
      return signal;
    }

    static any(iterable: Iterable<ModelAbortSignal>): ModelAbortSignal {
      const [signal, inputs] = [new ModelAbortSignal(), Array.from(iterable)];
      const abortedInput = inputs.find((input) => input.aborted);
      if (abortedInput) return abortSignal(signal, abortedInput.reason);
      const sources = Array.from(new Set(inputs.flatMap((input) => input[SIGNAL].sources ?? [input])));
      sources.forEach((source) => source[SIGNAL].dependents.push(signal));
      signal[SIGNAL].sources = sources;
      return signal;
    }
  }

  class ModelAbortController {
    readonly signal = new ModelAbortSignal();

    abort(reason: unknown): void {
      abortSignal(this.signal, reason);
    }
  }

  return {
    Event: ModelEvent,
    EventTarget: ModelEventTarget,
    DOMException: ModelDOMException,
    AbortSignal: ModelAbortSignal,
    AbortController: ModelAbortController,
  } as Record<string, unknown>;
}
