// One row for each model call, from which usage is reported. Caps are counted apart, in `budgets`.

import { sql } from "kysely";
import type { Usage } from "../../models/usage.ts";
import { addUsage, NO_USAGE } from "../../models/usage.ts";
import { inserter, prepared } from "../../store/prepared.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { Run } from "./runs.ts";
import type { Session } from "./sessions.ts";

const insertCall = inserter("calls");

/** The run that a call is booked to. */
export type Payer = Pick<Run, "id" | "scopeId" | "taskId">;

/** For a call that is booked to a scope, and to none of its runs. */
export const scopeAsPayer = (scopeId: string): Payer => ({ id: "", scopeId, taskId: null });

export async function recordCall(tx: Tx, run: Payer, model: string, usage: Usage): Promise<void> {
  await insertCall(tx.db, {
    scope_id: run.scopeId,
    task_id: run.taskId,
    run_id: run.id,
    model,
    input_tokens: usage.inputTokens,
    cached_tokens: usage.cachedTokens ?? 0,
    output_tokens: usage.outputTokens,
    cost_usd: usage.costUsd,
  });
}

const TOTALS = [
  sql<number>`sum(input_tokens)`.as("inputTokens"),
  sql<number>`sum(cached_tokens)`.as("cachedTokens"),
  sql<number>`sum(output_tokens)`.as("outputTokens"),
  sql<number | null>`case when count(cost_usd) = count(*) then sum(cost_usd) end`.as("costUsd"),
] as const;

const selectByTask = prepared((db, { scopeId, afterCallId }: { scopeId: string; afterCallId: number }) =>
  db
    .selectFrom("calls")
    .select(["task_id", ...TOTALS])
    .where("scope_id", "=", scopeId)
    .where("id", ">", afterCallId)
    .groupBy("task_id"),
);

/** What is booked to no task, such as planning, is under `null`. */
export async function usageByTask(db: Db, scopeId: string, afterCallId = 0): Promise<Map<string | null, Usage>> {
  const rows = await selectByTask(db, { scopeId, afterCallId });
  return new Map(rows.map(({ task_id, ...usage }) => [task_id, addUsage(NO_USAGE, usage)]));
}

export const usageOfScope = async (db: Db, scopeId: string, afterCallId = 0): Promise<Usage> =>
  [...(await usageByTask(db, scopeId, afterCallId)).values()].reduce(addUsage, NO_USAGE);

/** What a scope has spent up to a call, and after it. */
export async function usageAround(db: Db, scopeId: string, callId: number, afterCallId = 0): Promise<[Usage, Usage]> {
  const calls = db.selectFrom("calls").where("scope_id", "=", scopeId).where("id", ">", afterCallId);
  const before = await calls.where("id", "<=", callId).select(TOTALS).groupBy("scope_id").execute();
  return [before.reduce(addUsage, NO_USAGE), await usageOfScope(db, scopeId, callId)];
}

/** What a session's own runs have spent on its present transcript. */
export async function usageOfSession(db: Db, { key, id, scopeId }: Session): Promise<Usage> {
  const runs = db.selectFrom("runs").select("id").where("session_key", "=", key).where("session_id", "=", id);
  const calls = db.selectFrom("calls").where("scope_id", "=", scopeId).where("run_id", "in", runs);
  return (await calls.select(TOTALS).groupBy("scope_id").execute()).reduce(addUsage, NO_USAGE);
}

/** In one scope, or in the whole home. */
export async function lastCallId(db: Db, scopeId?: string): Promise<number> {
  const calls = db.selectFrom("calls").$if(scopeId !== undefined, (all) => all.where("scope_id", "=", scopeId ?? ""));
  return (await calls.select("id").orderBy("id", "desc").limit(1).executeTakeFirst())?.id ?? 0;
}

export async function rebookCalls(tx: Tx, fromScopeId: string, toScopeId: string): Promise<void> {
  await tx.db.updateTable("calls").set({ scope_id: toScopeId }).where("scope_id", "=", fromScopeId).execute();
}
