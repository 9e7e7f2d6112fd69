// The state is stored as one string, which is much faster than tracking each of its numbers as a variable.
import type { Word } from "../../registers.js";
import { type Clock, ZERO_CLOCK } from "./clock.js";
import type { MemoryState, Message, ThreadState, View } from "./memory-state.js";

export interface EncodedState {
  /** One character for each integer. A list starts with its length. */
  readonly text: string;
  /** The values that have no code. Timestamps must also stay visible to the search, which renumbers them. */
  readonly words: readonly Word[];
}

/** The character of the integer 0. It keeps `text` printable. */
const ZERO_CHARACTER = 48;
/** The code of one of these is its index. Greater codes index `words`. */
const COMMON_WORDS: readonly Word[] = [null, false, true, ...Array(32).keys()];

/** The length of `items` without its trailing empty ones, which mean the same as missing ones. */
function getTrimmedLength(items: readonly (readonly unknown[])[]): number {
  let { length } = items;
  while (length > 0 && items[length - 1].length === 0) length--;
  return length;
}

class StateWriter {
  readonly codes: number[] = [];
  readonly words: Word[] = [];

  writeState({ histories, threads, lockView, enteredGroups }: MemoryState): void {
    this.writeInteger(histories.length);
    for (const history of histories) {
      this.writeInteger(history.length);
      for (const message of history) this.writeMessage(message);
    }
    this.writeInteger(threads.length);
    for (const thread of threads) this.writeThread(thread);
    this.writeView(lockView);
    this.writeClock(enteredGroups);
  }

  private writeMessage({ values, openValues, isSummary, released, predecessors }: Message): void {
    this.writeWords(values);
    this.writeWords(openValues);
    this.writeInteger(Number(isSummary));
    this.writeView(released);
    this.writeView(predecessors);
  }

  private writeThread({ current, acquirable, fenced, releasedAt, sequenced, lastLocation }: ThreadState): void {
    this.writeView(current);
    this.writeView(acquirable);
    this.writeView(fenced);
    const viewCount = releasedAt.findLastIndex((view) => getTrimmedLength(view) > 0) + 1;
    this.writeInteger(viewCount);
    for (let i = 0; i < viewCount; i++) this.writeView(releasedAt[i]);
    this.writeClock(sequenced);
    this.writeInteger(lastLocation + 1);
  }

  private writeWords(values: readonly Word[]): void {
    const { words } = this;
    this.writeInteger(values.length);
    for (const word of values) {
      const code = COMMON_WORDS.indexOf(word);
      if (code < 0 && !words.includes(word)) words.push(word);
      this.writeInteger(code < 0 ? COMMON_WORDS.length + words.indexOf(word) : code);
    }
  }

  private writeView(view: View): void {
    const length = getTrimmedLength(view);
    this.writeInteger(length);
    for (let slot = 0; slot < length; slot++) this.writeClock(view[slot]);
  }

  private writeClock(clock: Clock): void {
    this.writeInteger(clock.length);
    for (let i = 0; i < clock.length; i++) this.writeInteger(clock[i]);
  }

  /** Each integer is at most the length of the text, which the size limit of a state keeps far below 2^16. */
  private writeInteger(value: number): void {
    this.codes.push(ZERO_CHARACTER + value);
  }
}

/** The inverse of `StateWriter`. It relies on the evaluation order of object literals. */
class StateReader {
  private cursor = 0;

  constructor(private readonly encoded: EncodedState) {}

  readState(): MemoryState {
    return {
      histories: this.readList(() => this.readList(() => this.readMessage())),
      threads: this.readList(() => this.readThread()),
      lockView: this.readView(),
      enteredGroups: this.readClock(),
    };
  }

  private readMessage(): Message {
    return {
      values: this.readList(() => this.readWord()),
      openValues: this.readList(() => this.readWord()),
      isSummary: this.readInteger() === 1,
      released: this.readView(),
      predecessors: this.readView(),
    };
  }

  private readThread(): ThreadState {
    return {
      current: this.readView(),
      acquirable: this.readView(),
      fenced: this.readView(),
      releasedAt: this.readList(() => this.readView()),
      sequenced: this.readClock(),
      lastLocation: this.readInteger() - 1,
    };
  }

  private readWord(): Word {
    const code = this.readInteger();
    return code < COMMON_WORDS.length ? COMMON_WORDS[code] : this.encoded.words[code - COMMON_WORDS.length];
  }

  private readView(): View {
    return this.readList(() => this.readClock());
  }

  private readClock(): Clock {
    const length = this.readInteger();
    if (length === 0) return ZERO_CLOCK;
    const entries = Array<number>(length);
    for (let i = 0; i < length; i++) entries[i] = this.readInteger();
    return entries;
  }

  private readList<T>(readItem: () => T): T[] {
    const items = Array<T>(this.readInteger());
    for (let i = 0; i < items.length; i++) items[i] = readItem();
    return items;
  }

  private readInteger(): number {
    return this.encoded.text.charCodeAt(this.cursor++) - ZERO_CHARACTER;
  }
}

export function encodeState(state: MemoryState): EncodedState {
  const writer = new StateWriter();
  writer.writeState(state);
  return { text: String.fromCharCode(...writer.codes), words: writer.words };
}

export const decodeState = (encoded: EncodedState): MemoryState => new StateReader(encoded).readState();
