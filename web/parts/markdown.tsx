// Renders a model's Markdown. HTML stays text, and an image becomes a link, since loading it would contact its host.
import "./markdown.css";
import type { Token } from "markdown-it";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { markdownParser } from "../../src/markdown.ts";

const parser = markdownParser();

/** A short text can expand to a huge table, or to emphasis nested thousands deep. */
const MAX = { chars: 60_000, tokens: 30_000, level: 30 };

/** It takes the focus, so that the keyboard can scroll it. */
const SIDEWAYS = { className: "sideways", tabIndex: 0 };

/** Text in which each character and column counts, such as a program's output. */
export const Verbatim = ({ text }: { text: string }) => <pre {...SIDEWAYS}>{text}</pre>;

/** A link into the dashboard could be mistaken for part of the interface. */
export const ExternalLink = ({ href, children }: { href: string; children?: ReactNode }) =>
  /^(https?:\/\/|mailto:)/i.test(href) ? (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  ) : (
    children
  );

const addressOf = (token: Token) => String(token.attrGet("href") ?? token.attrGet("src"));

function leafOf(token: Token): ReactNode {
  const { type, content } = token;
  if (type === "image") return <ExternalLink href={addressOf(token)}>{content || addressOf(token)}</ExternalLink>;
  if (type === "fence" || type === "code_block") return <Verbatim text={content} />;
  if (type === "code_inline") return <code>{content}</code>;
  if (type === "hr") return <hr />;
  return type === "softbreak" || type === "hardbreak" ? <br /> : content;
}

/** Takes tokens up to the one that closes their parent. Tags come from the parser's own short list. */
function contentOf(tokens: Iterator<Token, undefined>): ReactNode[] {
  const nodes: ReactNode[] = [];
  for (let token = tokens.next().value; token && token.nesting >= 0; token = tokens.next().value) {
    if (token.nesting === 0) nodes.push(leafOf(token));
    else if (token.hidden) nodes.push(...contentOf(tokens));
    else if (token.tag === "a")
      nodes.push(createElement(ExternalLink, { href: addressOf(token) }, ...contentOf(tokens)));
    else if (token.tag === "table")
      nodes.push(createElement("div", SIDEWAYS, createElement("table", null, ...contentOf(tokens))));
    else nodes.push(createElement(token.tag, { start: token.attrGet("start") }, ...contentOf(tokens)));
  }
  return nodes;
}

function render(text: string): ReactNode {
  if (text.length > MAX.chars) return <pre>{text}</pre>;
  const tokens = parser.parse(text, {}).flatMap((token) => token.children ?? token);
  if (tokens.length > MAX.tokens || tokens.some(({ level }) => level > MAX.level)) return <pre>{text}</pre>;
  return createElement(Fragment, null, ...contentOf(tokens.values()));
}

export const Markdown = memo(({ text }: { text: string }) => <div className="prose">{render(text)}</div>);

/** A task's result. Plain text wraps unless it has several lines, which may be columns. */
export function Result({ text, isMarkdown }: { text: string; isMarkdown: boolean }) {
  if (isMarkdown) return <Markdown text={text} />;
  return text.trim().includes("\n") ? <Verbatim text={text} /> : text && <pre>{text}</pre>;
}
