// What a person can do to a project that exists.

import fs from "node:fs";
import path from "node:path";
import type { Config } from "../config/config.ts";
import { type LocalizedText, UserError } from "../i18n/messages.ts";
import { documentsIn } from "../input/files.ts";
import { likelyMeant } from "../input/parse.ts";
import { unblockRuns } from "../runtime/blocking.ts";
import { readScope, type ScopeSettings } from "../sessions/store/scopes.ts";
import type { Change, Tx } from "../store/store.ts";
import { reportBack } from "./chat/chat-link.ts";
import type { Dispatch } from "./dispatch.ts";
import { Repository } from "./git/repository.ts";
import { checkTeam, type Proposal, prepareDir, type RunOptions } from "./launch.ts";
import { nameKey } from "./names.ts";
import { readPlan } from "./plan/validate.ts";
import { type Graph, isSettled, type Node, shownAs } from "./scheduler/graph.ts";
import { accepts, type PersonEvent } from "./scheduler/scheduler.ts";
import { type ListedProject, listProjects, projectNamed } from "./store.ts";

export async function findProject({ store }: Dispatch, name: string): Promise<ListedProject> {
  const project = await projectNamed(store.db, name);
  if (project) return project;
  const names = (await listProjects(store.db)).map((other) => other.name);
  throw new UserError((t) => t.project.unknown(name, likelyMeant(name, names)), "missing");
}

export function findTask(graph: Graph, typed: string): Node {
  const node = graph.nodes.get(typed.normalize("NFC"));
  if (node) return node;
  const ids = [...graph.nodes.keys()];
  throw new UserError((t) => t.project.unknownTask(typed, likelyMeant(typed, ids), ids.slice(0, 20)), "missing");
}

/** Whether there is work left in it, if only to write its report. */
export const isUnfinished = ({ status, owner, paused }: ListedProject): boolean =>
  status === "active" || status === "blocked" || owner !== null || paused === 1;

/** The plan that someone has put into `tasks/active/` under this name, if the store has no such project at work. */
export async function droppedPlan(
  dispatch: Dispatch,
  name: string,
  options: RunOptions,
): Promise<Proposal | undefined> {
  const { config, store } = dispatch;
  const known = await projectNamed(store.db, name);
  const [, file] = [...documentsIn(config.home.activeTasks)].find(([stem]) => nameKey(stem) === nameKey(name)) ?? [];
  if (!file || (known && isUnfinished(known))) return undefined;
  const { plan, items, warnings } = await readPlan(file, config);
  const wanted = plan.project ?? path.parse(file).name;
  const holder = await projectNamed(store.db, wanted);
  if (holder) throw new UserError((t) => t.project.nameTaken(holder.name, file));
  return { plan, items, name: wanted, origin: "tasks-folder", file, options, warnings };
}

/** Refuses a directory that the work cannot go on in. To make one again that is gone would leave it without its files. */
export async function checkWorkDir(
  config: Config,
  { dir = "", isolation }: ScopeSettings,
  newDir?: string,
): Promise<void> {
  if (!newDir && !fs.existsSync(dir)) throw new UserError((t) => t.project.dirGone(dir));
  if (isolation && (await (await Repository.around(config.commandEnv, newDir ?? dir)).isCheckedOut(isolation.branch)))
    throw new UserError((t) => t.worktree.checkedOut(isolation.branch));
  if (newDir) prepareDir(config, newDir);
}

const tasksLeft = (graph: Graph) =>
  [...graph.nodes.values()].filter(({ state }) => !isSettled(state.status) && state.status !== "cancelled");

/** Makes sure that a project can go on under the present config and these options. Call `resumeProject` to let it. */
export async function checkResume(dispatch: Dispatch, id: string, options: RunOptions): Promise<LocalizedText[]> {
  const { config, store, projects } = dispatch;
  const { graph, settings, fields } = await store.read((db) => projects.load(db, id));
  const left = tasksLeft(graph).map(({ task }) => task);
  const next = { ...settings, ...options };
  const warnings = await checkTeam(dispatch, id, next, { ...fields, tasks: left });
  if (left.length > 0 || options.dir) await checkWorkDir(config, settings, options.dir);
  return warnings;
}

/** Stores the options, which the project remembers, and takes the project unless a live process has it. */
export async function resumeProject(
  { projects, worker }: Dispatch,
  tx: Tx,
  id: string,
  options: RunOptions,
): Promise<boolean> {
  const { settings } = await readScope(tx.db, id);
  const wasBlocked = await unblockRuns(tx, id);
  if (wasBlocked || Object.keys(options).length > 0) await projects.reconfigure(tx, id, { ...settings, ...options });
  const isOurs = await worker.adopt(tx, id);
  await projects.apply(tx, id, { type: "advance" });
  return isOurs;
}

function acceptedTask(graph: Graph, { taskId, type }: PersonEvent): Node {
  const node = findTask(graph, taskId);
  if (accepts(node, type)) return node;
  const { task, state } = node;
  const status = shownAs(state.status);
  const hasNothingBehind = type === "reject" && task.type === "checkpoint" && status === "waiting";
  throw new UserError(
    (t) => (hasNothingBehind ? t.project.nothingToReject(task.id) : t.project.cannot[type](task.id, t.status[status])),
    "untimely",
  );
}

/** Checks what a person has decided. The change records it, and tells whether it falls to this process to drive the project on. */
export async function stepIn(dispatch: Dispatch, id: string, event: PersonEvent): Promise<Change<boolean>> {
  const { config, store, projects, worker } = dispatch;
  const { graph, settings, fields } = await store.read((db) => projects.load(db, id));
  const node = acceptedTask(graph, event);
  await checkWorkDir(config, settings);
  if (!(await worker.owners.isAlive((await readScope(store.db, id)).owner))) {
    const toRun =
      event.type === "reject"
        ? [...graph.nodes.values()]
        : tasksLeft(graph).filter((other) => other !== node || event.type === "retry");
    await checkTeam(dispatch, id, settings, { ...fields, tasks: toRun.map(({ task }) => task) });
  }
  return async (tx) => {
    const project = await projects.load(tx.db, id);
    const { task } = acceptedTask(project.graph, event);
    await reportBack(dispatch, tx, id, project.name);
    const isOurs = await worker.adopt(tx, id);
    await unblockRuns(tx, id);
    await projects.apply(tx, id, { ...event, taskId: task.id });
    return isOurs;
  };
}

/** Cancels a project that has not ended. Tells whether it falls to this process to write its report. */
export async function cancelProject(dispatch: Dispatch, tx: Tx, project: ListedProject): Promise<boolean> {
  const { projects, worker } = dispatch;
  await projects.apply(tx, project.id, { type: "cancel" });
  if (isUnfinished(project)) await reportBack(dispatch, tx, project.id, project.name);
  return isUnfinished(project) && worker.adopt(tx, project.id);
}
