import fs from "node:fs";
import * as z from "zod";
import { permitted } from "../access.ts";
import { documentKindOf } from "../documents/kind.ts";
import { requireReadableSize } from "../documents/limits.ts";
import { isPicture } from "../pictures.ts";
import { defineTool, failure, type ToolResult } from "../tool.ts";
import { bytesOf, encodingName, filePath, textOf, versionOf } from "./contents.ts";
import { failureIfMissing, namesIn } from "./listing.ts";

/** A line, or a piece of a very long one, so that any part of any file can be reached by paging. */
const LINE = /[^\n]{0,5000}\n|[^\n]{1,5000}/gu;

const input = z.object({
  path: filePath,
  offset: z.int().min(0).optional(),
  limit: z.int().min(1).optional(),
  pages: z.string().optional(),
  encoding: encodingName,
});
type Input = z.output<typeof input>;

async function contentOf(file: string, { path, pages, encoding }: Input, signal: AbortSignal): Promise<ToolResult> {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return { text: [...namesIn(file), ""].join("\n") };
  const kind = documentKindOf(file);
  if (kind && stats?.isFile()) {
    requireReadableSize(stats.size);
    const { readDocument } = await import("../documents/read.ts");
    return readDocument(await fs.promises.readFile(file), kind, { pages, signal });
  }
  const bytes = bytesOf(file);
  if (isPicture(file)) return { text: path, pictures: [bytes] };
  return { text: (await textOf(bytes, path, encoding)).text };
}

function pageOf(text: string, { path, offset = 1, limit }: Input): ToolResult {
  const lines = text.match(LINE) ?? [];
  if (lines.length === 0) return { text: "(empty)" };
  const start = Math.max(offset, 1) - 1;
  if (start >= lines.length) return failure(`${path} has only ${lines.length} lines.`);
  const end = Math.min(start + (limit ?? lines.length), lines.length);
  const more = end < lines.length ? `\n(Lines ${start + 1} to ${end} of ${lines.length}.)` : "";
  return { text: lines.slice(start, end).join("") + more };
}

export const read = defineTool({
  name: "read",
  group: "fs",
  effect: "reads",
  description:
    'Read a text, picture, PDF or Office file, or list a directory. offset (from 1) and limit count lines. pages is like "3-5", or a sheet.',
  input,
  async run(given, { access, signal }) {
    const file = permitted(access, given.path, "read");
    const missing = failureIfMissing(file, given.path, access);
    if (missing) return missing;
    const saw = fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? { file, version: versionOf(file) } : undefined;
    const { text, pictures } = await contentOf(file, given, signal);
    const page = pageOf(text, given);
    return page.isError ? page : { ...page, pictures, saw };
  },
});
