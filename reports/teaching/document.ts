import { escapeLatex, LATEX_PREAMBLE } from "../escape/latex.js";
import { escapeMarkdown, formatCodeBlock } from "../escape/markdown.js";
import { escapeControlCharacters } from "../terminal.js";

/** Unescaped text with code spans. */
export type InlineContent = readonly (string | { code: string })[];

export type Block =
  | { title: string }
  | { heading: string }
  | { paragraph: InlineContent }
  | { items: readonly InlineContent[] }
  | { lines: readonly string[]; language?: string };

/** A template tag that formats each interpolated value as a code span. */
export function inline(texts: TemplateStringsArray, ...values: string[]): InlineContent {
  return texts.flatMap((text, i) => (i < values.length ? [text, { code: values[i] }] : [text]));
}

function formatMarkdownInline(segments: InlineContent): string {
  const formatCodeSpan = (text: string): string => {
    const delimiter = "`".repeat(1 + Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)));
    return text.includes("`") ? `${delimiter} ${text} ${delimiter}` : delimiter + text + delimiter;
  };
  return segments
    .map((segment) =>
      typeof segment === "string"
        ? /^ */.exec(segment)![0] + escapeMarkdown(segment)
        : formatCodeSpan(escapeControlCharacters(segment.code)),
    )
    .join("")
    .trim();
}

export function renderMarkdownDocument(blocks: readonly Block[]): string {
  const renderedBlocks = blocks.map((block) => {
    if ("title" in block) return `# ${escapeMarkdown(block.title)}`;
    if ("heading" in block) return `## ${escapeMarkdown(block.heading)}`;
    if ("paragraph" in block) return formatMarkdownInline(block.paragraph);
    if ("items" in block) return block.items.map((item) => `- ${formatMarkdownInline(item)}`).join("\n");
    return formatCodeBlock(block.lines, block.language);
  });
  return `${renderedBlocks.join("\n\n")}\n`;
}

/** The typewriter font has every ASCII character at its ASCII code, so `\char` keeps columns aligned. */
function escapeLatexCode(text: string): string {
  return escapeControlCharacters(text).replace(/[#$%&_{}\\~^<>|"[\]*]|[^#$%&_{}\\~^<>|"[\]*]+/gu, (segment) =>
    /^[#$%&_{}\\~^<>|"[\]*]$/.test(segment) ? `{\\char${segment.charCodeAt(0)}}` : escapeLatex(segment),
  );
}

function formatLatexInline(segments: InlineContent): string {
  return segments
    .map((segment) =>
      typeof segment === "string" ? escapeLatex(segment) : `\\texttt{${escapeLatexCode(segment.code)}}`,
    )
    .join("");
}

/**
 * Renders a standalone document that needs only LaTeX's base packages. Code is escaped, because its text could close a
 * `verbatim` environment.
 */
export function renderLatexDocument(blocks: readonly Block[]): string {
  const renderedBlocks = blocks.map((block) => {
    if ("title" in block) return `{\\LARGE\\bfseries ${escapeLatex(block.title)}\\par}`;
    if ("heading" in block) return `\\filbreak\n\\subsection*{${escapeLatex(block.heading)}}`;
    if ("paragraph" in block) return formatLatexInline(block.paragraph);
    if ("items" in block) {
      const items = block.items.map((item) => `\\item{} ${formatLatexInline(item)}`);
      return [
        "\\begin{itemize}\\setlength{\\itemsep}{2pt}\\setlength{\\parskip}{0pt}",
        ...items,
        "\\end{itemize}",
      ].join("\n");
    }
    const lines = block.lines.map((line) => `\\codeline{${escapeLatexCode(line).replaceAll(" ", "\\ ")}}`);
    return ["\\begin{code}", ...lines, "\\end{code}"].join("\n");
  });
  return String.raw`\documentclass[10pt]{article}
\usepackage[margin=1.8cm]{geometry}
${LATEX_PREAMBLE}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\newenvironment{code}{\par\smallskip\footnotesize\ttfamily\setlength{\parskip}{0pt}\setlength{\leftskip}{1em}}{\par}
\newcommand{\codeline}[1]{\hangindent=4em\mbox{}#1\par}
\begin{document}
\raggedright
\frenchspacing

${renderedBlocks.join("\n\n")}

\end{document}
`;
}
