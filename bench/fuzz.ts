// Measures the detection rate and trace length of `fuzz`. The results are in docs/fuzz.md.
//
//   node dist/bench/fuzz.js [--seeds 20] [--part small|large|strategies]... [--match REGEX] [FILE]...
//
// A FILE is an additional model to compare with `check`, or a .json list of them: [{ "file": PATH, "set": PARAMS }].
import { readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { dirname, resolve } from "node:path";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { catalog } from "../models/catalog.js";
import { STRATEGIES } from "../properties/fuzzer/schedule.js";
import { formatMarkdownTable } from "../reports/escape/markdown.js";
import { formatInteger } from "../reports/format.js";
import { type CampaignResult, type Comparison, type Job, type ModelInstance, runJob } from "./fuzz-jobs.js";

/** Bugs to find at sizes too large for `check`: the model, its params and the violated property. */
const LARGE_FAULTS: [string, ModelInstance["params"], string][] = [
  ["dijkstra", {}, "lockout-freedom"],
  ["burns", {}, "lockout-freedom"],
  ["bakery", { bug: "no-choosing" }, "exclusion"],
  ["dining-philosophers", { bug: "symmetric" }, "progress"],
  ["ricart-agrawala", { network: "duplicating" }, "exclusion"],
  ["circulating-token", { bug: "no-used-state" }, "lockout-freedom"],
];
const [MIN_N, MAX_N] = [8, 30];
const STRATEGY_N = 12;

const formatInstance = ({ model, params }: ModelInstance): string =>
  [model, ...Object.entries(params).map(([name, value]) => `${name}=${value}`)].join(" ");
const formatRatio = (count: number, total: number): string =>
  `${formatInteger(count)} of ${formatInteger(total)} (${((100 * count) / total).toFixed(1)}%)`;
const computeMedian = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Runs `jobs` on one worker thread per core. */
async function runJobs<T>(jobs: Job[]): Promise<T[]> {
  const results: T[] = [];
  const queue = jobs.entries();
  const runWorker = async (): Promise<void> => {
    const worker = new Worker(new URL(import.meta.url));
    for (const [i, job] of queue) {
      worker.postMessage(job);
      [results[i]] = (await once(worker, "message")) as [T];
    }
    await worker.terminate();
  };
  await Promise.all(Array.from({ length: Math.min(jobs.length, availableParallelism()) }, runWorker));
  return results;
}

async function loadInstances(files: string[]): Promise<ModelInstance[]> {
  const instances: ModelInstance[] = [];
  for (const [model, entry] of Object.entries(catalog))
    for (const { set = {}, only, expect = {} } of (await entry.claims()).default.checks)
      instances.push({ model, params: set, properties: only, also: Object.keys(expect) });
  for (const path of files) {
    type ModelReference = { file: string; set?: ModelInstance["params"] };
    const references = path.endsWith(".json")
      ? (JSON.parse(readFileSync(path, "utf8")) as ModelReference[])
      : [{ file: resolve(path) }];
    for (const { file, set = {} } of references) instances.push({ model: resolve(dirname(path), file), params: set });
  }
  return instances;
}

async function benchmarkSmallModels(instances: ModelInstance[], seeds: number[]): Promise<void> {
  const results = await runJobs<Comparison>(instances.map((instance) => ({ kind: "comparison", instance, seeds })));
  const attempts = results.flatMap((result) => result.attempts);
  const ratios = attempts.flatMap(({ ratio }) => ratio ?? []);
  const falseAlarmNames = results.flatMap(({ falseAlarms }, i) =>
    falseAlarms.map((name) => `${formatInstance(instances[i])}: ${name}`),
  );
  const faults = Map.groupBy(attempts, ({ instance, property }) => `${formatInstance(instance)}: ${property}`);
  console.log(
    `${faults.size} violations that check finds in ${instances.length} instances, ${seeds.length} seeds each.`,
  );
  console.log(`Found: ${formatRatio(attempts.filter(({ isFound }) => isFound).length, attempts.length)}`);
  console.log(
    `Safety traces within 1.25 times the shortest: ${formatRatio(ratios.filter((ratio) => ratio <= 1.25).length, ratios.length)}`,
  );
  console.log(
    `False alarms: ${falseAlarmNames.length} on ${results.reduce((sum, { provedCount }) => sum + provedCount, 0)} proved properties`,
    ...falseAlarmNames,
  );
  for (const [name, faultAttempts] of faults) {
    const missCount = faultAttempts.filter(({ isFound }) => !isFound).length;
    const tooLongCount = faultAttempts.filter(({ ratio = 1 }) => ratio > 1.25).length;
    if (missCount + tooLongCount > 0) console.log(`  ${name}: missed ${missCount}, too long ${tooLongCount}`);
  }
}

/**
 * Each seed runs at a different n, for the violated property only. The first also runs at `MAX_N` with all properties.
 */
async function benchmarkLargeModels(faults: typeof LARGE_FAULTS, seeds: number[]): Promise<void> {
  const rows: string[][] = [];
  for (const [model, params, property] of faults) {
    const getSize = (i: number): number => MAX_N - Math.round((i * (MAX_N - MIN_N)) / Math.max(1, seeds.length - 1));
    const [allProperties, ...campaigns] = await runJobs<CampaignResult>([
      { kind: "campaign", instance: { model, params: { ...params, n: MAX_N } }, seed: seeds[0] },
      ...seeds.map((seed, i): Job => ({
        kind: "campaign",
        instance: { model, params: { ...params, n: getSize(i) }, properties: [property] },
        seed,
      })),
    ]);
    rows.push([
      formatInstance({ model, params }),
      property,
      `${campaigns.filter(({ violated }) => violated.length > 0).length} of ${campaigns.length}`,
      formatInteger(computeMedian(campaigns.map(({ steps }) => steps))),
      formatInteger(computeMedian(campaigns.flatMap(({ traceLengths }) => traceLengths))),
      Math.max(...campaigns.map(({ seconds }) => seconds)).toFixed(1),
      `${allProperties.violated.includes(property) ? "found" : "missed"}, ${allProperties.seconds.toFixed(1)} s`,
    ]);
  }
  const headers = [
    "bug",
    "property",
    "found",
    "median steps",
    "median trace",
    "maximum seconds",
    `all properties, n = ${MAX_N}`,
  ];
  console.log(formatMarkdownTable(headers, rows));
}

/** For each strategy: the median step count to find each bug, and how many seeds find it within the budget. */
async function benchmarkStrategies(faults: typeof LARGE_FAULTS, seeds: number[]): Promise<void> {
  const rows: string[][] = [];
  for (const [model, params, property] of faults) {
    const instance = { model, params: { ...params, n: STRATEGY_N }, properties: [property] };
    const campaigns = await runJobs<CampaignResult>(
      STRATEGIES.flatMap((strategy) => seeds.map((seed): Job => ({ kind: "campaign", instance, seed, strategy }))),
    );
    const cells = STRATEGIES.map((_, i) => {
      const successfulCampaigns = campaigns
        .slice(i * seeds.length, (i + 1) * seeds.length)
        .filter(({ violated }) => violated.length > 0);
      const successRateText =
        successfulCampaigns.length < seeds.length ? ` (${successfulCampaigns.length} of ${seeds.length})` : "";
      return successfulCampaigns.length === 0
        ? "none"
        : formatInteger(computeMedian(successfulCampaigns.map(({ steps }) => steps))) + successRateText;
    });
    rows.push([formatInstance({ model, params }), ...cells]);
  }
  console.log(formatMarkdownTable([`n = ${STRATEGY_N}`, ...STRATEGIES], rows));
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      seeds: { type: "string", default: "20" },
      part: { type: "string", multiple: true, default: ["small", "large"] },
      match: { type: "string", default: "" },
    },
  });
  const seeds = Array.from({ length: Number(values.seeds) }, (_, i) => i + 1);
  if (seeds.length === 0) throw new Error("--seeds must be a positive integer.");
  const pattern = new RegExp(values.match);
  const faults = LARGE_FAULTS.filter(([model]) => pattern.test(model));
  const sections: Record<string, () => Promise<void>> = {
    small: async () =>
      benchmarkSmallModels(
        (await loadInstances(positionals)).filter((instance) => pattern.test(formatInstance(instance))),
        seeds,
      ),
    large: () => benchmarkLargeModels(faults, seeds),
    strategies: () => benchmarkStrategies(faults, seeds),
  };
  console.log(`${availableParallelism()} cores of ${cpus()[0].model.trim()}, Node.js ${process.versions.node}`);
  for (const section of values.part) {
    if (!Object.hasOwn(sections, section))
      throw new Error(`--part must be one of ${Object.keys(sections).join(", ")}.`);
    console.log();
    await sections[section]();
  }
}

if (isMainThread) await main();
else parentPort!.on("message", (job: Job) => void runJob(job).then((result) => parentPort!.postMessage(result)));
