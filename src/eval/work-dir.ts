// A trial's working directory: how it starts, and a copy of what was delivered in it.
import fs from "node:fs";
import path from "node:path";
import type { Environment } from "../config/home.ts";
import { orUndefined } from "../input/or-undefined.ts";
import { Git } from "../tools/git.ts";

/** An agent may leave a pipe, a socket or a file that nobody can read. */
function isCopied(file: string): boolean {
  const stats = fs.lstatSync(file);
  if (path.basename(file) === ".git") return false;
  if (!stats.isFile() && !stats.isDirectory()) return stats.isSymbolicLink();
  const needed = fs.constants.R_OK | (stats.isDirectory() ? fs.constants.X_OK : 0);
  return orUndefined(() => fs.accessSync(file, needed) ?? true) ?? false;
}

/** Copies each folder over those before it. Links stay links. */
export async function overlay(target: string, ...folders: (string | undefined)[]): Promise<void> {
  fs.mkdirSync(target, { recursive: true });
  for (const folder of folders)
    if (folder) await fs.promises.cp(folder, target, { recursive: true, verbatimSymlinks: true, filter: isCopied });
}

/** It is a repository, so that a team can use worktrees, and never takes one around Muster's home for its own. */
export async function createWorkDir(env: Environment, dir: string, files: string | undefined): Promise<void> {
  await overlay(dir, files);
  const git = new Git(env, dir);
  await git.run("init", "--quiet", "--template=");
  await git.run("config", "core.autocrlf", "false");
  await git.run("add", "--all", "--force");
  await git.run("commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message", "Start");
}

/** With worktrees, what is delivered is the project's branch. That is made only when a task starts. */
export async function copyDelivered(env: Environment, dir: string, branch: string | undefined, target: string) {
  const git = new Git(env, dir, [], { GIT_INDEX_FILE: `${target}.index` });
  const ref = `refs/heads/${branch}`;
  if (!branch || !(await git.tryRun("show-ref", "--verify", ref)).isOk) return overlay(target, dir);
  fs.mkdirSync(target);
  await git.run("read-tree", ref);
  await git.run("checkout-index", "--all", `--prefix=${target}/`);
}
