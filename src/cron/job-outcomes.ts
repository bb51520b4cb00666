// Announces the runs of jobs that have settled. A run's end and its announcement are one transaction.

import { messagesIn } from "../i18n/messages.ts";
import type { Dispatch } from "../projects/dispatch.ts";
import { postToEach } from "../projects/notifications.ts";
import { whyUnplanned } from "../projects/planner/requests.ts";
import { projectExists } from "../projects/store.ts";
import { outcomeOf } from "../projects/unattended.ts";
import { snapshotOf } from "../projects/views/project-file.ts";
import { resumesByItself } from "../runtime/auto-resume.ts";
import { blockageOf } from "../runtime/blocking.ts";
import { stopSession } from "../sessions/commands/chat.ts";
import { spoken } from "../sessions/replies.ts";
import { lastRunOf, loadOf, type Run, unfinishedRunsIn } from "../sessions/store/runs.ts";
import { readScope } from "../sessions/store/scopes.ts";
import { openSends } from "../sessions/store/sends.ts";
import { keepMsIn, readSession, updateSession } from "../sessions/store/sessions.ts";
import type { Tx } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import { closeJobRun, type JobRun, openJobRuns } from "./job-runs.ts";
import { deleteJob, type Job, jobWithId } from "./jobs.ts";
import { summaryTargets } from "./summary.ts";

/** A project has sent its own report. */
export async function endJobRun(
  { config }: Dispatch,
  tx: Tx,
  job: Job,
  jobRun: JobRun,
  outcome: Outcome,
): Promise<void> {
  if (!(await closeJobRun(tx, jobRun.id, outcome)) || (jobRun.scopeId && !jobRun.sessionKey)) return;
  const text =
    outcome.status === "success" ? outcome.result : messagesIn(config.language).cron.failed(job.name, outcome.error);
  const places = job.work.kind === "summary" ? summaryTargets(config) : [job.announceTo];
  const about = { event: "cron", job: job.name, status: outcome.status };
  if (text !== "") await postToEach(tx, places, { text, about }, jobRun.scopeId ?? undefined);
}

/** Gives nothing while there is more to come. */
async function answerOf(dispatch: Dispatch, tx: Tx, sessionKey: string): Promise<Outcome | undefined> {
  const { config } = dispatch;
  const session = await readSession(tx.db, sessionKey);
  const load = await loadOf(tx.db, session.scopeId);
  if (load === "working" || (!load && (await openSends(tx.db)).some(({ from }) => from === session.scopeId)))
    return undefined;
  const blockage = await blockageOf(tx.db, config, session.scopeId);
  if (blockage) await stopSession(dispatch, tx, session);
  await updateSession(tx, sessionKey, { archive_at: tx.now + keepMsIn(config) });
  if (blockage) return { status: "error", error: blockage.text(messagesIn(config.language)) };
  const { outcome = dispatch.lifecycle.killed } = (await lastRunOf(tx.db, sessionKey)) ?? {};
  return outcome.status === "success" ? { ...outcome, result: spoken(outcome.result) } : outcome;
}

async function reportOf(dispatch: Dispatch, scopeId: string): Promise<Outcome> {
  const { store, lifecycle } = dispatch;
  if (await projectExists(store.db, scopeId)) return outcomeOf((await snapshotOf(dispatch, scopeId)).file);
  const error = await whyUnplanned(store.db, scopeId);
  return error ? { status: "error", error } : lifecycle.killed;
}

const isYetToEnd = (run: Run) => run.state === "queued" || resumesByItself(run);

/** Gives those that it has ended. */
export async function endSettledJobRuns(dispatch: Dispatch): Promise<JobRun[]> {
  const { store } = dispatch;
  const ended: JobRun[] = [];
  for (const jobRun of await openJobRuns(store.db)) {
    const { scopeId, sessionKey } = jobRun;
    const scope = scopeId && (await readScope(store.db, scopeId));
    if (!scope || scope.owner !== null) continue;
    // It stays open, so that the job's later runs do not pile up behind it and then all start together.
    if (!scope.isPaused && (await unfinishedRunsIn(store.db, scope.id)).some(isYetToEnd)) continue;
    const report = sessionKey || scope.isPaused ? undefined : await reportOf(dispatch, scope.id);
    await store.transact(async (tx) => {
      const job = await jobWithId(tx.db, jobRun.jobId);
      if (!job) return;
      const outcome = sessionKey && !scope.isPaused ? await answerOf(dispatch, tx, sessionKey) : report;
      // A person has stopped it, and may never resume it. The schedule must not wait for that.
      if (scope.isPaused) await closeJobRun(tx, jobRun.id, dispatch.lifecycle.killed);
      else if (outcome) await endJobRun(dispatch, tx, job, jobRun, outcome);
      if (outcome) ended.push({ ...jobRun, outcome, endedAt: tx.now });
      if (job.isRemoved) await deleteJob(tx, job.id);
    });
  }
  return ended;
}
