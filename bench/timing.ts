import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { formatInteger } from "../reports/format.js";

const COMMAND = fileURLToPath(new URL("../bin/mutexcheck.js", import.meta.url));
const MODELS_URL = new URL("../../bench/models/", import.meta.url);

export const getModelPath = (name: string): string => fileURLToPath(new URL(name, MODELS_URL));

export interface TimedRun {
  seconds: number;
  /** User and system time, of all threads. */
  cpuSeconds: number;
  megabytes: number;
  output: string;
}

/** Runs a process under GNU time. Throws unless its exit status is in `successStatuses`. */
export function timeProcess(program: string, args: readonly string[], cwd?: string, successStatuses = [0]): TimedRun {
  const startTime = performance.now();
  const run = spawnSync("time", ["-f", "%M %U %S", program, ...args], { cwd, encoding: "utf8", maxBuffer: 2 ** 30 });
  const seconds = (performance.now() - startTime) / 1000;
  if (run.error) throw new Error(`The benchmark needs Debian's time, spin, rumur and gcc: ${run.error.message}`);
  if (!successStatuses.includes(run.status!))
    throw new Error(`${program} ${args.join(" ")} failed:\n${run.stdout}${run.stderr}`);
  const [kilobytes, userSeconds, systemSeconds] = run.stderr.trim().split("\n").at(-1)!.split(" ").map(Number);
  return { seconds, cpuSeconds: userSeconds + systemSeconds, megabytes: kilobytes / 1024, output: run.stdout };
}

export function timeCommand(args: readonly string[], cwd?: string): TimedRun {
  return timeProcess(process.execPath, [COMMAND, ...args], cwd, [0, 1, 3]);
}

export interface CheckRun extends TimedRun {
  states: number;
  transitions: number;
}

/** Times a complete `check` of a catalog model, or of a file in bench/models, on the explicit engine without reductions. */
export function timeModelCheck(model: string, ...args: string[]): CheckRun {
  const target = model.includes(".") ? getModelPath(model) : model;
  // Fills the cache of compiled models. The compilation of the other checkers is not timed either.
  if (target !== model) timeCommand(["check", target, "--max-states=1"]);
  const run = timeCommand(["check", target, ...args, "--engine=explicit", "--symmetry=off", "--json"]);
  const { states, transitions } = JSON.parse(run.output) as CheckRun;
  return { ...run, states, transitions };
}

export function selectFastest<T extends TimedRun>(runCount: number, run: () => T): T {
  return Array.from({ length: runCount }, run).sort((a, b) => a.seconds - b.seconds)[0];
}

export const formatSeconds = (run: Pick<TimedRun, "seconds">): string =>
  `${run.seconds.toFixed(run.seconds < 10 ? 2 : 1)} s`;
export const formatCost = (run: TimedRun): string => `${formatSeconds(run)}, ${formatInteger(run.megabytes)} MB`;
export const formatRatio = (ratio: number): string => `${ratio.toFixed(ratio < 1 ? 2 : 1)}x`;

/** Prints the header of a Markdown table, and returns a function that prints one row. */
export function startTable(title: string, ...headers: string[]): (...cells: string[]) => void {
  const printRow = (...cells: string[]): void => console.log(`| ${cells.join(" | ")} |`);
  console.log(`\n## ${title}\n`);
  printRow(...headers);
  printRow(...headers.map(() => "---"));
  return printRow;
}
