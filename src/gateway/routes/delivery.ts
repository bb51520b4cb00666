// The routes that deliver a project's work to its repository.
import * as z from "zod";
import type { Engine } from "../../engine.ts";
import type { LocalizedText } from "../../i18n/messages.ts";
import { words } from "../../projects/orders.ts";
import { type Route, route } from "../route.ts";
import { changedFile } from "../schemas.ts";

const way = z.object({ isPossible: z.boolean(), reason: z.string().nullable().describe("Why it is not possible") });

const pushed = z.object({
  remote: z.string(),
  base: z.string().describe("The branch that the pull request is to be merged into"),
  branch: z.string(),
  commit: z.string(),
  url: z.string().nullable().describe("The pull request, once gh or glab has opened it"),
});

export const deliveryStatus = z.object({ project: z.string(), pr: way, apply: way, pullRequest: pushed.nullable() });

export const pullRequest = pushed.extend({
  project: z.string(),
  status: z.enum(["opened", "updated", "pushed"]).describe("With pushed, a person has to open the pull request"),
  openAt: z.string().nullable().describe("With pushed: the page on which to open it"),
  problem: z.string().nullable().describe("With pushed: why gh or glab failed"),
  files: z.array(changedFile).describe("All that the branch changes"),
  leftOut: z.array(z.string()).describe("Attachments, ignored files and those of other repositories"),
  commitsLeftOut: z.number().describe("Your commits under the work, which the branch does not hold"),
});

const applied = z.object({
  project: z.string(),
  files: z.array(changedFile),
  leftOut: z.array(z.string()).describe("Files in which you have edited or removed what was applied earlier"),
});

export function deliveryRoutes({ projectViews: views, delivery }: Engine): Route[] {
  return [
    route("get", "/v1/projects/{name}/delivery", "Whether pr and apply are possible, and the pull request")
      .returns(deliveryStatus)
      .handle(async ({ param, t }) => {
        const { id, name } = await views.findPlanned(param("name"));
        const { obstacles, pullRequest } = await delivery.status(id);
        const wayOf = (obstacle: LocalizedText | undefined) => ({
          isPossible: !obstacle,
          reason: obstacle?.(t) ?? null,
        });
        return { project: name, pr: wayOf(obstacles.pr), apply: wayOf(obstacles.apply), pullRequest };
      }),
    route("post", "/v1/projects/{name}/pr", "Push the team's changes, and open or update their pull request")
      .accepts(z.object({ remote: words.optional(), base: words.optional() }))
      .returns(pullRequest)
      .handle(async ({ param, input, commit }) => {
        const { id, name } = await views.findPlanned(param("name"));
        const result = { project: name, ...(await delivery.pullRequest(id, input)) };
        return commit(async () => result);
      }),
    route("post", "/v1/projects/{name}/apply", "Bring a worktree project's changes into the checkout")
      .returns(applied)
      .handle(async ({ param, commit }) => {
        const { id, name: project } = await views.findPlanned(param("name"));
        const result = await delivery.apply(id, {
          commit: (change) => commit(async (tx) => ({ project, ...(await change(tx)) })),
        });
        return { project, ...result };
      }),
  ];
}
