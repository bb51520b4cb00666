// Starts the jobs that are due. It keeps nothing in memory: a job's work, its record and its next time are one transaction.
import { randomUUID } from "node:crypto";
import { asNote, disarm } from "../agent/marking.ts";
import { prompt } from "../assets.ts";
import { type Log, messagesIn, UserError } from "../i18n/messages.ts";
import type { Dispatch } from "../projects/dispatch.ts";
import { prepareDir } from "../projects/launch.ts";
import { nameFrom } from "../projects/names.ts";
import { acceptPlan, readPlan } from "../projects/plan/validate.ts";
import { type Submission, submitGraph, submitRequest } from "../projects/unattended.ts";
import { saveScope } from "../sessions/store/scopes.ts";
import { createSession } from "../sessions/store/sessions.ts";
import type { Change } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import { endJobRun } from "./job-outcomes.ts";
import { isJobRunning, type JobRun, jobRunsOf, startJobRun } from "./job-runs.ts";
import { advanceJob, type Definition, dueJobs, type Job } from "./jobs.ts";
import { localZone } from "./schedule.ts";
import { summarySince } from "./summary.ts";

const DAY_MS = 86_400_000;

type Start = Change<{ scopeId: string; sessionKey?: string }>;

/** Each run has a session of its own, so that its cost does not grow with every earlier one. */
async function prepareMessage(dispatch: Dispatch, job: Definition, text: string, agentId: string): Promise<Start> {
  const { config, turns, worker, lifecycle } = dispatch;
  const { name, announceTo, schedule, options } = job;
  const { model, ...shared } = options;
  const settings = { label: name, isScheduled: true, chat: announceTo && { place: announceTo } };
  const scopeId = randomUUID();
  const setting = { scopeId, agentId, depth: 0, settings, scope: { ...shared, chatModel: model, budgetId: scopeId } };
  await turns.check(setting);
  if (options.dir) prepareDir(config, options.dir);
  return async (tx) => {
    await saveScope(tx, scopeId, setting.scope);
    const { key } = await createSession(tx, { prefix: `agent:${agentId}:cron:${nameFrom(name)}` }, setting);
    await worker.adopt(tx, scopeId);
    const timeZone = "tz" in schedule ? schedule.tz : localZone();
    const note = prompt("cron/scheduled", {
      time: `${new Date(tx.now).toLocaleString("sv", { timeZone })} ${timeZone}`,
    });
    await lifecycle.post(tx, key, { kind: "message", text: `${disarm(text)}\n\n${asNote(note)}` });
    return { scopeId, sessionKey: key };
  };
}

/** Refuses work that could not start as things are. The daily summary has none to start. */
export async function prepareWork(dispatch: Dispatch, job: Definition): Promise<Start | undefined> {
  const { config } = dispatch;
  const { work, name } = job;
  const options = { ...job.options, replyTo: job.announceTo };
  const started =
    ({ start }: Submission): Start =>
    async (tx) => ({ scopeId: (await start(tx)).id });
  if (work.kind === "summary") return undefined;
  if (work.kind === "message") return prepareMessage(dispatch, job, work.text, work.agentId);
  if (work.kind === "request") return started(await submitRequest(dispatch, work.text, options));
  const accepted = await (typeof work.plan === "string"
    ? readPlan(work.plan, config)
    : acceptPlan(work.plan, config, name));
  const plan = { ...accepted.plan, project: accepted.plan.project ?? nameFrom(name) };
  return started(await submitGraph(dispatch, { ...accepted, plan }, options, "file"));
}

/** The change starts a run of the job, or records and announces why none can start. */
export async function prepareJobRun(dispatch: Dispatch, job: Job): Promise<Change<JobRun>> {
  const { config, store } = dispatch;
  const summary = async (): Promise<Outcome> => {
    const [last] = await jobRunsOf(store.db, job.id, 1);
    const since = Math.min(last?.startedAt ?? Number.POSITIVE_INFINITY, Date.now() - DAY_MS);
    return { status: "success", result: await summarySince(dispatch, since) };
  };
  const next = await prepareWork(dispatch, job).then<Start | Outcome, Outcome>(
    (start) => start ?? summary(),
    (error): Outcome => {
      if (!(error instanceof UserError)) throw error;
      return { status: "error", error: config.secrets.mask(error.text(messagesIn(config.language))) };
    },
  );
  return async (tx) => {
    if (await isJobRunning(tx.db, job.id)) throw new UserError((t) => t.cron.isRunning(job.name), "untimely");
    if (typeof next === "function") return startJobRun(tx, job.id, await next(tx));
    const jobRun = await startJobRun(tx, job.id, {});
    await endJobRun(dispatch, tx, job, jobRun, next);
    return { ...jobRun, outcome: next, endedAt: tx.now };
  };
}

/** A job that is still running stays due, so it fires once when it has ended, as it does after the gateway was down. */
export async function fireDueJobs(dispatch: Dispatch, log: Log): Promise<void> {
  const { store } = dispatch;
  for (const job of await dueJobs(store.db, Date.now())) {
    if (await isJobRunning(store.db, job.id)) continue;
    const fire = await prepareJobRun(dispatch, job);
    try {
      const jobRun = await store.transact(async (tx) => (await advanceJob(tx, job)) && fire(tx));
      const failure = jobRun && jobRun.outcome?.status === "error" && jobRun.outcome.error;
      if (failure) log.warn({ job: job.name }, (t) => t.cron.failed(job.name, failure));
      else if (jobRun) log.info({ job: job.name }, (t) => t.cron.fired(job.name));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      log.warn({ job: job.name }, error.text);
      await store.transact((tx) => advanceJob(tx, job));
    }
  }
}
