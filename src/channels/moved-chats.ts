// Telegram gives a group a new id when it becomes a supergroup. Muster goes on knowing it by the first, so its sessions,
// settings, schedules and projects all hold. Ids are translated at the edge, in both directions.
import type { Db, Tx } from "../store/store.ts";
import type { ChatRef } from "./adapter.ts";
import { type AccountRef, accountKey } from "./inbound/store.ts";

/** An address begins with its chat's id. */
export const chatIdOf = (to: string): string => to.split(":")[0] ?? to;

const movesOf = (db: Db, account: AccountRef) =>
  db.selectFrom("moved_chats").selectAll().where("account", "=", accountKey(account));

export async function recordMove(tx: Tx, account: AccountRef, former: string, present: string): Promise<void> {
  const insert = tx.db.insertInto("moved_chats").values({ account: accountKey(account), former, present });
  await insert.onConflict((conflict) => conflict.columns(["account", "former"]).doNothing()).execute();
}

export async function presentAddress(db: Db, account: AccountRef, to: string): Promise<string> {
  const move = await movesOf(db, account).where("former", "=", chatIdOf(to)).executeTakeFirst();
  return move ? to.replace(move.former, move.present) : to;
}

export async function knownAddress(db: Db, account: AccountRef, to: string): Promise<string> {
  const move = await movesOf(db, account).where("present", "=", chatIdOf(to)).executeTakeFirst();
  return move ? to.replace(move.present, move.former) : to;
}

export async function knownRoom(db: Db, account: AccountRef, room: ChatRef): Promise<ChatRef> {
  const to = await knownAddress(db, account, room.to);
  if (to === room.to) return room;
  const id = chatIdOf(to);
  return { ...room, id, to, threadsAt: room.threadsAt && id, moved: { id: room.id, to: room.to } };
}
