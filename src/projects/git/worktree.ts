// One task's worktree. Its files are always one commit of the project's branch plus the task's own changes, and those
// reach the branch as one commit, once they have passed their checks on top of all that got there first.
//
// Before Muster changes the files, it commits them and records that commit. So a crash in a merge loses nothing.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { prompt } from "../../assets.ts";
import type { Environment } from "../../config/home.ts";
import { UserError } from "../../i18n/messages.ts";
import type { OpenTurn } from "../../sessions/turn.ts";
import type { Problem } from "../checks/commands.ts";
import { Checkout, removeCheckout } from "./checkout.ts";
import { type Isolation, type Repository, trailerOf } from "./repository.ts";
import { readWorktreeState, stateFileOf, type WorktreeState, writeWorktreeState } from "./worktree-state.ts";

export interface Assignment {
  root: string;
  /** The first line of the task's commit message. */
  subject: string;
  /** Paths relative to `root`. */
  outputs: string[];
}

interface WorktreeContext {
  repository: Repository;
  isolation: Isolation;
  env: Environment;
  /** Git cannot list a repository's worktrees while one is being added or removed. */
  exclusively<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Acquires the project's merge lock, and returns the function that releases it. */
  acquireMergeLock(): Promise<() => void>;
}

const WORKING = { is: "working" } as const;
const BRANCH_POLL_MS = 500;

export class Worktree {
  private readonly checkout: Checkout;
  private state: WorktreeState = { runId: "", base: "", byproducts: {}, stage: WORKING };

  constructor(
    private readonly turn: OpenTurn,
    private readonly assignment: Assignment,
    private readonly context: WorktreeContext,
  ) {
    this.checkout = new Checkout(assignment.root, context.repository.gitDir, context.env, turn.signal);
  }

  /** Creates or reuses the worktree. A new attempt gets the last one's files, rebased. Returns any merge conflict. */
  async open({ startsClean, setUp }: { startsClean: boolean; setUp(): Promise<void> }): Promise<Problem[]> {
    const { checkout, turn } = this;
    const stored = readWorktreeState(this.assignment.root);
    const isSameRun = stored?.runId === turn.run.id;
    if (stored && isSameRun && stored.stage.is === "landed") this.state = stored;
    else if (stored && stored.stage.is !== "landed" && checkout.exists && (isSameRun || !startsClean)) {
      this.state = stored;
      checkout.unlock();
      if (stored.stage.is === "landing") await this.restore(stored.stage.commit);
      if (isSameRun) return [];
      if ((await this.nestedRepositories()).length === 0) await this.rebase();
      await this.updateState({ runId: turn.run.id });
      return this.conflicts();
    } else {
      const hasStarted = turn.journal.entries.some(({ role }) => role !== "user");
      // With no shared volume, a run that moves to another worker leaves its files behind.
      if (hasStarted && (startsClean || !this.context.isolation.remote)) throw new UserError((t) => t.worktree.lost);
      await this.create(setUp);
      if (hasStarted) return [{ text: turn.t.cluster.moved }];
    }
    return [];
  }

  /** Rebases and checks the task's changes. If they pass, moves the branch and removes the worktree. */
  async land(findProblems: () => Promise<Problem[]>): Promise<Problem[]> {
    const { repository, isolation, exclusively, acquireMergeLock } = this.context;
    const { journal, t } = this.turn;
    const { stage, conflict } = this.state;
    if (stage.is === "landed") return [];
    const nested = await this.nestedRepositories();
    if (nested.length > 0) return [{ text: t.worktree.nested(nested) }];
    if (conflict && conflict.at !== this.transcriptPosition) {
      const files = conflict.files.filter((file) => this.checkout.hasMarkers(file));
      await this.updateState({ conflict: files.length > 0 ? { ...conflict, files } : undefined });
    }

    await journal.show("merge", isolation.branch);
    const unlock = await acquireMergeLock();
    const problems = await this.merge(findProblems).finally(unlock);
    if (problems.length > 0) return problems;
    await this.updateState({ stage: { is: "landed" } });
    await exclusively(() => removeCheckout(repository.gitDir, this.assignment.root)).catch(() => {});
    return [];
  }

  private async merge(findProblems: () => Promise<Problem[]>): Promise<Problem[]> {
    const { repository, isolation, exclusively } = this.context;
    const { checkout, turn } = this;
    if (!this.state.conflict) await this.rebase();
    if (this.state.conflict) return this.conflicts();
    await this.commitChanges(await checkout.newFiles(this.state.byproducts));
    const ignoredFiles = await checkout.ignored(this.state.byproducts);
    const problems = await findProblems();
    const generated = checkout.timesOf(await checkout.newFiles(this.state.byproducts));
    this.state.byproducts = { ...this.state.byproducts, ...generated };
    if (problems.length > 0) {
      await this.updateState({ stage: WORKING });
      return problems.map((problem) => ({ ...problem, advice: prompt("task/checked-as-merged") }));
    }
    // A check such as a formatter may have changed the files, and the changed files are the ones that passed.
    const commit = await this.commitChanges([]);
    await this.waitForBranch();
    if ((await this.tip()) !== this.state.base) return this.merge(findProblems);
    // The journal rejects this write if the attempt has been stopped meanwhile.
    await turn.journal.show("merge", isolation.branch);
    await exclusively(() => repository.move(isolation, this.state.base, commit));
    if (ignoredFiles.length > 0) await turn.notice(turn.t.worktree.leftOut(ignoredFiles.slice(0, 10)));
    return [];
  }

  /** Waits while the branch is checked out: moving it would change the `HEAD` of that checkout under its files. */
  private async waitForBranch(): Promise<void> {
    const { repository, isolation, exclusively } = this.context;
    const { deadline, signal, notice, t } = this.turn;
    const isInUse = () => exclusively(() => repository.isCheckedOut(isolation.branch));
    if (!(await isInUse())) return;
    await notice(t.worktree.checkedOut(isolation.branch));
    await deadline.stoppedWhile(async () => {
      while (await isInUse()) await sleep(BRANCH_POLL_MS, undefined, { signal });
    });
  }

  private async create(setUp: () => Promise<void>): Promise<void> {
    const { repository, isolation, exclusively } = this.context;
    const { checkout, turn } = this;
    const { root } = this.assignment;
    const base = await exclusively(async () => {
      fs.rmSync(stateFileOf(root), { force: true });
      await removeCheckout(repository.gitDir, root);
      fs.mkdirSync(root, { recursive: true });
      const tip = await repository.tipOf(isolation);
      await repository.git.change(turn.signal, "worktree", "add", "--detach", "--no-checkout", root, tip);
      return tip;
    });
    await checkout.resetTo(base, "--hard");
    await setUp();
    const changed = [...(await checkout.newFiles({})), ...(await checkout.modifiedFiles())];
    const byproducts = checkout.timesOf([...changed, ...(await checkout.ignored({}))]);
    await this.updateState({ runId: turn.run.id, base, byproducts });
  }

  /** Rebases the task's changes onto the branch's tip. A conflict leaves its markers in the files. */
  private async rebase(): Promise<void> {
    const { checkout } = this;
    const { base, byproducts, conflict: previous } = this.state;
    const tip = await this.tip();
    if (tip === base) return;
    const own = await this.commitChanges(await checkout.newFiles(byproducts));
    await checkout.resetTo(tip, "--hard");
    const files = [...new Set([...(previous?.files ?? []), ...(own === base ? [] : await checkout.apply(own))])];
    await checkout.resetTo(tip, "--mixed");
    const conflict = files.length > 0 ? { files, own, at: this.transcriptPosition } : undefined;
    await this.updateState({ base: tip, stage: WORKING, conflict });
  }

  /** Commits the task's changes with these new files, and records the commit as the recovery point after a crash. */
  private async commitChanges(added: string[]): Promise<string> {
    const { subject, outputs } = this.assignment;
    const { base, byproducts } = this.state;
    await this.checkout.stage(base, byproducts, outputs, added);
    const commit = await this.checkout.commit(base, [subject, trailerOf(this.turn.run.scopeId)]);
    await this.updateState({ stage: { is: "landing", commit } });
    return commit;
  }

  private async restore(commit: string): Promise<void> {
    const { checkout, context } = this;
    await checkout.resetTo(commit, "--hard");
    checkout.remove(await checkout.newFiles(this.state.byproducts));
    const ancestry = await context.repository.git.tryRun("merge-base", "--is-ancestor", commit, await this.tip());
    const base = ancestry.isOk ? commit : this.state.base;
    await checkout.resetTo(base, "--mixed");
    await this.updateState({ base, stage: WORKING });
  }

  private conflicts(): Problem[] {
    const { conflict } = this.state;
    if (!conflict) return [];
    const unmarked = conflict.files.filter((file) => !this.checkout.hasMarkers(file));
    const advice = [
      unmarked.length < conflict.files.length && prompt("task/conflict-marked"),
      unmarked.length > 0 && prompt("task/conflict-unmarked", { own: conflict.own }),
    ];
    return [{ text: this.turn.t.worktree.conflicts(conflict.files), advice: advice.filter(Boolean).join(" ") }];
  }

  /** Git would commit only a pointer to a nested repository, and none of its files. */
  private async nestedRepositories(): Promise<string[]> {
    return (await this.checkout.newFiles(this.state.byproducts)).filter((file) => file.endsWith("/"));
  }

  /** The agent has not seen a conflict until the transcript has grown past the position at which the conflict arose. */
  private get transcriptPosition(): string {
    return `${this.turn.run.id} ${this.turn.journal.entries.length}`;
  }

  private tip(): Promise<string> {
    const { repository, isolation, exclusively } = this.context;
    return exclusively(() => repository.tipOf(isolation));
  }

  private updateState(change: Partial<WorktreeState>): Promise<void> {
    this.state = { ...this.state, ...change };
    return writeWorktreeState(this.assignment.root, this.state);
  }
}
