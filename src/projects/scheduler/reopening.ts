// Reopens finished tasks, for `reject`, `request_changes`, `rerun` and `replan` alike.
import { isDeepStrictEqual } from "node:util";
import type { Plan, PlannedTask } from "../plan/schema.ts";
import { INITIAL_STATE, type Node, type Note } from "./graph.ts";
import type { Transition } from "./transition.ts";

const MAX_NOTES = 10;

const CLEARED = {
  ...INITIAL_STATE,
  ...{
    result: undefined,
    doneBy: undefined,
    proof: undefined,
    error: undefined,
    startedAt: undefined,
    completedAt: undefined,
  },
};

/** Reopens these tasks and all downstream of them, with a note. Every other task keeps its result. */
export function reopenTasks(transition: Transition, nodes: readonly Node[], from: Note["from"], text: string): void {
  const note = { from, text, about: nodes.slice(0, 20).map(({ task }) => task.id) };
  const targets = new Set(nodes);
  const affected = new Set(nodes);
  for (const node of affected)
    for (const next of [...node.items, ...(node.parent ?? node).dependants]) affected.add(next);
  for (const node of affected) {
    const { status, generation, retries, reviewRounds, result, reopened } = node.state;
    if (status === "pending" && !reopened && !(text && targets.has(node))) continue;
    const notes = [...(reopened?.notes ?? []), note].slice(-MAX_NOTES);
    transition.withdraw(node, {
      ...CLEARED,
      generation,
      retries,
      // What a person or the planner has changed starts with the cheap model again.
      hasFailedCheck: typeof from === "object" ? targets.has(node) || node.state.hasFailedCheck : undefined,
      reviewRounds: from === "person" ? undefined : reviewRounds,
      reopened: { notes, lastResult: result ?? reopened?.lastResult },
    });
  }
  // An item is redone alone, and its parent then collects the results again.
  for (const { parent } of nodes) {
    if (parent?.state.status !== "done") continue;
    transition.move(parent, { status: "expanded", result: undefined, doneBy: undefined, completedAt: undefined });
  }
  transition.recheck(nodes);
}

/** The fields that a task's result depends on. */
const workOf = ({ type, agentId = "main", description, dependsOn, ...task }: PlannedTask) => {
  const { model, run, forEach, outputSchema, outputs = [], verify = [], reviews = [] } = task;
  const { protect = [], failsFirst = false, cites = false } = task;
  const sets = [dependsOn, outputs, reviews, protect].map((list) => new Set(list));
  return [type, agentId, description.trim(), model, run, forEach, outputSchema, verify, failsFirst, cites, sets];
};

export function hasSameWork(a: Pick<Plan, "tasks">, b: Pick<Plan, "tasks">): boolean {
  const [ofA, ofB] = [a, b].map(({ tasks }) => tasks.filter(({ isLastReview }) => !isLastReview).map(workOf));
  return isDeepStrictEqual(ofA, ofB);
}

/** The fields that affect only how a task is attempted. */
function handlingOf(task: PlannedTask) {
  const { onFailure, fallbackAgentId, escalateTo, candidates, retryLimit, timeoutSeconds, repeatable } = task;
  return { onFailure, fallbackAgentId, escalateTo, candidates, retryLimit, timeoutSeconds, repeatable };
}

function isOutdated({ task, state }: Node, next: PlannedTask | undefined): boolean {
  if (!next || !isDeepStrictEqual(workOf(task), workOf(next))) return true;
  const hasGivenUp = task.type !== "checkpoint" && ["failed", "waiting", "skipped"].includes(state.status);
  return hasGivenUp && !isDeepStrictEqual(handlingOf(task), handlingOf(next));
}

/** Replaces the graph's tasks. Changed and dropped tasks are reopened first, with all downstream of them. */
export function revise(transition: Transition, tasks: readonly PlannedTask[], from: Note["from"], text: string): void {
  const { graph, decision } = transition;
  const next = new Map(tasks.map((task) => [task.id, task]));
  const outdated = graph.listed.filter((node) => {
    const planned = next.get((node.parent ?? node).task.id);
    return isOutdated(node, node.parent ? planned && { ...node.task, ...handlingOf(planned) } : planned);
  });
  reopenTasks(transition, outdated, from, text);

  const earlier = new Map(graph.planned.map((node) => [node.task.id, node]));
  const rows = tasks.flatMap((task) => {
    const { state = INITIAL_STATE, items = [] } = earlier.get(task.id) ?? {};
    const kept = task.forEach ? items : [];
    return [
      { task, state },
      ...kept.map((item) => ({ ...item, task: { ...item.task, ...handlingOf(task), recheck: task.recheck } })),
    ];
  });
  for (const id of [...graph.nodes.keys(), ...next.keys()]) decision.reshaped.add(id);
  graph.define(rows);
  transition.recheck(graph.nodes.values());
}
