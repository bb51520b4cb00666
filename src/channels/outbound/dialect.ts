// Writes a message in a platform's own Markdown, so that only what Muster has read as formatting is shown as such.
import { alignedTable, type Block, type Span } from "./markdown.ts";

/** Invisible. It keeps a platform from reading the characters around it as one mark. */
export const WORD_JOINER = "\u2060";

/** What differs between the platforms that take Markdown. */
export interface Dialect {
  /** Keeps text from being read as markup. */
  escape(text: string): string;
  /** The same for the start of a line that has been escaped. */
  escapeStart(line: string): string;
  /** How many tables a message may have. The others become code. */
  maxTables: number;
}

const FENCE = "```";
const BARE_URL = /(https?:\/\/[^\s<>`*|]+)/;

function spanText({ text, isBold, isItalic, isStruck, isCode, href }: Span, dialect: Dialect): string {
  // A mark holds only right beside the words.
  const [, before, words = "", after] = /^(\s*)([\s\S]*?)(\s*)$/.exec(text) ?? [];
  if (words === "") return text;
  // An escape would become part of an address.
  const escaped = words.split(BARE_URL).map((piece, index) => (index % 2 === 1 ? piece : dialect.escape(piece)));
  const code = words.includes("`") ? `\`\` ${words.replaceAll("``", `\`${WORD_JOINER}\``)} \`\`` : `\`${words}\``;
  const marks = [isStruck && "~~", isBold && "**", isItalic && "*"].filter(Boolean);
  const marked = [...marks, isCode ? code : escaped.join(""), ...marks.toReversed()].join("");
  return before + (href ? `[${marked}](${href.replaceAll("(", "%28").replaceAll(")", "%29")})` : marked) + after;
}

export function toMarkdown(blocks: Block[], dialect: Dialect): string {
  const inline = (spans: Span[]) => spans.map((span) => spanText(span, dialect)).join("");
  const fenced = (text: string, language = "") =>
    [FENCE + language, text.replace(/`(?=``)/g, `$&${WORD_JOINER}`), FENCE].join("\n");
  const row = (cells: string[]) => `| ${cells.join(" | ")} |`;
  let tables = 0;
  const lines = blocks.map((block) => {
    if (block.type === "code") return fenced(block.text, block.language);
    if (block.type === "item") return block.marker + inline(block.spans);
    if (block.type === "quote") return `> ${inline(block.spans)}`;
    if (block.type === "heading") return inline(block.spans.map((span) => ({ ...span, isBold: true })));
    if (block.type !== "table") return dialect.escapeStart(inline(block.spans));
    if (++tables > dialect.maxTables) return fenced(alignedTable(block.rows));
    const [head = [], ...body] = block.rows.map((cells) => cells.map((spans) => inline(spans).replaceAll("|", "\\|")));
    return ["", ...[head, head.map(() => "---"), ...body].map(row), ""].join("\n");
  });
  return lines.join("\n");
}
