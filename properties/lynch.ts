import { Mistake } from "../checker/errors.js";
import { allOf, anyOf, atLeast, not, withEquivalent } from "../checker/model/formula.js";
import type { ModelBuilder, Obligation, Predicate, StepInfo, Target } from "../checker/model/model.js";
import { encodeBadSets, type Exclusion, MUTUAL_EXCLUSION } from "./exclusion.js";
import { type AbandonReason, isRegionEvent, type Region, type RegionEvent, type User } from "./user.js";

/** The optional properties that a model may claim, which are then checked by default. `can-enter` is always checked. */
export const CLAIMABLE = [
  "independent-progress",
  "exit-independent-progress",
  "ordering",
  "can-enter",
  "concurrency",
] as const;

export type Claimable = (typeof CLAIMABLE)[number];

const INDEPENDENT_PROPERTIES = ["independent-progress", "exit-independent-progress"] as const;
const VOLUNTARY_REASONS = ["failure", "cancellation"] as const;
const NEXT_REGION: Record<Region, Region | undefined> = { R: "T", T: "C", C: "E", E: "R", crashed: undefined };

const REGION_NAMES: Record<Region, string> = {
  R: "the remainder region",
  T: "the trying region",
  C: "the critical region",
  E: "the exit region",
  crashed: "the crashed state",
};

const getRegionEvents = ({ events }: StepInfo): RegionEvent[] => events.filter(isRegionEvent);
const isLegalRegionChange = ({ from, to, abandoned }: RegionEvent): boolean =>
  abandoned ? from === "T" : to === NEXT_REGION[from] || to === "crashed";

/** Reduces `criticalUsers`, which contains a bad set, to a minimal one. */
function findMinimalBadSet(criticalUsers: readonly number[], isBad: Exclusion["isBad"]): readonly number[] {
  return criticalUsers.reduceRight((set, user) => {
    const others = set.filter((other) => other !== user);
    return others.length > 0 && isBad(others) ? others : set;
  }, criticalUsers);
}

/** `isBad` may read state that is set only in C, such as a request, so it may throw for users in other regions. */
function isKnownBad(candidates: readonly User[], isBad: Exclusion["isBad"]): boolean {
  try {
    return isBad(candidates.map(({ index }) => index));
  } catch {
    return false;
  }
}

/** Rejects steps that would hide a violation. `isExitUnfair` is whether a checked property lets users stay in C. */
function validateRegionSteps(
  m: ModelBuilder,
  exitTasks: ReadonlyMap<string, ReadonlySet<string>>,
  isExitUnfair: boolean,
): void {
  m.mark("regions", (step) => {
    const entered = new Set<string>();
    for (const { process, from, to } of getRegionEvents(step)) {
      if (from === "C" && to === "E") {
        const messagePrefix = `sees action "${step.action}" of ${step.process} take ${process}`;
        if (entered.has(process))
          throw new Mistake(
            `${messagePrefix} into the critical region and out again, so that no state has it there. Make leaving a separate step.`,
          );
        if (isExitUnfair && !exitTasks.get(step.process)?.has(step.task))
          throw new Mistake(
            `${messagePrefix} out of the critical region, but independent progress must assume no fairness for such a step. ` +
              `Declare the step with user.exit(), or write user.exitTasks.add("${step.task}").`,
          );
      }
      if (to === "C") entered.add(process);
    }
    return 0;
  });
}

/** Declares the properties of the mutual exclusion and resource allocation problems, as Lynch states them. */
export function declareProblem(
  m: ModelBuilder,
  users: readonly User[],
  exclusion: Exclusion,
  claims: readonly Claimable[],
): void {
  const { isBad, conflicts } = exclusion;
  const getRegionTests = (region: Region): Predicate[] => users.map((user) => user.regionTests[region]);
  const isAnyUserIn = (region: Region): Predicate => anyOf(getRegionTests(region));
  const getCriticalUsers = (): number[] => users.filter((user) => user.isIn("C")).map(({ index }) => index);
  const entersRegion = (region: Region, user?: User) => (step: StepInfo) =>
    step.events.some(
      (event) =>
        isRegionEvent(event) && event.to === region && !event.abandoned && (!user || event.process === user.name),
    );
  const abandonsAttempt = (step: StepInfo, reasons: readonly AbandonReason[], user?: User): boolean =>
    step.events.some(
      (event) =>
        isRegionEvent(event) &&
        event.abandoned &&
        reasons.includes(event.abandoned) &&
        (!user || event.process === user.name),
    );
  const isAnyUserTrying = isAnyUserIn("T");
  /** An obligation is also satisfied when every user in `region` has crashed. */
  const isEmptyAfterCrash = (region: Region) => allOf([isAnyUserIn("crashed"), not(isAnyUserIn(region))]);
  const createObligations = (createObligation: (user: User) => Omit<Obligation, "subject">): Obligation[] =>
    users.map((user) => ({ subject: user.name, ...createObligation(user) }));
  const isOptional = (name: Claimable): boolean => !claims.includes(name);

  const entryTargets = users.map((user): Target => ({
    when: user.regionTests.C,
    subject: user.name,
    describe: "in the critical region",
  }));
  const hasBadSet = withEquivalent(
    () => isBad(getCriticalUsers()),
    () => encodeBadSets(exclusion, getRegionTests("C")),
  );
  const isContending = users.map(({ regionTests }) => anyOf([regionTests.T, regionTests.C]));
  const conflictTarget: Target = {
    when: withEquivalent(
      () =>
        isKnownBad(users, isBad) ||
        isKnownBad(
          users.filter(({ index }) => isContending[index]()),
          isBad,
        ),
      () => (isKnownBad(users, isBad) ? undefined : encodeBadSets(exclusion, isContending)),
    ),
    describe: "users that conflict",
  };

  m.stepInvariant("well-formedness", (step) => getRegionEvents(step).every(isLegalRegionChange), {
    describe: "each user cycles through remainder, trying, critical, exit",
    explain(step) {
      const { process, from, to } = getRegionEvents(step).find((event) => !isLegalRegionChange(event))!;
      return `${process} goes from ${REGION_NAMES[from]} directly to ${REGION_NAMES[to]}.`;
    },
  });
  m.invariant("exclusion", not(hasBadSet), {
    describe: `no ${exclusion === MUTUAL_EXCLUSION ? "two" : "conflicting"} users are in the critical region at once`,
    premises: [conflictTarget, ...entryTargets],
    explain() {
      const names = findMinimalBadSet(getCriticalUsers(), isBad).map((index) => users[index].name);
      if (names.length === 1) return `${names[0]} is in the critical region, which the exclusion condition forbids.`;
      return `${new Intl.ListFormat("en-GB").format(names)} are in the critical region together.`;
    },
  });

  const tryingObligation = {
    when: allOf([not(isAnyUserIn("C")), isAnyUserIn("T")]),
    eventually: isEmptyAfterCrash("T"),
    orStep: (step: StepInfo) =>
      entersRegion("C")(step) ||
      abandonsAttempt(step, ["cancellation"]) ||
      (abandonsAttempt(step, ["failure"]) && !isAnyUserTrying()),
    explanation: "A user is in the trying region and the critical region is empty, but no user ever enters it.",
  };
  const exitObligation = {
    when: isAnyUserIn("E"),
    eventually: isEmptyAfterCrash("E"),
    orStep: entersRegion("R"),
    explanation: "A user is in the exit region, but no user ever returns to the remainder region.",
  };
  m.leadsToEach("progress", [tryingObligation], {
    describe: "if a user is trying and the critical region is empty, some user enters",
  });
  // A lock may pass through E within one step, so that no state has a user in E.
  m.leadsToEach("exit-progress", [exitObligation], {
    describe: "if a user is exiting, some user reaches the remainder region",
    mayBeVacuous: true,
  });

  const createRegionObligation = (user: User, from: Region, to: Region): Omit<Obligation, "explanation"> => ({
    when: user.regionTests[from],
    eventually: user.regionTests.crashed,
    orStep: (step) => entersRegion(to, user)(step) || (from === "T" && abandonsAttempt(step, VOLUNTARY_REASONS, user)),
  });
  m.leadsToEach(
    "lockout-freedom",
    createObligations((user) => ({
      ...createRegionObligation(user, "T", "C"),
      explanation: `${user.name} starves: it stays in the trying region and never enters the critical region.`,
    })),
    { describe: "every trying user eventually enters the critical region" },
  );
  m.leadsToEach(
    "exit-lockout-freedom",
    createObligations((user) => ({
      ...createRegionObligation(user, "E", "R"),
      explanation: `${user.name} never leaves the exit region.`,
    })),
    { describe: "every exiting user eventually reaches the remainder region", mayBeVacuous: true },
  );

  for (const user of users)
    m.waiter({
      subject: user.name,
      when: anyOf([user.regionTests.T, user.regionTests.E]),
      continues: (step) =>
        entersRegion("C", user)(step) || entersRegion("R", user)(step) || abandonsAttempt(step, ["failure"], user),
    });

  const exitTasks = new Map(users.map((user) => [user.name, user.exitTasks]));
  // The task of a choice is named "task (key)".
  const isExitTask = ({ process, name }: { process: string; name: string }): boolean =>
    [...(exitTasks.get(process) ?? [])].some((task) => name === task || name.startsWith(`${task} (`));
  const isExitUnfair = INDEPENDENT_PROPERTIES.some((name) => m.isChecked(name, { optional: isOptional(name) }));
  validateRegionSteps(m, exitTasks, isExitUnfair);
  const declareIndependentProgress = (name: Claimable, from: Region, to: Region, failureText: string): void =>
    m.leadsToEach(
      name,
      createObligations((user) => {
        const conflictingUsers = users.filter(
          (other) => other !== user && conflicts(user.index, other.index, users.length),
        );
        const isUncontended = allOf(
          conflictingUsers.map(({ regionTests }) => anyOf([regionTests.R, regionTests.crashed])),
        );
        return {
          ...createRegionObligation(user, from, to),
          when: allOf([user.regionTests[from], isUncontended]),
          eventually: anyOf([user.regionTests.crashed, not(isUncontended)]),
          explanation: `${user.name} ${failureText}, although every conflicting user stays in the remainder region.`,
        };
      }),
      {
        describe: `an uncontended user reaches ${REGION_NAMES[to]}, even if others never exit`,
        optional: isOptional(name),
        mayBeVacuous: from === "E",
        unfair: isExitTask,
      },
    );
  declareIndependentProgress("independent-progress", "T", "C", "never enters the critical region");
  declareIndependentProgress("exit-independent-progress", "E", "R", "never leaves the exit region");

  m.reachableEach("can-enter", entryTargets, { describe: "each user can enter the critical region" });
  m.reachable("concurrency", allOf([atLeast(2, getRegionTests("C")), not(hasBadSet)]), {
    describe: "non-conflicting users can be in the critical region at once",
    optional: isOptional("concurrency"),
  });
}
