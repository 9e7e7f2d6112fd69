import type { ModelBuilder, Process } from "../../../../../checker/model/model.js";
import { Stamp } from "../../../../../checker/model/stamp.js";
import { isRelease, type MemoryOrder } from "../../memory-order.js";
import { type AccessDetails, emitAccessEvent, type MemoryPort, type Update } from "../../memory-port.js";
import type { Register, Word } from "../../registers.js";
import {
  type Access,
  applyFence,
  applyRead,
  applyWrite,
  getMinPosition,
  moveToLocation,
  observePosition,
} from "./accesses.js";
import type { HistoryStore } from "./history-store.js";
import { joinView } from "./memory-state.js";

/** One way to perform an access. `age` is the number of later messages in the history. */
interface Placement {
  readonly age: number;
  readonly oldValue: Word;
}

/** An access as a read-modify-write. A read never writes, and a write ignores the old value. */
interface Operation extends Update {
  readonly kind: "read" | "write" | "update";
  /** Whether it must access the last write. */
  readonly isLatest?: boolean;
}

const READ: Operation = { kind: "read", shouldWrite: () => false, computeValue: (oldValue) => oldValue };

const createWrite = (value: Word): Operation => ({
  kind: "write",
  shouldWrite: () => true,
  computeValue: () => value,
});

/** A compare-and-swap that fails is only a read. */
const READ_ORDERS = { release: "relaxed", acq_rel: "acquire" } as Partial<Record<MemoryOrder, MemoryOrder>>;

/** Returns the values of a message, including the cursor if it is inside the message's interval of timestamps. */
function expandValues(values: Word[], store: HistoryStore): Word[] {
  const [min, max] = values.length < 2 ? [] : values.slice(-2);
  if (!(min instanceof Stamp && max instanceof Stamp)) return values;
  const { cursor } = store;
  return cursor && min.before(cursor) && cursor.before(max) ? [...values, cursor] : values;
}

/** Lists the placements that the memory model allows, latest first. */
function listPlacements(access: Access, { kind, shouldWrite, onFailure }: Operation, store: HistoryStore): Placement[] {
  return access.state.histories[access.location]
    .slice(getMinPosition(access))
    .reverse()
    .flatMap(({ values, openValues }, age) => {
      if (kind === "write") return openValues.length > 0 ? [{ age, oldValue: null }] : [];
      // An over-approximation may have discarded the values, so it lets every stale comparison fail.
      const isUnknown = onFailure === "returns-false" && age > 0 && store.bound.isOverApproximating;
      const readValues = isUnknown ? [shouldWrite(null) ? 0 : null] : expandValues(values, store);
      return [
        ...readValues.filter((value) => !shouldWrite(value)),
        ...expandValues(openValues, store).filter(shouldWrite),
      ].map((oldValue) => ({ age, oldValue }));
    });
}

/** The port of one thread. It also declares the action that implements fair propagation. */
export class C11Port implements MemoryPort {
  readonly atomicPort: MemoryPort = {
    read: (register) => this.perform(register, "seq_cst", { ...READ, isLatest: true }),
    write: (register, value) => void this.perform(register, "seq_cst", { ...createWrite(value), isLatest: true }),
  };
  /** The locations whose last access by this thread was not at the last write. */
  private readonly local: { staleLocations: number[] };

  constructor(
    private readonly m: ModelBuilder,
    private readonly store: HistoryStore,
    private readonly registers: readonly Register[],
    process: Process,
    readonly threadIndex: number,
  ) {
    this.local = process.own({ staleLocations: [] as number[] }, { quiet: true });
    process.action("propagate", {
      role: "flush",
      when: () => this.hasPendingWrites(),
      effect: () => this.propagate(),
    });
  }

  hasPendingWrites(): boolean {
    return this.local.staleLocations.length > 0;
  }

  read(register: Register, order: MemoryOrder = "relaxed"): Word {
    return this.perform(register, order, READ);
  }

  write(register: Register, value: Word, _details?: AccessDetails, order: MemoryOrder = "relaxed"): void {
    this.perform(register, order, createWrite(value));
  }

  update(register: Register, update: Update, order: MemoryOrder): Word {
    return this.perform(register, order, { ...update, kind: "update" });
  }

  fence(order: MemoryOrder, takesLock = false): void {
    const { store } = this;
    if (store.isSequential) return;
    store.recordFeature("fence");
    if (order === "seq_cst") store.recordFeature("seq_cst");
    const state = store.load();
    const thread = state.threads[this.threadIndex];
    if (takesLock) joinView(thread.current, state.lockView);
    applyFence(thread, order);
    if (takesLock) state.lockView = [...thread.current];
    store.save(state);
  }

  /** An atomic block or a system call takes a global lock, and passes a sequentially consistent fence. */
  drain(): void {
    this.fence("seq_cst", true);
  }

  private propagate(): void {
    const { m, store, registers } = this;
    const getName = (location: number): string => registers[location].name;
    const location = m.choose([...this.local.staleLocations], { label: getName, task: getName });
    this.setStale(location, false);
    if (store.isSequential) return;
    const state = store.load();
    observePosition(state.threads[this.threadIndex], location, state.histories[location].length - 1);
    store.save(state);
    emitAccessEvent(m, "propagate", "catches up with", registers[location], registers[location].load());
  }

  private setStale(location: number, isStale: boolean): void {
    const locations = [...this.local.staleLocations];
    if (locations.includes(location) === isStale) return;
    this.local.staleLocations = isStale
      ? [...locations, location].sort((a, b) => a - b)
      : locations.filter((other) => other !== location);
  }

  /** Performs `operation` at one of its placements, and returns the value that it reads. */
  private perform(register: Register, order: MemoryOrder, operation: Operation): Word {
    const { m, store, threadIndex } = this;
    const { kind, shouldWrite, computeValue, isLatest } = operation;
    const location = this.registers.indexOf(register);
    const state = store.isSequential ? undefined : store.load();
    const access = state && { state, thread: state.threads[threadIndex], location, order };
    if (access) moveToLocation(access.thread, location);
    const placements =
      access && !isLatest ? listPlacements(access, operation, store) : [{ age: 0, oldValue: register.load() }];
    const { age, oldValue } =
      placements.length === 1 ? placements[0] : m.choose(placements, { label: (each) => formatLabel(kind, each) });
    const isWriting = shouldWrite(oldValue);
    const value = isWriting ? computeValue(oldValue) : oldValue;
    const isUnchanged = value === register.load();
    if (isWriting && age === 0) register.store(value);
    this.setStale(location, age > 0);
    if (access) {
      if (!isLatest) store.recordUse(kind, threadIndex, location);
      if (operation.onFailure === "returns-value") store.recordUse("read", threadIndex, location);
      if (isWriting && !isRelease(order)) store.recordUse("relaxedWrite", threadIndex, location);
      if (order === "seq_cst") store.recordFeature("seq_cst");
      const position = state.histories[location].length - 1 - age;
      const isUpdate = isWriting && (kind === "update" || isLatest === true);
      if (kind !== "write" || isUpdate) applyRead(access, position);
      if (isWriting) applyWrite(access, position, value, isUpdate);
      store.save(state);
    }
    if (kind !== "write")
      this.emitAccess("read", register, oldValue, (!isWriting && READ_ORDERS[order]) || order, age, {
        isValueInexact: !isWriting && operation.onFailure === "returns-false",
      });
    if (isWriting) this.emitAccess("write", register, value, order, age, { isUnchanged: isUnchanged || age > 0 });
    return oldValue;
  }

  private emitAccess(
    type: "read" | "write",
    register: Register,
    value: Word,
    order: MemoryOrder,
    age: number,
    { isUnchanged = false, isValueInexact = false },
  ): void {
    emitAccessEvent(this.m, type, `${type}s`, register, value, {
      order,
      note: age === 0 ? order : `${order}, ${type === "read" ? "stale" : "already overwritten"}`,
      ...(age > 0 && { age }),
      ...(age > 0 &&
        this.store.bound.isOverApproximating && { inexactFields: isValueInexact ? ["age", "value"] : ["age"] }),
      ...(isUnchanged && { unchanged: true }),
    });
  }
}

function formatLabel(kind: Operation["kind"], { age }: Placement): string {
  if (age === 0) return "latest";
  return kind === "write" ? `overwritten-${age}` : `stale-${age}`;
}
