// How a project stands, as a client's model is told: short, and with what to do next.

import { prompt } from "../assets.ts";
import { messagesIn } from "../i18n/messages.ts";
import type { Dispatch } from "../projects/dispatch.ts";
import { whyUnplanned } from "../projects/planner/requests.ts";
import { findProject } from "../projects/service.ts";
import { projectNamed, projectWithId } from "../projects/store.ts";
import { type FileTask, snapshotOf } from "../projects/views/project-file.ts";
import { commandLine } from "../projects/views/report.ts";
import { loadOf, runsOf } from "../sessions/store/runs.ts";
import { readScope } from "../sessions/store/scopes.ts";
import { eventsAfter } from "../store/events.ts";
import { headAndTail } from "../tools/long-text.ts";

/** Clients cut a longer result, or refuse it. */
const MAX_REPORT_CHARS = 20_000;
const MAX_LINE_CHARS = 300;
const MAX_TASKS = 100;

/** The scope of a project, or of a request that goes by its id until it has been planned. */
export async function scopeNamed(dispatch: Dispatch, name: string): Promise<string> {
  const { db } = dispatch.store;
  const project = (await projectNamed(db, name)) ?? (await projectWithId(db, name));
  if (project) return project.id;
  const [run] = await runsOf(db, name, null);
  return run?.reportTo.kind === "plan" && run.reportTo.about.isApproved ? name : (await findProject(dispatch, name)).id;
}

/** `adrift`: it has work left, and no live process. */
export async function motionOf({ store, worker }: Dispatch, id: string) {
  const { owner, isPaused } = await readScope(store.db, id);
  if (isPaused) return "paused";
  if (await worker.owners.isAlive(owner)) return "driven";
  return owner !== null || (await loadOf(store.db, id)) === "working" ? "adrift" : "at-rest";
}

function lineOf({ id, agentId, status, waitingOn, type, description, error }: FileTask) {
  const detail = type === "checkpoint" && status === "waiting" ? description : error;
  return {
    id,
    agentId,
    status,
    waitingOn: waitingOn?.reason,
    detail: headAndTail(detail, MAX_LINE_CHARS) || undefined,
  };
}

/** Of the tasks it has only those that need a person, unless it is asked for `allTasks`. */
export async function standingOf(dispatch: Dispatch, id: string, { allTasks = false, allowApprovals = false } = {}) {
  const { config, store } = dispatch;
  // First, so that what is read next is at least as far on.
  const motion = await motionOf(dispatch, id);
  const isGoing = motion === "driven" || motion === "adrift";
  if (!(await projectWithId(store.db, id))) {
    if (isGoing) return { project: id, status: "planning", next: prompt("mcp/next-wait") };
    if (motion === "paused")
      return { project: id, status: motion, next: prompt("mcp/next-resume", { command: "muster resume" }) };
    const wasCancelled = (await eventsAfter(store.db, 0, id)).some(({ type }) => type === "project");
    if (wasCancelled) return { project: id, status: "cancelled" };
    const error = (await whyUnplanned(store.db, id)) ?? messagesIn(config.language).run.stopped;
    if ((await loadOf(store.db, id)) !== "blocked") return { project: id, status: "failed", error };
    return { project: id, status: "blocked", error, next: prompt("mcp/next-blocked", { command: "muster resume" }) };
  }

  const { file } = await snapshotOf(dispatch, id);
  const { project, dir, branch, usage, tasks } = file;
  const resting = motion === "paused" ? motion : file.status === "active" ? "waiting" : file.status;
  const status = isGoing ? "active" : resting;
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
    ...{ project, status, dir, branch, usage },
    tasksDone: tasks.filter((task) => task.status === "done").length,
    tasksTotal: tasks.length,
    tasks: shown.length > 0 ? shown.slice(0, MAX_TASKS).map(lineOf) : undefined,
    report: (!isGoing && headAndTail(file.finalMessage, MAX_REPORT_CHARS)) || undefined,
    next: next[status],
  };
}
