// What a session says to the person who is talking to it.

import { post } from "../../outbox/outbox.ts";
import { recordEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import type { Outcome } from "../../tools/tool.ts";
import { addressesBoundTo } from "../store/bindings.ts";
import type { Session } from "../store/sessions.ts";
import { readSession } from "../store/sessions.ts";

/** Answers with which a model says nothing. No person ever sees them. */
export const SILENT_ANSWERS = ["NO_REPLY", "REPLY_SKIP", "ANNOUNCE_SKIP"];

export const isSilent = (text: string): boolean => SILENT_ANSWERS.includes(text.trim());

const TOKEN = `\\b(${SILENT_ANSWERS.join("|")})`;
const STRAY_TOKEN = new RegExp(`(^|\\n)${TOKEN}(?=\\r?\\n)|${TOKEN}$`, "g");

/** The text without the tokens, which models also put on a line of their own or at the end of what they say. */
export const spoken = (text: string): string => text.trim().replace(STRAY_TOKEN, "").trim();

export const outcomeText = (outcome: Outcome): string =>
  outcome.status === "success" ? outcome.result : outcome.error;

export async function recordReply(tx: Tx, session: Session, text: string, { isError = false } = {}): Promise<void> {
  const reply = { sessionKey: session.key, text: spoken(text), isError };
  if (reply.text === "") return;
  recordEvent(tx, session.scopeId, { type: "reply", ...reply });
  await postToListeners(tx, session, reply.text);
}

/** Sends what a session has said to its chat on a channel, or for a sub-agent to the threads that are bound to it. */
export async function postToListeners(tx: Tx, { key, scopeId }: Session, text: string): Promise<void> {
  const { chat, isScheduled } = (await readSession(tx.db, key)).settings;
  if (text === "" || isScheduled) return;
  for (const address of chat ? [chat.address] : await addressesBoundTo(tx, key))
    await post(tx, address, { text, isMarkdown: true }, scopeId);
}
