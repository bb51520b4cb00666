// The runs of scheduled jobs. One is open until all that it set off has settled.
import type { Selectable } from "kysely";
import { decode, encode } from "../store/json.ts";
import type { Tables } from "../store/schema.ts";
import type { Db, Tx } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";

const KEPT_PER_JOB = 100;

const jobRunOf = (row: Selectable<Tables["job_runs"]>) => ({
  id: row.id,
  jobId: row.job_id,
  scopeId: row.scope_id,
  sessionKey: row.session_key,
  outcome: row.outcome ? decode(row.outcome) : undefined,
  startedAt: row.started_at,
  endedAt: row.ended_at,
});

export type JobRun = ReturnType<typeof jobRunOf>;

export const openJobRuns = async (db: Db): Promise<JobRun[]> =>
  (await db.selectFrom("job_runs").selectAll().where("ended_at", "is", null).execute()).map(jobRunOf);

export const isJobRunning = async (db: Db, jobId: string): Promise<boolean> =>
  (await openJobRuns(db)).some((jobRun) => jobRun.jobId === jobId);

/** Newest first. */
export async function jobRunsOf(db: Db, jobId: string, limit = KEPT_PER_JOB): Promise<JobRun[]> {
  const runs = db.selectFrom("job_runs").selectAll().where("job_id", "=", jobId);
  return (await runs.orderBy("id", "desc").limit(limit).execute()).map(jobRunOf);
}

export async function startJobRun(tx: Tx, jobId: string, at: { scopeId?: string; sessionKey?: string }) {
  const oldest = (await jobRunsOf(tx.db, jobId))[KEPT_PER_JOB - 1];
  if (oldest) await tx.db.deleteFrom("job_runs").where("job_id", "=", jobId).where("id", "<=", oldest.id).execute();
  const row = { job_id: jobId, scope_id: at.scopeId ?? null, session_key: at.sessionKey ?? null, started_at: tx.now };
  return jobRunOf(await tx.db.insertInto("job_runs").values(row).returningAll().executeTakeFirstOrThrow());
}

/** Returns false if it was not open. */
export async function closeJobRun(tx: Tx, id: number, outcome: Outcome): Promise<boolean> {
  const open = tx.db.updateTable("job_runs").where("id", "=", id).where("ended_at", "is", null);
  const change = { outcome: encode(outcome), ended_at: tx.now };
  return (await open.set(change).returning("id").executeTakeFirst()) !== undefined;
}
