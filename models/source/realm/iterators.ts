// Iterators whose position is visible, in place of the built-in ones.

import type { Frame } from "./frame.js";
import { recordWrite } from "./hidden-fields.js";

export type IterationKind = "keys" | "values" | "entries";

export abstract class VisibleIterator extends Iterator<unknown> {
  /** The values that determine its future results. */
  abstract listState(): unknown[];
}

export class ArrayIterator extends VisibleIterator {
  #array?: ArrayLike<unknown>;
  #index = 0;
  readonly #kind: IterationKind;

  constructor(array: ArrayLike<unknown>, kind: IterationKind) {
    super();
    this.#array = array;
    this.#kind = kind;
  }

  next(): IteratorResult<unknown> {
    if (!this.#array || this.#index >= this.#array.length) {
      this.#array = undefined;
      return { value: undefined, done: true };
    }
    const index = this.#index++;
    if (this.#kind === "keys") return { value: index, done: false };
    return { value: this.#kind === "values" ? this.#array[index] : [index, this.#array[index]], done: false };
  }

  listState(): unknown[] {
    return [this.#array, this.#index, this.#kind];
  }
}

export class CollectionIterator extends VisibleIterator {
  readonly #collection: Map<unknown, unknown> | Set<unknown>;
  readonly #createIterator: () => IteratorObject<unknown>;
  readonly #kind: IterationKind;
  #iterator?: IteratorObject<unknown>;

  constructor(collection: Map<unknown, unknown> | Set<unknown>, kind: IterationKind) {
    super();
    const prototype = collection instanceof Map ? Map.prototype : Set.prototype;
    this.#collection = collection;
    this.#kind = kind;
    this.#createIterator = () => Reflect.apply(prototype[kind], collection, []) as IteratorObject<unknown>;
    this.#iterator = this.#createIterator();
  }

  next(): IteratorResult<unknown> {
    const result = this.#iterator?.next() ?? { value: undefined, done: true };
    if (result.done) this.#iterator = undefined;
    return result;
  }

  /** The remaining entries are a suffix of the collection. Counting them consumes the iterator, so it is recreated. */
  listState(): unknown[] {
    if (!this.#iterator) return [];
    const position = this.#createIterator().toArray().length - this.#iterator.toArray().length;
    this.#iterator = this.#createIterator();
    for (let i = 0; i < position; i++) this.#iterator.next();
    return [this.#collection, position, this.#kind];
  }
}

export class VisibleGenerator extends VisibleIterator {
  #frame?: Frame;
  readonly #generator: Generator;
  readonly #stack: Frame[];
  /** The site and the value of each call of `return`, which a `finally` block can leave pending. */
  readonly #pendingReturns: unknown[] = [];

  constructor(frame: Frame, generator: Generator, stack: Frame[]) {
    super();
    this.#frame = frame;
    this.#generator = generator;
    this.#stack = stack;
  }

  next(value?: unknown): IteratorResult<unknown> {
    return this.#resume("next", value);
  }

  override throw(error: unknown): IteratorResult<unknown> {
    return this.#resume("throw", error);
  }

  override return(value?: unknown): IteratorResult<unknown> {
    if (this.#frame) this.#pendingReturns.push(this.#frame.siteIndex, value);
    return this.#resume("return", value);
  }

  listState(): unknown[] {
    return this.#frame ? [this.#frame, ...this.#pendingReturns] : [];
  }

  #resume(method: "next" | "throw" | "return", value: unknown): IteratorResult<unknown> {
    const frame = this.#frame;
    recordWrite(this);
    recordWrite(frame);
    if (!frame || this.#stack.includes(frame)) return this.#generator[method](value);
    const caller = this.#stack.at(-1);
    caller?.observe(this);
    this.#stack.push(frame);
    let result: IteratorResult<unknown> | undefined;
    try {
      return (result = this.#generator[method](value));
    } finally {
      this.#stack.pop();
      frame.observations = undefined;
      caller?.observe(result?.value);
      if (result?.done !== false) this.#frame = undefined;
    }
  }
}
