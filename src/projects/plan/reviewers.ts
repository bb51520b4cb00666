import { Graph, upstreamOf } from "../scheduler/graph.ts";
import type { PlannedTask } from "./schema.ts";

const REVIEWERS = ["tester", "shield"];

/** A tester or a security reviewer who finds a fault has to be able to send it back, whether or not the planner said so. */
export function withReviews(tasks: PlannedTask[], isPlanners = (_id: string) => true): PlannedTask[] {
  return Graph.of(tasks).planned.map((node) => {
    const { task } = node;
    const isReviewer = task.type === "agent" && REVIEWERS.includes(task.agentId ?? "");
    if (!isReviewer || task.reviews?.length || !isPlanners(task.id)) return task;
    const coders = upstreamOf(node).filter(({ task }) => task.type === "agent" && task.agentId === "coder");
    return coders.length > 0 ? { ...task, reviews: coders.map(({ task }) => task.id).sort() } : task;
  });
}
