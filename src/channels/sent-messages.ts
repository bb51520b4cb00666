// Which project each report and question on a channel is about, so that a reply to it reaches that project.
import type { Subject } from "../outbox/outbox.ts";
import { decode, encode } from "../store/json.ts";
import type { Db, Tx } from "../store/store.ts";
import { type AccountRef, accountKey } from "./inbound/store.ts";

const KEPT_MS = 90 * 86_400_000;

const keyOf = (account: AccountRef, messageId: string) => `${accountKey(account)} ${messageId}`;

export async function recordSent(tx: Tx, account: AccountRef, messageId: string, subject: Subject): Promise<void> {
  const row = { key: keyOf(account, messageId), subject: encode(subject), at: tx.now };
  const insert = tx.db.insertInto("sent_messages").values(row);
  await insert.onConflict((conflict) => conflict.column("key").doUpdateSet(row)).execute();
}

export async function subjectOf(db: Db, account: AccountRef, messageId: string): Promise<Subject | undefined> {
  const sent = db.selectFrom("sent_messages").select("subject").where("key", "=", keyOf(account, messageId));
  const row = await sent.executeTakeFirst();
  return row && decode(row.subject);
}

export async function pruneSent({ db, now }: Tx): Promise<void> {
  const cutoff = now - KEPT_MS;
  await db.deleteFrom("sent_messages").where("at", "<", cutoff).execute();
}
