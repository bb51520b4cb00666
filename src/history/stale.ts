// Whether a `write` would replace something that the run has never seen.
import fs from "node:fs";
import path from "node:path";
import type { Entry } from "../agent/transcript.ts";
import { prompt } from "../assets.ts";
import { parsedJson } from "../input/data.ts";
import { isMap } from "../input/fields.ts";
import { callsOf } from "../models/conversation.ts";
import type { TurnInput } from "../sessions/turn/runner.ts";
import { decode } from "../store/json.ts";
import type { Db } from "../store/store.ts";
import { versionOf } from "../tools/files/contents.ts";
import type { FileVersion } from "../tools/tool.ts";

const CONFLICT_MARKER = /^<{7} /m;

/** The stored entry of a session that was its last at this time, and the one after it. */
async function entriesAround(db: Db, sessionId: string, time: number): Promise<(Entry | undefined)[]> {
  const entries = db.selectFrom("entries").select(["position", "entry"]).where("session_id", "=", sessionId);
  const last = await entries.where("at", "<=", time).orderBy("position", "desc").limit(1).executeTakeFirst();
  const next = last && (await entries.where("position", "=", last.position + 1).executeTakeFirst());
  return [last, next].map((row) => row && decode(row.entry));
}

function inputOf({ journal }: TurnInput, callId: string | undefined): Record<string, unknown> {
  const calls = journal.entries.flatMap((entry) => (entry.role === "assistant" ? callsOf(entry) : []));
  const input = parsedJson(calls.findLast(({ id }) => id === callId)?.input ?? "");
  return isMap(input) ? input : {};
}

/**
 * Whether a command of this session was running at the time, and nothing else in its scope was acting. The user may have
 * saved the file just then, so only a command that names the file is taken for its author.
 */
async function wasOwnCommand(db: Db, turn: TurnInput, file: string, time: number): Promise<boolean> {
  const { run } = turn;
  const [last, result] = await entriesAround(db, run.sessionId, time);
  if (last?.role !== "started" || result?.role !== "tool" || result.saw) return false;
  if (!String(inputOf(turn, last.callId).command).includes(path.basename(file))) return false;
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

/** When Muster last filled the run's worktree or merged into it. */
function filledAt({ session }: TurnInput): number {
  const stamp = session.settings.environment?.filledStamp;
  return (stamp && fs.statSync(stamp, { throwIfNoEntry: false })?.ctimeMs) || 0;
}

/** A merge also rewrites the files that it leaves as they were, and the run is told of those that conflict. */
function isKnownAfterMerge(file: string, written: unknown): boolean {
  const text = fs.readFileSync(file, "utf8");
  return text === written || CONFLICT_MARKER.test(text);
}

/** The version of a file that the run last read, wrote or was shown, and the call if it was one. */
export function lastSeen({ journal }: TurnInput, file: string): (FileVersion & { callId?: string }) | undefined {
  const seen = journal.entries.flatMap((entry) => {
    if (entry.role === "user") return entry.shown ?? [];
    return entry.role === "tool" && entry.saw ? { ...entry.saw, callId: entry.callId } : [];
  });
  return seen.findLast((one) => one.file === file);
}

export async function isStale(db: Db, turn: TurnInput, file: string): Promise<boolean> {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return false;
  const seen = lastSeen(turn, file);
  if (seen?.version === versionOf(file)) return false;
  if (stats.ctimeMs <= filledAt(turn))
    return seen !== undefined && !isKnownAfterMerge(file, inputOf(turn, seen.callId).content);
  if (!seen && stats.ctimeMs <= (turn.run.startedAt ?? 0)) return false;
  return !(await wasOwnCommand(db, turn, file, stats.ctimeMs));
}
