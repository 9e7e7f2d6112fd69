import type * as t from "@babel/types";
import type { CompiledSource } from "./compiled-source.js";
import { addDeadZoneChecks, type Path } from "./dead-zone-checks.js";
import { compileProgram } from "./function-compiler.js";

/** The part of `@babel/standalone` that is used. */
export interface Babel {
  transform(source: string, options: object): { ast: t.File; code: string };
  readonly packages: {
    readonly types: typeof t;
    readonly parser: { parse(source: string, options: object): t.File };
  };
}

/** The transforms of preset-env that would hide nothing, or would change a result. */
const EXCLUDED_TRANSFORMS = [
  "regenerator",
  "typeof-symbol",
  "exponentiation-operator",
  "new-target",
  "function-name",
  "unicode-regex",
  "sticky-regex",
  "dotall-regex",
  "named-capturing-groups-regex",
  "unicode-property-regex",
  "unicode-sets-regex",
];

/** A plugin that visits the whole program before any other plugin changes it. */
const createEarlyPlugin = (visitor: object): object => ({
  visitor: { Program: (path: Path) => path.traverse(visitor) },
});

/** Moves a catch parameter into a `let`, so that closures in a loop capture one variable for each iteration. */
function createCatchPlugin({ types }: Babel["packages"]): object {
  const CatchClause = ({ node, scope }: Path<t.CatchClause>): void => {
    if (!node.param?.loc) return;
    const parameter = scope.generateUidIdentifier("error");
    const declaration = types.variableDeclaration("let", [
      types.variableDeclarator(node.param, types.cloneNode(parameter)),
    ]);
    node.param = parameter;
    node.body = types.blockStatement([declaration, node.body]);
    scope.crawl();
  };
  return createEarlyPlugin({ CatchClause });
}

/** Babel's forms of async generators and `await using` take other numbers of microtasks, so they are rejected when they run. */
function createRejectionPlugin({ types }: Babel["packages"]): object {
  const createRejection = (description: string, { loc }: t.Node): t.StringLiteral => ({
    ...types.stringLiteral(description),
    loc,
    extra: { isUnsupported: true },
  });
  const visitor = {
    Function({ node, scope }: Path<t.Function>): void {
      if (!node.async || !node.generator) return;
      const body = types.blockStatement([types.returnStatement(createRejection("an async generator", node))]);
      Object.assign(node, { async: false, generator: false, body });
      scope.crawl();
    },
    VariableDeclaration({ node }: Path<t.VariableDeclaration>): void {
      if (node.kind === "await using") node.declarations[0].init = createRejection("await using", node);
    },
    // jiti has already lowered `await using x = y` in an ES module to `_usingCtx.a(y)`.
    CallExpression({ node }: Path<t.CallExpression>): void {
      const { object, property } = node.callee as { object?: t.Identifier; property?: t.Identifier };
      if (/^_usingCtx\d*\.a$/.test(`${object?.name}.${property?.name}`))
        node.arguments = [createRejection("await using", node.arguments[0])];
    },
  };
  return createEarlyPlugin(visitor);
}

/** Compiles a CommonJS module. Babel lowers it to ES5 with generators. Throws a `SyntaxError`. */
export function compileSource(babel: Babel, source: string): CompiledSource {
  const { ast } = babel.transform(source, {
    ast: true,
    code: false,
    sourceType: "script",
    parserOpts: { allowReturnOutsideFunction: true },
    targets: { ie: "11" },
    plugins: [
      createRejectionPlugin(babel.packages),
      { visitor: { Program: (path: Path) => addDeadZoneChecks(babel.packages.types, path) } },
      createCatchPlugin(babel.packages),
    ],
    presets: [["env", { modules: false, exclude: EXCLUDED_TRANSFORMS.map((name) => `transform-${name}`) }]],
  });
  return compileProgram(ast.program);
}
