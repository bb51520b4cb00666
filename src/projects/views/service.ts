// All that a front can read of projects and requests.
import { LRUCache } from "lru-cache";
import type { Deps } from "../../deps.ts";
import { messagesIn, UserError } from "../../i18n/messages.ts";
import { closestMatch } from "../../input/parse.ts";
import type { Page } from "../../paging.ts";
import { mapYielding, pageOf } from "../../paging.ts";
import type { ScopeStatus } from "../../runtime/scope-status.ts";
import { scopeStatus } from "../../runtime/scope-status.ts";
import type { ScopeSettings } from "../../sessions/store/scopes.ts";
import type { StoredEntry } from "../../sessions/store/transcripts.ts";
import { readTranscript } from "../../sessions/store/transcripts.ts";
import { eventPage } from "../../store/event-log.ts";
import type { Db } from "../../store/store.ts";
import { attemptsOf } from "../attempts/start.ts";
import { findTask, TASK_ACTIONS } from "../find-task.ts";
import type { ProjectHeader, ProjectRef } from "../lifecycle.ts";
import { isUnfinished } from "../lifecycle.ts";
import { isAbandoned } from "../planner/requests.ts";
import { isSettled } from "../scheduler/graph.ts";
import { accepts } from "../scheduler/scheduler.ts";
import type { Project } from "../store.ts";
import { listProjects, listRequests, projectNamed, projectWithId } from "../store.ts";
import { projectBoardOf, projectSummaryOf } from "./board.ts";
import type { Snapshot } from "./project-file.ts";
import { snapshotOf } from "./project-file.ts";
import type { RequestView } from "./request.ts";
import { requestViewOf } from "./request.ts";

export class ProjectViews {
  /** The list is asked for often, and most of it no longer changes. */
  private readonly endedSummaries = new LRUCache<string, ReturnType<typeof projectSummaryOf>>({ max: 10_000 });

  constructor(private readonly deps: Deps<"config" | "store" | "projectStore">) {}

  /** A project or a request, by its name or its id. */
  async find(name: string): Promise<ProjectHeader> {
    const { db } = this.deps.store;
    const header = (await projectNamed(db, name)) ?? (await projectWithId(db, name));
    if (header) return header;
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

  /** The projects that have a graph, oldest first. */
  list(): Promise<ProjectHeader[]> {
    return listProjects(this.deps.store.db);
  }

  /** The requests that are still open, oldest first. One that has failed under review stays until it is discarded. */
  async requests(): Promise<RequestView[]> {
    const { store } = this.deps;
    const open = (await listRequests(store.db)).filter(
      (header) => isUnfinished(header) || header.request?.approval.by === "review",
    );
    const views = await mapYielding(open, async ({ id }) => {
      const view = await this.get(id);
      return "file" in view || (await isAbandoned(store, view.request)) ? [] : [view];
    });
    return views.flat();
  }

  get(id: string): Promise<Snapshot | RequestView> {
    const { config, store, projectStore } = this.deps;
    return store.read(async (db) => {
      const header = await projectWithId(db, id);
      if (header?.request)
        return requestViewOf(db, store.owners, header, header.request, messagesIn(config().language));
      return snapshotOf(db, config(), store.owners, await projectStore.load(db, id));
    });
  }

  snapshot(id: string): Promise<Snapshot> {
    return this.read(id, (project, db) => snapshotOf(db, this.deps.config(), this.deps.store.owners, project));
  }

  async summaries(page: Page) {
    return mapYielding(pageOf(await this.list(), page), async (header) => {
      const key = `${header.id} ${header.version}`;
      const summary = this.endedSummaries.get(key) ?? projectSummaryOf(await this.snapshot(header.id));
      if (!isUnfinished(header) && !summary.isDriven) this.endedSummaries.set(key, summary);
      return summary;
    });
  }

  status(id: string): Promise<ScopeStatus> {
    return scopeStatus(this.deps.store, id);
  }

  async board(id: string) {
    return projectBoardOf(await this.snapshot(id), await attemptsOf(this.deps.store.db, id));
  }

  settings(id: string): Promise<ScopeSettings> {
    return this.read(id, ({ settings }) => settings);
  }

  /** A task as a person names it, with its attempts and what can be done to it. */
  task(id: string, typedId: string) {
    return this.read(id, async ({ graph }, db) => {
      const node = findTask(graph, typedId);
      const allows = (action: (typeof TASK_ACTIONS)[number]) =>
        action === "rerun" ? isSettled(node.state.status) : accepts(node, action);
      const actions = graph.status === "cancelled" ? [] : TASK_ACTIONS.filter(allows);
      return { taskId: node.task.id, state: node.state, actions, attempts: await attemptsOf(db, id, node.task.id) };
    });
  }

  transcriptOf({ sessionId }: { sessionId: string }, from = 0): Promise<StoredEntry[]> {
    return readTranscript(this.deps.store.db, sessionId, from);
  }

  /** The checkpoint that began to wait with this event, unless it has moved on since. */
  async checkpointAt(db: Db, eventId: number): Promise<(ProjectRef & { taskId: string }) | undefined> {
    const [event] = await eventPage(db, eventId - 1);
    if (event?.id !== eventId || event.type !== "task" || event.news !== "awaits-approval") return undefined;
    const { id, name, graph } = await this.deps.projectStore.load(db, event.scopeId);
    const { taskId } = event;
    for (
      let page = await eventPage(db, eventId, id);
      page.length > 0;
      page = await eventPage(db, page.at(-1)?.id ?? 0, id)
    )
      if (page.some((later) => later.type === "task" && later.taskId === taskId)) return undefined;
    return graph.nodes.get(taskId)?.state.status === "waiting" ? { id, name, taskId } : undefined;
  }

  private read<Result>(id: string, use: (project: Project, db: Db) => Promise<Result> | Result): Promise<Result> {
    const { store, projectStore } = this.deps;
    return store.read(async (db) => use(await projectStore.load(db, id), db));
  }
}
