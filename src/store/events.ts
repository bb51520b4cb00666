// What happened, in order, for whoever watches now or asks later.

import type { TaskEventName } from "../projects/notifications/task-events.ts";
import type { ProjectStatus } from "../projects/scheduler/graph.ts";
import type { Outcome } from "../tools/tool.ts";
import { encode } from "./json.ts";
import { preparedForRows } from "./prepared.ts";
import type { Db, Tx } from "./store.ts";

export type Event =
  | { type: "notice"; taskId: string | null; text: string }
  | { type: "reply"; sessionKey: string; text: string; isError: boolean }
  | { type: "announce"; sessionKey: string; label: string; status: Outcome["status"]; text: string }
  | { type: "task"; taskId: string; news: TaskEventName; agentId: string | null; detail?: string | undefined }
  | { type: "progress"; finished: number; total: number }
  | { type: "project"; status: ProjectStatus }
  /** A request's planner waits for an answer. */
  | { type: "asked"; text: string }
  /** A plan waits for review. */
  | { type: "planned" }
  /** A request has failed before it had a plan. */
  | { type: "unplanned"; text: string };

const insertEvents = preparedForRows((db, rows: Tx["events"]) => db.insertInto("events").values(rows));

export function recordEvent(tx: Tx, scopeId: string, event: Event): void {
  tx.events.push({ scope_id: scopeId, at: tx.now, event: encode(event) });
}

export const recordNotice = (tx: Tx, scopeId: string, text: string, taskId: string | null = null): void =>
  recordEvent(tx, scopeId, { type: "notice", taskId, text });

/** Events get their ids in the order of their commits, so a reader that has seen an id misses no lower one. */
export async function flushEvents(tx: Tx): Promise<void> {
  if (tx.events.length === 0) return;
  await tx.serialize();
  await insertEvents(tx.db, tx.events.splice(0));
}

export async function lastEventId(db: Db): Promise<number> {
  const { id } = await db
    .selectFrom("events")
    .select(({ fn }) => fn.max<number | null>("id").as("id"))
    .executeTakeFirstOrThrow();
  return id ?? 0;
}
