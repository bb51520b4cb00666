// A session at a glance, for models and for people.
import type { Entry } from "../../agent/transcript.ts";
import { textOf } from "../../models/conversation.ts";
import type { Db } from "../../store/store.ts";
import type { Outcome } from "../../tools/tool.ts";
import { type Activity, lastRunOf, proxiedScopeOf } from "../store/runs.ts";
import { childSessions, type Session } from "../store/sessions.ts";
import { spoken } from "./replies.ts";

export type SessionStatus = "idle" | "queued" | "running" | "waiting" | "capped" | "blocked" | Outcome["status"];

export interface SessionSummary {
  sessionKey: string;
  agentId: string;
  label: string;
  title: string | undefined;
  taskName: string | undefined;
  runId: string | undefined;
  state: SessionStatus;
  runTimeMs: number;
  activity: Activity | undefined;
  updatedAt: string;
}

export async function summarizeSession(db: Db, session: Session): Promise<SessionSummary> {
  const { key, agentId, depth, settings, createdAt } = session;
  const run = await lastRunOf(db, key);
  const ended = depth === 0 && run?.outcome?.status !== "error" ? "idle" : (run?.outcome?.status ?? "idle");
  const capped = run?.blocker?.reason === "cap" ? "capped" : undefined;
  return {
    sessionKey: key,
    agentId,
    label: settings.label,
    title: settings.title,
    taskName: settings.taskName,
    runId: run?.id,
    state: !run || run.state === "ended" ? ended : proxiedScopeOf(run) ? "running" : (capped ?? run.state),
    runTimeMs: run?.startedAt ? (run.state === "ended" ? run.touchedAt : Date.now()) - run.startedAt : 0,
    activity: run?.state === "running" ? (run.activity ?? { step: 1 }) : undefined,
    updatedAt: new Date(run?.touchedAt ?? createdAt).toISOString(),
  };
}

export const summarizeSessions = (db: Db, sessions: readonly Session[]): Promise<SessionSummary[]> =>
  Promise.all(sessions.map((session) => summarizeSession(db, session)));

/** The children that are not archived, oldest first. */
export const childSummaries = async (db: Db, key: string): Promise<SessionSummary[]> =>
  summarizeSessions(
    db,
    (await childSessions(db, key)).filter(({ isArchived }) => !isArchived),
  );

interface Said {
  role: "user" | "assistant" | "tool";
  text: string;
}

/** What was said, without reasoning, and without tool calls and their results unless they are asked for. */
export function dialogueOf(entries: readonly Entry[], includeTools: boolean): Said[] {
  const said = entries.flatMap((entry): Said[] => {
    if (entry.role === "user" || (entry.role === "tool" && includeTools))
      return [{ role: entry.role, text: entry.text }];
    if (entry.role !== "assistant") return [];
    const calls = entry.parts.flatMap((part) =>
      part.type === "call" && includeTools ? [`→ ${part.name} ${part.input}`] : [],
    );
    return [{ role: entry.role, text: [spoken(textOf(entry)), ...calls].join("\n").trim() }];
  });
  return said.filter(({ text }) => text !== "");
}
