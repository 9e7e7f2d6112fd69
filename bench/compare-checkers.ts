import { copyFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { formatInteger } from "../reports/format.js";
import {
  formatCost,
  formatRatio,
  formatSeconds,
  getModelPath,
  startTable,
  type TimedRun,
  timeModelCheck,
  timeProcess,
} from "./timing.js";

interface SpinBenchmark {
  model: string;
  n: number;
  /** SPIN's preprocessor, compiler and verifier flags: the fastest found that keep the search exhaustive. */
  define?: string[];
  compile?: string[];
  pan: string[];
}

const SAFETY_BENCHMARKS: SpinBenchmark[] = [
  { model: "filter", n: 5, pan: ["-w26", "-m5000000"] },
  { model: "philosophers", n: 12, compile: ["-DBFS"], pan: ["-w24"] },
  { model: "ricart", n: 4, define: ["-DMAX=4"], pan: ["-E", "-w24", "-m100000"] },
];

/** Held-out models, on which the engine was not tuned. */
const FURTHER_BENCHMARKS: SpinBenchmark[] = [
  { model: "dijkstra", n: 5, pan: ["-w24", "-m2000000"] },
  { model: "mcs", n: 6, compile: ["-DBFS"], pan: ["-w24"] },
  { model: "queues", n: 10, compile: ["-DBFS"], pan: ["-w24"] },
];

/** Generates and compiles SPIN's verifier, `pan`. */
export function compileSpinVerifier(
  { model, n, define = [], compile = [] }: Omit<SpinBenchmark, "pan">,
  directory: string,
): void {
  copyFileSync(getModelPath(`${model}.pml`), join(directory, "model.pml"));
  timeProcess("spin", [`-DN=${n}`, ...define, "-a", "model.pml"], directory);
  timeProcess("gcc", ["-O3", "-w", "-DNOBOUNDCHECK", ...compile, "-o", "pan", "pan.c"], directory);
}

/** Times only the execution of the verifier, on the unreduced graph. */
function timeSpin({ model, pan, compile = [], ...benchmark }: SpinBenchmark, directory: string): TimedRun {
  compileSpinVerifier({ ...benchmark, model, compile: ["-DNOREDUCE", ...compile] }, directory);
  const run = timeProcess("./pan", pan, directory);
  if (!run.output.includes("errors: 0") || /too small|not completed/.test(run.output))
    throw new Error(`SPIN on ${model}:\n${run.output}`);
  return run;
}

function assertSameStateCount(checker: string, model: string, actual: string | undefined, expected: number): void {
  if (Number(actual) !== expected)
    throw new Error(`On ${model}, ${checker} has ${actual} states and mutexcheck ${expected}.`);
}

function compareWithSpin(title: string, benchmarks: readonly SpinBenchmark[], directory: string): void {
  const threads = availableParallelism();
  const printRow = startTable(
    title,
    "Model",
    "States",
    "SPIN",
    "1 thread",
    "Speed",
    `${threads} threads`,
    "Speed",
    "Memory",
  );
  const ratios = benchmarks.map((benchmark) => {
    const spinRun = timeSpin(
      { ...benchmark, compile: ["-DSAFETY", "-DNOCOMP", "-DNOFAIR", ...(benchmark.compile ?? [])] },
      directory,
    );
    const mutexcheckRuns = [1, threads].map((threadCount) =>
      timeModelCheck(`${benchmark.model}.mjs`, "-n", String(benchmark.n), "--threads", String(threadCount)),
    );
    for (const { states } of mutexcheckRuns)
      assertSameStateCount("SPIN", benchmark.model, /(\d+) states, stored/.exec(spinRun.output)?.[1], states);
    const speeds = mutexcheckRuns.map((run) => spinRun.seconds / run.seconds);
    const memoryRatio = mutexcheckRuns[1].megabytes / spinRun.megabytes;
    const cells = mutexcheckRuns.flatMap((run, i) => [formatCost(run), formatRatio(speeds[i])]);
    printRow(
      `${benchmark.model}, n=${benchmark.n}`,
      formatInteger(mutexcheckRuns[0].states),
      formatCost(spinRun),
      ...cells,
      formatRatio(memoryRatio),
    );
    return [...speeds, memoryRatio];
  });
  const formatGeometricMean = (columnIndex: number): string =>
    formatRatio(ratios.reduce((product, row) => product * row[columnIndex], 1) ** (1 / ratios.length));
  printRow("Geometric mean", "", "", "", formatGeometricMean(0), "", formatGeometricMean(1), formatGeometricMean(2));
}

export function benchmarkSafety(directory: string): void {
  compareWithSpin("Safety, compared with SPIN", SAFETY_BENCHMARKS, directory);
}

export function benchmarkFurtherModels(directory: string): void {
  compareWithSpin("Further models, compared with SPIN", FURTHER_BENCHMARKS, directory);
}

/** SPIN needs a run for each user. Where all users run the same code, it runs for one, and that time is multiplied by n. */
const LOCKOUT_BENCHMARKS: (SpinBenchmark & { isSymmetric?: boolean })[] = [
  { model: "filter", n: 4, compile: ["-DNFAIR=3"], pan: ["-a", "-f", "-w21", "-m300000"] },
  { model: "mcs", n: 6, compile: ["-DNFAIR=3"], pan: ["-a", "-f", "-w26", "-m20000000"], isSymmetric: true },
];

export function benchmarkLockout(directory: string): void {
  const threadCounts = [1, availableParallelism()];
  const printRow = startTable(
    "Lockout-freedom of all users",
    "Model",
    "States",
    "SPIN, n runs",
    ...threadCounts.flatMap((count) => [`${count} thread${count > 1 ? "s" : ""}`, "Speed"]),
  );
  for (const benchmark of LOCKOUT_BENCHMARKS) {
    const { model, n, isSymmetric } = benchmark;
    const spinRuns = Array.from({ length: isSymmetric ? 1 : n }, (_, user) =>
      timeSpin({ ...benchmark, define: [`-DLIVE=${user}`] }, directory),
    );
    const seconds = (spinRuns.reduce((sum, run) => sum + run.seconds, 0) * n) / spinRuns.length;
    const runs = threadCounts.map((count) =>
      timeModelCheck(`${model}.mjs`, "-n", String(n), "--set", "live=true", "--threads", String(count)),
    );
    printRow(
      `${model}, n=${n}`,
      formatInteger(runs[0].states),
      formatSeconds({ seconds }),
      ...runs.flatMap((run) => [formatCost(run), formatRatio(seconds / run.seconds)]),
    );
  }
}

export function benchmarkRumur(directory: string): void {
  timeProcess("rumur", ["--output", "verifier.c", getModelPath("filter.m")], directory);
  timeProcess("gcc", ["-std=c11", "-O3", "-march=native", "-o", "verifier", "verifier.c", "-lpthread"], directory);
  const rumurRun = timeProcess("./verifier", [], directory);
  const mutexcheckRun = timeModelCheck("filter.mjs", "-n", "5");
  assertSameStateCount(
    "Rumur",
    "filter",
    /(\d+) states, \d+ rules fired/.exec(rumurRun.output)?.[1],
    mutexcheckRun.states,
  );
  const printRow = startTable(
    "Compared with Rumur, both on all cores",
    "Model",
    "Rumur",
    "mutexcheck",
    "Speed",
    "Memory",
  );
  printRow(
    "filter, n=5",
    formatCost(rumurRun),
    formatCost(mutexcheckRun),
    formatRatio(rumurRun.seconds / mutexcheckRun.seconds),
    formatRatio(mutexcheckRun.megabytes / rumurRun.megabytes),
  );
}
