// `muster cron`.

import { defineJob, jobFields } from "../cron/define.ts";
import { endSettledFirings } from "../cron/endings.ts";
import { firingsOf } from "../cron/firings.ts";
import { changeJob, insertJob, type Job, type JobChange, jobNamed, listJobs } from "../cron/jobs.ts";
import { scheduleText } from "../cron/schedule.ts";
import { shownFiring, shownJob } from "../cron/shown.ts";
import { keepSummaryJob, summaryJobOf } from "../cron/summary.ts";
import { prepareFiring, prepareWork } from "../cron/timetable.ts";
import { Keeper } from "../dispatch/keeper.ts";
import { type RunFlags, runOptionsOf } from "../dispatch/options.ts";
import { timeText } from "../i18n/figures.ts";
import { type Messages, Refusal } from "../i18n/messages.ts";
import { placeFrom } from "../outbox/places.ts";
import { gatewayUrl } from "../store/gateways.ts";
import { type Context, EXIT, type ExitCode, plainLog, warn } from "./context.ts";
import { checked } from "./flag-values.ts";
import { table } from "./table.ts";

const LOOK_MS = 100;

interface JobFlags extends RunFlags {
  plan?: string;
  announce?: boolean;
  channel?: string;
  to?: string;
}

const nextText = ({ nextAt }: Job, t: Messages) => (nextAt === null ? t.cron.off : t.cron.next(timeText(nextAt)));

async function mentionNoGateway(context: Context, jobs: Job[]): Promise<void> {
  const { store, worker } = context.muster;
  if (jobs.some(({ isEnabled }) => isEnabled) && !(await gatewayUrl(store.db, worker.owners)))
    warn(context, [(t) => t.cron.noGateway]);
}

/** Does first what a gateway would have done, in case none is running. */
async function currentJobs({ muster }: Context): Promise<Job[]> {
  const { store, worker, config } = muster;
  if (!(await gatewayUrl(store.db, worker.owners))) {
    await store.transact((tx) => keepSummaryJob(tx, summaryJobOf(config)));
    await endSettledFirings(muster);
  }
  return listJobs(store.db);
}

async function report(context: Context, job: Job, change: JobChange | "add"): Promise<ExitCode> {
  const { muster, terminal, json, t } = context;
  if (json) terminal.printJson(await shownJob(muster.store.db, job));
  else terminal.print(t.cron.changed[change](job.name));
  if (!json && job.isEnabled) terminal.print(`${scheduleText(job.schedule, t)} · ${nextText(job, t)}`);
  await mentionNoGateway(context, [job]);
  return EXIT.done;
}

export async function addJob(context: Context, flags: JobFlags): Promise<ExitCode> {
  const { muster } = context;
  const { config, store } = muster;
  const { announce, channel, to, plan } = flags;
  if (announce ? channel === undefined : (channel ?? to) !== undefined) throw new Refusal((t) => t.cron.needsAnnounce);
  const fields = checked(jobFields, { ...flags, plan: plan && config.home.expand(plan, process.cwd()) });
  const place = channel === undefined ? undefined : placeFrom(config, channel, to);
  const definition = defineJob(config, fields, runOptionsOf(config, flags), place);
  await prepareWork(muster, definition);
  return report(context, await store.transact((tx) => insertJob(tx, definition)), "add");
}

export async function switchJob(context: Context, name: string, change: JobChange): Promise<ExitCode> {
  const job = jobNamed(await currentJobs(context), name);
  return report(context, await context.muster.store.transact((tx) => changeJob(tx, job, change)), change);
}

export async function showJobs(context: Context): Promise<ExitCode> {
  const { muster, terminal, json, t } = context;
  const jobs = await currentJobs(context);
  const shown = await Promise.all(jobs.map((job) => shownJob(muster.store.db, job)));
  const rows = jobs.map((job, index) => {
    const last = shown[index]?.lastRun;
    return [job.name, nextText(job, t), last ? t.cron.outcome[last.status] : "", scheduleText(job.schedule, t)];
  });
  if (json) terminal.printJson(shown);
  else terminal.printPainted(table(rows, process.stdout).join("\n") || t.cron.noJobs);
  await mentionNoGateway(context, jobs);
  return EXIT.done;
}

export async function listRuns(context: Context, name: string): Promise<ExitCode> {
  const { muster, terminal, json, t } = context;
  const job = jobNamed(await currentJobs(context), name);
  const runs = (await firingsOf(muster.store.db, job.id)).map(shownFiring);
  const rows = runs.map(({ startedAt, status, text }) => [
    timeText(Date.parse(startedAt)),
    t.cron.outcome[status],
    text,
  ]);
  if (json) terminal.printJson(runs);
  else if (runs.length === 0) terminal.print(t.cron.noRuns(job.name));
  else terminal.printPainted(table(rows, process.stdout).join("\n"));
  return EXIT.done;
}

export async function runJob(context: Context, name: string): Promise<ExitCode> {
  const { muster, terminal, progress, sender, json, signal } = context;
  const { store, worker } = muster;
  const job = jobNamed(await currentJobs(context), name);
  sender.isNeeded = true;
  let firing = await store.transact(await prepareFiring(muster, job));

  const keeper = new Keeper(muster, plainLog(context), () => false);
  async function seeThrough(): Promise<void> {
    for await (const _ of store.pulses(LOOK_MS, worker.halting)) {
      await keeper.look();
      const ended = await endSettledFirings(muster);
      const found = [...ended, ...(await firingsOf(store.db, job.id))].find(({ id }) => id === firing.id);
      firing = found ?? firing;
      if ((!found || found.outcome) && keeper.isIdle) return;
    }
    await keeper.close();
    throw worker.halting.reason;
  }
  signal.throwIfAborted();
  await progress.whileTalking(firing.scopeId ? [firing.scopeId] : [], seeThrough());

  const run = shownFiring(firing);
  if (json) terminal.printJson(run);
  const code = run.status === "success" ? EXIT.done : run.status === "unknown" ? EXIT.needsPerson : EXIT.failed;
  if (code === EXIT.failed) terminal.tell(run.text, "red");
  else if (!json && run.text) terminal.print(run.text);
  return code;
}
