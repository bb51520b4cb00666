// Every step in the life of a run, but the turn itself. Each is a part of the caller's transaction, with all that it
// owes to other sessions: so an announce cannot be lost or come twice, and no session sleeps on a letter.

import { asData, asNote } from "../agent/marking.ts";
import type { TurnEnd } from "../agent/next-step.ts";
import { prompt } from "../assets.ts";
import type { Config } from "../config/config.ts";
import { messagesIn } from "../i18n/messages.ts";
import type { Usage } from "../models/usage.ts";
import { recordEvent } from "../store/events.ts";
import { encode } from "../store/json.ts";
import type { Db, Tx } from "../store/store.ts";
import { cutWithPointer } from "../tools/long-text.ts";
import type { Outcome, Until } from "../tools/tool.ts";
import { announceOf, type Ending, entriesFor } from "./announce.ts";
import { isSilent, postToListeners, recordReply, spoken } from "./replies.ts";
import {
  deliver,
  hasWorkInHand,
  type InboxMessage,
  isFromChild,
  nextMessage,
  readInbox,
  removeFromInbox,
  shouldWake,
} from "./store/inbox.ts";
import {
  type Aside,
  awaitedRuns,
  childRuns,
  createRun,
  openRunOf,
  type Recipients,
  type ReportTo,
  type Run,
  requeueRun,
  suspendRun,
  updateRun,
} from "./store/runs.ts";
import { closeSends, markRead, openSend, repliesIn, type Send } from "./store/sends.ts";
import { descendantsOf, readSession, type Session, updateSession } from "./store/sessions.ts";
import { appendEntries, exportTranscript, readTranscript } from "./store/transcripts.ts";

const MAX_REPLY_CHARS = 24_000;

export interface Recipient<About> {
  started?(tx: Tx, run: Run, about: About): Promise<void>;
  ended(tx: Tx, run: Run, about: About, outcome: Outcome): Promise<void>;
}

/** In this order, since a child that ends between the two looks leaves its announce. */
export const hasChildrenToHear = async (db: Db, sessionKey: string): Promise<boolean> =>
  (await awaitedRuns(db, sessionKey)).length > 0 ||
  (await readInbox(db, sessionKey)).some(({ kind }) => kind === "announce");

export class Lifecycle {
  /** For the kinds that other modules add. A run whose kind has no entry keeps its outcome for whoever asks. */
  readonly recipients: { [Kind in keyof Recipients]?: Recipient<Recipients[Kind]> } = {};

  constructor(private readonly config: Config) {}

  get killed(): Outcome {
    return { status: "killed", error: messagesIn(this.config.language).run.stopped };
  }

  /** Whether one more child of this session may be at work. */
  async hasRoom(db: Db, parentKey: string): Promise<boolean> {
    const working = (await childRuns(db, parentKey)).filter(({ wait }) => wait?.for !== "scope");
    return working.length < this.config.agents.defaults.subagents.maxChildrenPerAgent;
  }

  /** Why a session cannot be written to just now, if it cannot. */
  async whyNotWritable(
    db: Db,
    { key, parentKey, isArchived, settings }: Session,
  ): Promise<"archived" | "closed" | "full" | undefined> {
    if (isArchived || settings.isClosed) return isArchived ? "archived" : "closed";
    return parentKey === null || (await openRunOf(db, key)) || (await this.hasRoom(db, parentKey)) ? undefined : "full";
  }

  async post(tx: Tx, sessionKey: string, letter: InboxMessage): Promise<void> {
    await deliver(tx, sessionKey, letter);
    await this.stir(tx, sessionKey);
  }

  /** For a run that has just been claimed. `wasAsleep`: this is a new turn, not one that goes on after a break. */
  async beginTurn(
    tx: Tx,
    run: Run,
    session: Session,
    turn: { isFirst: boolean; wasAsleep: boolean; contextWindow(): Promise<number | undefined> },
  ): Promise<void> {
    if (turn.isFirst) await this.recipientOf(run.reportTo).started(tx, run);
    if (!turn.wasAsleep) return;
    const inbox = await readInbox(tx.db, session.key);
    const unfinished = session.awaits ? (await awaitedRuns(tx.db, session.key)).length : 0;
    const message = turn.isFirst || !hasWorkInHand(inbox, session.awaits, unfinished) ? nextMessage(inbox) : undefined;
    const letters = inbox.filter((letter) => letter === message || letter.kind === "steer" || isFromChild(letter));
    const hasNews = letters.some(({ kind }) => kind === "announce");
    await removeFromInbox(tx, letters);
    await appendEntries(
      tx,
      run,
      entriesFor(letters, hasNews ? await turn.contextWindow() : undefined, this.config.home.fullTextsOf(session.id)),
    );
    const sendId = message?.kind === "send" ? message.sendId : undefined;
    if (sendId) await markRead(tx, sendId, run.id);
    if (!turn.isFirst) await updateRun(tx, run, { aside: message ? encode({ sendId }) : null });
    if (session.awaits && (unfinished === 0 || (session.awaits === "any" && hasNews)))
      await updateSession(tx, session.key, { awaits: null });
  }

  /** A final answer ends the run, unless there is a steer to read or, for a sub-agent, a child to hear from. */
  async endTurn(tx: Tx, run: Run, end: TurnEnd): Promise<void> {
    if (end.status === "yielded") return this.sleep(tx, run, end.until);
    if (end.status !== "success") return this.finish(tx, run, end);
    const aside = (await openRunOf(tx.db, run.sessionKey))?.aside;
    if (aside) return this.endAside(tx, run, aside, end);
    if (run.depth > 0 && (await hasChildrenToHear(tx.db, run.sessionKey))) return this.sleep(tx, run, "all");
    const letters = await readInbox(tx.db, run.sessionKey);
    return letters.some(({ kind }) => kind === "steer") ? this.sleep(tx, run) : this.finish(tx, run, end);
  }

  /** Ends a run, and tells all who wait for it. `isUnheard`: its recipient asked for this, or is being stopped too. */
  async finish(
    tx: Tx,
    run: Run,
    outcome: Outcome,
    { isUnheard = false, usage }: { isUnheard?: boolean; usage?: Usage } = {},
  ): Promise<void> {
    await updateRun(tx, run, {
      state: "ended",
      wait: null,
      outcome: encode(outcome),
      activity: null,
      touched_at: tx.now,
    });
    tx.wake();
    const session = await readSession(tx.db, run.sessionKey);
    const transcript = await readTranscript(tx.db, run.sessionId);
    tx.onCommit(() => exportTranscript(this.config.home, session.agentId, run.sessionId, transcript));
    if (session.depth > 0 || session.settings.isClosed) await this.retire(tx, session, outcome);

    for (const send of await closeSends(tx, "run_id", run.id)) await this.answer(tx, send, outcome);
    // A follow-up becomes a run before the requester is told, so that a wait for all children takes it in.
    // The inbox is asked first because a cluster has read that already, while `stir` would cost a round trip.
    if ((await readInbox(tx.db, session.key)).length > 0) await this.stir(tx, session.key);
    if (!isUnheard)
      await this.report(tx, {
        session,
        run,
        outcome,
        usage,
        now: tx.now,
        lines: transcript.filter(({ runId }) => runId === run.id),
      });
  }

  /** Ends a session's run, and drops what it has not read and the replies that it is owed. Gives whether there was a run. */
  async kill(tx: Tx, sessionKey: string, { isUnheard = false } = {}): Promise<boolean> {
    const letters = await readInbox(tx.db, sessionKey);
    await removeFromInbox(tx, letters);
    await updateSession(tx, sessionKey, { awaits: null });
    await closeSends(tx, "from_key", sessionKey);
    const run = await openRunOf(tx.db, sessionKey);
    if (run) await this.finish(tx, run, this.killed, { isUnheard });
    for (const letter of letters) {
      for (const send of letter.kind === "send" ? await closeSends(tx, "id", letter.sendId) : [])
        await this.answer(tx, send, this.killed);
    }
    return run !== undefined;
  }

  /** Gives a `sessions_send` that is waiting its result, and lets the turn go on. */
  async resolveSend(
    tx: Tx,
    run: Run,
    callId: string,
    result: { status: string; reply?: string; error?: string },
  ): Promise<void> {
    const text = this.config.secrets.mask(JSON.stringify(result));
    await appendEntries(tx, run, [{ role: "tool", callId, text, isError: result.status === "error" }]);
    await requeueRun(tx, run);
  }

  /** Gives the session a turn, if it is between turns and has reason for one. */
  private async stir(tx: Tx, sessionKey: string): Promise<void> {
    const run = await openRunOf(tx.db, sessionKey);
    if (run && !(run.state === "waiting" && run.wait?.for === "inbox")) return;
    const letters = await readInbox(tx.db, sessionKey);
    if (!run && letters.length === 0) return;
    const session = await readSession(tx.db, sessionKey);
    if (!shouldWake(letters, session.awaits, (await awaitedRuns(tx.db, sessionKey)).length)) return;
    if (run) return requeueRun(tx, run);

    const message = nextMessage(letters);
    const announces =
      letters.some(({ kind }) => kind === "steer") || (message?.kind === "message" && message.announces);
    const listener = message?.kind === "send" && session.depth > 0 ? "sender" : "chat";
    await updateSession(tx, sessionKey, { archive_at: null });
    await createRun(tx, session, { reportTo: { kind: announces ? "requester" : listener, about: null } });
  }

  /** Only the one who asked gets the answer. All others are still owed the run's own, so the wait goes on. */
  private async endAside(tx: Tx, run: Run, { sendId }: Aside, end: Extract<Outcome, { status: "success" }>) {
    for (const send of sendId ? await closeSends(tx, "id", sendId) : []) await this.answer(tx, send, end);
    if (!sendId) await recordReply(tx, run, { text: end.result });
    return this.sleep(tx, run);
  }

  private async sleep(tx: Tx, run: Run, until?: Until): Promise<void> {
    await suspendRun(tx, run, { for: "inbox" });
    if (until) await updateSession(tx, run.sessionKey, { awaits: until });
    await this.stir(tx, run.sessionKey);
  }

  /** No sub-agent's work outlives its run, for nobody would be left to hear of it. */
  private async retire(tx: Tx, { key, settings }: Session, outcome: Outcome): Promise<void> {
    if (outcome.status !== "success") {
      for (const descendant of await descendantsOf(tx.db, key))
        await this.kill(tx, descendant.key, { isUnheard: true });
    }
    await removeFromInbox(tx, (await readInbox(tx.db, key)).filter(isFromChild));
    await updateSession(tx, key, {
      awaits: null,
      archive_at: settings.keepMs === undefined ? null : tx.now + settings.keepMs,
    });
  }

  /** An answer goes to the call that waits for it. If none does, it is passed on as a message while the chain allows. */
  private async answer(tx: Tx, send: Send, outcome: Outcome): Promise<void> {
    const sender = await readSession(tx.db, send.from_key);
    const said = outcome.status === "success" ? outcome.result : outcome.error;
    const text = cutWithPointer(said, MAX_REPLY_CHARS, this.config.home.fullTextsOf(sender.id));
    const run = await openRunOf(tx.db, sender.key);
    if (run?.wait?.for === "reply" && run.wait.sendId === send.id) {
      const result =
        outcome.status === "success"
          ? { status: "ok", reply: isSilent(text) ? "" : text }
          : { status: "error", error: text };
      return this.resolveSend(tx, run, run.wait.callId, result);
    }
    if (isSilent(text) || (await this.whyNotWritable(tx.db, sender))) return;
    if (outcome.status !== "success") {
      // Only the agent that chose to send is told of a failure, and not one whose reply was passed on for it.
      const notice = `${asNote(prompt("send/failed", { to: send.to_key }))}\n${asData(text)}`;
      if (send.id === send.chain_id && outcome.status !== "killed")
        await this.post(tx, sender.key, { kind: "message", text: notice });
    } else if ((await repliesIn(tx.db, send.chain_id)) < this.config.session.agentToAgent.maxPingPongTurns) {
      await this.post(
        tx,
        sender.key,
        await openSend(tx, { from: send.to_key, to: sender.key, text, chainId: send.chain_id, isReply: true }),
      );
    }
  }

  private async report(tx: Tx, ending: Ending): Promise<void> {
    const { run, session, outcome } = ending;
    const text = outcome.status === "success" ? outcome.result : outcome.error;
    if (run.reportTo.kind === "chat") return recordReply(tx, run, { text, isError: outcome.status !== "success" });
    if (run.reportTo.kind !== "requester" || run.parentKey === null)
      return this.recipientOf(run.reportTo).ended(tx, run, outcome);
    await postToListeners(tx, run, spoken(text));
    const letter = announceOf(this.config.home, ending);
    if (letter.kind === "announce") {
      const news = {
        sessionKey: run.parentKey,
        label: session.settings.label,
        status: outcome.status,
        text: spoken(text).slice(0, 500),
      };
      await recordEvent(tx, run.scopeId, { type: "announce", ...news });
    }
    await this.post(tx, run.parentKey, letter);
  }

  private recipientOf<Kind extends keyof Recipients>({ kind, about }: ReportTo<Kind>) {
    const recipient: Recipient<Recipients[Kind]> | undefined = this.recipients[kind];
    return {
      started: async (tx: Tx, run: Run) => recipient?.started?.(tx, run, about),
      ended: async (tx: Tx, run: Run, outcome: Outcome) => recipient?.ended(tx, run, about, outcome),
    };
  }
}
