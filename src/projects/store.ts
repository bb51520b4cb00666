// Projects in the store. A graph is read once and then kept, and each task's row has the version of the project that
// last changed it, so catching up with another process costs only what that process changed.
import { UserError } from "../i18n/messages.ts";
import { readScope, type ScopeSettings } from "../sessions/store/scopes.ts";
import { decode, encode, type Json } from "../store/json.ts";
import { prepared } from "../store/prepared.ts";
import type { Db, Tables, Tx } from "../store/store.ts";
import type { Deliverable } from "./deliverables.ts";
import { nameKey } from "./names.ts";
import type { Plan, PlannedTask } from "./plan/schema.ts";
import { type Counters, Graph, type ProjectStatus, type TaskState } from "./scheduler/graph.ts";

/** All of a plan but its tasks. */
export type ProjectFields = { [Key in keyof Plan as Key extends "tasks" ? never : Key]: Plan[Key] };

declare module "../store/store.ts" {
  interface Tables {
    projects: {
      id: string;
      name: string;
      name_key: string;
      status: ProjectStatus;
      version: number;
      /** The version that last added, replaced or dropped a task. A graph that is older has to be read afresh. */
      shape: number;
      tally: Json<Counters>;
      fields: Json<ProjectFields>;
      deliverables: Json<Deliverable[]> | null;
      /** When the present stretch of work began. Files that changed since then are the project's doing. */
      working_since: number | null;
      /** The version whose report has been sent. */
      reported: number | null;
      created_at: number;
      updated_at: number;
    };
    tasks: {
      project_id: string;
      id: string;
      position: number;
      version: number;
      definition: Json<PlannedTask>;
      state: Json<TaskState>;
    };
  }
}

export interface ProjectRef {
  /** Also the id of its scope. */
  id: string;
  name: string;
}

export interface Project extends ProjectRef {
  fields: ProjectFields;
  settings: ScopeSettings;
  graph: Graph;
  version: number;
}

const ROWS_PER_INSERT = 500;
const MAX_KEPT = 50;

const selectVersion = prepared((db, { id }: { id: string }) =>
  db.selectFrom("projects").select(["version", "shape", "tally"]).where("id", "=", id),
);
const selectChanged = prepared((db, { id, since }: { id: string; since: number }) =>
  db.selectFrom("tasks").select(["id", "state"]).where("project_id", "=", id).where("version", ">", since),
);
const changeProject = prepared(
  (db, { id, now, ...change }: Partial<Tables["projects"]> & { id: string; now: number }) =>
    db
      .updateTable("projects")
      .set((row) => ({ ...change, updated_at: now, working_since: row.fn.coalesce("working_since", row.val(now)) }))
      .where("id", "=", id),
);
const changeTask = prepared((db, { project_id, id, ...change }: Omit<Tables["tasks"], "position" | "definition">) =>
  db.updateTable("tasks").set(change).where("project_id", "=", project_id).where("id", "=", id),
);

export class ProjectStore {
  private readonly kept = new Map<string, Project>();

  /** Call it inside a transaction or a read, which also keeps others from moving the graph meanwhile. */
  async load(db: Db, id: string): Promise<Project> {
    const [[head], changed = []] = await this.readNews(db, id);
    if (!head) throw new UserError((t) => t.store.prune.gone, "missing");
    const { version, shape, tally } = head;
    if ((this.kept.get(id)?.version ?? shape) < shape) this.kept.delete(id);
    const kept = this.kept.get(id);
    if (kept) this.keep(kept);
    if (kept?.version === version) return kept;

    const { settings } = await readScope(db, id);
    if (kept) {
      for (const row of changed) kept.graph.set(kept.graph.node(row.id), decode(row.state));
      kept.graph.tally = decode(tally);
      return Object.assign(kept, { version, settings });
    }
    const { name, fields } = await db
      .selectFrom("projects")
      .select(["name", "fields"])
      .where("id", "=", id)
      .executeTakeFirstOrThrow();
    const rows = await db
      .selectFrom("tasks")
      .select(["definition", "state"])
      .where("project_id", "=", id)
      .orderBy("position")
      .execute();
    const graph = new Graph(
      rows.map((row) => ({ task: decode(row.definition), state: decode(row.state) })),
      decode(tally),
    );
    const project = { id, name, fields: decode(fields), settings, graph, version };
    this.keep(project);
    return project;
  }

  /** Side by side, since in a cluster most loads find that another process has moved it. */
  readNews(db: Db, id: string) {
    const known = this.kept.get(id);
    return Promise.all([selectVersion(db, { id }), known && selectChanged(db, { id, since: known.version })]);
  }

  /** Forgets the one that has gone longest unused. */
  private keep(project: Project): void {
    this.kept.delete(project.id);
    this.kept.set(project.id, project);
    const [oldest = ""] = this.kept.keys();
    if (this.kept.size > MAX_KEPT) this.kept.delete(oldest);
  }

  /** For a transaction that will move the graph: if it rolls back, the graph is read afresh. */
  loadToChange(tx: Tx, id: string): Promise<Project> {
    tx.onRollback(() => this.kept.delete(id));
    return this.load(tx.db, id);
  }

  async insert(tx: Tx, project: Project): Promise<void> {
    const { id, name, fields, graph, version } = project;
    const times = { created_at: tx.now, updated_at: tx.now, working_since: tx.now };
    const whole = { status: graph.status, version, shape: version, tally: encode(graph.tally), fields: encode(fields) };
    await tx.db
      .insertInto("projects")
      .values({ id, name, name_key: nameKey(name), ...whole, ...times })
      .execute();
    await writeTasks(tx, project, [...graph.nodes.keys()]);
    this.keep(project);
    tx.onRollback(() => this.kept.delete(id));
  }

  /** `changed` and `reshaped` are ids, and one that the graph no longer has is dropped. */
  async save(tx: Tx, project: Project, changed: string[] = [], reshaped = new Set<string>()): Promise<void> {
    const { id, graph, fields } = project;
    const version = ++project.version;
    const reshaping = reshaped.size > 0 && { shape: version, fields: encode(fields) };
    await changeProject(tx.db, {
      id,
      now: tx.now,
      version,
      status: graph.status,
      tally: encode(graph.tally),
      ...reshaping,
    });
    await writeTasks(tx, project, [...reshaped]);
    for (const taskId of new Set(changed)) {
      if (reshaped.has(taskId)) continue;
      await changeTask(tx.db, { project_id: id, id: taskId, version, state: encode(graph.node(taskId).state) });
    }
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
  const row = await db
    .selectFrom("projects")
    .select(["version", "deliverables", "working_since", "created_at", "updated_at"])
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
  return {
    version: row.version,
    deliverables: row.deliverables ? decode(row.deliverables) : undefined,
    workingSince: row.working_since,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  };
}

/** Ends a stretch of work, unless the project has moved on since `version`. */
export async function saveDeliverables(
  tx: Tx,
  id: string,
  version: number,
  deliverables: Deliverable[],
): Promise<void> {
  await tx.db
    .updateTable("projects")
    .set({ deliverables: encode(deliverables), working_since: null })
    .where("id", "=", id)
    .where("version", "=", version)
    .execute();
}

/** Gives false if this version has been reported already. */
export async function markReported(tx: Tx, id: string, version: number): Promise<boolean> {
  const changed = await tx.db
    .updateTable("projects")
    .set({ reported: version })
    .where("id", "=", id)
    .where((row) => row.or([row("reported", "is", null), row("reported", "<", version)]))
    .returning("id")
    .executeTakeFirst();
  return changed !== undefined;
}

const listed = (db: Db) =>
  db
    .selectFrom("projects")
    .innerJoin("scopes", "scopes.id", "projects.id")
    .select(["projects.id", "name", "status", "owner", "paused", "updated_at"]);

export type ListedProject = Awaited<ReturnType<typeof listProjects>>[number];

export const listProjects = (db: Db) => listed(db).orderBy("created_at").execute();

export const projectNamed = (db: Db, name: string) =>
  listed(db).where("name_key", "=", nameKey(name)).executeTakeFirst();

export const projectWithId = (db: Db, id: string) => listed(db).where("projects.id", "=", id).executeTakeFirst();

export const projectExists = async (db: Db, id: string): Promise<boolean> =>
  (await db.selectFrom("projects").select("id").where("id", "=", id).executeTakeFirst()) !== undefined;
