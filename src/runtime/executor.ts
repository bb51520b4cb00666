// This process as a worker on the store: how it takes a turn, waits for a scope, and stops. Which turns come to it is all
// that differs between one machine and a cluster.
import { setImmediate } from "node:timers/promises";
import { prompt } from "../assets.ts";
import type { Config } from "../config/config.ts";
import { causeOf, type Messages, messagesIn, UserError } from "../i18n/messages.ts";
import { ModelsUnavailable } from "../models/chain.ts";
import type { Lifecycle } from "../sessions/lifecycle.ts";
import {
  awaitedRuns,
  type Blocker,
  claimRun,
  dueAtOf,
  type Load,
  loadOf,
  openRunOf,
  postponeRun,
  type Run,
  StaleClaimError,
  unfinishedRuns,
  unfinishedRunsIn,
  updateRun,
} from "../sessions/store/runs.ts";
import { readScope, type ScopeSettings, setOwner } from "../sessions/store/scopes.ts";
import { readSession, type Session } from "../sessions/store/sessions.ts";
import { bookCall, openJournal } from "../sessions/store/transcripts.ts";
import type { TurnInput, Turns } from "../sessions/turn.ts";
import { recordEvent } from "../store/events.ts";
import { isStoreFault, lacksRoom } from "../store/faults.ts";
import type { Owners } from "../store/owners.ts";
import type { Change, Db, Store, Tx } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import { blockerText, blockRun } from "./blocking.ts";
import { Budgets, checkTurnLimit, countTurn, OverBudget } from "./budget.ts";
import { Deadline } from "./deadline.ts";
import { excusedMs, recordProviderWait } from "./provider-wait.ts";

const MAX_CUT_OFFS = 5;

/** The worker was told to stop, and its work waits for `resume`. */
export class Paused extends Error {}

/** The worker was told to stop, and its work is for whoever looks for work next, as after a crash but at no cost. */
export class GracefulShutdown extends Paused {}

/** Looked at whenever something may have changed. `loads` holds the scopes that have work left. */
export type Condition = (tx: Tx, loads: ReadonlyMap<string, Load>) => Promise<boolean>;

interface Waiter {
  condition: Condition;
  resolve(): void;
  reject(error: unknown): void;
}

export interface Claimed {
  run: Run;
  session: Session;
  scope: ScopeSettings;
}

/** The unfinished runs as a tick has found them, and those that it has claimed. */
export interface Look {
  runs: Run[];
  loads: Map<string, Load>;
  claimed: Claimed[];
}

interface Active {
  run: Run;
  stop: AbortController;
  clock: Deadline;
  done: Promise<void>;
}

const isConversation = ({ depth, settings }: Session) => depth === 0 && !settings.isClosed;

/** How a turn ends that has thrown. Only a fault of the store is passed on, to halt the process. */
function endAfter(
  error: unknown,
  { reportTo }: Run,
  t: Messages,
  mask: (text: string) => string,
): Outcome | { status: "blocked"; blocker: Blocker } {
  if (error instanceof OverBudget) return { status: "blocked", blocker: { reason: error.reason } };
  if (error instanceof UserError) return { status: "error", error: error.text(t) };
  if (error instanceof StaleClaimError || error instanceof Paused || isStoreFault(error)) throw error;
  if (!(error instanceof ModelsUnavailable)) return { status: "error", error: mask(t.run.unexpected(causeOf(error))) };
  // Whoever talks to a session can mend a key and ask again. For a project's work, an error would use an attempt.
  const isTalk = ["chat", "requester", "sender"].includes(reportTo.kind);
  if (error.reason === "unusable" && isTalk) return { status: "error", error: error.message };
  return { status: "blocked", blocker: { reason: error.reason, error: error.message } };
}

export abstract class Worker {
  /** Set by a command that only records a change, and will be gone before a turn could end. */
  takesNoTurns = false;
  /** Called with each waiting run that stands for work in another scope, while this process owns the run. */
  onStandIn: (run: Run, scopeId: string) => void = () => {};
  /** Called in the transaction in which it lets a scope go. */
  onRelease: (tx: Tx, scopeId: string) => Promise<void> = async () => {};
  /** Reads what those who hear of a turn's start and end in this scope will, for a store that gains by that. */
  readAheadIn: (db: Db, scopeId: string) => Promise<unknown> = async () => {};
  /** Called if it begins to wait for work that a cluster has no worker for. */
  onUnserved: (() => void) | undefined;
  /** Whether it has ever owned a scope. */
  hasWorked = false;
  readonly owners: Owners;
  protected abstract readonly heartbeatMs: number;
  protected readonly active = new Set<Active>();
  protected readonly waiters = new Set<Waiter>();
  protected readonly owned = new Set<string>();
  protected halted: { reason: unknown; done: Promise<void> } | undefined;
  private readonly stop = new AbortController();
  private readonly budgets: Budgets;
  private readonly unwatch: () => void;
  private heartbeat: NodeJS.Timeout | undefined;
  private ticks: Promise<void> = Promise.resolve();
  private isTickDue = false;

  constructor(
    protected readonly config: Config,
    protected readonly store: Store,
    private readonly turns: Turns,
    private readonly lifecycle: Lifecycle,
  ) {
    this.owners = store.owners;
    this.budgets = new Budgets(config, store, store.owners);
    this.unwatch = store.watch(() => this.schedule());
  }

  /** Aborted when it has begun to stop, for whatever reason. */
  get halting(): AbortSignal {
    return this.stop.signal;
  }

  /** Has a scope's work done, and gives true, unless another process is seeing to that already. */
  async adopt(tx: Tx, scopeId: string): Promise<boolean> {
    if (this.halted) throw this.halted.reason;
    return this.take(tx, scopeId);
  }

  /** Makes this process one that sees a scope through, if it can be. On one machine there is only one. */
  abstract join(tx: Tx, scopeId: string): Promise<boolean>;

  /** Whether the scope is now one that this process sees through, alone or with others. */
  async adoptOrJoin(tx: Tx, scopeId: string): Promise<boolean> {
    return (await this.adopt(tx, scopeId)) || this.join(tx, scopeId);
  }

  /** Whether a scope with this owner cannot be joined. */
  abstract isAnothers(owner: string | null): Promise<boolean>;

  until(condition: Condition): Promise<void> {
    if (this.halted) return this.halted.done.then(() => Promise.reject(this.halted?.reason));
    this.heartbeat ??= setInterval(() => this.schedule(), this.heartbeatMs);
    this.schedule();
    return new Promise((resolve, reject) => this.waiters.add({ condition, resolve, reject }));
  }

  /** Settles when this process has joined the scope and none of its runs can move. Until then others may do the work. */
  idle(scopeId: string): Promise<void> {
    return this.until(async (tx, loads) => (await this.join(tx, scopeId)) && loads.get(scopeId) !== "working");
  }

  /** Lets a scope go, unless work has arrived in it. Looking and letting go are one transaction, so none is missed. */
  async release(tx: Tx, scopeId: string): Promise<boolean> {
    if (!this.owned.has(scopeId)) return true;
    if ((await loadOf(tx.db, scopeId)) === "working") return false;
    await this.passOn(tx, scopeId, null);
    await this.onRelease(tx, scopeId);
    return true;
  }

  /** Leaves its scopes, in which it must have taken no turn, to whoever looks for work next. Gives those that need one. */
  async handOver(_tx: Tx): Promise<string[]> {
    return [];
  }

  owns(scopeId: string): boolean {
    return this.owned.has(scopeId);
  }

  isAtWorkIn(scopeId: string): boolean {
    return [...this.active].some(({ run }) => run.scopeId === scopeId);
  }

  /** Times out the runs of a live owner that are this far past their deadline, as that owner should have. */
  async endOverdue(_tx: Tx, _graceMs: number): Promise<Run[]> {
    return [];
  }

  /** Stops every run where it is, and gives up all scopes. */
  halt(reason: unknown = new Paused()): Promise<void> {
    const stopAll = async () => {
      this.unwatch();
      queueMicrotask(() => this.stop.abort(reason));
      clearInterval(this.heartbeat);
      await this.ticks;
      for (const { stop } of this.active) stop.abort(reason);
      await Promise.all([...this.active].map(({ done }) => done));
      // After an error, or if the store cannot be written, the scopes are left as a crash would leave them.
      if (reason instanceof Paused) await this.pause(reason).catch(() => {});
      // A disk that stays too full for one text must not count as a run that keeps killing its process.
      else if (lacksRoom(reason)) await this.pause(new GracefulShutdown()).catch(() => {});
      this.owners.leave();
      for (const { reject } of this.waiters) reject(reason);
    };
    this.halted ??= { reason, done: stopAll() };
    return this.halted.done;
  }

  protected abstract take(tx: Tx, scopeId: string): Promise<boolean>;

  protected abstract pause(reason: Paused): Promise<void>;

  /** Called whenever something may have changed, and never twice at once. */
  protected abstract tick(): Promise<void>;

  /** Comes before a tick. After the I/O that is ready, runs that end together share one. */
  protected breathe(): Promise<void> {
    return setImmediate();
  }

  /** Commits the end of a turn. */
  protected conclude(_run: Run, change: Change): Promise<void> {
    return this.store.transact(change);
  }

  protected own(tx: Tx, scopeId: string): void {
    if (this.owned.has(scopeId)) return;
    this.hasWorked = true;
    this.owned.add(scopeId);
    tx.onRollback(() => this.owned.delete(scopeId));
  }

  protected async passOn(tx: Tx, scopeId: string, owner: string | null): Promise<void> {
    await setOwner(tx, scopeId, owner);
    this.owned.delete(scopeId);
    tx.onRollback(() => this.owned.add(scopeId));
  }

  /** For a scope that no process has had for a while. */
  protected async recover(tx: Tx, scopeId: string): Promise<void> {
    const left = await unfinishedRunsIn(tx.db, scopeId);
    const isBlocked = left.some(({ state }) => state === "blocked");
    const downMs = tx.now - left.reduce((latest, run) => Math.max(latest, run.touchedAt), 0);
    for (const run of left) if (run.state === "waiting" && !isBlocked) await postponeRun(tx, run, downMs);
    await this.cutOff(
      tx,
      left.filter(({ state }) => state === "running"),
    );
  }

  /** Queues runs again whose process has died. That uses no attempt, unless it keeps happening. */
  protected async cutOff(tx: Tx, runs: Run[]): Promise<void> {
    for (const run of runs) await updateRun(tx, run, { state: "queued", cut_offs: run.cutOffs + 1 });
    for (const { sessionKey, scopeId } of runs) {
      // Read again, since the end of one run can end or wake others.
      const run = await openRunOf(tx.db, sessionKey);
      if (!run || run.cutOffs < MAX_CUT_OFFS) continue;
      const { language = this.config.language } = (await readScope(tx.db, scopeId)).settings;
      await this.lifecycle.finish(tx, run, { status: "error", error: messagesIn(language).run.cutOff(MAX_CUT_OFFS) });
    }
  }

  /** Takes a look and asks those who wait, in one transaction. Then starts what the look has claimed. */
  protected async consult(look: (tx: Tx) => Promise<Look>): Promise<void> {
    const { claimed, met } = await this.store.transact(async (tx) => {
      const met: Waiter[] = [];
      if (this.halted) return { claimed: [], met };
      const { runs, loads, claimed } = await look(tx);
      for (const waiter of this.waiters) if (await waiter.condition(tx, loads)) met.push(waiter);
      for (const run of runs)
        if (run.wait?.for === "scope" && this.owned.has(run.scopeId)) this.onStandIn(run, run.wait.scopeId);
      return { claimed, met };
    });
    for (const one of claimed) this.start(one);
    for (const waiter of met) if (this.waiters.delete(waiter)) waiter.resolve();
  }

  /** Ends each wait in these scopes that has run out of time. Gives the runs that are unfinished then. */
  protected async endLapsedWaits(tx: Tx, isMeant: (scopeId: string) => boolean): ReturnType<typeof unfinishedRuns> {
    const runs = await unfinishedRuns(tx.db);
    const blocked = new Set(runs.filter(({ state }) => state === "blocked").map(({ scopeId }) => scopeId));
    for (const run of runs) {
      if (run.state !== "waiting" || !isMeant(run.scopeId) || blocked.has(run.scopeId)) continue;
      if ((dueAtOf(run) ?? Number.POSITIVE_INFINITY) > tx.now) continue;
      const byMs = excusedMs(run, runs, tx.now);
      if (byMs > 0) await postponeRun(tx, run, byMs);
      else if (run.wait?.for === "reply" && (run.deadlineAt === null || run.deadlineAt > tx.now)) {
        await this.lifecycle.resolveSend(tx, run, run.wait.callId, {
          status: "timeout",
          error: prompt("send/timeout"),
        });
      } else await this.timeOut(tx, run);
      return this.endLapsedWaits(tx, isMeant);
    }
    return runs;
  }

  protected async timeOut(tx: Tx, run: Run): Promise<void> {
    await this.lifecycle.finish(tx, run, this.timeoutOf(run, (await readScope(tx.db, run.scopeId)).settings));
  }

  /** Stops those turns whose runs were ended from outside or taken over. Gives their scopes. */
  protected stopAllBut(running: Pick<Run, "id" | "claim">[], turns = [...this.active]): Set<string> {
    const claims = new Map(running.map(({ id, claim }) => [id, claim]));
    const stale = turns.filter(({ run }) => claims.get(run.id) !== run.claim);
    for (const { stop } of stale) stop.abort(new StaleClaimError());
    return new Set(stale.map(({ run }) => run.scopeId));
  }

  protected async begin(tx: Tx, queued: Run, under?: { claim: number; jobId: string }): Promise<Claimed> {
    const run = await claimRun(tx, queued, under);
    const session = await readSession(tx.db, run.sessionKey);
    const { settings: scope } = await readScope(tx.db, run.scopeId);
    await this.lifecycle.beginTurn(tx, run, session, {
      isFirst: queued.startedAt === null,
      wasAsleep: queued.wait !== undefined,
      contextWindow: () => this.turns.contextWindowOf({ ...session, scope }),
    });
    if (isConversation(session) && queued.wait !== undefined) await countTurn(tx, run.scopeId);
    return { run, session, scope };
  }

  /** Settles when the turn is over, however it ends. An abort of `lost` says that another worker is to have the run. */
  protected start(claimed: Claimed, lost?: AbortSignal): Promise<void> {
    const { run, scope } = claimed;
    const stop = new AbortController();
    const timeout = this.timeoutOf(run, scope);
    const clock = new Deadline(this.store, run, () => stop.abort(timeout));
    lost?.addEventListener("abort", () => stop.abort(new StaleClaimError()));
    if (this.halted || lost?.aborted) stop.abort(this.halted?.reason ?? new StaleClaimError());
    const done = this.carryOut(claimed, stop.signal, clock, timeout)
      .catch((error) => void (error instanceof StaleClaimError || this.halt(error)))
      .finally(() => {
        this.active.delete(active);
        this.schedule();
      });
    const active = { run, stop, clock, done };
    this.active.add(active);
    return done;
  }

  private schedule(): void {
    if (this.isTickDue || this.halted) return;
    this.isTickDue = true;
    this.ticks = this.ticks
      .then(() => this.breathe())
      .then(() => {
        this.isTickDue = false;
        return this.halted || this.takesNoTurns ? undefined : this.tick();
      })
      .catch((error) => void this.halt(error));
  }

  private timeoutOf(run: Run, { language = this.config.language }: ScopeSettings): Outcome {
    return { status: "timeout", error: messagesIn(language).run.timedOut((run.timeoutMs ?? 0) / 1000) };
  }

  private async carryOut(claimed: Claimed, signal: AbortSignal, clock: Deadline, timeout: Outcome): Promise<void> {
    const { run, session, scope } = claimed;
    const { store, config } = this;
    const t = messagesIn(scope.language ?? config.language);
    const record = (tx: Tx, text: string) =>
      recordEvent(tx, run.scopeId, { type: "notice", taskId: run.account, text });
    const input: Omit<TurnInput, "journal"> = {
      ...claimed,
      signal,
      clock,
      meter: this.budgets.meterFor(run.scopeId, clock, signal),
      notice: (text) => store.transact((tx) => record(tx, text)),
      showWait: (wait) => store.transact((tx) => recordProviderWait(tx, run, wait)),
      bookFailure: (model, usage) => store.transact((tx) => bookCall(tx, run, model, usage)),
      children: async () =>
        Promise.all(
          (await awaitedRuns(store.db, run.sessionKey)).map(({ sessionKey }) => readSession(store.db, sessionKey)),
        ),
    };
    const takeTurn = async () => {
      if (isConversation(session)) await checkTurnLimit(store.unqueued, run.scopeId);
      return this.turns.take({ ...input, journal: await openJournal(store, run) });
    };

    const end = await takeTurn()
      .catch((error) =>
        signal.aborted
          ? signal.reason === timeout
            ? timeout
            : undefined
          : endAfter(error, run, t, (text) => config.secrets.mask(text)),
      )
      .finally(() => clock.stop());
    if (!end || end.status === "suspended") return;
    await this.conclude(run, async (tx) => {
      if (end.status !== "blocked") await this.lifecycle.endTurn(tx, run, end);
      else if (await blockRun(tx, run, end.blocker))
        await record(tx, (await blockerText(tx.db, config, run.scopeId, end.blocker))(t));
    });
  }
}
