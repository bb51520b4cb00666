import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { type LocalizedText, localizeAll, messagesIn } from "../../i18n/messages.ts";
import { flag } from "../../input/fields.ts";
import { mapYielding, pageOf } from "../../paging.ts";
import { runOptionsOf } from "../../projects/options.ts";
import { plan, runFields, words } from "../../projects/orders.ts";
import { acceptPlan } from "../../projects/plan/validate.ts";
import type { PersonEvent } from "../../projects/scheduler/scheduler.ts";
import { dialogueOf } from "../../sessions/summary.ts";
import type { Change, Tx } from "../../store/store.ts";
import { NOTHING, PAGE, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

export function projectRoutes(engine: Engine): Route[] {
  const { projects, projectViews: views } = engine;
  const answering =
    (project: string, change: Change<unknown>, warnings: LocalizedText[] = []) =>
    async (tx: Tx) => {
      await change(tx);
      return { project, warnings: localizeAll(warnings, messagesIn(engine.config.language)) };
    };
  const action = { method: "post", output: schemas.recorded, status: 202 } as const;

  const decision = <Input extends z.ZodObject>(
    verb: PersonEvent["type"],
    summary: string,
    input: Input,
    eventOf: (taskId: string, input: z.output<Input>) => PersonEvent,
  ) =>
    route(
      { ...action, path: `/v1/projects/{name}/tasks/{task}/${verb}`, summary, input },
      async ({ param, input, commit }) => {
        const { id, name } = await views.findPlanned(param("name"));
        return commit(answering(name, await projects.prepareDecision(id, eventOf(param("task"), input))));
      },
    );

  return [
    route(
      {
        method: "get",
        path: "/v1/projects",
        summary: "All projects, oldest first",
        input: PAGE,
        output: z.array(schemas.projectSummary),
      },
      ({ input }) => views.summaries(input),
    ),

    route(
      {
        method: "get",
        path: "/v1/projects/{name}",
        summary: "The project file",
        input: NOTHING,
        output: schemas.projectFile,
      },
      async ({ param }) => (await views.snapshot((await views.findPlanned(param("name"))).id)).file,
    ),

    route(
      {
        method: "get",
        path: "/v1/projects/{name}/tasks/{task}/attempts",
        summary: "The transcript of each attempt at a task",
        input: PAGE.extend({ includeTools: flag.default(true) }),
        output: z.array(z.object({ sessionKey: z.string(), messages: z.array(schemas.said) })),
      },
      async ({ param, input }) => {
        const { id } = await views.findPlanned(param("name"));
        return mapYielding(pageOf((await views.task(id, param("task"))).attempts, input), async (attempt) => {
          const entries = (await views.transcriptOf(attempt)).map(({ entry }) => entry);
          return { sessionKey: attempt.sessionKey, messages: dialogueOf(entries, input.includeTools) };
        });
      },
    ),

    route(
      { ...action, path: "/v1/projects/{name}/resume", summary: "Go on with a project", input: runFields },
      async ({ param, input, commit }) => {
        const project = await views.find(param("name"));
        const { change, warnings } = await projects.prepareResume(project, runOptionsOf(engine.config, input));
        return commit(answering(project.name, change, warnings));
      },
    ),

    route(
      { ...action, path: "/v1/projects/{name}/cancel", summary: "Stop a project or a request", input: NOTHING },
      async ({ param, commit }) => {
        const project = await views.find(param("name"));
        return commit(answering(project.name, (tx) => projects.cancel(tx, project.id)));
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
        const { id, name } = await views.findPlanned(param("name"));
        const edited = plan && (await acceptPlan(plan, engine.config, "plan"));
        const { change, warnings } = await projects.prepareRerun(id, {
          taskId: task,
          edited,
          note,
          options: runOptionsOf(engine.config, flags),
        });
        return commit(answering(name, change, warnings));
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
