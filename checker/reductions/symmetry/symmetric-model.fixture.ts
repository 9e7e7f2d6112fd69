import * as fc from "fast-check";
import { defineModel } from "../../model/model.js";

/** Conditions and statements of process `i` that treat all processes alike. `a` is 0 or 1. */
const CONDITIONS = [
  () => true,
  ({ me }, a) => me.pc === a,
  ({ me }, a) => me.pc !== a,
  ({ s }, a) => s.count === a,
  ({ s }) => s.owner === null,
  ({ s, i }, a) => (s.owner === i) === (a === 0),
  ({ s, i }, a) => s.flag[i] === (a === 0),
  ({ s, i }, a) => s.flag.some((flag, j) => flag && j !== i) === (a === 0),
  ({ s }) => s.owner !== null && s.flag[s.owner],
  ({ s, name }, a) => s.queue.includes(name) === (a === 0),
  ({ s, name }, a) => s.queue[a] === name,
  ({ s }, a) => s.queue.length > a,
  ({ s, i }, a) => s.set.has(i) === (a === 0),
  ({ s }, a) => s.set.size > a,
  ({ s, name }) => s.sorted.includes(name),
  ({ s, name }, a) => s.map.get(name) === a,
  ({ s, me, i }) => me.peer !== null && s.link[me.peer][i],
  ({ isActive }, a) => isActive.filter((test) => test()).length > a,
  ({ isActive }, a) => isActive.every((test) => test() === (a === 0)),
  ({ s, i }) => s.log === `writes flag[${i}]`,
];

const STATEMENTS = [
  ({ me }, a) => (me.pc = a),
  ({ me }) => (me.pc = (me.pc + 1) % 2),
  ({ me }) => (me.pc = (me.pc + 1) % 3),
  ({ s }, a) => (s.count = a),
  ({ s, i }) => (s.owner = i),
  ({ s }) => (s.owner = null),
  ({ s, i }, a) => (s.flag[i] = a === 0),
  ({ s }) => s.owner !== null && (s.flag[s.owner] = !s.flag[s.owner]),
  ({ s, name }) => s.queue.includes(name) || s.queue.push(name),
  ({ s }) => s.queue.shift(),
  ({ s }) => s.queue.length > 0 && s.queue.push(s.queue.shift()),
  ({ s, name }) => (s.queue = s.queue.filter((other) => other !== name)),
  ({ s, i }, a) => (a === 0 ? s.set.add(i) : s.set.delete(i)),
  ({ s, name }, a) => (s.sorted = [...s.sorted.filter((other) => other !== name), ...(a === 0 ? [name] : [])].sort()),
  ({ s, name }, a) => (a === 0 ? s.map.set(name, s.count) : s.map.delete(name)),
  ({ s, me }) => (me.peer = s.owner),
  ({ s, me, i }, a) => me.peer !== null && (s.link[i][me.peer] = a === 0),
  ({ s, i }) => (s.log = `writes flag[${i}]`),
  ({ s, m, indices }) => (s.owner = m.choose(indices)),
  ({ s, m, indices }, a) =>
    (s.owner = m.choose(indices, { task: (j) => `P${j}`, fairness: a === 0 ? "weak" : "strong" })),
  ({ s, m }) => (s.queue = [m.choose(s.queue)]),
];

const pick = (options) => fc.tuple(fc.nat(options.length - 1), fc.nat(1));
const condition = pick(CONDITIONS);
const statement = pick(STATEMENTS);

export const symmetricSpecArbitrary = fc.record({
  n: fc.constantFrom(2, 3, 3, 3, 4),
  actions: fc.array(
    fc.record({
      when: condition,
      statements: fc.array(statement, { minLength: 1, maxLength: 3 }),
      fairness: fc.constantFrom("weak", "weak", "strong", "none"),
      /** The action belongs to an auxiliary process. */
      isAuxiliary: fc.constantFrom(false, false, false, true),
    }),
    { minLength: 2, maxLength: 4 },
  ),
  invariant: fc.tuple(condition, condition),
  reachable: fc.tuple(condition, condition),
  obligations: fc.array(fc.tuple(condition, condition, fc.option(fc.nat(3), { freq: 2 })), {
    minLength: 3,
    maxLength: 3,
  }),
  waiter: fc.tuple(condition, fc.nat(1)),
  bound: fc.option(fc.tuple(condition, condition), { freq: 2 }),
  hasAfterStep: fc.boolean(),
});

/** More steps than a walk takes while a symmetry is proposed, so that only the validation can find a deviation. */
const PRELUDE_LENGTH = 50;

/** After a prelude that an execution may skip, one process differs from the others where all of `when` are true. */
export const deviationArbitrary = fc.record({
  process: fc.nat(3),
  when: fc.array(condition, { minLength: 1, maxLength: 2 }),
  kind: fc.constantFrom("guard", "effect", "effect", "goal", "invariant"),
  statement,
});

export function createSymmetricModel(spec, deviation?) {
  const model = defineModel({ name: "random" }, (m) => {
    const indices = [...Array(spec.n).keys()];
    const s = m.shared({
      count: 0,
      owner: null,
      flag: indices.map(() => false),
      link: indices.map(() => indices.map(() => false)),
      queue: [],
      sorted: [],
      set: new Set(),
      map: new Map(),
      log: "",
      /** -1 once the prelude has been skipped. */
      clock: deviation ? 0 : -1,
    });
    const isInPrelude = () => s.clock > 0 && s.clock < PRELUDE_LENGTH;
    m.process("Clock").action("tick", { when: () => s.clock === 0 || isInPrelude(), effect: () => void s.clock++ });
    const processes = indices.map((i) => m.process(`P${i}`, { pc: 0, peer: null }));
    const isActive = processes.map(({ local }) => m.observe(() => local.pc === 1));
    const scopes = processes.map(({ name, local }, i) => ({ m, s, i, name, me: local, indices, isActive }));
    const test = (scope, [index, a]) => CONDITIONS[index](scope, a);
    const run = (scope, [index, a]) => STATEMENTS[index](scope, a);
    const testAll = (scope, conditions) => conditions.every((each) => test(scope, each));
    const deviates = (scope, kind) =>
      deviation?.kind === kind &&
      scope.i === deviation.process % spec.n &&
      s.clock === PRELUDE_LENGTH &&
      testAll(scope, deviation.when);

    for (const scope of scopes) {
      const auxiliary = m.process(`${scope.name}.aux`);
      spec.actions.forEach(({ when, statements, fairness, isAuxiliary }, index) =>
        (isAuxiliary ? auxiliary : processes[scope.i]).action(`a${index}`, {
          fairness,
          when: () => !isInPrelude() && test(scope, when) && !deviates(scope, "guard"),
          effect() {
            if (s.clock === 0) s.clock = -1;
            if (index === 0 && deviates(scope, "effect")) run(scope, deviation.statement);
            for (const each of statements) run(scope, each);
          },
        }),
      );
      const isOwnStep = (index) => (step) => step.process.startsWith(scope.name) && step.action === `a${index}`;
      m.invariant(`${scope.name} is safe`, () => !testAll(scope, spec.invariant) && !deviates(scope, "invariant"));
      m.stepInvariant(`${scope.name} steps safely`, (step) => !isOwnStep(1)(step) || !testAll(scope, spec.reachable));
      const [waits, continuingAction] = spec.waiter;
      if (spec.hasAfterStep) continue;
      m.waiter({
        subject: scope.name,
        when: () => test(scope, waits),
        continues: (step) => isOwnStep(continuingAction)(step) || !test(scope, waits),
      });
    }
    m.reachableEach(
      "reachable",
      scopes.map((scope) => ({ subject: scope.name, when: () => testAll(scope, spec.reachable) })),
    );
    spec.obligations.forEach(([premise, goal, action], index) =>
      m.leadsToEach(
        `response${index}`,
        scopes.map((scope) => ({
          subject: scope.name,
          when: () => test(scope, premise),
          eventually: () => test(scope, goal) && !deviates(scope, "goal"),
          orStep: action === null ? undefined : (step) => step.process === scope.name && step.action === `a${action}`,
        })),
      ),
    );
    if (spec.bound) m.bound("bound", () => scopes.filter((scope) => testAll(scope, spec.bound)).length < spec.n);
    if (spec.hasAfterStep) m.afterStep(() => void (s.queue.length === spec.n && s.queue.shift()));
  });
  // The model captures no mutable variable, so the search for such variables is skipped.
  return { ...model, getModuleVariables: () => [] };
}

const pickFrom = (indices) => fc.tuple(fc.constantFrom(...indices), fc.nat(1));
/** Those that use `pc`, `owner` and `queue`. */
const tokenCondition = pickFrom([0, 1, 4, 5, 9, 10, 11, 16]);
const tokenStatement = pickFrom([0, 1, 4, 5, 8, 9, 10, 18, 19]);

/** Models that move a token among the processes, so that many cycles of representatives permute them. */
export const tokenSpecArbitrary = fc
  .record({
    spec: symmetricSpecArbitrary,
    actions: fc.array(
      fc.record({
        when: tokenCondition,
        statements: fc.array(tokenStatement, { minLength: 1, maxLength: 2 }),
        fairness: fc.constantFrom("weak", "weak", "strong", "strong", "none"),
      }),
      { minLength: 2, maxLength: 3 },
    ),
    obligations: fc.array(fc.tuple(fc.constant([0, 0]), tokenCondition, fc.option(fc.nat(2), { freq: 2 })), {
      minLength: 10,
      maxLength: 10,
    }),
  })
  .map(({ spec, ...parts }) => ({ ...spec, ...parts, bound: null, hasAfterStep: false }));
