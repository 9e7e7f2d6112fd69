import type { Graph } from "../graph/state-graph.js";
import type { CompiledObligation } from "../model/system.js";
import type { Coroutine } from "../runtime/coroutine.js";
import { TASK_MASK, type FairnessConstraints } from "./fairness-constraints.js";
import { CHUNK_SIZE, getLowestBit, PredicateGroup, type StateTest } from "./state-test.js";

/** The state is pending, and the premise is true in it. */
export const PREMISE = 1;
/** Some execution reaches the state with the premise true then or earlier, and the goal false since. */
export const PENDING = 2;
/** The state is pending, and no fair task is enabled. */
export const STOP = 4;
/**
 * The state is pending although the goal is true in it, because the goal must be permanent. A violating execution is
 * infinitely often in a state without this flag, or stops in one.
 */
export const GOAL = 16;

export interface ConstrainedObligation {
  readonly obligation: CompiledObligation;
  readonly constraints: FairnessConstraints;
}

/**
 * Finds the states in which each of up to `GROUP_SIZE` obligations is pending, one bit each, in one pass in id order.
 * Only the targets of back edges need a stack. A goal is evaluated only from a premise state onward.
 */
export class PendingStates {
  /** By state: the obligations that are pending in it. Ahead of the pass, those that an edge has carried to it. */
  readonly masks: Int32Array;
  /** By label: the obligations that its step does not discharge. */
  readonly keptByLabel: Int32Array;
  /** The obligations whose premise is true in some state, and those that have a `STOP` state. */
  premiseBits = 0;
  stopBits = 0;
  private readonly premises: PredicateGroup;
  private readonly goals: PredicateGroup;
  private readonly permanentBits: number;
  /** By label: the obligations for which its step belongs to a fair task, and those that it has left pending. */
  private readonly fairByLabel: Int32Array;
  private readonly carriedByLabel: Int32Array;
  /** By obligation: the tasks that are enabled in every pending state. `enablingBits` has those for which there is one. */
  private readonly alwaysEnabledTasks: Int32Array;
  private enablingBits = -1;
  /** The obligations that an edge has carried to a state with the same or a lower id. */
  private backEdgeBits = 0;
  private nextState = 0;
  /** Pairs of a state that the pass has left, and the obligations that an edge has carried to it. */
  private readonly backEdgeStack: number[] = [];

  constructor(
    private readonly graph: Graph,
    readonly members: readonly ConstrainedObligation[],
    test: StateTest,
  ) {
    const toBits = (isSet: (member: ConstrainedObligation) => unknown): number =>
      members.reduce((bits, member, bit) => (isSet(member) ? bits | (1 << bit) : bits), 0);
    const toBitsByLabel = (isSet: (constraints: FairnessConstraints, label: number) => unknown): Int32Array =>
      Int32Array.from(graph.labels, (_, label) => toBits(({ constraints }) => isSet(constraints, label)));
    this.masks = new Int32Array(graph.size);
    this.premises = new PredicateGroup(
      members.map(({ obligation }) => obligation.predicateIndex),
      test,
    );
    this.goals = new PredicateGroup(
      members.map(({ obligation }) => obligation.goalIndex),
      test,
    );
    this.permanentBits = toBits(({ obligation }) => obligation.isGoalPermanent);
    this.keptByLabel = toBitsByLabel(({ dischargesObligation }, label) => !dischargesObligation[label]);
    this.fairByLabel = toBitsByLabel(({ taskMaskByLabel }, label) => taskMaskByLabel[label]);
    this.carriedByLabel = new Int32Array(graph.labels.length);
    this.alwaysEnabledTasks = new Int32Array(members.length).fill(TASK_MASK);
  }

  *scan(): Coroutine<void> {
    while (this.nextState < this.masks.length || this.backEdgeStack.length > 0) {
      if (this.backEdgeStack.length > 0) this.followBackEdges();
      else this.scanChunk();
      yield;
    }
  }

  /** False if the scan has proved that the pending states of an obligation contain no fair cycle. */
  mayHaveFairCycle(bit: number): boolean {
    const steppingTasks = this.members[bit].constraints.taskMaskByLabel.reduce(
      (tasks, mask, label) => ((this.carriedByLabel[label] >>> bit) & 1 ? tasks | mask : tasks),
      0,
    );
    return ((this.backEdgeBits >>> bit) & 1) !== 0 && (this.alwaysEnabledTasks[bit] & ~steppingTasks) === 0;
  }

  /** By state: `PENDING` and `GOAL`, which the search for fair components needs. */
  *getFlags(bit: number): Coroutine<Uint8Array> {
    const flags = extractPendingFlags(this.masks, bit);
    if ((this.permanentBits >>> bit) & 1) yield* addFlags(flags, this.goals, 1 << bit, GOAL);
    return flags;
  }

  /** Adds `PREMISE` and `STOP`, which a counterexample needs, to the result of `getFlags`. */
  *addTraceFlags(bit: number, flags: Uint8Array): Coroutine<void> {
    yield* addFlags(flags, this.premises, 1 << bit, PREMISE);
    for (let state = 0; (this.stopBits >>> bit) & 1 && state < flags.length; state++)
      if ((flags[state] & (PENDING | GOAL)) === PENDING && this.getEnabledTasks(bit, state) === 0) flags[state] |= STOP;
  }

  private scanChunk(): void {
    const { masks, premises, goals, nextState: startId } = this;
    const endId = Math.min(masks.length, startId + CHUNK_SIZE);
    premises.loadChunk(startId, endId);
    goals.loadChunk(startId, endId);
    for (let state = startId; state < endId; state++) {
      this.nextState = state + 1;
      const premiseBits = premises.evaluateInChunk(state, premises.allBits);
      this.premiseBits |= premiseBits;
      const reachedBits = masks[state] | premiseBits;
      masks[state] = 0;
      this.visit(state, reachedBits, goals.evaluateInChunk(state, reachedBits));
    }
  }

  private followBackEdges(): void {
    const { backEdgeStack } = this;
    for (let i = 0; i < CHUNK_SIZE && backEdgeStack.length > 0; i++) {
      const bits = backEdgeStack.pop()!;
      const state = backEdgeStack.pop()!;
      const reachedBits = bits & ~this.masks[state];
      this.visit(state, reachedBits, this.goals.evaluate(state, reachedBits));
    }
  }

  private visit(state: number, reachedBits: number, goalBits: number): void {
    const bits = reachedBits & (~goalBits | this.permanentBits);
    if (bits === 0) return;
    const { size, edgeOffsets, targets, edgeLabels } = this.graph;
    const { masks, nextState, keptByLabel, fairByLabel, carriedByLabel } = this;
    masks[state] |= bits;
    let fairBits = 0;
    let backEdgeBits = 0;
    for (let edge = edgeOffsets[state], end = edgeOffsets[state + 1]; edge < end; edge++) {
      const label = edgeLabels[edge];
      const target = targets[edge];
      fairBits |= fairByLabel[label];
      if (target < 0 || target >= size) continue;
      const carriedBits = bits & keptByLabel[label];
      carriedByLabel[label] |= carriedBits;
      // An edge's direction is unpredictable, so the only branch tests a rare condition.
      const isLeft = (target - nextState) >> 31;
      const targetBits = masks[target];
      backEdgeBits |= carriedBits & ((target - state - 1) >> 31);
      if ((isLeft & carriedBits & ~targetBits) !== 0) this.backEdgeStack.push(target, carriedBits);
      masks[target] = targetBits | (carriedBits & ~isLeft);
    }
    this.backEdgeBits |= backEdgeBits;
    this.stopBits |= bits & ~goalBits & ~fairBits;
    for (let remainingBits = bits & this.enablingBits; remainingBits !== 0; remainingBits &= remainingBits - 1) {
      const bit = getLowestBit(remainingBits);
      if ((this.alwaysEnabledTasks[bit] &= this.getEnabledTasks(bit, state)) === 0) this.enablingBits &= ~(1 << bit);
    }
  }

  private getEnabledTasks(bit: number, state: number): number {
    const { edgeOffsets, edgeLabels } = this.graph;
    const { taskMaskByLabel } = this.members[bit].constraints;
    let tasks = 0;
    for (let edge = edgeOffsets[state], end = edgeOffsets[state + 1]; edge < end; edge++)
      tasks |= taskMaskByLabel[edgeLabels[edge]];
    return tasks;
  }
}

function extractPendingFlags(masks: Int32Array, bit: number): Uint8Array {
  const flags = new Uint8Array(masks.length);
  for (let state = 0; state < masks.length; state++) flags[state] = ((masks[state] >>> bit) & 1) * PENDING;
  return flags;
}

/** Sets `flag` in each pending state in which the predicate with the mask `bits` is true. */
function* addFlags(flags: Uint8Array, predicates: PredicateGroup, bits: number, flag: number): Coroutine<void> {
  for (let startId = 0; startId < flags.length; startId += CHUNK_SIZE) {
    const endId = Math.min(flags.length, startId + CHUNK_SIZE);
    predicates.loadChunk(startId, endId);
    for (let state = startId; state < endId; state++)
      if ((flags[state] & PENDING) !== 0 && predicates.evaluateInChunk(state, bits) !== 0) flags[state] |= flag;
    yield;
  }
}
