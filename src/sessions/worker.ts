// This process as a worker on the store. It owns scopes, claims their runs as slots allow, and takes their turns.
import { setImmediate } from "node:timers/promises";
import type { Journal } from "../agent/transcript.ts";
import { prompt } from "../assets.ts";
import type { Config } from "../config/config.ts";
import { messagesIn, Refusal } from "../i18n/messages.ts";
import { recordEvent } from "../store/events.ts";
import type { Owners } from "../store/owners.ts";
import type { Store, Tx } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import { Budgets, Capped, capReached } from "./budget.ts";
import { Clock } from "./clock.ts";
import { openJournal } from "./journal.ts";
import type { Lifecycle } from "./lifecycle.ts";
import {
  awaitedRuns,
  capRun,
  claimRun,
  type Load,
  loadOf,
  loadsOf,
  openRunOf,
  postponeRun,
  type Run,
  requeueRun,
  Superseded,
  unfinishedRuns,
  unfinishedRunsIn,
  updateRun,
} from "./runs.ts";
import { readScope, type ScopeSettings, setOwner } from "./scopes.ts";
import { readSession, type Session } from "./sessions.ts";
import type { Turns } from "./turns.ts";

const MAX_CUT_OFFS = 5;
/** Neither the death of another process nor the passing of a deadline changes the store, so they are looked for. */
const HEARTBEAT_MS = 100;
/** An owner that is never alive. */
const NOBODY_YET = "nobody-yet";

/** The worker was told to stop, and its work waits for `resume`. */
export class Paused extends Error {}

/** The worker was told to stop, and its work is for whoever looks for work next, as after a crash but at no cost. */
export class Relieved extends Paused {}

/** Looked at whenever something may have changed. `loads` holds the scopes that have work left. */
export type Condition = (tx: Tx, loads: ReadonlyMap<string, Load>) => Promise<boolean>;

interface Waiter {
  condition: Condition;
  resolve(): void;
  reject(error: unknown): void;
}

interface Claimed {
  run: Run;
  session: Session;
  scope: ScopeSettings;
  journal: Journal;
}

export class Worker {
  /** Set by a command that only records a change, and will be gone before a turn could end. */
  takesNoTurns = false;
  /** Called with each waiting run that stands for work in another scope, while this process owns the run. */
  onStandIn: (run: Run, scopeId: string) => void = () => {};
  /** Called in the transaction in which it lets a scope go. */
  onRelease: (tx: Tx, scopeId: string) => Promise<void> = async () => {};
  /** Called when it has begun to stop, for whatever reason. */
  onHalt: (reason: unknown) => void = () => {};
  /** Whether it has ever owned a scope. */
  hasWorked = false;
  private readonly active = new Map<string, { run: Run; stop: AbortController; done: Promise<void> }>();
  private readonly waiters = new Set<Waiter>();
  private readonly owned = new Set<string>();
  private readonly budgets: Budgets;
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
    private readonly lifecycle: Lifecycle,
  ) {
    this.budgets = new Budgets(config, store, owners);
    this.unwatch = store.watch(() => this.schedule());
  }

  /** Takes a scope unless another live process has it. The runs that its last owner left go back into the queue. */
  async adopt(tx: Tx, scopeId: string): Promise<boolean> {
    if (this.halted) throw this.halted.reason;
    if (this.owned.has(scopeId)) return true;
    const { owner, settings } = await readScope(tx.db, scopeId);
    if (this.owners.isAlive(owner)) return false;
    this.owners.enter();
    await setOwner(tx, scopeId, this.owners.self);
    this.hasWorked = true;
    this.owned.add(scopeId);
    tx.onRollback(() => this.owned.delete(scopeId));
    tx.wake();
    if (owner) this.owners.forget(owner);

    const left = await unfinishedRunsIn(tx.db, scopeId);
    const isCapped = left.some(({ state }) => state === "capped");
    const downMs = tx.now - left.reduce((latest, run) => Math.max(latest, run.touchedAt), 0);
    for (const run of left) {
      if (run.state === "waiting" && !isCapped) await postponeRun(tx, run, downMs);
      if (run.state === "running") await updateRun(tx, run, { state: "queued", cut_offs: run.cutOffs + 1 });
    }
    const error = messagesIn(settings.language ?? this.config.language).run.cutOff(MAX_CUT_OFFS);
    for (const { sessionKey } of left) {
      // Read again, since the end of one run can end or wake others.
      const run = await openRunOf(tx.db, sessionKey);
      if (run && run.cutOffs >= MAX_CUT_OFFS) await this.lifecycle.finish(tx, run, { status: "error", error });
    }
    return true;
  }

  until(condition: Condition): Promise<void> {
    if (this.halted) return this.halted.done.then(() => Promise.reject(this.halted?.reason));
    this.heartbeat ??= setInterval(() => this.schedule(), HEARTBEAT_MS);
    this.schedule();
    return new Promise((resolve, reject) => this.waiters.add({ condition, resolve, reject }));
  }

  /** Settles when this process owns the scope and none of its runs can move. Until then another owner may do the work. */
  idle(scopeId: string): Promise<void> {
    return this.until(async (tx, loads) => (await this.adopt(tx, scopeId)) && loads.get(scopeId) !== "working");
  }

  /** Lets a scope go, unless work has arrived in it. Looking and letting go are one transaction, so none is missed. */
  async release(tx: Tx, scopeId: string): Promise<boolean> {
    if (!this.owned.has(scopeId)) return true;
    if ((await loadOf(tx.db, scopeId)) === "working") return false;
    await this.passOn(tx, scopeId, null);
    await this.onRelease(tx, scopeId);
    return true;
  }

  /** Leaves all its scopes, in which it must have taken no turn, to whoever looks for work next. Gives their ids. */
  async handOver(tx: Tx): Promise<string[]> {
    const scopeIds = [...this.owned];
    for (const scopeId of scopeIds) await this.passOn(tx, scopeId, NOBODY_YET);
    return scopeIds;
  }

  owns(scopeId: string): boolean {
    return this.owned.has(scopeId);
  }

  /** Times out the runs, whoever has them, that are this far past their deadline. Their live owner should have. */
  async endOverdue(tx: Tx, graceMs: number): Promise<Run[]> {
    const ended: Run[] = [];
    for (const { sessionKey, owner, scopeId, deadlineAt } of await unfinishedRuns(tx.db)) {
      if (deadlineAt === null || deadlineAt + graceMs > tx.now || !this.owners.isAlive(owner)) continue;
      const run = await openRunOf(tx.db, sessionKey);
      if (run?.state !== "running" || run.isClockStopped) continue;
      await this.lifecycle.finish(tx, run, this.timeoutOf(run, (await readScope(tx.db, scopeId)).settings));
      ended.push(run);
    }
    return ended;
  }

  /** Stops every run where it is, and gives up all scopes. */
  halt(reason: unknown = new Paused()): Promise<void> {
    const stopAll = async () => {
      this.unwatch();
      queueMicrotask(() => this.onHalt(reason));
      clearInterval(this.heartbeat);
      await this.ticks;
      for (const { stop } of this.active.values()) stop.abort(reason);
      await Promise.all([...this.active.values()].map(({ done }) => done));
      // After an error, or if the store cannot be written, the scopes are left as a crash would leave them.
      if (this.owned.size > 0 && reason instanceof Paused)
        await this.store.transact((tx) => this.pauseOwned(tx, reason)).catch(() => {});
      this.owners.leave();
      for (const { reject } of this.waiters) reject(reason);
    };
    this.halted ??= { reason, done: stopAll() };
    return this.halted.done;
  }

  private async passOn(tx: Tx, scopeId: string, owner: string | null): Promise<void> {
    await setOwner(tx, scopeId, owner);
    this.owned.delete(scopeId);
    tx.onRollback(() => this.owned.add(scopeId));
  }

  private async pauseOwned(tx: Tx, reason: unknown): Promise<void> {
    for (const scopeId of this.owned) {
      for (const run of await unfinishedRunsIn(tx.db, scopeId)) {
        if (run.state === "running") await requeueRun(tx, run);
        if (run.state === "waiting") await postponeRun(tx, run, 0);
      }
      if (!(reason instanceof Relieved)) await setOwner(tx, scopeId, null, { paused: true });
    }
  }

  private schedule(): void {
    if (this.isTickDue || this.halted) return;
    this.isTickDue = true;
    // After the I/O that is ready, so that runs which end together share one tick.
    this.ticks = this.ticks
      .then(() => setImmediate())
      .then(() => this.tick())
      .catch((error) => void this.halt(error));
  }

  private async tick(): Promise<void> {
    this.isTickDue = false;
    if (this.halted || this.takesNoTurns || this.owned.size + this.waiters.size === 0) return;
    const met: Waiter[] = [];
    const claimed = await this.store.transact(async (tx) => {
      if (this.halted) return [];
      const { claimed, loads } = await this.claim(tx);
      for (const waiter of this.waiters) if (await waiter.condition(tx, loads)) met.push(waiter);
      return claimed;
    });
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
    for (const waiter of met) if (this.waiters.delete(waiter)) waiter.resolve();
  }

  /** The unfinished runs, once each wait that has run out of time has been ended. */
  private async sweep(tx: Tx): ReturnType<typeof unfinishedRuns> {
    const runs = await unfinishedRuns(tx.db);
    const capped = new Set(runs.filter(({ state }) => state === "capped").map(({ scopeId }) => scopeId));
    for (const run of runs) {
      if (run.state !== "waiting" || !this.owned.has(run.scopeId)) continue;
      if (run.wait?.for === "scope") this.onStandIn(run, run.wait.scopeId);
      if (capped.has(run.scopeId)) continue;
      if (run.deadlineAt !== null && run.deadlineAt <= tx.now) {
        await this.lifecycle.finish(tx, run, this.timeoutOf(run, (await readScope(tx.db, run.scopeId)).settings));
      } else if (run.wait?.for === "reply" && run.wait.until <= tx.now) {
        await this.lifecycle.resolveSend(tx, run, run.wait.callId, {
          status: "timeout",
          error: prompt("send-timeout"),
        });
      } else continue;
      return this.sweep(tx);
    }
    return runs;
  }

  /** Stops the runs that were ended from outside, and claims those that can start. Tells which scopes have work left. */
  private async claim(tx: Tx): Promise<{ claimed: Claimed[]; loads: Map<string, Load> }> {
    const runs = await this.sweep(tx);
    const running = runs.filter(({ state }) => state === "running");

    const claims = new Map(running.map(({ id, claim }) => [id, claim]));
    const stale = [...this.active.values()].filter(({ run }) => claims.get(run.id) !== run.claim);
    for (const { stop } of stale) stop.abort(new Superseded());
    // Nothing starts in a scope while a run that has been stopped may still be touching its files.
    const stopping = new Set(stale.map(({ run }) => run.scopeId));

    const owners = new Set(running.map(({ owner }) => owner));
    const living = new Set([...owners].filter((owner) => this.owners.isAlive(owner)));
    const { maxConcurrent } = this.config.agents.defaults.subagents;
    let freeSlots = maxConcurrent - running.filter((run) => run.sharesSlots && living.has(run.owner)).length;
    const claimed: Claimed[] = [];
    for (const queued of runs) {
      if (queued.state !== "queued" || !this.owned.has(queued.scopeId) || stopping.has(queued.scopeId)) continue;
      if (!queued.sharesSlots || freeSlots-- > 0) claimed.push(await this.begin(tx, queued));
    }
    const loads = loadsOf(runs);
    for (const scopeId of stopping) loads.set(scopeId, "working");
    return { claimed, loads };
  }

  private async begin(tx: Tx, queued: Run): Promise<Claimed> {
    const run = await claimRun(tx, queued);
    const session = await readSession(tx.db, run.sessionKey);
    const { settings: scope } = await readScope(tx.db, run.scopeId);
    await this.lifecycle.beginTurn(tx, run, session, {
      isFirst: queued.startedAt === null,
      wasAsleep: queued.wait !== undefined,
      contextWindow: () => this.turns.contextWindowOf({ ...session, scope }),
    });
    return { run, session, scope, journal: await openJournal(tx.db, this.store, run) };
  }

  private timeoutOf(run: Run, { language = this.config.language }: ScopeSettings): Outcome {
    return { status: "timeout", error: messagesIn(language).run.timedOut((run.timeoutMs ?? 0) / 1000) };
  }

  private async carryOut(claimed: Claimed, stop: AbortController): Promise<void> {
    const { run, scope } = claimed;
    const { signal } = stop;
    const t = messagesIn(scope.language ?? this.config.language);
    const timeout = this.timeoutOf(run, scope);
    const clock = new Clock(this.store, run, () => stop.abort(timeout));
    const meter = this.budgets.meterFor(run.scopeId, clock, signal);
    const record = (tx: Tx, text: string) =>
      recordEvent(tx, run.scopeId, { type: "notice", taskId: run.account, text });
    const notice = async (text: string) => void (await this.store.transact((tx) => record(tx, text)));

    const { db } = this.store;
    const children = async () =>
      Promise.all((await awaitedRuns(db, run.sessionKey)).map(({ sessionKey }) => readSession(db, sessionKey)));

    const end = await this.turns
      .take({ ...claimed, signal, clock, meter, notice, children })
      .catch((error): Outcome | { status: "capped" } | undefined => {
        if (signal.aborted) return signal.reason === timeout ? timeout : undefined;
        if (error instanceof Capped) return { status: "capped" };
        if (error instanceof Refusal) return { status: "error", error: error.text(t) };
        throw error;
      })
      .finally(() => clock.stop());
    if (!end || end.status === "suspended") return;
    await this.store.transact(async (tx) => {
      if (end.status !== "capped") await this.lifecycle.endTurn(tx, run, end);
      else if (await capRun(tx, run)) await record(tx, (await capReached(tx.db, this.config, run.scopeId))(t));
    });
  }
}
