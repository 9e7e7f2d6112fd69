// Compiles ES5 with generators so that the whole state of each call and closure is visible to a `Runtime`.

import type * as t from "@babel/types";
import { type CompiledSource, type FunctionInfo, MODULE_PARAMETERS } from "./compiled-source.js";
import { type CompiledFunction, ExpressionCompiler, type FunctionNode } from "./expressions.js";
import {
  addTargets,
  assign,
  branch,
  concat,
  type Fragment,
  jump,
  NO_VARIABLES,
  type Part,
  read,
  sequence,
} from "./fragment.js";
import { FunctionScope } from "./function-scope.js";
import { hoistGenerator } from "./hoist-generator.js";
import { findTailCalls } from "./tail-calls.js";

/** The values of the variables that a function has without declaring them. */
const IMPLICIT_VARIABLES = { this: "$r.toReceiver(this)", arguments: "arguments", "new.target": "new.target" };

/** Returns the statements that are directly nested in `node`. */
function getChildStatements(node: t.Node): t.Node[] {
  const fields = node as unknown as Record<string, t.Node | t.Node[] | null | undefined>;
  if (node.type === "FunctionDeclaration") return [];
  return ["init", "left", "body", "consequent", "alternate", "cases", "block", "handler", "finalizer"]
    .flatMap((key) => fields[key] ?? [])
    .filter(({ type }) => /Statement$|Declaration$|^SwitchCase$|^CatchClause$/.test(type));
}

function compileLoop(
  labels: readonly string[],
  test: Fragment,
  body: Fragment,
  update: Fragment,
  testsFirst = true,
): Fragment {
  const prefix = labels.map((label) => `${label}:`).join("");
  const continueJumps = ["continue", ...labels.map((label) => `continue ${label}`)];
  return {
    text:
      prefix +
      (testsFirst ? `for(;${test.text};${update.text}){${body.text}}` : `do{${body.text}}while(${test.text});`),
    flow(live, context) {
      for (let beforeBody = NO_VARIABLES; ;) {
        const beforeTest = test.flow(live.union(beforeBody), context);
        const afterBody = update.flow(beforeTest, context);
        const bodyContext = addTargets(addTargets(context, ["break"], live), continueJumps, afterBody);
        const next = body.flow(afterBody, bodyContext);
        if (next.isSubsetOf(beforeBody)) return testsFirst ? beforeTest : beforeBody;
        beforeBody = beforeBody.union(next);
      }
    },
  };
}

interface ModuleOutput {
  readonly functions: ((() => FunctionInfo) | undefined)[];
  readonly declarations: string[];
}

class FunctionCompiler extends ExpressionCompiler {
  private jumpCount = 0;

  constructor(
    scope: FunctionScope,
    private readonly module: ModuleOutput,
  ) {
    super(scope);
  }

  protected compileFunction(node: FunctionNode, name = ""): CompiledFunction {
    const { module, scope } = this;
    const line = node.loc?.start.line ?? node.body.loc?.start.line ?? (scope.parent ? scope.line : 0);
    // Babel names a function that it moves `_name` or `_name2`.
    const isGeneratedName = !node.loc && name.startsWith("_");
    const displayName = (
      isGeneratedName ? name.slice(1).replace(/\d+$/, "") : name.replace(/^_[A-Z][A-Za-z]*_/, "#")
    ).replace(/^(ref|loop|value)?$/, scope.name);
    const innerScope = new FunctionScope(module.functions.push(undefined) - 1, displayName, line, scope);
    const parameters = node.params.map((parameter) => (parameter as t.Identifier).name);
    const selfName = node.type === "FunctionExpression" ? node.id?.name : undefined;
    return new FunctionCompiler(innerScope, module).compileBody(parameters, node.body, node.generator, selfName);
  }

  compileBody(
    parameterNames: readonly string[],
    block: t.BlockStatement | t.Program,
    isGenerator = false,
    selfName?: string,
  ): CompiledFunction {
    const { scope } = this;
    const { line, frame, index } = scope;
    scope.isGenerator = isGenerator;
    scope.isStrict =
      scope.parent?.isStrict === true || block.directives.some(({ value }) => value.value === "use strict");
    if (!isGenerator) this.tailCalls = findTailCalls(block);
    const entry = scope.addSite();
    const parameters = parameterNames.map((name) => scope.declare(name).id);
    this.declareVariables(block);
    const initialValues = new Map<string, string>();
    if (selfName && !scope.bindings.has(selfName)) initialValues.set(scope.declare(selfName).id, "$self");
    const body = this.compileBlock(block.body);
    concat(entry, body).flow(NO_VARIABLES, { handler: NO_VARIABLES, targets: new Map() });
    this.module.functions[index] = () => scope.getInfo(line, parameters);

    for (const [name, value] of Object.entries(IMPLICIT_VARIABLES))
      if (scope.bindings.has(name)) initialValues.set(scope.declare(name).id, value);
    const ids = scope.variables.map(({ id }) => id);
    const locals = ids
      .filter((id) => !parameters.includes(id))
      .map((id) => (initialValues.has(id) ? `${id}=${initialValues.get(id)}` : id));
    const directive = scope.isStrict ? '"use strict";' : "";
    const frameArguments = `$m[${index}],()=>[${scope
      .listFrameValues()
      .map(({ id }) => id)
      .join()}]`;
    const [createFrame, run] = isGenerator
      ? [`$r.createFrame(${frameArguments})`, `return $r.createGenerator(${frame},${this.startGenerator(body)})`]
      : [
          `$r.enter(${frameArguments},new.target&&this)`,
          `try{${body.text}}catch($e){throw $r.recordThrow($e)}finally{$r.leave(${frame})}`,
        ];
    return {
      text: `(${parameters.join()}){${directive}var ${[...locals, `${frame}=${createFrame}`].join()};${run}}`,
      tag: concat(`$m[${index}],`, scope.compileCaptures()),
    };
  }

  private startGenerator(body: Fragment): string {
    const { declaration, call } = hoistGenerator(this.scope, body.text);
    this.module.declarations.push(declaration);
    return call;
  }

  private declareVariables(node: t.Node): void {
    if (node.type === "FunctionDeclaration") this.scope.declare(node.id!.name);
    if (node.type === "VariableDeclaration")
      for (const { id } of node.declarations) this.scope.declare((id as t.Identifier).name);
    for (const child of getChildStatements(node)) this.declareVariables(child);
  }

  private compileBlock(statements: readonly t.Statement[]): Fragment {
    const hoisted = statements
      .filter((node) => node.type === "FunctionDeclaration")
      .map((node) => concat(assign(this.scope.declare(node.id!.name).id, this.compileClosure(node)), ";"));
    return concat(...hoisted, ...statements.map((node) => this.compileStatement(node)));
  }

  /** Saves the completion that each enclosing `finally` block resumes. */
  private saveCompletion(value: Part = ""): Part[] {
    const jumpIndex = ++this.jumpCount;
    return this.scope.completions.flatMap((id) => [assign(id, concat(`[${jumpIndex},`, value, "]")), ";"]);
  }

  private compileTest(node?: t.Expression | null): Fragment {
    return sequence(this.scope.markOperation("0"), node ? this.compileExpression(node) : "true");
  }

  private compileStatement(node: t.Node, labels: readonly string[] = []): Fragment {
    const { scope } = this;
    scope.line = node.loc?.start.line ?? scope.line;
    switch (node.type) {
      case "EmptyStatement":
      case "DebuggerStatement":
      case "FunctionDeclaration":
        return concat();
      case "ExpressionStatement":
        return concat(this.compileExpression(node.expression), ";");
      case "VariableDeclaration":
        return concat(
          ...node.declarations.flatMap(({ id, init }) => {
            const { name } = id as t.Identifier;
            return init ? [assign(scope.resolve(name)!.id, this.compileExpression(init, name)), ";"] : [];
          }),
        );
      case "BlockStatement":
        return this.compileBlock(node.body);
      case "IfStatement":
        return concat(
          "if",
          this.compileExpression(node.test),
          branch(
            concat("{", this.compileStatement(node.consequent), "}"),
            node.alternate ? concat("else{", this.compileStatement(node.alternate), "}") : concat(),
          ),
        );
      case "ReturnStatement": {
        const setup: Part[] = [];
        const value = this.saveValue(setup, node.argument ? this.compileExpression(node.argument) : "void 0");
        return concat(...setup, ";", ...this.saveCompletion(value), `return ${scope.frame}.result=`, value, jump(";"));
      }
      case "ThrowStatement":
        return concat(
          `throw $r.recordThrow(${scope.frame}.suspend(`,
          this.compileExpression(node.argument),
          ",",
          scope.addSite(),
          jump("));"),
        );
      case "BreakStatement":
      case "ContinueStatement": {
        const text =
          (node.type === "BreakStatement" ? "break" : "continue") + (node.label ? ` $l${node.label.name}` : "");
        return concat(...this.saveCompletion(), jump(`${text};`, text));
      }
      case "LabeledStatement": {
        // `continue` needs a label directly on the loop, and `break` one around the loop's initialization too.
        const label = `$l${node.label.name}`;
        const body = this.compileStatement(node.body, [...labels, label]);
        const isOnLoop = (child: t.Node): boolean =>
          child.type === "LabeledStatement" ? isOnLoop(child.body) : /^(For|While|DoWhile)/.test(child.type);
        return {
          text: isOnLoop(node.body) ? body.text : `${label}:{${body.text}}`,
          flow: (live, context) => body.flow(live, addTargets(context, [`break ${label}`], live)),
        };
      }
      case "WhileStatement":
      case "DoWhileStatement":
        return compileLoop(
          labels,
          this.compileTest(node.test),
          this.compileStatement(node.body),
          concat(),
          node.type === "WhileStatement",
        );
      case "ForStatement": {
        const { init } = node;
        const start = !init
          ? ""
          : init.type === "VariableDeclaration"
            ? this.compileStatement(init)
            : this.compileExpression(init);
        const [test, update] = [
          this.compileTest(node.test),
          node.update ? this.compileExpression(node.update) : concat(),
        ];
        return concat(start, ";", compileLoop(labels, test, this.compileStatement(node.body), update));
      }
      case "ForInStatement":
        return this.compileForIn(node, labels);
      case "SwitchStatement":
        return this.compileSwitch(node);
      case "TryStatement":
        return node.finalizer ? this.compileFinally(node, node.finalizer) : this.compileCatch(node);
      default:
        return concat(this.reject(`the syntax ${node.type}`), ";");
    }
  }

  private compileForIn({ left, right, body }: t.ForInStatement, labels: readonly string[]): Fragment {
    const setup: Part[] = [];
    const object = this.saveValue(setup, this.compileExpression(right));
    const keys = this.saveValue(setup, this.scope.markOperation("$r.listKeys(", object, ")"));
    const keySetup: Part[] = [];
    const key = this.saveValue(keySetup, concat("$r.checkWrite(", keys, ").shift()"));
    const target = this.compileReference(left.type === "VariableDeclaration" ? left.declarations[0].id : left);
    const iteration = concat(
      ...keySetup,
      ";if(!$r.hasKey(",
      object,
      ",",
      key,
      "))",
      branch(jump("continue;", "continue"), concat()),
      sequence(...target.setup, target.set(key)),
      ";",
      this.compileStatement(body),
    );
    return concat(sequence(...setup), ";", compileLoop(labels, concat(keys, ".length"), iteration, concat()));
  }

  private compileSwitch(node: t.SwitchStatement): Fragment {
    const setup: Part[] = [];
    const value = this.saveValue(setup, this.compileExpression(node.discriminant));
    const cases = node.cases.map(({ test, consequent }) => ({
      test: test && this.compileExpression(test),
      body: this.compileBlock(consequent),
    }));
    const caseTexts = cases.map(({ test, body }) => `${test ? `case ${test.text}` : "default"}:${body.text}`);
    return concat(...setup, {
      text: `;switch(${value.text}){${caseTexts.join("")}}`,
      flow(live, context) {
        const bodyContext = addTargets(context, ["break"], live);
        let [beforeBody, afterTests] = [live, value.flow(live, context)];
        for (const { body } of cases.toReversed())
          afterTests = afterTests.union((beforeBody = body.flow(beforeBody, bodyContext)));
        return cases.reduceRight((after, { test }) => after.union(test?.flow(after, context) ?? after), afterTests);
      },
    });
  }

  private compileCatch({ block, handler }: t.TryStatement): Fragment {
    const { bindings } = this.scope;
    const body = this.compileStatement(block);
    if (!handler) return body;
    const name = (handler.param as t.Identifier | null)?.name ?? "";
    const shadowed = bindings.get(name);
    const variable = this.scope.addVariable(name);
    bindings.set(name, variable);
    const recovery = concat(assign(variable.id, "$r.catchError($e)"), ";", this.compileStatement(handler.body));
    if (shadowed) bindings.set(name, shadowed);
    else bindings.delete(name);
    return {
      text: `try{${body.text}}catch($e){${recovery.text}}`,
      flow(live, context) {
        const handler = recovery.flow(live, context).union(context.handler);
        return body.flow(live, { ...context, handler }).union(handler);
      },
    };
  }

  private compileFinally(node: t.TryStatement, finalizer: t.BlockStatement): Fragment {
    const { scope } = this;
    const { id } = scope.addVariable();
    scope.completions.push(id);
    const body = this.compileCatch(node);
    scope.completions.pop();
    // A jump that stays inside the finalizer overwrites the completions of the enclosing blocks, so they are restored.
    const restorations = scope.completions.flatMap((outerId) => [assign(outerId, read(id)), ";"]);
    const cleanup = concat(this.compileStatement(finalizer), ...restorations, read(id, ""));
    return {
      text: `try{${id}=0;${body.text};${id}=0}catch($e){${id}=[0,$e];throw $r.recordThrow($e)}finally{$r.catchError();${cleanup.text}}`,
      flow(live, context) {
        const continuations = context.targets
          .values()
          .reduce((all, target) => all.union(target), live.union(context.handler));
        const handler = cleanup
          .flow(continuations, context)
          .union(context.handler)
          .difference(new Set([id]));
        return body.flow(handler, { ...context, handler }).union(handler);
      },
    };
  }
}

export function compileProgram(program: t.Program): CompiledSource {
  const module: ModuleOutput = { functions: [undefined], declarations: [] };
  const { text } = new FunctionCompiler(new FunctionScope(0, "", 1), module).compileBody(MODULE_PARAMETERS, program);
  return {
    code: `${module.declarations.join("")}return function${text}`,
    functions: module.functions.map((getInfo) => getInfo!()),
  };
}
