// The queue lock of Mellor-Crummey and Scott, one shared access per step. The same transition system as mcs.pml.
import { defineModel } from "mutexcheck";

export default defineModel({ name: "mcs", params: { n: 3, live: false } }, (m, { n, live }) => {
  const s = m.shared({
    tail: null,
    node: Array.from({ length: n }, () => ({ next: null, locked: false })),
    criticalCount: 0,
  });
  for (let i = 0; i < n; i++) {
    const process = m.process(`P${i}`, { pc: "idle", other: null });
    const local = process.local;
    const ownNode = s.node[i];
    const defineStep = (pc, effect, until = () => true) =>
      process.action(pc, { when: () => local.pc === pc && until(), effect, fairness: pc === "idle" ? "none" : "weak" });
    const jumpTo = (pc, other = null) => Object.assign(local, { pc, other });
    const enter = () => {
      s.criticalCount++;
      jumpTo("crit");
    };
    defineStep("idle", () => {
      ownNode.next = null;
      jumpTo("swap");
    });
    defineStep("swap", () => {
      const predecessor = s.tail;
      s.tail = i;
      if (predecessor === null) enter();
      else jumpTo("lock", predecessor);
    });
    defineStep("lock", () => {
      ownNode.locked = true;
      local.pc = "link";
    });
    defineStep("link", () => {
      s.node[local.other].next = i;
      jumpTo("spin");
    });
    defineStep("spin", enter, () => !ownNode.locked);
    defineStep("crit", () => {
      s.criticalCount--;
      jumpTo(ownNode.next === null ? "dequeue" : "wake", ownNode.next);
    });
    defineStep("dequeue", () => {
      jumpTo(s.tail === i ? "idle" : "await");
      if (s.tail === i) s.tail = null;
    });
    defineStep(
      "await",
      () => jumpTo("wake", ownNode.next),
      () => ownNode.next !== null,
    );
    defineStep("wake", () => {
      s.node[local.other].locked = false;
      jumpTo("idle");
    });
    if (live)
      m.leadsTo(
        `P${i}-enters`,
        () => local.pc === "swap",
        () => local.pc === "crit",
      );
  }
  m.invariant("mutual-exclusion", () => s.criticalCount <= 1);
});
