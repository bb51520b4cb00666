// The routes for watching a project.
import path from "node:path";
import { getMimeType } from "hono/utils/mime";
import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { UserError } from "../../i18n/messages.ts";
import { attemptsOf } from "../../projects/attempts/start.ts";
import { isSettled } from "../../projects/scheduler/graph.ts";
import { accepts } from "../../projects/scheduler/scheduler.ts";
import { findProject, findTask } from "../../projects/service.ts";
import { attemptOf, projectBoardOf } from "../../projects/views/board.ts";
import { readDelivered } from "../../projects/views/delivered-file.ts";
import { snapshotOf } from "../../projects/views/project-file.ts";
import { NOTHING, type Route, route } from "../route.ts";
import * as schemas from "../schemas.ts";

/** Not SVG, which can hold a script. */
const PICTURE = /\.(png|jpe?g|gif|webp)$/i;

export function boardRoutes(engine: Engine): Route[] {
  const { config, store, projects } = engine;
  const get = { method: "get", input: NOTHING } as const;
  return [
    route(
      {
        ...get,
        path: "/v1/projects/{name}/board",
        summary: "A project at a glance, without its long texts",
        output: schemas.board,
      },
      async ({ param }) => {
        const { id } = await findProject(engine, param("name"));
        return projectBoardOf(await snapshotOf(engine, id), await attemptsOf(store.db, id));
      },
    ),

    route(
      {
        ...get,
        path: "/v1/projects/{name}/tasks/{task}",
        summary: "A task, with its attempts and what can be done to it",
        output: schemas.taskDetail,
      },
      async ({ param }) => {
        const { id } = await findProject(engine, param("name"));
        const { taskId, actions } = await store.read(async (db) => {
          const { graph } = await projects.load(db, id);
          const node = findTask(graph, param("task"));
          const allows = (action: (typeof schemas.ACTIONS)[number]) =>
            action === "rerun" ? isSettled(node.state.status) : accepts(node, action);
          return { taskId: node.task.id, actions: graph.status === "cancelled" ? [] : schemas.ACTIONS.filter(allows) };
        });
        const task = (await snapshotOf(engine, id)).file.tasks.find((listed) => listed.id === taskId);
        if (!task) throw new UserError((t) => t.gateway.notFound, "missing");
        const attempts = (await attemptsOf(store.db, id, taskId)).map((run) => ({
          ...attemptOf(run),
          sessionKey: run.sessionKey,
          error: run.outcome && "error" in run.outcome ? run.outcome.error : undefined,
        }));
        return { ...task, actions, attempts };
      },
    ),

    route(
      {
        method: "get",
        path: "/v1/projects/{name}/file",
        summary: "A file in the project's directory, as a download",
        input: z.object({ path: z.string().min(1) }),
        output: z.string(),
        mediaType: "application/octet-stream",
      },
      async ({ param, input }) => {
        const { id } = await findProject(engine, param("name"));
        const { settings } = await store.read((db) => projects.load(db, id));
        const name = encodeURIComponent(path.basename(input.path).toWellFormed()).replaceAll("'", "%27");
        const type = (PICTURE.test(name) && getMimeType(name.toLowerCase())) || "application/octet-stream";
        const headers = { "content-type": type, "content-disposition": `attachment; filename*=UTF-8''${name}` };
        return new Response(await readDelivered(config, settings, input.path), { headers });
      },
    ),
  ];
}
