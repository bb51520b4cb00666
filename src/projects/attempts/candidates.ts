// `candidates: N`: several runs make one attempt at a task, each in a worktree of its own. They share the attempt's number,
// so to the scheduler they are one. The first whose checks pass stops the others before it lands, and a run that has been
// stopped can write nothing, so only one ever lands.
import type { SessionLifecycle } from "../../sessions/apply.ts";
import { type Run, runsOf } from "../../sessions/store/runs.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { PlannedTask } from "../plan/schema.ts";

export const candidatesOf = ({ candidates }: PlannedTask): number => (typeof candidates === "number" ? candidates : 1);

/** A task's id cannot hold a line break, so these are no other task's. */
export const worktreeNamesOf = (task: PlannedTask): string[] =>
  Array.from({ length: candidatesOf(task) }, (_, index) => (index === 0 ? task.id : `${task.id}\n${index}`));

const attemptNumberOf = ({ kind }: Run) => (kind.type === "task" ? kind.generation : undefined);

/** The other candidates of the same attempt that are still at work. */
export async function rivalsOf(db: Db, run: Run): Promise<Run[]> {
  const isRival = (other: Run) => other.id !== run.id && attemptNumberOf(other) === attemptNumberOf(run);
  return (await runsOf(db, run.scopeId, run.taskId)).filter((other) => isRival(other) && !other.outcome);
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
