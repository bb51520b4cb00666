// Scheduled jobs in the store.

import { randomUUID } from "node:crypto";
import type { Selectable, Updateable } from "kysely";
import { UserError } from "../i18n/messages.ts";
import { closestMatch } from "../input/parse.ts";
import type { ChannelAddress } from "../outbox/addresses.ts";
import type { RunOptions } from "../projects/launch.ts";
import type { InputValues } from "../projects/plan/input-schema.ts";
import { decode, encode } from "../store/json.ts";
import type { Tables } from "../store/schema.ts";
import type { Db, Tx } from "../store/store.ts";
import { isJobRunning } from "./job-runs.ts";
import { nextTime, type Schedule } from "./schedule.ts";

export type Work =
  | { kind: "message"; text: string; agentId: string }
  | { kind: "request"; text: string }
  /** A `plan` that is a path is read again for each run. */
  | { kind: "plan"; plan: string | Record<string, unknown>; set?: InputValues | undefined }
  /** The template is read again for each run. `text` is a request to go with it, and `addedBy` is the agent whose job it is, if any. */
  | { kind: "template"; template: string; text?: string | undefined; set?: InputValues | undefined; addedBy?: string }
  /** The config keeps this job. */
  | { kind: "summary" };

export interface Definition {
  name: string;
  schedule: Schedule;
  work: Work;
  options: RunOptions;
  announceTo?: ChannelAddress | undefined;
  /** If a chat on a channel made the job: the folder of that chat's files. Other chats' folders are closed to its runs. */
  chatFolder?: string | undefined;
}

const jobOf = (row: Selectable<Tables["jobs"]>) => ({
  id: row.id,
  ...decode(row.definition),
  isEnabled: row.enabled === 1,
  nextAt: row.next_at,
  isRemoved: row.name_key === row.id,
});

export type Job = ReturnType<typeof jobOf>;

const keyOf = (name: string) => name.normalize("NFKC").trim().toLowerCase();

export const listJobs = async (db: Db): Promise<Job[]> =>
  (await db.selectFrom("jobs").selectAll().orderBy("created_at").orderBy("name_key").execute())
    .map(jobOf)
    .filter(({ isRemoved }) => !isRemoved);

/** Also finds a job that has been removed. */
export async function jobWithId(db: Db, id: string): Promise<Job | undefined> {
  const row = await db.selectFrom("jobs").selectAll().where("id", "=", id).executeTakeFirst();
  return row && jobOf(row);
}

export const dueJobs = async (db: Db, now: number): Promise<Job[]> =>
  (await db.selectFrom("jobs").selectAll().where("next_at", "<=", now).orderBy("next_at").execute()).map(jobOf);

export function jobNamed(jobs: readonly Job[], name: string): Job {
  const job = jobs.find((one) => keyOf(one.name) === keyOf(name));
  if (job) return job;
  const names = jobs.map((one) => one.name);
  throw new UserError((t) => t.cron.unknown(name, closestMatch(name, names)), "missing");
}

export const findJob = async (db: Db, name: string): Promise<Job> => jobNamed(await listJobs(db), name);

export const isNameTaken = async (db: Db, name: string): Promise<boolean> =>
  (await db.selectFrom("jobs").select("id").where("name_key", "=", keyOf(name)).executeTakeFirst()) !== undefined;

export async function insertJob(tx: Tx, definition: Definition, { isEnabled = true } = {}): Promise<Job> {
  const { name, schedule } = definition;
  if (await isNameTaken(tx.db, name)) throw new UserError((t) => t.cron.nameTaken(name), "untimely");
  const next_at = isEnabled ? ("at" in schedule ? schedule.at : nextTime(schedule, tx.now)) : null;
  const named = { id: randomUUID(), name_key: keyOf(name), definition: encode(definition), created_at: tx.now };
  const row = { ...named, enabled: isEnabled ? 1 : 0, next_at } as const;
  await tx.db.insertInto("jobs").values(row).execute();
  tx.wake();
  return jobOf(row);
}

async function updateJob(db: Db, id: string, change: Updateable<Tables["jobs"]>): Promise<void> {
  await db.updateTable("jobs").set(change).where("id", "=", id).execute();
}

export const redefineJob = (tx: Tx, id: string, definition: Definition): Promise<void> =>
  updateJob(tx.db, id, { definition: encode(definition), next_at: nextTime(definition.schedule, tx.now) });

/** Moves a job on from the time at which it was due. Returns false if it has been changed, or someone else has done so. */
export async function advanceJob(tx: Tx, { id, schedule, nextAt }: Job): Promise<boolean> {
  const next_at = nextTime(schedule, tx.now, nextAt ?? tx.now);
  const unchanged = tx.db.updateTable("jobs").where("id", "=", id).where("next_at", "=", nextAt);
  const change = { next_at, enabled: next_at === null ? 0 : 1 } as const;
  return (await unchanged.set(change).returning("id").executeTakeFirst()) !== undefined;
}

/** A running job only gives up its name and its schedule, and is deleted when its run ends. */
export async function deleteJob({ db }: Tx, id: string): Promise<void> {
  if (await isJobRunning(db, id)) return updateJob(db, id, { name_key: id, enabled: 0, next_at: null });
  await db.deleteFrom("job_runs").where("job_id", "=", id).execute();
  await db.deleteFrom("jobs").where("id", "=", id).execute();
}

export type JobChange = "enable" | "disable" | "remove";

/** The times that pass while a job is off are not made up for. */
export async function changeJob(tx: Tx, job: Job, change: JobChange): Promise<Job> {
  if (job.work.kind === "summary") throw new UserError((t) => t.cron.keptByConfig, "untimely");
  const isEnabled = change === "enable";
  const nextAt = isEnabled ? (job.nextAt ?? nextTime(job.schedule, tx.now)) : null;
  if (isEnabled && nextAt === null) throw new UserError((t) => t.cron.hasPassed(job.name), "untimely");
  if (change === "remove") await deleteJob(tx, job.id);
  else await updateJob(tx.db, job.id, { enabled: isEnabled ? 1 : 0, next_at: nextAt });
  return { ...job, isEnabled, nextAt };
}
