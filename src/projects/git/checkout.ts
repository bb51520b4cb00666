// The files and the index of one worktree, and which of them count as a task's work.
import fs from "node:fs";
import path from "node:path";
import type { Environment } from "../../config/home.ts";
import { isRegenerableName } from "../../history/record/scan.ts";
import type { Git } from "../../tools/git.ts";
import { type Byproducts, isByproduct } from "./byproducts.ts";
import { isListedFolder, isRealFolder, prefixesOf, statOf } from "./files.ts";
import { gitlinksIn, type IndexEntry, readIndex } from "./git-index.ts";
import { removePackageCache } from "./package-cache.ts";
import type { Repository } from "./repository.ts";
import { prepareSubmodules, submodulesFolderOf } from "./submodule-setup.ts";
import { Submodules } from "./submodules.ts";
import { Untracked } from "./untracked.ts";
import type { WorktreeGit } from "./worktree-git.ts";

const MARKERS = /^<{7} .*\r?\n[\s\S]*?^>{7} /m;
/** Few enough for a command line on Windows. */
const PATHS_PER_CALL = 100;

const adminOf = (gitDir: string, root: string) => path.join(gitDir, "worktrees", path.basename(root));

/** Not by `git worktree prune`, which would also forget a worktree of the user's on a disk that is not mounted. */
export async function removeCheckout(gitDir: string | undefined, root: string): Promise<void> {
  for (const part of [...(gitDir ? [adminOf(gitDir, root)] : []), root, submodulesFolderOf(root)])
    await fs.promises.rm(part, { recursive: true, force: true, maxRetries: 3 });
  await removePackageCache(root);
}

export class Checkout {
  readonly submodules: Submodules;
  private readonly git: Git;
  /** For pathspecs such as `:(exclude)`. */
  private readonly gitWithMagic: Git;
  private readonly admin: string;
  /** `base` is a commit's id, so its tree never changes. */
  private baseTree: { base: string; tree: string } | undefined;

  constructor(
    private readonly root: string,
    private readonly repository: Repository,
    private readonly gits: WorktreeGit,
    private readonly signal: AbortSignal,
  ) {
    this.admin = adminOf(repository.gitDir, root);
    this.git = gits.at(this.admin, root);
    this.gitWithMagic = gits.at(this.admin, root, "--no-literal-pathspecs");
    this.submodules = new Submodules(this.git, { gits, root, scratch: path.join(this.admin, "muster-scan") }, signal);
  }

  get exists(): boolean {
    return [this.root, this.admin].every((part) => fs.existsSync(part));
  }

  /** Fills a worktree that was added with no files. `env` is that of the task's commands. */
  async populate(env: Environment): Promise<void> {
    const { root, admin, repository, gits } = this;
    // git-crypt looks for its keys in the worktree's own git directory.
    const keys = path.join(repository.gitDir, "git-crypt");
    if (fs.existsSync(keys)) fs.cpSync(keys, path.join(admin, "git-crypt"), { recursive: true, dereference: true });
    await gits.sparseAt(admin, root).change(this.signal, "reset", "--quiet", "--hard");
    if (fs.existsSync(path.join(admin, "info/sparse-checkout"))) await this.checkOutEarlierWork();
    await prepareSubmodules({ git: repository.git, env, root, admin, usersCheckout: gits.usersCheckout });
  }

  /** What earlier tasks wrote outside a sparse checkout's cone is there for later tasks, and for the final check. */
  private async checkOutEarlierWork(): Promise<void> {
    const usersHead = await this.repository.git.run("rev-parse", "HEAD");
    const changed = await this.git.list("diff", "-z", "--name-only", "--diff-filter=d", `${usersHead}...HEAD`);
    const absent = changed.filter((file) => !statOf(this.root, file));
    await this.changeEach(absent, "checkout", "--quiet", "--ignore-skip-worktree-bits");
  }

  /** Only one attempt has the worktree at a time, so a lock in it was left by a crash. */
  unlock(): void {
    for (const lock of ["index.lock", "HEAD.lock"]) fs.rmSync(path.join(this.admin, lock), { force: true });
  }

  /** Keeps the index, which alone knows of an ignored file that was added, or of a submodule's move. */
  detachAt(commit: string): Promise<void> {
    return this.change("update-ref", "--no-deref", "HEAD", commit);
  }

  /** Detaches `HEAD` first: the agent may have switched to a branch, which a reset would move. */
  async resetTo(commit: string): Promise<void> {
    await this.revealFiles();
    await this.detachAt(commit);
    await this.change("reset", "--quiet", "--hard");
  }

  /** Applies a commit's changes to the files and the index. Returns the conflicting paths, which are left unstaged. */
  async apply(commit: string): Promise<string[]> {
    try {
      await this.change("cherry-pick", "--no-commit", commit);
      return [];
    } catch (error) {
      this.signal.throwIfAborted();
      const unmerged = await this.git.list("ls-files", "-z", "--unmerged");
      const conflicts = [...new Set(unmerged.map((line) => line.slice(line.indexOf("\t") + 1)))];
      if (conflicts.length === 0) throw error;
      await this.changeEach(conflicts, "reset", "--quiet", "HEAD");
      return conflicts;
    }
  }

  /** `outputs` are staged even if git ignores them. Submodules' pointers stay as they are staged. */
  async stage(base: string, byproducts: Byproducts, outputs: string[], added: string[]): Promise<void> {
    const gitlinks = gitlinksIn(await this.revealFiles());
    const submodules = new Set([...gitlinks.keys()].filter((folder) => isRealFolder(this.root, folder)));
    const isOutside = (file: string) => !prefixesOf(file).some((prefix) => submodules.has(prefix));
    const named = outputs.filter((file) => statOf(this.root, file)?.isDirectory() === false);
    const inFolders = await this.untracked(base).inOutputs(outputs);
    const modified = Object.keys(byproducts).length > 0 ? await this.modifiedFiles() : [];
    const untouched = modified.filter((file) => isByproduct(this.root, byproducts, file));
    // For a submodule, `git add` would run `git status` in it, under a config that the agent can write.
    const exclusions = [...submodules].map((folder) => `:(exclude,literal)${folder}`);
    await this.gitWithMagic.change(this.signal, "add", "--update", "--", ...exclusions);
    await this.changeEach(untouched.filter(isOutside), "reset", "--quiet", base);
    const files = [...added, ...inFolders, ...named].filter((file) => isOutside(file) && !isListedFolder(file));
    await this.changeEach(files, "add", "--force");
  }

  /** Commits the index on top of `base`. Returns `base` if nothing has changed. */
  async commit(base: string, paragraphs: string[]): Promise<string> {
    const tree = await this.git.run("write-tree");
    if (this.baseTree?.base !== base) this.baseTree = { base, tree: await this.git.run("rev-parse", `${base}^{tree}`) };
    if (tree === this.baseTree.tree) return base;
    const message = paragraphs.flatMap((text) => ["-m", text]);
    return this.git.run("commit-tree", "--no-gpg-sign", "-p", base, ...message, tree);
  }

  /** A folder in the result is a nested repository. One that is a byproduct stays one, even if it is changed. */
  async newFiles(base: string, byproducts: Byproducts): Promise<string[]> {
    return (await this.untracked(base).work()).filter((file) =>
      isListedFolder(file) ? !Object.hasOwn(byproducts, file) : !isByproduct(this.root, byproducts, file),
    );
  }

  /** Git would commit only a pointer to a nested repository, and none of its files. */
  async nestedRepositories(base: string, byproducts: Byproducts, outputs: string[]): Promise<string[]> {
    const files = [...(await this.newFiles(base, byproducts)), ...(await this.untracked(base).inOutputs(outputs))];
    return [...new Set(files.filter((file) => isListedFolder(file) && !isByproduct(this.root, byproducts, file)))];
  }

  /** All that differs from the index: new, modified and left-out files. */
  async unstaged(base: string): Promise<string[]> {
    const untracked = this.untracked(base);
    return [...(await untracked.work()), ...(await this.modifiedFiles()), ...(await untracked.leftOut())];
  }

  async hasLfsFiles(): Promise<boolean> {
    return (await this.gitWithMagic.run("ls-files", "--", ":(attr:filter=lfs)")) !== "";
  }

  /** What a commit of the index leaves out and a user might miss, byproducts included. */
  async leftOut(base: string): Promise<string[]> {
    const untracked = this.untracked(base);
    return [...(await untracked.leftOut()), ...(await untracked.work()).filter(isListedFolder)];
  }

  /** Makes the files that match as they are in `base`, in the index too. What tools fill is left alone. */
  async discard(base: string, matches: (file: string) => boolean): Promise<{ file: string; wasThere: boolean }[]> {
    await this.revealFiles();
    const diff = ["diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=all"];
    const added = (await this.git.list(...diff, "--diff-filter=A", base, "--")).filter(matches);
    const changed = (await this.git.list(...diff, "--diff-filter=a", base, "--")).filter(matches);
    const others = (await this.git.list("ls-files", "-z", "--others")).filter(
      (file) => matches(file) && !file.split("/").some(isRegenerableName) && !changed.includes(file),
    );
    this.remove(others);
    await this.changeEach([...added, ...changed], "restore", `--source=${base}`, "--staged", "--worktree");
    return [...changed, ...added, ...others].map((file, index) => ({ file, wasThere: index < changed.length }));
  }

  remove(files: string[]): void {
    for (const file of files) fs.rmSync(path.join(this.root, file), { recursive: true, force: true });
  }

  hasMarkers(file: string): boolean {
    if (!statOf(this.root, file)?.isFile()) return false;
    return MARKERS.test(fs.readFileSync(path.join(this.root, file), "utf8"));
  }

  /** Clears the flags that hide a file's changes from git, such as that of a file outside a sparse checkout's cone. */
  private async revealFiles(): Promise<IndexEntry[]> {
    const entries = await readIndex(this.git);
    const skipped = entries.filter(({ skipsWorktree }) => skipsWorktree).map(({ file }) => file);
    // Most of a sparse checkout is in folders that do not exist.
    const folders = new Set([...new Set(skipped.map(path.dirname))].filter((folder) => statOf(this.root, folder)));
    const hidden = {
      "--no-skip-worktree": skipped.filter((file) => folders.has(path.dirname(file)) && statOf(this.root, file)),
      "--no-assume-unchanged": entries.filter(({ isAssumedUnchanged }) => isAssumedUnchanged).map(({ file }) => file),
    };
    for (const [flag, files] of Object.entries(hidden))
      for (let start = 0; start < files.length; start += PATHS_PER_CALL)
        await this.change("update-index", flag, "--", ...files.slice(start, start + PATHS_PER_CALL));
    return entries;
  }

  private modifiedFiles(): Promise<string[]> {
    return this.git.list("ls-files", "-z", "--modified");
  }

  private untracked(base: string): Untracked {
    return new Untracked(this.git, this.root, base);
  }

  private change(...args: string[]): Promise<void> {
    return this.git.change(this.signal, ...args);
  }

  private async changeEach(files: string[], ...args: string[]): Promise<void> {
    if (files.length === 0) return;
    const list = path.join(this.admin, "muster-paths");
    fs.writeFileSync(list, files.join("\0"));
    await this.change(...args, `--pathspec-from-file=${list}`, "--pathspec-file-nul");
  }
}
