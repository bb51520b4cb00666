// `muster worker`: takes jobs until it is told to stop, and then finishes the turns that it has.
import { setTimeout as sleep } from "node:timers/promises";
import { OutboxSender } from "../channels/outbox-sender.ts";
import type { Environment } from "../config/home.ts";
import { configWatcher } from "../config/reload.ts";
import type { Engine } from "../engine.ts";
import { type Log, UserError } from "../i18n/messages.ts";
import { GracefulShutdown, Paused } from "../runtime/executor.ts";
import { Keeper } from "../runtime/watcher.ts";
import { gatewayUrl } from "../store/gateways.ts";
import { ClusterWorker } from "./run-queue.ts";

const CHORES_MS = 500;
/** A sandbox takes a while to start, so that of a scope is kept between its turns. */
const TIDY_MS = 120_000;

export interface Shift {
  slots: number;
  /** How long the turns that it has may go on once the signal is aborted. */
  graceSeconds: number;
  env: Environment;
  log: Log;
  signal: AbortSignal;
}

/** What a gateway does besides its work: follows the config, and sends messages if there is no gateway to. */
async function doChores(engine: Engine, { env, log }: Shift, signal: AbortSignal): Promise<void> {
  const { config, store, worker, shells, errands } = engine;
  const outboxSender = new OutboxSender(engine, log);
  const reload = configWatcher(config, env, log, async (next) => {
    engine.reconfigure(next);
    // There may be more slots.
    await store.transact(async (tx) => tx.wake());
    log.info({}, (t) => t.gateway.reloaded);
  });
  for (let tidiedAt = Date.now(); !signal.aborted; await sleep(CHORES_MS, undefined, { signal }).catch(() => {})) {
    await reload();
    if (config.accounts.length > 0 && !(await gatewayUrl(store.db, store.owners))) await outboxSender.look();
    if (Date.now() - tidiedAt < TIDY_MS) continue;
    tidiedAt = Date.now();
    errands.scopeIds.clear();
    await shells.close((scopeId) => worker.isAtWorkIn(scopeId));
  }
  await outboxSender.close();
}

/** A worker fails all that it takes and cannot do, so one that could not even run `main` refuses to start. */
async function checkModels({ config, turns }: Engine, log: Log): Promise<void> {
  for (const agentId of config.members.keys()) {
    await turns
      .checkModel({ scopeId: "", agentId, depth: 0, settings: { label: agentId }, scope: {} })
      .catch((error) => {
        if (!(error instanceof UserError) || agentId === "main") throw error;
        log.warn({ agentId }, (t) => t.cluster.cannotRun(agentId, error.text(t)));
      });
  }
}

/** Rejects if the work cannot go on. */
export async function serve(engine: Engine, shift: Shift): Promise<void> {
  const { store, worker } = engine;
  const { queues } = store;
  const { slots, graceSeconds, log } = shift;
  if (!queues || !(worker instanceof ClusterWorker)) throw new Error("A worker needs a cluster's store");
  await checkModels(engine, log);
  const leaving = AbortSignal.any([shift.signal, worker.halting]);
  const keeper = new Keeper(engine, log);
  const turns = new Set<Promise<unknown>>();

  /** A job that is rejected goes to another worker at once. */
  const handling = (work: Promise<void>) =>
    work.catch((error) => {
      worker.halt(error);
      throw new GracefulShutdown();
    });
  queues.consume("scopes", Number.POSITIVE_INFINITY, leaving, (job) =>
    handling(keeper.attend(job.data.scopeId, worker.halting)),
  );
  queues.consume("timers", 1, leaving, (job) => handling(worker.ring(job)));
  queues.consume("turns", slots, leaving, (job) => {
    if (job.retryCount > 0) log.info({ runId: job.data.runId }, (t) => t.cluster.tookOver);
    const turn = handling(worker.takeTurn(job)).finally(() => turns.delete(turn));
    turns.add(turn);
    return turn;
  });
  const chores = doChores(engine, shift, worker.halting).catch((error) => worker.halt(error));
  log.info({ slots }, (t) => t.cluster.ready(slots, store.place));

  if (!leaving.aborted) await new Promise((leave) => leaving.addEventListener("abort", leave));
  if (!worker.halting.aborted) log.info({ turns: turns.size }, (t) => t.cluster.draining(turns.size, graceSeconds));
  await Promise.race([Promise.allSettled(turns), sleep(graceSeconds * 1000, undefined, { ref: false })]);
  await worker.halt(new GracefulShutdown());
  await Promise.allSettled([chores, ...turns]);
  if (!(worker.halting.reason instanceof Paused)) throw worker.halting.reason;
}
