import type { Process } from "../../../../checker/model/model.js";
import { isRelease } from "../memory-order.js";
import type { MemoryPort } from "../memory-port.js";
import type { MemoryModel, MemoryModelContext } from "./memory-model.js";
import { createStoreBuffer } from "./store-buffer.js";
import type { BufferedWrite } from "./write-merger.js";

/** Returns the index of the first write that a barrier delays, or the length of `buffer`. */
const findBarrierEnd = (buffer: readonly BufferedWrite[]): number =>
  buffer.findIndex((write) => write.length > 2) + 1 || buffer.length;

function createPsoPort(context: MemoryModelContext, process: Process): MemoryPort {
  const { m } = context;
  const { local, port } = createStoreBuffer(context, process, {
    selectWrite(buffer) {
      const names = buffer.slice(0, findBarrierEnd(buffer)).map(([name]) => name);
      // Each register is a fairness task, so that writes of one register cannot delay another forever.
      return names.indexOf(m.choose(new Set(names), { task: (name) => name }));
    },
    removeWrite(buffer, index) {
      const [write] = buffer.splice(index, 1);
      if (write.length > 2 && index > 0) setBarrier(index - 1);
    },
  });
  function setBarrier(index: number): void {
    const [name, value] = local.buffer[index];
    local.buffer[index] = [name, value, true];
  }
  const orderWrites = (): void => {
    if (local.buffer.length > 0) setBarrier(local.buffer.length - 1);
  };
  return {
    ...port,
    write(register, value, details, order = "relaxed") {
      if (isRelease(order)) orderWrites();
      port.write(register, value, details);
    },
    orderWrites,
    awaitUpdate(register, order) {
      const isDelayed = (write: BufferedWrite): boolean =>
        isRelease(order) || write.length > 2 || write[0] === register.name;
      if (local.buffer.some(isDelayed)) m.choose([]);
    },
  };
}

/**
 * Partial store order, as on SPARC: each process has a FIFO store buffer for each register. A release puts a
 * store-store barrier before its write, which delays no read.
 */
export const psoMemory: MemoryModel<"pso"> = {
  name: "pso",
  usesFences: true,
  createSystem: (context) => ({ createPort: (process) => createPsoPort(context, process) }),
};
