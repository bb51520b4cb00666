// `team.dailySummary`: a job that the config keeps, and that code writes.
import { isDeepStrictEqual } from "node:util";
import type { Config } from "../config/config.ts";
import type { Engine } from "../engine.ts";
import { some, statusText, usageText } from "../i18n/figures.ts";
import { messagesIn, UserError } from "../i18n/messages.ts";
import { addUsage, NO_USAGE } from "../models/usage.ts";
import type { ChannelAddress } from "../outbox/addresses.ts";
import { notifyTargets } from "../projects/notifications/notify.ts";
import type { Tx } from "../store/store.ts";
import { SUMMARY_JOB, zoneNamed } from "./define.ts";
import { type Definition, deleteJob, insertJob, listJobs, redefineJob } from "./jobs.ts";
import { scheduleOf } from "./schedule.ts";

export const summaryTargets = (config: Config): ChannelAddress[] =>
  notifyTargets(config, ...Object.values(config.team.agents).map(({ notify }) => notify));

function inSetting<Value>(key: "cron" | "timezone", read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw error instanceof UserError ? new UserError((t) => `team.dailySummary.${key}: ${error.text(t)}`) : error;
  }
}

/** Refuses a `cron` that cannot be read, and a `timezone` that can mean several. */
export function summaryJobOf({ team: { dailySummary } }: Config): Definition | undefined {
  if (!dailySummary?.enabled) return undefined;
  const { cron, timezone } = dailySummary;
  const tz = timezone && inSetting("timezone", () => zoneNamed(timezone));
  const schedule = inSetting("cron", () => scheduleOf({ cron, tz }, Date.now()));
  return { name: SUMMARY_JOB, schedule, work: { kind: "summary" }, options: {} };
}

export async function syncSummaryJob(tx: Tx, wanted: Definition | undefined): Promise<void> {
  const job = (await listJobs(tx.db)).find(({ work }) => work.kind === "summary");
  if (!job) return void (wanted && (await insertJob(tx, wanted)));
  if (!wanted) await deleteJob(tx, job.id);
  else if (!isDeepStrictEqual(job.schedule, wanted.schedule)) await redefineJob(tx, job.id, wanted);
}

/** The projects that have moved since then, and those that are still unfinished. */
export async function summarySince(engine: Engine, since: number): Promise<string> {
  const t = messagesIn(engine.config.language);
  const files = [];
  for (const { id, status, updatedAt } of await engine.projectViews.list())
    if (updatedAt >= since || status === "active" || status === "blocked")
      files.push((await engine.projectViews.snapshot(id)).file);
  if (files.length === 0) return t.cron.quietDay;
  const lines = files.map(({ project, status, outcome, tasks }) => {
    const done = tasks.filter((task) => task.status === "done").length;
    const shown = status === "active" && tasks.some((task) => task.status === "waiting") ? "waiting" : status;
    const text = `${project} · ${statusText(shown, outcome, t)} · ${t.report.tally(done, tasks.length)}`;
    return { isOver: status === "completed" || status === "cancelled", text };
  });
  const listed = lines.sort((a, b) => Number(a.isOver) - Number(b.isOver)).map(({ text }) => text);
  const total = files.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);
  return [t.cron.summary(files.length), some(listed, t), usageText(total, t)].join("\n");
}
