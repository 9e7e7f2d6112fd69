import { UsageError } from "../../../checker/errors.js";
import type { Params } from "../../../checker/model/params.js";
import { ConstantEvaluator, findModelDefinition, getLiteralValue } from "./constant-evaluator.js";
import { ConstantFolder } from "./constant-folder.js";
import { formatSource } from "./format-source.js";
import { pruneNode } from "./prune.js";
import { getChildren, type Edit, type Node, SourceFile } from "./source-file.js";

const MAX_PASSES = 100;

/** The params that `source` references, and whether it forwards the entire params object. */
function findParamReferences(source: SourceFile, params: Params): { names: Set<string>; all: boolean } {
  const constants = new ConstantEvaluator(source, params);
  const { build } = findModelDefinition(source);
  const forwardsParams = (node: Node): boolean => {
    const { object, init } = source.getParent(node);
    const isReference = source.getBinding(node) !== undefined && source.getBinding(node)!.id !== node;
    return isReference && constants.isParams(node) && object !== node && init !== node;
  };
  return {
    names: new Set(source.nodes.flatMap((node) => constants.getParamName(node) ?? [])),
    all: build.type === "Identifier" || source.nodes.some(forwardsParams),
  };
}

/** Rejects a bug that is only a flag passed to other code: the listing would name it without containing its code. */
function validateBugIsInSource(source: SourceFile, params: Params): void {
  const constants = new ConstantEvaluator(source, { bug: params.bug });
  for (const node of source.nodes) {
    const { type, arguments: callArguments, callee } = source.getParent(node);
    const isFlag = !getLiteralValue(node) && typeof constants.evaluate(node)?.value === "boolean";
    const isPassedOn = type === "Property" || (callArguments?.includes(node) && source.getBinding(callee));
    const withoutBug = new ConstantEvaluator(source, { bug: "none" });
    if (isFlag && isPassedOn && withoutBug.evaluate(node)?.value !== constants.evaluate(node)?.value)
      throw new UsageError("the bug is a flag passed to other code, so a listing would name it without containing it");
  }
}

/** Collects the outermost edits. The descendants of an edited node are left for the next pass. */
function collectEdits(node: Node, edit: (node: Node) => Edit | undefined): Edit[] {
  const nodeEdit = edit(node);
  return nodeEdit ? [nodeEdit] : getChildren(node).flatMap((child) => collectEdits(child, edit));
}

const normalizeName = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");

/**
 * Specializes a model's source to `params`, as a standalone model without comments, dead branches or `bug`.
 * `componentParams` are kept because components read them. The rewriting assumes that most conditions have no side
 * effects, so the caller must verify that the result is equivalent. Throws a `UsageError` if no listing can be
 * generated.
 */
export function createListing(text: string, name: string, params: Params, componentParams: readonly string[]): string {
  let source = SourceFile.parse(text);
  const rewrite = (edits: readonly Edit[]): void => {
    source = SourceFile.parse(source.applyEdits(edits));
  };
  const replaceHead = (head: string): void => rewrite([{ range: findModelDefinition(source).head.range, text: head }]);
  rewrite(source.createCommentRemovals());
  replaceHead("{}");
  const hasBug = params.bug !== undefined && params.bug !== "none";
  if (hasBug) validateBugIsInSource(source, params);
  const namedLiterals = new Set(source.nodes.flatMap(({ id, init }) => (id && getLiteralValue(init) ? [id.name] : [])));

  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const constants = new ConstantEvaluator(source, params);
    const constantFolder = new ConstantFolder(source, constants, namedLiterals);
    const edits = collectEdits(
      source.root,
      (node) => pruneNode(source, constants, node) ?? constantFolder.foldNode(node),
    );
    if (edits.length === 0) break;
    rewrite(edits);
  }

  const bugName = hasBug ? normalizeName(String(params.bug)) : undefined;
  const isBugName = ({ name }: Node): boolean => bugName !== undefined && normalizeName(name) === bugName;
  const renamed = source.nodes.filter((node) => source.getBinding(node) && isBugName(node));
  rewrite(renamed.map((node) => source.createReplacement(node, "part")));

  const references = findParamReferences(source, params);
  const isNeeded = (param: string): boolean =>
    references.all ||
    references.names.has(param) ||
    componentParams.includes(param) ||
    (param === "n" && findModelDefinition(source).isOrdinaryCode);
  const settings = Object.entries(params)
    .filter(([param]) => param !== "bug" && isNeeded(param))
    .map(
      ([param, value]) =>
        `${/^[a-z]\w*$/i.test(param) ? param : JSON.stringify(param)}: ${typeof value === "string" ? JSON.stringify(value) : value}`,
    );
  replaceHead(`{ name: ${JSON.stringify(name)}${settings.length > 0 ? `, params: { ${settings.join(", ")} }` : ""} }`);

  const names = source.nodes.flatMap(({ type, name, value }) =>
    type === "Identifier" ? [name] : type === "Literal" && typeof value === "string" ? [value] : [],
  );
  const leakedName = names.find(
    (word) => /\bbugs?\b|^bug[A-Z]|[a-z]Bug|^BUG|^Bug/.test(word) || normalizeName(word) === bugName,
  );
  if (leakedName !== undefined) throw new UsageError(`its listing would still contain "${leakedName}"`);
  return formatSource(source.text);
}
