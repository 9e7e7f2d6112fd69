import { ModelError } from "../../../checker/errors.js";
import type { SourceLine } from "../../../checker/results/result.js";
import type { FunctionInfo, Site } from "../../../checker/syntax/source/compiled-source.js";

export type AnyFunction = (this: unknown, ...args: unknown[]) => unknown;

/** A function in the source. */
export interface Code extends FunctionInfo {
  /** Unique among the modules of a lock, and the same in every process. */
  readonly id: string;
  /** Undefined for code that traces omit: the prelude and the helpers of compilers. */
  readonly file?: string;
}

export interface Location extends SourceLine {
  readonly functionName: string;
}

/** An object without contents, which identifies the variables of one call. */
export class ScopeIdentity {}

/** What the frames of one realm share. */
export interface Progress {
  /** The number of sites that may still be reached in this step. */
  remainingSites: number;
  /** The last function and line of user code that this step has run. */
  lastCode?: Code;
  lastLine: number;
}

/** One call of a compiled function. */
export class Frame {
  siteIndex = 0;
  /** The return value, once the call has one. */
  result: unknown;
  /** Set if the caller is a built-in function or an operator, whose intermediate values are invisible. */
  isCallback = false;
  /** The `this` of a constructor, which is live even if the code does not use it. */
  instance: unknown;
  /**
   * What the running built-in function or operator has observed: its operands, the arguments and results of its
   * callbacks, and the results of its accesses. They determine its intermediate values.
   */
  observations?: unknown[];
  private scopeIdentity?: ScopeIdentity;

  constructor(
    readonly code: Code,
    readonly getVariables: () => unknown[],
    private readonly progress: Progress,
  ) {}

  get scope(): ScopeIdentity {
    return (this.scopeIdentity ??= new ScopeIdentity());
  }

  get location(): Location | undefined {
    const { file, sites, name } = this.code;
    const { line } = sites[this.siteIndex];
    return file !== undefined && line > 0 ? { file, line, functionName: name } : undefined;
  }

  /** Its site, if it will only pass on or discard the result of the call there. */
  get tailSite(): Site | undefined {
    const site = this.code.sites[this.siteIndex];
    return site.isTailCall && !this.instance && !this.isCallback && !this.observations ? site : undefined;
  }

  reach(siteIndex: number): void {
    const { progress } = this;
    this.siteIndex = siteIndex;
    this.observations = undefined;
    const { code } = this;
    const { line } = code.sites[siteIndex];
    if (line > 0 && code.file !== undefined) {
      if (progress.lastCode !== code) progress.lastCode = code;
      progress.lastLine = line;
    }
    if (--progress.remainingSites < 0 && this.location)
      throw new ModelError(
        "This code loops without an access to shared data or an await, so nothing can end the loop.",
        this.location,
      );
  }

  /** Reaches a `yield` or a `throw`, and returns its operand. */
  suspend<T>(value: T, siteIndex: number): T {
    this.reach(siteIndex);
    return value;
  }

  observe(...values: unknown[]): void {
    (this.observations ??= []).push(...values);
  }
}
