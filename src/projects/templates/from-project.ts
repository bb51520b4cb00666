// A project's plan as someone would have written it: no state, no items, and none of what Muster adds to each run.
import { messagesIn } from "../../i18n/messages.ts";
import { hasParallelCoders } from "../git/isolation.ts";
import { withoutLastReview } from "../plan/last-review.ts";
import { unfilledPlan } from "../plan/placeholders.ts";
import type { Plan, PlannedTask } from "../plan/schema.ts";

// Lists of what is kept, so that a field of state which is added later does not leak into templates.
const PLAN_FIELDS = [
  ...["goal", "inputs", "criteria", "language", "level"],
  ...["retryLimit", "maxReviewRounds", "isolation", "setup"],
];
const TASK_FIELDS = [
  ...["id", "type", "agentId", "description", "dependsOn", "forEach", "run", "repeatable", "outputs", "verify"],
  ...["protect", "failsFirst", "cites", "recheck", "outputSchema", "reviews", "onFailure", "fallbackAgentId"],
  ...["retryLimit", "timeoutSeconds", "estimateSeconds", "model", "escalateTo", "candidates"],
];

const PHASE_TEXTS = [messagesIn("en"), messagesIn("zh")].map((t) => t.plan.phaseCheckpoint);

function withoutPhaseCheckpoint(tasks: PlannedTask[]): PlannedTask[] {
  const added = tasks.find(({ type, description }) => type === "checkpoint" && PHASE_TEXTS.includes(description));
  if (!added) return tasks;
  const bypassed = ({ dependsOn }: PlannedTask) => {
    const others = dependsOn.filter((id) => id !== added.id);
    // A task that was added later may follow the first ones only through the checkpoint.
    const isCutOff = others.length < dependsOn.length && !others.some((id) => added.dependsOn.includes(id));
    return isCutOff ? [...others, ...added.dependsOn] : others;
  };
  return tasks.filter((task) => task !== added).map((task) => ({ ...task, dependsOn: bypassed(task) }));
}

export function planAsWritten(stored: Plan): Plan {
  const { plan, request } = unfilledPlan(stored);
  const tasks = withoutPhaseCheckpoint(withoutLastReview(plan.tasks));
  // Parallel coders get worktrees wherever the directory allows them. To insist would keep the template out of a new folder.
  const isolation = plan.isolation === "worktree" && hasParallelCoders(plan) ? undefined : plan.isolation;
  return { ...plan, goal: plan.goal ?? request, isolation, tasks };
}

const isDefault = (key: string, value: unknown) =>
  value === undefined ||
  value === "" ||
  (Array.isArray(value) && value.length === 0) ||
  ["type agent", "onFailure block"].includes(`${key} ${typeof value === "string" && value}`);

const pick = (from: Record<string, unknown>, keys: string[]) =>
  Object.fromEntries(keys.flatMap((key) => (isDefault(key, from[key]) ? [] : [[key, from[key]]])));

/** What goes into the template's file. */
export const documentOf = (plan: Plan) => ({
  ...pick(plan, PLAN_FIELDS),
  tasks: plan.tasks.map((task) => pick(task, TASK_FIELDS)),
});
