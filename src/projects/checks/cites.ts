// `cites: true`. Every link has to be a page that the project has read, and every quotation has to be in its page.
import fs from "node:fs";
import { prompt } from "../../assets.ts";
import { MAX_TEXT_BYTES } from "../../history/file-state.ts";
import { parsedJson } from "../../input/data.ts";
import { readText } from "../../input/files.ts";
import { orUndefined } from "../../input/or-undefined.ts";
import type { OpenTurn } from "../../sessions/turn/runner.ts";
import type { Db } from "../../store/store.ts";
import { documentKindOf } from "../../tools/documents/kind.ts";
import { headAndTail } from "../../tools/long-text.ts";
import { pageKeyOf, storedPageKeys, storedTextsOf } from "../../tools/web/stored-pages.ts";
import { linksIn, proseOf, type Quotation, quotationsIn, withoutCode, withoutLinkTargets } from "./citations.ts";
import { filesOf, type OutputFile } from "./outputs.ts";
import type { Problem } from "./proof.ts";

const MAX_QUOTED_CHARS = 120;
/** In other files, quotation marks are syntax. */
const PROSE_FILE = /\.(md|markdown|mdx|txt|rst|html?|json|docx)$|^[^.]*$/i;
const OMISSION = /\[[^\]]*\]|…+|\.{3,}/;

/** Only the letters and the numbers, so that a quotation may differ from its page in case, spacing and markup. */
const folded = (text: string) =>
  withoutLinkTargets(text)
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<=\d)\\?\.(?=\d)|[^\p{L}\p{N}]/gu, (char) => (char.endsWith(".") ? "\0" : ""))
    .replace(/(?<!\d)\0|\0(?!\d)/g, "");

/** What is left out, or added in square brackets, splits a quotation into parts, which have to come in order. */
function holds(page: string, quotation: string): boolean {
  let from = 0;
  return quotation
    .split(OMISSION)
    .map(folded)
    .every((part) => {
      const at = page.indexOf(part, from);
      from = at + part.length;
      return at >= 0;
    });
}

async function markdownOf(text: string, name: string): Promise<string> {
  if (/\.html?$/i.test(name))
    return (await import("node-html-markdown")).NodeHtmlMarkdown.translate(text, {
      ignore: ["head", "script", "style"],
    });
  const json = parsedJson(text);
  return withoutCode(typeof json === "object" ? proseOf(json) : text);
}

/** A file in another encoding still shows its links. */
async function textOf({ real, stats }: OutputFile, signal: AbortSignal): Promise<string> {
  const kind = documentKindOf(real);
  if (!kind)
    return stats.size > MAX_TEXT_BYTES ? "" : (orUndefined(() => readText(real)) ?? asciiOf(fs.readFileSync(real)));
  const { readDocument } = await import("../../tools/documents/read.ts");
  const read = await readDocument(fs.readFileSync(real), kind, { signal }).catch(() => signal.throwIfAborted());
  return read?.text ?? "";
}

const asciiOf = (bytes: Buffer) => (bytes.includes(0) ? "" : bytes.toString("latin1").replace(/[^\0-~]/g, " "));

async function citationsIn({ dir, signal }: OpenTurn, result: string, outputs: readonly string[]) {
  const files = outputs.flatMap((output) => [...filesOf(dir, output)]);
  const [links, quotations] = [new Set<string>(), [] as Quotation[]];
  for (const file of [undefined, ...files]) {
    const name = file?.name ?? "";
    const markdown = await markdownOf(file ? await textOf(file, signal) : result, name);
    for (const link of linksIn(markdown)) links.add(link);
    if (PROSE_FILE.test(name)) quotations.push(...quotationsIn(markdown));
  }
  return { links: [...links], quotations };
}

export async function checkCitations(db: Db, turn: OpenTurn, result: string, outputs: readonly string[]) {
  const { run, t, secrets } = turn;
  const { links, quotations } = await citationsIn(turn, result, outputs);
  const known = await storedPageKeys(db, run.scopeId);
  // Chinese text may follow an address with nothing in between.
  const keyOf = (link: string) =>
    [link, link.replace(/[^ -~].*/su, "")].map(pageKeyOf).find((key) => key !== undefined && known.has(key));
  const pages = new Map<string | undefined, string[]>([[undefined, []]]);
  const misquoted: string[] = [];
  for (const { text, links } of quotations) {
    const keys = links.map(keyOf);
    for (const key of keys)
      if (key && !pages.has(key)) pages.set(key, (await storedTextsOf(db, run.scopeId, key)).map(folded));
    if (keys.some(Boolean) && !keys.some((key) => pages.get(key)?.some((page) => holds(page, text))))
      misquoted.push(t.proof.misquoted(headAndTail(text, MAX_QUOTED_CHARS, " … "), [...new Set(links)]));
  }
  const unread = links.filter((link) => !keyOf(link));
  const texts = [...(unread.length > 0 ? [t.proof.unread(unread)] : []), ...misquoted.slice(0, 10)];
  const problems: Problem[] = texts.map((text) => ({
    text: secrets.current().mask(text),
    advice: prompt("task/cite-what-you-read"),
  }));
  return { problems, citations: { links: new Set(links.map(keyOf)).size, quotations: quotations.length } };
}
