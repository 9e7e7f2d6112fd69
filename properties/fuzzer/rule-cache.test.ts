import { expect, test } from "vitest";
import { createInstance } from "../../checker/model/instance.js";
import { RuleEvaluator } from "../../checker/rules/rule-evaluator.js";
import { applyWrites } from "../../checker/rules/rule-set.js";
import { getCompleteSteps } from "../../checker/rules/steps.js";
import { SeededRandom } from "../../checker/runtime/seeded-random.js";
import { defineModel, loadModel } from "../../index.js";
import { encodeStep, Simulator } from "./simulator.js";

const WALK_LENGTH = 600;

/** Two clocks whose guards depend on the exact gap between them, and with `isAnchored` on their distance from zero. */
const createGapModel = (isAnchored) =>
  defineModel({ name: "gaps" }, (m) => {
    const zero = isAnchored ? m.zeroStamp() : m.startStamp();
    const s = m.shared({ clocks: [zero, zero] });
    for (const i of [0, 1]) {
      const process = m.process(`P${i}`);
      process.action("tick", { effect: () => (s.clocks[i] = s.clocks[i].next()) });
      process.action("jump", {
        when: () => s.clocks[i].next().next() === s.clocks[1 - i],
        effect: () => (s.clocks[i] = m.choose([s.clocks[1 - i], s.clocks[1 - i].next().next().next()])),
      });
      if (isAnchored)
        process.action("reset", { when: () => zero.next().before(s.clocks[i]), effect: () => (s.clocks[i] = zero) });
    }
  });

/** Walks randomly, and calls `onState` in each state. */
function walkRandomly(simulator, onState = () => {}) {
  const random = new SeededRandom(1);
  for (let i = 0; i < WALK_LENGTH; i++) {
    onState();
    const action = simulator.enabledActions[random.nextInt(simulator.updateEnabledActions())];
    simulator.tryStep(encodeStep(action, random.nextInt(simulator.getOutcomes(action).length)));
  }
}

test.each([
  ["relative gaps", createGapModel(false), {}],
  ["anchored gaps", createGapModel(true), {}],
  ["ricart-agrawala", "ricart-agrawala", { n: 3, clock: "events", network: "unordered" }],
])("cached steps equal those on concrete timestamps: %s", async (_, source, params) => {
  const rules = new RuleEvaluator(createInstance(await loadModel(source), { params }));
  const simulator = new Simulator(rules);
  walkRandomly(simulator, () => {
    const cachedSuccessors = rules.system.actions.map(({ index }) =>
      simulator.getOutcomes(index).map(({ label, writes }) => {
        const next = rules.state.slice();
        applyWrites(next, writes);
        return `${label}: ${next.join()}`;
      }),
    );
    const expectedSuccessors = rules.system.actions.map((action) =>
      getCompleteSteps(rules, action, rules.state).map(({ label, next }) => `${label}: ${next.join()}`),
    );
    expect(cachedSuccessors).toEqual(expectedSuccessors);
  });
});

test("advancing clocks seldom run model code", () => {
  const instance = createInstance(createGapModel(false), {});
  walkRandomly(new Simulator(new RuleEvaluator(instance)));
  expect(instance.context.closureRunCount).toBeLessThan(WALK_LENGTH / 10);
});
