// The files and the index of one worktree, and which of them count as a task's work.
import fs from "node:fs";
import path from "node:path";
import type { Environment } from "../../config/home.ts";
import { Git } from "../../tools/git.ts";
import { NOT_WORK } from "../deliverables.ts";
import type { WorktreeState } from "./worktree-state.ts";

type Byproducts = WorktreeState["byproducts"];

const MARKERS = /^<{7} .*\r?\n[\s\S]*?^>{7} /m;
/** The last pattern matches the temp file that a crash leaves of an atomic write. */
const EXCLUDES = [...NOT_WORK, `*.tmp-${"[0-9a-f]".repeat(16)}`].map((name) => `--exclude=${name}`);
const DISPOSABLE = /(^|\/)(node_modules|__pycache__|\.[^/]+)\/?$|\.tmp-\w{16}$/;

const adminOf = (gitDir: string, root: string) => path.join(gitDir, "worktrees", path.basename(root));

/** Not by `git worktree prune`, which would also forget a worktree of the user's on a disk that is not mounted. */
export async function removeCheckout(gitDir: string | undefined, root: string): Promise<void> {
  for (const part of [...(gitDir ? [adminOf(gitDir, root)] : []), root])
    await fs.promises.rm(part, { recursive: true, force: true, maxRetries: 3 });
}

export class Checkout {
  private readonly git: Git;
  private readonly admin: string;

  constructor(
    private readonly root: string,
    gitDir: string,
    env: Environment,
    private readonly signal: AbortSignal,
  ) {
    this.admin = adminOf(gitDir, root);
    this.git = new Git(env, root, [`--git-dir=${this.admin}`, `--work-tree=${root}`, "--literal-pathspecs"]);
  }

  get exists(): boolean {
    return [this.root, this.admin].every((part) => fs.existsSync(part));
  }

  /** Only one attempt has the worktree at a time, so a lock in it was left by a crash. */
  unlock(): void {
    for (const lock of ["index.lock", "HEAD.lock"]) fs.rmSync(path.join(this.admin, lock), { force: true });
  }

  /** Detaches `HEAD` first: the agent may have switched to a branch, which a reset would move. */
  async resetTo(commit: string, mode: "--hard" | "--mixed"): Promise<void> {
    await this.change("update-ref", "--no-deref", "HEAD", commit);
    await this.change("reset", "--quiet", mode);
  }

  /** Applies a commit's changes to the files. Returns the conflicting paths. */
  async apply(commit: string): Promise<string[]> {
    try {
      await this.change("cherry-pick", "--no-commit", commit);
      return [];
    } catch (error) {
      this.signal.throwIfAborted();
      const conflicts = await this.git.list("diff-files", "-z", "--name-only", "--diff-filter=U");
      if (conflicts.length === 0) throw error;
      return [...new Set(conflicts)];
    }
  }

  /** `outputs` are staged even if git ignores them. */
  async stage(base: string, byproducts: Byproducts, outputs: string[], added: string[]): Promise<void> {
    const named = outputs.filter((file) => this.stat(file)?.isDirectory() === false);
    const inFolders = outputs.length > 0 ? await this.others(...EXCLUDES, "--", ...outputs) : [];
    const untouched = (await this.modifiedFiles()).filter((file) => this.isByproduct(file, byproducts));
    await this.change("add", "--update");
    await this.changeEach(untouched, "reset", "--quiet", base);
    await this.changeEach([...added, ...inFolders, ...named], "add", "--force");
  }

  /** Commits the index on top of `base`. Returns `base` if nothing has changed. */
  async commit(base: string, paragraphs: string[]): Promise<string> {
    const tree = await this.git.run("write-tree");
    if (tree === (await this.git.run("rev-parse", `${base}^{tree}`))) return base;
    const message = paragraphs.flatMap((text) => ["-m", text]);
    return this.git.run("commit-tree", "--no-gpg-sign", "-p", base, ...message, tree);
  }

  /** A folder in the result is a nested repository. */
  async newFiles(byproducts: Byproducts): Promise<string[]> {
    const files = await this.others(...EXCLUDES, "--exclude-standard");
    return files.filter((file) => !this.isByproduct(file, byproducts));
  }

  modifiedFiles(): Promise<string[]> {
    return this.git.list("ls-files", "-z", "--modified");
  }

  /** Returns the ignored files that a user might miss: caches and byproducts are left out. */
  async ignored(byproducts: Byproducts): Promise<string[]> {
    const paths = await this.others("--ignored", "--directory", "--exclude-standard", ...EXCLUDES);
    return paths.filter((file) => !DISPOSABLE.test(file) && !this.isByproduct(file, byproducts));
  }

  timesOf(files: string[]): Byproducts {
    return Object.fromEntries(files.map((file) => [file, this.stat(file)?.mtimeMs ?? 0]));
  }

  remove(files: string[]): void {
    for (const file of files) fs.rmSync(path.join(this.root, file), { recursive: true, force: true });
  }

  hasMarkers(file: string): boolean {
    return this.stat(file)?.isFile() === true && MARKERS.test(fs.readFileSync(path.join(this.root, file), "utf8"));
  }

  private isByproduct(file: string, byproducts: Byproducts): boolean {
    if (!Object.hasOwn(byproducts, file)) return false;
    return file.endsWith("/") || byproducts[file] === (this.stat(file)?.mtimeMs ?? 0);
  }

  private stat(file: string): fs.Stats | undefined {
    return fs.lstatSync(path.join(this.root, file), { throwIfNoEntry: false });
  }

  private others(...flags: string[]): Promise<string[]> {
    return this.git.list("ls-files", "-z", "--others", ...flags);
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
