// Migration 7: requests become rows of `projects`, and the keys inside two JSON columns get their present names.
// Like every migration it is frozen, so it names no type or function of today's code.

import { sql } from "kysely";
import type { Db } from "./store.ts";

const ROWS_AT_ONCE = 500;
const RUN_KINDS: Record<string, string> = { requester: "subagent", sender: "send" };

async function rewrite(db: Db, table: string, column: string, convert: (json: string) => unknown): Promise<void> {
  const [from, field] = [sql.table(table), sql.ref(column)];
  for (let after = 0; ; ) {
    const { rows } = await sql<{ position: number; json: string }>`select position, ${field} as json from ${from}
      where position > ${after} order by position limit ${ROWS_AT_ONCE}`.execute(db);
    if (rows.length === 0) return;
    for (const { position, json } of rows) {
      const next = JSON.stringify(convert(json));
      if (next !== json) await sql`update ${from} set ${field} = ${next} where position = ${position}`.execute(db);
      after = position;
    }
  }
}

type RequestRow = Record<"id" | "kind" | "state", string> &
  Record<"outcome" | "owner" | "review" | "event", string | null> & { paused: number; at: number };

/** The phase that the old code inferred from the planner's run, the scope's owner and the last event. */
function phaseOf({ state, outcome, owner, paused, review, event }: RequestRow): string {
  if (event) return JSON.parse(event).type === "unplanned" ? "failed" : "cancelled";
  if (JSON.parse(outcome ?? "{}").status === "killed") return "cancelled";
  if (state !== "ended" || owner !== null || paused) return "planning";
  return review ? "awaiting-approval" : "cancelled";
}

async function storeRequests(db: Db): Promise<void> {
  const { rows } = await sql<RequestRow>`
    select scopes.id, kind, state, outcome, owner, paused, reviews.scope_id as review,
      coalesce(reviews.created_at, started_at, touched_at) as at,
      (select event from events where events.scope_id = scopes.id
        and (event like '{"type":"unplanned"%' or event like '{"type":"project"%') order by id limit 1) as event
    from runs join scopes on scopes.id = runs.scope_id left join reviews on reviews.scope_id = scopes.id
    where kind like '{"kind":"plan"%' and settings not like '{"isPruned"%'
      and scopes.id not in (select id from projects)`.execute(db);
  for (const row of rows) {
    const { text, options, isApproved, askedBy = "" } = JSON.parse(row.kind).about;
    const approval = row.review ? { by: "review" } : isApproved ? { by: "nobody" } : { by: "terminal", askedBy };
    const request = JSON.stringify({ text, options, approval, error: JSON.parse(row.event ?? "{}").text });
    const name = `request-${row.id.slice(0, 8)}`;
    await sql`insert into projects (id, name, name_key, phase, request, status, version, shape, counters, fields, created_at, updated_at)
      values (${row.id}, ${name}, ${row.id}, ${phaseOf(row)}, ${request}, 'active', 0, 0, '{}', '{}', ${row.at}, ${row.at})`.execute(
      db,
    );
  }
  await sql`drop table reviews`.execute(db);
}

export async function migrateJsonColumns(db: Db): Promise<void> {
  await storeRequests(db);
  await rewrite(db, "runs", "kind", (json) => {
    const { kind, about } = JSON.parse(json);
    return { type: RUN_KINDS[kind] ?? kind, ...(kind !== "plan" && about) };
  });
  await rewrite(db, "sessions", "settings", (json) => {
    const { form, narrowing, place, duty, chat, ...kept } = JSON.parse(json);
    const renamed = { forcedTool: form, toolRestrictions: narrowing, environment: place, attempt: duty };
    return { ...kept, ...renamed, chat: chat && { ...chat, place: undefined, address: chat.place } };
  });
}
