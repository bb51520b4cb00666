// The deletions of pruning, each in an order that the foreign keys allow.
import fs from "node:fs";
import type { Home } from "../config/home.ts";
import { encode } from "../store/json.ts";
import type { Db, Tx } from "../store/store.ts";

const PRUNED = encode({ isPruned: true } as const);
const ROWS_AT_ONCE = 2000;

export interface Transcript {
  id: string;
  agentId: string;
}

type EndedTranscript = Transcript & { key: string; scopeId: string; endedAt: number };

/** After this step a scope is gone for everyone, so the rest can take many. A job's run keeps its outcome. */
export async function markScopesPruned({ db }: Tx, ids: string[]): Promise<void> {
  await db.deleteFrom("tasks").where("project_id", "in", ids).execute();
  await db.deleteFrom("projects").where("id", "in", ids).execute();
  await db.updateTable("job_runs").set({ scope_id: null, session_key: null }).where("scope_id", "in", ids).execute();
  await db.updateTable("sessions").set({ archive_at: 0 }).where("scope_id", "in", ids).execute();
  await db.updateTable("scopes").set({ settings: PRUNED }).where("id", "in", ids).execute();
}

export const prunedScopeIds = async (db: Db): Promise<string[]> =>
  (await db.selectFrom("scopes").select("id").where("settings", "=", PRUNED).execute()).map(({ id }) => id);

export const sessionKeysIn = async (db: Db, scopeIds: string[]): Promise<string[]> =>
  (await db.selectFrom("sessions").select("key").where("scope_id", "in", scopeIds).execute()).map(({ key }) => key);

/** The sessions' current transcripts, and those that `/new` has left behind. */
export function transcriptsOf(db: Db, keys: string[]): Promise<Transcript[]> {
  const sessions = db.selectFrom("sessions").where("key", "in", keys);
  return sessions
    .select(["id", "agent_id as agentId"])
    .union(sessions.innerJoin("runs", "session_key", "key").select(["session_id as id", "agent_id as agentId"]))
    .execute();
}

/** Call this before the transcripts' rows are deleted: after a crash, nothing else would lead to their files. */
export function removeFiles(home: Home, transcripts: Transcript[]): void {
  for (const { id, agentId } of transcripts)
    for (const file of [home.transcriptOf(agentId, id), home.fullTextsOf(id)])
      fs.rmSync(file, { recursive: true, force: true });
}

export async function removeSessions({ db }: Tx, keys: string[]): Promise<void> {
  const ids = (await transcriptsOf(db, keys)).map(({ id }) => id);
  if (ids.length === 0) return;
  await db.deleteFrom("entries").where("session_id", "in", ids).execute();
  for (const table of ["inbox", "bindings", "runs"] as const)
    await db.deleteFrom(table).where("session_key", "in", keys).execute();
  for (const column of ["from_key", "to_key"] as const)
    await db.deleteFrom("sends").where(column, "in", keys).execute();
  await db.deleteFrom("sessions").where("key", "in", keys).execute();
}

/** For sessions whose scope stays. Its caps are unaffected, since they count from `budgets` and not from `calls`. */
export async function removeCallsOf({ db }: Tx, sessions: { key: string; scopeId: string }[]): Promise<void> {
  const [keys, scopeIds] = [sessions.map(({ key }) => key), sessions.map(({ scopeId }) => scopeId)];
  const runs = db.selectFrom("runs").select("id").where("session_key", "in", keys);
  await db.deleteFrom("calls").where("scope_id", "in", scopeIds).where("run_id", "in", runs).execute();
}

/** A chat's events repeat what was said in it. */
export async function removeTranscript({ db }: Tx, { id, key, scopeId, endedAt }: EndedTranscript): Promise<void> {
  const runs = db.selectFrom("runs").select("id").where("session_key", "=", key).where("session_id", "=", id);
  await db.deleteFrom("calls").where("scope_id", "=", scopeId).where("run_id", "in", runs).execute();
  await db.deleteFrom("runs").where("id", "in", runs).execute();
  await db.deleteFrom("entries").where("session_id", "=", id).execute();
  await db.deleteFrom("events").where("scope_id", "=", scopeId).where("at", "<=", endedAt).execute();
}

/** Each message has a budget of its own, which nothing leads to once its chat and its projects have moved on. Returns whether all are gone. */
export async function removeOrphanedBudgets({ db }: Tx, neededIds: Set<string | undefined>): Promise<boolean> {
  const unowned = db.selectFrom("budgets").select("id").where("id", "not in", db.selectFrom("scopes").select("id"));
  const ids = (await unowned.execute()).flatMap(({ id }) => (neededIds.has(id) ? [] : id)).slice(0, ROWS_AT_ONCE);
  if (ids.length === 0) return true;
  await db.deleteFrom("reservations").where("budget_id", "in", ids).execute();
  await db.deleteFrom("budgets").where("id", "in", ids).execute();
  return ids.length < ROWS_AT_ONCE;
}

/** One step for pruned scopes that have no sessions left. Returns whether they are gone. */
export async function removeScopeRows({ db }: Tx, ids: string[]): Promise<boolean> {
  for (const table of ["calls", "events"] as const) {
    const some = db.selectFrom(table).select("id").where("scope_id", "in", ids).limit(ROWS_AT_ONCE);
    const removed = await db.deleteFrom(table).where("id", "in", some).returning("id").execute();
    if (removed.length === ROWS_AT_ONCE) return false;
  }
  await db.deleteFrom("reservations").where("budget_id", "in", ids).execute();
  await db.deleteFrom("budgets").where("id", "in", ids).execute();
  for (const table of ["rounds", "pages"] as const) await db.deleteFrom(table).where("scope_id", "in", ids).execute();
  await db.deleteFrom("scopes").where("id", "in", ids).execute();
  return true;
}
