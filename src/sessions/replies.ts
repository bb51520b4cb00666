// What a session says to the person who is talking to it.
import { recordEvent } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import type { Run } from "./runs.ts";

declare module "../store/events.ts" {
  interface EventKinds {
    reply: { sessionKey: string; text: string; isError: boolean };
  }
}

/** Answers with which a model says nothing. No person ever sees them. */
export const SILENT_ANSWERS = ["NO_REPLY", "REPLY_SKIP", "ANNOUNCE_SKIP"];

export const isSilent = (text: string): boolean => SILENT_ANSWERS.includes(text.trim());

export async function recordReply(
  tx: Tx,
  run: Run,
  { text, isError = false }: { text: string; isError?: boolean },
): Promise<void> {
  if (run.reportTo.kind !== "chat" || text === "" || isSilent(text)) return;
  await recordEvent(tx, run.scopeId, { type: "reply", sessionKey: run.sessionKey, text, isError });
}
