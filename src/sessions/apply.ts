// Carries out what `lifecycle.ts` decides, inside the caller's transaction and with all that follows for other sessions.
// So an announce is never lost or repeated, and no session sleeps on a message.

import { asData, asNote } from "../agent/marking.ts";
import type { TurnEnd } from "../agent/next-step.ts";
import { prompt } from "../assets.ts";
import type { Deps } from "../deps.ts";
import { messagesIn, UserError } from "../i18n/messages.ts";
import { encode } from "../store/json.ts";
import type { Db, Tx } from "../store/store.ts";
import { cutWithPointer } from "../tools/long-text.ts";
import type { Outcome } from "../tools/tool.ts";
import type { Effect } from "./lifecycle.ts";
import { onKill, onRunEnd, onTurnEnd, onTurnStart, wakeIfReady } from "./lifecycle.ts";
import type { ClaimedRun, RunEnd } from "./run-kind.ts";
import { handlerOf } from "./run-kind.ts";
import { loadSessionState, loadStateOf } from "./state.ts";
import type { InboxMessage, StoredInboxMessage } from "./store/inbox.ts";
import { addToInbox, readInbox, removeFromInbox } from "./store/inbox.ts";
import type { NewRun, Run } from "./store/runs.ts";
import {
  childRuns,
  createRun,
  markEnded,
  openRunOf,
  proxiedScopeOf,
  requeueRun,
  suspendRun,
  updateRun,
} from "./store/runs.ts";
import { readScope } from "./store/scopes.ts";
import type { Send } from "./store/sends.ts";
import { closeSends, markRead, openSend, repliesIn } from "./store/sends.ts";
import type { Session } from "./store/sessions.ts";
import { amendSession, descendantsOf, readSession, updateSession } from "./store/sessions.ts";
import { appendEntries, insertEntry, readRunTail } from "./store/transcripts.ts";
import { entriesFor } from "./turn/inbox-messages.ts";
import type { RunJournal } from "./turn/journal.ts";
import { isSilent, outcomeText, recordReply } from "./views/replies.ts";
import { typedIn } from "./views/shown-lines.ts";
import { exportRun } from "./views/transcript-file.ts";

const MAX_REPLY_CHARS = 24_000;
const MAX_UNSENT = 100;

/** Passed on to the report of a run's end. `journal` saves reading the transcript again. */
interface EndContext extends Pick<RunEnd, "usage" | "handover"> {
  journal?: RunJournal | undefined;
}

export class SessionLifecycle {
  constructor(private readonly deps: Deps<"config" | "agents" | "runKinds">) {}

  get killed(): Outcome {
    return { status: "killed", error: messagesIn(this.deps.config().language).run.stopped };
  }

  /** Whether one more child of this session may be at work. */
  async hasRoom(db: Db, parentKey: string): Promise<boolean> {
    const working = (await childRuns(db, parentKey)).filter((run) => !proxiedScopeOf(run));
    return working.length < this.deps.config().agents.defaults.subagents.maxChildrenPerAgent;
  }

  async whyNotWritable(db: Db, { key, parentKey, isArchived, settings }: Session) {
    if (isArchived || settings.isClosed) return isArchived ? "archived" : "closed";
    return parentKey === null || (await openRunOf(db, key)) || (await this.hasRoom(db, parentKey)) ? undefined : "full";
  }

  async requireWritable(db: Db, session: Session): Promise<void> {
    const reason = await this.whyNotWritable(db, session);
    if (reason) throw new UserError((t) => t.session[reason](session.settings.label), "untimely");
  }

  async post(tx: Tx, sessionKey: string, message: InboxMessage): Promise<void> {
    await addToInbox(tx, sessionKey, message);
    const state = await loadSessionState(tx, sessionKey);
    await this.apply(tx, state.session, wakeIfReady(state));
  }

  /** For a run that has just been claimed. A turn that a crash or a pause broke off reads nothing new. */
  async startTurn(tx: Tx, queued: Run, claimed: Run): Promise<Session> {
    const isFirstTurn = queued.startedAt === null;
    if (isFirstTurn) await handlerOf(this.deps.runKinds, claimed).onStart?.(tx, claimed, claimed.kind);
    if (!queued.wait) return readSession(tx.db, claimed.sessionKey);
    const state = await loadStateOf(tx, claimed);
    await this.apply(tx, state.session, onTurnStart(state, isFirstTurn));
    return state.session;
  }

  async endTurn(tx: Tx, { run, session }: ClaimedRun, end: TurnEnd, context: EndContext): Promise<void> {
    const { journal } = context;
    const state = journal?.isUnreachable
      ? { session, run, inbox: [], awaitedChildren: 0, sendIds: [] }
      : await loadStateOf(tx, run);
    const effects = onTurnEnd(state, end, tx.now);
    // The first effect updates the run under its fencing token, so a stale claim fails before the transcript is written.
    await this.apply(tx, state.session, effects.splice(0, 1));
    await journal?.writePending(tx);
    await this.apply(tx, state.session, effects, context);
  }

  /** Ends a run from outside its turn. */
  async endRun(tx: Tx, run: Run, outcome: Outcome, { isSilent, usage }: EndContext & { isSilent?: boolean } = {}) {
    const state = await loadStateOf(tx, run);
    await this.apply(tx, state.session, onRunEnd(state, outcome, isSilent), { usage });
    tx.wake();
  }

  /** Returns whether the session had a run. */
  async kill(tx: Tx, sessionKey: string, { isSilent = false } = {}): Promise<boolean> {
    const state = await loadSessionState(tx, sessionKey);
    const typed = typedIn(state.inbox);
    const unsent = [...(state.session.settings.unsent ?? []), ...typed].slice(-MAX_UNSENT);
    if (typed.length > 0) await amendSession(tx, state.session, { unsent });
    await this.apply(tx, state.session, onKill(state, this.killed, isSilent));
    tx.wake();
    return state.run !== undefined;
  }

  /** Spares a dispatched project, which does not belong to the chat. Returns how many it killed. */
  async killChildren(tx: Tx, parentKey: string, options?: { isSilent: boolean }): Promise<number> {
    const runs = (await childRuns(tx.db, parentKey)).filter((run) => !proxiedScopeOf(run));
    for (const { sessionKey } of runs) await this.kill(tx, sessionKey, options);
    return runs.length;
  }

  /** Ends the turn and the children, and returns how many runs that was. Announces that have arrived are kept for the next turn. */
  async stop(tx: Tx, { key, depth }: Session): Promise<number> {
    // A sub-agent's parent may be waiting for it, and has to be told.
    if (depth > 0) return Number(await this.kill(tx, key));
    const announces = (await readInbox(tx.db, key)).filter(({ kind }) => kind === "announce");
    const stopped =
      Number(await this.kill(tx, key, { isSilent: true })) + (await this.killChildren(tx, key, { isSilent: true }));
    await removeFromInbox(tx, await readInbox(tx.db, key));
    for (const { id: _, ...message } of announces) await addToInbox(tx, key, message);
    return stopped;
  }

  /** Stores the result of a `sessions_send` that is waiting, and lets its turn go on. */
  async resolveSend(tx: Tx, run: Run, callId: string, result: { status: string; reply?: string; error?: string }) {
    const text = this.deps.config().secrets.mask(JSON.stringify(result));
    await appendEntries(tx, run, [{ role: "tool", callId, text, isError: result.status === "error" }]);
    await requeueRun(tx, run);
  }

  private async apply(tx: Tx, session: Session, effects: Effect[], context: EndContext = {}): Promise<void> {
    for (const effect of effects) await this.applyOne(tx, session, effect, context);
  }

  private async applyOne(tx: Tx, session: Session, effect: Effect, context: EndContext): Promise<unknown> {
    const { key, settings } = session;
    switch (effect.type) {
      case "start-run":
        await updateSession(tx, key, { archive_at: null });
        return createRun(tx, session, { kind: effect.kind, wait: { for: "inbox" } });
      case "suspend":
        return suspendRun(tx, effect.run, { for: "inbox" });
      case "requeue":
        return requeueRun(tx, effect.run);
      case "end-run":
        return markEnded(tx, effect.run, effect.outcome);
      case "read":
        return this.read(tx, session, effect.run, effect.messages);
      case "discard":
        return removeFromInbox(tx, effect.messages);
      case "set-aside":
        return updateRun(tx, effect.run, { aside: effect.aside ? encode(effect.aside) : null });
      case "set-awaits":
        return updateSession(tx, key, { awaits: effect.until });
      case "answer-send":
        for (const send of await closeSends(tx, "id", effect.sendId)) await this.answer(tx, send, effect.outcome);
        return undefined;
      case "reply":
        return recordReply(tx, session, effect.text);
      case "abandon-sends":
        return closeSends(tx, "from_key", key);
      case "kill-descendants":
        for (const descendant of await descendantsOf(tx.db, key))
          await this.kill(tx, descendant.key, { isSilent: true });
        return undefined;
      case "close-session":
        return updateSession(tx, key, {
          awaits: null,
          archive_at: settings.keepMs === undefined ? null : tx.now + settings.keepMs,
        });
      case "report": {
        const { run, outcome } = effect;
        const tail = context.journal?.tail ?? (await readRunTail(tx.db, run));
        await exportRun(tx, this.deps.config().home.transcriptOf(session.agentId, run.sessionId), run, tail);
        const end = { ...context, session, run, outcome, entries: tail.filter(({ runId }) => runId === run.id) };
        return effect.isSilent || handlerOf(this.deps.runKinds, run).onEnd?.(tx, end, run.kind);
      }
    }
  }

  private async read(tx: Tx, session: Session, run: Run, messages: StoredInboxMessage[]): Promise<void> {
    const { config, agents } = this.deps;
    const contextWindow = messages.some(({ kind }) => kind === "announce")
      ? await agents.contextWindowOf({ ...session, scope: (await readScope(tx.db, session.scopeId)).settings })
      : undefined;
    await removeFromInbox(tx, messages);
    await appendEntries(tx, run, entriesFor(messages, contextWindow, config().home.fullTextsOf(session.id)));
    for (const message of messages) if (message.kind === "send") await markRead(tx, message.sendId, run.id);
  }

  /** An answer goes to the call that waits for it. If none does, it is passed on as a message while the chain allows. */
  private async answer(tx: Tx, send: Send, outcome: Outcome): Promise<void> {
    const { home, session: rules } = this.deps.config();
    const { session: sender, run } = await loadSessionState(tx, send.from_key);
    const isOk = outcome.status === "success";
    const text = cutWithPointer(outcomeText(outcome), MAX_REPLY_CHARS, home.fullTextsOf(sender.id));
    if (run?.wait?.for === "reply" && run.wait.sendId === send.id) {
      const result = isOk ? { status: "ok", reply: isSilent(text) ? "" : text } : { status: "error", error: text };
      return this.resolveSend(tx, run, run.wait.callId, result);
    }
    if (isSilent(text) || (await this.whyNotWritable(tx.db, sender))) return;
    if (!isOk) {
      // Only the agent that chose to send is told of a failure, and not one whose reply was passed on for it.
      const notice = `${asNote(prompt("send/failed", { to: send.to_key }))}\n${asData(text)}`;
      if (send.id === send.chain_id && outcome.status !== "killed")
        await this.post(tx, sender.key, { kind: "message", text: notice });
    } else if ((await repliesIn(tx.db, send.chain_id)) < rules.agentToAgent.maxPingPongTurns) {
      const reply = { from: send.to_key, to: sender.key, text, chainId: send.chain_id, isReply: true };
      await this.post(tx, sender.key, await openSend(tx, reply));
    }
  }
}

/** Starts the first run of a new session, with its message written straight into the transcript at `position`. */
export async function startRun(tx: Tx, session: Session, text: string, fields: NewRun, position = 0) {
  const run = await createRun(tx, session, fields);
  return { run, transcript: [await insertEntry(tx, run, position, { role: "user", text })] };
}
