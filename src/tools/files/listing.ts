// What a folder holds, as an agent is told it.
import fs from "node:fs";
import { dirname } from "node:path";
import { prompt } from "../../assets.ts";
import { orUndefined } from "../../input/or-undefined.ts";
import { type Access, permitted } from "../access.ts";
import { failure, type ToolResult } from "../tool.ts";

const MAX_NEIGHBOURS = 30;

export const namesIn = (folder: string): string[] =>
  fs.readdirSync(folder, { withFileTypes: true }).map((entry) => `${entry.name}${entry.isDirectory() ? "/" : ""}`);

/** Names what lies beside a missing file, where the agent may list that, so that it need not guess again. */
export function failureIfMissing(file: string, path: string, access: Access): ToolResult | undefined {
  if (fs.existsSync(file)) return undefined;
  if (/^https?:\/\//i.test(path)) return failure(prompt("file/is-url", { path }));
  const all = orUndefined(() => namesIn(permitted(access, dirname(file), "read"))) ?? [];
  const names = all.slice(0, MAX_NEIGHBOURS).join(", ") + (all.length > MAX_NEIGHBOURS ? ", …" : "");
  return names ? failure(prompt("file/missing", { path, names })) : undefined;
}
