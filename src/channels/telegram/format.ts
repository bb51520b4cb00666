// Telegram's formatting, as entities beside the text. Nothing has to be escaped, so no text can be taken for markup.
import type { MessageEntity } from "grammy/types";
import { alignedTable, type Block, type Span } from "../outbound/markdown.ts";

export const MAX_LENGTH = 4096;
/** Telegram drops the later ones without a word. */
const MAX_ENTITIES = 100;

/** Telegram pings whoever is named so, except in code or in an address. */
const MENTION = /((?=@)(?<![a-zA-Z\d]|https?:\/\/[\w.-]+\.[a-z]+\/[!-~]*)@\w{2,})/;

type Style =
  | { type: "bold" | "italic" | "strikethrough" | "code" | "blockquote" }
  | { type: "text_link"; url: string }
  | { type: "pre"; language?: string };

function stylesOf({ isBold, isItalic, isStruck, isCode, href }: Span): Style[] {
  // Code can have no other style.
  if (isCode && !href) return [{ type: "code" }];
  const styles = [isBold && "bold", isItalic && "italic", isStruck && "strikethrough"] as const;
  return [
    ...styles.flatMap((type) => (type ? { type } : [])),
    ...(href ? [{ type: "text_link", url: href } as const] : []),
  ];
}

export function format(blocks: Block[]): { text: string; entities: MessageEntity[] } {
  let text = "";
  const entities: MessageEntity[] = [];
  const styleFrom = (offset: number, styles: Style[]) => {
    if (text.length > offset)
      entities.push(...styles.map((style) => ({ ...style, offset, length: text.length - offset })));
  };
  const write = (words: string, styles: Style[] = []) => {
    const offset = text.length;
    text += words;
    styleFrom(offset, styles);
  };
  const writeSpan = (span: Span) => {
    if (span.href) return write(withoutMentions(span.text), stylesOf(span));
    for (const [index, piece] of (span.isCode ? [span.text] : span.text.split(MENTION)).entries())
      write(piece, index % 2 === 1 ? [{ type: "code" }] : stylesOf(span));
  };
  for (const [index, block] of blocks.entries()) {
    if (index > 0) write("\n");
    const offset = text.length;
    if (block.type === "code") write(block.text, [{ type: "pre", language: block.language || undefined }]);
    else if (block.type === "table") write(alignedTable(block.rows), [{ type: "pre" }]);
    else {
      if (block.type === "item") write(block.marker.replace(/[-*]/, "•"));
      for (const span of block.spans) writeSpan(block.type === "heading" ? { ...span, isBold: true } : span);
      if (block.type === "quote") styleFrom(offset, [{ type: "blockquote" }]);
    }
  }
  return { text, entities };
}

export function fits(blocks: Block[]): boolean {
  const { text, entities } = format(blocks);
  return text.length <= MAX_LENGTH && entities.length <= MAX_ENTITIES;
}

/** With a full-width sign, so that a text at the limit gets no longer. */
export const withoutMentions = (text: string): string =>
  text.replace(new RegExp(MENTION, "g"), (mention) => mention.replace("@", "＠"));
