// The stored transcript of a session, and the usage that comes with its entries.

import fs from "node:fs";
import path from "node:path";
import { type Generated, sql } from "kysely";
import { type Entry, type Journal, lastExchange } from "../../agent/transcript.ts";
import type { Home } from "../../config/home.ts";
import { asTyped } from "../../input/data.ts";
import { writeCopy } from "../../input/write.ts";
import { argumentsOf, callsOf, textOf } from "../../models/conversation.ts";
import { addUsage, NO_USAGE, type Usage } from "../../models/usage.ts";
import { decode, encode, type Json } from "../../store/json.ts";
import { inserter, only, prepared } from "../../store/prepared.ts";
import type { Db, Store, Tx } from "../../store/store.ts";
import { recordReply } from "../replies.ts";
import { readInbox, removeFromInbox } from "./inbox.ts";
import { type Activity, type Run, updateRun } from "./runs.ts";
import type { Session } from "./sessions.ts";

declare module "../../store/store.ts" {
  interface Tables {
    entries: { session_id: string; position: number; run_id: string; at: number; entry: Json<Entry> };
    calls: {
      id: Generated<number>;
      scope_id: string;
      account: string | null;
      run_id: string;
      model: string;
      input_tokens: number;
      cached_tokens: number;
      output_tokens: number;
      cost_usd: number | null;
    };
  }
}

export interface StoredEntry {
  runId: string;
  at: number;
  entry: Entry;
}

const selectEntries = prepared((db, { sessionId, from }: { sessionId: string; from: number }) =>
  db
    .selectFrom("entries")
    .select(["run_id", "at", "entry"])
    .where("session_id", "=", sessionId)
    .where("position", ">=", from)
    .orderBy("position"),
);
const selectLastPosition = prepared((db, { sessionId }: { sessionId: string }) =>
  db
    .selectFrom("entries")
    .select(({ fn }) => fn.max<number | null>("position").as("last"))
    .where("session_id", "=", sessionId),
);
const [insertLine, insertCall] = [inserter("entries"), inserter("calls")];

export async function readTranscript(db: Db, sessionId: string, from = 0): Promise<StoredEntry[]> {
  const rows = await selectEntries(db, { sessionId, from });
  return rows.map((row) => ({ runId: row.run_id, at: row.at, entry: decode(row.entry) }));
}

async function insertEntry(tx: Tx, run: Run, position: number, entry: Entry): Promise<void> {
  await insertLine(tx.db, { session_id: run.sessionId, position, run_id: run.id, at: tx.now, entry: encode(entry) });
  const isInterim = entry.role === "assistant" && entry.finish === "stop" && callsOf(entry).length > 0;
  if (isInterim && run.reportTo.kind === "chat") await recordReply(tx, run, { text: textOf(entry) });
  if ("usage" in entry && entry.usage && entry.model) await bookCall(tx, run, entry.model, entry.usage);
}

export async function bookCall(tx: Tx, run: Run, model: string, usage: Usage): Promise<void> {
  await insertCall(tx.db, {
    scope_id: run.scopeId,
    account: run.account,
    run_id: run.id,
    model,
    input_tokens: usage.inputTokens,
    cached_tokens: usage.cachedTokens ?? 0,
    output_tokens: usage.outputTokens,
    cost_usd: usage.costUsd,
  });
}

export async function transcriptLength(db: Db, sessionId: string): Promise<number> {
  return (only(await selectLastPosition(db, { sessionId })).last ?? -1) + 1;
}

/** For a run that no turn is holding. */
export async function appendEntries(tx: Tx, run: Run, entries: Entry[]): Promise<void> {
  const length = await transcriptLength(tx.db, run.sessionId);
  for (const [index, entry] of entries.entries()) await insertEntry(tx, run, length + index, entry);
}

/** Copies a transcript, less an answer whose calls are still being run. The copy costs nothing, so it books no usage. */
export async function forkTranscript(tx: Tx, fromId: string, toId: string): Promise<void> {
  const entries = (await readTranscript(tx.db, fromId)).map(({ entry }) => entry);
  const { openCall, since } = lastExchange(entries);
  const rows = tx.db
    .selectFrom("entries")
    .select([sql.val(toId).as("session_id"), "position", "run_id", "at", "entry"])
    .where("session_id", "=", fromId)
    .where("position", "<", entries.length - (openCall ? since.length + 1 : 0));
  await tx.db
    .insertInto("entries")
    .columns(["session_id", "position", "run_id", "at", "entry"])
    .expression(rows)
    .execute();
}

/** Writes a transcript out as JSON Lines. It is only a copy, so a failure must not undo the work that it records. */
export function exportTranscript(home: Home, agentId: string, sessionId: string, lines: StoredEntry[]): void {
  const file = home.transcriptOf(agentId, sessionId);
  const text = lines
    .map(({ runId, at, entry }) => `${JSON.stringify({ at: new Date(at), runId, ...entry })}\n`)
    .join("");
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    writeCopy(file, text);
  } catch {}
}

function activityOf(entries: readonly Entry[]): Activity {
  const answers = entries.filter(({ role }) => role === "assistant").length;
  const { openCall } = lastExchange(entries);
  if (!openCall) return { step: answers + 1 };
  const input = argumentsOf(openCall) ?? {};
  const subject = asTyped(input.path ?? input.command ?? input.url ?? input.query ?? "");
  return { step: answers, tool: { name: openCall.name, subject: subject.slice(0, 200) } };
}

/** Hands the transcript to a run whose claim has committed. Until it loses that claim, nobody else adds to it. */
export async function openJournal(store: Store, run: Run): Promise<Journal> {
  const stored = await readTranscript(store.unqueued, run.sessionId);
  const entries = stored.map(({ entry }) => entry);
  const runStart = stored.findLastIndex(({ runId }) => runId !== run.id) + 1;

  async function commit(work: (tx: Tx, runId: string) => Promise<Entry[]>, options = {}): Promise<void> {
    const write = async (tx: Tx) => {
      const added = await work(tx, run.id);
      if (added.length === 0) return added;
      await updateRun(tx, run, {
        activity: encode(activityOf([...entries.slice(runStart), ...added])),
        cut_offs: 0,
        auto_resumes: 0,
        touched_at: tx.now,
      });
      for (const [index, entry] of added.entries()) await insertEntry(tx, run, entries.length + index, entry);
      return added;
    };
    entries.push(...(await store.transact(write, options)));
  }

  const steersIn = async (db: Db) => (await readInbox(db, run.sessionKey)).filter((letter) => letter.kind === "steer");
  async function receiveSteers(): Promise<void> {
    if ((await steersIn(store.unqueued)).length === 0) return;
    await commit(async (tx) => {
      const steers = await steersIn(tx.db);
      await removeFromInbox(tx, steers);
      return steers.map(({ text }) => ({ role: "user", text }));
    });
  }
  function show(name: string, subject: string): Promise<void> {
    const step = Math.max(1, activityOf(entries.slice(runStart)).step - 1);
    const activity = encode({ step, tool: { name, subject: subject.slice(0, 200) } });
    return store.transact((tx) => updateRun(tx, run, { activity }));
  }
  return {
    entries,
    runStart,
    show,
    commit,
    receiveSteers,
    append: (entry) =>
      commit(async () => [entry], {
        synced: entry.role === "started",
        // What is said to a person is an event too.
        isPrivate: run.reportTo.kind !== "chat",
      }),
  };
}

const TOTALS = [
  sql<number>`sum(input_tokens)`.as("inputTokens"),
  sql<number>`sum(cached_tokens)`.as("cachedTokens"),
  sql<number>`sum(output_tokens)`.as("outputTokens"),
  sql<number | null>`case when count(cost_usd) = count(*) then sum(cost_usd) end`.as("costUsd"),
] as const;

/** The usage of a scope, by what it was booked to. */
export async function usageByAccount(db: Db, scopeId: string, afterCallId = 0): Promise<Map<string | null, Usage>> {
  const rows = await db
    .selectFrom("calls")
    .select(["account", ...TOTALS])
    .where("scope_id", "=", scopeId)
    .where("id", ">", afterCallId)
    .groupBy("account")
    .execute();
  return new Map(rows.map(({ account, ...usage }) => [account, addUsage(NO_USAGE, usage)]));
}

/** What a session's own runs have spent on its present transcript. A forked copy of another's is not among that. */
export async function usageOfSession(db: Db, { key, id, scopeId }: Session): Promise<Usage> {
  const runs = db.selectFrom("runs").select("id").where("session_key", "=", key).where("session_id", "=", id);
  const calls = db.selectFrom("calls").where("scope_id", "=", scopeId).where("run_id", "in", runs);
  return (await calls.select(TOTALS).groupBy("scope_id").execute()).reduce(addUsage, NO_USAGE);
}

export async function lastCallId(db: Db): Promise<number> {
  return (await db.selectFrom("calls").select("id").orderBy("id", "desc").limit(1).executeTakeFirst())?.id ?? 0;
}

export const usageOf = (lines: readonly StoredEntry[]): Usage =>
  lines.flatMap(({ entry }) => ("usage" in entry && entry.usage) || []).reduce(addUsage, NO_USAGE);
