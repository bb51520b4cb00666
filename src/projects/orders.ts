// What a program asks for, over HTTP, over MCP or through the library: a request, a template or a plan, with its options.
import path from "node:path";
import * as z from "zod";
import { UserError } from "../i18n/messages.ts";
import { costCap, numeric, tokenCap } from "../input/fields.ts";
import type { Dispatch } from "./dispatch.ts";
import type { RunOptions } from "./launch.ts";
import { MAX_CONCURRENCY } from "./options.ts";
import { planFromTemplate } from "./plan/templates.ts";
import { acceptPlan } from "./plan/validate.ts";
import { type Submission, submitGraph, submitRequest } from "./unattended.ts";

export const words = z.string().trim().min(1);
export const plan = z.record(z.string(), z.unknown()).describe("A project file");

export const runFields = z.object({
  dir: words.refine((dir) => path.isAbsolute(dir) || /^~($|[\\/])/.test(dir), { error: "absolute" }).optional(),
  model: words.optional(),
  concurrency: numeric(z.int().min(1).max(MAX_CONCURRENCY)).optional(),
  allowNet: z.array(words).optional().describe('Hosts that sandboxed commands may reach, or ["*"]'),
  maxTokens: tokenCap.optional(),
  maxCost: costCap.optional(),
});

export const order = runFields.extend({ request: words.optional(), template: words.optional(), plan: plan.optional() });

export async function submitOrder(
  dispatch: Dispatch,
  { request = "", template, plan }: Pick<z.output<typeof order>, "request" | "template" | "plan">,
  options: RunOptions,
): Promise<Submission> {
  const { config } = dispatch;
  if (plan ? request || template : !request) throw new UserError((t) => t.gateway.requestOrPlan);
  if (plan) {
    const accepted = await acceptPlan(plan, config, "plan");
    return submitGraph(dispatch, accepted, options, accepted.plan.project ? "file" : "made-up");
  }
  if (!template) return submitRequest(dispatch, request, options);
  const made = { plan: await planFromTemplate(config, template, request), items: [], warnings: [] };
  return submitGraph(dispatch, made, options, "made-up");
}
