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
  /** The first line of its commit. */
  subject: string;
  /** From the root. */
  outputs: string[];
}

export interface WorktreeContext {
  repository: Repository;
  isolation: Isolation;
  env: Environment;
  /** Git cannot list a repository's worktrees while one is being added or removed. */
  exclusively<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Waits for the turn to merge, and returns the function that passes it on. */
  queueToMerge(): Promise<() => void>;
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

  /** Makes it, or takes it up. A new attempt finds the last one's files merged with the branch, and gets any conflict. */
  async open({ startsClean, setUp }: { startsClean: boolean; setUp(): Promise<void> }): Promise<Problem[]> {
    const { checkout, turn } = this;
    const found = readWorktreeState(this.assignment.root);
    const isOurs = found?.runId === turn.run.id;
    if (found && isOurs && found.stage.is === "landed") this.state = found;
    else if (found && found.stage.is !== "landed" && checkout.exists && (isOurs || !startsClean)) {
      this.state = found;
      checkout.unlock();
      if (found.stage.is === "landing") await this.restore(found.stage.commit);
      if (isOurs) return [];
      if ((await this.nestedRepositories()).length === 0) await this.catchUp();
      await this.record({ runId: turn.run.id });
      return this.conflicts();
    } else {
      const hasBegun = turn.journal.entries.some(({ role }) => role !== "user");
      // With no shared volume, a run that moves to another worker leaves its files behind.
      if (hasBegun && (startsClean || !this.context.isolation.remote)) throw new UserError((t) => t.worktree.lost);
      await this.create(setUp);
      if (hasBegun) return [{ text: turn.t.cluster.moved }];
    }
    return [];
  }

  /** Merges, checks, and if nothing is wrong moves the branch and removes the worktree. */
  async land(findProblems: () => Promise<Problem[]>): Promise<Problem[]> {
    const { repository, isolation, exclusively, queueToMerge } = this.context;
    const { journal, t } = this.turn;
    const { stage, conflict } = this.state;
    if (stage.is === "landed") return [];
    const nested = await this.nestedRepositories();
    if (nested.length > 0) return [{ text: t.worktree.nested(nested) }];
    if (conflict && conflict.at !== this.point) {
      const files = conflict.files.filter((file) => this.checkout.hasMarkers(file));
      await this.record({ conflict: files.length > 0 ? { ...conflict, files } : undefined });
    }

    await journal.show("merge", isolation.branch);
    const unlock = await queueToMerge();
    const problems = await this.merge(findProblems).finally(unlock);
    if (problems.length > 0) return problems;
    await this.record({ stage: { is: "landed" } });
    await exclusively(() => removeCheckout(repository.gitDir, this.assignment.root)).catch(() => {});
    return [];
  }

  private async merge(findProblems: () => Promise<Problem[]>): Promise<Problem[]> {
    const { repository, isolation, exclusively } = this.context;
    const { checkout, turn } = this;
    if (!this.state.conflict) await this.catchUp();
    if (this.state.conflict) return this.conflicts();
    await this.save(await checkout.newFiles(this.state.byproducts));
    const leftOut = await checkout.ignored(this.state.byproducts);
    const problems = await findProblems();
    const made = checkout.timesOf(await checkout.newFiles(this.state.byproducts));
    this.state.byproducts = { ...this.state.byproducts, ...made };
    if (problems.length > 0) {
      await this.record({ stage: WORKING });
      return problems.map((problem) => ({ ...problem, advice: prompt("task/checked-as-merged") }));
    }
    // A check such as a formatter may have changed the files, and it is those that have passed.
    const commit = await this.save([]);
    await this.waitForBranch();
    if ((await this.tip()) !== this.state.base) return this.merge(findProblems);
    // Refused if the attempt has been stopped meanwhile.
    await turn.journal.show("merge", isolation.branch);
    await exclusively(() => repository.move(isolation, this.state.base, commit));
    if (leftOut.length > 0) await turn.notice(turn.t.worktree.leftOut(leftOut.slice(0, 10)));
    return [];
  }

  /** To move a branch that is checked out would change what that checkout's files are compared with. */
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
    const made = [
      ...(await checkout.newFiles({})),
      ...(await checkout.modifiedFiles()),
      ...(await checkout.ignored({})),
    ];
    await this.record({ runId: turn.run.id, base, byproducts: checkout.timesOf(made) });
  }

  /** Puts the task's changes on top of the branch as it is now. A conflict leaves its markers in the files. */
  private async catchUp(): Promise<void> {
    const { checkout } = this;
    const { base, byproducts, conflict: earlier } = this.state;
    const tip = await this.tip();
    if (tip === base) return;
    const own = await this.save(await checkout.newFiles(byproducts));
    await checkout.resetTo(tip, "--hard");
    const files = [...new Set([...(earlier?.files ?? []), ...(own === base ? [] : await checkout.apply(own))])];
    await checkout.resetTo(tip, "--mixed");
    const conflict = files.length > 0 ? { files, own, at: this.point } : undefined;
    await this.record({ base: tip, stage: WORKING, conflict });
  }

  /** Commits the task's changes with these new files, and records the commit as what to go back to after a crash. */
  private async save(added: string[]): Promise<string> {
    const { subject, outputs } = this.assignment;
    const { base, byproducts } = this.state;
    await this.checkout.stage(base, byproducts, outputs, added);
    const commit = await this.checkout.commit(base, [subject, trailerOf(this.turn.run.scopeId)]);
    await this.record({ stage: { is: "landing", commit } });
    return commit;
  }

  private async restore(commit: string): Promise<void> {
    const { checkout, context } = this;
    await checkout.resetTo(commit, "--hard");
    checkout.remove(await checkout.newFiles(this.state.byproducts));
    const hasLanded = (await context.repository.git.tryRun("merge-base", "--is-ancestor", commit, await this.tip()))
      .isOk;
    const base = hasLanded ? commit : this.state.base;
    await checkout.resetTo(base, "--mixed");
    await this.record({ base, stage: WORKING });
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

  /** Git would commit a pointer to each, and none of its files. */
  private async nestedRepositories(): Promise<string[]> {
    return (await this.checkout.newFiles(this.state.byproducts)).filter((file) => file.endsWith("/"));
  }

  /** Until the conversation has moved on from the point at which a conflict arose, the agent has not dealt with it. */
  private get point(): string {
    return `${this.turn.run.id} ${this.turn.journal.entries.length}`;
  }

  private tip(): Promise<string> {
    const { repository, isolation, exclusively } = this.context;
    return exclusively(() => repository.tipOf(isolation));
  }

  private record(change: Partial<WorktreeState>): Promise<void> {
    this.state = { ...this.state, ...change };
    return writeWorktreeState(this.assignment.root, this.state);
  }
}
