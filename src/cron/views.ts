// Jobs and their runs as people and programs see them.
import type { Db } from "../store/store.ts";
import { type JobRun, jobRunsOf } from "./job-runs.ts";
import type { Job } from "./jobs.ts";

const iso = (time: number | null) => (time === null ? null : new Date(time).toISOString());

export const jobRunView = ({ outcome, sessionKey, startedAt, endedAt }: JobRun) => ({
  status: outcome?.status ?? ("running" as const),
  text: !outcome ? "" : outcome.status === "success" ? outcome.result : outcome.error,
  sessionKey,
  startedAt: new Date(startedAt).toISOString(),
  endedAt: iso(endedAt),
});

export async function jobView(db: Db, { id, name, isEnabled, schedule, work, options, announceTo, nextAt }: Job) {
  const [last] = await jobRunsOf(db, id, 1);
  return {
    name,
    enabled: isEnabled,
    schedule: "at" in schedule ? { at: new Date(schedule.at).toISOString() } : schedule,
    work,
    dir: options.dir,
    announceTo,
    nextRunAt: iso(nextAt),
    lastRun: last ? jobRunView(last) : null,
  };
}
