// `candidates: N`: several runs make one attempt at a task, each in a worktree of its own. They share the attempt's number,
// so to the scheduler they are one. The first whose checks pass stops the others before it lands, and a run that has been
// stopped can write nothing, so only one ever lands.
import type { Messages } from "../../i18n/messages.ts";
import type { SessionLifecycle } from "../../sessions/apply.ts";
import { type Run, runsOf } from "../../sessions/store/runs.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { Outcome } from "../../tools/tool.ts";
import { candidatesOf, type PlannedTask } from "../plan/schema.ts";

/** A task's id cannot hold a line break, so these are no other task's. */
export const worktreeNameOf = (taskId: string, candidate = 1): string =>
  candidate === 1 ? taskId : `${taskId}\n${candidate}`;

export const worktreeNamesOf = (task: PlannedTask): string[] =>
  Array.from({ length: candidatesOf(task) }, (_, index) => worktreeNameOf(task.id, index + 1));

const attemptNumberOf = ({ kind }: Run) => (kind.type === "task" ? kind.generation : undefined);

/** The runs of one task, with the candidates of each attempt together, in the order of their worktrees. */
function byAttempt(runs: Run[]): Run[][] {
  const groups = new Map<number | undefined, Run[]>();
  for (const run of runs) groups.set(attemptNumberOf(run), [...(groups.get(attemptNumberOf(run)) ?? []), run]);
  return [...groups.values()];
}

/** The runs of one task, as people count them. */
export const numbered = (attempts: Run[]) =>
  byAttempt(attempts).flatMap((runs, index) =>
    runs.map((run, place) => ({ ...run, number: index + 1, candidate: runs.length > 1 ? place + 1 : undefined })),
  );

/** The candidates of this run's attempt, with the run itself. */
async function candidatesWith(db: Db, run: Run): Promise<Run[]> {
  const runs = await runsOf(db, run.scopeId, run.taskId);
  return runs.filter((other) => attemptNumberOf(other) === attemptNumberOf(run));
}

/** The other candidates of the same attempt that are still at work. */
export const rivalsOf = async (db: Db, run: Run): Promise<Run[]> =>
  (await candidatesWith(db, run)).filter(({ id, outcome }) => id !== run.id && !outcome);

const hasWon = ({ outcome }: Run) => outcome?.status === "success";

/** Whether the attempt before this run's had a winner. The files that are left in the worktrees are then the losers'. */
export function followsAWin(attempts: Run[], run: Run): boolean {
  const earlier = attempts.filter((other) => attemptNumberOf(other) !== attemptNumberOf(run));
  return byAttempt(earlier).at(-1)?.some(hasWon) ?? false;
}

/** One that was stopped has not failed. */
const errorOf = ({ outcome }: Run) =>
  outcome && outcome.status !== "success" && outcome.status !== "killed" ? outcome.error : undefined;

type Failure = Exclude<Outcome, { status: "success" }>;

/** For the last candidate to fail: its outcome, with what each has failed at. */
export async function withRivalsErrors(db: Db, run: Run, outcome: Failure, t: Messages): Promise<Failure> {
  const errors = (await candidatesWith(db, run)).map((one) => (one.id === run.id ? outcome.error : errorOf(one)));
  if (errors.every((error) => error === undefined || error === outcome.error)) return outcome;
  const labelled = errors.flatMap((error, index) =>
    error === undefined ? [] : t.checks.ofCandidate(index + 1, error),
  );
  return { ...outcome, error: labelled.join("\n\n") };
}

export interface LastFailures {
  /** Of the candidate that worked in the same worktree. */
  own: string | undefined;
  others: string[];
}

/** For a candidate of a retry. Returns `undefined` if the task's error says it all. */
export function lastFailuresFor(attempts: Run[], candidate: number): LastFailures | undefined {
  const runs = byAttempt(attempts).at(-1) ?? [];
  const errors = runs.map(errorOf);
  const own = errors[candidate - 1];
  const others = [...new Set(errors.flatMap((error) => (error === undefined || error === own ? [] : error)))];
  return others.length > 0 && !runs.some(hasWon) ? { own, others } : undefined;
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
