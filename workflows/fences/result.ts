import type { CheckResult, ParamValue, SourceLine } from "../../checker/results/result.js";
import type { AccessKind, MemoryOrder } from "../../models/parts/memory/memory-order.js";

/** All accesses of one kind, to one variable, that one line of the model makes. */
export interface AccessSite {
  source?: SourceLine;
  /** The text of that line. */
  text: string;
  access: AccessKind;
  /** The access path without indices, such as `node[].next`. Empty for a fence. */
  variable: string;
  /** The ordering that the model's code gives it. */
  declaredOrder: MemoryOrder;
}

export interface Counterexample {
  /** Under c11: the weaker ordering that the access has in this execution. */
  order?: MemoryOrder;
  /** It has one property, which is violated. Its trace includes the inferred fences, so `replay` does not accept it. */
  result: CheckResult;
}

/** Under tso and pso, a fence next to an access. Under c11, an access that cannot be relaxed. */
export interface RequiredFence extends AccessSite {
  side?: "before" | "after";
  order?: MemoryOrder;
  /** What happens without the fence, or with each next weaker ordering. Empty if a limit or a bound hid that. */
  counterexamples: Counterexample[];
}

export interface DeclaredFence extends AccessSite {
  /** Whether it can be removed together with all other redundant ones. Undefined if that is not known. */
  isRedundant?: boolean;
}

export interface FencesResult {
  version: 1;
  command: "fences";
  model: string;
  params: Record<string, ParamValue>;
  /** The properties to restore. */
  properties: string[];
  /** The default properties that are violated on atomic memory too. */
  skippedProperties: string[];
  /** The model's warnings, and for a lock whether the result may leave the data that it protects unordered. */
  warnings: string[];
  /**
   * `holds`: the properties are proved with `fences`. `bounded`: no violation exists within a bound. `violated`: no
   * placement helps. `inconclusive`: a limit ended the search, and `fences` is only its last candidate.
   */
  verdict: "holds" | "bounded" | "violated" | "inconclusive";
  /** The reason for a verdict other than `holds`. */
  explanation?: string;
  fences: RequiredFence[];
  /** Under c11: the accesses that can be relaxed. */
  relaxedAccesses: AccessSite[];
  /** The calls of `fence()` in the model. */
  declaredFences: DeclaredFence[];
  /** Whether the properties hold with the model's own fences and orderings. */
  declaredVerdict?: FencesResult["verdict"];
  /** With `violated`: an execution that no fence or ordering forbids. */
  counterexample?: CheckResult;
  /** The number of variants of the model that were checked. */
  checkCount: number;
}

/** The part of the result that the search for fences or orderings determines. */
export type Inference = Pick<FencesResult, "verdict" | "explanation" | "fences" | "counterexample"> &
  Partial<Pick<FencesResult, "relaxedAccesses">>;
