// The long-lived process. All that it does begins and ends in the store, so it can be killed at any moment.

import { Connections } from "../channels/inbound/connections.ts";
import { pruneDownloads } from "../channels/inbound/downloads.ts";
import { InboundQueue } from "../channels/inbound/queue.ts";
import { pruneInbound } from "../channels/inbound/store.ts";
import { OutboxSender } from "../channels/outbound/outbox-sender.ts";
import { pruneSent } from "../channels/sent-messages.ts";
import { type Config, loadConfig } from "../config/config.ts";
import type { Environment } from "../config/home.ts";
import { configWatcher } from "../config/reload.ts";
import { endSettledJobRuns } from "../cron/job-outcomes.ts";
import { fireDueJobs } from "../cron/scheduler.ts";
import { summaryJobOf, syncSummaryJob } from "../cron/summary.ts";
import type { Engine } from "../engine.ts";
import { cutShort, type Log } from "../i18n/messages.ts";
import { pruneOutbox } from "../outbox/outbox.ts";
import { pruneSpool } from "../outbox/spool.ts";
import { throttled } from "../polling.ts";
import { eventText } from "../projects/notifications/event-text.ts";
import { GracefulShutdown, Paused } from "../shutdown.ts";
import { EventTail } from "../store/event-log.ts";
import { lastEventId } from "../store/events.ts";
import { refuseSecondGateway, registerServer } from "../store/gateways.ts";
import { pruneDashboardTokens, signInLink } from "./dashboard-auth.ts";
import { ensureToken, requireToken, tokenOf } from "./guard.ts";
import { pruneIdempotencyKeys } from "./idempotency.ts";
import { listen } from "./server.ts";
import { pruneUploads } from "./uploads.ts";

const POLL_MS = 250;
const AUTO_RESUME_MS = 1000;
const CLEAN_UP_MS = 120_000;
const PRUNERS = [pruneInbound, pruneSent, pruneOutbox, pruneIdempotencyKeys, pruneDashboardTokens];

export interface GatewayOptions {
  port: number | undefined;
  allowApprovals: boolean;
  env: Environment;
  log: Log;
  signal: AbortSignal;
  onReady(url: string, signInLink: string): void;
}

/** What people and agents say to each other is not for a log. */
async function logEvents({ store, stopping }: Engine, log: Log, afterId: number): Promise<void> {
  for await (const event of new EventTail(store, afterId).follow(stopping)) {
    if (!event || event.type === "reply" || event.type === "announce") continue;
    log.info({ event: event.id, type: event.type, project: event.project }, (t) => eventText(event, t));
  }
}

/** Settles when the signal is aborted and all is stored. Rejects if the work cannot go on. */
export async function runGateway(engine: Engine, options: GatewayOptions): Promise<void> {
  const { port, allowApprovals, env, log, signal, onReady } = options;
  const { store, stopping } = engine;
  const config = () => engine.config;
  await requireToken(engine, env);
  const check = (candidate: Config) => {
    tokenOf(candidate);
    summaryJobOf(candidate);
  };
  check(config());
  await refuseSecondGateway(store);
  const firstEventId = await lastEventId(store.db);
  const { server, url } = await listen(engine, port ?? config().gateway.port, log, allowApprovals);
  await registerServer(store, "gateways", url);
  const [watcher, autoResume] = [engine.createWatcher(log), engine.createAutoResume(log)];
  const [sender, inbound] = [new OutboxSender(engine, log), new InboundQueue(engine)];
  const connections = new Connections(engine, inbound, log);

  async function followConfig(): Promise<void> {
    for (const warning of cutShort(engine.warnings())) log.warn({}, warning);
    await store.transact((tx) => syncSummaryJob(tx, summaryJobOf(config())));
    await connections.reconcile(config().accounts);
    autoResume.reset();
    await watcher.adoptOrphans({ retriesRefused: true });
  }
  const reload = configWatcher(config, env, log, async (given) => {
    const next = ensureToken(given) ? await loadConfig(env) : given;
    check(next);
    if (port === undefined && next.gateway.port !== config().gateway.port) log.warn({}, (t) => t.gateway.portChanged);
    engine.reconfigure(next);
    await followConfig();
    log.info({}, (t) => t.gateway.reloaded);
  });
  const sweep = throttled(
    () => config().team.watcher.interval * 1000,
    async () => void (config().team.watcher.enabled && (await watcher.sweep(config().team.watcher.grace))),
  );
  async function pruneExpired(): Promise<void> {
    await engine.closeIdleSandboxes();
    await Promise.all([pruneUploads(config()), pruneDownloads(config()), pruneSpool(config(), store.db)]);
    for (const prune of PRUNERS) await store.transact(prune);
  }
  const cleanUp = throttled(() => CLEAN_UP_MS, pruneExpired);
  const checkAutoResume = throttled(() => AUTO_RESUME_MS, autoResume.check.bind(autoResume));
  async function repeat(...steps: (() => Promise<unknown>)[]): Promise<void> {
    for await (const _ of store.changes(POLL_MS, stopping)) for (const step of steps) await step();
  }

  signal.addEventListener("abort", () => engine.stop(new GracefulShutdown()));
  await followConfig()
    .then(async () => onReady(url, await signInLink(engine, url)))
    .catch(engine.stop);
  if (signal.aborted) engine.stop(new GracefulShutdown());
  // Side by side, so that a slow one delays no other.
  const loops = [
    repeat(() => watcher.adoptOrphans(), sweep, cleanUp),
    repeat(
      () => endSettledJobRuns(engine),
      () => fireDueJobs(engine, log),
    ),
    repeat(() => inbound.handleDue()),
    repeat(() => sender.sendDue()),
    repeat(reload),
    repeat(checkAutoResume),
    logEvents(engine, log, firstEventId),
  ];
  await Promise.all(loops.map((loop) => loop.catch(engine.stop)));

  server.close().closeAllConnections();
  await Promise.all([connections.reconcile([]), sender.close(), engine.stop()]);
  if (!(stopping.reason instanceof Paused)) throw stopping.reason;
}
