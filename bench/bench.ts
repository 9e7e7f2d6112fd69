// Usage: npm run bench -- [SECTION...]. Prints Markdown tables; compare timings only within one run.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { formatSuggestion } from "../checker/errors.js";
import {
  benchmarkCacheMisses,
  benchmarkCommands,
  benchmarkFuzzer,
  benchmarkLayers,
  benchmarkScale,
  benchmarkStartUp,
} from "./self-benchmarks.js";
import { benchmarkFurtherModels, benchmarkLockout, benchmarkRumur, benchmarkSafety } from "./compare-checkers.js";
import { benchmarkLargestSizes } from "./compare-sizes.js";
import { benchmarkLivenessCost } from "./liveness-cost.js";
import { benchmarkSourceCode } from "./source-code.js";

const SECTIONS: Record<string, (directory: string) => void | Promise<void>> = {
  safety: benchmarkSafety,
  further: benchmarkFurtherModels,
  sizes: benchmarkLargestSizes,
  lockout: benchmarkLockout,
  liveness: benchmarkLivenessCost,
  rumur: benchmarkRumur,
  layers: benchmarkLayers,
  cliffs: benchmarkCacheMisses,
  "start-up": benchmarkStartUp,
  commands: benchmarkCommands,
  fuzz: benchmarkFuzzer,
  scale: benchmarkScale,
  source: benchmarkSourceCode,
};

const sectionNames = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
for (const name of sectionNames)
  if (!Object.hasOwn(SECTIONS, name))
    throw new Error(`Unknown section "${name}". ${formatSuggestion(name, Object.keys(SECTIONS))}`);

console.log(`${availableParallelism()} cores of ${cpus()[0].model.trim()}, Node.js ${process.versions.node}`);
for (const name of sectionNames) {
  const directory = mkdtempSync(join(tmpdir(), "mutexcheck-bench-"));
  try {
    await SECTIONS[name](directory);
  } finally {
    rmSync(directory, { recursive: true });
  }
}
