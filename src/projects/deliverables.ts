// The files that a project really made or changed. The directory says which, not the agents.
import fs from "node:fs";
import path from "node:path";
import type { Plan } from "./plan/schema.ts";

export interface Deliverable {
  id: string;
  type: string;
  /** Relative to the project's directory, with forward slashes. */
  path: string;
}

/** Folders that tools fill, and that nobody means by a result. */
export const NOT_WORK = new Set([
  ...[".git", ".hg", ".svn", "node_modules", ".venv", "venv", "__pycache__", ".DS_Store"],
  ...[".cache", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".gradle", ".next"],
]);

const TYPES: [string, RegExp][] = [
  ["test", /(^|\/)(tests?\/|test_)|[._](test|spec)\.\w+$/i],
  ["doc", /\.(md|txt|rst|pdf|docx?|html?)$/i],
  ["data", /\.(json|ya?ml|toml|csv|tsv|xlsx?|xml)$/i],
  ["image", /\.(png|jpe?g|gif|svg|webp)$/i],
  ["code", /\.([cm]?[jt]sx?|py|go|rs|java|kt|swift|rb|php|c|h|cpp|cs|sh|sql|css|vue)$/i],
];

/** Not the modification time, which a move or an unpacked archive keeps. A file that cannot be looked at is left out. */
function changedAt(file: string): number {
  try {
    return fs.lstatSync(file).ctimeMs;
  } catch {
    return 0;
  }
}

async function changedFiles(dir: string, since: number, isOwn: (file: string) => boolean): Promise<string[]> {
  const found: string[] = [];
  const folders = [dir];
  for (const folder of folders) {
    for (const entry of await fs.promises.readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const file = path.join(folder, entry.name);
      if (NOT_WORK.has(entry.name) || isOwn(file)) continue;
      if (entry.isDirectory()) folders.push(file);
      else if (changedAt(file) >= since) found.push(file);
    }
  }
  return found.map((file) => path.relative(dir, file).replaceAll(path.sep, "/"));
}

interface Search {
  dir: string;
  since: number;
  /** From earlier stretches of work. */
  earlier: Deliverable[];
  /** Muster's home, which may lie inside the directory. */
  home: string;
}

export async function findFiles({ dir, since, earlier, home }: Search): Promise<string[]> {
  const kept = earlier.map((item) => item.path).filter((file) => fs.existsSync(path.join(dir, file)));
  return [...new Set([...kept, ...(await changedFiles(dir, since, (file) => file === home))])];
}

/** A file that the plan expected keeps the id and type given there. */
export function deliverablesOf(files: string[], declared: Plan["deliverables"] = []): Deliverable[] {
  const expected = new Map(declared.map((item) => [item.path?.replace(/^(<repo>|\.)\//, ""), item]));
  return files.toSorted().map((file) => ({
    id: expected.get(file)?.id ?? file,
    type: expected.get(file)?.type ?? TYPES.find(([, pattern]) => pattern.test(file))?.[0] ?? "file",
    path: file,
  }));
}
