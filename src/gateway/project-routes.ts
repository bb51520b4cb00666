import path from "node:path";
import * as z from "zod";
import { attemptsOf } from "../dispatch/attempts.ts";
import {
  cancelProject,
  checkResume,
  findProject,
  findTask,
  isUnfinished,
  resumeProject,
  stepIn,
} from "../dispatch/control.ts";
import { MAX_CONCURRENCY, runOptionsOf } from "../dispatch/options.ts";
import { acceptPlan } from "../dispatch/plan.ts";
import { snapshotOf, summaryOf } from "../dispatch/project-file.ts";
import { listProjects } from "../dispatch/project-store.ts";
import { checkRerun, rerun } from "../dispatch/rerun.ts";
import type { PersonEvent } from "../dispatch/scheduler.ts";
import { planFromTemplate } from "../dispatch/templates.ts";
import { submitGraph, submitRequest, whyUnplanned } from "../dispatch/unattended.ts";
import { allOf, messagesIn, Refusal, type Text } from "../i18n/messages.ts";
import { costCap, flag, numeric, tokenCap } from "../input/fields.ts";
import type { Muster } from "../muster.ts";
import { dialogueOf } from "../sessions/board.ts";
import { readTranscript } from "../sessions/journal.ts";
import { runsOf } from "../sessions/runs.ts";
import type { Change, Tx } from "../store/store.ts";
import { NOTHING, type Route, route } from "./route.ts";
import * as shapes from "./shapes.ts";

const words = z.string().trim().min(1);
const plan = z.record(z.string(), z.unknown()).describe("A project file");

export const runFields = z.object({
  dir: words.refine((dir) => path.isAbsolute(dir) || dir.startsWith("~"), { error: "absolute" }).optional(),
  model: words.optional(),
  concurrency: numeric(z.int().min(1).max(MAX_CONCURRENCY)).optional(),
  allowNet: z.array(words).optional().describe('Hosts that sandboxed commands may reach, or ["*"]'),
  maxTokens: tokenCap.optional(),
  maxCost: costCap.optional(),
});

export function projectRoutes(muster: Muster): Route[] {
  const { config, store, projects } = muster;
  const worded = (warnings: Text[]) => allOf(warnings, messagesIn(config.language));
  const answering =
    (project: string, change: Change<unknown>, warnings: Text[] = []) =>
    async (tx: Tx) => {
      await change(tx);
      return { project, warnings: worded(warnings) };
    };
  const action = { method: "post", output: shapes.recorded, status: 202 } as const;

  const decision = <Input extends z.ZodObject>(
    verb: PersonEvent["type"],
    summary: string,
    input: Input,
    eventOf: (taskId: string, input: z.output<Input>) => PersonEvent,
  ) =>
    route(
      { ...action, path: `/v1/projects/{name}/tasks/{task}/${verb}`, summary, input },
      async ({ param, input, commit }) => {
        const { id, name } = await findProject(muster, param("name"));
        return commit(answering(name, await stepIn(muster, id, eventOf(param("task"), input))));
      },
    );

  return [
    route(
      {
        method: "post",
        path: "/v1/projects",
        summary: "Plan a request and run it, or run a plan",
        input: runFields.extend({ request: words.optional(), template: words.optional(), plan: plan.optional() }),
        output: shapes.submission,
        status: 202,
      },
      async ({ input: { request, template, plan, ...flags }, commit }) => {
        if (plan ? request || template : !request) throw new Refusal((t) => t.gateway.requestOrPlan);
        const options = runOptionsOf(config, flags);
        const fromTemplate = async (name: string) => ({
          plan: await planFromTemplate(config, name, request ?? ""),
          items: [],
          warnings: [],
        });
        const graph = plan ? await acceptPlan(plan, config, "plan") : template && (await fromTemplate(template));
        const { start, warnings } = await (graph
          ? submitGraph(muster, graph, options, graph.plan.project && plan ? "file" : "made-up")
          : submitRequest(muster, request ?? "", options));
        return commit(async (tx) => {
          const { id, name } = await start(tx);
          return {
            id,
            status: name ? ("started" as const) : ("planning" as const),
            project: name,
            warnings: worded(warnings),
          };
        });
      },
    ),

    route(
      {
        method: "get",
        path: "/v1/requests/{id}",
        summary: "What has become of a request",
        input: NOTHING,
        output: shapes.submission,
      },
      async ({ param }) => {
        const id = param("id");
        const project = (await listProjects(store.db)).find((one) => one.id === id)?.name;
        if (project) return { id, status: "started" as const, project };
        const [run] = await runsOf(store.db, id, null);
        if (run?.reportTo.kind !== "plan") throw new Refusal((t) => t.gateway.notFound, "missing");
        const error = await whyUnplanned(store.db, id);
        return { id, status: error ? ("failed" as const) : ("planning" as const), error };
      },
    ),

    route(
      {
        method: "post",
        path: "/v1/plans/check",
        summary: "Validate a plan",
        input: z.object({ plan }),
        output: z.object({ plan, warnings: z.array(z.string()) }),
      },
      async ({ input }) => {
        const accepted = await acceptPlan(input.plan, config, "plan");
        return { plan: accepted.plan, warnings: worded(accepted.warnings) };
      },
    ),

    route(
      {
        method: "get",
        path: "/v1/projects",
        summary: "All projects, oldest first",
        input: NOTHING,
        output: z.array(shapes.projectSummary),
      },
      async () => {
        const summaries = [];
        for (const { id } of await listProjects(store.db))
          summaries.push(summaryOf((await snapshotOf(muster, id)).file));
        return summaries;
      },
    ),

    route(
      {
        method: "get",
        path: "/v1/projects/{name}",
        summary: "The project file",
        input: NOTHING,
        output: shapes.projectFile,
      },
      async ({ param }) => (await snapshotOf(muster, (await findProject(muster, param("name"))).id)).file,
    ),

    route(
      {
        method: "get",
        path: "/v1/projects/{name}/tasks/{task}/attempts",
        summary: "The transcript of each attempt at a task",
        input: z.object({ includeTools: flag.default(true) }),
        output: z.array(z.object({ sessionKey: z.string(), messages: z.array(shapes.said) })),
      },
      async ({ param, input }) => {
        const { id } = await findProject(muster, param("name"));
        return store.read(async (db) => {
          const { task } = findTask((await projects.load(db, id)).graph, param("task"));
          const attempts = [];
          for (const { sessionKey, sessionId } of await attemptsOf(db, id, task.id)) {
            const entries = (await readTranscript(db, sessionId)).map(({ entry }) => entry);
            attempts.push({ sessionKey, messages: dialogueOf(entries, input.includeTools) });
          }
          return attempts;
        });
      },
    ),

    route(
      { ...action, path: "/v1/projects/{name}/resume", summary: "Go on with a project", input: runFields },
      async ({ param, input, commit }) => {
        const project = await findProject(muster, param("name"));
        const options = runOptionsOf(config, input);
        const warnings = await checkResume(muster, project.id, options);
        const resume: Change<unknown> = async (tx) =>
          isUnfinished(project) && resumeProject(muster, tx, project.id, options);
        return commit(answering(project.name, resume, warnings));
      },
    ),

    route(
      { ...action, path: "/v1/projects/{name}/cancel", summary: "Stop a project", input: NOTHING },
      async ({ param, commit }) => {
        const project = await findProject(muster, param("name"));
        return commit(answering(project.name, (tx) => cancelProject(muster, tx, project)));
      },
    ),

    route(
      {
        ...action,
        path: "/v1/projects/{name}/rerun",
        summary: "Redo a task, or what an edited plan changes",
        input: runFields.extend({ task: words.optional(), plan: plan.optional(), note: z.string().default("") }),
      },
      async ({ param, input: { task, plan, note, ...flags }, commit }) => {
        const { id, name } = await findProject(muster, param("name"));
        const edited = plan && (await acceptPlan(plan, config, "plan"));
        const checked = await checkRerun(muster, id, {
          taskId: task,
          edited,
          note,
          options: runOptionsOf(config, flags),
        });
        return commit(answering(name, (tx) => rerun(muster, tx, id, checked), checked.warnings));
      },
    ),

    decision("approve", "Pass a checkpoint", z.object({ note: z.string().optional() }), (taskId, { note }) => ({
      type: "approve",
      taskId,
      note,
    })),
    decision("reject", "Send the work before a checkpoint back", z.object({ note: words }), (taskId, { note }) => ({
      type: "reject",
      taskId,
      note,
    })),
    decision("provide", "Give a task's result", z.object({ result: words }), (taskId, { result }) => ({
      type: "provide",
      taskId,
      result,
    })),
    decision("retry", "Give a failed task fresh attempts", NOTHING, (taskId) => ({ type: "retry", taskId })),
    decision("skip", "Go on without a task", NOTHING, (taskId) => ({ type: "skip", taskId })),
  ];
}
