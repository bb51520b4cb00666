// Finds the task that a person has named, and checks that their decision applies to it.

import { createHash } from "node:crypto";
import { UserError } from "../i18n/messages.ts";
import { closestMatch } from "../input/parse.ts";
import type { Graph, Node } from "./scheduler/graph.ts";
import { displayStatusOf } from "./scheduler/graph.ts";
import type { PersonEvent } from "./scheduler/scheduler.ts";
import { accepts, workBefore } from "./scheduler/scheduler.ts";

export const TASK_ACTIONS = ["approve", "reject", "retry", "provide", "skip", "rerun"] as const;

export function findTask(graph: Graph, typed: string): Node {
  const node = graph.nodes.get(typed.normalize("NFC"));
  if (node) return node;
  const ids = [...graph.nodes.keys()];
  throw new UserError((t) => t.project.unknownTask(typed, closestMatch(typed, ids), ids.slice(0, 20)), "missing");
}

/** Changes with each attempt at the task, and for a checkpoint whenever the work before it is done again. */
export function revisionOf(node: Node): string {
  const judged = node.task.type === "checkpoint" ? workBefore(node) : [node];
  const marks = judged.map(({ task, state }) => [task.id, state.generation, state.completedAt]);
  return createHash("sha256").update(JSON.stringify(marks)).digest("hex").slice(0, 16);
}

/** Refuses a decision that does not fit the task as it stands, or that was made on another revision of it. */
export function acceptedTask(graph: Graph, { taskId, type }: PersonEvent, seen?: string): Node {
  const node = findTask(graph, taskId);
  if (seen !== undefined && seen !== revisionOf(node))
    throw new UserError((t) => t.projectPage.outdated(node.task.id), "untimely");
  if (accepts(node, type)) return node;
  const { task, state } = node;
  if (state.status === "asking") throw new UserError((t) => t.questions.needsAnswer(task.id), "untimely");
  const status = displayStatusOf(state.status);
  const hasNothingBehind = type === "reject" && task.type === "checkpoint" && status === "waiting";
  throw new UserError(
    (t) => (hasNothingBehind ? t.project.nothingToReject(task.id) : t.project.cannot[type](task.id, t.status[status])),
    "untimely",
  );
}
