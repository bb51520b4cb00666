// Events as programs get them, each with its project's name.
import { decode } from "../store/json.ts";
import type { Db } from "../store/store.ts";

const PAGE = 100;

export async function eventPage(db: Db, afterId: number, scopeId?: string) {
  const rows = await db
    .selectFrom("events")
    .leftJoin("projects", "projects.id", "events.scope_id")
    .select(["events.id", "at", "event", "scope_id", "name"])
    .where("events.id", ">", afterId)
    .$if(scopeId !== undefined, (query) => query.where("scope_id", "=", scopeId ?? ""))
    .orderBy("events.id")
    .limit(PAGE)
    .execute();
  return rows.map(({ id, at, event, scope_id, name }) => ({
    id,
    at: new Date(at).toISOString(),
    scopeId: scope_id,
    project: name ?? undefined,
    ...decode(event),
  }));
}
