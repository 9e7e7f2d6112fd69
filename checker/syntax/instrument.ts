// Rewrites a CommonJS module so that it reports its captured variables and its writes to the hooks of `hooks.ts`.
// Line numbers do not change.

import type { AnyNode, CallExpression, Class, MemberExpression, Program } from "acorn";
import type { Scope } from "eslint-scope";
import MagicString from "magic-string";
import { findCollectionReads } from "./collection-reads.js";
import { findLintErrors, type LintError } from "./lint.js";
import { canShortCircuit, getPropertyName, getWriteTargets, isFunctionNode, parseScript, walkNodes } from "./parse.js";
import { findLengthOperands, isPureArrow, isPureScan } from "./pure-scans.js";
import { isCapture, Scopes } from "./scopes.js";
import { HOOKS_NAME as HOOKS, MUTATING_FUNCTIONS, MUTATING_METHOD_NAMES } from "./mutators.js";

const quote = (text: string): string => JSON.stringify(text);
const getBlock = (scope: Scope): AnyNode => scope.block as AnyNode;

/** A call that registers variables, given as pairs of a name and an expression. */
function formatCapture(variables: readonly (readonly [string, string])[]): string {
  const getters = variables.map(([name, expression]) => `[${quote(name)}, () => ${expression}]`);
  return `${HOOKS}.isInStep || ${HOOKS}.capture([${getters.join()}])`;
}

class Instrumenter {
  private lengthOperands = new Set<AnyNode>();
  private readonly output: MagicString;
  private readonly arrowEnds: number[] = [];
  private readonly program: Program;
  private readonly scopes: Scopes;
  /** Statements to run on entry to a block, a function or the body of a loop. */
  private readonly prologues = new Map<AnyNode, string>();
  /** By function: the constant that records whether the function was called in a step. */
  private readonly flagNames = new Map<AnyNode, string>();
  private readonly globalNames = new Set<string>();
  /** Module-level variables, one for each checked read, that pass its object to the hook. */
  private readonly temporaryNames: string[] = [];

  constructor(private readonly source: string) {
    this.output = new MagicString(source);
    this.program = parseScript(source, ({ type, end }) => {
      if (type.label === "=>") this.arrowEnds.push(end);
    });
    this.scopes = new Scopes(this.program);
  }

  /** Returns the first error that is independent of execution. Each of the others is thrown when its code runs. */
  lint(): LintError | undefined {
    for (const error of findLintErrors(this.program, this.scopes)) {
      if (!error.node) return error;
      const call = `${HOOKS}.reject(${quote(error.message)})`;
      if (error.node.type === "ExpressionStatement") this.output.appendLeft(error.node.start, `${call},`);
      else this.addPrologue(error.node, `${call};`);
    }
    return undefined;
  }

  instrument(checksReads: boolean): string {
    this.lengthOperands = findLengthOperands(this.program);
    const collectionReads = checksReads ? findCollectionReads(this.program) : undefined;
    for (const scope of this.scopes.all) this.registerScope(scope);
    // Children come before their parents, so that insertions nest.
    for (const node of walkNodes(this.program).toArray().reverse()) {
      this.instrumentWrites(node);
      if (node.type === "CallExpression") this.instrumentCall(node);
      else if (node.type === "MemberExpression" && collectionReads?.has(node)) this.instrumentRead(node);
      else if (node.type === "ClassDeclaration" || node.type === "ClassExpression") this.registerInstances(node);
      else if (node.type === "ObjectExpression" && node.properties.some((member) => this.isMethodOfThis(member)))
        this.wrap(node, `${HOOKS}.retain(`, ")");
      else if (isFunctionNode(node) && node.async)
        this.addPrologue(node, `if (${HOOKS}.isInStep && ${HOOKS}.rejectAsync()) return;`);
      else if (node.type === "Program") {
        if (this.temporaryNames.length > 0) this.addPrologue(node, `var ${this.temporaryNames.join()};`);
        const globals = [...this.globalNames].map((name) => [name, `globalThis[${quote(name)}]`] as const);
        this.addPrologue(node, `${formatCapture([...globals, ["exports", "module.exports"]])};`);
      }
      if (isFunctionNode(node) && !isPureArrow(node)) this.addPrologue(node, `${HOOKS}.calls.hasOccurred = true;`);
      this.insertPrologue(node);
    }
    return this.output.toString();
  }

  private wrap({ start, end }: AnyNode, prefix: string, suffix: string): void {
    this.output.prependRight(start, prefix).appendLeft(end, suffix);
  }

  private addPrologue(node: AnyNode, statement: string): void {
    this.prologues.set(node, (this.prologues.get(node) ?? "") + statement);
  }

  private registerScope(scope: Scope): void {
    const block = getBlock(scope);
    const variables = scope.variables.filter(
      ({ name, references }) => name !== "arguments" && (block.type === "Program" || references.some(isCapture)),
    );
    if (variables.length === 0 || scope.type === "class" || scope.functionExpressionScope) return;
    this.addPrologue(block, `${formatCapture(variables.map(({ name }) => [name, name]))};`);
  }

  private insertPrologue(node: AnyNode): void {
    const prologue = this.prologues.get(node);
    if (prologue === undefined) return;
    if (node.type === "SwitchStatement") {
      for (const { consequent } of node.cases)
        if (consequent[0]) this.output.prependLeft(consequent[0].start, prologue);
      return;
    }
    const isBlock = node.type === "Program" || node.type === "BlockStatement" || node.type === "StaticBlock";
    const body = isBlock ? node : (node as { body: AnyNode }).body;
    if (body.type === "Program" || body.type === "BlockStatement" || body.type === "StaticBlock") {
      const first = body.body.find((statement) => !("directive" in statement && statement.directive));
      if (first || body.type !== "Program") this.output.prependLeft(first?.start ?? body.end - 1, `;${prologue}`);
    } else if (node.type === "ArrowFunctionExpression") {
      // The body's range leaves out its parentheses.
      const start = this.arrowEnds.findLast((end) => end <= body.start)!;
      this.output.prependRight(start, `{${prologue}return (`).appendLeft(node.end, ")}");
    } else this.wrap(body, `{${prologue}`, "}");
  }

  /** An expression that is true if the variables of `scope` were created in the running step. */
  private getFlag({ variableScope }: Scope, use: AnyNode): string {
    const block = getBlock(variableScope);
    if (block.type === "Program") return "false";
    // A parameter's default and a field's initializer cannot see a constant in a function body.
    if (!isFunctionNode(block) || use.start < block.body.start) return "true";
    return this.flagNames.getOrInsertComputed(block, () => {
      const name = `${HOOKS}${this.flagNames.size}`;
      this.addPrologue(block, `const ${name} = ${HOOKS}.isInStep;`);
      return name;
    });
  }

  private instrumentWrites(node: AnyNode): void {
    for (const target of getWriteTargets(node)) {
      const globalName = this.scopes.getGlobalName(target);
      if (globalName !== undefined) this.globalNames.add(globalName);
      if (target.type === "MemberExpression") {
        const key = getPropertyName(target);
        if (!canShortCircuit(target)) this.wrapOperand(target.object, "checkWrite", key);
        continue;
      }
      const variable = this.scopes.getCapturedVariable(target);
      if (!variable && globalName === undefined) continue;
      const flag = variable ? this.getFlag(variable.scope, target) : "false";
      const check = `${flag} || ${HOOKS}.checkAssignment(${quote(target.name)})`;
      const isLoop = node.type === "ForInStatement" || node.type === "ForOfStatement";
      this.wrap(isLoop ? node.right : node, `${HOOKS}.getFirst((`, `), ${check})`);
    }
  }

  /** The read stays in the model's code, so it keeps its own inline cache. */
  private instrumentRead(node: MemberExpression): void {
    const name = `${HOOKS}Object${this.temporaryNames.length}`;
    this.temporaryNames.push(name);
    this.wrap(node.object, `(${name} = (`, "))");
    this.wrap(node, `${HOOKS}.checkRead(`, `, ${name}, ${quote(getPropertyName(node) ?? "")})`);
  }

  private wrapOperand(operand: AnyNode, hook: "checkWrite" | "checkCall", key?: string): void {
    if (operand.type === "Super" || operand.type === "SpreadElement") return;
    this.wrap(operand, `${HOOKS}.${hook}((`, `)${key === undefined ? "" : `, ${quote(key)}`})`);
  }

  private instrumentCall(call: CallExpression): void {
    const {
      callee,
      arguments: [firstArgument],
    } = call;
    if (callee.type !== "MemberExpression") return;
    const { object } = callee;
    const name = getPropertyName(callee) ?? "";
    const isBorrowed = object.type === "MemberExpression" && MUTATING_METHOD_NAMES.has(getPropertyName(object) ?? "");
    if (isPureScan(call)) this.wrap(object, `${HOOKS}.observeScan((`, `), ${this.lengthOperands.has(call)})`);
    else if (object.type === "Identifier" && MUTATING_FUNCTIONS.test(`${object.name}.${name}`)) {
      if (firstArgument) this.wrapOperand(firstArgument, "checkWrite");
    } else if (name === "bind") {
      if (firstArgument && firstArgument.type !== "SpreadElement") this.wrap(firstArgument, `${HOOKS}.retain((`, "))");
    } else if (isBorrowed && (name === "call" || name === "apply")) {
      if (firstArgument) this.wrapOperand(firstArgument, "checkCall", getPropertyName(object));
    } else if (MUTATING_METHOD_NAMES.has(name) && this.keepChainOptional(callee))
      this.wrapOperand(object, "checkCall", name);
  }

  /** A hook call ends an optional chain, so `a?.b.push()` becomes `hook(a?.b)?.push()`. False if that is not possible. */
  private keepChainOptional({ object, property, optional, computed }: MemberExpression): boolean {
    if (optional || !canShortCircuit(object)) return true;
    const separator = this.source.slice(object.end, property.start);
    if (computed || separator.trim() !== ".") return false;
    this.output.update(object.end, property.start, separator.replace(".", "?."));
    return true;
  }

  /** The checker may call a method of an object that no variable refers to. */
  private isMethodOfThis(member: AnyNode): boolean {
    if (member.type !== "Property" || member.value.type !== "FunctionExpression") return false;
    return walkNodes(member.value.body).some(({ type }) => type === "ThisExpression");
  }

  /** Private fields are invisible from outside their class, so an added field registers them. */
  private registerInstances({ body }: Class): void {
    for (const isStatic of [false, true]) {
      const fields = body.body.flatMap((member) =>
        member.type === "PropertyDefinition" && member.static === isStatic && member.key.type === "PrivateIdentifier"
          ? [[`#${member.key.name}`, `this.#${member.key.name}`] as const]
          : [],
      );
      const field = `${isStatic ? "static " : ""}#${HOOKS}${Number(isStatic)}`;
      this.output.appendLeft(body.start + 1, `${field} = ${formatCapture([["this", "this"], ...fields])};`);
    }
  }
}

/** Returns the instrumented code, or the first lint error if `isLinted`. Throws a `SyntaxError`. */
export function instrumentModule(source: string, isLinted: boolean): { code: string } | { error: LintError } {
  const instrumenter = new Instrumenter(source);
  const error = isLinted ? instrumenter.lint() : undefined;
  return error ? { error } : { code: instrumenter.instrument(isLinted) };
}
