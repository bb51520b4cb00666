// The Approve and Reject buttons. They name the event with which a checkpoint began to wait, so a button under an older
// version of the work cannot approve a newer one.

import type { Engine } from "../engine.ts";
import { type Messages, UserError } from "../i18n/messages.ts";
import type { Change, Db, Tx } from "../store/store.ts";
import type { Button } from "./adapter.ts";

/** How long a sender's next message counts as the note for their Reject. */
const QUESTION_MS = 600_000;

export const buttonsFor = (eventId: number, t: Messages): Button[] =>
  (["approve", "reject"] as const).map((verdict) => ({
    label: t.channel.buttons[verdict],
    data: `${verdict} ${eventId}`,
  }));

async function checkpointOf({ projectViews }: Engine, db: Db, eventId: number) {
  const checkpoint = await projectViews.checkpointAt(db, eventId);
  if (!checkpoint) throw new UserError((t) => t.channel.staleButton);
  return checkpoint;
}

/** Approves, or with a note rejects. The change returns the reply to the sender. */
export async function decision(engine: Engine, eventId: number, note: string | undefined, t: Messages) {
  const { id, name, taskId } = await engine.store.read((db) => checkpointOf(engine, db, eventId));
  const event =
    note === undefined ? ({ type: "approve", taskId } as const) : ({ type: "reject", taskId, note } as const);
  const record = await engine.projects.prepareDecision(id, event);
  return async (tx: Tx): Promise<string> => {
    await checkpointOf(engine, tx.db, eventId);
    await record(tx);
    return t.slash.decided[event.type](name, taskId);
  };
}

export async function press(engine: Engine, asked: string, data: string, t: Messages): Promise<Change<string>> {
  const [verdict, id] = data.split(" ");
  const event_id = Number(id) || 0;
  if (verdict === "approve") return decision(engine, event_id, undefined, t);
  return async (tx) => {
    const { name, taskId } = await checkpointOf(engine, tx.db, event_id);
    await tx.db.insertInto("questions").values({ asked, event_id, at: tx.now }).execute();
    return t.channel.askNote(name, taskId);
  };
}

/** The checkpoint that this sender has pressed Reject on, and owes a note for. */
export async function questionTo(db: Db, asked: string): Promise<number | undefined> {
  const open = db.selectFrom("questions").select("event_id").where("asked", "=", asked);
  return (await open.where("at", ">", Date.now() - QUESTION_MS).executeTakeFirst())?.event_id;
}

export async function dropQuestion({ db }: Tx, asked: string): Promise<void> {
  await db.deleteFrom("questions").where("asked", "=", asked).execute();
}
