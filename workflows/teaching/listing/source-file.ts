import { analyze } from "eslint-scope";
import { UsageError } from "../../../checker/errors.js";
import { loadBabel } from "../../../checker/host/node/load-babel.js";

/** A node of a TypeScript ESTree, with the fields that listings use. Which of them are present depends on `type`. */
export interface Node {
  readonly type: string;
  readonly range: readonly [start: number, end: number];
  readonly name: string;
  readonly operator: string;
  readonly kind: string;
  readonly computed: boolean;
  readonly shorthand: boolean;
  readonly regex?: object;
  readonly value: unknown;
  readonly body: Node | Node[];
  readonly consequent: Node | Node[];
  readonly left: Node;
  readonly right: Node;
  readonly test: Node;
  readonly discriminant: Node;
  readonly expression: Node;
  readonly callee: Node;
  readonly object: Node;
  readonly property: Node;
  readonly key: Node;
  readonly local: Node;
  readonly id?: Node;
  readonly update?: Node;
  readonly init?: Node;
  readonly argument?: Node;
  readonly alternate?: Node;
  readonly declaration?: Node;
  readonly params: Node[];
  readonly arguments: Node[];
  readonly elements: (Node | null)[];
  readonly properties: Node[];
  readonly declarations: Node[];
  readonly specifiers: Node[];
  readonly expressions?: Node[];
  readonly cases: Node[];
  readonly comments: { start: number; end: number }[];
}

/** A declared name. */
export interface Binding {
  readonly id: Node;
  /** The declarator, function, import specifier or type that declares it. */
  readonly owner: Node;
  readonly uses: Node[];
}

export interface Edit {
  readonly range: Node["range"];
  readonly text: string;
}

export const isFunction = ({ type }: Node): boolean => /Function(Expression|Declaration)$/.test(type);
export const isWithin = (inner: Pick<Node, "range">, outer: Node): boolean =>
  outer.range[0] <= inner.range[0] && inner.range[1] <= outer.range[1];

export function getChildren(node: Node): Node[] {
  return Object.entries(node)
    .flatMap(([key, value]: [string, unknown]) => (/comments$|^tokens$/i.test(key) ? [] : value))
    .filter((child): child is Node => typeof (child as Partial<Node> | null)?.type === "string");
}

/** The name of a property or member, or undefined if it is computed at run time. */
export function getKeyName(node: Node): string | undefined {
  const key = node.key ?? node.property;
  if (key?.type === "Literal") return String(key.value);
  return key?.type === "Identifier" && !node.computed ? key.name : undefined;
}

const TYPE_REFERENCE = /^TS(TypeReference|TypeQuery|QualifiedName|InterfaceHeritage|ClassImplements)$/;

/** The child keys of the TypeScript nodes, which eslint-scope does not know. Types are not traversed. */
const getTypeScriptKeys = ({ type }: { type: string }): string[] =>
  /^TS(\w+Expression|TypeAssertion)$/.test(type) ? ["expression"] : [];

const PARSER_OPTIONS = { sourceType: "module", plugins: ["estree", "typescript"], ranges: true, attachComment: false };

/** A parsed source file, with each identifier resolved to its declaration. */
export class SourceFile {
  readonly nodes: Node[] = [];
  private readonly parents = new Map<Node, Node>();
  private readonly bindings = new Map<Node, Binding>();

  static parse(text: string): SourceFile {
    try {
      const { program, comments } = loadBabel().packages.parser.parse(text, PARSER_OPTIONS);
      return new SourceFile(text, Object.assign(program, { comments }) as unknown as Node);
    } catch (error) {
      throw error instanceof SyntaxError ? new UsageError("its source could not be rewritten as a listing") : error;
    }
  }

  private constructor(
    readonly text: string,
    readonly root: Node,
  ) {
    const visit = (node: Node): void => {
      this.nodes.push(node);
      for (const child of getChildren(node)) {
        this.parents.set(child, node);
        visit(child);
      }
    };
    visit(root);
    this.resolveBindings();
  }

  getParent(node: Node): Node {
    return this.parents.get(node) ?? this.root;
  }

  /** The binding that an identifier declares or refers to. */
  getBinding(node: Node): Binding | undefined {
    return this.bindings.get(node);
  }

  getText({ range }: Node): string {
    return this.text.slice(...range);
  }

  /** The indentation of the line that contains `offset`. */
  getMargin(offset: number): string {
    return /^ */.exec(this.text.slice(this.text.lastIndexOf("\n", offset) + 1))![0];
  }

  /** Replaces an expression or an identifier. A shorthand property keeps its key. */
  createReplacement(node: Node, text: string): Edit {
    const { shorthand } = this.getParent(node);
    return { range: node.range, text: shorthand ? `${node.name}: ${text}` : text };
  }

  /** Removes a node and its trailing comma. */
  createRemoval({ range: [start, end] }: Node): Edit {
    return this.createRangeRemoval(start, end + (/^\s*,/.exec(this.text.slice(end))?.[0].length ?? 0));
  }

  /** Removes a range, and its lines if they contain nothing else. */
  private createRangeRemoval(start: number, end: number): Edit {
    const lineStart = this.text.lastIndexOf("\n", start - 1) + 1;
    const rest = /^[ \t]*\r?\n/.exec(this.text.slice(end))?.[0];
    const isWholeLine = rest !== undefined && this.text.slice(lineStart, start).trim() === "";
    return { range: isWholeLine ? [lineStart, end + rest.length] : [start, end], text: "" };
  }

  createCommentRemovals(): Edit[] {
    return this.root.comments.map(({ start, end }) => this.createRangeRemoval(start, end));
  }

  /** Returns the edited text from `start` to `end`. Of two overlapping edits, only the one that starts first is applied. */
  applyEdits(edits: readonly Edit[], [start, end]: Node["range"] = [0, this.text.length]): string {
    let [text, offset] = ["", start];
    for (const { range, text: replacement } of edits.toSorted((a, b) => a.range[0] - b.range[0]))
      if (range[0] >= offset) [text, offset] = [text + this.text.slice(offset, range[0]) + replacement, range[1]];
    return text + this.text.slice(offset, end);
  }

  private resolveBindings(): void {
    const addBinding = (id: Node, owner: Node, uses: Node[]): Binding => {
      const binding = { id, owner, uses };
      for (const identifier of [id, ...uses]) this.bindings.set(identifier, binding);
      return binding;
    };
    const options = { ecmaVersion: 2025, sourceType: "module", ignoreEval: true, fallback: getTypeScriptKeys } as const;
    const valueBindings = analyze(this.root as never, options)
      .scopes.flatMap(({ variables }) => variables.filter(({ defs }) => defs.length > 0))
      .map(({ defs: [{ name, node }], references }) => {
        const uses = references.filter(({ init }) => !init).map(({ identifier }) => identifier);
        return addBinding(name as never, node as never, uses as never);
      });
    const typeBindings = this.nodes
      .filter(({ type }) => /^TS(TypeAlias|Interface)Declaration$/.test(type))
      .map((node) => addBinding(node.id!, node, []));
    // An identifier in a type counts as a use of every declaration of that name.
    const bindingsByName = Map.groupBy([...valueBindings, ...typeBindings], ({ id }) => id.name);
    for (const node of this.nodes)
      if (node.type === "Identifier" && TYPE_REFERENCE.test(this.getParent(node).type))
        for (const { uses } of bindingsByName.get(node.name) ?? []) uses.push(node);
  }
}
