import { instantiate } from "../rules/code-generation.js";
import type { Cell } from "../rules/codec.js";
import type { Writes } from "../rules/rule-set.js";

/** `bitCount` bits of a cell's value id, from bit `lowBit` up, stored at `shift` in a word of the packed state. */
export interface Segment {
  readonly cell: number;
  readonly lowBit: number;
  readonly bitCount: number;
  readonly word: number;
  readonly shift: number;
}

/** Thrown if a value does not fit its field, in which case the layout must be widened. */
export const FIELD_OVERFLOW_ERROR = new Error("A field overflows.");

/** Repacking a wide state costs more than finding it did, so it is avoided for this factor in size. */
const MAX_EXTENSION_OVERHEAD = 1.2;

const countWords = (widths: readonly number[]): number =>
  Math.max(1, Math.ceil(widths.reduce((sum, bitCount) => sum + bitCount, 0) / 32));

/** Gives the unused bits of the last word to the first cells that are narrower than their family. */
function addSpareBits(widths: readonly number[], familyWidths: readonly number[]): number[] {
  let spareCount = 32 * countWords(widths) - widths.reduce((sum, bitCount) => sum + bitCount, 0);
  return widths.map((bitCount, cell) => {
    const missingCount = familyWidths[cell] - bitCount;
    if (missingCount <= 0 || missingCount > spareCount) return bitCount;
    spareCount -= missingCount;
    return familyWidths[cell];
  });
}

/** Returns source code that reads the cell with these segments from the state at `packed[offset]`. */
export function emitFieldRead(segments: readonly Segment[]): string {
  const emitSegment = ({ lowBit, bitCount, word, shift }: Segment): string =>
    `((packed[offset + ${word} | 0] >>> ${shift}) & ${2 ** bitCount - 1}) << ${lowBit}`;
  return segments.map(emitSegment).join(" | ") || "0";
}

/** Writes some cells of a state, whose values must fit, into the packed state at `packed[offset]`. */
export type FieldPacker = (state: Int32Array, packed: Int32Array, offset: number) => void;

/** With `wordCount`, the other bits of that many words are cleared. Otherwise they are left as they are. */
export function compileFieldPacker(segments: readonly Segment[], wordCount?: number): FieldPacker {
  const segmentsByWord = Map.groupBy(segments, ({ word }) => word);
  for (let word = 0; word < (wordCount ?? 0); word++) segmentsByWord.getOrInsert(word, []);
  const lines = segmentsByWord.entries().map(([word, wordSegments]) => {
    const target = `packed[offset + ${word} | 0]`;
    const fieldMask = wordSegments.reduce((mask, { bitCount, shift }) => mask | ((2 ** bitCount - 1) << shift), 0);
    const fields = wordSegments.map(
      ({ cell, lowBit, bitCount, shift }) => `((state[${cell}] >>> ${lowBit}) & ${2 ** bitCount - 1}) << ${shift}`,
    );
    return `${target} = ${[wordCount ? "0" : `${target} & ${~fieldMask}`, ...fields].join(" | ")};`;
  });
  return instantiate(`return (state, packed, offset) => { ${[...lines].join("\n")} };`);
}

/** The position of each cell in a packed state. A cell with only one known value has width 0. */
export class Layout {
  readonly words: number;
  /** By cell. */
  readonly segments: Segment[][];
  private readonly allSegments: Segment[];
  private packer?: FieldPacker;
  private unpacker?: Layout["unpack"];

  /** The segments of `base` keep their positions, so states that it packed stay valid. */
  constructor(
    readonly widths: readonly number[],
    base?: Layout,
  ) {
    this.words = countWords(widths);
    this.allSegments = [...(base?.allSegments ?? [])];
    let usedBitCount = this.allSegments.reduce((sum, { bitCount }) => sum + bitCount, 0);
    widths.forEach((width, cell) => {
      for (let lowBit = base?.widths[cell] ?? 0; lowBit < width;) {
        const bitCount = Math.min(width - lowBit, 32 - (usedBitCount & 31));
        this.allSegments.push({ cell, lowBit, bitCount, word: usedBitCount >> 5, shift: usedBitCount & 31 });
        usedBitCount += bitCount;
        lowBit += bitCount;
      }
    });
    this.segments = widths.map(() => []);
    for (const segment of this.allSegments) this.segments[segment.cell].push(segment);
  }

  /**
   * Returns a layout for all known values. Spare bits go to cells whose family has needed them, because those tend to
   * grow too. Unless `forcesRepack`, it extends this layout if that takes few extra words. `requiresRepack` is whether
   * stored states must be repacked.
   */
  widen(cells: readonly Cell[], forcesRepack: boolean): { layout: Layout; requiresRepack: boolean } {
    const minWidths = cells.map(({ values }) => 32 - Math.clz32(values.count - 1));
    const maxWidthByFamily = new Map<string, number>();
    cells.forEach(({ family }, cell) =>
      maxWidthByFamily.set(family, Math.max(maxWidthByFamily.get(family) ?? 0, minWidths[cell])),
    );
    const familyWidths = cells.map(({ family }) => maxWidthByFamily.get(family)!);
    const candidates = [
      familyWidths.map((bitCount) => (bitCount > 8 ? Math.min(31, bitCount + 3) : bitCount)),
      familyWidths,
      familyWidths.map((bitCount, cell) => (minWidths[cell] > 0 ? bitCount : 0)),
      minWidths,
    ];
    const wordCount = Math.max(this.words, countWords(minWidths));
    const fits = (widths: number[]): boolean => countWords(widths) <= wordCount;
    const extensions = candidates.map((widths) =>
      widths.map((bitCount, cell) => Math.max(bitCount, this.widths[cell])),
    );
    const extended =
      extensions.find(fits) ??
      extensions.findLast((widths) => countWords(widths) <= wordCount * MAX_EXTENSION_OVERHEAD);
    if (extended && !forcesRepack)
      return { layout: new Layout(addSpareBits(extended, familyWidths), this), requiresRepack: false };
    return { layout: new Layout(addSpareBits(candidates.find(fits)!, familyWidths)), requiresRepack: true };
  }

  /** A cell of width 0 is left unchanged. */
  unpack(packed: Int32Array, offset: number, state: Int32Array): void {
    (this.unpacker ??= this.compileUnpacker())(packed, offset, state);
  }

  private compileUnpacker(): Layout["unpack"] {
    const lines = this.segments.map((cellSegments, cell) =>
      cellSegments.length > 0 ? `state[${cell}] = ${emitFieldRead(cellSegments)};` : "",
    );
    return instantiate(`return (packed, offset, state) => { ${lines.join("")} };`, {}, true);
  }

  pack(state: Int32Array, packed: Int32Array, offset: number): void {
    (this.packer ??= compileFieldPacker(this.allSegments, this.words))(state, packed, offset);
  }

  /** Applies `writes` to a packed state whose words are `stride` apart. With `clearsFields`, writes zeros instead. */
  write(writes: Writes, packed: Int32Array, offset: number, stride = 1, clearsFields = false): void {
    for (let i = 0; i < writes.length; i += 2) {
      const value = writes[i + 1];
      if (value >>> this.widths[writes[i]] !== 0) throw FIELD_OVERFLOW_ERROR;
      const segments = this.segments[writes[i]];
      for (let j = 0; j < segments.length; j++) {
        const { lowBit, bitCount, word, shift } = segments[j];
        const mask = (-1 >>> (32 - bitCount)) << shift;
        const wordOffset = offset + word * stride;
        packed[wordOffset] = (packed[wordOffset] & ~mask) | (clearsFields ? 0 : ((value >>> lowBit) << shift) & mask);
      }
    }
  }
}
