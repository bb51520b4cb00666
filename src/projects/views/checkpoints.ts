// A checkpoint that waits, with what the person is to judge.
import { headAndTail } from "../../tools/long-text.ts";
import type { Node } from "../scheduler/graph.ts";
import { accepts, workBefore } from "../scheduler/scheduler.ts";

const MAX_RESULTS = 5;
const MAX_RESULT_CHARS = 600;

export function openCheckpointOf(node: Node) {
  const before = workBefore(node);
  const results = before
    .slice(0, MAX_RESULTS)
    .flatMap(({ task, state }) => (state.result ? [`${task.id}: ${headAndTail(state.result, MAX_RESULT_CHARS)}`] : []));
  const { id: taskId, description } = node.task;
  // The key changes whenever the work before the checkpoint is redone.
  const key = JSON.stringify([taskId, before.map(({ state }) => state.completedAt)]);
  return { taskId, description, results, canReject: accepts(node, "reject"), key };
}

export type OpenCheckpoint = ReturnType<typeof openCheckpointOf>;
