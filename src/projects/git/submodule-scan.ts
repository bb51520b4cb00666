// Finds what has changed inside a submodule. An agent can write the submodule's git directory, whose config names
// programs for git to run. So git never opens that directory: it gets a scratch one, with only the objects and the refs.
import fs from "node:fs";
import path from "node:path";
import { isRealFolder, statOf } from "./files.ts";
import { gitlinksIn, readIndex } from "./git-index.ts";
import { Untracked } from "./untracked.ts";
import type { WorktreeGit } from "./worktree-git.ts";

/** Paths are relative to the worktree's root. */
export interface SubmoduleScan {
  folder: string;
  /** Undefined if it is not initialised. */
  head: string | undefined;
  /** Whether a branch of one of its remotes has `head`. */
  isPublished: boolean;
  /** New, modified and deleted files, also in the submodules within it. */
  changed: string[];
  leftOut: string[];
}

export interface ScanContext {
  gits: WorktreeGit;
  root: string;
  scratch: string;
}

const SHA256_CHARS = 64;

function gitDirOf(folder: string): string | undefined {
  const dotGit = path.join(folder, ".git");
  const stats = statOf(dotGit);
  if (!stats?.isFile()) return stats?.isDirectory() ? dotGit : undefined;
  const [, target] = /^gitdir: (.+)/.exec(fs.readFileSync(dotGit, "utf8")) ?? [];
  return target && path.resolve(fs.realpathSync(folder), target);
}

function fillScratch(scratch: string, gitDir: string | undefined, isSha256: boolean): void {
  fs.rmSync(scratch, { recursive: true, force: true });
  fs.mkdirSync(scratch);
  const from = (name: string) => path.join(gitDir ?? scratch, name);
  const to = (name: string) => path.join(scratch, name);
  for (const name of ["objects", "refs", "reftable"])
    if (statOf(from(name))?.isDirectory()) fs.symlinkSync(from(name), to(name), "junction");
  for (const name of ["HEAD", "packed-refs", "shallow"])
    if (statOf(from(name))?.isFile()) fs.copyFileSync(from(name), to(name));
  for (const name of ["objects", "refs"]) if (!statOf(to(name))) fs.mkdirSync(to(name));
  if (!statOf(to("HEAD"))) fs.writeFileSync(to("HEAD"), "ref: refs/heads/none\n");
  const extensions = [isSha256 && "objectFormat = sha256", statOf(to("reftable")) && "refStorage = reftable"];
  // Windows has no executable bit, and a new repository there is told so by the config that is left behind.
  const core = ["repositoryFormatVersion = 1", `fileMode = ${process.platform !== "win32"}`];
  fs.writeFileSync(to("config"), ["[core]", ...core, "[extensions]", ...extensions.filter(Boolean), ""].join("\n"));
}

/** `pointer` is the commit that the superproject has for it. */
export async function scanSubmodule(context: ScanContext, folder: string, pointer: string): Promise<SubmoduleScan> {
  const { gits, root, scratch } = context;
  const dir = path.join(root, folder);
  const empty = { folder, head: undefined, isPublished: false, changed: [], leftOut: [] };
  if (!isRealFolder(root, folder) || fs.readdirSync(dir).length === 0) return empty;

  fillScratch(scratch, gitDirOf(dir), pointer.length === SHA256_CHARS);
  const git = gits.at(scratch, dir, "-c", `lfs.storage=${path.join(scratch, "lfs")}`);
  const head = (await git.tryRun("rev-parse", "--quiet", "--verify", "HEAD^{commit}")).output || undefined;
  if (head) await git.run("read-tree", head);
  const untracked = new Untracked(git, dir, head);
  const fromRoot = (files: string[]) => files.map((file) => `${folder}/${file}`);
  const scan: SubmoduleScan = {
    folder,
    head,
    isPublished: head !== undefined && !(await git.run("rev-list", "--max-count=1", head, "--not", "--remotes")),
    changed: fromRoot([...(await git.list("ls-files", "-z", "--modified")), ...(await untracked.work())]),
    leftOut: fromRoot(await untracked.leftOut()),
  };
  // Last, since each of these scans takes over the scratch directory.
  for (const [name, commit] of gitlinksIn(await readIndex(git))) {
    const inner = await scanSubmodule(context, `${folder}/${name}`, commit);
    scan.changed = scan.changed.concat(inner.changed);
    scan.leftOut = scan.leftOut.concat(inner.leftOut);
  }
  return scan;
}
