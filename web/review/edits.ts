// Changes to a plan that leave it whole.
import type { Plan, PlannedTask } from "../data/shapes.ts";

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

/** The tasks that it could wait for without making a cycle. */
export function possibleDependencies({ tasks }: Plan, id: string): string[] {
  const later = new Set([id]);
  for (const one of later) for (const task of tasks) if (task.dependsOn.includes(one)) later.add(task.id);
  return tasks.map((task) => task.id).filter((other) => !later.has(other));
}

/** `doer` is an agent's id, or a type after a colon, which no id has. */
export function withDoer(task: PlannedTask, doer: string): PlannedTask {
  const { id, description, dependsOn, outputs, verify } = task;
  if (doer === ":checkpoint") return { id, type: "checkpoint", description, dependsOn };
  if (doer === ":command") return { id, type: "command", description, dependsOn, outputs, verify, run: "" };
  return { ...task, type: "agent", agentId: doer, run: undefined };
}

const filled = (lines: string[] | undefined) => lines?.filter((line) => line.trim());

/** Blank lines are there while a list is typed. */
export const tidied = (plan: Plan): Plan => ({
  ...plan,
  project: plan.project?.trim() || undefined,
  setup: filled(plan.setup),
  tasks: plan.tasks.map((task) => ({ ...task, outputs: filled(task.outputs), verify: filled(task.verify) })),
});
