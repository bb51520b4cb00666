import * as z from "zod";
import type { Engine } from "../../engine.ts";
import { asUserError } from "../../i18n/messages.ts";
import { refusalWatcher } from "../../setup/refusal.ts";
import { type Route, route } from "../route.ts";

const limit = z.object({ spent: z.number(), cap: z.number() }).optional();

export const alerts = z.object({
  outages: z.array(z.object({ model: z.string(), cause: z.string(), nextTryAt: z.iso.datetime() })),
  blockedBy: z.array(z.string()).describe("Why work has stopped for want of a model"),
  refusal: z
    .object({ provider: z.string(), modelId: z.string(), exportedAs: z.string().optional() })
    .optional()
    .describe(
      "Work has stopped for want of a model, and the planner's model still refuses every call. See POST /v1/setup",
    ),
  spending: z
    .array(
      z.object({
        project: z.string(),
        isReached: z.boolean(),
        isOfRound: z.boolean().describe("What earlier rounds spent is left out"),
        isAtWork: z.boolean(),
        costUsd: limit,
        tokens: limit,
      }),
    )
    .describe("Of the projects that are at their cap, and of `project`"),
});

export function alertsRoute(engine: Engine): Route {
  const { projectViews: views } = engine;
  const refusal = refusalWatcher(engine);
  return route("get", "/v1/alerts", "The models that are down, and the caps that are reached")
    .accepts(z.object({ project: z.string().optional() }))
    .returns(alerts)
    .handle(async ({ input: { project } }) => {
      // An unknown project is no error: its page still has to show the outages and the other projects' caps.
      const watched = project ? await views.findPlanned(project).catch((error) => void asUserError(error)) : undefined;
      return { ...(await engine.alerts(watched)), refusal: await refusal() };
    });
}
