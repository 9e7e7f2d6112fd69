import type { State } from "../interpreter.js";
import type { Formula } from "../model/formula.js";
import type { Label, System } from "../model/system.js";
import type { Cell } from "./codec.js";
import type { Branch, Rule } from "./rule.js";

/** Pairs of a cell and its new value. */
export type Writes = number[];

/** The removal of element `index` from a queue, which moves the later elements without reading them. */
export interface Removal {
  readonly index: number;
  readonly queue: {
    readonly firstCell: number;
    /** Appends the writes that move the elements after `index` in `state`. */
    appendMoves(index: number, state: Int32Array, writes: Writes, omitsUnchanged?: boolean): void;
  };
}

/** One result of an effect, for one sequence of choices. */
export interface Outcome {
  /** An index into the rule set's `labels`, or -1 for an after-step. */
  readonly label: number;
  readonly writes: Writes;
  readonly choices: readonly number[];
  /** Only in the leaves of rules. `evaluateEffect` replaces them by their writes. */
  readonly removals?: readonly Removal[];
}

export type Outcomes = readonly Outcome[];

/** Collects the decision tree branches that evaluations traverse. Their cells determine the results. */
export class ReadLog {
  readonly branches: Branch<unknown>[] = [];
  /** False once a result has come from model code that was not cached, whose reads are unknown. */
  isComplete = true;

  /** With `requiresCaching`, a rule is cached regardless of its miss rate, so the log stays complete. */
  constructor(readonly requiresCaching = false) {}

  clear(): this {
    // Setting the length would release the storage.
    while (this.branches.length > 0) this.branches.pop();
    this.isComplete = true;
    return this;
  }
}

/**
 * A model as rules over cells: the only path from an engine or a reduction to model code. A state is a value index for
 * each cell, and the initial state is all zeros. A closure runs only where no learned rule gives its result.
 */
export interface RuleSet {
  readonly system: System;
  readonly cells: readonly Cell[];
  /** Label `i` is the default label of action `i`. Other labels are appended as they occur. */
  readonly labels: readonly Label[];
  /** By the index of a predicate of the system. */
  readonly predicates: readonly Rule<boolean>[];
  /** By the index of an action. The after-steps follow. */
  readonly effects: readonly Rule<Outcomes>[];
  /** Passing this array as the state saves a copy. Call `beginStateChange` before changing it. */
  readonly state: Int32Array;

  beginStateChange(): Int32Array;
  evaluateGuard(predicateIndex: number, state: Int32Array, reads?: ReadLog): boolean;
  evaluateEffect(effectIndex: number, state: Int32Array, reads?: ReadLog): Outcomes;
  /** The Boolean structure of a predicate, if it has one. Its operands are added to `predicates`. */
  getFormula(predicateIndex: number): Formula<number> | undefined;
  decodeState(state: Int32Array): State;
}

export function applyWrites(state: Int32Array, writes: Writes): void {
  for (let i = 0; i < writes.length; i += 2) state[writes[i]] = writes[i + 1];
}

/** The writes that restore `state` after `writes`. */
export function getUndoWrites(state: Int32Array, writes: Writes): Writes {
  return writes.map((cell, i) => (i % 2 === 0 ? cell : state[writes[i - 1]]));
}

export function getWrittenCells(writes: Writes): number[] {
  return writes.filter((_, i) => i % 2 === 0);
}
