import type { Interpreter, Transition } from "../checker/interpreter.js";
import type { ModelBuilder, ModelEvent, SeparateAnalysis, StepInfo } from "../checker/model/model.js";
import { canSkipDoorway, passesDoorway } from "./doorway-skipping.js";
import type { Exclusion } from "./exclusion.js";
import { isRegionEvent, type User } from "./user.js";

const FIRST_COME_FIRST_SERVED = "first-come-first-served";
const BOUNDED_WAITING = "bounded-waiting";

interface OrderEvent extends ModelEvent {
  readonly type: "out-of-order";
  readonly process: string;
  readonly overtaken: string;
  /** The overtaken user has entered without passing a doorway, so its `try` is its doorway. */
  readonly skipsDoorway: boolean;
}

/** Maintains the history variables, and emits `out-of-order` when an entry contradicts the order of arrival. */
function trackArrivals(m: ModelBuilder, users: readonly User[], { conflicts }: Exclusion): void {
  const usersByName = new Map<unknown, User>(users.map((user) => [user.name, user]));
  const history = m.shared(
    {
      phase: users.map(() => "none" as "none" | "doorway" | "waiting"),
      // `precedes[i][j]`: user i was in its current phase when user j began to try.
      precedes: users.map(() => users.map(() => false)),
      // A later arrival that entered while the user was in its doorway.
      overtakenBy: users.map(() => null as string | null),
    },
    { name: "arrivals", quiet: true },
  );
  const setPhase = (i: number, phase: (typeof history.phase)[number]): void => {
    history.phase[i] = phase;
    history.overtakenBy[i] = null;
    for (const { index: j } of users) history.precedes[i][j] = false;
  };
  const emitViolation = (process: string, overtaken: string, skipsDoorway: boolean): void =>
    m.emit({ type: "out-of-order", process, overtaken, skipsDoorway, text: `${process} overtakes ${overtaken}` });
  const recordEntry = ({ index: j, name }: User): void => {
    const overtaker = history.overtakenBy[j];
    if (overtaker !== null) emitViolation(overtaker, name, true);
    for (const { index: i, name: earlierName } of users) {
      if (!history.precedes[i][j]) continue;
      if (history.phase[i] === "waiting") emitViolation(name, earlierName, false);
      else history.overtakenBy[i] ??= name;
    }
  };

  m.onEvent((event) => {
    const user = usersByName.get(event.process);
    if (!user) return;
    const j = user.index;
    if (event.type === "doorway" && history.phase[j] === "doorway") setPhase(j, "waiting");
    if (!isRegionEvent(event)) return;
    if (event.to === "T") {
      setPhase(j, "doorway");
      for (const { index: i } of users)
        if (i !== j && conflicts(i, j, users.length)) history.precedes[i][j] = history.phase[i] !== "none";
    } else if (event.from === "T") {
      if (event.to === "C") recordEntry(user);
      setPhase(j, "none");
      for (const { index: i } of users) history.precedes[i][j] = false;
    }
  });
}

/** A doorway may end in the step that enters C, with its event emitted after the entry. */
const findOrderViolation = ({ events }: StepInfo): OrderEvent | undefined =>
  events
    .filter((event): event is OrderEvent => event.type === "out-of-order")
    .find(({ overtaken, skipsDoorway }) => !skipsDoorway || !passesDoorway({ events }, overtaken));

/** Declares that a user that completes its doorway before a conflicting user begins to try enters before it. */
export function declareFirstComeFirstServed(m: ModelBuilder, users: readonly User[], exclusion: Exclusion): void {
  if (m.isDeclared(FIRST_COME_FIRST_SERVED)) return;
  if (m.isChecked(FIRST_COME_FIRST_SERVED, { optional: true })) trackArrivals(m, users, exclusion);
  m.stepInvariant(FIRST_COME_FIRST_SERVED, (step) => !findOrderViolation(step), {
    optional: true,
    describe: "a user that completes its doorway before another tries enters first",
    explain(step) {
      const { process, overtaken, skipsDoorway } = findOrderViolation(step)!;
      return skipsDoorway
        ? `${process} entered the critical region ahead of ${overtaken}, which began to try earlier and passed no doorway.`
        : `${process} enters the critical region ahead of ${overtaken}, which completed its doorway before ${process} began to try.`;
    },
  });
}

/** Finds a user that waits throughout a loop in which others enter, and that has passed its doorway or can skip it. */
function* findBypassedUser(
  interpreter: Interpreter,
  run: readonly Transition[],
  loopStart: number,
): ReturnType<SeparateAnalysis["validateLoop"]> {
  const getRegionEvents = (steps: readonly Transition[]) => steps.flatMap(({ events }) => events).filter(isRegionEvent);
  const loopEvents = getRegionEvents(run.slice(loopStart));
  if (!loopEvents.some(({ to }) => to === "C")) return { reason: "breaks-nothing" };
  const lastEvents = new Map(getRegionEvents(run).map((event) => [event.process, event]));
  let isUndecided = false;
  for (const [user, event] of lastEvents) {
    if (event.to !== "T" || loopEvents.some(({ process }) => process === user)) continue;
    const wait = run.slice(run.findLastIndex(({ events }) => events.includes(event)));
    const isCounted =
      wait.some((step) => passesDoorway(step, user)) || (yield* canSkipDoorway(interpreter, run.at(-1)!.next, user));
    if (isCounted)
      return `${user} waits throughout a loop in which other users enter the critical region, so its wait has no bound.`;
    isUndecided ||= isCounted === undefined;
  }
  return { reason: isUndecided ? "undecided" : "breaks-nothing" };
}

/** Declares that the measure `bypass` is finite. `decide` computes it. */
export function declareBoundedWaiting(m: ModelBuilder, decide: SeparateAnalysis["decide"]): void {
  if (m.isDeclared(BOUNDED_WAITING)) return;
  m.leadsToEach(BOUNDED_WAITING, [], {
    optional: true,
    describe: "the number of entries by others after a user's doorway has a bound",
    mayBeVacuous: true,
    unfair: () => true,
    analysis: { decide, validateLoop: findBypassedUser },
  });
}
