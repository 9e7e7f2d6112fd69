const MAX_EXCERPT_LINES = 8;
const CONTEXT_LINES = 2;

const getIndentation = (text: string): number => text.search(/\S|$/);

/**
 * The numbers of the lines that show the statement at `line` in its context: the whole statement if it continues on
 * later lines, and otherwise its neighbors. `getText` is undefined for a line that is unavailable.
 */
export function listExcerptLines(line: number, getText: (line: number) => string | undefined): number[] {
  const text = getText(line) ?? "";
  const isHeader = /([{([]|=>)\s*$/.test(text);
  const lines = Array.from({ length: MAX_EXCERPT_LINES }, (_, i) => line - (isHeader ? 0 : CONTEXT_LINES) + i);
  const isLast = (each: number): boolean =>
    isHeader
      ? each > line && Boolean(getText(each)?.trim()) && getIndentation(getText(each)!) <= getIndentation(text)
      : each === line + CONTEXT_LINES;
  return lines.slice(0, lines.findIndex(isLast) + 1 || undefined).filter((each) => getText(each) !== undefined);
}
