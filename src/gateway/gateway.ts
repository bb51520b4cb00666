// The long-lived process. All that it does begins and ends in the store, so it can be killed at any moment.
import { pruneArrivals } from "../channels/arrivals.ts";
import { Courier } from "../channels/courier.ts";
import { Listeners } from "../channels/listeners.ts";
import { handleArrivals } from "../channels/reception.ts";
import { type Config, loadConfig } from "../config/config.ts";
import type { Environment } from "../config/home.ts";
import { configWatcher } from "../config/reload.ts";
import { endSettledFirings } from "../cron/endings.ts";
import { keepSummaryJob, summaryJobOf } from "../cron/summary.ts";
import { fireDueJobs } from "../cron/timetable.ts";
import { AutoResume } from "../dispatch/auto-resume.ts";
import { eventPage } from "../dispatch/event-page.ts";
import { eventText } from "../dispatch/event-text.ts";
import { Keeper } from "../dispatch/keeper.ts";
import { type Log, Refusal } from "../i18n/messages.ts";
import type { Muster } from "../muster.ts";
import { pruneOutbox } from "../outbox/outbox.ts";
import { Paused, Relieved } from "../sessions/worker.ts";
import { lastEventId } from "../store/events.ts";
import { enrol, gatewayUrl } from "../store/gateways.ts";
import type { Db } from "../store/store.ts";
import { ensureToken, requireToken, tokenOf } from "./guard.ts";
import { prunePasses, signInLink } from "./passes.ts";
import { pruneReceipts } from "./receipts.ts";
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
async function listenAlone(muster: Muster, port: number, log: Log, allowApprovals: boolean): ReturnType<typeof listen> {
  const { store, worker } = muster;
  const refuseSecond = async (db: Db) => {
    const other = !store.isShared && (await gatewayUrl(db, worker.owners));
    if (other) throw new Refusal((t) => t.gateway.isRunning(other));
  };
  await refuseSecond(store.db);
  const { server, url } = await listen(muster, port, log, allowApprovals);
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
async function newsLogger({ store }: Muster, log: Log): Promise<() => Promise<void>> {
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
export async function runGateway(muster: Muster, options: GatewayOptions): Promise<void> {
  const { port, allowApprovals, env, log, signal, onReady } = options;
  const { config, store, worker, shells, errands } = muster;
  await requireToken(muster, env);
  const check = (candidate: Config) => {
    tokenOf(candidate);
    summaryJobOf(candidate);
  };
  check(config);
  const { server, url } = await listenAlone(muster, port ?? config.gateway.port, log, allowApprovals);

  const [keeper, courier, listeners] = [new Keeper(muster, log), new Courier(muster, log), new Listeners(muster, log)];
  const autoResume = new AutoResume(muster, log);
  async function followConfig(): Promise<void> {
    for (const warning of muster.warnings()) log.warn({}, warning);
    await store.transact((tx) => keepSummaryJob(tx, summaryJobOf(config)));
    await listeners.match(config.accounts);
    autoResume.reset();
    await keeper.lookAgain();
  }
  const reload = configWatcher(config, env, log, async (given) => {
    const next = ensureToken(given) ? await loadConfig(env) : given;
    check(next);
    if (port === undefined && next.gateway.port !== config.gateway.port) log.warn({}, (t) => t.gateway.portChanged);
    muster.reconfigure(next);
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
      for (const prune of [pruneArrivals, pruneOutbox, pruneReceipts, prunePasses]) await store.transact(prune);
    },
  );
  const logNews = await newsLogger(muster, log);

  signal.addEventListener("abort", () => worker.halt(new Relieved()));
  /** Side by side, so that a slow one delays no other. */
  async function keepUp(...duties: (() => Promise<unknown>)[]): Promise<void> {
    try {
      for await (const _ of store.pulses(PULSE_MS, worker.halting)) for (const duty of duties) await duty();
    } catch (error) {
      worker.halt(error);
    }
  }
  await followConfig()
    .then(async () => onReady(url, await signInLink(muster, url)))
    .catch((error) => worker.halt(error));
  if (signal.aborted) worker.halt(new Relieved());
  await Promise.all([
    keepUp(() => keeper.look(), sweep, tidy, logNews),
    keepUp(
      () => endSettledFirings(muster),
      () => fireDueJobs(muster, log),
    ),
    keepUp(() => handleArrivals(muster)),
    keepUp(() => courier.look()),
    keepUp(reload),
    keepUp(
      atMost(
        () => AUTO_RESUME_MS,
        () => autoResume.check(),
      ),
    ),
  ]);

  server.close().closeAllConnections();
  await Promise.all([listeners.match([]), courier.close(), worker.halt().then(() => keeper.close())]);
  if (!(worker.halting.reason instanceof Paused)) throw worker.halting.reason;
}
