// A transcript as a turn holds it. Until the run loses its claim, nobody else adds to it.
//
// It is read from the session's `contextFrom` on, so a long chat costs no more than its context. In memory, positions
// count from there. A final answer is not written by itself, but with the next write, which is usually the run's end.
import type { Entry, Journal } from "../../agent/transcript.ts";
import { lastExchange } from "../../agent/transcript.ts";
import { stringOf } from "../../input/data.ts";
import { argumentsOf, callsOf, textOf } from "../../models/conversation.ts";
import { encode } from "../../store/json.ts";
import type { Change, Db, Store, TransactionOptions, Tx } from "../../store/store.ts";
import type { ClaimedRun } from "../run-kind.ts";
import { readInbox, removeFromInbox } from "../store/inbox.ts";
import type { Activity } from "../store/runs.ts";
import { updateRun } from "../store/runs.ts";
import { updateSession } from "../store/sessions.ts";
import type { StoredEntry } from "../store/transcripts.ts";
import { insertEntry, readTranscript } from "../store/transcripts.ts";
import { recordReply } from "../views/replies.ts";

const MAX_SUBJECT_CHARS = 200;

function activityOf(entries: readonly Entry[]): Activity {
  const answers = entries.filter(({ role }) => role === "assistant").length;
  const { openCall } = lastExchange(entries);
  if (!openCall) return { step: answers + 1 };
  const input = argumentsOf(openCall) ?? {};
  const subject = stringOf(input.path ?? input.command ?? input.url ?? input.query ?? "");
  return { step: answers, tool: { name: openCall.name, subject: subject.slice(0, MAX_SUBJECT_CHARS) } };
}

const shifted = (entry: Entry, by: number): Entry =>
  entry.role === "compaction" ? { ...entry, keepFrom: Math.max(0, entry.keepFrom + by) } : entry;

export class RunJournal implements Journal {
  readonly entries: Entry[];
  readonly runStart: number;

  /** `alsoWrite` is part of each write: the charge for a call commits with its answer. */
  private constructor(
    private readonly store: Store,
    private readonly claimed: ClaimedRun,
    private readonly stored: StoredEntry[],
    private readonly alsoWrite: Change,
  ) {
    this.entries = stored.map(({ entry }) => shifted(entry, -claimed.session.contextFrom));
    this.runStart = stored.findLastIndex(({ runId }) => runId !== claimed.run.id) + 1;
  }

  static async open(store: Store, claimed: ClaimedRun, alsoWrite: Change): Promise<RunJournal> {
    const { run, session, transcript } = claimed;
    const stored = transcript ?? (await readTranscript(store.db, run.sessionId, session.contextFrom));
    return new RunJournal(store, claimed, stored, alsoWrite);
  }

  /** What `readRunTail` would return, if that is all in memory. */
  get tail(): StoredEntry[] | undefined {
    const isWhole = this.runStart > 0 || this.claimed.session.contextFrom === 0;
    return isWhole ? this.stored.slice(Math.max(0, this.runStart - 1)) : undefined;
  }

  /** Nothing can be addressed to a closed session that has never spawned, so its inbox need not be read. */
  get isUnreachable(): boolean {
    const spawns = (entry: Entry) =>
      entry.role === "assistant" && callsOf(entry).some(({ name }) => name === "sessions_spawn");
    return this.claimed.session.settings.isClosed === true && !this.entries.some(spawns);
  }

  async append(entry: Entry): Promise<void> {
    if (entry.role === "assistant" && callsOf(entry).length === 0) this.entries.push(entry);
    else await this.write(() => [entry], { synced: entry.role === "started", lock: this.ownLock });
  }

  commit(work: (tx: Tx, runId: string) => Promise<Entry[]>): Promise<void> {
    return this.write((tx) => work(tx, this.claimed.run.id), {});
  }

  async flush(): Promise<void> {
    if (this.entries.length > this.stored.length) await this.write(() => [], { lock: this.ownLock });
  }

  /** The caller has updated the run in this transaction, which proves that the claim still holds. */
  async writePending(tx: Tx): Promise<void> {
    const { run, session } = this.claimed;
    const { stored } = this;
    const { length } = stored;
    tx.onRollback(() => stored.splice(length));
    for (const entry of this.entries.slice(length)) {
      stored.push(await insertEntry(tx, run, session.contextFrom + stored.length, shifted(entry, session.contextFrom)));
      const isInterim = entry.role === "assistant" && entry.finish === "stop" && callsOf(entry).length > 0;
      if (isInterim && run.kind.type === "chat") await recordReply(tx, session, textOf(entry));
      if (entry.role !== "compaction") continue;
      await updateSession(tx, session.key, {
        context_from: session.contextFrom + Math.min(entry.keepFrom, this.runStart),
      });
    }
    await this.alsoWrite(tx);
  }

  async receiveSteers(): Promise<void> {
    const { run, session } = this.claimed;
    const steersIn = async (db: Db) =>
      (await readInbox(db, run.sessionKey)).filter((message) => message.kind === "steer");
    if (session.settings.isClosed || (await steersIn(this.store.db)).length === 0) return;
    await this.commit(async (tx) => {
      const steers = await steersIn(tx.db);
      await removeFromInbox(tx, steers);
      return steers.map(({ text }) => ({ role: "user", text }));
    });
  }

  show(name: string, subject: string): Promise<void> {
    const step = Math.max(1, activityOf(this.entries.slice(this.runStart)).step - 1);
    const activity = encode({ step, tool: { name, subject: subject.slice(0, MAX_SUBJECT_CHARS) } });
    return this.store.transact((tx) => updateRun(tx, this.claimed.run, { activity }), { lock: false });
  }

  /** A chat's text between tool calls is also recorded as an event, which needs its scope's lock. Other runs need none. */
  private get ownLock(): string | false {
    const { kind, scopeId } = this.claimed.run;
    return kind.type === "chat" && scopeId;
  }

  private write(work: Change<Entry[]>, options: TransactionOptions): Promise<void> {
    const { entries } = this;
    return this.store.transact(async (tx) => {
      const added = await work(tx);
      const { length } = entries;
      if (length + added.length === this.stored.length) return;
      entries.push(...added);
      tx.onRollback(() => entries.splice(length, added.length));
      const activity = encode(activityOf(entries.slice(this.runStart)));
      await updateRun(tx, this.claimed.run, { activity, crashes: 0, auto_resumes: 0, touched_at: tx.now });
      await this.writePending(tx);
    }, options);
  }
}
