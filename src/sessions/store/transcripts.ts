// The stored transcript of a session.

import { sql } from "kysely";
import type { Entry } from "../../agent/transcript.ts";
import { lastExchange } from "../../agent/transcript.ts";
import { decode, encode } from "../../store/json.ts";
import { inserter, only, prepared } from "../../store/prepared.ts";
import type { Tables } from "../../store/schema.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { Run } from "./runs.ts";
import { recordCall } from "./usage.ts";

export interface StoredEntry {
  runId: string;
  at: number;
  entry: Entry;
}

const entriesOf = (db: Db, sessionId: string) => db.selectFrom("entries").where("session_id", "=", sessionId);
const rowsOf = (db: Db, sessionId: string) =>
  entriesOf(db, sessionId).select(["run_id", "at", "entry"]).orderBy("position");

const selectFrom = prepared((db, { sessionId, from }: { sessionId: string; from: number }) =>
  rowsOf(db, sessionId).where("position", ">=", from),
);
const selectRunTail = prepared((db, { sessionId, runId }: { sessionId: string; runId: string }) => {
  const before = entriesOf(db, sessionId).select("position").where("run_id", "!=", runId).orderBy("position", "desc");
  return rowsOf(db, sessionId).where("position", ">=", sql<number>`coalesce(${before.limit(sql.lit(1))}, 0)`);
});
const selectLastPosition = prepared((db, { sessionId }: { sessionId: string }) =>
  entriesOf(db, sessionId).select(({ fn }) => fn.max<number | null>("position").as("last")),
);
const insertRow = inserter("entries");

const storedEntryOf = (row: Pick<Tables["entries"], "run_id" | "at" | "entry">): StoredEntry => ({
  runId: row.run_id,
  at: row.at,
  entry: decode(row.entry),
});

export const readTranscript = async (db: Db, sessionId: string, from = 0): Promise<StoredEntry[]> =>
  (await selectFrom(db, { sessionId, from })).map(storedEntryOf);

export const readEntries = async (db: Db, sessionId: string): Promise<Entry[]> =>
  (await readTranscript(db, sessionId)).map(({ entry }) => entry);

/** The entries of a session's latest run, after the one entry that comes before them, if any does. */
export const readRunTail = async (db: Db, { sessionId, id: runId }: Run): Promise<StoredEntry[]> =>
  (await selectRunTail(db, { sessionId, runId })).map(storedEntryOf);

export async function insertEntry(tx: Tx, run: Run, position: number, entry: Entry): Promise<StoredEntry> {
  await insertRow(tx.db, { session_id: run.sessionId, position, run_id: run.id, at: tx.now, entry: encode(entry) });
  if ("usage" in entry && entry.usage && entry.model) await recordCall(tx, run, entry.model, entry.usage);
  return { runId: run.id, at: tx.now, entry };
}

/** For a run that has no turn going on. A turn writes through its journal. */
export async function appendEntries(tx: Tx, run: Run, entries: Entry[]): Promise<void> {
  const length = (only(await selectLastPosition(tx.db, { sessionId: run.sessionId })).last ?? -1) + 1;
  for (const [index, entry] of entries.entries()) await insertEntry(tx, run, length + index, entry);
}

/** Copies a transcript, less an answer whose calls are still running, and books no usage. Returns the copy's length. */
export async function forkTranscript(tx: Tx, fromId: string, toId: string): Promise<number> {
  const entries = await readEntries(tx.db, fromId);
  const { openCall, since } = lastExchange(entries);
  const length = entries.length - (openCall ? since.length + 1 : 0);
  const rows = entriesOf(tx.db, fromId)
    .select([sql.val(toId).as("session_id"), "position", "run_id", "at", "entry"])
    .where("position", "<", length);
  const into = tx.db.insertInto("entries").columns(["session_id", "position", "run_id", "at", "entry"]);
  await into.expression(rows).execute();
  return length;
}
