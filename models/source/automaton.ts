import { LimitReachedError } from "../../checker/errors.js";
import type { Primitive } from "../../checker/model/values.js";
import type { HeapEncoding } from "./realm/heap-encoder.js";

export interface Transition<Label, Output> {
  readonly target: AutomatonState<Label, Output>;
  /** What the input has caused. */
  readonly output: Output;
}

export interface AutomatonState<Label, Output> {
  /** The value that stands for it in the model's state. It depends only on the contents, unless two hashes collide. */
  readonly name: string;
  /** What it can do next. */
  readonly label: Label;
  readonly bytes: Uint8Array;
  readonly transitions: Map<Primitive, Transition<Label, Output> | Error>;
  /** The transition by which `getTransition` has first returned it. */
  origin?: { readonly state: AutomatonState<Label, Output>; readonly input: Primitive };
}

function areEqualBytes(a: Uint8Array, b: Uint8Array): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** The inputs that lead from the root to a state. */
export function listInputs({ origin }: AutomatonState<unknown, unknown>): Primitive[] {
  const inputs = [];
  for (; origin; origin = origin.state.origin) inputs.push(origin.input);
  return inputs.reverse();
}

/**
 * Lock code as a deterministic automaton, which is constructed on demand. A state is a canonical heap, and is restored
 * by replaying the inputs that first reached it. Heaps are compared in full, never by their hashes.
 */
export abstract class Automaton<Label, Output> {
  /** The state before any lock code has run. */
  readonly root: AutomatonState<Label, Output> = {
    name: "",
    label: undefined as Label,
    bytes: new Uint8Array(),
    transitions: new Map(),
  };
  private readonly statesByHash = new Map<number, AutomatonState<Label, Output>[]>();
  private readonly stateByName = new Map<string, AutomatonState<Label, Output>>();

  protected abstract computeTransition(
    state: AutomatonState<Label, Output>,
    input: Primitive,
  ): Transition<Label, Output>;

  /** Runs when `getTransition` first returns `state`. Throws a `LimitReachedError` to stop the search. */
  protected abstract detectGrowth(state: AutomatonState<Label, Output>): void;

  getState(name: string): AutomatonState<Label, Output> {
    return this.stateByName.get(name)!;
  }

  getTransition(state: AutomatonState<Label, Output>, input: Primitive): Transition<Label, Output> {
    const transition = state.transitions.getOrInsertComputed(input, () => this.computeTransition(state, input));
    if (transition instanceof Error) throw transition;
    const { target } = transition;
    if (target.origin) return transition;
    target.origin = { state, input };
    try {
      this.detectGrowth(target);
    } catch (error) {
      target.origin = undefined;
      if (error instanceof LimitReachedError) state.transitions.set(input, error);
      throw error;
    }
    return transition;
  }

  /** `prefix` is the start of the state's name. */
  protected internState(
    { bytes, hashes }: HeapEncoding,
    prefix: string,
    createLabel: () => Label,
  ): AutomatonState<Label, Output> {
    const candidates = this.statesByHash.get(hashes[0]) ?? [];
    const knownState = candidates.find((state) => areEqualBytes(state.bytes, bytes));
    if (knownState) return knownState;
    let name = `${prefix}#${hashes[0].toString(36)}${hashes[1].toString(36)}`;
    while (this.stateByName.has(name)) name += "'";
    const state = { name, label: createLabel(), bytes: bytes.slice(), transitions: new Map(), origin: undefined };
    this.statesByHash.set(hashes[0], [...candidates, state]);
    this.stateByName.set(name, state);
    return state;
  }
}
