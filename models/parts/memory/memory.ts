import { Mistake } from "../../../checker/errors.js";
import type { ModelBuilder, Process } from "../../../checker/model/model.js";
import { type ParamSpec, resolveParam } from "../../../checker/model/params.js";
import { validateKeys } from "../../../checker/model/validation.js";
import type { Primitive } from "../../../checker/model/values.js";
import { ExecutionContext, recordFatalError } from "../../../checker/runtime/execution-context.js";
import { type AccessPolicy, findAccessPolicy, SITE_EVENT } from "./access-policy.js";
import type { AccessReplayer } from "./access-replayer.js";
import { AuxiliaryStateGuard } from "./auxiliary-state-guard.js";
import { createAtomicPort } from "./memory-models/atomic-memory.js";
import type { MemorySystem } from "./memory-models/memory-model.js";
import { DEFAULT_MEMORY_MODEL, findMemoryModel, MEMORY_MODEL_NAMES } from "./memory-models/registry.js";
import { type AccessKind, isRelease, type MemoryOrder } from "./memory-order.js";
import { emitAccessEvent, type MemoryPort, type Update } from "./memory-port.js";
import { RegisterDomains } from "./register-domains.js";
import { createRegisters, type Register, type RegisterAccessor, type Word } from "./registers.js";

const PARAMS = {
  memory: { default: DEFAULT_MEMORY_MODEL.name, choices: MEMORY_MODEL_NAMES, describe: "the memory model" },
  fences: { default: true, describe: "whether fence() has any effect" },
  buffer: { default: 4, min: 1, whole: true, describe: "capacity of each store buffer under tso and pso" },
} as const satisfies Record<string, ParamSpec>;

/** Spread these into a model's `params` to disable fences by default, as textbook pseudocode has none. */
export const memoryParams = { memory: PARAMS.memory, fences: { ...PARAMS.fences, default: false } } as const;

export interface MemoryOptions<T> {
  /** The domain of each variable under `memory=safe`. Default: booleans, or process indices. */
  values?: { readonly [Variable in keyof T]?: readonly Primitive[] };
}

/** The context of the program step that is executing. */
interface ActiveStep {
  readonly process: Process;
  readonly memory: Memory;
  readonly port: MemoryPort;
  readonly replayer: AccessReplayer;
  readonly auxiliaryStateGuard: AuxiliaryStateGuard;
}

function findActiveStep(): ActiveStep | undefined {
  return ExecutionContext.current?.componentState as ActiveStep | undefined;
}

export function getActiveStep(callName: string): ActiveStep {
  const activeStep = findActiveStep();
  if (activeStep) return activeStep;
  throw new Mistake(`calls ${callName} outside the steps of a program. Move the call into program(user, { ... }).`);
}

/**
 * Throws if a program step makes the call `callName` outside `atomic`. A component calls this before it accesses state
 * that is not in memory, so that the error names the call. The steps of `owner` are exempt.
 */
export function validateAtomicCall(callName: string, owner?: Process): void {
  const activeStep = findActiveStep();
  if (!activeStep || activeStep.process.name === owner?.name) return;
  if (activeStep.replayer.isAtomic || activeStep.replayer.isInAccess) return;
  throw recordFatalError(
    `calls ${callName} outside atomic(), where its accesses are not split, so races would be missed. ` +
      "Wrap the call in atomic(() => { ... }).",
  );
}

/** Records on the active step, if any, whether the semaphore operation `description` acquired a permit. */
export function recordAcquireResult(description: string, isAcquired: boolean): void {
  const activeStep = findActiveStep();
  if (isAcquired) activeStep?.replayer.failedAcquires.delete(description);
  else activeStep?.replayer.failedAcquires.add(description);
}

/** The shared variables of a model. It routes each access by a program through the selected memory model. */
export class Memory<T extends object = object> implements RegisterAccessor {
  readonly view: T;
  /** Whether write events carry `unchanged`. Setting it makes each write read the old value. */
  flagsUnchangedWrites = false;
  /** The state object that `view` proxies. */
  private readonly state: T;
  private isBuilt = false;
  private readonly areFencesEnabled: boolean;
  private readonly atomicPort: MemoryPort;
  private readonly domains: RegisterDomains;
  private readonly system: MemorySystem;
  /** `state`, and the shared state of the memory model. */
  private readonly ownStates: readonly object[];
  private readonly ports: MemoryPort[] = [];
  private readonly policy?: AccessPolicy;

  constructor(
    private readonly m: ModelBuilder,
    initial: T,
    { values = {} }: MemoryOptions<T>,
    hasParams = true,
  ) {
    // The model may declare a param of the same name with a less restrictive spec.
    const getParam = (name: keyof typeof PARAMS) =>
      resolveParam(name, PARAMS[name], hasParams ? m.param(name, PARAMS[name]) : undefined);
    const memoryModel = findMemoryModel(getParam("memory"))!;
    const bufferSize = getParam("buffer") as number;
    this.areFencesEnabled = getParam("fences") as boolean;
    this.state = m.shared(initial, { quiet: true });
    m.declareEvent("read", { readsVariable: true });
    const { view, registers } = createRegisters(this.state, this);
    this.view = view;
    this.atomicPort = createAtomicPort(m);
    this.domains = new RegisterDomains(values, Object.keys(initial));
    this.system = memoryModel.createSystem({ m, registers, domains: this.domains, bufferSize });
    this.ownStates = m.sharedState().slice(m.sharedState().indexOf(this.state));
    this.policy = findAccessPolicy(m);
    m.atEnd(() => (this.isBuilt = true));
    m.intercept({
      choice: (operation) => {
        const activeStep = findActiveStep();
        if (!activeStep) return operation();
        const { replayer } = activeStep;
        try {
          return replayer.runChoice(operation);
        } catch (error) {
          // Fairness would force a step that only a spurious value enables, and so exclude real executions.
          if (this.system.isOverApproximating && !replayer.isSuspended && !replayer.isInAccess && !replayer.isAtomic)
            throw recordFatalError("blocks outside atomic(), which the over-approximation does not support.");
          throw error;
        }
      },
      event: () => !findActiveStep()?.replayer.suppressesEvents,
    });
  }

  get processCount(): number {
    return this.domains.processCount;
  }

  /** Whether a write has yet to become visible to some process. */
  hasPendingWrites(): boolean {
    return this.ports.some((port) => port.hasPendingWrites?.());
  }

  /** Creates a port for `process`, and returns the function that runs its step code. */
  connect(process: Process): (replayer: AccessReplayer, code: () => unknown) => unknown {
    const port = this.system.createPort(process);
    this.ports.push(port);
    this.domains.processCount++;
    return (replayer, code) => {
      const systemStates = systemStatesByBuilder.get(this.m);
      const auxiliaryStateGuard = new AuxiliaryStateGuard(
        this.m.sharedState().filter((state) => !this.ownStates.includes(state) && !systemStates?.has(state)),
      );
      const context = ExecutionContext.current!;
      context.componentState = { process, memory: this, port, replayer, auxiliaryStateGuard } satisfies ActiveStep;
      try {
        const result = this.m.confine(
          () => replayer.run(code),
          (owner, variable) => {
            if (owner === process.name || replayer.isInAccess || replayer.isAtomic) return;
            const location = owner === null ? "in m.shared" : `a local of ${owner}`;
            throw recordFatalError(
              `uses ${variable}, which is ${location}, where accesses are not split, so races would be missed. ` +
                "Wrap the access in atomic(() => { ... }) or, if the model itself declares the variable, " +
                "move it to memory(m, { ... }).",
            );
          },
        );
        if (!replayer.isSuspended || !auxiliaryStateGuard.hasChanged()) return result;
        throw new Mistake(
          "changes m.shared state before its last access to memory, so the change would be repeated each time " +
            "the step resumes. Move the change after the last access, or into a separate step.",
        );
      } finally {
        context.componentState = undefined;
      }
    };
  }

  /** Outside a program step, for example in a property, this reads main memory. */
  read(register: Register, order: MemoryOrder = "relaxed"): Word {
    if (!this.isBuilt)
      throw new Mistake(
        `reads ${register.name} while the model is built, which returns only its initial value. Read it inside ` +
          "a step, `() => ...`. If the bounds of a loop are in memory, use `while` with a local variable.",
      );
    const step = findActiveStep();
    if (step?.memory !== this) return register.load();
    return this.applyPolicy(step, "read", register.name, order, (appliedOrder, emitSite) =>
      step.replayer.runAccess(`reads ${register.name}`, () => {
        emitSite?.();
        return this.getPort(step).read(register, appliedOrder);
      }),
    );
  }

  write(register: Register, value: Word, order: MemoryOrder = "relaxed"): void {
    const step = findActiveStep();
    if (step?.memory !== this)
      throw new Mistake(
        `writes ${register.name} outside the steps of a program, which would bypass the memory model. Move the ` +
          "write into program(user, { ... }), or set the initial value in memory(m, { ... }).",
      );
    const { replayer } = step;
    const port = this.getPort(step);
    this.system.validateWrite?.(register, value);
    if (port.beginWrite)
      replayer.runAccess(`begins to write ${register.name}`, () => port.beginWrite!(register, value));
    this.applyPolicy(step, "write", register.name, order, (appliedOrder, emitSite) => {
      replayer.runAccess(`writes ${register.name}`, () => {
        emitSite?.();
        const isUnchanged = this.flagsUnchangedWrites && register.load() === value;
        port.write(register, value, isUnchanged ? { unchanged: true } : {}, appliedOrder);
      });
      // With store buffers, a sequentially consistent store is a store followed by a fence.
      if (appliedOrder === "seq_cst" && !port.fence) this.passFence(step, appliedOrder);
    });
  }

  /** Performs a read-modify-write, and returns the old value. */
  update(step: ActiveStep, register: Register, update: Update, order: MemoryOrder): Word {
    const { replayer } = step;
    const port = this.getPort(step);
    return this.applyPolicy(step, "update", register.name, order, (appliedOrder, emitSite) => {
      if (port.update)
        return replayer.runAccess(`updates ${register.name}`, () => {
          emitSite?.();
          return port.update!(register, update, appliedOrder);
        });
      const enter = (): void => {
        emitSite?.();
        if (port.awaitUpdate) port.awaitUpdate(register, appliedOrder);
        else port.drain?.();
      };
      return replayer.runAtomically(enter, () => {
        const oldValue = this.read(register);
        if (update.shouldWrite(oldValue)) this.write(register, update.computeValue(oldValue));
        return oldValue;
      });
    });
  }

  runFence(step: ActiveStep, order: MemoryOrder = "seq_cst"): void {
    if (this.areFencesEnabled)
      this.applyPolicy(step, "fence", "", order, (appliedOrder) => this.passFence(step, appliedOrder));
  }

  private getPort({ port, replayer }: ActiveStep): MemoryPort {
    return replayer.isAtomic ? (port.atomicPort ?? this.atomicPort) : port;
  }

  /** Runs `access` with the ordering and the surrounding fences that the access policy, if any, assigns to it. */
  private applyPolicy<T>(
    step: ActiveStep,
    kind: AccessKind,
    registerName: string,
    order: MemoryOrder,
    access: (appliedOrder: MemoryOrder, emitSite?: () => void) => T,
  ): T {
    const { m, policy } = this;
    if (!policy || step.replayer.isAtomic) return access(order);
    // Identifying a site is slow. Where the port implements the orderings, they affect only an access that it performs.
    if (!policy.hasFence && step.port.fence && kind !== "fence" && !step.replayer.performsNextAccess)
      return access(order);
    const siteId = policy.identifySite(kind, registerName, order);
    if (policy.hasFence?.(siteId, "before")) this.passFence(step, "seq_cst");
    const emitSite = m.isRecording() ? () => m.emit({ type: SITE_EVENT, siteId }) : undefined;
    const result = access(policy.getOrder(siteId, order), emitSite);
    if (policy.hasFence?.(siteId, "after")) this.passFence(step, "seq_cst");
    return result;
  }

  /** A fence is a step only if it has an effect under the memory model. */
  private passFence({ port, replayer }: ActiveStep, order: MemoryOrder): void {
    if (replayer.isAtomic || order === "relaxed") return;
    const isFull = order === "seq_cst";
    if (!port.fence && !(isFull ? port.drain : isRelease(order) && port.orderWrites)) return;
    replayer.runAccess("calls fence", () => {
      if (port.fence) port.fence(order);
      else if (isFull) port.drain!();
      else port.orderWrites!();
      const text = port.fence || !isFull ? `passes a fence (${order})` : "passes a fence";
      emitAccessEvent(this.m, "fence", text, undefined, null, port.fence ? { order } : {});
    });
  }
}

const memoryByBuilder = new WeakMap<ModelBuilder, Memory>();

/** For each model that has system calls: the `m.shared` state that only they change. */
const systemStatesByBuilder = new WeakMap<ModelBuilder, Set<object>>();

/**
 * Returns `runSystemCall`, for a component that stores its state in `m.shared` and can be called from a program. In a
 * program step, a system call is one access and a fence: `operation` runs once, and its result is logged. Elsewhere it
 * runs `operation` directly.
 */
export function createSystemCallRunner(
  m: ModelBuilder,
  privateStates: readonly object[] = [],
): <T extends Word | void>(description: string, operation: (inProgram: boolean) => T) => T {
  const systemStates = systemStatesByBuilder.getOrInsert(m, new Set());
  for (const state of privateStates) systemStates.add(state);
  return <T extends Word | void>(description: string, operation: (inProgram: boolean) => T): T => {
    const activeStep = findActiveStep();
    if (!activeStep || activeStep.replayer.isInAccess) return operation(activeStep !== undefined);
    const { port, replayer, auxiliaryStateGuard } = activeStep;
    return replayer.runAccess(description, () => {
      port.drain?.();
      return auxiliaryStateGuard.runExempt(() => operation(true));
    }) as T;
  };
}

export function getMemory(m: ModelBuilder): Memory {
  if (!memoryByBuilder.has(m) && systemStatesByBuilder.has(m)) memoryByBuilder.set(m, new Memory(m, {}, {}, false));
  const sharedMemory = memoryByBuilder.get(m);
  if (sharedMemory) return sharedMemory;
  throw new Mistake(
    "has a program, but no memory. Before it, declare the shared variables with `const s = memory(m, { ... })`: " +
      "accesses to m.shared are not split, so races would be missed.",
  );
}

/**
 * Declares shared variables for programs. Each leaf of `initial` is a register, and each read or write of a register is
 * a separate step. Adds the params `memory`, `fences` and `buffer` to the model.
 */
export function memory<T extends object>(m: ModelBuilder, initial: T, options: MemoryOptions<T> = {}): T {
  validateKeys("The third argument of memory", options, ["values"]);
  if (memoryByBuilder.has(m))
    throw new Mistake(
      "calls memory(m, ...) twice, or after a program. Declare all shared variables first, in one call.",
    );
  const sharedMemory = new Memory(m, initial, options);
  memoryByBuilder.set(m, sharedMemory);
  return sharedMemory.view;
}
