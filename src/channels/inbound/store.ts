import type { Account } from "../../config/accounts.ts";
import { addressKey, type ChannelAddress } from "../../outbox/addresses.ts";
import { decode, encode } from "../../store/json.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { InboundMessage } from "../adapter.ts";

const DAY_MS = 86_400_000;
/** Telegram keeps an update for a day. */
const KEYS_KEPT_MS = 7 * DAY_MS;
const CHATS_KEPT_MS = 30 * DAY_MS;

export type AccountRef = Pick<Account, "channel" | "id">;

export interface Received {
  account: AccountRef;
  arrival: InboundMessage;
  /** A part of an album that does not address the bot. Another part may. */
  isAside?: true | undefined;
}

export type Unhandled = Received & { position: number; key: string; at: number };

export const addressOf = ({ account, arrival }: Received): ChannelAddress => ({
  channel: account.channel,
  accountId: account.id,
  to: arrival.room.to,
});

/** Identifies one sender in one chat. */
export const senderKeyOf = (received: Received): string =>
  `${addressKey(addressOf(received))} ${received.arrival.senderId}`;

export const accountKey = ({ channel, id }: AccountRef): string => `${channel} ${id}`;

export async function storeInbound(tx: Tx, received: Received): Promise<void> {
  const row = { key: `${accountKey(received.account)} ${received.arrival.id}`, arrival: encode(received), at: tx.now };
  const insert = tx.db.insertInto("inbound_messages").values(row);
  await insert.onConflict((conflict) => conflict.column("key").doNothing()).execute();
  tx.wake();
}

/** Oldest first. */
export async function listUnhandled(db: Db): Promise<Unhandled[]> {
  const open = db.selectFrom("inbound_messages").selectAll().where("arrival", "is not", null);
  const rows = await open.orderBy("position").execute();
  return rows.flatMap(({ arrival, ...row }) => (arrival ? { ...row, ...decode(arrival) } : []));
}

/** Returns false if the message was already handled. */
export async function markHandled({ db }: Tx, position: number): Promise<boolean> {
  const open = db.updateTable("inbound_messages").where("position", "=", position).where("arrival", "is not", null);
  return (await open.set({ arrival: null }).returning("position").executeTakeFirst()) !== undefined;
}

export async function cursorsOf(db: Db, account: AccountRef): Promise<Map<string, string>> {
  const rows = await db.selectFrom("cursors").selectAll().where("account", "=", accountKey(account)).execute();
  return new Map(rows.map((row) => [row.chat, row.message_id]));
}

/** Whether a message from there has been accepted lately. */
export async function isKnownChat(db: Db, account: AccountRef, chat: string): Promise<boolean> {
  const cursor = db.selectFrom("cursors").select("chat").where("account", "=", accountKey(account));
  return (await cursor.where("chat", "=", chat).executeTakeFirst()) !== undefined;
}

export async function setCursor(tx: Tx, account: AccountRef, chat: string, message_id: string): Promise<void> {
  const row = { account: accountKey(account), chat, message_id, at: tx.now };
  const insert = tx.db.insertInto("cursors").values(row);
  await insert.onConflict((known) => known.columns(["account", "chat"]).doUpdateSet(row)).execute();
}

/** For an ignored message. It adds no cursor, so strangers cannot add to the chats that are caught up on. */
export async function moveKnownCursor(tx: Tx, account: AccountRef, chat: string, message_id: string): Promise<void> {
  const cursor = tx.db.updateTable("cursors").where("account", "=", accountKey(account)).where("chat", "=", chat);
  await cursor.set({ message_id }).execute();
}

export async function pruneInbound({ db, now }: Tx): Promise<void> {
  const handled = db.deleteFrom("inbound_messages").where("arrival", "is", null);
  await handled.where("at", "<", now - KEYS_KEPT_MS).execute();
  const chatCutoff = now - CHATS_KEPT_MS;
  await db.deleteFrom("cursors").where("at", "<", chatCutoff).execute();
}
