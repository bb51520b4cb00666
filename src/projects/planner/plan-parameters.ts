// The schema of `submit_plan` that the planner sees. It is strict, so that a server can hold a weak model to it.
import type { JSONSchema7 } from "@ai-sdk/provider";
import * as z from "zod";
import type { Config } from "../../config/config.ts";
import { parametersOf } from "../../tools/tool.ts";
import { LEVELS } from "../plan/schema.ts";

/** Left unbounded, a small model may never close the list. */
const MAX_PLANNED_TASKS = 24;

/** A small model that is only told to plan for one agent plans for several, so it is then offered no way to. */
export function planParameters(config: Config, { isOneAgent = false } = {}): JSONSchema7 {
  const list = z.array(z.string()).optional();
  const task = z.object({
    id: z.string(),
    agentId: z.enum([...config.members.keys()]),
    description: z.string(),
    dependsOn: z.array(z.string()),
    outputs: list,
    verify: list,
    protect: list,
    failsFirst: z.boolean().optional(),
    cites: z.boolean().optional(),
    recheck: z.boolean().optional(),
    reviews: list,
    forEach: z.string().optional(),
    type: z.enum(["agent", "checkpoint", "command"]).optional(),
    run: z.string().optional(),
    onFailure: z.enum(["block", "skip", "fallback", "manual", "replan"]).optional(),
  });
  const plan = z.object({
    project: z.string(),
    level: z.enum(LEVELS),
    template: z.string().optional(),
    criteria: list,
    assumptions: list,
    retires: list.describe("Only in a follow-up"),
    setup: list,
    tasks: z.array(task).min(1).max(MAX_PLANNED_TASKS),
  });
  if (!isOneAgent) return parametersOf(plan);
  const onlyTask = task.omit({
    dependsOn: true,
    recheck: true,
    reviews: true,
    forEach: true,
    type: true,
    run: true,
    onFailure: true,
  });
  return parametersOf(plan.omit({ template: true }).extend({ tasks: z.array(onlyTask).length(1) }));
}
