import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatInteger } from "../reports/format.js";
import {
  type CheckRun,
  formatCost,
  formatRatio,
  formatSeconds,
  getModelPath,
  selectFastest,
  startTable,
  timeCommand,
  type TimedRun,
  timeModelCheck,
  timeProcess,
} from "./timing.js";

const ONE_THREAD = ["--threads", "1"];

/** Returns a function that subtracts the start-up time from the duration of a check. */
function createNetTimer(): (run: CheckRun) => number {
  const startUpSeconds = selectFastest(3, () => timeModelCheck("philosophers.mjs", "-n", "2")).seconds;
  return (run) => run.seconds - startUpSeconds;
}

export function benchmarkCacheMisses(): void {
  const getNetSeconds = createNetTimer();
  const getSecondsPerTransition = (run: CheckRun): number => getNetSeconds(run) / run.transitions;
  const narrow = timeModelCheck("philosophers.mjs", "-n", "12", ...ONE_THREAD);
  const printRow = startTable(
    "Hard cases, on one thread, excluding start-up",
    "Model",
    "States",
    "Cost",
    "Time per transition",
    "Relative to narrow",
  );
  const printResult = (name: string, run: CheckRun): void =>
    printRow(
      name,
      formatInteger(run.states),
      formatCost(run),
      `${formatInteger(getSecondsPerTransition(run) * 1e9)} ns`,
      formatRatio(getSecondsPerTransition(run) / getSecondsPerTransition(narrow)),
    );
  printResult("philosophers, narrow", narrow);
  printResult(
    "philosophers, wide",
    timeModelCheck("philosophers.mjs", "-n", "12", "--set", "wide=true", ...ONE_THREAD),
  );
  const largerSettings = {
    "large-counter": "size=1000000",
    "long-queue": "capacity=19",
    "message-set": "rounds=5",
    "wide-guard": "n=16",
  };
  for (const [name, setting] of Object.entries(largerSettings)) {
    printResult(name, timeModelCheck(`${name}.mjs`, ...ONE_THREAD));
    printResult(`${name}, ${setting}`, timeModelCheck(`${name}.mjs`, "--set", setting, ...ONE_THREAD));
  }
  printResult("paxos-commit", timeModelCheck("paxos-commit.mjs", ...ONE_THREAD));
  printResult("semaphore, n=8", timeModelCheck("semaphore", "-n", "8", ...ONE_THREAD));
}

export function benchmarkLayers(): void {
  const printRow = startTable(
    "Overhead of the model components, on one thread",
    "Model",
    "States",
    "Time",
    "Equivalent core model",
    "Relative throughput",
  );
  const printComparison = (name: string, layered: CheckRun, equivalent: CheckRun): void =>
    printRow(
      name,
      formatInteger(layered.states),
      formatSeconds(layered),
      formatSeconds(equivalent),
      formatRatio(layered.transitions / layered.seconds / (equivalent.transitions / equivalent.seconds)),
    );
  const timeBestCheck = (model: string, ...args: string[]): CheckRun =>
    selectFastest(2, () => timeModelCheck(model, ...args, ...ONE_THREAD));
  printComparison(
    "Ricart-Agrawala on the network component, n=4",
    timeBestCheck("ricart-parts.ts", "-n", "4"),
    timeBestCheck("ricart.mjs", "-n", "4"),
  );
  printComparison(
    "The catalog's filter, n=4",
    timeBestCheck("filter", "-n", "4", "--property", "exclusion"),
    timeBestCheck("filter.mjs", "-n", "4"),
  );
}

export function benchmarkStartUp(directory: string): void {
  copyFileSync(getModelPath("ricart-parts.ts"), join(directory, "model.ts"));
  const node = selectFastest(7, () => timeProcess(process.execPath, ["-e", "0"]));
  const printRow = startTable("Start-up, the best of 7", "Command", "Time", "Relative to node -e 0");
  const printResult = (name: string, run: () => TimedRun): void => {
    const best = selectFastest(7, run);
    printRow(name, formatSeconds(best), formatRatio(best.seconds / node.seconds));
  };
  printResult("check peterson", () => timeCommand(["check", "peterson"]));
  printResult("check model.ts", () => timeCommand(["check", "model.ts", "-n", "2"], directory));
  printResult("check model.ts, just edited", () => {
    writeFileSync(join(directory, "model.ts"), `// ${performance.now()}\n`, { flag: "a" });
    return timeCommand(["check", "model.ts", "-n", "2"], directory);
  });
}

export function benchmarkScale(): void {
  const printRow = startTable("Large searches", "Search", "States", "Cost");
  const printResult = (name: string, run: CheckRun): void => printRow(name, formatInteger(run.states), formatCost(run));
  printResult("filter, n=5, safety", timeModelCheck("filter.mjs", "-n", "5"));
  printResult(
    "filter, n=5, lockout-freedom of all users",
    timeModelCheck("filter.mjs", "-n", "5", "--set", "live=true"),
  );
  printResult("philosophers, n=15", timeModelCheck("philosophers.mjs", "-n", "15"));
}

export function benchmarkFuzzer(): void {
  const printRow = startTable(
    "`fuzz MODEL -n 8 --seed 1`, with the default budget",
    "Model",
    "Steps",
    "Cost",
    "Steps per second",
  );
  for (const model of ["ricart-agrawala", "maekawa", "suzuki-kasami", "raymond", "filter"]) {
    const run = timeCommand(["fuzz", model, "-n", "8", "--seed", "1", "--json"]);
    const { steps } = JSON.parse(run.output) as { steps: number };
    printRow(model, formatInteger(steps), formatCost(run), formatInteger(steps / run.seconds));
  }
}

export function benchmarkCommands(directory: string): void {
  const printRow = startTable("Every command, including process start-up", "Command", "Cost");
  const printResult = (line: string): void =>
    printRow(`\`${line}\``, formatCost(timeCommand(line.split(" "), directory)));
  printResult("list");
  printResult("check hyman --out hyman.json");
  for (const format of ["txt", "md", "tex", "svg", "mmd", "itf.json", "dot", "html"])
    printResult(`replay hyman.json --out trace.${format}`);
  printResult("measure peterson");
  printResult("measure ricart-agrawala -n 3");
  printResult("fuzz dijkstra -n 10 --seed 1");
  printResult("matrix peterson dekker bakery");
  printResult("homework peterson dekker --count 4 --seed 1 --out sheet.md");
  const { results } = JSON.parse(readFileSync(join(directory, "hyman.json"), "utf8")) as {
    results: { trace?: { steps: { process: string; action: string }[] } }[];
  };
  const steps = results.find(({ trace }) => trace)!.trace!.steps.map(({ process, action }) => `${process} ${action}\n`);
  mkdirSync(join(directory, "answers"));
  for (let i = 0; i < 500; i++) writeFileSync(join(directory, "answers", `${i}.txt`), steps.slice(i % 2).join(""));
  printRow(
    "`grade hyman`, 500 answers",
    formatCost(timeCommand(["grade", "hyman", "answers", "--property", "exclusion"], directory)),
  );
}
