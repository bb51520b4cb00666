// Lets a task's commands run `git submodule update --init`. That clones into the user's `.git` and writes its config,
// and both are read-only in the sandbox. So the clones go to a folder beside the worktree, and the settings are given
// beforehand. Muster's own git reads no config from that folder.
import fs from "node:fs";
import path from "node:path";
import type { Environment } from "../../config/home.ts";
import type { Git } from "../../tools/git.ts";
import { statOf } from "./files.ts";
import { settingsOf } from "./worktree-git.ts";

export const submodulesFolderOf = (root: string): string => `${root}.submodules`;

const configOf = (root: string) => path.join(submodulesFolderOf(root), "config");

/** For the task's commands. Git passes over an included file that does not exist. */
export const submodulesEnvOf = (root: string) => ({
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: "include.path",
  GIT_CONFIG_VALUE_0: configOf(root),
});

/** The settings in a checkout's `.gitmodules`. */
export async function declaredIn(git: Git, root: string, field: string): Promise<Map<string, string>> {
  const file = path.join(root, ".gitmodules");
  return statOf(file)?.isFile() ? settingsOf(git, `^submodule\\..*\\.(${field})$`, file) : new Map();
}

/** As git does it: each `../` takes one part off the superproject's URL, which may have the form `host:path`. */
function resolveUrl(url: string, base: string): string {
  if (url.startsWith("./")) return resolveUrl(url.slice(2), base);
  if (url.startsWith("../")) return resolveUrl(url.slice(3), base.replace(/[^/\\:]*[/\\]*$/, ""));
  return /[/\\:]$/.test(base) ? base + url : `${base}/${url}`;
}

type Setting = [key: string, value: string];

/** What `git submodule init` would write, except where the user's config has it already. */
async function initSettings(git: Git, root: string, usersCheckout: string): Promise<Setting[]> {
  const declared = await declaredIn(git, root, "url|update");
  if (declared.size === 0) return [];
  const own = await settingsOf(git, "^(submodule\\.|remote\\..*\\.url$)");
  const [, anyRemote = usersCheckout] = [...own].find(([key]) => key.startsWith("remote.")) ?? [];
  const base = own.get("remote.origin.url") ?? anyRemote;
  return [...declared].flatMap(([key, value]): Setting[] => {
    // Any other way to update is a command, which git does not take from `.gitmodules` either.
    if (key.endsWith(".update")) return !own.has(key) && /^\w+$/.test(value) ? [[key, value]] : [];
    const url = own.get(key) ?? (/^\.\.?\//.test(value) ? resolveUrl(value, base) : value);
    return [
      [key, url],
      [key.replace(/url$/, "active"), "true"],
    ];
  });
}

/** The settings that `submodulesEnvOf` displaces from the user's environment. */
const settingsIn = (env: Environment): Setting[] =>
  Array.from({ length: Number(env.GIT_CONFIG_COUNT) || 0 }, (_, index) => [
    env[`GIT_CONFIG_KEY_${index}`] ?? "",
    env[`GIT_CONFIG_VALUE_${index}`] ?? "",
  ]);

interface NewWorktree {
  /** Of the user's repository. */
  git: Git;
  env: Environment;
  root: string;
  /** Git's own folder for this worktree. */
  admin: string;
  usersCheckout: string;
}

/** Call it before any command of the task, which could put a link in the folder. */
export async function prepareSubmodules({ git, env, root, admin, usersCheckout }: NewWorktree): Promise<void> {
  const [folder, inherited] = [submodulesFolderOf(root), settingsIn(env)];
  const settings = await initSettings(git, root, usersCheckout);
  if (settings.length + inherited.length === 0) return;
  fs.mkdirSync(path.join(folder, "modules"), { recursive: true, mode: 0o700 });
  fs.symlinkSync(path.join(folder, "modules"), path.join(admin, "modules"), "junction");
  // Another repository, such as a submodule, may have submodules of the same names.
  const onlyHere: Setting = [`includeIf.gitdir:worktrees/${path.basename(admin)}.path`, "superproject"];
  for (const setting of [...inherited, onlyHere])
    await git.run("config", "--file", configOf(root), "--add", "--", ...setting);
  for (const setting of settings)
    await git.run("config", "--file", path.join(folder, "superproject"), "--", ...setting);
}
