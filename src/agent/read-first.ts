// Shows an agent the small files that it is to change, before its first step. That saves the step of reading them, and
// a small model would otherwise write over them unread.
import fs from "node:fs";
import { prompt } from "../assets.ts";
import { orUndefined } from "../input/or-undefined.ts";
import { permitted } from "../tools/access.ts";
import { bytesOf, textOf, versionOf } from "../tools/files/contents.ts";
import type { FileVersion } from "../tools/tool.ts";
import type { Turn } from "./loop.ts";
import { asData, asNote } from "./marking.ts";

/** For all files together. */
const MAX_BYTES = 4000;

const textUpTo = async (maxBytes: number, file: string): Promise<string> =>
  fs.statSync(file).size > maxBytes ? "" : (await textOf(bytesOf(file), file, undefined)).text;

/** Leaves out what is missing, too large, no text or not the agent's to read. */
export async function readFirst({ journal, context, tools }: Turn, paths: readonly string[]): Promise<void> {
  const hasBegun = journal.entries.some((entry) => entry.role === "assistant" || "shown" in entry);
  if (hasBegun || !tools.some(({ name }) => name === "read")) return;
  const blocks = new Map<FileVersion, string>();
  let room = MAX_BYTES;
  for (const path of paths) {
    const file = orUndefined(() => permitted(context.access, path, "read"));
    const version = file && orUndefined(() => versionOf(file));
    const text = version && (await textUpTo(room, file).catch(() => ""));
    if (!version || !text?.trim()) continue;
    room -= Buffer.byteLength(text);
    blocks.set({ file, version }, asData(context.config.secrets.mask(text), { file: path }));
  }
  if (blocks.size === 0) return;
  const text = [asNote(prompt("agent/read-first")), ...blocks.values()].join("\n");
  await journal.append({ role: "user", text, shown: [...blocks.keys()] });
}
