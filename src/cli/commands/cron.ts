// `muster cron`.

import { defineJob, jobFields } from "../../cron/define.ts";
import { endSettledJobRuns } from "../../cron/job-outcomes.ts";
import { jobRunsOf } from "../../cron/job-runs.ts";
import { changeJob, insertJob, type Job, type JobChange, jobNamed, listJobs } from "../../cron/jobs.ts";
import { scheduleText } from "../../cron/schedule.ts";
import { prepareJobRun, prepareWork } from "../../cron/scheduler.ts";
import { summaryJobOf, syncSummaryJob } from "../../cron/summary.ts";
import { jobRunView, jobView } from "../../cron/views.ts";
import { timeText } from "../../i18n/figures.ts";
import { type Messages, UserError } from "../../i18n/messages.ts";
import { resolveAddress } from "../../outbox/addresses.ts";
import { type RunFlags, runOptionsOf } from "../../projects/options.ts";
import { parseAssignments } from "../../projects/plan/input-values.ts";
import { gatewayUrl } from "../../store/gateways.ts";
import { type Context, EXIT, type ExitCode, outputTable, warn } from "../context.ts";
import { checked } from "../flag-values.ts";

const POLL_MS = 100;

interface JobFlags extends RunFlags {
  plan?: string;
  set?: string[];
  announce?: boolean;
  channel?: string;
  to?: string;
}

const nextText = ({ nextAt }: Job, t: Messages) => (nextAt === null ? t.cron.off : t.cron.next(timeText(nextAt)));

async function mentionNoGateway(context: Context, jobs: Job[]): Promise<void> {
  const { store } = context.engine;
  if (jobs.some(({ isEnabled }) => isEnabled) && !(await gatewayUrl(store))) warn(context, [(t) => t.cron.noGateway]);
}

/** Lists the jobs. With no gateway running, it first syncs the daily summary's job and records the runs that have ended. */
async function currentJobs({ engine }: Context): Promise<Job[]> {
  const { store, config } = engine;
  if (!(await gatewayUrl(store))) {
    await store.transact((tx) => syncSummaryJob(tx, summaryJobOf(config)));
    await endSettledJobRuns(engine);
  }
  return listJobs(store.db);
}

async function report(context: Context, job: Job, change: JobChange | "add"): Promise<void> {
  const { engine, terminal, json, t } = context;
  if (json) terminal.printJson(await jobView(engine.store.db, job));
  else terminal.print(t.cron.changed[change](job.name));
  if (!json && job.isEnabled) terminal.print(`${scheduleText(job.schedule, t)} · ${nextText(job, t)}`);
  await mentionNoGateway(context, [job]);
}

export async function addJob(context: Context, flags: JobFlags): Promise<void> {
  const { engine } = context;
  const { config, store } = engine;
  const { announce, channel, to, plan } = flags;
  if (announce ? channel === undefined : (channel ?? to) !== undefined)
    throw new UserError((t) => t.cron.needsAnnounce);
  const set = flags.set && parseAssignments(flags.set);
  const fields = checked(jobFields, { ...flags, set, plan: plan && config.home.expand(plan, process.cwd()) });
  const address = channel === undefined ? undefined : resolveAddress(config, channel, to);
  const definition = defineJob(config, fields, runOptionsOf(config, flags), address);
  await prepareWork(engine, definition);
  return report(context, await store.transactSynced((tx) => insertJob(tx, definition)), "add");
}

export async function switchJob(context: Context, name: string, change: JobChange): Promise<void> {
  const job = jobNamed(await currentJobs(context), name);
  return report(context, await context.engine.store.transactSynced((tx) => changeJob(tx, job, change)), change);
}

export async function showJobs(context: Context): Promise<void> {
  const { engine, t } = context;
  const jobs = await currentJobs(context);
  const shown = await Promise.all(jobs.map((job) => jobView(engine.store.db, job)));
  const rows = jobs.map((job, index) => {
    const last = shown[index]?.lastRun;
    return [job.name, nextText(job, t), last ? t.cron.outcome[last.status] : "", scheduleText(job.schedule, t)];
  });
  await outputTable(context, shown, rows, t.cron.noJobs);
  await mentionNoGateway(context, jobs);
}

export async function listRuns(context: Context, name: string): Promise<void> {
  const { engine, terminal, json, t } = context;
  const job = jobNamed(await currentJobs(context), name);
  const runs = (await jobRunsOf(engine.store.db, job.id)).map(jobRunView);
  const rows = runs.map((run) => [timeText(Date.parse(run.startedAt)), t.cron.outcome[run.status], run.text]);
  if (runs.length === 0 && !json) terminal.print(t.cron.noRuns(job.name));
  else await outputTable(context, runs, rows);
}

export async function runJob(context: Context, name: string): Promise<ExitCode> {
  const { engine, terminal, progress, sender, json, signal } = context;
  const { store } = engine;
  const job = jobNamed(await currentJobs(context), name);
  sender.isNeeded = true;
  let jobRun = await store.transactSynced(await prepareJobRun(engine, job));

  async function waitForEnd(): Promise<void> {
    engine.startWorking();
    for await (const _ of store.changes(POLL_MS, engine.stopping)) {
      const ended = await endSettledJobRuns(engine);
      const found = [...ended, ...(await jobRunsOf(store.db, job.id))].find(({ id }) => id === jobRun.id);
      jobRun = found ?? jobRun;
      if ((!found || found.outcome) && !engine.isWorking()) return;
    }
    throw engine.stopping.reason;
  }
  signal.throwIfAborted();
  await progress.followTalk(new Set(jobRun.scopeId ? [jobRun.scopeId] : []), waitForEnd());

  const run = jobRunView(jobRun);
  if (json) terminal.printJson(run);
  const code = run.status === "success" ? EXIT.done : run.status === "unknown" ? EXIT.needsPerson : EXIT.failed;
  if (code === EXIT.failed) terminal.log(run.text, "red");
  else if (!json && run.text) terminal.print(run.text);
  return code;
}
