// A message from one session to another is open until it is answered. A reply that is passed on is one more such
// message, and all that follow from one `sessions_send` are a chain, whose length is bounded.
import { randomUUID } from "node:crypto";
import { asData, asNote } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import { prepared } from "../../store/prepared.ts";
import type { Tables } from "../../store/schema.ts";
import type { Db, Tx } from "../../store/store.ts";

export type Send = Tables["sends"];

interface Sending {
  from: string;
  to: string;
  text: string;
  chainId?: string | undefined;
  isReply?: boolean;
}

/** Records the send, and returns the message to post. */
export async function openSend(tx: Tx, { from, to, text, chainId, isReply }: Sending) {
  const id = randomUUID();
  await tx.db
    .insertInto("sends")
    .values({ id, chain_id: chainId ?? id, from_key: from, to_key: to, is_open: 1 })
    .execute();
  const note = asNote(prompt(isReply ? "send/reply" : "send/message", { from }));
  return { kind: "send", sendId: id, text: `${note}\n${asData(text)}` } as const;
}

export async function markRead(tx: Tx, sendId: string, runId: string): Promise<void> {
  await tx.db.updateTable("sends").set({ run_id: runId }).where("id", "=", sendId).execute();
}

const selectReadBy = prepared((db, { runId }: { runId: string }) =>
  db.selectFrom("sends").selectAll().where("run_id", "=", runId).where("is_open", "=", 1),
);

export const openSendsReadBy = (db: Db, runId: string): Promise<Send[]> => selectReadBy(db, { runId });

/** Returns those that were open. */
export function closeSends({ db }: Tx, column: "id" | "from_key", value: string): Promise<Send[]> {
  const open = db.updateTable("sends").where(column, "=", value).where("is_open", "=", 1);
  return open.set({ is_open: 0 }).returningAll().execute();
}

/** The chain that a run is part of, if a send or a reply started one of its turns. */
export async function chainOf(db: Db, runId: string): Promise<string | undefined> {
  return (await db.selectFrom("sends").select("chain_id").where("run_id", "=", runId).executeTakeFirst())?.chain_id;
}

export async function repliesIn(db: Db, chainId: string): Promise<number> {
  return (await db.selectFrom("sends").select("id").where("chain_id", "=", chainId).execute()).length - 1;
}

const selectOpen = prepared((db) =>
  db
    .selectFrom("sends")
    .innerJoin("sessions as sender", "sender.key", "from_key")
    .innerJoin("sessions as receiver", "receiver.key", "to_key")
    .select(["sender.scope_id as from", "receiver.scope_id as to"])
    .where("is_open", "=", 1),
);

/** The scope `to` owes an answer to the scope `from`. */
export const openSends = (db: Db): Promise<{ from: string; to: string }[]> => selectOpen(db, {});
