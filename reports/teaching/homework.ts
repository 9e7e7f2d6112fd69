import type { PropertyKind } from "../../checker/results/result.js";
import type { Exercise, ExerciseStatement, StepName } from "../../workflows/teaching/exercise.js";
import type { Homework } from "../../workflows/teaching/homework.js";
import { formatCount, formatList, formatModelArguments, quoteShellArgument } from "../format.js";
import { formatStepEffects, formatStepName } from "../trace/format-trace.js";
import { type Block, inline, type InlineContent, renderLatexDocument, renderMarkdownDocument } from "./document.js";

export type HomeworkFormat = "md" | "tex";

const REGIONS_NOTE = inline`Each user cycles through four regions. It starts in the remainder region (R). The action ${"try"} moves it to the trying region (T), ${"crit"} to the critical region (C), ${"exit"} to the exit region (E), and ${"rem"} back to R. A user may stay in R forever, but must eventually leave C.`;

const PROGRAM_NOTE = inline`A program executes its labeled steps in order, and each step is named by its label: ${"scan[2]"} is ${"scan"} for index 2, and ${"seize.2"} is the body of the loop ${"seize"}. A ${"goto"} ends the step and jumps to a label, or to a region. A step makes at most one read or write of shared memory, except inside ${"atomic"}, so a label with two accesses takes two steps. A ${"wait until"} condition is re-evaluated until it is true. There is no separate ${"crit"} or ${"rem"}: the last step before ${"exit"} enters the critical region, and the last step after it returns to the remainder region.`;

const ACTION_NOTE = inline`An ${"action"} is enabled if its ${"when"} condition is true. Its body is one atomic step.`;

const CODE_NOTES = {
  threads: inline`In a ${"defineLock"}, each user is a thread. The step ${"try"} calls ${"acquire"}, and ${"exit"} calls ${"release"}. Each access to shared data is one step ${"run"}, so a line with two accesses takes two steps. A user is in the critical region from the return of ${"acquire"} until ${"exit"}.`,
  async: inline`In a ${"defineAsyncLock"}, all users share one event loop. The step ${"try"} calls ${"acquire"}, and ${"exit"} calls ${"release"}; each runs up to the first ${"await"}. The step ${"microtask"} runs the oldest microtask, which must be that user's. A user enters when the result of ${"acquire"} has resolved.`,
};

const NETWORK_DESCRIPTIONS: Record<string, string> = {
  fifo: "Channels are reliable and FIFO.",
  unordered: "Channels are reliable, but may reorder messages.",
  lossy: "Channels are FIFO, but may lose messages.",
  duplicating: "Channels are FIFO, but may duplicate a message. The copy is delivered before the original.",
};

const MEMORY_DESCRIPTIONS: Record<string, string> = {
  atomic: "Each read and each write of shared memory is atomic.",
  tso: "Memory has total store order: a write enters its process's store buffer, and other processes see it only after it is flushed.",
  pso: "Memory has partial store order: a write enters its process's store buffer for that register, and other processes see it only after it is flushed. A release waits for the earlier writes.",
  c11: "Memory follows C11, and a plain access is relaxed: unless an ordering forbids it, a read can return a stale write, and a write can be ordered before an earlier one. The step `propagate` lets a process catch up.",
  regular: "Registers are regular: a write takes two steps, and a read between them returns the old or the new value.",
  safe: "Registers are safe: a write takes two steps, and a read between them may return any value.",
};

const INSTRUCTIONS: Record<PropertyKind, string> = {
  invariant: "Give an execution that reaches a state in which the property is false.",
  step: "Give an execution whose last step violates the property.",
  reachable: "Give an execution that reaches a state in which the condition is true.",
  deadlock:
    "Give an execution that reaches a deadlock: no action is enabled, or some waiting process can never continue.",
  leadsTo: "Give a fair execution that violates the property. It may end in a loop that repeats forever, or be finite.",
};

const ANSWER_FORMAT: Block[] = [
  { heading: "How to answer" },
  {
    paragraph: [
      "Write one text file per exercise, with one step per line: the process name, then the action name or a line number of the listing.",
    ],
  },
  {
    lines: [
      "P0 try",
      "P0 line 8        # one step, even if its action has several lines",
      "P0 pick (left)   # a nondeterministic choice follows its action",
      "loop",
      "P1 wait",
    ],
  },
  {
    items: [
      ["Any execution that violates the property is correct. It need not be the shortest."],
      inline`The steps after the line ${"loop"} repeat forever, so they must return to the state in which the loop starts. If no step follows ${"loop"}, the execution is finite and ends there.`,
      [
        "A loop must be fair: an action that is enabled in every state of the loop must be taken in it. A finite execution is fair only if no action is enabled in its final state. Fairness does not apply to faults, or to a user in the remainder region.",
      ],
      inline`Letter case, numbers before a step, blank lines and comments after ${"#"} are ignored, and so is your name above the steps.`,
    ],
  },
];

export const formatHeading = ({ algorithm }: ExerciseStatement, exerciseIndex: number, points?: number): string =>
  `Exercise ${exerciseIndex + 1}: ${algorithm}${points === undefined ? "" : ` (${formatCount(points, "point")})`}`;
export const getSheetTitle = ({ title, correct }: Homework): string =>
  title ?? (correct === undefined ? "Find the counterexample" : "Prove or refute");
const splitLines = (text: string): string[] => text.trimEnd().split("\n");
const joinWithCommas = (items: readonly InlineContent[]): InlineContent =>
  items.flatMap((item, i) => (i > 0 ? [", ", ...item] : item));
const formatCodeList = (texts: readonly string[]): InlineContent => joinWithCommas(texts.map((code) => [{ code }]));

function formatGradeCommand({ file, property }: ExerciseStatement, answer: string, directory = ""): string {
  return `mutexcheck grade ${directory}${file} ${answer} --property ${quoteShellArgument(property)}`;
}

/** One list item per group of processes that have the same actions. */
function formatStepItems(steps: readonly StepName[]): InlineContent[] {
  const stepsByAction = Map.groupBy(steps, ({ action }) => action);
  const formatAction = ({ action }: StepName): InlineContent => {
    const labels = [...new Set(stepsByAction.get(action)!.flatMap((step) => step.choices))];
    return [
      { code: action },
      ...(labels.length > 0 ? [" (with choices such as ", ...formatCodeList(labels), ")"] : []),
    ];
  };
  const processGroups = Map.groupBy(
    Map.groupBy(steps, ({ process }) => process),
    ([, processSteps]) => JSON.stringify(processSteps.map(formatAction)),
  );
  return [...processGroups.values()].map((group) => [
    ...formatCodeList(group.map(([process]) => process)),
    ": ",
    ...joinWithCommas(group[0][1].map(formatAction)),
  ]);
}

/** The question of an exercise, with its assumptions. */
export function formatQuestion(
  { property, describe, kind, setting }: ExerciseStatement,
  { correct }: Homework,
): InlineContent {
  const assumptions = [
    ...setting.networks.map((network) => NETWORK_DESCRIPTIONS[network]),
    MEMORY_DESCRIPTIONS[setting.memory ?? ""],
    setting.choosesInitialState && 'The first step of an answer, "initially choose", selects the initial state.',
  ].filter(Boolean);
  if (
    setting.faults !== "Infinity" &&
    setting.networks.some((network) => network === "lossy" || network === "duplicating")
  )
    assumptions.push(
      `At most ${formatCount(Number(setting.faults), "such fault")} can occur, unless the listing sets another limit.`,
    );
  const description = describe === undefined ? "" : ` (${describe})`;
  if (correct === undefined)
    return [
      ...inline`The algorithm violates the property ${property}`,
      `${description}. `,
      [INSTRUCTIONS[kind], ...assumptions].join(" "),
    ];
  const instructions = INSTRUCTIONS[kind].replace(/^Give/, "To refute it, give");
  return [
    ...inline`Prove or refute: the algorithm has the property ${property}`,
    `${description}. `,
    [instructions, ...assumptions].join(" "),
  ];
}

export const getPrintedLines = ({ pseudocode, listing }: ExerciseStatement): string[] =>
  pseudocode ?? splitLines(listing);

function createExerciseBlocks(task: ExerciseStatement, exerciseIndex: number, homework: Homework): Block[] {
  const lines = getPrintedLines(task);
  const numberWidth = String(lines.length).length;
  return [
    { heading: formatHeading(task, exerciseIndex, homework.points) },
    { paragraph: formatQuestion(task, homework) },
    { lines: lines.map((line, index) => `${String(index + 1).padStart(numberWidth)}  ${line}`), language: "text" },
    { paragraph: formatStepItems(task.steps).flatMap((item) => ["Actions of ", ...item, ". "]) },
  ];
}

/** The notation that the listings of a sheet use. */
export function getNotationNotes({ exercises }: Homework): InlineContent[] {
  const settings = exercises.map(({ task }) => task.setting);
  const hasLine = (pattern: RegExp): boolean =>
    exercises.some(({ task }) => !task.setting.code && getPrintedLines(task).some((line) => pattern.test(line)));
  return [
    ...(settings.some(({ users }) => users) ? [REGIONS_NOTE] : []),
    ...(settings.some(({ memory, code }) => memory && !code) ? [PROGRAM_NOTE] : []),
    ...(hasLine(/\baction\b/) ? [ACTION_NOTE] : []),
    ...(settings.some(({ networks }) => networks.length > 0)
      ? [inline`Receiving a message and running its ${"on receive"} handler is one atomic step of the receiver.`]
      : []),
    ...(hasLine(/\bme\./) ? [inline`${"me.x"} is the local variable ${"x"} of the process.`] : []),
    ...[...new Set(settings.flatMap(({ code }) => code ?? []))].map((code) => CODE_NOTES[code]),
  ];
}

function createSheetBlocks(homework: Homework): Block[] {
  const statements = homework.exercises.map(({ task }) => task);
  return [
    { title: getSheetTitle(homework) },
    {
      paragraph: [
        homework.correct === undefined
          ? "Each algorithm below violates the stated property. For each, give a counterexample execution."
          : "For each algorithm below, prove the stated property or give a counterexample execution.",
      ],
    },
    { heading: "How to read a listing" },
    { items: getNotationNotes(homework) },
    ...ANSWER_FORMAT,
    { paragraph: ["Each exercise has a model file. To execute its steps interactively, and to check your answer:"] },
    {
      lines: [`mutexcheck step ${statements[0].file}`, formatGradeCommand(statements[0], "answer.txt")],
      language: "sh",
    },
    ...statements.flatMap((task, index) => createExerciseBlocks(task, index, homework)),
  ];
}

function createKeyBlocks({ task, key }: Exercise, exerciseIndex: number): Block[] {
  const { origin, shows, explanation, answer, trace } = key;
  if (key.isCorrect)
    return [
      { heading: formatHeading(task, exerciseIndex) },
      { paragraph: [...inline`Generated from ${formatModelArguments(origin)}`, `. ${explanation}`] },
    ];
  const lines = splitLines(answer);
  const initialLines = lines.splice(0, trace.initialChoices ? 1 : 0);
  const width = Math.max(...trace.steps.map((step) => `${step.process} ${formatStepName(step)}`.length));
  const annotatedLines = lines.map((line, lineIndex) => {
    if (lineIndex === trace.loopStart) return line;
    const step = trace.steps[lineIndex > (trace.loopStart ?? lineIndex) ? lineIndex - 1 : lineIndex];
    const effects = formatStepEffects(trace, step).join(", ");
    return effects === "" ? line : `${line.padEnd(width)}  # ${effects}`;
  });
  const claimText = shows === undefined ? "" : `: ${shows}`;
  return [
    { heading: formatHeading(task, exerciseIndex) },
    { paragraph: [...inline`Generated from ${formatModelArguments(origin)}`, `${claimText}. ${explanation}`] },
    {
      paragraph: [
        `One answer, of ${formatCount(initialLines.length + trace.steps.length, "step")}, is in `,
        { code: `${task.name}.txt` },
        ":",
      ],
    },
    { lines: [...initialLines, ...annotatedLines] },
    { paragraph: inline`To grade all answers in the directory ${`answers/${task.name}`}:` },
    {
      lines: [`${formatGradeCommand(task, `answers/${task.name}`, "handout/")} --out ${task.name}.csv`],
      language: "sh",
    },
  ];
}

/** The contents of the homework files, by path. `handout/` is for students, and `key/` for the instructor. */
export function renderHomeworkFiles(homework: Homework, format: HomeworkFormat = "md"): Record<string, string> {
  const { seed, exercises } = homework;
  const renderDocument = format === "tex" ? renderLatexDocument : renderMarkdownDocument;
  const models = formatList([...new Set(exercises.map(({ task }) => task.algorithm))]);
  const key: Block[] = [
    { title: "Answer key" },
    {
      paragraph: [
        `Generated from ${models} with seed ${seed}. The answers are not unique: mutexcheck grade accepts any valid counterexample.`,
      ],
    },
    ...exercises.flatMap(createKeyBlocks),
  ];
  return Object.fromEntries([
    [`handout/sheet.${format}`, renderDocument(createSheetBlocks(homework))],
    ...exercises.map(({ task }) => [`handout/${task.file}`, task.listing] as const),
    [`key/key.${format}`, renderDocument(key)],
    ...exercises
      .filter(({ key }) => !key.isCorrect)
      .map(({ task, key }) => [`key/${task.name}.txt`, key.answer] as const),
  ]);
}
