// What does the scope need next? The supervisor asks that of each scope whose lease this process holds, whenever the
// store changes, until the scope is at rest and released. Fronts only commit changes and wait.

import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { Deps } from "../deps.ts";
import { causeOf, messagesIn } from "../i18n/messages.ts";
import { StaleClaimError } from "../sessions/store/runs.ts";
import { findScope } from "../sessions/store/scopes.ts";
import { openSends } from "../sessions/store/sends.ts";
import { GracefulShutdown, Paused } from "../shutdown.ts";
import { recordNotice } from "../store/events.ts";
import { isStoreFault, lacksRoom } from "../store/faults.ts";
import type { Db, Tx } from "../store/store.ts";
import { blame, requeueStopped, ScopeFault } from "./recovery.ts";
import { Workload } from "./workload.ts";

/** A project or a conversation, as the supervisor sees it. */
export interface ScopeWork {
  name: string;
  /** Refuses if the work could not go on in this process. */
  preflight(): Promise<unknown>;
  /** Takes the next step, and releases the lease once there is none. It is idempotent, and safe to cut off anywhere. */
  advance(isBusy: boolean): Promise<void>;
  /** Lets its blocked runs try again. */
  unblock(tx: Tx): Promise<unknown>;
  /** Tells its channel, and the chat that waits for it, that an error has paused it. */
  reportPause(tx: Tx, text: string): Promise<unknown>;
}

export interface Timing {
  /** Neither a process's death nor a deadline changes the store, so both are polled for. */
  heartbeatMs: number;
  /** Changes that come sooner after a tick share the next one. */
  minTickMs: number;
  /** How often a busy scope is advanced, which only refreshes a project's mirror in `tasks/`. */
  refreshMs: number;
}

export interface WaitOptions {
  /** Asked after each tick. By default the wait ends when the scope is at rest. */
  until?(isAtRest: boolean): Promise<boolean> | boolean;
  /** Collects the scope, and those that it turns out to wait for. */
  involved?: Set<string>;
}

interface Waiter extends Required<WaitOptions> {
  scopeId: string;
  resolve(): void;
  reject(error: unknown): void;
}

/** However large a project is, refreshing its mirror takes no more than this share of the time. */
const REFRESH_SHARE = 0.05;

export class Supervisor {
  private readonly waiters = new Set<Waiter>();
  private readonly advancing = new Map<string, Promise<void>>();
  private readonly refreshAt = new Map<string, number>();
  private readonly pausing = new Map<string, Promise<void>>();
  private ticks: Promise<void> = Promise.resolve();
  private tickedAt = 0;
  private isTickDue = false;
  private heartbeat: NodeJS.Timeout | undefined;
  private stopped: Promise<void> | undefined;

  constructor(
    private readonly deps: Deps<"config" | "store" | "lease" | "queue" | "executor" | "workIn">,
    private readonly shutdown: AbortController,
    private readonly timing: Timing,
  ) {}

  /** Until this is called, a process only records changes, and takes no turn. */
  start(): void {
    if (!this.heartbeat && !this.shutdown.signal.aborted) {
      this.heartbeat = setInterval(() => this.schedule(), this.timing.heartbeatMs);
      this.deps.store.watch(() => this.schedule());
    }
    this.schedule();
  }

  /** Another process may do the work. If that one goes, this one takes over. */
  async waitFor(scopeId: string, options: WaitOptions = {}): Promise<void> {
    const { until = (isAtRest: boolean) => isAtRest, involved = new Set() } = options;
    const { signal } = this.shutdown;
    if (signal.aborted) return this.stop().then(() => Promise.reject(signal.reason));
    this.start();
    involved.add(scopeId);
    return new Promise((resolve, reject) => this.waiters.add({ scopeId, until, involved, resolve, reject }));
  }

  /** Stops every turn where it is, and lets all scopes go. */
  stop(reason: unknown = new Paused()): Promise<void> {
    this.stopped ??= Promise.resolve().then(() => this.windDown(reason));
    this.shutdown.abort(reason);
    return this.stopped;
  }

  /** Only a fault of the store stops the process. Any other error pauses its own scope, and loses nothing. */
  async onFault(error: unknown, scopeId?: string): Promise<void> {
    if (error instanceof ScopeFault) return this.onFault(error.cause, error.scopeId);
    if (scopeId === undefined || error instanceof Paused || isStoreFault(error)) return void this.stop(error);
    const done = this.pausing.get(scopeId) ?? this.pauseScope(scopeId, error).catch((fault) => void this.stop(fault));
    this.pausing.set(scopeId, done);
    await done.finally(() => this.pausing.delete(scopeId));
  }

  /** Settles when every pause that has begun is committed. */
  async pausesStored(): Promise<void> {
    await Promise.all(this.pausing.values());
  }

  private schedule(): void {
    if (this.isTickDue || this.shutdown.signal.aborted) return;
    this.isTickDue = true;
    this.ticks = this.ticks
      .then(() => this.debounce())
      .then(() => this.runTick())
      .catch((error) => this.onFault(error));
  }

  /** At the least it lets the I/O that is ready come first, so that runs which end together share a tick. */
  private async debounce(): Promise<void> {
    const waitMs = this.tickedAt + this.timing.minTickMs - Date.now();
    await (waitMs > 0 ? sleep(waitMs) : setImmediate());
    await this.pausesStored();
    this.isTickDue = false;
  }

  private async runTick(): Promise<void> {
    const { store, lease, queue, executor } = this.deps;
    const { signal } = this.shutdown;
    if (signal.aborted || lease.held.size + executor.active.size + this.waiters.size === 0) return;
    const runs = await queue.poll();
    const workload = new Workload(runs, await openSends(store.db));
    if (signal.aborted) return;
    for (const { scopeId, isPaused } of runs) if (isPaused && lease.held.has(scopeId)) await this.dropIfPaused(scopeId);
    for (const scopeId of [...lease.held]) {
      for (const other of workload.dependenciesOf(scopeId)) await this.takeOver(other, () => true);
      this.advance(scopeId, workload.isBusy(scopeId) || executor.turnsIn(scopeId).length > 0);
    }
    for (const waiter of [...this.waiters])
      if ((await this.isOver(waiter, workload)) && this.waiters.delete(waiter)) waiter.resolve();
    for (const scopeId of this.refreshAt.keys()) if (!lease.held.has(scopeId)) this.refreshAt.delete(scopeId);
    this.tickedAt = Date.now();
  }

  /** In the background, since a step may run git or walk a directory. One scope takes one step at a time. */
  private advance(scopeId: string, isBusy: boolean): void {
    const { store, lease, workIn } = this.deps;
    if (this.advancing.has(scopeId) || (isBusy && Date.now() < (this.refreshAt.get(scopeId) ?? 0))) return;
    const began = performance.eventLoopUtilization();
    const step = async () => {
      const work = await workIn(scopeId);
      await (work ? work.advance(isBusy) : store.transact((tx) => lease.release(tx, scopeId)));
      const tookMs = performance.eventLoopUtilization(began).active;
      this.refreshAt.set(scopeId, Date.now() + Math.max(this.timing.refreshMs, tookMs / REFRESH_SHARE));
    };
    const done = step().catch((error) => this.onFault(error, scopeId));
    this.advancing.set(scopeId, done);
    done.finally(() => this.advancing.delete(scopeId));
  }

  private async takeOver(scopeId: string, hasWork: (db: Db) => Promise<boolean> | boolean): Promise<void> {
    const { store, lease } = this.deps;
    const scope = lease.held.has(scopeId) ? undefined : await findScope(store.db, scopeId);
    if (!scope || !(await lease.isAvailable(scope))) return;
    const take = async (tx: Tx) =>
      (await findScope(tx.db, scopeId)) && (await hasWork(tx.db)) && lease.acquire(tx, scopeId);
    await store.transact(take).catch(blame(scopeId));
  }

  private async isOver({ scopeId, until, involved }: Waiter, workload: Workload): Promise<boolean> {
    const { store, lease } = this.deps;
    const hasWork = async (db: Db) => {
      const scope = await findScope(db, scopeId);
      if (!scope) return false;
      return scope.owner !== null || scope.isPaused || (await Workload.read(db)).isBusy(scopeId);
    };
    for (const id of involved) for (const other of workload.dependenciesOf(id)) involved.add(other);
    if (lease.held.has(scopeId)) return until(false);
    // `workload` may be older than the waiter, so the answer comes from a fresh snapshot.
    if (!(await store.read(hasWork))) return until(![...involved].some((id) => lease.held.has(id)));
    await this.takeOver(scopeId, hasWork);
    return until(false);
  }

  /** In a cluster, another holder may have paused it. */
  private async dropIfPaused(scopeId: string): Promise<void> {
    const { config, store, lease } = this.deps;
    const drop = async (tx: Tx) => (await findScope(tx.db, scopeId))?.isPaused && lease.forget(tx, scopeId);
    const error = new Error(messagesIn(config().language).projectStatus.paused);
    if (await store.transact(drop, { lock: scopeId })) this.rejectWaiters(scopeId, error);
  }

  private rejectWaiters(scopeId: string, error: unknown): void {
    for (const waiter of this.waiters)
      if (waiter.scopeId === scopeId && this.waiters.delete(waiter)) waiter.reject(error);
  }

  private async pauseScope(scopeId: string, error: unknown): Promise<void> {
    const { config, store, lease, executor, workIn } = this.deps;
    const text = config().secrets.mask(messagesIn(config().language).run.pausedByError(causeOf(error)));
    await executor.abortAll(new StaleClaimError(), scopeId);
    const work = await workIn(scopeId);
    await store.transact(async (tx) => {
      await requeueStopped(tx, scopeId);
      await lease.giveUp(tx, scopeId, { paused: true });
      recordNotice(tx, scopeId, text);
      await work?.reportPause(tx, text);
      // A conversation that still waits for its answer would take it over again at once.
      const workload = await Workload.read(tx.db);
      for (const id of lease.held)
        if (workload.dependenciesOf(id).includes(scopeId)) tx.onCommit(() => void this.onFault(error, id));
    });
    this.rejectWaiters(scopeId, error);
  }

  private async windDown(reason: unknown): Promise<void> {
    const { store, lease, executor, workIn } = this.deps;
    clearInterval(this.heartbeat);
    store.stopWaiting(reason);
    await this.ticks;
    await executor.abortAll(reason);
    await Promise.all([...this.advancing.values(), ...this.pausing.values()]);
    // A disk that stays too full for one text must not count as a run that keeps killing its process.
    const orderly = reason instanceof Paused ? reason : lacksRoom(reason) && new GracefulShutdown();
    const suspend = async (paused: Paused) => {
      await lease.suspendAll(paused);
      for (const scopeId of lease.held) await (await workIn(scopeId))?.advance(true);
    };
    if (orderly) await suspend(orderly).catch(() => {});
    store.owners.leave();
    for (const { reject } of this.waiters) reject(reason);
  }
}
