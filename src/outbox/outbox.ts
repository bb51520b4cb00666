// Messages on their way to a channel. Each is stored with the change that it tells of, and stays until it has been sent.
import { randomUUID } from "node:crypto";
import type { Generated, Selectable, Updateable } from "kysely";
import type { LocalizedText } from "../i18n/messages.ts";
import { decode, encode, type Json } from "../store/json.ts";
import type { Db, Tx } from "../store/store.ts";
import { addressKey, addressText, type ChannelAddress } from "./addresses.ts";

export interface Message {
  text: string;
  /** The event with which a checkpoint began to wait. The message then gets buttons that answer it. */
  asks?: number | undefined;
  /** What it is about, for a program at the other end of the webhook. */
  about?: Record<string, string> | undefined;
}

export type Payload = Message | { threadName: string };

interface OutboxTable {
  position: Generated<number>;
  id: string;
  scope_id: string | null;
  /** The parcels of one lane leave in order. */
  lane: string;
  place: Json<ChannelAddress>;
  parcel: Json<Payload>;
  /** One that is `overdue` is still being tried. One that the channel has `refused` is not, and holds up no other. */
  state: "due" | "overdue" | "refused";
  parts_sent: number;
  tries: number;
  next_at: number;
  /** The process that is sending it. */
  owner: string | null;
  error: Json<string> | null;
  created_at: number;
}

declare module "../store/store.ts" {
  interface Tables {
    outbox: OutboxTable;
  }
}

const deliveryOf = (row: Selectable<OutboxTable>) => ({
  id: row.id,
  scopeId: row.scope_id,
  lane: row.lane,
  place: decode(row.place),
  parcel: decode(row.parcel),
  state: row.state,
  partsSent: row.parts_sent,
  tries: row.tries,
  nextAt: row.next_at,
  owner: row.owner,
  error: row.error ? decode(row.error) : undefined,
  createdAt: row.created_at,
});

export type Delivery = ReturnType<typeof deliveryOf>;

export const troubleWith =
  ({ state, place, error = "…" }: Pick<Delivery, "state" | "place" | "error">): LocalizedText =>
  (t) =>
    t.channel.undelivered[state === "refused" ? state : "overdue"](addressText(place), error);

/** Gives the delivery's id. Trouble with it is told to whoever follows the scope. */
export async function post(
  tx: Tx,
  place: ChannelAddress,
  parcel: Payload,
  scopeId: string | null = null,
): Promise<string> {
  const id = randomUUID();
  const addressed = { id, scope_id: scopeId, lane: addressKey(place), place: encode(place), parcel: encode(parcel) };
  await tx.db
    .insertInto("outbox")
    .values({ ...addressed, state: "due", parts_sent: 0, tries: 0, next_at: tx.now, created_at: tx.now })
    .execute();
  tx.wake();
  return id;
}

/** The one whose turn it is in each lane. */
export async function laneHeads(db: Db): Promise<Delivery[]> {
  const firsts = db
    .selectFrom("outbox")
    .select(({ fn }) => fn.min("position").as("position"))
    .where("state", "!=", "refused")
    .groupBy("lane");
  return (await db.selectFrom("outbox").selectAll().where("position", "in", firsts).execute()).map(deliveryOf);
}

/** All that has not been sent, oldest first. */
export const listDeliveries = async (db: Db): Promise<Delivery[]> =>
  (await db.selectFrom("outbox").selectAll().orderBy("position").execute()).map(deliveryOf);

export async function findDelivery(db: Db, id: string): Promise<Delivery | undefined> {
  const row = await db.selectFrom("outbox").selectAll().where("id", "=", id).executeTakeFirst();
  return row && deliveryOf(row);
}

export async function updateDelivery(tx: Tx, id: string, change: Updateable<OutboxTable>): Promise<void> {
  await tx.db.updateTable("outbox").set(change).where("id", "=", id).execute();
}

export async function removeDelivery(tx: Tx, id: string): Promise<void> {
  await tx.db.deleteFrom("outbox").where("id", "=", id).execute();
  tx.wake();
}

export async function readdress(tx: Tx, from: ChannelAddress, to: ChannelAddress): Promise<void> {
  const change = { lane: addressKey(to), place: encode(to) };
  await tx.db.updateTable("outbox").set(change).where("lane", "=", addressKey(from)).execute();
}

export async function dropLane(tx: Tx, place: ChannelAddress): Promise<void> {
  await tx.db.deleteFrom("outbox").where("lane", "=", addressKey(place)).execute();
}

/** What a channel has refused is shown for a week. */
export async function pruneOutbox({ db, now }: Tx): Promise<void> {
  await db
    .deleteFrom("outbox")
    .where("state", "=", "refused")
    .where("next_at", "<", now - 7 * 86_400_000)
    .execute();
}
