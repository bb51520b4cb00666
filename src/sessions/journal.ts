// The stored transcript of a session, and the usage that comes with its entries.
import { type Generated, sql } from "kysely";
import { type Entry, type Journal, lastExchange } from "../agent/transcript.ts";
import { argumentsOf } from "../models/conversation.ts";
import type { Usage } from "../models/usage.ts";
import { decode, encode, type Json } from "../store/json.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import { type Activity, type Run, updateRun } from "./runs.ts";
import { takeInbox } from "./sessions.ts";

declare module "../store/store.ts" {
  interface Tables {
    entries: { session_key: string; position: number; run_id: string; at: number; entry: Json<Entry> };
    calls: {
      id: Generated<number>;
      scope_id: string;
      account: string | null;
      run_id: string;
      model: string;
      input_tokens: number;
      output_tokens: number;
      cost_usd: number | null;
    };
  }
}

export async function readTranscript(
  db: Db,
  sessionKey: string,
  from = 0,
): Promise<{ runId: string; at: number; entry: Entry }[]> {
  const rows = await db
    .selectFrom("entries")
    .selectAll()
    .where("session_key", "=", sessionKey)
    .where("position", ">=", from)
    .orderBy("position")
    .execute();
  return rows.map((row) => ({ runId: row.run_id, at: row.at, entry: decode(row.entry) }));
}

async function insertEntry(tx: Tx, run: Run, position: number, entry: Entry): Promise<void> {
  await tx.db
    .insertInto("entries")
    .values({ session_key: run.sessionKey, position, run_id: run.id, at: tx.now, entry: encode(entry) })
    .execute();
  if (!("usage" in entry && entry.usage && entry.model)) return;
  const { inputTokens, outputTokens, costUsd } = entry.usage;
  const booking = { scope_id: run.scopeId, account: run.account, run_id: run.id, model: entry.model };
  await tx.db
    .insertInto("calls")
    .values({ ...booking, input_tokens: inputTokens, output_tokens: outputTokens, cost_usd: costUsd })
    .execute();
}

function activityOf(entries: readonly Entry[]): Activity {
  const answers = entries.filter(({ role }) => role === "assistant").length;
  const { openCall } = lastExchange(entries);
  if (!openCall) return { step: answers + 1 };
  const input = argumentsOf(openCall) ?? {};
  const subject = String(input.path ?? input.command ?? input.url ?? input.query ?? "");
  return { step: answers, tool: { name: openCall.name, subject: subject.slice(0, 200) } };
}

/** Moves the session's inbox into its transcript, and hands the transcript to the run that has just been claimed. */
export async function openJournal(tx: Tx, store: Store, run: Run): Promise<Journal> {
  const stored = await readTranscript(tx.db, run.sessionKey);
  const entries = stored.map(({ entry }) => entry);
  const runStart = stored.findLastIndex(({ runId }) => runId !== run.id) + 1;
  for (const { text } of await takeInbox(tx, run.sessionKey)) {
    const entry: Entry = { role: "user", text };
    await insertEntry(tx, run, entries.push(entry) - 1, entry);
  }

  async function append(entry: Entry): Promise<void> {
    const activity = encode(activityOf([...entries.slice(runStart), entry]));
    const write = async (tx: Tx) => {
      await updateRun(tx, run, { activity, cut_offs: 0, touched_at: tx.now });
      await insertEntry(tx, run, entries.length, entry);
    };
    await store.transact(write, { synced: entry.role === "started" });
    entries.push(entry);
  }
  return { entries, runStart, append };
}

/** The usage of a scope, by what it was booked to. */
export async function usageByAccount(db: Db, scopeId: string): Promise<Map<string | null, Usage>> {
  const rows = await db
    .selectFrom("calls")
    .select([
      "account",
      sql<number>`sum(input_tokens)`.as("inputTokens"),
      sql<number>`sum(output_tokens)`.as("outputTokens"),
      sql<number | null>`case when count(cost_usd) = count(*) then sum(cost_usd) end`.as("costUsd"),
    ])
    .where("scope_id", "=", scopeId)
    .groupBy("account")
    .execute();
  return new Map(rows.map(({ account, ...usage }) => [account, usage]));
}
