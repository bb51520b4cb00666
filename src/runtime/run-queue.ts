// Which turns this process takes.

import { sql } from "kysely";
import { sleptSince } from "../awake-time.ts";
import type { Config } from "../config/config.ts";
import type { Deps } from "../deps.ts";
import type { Handover } from "../sessions/run-kind.ts";
import type { OpenRun, Run } from "../sessions/store/runs.ts";
import { openRunOf, SHARES_SLOTS, unfinishedRuns } from "../sessions/store/runs.ts";
import { livingAmong } from "../store/owners.ts";
import { only, prepared } from "../store/prepared.ts";
import type { Tx } from "../store/store.ts";
import { blame, expireWaits, timeOut } from "./recovery.ts";

export interface RunQueue {
  /** Starts the turns that are due, and aborts those whose claims are gone. Returns the home's unfinished runs. */
  poll(): Promise<OpenRun[]>;
  /** Times out the runs of a live owner that are this far past their deadline, as that owner should have. */
  endOverdue(tx: Tx, graceMs: number): Promise<Run[]>;
}

/** Those of the `queued` runs that may start while this many of the shared slots are taken. */
export function startable({ agents }: Config, queued: OpenRun[], taken: number): OpenRun[] {
  let freeSlots = agents.defaults.subagents.maxConcurrent - taken;
  return queued.filter(({ sharesSlots }) => !sharesSlots || freeSlots-- > 0);
}

const selectCounts = prepared((db, { scopeId, self }: { scopeId: string; self: string }) =>
  db
    .selectFrom("runs")
    .innerJoin("scopes", "scopes.id", "runs.scope_id")
    .where("state", "in", ["queued", "running"])
    .select([
      sql<number>`count(*) filter (where state = 'queued' and owner = ${self} and ${SHARES_SLOTS})`.as("queued"),
      sql<number>`count(*) filter (where state = 'running' and ${SHARES_SLOTS})`.as("taken"),
      sql<number>`count(*) filter (where state = 'running' and scope_id = ${scopeId})`.as("runningInScope"),
    ]),
);

/** The queue of one machine is the `runs` table. A process claims the runs of the scopes that it holds. */
export class LocalRunQueue implements RunQueue {
  constructor(private readonly deps: Deps<"config" | "store" | "stopping" | "lifecycle" | "lease" | "executor">) {}

  poll(): Promise<OpenRun[]> {
    const { config, store, stopping, lease, executor } = this.deps;
    return store.transact(async (tx) => {
      if (stopping.aborted) return [];
      const runs = await expireWaits(this.deps, tx, lease.held);
      const running = runs.filter(({ state }) => state === "running");
      // Nothing starts in a scope while a run that has been stopped may still be touching its files.
      const draining = executor.abortStale(running);
      const queued = runs.filter(
        ({ state, scopeId }) => state === "queued" && lease.held.has(scopeId) && !draining.has(scopeId),
      );
      const living = await livingAmong(store.owners, queued.length > 0 ? running.map(({ owner }) => owner) : []);
      const taken = running.filter(({ owner, sharesSlots }) => sharesSlots && living.has(owner)).length;
      for (const run of startable(config(), queued, taken)) {
        const claimed = await executor.claim(tx, run).catch(blame(run.scopeId));
        tx.onCommit(() => void executor.start(claimed, { slotsAfter: this.slotsAfter }));
      }
      return runs;
    });
  }

  async endOverdue(tx: Tx, graceMs: number): Promise<Run[]> {
    const ended: Run[] = [];
    for (const { sessionKey, owner, deadlineAt, touchedAt } of await unfinishedRuns(tx.db)) {
      const isOverdue = deadlineAt !== null && deadlineAt + sleptSince(touchedAt) + graceMs <= tx.now;
      if (!isOverdue || !(await this.deps.store.owners.isAlive(owner))) continue;
      const run = await openRunOf(tx.db, sessionKey);
      if (run?.state !== "running" || run.isClockStopped) continue;
      await timeOut(this.deps, tx, run);
      ended.push(run);
    }
    return ended;
  }

  /** Grants a slot only where the next `poll` certainly would. In any doubt the run is queued, and waits for that. */
  private readonly slotsAfter = (tx: Tx, { scopeId }: Run): Handover["takeSlot"] => {
    const { config, store, stopping, executor } = this.deps;
    let free: number | "none" | undefined;
    return async (sharesSlots) => {
      if (free === undefined) {
        const { queued, taken, runningInScope } = only(await selectCounts(tx.db, { scopeId, self: store.owners.self }));
        const isDraining = stopping.aborted || runningInScope !== executor.turnsIn(scopeId).length;
        free = isDraining ? "none" : queued > 0 ? 0 : config().agents.defaults.subagents.maxConcurrent - taken;
      }
      return free !== "none" && (!sharesSlots || free-- > 0);
    };
  };
}
