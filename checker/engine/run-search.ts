import { Interpreter } from "../interpreter.js";
import type { Instance } from "../model/instance.js";
import { RuleEvaluator } from "../rules/rule-evaluator.js";
import { verifyDeterminism } from "../rules/verify-determinism.js";
import { buildWithinLimits, type Coroutine, rethrowWithTrace, runCoroutine } from "../runtime/coroutine.js";
import { ExecutionContext } from "../runtime/execution-context.js";
import { HardLimitError } from "../runtime/resource-monitor.js";
import { runWithRestarts } from "../runtime/restart.js";
import type { EngineOptions, Progress } from "./engine.js";
import type { Search } from "./search.js";

/** Throws if model code that has run wrote where it may not, read a key that no state has, or is nondeterministic. */
export function* auditModelCode(search: Search): Coroutine<void> {
  search.releaseRules?.();
  if (search.limitError) return;
  if (search.cutBy.size === 0) search.rules.verifyKeysExist();
  yield* verifyDeterminism(search.rules);
  search.releaseRules?.();
}

/**
 * Searches a state space, then runs `analyze` on it. Both start again when the engine learns that it must split the
 * state or normalize timestamps differently, so `analyze` may run more than once. Its result has been audited.
 */
export function runSearch<S extends Search, T>(
  instance: Instance,
  { onProgress }: Pick<EngineOptions, "onProgress">,
  createSearch: (rules: RuleEvaluator, interpreter: Interpreter) => S,
  analyze: (search: S) => Coroutine<T>,
): Promise<T> {
  const { context } = instance;
  const { monitor } = context;
  return runWithRestarts(context, async () => {
    const search = buildWithinLimits(instance, () =>
      createSearch(new RuleEvaluator(instance, context.collectionPlans), new Interpreter(instance)),
    );
    const runPhase = async <R>(phase: Progress["phase"], coroutine: Coroutine<R>): Promise<R> => {
      const onSlice = (): void => {
        monitor.poll();
        onProgress?.({ phase, ...search.getProgress(), ...monitor.getUsage() });
      };
      try {
        return await runCoroutine(context, coroutine, onSlice);
      } catch (error) {
        await search.terminateWorkers?.();
        return rethrowWithTrace(context, error, search);
      }
    };
    let result: T | undefined;
    try {
      await runPhase("search", search.run());
      monitor.startGracePeriod(search.limitError !== undefined);
      result = await runPhase("analysis", analyze(search));
      void search.terminateWorkers?.();
      await runCoroutine(context, auditModelCode(search));
      return result;
    } catch (error) {
      if (!(error instanceof HardLimitError)) throw error;
      if (result !== undefined) return result;
      search.limitError ??= error.limit;
      search.isAbandoned = true;
      return runCoroutine(new ExecutionContext(), analyze(search));
    }
  });
}
