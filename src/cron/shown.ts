// Jobs and their runs as people and programs see them.
import type { Db } from "../store/store.ts";
import { type Firing, firingsOf } from "./firings.ts";
import type { Job } from "./jobs.ts";

const iso = (time: number | null) => (time === null ? null : new Date(time).toISOString());

export const shownFiring = ({ outcome, sessionKey, startedAt, endedAt }: Firing) => ({
  status: outcome?.status ?? ("running" as const),
  text: !outcome ? "" : outcome.status === "success" ? outcome.result : outcome.error,
  sessionKey,
  startedAt: new Date(startedAt).toISOString(),
  endedAt: iso(endedAt),
});

export async function shownJob(db: Db, { id, name, isEnabled, schedule, work, options, announceTo, nextAt }: Job) {
  const [last] = await firingsOf(db, id, 1);
  return {
    name,
    enabled: isEnabled,
    schedule: "at" in schedule ? { at: new Date(schedule.at).toISOString() } : schedule,
    work,
    dir: options.dir,
    announceTo,
    nextRunAt: iso(nextAt),
    lastRun: last ? shownFiring(last) : null,
  };
}
