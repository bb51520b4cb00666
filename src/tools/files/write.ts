// `write` and `edit`. Both keep a file's encoding and line ends.

import fs from "node:fs";
import * as z from "zod";
import { prompt } from "../../assets.ts";
import { MASK } from "../../config/secrets.ts";
import { MAX_FILE_BYTES } from "../../input/files.ts";
import { writeFile } from "../../input/write.ts";
import { permitted } from "../access.ts";
import { headAndTail } from "../long-text.ts";
import { defineTool, failure, type ToolResult } from "../tool.ts";
import { bytesOf, encodingName, filePath, textOf, versionOf } from "./contents.ts";
import { replaced, withLineEndsOf } from "./line-ends.ts";
import { failureIfMissing } from "./listing.ts";
import { nearestLines } from "./nearest-lines.ts";
import { encode, formatNamed } from "./text-file.ts";

const MAX_LOST_CHARS = 1000;

/** `content` in the form of the file that it replaces. */
async function bytesFor(content: string, old: Buffer, path: string, encoding: string | undefined) {
  const [{ text, format: had }, named] = [await textOf(old, path, encoding), formatNamed(encoding)];
  // To ask for UTF-8 with a mark is the one way to change it.
  const format =
    old.length === 0 || (named.hasMark && named.encoding === "utf-8" && had.encoding === "utf-8") ? named : had;
  const keepsCrlf = text.includes("\r\n");
  const bytes = await encode(keepsCrlf ? withLineEndsOf(text, content) : content, format);
  return { bytes, oldText: text, note: keepsCrlf ? " Its CRLF line ends are kept." : "" };
}

/** For an agent that has replaced a file without knowing what it held. */
function lostLinesNote(oldText: string, content: string): string {
  const kept = new Set(content.split(/\r?\n/));
  const lost = oldText.split(/\r?\n/).filter((line) => line.trim() && !kept.has(line));
  return lost.length > 0
    ? ` ${prompt("file/replaced-unread", { lines: headAndTail(lost.join("\n"), MAX_LOST_CHARS) })}`
    : "";
}

export const write = defineTool({
  name: "write",
  group: "fs",
  effect: "acts",
  description: "Create or replace a file, and any folders that it needs.",
  input: z.object({ path: filePath, content: z.string(), encoding: encodingName }),
  warmUp: ({ guard }) => guard.prepare("file"),
  async run({ path, content, encoding }, { access, guard, config, toolNames }) {
    if (content.includes(MASK)) return failure(prompt("tool/mask-written", { mask: MASK }));
    const file = permitted(access, path, "write");
    return guard.changeFile(file, async () => {
      const stats = fs.statSync(file, { throwIfNoEntry: false });
      const old = stats?.isFile() && stats.size <= MAX_FILE_BYTES ? bytesOf(file) : undefined;
      const { bytes, oldText, note } = await bytesFor(content, old ?? Buffer.alloc(0), path, encoding);
      // To write what is there already loses nothing, as when a write is repeated after a crash.
      if ((await guard.isStale(file)) && !old?.equals(bytes))
        return failure(prompt("tool/changed-by-another", { path }));
      await writeFile(file, bytes);
      const isUnread = toolNames.includes("read") && !guard.hasSeen(file);
      // Masked first, since a secret is no longer known once it has been cut.
      const lost = isUnread ? lostLinesNote(config.secrets.mask(oldText), content) : "";
      return { text: `Wrote ${path} (${bytes.length} bytes).${note}${lost}`, saw: { file, version: versionOf(file) } };
    });
  },
});

function miss(path: string, content: string, oldText: string): ToolResult {
  const nearest = nearestLines(content, oldText);
  const advice = nearest ? prompt("file/nearest-lines", nearest) : "Read the file, and copy the text exactly.";
  return failure(`oldText is not in ${path}. ${advice}`);
}

export const edit = defineTool({
  name: "edit",
  group: "fs",
  effect: "acts",
  description: "Replace oldText with newText. It must occur exactly once in the file, unless replaceAll is true.",
  input: z.object({
    path: filePath,
    oldText: z.string().min(1),
    newText: z.string(),
    replaceAll: z.boolean().optional(),
    encoding: encodingName,
  }),
  warmUp: ({ guard }) => guard.prepare("file"),
  async run({ path, oldText, newText, replaceAll, encoding }, { access, guard, config }) {
    if ((oldText + newText).includes(MASK)) return failure(prompt("tool/mask-written", { mask: MASK }));
    const file = permitted(access, path, "write");
    const missing = failureIfMissing(file, path, access);
    if (missing) return missing;
    return guard.changeFile(file, async () => {
      const old = bytesOf(file);
      const { text: content, format } = await textOf(old, path, encoding);
      // Some encodings have two codes for one character.
      if (!old.equals(await encode(content, format)))
        return failure(prompt("file/not-round-trip", { path, encoding: format.encoding }));
      const { text, count } = replaced(content, oldText, newText);
      // Masked first, since a secret is no longer known once its line has been cut.
      if (count === 0) return miss(path, config.secrets.mask(content), oldText);
      if (count > 1 && !replaceAll)
        return failure(`oldText is in ${path} ${count} times. Include more of the lines around it, or set replaceAll.`);
      if (text === content) return failure(prompt("file/no-change"));
      const wasStale = await guard.isStale(file);
      await writeFile(file, await encode(text, format));
      const saw = { file, version: wasStale ? undefined : versionOf(file) };
      return { text: `Edited ${path}${count > 1 ? ` in ${count} places` : ""}.`, saw };
    });
  },
});
