// How an event is worded. The dashboard uses this too, so it imports only types.
import type { Messages } from "../../i18n/messages.ts";
import type { Event } from "../../store/events.ts";

export function eventText(event: Event, t: Messages): string {
  switch (event.type) {
    case "task": {
      const subject = event.agentId ? `${event.taskId} (${event.agentId})` : event.taskId;
      return t.events.task(subject, t.events.news[event.news], event.detail);
    }
    case "notice":
      return event.taskId ? `${event.taskId}: ${event.text}` : event.text;
    case "announce":
      return t.events.task(event.label, t.standing[event.status], event.text).slice(0, 300);
    case "reply":
    case "unplanned":
      return event.text;
    case "asked":
      return t.questions.plannerAsks(event.text);
    case "planned":
      return t.events.planned;
    case "progress":
      return t.events.progress(event.finished, event.total);
    case "project":
      return t.events.project(t.projectStatus[event.status]);
  }
}
