import { toJson } from "../../model/json.js";
import { Stamp } from "../../model/stamp.js";
import { ValueMap, ValueSet } from "../../model/value-collections.js";
import { type Container, isContainer, type Primitive, type Value } from "../../model/values.js";
import type { RuleEvaluator } from "../../rules/rule-evaluator.js";
import { hashText, mixHashes } from "./hash.js";
import {
  AsymmetryError,
  type Notation,
  type Permutation,
  type ProcessGroup,
  renderTemplate,
  type Template,
} from "./process-group.js";

/** A decision on how to read the values at one position of the state. */
export interface Mode {
  selected: number;
  readonly options: readonly unknown[];
}

/** The references of a value to processes. Its images have the same `shape` and the same role for each image process. */
export interface References {
  shape: number;
  readonly processes: number[];
  readonly roles: number[];
}

/** "sorted": the order of the items only makes the value canonical. A notation: the array has an item for each process. */
type ArrayMode = "ordered" | "sorted" | Notation;

const isStamp = (value: Value): value is Stamp => typeof value === "object" && value !== null && Stamp.is(value);

/** Normalization may change the order of items that have timestamps. */
function rejectTimestamp(): never {
  throw new AsymmetryError("a sorted array holds a timestamp");
}

function compareItems(a: Value, b: Value): number {
  const getKey = (item: Value) => (isContainer(item) ? JSON.stringify(toJson(item, rejectTimestamp)) : item) as string;
  return getKey(a) < getKey(b) ? -1 : getKey(a) > getKey(b) ? 1 : 0;
}

/**
 * The action of a group on the paths and values of cells. Names are always renamed. Whether a number is a process index,
 * and what the order of an array means, is a mode of its position, which is the same for all images of a value.
 */
export class ValueRenamer {
  /** If set, it collects the modes that are used. */
  usedModes?: Set<Mode>;
  private readonly modes = new Map<string, Mode>();
  private readonly rootOrdinals: number[];
  private readonly positions: string[] = [];
  private readonly masks = new Map<string, string>();
  private permutation!: Permutation;
  private references?: References;

  /** With `prefersIndices`, a number is a process index by default. */
  constructor(
    private readonly rules: RuleEvaluator,
    readonly group: ProcessGroup,
    private readonly prefersIndices: boolean,
  ) {
    const counts = new Map<string, number>();
    this.rootOrdinals = rules.system.roots.map(({ process, prefix }) => {
      const owner = process ?? `\0${prefix}`;
      return counts.set(owner, (counts.get(owner) ?? 0) + 1).get(owner)!;
    });
  }

  /** A name that is unique to `cell`. */
  getCellName(cell: number): Template {
    let position = "";
    return this.getPath(cell).flatMap((key) => {
      const parent = position;
      position += `/${this.mask(String(key))}`;
      const getNotation = () => this.getNotation(`${parent}:key`, true);
      return ["\0", ...this.group.parseText(String(key), getNotation)];
    });
  }

  /** Whether an array in `cell` is renamed item by item, as the members of a Set in it are. */
  isQueue(cell: number): boolean {
    return this.getArrayMode(this.getPosition(cell)) === "ordered";
  }

  /** The image of a value of `cell`. Adds the value's references to `references`. */
  renameValue(cell: number, value: Value, permutation: Permutation, references?: References): Value {
    this.permutation = permutation;
    this.references = references;
    return this.rename(value, this.getPosition(cell), 0, true);
  }

  private getPath(cell: number): (string | number)[] {
    const [root, ...keys] = this.rules.cells[cell].path as [number, ...(string | number)[]];
    const { process, prefix } = this.rules.system.roots[root];
    return [process === null ? `shared ${prefix}` : `local ${process}`, `root${this.rootOrdinals[root]}`, ...keys];
  }

  private getPosition(cell: number): string {
    return (this.positions[cell] ??= this.getPath(cell).reduce<string>(
      (position, key) => `${position}/${this.mask(String(key))}`,
      "",
    ));
  }

  private mask(text: string): string {
    return this.masks.getOrInsertComputed(text, () => this.group.maskText(text));
  }

  private selectMode<T>(position: string, listOptions: () => T[]): T {
    const mode = this.modes.getOrInsertComputed(position, () => ({ selected: 0, options: listOptions() }));
    this.usedModes?.add(mode);
    return mode.options[mode.selected] as T;
  }

  private getNotation(position: string, prefersIndices: boolean): Notation | undefined {
    const { indexNotations } = this.group;
    return this.selectMode(position, () =>
      prefersIndices ? [...indexNotations, undefined] : [undefined, ...indexNotations],
    );
  }

  private getArrayMode(position: string): ArrayMode {
    return this.selectMode<ArrayMode>(`${position}:array`, () => ["ordered", "sorted", ...this.group.indexNotations]);
  }

  private addShape(role: number, description: string): void {
    if (this.references) this.references.shape = (this.references.shape + mixHashes(role, hashText(description))) | 0;
  }

  private addReference(process: number, role: number): void {
    this.references?.processes.push(process);
    this.references?.roles.push(role);
  }

  private renameText(text: string, position: string, role: number): string {
    const mask = this.mask(text);
    this.addShape(role, mask);
    if (mask === text) return text;
    let notation: Notation | undefined;
    const template = this.group.parseText(text, () => (notation = this.getNotation(`${position}:${mask}`, true)));
    template.forEach((part, i) => typeof part !== "string" && this.addReference(part.process, mixHashes(role, i)));
    const image = renderTemplate(template, this.permutation);
    // Renaming is a group action only if each image is parsed as its original was.
    const parts = this.group.parseText(image, () => notation);
    const isConsistent = template.every((part, i) => {
      const other = parts[i];
      if (typeof part === "string" || typeof other !== "object") return part === other;
      return other.notation === part.notation && other.process === this.permutation[part.process];
    });
    if (!isConsistent || parts.length !== template.length) throw new AsymmetryError(`"${text}" is ambiguous`);
    return image;
  }

  private renamePrimitive(value: Primitive, position: string, role: number): Primitive {
    if (typeof value === "string") return this.renameText(value, position, role);
    const mayBeIndex =
      typeof value === "number" && this.group.indexNotations.some((each) => each.findProcess(value) !== undefined);
    const notation = mayBeIndex ? this.getNotation(`${position}:number`, this.prefersIndices) : undefined;
    const process = notation?.findProcess(value as number);
    this.addShape(role, process === undefined ? String(value) : "#");
    if (process === undefined) return value;
    this.addReference(process, role);
    return Number(notation!.tokens[this.permutation[process]]);
  }

  private rename(value: Value, position: string, role: number, isCell = false): Value {
    if (isStamp(value)) this.addShape(role, `@${Stamp.integer(value)}`);
    if (!isContainer(value)) return isStamp(value) ? value : this.renamePrimitive(value, position, role);
    this.addShape(role, "{");
    if (Array.isArray(value)) return this.renameArray(value, position, role, isCell);
    if (value instanceof ValueSet || value instanceof ValueMap) return this.renameByValue(value, position, role);
    if (value instanceof Set)
      return new Set([...value].map((member) => this.renamePrimitive(member, `${position}/#`, mixHashes(role, 0))));
    const entries = (value instanceof Map ? [...value] : Object.entries(value)).map(([key, child]) =>
      this.renameEntry(child, `${position}/${this.mask(String(key))}`, role, (keyRole) =>
        this.renamePrimitive(key, `${position}:key`, keyRole),
      ),
    );
    return (value instanceof Map ? new Map(entries) : Object.fromEntries(entries)) as Container;
  }

  private renameByValue(collection: ValueSet | ValueMap, position: string, role: number): Container {
    const renameKey = (key: unknown, keyRole: number) =>
      this.rename(key as Value, `${position}:key`, keyRole) as Primitive;
    if (collection instanceof ValueSet)
      return new ValueSet(collection.values().map((member) => renameKey(member, mixHashes(role, 0))));
    return new ValueMap(
      collection
        .entries()
        .map(([key, child]) =>
          this.renameEntry(child as Value, `${position}/#`, role, (keyRole) => renameKey(key, keyRole)),
        ),
    );
  }

  /** The role of the key includes the shape of the child. */
  private renameEntry<K>(child: Value, position: string, role: number, renameKey: (role: number) => K): [K, Value] {
    const shapeBefore = this.references?.shape ?? 0;
    const image = this.rename(child, position, mixHashes(role, hashText(position)));
    return [renameKey(mixHashes(role, ((this.references?.shape ?? 0) - shapeBefore) | 0)), image];
  }

  private renameArray(items: Value[], position: string, role: number, isCell: boolean): Value[] {
    const mode = this.getArrayMode(position);
    const itemPosition = `${position}/#`;
    if (mode === "sorted") {
      const isSorted = (array: Value[]): boolean =>
        array.every(
          (item, i) =>
            i === 0 ||
            (typeof item === typeof array[0] && (item === array[i - 1] || compareItems(array[i - 1], item) <= 0)),
        );
      if (!isSorted(items) || items.some((item) => item === null || isStamp(item)))
        throw new AsymmetryError("an array is not sorted");
      return items.map((item) => this.rename(item, itemPosition, mixHashes(role, 0))).sort(compareItems);
    }
    if (mode === "ordered" || mode.tokens.some((token) => Number(token) >= items.length)) {
      // In a nested pair such as an entry of an access log, the text says what the second item is.
      const [tag] = items;
      const isTagged = !isCell && items.length === 2 && typeof tag === "string";
      return items.map((item, i) =>
        this.rename(item, isTagged && i > 0 ? `${position}/${this.mask(tag)}` : itemPosition, mixHashes(role, i + 1)),
      );
    }
    const image: Value[] = [];
    items.forEach((item, index) => {
      const process = mode.findProcess(index);
      const [target, child] = this.renameEntry(item, itemPosition, role, (keyRole) => {
        if (process === undefined) return index;
        this.addReference(process, keyRole);
        return Number(mode.tokens[this.permutation[process]]);
      });
      image[target] = child;
    });
    return image;
  }
}
