// The long-lived process. All that it does begins and ends in the store, so it can be killed at any moment.

import { handleArrivals } from "../channels/inbound-handler.ts";
import { pruneArrivals } from "../channels/inbound-store.ts";
import { Listeners } from "../channels/listeners.ts";
import { OutboxSender } from "../channels/outbox-sender.ts";
import { type Config, loadConfig } from "../config/config.ts";
import type { Environment } from "../config/home.ts";
import { configWatcher } from "../config/reload.ts";
import { endSettledJobRuns } from "../cron/job-outcomes.ts";
import { fireDueJobs } from "../cron/scheduler.ts";
import { keepSummaryJob, summaryJobOf } from "../cron/summary.ts";
import type { Engine } from "../engine.ts";
import { type Log, UserError } from "../i18n/messages.ts";
import { pruneOutbox } from "../outbox/outbox.ts";
import { eventPage } from "../projects/event-page.ts";
import { eventText } from "../projects/event-text.ts";
import { AutoResume } from "../runtime/auto-resume.ts";
import { GracefulShutdown, Paused } from "../runtime/executor.ts";
import { Keeper } from "../runtime/watcher.ts";
import { lastEventId } from "../store/events.ts";
import { enrol, gatewayUrl } from "../store/gateways.ts";
import type { Db } from "../store/store.ts";
import { pruneDashboardTokens, signInLink } from "./dashboard-auth.ts";
import { ensureToken, requireToken, tokenOf } from "./guard.ts";
import { pruneIdempotencyKeys } from "./idempotency.ts";
import { listen } from "./server.ts";

const PULSE_MS = 250;
const AUTO_RESUME_MS = 1000;
const TIDY_MS = 120_000;

export interface GatewayOptions {
  port: number | undefined;
  allowApprovals: boolean;
  env: Environment;
  log: Log;
  signal: AbortSignal;
  onReady(url: string, signInLink: string): void;
}

/** A home on one machine has one gateway. A cluster may have several. */
async function listenAlone(engine: Engine, port: number, log: Log, allowApprovals: boolean): ReturnType<typeof listen> {
  const { store, worker } = engine;
  const refuseSecond = async (db: Db) => {
    const other = !store.isShared && (await gatewayUrl(db, worker.owners));
    if (other) throw new UserError((t) => t.gateway.isRunning(other));
  };
  await refuseSecond(store.db);
  const { server, url } = await listen(engine, port, log, allowApprovals);
  await store.transact((tx) => refuseSecond(tx.db).then(() => enrol(tx, worker.owners, "gateways", url)));
  return { server, url };
}

/** Gives what to call as often as one likes: it does the work only when `everyMs` have passed. */
function atMost(everyMs: () => number, work: () => Promise<void>): () => Promise<void> {
  let doneAt = 0;
  return async () => {
    if (Date.now() - doneAt < everyMs()) return;
    doneAt = Date.now();
    await work();
  };
}

/** Gives what to call to log the projects' news. What people and agents say to each other is not for a log. */
async function newsLogger({ store }: Engine, log: Log): Promise<() => Promise<void>> {
  let last = await lastEventId(store.db);
  return async () => {
    for (let page = await eventPage(store.db, last); page.length > 0; page = await eventPage(store.db, last)) {
      for (const event of page) {
        const { id, type, project } = event;
        if (type !== "reply" && type !== "announce") log.info({ event: id, type, project }, (t) => eventText(event, t));
        last = id;
      }
    }
  };
}

/** Settles when the signal is aborted and all is stored. Rejects if the work cannot go on. */
export async function runGateway(engine: Engine, options: GatewayOptions): Promise<void> {
  const { port, allowApprovals, env, log, signal, onReady } = options;
  const { config, store, worker, shells, errands } = engine;
  await requireToken(engine, env);
  const check = (candidate: Config) => {
    tokenOf(candidate);
    summaryJobOf(candidate);
  };
  check(config);
  const { server, url } = await listenAlone(engine, port ?? config.gateway.port, log, allowApprovals);

  const [keeper, outboxSender, listeners] = [
    new Keeper(engine, log),
    new OutboxSender(engine, log),
    new Listeners(engine, log),
  ];
  const autoResume = new AutoResume(engine, log);
  async function followConfig(): Promise<void> {
    for (const warning of engine.warnings()) log.warn({}, warning);
    await store.transact((tx) => keepSummaryJob(tx, summaryJobOf(config)));
    await listeners.match(config.accounts);
    autoResume.reset();
    await keeper.lookAgain();
  }
  const reload = configWatcher(config, env, log, async (given) => {
    const next = ensureToken(given) ? await loadConfig(env) : given;
    check(next);
    if (port === undefined && next.gateway.port !== config.gateway.port) log.warn({}, (t) => t.gateway.portChanged);
    engine.reconfigure(next);
    await followConfig();
    log.info({}, (t) => t.gateway.reloaded);
  });
  const sweep = atMost(
    () => config.team.watcher.interval * 1000,
    async () => void (config.team.watcher.enabled && (await keeper.sweep(config.team.watcher.grace))),
  );
  const tidy = atMost(
    () => TIDY_MS,
    async () => {
      await shells.close((scopeId) => worker.owns(scopeId));
      errands.scopeIds.clear();
      for (const prune of [pruneArrivals, pruneOutbox, pruneIdempotencyKeys, pruneDashboardTokens])
        await store.transact(prune);
    },
  );
  const logNews = await newsLogger(engine, log);

  signal.addEventListener("abort", () => worker.halt(new GracefulShutdown()));
  /** Side by side, so that a slow one delays no other. */
  async function keepUp(...duties: (() => Promise<unknown>)[]): Promise<void> {
    try {
      for await (const _ of store.changes(PULSE_MS, worker.halting)) for (const duty of duties) await duty();
    } catch (error) {
      worker.halt(error);
    }
  }
  await followConfig()
    .then(async () => onReady(url, await signInLink(engine, url)))
    .catch((error) => worker.halt(error));
  if (signal.aborted) worker.halt(new GracefulShutdown());
  await Promise.all([
    keepUp(() => keeper.look(), sweep, tidy, logNews),
    keepUp(
      () => endSettledJobRuns(engine),
      () => fireDueJobs(engine, log),
    ),
    keepUp(() => handleArrivals(engine)),
    keepUp(() => outboxSender.look()),
    keepUp(reload),
    keepUp(
      atMost(
        () => AUTO_RESUME_MS,
        () => autoResume.check(),
      ),
    ),
  ]);

  server.close().closeAllConnections();
  await Promise.all([listeners.match([]), outboxSender.close(), worker.halt().then(() => keeper.close())]);
  if (!(worker.halting.reason instanceof Paused)) throw worker.halting.reason;
}
