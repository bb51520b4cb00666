// All that is said to a session is a row in its inbox, until a turn moves it into the transcript.
import type { Generated } from "kysely";
import { decode, encode, type Json } from "../../store/json.ts";
import { inserter, prepared } from "../../store/prepared.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { Until } from "../../tools/tool.ts";

export type InboxMessage =
  /** From a person, or a task. If it starts a run, `announces` says whether the session's requester hears of its end. */
  | { kind: "message"; text: string; announces?: boolean }
  /** Read before the next model call, if a turn is going on. */
  | { kind: "steer"; text: string }
  /** From another session, which is owed an answer. */
  | { kind: "send"; text: string; sendId: string }
  /** `body` is cut to fit only when it is read, since only then is it known how many share the room. */
  | { kind: "announce"; head: string; body: string }
  /** A child has ended with nothing to say. That wakes nobody, but it does end a wait. */
  | { kind: "silence" };

export type StoredInboxMessage = InboxMessage & { id: number };

declare module "../../store/store.ts" {
  interface Tables {
    inbox: { id: Generated<number>; session_key: string; letter: Json<InboxMessage> };
  }
}

const insertLetter = inserter("inbox");
const selectLetters = prepared((db, { sessionKey }: { sessionKey: string }) =>
  db.selectFrom("inbox").select(["id", "letter"]).where("session_key", "=", sessionKey).orderBy("id"),
);
const deleteLetter = prepared((db, { id }: { id: number }) => db.deleteFrom("inbox").where("id", "=", id));

export async function deliver(tx: Tx, sessionKey: string, letter: InboxMessage): Promise<void> {
  await insertLetter(tx.db, { session_key: sessionKey, letter: encode(letter) });
}

/** In the order in which they came. */
export async function readInbox(db: Db, sessionKey: string): Promise<StoredInboxMessage[]> {
  const rows = await selectLetters(db, { sessionKey });
  return rows.map(({ id, letter }) => ({ id, ...decode(letter) }));
}

export async function removeFromInbox(tx: Tx, letters: readonly StoredInboxMessage[]): Promise<void> {
  for (const { id } of letters) await deleteLetter(tx.db, { id });
}

export const isFromChild = ({ kind }: InboxMessage): boolean => kind === "announce" || kind === "silence";

/** Whether the children alone are a reason for a turn. */
function isNewsDue(letters: readonly InboxMessage[], awaits: Until | null, unfinishedChildren: number): boolean {
  if (awaits && unfinishedChildren === 0) return true;
  return awaits !== "all" && letters.some(({ kind }) => kind === "announce");
}

/** Whether a session that is between turns should take one now. */
export const shouldWake = (
  letters: readonly InboxMessage[],
  awaits: Until | null,
  unfinishedChildren: number,
): boolean => !letters.every(isFromChild) || isNewsDue(letters, awaits, unfinishedChildren);

/** Whether a run that has been asleep has to go on with its own work, which comes before the next message. */
export const hasWorkInHand = (
  letters: readonly InboxMessage[],
  awaits: Until | null,
  unfinishedChildren: number,
): boolean => letters.some(({ kind }) => kind === "steer") || isNewsDue(letters, awaits, unfinishedChildren);

/** A turn reads one message at most, so that each gets its own answer. */
export const nextMessage = (letters: readonly StoredInboxMessage[]) =>
  letters.find((letter) => letter.kind === "message" || letter.kind === "send");
