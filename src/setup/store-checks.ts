// The checks of `doctor` that read the store.
import fs from "node:fs";
import type { Queues } from "../cluster/jobs.ts";
import type { Config } from "../config/config.ts";
import { listJobs } from "../cron/jobs.ts";
import { workerText } from "../i18n/figures.ts";
import { listDeliveries, troubleWith } from "../outbox/outbox.ts";
import { listProjects } from "../projects/store.ts";
import { conversationIn } from "../sessions/service.ts";
import { loadsOf, unfinishedRuns } from "../sessions/store/runs.ts";
import { readScope } from "../sessions/store/scopes.ts";
import { fullDisk, isOnFullDisk } from "../store/faults.ts";
import { gatewayUrl } from "../store/gateways.ts";
import { hasStore, openStore } from "../store/open.ts";
import type { Owners } from "../store/owners.ts";
import type { Db } from "../store/store.ts";
import { type Check, failed, ok, warning } from "./check.ts";
import { serviceOf } from "./service.ts";

function checkService(config: Config, url: string | undefined, hasJobs: boolean): Check {
  if (url) return ok("service", (t) => t.gateway.listening(url));
  const { file, logs } = serviceOf(config);
  if (fs.existsSync(file)) return failed("service", (t) => t.service.isDown(logs));
  const isNeeded =
    hasJobs || config.team.dailySummary?.enabled || config.accounts.some(({ channel }) => channel !== "webhook");
  return isNeeded ? warning("service", (t) => t.doctor.needsGateway) : ok("service", (t) => t.doctor.needsNoGateway);
}

async function checkWork(db: Db, owners: Owners, graceMs: number): Promise<Check[]> {
  const runs = await unfinishedRuns(db);
  const names = new Map((await listProjects(db)).map(({ id, name }) => [id, name]));
  const checks: Check[] = [];
  for (const [id, load] of loadsOf(runs)) {
    const { owner, isPaused } = await readScope(db, id);
    const name = names.get(id) ?? (await conversationIn(db, id))?.key ?? id;
    const isLate = runs.some(
      ({ scopeId, state, deadlineAt }) =>
        scopeId === id && state === "running" && deadlineAt !== null && deadlineAt + graceMs < Date.now(),
    );
    if (await owners.isAlive(owner)) checks.push(...(isLate ? [failed("work", (t) => t.doctor.overdue(name))] : []));
    else if (isPaused || load === "blocked") checks.push(warning("work", (t) => t.doctor.paused(name)));
    else checks.push(failed("work", (t) => t.doctor.orphaned(name)));
  }
  const undelivered = (await listDeliveries(db)).filter(({ state }) => state !== "due");
  for (const delivery of new Map(undelivered.toReversed().map((one) => [one.lane, one])).values())
    checks.push(
      (delivery.state === "refused" ? warning : failed)(
        "work",
        (t) => `${troubleWith(delivery)(t)} ${t.doctor.toDrop(delivery.id)}`,
      ),
    );
  return checks.length > 0 ? checks : [ok("work", (t) => t.gateway.allQuiet)];
}

async function checkWorkers(queues: Queues): Promise<Check[]> {
  const workers = await queues.workers();
  const checks = workers.map((worker) =>
    (worker.status === "up" ? ok : warning)("worker", (t) => workerText(worker, t)),
  );
  return workers.some(({ status }) => status === "up")
    ? checks
    : [...checks, failed("worker", (t) => t.cluster.noWorkers)];
}

export async function checkStore(config: Config): Promise<Check[]> {
  if (!hasStore(config)) return [ok("store", (t) => t.doctor.noStore), checkService(config, undefined, false)];
  const store = await openStore(config);
  try {
    const { db, owners, place, queues } = store;
    const damage = await store.damage();
    if (damage) return [failed("store", (t) => t.store.damaged(place, damage))];
    if (!queues && isOnFullDisk(place)) return [failed("store", fullDisk(place).text)];
    const hasJobs = (await listJobs(db)).some(({ isEnabled }) => isEnabled);
    return [
      ok("store", () => place),
      ...(queues ? await checkWorkers(queues) : []),
      checkService(config, await gatewayUrl(db, owners), hasJobs),
      ...(await checkWork(db, owners, config.team.watcher.grace * 1000)),
    ];
  } finally {
    await store.close();
  }
}
