// Projects in the store. A graph is read once and then cached. Each task's row has the project's version at its last
// change, so catching up with another process costs only what that process changed.

import { sql } from "kysely";
import { LRUCache } from "lru-cache";
import { UserError } from "../i18n/messages.ts";
import type { ScopeSettings } from "../sessions/store/scopes.ts";
import { decode, encode } from "../store/json.ts";
import { only, prepared, preparedForRows } from "../store/prepared.ts";
import type { Tables } from "../store/schema.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import type { Deliverable } from "./deliverables.ts";
import { type Dialogue, NO_DIALOGUE } from "./dialogue.ts";
import type {
  PhaseEvent,
  ProjectHeader,
  ProjectPhase,
  ProjectRef,
  ProjectRequest,
  RequestHeader,
} from "./lifecycle.ts";
import { isUnfinished, nextPhase } from "./lifecycle.ts";
import { nameKey } from "./names.ts";
import type { Plan } from "./plan/schema.ts";
import { Graph } from "./scheduler/graph.ts";

/** All of a plan but its tasks. */
export type ProjectFields = { [Key in keyof Plan as Key extends "tasks" ? never : Key]: Plan[Key] };

export interface Project extends ProjectRef {
  phase: ProjectPhase;
  fields: ProjectFields;
  dialogue: Dialogue;
  settings: ScopeSettings;
  graph: Graph;
  version: number;
}

const ROWS_PER_INSERT = 500;
const CACHED_GRAPHS = 50;

const selectChanges = prepared((db, { id, since }: { id: string; since: number }) =>
  db
    .selectFrom("projects")
    .innerJoin("scopes", "scopes.id", "projects.id")
    .leftJoin("tasks", (join) => join.onRef("project_id", "=", "projects.id").on("tasks.version", ">", since))
    .select(["projects.version", "shape", "counters", "phase", "settings", "tasks.id as taskId", "state"])
    .where("projects.id", "=", id)
    .where("request", "is", null),
);
const updateProject = prepared(
  (db, { id, now, ...change }: Partial<Tables["projects"]> & { id: string; now: number }) =>
    db
      .updateTable("projects")
      .set((row) => ({ ...change, updated_at: now, working_since: row.fn.coalesce("working_since", row.val(now)) }))
      .where("id", "=", id),
);
const updateStates = preparedForRows((db, rows: Omit<Tables["tasks"], "position" | "definition">[]) => {
  const { project_id, version } = only(rows);
  const cases = sql.join(
    rows.map(({ id, state }) => sql`when ${id} then ${state}`),
    sql` `,
  );
  return db
    .updateTable("tasks")
    .set({ version, state: sql`case id ${cases} end` })
    .where("project_id", "=", project_id)
    .where(
      "id",
      "in",
      rows.map(({ id }) => id),
    );
});

const rowOf = (db: Db, id: string) => db.selectFrom("projects").where("id", "=", id);
const TIMES = ["created_at as createdAt", "updated_at as updatedAt"] as const;

export class ProjectStore {
  private readonly cache = new LRUCache<string, Project>({ max: CACHED_GRAPHS });

  /** The project is shared and changed in place, so it may be used only until the transaction or read has ended. */
  async load(db: Db, id: string): Promise<Project> {
    const cached = this.cache.get(id);
    const rows = await selectChanges(db, { id, since: cached?.version ?? Number.MAX_SAFE_INTEGER });
    const [head] = rows;
    if (!head) throw new UserError((t) => t.store.prune.gone, "missing");
    const { version, phase, shape } = head;
    if (cached?.version === version) return Object.assign(cached, { phase });
    const [settings, counters] = [decode(head.settings), decode(head.counters)];
    if (cached && cached.version >= shape) {
      for (const { taskId, state } of rows)
        if (taskId && state) cached.graph.set(cached.graph.node(taskId), decode(state));
      cached.graph.counters = counters;
      return Object.assign(cached, { version, phase, settings });
    }
    const row = await rowOf(db, id).select(["name", "fields", "dialogue"]).executeTakeFirstOrThrow();
    const dialogue = row.dialogue ? decode(row.dialogue) : NO_DIALOGUE;
    const stored = await db.selectFrom("tasks").selectAll().where("project_id", "=", id).orderBy("position").execute();
    const tasks = stored.map((row) => ({ task: decode(row.definition), state: decode(row.state) }));
    const graph = new Graph(tasks, counters);
    const project = { id, name: row.name, phase, fields: decode(row.fields), dialogue, settings, graph, version };
    this.cache.set(id, project);
    return project;
  }

  /** Returns a private copy, which stays valid outside a transaction or a read. */
  async loadCopy(store: Store, id: string): Promise<Project> {
    const copyOf = ({ graph, ...project }: Project) => ({
      ...project,
      graph: new Graph(graph.listed, { ...graph.counters }),
    });
    return store.read(async (db) => copyOf(await this.load(db, id)));
  }

  /** If the transaction rolls back, the graph is read afresh. */
  loadToChange(tx: Tx, id: string): Promise<Project> {
    tx.requireScope(id);
    tx.onRollback(() => this.cache.delete(id));
    return this.load(tx.db, id);
  }

  /** Stores a project's first graph, in the row of its request if it had one. */
  async insert(tx: Tx, project: Project, warnings: string[]): Promise<void> {
    const { id, name, phase, fields, dialogue, graph, version } = project;
    const row = {
      ...{ id, name, name_key: nameKey(name), phase, request: null, warnings: encode(warnings) },
      ...{ status: graph.status, version, shape: version, counters: encode(graph.counters), fields: encode(fields) },
      ...{ created_at: tx.now, updated_at: tx.now, working_since: tx.now, dialogue: encode(dialogue) },
    };
    await tx.db
      .insertInto("projects")
      .values(row)
      .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
      .execute();
    await writeTasks(tx, project, [...graph.nodes.keys()]);
    this.cache.set(id, project);
    tx.onRollback(() => this.cache.delete(id));
  }

  /** `changed` and `reshaped` are task ids, and one that the graph no longer has is dropped. Only a reshaping stores `fields` and `dialogue`. */
  async save(tx: Tx, project: Project, changed: string[] = [], reshaped = new Set<string>()): Promise<void> {
    const { id, name, graph, fields, dialogue } = project;
    const phase = nextPhase(project.phase, "change");
    if (!phase) throw new UserError((t) => t.rerun.cancelled(name), "untimely");
    const version = project.version + 1;
    Object.assign(project, { phase, version });
    const reshaping = reshaped.size > 0 && { shape: version, fields: encode(fields), dialogue: encode(dialogue) };
    const row = { version, phase, status: graph.status, counters: encode(graph.counters), ...reshaping };
    await updateProject(tx.db, { id, now: tx.now, ...row });
    await writeTasks(tx, project, [...reshaped]);
    const taskIds = [...new Set(changed)].filter((taskId) => !reshaped.has(taskId));
    const rowFor = (id: string) => ({ project_id: project.id, id, version, state: encode(graph.node(id).state) });
    await updateStates(tx.db, taskIds.map(rowFor));
  }
}

async function writeTasks({ db }: Tx, { id, graph, version }: Project, taskIds: string[]): Promise<void> {
  for (let from = 0; from < taskIds.length; from += ROWS_PER_INSERT) {
    const some = taskIds.slice(from, from + ROWS_PER_INSERT);
    const rows = some
      .flatMap((taskId) => graph.nodes.get(taskId) ?? [])
      .map(({ task, state, position }) => ({
        project_id: id,
        id: task.id,
        position,
        version,
        definition: encode(task),
        state: encode(state),
      }));
    await db.deleteFrom("tasks").where("project_id", "=", id).where("id", "in", some).execute();
    if (rows.length > 0) await db.insertInto("tasks").values(rows).execute();
  }
}

export async function readProgress(db: Db, id: string) {
  const columns = [
    "version",
    "deliverables",
    "round_files",
    "warnings",
    "working_since as workingSince",
    ...TIMES,
  ] as const;
  const { round_files, ...row } = await rowOf(db, id).select(columns).executeTakeFirstOrThrow();
  return {
    ...row,
    deliverables: row.deliverables ? decode(row.deliverables) : undefined,
    roundFiles: round_files ? decode(round_files) : undefined,
    warnings: row.warnings ? decode(row.warnings) : [],
  };
}

/** With `asOfVersion` the list is final, and the report can be written, unless the project has changed since then. */
export async function saveDeliverables(tx: Tx, id: string, deliverables: Deliverable[], asOfVersion?: number) {
  const project = tx.db
    .updateTable("projects")
    .where("id", "=", id)
    .set({ deliverables: encode(deliverables) });
  await (asOfVersion === undefined
    ? project
    : project.set({ working_since: null }).where("version", "=", asOfVersion)
  ).execute();
}

export async function saveRoundFiles(tx: Tx, id: string, files: Deliverable[]): Promise<void> {
  await tx.db
    .updateTable("projects")
    .set({ round_files: encode(files) })
    .where("id", "=", id)
    .execute();
}

export async function saveWarnings(tx: Tx, id: string, warnings: string[]): Promise<void> {
  await tx.db
    .updateTable("projects")
    .set({ warnings: encode(warnings) })
    .where("id", "=", id)
    .execute();
}

/** A request goes by this name until its plan gives it one, and can still be found by it afterwards. */
const REQUEST_NAME = /^request-([\da-f]{8})$/i;

export async function insertRequest({ db, now }: Tx, id: string, request: ProjectRequest): Promise<void> {
  const empty = { status: "active", version: 0, shape: 0, counters: "{}", fields: "{}" } as const;
  const name = `request-${id.slice(0, 8)}`;
  const row = { id, name, name_key: id, phase: "planning", request: encode(request) } as const;
  await db
    .insertInto("projects")
    .values({ ...row, ...empty, created_at: now, updated_at: now })
    .execute();
}

export async function saveRequest({ db, now }: Tx, id: string, request: ProjectRequest): Promise<void> {
  await db
    .updateTable("projects")
    .set({ request: encode(request), updated_at: now })
    .where("id", "=", id)
    .execute();
}

/** Returns false, and changes nothing, if the event does not apply in the phase that the project is in. */
export async function changePhase(tx: Tx, id: string, event: PhaseEvent): Promise<boolean> {
  const header = await projectWithId(tx.db, id);
  const phase = header && nextPhase(header.phase, event);
  if (!phase) return false;
  await tx.db.updateTable("projects").set({ phase }).where("id", "=", id).execute();
  tx.wake();
  return true;
}

const headers = (db: Db) =>
  db
    .selectFrom("projects")
    .select(["id", "name", "phase", "status", "request", "version", ...TIMES])
    .orderBy("created_at")
    .orderBy("id");
const selectHeader = prepared((db, { id }: { id: string }) => headers(db).where("id", "=", id));

const headersOf = (rows: Awaited<ReturnType<typeof selectHeader>>): ProjectHeader[] =>
  rows.map((row) => ({ ...row, request: row.request ? decode(row.request) : undefined }));

/** The projects that have a graph, oldest first. */
export const listProjects = async (db: Db) => headersOf(await headers(db).where("request", "is", null).execute());

/** The requests that have not started and were not cancelled, oldest first. */
export const listRequests = async (db: Db) =>
  headersOf(await headers(db).where("phase", "in", ["planning", "asking", "awaiting-approval", "failed"]).execute());

/** The follow-up to this project that is being planned or awaits approval. There is at most one. */
export const openFollowUpOf = async (db: Db, projectId: string) =>
  (await listRequests(db)).find((header) => header.request?.followsUp?.id === projectId && isUnfinished(header));

export const projectWithId = async (db: Db, id: string) => headersOf(await selectHeader(db, { id })).at(0);

/** Throws unless the id is a request's. */
export async function requestWithId(db: Db, id: string): Promise<RequestHeader> {
  const header = await projectWithId(db, id);
  if (!header?.request) throw new UserError((t) => t.gateway.notUnderReview, "untimely");
  return { ...header, request: header.request };
}

export async function projectNamed(db: Db, name: string): Promise<ProjectHeader | undefined> {
  const [named] = headersOf(await headers(db).where("name_key", "=", nameKey(name)).execute());
  const prefix = REQUEST_NAME.exec(name)?.[1]?.toLowerCase();
  return named || !prefix ? named : headersOf(await headers(db).where("id", "like", `${prefix}%`).execute()).at(0);
}
