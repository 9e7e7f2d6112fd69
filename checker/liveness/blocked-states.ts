import type { Graph } from "../graph/state-graph.js";
import type { CompiledWaiter } from "../model/system.js";
import type { Coroutine } from "../runtime/coroutine.js";
import { CHUNK_SIZE, GROUP_SIZE, PredicateGroup, type StateTest } from "./state-test.js";

/** The memory that the analysis takes for each state. */
export const BLOCKED_STATE_BYTES = 12;
/** A sweep takes a small fraction of the time that an index of predecessors does. Sweeps visit each state at most so often. */
const MAX_SWEEP_VISITS = 16;

/**
 * Finds, for up to `GROUP_SIZE` waiters (one bit each), the states in which a process waits and no path lets it continue. An edge
 * that leaves the graph counts as such a path, so a state that is blocked in a subgraph is blocked in the full state
 * space.
 */
class BlockedStateAnalysis {
  /** By state: the waiters that are waiting in it. */
  private readonly waiting: Int32Array;
  /** By state: the waiters that are known to be able to continue. */
  private readonly resolved: Int32Array;
  /** By label: the waiters that the step lets continue. */
  private readonly continuedByLabel: Int32Array;
  private readonly isAlternative: Uint8Array;
  private hasChanged = false;

  /** With `requiresEveryAlternative`, a step resolves a waiter only if it does so under every timestamp renumbering. */
  constructor(
    private readonly graph: Graph,
    private readonly waiters: readonly CompiledWaiter[],
    requiresEveryAlternative: boolean,
  ) {
    this.waiting = new Int32Array(graph.size);
    this.resolved = new Int32Array(graph.size);
    this.continuedByLabel = Int32Array.from(graph.labels, ({ marks }) =>
      waiters.reduce((bits, { continueMarkIndex }, bit) => (marks[continueMarkIndex] ? bits | (1 << bit) : bits), 0),
    );
    this.isAlternative = Uint8Array.from(graph.labels, (label) =>
      Number(requiresEveryAlternative && label.isAlternative),
    );
  }

  /** Returns the blocked states in ascending order. */
  *run(test: StateTest): Coroutine<Int32Array> {
    yield* this.evaluatePredicates(test);
    let pending = new Int32Array(this.graph.size);
    for (let state = 0; state < pending.length; state++) pending[state] = state;
    // Most edges lead to later states, so a backward sweep resolves most states, without an index of predecessors.
    for (
      let remainingVisits = MAX_SWEEP_VISITS * pending.length;
      remainingVisits > 0;
      remainingVisits -= pending.length
    ) {
      this.hasChanged = false;
      pending = yield* this.sweep(pending);
      if (!this.hasChanged || pending.length === 0) return pending;
    }
    yield* this.propagate(pending);
    return pending.filter((state) => this.getBlockedBits(state) !== 0);
  }

  getBlockedBits(state: number): number {
    return this.waiting[state] & ~this.resolved[state];
  }

  private *evaluatePredicates(test: StateTest): Coroutine<void> {
    const { waiting } = this;
    const predicates = new PredicateGroup(
      this.waiters.map(({ predicateIndex }) => predicateIndex),
      test,
    );
    const evaluateChunk = (start: number, end: number): void => {
      predicates.loadChunk(start, end);
      for (let state = start; state < end; state++)
        waiting[state] = predicates.evaluateInChunk(state, predicates.allBits);
    };
    for (let start = 0; start < waiting.length; start += CHUNK_SIZE) {
      evaluateChunk(start, Math.min(waiting.length, start + CHUNK_SIZE));
      yield;
    }
  }

  /** Updates a state from its successors. Returns whether it changed. */
  private relax(state: number): boolean {
    const { size, edgeOffsets, targets, edgeLabels } = this.graph;
    const { resolved, continuedByLabel, isAlternative } = this;
    const waitingBits = this.waiting[state];
    const previous = resolved[state];
    let bits = previous;
    let stepBits = 0;
    for (let edge = edgeOffsets[state], end = edgeOffsets[state + 1]; edge < end; edge++) {
      const target = targets[edge];
      const label = edgeLabels[edge];
      const edgeBits = target < 0 || target >= size ? -1 : resolved[target] | continuedByLabel[label];
      // -1 for an alternative of the preceding edge, and otherwise 0.
      const isSameStep = -isAlternative[label] | 0;
      bits |= stepBits & ~isSameStep;
      stepBits = edgeBits & (stepBits | ~isSameStep);
    }
    resolved[state] = (bits | stepBits) & waitingBits;
    return resolved[state] !== previous;
  }

  /** Returns the states that are still unresolved. It overwrites `states`. */
  private *sweep(states: Int32Array<ArrayBuffer>): Coroutine<Int32Array<ArrayBuffer>> {
    let start = states.length;
    for (let end = states.length; end > 0; end -= CHUNK_SIZE) {
      start = this.sweepChunk(states, Math.max(0, end - CHUNK_SIZE), end, start);
      yield;
    }
    return states.subarray(start);
  }

  private sweepChunk(states: Int32Array, start: number, end: number, outputIndex: number): number {
    for (let i = end - 1; i >= start; i--) {
      const state = states[i];
      if (this.getBlockedBits(state) !== 0 && this.relax(state)) this.hasChanged = true;
      if (this.getBlockedBits(state) !== 0) states[--outputIndex] = state;
    }
    return outputIndex;
  }

  /** Reaches the fixpoint in linear time, through lists of the predecessors among `states`. */
  private *propagate(states: Int32Array): Coroutine<void> {
    const { size, edgeOffsets, targets } = this.graph;
    const edgeCount = states.reduce((sum, state) => sum + edgeOffsets[state + 1] - edgeOffsets[state], 0);
    const heads = new Int32Array(size);
    const [sources, nextLinks] = [new Int32Array(edgeCount + 1), new Int32Array(edgeCount + 1)];
    for (let i = 0, link = 1; i < states.length; i++) {
      for (let edge = edgeOffsets[states[i]]; edge < edgeOffsets[states[i] + 1]; edge++) {
        const target = targets[edge];
        if (target < 0 || target >= size) continue;
        [sources[link], nextLinks[link]] = [states[i], heads[target]];
        heads[target] = link++;
      }
      if (i % CHUNK_SIZE === 0) yield;
    }
    let visitCount = 0;
    for (const root of states)
      for (const stack = this.relax(root) ? [root] : []; stack.length > 0;) {
        for (let link = heads[stack.pop()!]; link !== 0; link = nextLinks[link])
          if (this.relax(sources[link])) stack.push(sources[link]);
        if (++visitCount % CHUNK_SIZE === 0) yield;
      }
  }
}

/**
 * The blocked states that are nearest to the initial state, each with the indices of the waits that are blocked in it.
 * `getLevelEnd` returns the first state that is deeper than a given one.
 */
export function* findBlockedStates(
  graph: Graph,
  waiters: readonly CompiledWaiter[],
  test: StateTest,
  getLevelEnd: (state: number) => number,
  requiresEveryAlternative = false,
): Coroutine<Map<number, number[]>> {
  const waitersByState = new Map<number, number[]>();
  let endState = Infinity;
  for (let offset = 0; offset < waiters.length; offset += GROUP_SIZE) {
    const group = waiters.slice(offset, offset + GROUP_SIZE);
    const analysis = new BlockedStateAnalysis(graph, group, requiresEveryAlternative);
    const states = yield* analysis.run(test);
    if (states.length > 0) endState = Math.min(endState, getLevelEnd(states[0]));
    for (const state of states.filter((candidate) => candidate < endState)) {
      const bits = analysis.getBlockedBits(state);
      waitersByState
        .getOrInsert(state, [])
        .push(...group.flatMap((_, bit) => ((bits >>> bit) & 1 ? offset + bit : [])));
    }
  }
  return new Map([...waitersByState].filter(([state]) => state < endState));
}
