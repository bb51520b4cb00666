// One task's worktree. Its files are always one commit of the project's branch plus the task's own changes, and those
// reach the branch as one commit, once they have passed their checks on top of all that got there first.
//
// Before Muster changes the files, it commits them and records that commit. So a crash in a merge loses nothing.

import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { prompt } from "../../assets.ts";
import type { Environment } from "../../config/home.ts";
import type { Secrets } from "../../config/secrets.ts";
import { UserError } from "../../i18n/messages.ts";
import { attach } from "../../sessions/inputs/attachments.ts";
import type { OpenTurn } from "../../sessions/turn/runner.ts";
import { isWrittenAfter, someFileOf } from "../checks/outputs.ts";
import type { Findings, Problem } from "../checks/proof.ts";
import { asByproducts, isByproduct } from "./byproducts.ts";
import { Checkout, removeCheckout } from "./checkout.ts";
import { changeToldIn, commitMessageOf } from "./commit-message.ts";
import { packageCacheOf, withPackageCache } from "./package-cache.ts";
import type { Isolation, Repository } from "./repository.ts";
import type { SubmoduleScan } from "./submodule-scan.ts";
import { trailersOf } from "./trailers.ts";
import type { WorktreeGit } from "./worktree-git.ts";
import { readWorktreeState, stateFileOf, type WorktreeState, writeWorktreeState } from "./worktree-state.ts";

export interface Assignment {
  root: string;
  /** The task's commit message, but for its trailers, unless its result says what it did. */
  subject: string;
  /** Paths relative to `root`. */
  outputs: string[];
}

interface WorktreeContext {
  repository: Repository;
  isolation: Isolation;
  env: Environment;
  secrets: Secrets;
  gits: WorktreeGit;
  /** Git cannot list a repository's worktrees while one is being added or removed. */
  exclusively<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Acquires the project's merge lock, and returns the function that releases it. */
  acquireMergeLock(): Promise<() => void>;
  acquireSetupLock(): Promise<() => void>;
  close(): Promise<void>;
}

const WORKING = { is: "working" } as const;
const BRANCH_POLL_MS = 500;

export class Worktree {
  private readonly checkout: Checkout;
  private subject: string;
  private state: WorktreeState = {
    runId: "",
    base: "",
    byproducts: {},
    unmovedSubmodules: [],
    written: [],
    stage: WORKING,
  };

  constructor(
    private readonly turn: OpenTurn,
    private readonly assignment: Assignment,
    private readonly context: WorktreeContext,
  ) {
    this.checkout = new Checkout(assignment.root, context.repository, context.gits, turn.signal);
    this.subject = assignment.subject;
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
      fs.mkdirSync(packageCacheOf(this.assignment.root), { recursive: true });
      if (stored.stage.is === "working") this.noteWrittenOutputs();
      if (stored.stage.is === "landing") await this.restore(stored.stage.commit);
      if (isSameRun) return [];
      if ((await this.inspectRepositories()).problems.length === 0) await this.rebase();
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
  async land(check: () => Promise<Findings>, agentsResult = ""): Promise<Findings> {
    const told = changeToldIn(this.context.secrets.mask(agentsResult));
    this.subject = told ? commitMessageOf(told, this.turn.run.taskId ?? "") : this.assignment.subject;
    const problems = await this.checkAndLand(async () => {
      const { problems, proof } = await check();
      this.state.proof = proof;
      return problems;
    });
    return { problems, proof: this.state.proof ?? {} };
  }

  private async checkAndLand(findProblems: () => Promise<Problem[]>): Promise<Problem[]> {
    const { repository, isolation, exclusively, acquireMergeLock } = this.context;
    const { journal } = this.turn;
    const { stage, conflict } = this.state;
    if (stage.is === "landed") return [];
    this.noteWrittenOutputs();
    const { problems: uncommittable, scans } = await this.inspectRepositories();
    if (uncommittable.length > 0) return uncommittable;
    if (conflict && conflict.at !== this.transcriptPosition) {
      const files = conflict.files.filter((file) => this.checkout.hasMarkers(file));
      await this.updateState({ conflict: files.length > 0 ? { ...conflict, files } : undefined });
    }

    await journal.show("merge", isolation.branch);
    const unlock = await acquireMergeLock();
    const problems = await this.merge(findProblems, scans).finally(unlock);
    if (problems.length > 0) return problems;
    await this.updateState({ stage: { is: "landed" } });
    await exclusively(() => removeCheckout(repository.gitDir, this.assignment.root)).catch(() => {});
    return [];
  }

  /** Runs the project's `setup`, with the packages that its first run has downloaded. */
  install(setUp: () => Promise<void>): Promise<void> {
    return withPackageCache(this.assignment.root, this.context.acquireSetupLock, setUp);
  }

  /** While the checks run: the commit with the task's changes, if it has any. */
  get commitToLand(): string | undefined {
    const { stage, base } = this.state;
    return stage.is === "landing" && stage.commit !== base ? stage.commit : undefined;
  }

  /** Muster writes the state file after each change of its own, so what is newer is the task's. Returns all so far. */
  noteWrittenOutputs(): string[] {
    const { root, outputs } = this.assignment;
    const since = fs.statSync(stateFileOf(root)).mtimeMs;
    const isWritten = (output: string) =>
      this.state.written.includes(output) || someFileOf(root, output, (file) => isWrittenAfter(file, since));
    this.state.written = outputs.filter(isWritten);
    return this.state.written;
  }

  /** Takes back the task's changes to the files that match, ignored ones too. */
  discard(matches: (file: string) => boolean): Promise<{ file: string; wasThere: boolean }[]> {
    const { base, byproducts, stage } = this.state;
    const isTasks = (file: string) => matches(file) && !isByproduct(this.assignment.root, byproducts, file);
    return stage.is === "landed" ? Promise.resolve([]) : this.checkout.discard(base, isTasks);
  }

  close(): Promise<void> {
    return this.context.close();
  }

  private async merge(findProblems: () => Promise<Problem[]>, scans: SubmoduleScan[]): Promise<Problem[]> {
    const { repository, isolation, exclusively } = this.context;
    const { checkout, turn } = this;
    if (!this.state.conflict) await this.rebase();
    if (this.state.conflict) return this.conflicts();
    await this.commitChanges(await this.newFiles());
    const inSubmodules = scans.flatMap(({ leftOut }) => leftOut);
    const leftOut = this.withoutByproducts([...(await checkout.leftOut(this.state.base)), ...inSubmodules]);
    const problems = await findProblems();
    this.addByproducts(await this.newFiles());
    if (problems.length > 0) {
      await this.addSubmoduleByproducts();
      await this.updateState({ stage: WORKING });
      return problems.map((problem) => ({ advice: prompt("task/checked-as-merged"), ...problem }));
    }
    // A check such as a formatter may have changed the files, and the changed files are the ones that passed.
    const commit = await this.commitChanges([]);
    await this.waitForBranch();
    if ((await this.tip()) !== this.state.base) return this.merge(findProblems, scans);
    // Before the move, so that a crash cannot lose the notice or leave the branch without its large files.
    if (leftOut.length > 0) await turn.notice(turn.t.worktree.leftOut(leftOut));
    if (isolation.remote && (await checkout.hasLfsFiles()))
      await repository.git.change(turn.signal, "lfs", "push", isolation.remote.name, commit);
    // The journal rejects this write if the attempt has been stopped meanwhile.
    await turn.journal.show("merge", isolation.branch);
    await exclusively(() => repository.move(isolation, this.state.base, commit));
    const { checkedAt } = this.state.proof ?? {};
    if (checkedAt && leftOut.length === 0) checkedAt.commit = commit;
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
      for (const folder of [root, packageCacheOf(root)]) fs.mkdirSync(folder, { recursive: true });
      const tip = await repository.tipOf(isolation);
      await repository.git.change(turn.signal, "worktree", "add", "--detach", "--no-checkout", root, tip);
      return tip;
    });
    await checkout.populate(this.context.env);
    // Like what `setup` makes, they are not committed.
    const { dir = "", attachments = [] } = turn.scope;
    attach(
      turn.dir,
      attachments.map((name) => path.join(dir, name)).filter((file) => fs.existsSync(file)),
    );
    await setUp();
    const scans = await checkout.submodules.scan(base);
    const made = await checkout.unstaged(base);
    this.addByproducts([...made, ...scans.flatMap(({ changed, leftOut }) => [...changed, ...leftOut])]);
    const unmovedSubmodules = scans.flatMap(({ head }) => head ?? []);
    await this.updateState({ runId: turn.run.id, base, unmovedSubmodules, readyAt: Date.now() });
  }

  /** Rebases the task's changes onto the branch's tip. A conflict leaves its markers in the files. */
  private async rebase(): Promise<void> {
    const { checkout } = this;
    const { base, unmovedSubmodules: unmoved, conflict: previous } = this.state;
    const tip = await this.tip();
    if (tip === base) return;
    const own = await this.commitChanges(await this.newFiles());
    const clashes = await checkout.submodules.unstageClashes(base, tip);
    const rest = clashes.length > 0 ? await checkout.commit(base, [this.subject]) : own;
    await checkout.resetTo(tip);
    const conflicts = rest === base ? [] : await checkout.apply(rest);
    const files = [...new Set([...(previous?.files ?? []), ...clashes, ...conflicts])];
    const conflict = files.length > 0 ? { files, own, at: this.transcriptPosition } : undefined;
    const unmovedSubmodules = [...new Set([...unmoved, ...(await checkout.submodules.commitsOf(base))])];
    await this.updateState({ base: tip, stage: WORKING, conflict, unmovedSubmodules });
  }

  /** Commits the task's changes with these new files, and records the commit as the recovery point after a crash. */
  private async commitChanges(added: string[]): Promise<string> {
    const { outputs } = this.assignment;
    const { base, byproducts } = this.state;
    const { scopeId, taskId } = this.turn.run;
    await this.checkout.stage(base, byproducts, outputs, added);
    const commit = await this.checkout.commit(base, [this.subject, trailersOf(scopeId, taskId ?? "")]);
    await this.updateState({ stage: { is: "landing", commit } });
    return commit;
  }

  private async restore(commit: string): Promise<void> {
    const { checkout, context } = this;
    await checkout.resetTo(commit);
    checkout.remove(await this.newFiles());
    const base = (await context.repository.isIn(commit, await this.tip())) ? commit : this.state.base;
    await checkout.detachAt(base);
    await this.addSubmoduleByproducts();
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

  /** Finds the work in submodules and nested repositories that no commit can hold. Stages the submodules' moves. */
  private async inspectRepositories(): Promise<{ problems: Problem[]; scans: SubmoduleScan[] }> {
    const { checkout, assignment } = this;
    const { base, byproducts, unmovedSubmodules } = this.state;
    const { worktree: texts } = this.turn.t;
    const scans = await checkout.submodules.scan(base);
    const unpublished = await checkout.submodules.stageMoves(scans, base, unmovedSubmodules);
    const nested = await checkout.nestedRepositories(base, byproducts, assignment.outputs);
    const inSubmodules = scans.flatMap(({ folder, changed }) => {
      const files = this.withoutByproducts(changed);
      if (files.length > 0) return texts.inSubmodule(folder, files, assignment.root);
      return unpublished.includes(folder) ? texts.unpublished(folder, assignment.root) : [];
    });
    const problems: Problem[] = inSubmodules.map((text) => ({ text, advice: prompt("task/in-submodule") }));
    if (nested.length > 0) problems.push({ text: texts.nested(nested) });
    return { problems, scans };
  }

  private newFiles(): Promise<string[]> {
    return this.checkout.newFiles(this.state.base, this.state.byproducts);
  }

  private withoutByproducts(files: string[]): string[] {
    return files.filter((file) => !isByproduct(this.assignment.root, this.state.byproducts, file));
  }

  /** They are stored with the next change of state. */
  private addByproducts(files: string[]): void {
    this.state.byproducts = { ...this.state.byproducts, ...asByproducts(this.assignment.root, files) };
  }

  /** Checks start only if the submodules hold no work, so whatever has changed there since is a check's. */
  private async addSubmoduleByproducts(): Promise<void> {
    const scans = await this.checkout.submodules.scan(this.state.base);
    this.addByproducts(scans.flatMap(({ changed }) => changed));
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
