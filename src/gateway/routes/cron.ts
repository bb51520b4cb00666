import * as z from "zod";
import { defineJob, jobFields } from "../../cron/define.ts";
import { jobRunsOf } from "../../cron/job-runs.ts";
import { changeJob, findJob, insertJob, type JobChange, listJobs } from "../../cron/jobs.ts";
import { prepareJobRun, prepareWork } from "../../cron/scheduler.ts";
import { jobRunView, jobView } from "../../cron/views.ts";
import type { Engine } from "../../engine.ts";
import { textual } from "../../input/fields.ts";
import { resolveAddress } from "../../outbox/addresses.ts";
import { mapYielding, pageOf } from "../../paging.ts";
import { runOptionsOf } from "../../projects/options.ts";
import { plan, runFields } from "../../projects/orders.ts";
import { NOTHING, PAGE, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

const newJob = jobFields.extend({
  ...runFields.shape,
  plan: plan.optional(),
  announceTo: z.object({ channel: z.string(), to: textual().optional(), accountId: z.string().optional() }).optional(),
});

export function cronRoutes(engine: Engine): Route[] {
  const { store } = engine;
  const changing = (
    method: Route["method"],
    path: `/v1/cron/{name}${"" | "/enable" | "/disable"}`,
    change: JobChange,
    summary: string,
  ) =>
    route({ method, path, summary, input: NOTHING, output: schemas.job }, ({ param, commit }) =>
      commit(async (tx) => jobView(tx.db, await changeJob(tx, await findJob(tx.db, param("name")), change))),
    );

  return [
    route(
      { method: "get", path: "/v1/cron", summary: "The scheduled jobs", input: PAGE, output: z.array(schemas.job) },
      async ({ input }) => mapYielding(pageOf(await listJobs(store.db), input), (job) => jobView(store.db, job)),
    ),

    route(
      {
        method: "post",
        path: "/v1/cron",
        summary: "Add a job, with one of cron, every and at, and one of message, request and plan",
        input: newJob,
        output: schemas.job,
        status: 201,
      },
      async ({ input, commit }) => {
        const { announceTo: to } = input;
        const job = defineJob(
          engine.config,
          input,
          runOptionsOf(engine.config, input),
          to && resolveAddress(engine.config, to.channel, to.to, to.accountId),
        );
        await prepareWork(engine, job);
        return commit(async (tx) => jobView(tx.db, await insertJob(tx, job)));
      },
    ),

    route(
      {
        method: "get",
        path: "/v1/cron/{name}/runs",
        summary: "A job's last runs, newest first",
        input: PAGE,
        output: z.array(schemas.jobRun),
      },
      async ({ param, input }) =>
        pageOf(await jobRunsOf(store.db, (await findJob(store.db, param("name"))).id), input).map(jobRunView),
    ),

    route(
      {
        method: "post",
        path: "/v1/cron/{name}/run",
        summary: "Run a job now",
        input: NOTHING,
        output: schemas.jobRun,
        status: 202,
      },
      async ({ param, commit }) => {
        const fire = await prepareJobRun(engine, await findJob(store.db, param("name")));
        return commit(async (tx) => jobRunView(await fire(tx)));
      },
    ),

    changing("post", "/v1/cron/{name}/enable", "enable", "Switch a job on"),
    changing("post", "/v1/cron/{name}/disable", "disable", "Switch a job off"),
    changing("delete", "/v1/cron/{name}", "remove", "Remove a job and its history"),
  ];
}
