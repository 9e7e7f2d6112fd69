import { checkModel, type CheckOptions } from "../../checker/check.js";
import { UsageError } from "../../checker/errors.js";
import { buildSystem } from "../../checker/model/build.js";
import { createInstance } from "../../checker/model/instance.js";
import type { Model } from "../../checker/model/model.js";
import { buildWithinLimits } from "../../checker/runtime/coroutine.js";
import { createRunRecord } from "../../checker/run-record.js";
import { HAPPENS_BEFORE } from "../../models/parts/memory/memory-models/c11/happens-before.js";
import { c11Memory } from "../../models/parts/memory/memory-models/c11-memory.js";
import { psoMemory } from "../../models/parts/memory/memory-models/pso-memory.js";
import {
  DEFAULT_MEMORY_MODEL,
  findMemoryModel,
  MEMORY_MODELS,
} from "../../models/parts/memory/memory-models/registry.js";
import { inferFences } from "./infer-fences.js";
import { inferOrderings } from "./infer-orderings.js";
import { findRedundantFences } from "./redundant-fences.js";
import type { FencesResult } from "./result.js";
import { compareSites } from "./site-table.js";
import { summarizeCheck, VariantChecker } from "./variant-checker.js";

/** The properties of a lock that observe no program counter and no local. */
const REGION_PROPERTIES = new Set([
  "well-formedness",
  "exclusion",
  "progress",
  "exit-progress",
  "lockout-freedom",
  "exit-lockout-freedom",
  "deadlock-freedom",
]);

export interface FencesOptions extends Omit<CheckOptions, "also"> {
  /** Seconds for the whole search. Default: no limit. */
  timeout?: number;
  /** Called before each variant of the model is checked. */
  onCheck?: (checkCount: number) => void;
}

/** Finds the fences, or under c11 the orderings, that a model needs under the memory model in `options.params`. */
export async function findFences(model: Model, options: FencesOptions = {}): Promise<FencesResult> {
  const { onCheck, ...checkOptions } = options;
  const startTime = performance.now();
  const instance = createInstance(model, options, options);
  const memoryModel = findMemoryModel(instance.params.memory);
  const system = buildWithinLimits(instance, () => buildSystem(instance));
  if (!memoryModel?.usesFences) {
    const names = MEMORY_MODELS.filter(({ usesFences }) => usesFences).map(({ name }) => name);
    throw new UsageError(`fences requires a memory model that reorders accesses. Add --set memory=${names.join("|")}.`);
  }
  // A fence only removes executions, so it cannot make a state reachable.
  const selectedNames = system.properties.filter(({ kind }) => kind !== "reachable").map(({ name }) => name);
  if (selectedNames.length === 0) throw new UsageError("fences requires a property that an execution can violate.");
  const { fences: _, ...params } = createRunRecord(instance, system, []).params;
  const warnings = [...system.warnings];
  const isLock = system.annotations.users !== undefined;
  if (isLock && memoryModel === c11Memory && !selectedNames.includes(HAPPENS_BEFORE))
    warnings.push(
      `The orderings are inferred without ${HAPPENS_BEFORE}, so the data that the lock protects may still have a race.`,
    );
  if (isLock && memoryModel === psoMemory)
    warnings.push(
      "The fences order only the accesses that the model makes. Under pso, a write of other protected data can reach " +
        "memory after the unlock, unless a release store or a fence orders the two.",
    );
  const header = { version: 1, command: "fences", model: model.name, params, warnings } as const;
  const emptyResult = { fences: [], relaxedAccesses: [], declaredFences: [], checkCount: 0 };

  const atomicParams = { ...options.params, memory: DEFAULT_MEMORY_MODEL.name, history: undefined };
  const atomicNames = selectedNames.filter((name) => name !== HAPPENS_BEFORE);
  const baseline =
    atomicNames.length > 0
      ? await checkModel(model, { ...checkOptions, params: atomicParams, properties: atomicNames })
      : undefined;
  const violations = baseline?.results.filter(({ trace }) => trace) ?? [];
  // By default, only liveness that the algorithm never had is given up: a lock without exclusion is not worth fencing.
  const skippedProperties = options.properties
    ? []
    : violations.filter(({ kind }) => kind === "leadsTo").map(({ property }) => property);
  const properties = selectedNames.filter((name) => !skippedProperties.includes(name));
  const results = violations.filter(({ property }) => !skippedProperties.includes(property));
  if (baseline && results.length > 0) {
    const { counterexample } = summarizeCheck({ ...baseline, results });
    const explanation = `${counterexample!.results[0].property} is violated on atomic memory too.`;
    return {
      ...header,
      properties,
      skippedProperties,
      verdict: "violated",
      explanation,
      ...emptyResult,
      counterexample,
    };
  }

  const timeout = options.timeout && Math.max(0.1, options.timeout - (performance.now() - startTime) / 1000);
  const variantOptions = { ...checkOptions, params: { ...options.params, fences: true }, properties, timeout };
  const checker = new VariantChecker(model, variantOptions, onCheck);
  const observesOnlyRegions = isLock && REGION_PROPERTIES.isSupersetOf(new Set(properties));
  const {
    fences,
    relaxedAccesses = [],
    ...inference
  } = await (memoryModel === c11Memory ? inferOrderings(checker) : inferFences(checker, observesOnlyRegions));
  const { declaredFences, declaredVerdict } = await findRedundantFences(checker);
  return {
    ...header,
    properties,
    skippedProperties,
    ...inference,
    fences: fences.toSorted(compareSites),
    relaxedAccesses: relaxedAccesses.toSorted(compareSites),
    declaredFences: declaredFences.toSorted(compareSites),
    declaredVerdict,
    checkCount: checker.checkCount,
  };
}
