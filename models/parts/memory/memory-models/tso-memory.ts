import type { MemoryModel } from "./memory-model.js";
import { createStoreBuffer } from "./store-buffer.js";

/**
 * Total store order, as on x86: a write enters the FIFO store buffer of its process, and is visible only to that
 * process until it is flushed.
 */
export const tsoMemory: MemoryModel<"tso"> = {
  name: "tso",
  usesFences: true,
  createSystem: (context) => ({
    createPort: (process) =>
      createStoreBuffer(context, process, { selectWrite: () => 0, removeWrite: (buffer) => void buffer.shift() }).port,
  }),
};
