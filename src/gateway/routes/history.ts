// The routes for what a project has changed in the user's files.
import * as z from "zod";
import type { Engine } from "../../engine.ts";
import type { FileDiff } from "../../history/patch.ts";
import { flag, numeric } from "../../input/fields.ts";
import { type Route, route } from "../route.ts";
import { changedFile } from "../schemas.ts";

const lines = z.number().nullable().describe("Null for a file that is not text");
export const fileDiff = changedFile.extend({ added: lines, removed: lines, patch: z.string().optional() });

export const reverted = z.object({
  project: z.string(),
  files: z.array(changedFile).describe("What has happened to the files just now"),
  clashes: z.array(z.string()).describe("With keepBoth: your changes stay, and the other version is a new file"),
  lost: z.array(z.string()).describe("The history has no copy of them"),
  uncertain: z.array(z.string()).describe("Edited after a crash and left alone. `muster versions` has what they were"),
  hasMore: z.boolean().describe("The same request would take another round"),
  wasApply: z.literal(true).optional().describe("The round was an apply, so only the checkout has changed"),
});

const taken = z.object({ round: z.number(), isApply: z.boolean() }).nullable();

export const historyState = z.object({
  undo: taken.describe("What an undo would take back"),
  redo: taken,
  undoneRounds: z.array(z.number()).describe("Those of which some or all is undone"),
  prefix: z.string().describe("From the start of a diff's paths to the project's directory"),
  revision: z.string().describe("Changes with each undo, redo and apply"),
});

const revertOptions = z.object({
  keepBoth: z.boolean().optional().describe("Without it, a clash is refused with 409"),
  dryRun: z.boolean().optional().describe("Answers with what would happen, and with the clashes"),
});

/** Keeps the patches that fit, in order. No one patch may take most of the room. */
function within(diffs: FileDiff[], maxChars: number): z.input<typeof fileDiff>[] {
  let left = maxChars;
  return diffs.map(({ patch, ...file }) => {
    if (maxChars === 0 || patch.length > Math.min(left, maxChars / 4)) return file;
    left -= patch.length;
    return { ...file, patch };
  });
}

export function historyRoutes({ projectViews: views, projectHistory: history }: Engine): Route[] {
  const revert = (verb: "undo" | "redo", summary: string) =>
    route("post", `/v1/projects/{name}/${verb}`, summary)
      .accepts(revertOptions)
      .returns(reverted)
      .handle(async ({ param, input, commit }) => {
        const { id, name: project } = await views.findPlanned(param("name"));
        const result = await history.revert(id, verb, {
          ...input,
          commit: (change) => commit(async (tx) => ({ project, ...(await change(tx)) })),
        });
        return { project, ...result };
      });

  return [
    route("get", "/v1/projects/{name}/diff", "What a project has changed so far, with a unified diff for each file")
      .accepts(
        z.object({
          stat: flag.default(false).describe("Leaves out the patches"),
          maxChars: numeric(z.int().min(0)).optional().describe("Leaves out the patches that do not fit in this"),
          path: z.string().optional().describe("Only this file"),
          round: numeric(z.int().min(1)).optional().describe("1 is the first request, 2 its first follow-up"),
        }),
      )
      .returns(z.object({ project: z.string(), files: z.array(fileDiff) }))
      .handle(async ({ param, input }) => {
        const { id, name } = await views.findPlanned(param("name"));
        const diffs = await history.diff(id, input.round, input.path);
        return { project: name, files: within(diffs, input.stat ? 0 : (input.maxChars ?? Infinity)) };
      }),
    route("get", "/v1/projects/{name}/history", "What can be undone and redone")
      .returns(historyState)
      .handle(async ({ param }) => history.state((await views.findPlanned(param("name"))).id)),
    revert("undo", "Take back the last round of work"),
    revert("redo", "Bring back what an undo took back"),
  ];
}
