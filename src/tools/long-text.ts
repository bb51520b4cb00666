// A text that is too long for a prompt keeps its head and its tail, and points to a file with the whole.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { prompt } from "../assets.ts";
import { writeCopy } from "../input/write.ts";

/** At most `maxChars` of the text, with `gap` where its middle was. */
export function headAndTail(text: string, maxChars: number, gap = "\n[…]\n"): string {
  if (text.length <= maxChars) return text;
  const keep = Math.max(0, Math.floor((maxChars - gap.length) / 2));
  return `${text.slice(0, keep)}${gap}${text.slice(text.length - keep)}`.toWellFormed();
}

/** How many characters of this text take about `bytes`. Bytes predict tokens far better than characters do. */
export const charsIn = (bytes: number, text: string): number =>
  text === "" ? 0 : Math.floor((bytes * text.length) / Buffer.byteLength(text));

/** The file name is a hash of the text, so saving is idempotent and the pointer is stable. */
export function saveFullText(text: string, folder: string): string {
  const file = path.join(folder, `${createHash("sha256").update(text).digest("hex").slice(0, 12)}.txt`);
  if (fs.existsSync(file)) return file;
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeCopy(file, text);
  return file;
}

export function cutWithPointer(text: string, maxChars: number, folder: string): string {
  if (text.length <= maxChars) return text;
  const gap = prompt("agent/cut-text", { length: text.length, file: saveFullText(text, folder) });
  return headAndTail(text, maxChars, `\n${gap}\n`);
}
