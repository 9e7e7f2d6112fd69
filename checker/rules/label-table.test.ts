import { expect, test } from "vitest";
import { defineModel } from "../model/model.js";
import { compareWithUnreduced } from "../reductions/symmetry/symmetry-engine.fixture.js";

test("a label is not cached by its events if a mark has read a traced queue", async () => {
  const model = defineModel({ name: "queue" }, (m) => {
    const s = m.shared({ queue: [] });
    for (const name of ["P0", "P1", "P2", "P3"]) {
      const { local, action } = m.process(name, { isQueued: false });
      action("enqueue", {
        when: () => !local.isQueued,
        effect: () => ((local.isQueued = true), s.queue.push(name)),
      });
      action("dequeue", {
        when: () => s.queue.at(0) === name,
        effect: () => ((local.isQueued = false), s.queue.shift()),
      });
    }
    m.stepInvariant("short", () => s.queue.length < 4);
  });
  const { findings } = await compareWithUnreduced(model);
  expect([...findings].find(([{ name }]) => name === "short")[1].verdict).toBe("violated");
});
