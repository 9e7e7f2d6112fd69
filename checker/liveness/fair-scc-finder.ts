import type { GraphArrays } from "../graph/state-graph.js";
import type { Coroutine } from "../runtime/coroutine.js";
import { TASK_MASK, type FairnessConstraints } from "./fairness-constraints.js";
import { GOAL, PENDING } from "./pending-states.js";

/** A value of `preorder`: the state is outside the searched subgraph, or its component is complete. */
const DONE = 0x7fffffff;
/** Small, so that the end of `searchChunk` has executed before V8 optimizes it. */
const CHUNK_SIZE = 1 << 10;
/** A component with more than the states of the graph divided by this is sorted, by a pass over all states. */
const SORTED_COMPONENT_DIVISOR = 32;

/** The sets of pending states in which a fair execution can remain indefinitely. */
export interface FairComponents {
  /** By state: its component id, from 1, or 0 for none. */
  readonly componentByState: Int32Array;
  /** By edge: 1 if taking it repeatedly leaves the component with probability 1. */
  readonly removedEdges?: Uint8Array;
}

/** The components in which an obligation can remain pending indefinitely. */
export interface FairSccResult {
  readonly fairComponents?: FairComponents;
  /** Whether a fair execution can remain pending, even if only with probability 0. */
  readonly hasFairExecution: boolean;
}

/** The fields of a frame of the depth-first search. */
const STATE = 0;
const EDGE = 1;
const LOWLINK = 2;
const SATISFIED_TASKS = 3;
const FRAME_SIZE = 4;

function markPendingUnvisited(flags: Uint8Array, preorder: Int32Array): void {
  for (let state = 0; state < preorder.length; state++) preorder[state] = DONE & (((flags[state] & PENDING) - 1) >> 31);
}

/** Tarjan's algorithm, with explicit stacks, and with each component tested for fairness as it is completed. */
export class FairSccFinder {
  /** Prevents the compiler from eliminating the prefetch loads. */
  sink = 0;
  private readonly preorder: Int32Array;
  private readonly stack: Int32Array;
  /**
   * A frame for each state on the search path: its next edge, its lowlink, and the mask of the tasks that are satisfied
   * in its subtree of the component, because they take a step or are disabled there.
   */
  private readonly path: Int32Array;
  private constraints!: FairnessConstraints;
  private flags!: Uint8Array;
  private componentByState?: Int32Array;
  private removedEdges?: Uint8Array;
  /** Subsets of components that must be searched again, without the removed states or edges. */
  private pendingSubsets: Int32Array[] = [];
  private componentCount = 0;
  private roots?: Int32Array;
  private nextRoot = 0;
  private visitCount = 0;
  private stackSize = 0;
  private depth = -FRAME_SIZE;

  /** Replaces the fairness test. It receives each completed component as `stack[base..top)`. */
  private onComponent?: (stack: Int32Array, base: number, end: number) => void;

  constructor(private readonly graph: GraphArrays) {
    this.preorder = new Int32Array(graph.size);
    this.stack = new Int32Array(graph.size);
    this.path = new Int32Array(FRAME_SIZE * graph.size);
  }

  /** Searches the states that have the `PENDING` flag. Starting a search invalidates the previous one. */
  *find(flags: Uint8Array, constraints: FairnessConstraints): Coroutine<FairSccResult> {
    this.constraints = constraints;
    this.flags = flags;
    this.onComponent = undefined;
    const fairComponents = yield* this.search(flags, false);
    if (!fairComponents) return { hasFairExecution: false };
    return {
      hasFairExecution: true,
      fairComponents: constraints.randomChoices.some(Boolean) ? yield* this.search(flags, true) : fairComponents,
    };
  }

  /**
   * With `findsEndComponents`, a component must be one in which the scheduler can remain for every outcome of
   * `m.random`.
   */
  private *search(flags: Uint8Array, findsEndComponents: boolean): Coroutine<FairComponents | undefined> {
    const { size, edgeOffsets } = this.graph;
    markPendingUnvisited(flags, this.preorder);
    this.removedEdges = findsEndComponents ? new Uint8Array(edgeOffsets[size]) : undefined;
    this.componentByState = this.roots = undefined;
    this.pendingSubsets = [];
    this.componentCount = 0;
    for (;;) {
      this.nextRoot = this.visitCount = this.stackSize = 0;
      this.depth = -FRAME_SIZE;
      while (this.searchChunk()) yield;
      this.roots = this.pendingSubsets.pop();
      if (!this.roots) return this.getComponents();
      for (const state of this.roots) this.preorder[state] = 0;
      yield;
    }
  }

  /** Reports every component that `roots` reach without discharging the obligation, in reverse topological order. */
  *visitComponents(
    roots: Int32Array,
    constraints: FairnessConstraints,
    onComponent: NonNullable<FairSccFinder["onComponent"]>,
  ): Coroutine<void> {
    [this.roots, this.constraints, this.onComponent, this.removedEdges] = [roots, constraints, onComponent, undefined];
    this.preorder.fill(0);
    this.nextRoot = this.visitCount = this.stackSize = 0;
    this.depth = -FRAME_SIZE;
    while (this.searchChunk()) yield;
  }

  private getComponents(): FairComponents | undefined {
    return this.componentByState && { componentByState: this.componentByState, removedEdges: this.removedEdges };
  }

  /** Runs one chunk of the search. Returns false once every root has been searched. */
  private searchChunk(): boolean {
    const { size, edgeOffsets, targets, edgeLabels } = this.graph;
    const { preorder, stack, path, roots, removedEdges } = this;
    const { dischargesObligation, taskMaskByLabel } = this.constraints;
    const rootCount = roots?.length ?? size;
    let { depth, stackSize, visitCount, nextRoot, sink } = this;
    for (let budget = CHUNK_SIZE; budget > 0; budget--) {
      let nextState = -1;
      if (depth < 0) {
        if (nextRoot === rootCount) break;
        // Most edges lead to higher ids, so in descending order most searches end immediately at completed states.
        const root = roots ? roots[nextRoot] : size - 1 - nextRoot;
        nextRoot++;
        if (preorder[root] !== 0) continue;
        nextState = root;
      } else {
        const state = path[depth + STATE];
        let edge = path[depth + EDGE];
        let lowlink = path[depth + LOWLINK];
        let satisfiedTasks = path[depth + SATISFIED_TASKS];
        for (const end = edgeOffsets[state + 1]; edge < end; edge++) {
          const target = targets[edge];
          const label = edgeLabels[edge];
          if (
            target < 0 ||
            target >= size ||
            dischargesObligation[label] !== 0 ||
            (removedEdges !== undefined && removedEdges[edge] !== 0)
          )
            continue;
          const targetPreorder = preorder[target];
          if (targetPreorder === 0) {
            nextState = target;
            break;
          }
          // Branch-free, to avoid mispredictions. A state that is not `DONE` is in this component.
          const difference = (targetPreorder - lowlink) | 0;
          lowlink = (lowlink + (difference & (difference >> 31))) | 0;
          satisfiedTasks |= taskMaskByLabel[label] & ((targetPreorder - DONE) >> 31);
        }
        if (nextState < 0) {
          depth -= FRAME_SIZE;
          if (lowlink === preorder[state]) {
            let base = stackSize - 1;
            while (stack[base] !== state) base--;
            if (this.onComponent) this.onComponent(stack, base, stackSize);
            else if ((satisfiedTasks & TASK_MASK) === TASK_MASK && (base < stackSize - 1 || this.hasSelfLoop(state)))
              this.checkFairness(base, stackSize);
            for (; stackSize > base; budget--) preorder[stack[--stackSize]] = DONE;
          } else {
            path[depth + LOWLINK] = Math.min(lowlink, path[depth + LOWLINK]);
            path[depth + SATISFIED_TASKS] |= satisfiedTasks;
          }
          continue;
        }
        // The edge is revisited on backtracking, when it is known whether it stays in the component.
        path[depth + EDGE] = edge;
        path[depth + LOWLINK] = lowlink;
        path[depth + SATISFIED_TASKS] = satisfiedTasks;
      }
      let enabled = 0;
      for (let edge = edgeOffsets[nextState], end = edgeOffsets[nextState + 1]; edge < end; edge++) {
        const target = targets[edge];
        enabled |= taskMaskByLabel[edgeLabels[edge]];
        if (target >= 0 && target < size) sink |= preorder[target] | edgeOffsets[target];
      }
      depth += FRAME_SIZE;
      path[depth + STATE] = stack[stackSize++] = nextState;
      path[depth + EDGE] = edgeOffsets[nextState];
      path[depth + LOWLINK] = preorder[nextState] = ++visitCount;
      path[depth + SATISFIED_TASKS] = ~enabled;
    }
    this.depth = depth;
    this.stackSize = stackSize;
    this.visitCount = visitCount;
    this.nextRoot = nextRoot;
    this.sink = sink;
    return depth >= 0 || nextRoot < rootCount;
  }

  /** Returns whether an edge stays in the current component. Any target that is not `DONE` is a member. */
  private isInternal(edge: number): boolean {
    const { size, targets, edgeLabels } = this.graph;
    const target = targets[edge];
    return (
      target >= 0 &&
      target < size &&
      this.preorder[target] !== DONE &&
      this.constraints.dischargesObligation[edgeLabels[edge]] === 0 &&
      !this.removedEdges?.[edge]
    );
  }

  private hasSelfLoop(state: number): boolean {
    const { edgeOffsets, targets } = this.graph;
    for (let edge = edgeOffsets[state]; edge < edgeOffsets[state + 1]; edge++)
      if (targets[edge] === state && this.isInternal(edge)) return true;
    return false;
  }

  private checkFairness(base: number, stackSize: number): void {
    const { stack } = this;
    let goalStateEnd = base;
    while (goalStateEnd < stackSize && (this.flags[stack[goalStateEnd]] & GOAL) !== 0) goalStateEnd++;
    if (goalStateEnd === stackSize) return;
    if (this.removedEdges && this.removeEscapingChoices(stack.subarray(base, stackSize), this.removedEdges)) {
      this.pendingSubsets.push(stack.slice(base, stackSize));
      return;
    }
    // A weak task that is always enabled and has no step in the component excludes every cycle. A strong task without a
    // step excludes only the states that enable it.
    if (stackSize - base > this.graph.size / SORTED_COMPONENT_DIVISOR) this.sortComponent(base);
    const starvedMasks: [taskMaskByLabel: Int32Array, starvedTasks: number][] = [];
    for (const { byLabel, strongTasks } of this.constraints.taskMasks) {
      const starvedTasks = this.findStarvedTasks(base, stackSize, byLabel, strongTasks);
      if (starvedTasks < 0) return;
      if (starvedTasks !== 0) starvedMasks.push([byLabel, starvedTasks]);
    }
    if (starvedMasks.length > 0) {
      let subset = stack.slice(base, stackSize);
      for (const [byLabel, starvedTasks] of starvedMasks)
        subset = this.removeEnablingStates(subset, byLabel, starvedTasks);
      if (subset.length > 0) this.pendingSubsets.push(subset);
      return;
    }
    this.componentByState ??= new Int32Array(this.graph.size);
    this.componentCount++;
    for (let i = base; i < stackSize; i++) this.componentByState[stack[i]] = this.componentCount;
  }

  /** Puts the current component in id order, in which its edges are read much faster. */
  private sortComponent(base: number): void {
    const { preorder, stack } = this;
    const rootPreorder = preorder[stack[base]];
    for (let state = 0, i = base; state < preorder.length; state++)
      if (preorder[state] >= rootPreorder && preorder[state] !== DONE) stack[i++] = state;
  }

  /**
   * Returns the strong tasks of one mask that the current component enables and that take no step in it, or -1 if some
   * task takes none although every state enables it.
   */
  private findStarvedTasks(base: number, stackSize: number, taskMaskByLabel: Int32Array, strongTasks: number): number {
    const { edgeOffsets, edgeLabels } = this.graph;
    const { stack } = this;
    let [alwaysEnabled, everEnabled, stepping] = [TASK_MASK, 0, 0];
    for (let i = base; i < stackSize; i++) {
      let enabled = 0;
      for (let edge = edgeOffsets[stack[i]], end = edgeOffsets[stack[i] + 1]; edge < end; edge++) {
        const tasks = taskMaskByLabel[edgeLabels[edge]];
        enabled |= tasks;
        if ((tasks & ~stepping) !== 0 && this.isInternal(edge)) stepping |= tasks;
      }
      alwaysEnabled &= enabled;
      everEnabled |= enabled;
    }
    return (alwaysEnabled & ~stepping) !== 0 ? -1 : everEnabled & strongTasks & ~stepping;
  }

  /** Overwrites `states`. */
  private removeEnablingStates(
    states: Int32Array<ArrayBuffer>,
    taskMaskByLabel: Int32Array,
    tasks: number,
  ): Int32Array<ArrayBuffer> {
    const { edgeOffsets, edgeLabels } = this.graph;
    let keptCount = 0;
    for (let i = 0; i < states.length; i++) {
      const state = states[i];
      let enabled = 0;
      for (let edge = edgeOffsets[state], end = edgeOffsets[state + 1]; edge < end; edge++)
        enabled |= taskMaskByLabel[edgeLabels[edge]];
      if ((enabled & tasks) === 0) states[keptCount++] = state;
    }
    return states.subarray(0, keptCount);
  }

  /**
   * Removes each scheduler choice that has a random outcome which leaves the component. Returns whether it removed any.
   */
  private removeEscapingChoices(members: Int32Array, removedEdges: Uint8Array): boolean {
    const { edgeOffsets, edgeLabels } = this.graph;
    let hasRemoved = false;
    for (const state of members) {
      const outcomes: { edge: number; schedulerChoice: string; randomOutcome: string; isInternal: boolean }[] = [];
      for (let edge = edgeOffsets[state]; edge < edgeOffsets[state + 1]; edge++) {
        const randomChoice = this.constraints.randomChoices[edgeLabels[edge]];
        if (randomChoice) outcomes.push({ edge, ...randomChoice, isInternal: this.isInternal(edge) });
      }
      const escapingOutcomes = outcomes.filter(
        (a) =>
          !outcomes.some(
            (b) => b.isInternal && b.schedulerChoice === a.schedulerChoice && b.randomOutcome === a.randomOutcome,
          ),
      );
      for (const { edge, schedulerChoice, isInternal } of outcomes)
        if (isInternal && escapingOutcomes.some((other) => other.schedulerChoice === schedulerChoice)) {
          removedEdges[edge] = 1;
          hasRemoved = true;
        }
    }
    return hasRemoved;
  }
}
