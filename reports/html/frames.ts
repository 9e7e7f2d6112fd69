import { formatJson } from "../../checker/model/json.js";
import { formatPath } from "../../checker/model/values.js";
import type { Json, RunRecord, SourceLine, TraceStep, Variable } from "../../checker/results/result.js";
import { listExcerptLines } from "../../checker/results/source-excerpt.js";
import { getValueAt } from "../../checker/trace/states.js";
import type { Layout } from "../diagram/layout.js";
import { escapeControlCharacters } from "../terminal.js";
import {
  formatMessage,
  formatShortStepName,
  formatStepEffects,
  formatVariableName,
  getAccessSource,
} from "../trace/format-trace.js";
import type { MessageRecord, Timeline } from "../trace/timeline.js";

/** One row of the page's state panel: a variable or a queue. */
export interface WatchedValue {
  name: string;
  isQueue: boolean;
  /** The items at each time at which they change. A variable has one item. */
  history: [time: number, items: string[]][];
}

/** The data that the page displays for one step. */
export interface Frame {
  title: string;
  effects: string;
  source?: string;
  process: string;
  /** The line of `source`, or 0. */
  line: number;
  /** The x coordinate of the process's lane. */
  laneX: number;
  top: number;
  height: number;
}

/** The maximum number of items displayed per queue. */
const MAX_ITEMS = 40;
/** The accesses of an unfinished step, the history variables of properties, and the hash of an event loop. */
const INTERNAL_VARIABLE = /^(log$|arrivals\.|ordering\.|eventLoop\.)/;

function createWatch(
  name: string,
  isQueue: boolean,
  changes: Iterable<readonly [number, readonly string[]]>,
): WatchedValue {
  const history: WatchedValue["history"] = [];
  for (const [time, allItems] of changes) {
    const overflowItems = allItems.length > MAX_ITEMS ? [`and ${allItems.length - MAX_ITEMS} more`] : [];
    const items = [...allItems.slice(0, MAX_ITEMS), ...overflowItems].map(escapeControlCharacters);
    if (JSON.stringify(items) !== JSON.stringify(history.at(-1)?.[1])) history.push([time, items]);
  }
  return { name: escapeControlCharacters(name), isQueue, history };
}

/** Formats a store buffer's pair of a register name and a value as an assignment. */
const formatBufferedWrite = (item: Json): string =>
  Array.isArray(item) && item.length === 2 && typeof item[0] === "string"
    ? `${item[0]} = ${formatJson(item[1])}`
    : formatMessage(item);

function createChannelWatch(name: string, messages: readonly MessageRecord[]): WatchedValue {
  const getEnqueueTime = ({ sendIndex, copyIndex = sendIndex }: MessageRecord): number => copyIndex + 1;
  const getDequeueTime = ({ end }: MessageRecord): number => (end?.stepIndex ?? Infinity) + 1;
  // A copy that is made and delivered in one step is never in the channel, so it is displayed for that step alone.
  const isTransientCopy = (message: MessageRecord): boolean =>
    message.copyIndex !== undefined && getEnqueueTime(message) === getDequeueTime(message);
  const getRemovalTime = (message: MessageRecord): number => getDequeueTime(message) + Number(isTransientCopy(message));
  const times = [...new Set([0, ...messages.map(getEnqueueTime), ...messages.map(getRemovalTime)])].filter(
    Number.isFinite,
  );
  const sortedMessages = messages.toSorted((a, b) => a.sendIndex - b.sendIndex);
  const getItemsAt = (time: number): string[] =>
    sortedMessages
      .filter((message) => getEnqueueTime(message) <= time && time < getRemovalTime(message))
      .map((message) => (isTransientCopy(message) ? `${message.text} (copy, delivered)` : message.text));
  return createWatch(
    name,
    true,
    times.sort((a, b) => a - b).map((time) => [time, getItemsAt(time)]),
  );
}

/**
 * An array whose length changes is displayed as a queue, and an array or record of such arrays as one queue per key.
 */
function createVariableWatches(
  name: string,
  values: readonly (readonly [number, Json])[],
  formatItem: (item: Json) => string,
): WatchedValue[] {
  const createQueueWatch = (path: (string | number)[]): WatchedValue | undefined => {
    const lists = values.map(([, value]) => getValueAt(value, path));
    if (!lists.every((list) => Array.isArray(list))) return undefined;
    return createWatch(
      formatPath(name, path),
      true,
      values.map(([time], i) => [time, (lists[i] as Json[]).map((item) => formatItem(item))]),
    );
  };
  const changesLength = ({ history }: WatchedValue): boolean =>
    history.some(([, items]) => items.length !== history[0][1].length);
  const queueWatch = createQueueWatch([]);
  if (queueWatch && changesLength(queueWatch)) return [queueWatch];
  const [[, initialValue]] = values;
  const getKeys = (value: Json): string[] => (typeof value === "object" && value !== null ? Object.keys(value) : []);
  const keys = getKeys(initialValue);
  const hasFixedKeys = !keys[0]?.startsWith("#") && values.every(([, value]) => getKeys(value).length === keys.length);
  const keyWatches = keys.flatMap(
    (key) => (hasFixedKeys && createQueueWatch([Array.isArray(initialValue) ? Number(key) : key])) || [],
  );
  if (keyWatches.length === keys.length && keyWatches.some(changesLength)) return keyWatches;
  return [
    createWatch(
      name,
      false,
      values.map(([time, value]) => [time, [formatJson(value)]]),
    ),
  ];
}

/**
 * Creates a watch per variable and channel. A network's internal variables are omitted, since the channels cover them.
 * So are the variables of components that never change.
 */
export function createWatches({ trace, states, messages }: Timeline): WatchedValue[] {
  const getOwnerRank = ({ process }: Variable): number => (process === null ? -1 : trace.processes.indexOf(process));
  const sortedVariables = [...trace.variables.entries()].sort(([, a], [, b]) => getOwnerRank(a) - getOwnerRank(b));
  const variables = sortedVariables.flatMap(([i, variable]) => {
    const changeIndices = [...trace.steps.keys()].filter(
      (stepIndex) => states[stepIndex + 1][i] !== states[stepIndex][i],
    );
    const isNetworkStep = (stepIndex: number): boolean =>
      trace.steps[stepIndex].events.some((event) => "network" in event);
    if (variable.quiet && /(^|\.)channel$/.test(variable.name) && changeIndices.every(isNetworkStep)) return [];
    const isProgramCounter = variable.quiet && variable.name === "at";
    if (variable.quiet && (INTERNAL_VARIABLE.test(variable.name) || (changeIndices.length === 0 && !isProgramCounter)))
      return [];
    // The program counter of ordinary code ends with a hash of the thread's heap.
    const getValue = (time: number): Json =>
      isProgramCounter && typeof states[time][i] === "string"
        ? states[time][i].replace(/#\w+'*$/, "")
        : states[time][i];
    const times = [0, ...changeIndices.map((stepIndex) => stepIndex + 1)];
    return createVariableWatches(
      formatVariableName(variable),
      times.map((time) => [time, getValue(time)]),
      variable.quiet && variable.name === "buffer" ? formatBufferedWrite : formatMessage,
    );
  });
  const channels = [...Map.groupBy(messages, (message) => message.channel)].sort(([a], [b]) => (a < b ? -1 : 1));
  return [...variables, ...channels.map(([name, channelMessages]) => createChannelWatch(name, channelMessages))];
}

const getStepSource = (step: TraceStep): SourceLine | undefined => getAccessSource(step) ?? step.source;
const formatSource = ({ file, line }: SourceLine): string => escapeControlCharacters(`${file}:${line}`);

/** By the `source` of a frame: the numbered lines around it, without their common indentation. */
export function createExcerpts(
  { trace }: Timeline,
  { sourceLines, sourceExcerpts = sourceLines }: RunRecord,
): Record<string, [line: number, text: string][]> {
  const sources = new Map(
    trace.steps.flatMap((step) => getStepSource(step) ?? []).map((source) => [formatSource(source), source]),
  );
  const createExcerpt = ({ file, line }: SourceLine): [number, string][] => {
    const getText = (number: number) =>
      (getValueAt(sourceExcerpts, [file, number]) as string | undefined)?.replaceAll("\t", "  ");
    const numbers = listExcerptLines(line, getText).filter((number) => getText(number) !== "");
    const margin = Math.min(...numbers.map((number) => getText(number)!.search(/\S|$/)));
    return numbers.map((number) => [number, escapeControlCharacters(getText(number)!.slice(margin))]);
  };
  return Object.fromEntries(sources.entries().map(([key, source]) => [key, createExcerpt(source)]));
}

export function createFrames({ trace }: Timeline, { rows, lanes }: Layout): Frame[] {
  return trace.steps.map((step, stepIndex) => {
    const { file = "", line = 0 } = getStepSource(step) ?? {};
    return {
      title: escapeControlCharacters(`${step.process}: ${formatShortStepName(step)}`),
      effects: escapeControlCharacters(formatStepEffects(trace, step).join(", ")),
      source: file ? formatSource({ file, line }) : undefined,
      process: escapeControlCharacters(step.process),
      line,
      laneX: lanes.get(step.process) ?? 0,
      top: rows[stepIndex].top,
      height: rows[stepIndex].height,
    };
  });
}
