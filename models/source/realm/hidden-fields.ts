// Data that the checker attaches to the objects of lock code. It is in private fields, which lock code cannot see, and
// which are much faster than a WeakMap.

import type { Code } from "./frame.js";

/** What makes a function's state visible. */
export interface Tag {
  readonly code: Pick<Code, "id" | "captures"> & Partial<Code>;
  readonly getCaptures: () => readonly unknown[];
  /** Whether its properties still follow from `code`: none has been written, and its `prototype` has not been read. */
  hasDefaultProperties: boolean;
}

/** What `HeapEncoder` has read of an object. */
export interface CachedContents {
  /** Whether the object's own properties, prototype or extensibility may have changed since. */
  isStale: boolean;
}

/** Returns its argument, so a subclass adds its private fields to that object. */
// oxlint-disable-next-line no-extraneous-class
class FieldTarget {
  constructor(target: object) {
    return target;
  }
}

class TagField extends FieldTarget {
  #tag: Tag;

  constructor(fn: object, tag: Tag) {
    super(fn);
    this.#tag = tag;
  }

  static readonly getTag = (value: unknown): Tag | undefined =>
    typeof value === "function" && #tag in value ? (value as TagField).#tag : undefined;

  /** `fn` must not have a tag. */
  static readonly addTag = (fn: object, tag: Tag): object => new TagField(fn, tag);
}

class ContentsField extends FieldTarget {
  #contents: CachedContents;

  constructor(object: object, contents: CachedContents) {
    super(object);
    this.#contents = contents;
  }

  static readonly getCachedContents = (object: object): CachedContents | undefined =>
    #contents in object ? object.#contents : undefined;

  /** `object` must be extensible, and have no cached contents. */
  static readonly addCachedContents = (object: object, contents: CachedContents): object =>
    new ContentsField(object, contents);
}

export const { getTag, addTag } = TagField;
export const { getCachedContents, addCachedContents } = ContentsField;

/** Runs before the own properties, the prototype or the extensibility of `value` change. */
export function recordWrite(value: unknown): void {
  if (typeof value === "function") {
    const tag = getTag(value);
    if (tag) tag.hasDefaultProperties = false;
  } else if (typeof value !== "object" || value === null) return;
  const contents = getCachedContents(value);
  if (contents) contents.isStale = true;
}

/** Runs before `value.prototype` is read, which makes it possible to modify that object. */
export function recordPrototypeRead(value: unknown): void {
  for (let owner = value; owner; owner = Object.getPrototypeOf(owner))
    if (getTag(owner)?.hasDefaultProperties) recordWrite(owner);
}
