// The tool with which the planner answers. What it offers is strict, so that a server can hold a weak model to it;
// what it takes is any plan that a person could have written.
import * as z from "zod";
import { prompt } from "../assets.ts";
import type { Config } from "../config/config.ts";
import { allOf, messagesIn } from "../i18n/messages.ts";
import { isMap } from "../input/fields.ts";
import { parametersOf, type Tool, type ToolResult } from "../tools/tool.ts";
import { levelOf } from "./levels.ts";
import { nameFrom } from "./names.ts";
import { checkPlan } from "./plan.ts";
import { LEVELS, type PlannedTask } from "./plan-schema.ts";

export const SUBMIT_PLAN = "submit_plan";

/** Left unbounded, a small model may never close the list. */
const MAX_PLANNED_TASKS = 24;

/** A model does not get to say that a task is done already, or to choose what the user pays for. */
const withoutState = (task: PlannedTask) => ({ ...task, status: undefined, result: undefined, model: undefined });

function judge({ project, level, template, tasks }: Record<string, unknown>, config: Config): ToolResult {
  const name = typeof project === "string" && /[\p{L}\p{N}]/u.test(project) ? nameFrom(project) : undefined;
  const checked = checkPlan({ project: name, level, template, tasks: onceEach(unwrapped(tasks)) }, config);
  if ("errors" in checked) {
    const t = messagesIn(config.language);
    return { text: t.plan.rejected(allOf(checked.errors, t)), isError: true };
  }
  const { plan } = checked;
  // The graph is what will run, so it outranks a grade that contradicts it.
  const contradicts = plan.level === undefined || (plan.level === "S" && plan.tasks.length > 1);
  const graded = { ...plan, level: contradicts ? levelOf(plan) : plan.level, tasks: plan.tasks.map(withoutState) };
  return { text: prompt("plan-accepted"), ends: { status: "success", result: JSON.stringify(graded) } };
}

/** Some models send a nested argument as a string of JSON. */
export function unwrapped(given: unknown): unknown {
  try {
    return typeof given === "string" ? JSON.parse(given) : given;
  } catch {
    return given;
  }
}

/** A small model may list a task twice, word for word, and keeps doing so when told. That can only mean one task. */
function onceEach(tasks: unknown): unknown {
  if (isMap(tasks)) return [tasks];
  return Array.isArray(tasks) ? [...new Map(tasks.map((task) => [JSON.stringify(task), task])).values()] : tasks;
}

export function submitPlan(config: Config): Tool {
  const task = z.object({
    id: z.string(),
    agentId: z.enum([...config.members.keys()]),
    description: z.string(),
    dependsOn: z.array(z.string()),
    type: z.enum(["agent", "checkpoint"]).optional(),
    onFailure: z.enum(["block", "skip", "fallback", "manual"]).optional(),
  });
  const plan = z.object({
    project: z.string(),
    level: z.enum(LEVELS),
    template: z.string().optional(),
    tasks: z.array(task).min(1).max(MAX_PLANNED_TASKS),
  });
  return {
    name: SUBMIT_PLAN,
    description: "Submit the plan for the request.",
    effect: "reads",
    parameters: parametersOf(plan),
    prepare: (input) => ({ run: async () => judge(input, config) }),
  };
}
