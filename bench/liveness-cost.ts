import { formatInteger } from "../reports/format.js";
import { check, list } from "../index.js";
import { getSizeDependentParams } from "./largest-size.js";
import { type CheckRun, formatRatio, formatSeconds, startTable, timeModelCheck } from "./timing.js";

const MAX_STATES = 3_000_000;
/** Start-up dominates a smaller search. */
const MIN_STATES = 100_000;

function getSizeArguments(model: string, n: number): string[] {
  const settings = Object.entries(getSizeDependentParams(model, n)).map(([name, value]) => `--set=${name}=${value}`);
  return ["-n", String(n), ...settings];
}

/** The check of exclusion at the largest n that has at most `MAX_STATES` states, as far as their growth predicts. */
function findLargestRun(model: string, firstSize: number): { n: number; run: CheckRun } | undefined {
  let largest;
  for (let n = firstSize, growth = 1; (largest?.run.states ?? 0) * growth <= MAX_STATES; n++) {
    const run = timeModelCheck(
      model,
      ...getSizeArguments(model, n),
      "--property=exclusion",
      `--max-states=${MAX_STATES}`,
    );
    if (run.states >= MAX_STATES) break;
    growth = largest ? run.states / largest.run.states : 1;
    largest = { n, run };
  }
  return largest;
}

export async function benchmarkLivenessCost(): Promise<void> {
  const printRow = startTable(
    "All default properties, compared with exclusion alone",
    "Model",
    "States",
    "Exclusion",
    "All",
    "Ratio",
  );
  for (const { name, params } of await list()) {
    const size = params.n;
    if (!size || !(await check(name)).results.some(({ property }) => property === "exclusion")) continue;
    const largest = findLargestRun(name, Number(size.default));
    if (!largest || largest.run.states < MIN_STATES) continue;
    const { n, run } = largest;
    const fullRun = timeModelCheck(name, ...getSizeArguments(name, n));
    printRow(
      `${name}, n=${n}`,
      formatInteger(run.states),
      formatSeconds(run),
      formatSeconds(fullRun),
      formatRatio(fullRun.seconds / run.seconds),
    );
  }
}
