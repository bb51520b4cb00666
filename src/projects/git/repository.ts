// The user's repository. All that Muster writes there is objects, its own worktrees' records, and one branch.
import fs from "node:fs";
import path from "node:path";
import type { Environment } from "../../config/home.ts";
import { UserError } from "../../i18n/messages.ts";
import { Git } from "../../tools/git.ts";
import { fileNameOf } from "../names.ts";
import { type Identity, identityIn } from "./identity.ts";

export interface Isolation {
  branch: string;
  /** The branch that it starts from, if not `HEAD`. */
  from?: string | undefined;
  /** The path from the repository's root to the project's directory. */
  prefix: string;
  /** For workers with a clone each: the remote that has the branch, and the commit that it starts from. */
  remote?: { name: string; start: string } | undefined;
  /** A move that a follow-up has decided on. It is stored with the round and made on first use, so a crash cannot lose it. */
  catchUp?: { from: string; to: string } | undefined;
  /** Where the branch started again after a squash or a rebase. Up to there, the project's trailers are only copies. */
  restartedAt?: string | undefined;
}

export const HEADS = "refs/heads/";

export class Repository {
  private constructor(
    readonly git: Git,
    readonly gitDir: string,
    readonly prefix: string,
    /** The real path of the user's checkout. */
    readonly root: string,
    private readonly env: Environment,
  ) {}

  static async around(env: Environment, dir: string): Promise<Repository> {
    if (!fs.existsSync(dir)) throw new UserError((t) => t.worktree.noRepository(dir, ""));
    const git = new Git(env, dir);
    const found = await git.tryRun("rev-parse", "--is-inside-work-tree", "--git-common-dir", "--show-prefix");
    const [isInside, gitDir = "", prefix = ""] = found.output.split("\n");
    if (isInside !== "true")
      throw new UserError((t) => t.worktree.noRepository(dir, found.stderr.split("\n")[0] ?? ""));
    const real = fs.realpathSync(dir);
    const root = path.resolve(real, prefix.replace(/[^/]+/g, ".."));
    return new Repository(git, path.resolve(real, gitDir), prefix, root, env);
  }

  /** Chooses a new project's branch. `earlier` is the branch that holds the work of a partly finished project file. */
  async isolate(name: string, earlier: unknown, alsoTaken: string[] = []): Promise<Isolation> {
    const { git, prefix } = this;
    if (!(await this.commitOf("HEAD"))) throw new UserError((t) => t.worktree.noCommit);
    if (prefix && (await git.tryRun("check-ignore", "-q", ".")).isOk)
      throw new UserError((t) => t.worktree.ignored(prefix));
    const isEarlier = (other: string) => other === earlier;
    const from = earlier ? [...(await this.ownBranches()), ...alsoTaken].find(isEarlier) : undefined;
    return { branch: await this.freeBranchFor(name, alsoTaken), prefix, from };
  }

  /** `muster/<name>`, with a number if that is taken here or among `alsoTaken`. */
  async freeBranchFor(name: string, alsoTaken: string[]): Promise<string> {
    const taken = [...(await this.ownBranches()), ...alsoTaken];
    if (taken.includes("muster")) throw new UserError((t) => t.worktree.branchInTheWay);
    const stem = fileNameOf(name).replace(/[^\p{L}\p{M}\p{N}_.-]+|\.(?=\.|lock$|$)/gu, "-");
    for (let number = 1; ; number++) {
      const branch = `muster/${stem}${number === 1 ? "" : `-${number}`}`;
      const isTaken = taken.some((other) => `${other}/`.toLowerCase().startsWith(`${branch}/`.toLowerCase()));
      if (!isTaken) return branch;
    }
  }

  /** Throws unless the remote has the starting commit. */
  async isolateOn(name: string, project: string, earlier: unknown): Promise<Isolation> {
    const { git } = this;
    await git.run("fetch", "--quiet", "--", name);
    const listed = await git.run("ls-remote", "--heads", "--", name, `${HEADS}muster/*`);
    const isolation = await this.isolate(project, earlier, listed.match(/(?<=\trefs\/heads\/).*/g) ?? []);
    const start = await this.startOf(isolation);
    if (!(await this.isPushed(start, name))) throw new UserError((t) => t.cluster.notPushed(name));
    return { ...isolation, remote: { name, start } };
  }

  async isPushed(commit: string, remote: string): Promise<boolean> {
    return (await this.git.run("for-each-ref", "--count=1", "--contains", commit, `refs/remotes/${remote}`)) !== "";
  }

  /** Resets this clone's branch to the remote's. Returns false if there is no remote, or it lacks the branch. */
  async fetch({ branch, remote }: Pick<Isolation, "branch" | "remote">): Promise<boolean> {
    const ref = HEADS + branch;
    if (!remote || !(await this.git.run("ls-remote", "--", remote.name, ref))) return false;
    await this.git.run("fetch", "--quiet", "--no-tags", "--", remote.name, `+${ref}:${ref}`);
    return true;
  }

  /** `except` are untracked files, by their absolute paths. */
  async hasUncommittedWork(except: string[] = []): Promise<boolean> {
    const entries = await this.git.list("status", "--porcelain", "-z", ...(except.length > 0 ? ["-uall"] : []));
    return entries.some(
      (entry) => !(entry.startsWith("?? ") && except.some((file) => file.endsWith(`/${entry.slice(3)}`))),
    );
  }

  /** The branch is made when it is first needed, and again if the user has merged and deleted it. */
  async tipOf(isolation: Isolation): Promise<string> {
    const { branch, remote, catchUp } = isolation;
    if (remote && !(await this.fetch(isolation))) {
      await this.git.run("fetch", "--quiet", "--", remote.name);
      await this.move(isolation, "", remote.start);
    }
    const tip = await this.commitOf(HEADS + branch);
    if (catchUp && tip === catchUp.from && !(await this.isCheckedOut(branch))) {
      if (remote) await this.git.run("fetch", "--quiet", "--", remote.name);
      await this.move(isolation, catchUp.from, catchUp.to);
      return catchUp.to;
    }
    if (tip) return tip;
    const start = await this.startOf(isolation);
    await this.move(isolation, "", start);
    return start;
  }

  async isCheckedOut(branch: string): Promise<boolean> {
    const lines = (await this.git.run("worktree", "list", "--porcelain")).split("\n");
    return lines.includes(`branch ${HEADS}${branch}`);
  }

  /** Compare-and-swap: fails unless the branch is still at `from`. */
  async move(isolation: Pick<Isolation, "branch" | "remote">, from: string, to: string): Promise<void> {
    const { branch, remote } = isolation;
    if (remote) {
      const ref = HEADS + branch;
      await this.git.run("push", "--quiet", `--force-with-lease=${ref}:${from}`, "--", remote.name, `${to}:${ref}`);
      return void (await this.fetch(isolation));
    }
    // The branch has one writer at a time, so a lock on it was left by a crash.
    fs.rmSync(path.join(this.gitDir, `${HEADS}${branch}.lock`), { force: true });
    await this.git.run("update-ref", "-m", "muster", HEADS + branch, to, from);
  }

  /** Makes or fast-forwards a branch. One that is checked out, or has commits of its own, stays as it is. */
  async advance(branch: string, to: string): Promise<void> {
    const from = await this.commitOf(HEADS + branch);
    if (from && (!(await this.isIn(from, to)) || (await this.isCheckedOut(branch)))) return;
    await this.move({ branch }, from ?? "", to);
  }

  /** Whether `commit` is `tip` or one of its ancestors. */
  async isIn(commit: string, tip: string): Promise<boolean> {
    return (await this.git.tryRun("merge-base", "--is-ancestor", commit, tip)).isOk;
  }

  /** The last commit that the two have in common. */
  async forkOf(commit: string, other: string): Promise<string | undefined> {
    const { isOk, output } = await this.git.tryRun("merge-base", commit, other);
    return isOk ? output : undefined;
  }

  identity(): Promise<Identity> {
    return identityIn(this.env, this.root);
  }

  /** The branch's commit in this clone, if it has the branch. */
  headOf({ branch }: Isolation): Promise<string | undefined> {
    return this.commitOf(HEADS + branch);
  }

  private async ownBranches(): Promise<string[]> {
    return (await this.git.run("for-each-ref", "--format=%(refname:strip=2)", `${HEADS}muster`)).split("\n");
  }

  private async startOf({ from }: Isolation): Promise<string> {
    return (from && (await this.commitOf(HEADS + from))) || this.git.run("rev-parse", "HEAD");
  }

  async commitOf(name: string): Promise<string | undefined> {
    const { isOk, output } = await this.git.tryRun("rev-parse", "--quiet", "--verify", `${name}^{commit}`);
    return isOk ? output : undefined;
  }
}
