import fs from "node:fs";
import * as z from "zod";
import { prompt } from "../assets.ts";
import { MASK } from "../config/secrets.ts";
import { readText } from "../input/files.ts";
import { writeFile } from "../input/write.ts";
import { permitted } from "./access.ts";
import { defineTool, failure } from "./tool.ts";

const filePath = z.string().min(1);

/** A line, or a piece of a very long one, so that any part of any file can be reached by paging. */
const LINE = /[^\n]{0,5000}\n|[^\n]{1,5000}/gu;

/** Changes with every write. It is no digest, which would let a transcript's reader test guesses at a masked secret. */
export function versionOf(file: string): string {
  const { ino, size, mtimeNs } = fs.statSync(file, { bigint: true });
  return `${ino}:${size}:${mtimeNs}`;
}

/** To write what is there already loses nothing, as when a write is repeated after a crash. */
const holds = (file: string, content: string) =>
  fs.statSync(file).size === Buffer.byteLength(content) && fs.readFileSync(file).equals(Buffer.from(content));

function contentOf(file: string, options?: { keepByteOrderMark: boolean }): string {
  // Reading a pipe or a device could block for ever.
  if (fs.existsSync(file) && !fs.statSync(file).isFile()) throw new Error(`${file} is not a regular file.`);
  return readText(file, options);
}

const read = defineTool({
  name: "read",
  group: "fs",
  effect: "reads",
  description: "Read a text file, or list a directory. offset (from 1) and limit count lines.",
  input: z.object({ path: filePath, offset: z.int().min(0).optional(), limit: z.int().min(1).optional() }),
  async run({ path, offset = 1, limit }, { access }) {
    const file = permitted(access, path, "read");
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    const saw = stats?.isFile() ? { file, version: versionOf(file) } : undefined;
    const lines = stats?.isDirectory()
      ? fs.readdirSync(file, { withFileTypes: true }).map((entry) => `${entry.name}${entry.isDirectory() ? "/" : ""}\n`)
      : (contentOf(file).match(LINE) ?? []);
    if (lines.length === 0) return { text: "(empty)", saw };
    const start = Math.max(offset, 1) - 1;
    if (start >= lines.length) return failure(`${path} has only ${lines.length} lines.`);
    const end = Math.min(start + (limit ?? lines.length), lines.length);
    const more = end < lines.length ? `\n(Lines ${start + 1} to ${end} of ${lines.length}.)` : "";
    return { text: lines.slice(start, end).join("") + more, saw };
  },
});

const write = defineTool({
  name: "write",
  group: "fs",
  effect: "acts",
  description: "Create or replace a file, and any folders that it needs.",
  input: z.object({ path: filePath, content: z.string() }),
  warmUp: ({ guard }) => guard.prepare("file"),
  async run({ path, content }, { access, guard }) {
    if (content.includes(MASK)) return failure(prompt("tool/mask-written", { mask: MASK }));
    const file = permitted(access, path, "write");
    return guard.changeFile(file, async () => {
      if ((await guard.isStale(file)) && !holds(file, content))
        return failure(prompt("tool/changed-by-another", { path }));
      await writeFile(file, content);
      return { text: `Wrote ${path} (${Buffer.byteLength(content)} bytes).`, saw: { file, version: versionOf(file) } };
    });
  },
});

const edit = defineTool({
  name: "edit",
  group: "fs",
  effect: "acts",
  description: "Replace oldText, which must occur exactly once in the file, with newText.",
  input: z.object({ path: filePath, oldText: z.string().min(1), newText: z.string() }),
  warmUp: ({ guard }) => guard.prepare("file"),
  async run({ path, oldText, newText }, { access, guard }) {
    if ((oldText + newText).includes(MASK)) return failure(prompt("tool/mask-written", { mask: MASK }));
    const file = permitted(access, path, "write");
    return guard.changeFile(file, async () => {
      const content = contentOf(file, { keepByteOrderMark: true });
      // Models write LF, whatever the file uses.
      const usesCrlf = content.includes("\r\n") && !/(?<!\r)\n/.test(content);
      const asInFile = (text: string) => (usesCrlf ? text.replace(/\r?\n/g, "\r\n") : text);
      const pieces = content.split(asInFile(oldText));
      if (pieces.length === 1) return failure(`oldText is not in ${path}. Read the file, and copy the text exactly.`);
      if (pieces.length > 2)
        return failure(`oldText is in ${path} ${pieces.length - 1} times. Include more of the lines around it.`);
      const wasStale = await guard.isStale(file);
      await writeFile(file, pieces.join(asInFile(newText)));
      return { text: `Edited ${path}.`, saw: { file, version: wasStale ? undefined : versionOf(file) } };
    });
  },
});

export const fileTools = [read, write, edit];
