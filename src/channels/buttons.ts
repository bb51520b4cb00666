// The Approve and Reject buttons. They name the event with which a checkpoint began to wait, so a button under an older
// version of the work cannot approve a newer one.

import { type Messages, UserError } from "../i18n/messages.ts";
import type { Dispatch } from "../projects/dispatch.ts";
import { stepIn } from "../projects/service.ts";
import { eventsAfter } from "../store/events.ts";
import { decode } from "../store/json.ts";
import type { Change, Db, Tx } from "../store/store.ts";
import type { Button } from "./adapter.ts";

/** How long a sender's next message counts as the note for their Reject. */
const QUESTION_MS = 600_000;

declare module "../store/store.ts" {
  interface Tables {
    /** `asked` is a sender in a place. */
    questions: { asked: string; event_id: number; at: number };
  }
}

export const buttonsFor = (eventId: number, t: Messages): Button[] =>
  (["approve", "reject"] as const).map((verdict) => ({
    label: t.channel.buttons[verdict],
    data: `${verdict} ${eventId}`,
  }));

async function checkpointOf({ projects }: Dispatch, db: Db, eventId: number) {
  const row = await db.selectFrom("events").selectAll().where("id", "=", eventId).executeTakeFirst();
  const event = row && decode(row.event);
  if (row && event?.type === "task" && event.news === "awaits-approval") {
    const { id, name, graph } = await projects.load(db, row.scope_id);
    const { taskId } = event;
    const hasMovedOn = (await eventsAfter(db, eventId, id)).some(
      (later) => later.type === "task" && later.taskId === taskId,
    );
    if (!hasMovedOn && graph.nodes.get(taskId)?.state.status === "waiting") return { id, name, taskId };
  }
  throw new UserError((t) => t.channel.staleButton);
}

/** The change gives the answer for the one who decided. */
export async function decision(
  dispatch: Dispatch,
  eventId: number,
  note: string | undefined,
  t: Messages,
): Promise<Change<string>> {
  const { id, name, taskId } = await dispatch.store.read((db) => checkpointOf(dispatch, db, eventId));
  const event =
    note === undefined ? ({ type: "approve", taskId } as const) : ({ type: "reject", taskId, note } as const);
  const record = await stepIn(dispatch, id, event);
  return async (tx) => {
    await checkpointOf(dispatch, tx.db, eventId);
    await record(tx);
    return t.slash.decided[event.type](name, taskId);
  };
}

export async function press(dispatch: Dispatch, asked: string, data: string, t: Messages): Promise<Change<string>> {
  const [verdict, id] = data.split(" ");
  const event_id = Number(id) || 0;
  if (verdict === "approve") return decision(dispatch, event_id, undefined, t);
  return async (tx) => {
    const { name, taskId } = await checkpointOf(dispatch, tx.db, event_id);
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
