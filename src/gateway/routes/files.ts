// The routes for looking at a project's files. None of them gives a file a type under which it could run.
import path from "node:path";
import { getMimeType } from "hono/utils/mime";
import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { UserError } from "../../i18n/messages.ts";
import { numeric } from "../../input/fields.ts";
import { mapYielding, pageOf } from "../../paging.ts";
import { readDelivered } from "../../projects/views/delivered-file.ts";
import { siteOf } from "../../projects/views/delivered-site.ts";
import { settingsOfTask, unlandedFilesOf } from "../../projects/views/unlanded-files.ts";
import { PAGE, type Route, route } from "../route.ts";
import { changedFile } from "../schemas.ts";
import { OpenSites } from "../site-server.ts";

/** Not SVG, which can hold a script. */
const PICTURE = /\.(png|jpe?g|gif|webp)$/i;

const named = z.object({
  path: z.string().min(1),
  task: z.string().optional().describe("Looks in this task's worktree, while it has one"),
});

export const listedFile = changedFile
  .partial({ change: true })
  .extend({ taskId: z.string().optional().describe("It is only in this task's worktree so far") });

export const pdfPage = z.object({ pages: z.number(), png: z.string().describe("In base64") });

export function fileRoutes(engine: Engine): Route[] {
  const { projectViews: views, projectHistory: history, stopping } = engine;
  const sites = new OpenSites(stopping);

  async function settingsFor(name: string, { task: taskId }: z.output<typeof named>) {
    const { id } = await views.findPlanned(name);
    const settings = await views.settings(id);
    return taskId === undefined ? settings : settingsOfTask(engine.config, settings, { id, taskId });
  }

  async function filesBefore(id: string, checkpoint: string) {
    const authors = await views.tasksBefore(id, checkpoint);
    const files = await history.deliverables(id);
    return files.filter(({ taskIds }) => taskIds?.some((taskId) => authors.has(taskId)) ?? true);
  }

  async function filesSoFar(id: string): Promise<z.input<typeof listedFile>[]> {
    const [{ file, facts }, settings] = [await views.snapshot(id), await views.settings(id)];
    // Until the first change, the project file lists what the plan expects.
    const landed = (file.deliverables ?? []).flatMap((item) => {
      const change = changedFile.shape.change.safeParse("change" in item && item.change).data;
      return item.path && (change || facts) ? { path: item.path, change } : [];
    });
    const unfinished = file.tasks.filter(({ status, startedAt }) => startedAt && status !== "done");
    // A worktree may go while it is read, when its task lands.
    const unlanded = await mapYielding(unfinished, ({ id: taskId }) =>
      unlandedFilesOf(engine.config, settings, { id, taskId }).catch(() => []),
    );
    return [...landed, ...unlanded.flat()];
  }

  return [
    route("get", "/v1/projects/{name}/files", "The files that the work has changed so far, in worktrees too")
      .accepts(PAGE.extend({ before: z.string().optional().describe("Only those of the tasks that lead to this one") }))
      .returns(z.array(listedFile))
      .handle(async ({ param, input: { before, ...page } }) => {
        const { id } = await views.findPlanned(param("name"));
        if (before === undefined) return pageOf(await filesSoFar(id), page);
        return pageOf(await filesBefore(id, before), page).map(({ path, change }) => ({ path, change }));
      }),

    route("get", "/v1/projects/{name}/file", "A file in the project's directory, as a download")
      .accepts(named)
      .returns(z.string(), { mediaType: "application/octet-stream" })
      .handle(async ({ param, input }) => {
        const settings = await settingsFor(param("name"), input);
        const name = encodeURIComponent(path.basename(input.path).toWellFormed()).replaceAll("'", "%27");
        const type = (PICTURE.test(name) && getMimeType(name.toLowerCase())) || "application/octet-stream";
        const headers = { "content-type": type, "content-disposition": `attachment; filename*=UTF-8''${name}` };
        return new Response(await readDelivered(engine.config, settings, input.path), { headers });
      }),

    route("get", "/v1/projects/{name}/pdf-page", "A page of a PDF, as a picture")
      .accepts(named.extend({ page: numeric(z.int().min(1)).default(1) }))
      .returns(pdfPage)
      .handle(async ({ param, input }) => {
        const bytes = await readDelivered(engine.config, await settingsFor(param("name"), input), input.path);
        const { readDocument } = await import("../../tools/documents/read.ts");
        const options = { pages: String(input.page), signal: stopping };
        const { pageCount, pictures: [png] = [] } = (await readDocument(bytes, "pdf", options).catch(() => {})) ?? {};
        if (!png || !pageCount) throw new UserError((t) => t.projectPage.files.unreadablePdf);
        return { pages: pageCount, png: Buffer.from(png).toString("base64") };
      }),

    route("post", "/v1/projects/{name}/site", "Serve a delivered page for an hour, on an origin of its own")
      .accepts(named)
      .returns(z.object({ url: z.string() }))
      .handle(async ({ param, input }) => {
        const settings = await settingsFor(param("name"), input);
        const site = await siteOf(engine.config, settings, input.path);
        if (!site) throw new UserError((t) => t.projectPage.files.notAPage, "missing");
        const key = JSON.stringify([settings.dir, settings.isolation?.branch, site.roots, site.entry]);
        return { url: await sites.urlOf(key, site) };
      }),
  ];
}
