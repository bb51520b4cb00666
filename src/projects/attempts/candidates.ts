// `candidates: N`: several runs make one attempt at a task, each in a worktree of its own. They share the attempt's number,
// so to the scheduler they are one. The first whose checks pass stops the others before it lands, and a run that has been
// stopped can write nothing, so only one ever lands.
import type { SessionLifecycle } from "../../sessions/apply.ts";
import { type Run, runsOf } from "../../sessions/store/runs.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { Outcome } from "../../tools/tool.ts";
import { candidatesOf, type PlannedTask } from "../plan/schema.ts";

/** A task's id cannot hold a line break, so these are no other task's. */
export const worktreeNamesOf = (task: PlannedTask): string[] =>
  Array.from({ length: candidatesOf(task) }, (_, index) => (index === 0 ? task.id : `${task.id}\n${index}`));

const attemptNumberOf = ({ kind }: Run) => (kind.type === "task" ? kind.generation : undefined);

async function othersOf(db: Db, run: Run): Promise<Run[]> {
  const runs = await runsOf(db, run.scopeId, run.taskId);
  return runs.filter((other) => other.id !== run.id && attemptNumberOf(other) === attemptNumberOf(run));
}

/** The other candidates of the same attempt that are still at work. */
export const rivalsOf = async (db: Db, run: Run): Promise<Run[]> =>
  (await othersOf(db, run)).filter(({ outcome }) => !outcome);

/** Whether the attempt before this run's had a winner. The files that are left in the worktrees are then the losers'. */
export function followsAWin(attempts: Run[], run: Run): boolean {
  const earlier = attempts.filter((other) => attemptNumberOf(other) !== attemptNumberOf(run));
  return [...shownRunsOf(earlier).values()].some(({ outcome }) => outcome?.status === "success");
}

/** For the last candidate to fail: its outcome, with what the others have failed at. */
export async function withRivalsErrors(db: Db, run: Run, outcome: Outcome): Promise<Outcome> {
  if (outcome.status === "success") return outcome;
  const errors = (await othersOf(db, run)).flatMap(({ outcome: other }) =>
    other && other.status !== "success" && other.status !== "killed" ? other.error : [],
  );
  return { ...outcome, error: [...new Set([...errors, outcome.error])].join("\n\n") };
}

export async function stopRivals(tx: Tx, lifecycle: SessionLifecycle, run: Run): Promise<void> {
  for (const { sessionKey } of await rivalsOf(tx.db, run)) await lifecycle.kill(tx, sessionKey, { isSilent: true });
}

/** By task: its last attempt, and of that the candidate that has won or may still. */
export function shownRunsOf(attempts: Run[]): Map<string | null, Run> {
  const hasLost = ({ outcome }: Run) => outcome !== undefined && outcome.status !== "success";
  const shown = new Map<string | null, Run>();
  for (const run of attempts) {
    const earlier = shown.get(run.taskId);
    const isBeaten = earlier && attemptNumberOf(earlier) === attemptNumberOf(run) && hasLost(run) && !hasLost(earlier);
    if (!isBeaten) shown.set(run.taskId, run);
  }
  return shown;
}
