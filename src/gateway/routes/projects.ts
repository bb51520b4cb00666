import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { allOf, type LocalizedText, messagesIn } from "../../i18n/messages.ts";
import { flag } from "../../input/fields.ts";
import { attemptsOf } from "../../projects/attempts/start.ts";
import { runOptionsOf } from "../../projects/options.ts";
import { plan, runFields, words } from "../../projects/orders.ts";
import { acceptPlan } from "../../projects/plan/validate.ts";
import { checkRerun, rerun } from "../../projects/rerun.ts";
import type { PersonEvent } from "../../projects/scheduler/scheduler.ts";
import {
  cancelProject,
  checkResume,
  findProject,
  findTask,
  isUnfinished,
  resumeProject,
  stepIn,
} from "../../projects/service.ts";
import { listProjects } from "../../projects/store.ts";
import { standingOf } from "../../projects/views/board.ts";
import { snapshotOf } from "../../projects/views/project-file.ts";
import { readTranscript } from "../../sessions/store/transcripts.ts";
import { dialogueOf } from "../../sessions/summary.ts";
import type { Change, Tx } from "../../store/store.ts";
import { NOTHING, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

export function projectRoutes(engine: Engine): Route[] {
  const { config, store, projects } = engine;
  const worded = (warnings: LocalizedText[]) => allOf(warnings, messagesIn(config.language));
  const answering =
    (project: string, change: Change<unknown>, warnings: LocalizedText[] = []) =>
    async (tx: Tx) => {
      await change(tx);
      return { project, warnings: worded(warnings) };
    };
  /** The list is asked for often, and most of it no longer changes. */
  const ended = new Map<string, { at: number; summary: ReturnType<typeof standingOf> }>();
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
        const { id, name } = await findProject(engine, param("name"));
        return commit(answering(name, await stepIn(engine, id, eventOf(param("task"), input))));
      },
    );

  return [
    route(
      {
        method: "get",
        path: "/v1/projects",
        summary: "All projects, oldest first",
        input: NOTHING,
        output: z.array(schemas.projectSummary),
      },
      async () => {
        const summaries = [];
        for (const project of await listProjects(store.db)) {
          const { id, updated_at } = project;
          const known = ended.get(id);
          const summary = known?.at === updated_at ? known.summary : standingOf(await snapshotOf(engine, id));
          if (!isUnfinished(project)) ended.set(id, { at: updated_at, summary });
          summaries.push(summary);
        }
        return summaries;
      },
    ),

    route(
      {
        method: "get",
        path: "/v1/projects/{name}",
        summary: "The project file",
        input: NOTHING,
        output: schemas.projectFile,
      },
      async ({ param }) => (await snapshotOf(engine, (await findProject(engine, param("name"))).id)).file,
    ),

    route(
      {
        method: "get",
        path: "/v1/projects/{name}/tasks/{task}/attempts",
        summary: "The transcript of each attempt at a task",
        input: z.object({ includeTools: flag.default(true) }),
        output: z.array(z.object({ sessionKey: z.string(), messages: z.array(schemas.said) })),
      },
      async ({ param, input }) => {
        const { id } = await findProject(engine, param("name"));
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
        const project = await findProject(engine, param("name"));
        const options = runOptionsOf(config, input);
        const warnings = await checkResume(engine, project.id, options);
        const resume: Change<unknown> = async (tx) =>
          isUnfinished(project) && resumeProject(engine, tx, project.id, options);
        return commit(answering(project.name, resume, warnings));
      },
    ),

    route(
      { ...action, path: "/v1/projects/{name}/cancel", summary: "Stop a project", input: NOTHING },
      async ({ param, commit }) => {
        const project = await findProject(engine, param("name"));
        return commit(answering(project.name, (tx) => cancelProject(engine, tx, project)));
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
        const { id, name } = await findProject(engine, param("name"));
        const edited = plan && (await acceptPlan(plan, config, "plan"));
        const checked = await checkRerun(engine, id, {
          taskId: task,
          edited,
          note,
          options: runOptionsOf(config, flags),
        });
        return commit(answering(name, (tx) => rerun(engine, tx, id, checked), checked.warnings));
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
