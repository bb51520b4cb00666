// `muster watch`: the watcher by itself.
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { loadConfig } from "../../config/config.ts";
import { sweepInterval } from "../../config/operations-schema.ts";
import { openEngine } from "../../engine.ts";
import type { Log } from "../../i18n/messages.ts";
import { seconds } from "../../input/fields.ts";
import { GracefulShutdown } from "../../shutdown.ts";
import { EXIT, type ExitCode, type Front, plainLog, senderFor, warn } from "../context.ts";
import { checked } from "../flag-values.ts";

const variables = z.object({ INTERVAL: sweepInterval.optional(), GRACE: seconds.optional() });

export async function watch(front: Front, { once, only }: { once?: boolean; only?: string }): Promise<ExitCode> {
  const { terminal, t, signal } = front;
  const config = await loadConfig(process.env);
  const { INTERVAL, GRACE } = config.env;
  const { INTERVAL: interval = config.team.watcher.interval, GRACE: grace = config.team.watcher.grace } = checked(
    variables,
    { INTERVAL, GRACE },
    "",
  );
  const engine = await openEngine(config);
  warn(front, engine.warnings());

  let hasNews = false;
  const tell: Log["info"] = (fields, text) => {
    hasNews = true;
    plainLog(front).info(fields, text);
  };
  const watcher = engine.createWatcher({ info: tell, warn: tell }, only);
  signal.addEventListener("abort", () => engine.stop(new GracefulShutdown()));
  const sender = senderFor(engine, front);
  sender.isNeeded = true;

  async function keepWatch(): Promise<void> {
    if (!once) terminal.tell(t.gateway.watching(interval, grace));
    while (!engine.stopping.aborted && !signal.aborted) {
      await watcher.sweep(grace);
      if (once) break;
      await sleep(interval * 1000, undefined, { signal: engine.stopping }).catch(() => {});
    }
    for await (const _ of engine.store.changes(100, engine.stopping)) if (!engine.isWorking()) break;
    if (engine.stopping.aborted && !(engine.stopping.reason instanceof GracefulShutdown)) throw engine.stopping.reason;
  }
  await sender.during(keepWatch).finally(engine.close);
  if (once && !hasNews) terminal.tell(t.gateway.allQuiet);
  return EXIT.done;
}
