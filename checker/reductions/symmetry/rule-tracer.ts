import { ModelError } from "../../errors.js";
import type { Closure } from "../../model/closure-runner.js";
import { AccessTrace } from "../../rules/access-trace.js";
import type { RuleEvaluator } from "../../rules/rule-evaluator.js";
import type { Orbit } from "./entity-table.js";
import { ANSWER, getSourceEntity, getSourceKind, type Source } from "./footprint.js";
import { AsymmetryError } from "./process-group.js";
import type { Symmetry } from "./propose-symmetry.js";

/** Runs rules with an `AccessTrace`, and decides what their footprints include. */
export class RuleTracer {
  runCount = 0;
  /** The observations whose reads count as those of the caller. The answers of the others count in their place. */
  private readonly transparentOrbits = new Set<Orbit>();
  /** By orbit of rules: what its footprints include although the code may not read it. */
  private readonly extras = new Map<Orbit, { cells: Set<number>; observations: Set<number> }>();
  private readonly tracedRules = new Set<number>();

  /** Adds the observations to the rules of `symmetry`. Each is named after the first process whose cell it reads. */
  constructor(
    private readonly rules: RuleEvaluator,
    private readonly symmetry: Symmetry,
  ) {
    const { group, statePermuter, rulePermuter } = symmetry;
    const { cells } = statePermuter;
    const initialState = new Int32Array(rules.cells.length);
    const observationRules = rules.observations.map((closure, index) => {
      const trace = new AccessTrace(
        () => false,
        () => false,
      );
      try {
        rules.tracePredicate(closure, initialState, trace);
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        rules.resetAfterError();
      }
      const cell = trace.cells.values().find((each) => cells.processesByEntity[each].length > 0);
      const owners = cell === undefined ? [] : cells.processesByEntity[cell];
      rulePermuter.rules.add(rulePermuter.firstObservationIndex + index, [
        `observation ${cell === undefined ? "" : cells.orbitByEntity[cell].index}`,
        ...owners.map((process) => ({ process, notation: group.names })),
      ]);
      return rulePermuter.firstObservationIndex + index;
    });
    for (const rule of observationRules)
      if (!rulePermuter.rules.hasAllImages(rule)) this.transparentOrbits.add(this.getOrbit(rule));
  }

  getClosure(rule: number): Closure {
    const { firstEffectIndex: firstEffect, firstObservationIndex: firstObservation } = this.symmetry.rulePermuter;
    if (rule >= firstObservation) return this.rules.observations[rule - firstObservation];
    return (rule < firstEffect ? this.rules.predicates[rule] : this.rules.effects[rule - firstEffect]).closure;
  }

  isOpaque(observationRule: number): boolean {
    return !this.transparentOrbits.has(this.getOrbit(observationRule));
  }

  /** The result is a boolean, the outcomes of an effect, or the answer of an observation. */
  run(rule: number, state: Int32Array): { trace: AccessTrace; result: unknown } {
    const { rules } = this;
    const { firstEffectIndex: firstEffect, firstObservationIndex: firstObservation } = this.symmetry.rulePermuter;
    const isEffect = rule >= firstEffect && rule < firstObservation;
    this.runCount++;
    // The evaluator audits the first run of each rule, and reports a predicate that reads no state.
    if (!this.tracedRules.has(rule) && rule < firstObservation) {
      if (isEffect) rules.evaluateEffect(rule - firstEffect, state);
      else rules.evaluateGuard(rule, state);
      this.tracedRules.add(rule);
    }
    const extra = this.extras.get(this.getOrbit(rule));
    const trace = new AccessTrace(
      (cell) => this.symmetry.statePermuter.renamer.isQueue(cell),
      // In an effect, an observation may see a state that is partly written.
      (index) => !isEffect && firstObservation + index !== rule && this.isOpaque(firstObservation + index),
      extra && [...extra.cells],
      extra && [...extra.observations].filter((each) => this.isOpaque(each)).map((each) => each - firstObservation),
    );
    try {
      const result = isEffect
        ? rules.traceEffect(rule - firstEffect, state, trace)
        : rules.tracePredicate(this.getClosure(rule), state, trace);
      if (!trace.hasInspectedSetProxy) return { trace, result: rule < firstEffect ? Boolean(result) : result };
    } catch (error) {
      if (!(error instanceof ModelError) || !trace.hasSetProxy || error.kind === "non-termination") throw error;
    }
    throw new AsymmetryError(`${this.getClosure(rule).description} may need a Set that is not a proxy`);
  }

  /**
   * Makes the footprints of `rule` cover `sources`, on which an image of one of them depends. That is the case if code
   * scans the processes in order and stops early. Returns false if they are covered already.
   */
  widenFootprints(rule: number, sources: readonly Source[]): boolean {
    const { statePermuter, rulePermuter } = this.symmetry;
    // The cache of a caller is indexed by what an observation reads, so an observation cannot have extra reads.
    if (rule >= rulePermuter.firstObservationIndex) return this.makeTransparent(rule);
    const extra = this.extras.getOrInsert(this.getOrbit(rule), { cells: new Set(), observations: new Set() });
    const missing = sources.filter(
      (source) => !(getSourceKind(source) === ANSWER ? extra.observations : extra.cells).has(getSourceEntity(source)),
    );
    for (const source of missing) {
      const entity = getSourceEntity(source);
      if (getSourceKind(source) === ANSWER)
        for (const each of this.getOrbit(entity).members) extra.observations.add(each);
      else for (const each of statePermuter.cells.orbitByEntity[entity].members) extra.cells.add(each);
    }
    return (
      missing.length > 0 ||
      sources.some((source) => getSourceKind(source) === ANSWER && this.makeTransparent(getSourceEntity(source)))
    );
  }

  private makeTransparent(observationRule: number): boolean {
    const wasOpaque = this.isOpaque(observationRule);
    this.transparentOrbits.add(this.getOrbit(observationRule));
    return wasOpaque;
  }

  private getOrbit(rule: number): Orbit {
    return this.symmetry.rulePermuter.rules.orbitByEntity[rule];
  }
}
