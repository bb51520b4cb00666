// A project's status for a client's model: short, and with what to do next.

import { prompt } from "../assets.ts";
import type { Engine } from "../engine.ts";
import { commandLine } from "../projects/views/next-steps.ts";
import type { FileTask } from "../projects/views/project-file.ts";
import type { RequestView } from "../projects/views/request.ts";
import { headAndTail } from "../tools/long-text.ts";

/** Clients cut a longer result, or refuse it. */
const MAX_REPORT_CHARS = 20_000;
const MAX_LINE_CHARS = 300;
const MAX_TASKS = 100;

/** A request goes by its id until it has been planned. */
function requestStatusOf({ id: project, status, error, request }: RequestView, isRunning: boolean) {
  const command = commandLine("muster", "resume");
  if (isRunning) return { project, status: "planning", next: prompt("mcp/next-wait") };
  const { text: question, options } = request.question ?? {};
  if (status === "waiting") return { project, status, question, options, next: prompt("mcp/next-answer") };
  if (status === "paused") return { project, status, next: prompt("mcp/next-resume", { command }) };
  return { project, status, error, next: status === "blocked" ? prompt("mcp/next-blocked", { command }) : undefined };
}

function lineOf({ id, agentId, status, waitingOn, type, description, error }: FileTask) {
  const detail = type === "checkpoint" && status === "waiting" ? description : error;
  const shortened = headAndTail(detail, MAX_LINE_CHARS) || undefined;
  const { reason, question, options } = waitingOn ?? {};
  return { id, agentId, status, waitingOn: reason, detail: shortened, question, options };
}

/** Of the tasks it has only those that need a person, unless it is asked for `allTasks`. */
export async function statusOf(engine: Engine, id: string, { allTasks = false, allowApprovals = false } = {}) {
  // Read before the view, so that a scope at rest is never paired with an older view of running work.
  const scope = await engine.projectViews.status(id);
  const isRunning = scope === "held" || scope === "orphaned";
  const view = await engine.projectViews.get(id);
  if (!("file" in view))
    return requestStatusOf(view, isRunning && view.status !== "cancelled" && view.status !== "failed");
  const { file } = view;
  const { project, outcome, missing, dir, branch, usage, tasks } = file;
  const idleStatus = scope === "paused" ? scope : file.status === "active" ? "waiting" : file.status;
  const status = isRunning ? "active" : idleStatus;
  const stuck = tasks.filter((task) => task.status === "waiting" || task.status === "failed");
  const shown = allTasks ? (tasks.length > MAX_TASKS ? [...new Set([...stuck, ...tasks])] : tasks) : stuck;
  const ask = prompt(allowApprovals ? "mcp/next-decide" : "mcp/next-ask");
  const next: Partial<Record<typeof status, string>> = {
    active: prompt("mcp/next-wait"),
    paused: prompt("mcp/next-resume", { command: commandLine("muster", "resume", project) }),
    waiting: ask,
    blocked: stuck.length > 0 ? ask : prompt("mcp/next-blocked", { command: commandLine("muster", "resume", project) }),
  };
  return {
    ...{ project, status, outcome, missing, dir, branch, usage },
    tasksDone: tasks.filter((task) => task.status === "done").length,
    tasksTotal: tasks.length,
    tasks: shown.length > 0 ? shown.slice(0, MAX_TASKS).map(lineOf) : undefined,
    report: (!isRunning && headAndTail(file.finalMessage, MAX_REPORT_CHARS)) || undefined,
    next: stuck.some(({ waitingOn }) => waitingOn?.question) ? prompt("mcp/next-answer") : next[status],
  };
}
