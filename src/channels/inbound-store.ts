import type { Account } from "../config/accounts.ts";
import { decode, encode } from "../store/json.ts";
import type { Db, Tx } from "../store/store.ts";
import type { InboundMessage } from "./adapter.ts";

const DAY_MS = 86_400_000;
/** Telegram keeps an update for a day. */
const KEYS_KEPT_MS = 7 * DAY_MS;
const CHATS_KEPT_MS = 30 * DAY_MS;

export type AccountRef = Pick<Account, "channel" | "id">;

export interface Received {
  account: AccountRef;
  arrival: InboundMessage;
}

const keyOf = ({ channel, id }: AccountRef) => `${channel} ${id}`;

export async function storeInbound(tx: Tx, { channel, id }: AccountRef, arrival: InboundMessage): Promise<void> {
  const account = { channel, id };
  const row = { key: `${keyOf(account)} ${arrival.id}`, arrival: encode({ account, arrival }), at: tx.now };
  const insert = tx.db.insertInto("inbound_messages").values(row);
  await insert.onConflict((conflict) => conflict.column("key").doNothing()).execute();
  tx.wake();
}

export async function nextInbound(db: Db): Promise<(Received & { position: number }) | undefined> {
  const open = db.selectFrom("inbound_messages").selectAll().where("arrival", "is not", null);
  const row = await open.orderBy("position").limit(1).executeTakeFirst();
  return row?.arrival ? { position: row.position, ...decode(row.arrival) } : undefined;
}

/** Returns false if the message was already handled. */
export async function markHandled({ db }: Tx, position: number): Promise<boolean> {
  const open = db.updateTable("inbound_messages").where("position", "=", position).where("arrival", "is not", null);
  return (await open.set({ arrival: null }).returning("position").executeTakeFirst()) !== undefined;
}

export async function cursorsOf(db: Db, account: AccountRef): Promise<Map<string, string>> {
  const rows = await db.selectFrom("cursors").selectAll().where("account", "=", keyOf(account)).execute();
  return new Map(rows.map((row) => [row.chat, row.message_id]));
}

export async function setCursor(tx: Tx, account: AccountRef, chat: string, message_id: string): Promise<void> {
  const row = { account: keyOf(account), chat, message_id, at: tx.now };
  const insert = tx.db.insertInto("cursors").values(row);
  await insert.onConflict((known) => known.columns(["account", "chat"]).doUpdateSet(row)).execute();
}

/** For an ignored message. It adds no cursor, so strangers cannot add to the chats that are caught up on. */
export async function moveKnownCursor(tx: Tx, account: AccountRef, chat: string, message_id: string): Promise<void> {
  const cursor = tx.db.updateTable("cursors").where("account", "=", keyOf(account)).where("chat", "=", chat);
  await cursor.set({ message_id }).execute();
}

export async function pruneInbound({ db, now }: Tx): Promise<void> {
  const handled = db.deleteFrom("inbound_messages").where("arrival", "is", null);
  await handled.where("at", "<", now - KEYS_KEPT_MS).execute();
  const chatCutoff = now - CHATS_KEPT_MS;
  await db.deleteFrom("cursors").where("at", "<", chatCutoff).execute();
}
