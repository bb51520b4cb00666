// Messages on their way to a channel. Each is stored with the change that it tells of, and stays until it has been sent.
import { randomUUID } from "node:crypto";
import type { Selectable, Updateable } from "kysely";
import type { LocalizedText } from "../i18n/messages.ts";
import { decode, encode } from "../store/json.ts";
import type { Tables } from "../store/schema.ts";
import type { Db, Tx } from "../store/store.ts";
import { addressKey, addressText, type ChannelAddress } from "./addresses.ts";
import type { SpooledFile } from "./spool.ts";

/** The project that a reply to a message is for: as an answer to this question, or else as a follow-up. */
export interface Subject {
  projectId: string;
  questionId?: string | undefined;
}

export interface Message {
  text: string;
  /** Otherwise every character is shown as it is. */
  isMarkdown?: boolean | undefined;
  /** The event with which a checkpoint began to wait. The message then gets buttons that answer it. */
  asks?: number | undefined;
  subject?: Subject | undefined;
  /** Those of the subject's question. Each becomes a button. */
  options?: string[] | undefined;
  /** What it is about, for a program at the other end of the webhook. */
  about?: Record<string, string> | undefined;
}

export interface FileMessage {
  file: SpooledFile;
  subject?: Subject | undefined;
}

export type Payload = Message | FileMessage | { threadName: string };

/** What a person knows a delivery by. */
export const payloadText = (payload: Payload): string =>
  "text" in payload ? payload.text : "file" in payload ? payload.file.name : payload.threadName;

const deliveryOf = (row: Selectable<Tables["outbox"]>) => ({
  id: row.id,
  scopeId: row.scope_id,
  lane: row.lane,
  address: decode(row.address),
  payload: decode(row.payload),
  state: row.state,
  partsSent: row.parts_sent,
  tries: row.tries,
  nextAt: row.next_at,
  owner: row.owner,
  error: row.error ? decode(row.error) : undefined,
  createdAt: row.created_at,
});

export type Delivery = ReturnType<typeof deliveryOf>;

export const deliveryProblem =
  ({ state, address, error = "…" }: Pick<Delivery, "state" | "address" | "error">): LocalizedText =>
  (t) =>
    t.channel.undelivered[state === "refused" ? state : "overdue"](addressText(address), error);

/** Returns the delivery's id. A failure to send it is recorded as a notice in the scope. */
export async function post(tx: Tx, to: ChannelAddress, payload: Payload, scopeId?: string | null): Promise<string> {
  const id = randomUUID();
  const addressed = { id, scope_id: scopeId ?? null, lane: addressKey(to), address: encode(to) };
  const unsent = { state: "due", parts_sent: 0, tries: 0, next_at: tx.now, created_at: tx.now } as const;
  const row = { ...addressed, ...unsent, payload: encode(payload) };
  await tx.db.insertInto("outbox").values(row).execute();
  tx.wake();
  return id;
}

/** The next delivery of each lane. */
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

export async function updateDelivery(tx: Tx, id: string, change: Updateable<Tables["outbox"]>): Promise<void> {
  await tx.db.updateTable("outbox").set(change).where("id", "=", id).execute();
}

export async function removeDelivery(tx: Tx, id: string): Promise<void> {
  await tx.db.deleteFrom("outbox").where("id", "=", id).execute();
  tx.wake();
}

export async function readdress(tx: Tx, from: ChannelAddress, to: ChannelAddress): Promise<void> {
  const change = { lane: addressKey(to), address: encode(to) };
  await tx.db.updateTable("outbox").set(change).where("lane", "=", addressKey(from)).execute();
}

export async function dropLane(tx: Tx, address: ChannelAddress): Promise<void> {
  await tx.db.deleteFrom("outbox").where("lane", "=", addressKey(address)).execute();
}

/** What a channel has refused is shown for a week. */
export async function pruneOutbox({ db, now }: Tx): Promise<void> {
  const cutoff = now - 7 * 86_400_000;
  await db.deleteFrom("outbox").where("state", "=", "refused").where("next_at", "<", cutoff).execute();
}
