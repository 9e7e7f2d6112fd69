import { LimitReachedError } from "../errors.js";
import type { EffectResult } from "../model/closure-runner.js";
import type { ModelEvent } from "../model/model.js";
import { type Action, getLabelKey, type Label, type System } from "../model/system.js";

const MAX_LABELS = 2 ** 16;
const MAX_CACHED_EVENT_LISTS = 16;

/**
 * Whether the marks and tasks of a step depend only on the fields of its events and on the state that the marks read. An
 * event that is not a plain object may have getters that throw.
 */
function isLabeledByEvents({ choices, statesBefore, events }: EffectResult): boolean {
  return (
    !statesBefore &&
    choices.every(({ task, isRandom }) => !task && !isRandom) &&
    events.every((event) => Object.getPrototypeOf(event) === Object.prototype)
  );
}

function isFlatEvent(event: ModelEvent): boolean {
  return Object.values(event).every((value) => Object(value) !== value);
}

/** The keys and values of each event, in order. */
function listEventFields(events: readonly ModelEvent[]): unknown[] {
  const fields: unknown[] = [];
  for (const event of events) {
    for (const key in event) fields.push(key, event[key]);
    fields.push(null);
  }
  return fields;
}

/** Numbers the distinct labels of a system's steps. Label `i` is the default label of action `i`. */
export class LabelTable {
  readonly labels: Label[];
  private readonly idsByAction: Map<string, number>[];
  private readonly cacheByAction: { fields: unknown[]; id: number }[][];
  private readonly alternativeIds: number[] = [];

  constructor(private readonly system: System) {
    const marks = system.marks.map(() => 0);
    this.labels = system.actions.map((action) => ({ action, tasks: [action.task], marks }));
    this.idsByAction = system.actions.map(() => new Map<string, number>());
    this.cacheByAction = system.actions.map(() => []);
  }

  /** Returns the id that `cacheByEvents` has stored for an equal step. That saves a run of every mark. */
  findByEvents({ index }: Action, result: EffectResult): number | undefined {
    if (!isLabeledByEvents(result)) return undefined;
    const fields = listEventFields(result.events);
    return this.cacheByAction[index].find(
      (entry) => entry.fields.length === fields.length && entry.fields.every((field, i) => Object.is(field, fields[i])),
    )?.id;
  }

  /** `id` is the label of a step whose marks have read no state. */
  cacheByEvents({ index }: Action, result: EffectResult, id: number): void {
    const cache = this.cacheByAction[index];
    if (cache.length < MAX_CACHED_EVENT_LISTS && isLabeledByEvents(result) && result.events.every(isFlatEvent))
      cache.push({ fields: listEventFields(result.events), id });
  }

  /** Returns the id of a copy of the label `id` with `isAlternative` set. */
  getAlternative(id: number): number {
    return (this.alternativeIds[id] ??= this.intern({ ...this.labels[id], isAlternative: true }));
  }

  /** `label` may come from any build of the model. */
  intern(label: Label): number {
    const { index } = label.action;
    const key = getLabelKey(label) + (label.isAlternative ? "+" : "");
    let id = key === "" ? index : this.idsByAction[index].get(key);
    if (id !== undefined) return id;
    if (this.labels.length >= MAX_LABELS)
      throw new LimitReachedError("size", `the model has over ${MAX_LABELS} distinct step labels`);
    id = this.labels.push({ ...label, action: this.system.actions[index] }) - 1;
    this.idsByAction[index].set(key, id);
    return id;
  }
}
