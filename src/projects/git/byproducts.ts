// Tells what `setup` or a check has made from a task's work, by the time at which each path was last changed.
import fs from "node:fs";
import path from "node:path";
import { isListedFolder, statOf } from "./files.ts";
import type { WorktreeState } from "./worktree-state.ts";

export type Byproducts = WorktreeState["byproducts"];

/** Git writes in `.git` even when it only reads. */
function newestIn(file: string): number {
  const stats = statOf(file);
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  const names = fs.readdirSync(file).filter((name) => name !== ".git");
  return names.reduce((newest, name) => Math.max(newest, newestIn(path.join(file, name))), stats.mtimeMs);
}

/** Zero for a file that has been deleted. */
const timeOf = (root: string, file: string): number =>
  isListedFolder(file) ? newestIn(path.resolve(root, file)) : (statOf(root, file)?.mtimeMs ?? 0);

export const asByproducts = (root: string, files: string[]): Byproducts =>
  Object.fromEntries(files.map((file) => [file, timeOf(root, file)]));

/** False once it has been changed again. */
export const isByproduct = (root: string, byproducts: Byproducts, file: string): boolean =>
  Object.hasOwn(byproducts, file) && byproducts[file] === timeOf(root, file);
