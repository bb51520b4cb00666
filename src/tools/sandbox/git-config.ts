// The global git config that a sandboxed command gets in place of the user's own, which may hold credentials.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import type { Environment } from "../../config/home.ts";
import { statOf } from "./inspect.ts";

export type GitSettings = [key: string, value: string][];

/** Who the user is, and what decides whether a file counts as changed. */
const KEPT =
  /^((user|author|committer)\.(name|email)|init\.defaultbranch|safe\.directory|filter\..+\.(clean|smudge|process|required)|core\.(autocrlf|eol|safecrlf|filemode|symlinks|ignorecase|precomposeunicode|quotepath|excludesfile|attributesfile))$/;
const FILES = { "core.excludesfile": "ignore", "core.attributesfile": "attributes" };
const TIMEOUT_MS = 5000;

/** Git is asked in `dir`, since the user's identity may depend on the repository. */
export async function userGitSettings(env: Environment, dir: string): Promise<GitSettings> {
  const list = (cwd: string) =>
    promisify(execFile)("git", ["config", "--list", "--show-scope", "-z"], { env, cwd, timeout: TIMEOUT_MS });
  const { stdout } = await list(dir)
    .catch(() => list("/"))
    .catch(() => ({ stdout: "" }));
  return [...stdout.matchAll(/([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)].flatMap(
    ([, scope, key = "", value = "true"]): GitSettings => (scope === "global" && KEPT.test(key) ? [[key, value]] : []),
  );
}

/** The user's global lists of ignored files and of attributes. */
export function filesNamedIn(settings: GitSettings, env: Environment, home: string): string[] {
  const folder = path.join(env.XDG_CONFIG_HOME || path.join(home, ".config"), "git");
  return Object.entries(FILES)
    .map(([key, name]) => settings.findLast(([other]) => other === key)?.[1] ?? path.join(folder, name))
    .map((file) => file.replace(/^~(?=\/)/, () => home))
    .filter((file) => path.isAbsolute(file) && statOf(file)?.isFile());
}

const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

function entryText([key, value]: GitSettings[number]): string {
  const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key) ?? [];
  return `[${section}${subsection ? ` ${quoted(subsection)}` : ""}]\n\t${name} = ${quoted(value)}\n`;
}

/** The file is named for its text, so commands that run side by side never see one change. */
function save(folder: string, settings: GitSettings): string {
  const text = settings.map(entryText).join("");
  const file = path.join(folder, `${createHash("sha256").update(text).digest("hex").slice(0, 16)}.gitconfig`);
  if (!fs.existsSync(file)) fs.writeFileSync(file, text);
  return file;
}

/**
 * Returns the file for GIT_CONFIG_GLOBAL. Even for `git status`, the clean filter of LFS writes to its store. So the
 * `readOnlyGitDirs` get one in `temp`: nothing can be committed there, so no object that matters is lost with it. A path
 * that ends in a slash stands for all git directories below it.
 */
export function writeGitConfig(folder: string, settings: GitSettings, readOnlyGitDirs: string[], temp: string): string {
  const scratch = save(folder, [["lfs.storage", path.join(temp, "lfs")]]);
  const includes = readOnlyGitDirs.map((gitDir): GitSettings[number] => [
    `includeIf.gitdir:${gitDir.replace(/[[\]*?\\]/g, "\\$&").replaceAll("\n", "?")}.path`,
    scratch,
  ]);
  return save(folder, [...settings, ...includes]);
}
