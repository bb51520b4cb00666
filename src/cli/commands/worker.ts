// `muster worker`.

import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { OutboxSender } from "../../channels/outbound/outbox-sender.ts";
import { type Config, loadConfig } from "../../config/config.ts";
import { configWatcher } from "../../config/reload.ts";
import { type Engine, openEngine } from "../../engine.ts";
import { structuredLog } from "../../gateway/log.ts";
import { cutShort, type Log } from "../../i18n/messages.ts";
import { numeric, seconds } from "../../input/fields.ts";
import { throttled } from "../../polling.ts";
import { MAX_CONCURRENCY } from "../../projects/options.ts";
import { Paused } from "../../shutdown.ts";
import { gatewayUrl } from "../../store/gateways.ts";
import { type Front, logOutages } from "../context.ts";
import { checked } from "../flag-values.ts";

const workerFlags = z.object({
  slots: numeric(z.int().min(1).max(MAX_CONCURRENCY)).default(8),
  grace: seconds.default(600),
});

const HOUSEKEEPING_MS = 500;
const CLOSE_SANDBOXES_MS = 120_000;

/** Reloads the config, closes idle sandboxes, and empties the outbox while no gateway is running. */
async function runHousekeeping(engine: Engine, log: Log): Promise<void> {
  const { store, stopping: signal } = engine;
  const sender = new OutboxSender(engine, log);
  async function applyConfig(next: Config): Promise<void> {
    engine.reconfigure(next);
    // There may be more slots.
    await store.transact((tx) => tx.wake());
    log.info({}, (t) => t.gateway.reloaded);
  }
  const reload = configWatcher(() => engine.config, process.env, log, applyConfig);
  const closeSandboxes = throttled(() => CLOSE_SANDBOXES_MS, engine.closeIdleSandboxes);
  for (; !signal.aborted; await sleep(HOUSEKEEPING_MS, undefined, { signal }).catch(() => {})) {
    await reload();
    if (engine.config.accounts.length > 0 && !(await gatewayUrl(store))) await sender.sendDue();
    await closeSandboxes();
  }
  await sender.close();
}

export async function worker({ signal }: Front, flags: object): Promise<void> {
  const { slots, grace } = checked(workerFlags, flags);
  const config = await loadConfig(process.env);
  const engine = await openEngine(config, { slots });
  const log = structuredLog(() => engine.config, process.stderr);
  for (const warning of cutShort(engine.warnings())) log.warn({}, warning);
  logOutages(engine, log);
  const serving = engine.serveJobs({ graceSeconds: grace, log, signal }).finally(engine.stop);
  const housekeeping = runHousekeeping(engine, log).catch(engine.stop);
  await Promise.all([serving, housekeeping]).finally(engine.close);
  if (!(engine.stopping.reason instanceof Paused)) throw engine.stopping.reason;
}
