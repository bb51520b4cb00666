// Every decision in the life of a session, as pure functions: its state goes in, and effects come out, in the order in
// which `apply.ts` has to carry them out.

import type { TurnEnd } from "../agent/next-step.ts";
import type { Outcome, Until } from "../tools/tool.ts";
import type { RunKind } from "./run-kind.ts";
import type { SessionState } from "./state.ts";
import type { InboxMessage, StoredInboxMessage } from "./store/inbox.ts";
import { isFromChild } from "./store/inbox.ts";
import type { Aside, Run } from "./store/runs.ts";
import { isConversation } from "./store/sessions.ts";

export type Effect =
  | { type: "start-run"; kind: RunKind }
  | { type: "suspend" | "requeue"; run: Run }
  | { type: "end-run"; run: Run; outcome: Outcome }
  /** Moves messages from the inbox into the transcript. */
  | { type: "read"; run: Run; messages: StoredInboxMessage[] }
  | { type: "discard"; messages: StoredInboxMessage[] }
  | { type: "set-aside"; run: Run; aside: Aside | undefined }
  | { type: "set-awaits"; until: Until | null }
  | { type: "answer-send"; sendId: string; outcome: Outcome }
  | { type: "reply"; text: string }
  | { type: "abandon-sends" | "kill-descendants" | "close-session" }
  /** Exports the transcript and, unless `isSilent`, tells whoever the run's kind reports to. */
  | { type: "report"; run: Run; outcome: Outcome; isSilent: boolean };

type Running = SessionState & { run: Run };

const when = (condition: unknown, effect: Effect): Effect[] => (condition ? [effect] : []);
const has = (messages: readonly InboxMessage[], wanted: InboxMessage["kind"]) =>
  messages.some(({ kind }) => kind === wanted);

/** A turn reads one message at most, so that each gets its own answer. */
const nextMessage = ({ inbox }: SessionState) =>
  inbox.find((message) => message.kind === "message" || message.kind === "send");

/** Whether the children alone are a reason for a turn. */
function areResultsDue({ session: { awaits }, inbox, awaitedChildren }: SessionState): boolean {
  return (awaits !== null && awaitedChildren === 0) || (awaits !== "all" && has(inbox, "announce"));
}

/** Gives the session a turn, if it is between turns and has a reason for one. */
export function wakeIfReady(state: SessionState): Effect[] {
  const { session, run, inbox } = state;
  const isAsleep = run ? run.state === "waiting" && run.wait?.for === "inbox" : inbox.length > 0;
  if (!isAsleep || (inbox.every(isFromChild) && !areResultsDue(state))) return [];
  if (run) return [{ type: "requeue", run }];
  const message = nextMessage(state);
  const announces = has(inbox, "steer") || (message?.kind === "message" && message.announces);
  const type = announces ? "subagent" : message?.kind === "send" && session.depth > 0 ? "send" : "chat";
  return [{ type: "start-run", kind: { type } }];
}

/** For a run that was asleep and has just been claimed. Its own work comes before the next message. */
export function onTurnStart(state: Running, isFirstTurn: boolean): Effect[] {
  const { run, inbox, awaitedChildren } = state;
  const { awaits } = state.session;
  const hasOwnWork = !isFirstTurn && (has(inbox, "steer") || areResultsDue(state));
  const message = hasOwnWork ? undefined : nextMessage(state);
  const messages = inbox.filter((one) => one === message || one.kind === "steer" || isFromChild(one));
  const aside = message && (message.kind === "send" ? { sendId: message.sendId } : {});
  const isWaitOver = awaits && (awaitedChildren === 0 || (awaits === "any" && has(messages, "announce")));
  return [
    { type: "read", run, messages },
    ...when(!isFirstTurn, { type: "set-aside", run, aside }),
    ...when(isWaitOver, { type: "set-awaits", until: null }),
  ];
}

/** The first effect always changes the run itself, and so fails under a stale claim. */
export function onTurnEnd(state: Running, end: TurnEnd, now: number): Effect[] {
  const { run, inbox, awaitedChildren } = state;
  if (end.status === "yielded") return sleep(state, now, end.until);
  if (end.status !== "success") return onRunEnd(state, end);
  if (run.aside) {
    // Only the one who asked gets this answer. All others are still owed the run's own, so the wait goes on.
    const { sendId } = run.aside;
    const answer: Effect = sendId ? { type: "answer-send", sendId, outcome: end } : { type: "reply", text: end.result };
    return sleep(state, now).toSpliced(1, 0, answer);
  }
  if (run.depth > 0 && (awaitedChildren > 0 || has(inbox, "announce"))) return sleep(state, now, "all");
  return has(inbox, "steer") ? sleep(state, now) : onRunEnd(state, end);
}

function sleep(state: Running, now: number, until?: Until): Effect[] {
  const run: Run = { ...state.run, state: "waiting", wait: { for: "inbox" }, touchedAt: now };
  const session = { ...state.session, awaits: until ?? state.session.awaits };
  return [
    { type: "suspend", run: state.run },
    ...when(until, { type: "set-awaits", until: session.awaits }),
    ...wakeIfReady({ ...state, session, run }),
  ];
}

/** `isSilent`: whoever the run reports to has asked for its end, or is being stopped too. */
export function onRunEnd(state: Running, outcome: Outcome, isSilent = false): Effect[] {
  const { session, run, inbox, sendIds } = state;
  // No sub-agent's work outlives its run, since nobody would be left to read the result.
  const closes = !isConversation(session);
  const closed = { session: { ...session, awaits: null }, inbox: inbox.filter((one) => !isFromChild(one)) };
  return [
    { type: "end-run", run, outcome },
    ...when(closes && outcome.status !== "success", { type: "kill-descendants" }),
    ...when(closes, { type: "discard", messages: inbox.filter(isFromChild) }),
    ...when(closes, { type: "close-session" }),
    ...sendIds.map((sendId): Effect => ({ type: "answer-send", sendId, outcome })),
    // A follow-up becomes a run before the parent is told, so that a wait for all children includes it.
    ...wakeIfReady({ ...state, ...(closes && closed), run: undefined }),
    { type: "report", run, outcome, isSilent },
  ];
}

/** Ends the session's run, and drops what it has not read and the replies that it is owed. */
export function onKill(state: SessionState, outcome: Outcome, isSilent: boolean): Effect[] {
  const { session, run, inbox } = state;
  return [
    { type: "discard", messages: inbox },
    { type: "set-awaits", until: null },
    { type: "abandon-sends" },
    ...(run ? onRunEnd({ ...state, run, inbox: [], session: { ...session, awaits: null } }, outcome, isSilent) : []),
    ...inbox.flatMap((one): Effect[] =>
      one.kind === "send" ? [{ type: "answer-send", sendId: one.sendId, outcome }] : [],
    ),
  ];
}
