// Babel lowers `let`, `const` and `class` to `var`. Its own option for the temporal dead zone throws for valid code.

import type * as t from "@babel/types";

/** The part of Babel's `NodePath` that is used. */
export interface Path<Node = t.Node> {
  readonly node: Node;
  readonly parentPath: Path;
  readonly scope: {
    readonly bindings: Record<string, Binding>;
    generateUidIdentifier(name: string): t.Identifier;
    crawl(): void;
  };
  findParent(predicate: (path: Path) => boolean): Path | null;
  traverse(visitor: object): void;
  replaceWith(node: t.Node): void;
}

interface Binding {
  readonly identifier: t.Identifier;
  readonly kind: string;
  readonly path: Path;
  readonly referencePaths: Path[];
  readonly constantViolations: Path[];
}

interface Check {
  readonly use: Path;
  /** It is evaluated before `use`. */
  readonly test: t.Expression;
}

const containsNode = (outer: t.Node | null | undefined, inner: t.Node): boolean =>
  Boolean(outer && outer.start! <= inner.start! && inner.end! <= outer.end!);

/** Returns the expressions that read or assign `binding`. */
function listUses({ referencePaths, constantViolations }: Binding): Path[] {
  const isTarget = ({ node, parentPath: { node: parent } }: Path): boolean =>
    parent.type === "UpdateExpression" ||
    (/^For(In|Of)/.test(parent.type) && (parent as t.ForXStatement).left === node);
  return [
    ...new Set([
      ...referencePaths.filter((path) => !isTarget(path)),
      ...constantViolations.filter(({ node }) => /^(Assignment|Update)Expression$/.test(node.type)),
    ]),
  ];
}

/** Whether `use`, which is in the same declaration or parameter list as `identifier`, comes first in evaluation order. */
function precedesBinding(use: Path, identifier: t.Identifier): boolean {
  const isInitializer = (target: t.Node, value?: t.Node | null): boolean =>
    containsNode(target, identifier) && containsNode(value, use.node);
  const owner = use.findParent(({ node }) =>
    node.type === "VariableDeclarator"
      ? isInitializer(node.id, node.init)
      : /^(AssignmentPattern|For(In|Of)Statement)$/.test(node.type) &&
        isInitializer((node as t.AssignmentPattern).left, (node as t.AssignmentPattern).right),
  );
  return owner !== null || use.node.start! < identifier.start!;
}

const createThrow = (types: typeof t, { name }: t.Identifier, { node }: Path): t.StringLiteral => ({
  ...types.stringLiteral(name),
  loc: node.loc,
  extra: { isUninitialized: true },
});

/** Returns the function, `catch` clause or `for` statement whose head declares `binding`. */
function findHeadOwner({ kind, path }: Binding): t.Node | undefined {
  if (kind === "param") return path.parentPath.node;
  if (path.node.type === "CatchClause") return path.node;
  if (kind === "var" || path.node.type !== "VariableDeclarator") return undefined;
  const { node } = path.parentPath.parentPath;
  return node.type.startsWith("For") ? node : undefined;
}

/** A head has no statement that could set a flag, so a closure in it is rejected if it finds the variable undefined. */
function listHeadChecks(types: typeof t, binding: Binding, owner: t.Node): Check[] {
  const { identifier } = binding;
  return listUses(binding)
    .filter((use) => containsNode(owner, use.node) && precedesBinding(use, identifier))
    .map((use) => {
      const outerPath = use.findParent(
        ({ node }) => node === owner || types.isFunction(node) || types.isClassBody(node),
      );
      if (outerPath?.node === owner) return { use, test: createThrow(types, identifier, use) };
      const description = `${identifier.name} in a closure that may run before its initialization`;
      const rejection = { ...types.stringLiteral(description), loc: use.node.loc, extra: { isUnsupported: true } };
      const isUndefined = types.binaryExpression("===", types.identifier(identifier.name), types.buildUndefinedNode());
      return { use, test: types.logicalExpression("&&", isUndefined, rejection) };
    });
}

/** Returns the expressions that can use `binding`, a variable of `block`, before it has been initialized. */
function listEarlyUses(binding: Binding, block: t.Node): Path[] {
  const declaration = binding.path.node;
  return listUses(binding).filter((use) => {
    const outerPath = use.findParent(
      ({ node, parentPath }) =>
        node === block || node === declaration || (node.type === "FunctionDeclaration" && parentPath.node === block),
    );
    // The body of a class has its own binding of the name.
    if (outerPath?.node === declaration)
      return declaration.type !== "ClassDeclaration" && precedesBinding(use, binding.identifier);
    return block.type === "SwitchStatement" || outerPath?.node !== block || use.node.start! < declaration.end!;
  });
}

/** Gives each variable that can be used too early a flag, which those uses test. A failed test throws a `ReferenceError`. */
export function addDeadZoneChecks(types: typeof t, program: Path): void {
  const bindings = new Set<Binding>(Object.values(program.scope.bindings));
  program.traverse({
    Scopable: ({ scope }: Path) => Object.values(scope.bindings).forEach((item) => bindings.add(item)),
  });
  // A change to the tree invalidates paths, so inner expressions are replaced first, and declarations are added last.
  const checks: Check[] = [];
  const insertions: (() => void)[] = [];
  for (const binding of bindings) {
    const { identifier, kind, path } = binding;
    const headOwner = findHeadOwner(binding);
    if (headOwner) {
      checks.push(...listHeadChecks(types, binding, headOwner));
      continue;
    }
    const isClass = path.node.type === "ClassDeclaration";
    if (!isClass && path.node.type !== "VariableDeclarator") continue;
    const statement = isClass ? path : path.parentPath;
    const isLexical = isClass
      ? kind === "let"
      : /^(let|const|using)$/.test((statement.node as t.VariableDeclaration).kind);
    const parent = statement.parentPath.node;
    if (!isLexical || !/^(Program|BlockStatement|SwitchCase)$/.test(parent.type)) continue;
    const block = parent.type === "SwitchCase" ? statement.parentPath.parentPath.node : parent;
    const uses = listEarlyUses(binding, block);
    if (uses.length === 0) continue;
    const { name } = program.scope.generateUidIdentifier("isInitialized");
    for (const use of uses)
      checks.push({
        use,
        test: types.logicalExpression("||", types.identifier(name), createThrow(types, identifier, use)),
      });
    insertions.push(() => {
      const setFlag = types.assignmentExpression("=", types.identifier(name), types.booleanLiteral(true));
      const statements = (parent.type === "SwitchCase" ? parent.consequent : (parent as t.Program).body) as t.Node[];
      const [siblings, next]: [t.Node[], t.Node] = isClass
        ? [statements, types.expressionStatement(setFlag)]
        : [
            (statement.node as t.VariableDeclaration).declarations,
            // `using` accepts null.
            types.variableDeclarator(
              program.scope.generateUidIdentifier("unused"),
              types.sequenceExpression([setFlag, types.nullLiteral()]),
            ),
          ];
      siblings.splice(siblings.indexOf(path.node) + 1, 0, next);
      const flag = types.variableDeclaration("let", [types.variableDeclarator(types.identifier(name))]);
      if (block.type !== "SwitchStatement") return void statements.unshift(flag);
      // The discriminant runs each time that the block is entered.
      const reset = types.assignmentExpression("=", types.identifier(name), types.booleanLiteral(false));
      block.discriminant = types.sequenceExpression([reset, block.discriminant]);
      statements.unshift({ ...flag, kind: "var" });
    });
  }
  const getLength = ({ node }: Path): number => node.end! - node.start!;
  for (const { use, test } of checks.toSorted((a, b) => getLength(a.use) - getLength(b.use))) {
    if (use.parentPath.node.type === "ObjectProperty") use.parentPath.node.shorthand = false;
    use.replaceWith(types.sequenceExpression([test, use.node as t.Expression]));
  }
  for (const insert of insertions) insert();
  if (checks.length > 0) program.scope.crawl();
}
