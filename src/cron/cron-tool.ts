// `cron`: an agent schedules messages to itself, or templates for the team. A job gets no more than the conversation that made it has.

import * as z from "zod";
import { prompt } from "../assets.ts";
import type { Deps } from "../deps.ts";
import { localizeAll, messagesIn } from "../i18n/messages.ts";
import { textual } from "../input/fields.ts";
import { parse } from "../input/parse.ts";
import { localZone } from "../input/time-zone.ts";
import { resolveAddress } from "../outbox/addresses.ts";
import { optionsOf } from "../projects/chat/submit.ts";
import { parseAssignments } from "../projects/plan/input-values.ts";
import { planFromTemplate } from "../projects/plan/templates.ts";
import { capsOf } from "../sessions/setup/caps.ts";
import { grantsIn } from "../sessions/setup/grants.ts";
import { type Caller, defineSessionTool, forbidden, mistaken } from "../sessions/tools/define.ts";
import { gatewayUrl } from "../store/gateways.ts";
import type { Db } from "../store/store.ts";
import type { Tool } from "../tools/tool.ts";
import { defineJob, jobFields } from "./define.ts";
import { jobRunsOf } from "./job-runs.ts";
import { changeJob, insertJob, jobNamed, listJobs } from "./jobs.ts";
import { nextTime, type Schedule } from "./schedule.ts";
import { jobRunView, jobView } from "./views.ts";

const MAX_JOBS = 50;
const MIN_GAP_MS = 60_000;
const RUNS_SHOWN = 5;

const input = z.object({
  action: z.enum(["add", "list", "runs", "enable", "disable", "remove"]),
  name: z.string().optional(),
  message: z.string().optional().describe("What you are told each time, in a new conversation"),
  template: z.string().optional().describe("In place of message: a saved plan for the team to run"),
  set: z.array(z.string()).optional().describe("Its inputs, as name=value"),
  request: z.string().optional().describe("For a template that has no inputs"),
  cron: z.string().optional().describe("Such as 0 9 * * 1-5"),
  every: z.string().optional().describe("Such as 2h"),
  at: z.string().optional().describe("Once: 20m from now, 09:00, or 2030-01-31 09:00"),
  tz: z.string().optional(),
  channel: z.string().optional().describe("With to, where the answer goes. Default: this chat"),
  to: textual().optional(),
});

const ownJobs = async (db: Db, { agentId }: Caller) =>
  (await listJobs(db)).filter(({ work }) =>
    work.kind === "message" ? work.agentId === agentId : work.kind === "template" && work.addedBy === agentId,
  );

function isTooOften(schedule: Schedule): boolean {
  const first = nextTime(schedule, Date.now()) ?? 0;
  return (nextTime(schedule, first) ?? Number.POSITIVE_INFINITY) - first < MIN_GAP_MS;
}

export function cronTool({ config, store, agents }: Deps<"config" | "store" | "agents">): Tool {
  return defineSessionTool(store, {
    name: "cron",
    group: "automation",
    description:
      "Schedule work for yourself, or manage those jobs by name. To add one, give name, message, and cron, every or at.",
    input,
    async run({ action, name = "", channel, to, ...given }, caller) {
      if (action === "list") {
        const jobs = await Promise.all((await ownJobs(store.db, caller)).map((job) => jobView(store.db, job)));
        return { status: "ok", now: new Date(), tz: localZone(), jobs: jobs.map(({ lastRun: _, ...job }) => job) };
      }
      if (action === "runs") {
        const { id } = jobNamed(await ownJobs(store.db, caller), name);
        return { status: "ok", runs: (await jobRunsOf(store.db, id, RUNS_SHOWN)).map(jobRunView) };
      }
      if (caller.settings.isScheduled && (action === "add" || action === "enable"))
        return forbidden(prompt("cron/from-cron"));
      if (action !== "add")
        return async (tx) => {
          await changeJob(tx, jobNamed(await ownJobs(tx.db, caller), name), action);
          return { status: "ok" };
        };

      const { template, request, set } = given;
      if (request && !template) return mistaken(prompt("cron/request-needs-template"));
      if (template && !(await agents.toolNamesOf(caller)).includes("team_dispatch"))
        return forbidden(prompt("cron/no-dispatch"));
      const agent = template ? undefined : caller.agentId;
      const fields = parse(jobFields, { ...given, name, agent, set: set && parseAssignments(set) });
      if ("errors" in fields) return mistaken(localizeAll(fields.errors, messagesIn()).join("; "));
      const here = caller.settings.chat?.address;
      const address = channel || to ? resolveAddress(config(), channel ?? here?.channel ?? "", to ?? here?.to) : here;
      const { dir, mustSandbox, language } = caller.scope;
      const { maxTokens, maxCostUsd } = capsOf(config(), caller.scope);
      const options = { dir, ...grantsIn(caller.scope), mustSandbox, maxTokens, maxCostUsd, language };
      const job = { ...defineJob(config(), fields.value, options, address), chatFolder: caller.settings.chatFolder };
      if (job.work.kind === "template") {
        await planFromTemplate(config(), job.work.template, job.work.text ?? "", job.work.set);
        // It is bound as a project that the agent dispatches is.
        const bound = await optionsOf({ config, agents }, caller);
        job.options = { ...options, mustSandbox: mustSandbox || bound.mustSandbox, submitterIds: bound.submitterIds };
        job.work.addedBy = caller.agentId;
      }
      return async (tx) => {
        if (isTooOften(job.schedule) || (await ownJobs(tx.db, caller)).length >= MAX_JOBS)
          return forbidden(prompt("cron/limits", { jobs: MAX_JOBS }));
        const { nextRunAt } = await jobView(tx.db, await insertJob(tx, job));
        const warning = (await gatewayUrl(store, tx.db)) ? undefined : messagesIn().cron.noGateway;
        return { status: "ok", nextRunAt, announces: address !== undefined, warning };
      };
    },
  });
}
