// The internal records of promises. They are most of an event loop's heap, and have fixed fields that are quick to read.

export type Callback = (value?: unknown) => unknown;

export class PromiseState {
  /** 0 if fulfilled, 1 if rejected. */
  outcome?: 0 | 1 = undefined;
  value: unknown = undefined;
  lastReaction?: Reaction = undefined;
}

export class Reaction {
  constructor(
    readonly onFulfilled: unknown,
    readonly onRejected: unknown,
    /** The promise that `then` has returned. Only an instance of a subclass needs resolving functions. */
    readonly target: PromiseState | { readonly resolve: Callback; readonly reject: Callback },
    public previous: Reaction | undefined,
    /** The index of the user on whose behalf it runs. */
    readonly owner: number,
  ) {}
}
