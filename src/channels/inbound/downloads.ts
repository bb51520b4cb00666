// Files from a channel, kept in the home until their message has been handled. It is only a cache: the store has their references.
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import filenamify from "filenamify";
import type { Config } from "../../config/config.ts";
import { requireRoom } from "../../outbox/spool.ts";

const KEPT_MS = 7 * 86_400_000;
/** At four bytes each, that leaves room for an extension and a number in a file system's 255. */
const MAX_STEM_CHARS = 55;

const digestOf = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 32);
const rootOf = ({ home }: Config) => path.join(home.attachments, "inbound");

/** The folder of a message's files, or with `ref` that of one of them. */
export const downloadsOf = (config: Config, messageKey: string, ref?: string): string =>
  path.join(rootOf(config), digestOf(messageKey), ref ? digestOf(ref) : "");

export const removeFolder = (folder: string): Promise<void> => fs.rm(folder, { recursive: true, force: true });

/** One name, valid on every system, that is not hidden and shows its true extension. */
export function safeName(given: string): string {
  const visible = given
    .toWellFormed()
    .normalize("NFC")
    .replace(/\p{Bidi_Control}/gu, "");
  const valid = filenamify(visible, { replacement: "_", maxLength: Number.MAX_SAFE_INTEGER });
  const [, stem = "", extension = ""] = /^(.*?)(\.[a-z\d]{1,10})?$/is.exec(valid.trim().replace(/^[.-]/, "_")) ?? [];
  return ([...stem].slice(0, MAX_STEM_CHARS).join("") || "file") + extension;
}

/** A picture may come with no name of its own. */
function withExtension(name: string, { headers }: Response): string {
  const [, type] = /^image\/(png|jpeg|gif|webp)\b/.exec(headers.get("content-type") ?? "") ?? [];
  return type && path.extname(name) === "" ? `${name}.${type}` : name;
}

interface Download {
  name: string;
  maxMb: number;
  get(): Promise<Response>;
  onProgress(): void;
}

async function* limited({ body, headers }: Response, { maxMb, onProgress }: Download): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    requireRoom(Math.max(size, Number(headers.get("content-length"))), maxMb);
    onProgress();
    yield chunk;
  }
}

/** Returns the file in `folder`, which appears whole or not at all. */
export async function downloadInto(folder: string, download: Download): Promise<string> {
  const [earlier] = await fs.readdir(folder).catch(() => []);
  if (earlier) return path.join(folder, earlier);
  const [response, draft] = [await download.get(), `${folder}-${randomUUID()}`];
  const fileName = withExtension(download.name, response);
  try {
    await fs.mkdir(draft, { recursive: true, mode: 0o700 });
    await fs.writeFile(path.join(draft, fileName), limited(response, download), { flush: true });
    await fs.rename(draft, folder);
    return path.join(folder, fileName);
  } finally {
    await removeFolder(draft);
  }
}

/** Removes old downloads, which are left only if a process died before it had handled their message. */
export async function pruneDownloads(config: Config): Promise<void> {
  for (const name of await fs.readdir(rootOf(config)).catch(() => [])) {
    const folder = path.join(rootOf(config), name);
    const stats = await fs.stat(folder).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > KEPT_MS) await removeFolder(folder);
  }
}
