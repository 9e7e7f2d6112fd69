import type { FunctionInfo } from "./compiled-source.js";
import { concat, type Fragment, type Part, read, sequence } from "./fragment.js";

export interface Variable {
  /** The identifier in generated code, which is unique in the module. */
  readonly id: string;
  readonly name: string;
  readonly owner: FunctionScope;
  isAssignedByClosure?: boolean;
}

/** The variables and sites of one function while it is compiled. */
export class FunctionScope {
  /** The identifier of its `Frame` in generated code. */
  readonly frame: string;
  readonly variables: Variable[] = [];
  readonly captures = new Set<Variable>();
  readonly bindings = new Map<string, Variable>();
  /** For each enclosing `try` with a `finally`: the variable that holds its pending completion. */
  readonly completions: string[] = [];
  isGenerator = false;
  isStrict = false;
  private readonly sites: { line: number; live: Set<string>; isTailCall: boolean }[] = [];

  constructor(
    readonly index: number,
    readonly name: string,
    /** The line that is being compiled. */
    public line: number,
    readonly parent?: FunctionScope,
  ) {
    this.frame = `$f${index}`;
  }

  addVariable(name = ""): Variable {
    const variable = { id: `$v${this.index}_${this.variables.length}`, name, owner: this };
    this.variables.push(variable);
    return variable;
  }

  declare(name: string): Variable {
    return this.bindings.getOrInsertComputed(name, () => this.addVariable(name));
  }

  /** Undefined for a global. Records a variable of an outer function as captured. */
  resolve(name: string): Variable | undefined {
    const local = this.bindings.get(name);
    if (local) return local;
    const variable = this.parent?.resolve(name);
    if (variable) this.captures.add(variable);
    return variable;
  }

  /** The index of a new site. The variables that are live after this fragment are live at the site. */
  addSite(isTailCall = false): Fragment {
    const site = { line: this.line, live: new Set<string>(), isTailCall };
    return {
      text: String(this.sites.push(site) - 1),
      flow(live, { handler }) {
        const allLive = handler.size > 0 ? live.union(handler) : live;
        for (const id of allLive) site.live.add(id);
        return allLive;
      },
    };
  }

  /** An operation that can access shared memory or call user code. Its operands are live while it runs. */
  markOperation(...operation: Part[]): Fragment {
    return sequence(concat(`${this.frame}.reach(`, this.addSite(), ")"), concat(...operation));
  }

  /**
   * A function that returns the captured values. Each captured scope is included, because two closures that share a
   * variable differ from two that have equal copies.
   */
  compileCaptures(): Fragment {
    const ids = this.listCaptures().map(({ id }) => id);
    return concat(`()=>[${ids.join()}]`, ...[...this.captures].map(({ id }) => read(id, "")));
  }

  /** Everything that a call of the function can refer to. */
  listFrameValues(): Pick<Variable, "id" | "name">[] {
    return [...this.variables, ...this.listCaptures()];
  }

  /** Valid once the whole module has been compiled. */
  getInfo(line: number, parameters: readonly string[]): FunctionInfo {
    const { name, sites } = this;
    const variables = this.listFrameValues();
    // `arguments` can alias the parameters.
    const usesArguments = this.bindings.has("arguments");
    const isLive = (id: string, live: Set<string>): boolean =>
      live.has(id) || id.endsWith(".scope") || (usesArguments && parameters.includes(id));
    const hasMutableCaptures = this.captures
      .values()
      .some(
        ({ owner, isAssignedByClosure }) => isAssignedByClosure || owner.isGenerator || owner.bindings.has("arguments"),
      );
    return {
      name,
      line,
      parameterCount: parameters.length,
      variables: variables.map((variable) => variable.name),
      captures: this.listCaptures().map((variable) => variable.name),
      hasMutableCaptures,
      hasMutableVariables:
        hasMutableCaptures || usesArguments || this.variables.some((variable) => variable.isAssignedByClosure),
      sites: sites.map((site) => ({
        line: site.line,
        ...(site.isTailCall && { isTailCall: true as const }),
        liveVariables: variables.flatMap(({ id }, index) => (isLive(id, site.live) ? index : [])),
      })),
      usedArguments: usesArguments ? null : parameters.flatMap((id, index) => (sites[0].live.has(id) ? index : [])),
    };
  }

  private listCaptures(): Pick<Variable, "id" | "name">[] {
    const owners = new Set([...this.captures].map(({ owner }) => owner));
    return [...this.captures, ...[...owners].map(({ frame }) => ({ id: `${frame}.scope`, name: "" }))];
  }
}
