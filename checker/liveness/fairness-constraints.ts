import type { Graph } from "../graph/state-graph.js";
import { getFairness, type Label, type LeadsTo, type CompiledObligation } from "../model/system.js";

/** A mask has a bit for each of this many tasks. */
const TASKS_PER_MASK = 31;
export const TASK_MASK = 0x7fffffff;

/** The meaning of each label of a graph for one obligation. Tasks without fairness are omitted. */
export class FairnessConstraints {
  /** The fair tasks that each step belongs to, indexed from 0. */
  readonly tasksByLabel: number[][];
  /**
   * Each step's tasks within `TASK_MASK`, plus the sign bit if it has any task. Later tasks have no bit, so this mask can
   * exclude a cycle but not confirm one. The tasks of the obligation's subject come first, as they exclude the most.
   */
  readonly taskMaskByLabel: Int32Array;
  /** Such masks for all tasks, each with the mask of its strong tasks. */
  readonly taskMasks: { readonly byLabel: Int32Array; readonly strongTasks: number }[];
  readonly isStrongByTask: boolean[] = [];
  /** By label: 1 if the step itself discharges the obligation. */
  readonly dischargesObligation: Uint8Array;
  /** By label: its `m.random` choice. */
  readonly randomChoices: Label["randomChoice"][];

  constructor(
    { labels }: Graph,
    property: Pick<LeadsTo, "unfair">,
    { goalMarkIndex, subject }: Pick<CompiledObligation, "goalMarkIndex" | "subject">,
  ) {
    const taskIndexById = new Map<string, number>();
    const getTaskIndices = ({ tasks }: Label): number[] =>
      tasks.flatMap((task) => {
        const fairness = getFairness(property, task);
        if (fairness === "none") return [];
        return taskIndexById.getOrInsertComputed(task.id, () => this.isStrongByTask.push(fairness === "strong") - 1);
      });
    if (subject !== undefined) for (const label of labels) if (label.action.process === subject) getTaskIndices(label);
    this.tasksByLabel = labels.map(getTaskIndices);
    const strongTasks = [...this.isStrongByTask.keys()].filter((task) => this.isStrongByTask[task]);
    const maskCount = Math.max(1, Math.ceil(taskIndexById.size / TASKS_PER_MASK));
    this.taskMasks = Array.from({ length: maskCount }, (_, maskIndex) => {
      const toMask = (tasks: number[]): number =>
        tasks.reduce(
          (mask, task) =>
            mask | ~TASK_MASK | (Math.floor(task / TASKS_PER_MASK) === maskIndex ? 1 << (task % TASKS_PER_MASK) : 0),
          0,
        );
      return { byLabel: Int32Array.from(this.tasksByLabel, toMask), strongTasks: toMask(strongTasks) & TASK_MASK };
    });
    this.taskMaskByLabel = this.taskMasks[0].byLabel;
    this.dischargesObligation = Uint8Array.from(labels, ({ marks }) =>
      goalMarkIndex !== undefined && marks[goalMarkIndex] !== 0 ? 1 : 0,
    );
    this.randomChoices = labels.map(({ randomChoice }) => randomChoice);
  }
}
