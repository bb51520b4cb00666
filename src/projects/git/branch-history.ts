// The rounds of a project with worktrees. Their history is the project's branch, where an undo is one more commit.

import type { FileChange, RawPath, TaskStep } from "../../history/file-state.ts";
import { isUndone, type Round } from "../../history/rounds.ts";
import { type Present, type ReadTexts, replay } from "../../history/undo/replay.ts";
import type { RoundTarget } from "../../history/undo/round-target.ts";
import { UserError } from "../../i18n/messages.ts";
import type { ProjectHeader } from "../lifecycle.ts";
import { HEADS, type Isolation, type Repository } from "./repository.ts";
import { revertTrailerOf, taskIdIn, trailerOf } from "./trailers.ts";
import { readCommits, textsIn, treeAt, writeCommit } from "./trees.ts";

const CLOCK_SKEW_SECONDS = 7 * 86_400;

type Started = Pick<ProjectHeader, "id" | "createdAt">;

/** Keeps git from reading all of the repository's history in search of a project's commits. */
export const maxAgeOf = (createdAt: number): string => `--max-age=${Math.floor(createdAt / 1000) - CLOCK_SKEW_SECONDS}`;

export const revertMessageOf = (verb: "undo" | "redo", { number }: Round): string =>
  `${verb === "undo" ? "Undo" : "Redo"} round ${number} of the work`;

/** The commits that the project's tasks have landed on its branch, oldest first. */
export async function ownCommitsOf(
  repository: Repository,
  isolation: Isolation,
  project: Started,
  { withReverts = false } = {},
) {
  const { branch, restartedAt } = isolation;
  const range = ["--ignore-missing", HEADS + branch, ...(restartedAt ? [`^${restartedAt}`] : [])];
  const trailers = [trailerOf(project.id), ...(withReverts ? [revertTrailerOf(project.id)] : [])];
  const own = ["--no-merges", "--fixed-strings", ...trailers.map((line) => `--grep=${line}`)];
  const listed = await repository.git.run("rev-list", "--reverse", ...own, maxAgeOf(project.createdAt), ...range, "--");
  return listed.split("\n").filter(Boolean);
}

export class BranchHistory implements RoundTarget {
  /** By the ids of their commits, which never change. */
  private readonly steps = new Map<string, TaskStep[]>();

  constructor(
    private readonly repository: Repository,
    private readonly isolation: Isolation,
    readonly locked: RoundTarget["locked"],
  ) {}

  async stepsOf({ commits = [] }: Pick<Round, "commits">): Promise<FileChange[][]> {
    return (await this.commitSteps(commits)).map(({ changes }) => changes);
  }

  async taskStepsOf({ commits = [] }: Pick<Round, "commits">, only?: string): Promise<TaskStep[]> {
    return (await this.commitSteps(commits)).filter(({ taskId }) => taskId === (only ?? taskId));
  }

  readonly read: ReadTexts = (states) => textsIn(this.repository.git)(states);

  async present(changing: RawPath[]): Promise<Present> {
    return treeAt(this.repository.git, await this.tip(), changing);
  }

  async saveRevert(round: Round, changes: FileChange[], verb: "undo" | "redo"): Promise<string> {
    const { repository } = this;
    const message = `${revertMessageOf(verb, round)}\n\n${revertTrailerOf(round.scopeId)}\n`;
    return writeCommit(repository.git, await this.tip(), { message, changes }, await repository.identity());
  }

  async revertOf({ revert }: Round): Promise<FileChange[]> {
    return (await this.stepsOf({ commits: revert ? [revert] : [] })).flat();
  }

  async applyRevert(round: Round): Promise<string> {
    const { repository, isolation } = this;
    const [tip, saved] = [await this.tip(), round.revert ?? ""];
    if (await repository.isIn(saved, tip)) return saved;
    let commit = saved;
    // After a crash, the user may have committed to the branch.
    if ((await repository.git.run("rev-parse", `${saved}^`)) !== tip) {
      const wanted = await this.revertOf(round);
      const { changes } = await replay(wanted, await this.present(wanted.map(({ path }) => path)));
      commit = await this.saveRevert(round, changes, isUndone(round) ? "undo" : "redo");
    }
    await repository.move(isolation, tip, commit);
    return commit;
  }

  private async commitSteps(commits: string[]): Promise<TaskStep[]> {
    const known = this.steps.get(commits.join());
    if (known) return known;
    const read = await readCommits(this.repository.git, commits);
    const steps = read.map(({ message, changes }) => ({ taskId: taskIdIn(message), changes }));
    this.steps.set(commits.join(), steps);
    return steps;
  }

  /** Refuses a branch that is gone, or that the user has checked out: to move it would change `HEAD` under their files. */
  private async tip(): Promise<string> {
    const { repository, isolation } = this;
    const tip = await repository.headOf(isolation);
    if (!tip) throw new UserError((t) => t.history.branchGone(isolation.branch), "untimely");
    if (await repository.isCheckedOut(isolation.branch))
      throw new UserError((t) => t.history.branchCheckedOut(isolation.branch), "untimely");
    return tip;
  }
}
