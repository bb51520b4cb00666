// Changes to a plan that leave it whole.
import { reachedFrom } from "../../src/projects/scheduler/reachable.ts";
import type { Plan, PlannedTask } from "../data/schemas.ts";

export const withTask = (plan: Plan, task: PlannedTask): Plan => ({
  ...plan,
  tasks: plan.tasks.map((other) => (other.id === task.id ? task : other)),
});

/** What waited for it now waits for what it waited for. */
export function withoutTask(plan: Plan, gone: PlannedTask): Plan {
  const relinked = (task: PlannedTask): PlannedTask => ({
    ...task,
    dependsOn: [...new Set(task.dependsOn.flatMap((id) => (id === gone.id ? gone.dependsOn : id)))],
    reviews: task.reviews?.filter((id) => id !== gone.id),
  });
  return { ...plan, tasks: plan.tasks.filter(({ id }) => id !== gone.id).map(relinked) };
}

/** It comes after all that nothing else waits for. */
export function withNewTask(plan: Plan): Plan {
  const ids = plan.tasks.map(({ id }) => id);
  let number = ids.length + 1;
  while (ids.includes(`task-${number}`)) number++;
  const dependsOn = ids.filter((id) => !plan.tasks.some((task) => task.dependsOn.includes(id)));
  return {
    ...plan,
    tasks: [...plan.tasks, { id: `task-${number}`, type: "agent", agentId: "main", description: "", dependsOn }],
  };
}

/** The task, and all that waits for it. */
function downstreamOf({ tasks }: Plan, id: string): Set<string> {
  const dependantsOf = (one: string) => tasks.filter((task) => task.dependsOn.includes(one)).map((task) => task.id);
  return new Set(reachedFrom([id], dependantsOf));
}

/** The tasks that it could wait for without making a cycle. */
export function possibleDependencies(plan: Plan, id: string): string[] {
  const later = downstreamOf(plan, id);
  return plan.tasks.map((task) => task.id).filter((other) => !later.has(other));
}

/** `doer` is an agent's id, or a type after a colon, which no id has. The other fields stay, in case it is changed back. */
export function withDoer(task: PlannedTask, doer: string): PlannedTask {
  if (doer === ":checkpoint") return { ...task, type: "checkpoint" };
  if (doer === ":command") return { ...task, type: "command", run: task.run ?? "" };
  return { ...task, type: "agent", agentId: doer };
}

/** Blank lines are there while a list is typed. */
const filled = (lines: string[] | undefined) => lines?.filter((line) => line.trim());

/** Only the fields that hold for its type, and only the reviews of what it still waits for. */
export function inEffect(plan: Plan, task: PlannedTask): PlannedTask {
  const { id, type, description, dependsOn } = task;
  if (type === "checkpoint") return { id, type, description, dependsOn };
  const checked = { ...task, outputs: filled(task.outputs), verify: filled(task.verify) };
  if (type === "command") return { ...checked, agentId: undefined, reviews: undefined };
  return { ...checked, run: undefined, reviews: task.reviews?.filter((other) => downstreamOf(plan, other).has(id)) };
}

export const tidied = (plan: Plan): Plan => ({
  ...plan,
  project: plan.project?.trim() || undefined,
  setup: filled(plan.setup),
  tasks: plan.tasks.map((task) => inEffect(plan, task)),
});
