import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { type LocalizedText, localizeAll, messagesIn } from "../../i18n/messages.ts";
import { flag } from "../../input/fields.ts";
import { mapYielding, pageOf } from "../../paging.ts";
import { runOptionsOf } from "../../projects/options.ts";
import { plan, reply, runFields, words } from "../../projects/orders.ts";
import { acceptPlan } from "../../projects/plan/validate.ts";
import type { PersonEvent } from "../../projects/scheduler/scheduler.ts";
import { dialogueOf } from "../../sessions/views/summary.ts";
import type { Change, Tx } from "../../store/store.ts";
import { NOTHING, PAGE, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

/** The schema of what an event of this type has besides its task. */
type FieldsOf<Type> = z.ZodObject & z.ZodType<Omit<PersonEvent & { type: Type }, "type" | "taskId">>;

const revision = words
  .optional()
  .describe("The task's revision as a person saw it. If it has another now, that is a 409");

export function projectRoutes(engine: Engine): Route[] {
  const { projects, projectViews: views } = engine;
  const withReceipt =
    (project: string, change: Change<unknown>, warnings: LocalizedText[] = []) =>
    async (tx: Tx) => {
      await change(tx);
      return { project, warnings: localizeAll(warnings, messagesIn(engine.config.language)) };
    };

  const decision = <Type extends PersonEvent["type"]>(type: Type, summary: string, fields: FieldsOf<Type>) =>
    route("post", `/v1/projects/{name}/tasks/{task}/${type as PersonEvent["type"]}`, summary)
      .accepts(fields.extend({ seen: revision }))
      .returns(schemas.recorded, { status: 202 })
      .handle(async ({ param, input: { seen, ...given }, commit }) => {
        const { id, name } = await views.findPlanned(param("name"));
        const event = { ...given, type, taskId: param("task") } as PersonEvent;
        return commit(withReceipt(name, await projects.prepareDecision(id, event, revision.parse(seen))));
      });

  return [
    route("get", "/v1/projects", "All projects, oldest first")
      .accepts(PAGE)
      .returns(z.array(schemas.projectSummary))
      .handle(({ input }) => views.summaries(input)),

    route("get", "/v1/projects/{name}", "The project file")
      .returns(schemas.projectFile)
      .handle(async ({ param }) => (await views.snapshot((await views.findPlanned(param("name"))).id)).file),

    route("get", "/v1/projects/{name}/tasks/{task}/attempts", "The transcript of each attempt at a task")
      .accepts(PAGE.extend({ includeTools: flag.default(true) }))
      .returns(z.array(z.object({ sessionKey: z.string(), messages: z.array(schemas.said) })))
      .handle(async ({ param, input }) => {
        const { id } = await views.findPlanned(param("name"));
        return mapYielding(pageOf((await views.task(id, param("task"))).attempts, input), async (attempt) => {
          const entries = (await views.transcriptOf(attempt)).map(({ entry }) => entry);
          return { sessionKey: attempt.sessionKey, messages: dialogueOf(entries, input.includeTools) };
        });
      }),

    route("post", "/v1/projects/{name}/resume", "Go on with a project")
      .accepts(runFields)
      .returns(schemas.recorded, { status: 202 })
      .handle(async ({ param, input, commit }) => {
        const project = await views.findOpenWork(param("name"));
        const { change, warnings } = await projects.prepareResume(project, runOptionsOf(engine.config, input));
        return commit(withReceipt(project.name, change, warnings));
      }),

    route("post", "/v1/projects/{name}/answer", "Answer the question of a task, or of a request's planner")
      .accepts(reply)
      .returns(schemas.recorded, { status: 202 })
      .handle(async ({ param, input, commit }) => {
        const { id, name } = await views.find(param("name"));
        return commit(withReceipt(name, (await engine.questions.prepareAnswer(id, input)).change));
      }),

    route("post", "/v1/projects/{name}/cancel", "Stop a project or a request")
      .returns(schemas.recorded, { status: 202 })
      .handle(async ({ param, commit }) => {
        const project = await views.findOpenWork(param("name"));
        return commit(withReceipt(project.name, (tx) => projects.cancel(tx, project.id)));
      }),

    route("post", "/v1/projects/{name}/rerun", "Redo a task, or what an edited plan changes")
      .accepts(runFields.extend({ task: words.optional(), plan: plan.optional(), note: z.string().default("") }))
      .returns(schemas.recorded, { status: 202 })
      .handle(async ({ param, input: { task, plan, note, ...flags }, commit }) => {
        const { id, name } = await views.findPlanned(param("name"));
        const edited = plan && (await acceptPlan(plan, engine.config, "plan"));
        const options = runOptionsOf(engine.config, flags);
        const { change, warnings } = await projects.prepareRerun(id, { taskId: task, edited, note, options });
        return commit(withReceipt(name, change, warnings));
      }),

    decision("approve", "Pass a checkpoint", z.object({ note: z.string().optional() })),
    decision("reject", "Send the work before a checkpoint back", z.object({ note: words })),
    decision("provide", "Give a task's result", z.object({ result: words })),
    decision("retry", "Give a failed task fresh attempts", NOTHING),
    decision("skip", "Go on without a task", NOTHING),
  ];
}
