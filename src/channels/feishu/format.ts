// A message as Feishu takes it: a card, if it has formatting or buttons, and otherwise text.
import type { Button, Outgoing } from "../adapter.ts";
import { type Dialect, toMarkdown, WORD_JOINER } from "../outbound/dialect.ts";
import type { Block } from "../outbound/markdown.ts";

/** A card's request may have 30 KB, with its JSON quoted once more and its buttons. */
const MAX_MARKDOWN_BYTES = 24_000;

export interface Body {
  msg_type: "text" | "interactive" | "file";
  content: string;
}

/** What comes back when a button is pressed. The callback does not say which thread its card is in. */
export interface ButtonValue {
  data: string;
  to: string;
}

const entity = (char: string) => `&#${char.codePointAt(0)};`;

/** A `!` before a link would make it a picture, and Feishu refuses a card with one that it has not stored. */
const DIALECT: Dialect = {
  escape: (text) => text.replace(/[\\*_~`<]|&(?=#?\w+;)|\](?=\()|!$/g, entity),
  escapeStart: (line) => line.replace(/^ +/, (spaces) => "&nbsp;".repeat(spaces.length)).replace(/^[#>=+|-]/, entity),
  // Reports of the limit differ, and this is the lowest.
  maxTables: 3,
};

/** Both forms ping, in a text as in a card. */
export const withoutMentions = (text: string): string =>
  text.replace(/<(?=\s*at\b)|@(?=_all|_user_)/gi, `$&${WORD_JOINER}`);

export const textBody = (text: string): Body => ({
  msg_type: "text",
  content: JSON.stringify({ text: withoutMentions(text) }),
});

function cardBody(element: object, buttons: Button[], to: string): Body {
  const row = buttons.map(({ label, data }, index) => ({
    tag: "button",
    type: index === 0 ? "primary" : "default",
    text: { tag: "plain_text", content: label },
    behaviors: [{ type: "callback", value: { data, to } satisfies ButtonValue }],
  }));
  return { msg_type: "interactive", content: JSON.stringify({ schema: "2.0", body: { elements: [element, ...row] } }) };
}

const markdownOf = (blocks: Block[]) => withoutMentions(toMarkdown(blocks, DIALECT));

const isUnformatted = (block: Block) =>
  (block.type === "line" || block.type === "item") &&
  block.spans.every(
    ({ isBold, isItalic, isStruck, isCode, href }) => !(isBold || isItalic || isStruck || isCode || href),
  );

export function plainBody({ text, buttons }: Outgoing, to: string): Body {
  const element = { tag: "div", text: { tag: "plain_text", content: withoutMentions(text) } };
  return buttons.length > 0 ? cardBody(element, buttons, to) : textBody(text);
}

export const formattedBody = (message: Outgoing, to: string): Body =>
  message.blocks.every(isUnformatted)
    ? plainBody(message, to)
    : cardBody({ tag: "markdown", content: markdownOf(message.blocks) }, message.buttons, to);

export const fits = (blocks: Block[]): boolean =>
  Buffer.byteLength(JSON.stringify(JSON.stringify(markdownOf(blocks)))) <= MAX_MARKDOWN_BYTES;
