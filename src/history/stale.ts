// Whether a `write` would replace something that the run has never seen.
import fs from "node:fs";
import path from "node:path";
import type { Entry } from "../agent/transcript.ts";
import { prompt } from "../assets.ts";
import { parsedJson } from "../input/data.ts";
import { isMap } from "../input/fields.ts";
import { callsOf } from "../models/conversation.ts";
import type { TurnInput } from "../sessions/turn.ts";
import { decode } from "../store/json.ts";
import type { Db } from "../store/store.ts";
import { versionOf } from "../tools/files.ts";

/** The stored entry of a session that was its last at this time, and the one after it. */
async function entriesAround(db: Db, sessionId: string, time: number): Promise<(Entry | undefined)[]> {
  const entries = db.selectFrom("entries").select(["position", "entry"]).where("session_id", "=", sessionId);
  const last = await entries.where("at", "<=", time).orderBy("position", "desc").limit(1).executeTakeFirst();
  const next = last && (await entries.where("position", "=", last.position + 1).executeTakeFirst());
  return [last, next].map((row) => row && decode(row.entry));
}

function isNamedBy({ journal }: TurnInput, callId: string, file: string): boolean {
  const calls = journal.entries.flatMap((entry) => (entry.role === "assistant" ? callsOf(entry) : []));
  const input = parsedJson(calls.findLast(({ id }) => id === callId)?.input ?? "");
  return isMap(input) && String(input.command).includes(path.basename(file));
}

/**
 * Whether a command of this session was running at the time, and nothing else in its scope was acting. The user may have
 * saved the file just then, so only a command that names the file is taken for its author.
 */
async function wasOwnCommand(db: Db, turn: TurnInput, file: string, time: number): Promise<boolean> {
  const { run } = turn;
  const [last, result] = await entriesAround(db, run.sessionId, time);
  if (last?.role !== "started" || result?.role !== "tool" || result.saw) return false;
  if (!isNamedBy(turn, last.callId, file)) return false;
  // Its result was stored when the work was resumed, and anyone may have changed the file until then.
  if (result.text === prompt("tool/cut-off")) return false;
  const others = await db
    .selectFrom("runs")
    .select("session_id")
    .where("scope_id", "=", run.scopeId)
    .where("session_id", "!=", run.sessionId)
    .where("started_at", "<=", time)
    .where((row) => row.or([row("state", "!=", "ended"), row("touched_at", ">=", time)]))
    .execute();
  for (const other of others)
    if ((await entriesAround(db, other.session_id, time))[0]?.role === "started") return false;
  return true;
}

/** When the run was given its files. */
function beganAt({ run, session }: TurnInput): number {
  const stamp = session.settings.environment?.filledStamp;
  const filled = stamp ? fs.statSync(stamp, { throwIfNoEntry: false }) : undefined;
  return Math.max(run.startedAt ?? 0, filled?.ctimeMs ?? 0);
}

export async function isStale(db: Db, turn: TurnInput, file: string): Promise<boolean> {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return false;
  const results = turn.journal.entries.filter((entry) => entry.role === "tool");
  const seen = results.findLast(({ saw }) => saw?.file === file)?.saw;
  if (seen ? seen.version === versionOf(file) : stats.ctimeMs <= beganAt(turn)) return false;
  return !(await wasOwnCommand(db, turn, file, stats.ctimeMs));
}
