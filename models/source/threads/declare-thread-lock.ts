import { Mistake, ModelError } from "../../../checker/errors.js";
import type { ModelBuilder } from "../../../checker/model/model.js";
import type { Primitive } from "../../../checker/model/values.js";
import { ExecutionContext } from "../../../checker/runtime/execution-context.js";
import type { User } from "../../../properties/user.js";
import { atomic, load, readModifyWrite, store } from "../../parts/memory/instructions.js";
import { getMemory, memory } from "../../parts/memory/memory.js";
import { Thread } from "../../parts/memory/thread.js";
import { WaitQueues } from "../../parts/memory/wait-queues.js";
import { LockInstance, type LockSource } from "../lock-instance.js";
import { Timeouts } from "../timeouts.js";
import { CLOCK_JUMP, type Operation, type ThreadLabel } from "./operation.js";
import { formatRegisterPath, SharedLayout } from "./shared-layout.js";
import { ThreadAutomaton } from "./thread-automaton.js";
import { ThreadExecution } from "./thread-execution.js";

type Registers = Record<string | number, Primitive>;

function createLayout(source: LockSource): SharedLayout {
  // Nothing is shared yet, so `Atomics` can operate directly.
  const instance = new LockInstance(source, {});
  return instance.realm.run(() => {
    instance.evaluate();
    return new SharedLayout(instance.realm, instance.callMethod("shared"));
  });
}

/** Performs an operation on memory, with the instructions that `program` uses. */
function accessMemory(shared: object, queues: WaitQueues, user: User, operation: Operation): Primitive {
  if (!("path" in operation)) return null;
  const { path } = operation;
  const holder = path.slice(0, -1).reduce((group, key) => (group as Record<string, object>)[key], shared) as Registers;
  const key = path.at(-1)!;
  switch (operation.kind) {
    case "read":
      return load(holder, key, operation.isAtomic ? "seq_cst" : "relaxed");
    case "write":
      store(holder, key, operation.value, operation.isAtomic ? "seq_cst" : "relaxed");
      return null;
    case "update": {
      const { expected, computeValue } = operation;
      return readModifyWrite("Atomics", holder, key, "seq_cst", {
        computeValue: (oldValue) => computeValue(oldValue as Primitive),
        ...(expected !== undefined && { shouldWrite: (oldValue) => oldValue === expected, onFailure: "returns-value" }),
      });
    }
    case "wait":
      return atomic(() => holder[key] === operation.expected && queues.enqueue(user.index, formatRegisterPath(path)));
    case "notify":
      return atomic(() => queues.notify(formatRegisterPath(path), operation.count));
  }
}

/** Returns the function that declares a lock for threads. Every build shares one automaton, so its states have one name. */
export function createThreadDeclarer(source: LockSource): (m: ModelBuilder, users: readonly User[]) => void {
  const userCount = source.params.n as number;
  const layout = createLayout(source);
  // This run creates the views of `attach`, which decide the element sizes.
  for (let index = 0; index < userCount; index++)
    new ThreadExecution(source, layout, [index], { usesThreadId: true }).run(() => {});
  const variables = layout.seal();
  const automaton = new ThreadAutomaton(source, layout);

  return (m, users) => {
    const shared = memory(m, variables);
    const sharedMemory = getMemory(m);
    const queues = new WaitQueues(
      m,
      users.map(({ process }) => process),
    );
    const threads = users.map(
      ({ process, index }) =>
        new Thread(sharedMemory, process, {}, automaton.getTransition(automaton.root, index).target.name),
    );
    const getLabel = (index: number): ThreadLabel => automaton.getState(threads[index].programCounter).label;
    const canStep = users.map(({ index }) =>
      m.observe(() => {
        const { operation } = getLabel(index);
        return operation.kind === "sleep" ? operation.isWaiting && !queues.isWaiting(index) : "path" in operation;
      }),
    );
    const timeouts = new Timeouts(
      m,
      users,
      () => users.every((user) => !user.isIn("C") && !canStep[user.index]()) && !sharedMemory.hasPendingWrites(),
    );

    for (const user of users) {
      const { process, index } = user;
      const thread = threads[index];
      const consume = (input: Primitive): void => {
        const { target, output } = automaton.getTransition(automaton.getState(thread.programCounter), input);
        thread.goTo(target.name);
        for (const type of output)
          if (type === "doorway") m.emit({ type, process: user.name });
          else if (type === "released") user.moveTo("R");
          else timeouts.endAttempt(user, type === "granted");
      };
      /** Attributes the events and errors of `effect` to the thread's line. */
      const runAtLine = (effect: (operation: Operation) => void) => (): void => {
        const { operation, location } = getLabel(index);
        const context = ExecutionContext.current!;
        context.sourceLine = location;
        try {
          effect(operation);
        } catch (error) {
          throw error instanceof Mistake ? new ModelError(`The lock ${error.message}`, context.sourceLine) : error;
        } finally {
          context.sourceLine = undefined;
        }
      };

      user.try({ when: () => getLabel(index).operation.kind === "remainder", effect: () => consume(null) });
      process.action("run", {
        when: canStep[index],
        effect: runAtLine((operation) => {
          if (operation.kind === "sleep") {
            queues.emitWakeUp("wakes up");
            return consume("ok");
          }
          let result: Primitive = null;
          const code = (): void => void (result = accessMemory(shared, queues, user, operation));
          // Under some memory models an access takes several steps.
          if (thread.advance({ code, getNext: () => "" }) !== undefined) consume(result);
        }),
      });
      user.exit({ effect: () => consume(null) });

      const listTimeouts = (): Primitive[] => {
        const { operation } = getLabel(index);
        if (operation.kind !== "sleep") return [];
        const canTimeOut = operation.hasTimeout && (!operation.isWaiting || queues.isWaiting(index));
        return [...(canTimeOut ? ["timed-out"] : []), ...operation.timers];
      };
      const fireTimer = runAtLine(() => {
        const inputs = listTimeouts();
        const input = inputs.length === 1 ? inputs[0] : m.choose(inputs);
        if (input === "timed-out") queues.dequeue(index);
        queues.emitWakeUp("times out");
        consume(input);
      });
      timeouts.declareTimerActions(process, () => listTimeouts().length > 0, fireTimer);
      timeouts.declareEarlyAction(
        process,
        "clock-jump",
        () => getLabel(index).readsClock && !thread.isSuspended,
        () => consume(CLOCK_JUMP),
      );
    }
  };
}
