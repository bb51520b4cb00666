// Announces the runs of jobs that have settled. A run's end and its announcement are one transaction.

import { resumesByItself } from "../dispatch/auto-resume.ts";
import type { Dispatch } from "../dispatch/dispatch.ts";
import { postToEach } from "../dispatch/notifications.ts";
import { whyUnplanned } from "../dispatch/planner.ts";
import { snapshotOf } from "../dispatch/project-file.ts";
import { projectExists } from "../dispatch/project-store.ts";
import { outcomeOf } from "../dispatch/unattended.ts";
import { messagesIn } from "../i18n/messages.ts";
import { blockageOf } from "../sessions/blocking.ts";
import { stopSession } from "../sessions/chat-commands.ts";
import { spoken } from "../sessions/replies.ts";
import { lastRunOf, loadOf, type Run, unfinishedRunsIn } from "../sessions/runs.ts";
import { readScope } from "../sessions/scopes.ts";
import { openSends } from "../sessions/sends.ts";
import { keepMsIn, readSession, updateSession } from "../sessions/sessions.ts";
import type { Tx } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import { closeFiring, type Firing, openFirings } from "./firings.ts";
import { deleteJob, type Job, jobWithId } from "./jobs.ts";
import { summaryTargets } from "./summary.ts";

/** A project has sent its own report. */
export async function endFiring(
  { config }: Dispatch,
  tx: Tx,
  job: Job,
  firing: Firing,
  outcome: Outcome,
): Promise<void> {
  if (!(await closeFiring(tx, firing.id, outcome)) || (firing.scopeId && !firing.sessionKey)) return;
  const text =
    outcome.status === "success" ? outcome.result : messagesIn(config.language).cron.failed(job.name, outcome.error);
  const places = job.work.kind === "summary" ? summaryTargets(config) : [job.announceTo];
  const about = { event: "cron", job: job.name, status: outcome.status };
  if (text !== "") await postToEach(tx, places, { text, about }, firing.scopeId ?? undefined);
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
export async function endSettledFirings(dispatch: Dispatch): Promise<Firing[]> {
  const { store } = dispatch;
  const ended: Firing[] = [];
  for (const firing of await openFirings(store.db)) {
    const { scopeId, sessionKey } = firing;
    const scope = scopeId && (await readScope(store.db, scopeId));
    if (!scope || scope.owner !== null) continue;
    // It stays open, so that the job's later runs do not pile up behind it and then all start together.
    if (!scope.isPaused && (await unfinishedRunsIn(store.db, scope.id)).some(isYetToEnd)) continue;
    const report = sessionKey || scope.isPaused ? undefined : await reportOf(dispatch, scope.id);
    await store.transact(async (tx) => {
      const job = await jobWithId(tx.db, firing.jobId);
      if (!job) return;
      const outcome = sessionKey && !scope.isPaused ? await answerOf(dispatch, tx, sessionKey) : report;
      // A person has stopped it, and may never resume it. The schedule must not wait for that.
      if (scope.isPaused) await closeFiring(tx, firing.id, dispatch.lifecycle.killed);
      else if (outcome) await endFiring(dispatch, tx, job, firing, outcome);
      if (outcome) ended.push({ ...firing, outcome, endedAt: tx.now });
      if (job.isRemoved) await deleteJob(tx, job.id);
    });
  }
  return ended;
}
