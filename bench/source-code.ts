import { formatInteger } from "../reports/format.js";
import { formatSeconds, selectFastest, startTable, timeModelCheck } from "./timing.js";

const getFixturePath = (name: string): string => `../../models/source/published/${name}.fixture.ts`;

const RUNS = [
  ["futex, as a program", "futex", "6"],
  ["futex, as ordinary code", "futex-source.mjs", "6"],
  ["async-mutex", getFixturePath("async-mutex"), "7"],
  ["await-lock", getFixturePath("await-lock"), "7"],
];

export function benchmarkSourceCode(): void {
  const printRow = startTable(
    "Locks as ordinary code",
    "Model",
    "n",
    "States",
    "Time",
    "States per second",
    "CPU time",
    "States per CPU second",
  );
  for (const [name, model, userCount] of RUNS) {
    const run = selectFastest(2, () => timeModelCheck(model, "-n", userCount, "--threads", "1"));
    printRow(
      name,
      userCount,
      formatInteger(run.states),
      ...[run.seconds, run.cpuSeconds].flatMap((seconds) => [
        formatSeconds({ seconds }),
        formatInteger(run.states / seconds),
      ]),
    );
  }
}
