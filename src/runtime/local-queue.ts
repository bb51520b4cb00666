// The worker of one machine. Each scope has one owning process, which takes all its turns.

import { sleptSince } from "../awake-time.ts";
import {
  loadsOf,
  openRunOf,
  postponeRun,
  type Run,
  requeueRun,
  startable,
  unfinishedRuns,
  unfinishedRunsIn,
} from "../sessions/store/runs.ts";
import { readScope, setOwner } from "../sessions/store/scopes.ts";
import { livingAmong } from "../store/owners.ts";
import type { Tx } from "../store/store.ts";
import { type Claimed, GracefulShutdown, type Look, Worker } from "./executor.ts";

/** An owner that is never alive. */
const NOBODY_YET = "nobody-yet";

export class LocalWorker extends Worker {
  /** Neither the death of another process nor the passing of a deadline changes the store, so they are looked for. */
  protected readonly heartbeatMs = 100;

  /** The runs that its last owner left go back into the queue. */
  protected async take(tx: Tx, scopeId: string): Promise<boolean> {
    if (this.owned.has(scopeId)) return true;
    const { owner } = await readScope(tx.db, scopeId);
    if (await this.owners.isAlive(owner)) return false;
    this.owners.enter();
    await setOwner(tx, scopeId, this.owners.self);
    this.own(tx, scopeId);
    tx.wake();
    if (owner) this.owners.forget(owner);
    await this.recover(tx, scopeId);
    return true;
  }

  join(tx: Tx, scopeId: string): Promise<boolean> {
    return this.adopt(tx, scopeId);
  }

  isAnothers(owner: string | null): Promise<boolean> {
    return this.owners.isAlive(owner);
  }

  override async handOver(tx: Tx): Promise<string[]> {
    const scopeIds = [...this.owned];
    for (const scopeId of scopeIds) await this.passOn(tx, scopeId, NOBODY_YET);
    return scopeIds;
  }

  override async endOverdue(tx: Tx, graceMs: number): Promise<Run[]> {
    const ended: Run[] = [];
    for (const { sessionKey, owner, deadlineAt, touchedAt } of await unfinishedRuns(tx.db)) {
      const isOverdue = deadlineAt !== null && deadlineAt + sleptSince(touchedAt) + graceMs <= tx.now;
      if (!isOverdue || !(await this.owners.isAlive(owner))) continue;
      const run = await openRunOf(tx.db, sessionKey);
      if (run?.state !== "running" || run.isClockStopped) continue;
      await this.timeOut(tx, run);
      ended.push(run);
    }
    return ended;
  }

  protected async pause(reason: unknown): Promise<void> {
    if (this.owned.size === 0) return;
    await this.store.transact(async (tx) => {
      for (const scopeId of this.owned) {
        for (const run of await unfinishedRunsIn(tx.db, scopeId)) {
          if (run.state === "running") await requeueRun(tx, run);
          if (run.state === "waiting") await postponeRun(tx, run, sleptSince(run.touchedAt));
        }
        if (!(reason instanceof GracefulShutdown)) await setOwner(tx, scopeId, null, { paused: true });
      }
    });
  }

  protected async tick(): Promise<void> {
    if (this.owned.size + this.waiters.size > 0) await this.consult((tx) => this.claim(tx));
  }

  /** Claims the runs that can start. */
  private async claim(tx: Tx): Promise<Look> {
    const runs = await this.endLapsedWaits(tx, (scopeId) => this.owned.has(scopeId));
    const running = runs.filter(({ state }) => state === "running");
    // Nothing starts in a scope while a run that has been stopped may still be touching its files.
    const stopping = this.stopAllBut(running);
    const living = await livingAmong(
      this.owners,
      running.map(({ owner }) => owner),
    );
    const queued = runs.filter(
      ({ state, scopeId }) => state === "queued" && this.owned.has(scopeId) && !stopping.has(scopeId),
    );
    const claimed: Claimed[] = [];
    const taken = running.filter(({ owner, sharesSlots }) => sharesSlots && living.has(owner)).length;
    for (const run of startable(this.config, queued, taken)) claimed.push(await this.begin(tx, run));
    const loads = loadsOf(runs);
    for (const scopeId of stopping) loads.set(scopeId, "working");
    return { runs, loads, claimed };
  }
}
