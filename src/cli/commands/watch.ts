// `muster watch`: the watcher by itself.
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { loadConfig } from "../../config/config.ts";
import { sweepInterval } from "../../config/operations-schema.ts";
import { openEngine } from "../../engine.ts";
import type { Log } from "../../i18n/messages.ts";
import { seconds } from "../../input/fields.ts";
import { GracefulShutdown } from "../../shutdown.ts";
import { type Front, plainLog, senderFor, warn } from "../context.ts";
import { checked } from "../flag-values.ts";

const variables = z.object({ INTERVAL: sweepInterval.optional(), GRACE: seconds.optional() });

export async function watch(front: Front, { once, only }: { once?: boolean; only?: string }): Promise<void> {
  const { terminal, t, signal } = front;
  const config = await loadConfig(process.env);
  const { INTERVAL, GRACE } = config.env;
  const overrides = checked(variables, { INTERVAL, GRACE }, "");
  const interval = overrides.INTERVAL ?? config.team.watcher.interval;
  const grace = overrides.GRACE ?? config.team.watcher.grace;
  const engine = await openEngine(config);
  warn(front, engine.warnings());

  let hasLogged = false;
  const log: Log["info"] = (fields, text) => {
    hasLogged = true;
    plainLog(front).info(fields, text);
  };
  const watcher = engine.createWatcher({ info: log, warn: log }, only);
  signal.addEventListener("abort", () => engine.stop(new GracefulShutdown()));
  const sender = senderFor(engine, front);
  sender.isNeeded = true;

  async function keepWatch(): Promise<void> {
    if (!once) terminal.log(t.gateway.watching(interval, grace));
    while (!engine.stopping.aborted && !signal.aborted) {
      await watcher.sweep(grace);
      if (once) break;
      await sleep(interval * 1000, undefined, { signal: engine.stopping }).catch(() => {});
    }
    for await (const _ of engine.store.changes(100, engine.stopping)) if (!engine.isWorking()) break;
    if (engine.stopping.aborted && !(engine.stopping.reason instanceof GracefulShutdown)) throw engine.stopping.reason;
  }
  await sender.during(keepWatch).finally(engine.close);
  if (once && !hasLogged) terminal.log(t.gateway.allQuiet);
}
