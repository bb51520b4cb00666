import { sql } from "kysely";
import type { Db } from "../store/store.ts";
import { liveReferences } from "./references.ts";

const rowCount = sql<number>`count(*)`.as("count");

/** Projects, ended cron sessions, and requests that never became a project. Projects come first. */
export async function prunableScopes(db: Db, before: number, among?: string[]) {
  const references = await liveReferences(db);
  const now = Date.now();
  const rows = await db
    .selectFrom("scopes")
    .leftJoin("projects", (join) => join.onRef("projects.id", "=", "scopes.id").on("request", "is", null))
    .select(({ selectFrom }) => [
      "scopes.id",
      "projects.name",
      selectFrom("tasks").select(rowCount).whereRef("project_id", "=", "scopes.id").as("tasks"),
      selectFrom("sessions").select(rowCount).whereRef("scope_id", "=", "scopes.id").as("sessions"),
    ])
    .where(({ eb, and, or, not, exists, selectFrom }) => {
      const sessions = selectFrom("sessions").select("key").whereRef("scope_id", "=", "scopes.id");
      const listed = sessions.where((row) => row.or([row("archive_at", "is", null), row("archive_at", ">", now)]));
      const runs = selectFrom("runs").select("runs.id").whereRef("scope_id", "=", "scopes.id");
      return and([
        or([
          and([eb("status", "in", ["completed", "cancelled"]), eb("updated_at", "<=", before)]),
          and([eb("projects.id", "is", null), exists(sessions), not(exists(listed))]),
        ]),
        not(exists(runs.where("touched_at", ">", before))),
      ]);
    })
    .$if(among !== undefined, (query) => query.where("scopes.id", "in", among ?? []))
    .orderBy("projects.created_at")
    .execute();

  const leaving = new Set(rows.map(({ id }) => id).filter((id) => !references.scopeIds.has(id)));
  const scopeIds = new Map<string, string>();
  const keepScopeOf = async (key: string) => {
    const session = db.selectFrom("sessions").select("scope_id").where("key", "=", key);
    if (!scopeIds.has(key)) scopeIds.set(key, (await session.executeTakeFirst())?.scope_id ?? "");
    leaving.delete(scopeIds.get(key) ?? "");
  };
  for (const key of references.sessionKeys) await keepScopeOf(key);
  // A scope that has to stay has dependencies of its own.
  for (let count = -1; count !== leaving.size; ) {
    count = leaving.size;
    for (const { by, sessionKey, budgetId = "" } of references.dependencies) {
      if (leaving.has(by)) continue;
      leaving.delete(budgetId);
      if (sessionKey) await keepScopeOf(sessionKey);
    }
  }
  return rows.filter(({ id }) => leaving.has(id)).sort((a, b) => Number(a.name === null) - Number(b.name === null));
}

/** The sessions outside projects. Those of a project are its record, and go only with it. */
const inChats = (db: Db) =>
  db.selectFrom("sessions").where("sessions.scope_id", "not in", db.selectFrom("projects").select("id"));

/** Archived sub-agents. Each comes before its parent. */
export async function prunableSessions(db: Db, before: number, among?: string[]) {
  const references = await liveReferences(db);
  const rows = await inChats(db)
    .select(({ selectFrom }) => [
      "key",
      "scope_id as scopeId",
      "parent_key as parentKey",
      "archive_at as archiveAt",
      selectFrom("runs")
        .select(({ fn }) => fn.max("touched_at").as("at"))
        .whereRef("session_key", "=", "sessions.key")
        .as("touchedAt"),
      selectFrom("inbox").select(rowCount).whereRef("session_key", "=", "sessions.key").as("unread"),
    ])
    .where("depth", ">", 0)
    .$if(among !== undefined, (query) =>
      query.where((row) => row.or([row("key", "in", among ?? []), row("parent_key", "in", among ?? [])])),
    )
    .orderBy("depth", "desc")
    .execute();

  const kept = new Set([
    ...references.sessionKeys,
    ...references.dependencies.map(({ sessionKey }) => sessionKey),
    null,
  ]);
  return rows.filter(({ key, scopeId, parentKey, archiveAt, touchedAt, unread }) => {
    const isOver = archiveAt !== null && archiveAt <= Date.now() && (touchedAt ?? archiveAt) <= before && !unread;
    const isPrunable = isOver && !kept.has(key) && !references.scopeIds.has(scopeId) && (among?.includes(key) ?? true);
    if (!isPrunable) kept.add(parentKey);
    return isPrunable;
  });
}

/** The transcripts that `/new` has left behind. */
export async function prunableTranscripts(db: Db, before: number, among?: string[]) {
  const { scopeIds } = await liveReferences(db);
  const rows = await inChats(db)
    .innerJoin("runs", "runs.session_key", "sessions.key")
    .select(({ fn }) => [
      "runs.session_id as id",
      "sessions.key",
      "sessions.agent_id as agentId",
      "sessions.scope_id as scopeId",
      fn.max("touched_at").as("endedAt"),
    ])
    .where("sessions.depth", "=", 0)
    .whereRef("runs.session_id", "!=", "sessions.id")
    .$if(among !== undefined, (query) => query.where("runs.session_id", "in", among ?? []))
    .groupBy(["runs.session_id", "sessions.key", "sessions.agent_id", "sessions.scope_id"])
    .execute();
  return rows.filter(({ scopeId, endedAt }) => endedAt <= before && !scopeIds.has(scopeId));
}
