// Compiles an expression so that every intermediate value is in a variable.

import type * as t from "@babel/types";
import { assign, branch, concat, type Fragment, join, type Part, read, sequence } from "./fragment.js";
import type { FunctionScope } from "./function-scope.js";

export type FunctionNode = t.FunctionExpression | t.FunctionDeclaration | t.ObjectMethod;

export interface CompiledFunction {
  /** The parameter list and the body. */
  readonly text: string;
  /** The arguments of `Runtime.tag` after the function. */
  readonly tag: Fragment;
}

/** The keys that `Runtime.checkRead` has to see. */
const CHECKED_KEY = /^(prototype|\$.|input|last(Match|Paren)|(left|right)Context)$/;

/** The result contains nothing that `hoistGenerator` could take for a variable. */
const quote = (text: string): string => JSON.stringify(text).replaceAll("$", "\\x24");

/** An assignable expression, whose object and key `setup` evaluates once. */
interface Reference {
  readonly setup: Part[];
  readonly get: () => Fragment;
  readonly set: (value: Fragment) => Fragment;
}

export abstract class ExpressionCompiler {
  protected tailCalls: ReadonlySet<t.Node> = new Set();

  constructor(protected readonly scope: FunctionScope) {}

  protected abstract compileFunction(node: FunctionNode, name?: string): CompiledFunction;

  protected reject(description: string): Fragment {
    return this.scope.markOperation(`$r.reject(${quote(description)})`);
  }

  /** Appends the evaluation of `value` to `setup`, and returns a read of the result. */
  protected saveValue(setup: Part[], value: Part): Fragment {
    const { id } = this.scope.addVariable();
    setup.push(assign(id, value));
    return read(id);
  }

  private saveOperand(setup: Part[], node: t.Node | null, name?: string): Part {
    if (!node) return "";
    const value = this.compileExpression(node, name);
    return /^(String|Numeric|Boolean|Null)Literal$/.test(node.type) ? value : this.saveValue(setup, value);
  }

  private saveMember(setup: Part[], node: t.MemberExpression): [object: Part, key: Part] {
    const object = this.saveOperand(setup, node.object);
    const key = node.computed ? this.saveOperand(setup, node.property) : quote((node.property as t.Identifier).name);
    return [object, key];
  }

  protected compileReference(node: t.Node): Reference {
    const { scope } = this;
    const setup: Part[] = [];
    if (node.type === "MemberExpression") {
      const [object, key] = this.saveMember(setup, node);
      const isChecked = node.computed || CHECKED_KEY.test((node.property as t.Identifier).name);
      return {
        setup,
        get: () =>
          scope.markOperation(
            "$r.wrapValue(",
            isChecked ? concat("$r.checkRead(", object, ",", key, ")") : object,
            "[",
            key,
            "])",
          ),
        set: (value) =>
          scope.markOperation(
            concat("$r.checkWrite(", object, ")[", key, "]="),
            key === quote("__proto__") ? concat("$r.checkPrototypeChange(", object, ",", value, ")") : value,
          ),
      };
    }
    const { name } = node as t.Identifier;
    const variable = name === "arguments" ? scope.declare(name) : scope.resolve(name);
    if (variable)
      return {
        setup,
        get: () => read(variable.id),
        set(value) {
          variable.isAssignedByClosure ||= variable.owner !== scope;
          return assign(variable.id, value);
        },
      };
    return {
      setup,
      get: () => (name === "undefined" ? concat("(void 0)") : scope.markOperation(`$r.getGlobal(${quote(name)})`)),
      // Strict code cannot create a global by an assignment: `getGlobal` throws the `ReferenceError`.
      set: (value) =>
        scope.markOperation(
          scope.isStrict ? `$r.getGlobal(${quote(name)}),` : "",
          `$r.globalObject[${quote(name)}]=`,
          value,
        ),
    };
  }

  /** `name` is the name that an anonymous function gets. */
  protected compileExpression(node: t.Node, name?: string): Fragment {
    const { scope } = this;
    const outerLine = scope.line;
    scope.line = (node.type === "CallExpression" ? node.callee.loc?.end.line : node.loc?.start.line) ?? outerLine;
    const setup: Part[] = [];
    const value = this.compileValue(node, setup, name);
    scope.line = outerLine;
    return sequence(...setup, value);
  }

  private compileValue(node: t.Node, setup: Part[], name?: string): Part {
    const { scope } = this;
    switch (node.type) {
      case "StringLiteral":
        if (node.extra?.isUninitialized) return scope.markOperation(`$r.throwUninitialized(${quote(node.value)})`);
        return node.extra?.isUnsupported ? this.reject(node.value) : quote(node.value);
      case "NumericLiteral":
      case "BooleanLiteral":
        return String(node.value);
      case "BigIntLiteral":
        return `${node.value}n`;
      case "NullLiteral":
        return "null";
      case "RegExpLiteral":
        return `new(/x/.constructor)(${quote(node.pattern)},${quote(node.flags)})`;
      case "ThisExpression":
        return read(scope.declare("this").id);
      case "MetaProperty":
        return node.meta.name === "new" ? read(scope.declare("new.target").id) : this.reject("import.meta");
      case "Identifier":
      case "MemberExpression": {
        const reference = this.compileReference(node);
        return sequence(...reference.setup, reference.get());
      }
      case "SequenceExpression":
        return join(node.expressions.map((expression) => this.compileExpression(expression)));
      case "LogicalExpression":
        return concat(
          this.compileExpression(node.left),
          branch(concat(node.operator, this.compileExpression(node.right)), concat()),
        );
      case "ConditionalExpression":
        return concat(
          this.compileExpression(node.test),
          branch(
            concat("?", this.compileExpression(node.consequent)),
            concat(":", this.compileExpression(node.alternate)),
          ),
        );
      case "BinaryExpression": {
        const [left, right] = [node.left, node.right].map((operand) => this.saveOperand(setup, operand));
        const operation = concat(left, ` ${node.operator} `, right);
        return /^[=!]==$/.test(node.operator) ? operation : scope.markOperation(operation);
      }
      case "UnaryExpression":
        return this.compileUnary(node, setup);
      case "UpdateExpression": {
        const reference = this.compileReference(node.argument);
        setup.push(...reference.setup);
        const value = this.saveValue(setup, reference.get());
        const oldValue = this.saveValue(setup, scope.markOperation(value, node.operator));
        return sequence(reference.set(value), node.prefix ? value : oldValue);
      }
      case "AssignmentExpression": {
        const reference = this.compileReference(node.left);
        setup.push(...reference.setup);
        const oldValue = node.operator === "=" ? undefined : this.saveValue(setup, reference.get());
        const right = this.saveOperand(setup, node.right, node.left.type === "Identifier" ? node.left.name : undefined);
        const value = oldValue ? scope.markOperation(oldValue, ` ${node.operator.slice(0, -1)} `, right) : right;
        return reference.set(this.saveValue(setup, value));
      }
      case "ArrayExpression":
        return concat("[", ...node.elements.flatMap((element) => [this.saveOperand(setup, element), ","]), "]");
      case "ObjectExpression":
        return this.compileObject(node, setup);
      case "FunctionExpression":
        return this.compileClosure(node, name);
      case "CallExpression":
      case "NewExpression":
        return this.compileCall(node, setup, name);
      case "YieldExpression": {
        const argument = node.argument ? this.saveOperand(setup, node.argument) : "void 0";
        if (!node.delegate) return concat(`yield ${scope.frame}.suspend(`, argument, ",", scope.addSite(), ")");
        const iterator = this.saveValue(setup, scope.markOperation("$r.getIterator(", argument, ")"));
        return scope.markOperation("yield*{[$r.iteratorKey]:()=>", iterator, "}");
      }
      default:
        return this.reject(`the syntax ${node.type}`);
    }
  }

  protected compileClosure(node: t.FunctionExpression | t.FunctionDeclaration, inferredName = ""): Fragment {
    const name = node.id?.name ?? inferredName;
    const { text, tag } = this.compileFunction(node, name);
    // A computed key is much slower than a literal one.
    const key = name === "__proto__" ? `[${quote(name)}]` : quote(name);
    const closure = concat(`$r.tag({${key}:function${text}}[${quote(name)}],`, tag, ")");
    return node.type === "FunctionExpression" && node.id ? concat("($self=>$self=", closure, ")()") : closure;
  }

  private compileUnary({ operator, argument }: t.UnaryExpression, setup: Part[]): Part {
    const { scope } = this;
    if (operator === "delete") {
      if (argument.type !== "MemberExpression") return this.reject("delete of a variable");
      const [object, key] = this.saveMember(setup, argument);
      return scope.markOperation("delete $r.checkWrite(", object, ")[", key, "]");
    }
    const isGlobal = argument.type === "Identifier" && argument.name !== "arguments" && !scope.resolve(argument.name);
    if (operator === "typeof" && isGlobal) return `typeof $r.globalObject[${quote(argument.name)}]`;
    const operation = concat(`${operator} `, this.saveOperand(setup, argument));
    return "+-~".includes(operator) ? scope.markOperation(operation) : operation;
  }

  private compileObject({ properties }: t.ObjectExpression, setup: Part[]): Fragment {
    const accessorTags: Part[] = [];
    const members = (properties as (t.ObjectProperty | t.ObjectMethod)[]).map((property) => {
      const key =
        property.key.type === "Identifier" ? property.key.name : String((property.key as t.StringLiteral).value);
      if (property.type === "ObjectProperty")
        return concat(quote(key), ":", this.saveOperand(setup, property.value, key));
      const { text, tag } = this.compileFunction(property, key);
      accessorTags.push(concat(`,[${quote(key)},${quote(property.kind)},`, tag, "]"));
      return `${property.kind} ${quote(key)}${text}`;
    });
    const object = concat("{", join(members), "}");
    return accessorTags.length > 0 ? concat("$r.tagAccessors(", object, ...accessorTags, ")") : object;
  }

  /** The site follows the operands, so they are not live during the call: the callee keeps those that it needs. */
  private compileCall(node: t.CallExpression | t.NewExpression, setup: Part[], name?: string): Fragment {
    const { scope } = this;
    const { callee } = node;
    let receiver: Part = "void 0";
    let target: Part;
    if (callee.type === "MemberExpression") {
      const [object, key] = this.saveMember(setup, callee);
      receiver = object;
      target = this.saveValue(setup, scope.markOperation(object, "[", key, "]"));
    } else target = this.saveOperand(setup, callee);
    // Babel passes the body of an async function to a helper, and assigns the result to the function's name.
    const bodyName =
      callee.type === "Identifier" && callee.name === "_asyncToGenerator" ? name?.replace(/^_|\d+$/g, "") : undefined;
    const args = join(node.arguments.map((argument) => this.saveOperand(setup, argument, bodyName)));
    const start =
      node.type === "NewExpression" ? concat("$r.constructAt(", target) : concat("$r.callAt(", target, ",", receiver);
    return concat(start, ",[", args, "],", scope.addSite(this.tailCalls.has(node)), ")");
  }
}
