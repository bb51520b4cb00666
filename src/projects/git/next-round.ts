// Decides where a project's next tasks start, given what the user has done with its branch since it came to rest.
import type { Deps } from "../../deps.ts";
import { isUndone, type Round, roundsOf } from "../../history/rounds.ts";
import { UserError } from "../../i18n/messages.ts";
import { readScope } from "../../sessions/store/scopes.ts";
import { wasMerged } from "./merged.ts";
import { type Isolation, Repository } from "./repository.ts";
import { changesBetween } from "./trees.ts";

/** The last commit that the project's tasks, or an undo or a redo, put on its branch. */
function recordedTipOf(rounds: Round[]): string | undefined {
  const last = rounds
    .filter(({ commits }) => commits)
    .sort((a, b) => a.touchedAt - b.touchedAt)
    .at(-1);
  return last?.revert ?? last?.commits?.at(-1);
}

/** Work that was applied and then edited before it was committed is in no commit as the team left it. */
async function touchesEveryFile(repository: Repository, work: string, head: string): Promise<boolean> {
  const fork = await repository.forkOf(work, head);
  if (!fork) return false;
  const touched = new Set((await changesBetween(repository.git, fork, head)).map(({ path }) => path));
  return (await changesBetween(repository.git, fork, work)).every(({ path }) => touched.has(path));
}

/**
 * Returns the isolation to store when the round starts, which takes a merged branch to `HEAD`. A branch that was deleted
 * with no merge is restored at once, and refused if git no longer has its commits. With `onlyIfDeleted`, returns
 * `undefined` for a branch that is still there.
 */
export async function isolationForNextRound(
  { config, store, worktrees }: Deps<"config" | "store" | "worktrees">,
  id: string,
  { newDir, onlyIfDeleted }: { newDir?: string | undefined; onlyIfDeleted?: boolean } = {},
): Promise<Isolation | undefined> {
  const { dir = "", isolation: stored, delivery } = (await readScope(store.db, id)).settings;
  if (!stored) return undefined;
  const isolation = { ...stored, catchUp: undefined };
  const { branch, remote } = isolation;
  const [repository, rounds] = [
    await Repository.around(config().commandEnv, newDir ?? dir),
    await roundsOf(store.db, id),
  ];
  const isThere = !remote || (await worktrees.exclusively(() => repository.fetch(isolation)));
  const [tip, recorded] = [isThere ? await repository.headOf(isolation) : undefined, recordedTipOf(rounds)];
  if (tip && onlyIfDeleted) return undefined;
  const work = tip ?? recorded;
  if (!work) return isolation;
  if (!(await repository.commitOf(work))) throw new UserError((t) => t.delivery.branchLost(branch), "untimely");

  const head = await repository.commitOf("HEAD");
  const isApplied = rounds.some((round) => !isUndone(round) && delivery?.applied?.[round.id] === work);
  const isTakenIn = async (commit: string) =>
    (await wasMerged(repository, work, commit)) || (!tip && isApplied && touchesEveryFile(repository, work, commit));
  // Workers with a clone each can start only from a commit that the remote has.
  if (!head || (remote && !(await repository.isPushed(head, remote.name))) || !(await isTakenIn(head))) {
    if (!tip) await worktrees.exclusively(() => repository.move(isolation, "", work));
    return isolation;
  }
  const keepsCommits = await repository.isIn(work, head);
  // A pull request that lacks some of the branch's commits still needs them.
  if (tip && !keepsCommits && delivery?.pushed && delivery.pushed.mark !== tip) return isolation;
  const isRestart = !keepsCommits || (recorded && !(await repository.commitOf(recorded)));
  return {
    ...isolation,
    from: undefined,
    remote: remote && { ...remote, start: head },
    catchUp: tip && tip !== head ? { from: tip, to: head } : undefined,
    restartedAt: isRestart ? head : isolation.restartedAt,
  };
}
