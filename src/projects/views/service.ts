// The read-only queries on projects and requests, for the CLI, the gateway and the MCP server.

import { LRUCache } from "lru-cache";
import type { Deps } from "../../deps.ts";
import { revertedScopeIds } from "../../history/rounds.ts";
import { type Messages, messagesIn, UserError } from "../../i18n/messages.ts";
import { closestMatch } from "../../input/parse.ts";
import { mapYielding, type Page, pageOf } from "../../paging.ts";
import { type ScopeStatus, scopeStatus } from "../../runtime/scope-status.ts";
import { readScope, type ScopeSettings } from "../../sessions/store/scopes.ts";
import { readTranscript, type StoredEntry } from "../../sessions/store/transcripts.ts";
import { eventPage } from "../../store/event-log.ts";
import type { Db } from "../../store/store.ts";
import { numbered } from "../attempts/candidates.ts";
import { attemptsOf } from "../attempts/start.ts";
import { reachedCapsOf } from "../cap.ts";
import { findTask, revisionOf, TASK_ACTIONS } from "../find-task.ts";
import { isUnfinished, type ProjectHeader, type ProjectRef } from "../lifecycle.ts";
import { isAbandoned } from "../planner/requests.ts";
import { isPast, isSettled, type Node } from "../scheduler/graph.ts";
import { reachableFrom } from "../scheduler/reachable.ts";
import { accepts } from "../scheduler/scheduler.ts";
import { listProjects, listRequests, openFollowUpOf, type Project, projectNamed, projectWithId } from "../store.ts";
import { projectBoardOf, projectSummaryOf } from "./board.ts";
import { type OpenCheckpoint, openCheckpointOf } from "./checkpoints.ts";
import type { Snapshot } from "./project-file.ts";
import { type ReportParts, reportPartsOf } from "./report-parts.ts";
import { type RequestView, requestViewOf } from "./request.ts";
import { snapshotOf } from "./snapshot.ts";

async function resolved(db: Db, header: ProjectHeader): Promise<ProjectHeader> {
  const id = header.phase === "merged" && header.request?.followsUp?.id;
  const project = id ? await projectWithId(db, id) : header;
  if (!project) throw new UserError((t) => t.store.prune.gone, "missing");
  return project;
}

export class ProjectViews {
  /** The project list is polled, and the summary of an ended project no longer changes. */
  private readonly endedSummaries = new LRUCache<string, ReturnType<typeof projectSummaryOf>>({ max: 10_000 });

  constructor(private readonly deps: Deps<"config" | "store" | "projectStore">) {}

  /** Finds a project or a request by its name or its id. A follow-up that has started leads to its project. */
  async find(name: string): Promise<ProjectHeader> {
    const { db } = this.deps.store;
    const header = (await projectNamed(db, name)) ?? (await projectWithId(db, name));
    if (header) return resolved(db, header);
    const names = (await listProjects(db)).map((other) => other.name);
    throw new UserError((t) => t.project.unknown(name, closestMatch(name, names)), "missing");
  }

  async findPlanned(name: string): Promise<ProjectHeader> {
    const header = await this.find(name);
    if (header.request) throw new UserError((t) => t.request.noPlan(header.name), "untimely");
    return header;
  }

  header(id: string): Promise<ProjectHeader | undefined> {
    return projectWithId(this.deps.store.db, id);
  }

  /** Returns the projects that have a graph, oldest first. */
  list(): Promise<ProjectHeader[]> {
    return listProjects(this.deps.store.db);
  }

  /** Returns the open requests, oldest first. A request that failed under review is listed until it is discarded. */
  async requests(): Promise<RequestView[]> {
    const { store } = this.deps;
    const isOpen = (header: ProjectHeader) => isUnfinished(header) || header.request?.approval.by === "review";
    const open = (await listRequests(store.db)).filter(isOpen);
    const views = await mapYielding(open, async ({ id }) => {
      const view = await this.get(id);
      return "file" in view || (await isAbandoned(store, view.request)) ? [] : [view];
    });
    return views.flat();
  }

  get(id: string): Promise<Snapshot | RequestView> {
    const { config, store, projectStore } = this.deps;
    return store.read(async (db) => {
      const found = await projectWithId(db, id);
      const header = found && (await resolved(db, found));
      const t = messagesIn(config().language);
      if (header?.request) return requestViewOf(db, store.owners, { ...header, request: header.request }, t);
      return snapshotOf(db, config(), store.owners, await projectStore.load(db, header?.id ?? id));
    });
  }

  snapshot(id: string): Promise<Snapshot> {
    return this.read(id, (project, db) => snapshotOf(db, this.deps.config(), this.deps.store.owners, project));
  }

  async summaries(page: Page) {
    const reverted = await revertedScopeIds(this.deps.store.db);
    return mapYielding(pageOf(await this.list(), page), async (header) => {
      // An undo or a redo changes the outcome, and not the project's version.
      if (reverted.has(header.id)) return projectSummaryOf(await this.snapshot(header.id));
      const key = `${header.id} ${header.version}`;
      const summary = this.endedSummaries.get(key) ?? projectSummaryOf(await this.snapshot(header.id));
      if (!isUnfinished(header) && !summary.isDriven) this.endedSummaries.set(key, summary);
      return summary;
    });
  }

  async status(id: string): Promise<ScopeStatus> {
    const { store } = this.deps;
    // In this order, since a follow-up is let go in the transaction that merges it.
    const [status, header] = [await scopeStatus(store, id), await this.header(id)];
    return header?.phase === "merged" ? scopeStatus(store, (await resolved(store.db, header)).id) : status;
  }

  /** The follow-up that a project has open, or else the project or request itself. */
  async findOpenWork(name: string): Promise<ProjectHeader> {
    const header = await this.find(name);
    return (await this.followUpOf(header.id)) ?? header;
  }

  async followUpOf(id: string): Promise<ProjectHeader | undefined> {
    const { store } = this.deps;
    const header = await openFollowUpOf(store.db, id);
    return header?.request && !(await isAbandoned(store, header.request)) ? header : undefined;
  }

  async board(id: string, t: Messages) {
    const { config, store } = this.deps;
    const board = projectBoardOf(await this.snapshot(id), t);
    const isCapped = board.tasks.some(({ waitingOn }) => waitingOn?.reason === "cap") || board.blockage !== undefined;
    const followUp = board.isDriven ? undefined : await this.followUpOf(id);
    return {
      ...board,
      caps: isCapped ? await reachedCapsOf(store.db, config(), id) : undefined,
      followUp: followUp?.request && { id: followUp.id, request: followUp.request.text },
    };
  }

  /** Of the present round, or of an earlier one as it stood when the next began. */
  async report(id: string, t: Messages, round?: number): Promise<ReportParts> {
    const past = await this.read(id, ({ dialogue }) => dialogue.past);
    if (round === undefined || round === past.length + 1) return reportPartsOf(await this.snapshot(id), t);
    const earlier = past[round - 1];
    if (!earlier) throw new UserError((t) => t.followUps.noRound(past.length + 1), "missing");
    const { undone } = t.projectPage.proof;
    const { parts, isUndone } = earlier;
    return isUndone ? { ...parts, notes: [...new Set([undone, ...parts.notes])] } : parts;
  }

  settings(id: string): Promise<ScopeSettings> {
    return this.read(id, ({ settings }) => settings);
  }

  async isFromMcp(id: string): Promise<boolean> {
    const { db } = this.deps.store;
    const { request } = (await projectWithId(db, id)) ?? {};
    return (request?.options ?? (await readScope(db, id)).settings).isFromMcp === true;
  }

  checkpoints(id: string): Promise<OpenCheckpoint[]> {
    const waits = ({ task, state }: Node) => task.type === "checkpoint" && state.status === "waiting";
    return this.read(id, ({ graph }) =>
      graph.count("waiting") > 0 ? graph.planned.filter(waits).map(openCheckpointOf) : [],
    );
  }

  /** The ids of the tasks that lead to this one, with their items. Those of earlier rounds count only if there are no others. */
  tasksBefore(id: string, typedId: string): Promise<Set<string>> {
    return this.read(id, ({ graph }) => {
      const next = ({ dependencies, items }: Node) => [...dependencies, ...items];
      const all = reachableFrom(findTask(graph, typedId).dependencies, next);
      const present = all.filter((node) => !isPast(node));
      return new Set((present.length > 0 ? present : all).map(({ task }) => task.id));
    });
  }

  /** Finds a task by the id that a person typed. Returns its state, its attempts and the actions that it allows. */
  task(id: string, typedId: string) {
    return this.read(id, async ({ graph }, db) => {
      const node = findTask(graph, typedId);
      const allows = (action: (typeof TASK_ACTIONS)[number]) =>
        action === "rerun" ? isSettled(node.state.status) : accepts(node, action);
      const actions = graph.status === "cancelled" ? [] : TASK_ACTIONS.filter(allows);
      const attempts = numbered(await attemptsOf(db, id, node.task.id));
      return { taskId: node.task.id, state: node.state, revision: revisionOf(node), actions, attempts };
    });
  }

  transcriptOf({ sessionId }: { sessionId: string }, from = 0): Promise<StoredEntry[]> {
    return readTranscript(this.deps.store.db, sessionId, from);
  }

  /** Returns the checkpoint that began to wait with this event, unless its state has changed since. */
  async checkpointAt(db: Db, eventId: number): Promise<(ProjectRef & { taskId: string }) | undefined> {
    const [event] = await eventPage(db, eventId - 1);
    if (event?.id !== eventId || event.type !== "task" || event.news !== "awaits-approval") return undefined;
    const { id, name, graph } = await this.deps.projectStore.load(db, event.scopeId);
    const { taskId } = event;
    const pageAfter = (lastId = 0) => eventPage(db, lastId, id);
    for (let page = await pageAfter(eventId); page.length > 0; page = await pageAfter(page.at(-1)?.id))
      if (page.some((later) => later.type === "task" && later.taskId === taskId)) return undefined;
    return graph.nodes.get(taskId)?.state.status === "waiting" ? { id, name, taskId } : undefined;
  }

  private read<Result>(id: string, use: (project: Project, db: Db) => Promise<Result> | Result): Promise<Result> {
    const { store, projectStore } = this.deps;
    return store.read(async (db) => use(await projectStore.load(db, id), db));
  }
}
