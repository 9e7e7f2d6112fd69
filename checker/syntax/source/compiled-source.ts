/** A point at which a function can be suspended. */
export interface Site {
  /** 0 in code that the user did not write. */
  readonly line: number;
  /** The indices of the function's variables that can still be read. */
  readonly liveVariables: readonly number[];
  /** Set for a call that is the last thing that its function does. */
  readonly isTailCall?: true;
}

export interface FunctionInfo {
  readonly name: string;
  readonly line: number;
  /** The names of its variables. A temporary has an empty name. */
  readonly variables: readonly string[];
  /** Its parameters are its first variables. */
  readonly parameterCount: number;
  /** The names of the values that its closures capture. The identity of a scope has an empty name. */
  readonly captures: readonly string[];
  /** Whether a captured variable can change once the call that owns it has left the stack. */
  readonly hasMutableCaptures: boolean;
  /** Whether a variable of a suspended call can change before that call is resumed. */
  readonly hasMutableVariables: boolean;
  /** The first site is the entry. */
  readonly sites: readonly Site[];
  /** The indices of the arguments that it can read, or null if it uses `arguments`. */
  readonly usedArguments: readonly number[] | null;
}

export interface CompiledSource {
  /** The body of a function of `$r`, a `Runtime`, and `$m`, the `functions`. It returns the module's function. */
  readonly code: string;
  readonly functions: readonly FunctionInfo[];
}

/** The parameters of a module's function. */
export const MODULE_PARAMETERS = ["exports", "require", "module", "__filename", "__dirname", "jitiImport"];
