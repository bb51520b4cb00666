// Turns a change of a task's state into the event that is recorded for it.
import type { Event } from "../../store/events.ts";
import { commandOf } from "../attempts/spec.ts";
import { agentIdOf } from "../attempts/task-prompt.ts";
import type { Decision } from "../scheduler/transition.ts";

export const TASK_EVENTS = [
  "started",
  "done",
  "retrying",
  "failed",
  "skipped",
  "awaits-approval",
  "awaits-result",
  "asks",
  "answered",
  "reopened",
  "outdated",
  "replanning",
] as const;
export type TaskEventName = (typeof TASK_EVENTS)[number];

export function taskEventOf({ node, from, to }: Decision["changes"][number]): Event | undefined {
  const isCheckpoint = node.task.type === "checkpoint";
  const event = (news: TaskEventName, detail?: string): Event => ({
    type: "task",
    taskId: node.task.id,
    news,
    agentId: isCheckpoint || commandOf(node) ? null : agentIdOf(node),
    detail: detail?.slice(0, 500),
  });
  switch (to.status) {
    case "in-progress":
    case "expanded":
      return from === to.status || from === "answered" ? undefined : event("started");
    case "asking":
      return event("asks", to.question?.text);
    case "answered":
      return event("answered");
    case "replanning":
      return from === "asking" ? event("answered") : event("replanning", to.error);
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
