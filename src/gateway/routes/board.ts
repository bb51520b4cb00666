// The routes for watching a project.
import type { Engine } from "../../engine.ts";
import { UserError } from "../../i18n/messages.ts";
import { attemptOf } from "../../projects/views/board.ts";
import { isMarkdownResult } from "../../projects/views/report-parts.ts";
import { type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

export function boardRoutes(engine: Engine): Route[] {
  const { projectViews: views } = engine;
  return [
    route("get", "/v1/projects/{name}/board", "A project at a glance, without its long texts")
      .returns(schemas.board)
      .handle(async ({ param, t }) => views.board((await views.findPlanned(param("name"))).id, t)),

    route("get", "/v1/projects/{name}/tasks/{task}", "A task, with its attempts and what can be done to it")
      .returns(schemas.taskDetail)
      .handle(async ({ param }) => {
        const { id } = await views.findPlanned(param("name"));
        const { taskId, revision, actions, attempts: runs } = await views.task(id, param("task"));
        const { file, time } = await views.snapshot(id);
        const task = file.tasks.find((listed) => listed.id === taskId);
        if (!task) throw new UserError((t) => t.gateway.notFound, "missing");
        const attempts = runs.map((run) => ({
          ...attemptOf(run, time),
          number: run.number,
          candidate: run.candidate,
          sessionKey: run.sessionKey,
          error: run.outcome && "error" in run.outcome ? run.outcome.error : undefined,
        }));
        return { ...task, isMarkdown: isMarkdownResult(task), revision, actions, attempts };
      }),
  ];
}
