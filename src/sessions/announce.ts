// The message that tells a parent that its child has ended.

import { prompt } from "../assets.ts";
import type { Home } from "../config/home.ts";
import type { Deps } from "../deps.ts";
import { textOf } from "../models/conversation.ts";
import type { Usage } from "../models/usage.ts";
import { addUsage, NO_USAGE } from "../models/usage.ts";
import { recordEvent } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import { headAndTail } from "../tools/long-text.ts";
import { filesWrittenIn } from "./inputs/shared-files.ts";
import type { RunEnd } from "./run-kind.ts";
import type { InboxMessage } from "./store/inbox.ts";
import type { StoredEntry } from "./store/transcripts.ts";
import { outcomeText, postToListeners, spoken } from "./views/replies.ts";

const MAX_FILES = 30;
const MAX_PARTIAL_CHARS = 2000;

function lastOutput(entries: readonly StoredEntry[]): string | undefined {
  const texts = entries.map(({ entry }) =>
    entry.role === "assistant" ? textOf(entry) : entry.role === "tool" ? entry.text : "",
  );
  return texts.findLast(Boolean);
}

const usageIn = (entries: readonly StoredEntry[]): Usage =>
  entries.flatMap(({ entry }) => ("usage" in entry && entry.usage) || []).reduce(addUsage, NO_USAGE);

/** Tells the parent, the events and the threads that are bound to the child. */
export async function announce({ config, lifecycle }: Deps<"config" | "lifecycle">, tx: Tx, end: RunEnd) {
  const { session, outcome } = end;
  if (session.parentKey === null) return;
  const text = spoken(outcomeText(outcome));
  await postToListeners(tx, session, text);
  const message = announceOf(config().home, end, tx.now);
  const summary = { label: session.settings.label, status: outcome.status, text: text.slice(0, 500) };
  if (message.kind === "announce")
    recordEvent(tx, session.scopeId, { type: "announce", sessionKey: session.parentKey, ...summary });
  await lifecycle.post(tx, session.parentKey, message);
}

function announceOf(home: Home, end: RunEnd, now: number): InboxMessage {
  const { session, run, outcome, entries, usage = usageIn(entries) } = end;
  if (outcome.status === "success" && outcome.result === "ANNOUNCE_SKIP") return { kind: "silence" };
  const facts = prompt("session/announce", {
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
  const written = filesWrittenIn(
    entries.map(({ entry }) => entry),
    outcome,
  );
  const files = written.slice(0, MAX_FILES);
  const listed = [
    ...files.map((file) => JSON.stringify(file)),
    ...(written.length > MAX_FILES ? [`and ${written.length - MAX_FILES} more`] : []),
  ];
  const head = files.length > 0 ? `${facts}\n${prompt("session/announce-files", { files: listed.join(", ") })}` : facts;
  if (outcome.status === "success") return { kind: "announce", head, body: outcome.result, files };
  const partial = lastOutput(entries);
  const body = partial
    ? prompt("session/announce-partial", { error: outcome.error, partial: headAndTail(partial, MAX_PARTIAL_CHARS) })
    : outcome.error;
  return { kind: "announce", head, body, files };
}
