// A worker: it takes jobs until it is told to stop, and then finishes the turns that it has.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Deps } from "../deps.ts";
import type { Log } from "../i18n/messages.ts";
import { UserError } from "../i18n/messages.ts";
import { ownedScopeIds } from "../sessions/store/scopes.ts";
import { GracefulShutdown } from "../shutdown.ts";
import type { JobQueues } from "./jobs.ts";
import type { ClusterRunQueue } from "./run-queue.ts";

export interface WorkerOptions {
  /** How long the turns that it has may go on once the signal is aborted. */
  graceSeconds: number;
  log: Log;
  signal: AbortSignal;
}

export type WorkerDeps = Deps<"config" | "store" | "stopping" | "agents" | "supervisor">;

/** A worker fails all that it takes and cannot do, so one that could not even run `main` refuses to start. */
async function checkModels({ config, agents }: WorkerDeps, log: Log): Promise<void> {
  for (const agentId of config().members.keys()) {
    await agents
      .checkModel({ scopeId: "", agentId, depth: 0, settings: { label: agentId }, scope: {} })
      .catch((error) => {
        if (!(error instanceof UserError) || agentId === "main") throw error;
        log.warn({ agentId }, (t) => t.cluster.cannotRun(agentId, error.text(t)));
      });
  }
}

export async function serveJobs(deps: WorkerDeps, jobs: JobQueues, queue: ClusterRunQueue, options: WorkerOptions) {
  const { store, stopping, supervisor } = deps;
  const { slots = 0 } = jobs;
  const { graceSeconds, log } = options;
  await checkModels(deps, log);
  supervisor.start();
  const leaving = AbortSignal.any([options.signal, stopping]);
  const turns = new Set<Promise<unknown>>();
  /** A job that is rejected goes to another worker at once. One whose scope has been paused is over. */
  const handle = (work: Promise<void>, scopeId?: string) =>
    work.catch(async (error) => {
      await supervisor.onFault(error, scopeId);
      if (stopping.aborted) throw new GracefulShutdown();
    });

  jobs.consume("scopes", Infinity, leaving, async ({ data: { scopeId } }) => {
    // A job can outlive its scope's work, and even its rows.
    const isOffered = async () => (await ownedScopeIds(store.db)).includes(scopeId);
    if (await isOffered()) await supervisor.waitFor(scopeId).catch(() => stopping.throwIfAborted());
  });
  jobs.consume("timers", 1, leaving, (job) => handle(queue.onTimer(job)));
  jobs.consume("turns", slots, leaving, (job) => {
    if (job.retryCount > 0) log.info({ runId: job.data.runId }, (t) => t.cluster.tookOver);
    const turn = handle(
      queue.onTurn(job).then(() => supervisor.pausesStored()),
      job.data.scopeId,
    ).finally(() => turns.delete(turn));
    turns.add(turn);
    return turn;
  });
  log.info({ slots }, (t) => t.cluster.ready(slots, store.location));

  if (!leaving.aborted) await once(leaving, "abort");
  if (!stopping.aborted) log.info({ turns: turns.size }, (t) => t.cluster.draining(turns.size, graceSeconds));
  await Promise.race([Promise.allSettled(turns), sleep(graceSeconds * 1000, undefined, { ref: false })]);
  await supervisor.stop(new GracefulShutdown());
  await Promise.allSettled(turns);
}
