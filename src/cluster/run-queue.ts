// The worker of a cluster. No process owns a scope. The transaction that makes work also makes its jobs, pg-boss gives each
// to a worker, and any number of processes may follow a scope, since all that they do there is decided in transactions.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../config/config.ts";
import { type Condition, Paused, Worker } from "../runtime/executor.ts";
import type { Lifecycle } from "../sessions/lifecycle.ts";
import { readInbox } from "../sessions/store/inbox.ts";
import {
  childRuns,
  dueAtOf,
  lastRunOf,
  loadOf,
  loadsOf,
  postponeRun,
  type Run,
  requeueRun,
  runWithId,
  StaleClaimError,
  slotsWithJobs,
  startable,
  unfinishedRuns,
  updateRun,
} from "../sessions/store/runs.ts";
import { ownedScopeIds, readScope, setOwner } from "../sessions/store/scopes.ts";
import { openSendsBy } from "../sessions/store/sends.ts";
import { readSession } from "../sessions/store/sessions.ts";
import { readTranscript, transcriptLength } from "../sessions/store/transcripts.ts";
import type { Turns } from "../sessions/turn.ts";
import { KeyedMutex } from "../store/keyed-mutex.ts";
import { prepared } from "../store/prepared.ts";
import type { Change, Db, Store, Tx } from "../store/store.ts";
import { CLUSTER, type Job, type Jobs, type Queues } from "./jobs.ts";

/** Every process hears of every change in the cluster, so it looks at them in batches. */
const MIN_TICK_MS = 100;
const WATCH_MS = 250;

const selectClaims = prepared((db) => db.selectFrom("runs").select(["id", "claim"]).where("state", "=", "running"));
const setJob = prepared((db, { runId, jobId }: { runId: string; jobId: string }) =>
  db.updateTable("runs").set({ job_id: jobId }).where("id", "=", runId),
);

export class ClusterWorker extends Worker {
  protected readonly heartbeatMs = 500;
  private readonly endings = new KeyedMutex();
  private tickedAt = 0;

  constructor(
    config: Config,
    store: Store,
    turns: Turns,
    lifecycle: Lifecycle,
    private readonly queues: Queues,
  ) {
    super(config, store, turns, lifecycle);
    store.beforeCommit = (tx) => this.admit(tx);
    store.outageWatchers.add((_, over) => this.stopClocksUntil(over));
  }

  protected async take(tx: Tx, scopeId: string): Promise<boolean> {
    const { owner } = await readScope(tx.db, scopeId);
    if (owner === CLUSTER) return this.owned.has(scopeId);
    await this.offerScope(tx, scopeId);
    await this.recover(tx, scopeId);
    return this.join(tx, scopeId);
  }

  async join(tx: Tx, scopeId: string): Promise<boolean> {
    this.own(tx, scopeId);
    return true;
  }

  async isAnothers(): Promise<boolean> {
    return false;
  }

  override until(condition: Condition): Promise<void> {
    const { onUnserved } = this;
    this.onUnserved = undefined;
    const workers = onUnserved && this.queues.workers();
    workers?.then((all) => all.some(({ status }) => status === "up") || onUnserved?.()).catch(() => {});
    return super.until(condition);
  }

  /** A project may take all night, so it is watched without the lock that a condition needs. */
  override async idle(scopeId: string): Promise<void> {
    await this.until((tx) => this.join(tx, scopeId));
    while (!this.halted && (await loadOf(this.store.db, scopeId)) === "working") await sleep(WATCH_MS);
    return super.idle(scopeId);
  }

  override halt(reason: unknown = new Paused()): Promise<void> {
    this.store.stopWaiting(reason);
    return super.halt(reason);
  }

  /**
   * Takes the job's turn, unless the run has gone on without it. Each delivery of a job has a higher claim number than the
   * last, so a worker that was taken for dead can neither write nor claim the run again. Rejects if the job is still to do.
   */
  async takeTurn({ id, data, retryCount, signal }: Job<Jobs["turns"]>): Promise<void> {
    const claim = data.claim + retryCount + 1;
    const claimed = await this.store.transact(async (tx) => {
      if (this.halted) throw this.halted.reason;
      const [found] = await Promise.all([
        runWithId(tx.db, data.runId),
        transcriptLength(tx.db, data.sessionId),
        this.readAhead(tx.db, data),
      ]);
      if (found?.jobId !== id || found.claim >= claim) return undefined;
      if (found.state === "running") await this.cutOff(tx, [found]);
      const run = await runWithId(tx.db, data.runId);
      return run?.state === "queued" ? this.begin(tx, run, { claim, jobId: id }) : undefined;
    });
    if (!claimed) return;
    await this.start(claimed, signal);
    if (!this.halted) return;
    if (!(this.halted.reason instanceof Paused)) throw this.halted.reason;
    await this.store
      .transact((tx) => requeueRun(tx, claimed.run))
      .catch((error) => (error instanceof StaleClaimError ? undefined : Promise.reject(error)));
  }

  /** If the wait has been made longer meanwhile, it gets another timer. */
  ring({ id, data }: Job<Jobs["timers"]>): Promise<void> {
    return this.store.transact(async (tx) => {
      const run = await runWithId(tx.db, data.runId);
      if (run?.jobId !== id) return;
      await updateRun(tx, run, { job_id: null });
      await this.endLapsedWaits(tx, (scopeId) => scopeId === run.scopeId);
      tx.wake();
    });
  }

  /** The work is the cluster's, and goes on. */
  protected async pause(): Promise<void> {}

  protected async tick(): Promise<void> {
    const { db } = this.store;
    if (this.active.size > 0) {
      const active = [...this.active];
      this.stopAllBut(await selectClaims(db, {}), active);
    }
    if (this.owned.size > 0) {
      const [joined, unsettled] = [[...this.owned], new Set(await ownedScopeIds(db))];
      for (const scopeId of joined) if (!unsettled.has(scopeId)) this.owned.delete(scopeId);
    }
    if (this.waiters.size > 0) {
      await this.consult(async (tx) => {
        const runs = await unfinishedRuns(tx.db);
        return { runs, loads: loadsOf(runs), claimed: [] };
      });
    }
    this.tickedAt = Date.now();
  }

  /** One at a time, so that a slot which has come free is filled before the next. Otherwise all would idle together. */
  protected override async conclude(run: Run, change: Change): Promise<void> {
    const leave = await this.endings.enter("");
    const readAhead = (db: Db) =>
      Promise.all([
        this.readAhead(db, run),
        lastRunOf(db, run.sessionKey),
        childRuns(db, run.sessionKey),
        readTranscript(db, run.sessionId),
        openSendsBy(db, "run_id", run.id),
      ]);
    return super.conclude(run, (tx) => readAhead(tx.db).then(() => change(tx))).finally(leave);
  }

  protected override breathe(): Promise<void> {
    return sleep(Math.max(0, this.tickedAt + MIN_TICK_MS - Date.now()));
  }

  /** What both the start and the end of a turn go on to read, in one round trip. The transaction remembers it. */
  private readAhead(db: Db, { scopeId, sessionKey }: Pick<Run, "scopeId" | "sessionKey">): Promise<unknown> {
    // A job can outlive its rows.
    return Promise.allSettled([
      readScope(db, scopeId),
      readSession(db, sessionKey),
      readInbox(db, sessionKey),
      this.readAheadIn(db, scopeId),
    ]);
  }

  /** Gives a job to each scope with work, each run that has a slot, and each wait with a time limit, if it has none. */
  private async admit(tx: Tx): Promise<void> {
    const runs = (await unfinishedRuns(tx.db, { withoutJob: true })).filter(({ isPaused }) => !isPaused);
    const loads = loadsOf(runs);
    for (const scopeId of new Set(runs.filter(({ owner }) => owner === null).map((run) => run.scopeId)))
      if (loads.get(scopeId) === "working") await this.offerScope(tx, scopeId);

    const jobFor = async ({ id: runId, claim, scopeId, sessionKey, sessionId }: Run) => {
      const id = randomUUID();
      await setJob(tx.db, { runId, jobId: id });
      return { id, data: { runId, claim, scopeId, sessionKey, sessionId } };
    };
    const queued = runs.filter(({ state }) => state === "queued");
    const taken = queued.some(({ sharesSlots }) => sharesSlots) ? await slotsWithJobs(tx.db) : 0;
    const turns = [];
    // A person may be waiting for a top-level turn. Otherwise the oldest is first, even among those of one transaction.
    for (const run of startable(this.config, queued, taken))
      turns.push({ ...(await jobFor(run)), priority: run.depth === 0 ? 0 : -run.position });
    await this.queues.add(tx, "turns", turns);

    const blocked = new Set(runs.filter(({ state }) => state === "blocked").map(({ scopeId }) => scopeId));
    for (const run of runs) {
      const dueAt = run.state === "waiting" && !blocked.has(run.scopeId) && dueAtOf(run);
      if (dueAt) await this.queues.add(tx, "timers", [{ ...(await jobFor(run)), startAfter: new Date(dueAt) }]);
    }
  }

  private async offerScope(tx: Tx, scopeId: string): Promise<void> {
    await setOwner(tx, scopeId, CLUSTER);
    await this.queues.add(tx, "scopes", [{ data: { scopeId } }]);
    tx.wake();
  }

  /** The time for which the database is down is no run's fault. The first process that is back sees to those that wait. */
  private stopClocksUntil(over: Promise<unknown>): void {
    const since = Date.now();
    for (const { clock } of this.active) clock.stoppedWhile(() => over);
    const postponing = this.store.transact(async (tx) => {
      for (const run of await unfinishedRuns(tx.db))
        if (run.state === "waiting" && run.touchedAt < since) await postponeRun(tx, run, tx.now - since);
    });
    postponing.catch((error) => this.halt(error));
  }
}
