import { formatJson, toJson } from "../../../checker/model/json.js";
import type { ModelBuilder } from "../../../checker/model/model.js";
import { captureSourceLocation } from "../../../checker/model/source-location.js";
import { recordFatalError } from "../../../checker/runtime/execution-context.js";
import type { MemoryOrder } from "./memory-order.js";
import type { Register, Word } from "./registers.js";

/** A read-modify-write. */
export interface Update {
  readonly shouldWrite: (oldValue: Word) => boolean;
  readonly computeValue: (oldValue: Word) => Word;
  /** Required if `shouldWrite` can be false: whether the caller then uses the old value, or only the failure. */
  readonly onFailure?: "returns-value" | "returns-false";
}

/** The interface between one process and memory. Each call is one step. An omitted `order` is "relaxed". */
export interface MemoryPort {
  read(register: Register, order?: MemoryOrder): Word;
  /** `details` are added to the write event. */
  write(register: Register, value: Word, details?: AccessDetails, order?: MemoryOrder): void;
  /** The first step of a non-atomic write. `write` is then its last step. */
  beginWrite?(register: Register, value: Word): void;
  /** Orders all earlier accesses before an atomic block or a system call. It blocks the step while writes are buffered. */
  drain?(): void;
  /** Whether an action with the role "flush" is enabled. */
  hasPendingWrites?(): boolean;
  /** Implements every fence. Default: `drain` for "seq_cst", and `orderWrites` for another release. */
  fence?(order: MemoryOrder): void;
  /** A store-store barrier. Defined only if writes can reach memory out of order. */
  orderWrites?(): void;
  /** Performs a read-modify-write, and returns the old value. Default: an atomic block. */
  update?(register: Register, update: Update, order: MemoryOrder): Word;
  /** Blocks the step until the atomic block of a read-modify-write can run. Default: `drain`. */
  awaitUpdate?(register: Register, order: MemoryOrder): void;
  /** The port for the accesses of an atomic block. Default: main memory. */
  readonly atomicPort?: MemoryPort;
}

export const formatWord = (value: Word): string => formatJson(toJson(value));

export interface AccessDetails {
  /** Appended to the event's text. */
  note?: string;
  /** The write goes to, or the read comes from, the store buffer of the process. */
  buffered?: true;
  /** The read overlaps a write of its register. */
  overlapping?: true;
  /** The write stores the value that main memory already holds. */
  unchanged?: true;
  /** The ordering of the access, if the memory model is defined by orderings. */
  order?: MemoryOrder;
  /** The number of writes that follow, in modification order, the write that is read or made. */
  age?: number;
  /** The variable that a process sleeps on or notifies. */
  address?: string;
  /** The names of the processes that a notification wakes, separated by commas. */
  woken?: string;
  /** The fields that an over-approximation does not know. Model code that reads one fails, and so gets no proof. */
  inexactFields?: readonly ("age" | "value")[];
}

/** Marks an event that has inexact fields, so that the checker does not read them to compare it with others. */
const INEXACT_EVENT_PROTOTYPE = Object.freeze({});

/** Emits the event for an access. Its text and source location are computed only while a trace is recorded. */
export function emitAccessEvent(
  m: ModelBuilder,
  type: string,
  verb: string,
  register?: Register,
  value: Word = null,
  { note, inexactFields, ...flags }: AccessDetails = {},
): void {
  const event = register ? { type, variable: register.name, value, ...flags } : { type, ...flags };
  if (!m.isRecording()) {
    if (inexactFields) Object.setPrototypeOf(event, INEXACT_EVENT_PROTOTYPE);
    for (const field of inexactFields ?? [])
      Object.defineProperty(event, field, {
        get() {
          throw recordFatalError(
            `reads the ${field} of a stale access, which an over-approximation does not preserve.`,
          );
        },
      });
    return m.emit(event);
  }
  const source = type === "flush" || type === "propagate" ? undefined : captureSourceLocation()();
  const text = register ? `${verb} ${register.name} = ${formatWord(value)}${note ? ` (${note})` : ""}` : verb;
  m.emit({ ...event, text, ...(source && { source }) });
}
