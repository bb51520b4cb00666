// This process as a worker on the store. It owns scopes, claims their runs as slots allow, and reports each outcome
// to its recipient in the transaction that ends the run.
import type { Journal } from "../agent/transcript.ts";
import type { Config } from "../config/config.ts";
import { messagesIn, Refusal } from "../i18n/messages.ts";
import { recordEvent } from "../store/events.ts";
import type { Owners } from "../store/owners.ts";
import type { Store, Tx } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import { openJournal } from "./journal.ts";
import {
  claimRun,
  endRun,
  type Recipients,
  type ReportTo,
  type Run,
  Superseded,
  unfinishedRuns,
  updateRun,
} from "./runs.ts";
import { readScope, type ScopeSettings, setOwner } from "./scopes.ts";
import { readSession, type Session } from "./sessions.ts";
import type { Turns } from "./turns.ts";

const MAX_CUT_OFFS = 5;
/** The death of another process changes nothing in the store, so it has to be looked for. */
const HEARTBEAT_MS = 250;

export interface Recipient<About> {
  started(tx: Tx, run: Run, about: About): Promise<void>;
  ended(tx: Tx, run: Run, about: About, outcome: Outcome): Promise<void>;
}

/** The worker was told to stop, and its work waits for `resume`. */
export class Paused extends Error {}

interface Claimed {
  run: Run;
  session: Session;
  scope: ScopeSettings;
  journal: Journal;
}

export class Worker {
  /** A run whose kind has no entry here keeps its outcome for whoever asks. */
  readonly recipients: { [Kind in keyof Recipients]?: Recipient<Recipients[Kind]> } = {};
  private readonly active = new Map<string, { run: Run; stop: AbortController; done: Promise<void> }>();
  private readonly waiters = new Set<{ scopeId: string; resolve(): void; reject(error: unknown): void }>();
  private readonly owned = new Set<string>();
  private readonly unwatch: () => void;
  private heartbeat: NodeJS.Timeout | undefined;
  private ticks: Promise<void> = Promise.resolve();
  private isTickDue = false;
  private halted: { reason: unknown; done: Promise<void> } | undefined;

  constructor(
    private readonly config: Config,
    private readonly store: Store,
    readonly owners: Owners,
    private readonly turns: Turns,
  ) {
    this.unwatch = store.watch(() => this.schedule());
  }

  /** Takes a scope unless another live process has it. The runs that its last owner left go back into the queue. */
  async adopt(tx: Tx, scopeId: string): Promise<boolean> {
    if (this.halted) throw this.halted.reason;
    const { owner, settings } = await readScope(tx.db, scopeId);
    if (this.owners.isAlive(owner)) return owner === this.owners.self;
    this.owners.enter();
    await setOwner(tx, scopeId, this.owners.self);
    this.owned.add(scopeId);
    tx.onRollback(() => this.owned.delete(scopeId));
    tx.wake();
    if (owner) this.owners.forget(owner);

    const error = messagesIn(settings.language ?? this.config.language).run.cutOff(MAX_CUT_OFFS);
    for (const run of await this.runningIn(tx, scopeId)) {
      if (run.cutOffs + 1 >= MAX_CUT_OFFS) await this.finish(tx, run, { status: "error", error });
      else await updateRun(tx, run, { state: "queued", cut_offs: run.cutOffs + 1 });
    }
    return true;
  }

  /** Settles when this process owns the scope and none of its runs is left. Until then another owner may do the work. */
  idle(scopeId: string): Promise<void> {
    if (this.halted) return this.halted.done.then(() => Promise.reject(this.halted?.reason));
    this.heartbeat ??= setInterval(() => this.schedule(), HEARTBEAT_MS);
    this.schedule();
    return new Promise((resolve, reject) => this.waiters.add({ scopeId, resolve, reject }));
  }

  /** Lets a scope go, unless work has arrived in it. Looking and letting go are one transaction, so none is missed. */
  async release(tx: Tx, scopeId: string): Promise<boolean> {
    if ((await unfinishedRuns(tx.db)).some((run) => run.scopeId === scopeId)) return false;
    await setOwner(tx, scopeId, null);
    this.owned.delete(scopeId);
    tx.onRollback(() => this.owned.add(scopeId));
    return true;
  }

  owns(scopeId: string): boolean {
    return this.owned.has(scopeId);
  }

  /** Stops every run where it is, at no cost to it, and gives up all scopes. */
  halt(reason: unknown = new Paused()): Promise<void> {
    const stopAll = async () => {
      this.unwatch();
      clearInterval(this.heartbeat);
      await this.ticks;
      for (const { stop } of this.active.values()) stop.abort(reason);
      await Promise.all([...this.active.values()].map(({ done }) => done));
      // If the store cannot be written, the scopes are left as a crash would leave them.
      if (this.owned.size > 0) await this.store.transact((tx) => this.pauseOwned(tx)).catch(() => {});
      this.owners.leave();
      for (const { reject } of this.waiters) reject(reason);
    };
    this.halted ??= { reason, done: stopAll() };
    return this.halted.done;
  }

  private async pauseOwned(tx: Tx): Promise<void> {
    for (const scopeId of this.owned) {
      for (const run of await this.runningIn(tx, scopeId))
        await updateRun(tx, run, { state: "queued", touched_at: tx.now });
      await setOwner(tx, scopeId, null, { paused: true });
    }
  }

  private async runningIn(tx: Tx, scopeId: string): Promise<Run[]> {
    return (await unfinishedRuns(tx.db)).filter((run) => run.scopeId === scopeId && run.state === "running");
  }

  private schedule(): void {
    if (this.isTickDue || this.halted) return;
    this.isTickDue = true;
    this.ticks = this.ticks.then(() => this.tick()).catch((error) => void this.halt(error));
  }

  private async tick(): Promise<void> {
    this.isTickDue = false;
    if (this.halted || this.owned.size + this.waiters.size === 0) return;
    const { claimed, busy } = await this.store.transact((tx) => this.claim(tx));
    for (const one of claimed) {
      const stop = new AbortController();
      const done = this.carryOut(one, stop)
        .catch((error) => void (error instanceof Superseded || this.halt(error)))
        .finally(() => {
          this.active.delete(one.run.id);
          this.schedule();
        });
      this.active.set(one.run.id, { run: one.run, stop, done });
    }
    for (const waiter of this.waiters) {
      if (!this.owned.has(waiter.scopeId) || busy.has(waiter.scopeId)) continue;
      this.waiters.delete(waiter);
      waiter.resolve();
    }
  }

  /** Stops the runs that were ended from outside, and claims those that can start. Tells which scopes have work left. */
  private async claim(tx: Tx): Promise<{ claimed: Claimed[]; busy: Set<string> }> {
    for (const { scopeId } of this.waiters) if (!this.owned.has(scopeId)) await this.adopt(tx, scopeId);
    const runs = await unfinishedRuns(tx.db);
    const running = runs.filter(({ state }) => state === "running");

    const claims = new Map(running.map(({ id, claim }) => [id, claim]));
    const stale = [...this.active.values()].filter(({ run }) => claims.get(run.id) !== run.claim);
    for (const { stop } of stale) stop.abort(new Superseded());
    // Nothing starts in a scope while a run that has been stopped may still be touching its files.
    const stopping = new Set(stale.map(({ run }) => run.scopeId));

    const living = new Set(
      [...new Set(running.map(({ owner }) => owner))].filter((owner) => this.owners.isAlive(owner)),
    );
    const { maxConcurrent } = this.config.agents.defaults.subagents;
    let freeSlots = maxConcurrent - running.filter((run) => run.sharesSlots && living.has(run.owner)).length;
    const claimed: Claimed[] = [];
    for (const queued of runs) {
      if (queued.state !== "queued" || !this.owned.has(queued.scopeId) || stopping.has(queued.scopeId)) continue;
      if (queued.sharesSlots && freeSlots-- <= 0) continue;
      const run = await claimRun(tx, queued);
      if (queued.startedAt === null) await this.recipientOf(run.reportTo).started(tx, run);
      const [session, scope] = [await readSession(tx.db, run.sessionKey), await readScope(tx.db, run.scopeId)];
      claimed.push({ run, session, scope: scope.settings, journal: await openJournal(tx, this.store, run) });
    }
    return { claimed, busy: new Set([...runs.map(({ scopeId }) => scopeId), ...stopping]) };
  }

  private async carryOut({ run, ...turn }: Claimed, stop: AbortController): Promise<void> {
    const t = messagesIn(turn.scope.language ?? this.config.language);
    const timeout: Outcome = { status: "timeout", error: t.run.timedOut((run.timeoutMs ?? 0) / 1000) };
    const timer =
      run.deadlineAt === null ? undefined : setTimeout(() => stop.abort(timeout), run.deadlineAt - Date.now());
    const notice = (text: string) =>
      this.store.transact((tx) => recordEvent(tx, run.scopeId, { type: "notice", taskId: run.account, text }));

    const outcome = await this.turns
      .take({ ...turn, signal: stop.signal, notice })
      .catch((error): Outcome | undefined => {
        if (stop.signal.aborted) return stop.signal.reason === timeout ? timeout : undefined;
        if (error instanceof Refusal) return { status: "error", error: error.text(t) };
        throw error;
      })
      .finally(() => clearTimeout(timer));
    if (outcome) await this.store.transact((tx) => this.finish(tx, run, outcome));
  }

  private async finish(tx: Tx, run: Run, outcome: Outcome): Promise<void> {
    await endRun(tx, run, outcome);
    await this.recipientOf(run.reportTo).ended(tx, run, outcome);
  }

  private recipientOf<Kind extends keyof Recipients>({ kind, about }: ReportTo<Kind>) {
    const recipient: Recipient<Recipients[Kind]> | undefined = this.recipients[kind];
    return {
      started: (tx: Tx, run: Run) => recipient?.started(tx, run, about),
      ended: (tx: Tx, run: Run, outcome: Outcome) => recipient?.ended(tx, run, about, outcome),
    };
  }
}
