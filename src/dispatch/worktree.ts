// One task's worktree. Its files are always one commit of the project's branch plus the task's own changes, and those
// reach the branch as one commit, once they have passed their checks on top of all that got there first.
//
// Before Muster changes the files, it commits them and records that commit. So a crash in a merge loses nothing.
import fs from "node:fs";
import path from "node:path";
import { writeFile } from "atomically";
import type { Environment } from "../config/home.ts";
import type { OpenTurn } from "../sessions/turns.ts";
import { NOT_WORK } from "./deliverables.ts";
import { Git } from "./git.ts";
import type { Problem } from "./plan-commands.ts";
import { type Isolation, type Repository, trailerOf } from "./repository.ts";

export interface Assignment {
  root: string;
  /** The first line of its commit. */
  subject: string;
  /** From the root. They are committed even where git would ignore them. */
  outputs: string[];
}

/** Kept beside the worktree, out of the agent's reach. A worktree without one is not whole, and is made again. */
interface Ledger {
  /** The commit that the task's changes are on top of. */
  base: string;
  runId: string;
  /** The files that `setup` made, with their times. Unless the task changes them, they are not its work. */
  setUp: Record<string, number>;
  conflicts: string[];
  /** The point in the conversation at which they arose. Until it has moved on, the agent has not heard of them. */
  conflictedAt?: string | undefined;
  restoreTo?: string | undefined;
}

export interface Surroundings {
  repository: Repository;
  isolation: Isolation;
  env: Environment;
  /** Git cannot list a repository's worktrees while one is being added or removed. */
  alone<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Waits for the turn to merge, and gives the way to pass it on. */
  queueToMerge(): Promise<() => void>;
}

const MARKERS = /^<{7} .*\r?\n[\s\S]*?^>{7} /m;

const ledgerOf = (root: string) => `${root}.json`;
const adminOf = (gitDir: string, root: string) => path.join(gitDir, "worktrees", path.basename(root));

/** Not by `git worktree prune`, which would also forget a worktree of the user's on a disk that is not mounted. */
export async function removeWorktree(gitDir: string | undefined, root: string): Promise<void> {
  for (const part of [ledgerOf(root), `${root}.paths`, ...(gitDir ? [adminOf(gitDir, root)] : []), root])
    await fs.promises.rm(part, { recursive: true, force: true, maxRetries: 3 });
}

export class Worktree {
  private readonly git: Git;
  private readonly admin: string;
  private ledger: Ledger = { base: "", runId: "", setUp: {}, conflicts: [] };

  constructor(
    private readonly turn: OpenTurn,
    private readonly assignment: Assignment,
    private readonly around: Surroundings,
  ) {
    const { root } = assignment;
    this.admin = adminOf(around.repository.gitDir, root);
    this.git = new Git(around.env, root, [`--git-dir=${this.admin}`, `--work-tree=${root}`, "--literal-pathspecs"]);
  }

  /** Makes it, or takes it up. A new attempt finds the last one's files, merged with the branch. Gives the conflicts. */
  async open({ startsClean, setUp }: { startsClean: boolean; setUp(): Promise<void> }): Promise<string[]> {
    const { root } = this.assignment;
    const runId = this.turn.run.id;
    const found = await this.around.alone(async () => {
      const isWhole = [ledgerOf(root), root, this.admin].every((part) => fs.existsSync(part));
      const ledger: Ledger | undefined = isWhole ? JSON.parse(fs.readFileSync(ledgerOf(root), "utf8")) : undefined;
      if (ledger && (ledger.runId === runId || !startsClean)) return ledger;
      await this.create();
      return undefined;
    });
    if (!found) {
      await this.change("reset", "--quiet", "--hard");
      await setUp();
      await this.record({
        runId,
        setUp: Object.fromEntries((await this.untracked()).map((file) => [file, this.timeOf(file)])),
      });
      return [];
    }
    this.ledger = found;
    for (const lock of ["index.lock", "HEAD.lock"]) fs.rmSync(path.join(this.admin, lock), { force: true });
    if (found.restoreTo) await this.restore(found.restoreTo);
    if (found.runId === runId) return [];
    if ((await this.nestedRepositories()).length === 0) await this.catchUp();
    await this.record({ runId, conflictedAt: undefined });
    return this.ledger.conflicts;
  }

  /** Merges, checks, and if nothing is wrong moves the branch and removes the worktree. */
  async land(findProblems: () => Promise<Problem[]>): Promise<Problem[]> {
    const { repository, isolation, alone, queueToMerge } = this.around;
    const { journal, t } = this.turn;
    const nested = await this.nestedRepositories();
    if (nested.length > 0) return [{ text: t.worktree.nested(nested) }];
    if (this.ledger.conflictedAt !== this.point)
      await this.record({ conflicts: this.ledger.conflicts.filter((file) => this.hasMarkers(file)) });

    await journal.show("merge", isolation.branch);
    const leave = await queueToMerge();
    try {
      if (this.ledger.conflicts.length === 0) await this.catchUp();
      if (this.ledger.conflicts.length > 0) return [{ text: t.worktree.conflicts(this.ledger.conflicts) }];
      const commit = await this.commit();
      await this.record({ restoreTo: commit });
      const problems = await findProblems();
      if (problems.length > 0) {
        await this.record({ restoreTo: undefined });
        return problems.map((problem) => ({ ...problem, text: `${problem.text} ${t.worktree.merged}` }));
      }
      await alone(() => repository.requireUnused(isolation.branch));
      // Refused if the attempt has been stopped meanwhile.
      await journal.show("merge", isolation.branch);
      await repository.move(isolation.branch, this.ledger.base, commit);
    } finally {
      leave();
    }
    await alone(() => removeWorktree(repository.gitDir, this.assignment.root)).catch(() => {});
    return [];
  }

  private get point(): string {
    return `${this.turn.run.id} ${this.turn.journal.entries.length}`;
  }

  private async create(): Promise<void> {
    const { repository, isolation } = this.around;
    const { root } = this.assignment;
    await removeWorktree(repository.gitDir, root);
    fs.mkdirSync(root, { recursive: true });
    this.ledger.base = await repository.tipOf(isolation);
    await repository.git.change(
      this.turn.signal,
      "worktree",
      "add",
      "--detach",
      "--no-checkout",
      root,
      this.ledger.base,
    );
  }

  /** Puts the task's changes on top of the branch as it is now. A conflict leaves its markers in the files. */
  private async catchUp(): Promise<void> {
    const { repository, isolation, alone } = this.around;
    const tip = await alone(() => repository.tipOf(isolation));
    if (tip === this.ledger.base) return;
    const own = await this.commit();
    await this.record({ restoreTo: own });
    await this.resetTo(tip, "--hard");
    let conflicts: string[] = [];
    if (own !== this.ledger.base) {
      await this.change("cherry-pick", "--no-commit", own).catch(async (error) => {
        this.turn.signal.throwIfAborted();
        conflicts = await this.git.list("diff-files", "-z", "--name-only", "--diff-filter=U");
        if (conflicts.length === 0) throw error;
      });
      await this.resetTo(tip, "--mixed");
    }
    conflicts = [...new Set([...this.ledger.conflicts, ...conflicts])];
    await this.record({ base: tip, restoreTo: undefined, conflicts, conflictedAt: this.point });
  }

  private async restore(commit: string): Promise<void> {
    const { repository, isolation, alone } = this.around;
    await this.resetTo(commit, "--hard");
    for (const file of await this.ownUntracked()) fs.rmSync(this.at(file), { recursive: true, force: true });
    const tip = await alone(() => repository.tipOf(isolation));
    const hasLanded = (await this.git.tryTo("merge-base", "--is-ancestor", commit, tip)).isOk;
    const base = hasLanded ? commit : this.ledger.base;
    await this.resetTo(base, "--mixed");
    await this.record({ base, restoreTo: undefined });
  }

  /** The files as one commit on top of the base, or the base itself if nothing has changed. */
  private async commit(): Promise<string> {
    const { root, subject, outputs } = this.assignment;
    const { base } = this.ledger;
    const added = [...(await this.ownUntracked()), ...(outputs.length > 0 ? await this.untracked(outputs) : [])];
    await this.change("add", "--update");
    if (added.length > 0) {
      fs.writeFileSync(`${root}.paths`, added.join("\0"));
      await this.change("add", "--force", `--pathspec-from-file=${root}.paths`, "--pathspec-file-nul");
    }
    const tree = await this.git.run("write-tree");
    if (tree === (await this.git.run("rev-parse", `${base}^{tree}`))) return base;
    return this.git.run(
      "commit-tree",
      "--no-gpg-sign",
      "-p",
      base,
      "-m",
      subject,
      "-m",
      trailerOf(this.turn.run.scopeId),
      tree,
    );
  }

  /** `HEAD` is set by itself, since the agent may have switched to a branch, which a reset would move. */
  private async resetTo(commit: string, mode: "--hard" | "--mixed"): Promise<void> {
    await this.change("update-ref", "--no-deref", "HEAD", commit);
    await this.change("reset", "--quiet", mode);
  }

  /** Within `paths`, the files that git ignores too. */
  private untracked(paths?: string[]): Promise<string[]> {
    const notWork = [...NOT_WORK].map((name) => `--exclude=${name}`);
    return this.git.list(
      "ls-files",
      "-z",
      "--others",
      ...notWork,
      ...(paths ? ["--", ...paths] : ["--exclude-standard"]),
    );
  }

  private async ownUntracked(): Promise<string[]> {
    const { setUp } = this.ledger;
    const isSetUp = (file: string) => file in setUp && (file.endsWith("/") || setUp[file] === this.timeOf(file));
    return (await this.untracked()).filter((file) => !isSetUp(file));
  }

  /** Git would commit a pointer to each, and none of its files. */
  private async nestedRepositories(): Promise<string[]> {
    return (await this.ownUntracked()).filter((file) => file.endsWith("/"));
  }

  private hasMarkers(file: string): boolean {
    const isFile = fs.lstatSync(this.at(file), { throwIfNoEntry: false })?.isFile();
    return isFile === true && MARKERS.test(fs.readFileSync(this.at(file), "utf8"));
  }

  private timeOf(file: string): number {
    return fs.lstatSync(this.at(file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  private at(file: string): string {
    return path.join(this.assignment.root, file);
  }

  private change(...args: string[]): Promise<void> {
    return this.git.change(this.turn.signal, ...args);
  }

  private async record(change: Partial<Ledger>): Promise<void> {
    this.ledger = { ...this.ledger, ...change };
    await writeFile(ledgerOf(this.assignment.root), JSON.stringify(this.ledger));
  }
}
