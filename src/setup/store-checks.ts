// The checks of `doctor` that read the store.
import fs from "node:fs";
import { hasStore, openStore } from "../backend.ts";
import { workerFindings } from "../cluster/workers.ts";
import type { Config } from "../config/config.ts";
import { listJobs } from "../cron/jobs.ts";
import { deliveryProblem, listDeliveries } from "../outbox/outbox.ts";
import { stalledWork } from "../runtime/scope-status.ts";
import { gatewayUrl } from "../store/gateways.ts";
import type { Store } from "../store/store.ts";
import { type Check, failed, ok, warning } from "./check.ts";
import { serviceOf } from "./service.ts";

const WORKER_CHECKS = { up: ok, silent: warning, none: failed };

function checkService(config: Config, url: string | undefined, hasJobs: boolean): Check {
  if (url) return ok("service", (t) => t.gateway.listening(url));
  const { file, logs } = serviceOf(config);
  if (fs.existsSync(file)) return failed("service", (t) => t.service.isDown(logs));
  const isNeeded =
    hasJobs || config.team.dailySummary?.enabled || config.accounts.some(({ channel }) => channel !== "webhook");
  return isNeeded ? warning("service", (t) => t.doctor.needsGateway) : ok("service", (t) => t.doctor.needsNoGateway);
}

async function checkWork(store: Store, graceMs: number): Promise<Check[]> {
  const checks = (await stalledWork(store, graceMs)).map(({ name, reason }) =>
    (reason === "paused" ? warning : failed)("work", (t) => t.doctor[reason](name)),
  );
  const undelivered = (await listDeliveries(store.db)).filter(({ state }) => state !== "due");
  for (const delivery of new Map(undelivered.toReversed().map((one) => [one.lane, one])).values()) {
    const report = delivery.state === "refused" ? warning : failed;
    checks.push(report("work", (t) => `${deliveryProblem(delivery)(t)} ${t.doctor.toDrop(delivery.id)}`));
  }
  return checks.length > 0 ? checks : [ok("work", (t) => t.gateway.allQuiet)];
}

export async function checkStore(config: Config): Promise<Check[]> {
  if (!hasStore(config)) return [ok("store", (t) => t.doctor.noStore), checkService(config, undefined, false)];
  const store = await openStore(config);
  try {
    const problem = await store.diagnose();
    if (problem) return [failed("store", problem)];
    const hasJobs = (await listJobs(store.db)).some(({ isEnabled }) => isEnabled);
    return [
      ok("store", () => store.location),
      ...(await workerFindings(store)).map(({ status, text }) => WORKER_CHECKS[status]("worker", text)),
      checkService(config, await gatewayUrl(store), hasJobs),
      ...(await checkWork(store, config.team.watcher.grace * 1000)),
    ];
  } finally {
    await store.close();
  }
}
