import type { Process } from "../../../../checker/model/model.js";
import { emitAccessEvent, type MemoryPort } from "../memory-port.js";
import { createAtomicPort } from "./atomic-memory.js";
import type { MemoryModelContext } from "./memory-model.js";
import { findAccessPolicy } from "../access-policy.js";
import { type BufferedWrite, WriteMerger } from "./write-merger.js";

export const STORE_BUFFER_BOUND = "store-buffer";

/** The order in which buffered writes reach memory. */
export interface FlushOrder {
  /** Returns the index of the next write. It runs in the action `flush`. */
  selectWrite(buffer: readonly BufferedWrite[]): number;
  removeWrite(buffer: BufferedWrite[], index: number): void;
}

export interface StoreBuffer {
  /** The live state of the process. `buffer` has the oldest write first. */
  readonly local: { buffer: BufferedWrite[] };
  readonly port: MemoryPort;
}

/** Declares the store buffer of `process`. A bound prunes states in which it holds more than `bufferSize` writes. */
export function createStoreBuffer(
  { m, registers, bufferSize }: MemoryModelContext,
  process: Process,
  { selectWrite, removeWrite }: FlushOrder,
): StoreBuffer {
  const atomicPort = createAtomicPort(m);
  const registerByName = new Map(registers.map((register) => [register.name, register]));
  const local = process.own({ buffer: [] as BufferedWrite[] }, { quiet: true });
  const mergedBufferSize = findAccessPolicy(m)?.mergedBufferSize;
  const merger = mergedBufferSize === undefined ? undefined : new WriteMerger(m, process);
  const capacity = Math.max(bufferSize, mergedBufferSize ?? 0);
  // Blocking the writer on a full buffer would exclude executions without making the verdict `bounded`.
  m.bound(STORE_BUFFER_BOUND, () => local.buffer.length <= capacity);
  process.action("flush", {
    role: "flush",
    when: () => local.buffer.length > 0,
    effect() {
      const index = selectWrite(local.buffer);
      const [name, value] = local.buffer[index];
      if (!merger?.chooseRetention(local.buffer, index)) removeWrite(local.buffer, index);
      const register = registerByName.get(name)!;
      register.store(value);
      emitAccessEvent(m, "flush", "flushes", register, value);
    },
  });
  const port: MemoryPort = {
    read(register) {
      const latestWrite = local.buffer.findLast(([name]) => name === register.name);
      if (!latestWrite) return atomicPort.read(register);
      emitAccessEvent(m, "read", "reads", register, latestWrite[1], { note: "from its buffer", buffered: true });
      return latestWrite[1];
    },
    write(register, value, details) {
      const write: BufferedWrite = [register.name, value];
      if (!merger?.tryMergeWrite(local.buffer, write)) local.buffer.push(write);
      emitAccessEvent(m, "write", "writes", register, value, { ...details, note: "to its buffer", buffered: true });
    },
    hasPendingWrites: () => local.buffer.length > 0,
    drain() {
      if (local.buffer.length > 0) m.choose([]);
    },
  };
  return { local, port };
}
