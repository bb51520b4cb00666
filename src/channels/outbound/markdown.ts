// Reads a message into what every platform can show. Lines stay as they were written, since people copy from them.
import type { Token } from "markdown-it";
import stringWidth from "string-width";
import { markdownParser } from "../../markdown.ts";

export interface Span {
  text: string;
  isBold?: boolean;
  isItalic?: boolean;
  isStruck?: boolean;
  isCode?: boolean;
  href?: string | undefined;
}

export type Block =
  | { type: "line" | "heading" | "quote"; spans: Span[] }
  /** `marker` is its indentation with its bullet or number. */
  | { type: "item"; marker: string; spans: Span[] }
  | { type: "code"; language: string; text: string }
  | { type: "table"; rows: Span[][][] };

const STYLES: Record<string, "isBold" | "isItalic" | "isStruck"> = { strong: "isBold", em: "isItalic", s: "isStruck" };

// A backslash is more often part of a path than an escape, and the platforms find a bare address by themselves.
const parser = markdownParser().disable(["escape", "entity", "image", "autolink", "linkify"]);
// Any other link stays as it was written. `tg://user` would be a mention, and `list[0](x)` is no link at all.
parser.validateLink = (href) => /^https?:\/\//i.test(href);

function spansOf(source: string): Span[] {
  const spans: Span[] = [];
  const style: Omit<Span, "text"> = {};
  for (const token of parser.parseInline(source, {})[0]?.children ?? []) {
    const { type, tag, nesting, content } = token;
    const name = STYLES[tag];
    if (name) style[name] = nesting > 0;
    else if (tag === "a") style.href = token.attrGet("href")?.toString();
    else if (content !== "") spans.push({ ...style, text: content, isCode: type === "code_inline" });
  }
  return spans;
}

function rowsOf(tokens: Token[]): Span[][][] {
  const rows: Span[][][] = [];
  for (const { type, content } of tokens) {
    if (type === "table_close") break;
    if (type === "tr_open") rows.push([]);
    if (type === "inline") rows.at(-1)?.push(spansOf(content));
  }
  return rows;
}

function lineOf(line: string): Block {
  const [, heading] = /^#{1,6} +(.+)/.exec(line) ?? [];
  if (heading) return { type: "heading", spans: spansOf(heading) };
  if (line.startsWith("> ")) return { type: "quote", spans: spansOf(line.slice(2)) };
  const [, marker, rest = ""] = /^( *(?:[-*]|\d+\.) )(.*)/.exec(line) ?? [];
  return marker ? { type: "item", marker, spans: spansOf(rest) } : { type: "line", spans: spansOf(line) };
}

export function parseMarkdown(text: string): Block[] {
  const lines = text.split(/\r\n?|\n/);
  const tokens = parser.parse(text, {});
  const multiline = new Map<number, { end: number; block: Block }>();
  for (const [index, { type, map, info, content }] of tokens.entries()) {
    const [start = 0, end = 0] = map ?? [];
    const language = /^[\w+-]*/.exec(info.trim())?.[0] ?? "";
    if (type === "fence") multiline.set(start, { end, block: { type: "code", language, text: content.trimEnd() } });
    if (type === "table_open")
      multiline.set(start, { end, block: { type: "table", rows: rowsOf(tokens.slice(index)) } });
  }
  const blocks: Block[] = [];
  for (let at = 0; at < lines.length; ) {
    const { end = at + 1, block = lineOf(lines[at] ?? "") } = multiline.get(at) ?? {};
    blocks.push(block);
    at = end;
  }
  return blocks;
}

export const parsePlain = (text: string): Block[] =>
  text.split("\n").map((line) => ({ type: "line", spans: [{ text: line }] }));

/** For a monospaced font, in which a Chinese character takes two columns. */
export function alignedTable(rows: Span[][][]): string {
  const shown = ({ text, href }: Span) => (href ? `${text} (${href})` : text);
  const cells = rows.map((row) => row.map((spans) => spans.map(shown).join("")));
  const widthOf = (column: number) => Math.max(...cells.map((row) => stringWidth(row[column] ?? "")));
  const widths = cells[0]?.map((_, column) => widthOf(column)) ?? [];
  const padded = (cell: string, column: number) => cell + " ".repeat((widths[column] ?? 0) - stringWidth(cell));
  const [head = [], ...body] = cells;
  const ruled = [head, widths.map((width) => "-".repeat(width)), ...body];
  return ruled.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}
