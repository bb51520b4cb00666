// The events of a project.
import type { Event } from "../store/events.ts";
import { agentIdOf } from "./briefing.ts";
import { commandOf } from "./duty.ts";
import type { ProjectStatus } from "./graph.ts";
import type { Decision } from "./step.ts";

export const TASK_NEWS = [
  "started",
  "done",
  "retrying",
  "failed",
  "skipped",
  "awaits-approval",
  "awaits-result",
  "reopened",
  "outdated",
  "replanning",
] as const;
export type TaskNews = (typeof TASK_NEWS)[number];

declare module "../store/events.ts" {
  interface EventKinds {
    task: { taskId: string; news: TaskNews; agentId: string | null; detail?: string | undefined };
    progress: { finished: number; total: number };
    /** No project has come of a request. */
    unplanned: { text: string };
    /** A plan waits for a person to look it over. */
    planned: object;
    project: { status: ProjectStatus };
  }
}

export function newsOf({ node, from, to }: Decision["changes"][number]): Event | undefined {
  const isCheckpoint = node.task.type === "checkpoint";
  const event = (news: TaskNews, detail?: string): Event => ({
    type: "task",
    taskId: node.task.id,
    news,
    agentId: isCheckpoint || commandOf(node) ? null : agentIdOf(node),
    detail: detail?.slice(0, 500),
  });
  switch (to.status) {
    case "in-progress":
    case "expanded":
      return from === to.status ? undefined : event("started");
    case "replanning":
      return event("replanning", to.error);
    case "done":
      return event("done");
    case "failed":
    case "skipped":
      return event(to.status, to.error);
    case "waiting":
      return isCheckpoint ? event("awaits-approval", node.task.description) : event("awaits-result", to.error);
    case "queued":
      return ["pending", "starting", "replanning"].includes(from) ? undefined : event("retrying", to.error);
    case "pending": {
      const note = from === "pending" ? undefined : to.reopened?.notes.at(-1);
      return note && (note.about.includes(node.task.id) ? event("reopened", note.text) : event("outdated"));
    }
    default:
      return undefined;
  }
}
