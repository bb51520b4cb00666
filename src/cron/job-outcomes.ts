// Announces the runs of jobs that have settled. A run's end and its announcement are one transaction.

import type { Config } from "../config/config.ts";
import type { Engine } from "../engine.ts";
import { messagesIn } from "../i18n/messages.ts";
import { outcomeOf } from "../projects/chat/chat-link.ts";
import { postToEach } from "../projects/notifications/notify.ts";
import type { Tx } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import { closeJobRun, type JobRun, openJobRuns } from "./job-runs.ts";
import { deleteJob, type Job, jobWithId } from "./jobs.ts";
import { summaryTargets } from "./summary.ts";

/** Closes a job's run and announces its outcome, unless it ran a project, which has sent its own report. */
export async function endJobRun({ config }: Engine, tx: Tx, job: Job, jobRun: JobRun, outcome: Outcome): Promise<void> {
  if (!(await closeJobRun(tx, jobRun.id, outcome)) || (jobRun.scopeId && !jobRun.sessionKey)) return;
  const text =
    outcome.status === "success" ? outcome.result : messagesIn(config.language).cron.failed(job.name, outcome.error);
  const addresses = job.work.kind === "summary" ? summaryTargets(config) : [job.announceTo];
  const about = { event: "cron", job: job.name, status: outcome.status };
  if (text !== "") await postToEach(tx, addresses, { text, isMarkdown: true, about }, jobRun.scopeId ?? undefined);
}

async function projectOutcomeOf({ projectViews, config }: Engine, id: string): Promise<Outcome> {
  const view = await projectViews.get(id);
  if ("file" in view) return outcomeOf(view.file);
  return view.error ? { status: "error", error: view.error } : stopped(config);
}

const stopped = ({ language }: Config): Outcome => ({ status: "killed", error: messagesIn(language).run.stopped });

/** Ends each open job run whose work is at rest or paused, and returns those runs. */
export async function endSettledJobRuns(engine: Engine): Promise<JobRun[]> {
  const { store, sessions, projectViews } = engine;
  const ended: JobRun[] = [];
  for (const jobRun of await openJobRuns(store.db)) {
    const { scopeId, sessionKey } = jobRun;
    const status = scopeId && (await projectViews.status(scopeId));
    // One that will be retried stays open, so that the job's later runs do not pile up behind it and then all start together.
    if (!scopeId || (status !== "paused" && status !== "at-rest")) continue;
    const known =
      status === "paused" ? stopped(engine.config) : sessionKey ? undefined : await projectOutcomeOf(engine, scopeId);
    await store.transact(async (tx) => {
      const job = await jobWithId(tx.db, jobRun.jobId);
      const outcome = job && (known ?? (await sessions.endScheduled(tx, sessionKey ?? "")));
      if (!job || !outcome) return;
      // A person has paused it, and may never resume it. The schedule must not wait for that, and need not announce it.
      await (status === "paused" ? closeJobRun(tx, jobRun.id, outcome) : endJobRun(engine, tx, job, jobRun, outcome));
      if (job.isRemoved) await deleteJob(tx, job.id);
      tx.onCommit(() => ended.push({ ...jobRun, outcome, endedAt: tx.now }));
    });
  }
  return ended;
}
