// The queue and the lease of a cluster. pg-boss gives each turn to a worker, and any number of processes may hold a
// scope's lease at once, since each step that they take there is decided in a transaction.
import type { Job } from "pg-boss";
import type { Deps } from "../deps.ts";
import { Lease } from "../runtime/lease.ts";
import { expireWaits, recoverScope, requeueCrashed } from "../runtime/recovery.ts";
import type { RunQueue } from "../runtime/run-queue.ts";
import type { OpenRun, Run } from "../sessions/store/runs.ts";
import {
  postponeRun,
  requeueRun,
  runWithId,
  StaleClaimError,
  unfinishedRuns,
  updateRun,
} from "../sessions/store/runs.ts";
import type { Scope } from "../sessions/store/scopes.ts";
import { Paused } from "../shutdown.ts";
import type { Tx } from "../store/store.ts";
import { offerScope } from "./admission.ts";
import type { JobQueues, Jobs } from "./jobs.ts";
import { CLUSTER } from "./jobs.ts";

export class ClusterLease extends Lease {
  constructor(
    private readonly jobs: JobQueues,
    ...base: ConstructorParameters<typeof Lease>
  ) {
    super(...base);
  }

  async isAvailable(): Promise<boolean> {
    return true;
  }

  protected async take(tx: Tx, { id, owner }: Scope): Promise<boolean> {
    const isOurs = owner !== CLUSTER || this.held.has(id);
    this.hold(tx, id);
    if (owner === CLUSTER) return isOurs;
    await offerScope(tx, this.jobs, id);
    await recoverScope(this.deps, tx, id);
    tx.wake();
    return true;
  }
}

export class ClusterRunQueue implements RunQueue {
  /** `onFirstPoll` is called when this process first waits for work to be done. */
  constructor(
    private readonly deps: Deps<"config" | "store" | "stopping" | "lifecycle" | "executor">,
    private onFirstPoll: (() => void) | undefined,
  ) {
    deps.store.outageListeners.add((_, over) => this.stopClocksUntil(over));
  }

  async poll(): Promise<OpenRun[]> {
    const { store, executor } = this.deps;
    this.onFirstPoll?.();
    this.onFirstPoll = undefined;
    // Taken before the read, since a turn that starts during it may be missing from `runs` and would look stale.
    const turns = [...executor.active];
    const runs = await unfinishedRuns(store.db);
    executor.abortStale(
      runs.filter(({ state }) => state === "running"),
      turns,
    );
    return runs;
  }

  /** A stuck worker loses its jobs with its heartbeat. */
  async endOverdue(): Promise<Run[]> {
    return [];
  }

  /**
   * Takes the job's turn, unless the run has gone on without it. Each delivery of a job has a higher fencing token than the
   * last, so a worker that was taken for dead can neither write nor claim the run again. Rejects if the job is still to do.
   */
  async onTurn({ id, data, retryCount, signal }: Job<Jobs["turns"]>): Promise<void> {
    const { store, stopping, executor } = this.deps;
    const claim = data.claim + retryCount + 1;
    const tryClaim = async (tx: Tx) => {
      stopping.throwIfAborted();
      let run = await runWithId(tx.db, data.runId);
      if (run?.jobId !== id || run.claim >= claim) return undefined;
      if (run.state === "running")
        run = await requeueCrashed(this.deps, tx, [run]).then(() => runWithId(tx.db, data.runId));
      return run?.state === "queued" ? executor.claim(tx, run, { claim, jobId: id }) : undefined;
    };
    const claimed = await store.transact(tryClaim, { lock: data.scopeId });
    if (!claimed) return;
    await executor.start(claimed, { lost: signal });
    if (!stopping.aborted) return;
    if (!(stopping.reason instanceof Paused)) throw stopping.reason;
    await store
      .transact((tx) => requeueRun(tx, claimed.run))
      .catch((error) => (error instanceof StaleClaimError ? undefined : Promise.reject(error)));
  }

  /** If the wait has been extended meanwhile, it gets another timer. */
  onTimer({ id, data }: Job<Jobs["timers"]>): Promise<void> {
    return this.deps.store.transact(async (tx) => {
      const run = await runWithId(tx.db, data.runId);
      if (run?.jobId !== id) return;
      await updateRun(tx, run, { job_id: null });
      await expireWaits(this.deps, tx, new Set([run.scopeId]));
      tx.wake();
    });
  }

  /** The time for which the database is down is no run's fault. The first process that is back extends the waits. */
  private stopClocksUntil(over: Promise<unknown>): void {
    const since = Date.now();
    for (const { deadline } of this.deps.executor.active) deadline.stoppedWhile(() => over);
    const postpone = async (tx: Tx) => {
      for (const run of await unfinishedRuns(tx.db))
        if (run.state === "waiting" && run.touchedAt < since) await postponeRun(tx, run, tx.now - since);
    };
    // It fails only if this process stops first, or with a fault that its next transaction meets too.
    this.deps.store.transact(postpone).catch(() => {});
  }
}
