import { hashText } from "../hash-text.js";
import type { Intrinsics } from "./intrinsics.js";

/** Stands for a reference to an object or a symbol that is not built in. */
export const REFERENCE = Symbol("reference");
/** A Map does not distinguish -0 from 0. */
const NEGATIVE_ZERO = Symbol("-0");

/** A sequence of primitives, built-in objects and `REFERENCE`s. Equal sequences are the same object. */
export interface Shape {
  readonly index: number;
  /** Depends only on the sequence, whereas `index` depends on the order in which shapes are created. */
  readonly hash: number;
  /** The last value of the sequence. */
  readonly token: unknown;
  /** Most shapes have one successor, which is found without a lookup. */
  firstSuccessor?: Shape;
  otherSuccessors?: Map<unknown, Shape>;
}

/** The result has 31 bits, so the engine stores it without an allocation. */
export function mixHash(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x9e3779b1);
  return (product ^ (product >>> 15)) >> 1;
}

/** A trie of shapes, which all heaps of one lock share. */
export class ShapeTable {
  private shapeCount = 0;
  readonly emptyShape = this.createShape(undefined, 1);
  private readonly shapeByBytes = new Map<string, Shape>();
  /** Maps each byte to a different character. */
  private readonly decoder = new TextDecoder("latin1");

  constructor(private readonly intrinsics: Intrinsics) {}

  appendToken(shape: Shape, value: unknown): Shape {
    const token = value === 0 && 1 / value < 0 ? NEGATIVE_ZERO : value;
    const { firstSuccessor } = shape;
    if (firstSuccessor !== undefined && Object.is(firstSuccessor.token, token)) return firstSuccessor;
    return shape.otherSuccessors?.get(token) ?? this.addSuccessor(shape, token);
  }

  /** Returns a shape that stands for an encoded part of a heap. `hash` depends only on that part. */
  internBytes(bytes: Uint8Array, hash: number): Shape {
    const key = this.decoder.decode(bytes);
    return this.shapeByBytes.getOrInsertComputed(key, () => this.createShape(undefined, hash));
  }

  private addSuccessor(shape: Shape, token: unknown): Shape {
    const text = `${typeof token} ${this.intrinsics.names.get(token) ?? String(token)}`;
    const successor = this.createShape(token, mixHash(shape.hash, hashText(text)));
    if (shape.firstSuccessor) (shape.otherSuccessors ??= new Map()).set(token, successor);
    else shape.firstSuccessor = successor;
    return successor;
  }

  private createShape(token: unknown, hash: number): Shape {
    return { index: this.shapeCount++, hash, token, firstSuccessor: undefined, otherSuccessors: undefined };
  }
}
