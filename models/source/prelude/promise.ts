// Each function of the prelude is compiled from its text and runs as lock code, so it may refer only to its parameter
// and to globals.

import type { LoopInterface } from "../realm/event-loop.js";
import type { Callback, PromiseState as State, Reaction } from "../realm/promise-records.js";

type Executor = (resolve: Callback, reject: Callback) => void;

/** `Promise`, with the jobs and the job order of the specification. */
export function definePromise(loop: LoopInterface) {
  const STATE = Symbol("?promise");

  function runReaction({ onFulfilled, onRejected, target }: Reaction, outcome: 0 | 1, value: unknown): void {
    const handler = outcome === 0 ? onFulfilled : onRejected;
    if (typeof handler === "function")
      try {
        value = handler(value);
        outcome = 0;
      } catch (error) {
        value = error;
        outcome = 1;
      }
    if ("resolve" in target) (outcome === 0 ? target.resolve : target.reject)(value);
    else if (outcome === 0) resolvePromise(target, value);
    else settle(target, 1, value);
  }

  function enqueueReactions(reaction: Reaction | undefined, state: State): void {
    if (!reaction) return;
    enqueueReactions(reaction.previous, state);
    reaction.previous = undefined;
    loop.enqueue("microtasks", runReaction, [reaction, state.outcome, state.value], reaction.owner);
  }

  function settle(state: State, outcome: 0 | 1, value: unknown): void {
    const { lastReaction } = state;
    state.outcome = outcome;
    state.value = value;
    state.lastReaction = undefined;
    if (outcome === 1 && !lastReaction) loop.markUnhandled(state, value);
    enqueueReactions(lastReaction, state);
  }

  function resolvePromise(state: State, value: unknown): void {
    if (typeof value === "object" ? value === null : typeof value !== "function") return settle(state, 0, value);
    let then;
    try {
      if ((value as ModelPromise)[STATE] === state) throw new TypeError("Chaining cycle detected for promise");
      then = (value as { then?: unknown }).then;
    } catch (error) {
      return settle(state, 1, error);
    }
    if (typeof then === "function") loop.enqueue("microtasks", runExecutor, [state, then, value]);
    else settle(state, 0, value);
  }

  /** Calls `executor` with new resolving functions. Once one has been called, they no longer refer to the promise. */
  function runExecutor(state: State | undefined, executor: Executor, receiver?: unknown): void {
    const reject = (reason: unknown): void => {
      const target = state;
      state = undefined;
      if (target) settle(target, 1, reason);
    };
    const resolve = (value: unknown): void => {
      const target = state;
      state = undefined;
      if (target) resolvePromise(target, value);
    };
    try {
      if (receiver === undefined) executor(resolve, reject);
      else executor.call(receiver, resolve, reject);
    } catch (error) {
      reject(error);
    }
  }

  function addReaction(state: State, onFulfilled: unknown, onRejected: unknown, target: Reaction["target"]): void {
    const reaction = loop.createReaction(onFulfilled, onRejected, target, state.lastReaction);
    if (state.outcome === 1) loop.markHandled(state);
    if (state.outcome === undefined) state.lastReaction = reaction;
    else enqueueReactions(reaction, state);
  }

  /** Subscribes to each item. A settled item is recorded by the wrapper for its outcome, or settles the result. */
  function combine(
    type: typeof ModelPromise,
    items: Iterable<unknown>,
    wrappers: (Callback | undefined)[],
    finish?: (results: unknown[], resolve: Callback, reject: Callback) => void,
  ): ModelPromise {
    return new type((resolve, reject) => {
      const results: unknown[] = [];
      let pendingCount = 1;
      const countResult = (): unknown => --pendingCount === 0 && finish?.(results, resolve, reject);
      Array.from(items).forEach((item, index) => {
        const createHandler = (wrap: Callback | undefined, fallback: Callback): Callback =>
          wrap ? (value) => void ((results[index] = wrap(value)), countResult()) : fallback;
        pendingCount++;
        type.resolve(item).then(createHandler(wrappers[0], resolve), createHandler(wrappers[1], reject));
      });
      countResult();
    });
  }

  function getSpecies({ constructor }: ModelPromise): typeof ModelPromise {
    return (constructor as typeof ModelPromise | undefined)?.[Symbol.species] ?? ModelPromise;
  }

  class ModelPromise {
    declare [STATE]: State;

    constructor(executor: Executor) {
      if (typeof executor !== "function") throw new TypeError("Promise resolver is not a function");
      const state = loop.createPromiseState();
      this[STATE] = state;
      runExecutor(state, executor);
    }

    then(onFulfilled?: unknown, onRejected?: unknown): ModelPromise {
      const state = this[STATE];
      const type = this.constructor === ModelPromise ? ModelPromise : getSpecies(this);
      if (type !== ModelPromise)
        return new type((resolve, reject) => addReaction(state, onFulfilled, onRejected, { resolve, reject }));
      const target = loop.createPromiseState();
      addReaction(state, onFulfilled, onRejected, target);
      const promise = Object.create(type.prototype) as ModelPromise;
      promise[STATE] = target;
      return promise;
    }

    catch(onRejected: unknown): ModelPromise {
      return this.then(undefined, onRejected);
    }

    finally(onFinally: unknown): ModelPromise {
      if (typeof onFinally !== "function") return this.then(onFinally, onFinally);
      const type = getSpecies(this);
      return this.then(
        (value: unknown) => type.resolve(onFinally()).then(() => value),
        (reason: unknown) =>
          type.resolve(onFinally()).then(() => {
            throw reason;
          }),
      );
    }

    static get [Symbol.species](): typeof ModelPromise {
      return this;
    }

    static resolve(value?: unknown): ModelPromise {
      return value instanceof ModelPromise && value.constructor === this
        ? value
        : new this((resolve) => resolve(value));
    }

    static reject(reason: unknown): ModelPromise {
      return new this((_, reject) => reject(reason));
    }

    static try(callback: (...args: unknown[]) => unknown, ...args: unknown[]): ModelPromise {
      return new this((resolve) => resolve(callback.apply(undefined, args)));
    }

    static withResolvers(): { promise: ModelPromise; resolve: Callback; reject: Callback } {
      let resolve!: Callback, reject!: Callback;
      const promise = new this((onResolve, onReject) => ((resolve = onResolve), (reject = onReject)));
      return { promise, resolve, reject };
    }

    static race(items: Iterable<unknown>): ModelPromise {
      return combine(this, items, []);
    }

    static all(items: Iterable<unknown>): ModelPromise {
      return combine(this, items, [(value) => value], (values, resolve) => resolve(values));
    }

    static allSettled(items: Iterable<unknown>): ModelPromise {
      const wrappers: Callback[] = [
        (value) => ({ status: "fulfilled", value }),
        (reason) => ({ status: "rejected", reason }),
      ];
      return combine(this, items, wrappers, (results, resolve) => resolve(results));
    }

    static any(items: Iterable<unknown>): ModelPromise {
      return combine(this, items, [undefined, (reason) => reason], (errors, _, reject) =>
        reject(new AggregateError(errors, "All promises were rejected")),
      );
    }
  }
  Object.defineProperty(ModelPromise.prototype, Symbol.toStringTag, { value: "Promise" });
  return ModelPromise as unknown as PromiseConstructor;
}
