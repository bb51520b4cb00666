// What a session says to the person who is talking to it.

import { post } from "../outbox/outbox.ts";
import { recordEvent } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import { addressesBoundTo } from "./store/bindings.ts";
import type { Run } from "./store/runs.ts";
import { readSession } from "./store/sessions.ts";

declare module "../store/events.ts" {
  interface EventKinds {
    reply: { sessionKey: string; text: string; isError: boolean };
  }
}

/** Answers with which a model says nothing. No person ever sees them. */
export const SILENT_ANSWERS = ["NO_REPLY", "REPLY_SKIP", "ANNOUNCE_SKIP"];

export const isSilent = (text: string): boolean => SILENT_ANSWERS.includes(text.trim());

const TOKEN = `\\b(${SILENT_ANSWERS.join("|")})`;
const STRAY_TOKEN = new RegExp(`(^|\\n)${TOKEN}(?=\\r?\\n)|${TOKEN}$`, "g");

/** The text without the tokens, which models also put on a line of their own or at the end of what they say. */
export const spoken = (text: string): string => text.trim().replace(STRAY_TOKEN, "").trim();

export async function recordReply(
  tx: Tx,
  run: Run,
  { text, isError = false }: { text: string; isError?: boolean },
): Promise<void> {
  const reply = { sessionKey: run.sessionKey, text: spoken(text), isError };
  if (reply.text === "") return;
  await recordEvent(tx, run.scopeId, { type: "reply", ...reply });
  await postToListeners(tx, run, reply.text);
}

/** Sends what a session has said to its chat on a channel, or for a sub-agent to the threads that are bound to it. */
export async function postToListeners(
  tx: Tx,
  { sessionKey, scopeId }: Pick<Run, "sessionKey" | "scopeId">,
  text: string,
): Promise<void> {
  const { chat, isScheduled } = (await readSession(tx.db, sessionKey)).settings;
  if (text === "" || isScheduled) return;
  for (const place of chat ? [chat.place] : await addressesBoundTo(tx, sessionKey))
    await post(tx, place, { text }, scopeId);
}
