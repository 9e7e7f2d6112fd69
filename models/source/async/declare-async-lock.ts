import type { ModelBuilder } from "../../../checker/model/model.js";
import type { User } from "../../../properties/user.js";
import type { LockSource } from "../lock-instance.js";
import type { QueueName } from "../realm/event-loop.js";
import { Timeouts } from "../timeouts.js";
import { AsyncAutomaton } from "./async-automaton.js";
import type { Readiness } from "./async-execution.js";

const QUEUES_BY_ACTION: Record<string, readonly QueueName[]> = {
  microtask: ["ticks", "microtasks"],
  immediate: ["immediates"],
  "wake-up": ["wakeUps"],
};
const MAX_LISTED_CHANGES = 4;

/** Lists the variables of the lock that differ, without the plumbing of promises. */
function formatChanges(before: ReadonlyMap<string, unknown>, after: ReadonlyMap<string, unknown>): string[] {
  const changes = [...after].filter(
    ([path, value]) => !path.includes("?") && before.has(path) && !Object.is(before.get(path), value),
  );
  return changes
    .filter(([path]) => /^lock\b|^Date/.test(path) || !/[.[]/.test(path))
    .slice(0, MAX_LISTED_CHANGES)
    .map(([path, value]) => `${path} = ${typeof value === "string" ? JSON.stringify(value) : String(value)}`);
}

/** Returns the function that declares an async lock. Every build shares one automaton, so its states have one name. */
export function createAsyncDeclarer(source: LockSource): (m: ModelBuilder, users: readonly User[]) => void {
  let sharedAutomaton: AsyncAutomaton | undefined;

  return (m, users) => {
    const maxBacklog = m.param("backlog", {
      default: users.length + 2,
      min: 1,
      whole: true,
      describe: "how many callbacks of process.nextTick, or of setImmediate, may be queued",
    });
    const automaton = (sharedAutomaton ??= new AsyncAutomaton(source, maxBacklog));
    const initialState = automaton.getTransition(automaton.root, "start").target;
    // Guards read only `readiness`, which has few values, so they are not evaluated again for each heap.
    const eventLoop = m.shared(
      { heap: initialState.name, readiness: initialState.label.readinessText },
      { name: "eventLoop", quiet: true },
    );
    const getReadiness = (): Readiness => automaton.readinessByText.get(eventLoop.readiness)!;
    const timeouts = new Timeouts(
      m,
      users,
      () => getReadiness().jobs.length === 0 && !users.some((user) => user.isIn("C")),
    );
    // Users that keep the microtask queue busy can postpone the other queues forever.
    m.bound("backlog", () => getReadiness().backlog <= maxBacklog);
    m.declareEvent("run", { describesQuietChanges: true });

    const consume = (input: string, cause?: string): void => {
      const state = automaton.getState(eventLoop.heap);
      const { target, output } = automaton.getTransition(state, input);
      eventLoop.heap = target.name;
      eventLoop.readiness = target.label.readinessText;
      if (m.isRecording()) {
        const { location } = output;
        const changes = formatChanges(
          automaton.listVariables(state).variables,
          automaton.listVariables(target).variables,
        );
        const text = [cause ?? [], changes].flat().join(", ");
        m.emit({ type: "run", ...(text && { text }), ...(location && { source: location }) });
      } else m.emit({ type: "run" });
      for (const { type, user: index } of output.events)
        if (type === "doorway") m.emit({ type, process: users[index].name });
        else if (type === "released") users[index].moveTo("R");
        else timeouts.endAttempt(users[index], type === "granted");
    };
    const selectOne = <T>(values: T[], label: (value: T) => string): T =>
      values.length === 1 ? values[0] : m.choose(values, { label });

    for (const user of users) {
      const { process, index } = user;
      user.try({ effect: () => consume(`acquire ${index}`) });
      user.exit({ effect: () => consume(`release ${index}`) });
      for (const [name, queueNames] of Object.entries(QUEUES_BY_ACTION)) {
        const getJobs = () =>
          getReadiness().jobs.filter(({ owner, input }) => owner === index && queueNames.includes(input));
        process.action(name, {
          // Another user's microtasks disable a task only for a while.
          fairness: name === "microtask" ? "weak" : "strong",
          mayNeverFire: true,
          when: () => getJobs().length > 0,
          effect: () => consume(selectOne(getJobs(), ({ input }) => input).input),
        });
      }
      const getTimers = () => getReadiness().timers.filter(({ owner }) => owner === index);
      timeouts.declareTimerActions(
        process,
        () => getTimers().length > 0,
        () => {
          const { input, delay } = selectOne(getTimers(), (timer) => `${timer.delay} ms`);
          consume(input, `a timer of ${delay} ms fires`);
        },
      );
    }
    timeouts.declareEarlyAction(
      users[0].process,
      "clock-jump",
      () => getReadiness().readsClock,
      () => consume("clock", "every deadline passes"),
    );
  };
}
