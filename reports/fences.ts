import type { CheckResult } from "../checker/results/result.js";
import type { AccessSite, DeclaredFence, FencesResult, RequiredFence } from "../workflows/fences/result.js";
import { formatCount, formatList, formatTitle } from "./format.js";
import { formatFinding } from "./renderers/text.js";
import { createReportModel } from "./report-model.js";
import { escapeControlCharacters, formatColumns, PLAIN_STYLE, type TerminalOptions, wrapText } from "./terminal.js";
import { REGION_LEGEND } from "./trace/format-trace.js";

const formatSource = ({ source }: AccessSite): string => (source ? `${source.file}:${source.line}` : "unknown line");

const formatAccess = ({ access, variable }: AccessSite): string => `the ${access} of ${variable}`;

/** Returns a phrase such as "after the write of turn" or "release on the write of locked". */
export const formatRequirement = (fence: RequiredFence): string =>
  `${fence.side ?? `${fence.order} on`} ${formatAccess(fence)}`;

function formatSummary({ verdict, explanation = "", fences, properties, params }: FencesResult): string {
  if (verdict === "violated") return `No placement helps. ${explanation}`;
  if (verdict === "inconclusive") return `The result is unproved. ${explanation}`;
  const isC11 = params.memory === "c11";
  const solution = isC11
    ? fences.length > 0
      ? "these orderings"
      : "only relaxed accesses"
    : fences.length > 0
      ? formatCount(fences.length, "fence")
      : "no fence";
  const isMinimal = fences.length > 0 && fences.every(({ counterexamples }) => counterexamples.length > 0);
  const minimality = isC11 ? "None of the orderings can be weakened." : "No smaller set of fences suffices.";
  const names = formatList(properties);
  if (verdict === "holds")
    return `With ${solution}, ${names} ${properties.length > 1 ? "hold" : "holds"}. ${isMinimal ? minimality : ""}`.trim();
  return `With ${solution}, no violation of ${names} was found, but the result is unproved. ${explanation} ${isMinimal && !isC11 ? minimality : ""}`.trim();
}

const RC11_CAVEAT =
  "These orderings are for RC11, and liveness assumes fair propagation. C++20 is weaker: it allows load buffering, " +
  "and a relaxed write does not continue an earlier release of its own thread.";

const DECLARED_VERDICTS: Record<FencesResult["verdict"], string> = {
  holds: "As written, with its own fences and orderings, the model has these properties.",
  bounded: "As written, with its own fences and orderings, the model has no violation within a bound.",
  violated: "As written, with its own fences and orderings, the model violates a property.",
  inconclusive: "The check of the model as written reached a limit.",
};

const formatRedundancy = ({ isRedundant }: DeclaredFence): string =>
  isRedundant === undefined ? "undecided" : isRedundant ? "redundant" : "required";

/** Renders the terminal report: the required fences or orderings, the model's own fences, then each counterexample. */
export function renderFencesText(
  result: FencesResult,
  { style = PLAIN_STYLE, width = 120 }: TerminalOptions = {},
): string {
  const { verdict, fences, relaxedAccesses, declaredFences, declaredVerdict, skippedProperties, counterexample } =
    result;
  const formatSites = <Site extends AccessSite>(sites: readonly Site[], describe: (site: Site) => string): string[] =>
    sites.length === 0
      ? []
      : ["", ...formatColumns(sites.map((site) => [formatSource(site), describe(site), [site.text, style.dim]]))];
  const formatCounterexample = (check: CheckResult): string[] =>
    formatFinding(
      { ...createReportModel(check).findings[0], reproduceCommand: "" },
      { style, width, isAbridged: false },
    );
  const counterexampleLines = [
    ...(counterexample ? formatCounterexample(counterexample) : []),
    ...fences.flatMap((fence) =>
      fence.counterexamples.flatMap(({ order, result: check }) => {
        const change = order
          ? `With ${order} on ${formatAccess(fence)}`
          : `Without the fence ${formatRequirement(fence)}`;
        return [
          "",
          style.bold(escapeControlCharacters(`${change} (${formatSource(fence)}):`)),
          ...formatCounterexample(check),
        ];
      }),
    ),
  ];
  const color = verdict === "holds" ? style.green : verdict === "violated" ? style.red : style.yellow;
  const sites = [
    ...fences,
    ...relaxedAccesses.map((site): RequiredFence => ({ ...site, order: "relaxed", counterexamples: [] })),
  ];
  const hasUsers = [counterexample, fences[0]?.counterexamples[0]?.result].some((check) => check?.annotations.users);
  const lines = [
    style.bold(escapeControlCharacters(formatTitle(result))),
    "",
    ...wrapText(formatSummary(result), width).map((line) => color(line)),
    ...(skippedProperties.length > 0
      ? wrapText(`Left out, because atomic memory violates it too: ${formatList(skippedProperties)}.`, width)
      : []),
    ...result.warnings.flatMap((warning) => wrapText(`Warning: ${warning}`, width)).map((line) => style.yellow(line)),
    ...formatSites(sites, formatRequirement),
    ...(result.params.memory === "c11" && sites.length > 0 ? ["", ...wrapText(RC11_CAVEAT, width)] : []),
    ...(declaredVerdict ? ["", DECLARED_VERDICTS[declaredVerdict]] : []),
    ...(declaredVerdict === "violated" ? [] : formatSites(declaredFences, formatRedundancy)),
    ...(hasUsers ? ["", REGION_LEGEND] : []),
    ...counterexampleLines,
  ];
  return `${lines.join("\n")}\n`;
}
