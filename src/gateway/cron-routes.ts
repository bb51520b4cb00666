import * as z from "zod";
import { defineJob, jobFields } from "../cron/define.ts";
import { firingsOf } from "../cron/firings.ts";
import { changeJob, findJob, insertJob, type JobChange, listJobs } from "../cron/jobs.ts";
import { shownFiring, shownJob } from "../cron/shown.ts";
import { prepareFiring, prepareWork } from "../cron/timetable.ts";
import { runOptionsOf } from "../dispatch/options.ts";
import { plan, runFields } from "../dispatch/orders.ts";
import { textual } from "../input/fields.ts";
import type { Muster } from "../muster.ts";
import { placeFrom } from "../outbox/places.ts";
import { NOTHING, type Route, route } from "./route.ts";
import * as shapes from "./shapes.ts";

const newJob = jobFields.extend({
  ...runFields.shape,
  plan: plan.optional(),
  announceTo: z.object({ channel: z.string(), to: textual().optional(), accountId: z.string().optional() }).optional(),
});

export function cronRoutes(muster: Muster): Route[] {
  const { config, store } = muster;
  const changing = (
    method: Route["method"],
    path: `/v1/cron/{name}${"" | "/enable" | "/disable"}`,
    change: JobChange,
    summary: string,
  ) =>
    route({ method, path, summary, input: NOTHING, output: shapes.job }, ({ param, commit }) =>
      commit(async (tx) => shownJob(tx.db, await changeJob(tx, await findJob(tx.db, param("name")), change))),
    );

  return [
    route(
      { method: "get", path: "/v1/cron", summary: "The scheduled jobs", input: NOTHING, output: z.array(shapes.job) },
      () => store.read(async (db) => Promise.all((await listJobs(db)).map((job) => shownJob(db, job)))),
    ),

    route(
      {
        method: "post",
        path: "/v1/cron",
        summary: "Add a job, with one of cron, every and at, and one of message, request and plan",
        input: newJob,
        output: shapes.job,
        status: 201,
      },
      async ({ input, commit }) => {
        const { announceTo: to } = input;
        const job = defineJob(
          config,
          input,
          runOptionsOf(config, input),
          to && placeFrom(config, to.channel, to.to, to.accountId),
        );
        await prepareWork(muster, job);
        return commit(async (tx) => shownJob(tx.db, await insertJob(tx, job)));
      },
    ),

    route(
      {
        method: "get",
        path: "/v1/cron/{name}/runs",
        summary: "A job's last runs, newest first",
        input: NOTHING,
        output: z.array(shapes.firing),
      },
      async ({ param }) => (await firingsOf(store.db, (await findJob(store.db, param("name"))).id)).map(shownFiring),
    ),

    route(
      {
        method: "post",
        path: "/v1/cron/{name}/run",
        summary: "Run a job now",
        input: NOTHING,
        output: shapes.firing,
        status: 202,
      },
      async ({ param, commit }) => {
        const fire = await prepareFiring(muster, await findJob(store.db, param("name")));
        return commit(async (tx) => shownFiring(await fire(tx)));
      },
    ),

    changing("post", "/v1/cron/{name}/enable", "enable", "Switch a job on"),
    changing("post", "/v1/cron/{name}/disable", "disable", "Switch a job off"),
    changing("delete", "/v1/cron/{name}", "remove", "Remove a job and its history"),
  ];
}
