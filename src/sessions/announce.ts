// The message with which a requester hears that a child has ended, and how a turn reads its letters.

import { contextBudgetBytes, shareOf } from "../agent/context-budget.ts";
import { asData, asNote } from "../agent/marking.ts";
import type { Entry } from "../agent/transcript.ts";
import { prompt } from "../assets.ts";
import type { Home } from "../config/home.ts";
import { textOf } from "../models/conversation.ts";
import type { Usage } from "../models/usage.ts";
import { charsIn, cutWithPointer, headAndTail } from "../tools/long-text.ts";
import type { Outcome } from "../tools/tool.ts";
import type { InboxMessage } from "./store/inbox.ts";
import type { Run } from "./store/runs.ts";
import type { Session } from "./store/sessions.ts";
import { type StoredEntry, usageOf } from "./store/transcripts.ts";

declare module "../store/events.ts" {
  interface EventKinds {
    announce: { sessionKey: string; label: string; status: Outcome["status"]; text: string };
  }
}

const MAX_PARTIAL_CHARS = 2000;
/** Room for the pointer to the whole, and a little of the text. */
const MIN_SHARE_CHARS = 400;

function lastWords(lines: readonly StoredEntry[]): string | undefined {
  const texts = lines.map(({ entry }) =>
    entry.role === "assistant" ? textOf(entry) : entry.role === "tool" ? entry.text : "",
  );
  return texts.findLast(Boolean);
}

export interface Ending {
  session: Session;
  run: Run;
  outcome: Outcome;
  /** The run's own part of the transcript. */
  lines: readonly StoredEntry[];
  /** Given where the transcript does not tell it. */
  usage?: Usage | undefined;
  now: number;
}

export function announceOf(
  home: Home,
  { session, run, outcome, lines, usage = usageOf(lines), now }: Ending,
): InboxMessage {
  if (outcome.status === "success" && outcome.result === "ANNOUNCE_SKIP") return { kind: "silence" };
  const head = prompt("session/announce", {
    label: JSON.stringify(session.settings.label),
    status: outcome.status,
    seconds: ((now - (run.startedAt ?? now)) / 1000).toFixed(1),
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens,
    cost: usage.costUsd === null ? "unknown" : `$${usage.costUsd.toFixed(4)}`,
    key: session.key,
    id: run.sessionId,
    transcript: home.transcriptOf(session.agentId, run.sessionId),
  });
  if (outcome.status === "success") return { kind: "announce", head, body: outcome.result };
  const partial = lastWords(lines);
  const body = partial
    ? prompt("session/announce-partial", { error: outcome.error, partial: headAndTail(partial, MAX_PARTIAL_CHARS) })
    : outcome.error;
  return { kind: "announce", head, body };
}

/** The letters as a transcript holds them. However many announces come together, they share one room. */
export function entriesFor(
  letters: readonly InboxMessage[],
  contextWindow: number | undefined,
  fullTexts: string,
): Entry[] {
  const announces = letters.filter((letter) => letter.kind === "announce");
  const headBytes = announces.reduce((sum, { head }) => sum + head.length, 0);
  const share = shareOf(
    announces.map(({ body }) => body),
    contextBudgetBytes(contextWindow) - headBytes,
  );
  const texts = letters.flatMap((letter) => {
    if (letter.kind !== "announce") return letter.kind === "silence" ? [] : [letter.text];
    const body = cutWithPointer(letter.body, Math.max(MIN_SHARE_CHARS, charsIn(share, letter.body)), fullTexts);
    return [`${asNote(letter.head)}\n${asData(body)}`];
  });
  return (texts.length > 0 ? texts : [asNote(prompt("session/announce-none"))]).map((text) => ({ role: "user", text }));
}
