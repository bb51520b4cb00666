// The buttons under a checkpoint and under a question. Each names the event or the question that it belongs to, so an old
// one cannot approve newer work or answer a later question.

import type { Engine } from "../engine.ts";
import { type Messages, UserError } from "../i18n/messages.ts";
import type { Message } from "../outbox/outbox.ts";
import type { Change, Db, Tx } from "../store/store.ts";
import type { Button } from "./adapter.ts";

const VERDICTS = ["approve", "reject"] as const;
/** How long a sender's next message counts as the note for their Reject. */
const NOTE_WAIT_MS = 600_000;

const MAX_LABEL_CHARS = 60;
/** Enough to tell a project's questions apart, within the 64 bytes of a Telegram button. */
const QUESTION_ID_CHARS = 8;

const labelOf = (option: string) =>
  option.length > MAX_LABEL_CHARS ? `${option.slice(0, MAX_LABEL_CHARS - 1).toWellFormed()}…` : option;

export function buttonsFor({ asks, subject, options = [] }: Message, t: Messages): Button[] {
  if (asks) return VERDICTS.map((verdict) => ({ label: t.channel.buttons[verdict], data: `${verdict} ${asks}` }));
  const question = `${subject?.projectId} ${subject?.questionId?.slice(0, QUESTION_ID_CHARS)}`;
  return options.map((option, index) => ({ label: labelOf(option), data: `answer ${question} ${index}` }));
}

async function checkpointOf({ projectViews }: Engine, db: Db, eventId: number) {
  const checkpoint = await projectViews.checkpointAt(db, eventId);
  if (!checkpoint) throw new UserError((t) => t.channel.staleButton);
  return checkpoint;
}

interface Note {
  text: string;
  files: string[];
}

/** Approves, or with a note rejects. The change returns the reply to the sender. */
export async function prepareVerdict(engine: Engine, eventId: number, note: Note | undefined, t: Messages) {
  const { id, name, taskId } = await engine.store.read((db) => checkpointOf(engine, db, eventId));
  const event =
    note === undefined
      ? ({ type: "approve", taskId } as const)
      : ({ type: "reject", taskId, note: note.text } as const);
  const record = await engine.projects.prepareDecision(id, event);
  return async (tx: Tx): Promise<string> => {
    await checkpointOf(engine, tx.db, eventId);
    await engine.projects.attach(tx, id, note?.files);
    await record(tx);
    return t.slash.decided[event.type](name, taskId);
  };
}

async function chosenOption({ questions }: Engine, [projectId = "", idPrefix = "", index]: string[], t: Messages) {
  const question = (await questions.open(projectId)).find(({ id }) => id.startsWith(idPrefix));
  const text = question?.options[Number(index)];
  if (!question || !text) throw new UserError((t) => t.questions.isClosed);
  const { change } = await questions.prepareAnswer(question.of.id, { text, questionId: question.id });
  return async (tx: Tx) => {
    await change(tx);
    return t.channel.chosen(text, question.taskId ?? t.questions.planner);
  };
}

export async function preparePress(
  engine: Engine,
  senderKey: string,
  data: string,
  t: Messages,
): Promise<Change<string>> {
  const [verdict, ...rest] = data.split(" ");
  if (verdict === "answer") return chosenOption(engine, rest, t);
  const event_id = Number(rest[0]) || 0;
  if (verdict === "approve") return prepareVerdict(engine, event_id, undefined, t);
  return async (tx) => {
    const { name, taskId } = await checkpointOf(engine, tx.db, event_id);
    await tx.db.insertInto("questions").values({ asked: senderKey, event_id, at: tx.now }).execute();
    return t.channel.askNote(name, taskId);
  };
}

/** The event id of the checkpoint that this sender has pressed Reject on, and owes a note for. The table `questions` holds only these. */
export async function pendingRejectionOf(db: Db, senderKey: string): Promise<number | undefined> {
  const open = db.selectFrom("questions").select("event_id").where("asked", "=", senderKey);
  return (await open.where("at", ">", Date.now() - NOTE_WAIT_MS).executeTakeFirst())?.event_id;
}

export async function dropPendingRejection({ db }: Tx, senderKey: string): Promise<void> {
  await db.deleteFrom("questions").where("asked", "=", senderKey).execute();
}
