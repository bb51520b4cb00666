import { activityText, some } from "../../src/i18n/figures.ts";
import type { Messages } from "../../src/i18n/messages.ts";
import type { Task } from "../data/schemas.ts";

/** What a task is doing, or why it is not moving. Empty once it has ended well. */
export function stateText({ activity, waitingOn, status, error }: Task, t: Messages): string {
  if (activity) return activityText(activity, t);
  const { reason, tasks = [], project = "" } = waitingOn ?? {};
  if (reason === "dependencies") return t.view.after([some(tasks, t, ", ")]);
  if (reason === "failure" || reason === "provider" || status === "skipped") return error;
  if (reason === "resume") return t.ui.task.waitsForResume;
  if (reason === "directory") return t.history.waitsForProject(project);
  return reason ? t.view.waitingOn[reason] : "";
}
