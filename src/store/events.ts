// What happened, in order, for whoever watches now or asks later.
import type { Generated } from "kysely";
import { decode, encode, type Json } from "./json.ts";
import { inserter } from "./prepared.ts";
import type { Db, Tx } from "./store.ts";

/** Each module adds the kinds of event that it records. */
export interface EventKinds {
  notice: { taskId: string | null; text: string };
}

export type Event = { [Type in keyof EventKinds]: { type: Type } & EventKinds[Type] }[keyof EventKinds];

export type StoredEvent = Event & { id: number; at: number };

declare module "./store.ts" {
  interface Tables {
    events: { id: Generated<number>; scope_id: string; at: number; event: Json<Event> };
  }
}

const insertEvent = inserter("events");

export async function recordEvent(tx: Tx, scopeId: string, event: Event): Promise<void> {
  await insertEvent(tx.db, { scope_id: scopeId, at: tx.now, event: encode(event) });
}

export async function eventsAfter(db: Db, afterId: number, scopeId: string): Promise<StoredEvent[]> {
  const rows = await db
    .selectFrom("events")
    .selectAll()
    .where("scope_id", "=", scopeId)
    .where("id", ">", afterId)
    .orderBy("id")
    .execute();
  return rows.map(({ id, at, event }) => ({ id, at, ...decode(event) }));
}

export async function lastEventId(db: Db): Promise<number> {
  const { id } = await db
    .selectFrom("events")
    .select(({ fn }) => fn.max<number | null>("id").as("id"))
    .executeTakeFirstOrThrow();
  return id ?? 0;
}
