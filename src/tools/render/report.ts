// Parses Markdown, with its charts and pictures, once for all formats.
import path from "node:path";
import type { Token } from "markdown-it";
import { markdownParser } from "../../markdown.ts";
import type { Access } from "../access.ts";
import { type Chart, parseChart } from "./chart.ts";
import { type Picture, pictureLoader } from "./pictures.ts";
import { footnotes, LINE_BREAK, lineBreaks } from "./syntax.ts";

export interface Report {
  title: string;
  language: "zh-CN" | "en";
  tokens: Token[];
  charts: Map<Token, Chart>;
  pictures: Map<Token, Picture>;
  /** All the words that it shows. */
  text: string;
}

/** A short text can expand to a huge table. */
const MAX_TOKENS = 100_000;
const FRONT_MATTER = /^---\r?\n(?:[\w-]+:.*\r?\n(?:[ -] .*\r?\n)*)+---\r?\n/;
/** A Word file with one of these does not open. */
const NOT_IN_XML = /[^\P{Cc}\t\n\r]|[\uFFFE\uFFFF]/gu;

/** Raw HTML stays text, which is the default. */
export const reportParser = () => markdownParser().use(footnotes).use(lineBreaks);

/** Any other link would lead nowhere on the reader's machine, or to one of its programs. */
export const isWebLink = (href: string): boolean => /^(https?:\/\/|mailto:)/i.test(href);

export const plainText = ({ children, content, type }: Token): string =>
  children?.map(plainText).join("") ?? (type.endsWith("break") ? " " : content);

export async function parseReport(markdown: string, file: string, access: Access): Promise<Report> {
  // Blank lines take the front matter's place, so that a message names the right line.
  const source = markdown.replace(FRONT_MATTER, (matter) => matter.replace(/.+/g, "")).replace(NOT_IN_XML, "");
  const tokens = reportParser().parse(source, {});
  const inline = tokens.flatMap(({ children }) => children ?? []);
  if (tokens.length + inline.length > MAX_TOKENS) throw new Error("The document is too long. Render it in parts.");
  for (const token of inline) token.content = token.content.replace(NOT_IN_XML, "");

  const fences = tokens.filter(({ type, info }) => type === "fence" && /^\s*chart\b/i.test(info));
  const charts = new Map(
    fences.map((fence) => [fence, parseChart(fence.content.replace(LINE_BREAK, " "), (fence.map?.[0] ?? 0) + 1)]),
  );
  const load = pictureLoader(access, path.dirname(file));
  const images = inline.filter(({ type }) => type === "image");
  const pictures = new Map<Token, Picture>();
  for (const image of images) pictures.set(image, await load(String(image.attrGet("src"))));
  const text = tokens.map(plainText).join("\n");
  const heading = tokens.find((_, index) => tokens[index - 1]?.type === "heading_open");
  const isChinese = (text.match(/\p{Script=Han}/gu)?.length ?? 0) > text.length / 20;
  const title = heading ? plainText(heading) : path.parse(file).name;
  return { title, language: isChinese ? "zh-CN" : "en", tokens, charts, pictures, text };
}
