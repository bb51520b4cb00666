// Starts the jobs that are due. It keeps nothing in memory: a job's work, its record and its next time are one transaction.

import { randomUUID } from "node:crypto";
import { asNote, escapeTags } from "../agent/marking.ts";
import { prompt } from "../assets.ts";
import { inLanguage } from "../config/language.ts";
import type { Engine } from "../engine.ts";
import { type Log, messagesIn, UserError } from "../i18n/messages.ts";
import { localZone } from "../input/time-zone.ts";
import type { Submission } from "../projects/launch.ts";
import { nameFrom } from "../projects/names.ts";
import { afresh, hasNothingLeft } from "../projects/plan/import-state.ts";
import { withInputValues } from "../projects/plan/input-values.ts";
import { planFromTemplate } from "../projects/plan/templates.ts";
import { acceptPlan, readPlan } from "../projects/plan/validate.ts";
import { prepareDir } from "../projects/work-dir.ts";
import { contained } from "../store/faults.ts";
import type { Change } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import { endJobRun } from "./job-outcomes.ts";
import { isJobRunning, type JobRun, jobRunsOf, startJobRun } from "./job-runs.ts";
import { advanceJob, type Definition, dueJobs, type Job } from "./jobs.ts";
import { summarySince } from "./summary.ts";

const DAY_MS = 86_400_000;

type Start = Change<{ scopeId: string; sessionKey?: string }>;

/** Each run has a session of its own, so that its cost does not grow with every earlier one. */
async function prepareMessage(engine: Engine, job: Definition, text: string, agentId: string): Promise<Start> {
  const { config, sessions } = engine;
  const { name, announceTo, chatFolder, schedule, options } = job;
  const { model, ...shared } = options;
  const settings = { label: name, isScheduled: true, chat: announceTo && { address: announceTo }, chatFolder };
  const scopeId = randomUUID();
  const setup = { scopeId, agentId, depth: 0, settings, scope: { ...shared, chatModel: model, budgetId: scopeId } };
  await sessions.preflight(setup, setup.scope);
  if (options.dir) prepareDir(config, options.dir);
  return async (tx) => {
    const timeZone = "tz" in schedule ? schedule.tz : localZone();
    const time = `${new Date(tx.now).toLocaleString("sv", { timeZone })} ${timeZone}`;
    const message = `${escapeTags(text)}\n\n${asNote(prompt("cron/scheduled", { time }))}`;
    const prefix = `agent:${agentId}:cron:${nameFrom(name)}`;
    return { scopeId, sessionKey: await sessions.startScheduled(tx, setup, prefix, message) };
  };
}

/** Refuses work that could not start as things are. The daily summary has none to start. */
export async function prepareWork(engine: Engine, job: Definition): Promise<Start | undefined> {
  const config = inLanguage(engine.config, job.options.language);
  const { work, name } = job;
  const options = { ...job.options, replyTo: job.announceTo };
  const started =
    ({ change }: Submission): Start =>
    async (tx) => ({ scopeId: (await change(tx)).id });
  if (work.kind === "summary") return undefined;
  if (work.kind === "message") return prepareMessage(engine, job, work.text, work.agentId);
  if (work.kind === "request") return started(await engine.projects.prepareRequest(work.text, options));
  if (work.kind === "template") {
    const made = await planFromTemplate(config, work.template, work.text ?? "", work.set);
    // `notify` would be an agent's way around the policy on `message`.
    const plan = { ...made, project: nameFrom(name), notify: work.addedBy ? undefined : made.notify };
    return started(await engine.projects.preparePlan({ plan, items: [], warnings: [] }, options, "made-up"));
  }
  const source = work.plan;
  const given = await (typeof source === "string" ? readPlan(source, config) : acceptPlan(source, config, name));
  const accepted = hasNothingLeft(given) ? afresh(given) : given;
  const filled = withInputValues(config, accepted.plan, work.set);
  const plan = { ...filled, project: filled.project ?? nameFrom(name) };
  return started(await engine.projects.preparePlan({ ...accepted, plan }, options, "file"));
}

/** The change starts a run of the job, or records and announces why none can start. */
export async function prepareJobRun(engine: Engine, job: Job): Promise<Change<JobRun>> {
  const { config, store } = engine;
  const summary = async (): Promise<Outcome> => {
    const [last] = await jobRunsOf(store.db, job.id, 1);
    const since = Math.min(last?.startedAt ?? Number.POSITIVE_INFINITY, Date.now() - DAY_MS);
    return { status: "success", result: await summarySince(engine, since) };
  };
  const t = messagesIn(config.language);
  const next = await prepareWork(engine, job)
    .then<Start | Outcome>((start) => start ?? summary())
    .catch((error): Outcome => ({ status: "error", error: config.secrets.mask(contained(error).text(t)) }));
  return async (tx) => {
    if (await isJobRunning(tx.db, job.id)) throw new UserError((t) => t.cron.isRunning(job.name), "untimely");
    if (typeof next === "function") return startJobRun(tx, job.id, await next(tx));
    const jobRun = await startJobRun(tx, job.id, {});
    await endJobRun(engine, tx, job, jobRun, next);
    return { ...jobRun, outcome: next, endedAt: tx.now };
  };
}

/** A job that is still running stays due, so it fires once when it has ended, as it does after the gateway was down. */
export async function fireDueJobs(engine: Engine, log: Log): Promise<void> {
  const { store } = engine;
  for (const job of await dueJobs(store.db, Date.now())) {
    if (await isJobRunning(store.db, job.id)) continue;
    const fire = await prepareJobRun(engine, job);
    try {
      const jobRun = await store.transact(async (tx) => (await advanceJob(tx, job)) && fire(tx));
      const failure = jobRun && jobRun.outcome?.status === "error" && jobRun.outcome.error;
      if (failure) log.warn({ job: job.name }, (t) => t.cron.failed(job.name, failure));
      else if (jobRun) log.info({ job: job.name }, (t) => t.cron.fired(job.name));
    } catch (error) {
      log.warn({ job: job.name }, contained(error).text);
      await store.transact((tx) => advanceJob(tx, job));
    }
  }
}
