import * as z from "zod";
import { chosenLanguage } from "../../config/language.ts";
import { defineJob, defineSchedule, jobFields } from "../../cron/define.ts";
import { type JobRun, jobRunsOf } from "../../cron/job-runs.ts";
import { changeJob, findJob, insertJob, type Job, type JobChange, listJobs } from "../../cron/jobs.ts";
import { nextTimes } from "../../cron/schedule.ts";
import { prepareJobRun, prepareWork } from "../../cron/scheduler.ts";
import { jobRunView, jobView } from "../../cron/views.ts";
import type { Engine } from "../../engine.ts";
import { UserError } from "../../i18n/messages.ts";
import { textual } from "../../input/fields.ts";
import { resolveAddress } from "../../outbox/addresses.ts";
import { mapYielding, pageOf } from "../../paging.ts";
import { runOptionsOf } from "../../projects/options.ts";
import { plan, runFields } from "../../projects/orders.ts";
import { delegatedWorkOf } from "../delegated-work.ts";
import { NOTHING, PAGE, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

const TIMES_PREVIEWED = 3;

const newJob = jobFields.extend({
  ...runFields.shape,
  plan: plan.optional(),
  announceTo: z.object({ channel: z.string(), to: textual().optional(), accountId: z.string().optional() }).optional(),
});

export function cronRoutes(engine: Engine): Route[] {
  const { store } = engine;
  const runViewOf = async (run: JobRun) => ({
    ...jobRunView(run),
    work: run.scopeId && !run.sessionKey ? await delegatedWorkOf(engine, run.scopeId) : undefined,
  });
  async function viewOf(job: Job) {
    const [last] = await jobRunsOf(store.db, job.id, 1);
    return { ...(await jobView(store.db, job)), lastRun: last ? await runViewOf(last) : null };
  }
  type ChangePath = `/v1/cron/{name}${"" | "/enable" | "/disable"}`;
  const changeRoute = (method: Route["method"], path: ChangePath, change: JobChange, summary: string) =>
    route(method, path, summary)
      .returns(schemas.job)
      .handle(({ param, commit }) =>
        commit(async (tx) => jobView(tx.db, await changeJob(tx, await findJob(tx.db, param("name")), change))),
      );

  return [
    route("get", "/v1/cron", "The scheduled jobs")
      .accepts(PAGE)
      .returns(z.array(schemas.job))
      .handle(async ({ input }) => mapYielding(pageOf(await listJobs(store.db), input), viewOf)),

    route(
      "post",
      "/v1/cron",
      "Add a job, with one of cron, every and at, and one of message, request, plan and template",
    )
      .accepts(newJob)
      .returns(schemas.job, { status: 201 })
      .handle(async ({ input, commit, t }) => {
        const { config } = engine;
        const { announceTo: target } = input;
        const options = { language: chosenLanguage(config, t), ...runOptionsOf(config, input) };
        const address = target && resolveAddress(config, target.channel, target.to, target.accountId);
        const job = defineJob(config, input, options, address);
        await prepareWork(engine, job);
        return commit(async (tx) => jobView(tx.db, await insertJob(tx, job)));
      }),

    route("get", "/v1/cron/{name}/runs", "A job's last runs, newest first")
      .accepts(PAGE)
      .returns(z.array(schemas.jobRun))
      .handle(async ({ param, input }) =>
        mapYielding(pageOf(await jobRunsOf(store.db, (await findJob(store.db, param("name"))).id), input), runViewOf),
      ),

    route("get", "/v1/cron/preview", "The next times at which a job with this timing would run")
      .accepts(jobFields.pick({ cron: true, every: true, at: true, tz: true }).extend(PAGE.shape))
      .returns(z.array(z.iso.datetime()))
      .handle(async ({ input: { offset, limit, ...timing } }) => {
        const times = nextTimes(defineSchedule(timing), Date.now(), TIMES_PREVIEWED);
        return pageOf(times, { offset, limit }).map((time) => new Date(time).toISOString());
      }),

    route("post", "/v1/cron/{name}/stop", "Stop a job's run, and cancel the projects that it is waiting for")
      .returns(NOTHING, { status: 202 })
      .handle(async ({ param, commit }) => {
        const { id, name } = await findJob(store.db, param("name"));
        const [run] = await jobRunsOf(store.db, id, 1);
        if (!run?.scopeId || run.outcome) throw new UserError((t) => t.jobs.notRunning(name), "untimely");
        const session = run.sessionKey ? await engine.sessionViews.find(run.sessionKey) : undefined;
        const { descendants = [] } = session ? await engine.sessionViews.family(session) : {};
        const proxies = descendants.filter(({ projectId }) => projectId !== undefined);
        const projectIds = session ? proxies.flatMap(({ projectId }) => projectId ?? []) : [run.scopeId];
        // The children that stand for projects are stopped too, or else a project's end would give the agent another turn.
        const children = await Promise.all(proxies.map(({ sessionKey }) => engine.sessionViews.find(sessionKey)));
        return commit(async (tx) => {
          for (const projectId of projectIds) await engine.projects.cancel(tx, projectId);
          for (const one of session ? [...children, session] : []) await engine.sessions.stop(tx, one);
          return {};
        });
      }),

    route("post", "/v1/cron/{name}/run", "Run a job now")
      .returns(schemas.jobRun, { status: 202 })
      .handle(async ({ param, commit }) => {
        const fire = await prepareJobRun(engine, await findJob(store.db, param("name")));
        return commit(async (tx) => jobRunView(await fire(tx)));
      }),

    changeRoute("post", "/v1/cron/{name}/enable", "enable", "Switch a job on"),
    changeRoute("post", "/v1/cron/{name}/disable", "disable", "Switch a job off"),
    changeRoute("delete", "/v1/cron/{name}", "remove", "Remove a job and its history"),
  ];
}
