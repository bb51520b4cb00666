// The trailers in Muster's commit messages, by which a project finds its own commits and their tasks.

/** Marks a commit of a project's work. */
export const trailerOf = (projectId: string): string => `Muster-Project: ${projectId}`;

/** Marks the commit of an undo or a redo, which is no task's work. */
export const revertTrailerOf = (projectId: string): string => `Muster-Revert: ${projectId}`;

const TASK_TRAILER = "Muster-Task";

/** The last paragraph of the message of a task's commit. */
export const trailersOf = (projectId: string, taskId: string): string =>
  `${TASK_TRAILER}: ${taskId}\n${trailerOf(projectId)}`;

/** A commit with no such trailer has the task's id at the start of its subject. */
export const taskIdIn = (message: string): string =>
  (new RegExp(`.*\n${TASK_TRAILER}: ([^\n]*)`, "s").exec(message) ?? /^(.*?): /.exec(message))?.[1] ?? "";
