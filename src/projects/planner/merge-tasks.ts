// Joins the tasks that the planner gives to those of a project, for a replan or a follow-up. What has ended stays as it is.
import type { Config } from "../../config/config.ts";
import { type LocalizedText, messagesIn } from "../../i18n/messages.ts";
import { stringOf } from "../../input/data.ts";
import { isMap } from "../../input/fields.ts";
import { fillAddedTasks } from "../plan/input-values.ts";
import { withLastReview } from "../plan/last-review.ts";
import { withCites, withReviews } from "../plan/reviewers.ts";
import type { PlannedTask } from "../plan/schema.ts";
import { checkPlan } from "../plan/validate.ts";
import { taskIdErrors } from "../plan/validate-names.ts";
import { isSettled, type Node, upstreamOf } from "../scheduler/graph.ts";
import type { Project } from "../store.ts";

interface Rules {
  /** Those that are dropped unless they are given again, with all that still needs them. */
  unwanted: Node[];
  /** No reviewer may send these back. */
  pastIds: ReadonlySet<string>;
}

/** What the user pays for, and the marks of the tasks that code makes. */
const NOT_THE_PLANNERS = ["model", "escalateTo", "candidates", "itemOf", "isLastReview"];

export const givenTasksIn = (submitted: unknown) =>
  new Map(
    [submitted]
      .flat()
      .filter(isMap)
      .map((task) => [
        stringOf(task.id).trim().normalize("NFC"),
        Object.fromEntries(Object.entries(task).filter(([field]) => !NOT_THE_PLANNERS.includes(field))),
      ]),
  );

/**
 * A task that keeps its id and its type keeps the fields that are not given anew. A person's checkpoint stays one, and
 * what had to wait for it still does.
 */
function replacement(node: Node, given: Record<string, unknown> | undefined): unknown {
  const { task, state } = node;
  // It never runs again, so its agent need not be in the team any more.
  if (isSettled(state.status) && task.type !== "checkpoint")
    return { ...task, agentId: undefined, fallbackAgentId: undefined };
  if (!given || isSettled(state.status) || task.isLastReview) return task;
  const gates = upstreamOf(node).filter((one) => one.task.type === "checkpoint" && !isSettled(one.state.status));
  const dependsOn = [...new Set([given.dependsOn ?? task.dependsOn, gates.map((gate) => gate.task.id)].flat())];
  if (task.type === "checkpoint") return { ...task, dependsOn };
  const isSameType = task.type === (given.type ?? (given.run ? "command" : "agent"));
  // Models fill in the lists that they have nothing to say about, which must not take a check away.
  const meant = Object.entries(given).filter(([, value]) => !(Array.isArray(value) && value.length === 0));
  return { ...(isSameType && task), ...Object.fromEntries(meant), dependsOn };
}

/** Returns the project's whole plan. */
export async function mergeTasks(
  config: Config,
  { graph, fields }: Pick<Project, "graph" | "fields">,
  submitted: unknown,
  { unwanted, pastIds }: Rules,
): Promise<{ tasks: PlannedTask[] } | { errors: LocalizedText[] }> {
  const given = givenTasksIn(submitted);
  const item = [...given.keys()].map((id) => graph.nodes.get(id)?.task).find((task) => task?.itemOf);
  if (item) return { errors: [(t) => t.plan.itemId(item.id, item.itemOf?.task ?? "")] };
  const mayGo = ({ task, state }: Node) =>
    !given.has(task.id) && !isSettled(state.status) && task.type !== "checkpoint" && !task.isLastReview;
  const dropped = new Set(unwanted.filter(mayGo));
  for (const node of dropped) for (const dependant of node.dependants.filter(mayGo)) dropped.add(dependant);
  const kept = graph.planned.filter((node) => !dropped.has(node));
  const keptIds = new Set(kept.map(({ task }) => task.id));
  const tasks = [
    ...kept.map((node) => replacement(node, given.get(node.task.id))),
    ...[...given].flatMap(([id, task]) => (keptIds.has(id) ? [] : [task])),
  ];
  const checked = await checkPlan({ tasks: given.size > 0 ? tasks : [submitted].flat() }, config);
  if ("errors" in checked) return checked;
  const badIds = taskIdErrors(checked.plan.tasks.filter(({ id }) => !graph.nodes.has(id)));
  if (badIds.length > 0) return { errors: badIds };
  const filled = fillAddedTasks(checked.plan.tasks, fields);
  if ("errors" in filled) return filled;

  const ended = new Map(kept.flatMap(({ task, state }) => (isSettled(state.status) ? [[task.id, task]] : [])));
  const isNew = (id: string) => !graph.nodes.has(id);
  const planned = withReviews(filled.tasks, isNew).map((task) => {
    const reviews = task.reviews?.filter((id) => !pastIds.has(id));
    return ended.get(task.id) ?? (isNew(task.id) ? withCites({ ...task, reviews }) : { ...task, reviews });
  });
  const t = messagesIn(fields.language ?? config.language);
  return { tasks: withLastReview({ criteria: fields.criteria, tasks: planned }, t, pastIds) };
}
