// Discord's Markdown, which has no tables. Nobody is pinged, since each message forbids all mentions.
import { type Dialect, toMarkdown } from "../outbound/dialect.ts";
import type { Block } from "../outbound/markdown.ts";

export const MAX_LENGTH = 2000;

const DIALECT: Dialect = {
  escape: (text) => text.replace(/[\\*_~|`]|<(?=[@#:/]|[at]:)|\](?=\()/g, "\\$&"),
  escapeStart: (line) => line.replace(/^(\s*)(?=#{1,3} |-#? |>)/, "$1\\"),
  maxTables: 0,
};

export const format = (blocks: Block[]): string => toMarkdown(blocks, DIALECT);

export const fits = (blocks: Block[]): boolean => format(blocks).length <= MAX_LENGTH;
