// The engine's backend on PostgreSQL.

import { randomUUID } from "node:crypto";
import type { Backend } from "../backend.ts";
import type { LiveConfig } from "../config/config.ts";
import type { EngineOptions } from "../engine.ts";
import { UserError } from "../i18n/messages.ts";
import { connectionSettings } from "../store/postgres/pool.ts";
import { PostgresStore } from "../store/postgres/store.ts";
import { admit } from "./admission.ts";
import { JobQueues } from "./jobs.ts";
import { ClusterLease, ClusterRunQueue } from "./run-queue.ts";
import { serveJobs } from "./serve.ts";

export async function openCluster(config: LiveConfig, url: string, options: EngineOptions): Promise<Backend> {
  const { slots, onNoWorkers } = options;
  if (!/^postgres(ql)?:$/.test(URL.parse(url)?.protocol ?? "")) throw new UserError((t) => t.cluster.badUrl);
  const self = randomUUID();
  const jobs = new JobQueues(connectionSettings(url, `muster ${self}`), self, slots);
  const mask = (text: string) => config().secrets.mask(text);
  const store = await PostgresStore.open({ url, owners: jobs, mask, admit: (tx) => admit(tx, config(), jobs) });
  store.outageListeners.add((_, over) => jobs.distrustHeartbeats(over));
  const checkForWorkers = () =>
    jobs.workers().then(
      (all) => all.some(({ status }) => status === "up") || onNoWorkers?.(),
      () => {},
    );
  return {
    store,
    // Every process is told of every change in the cluster, and each that holds a project reads all of it for its mirror.
    timing: { heartbeatMs: 500, minTickMs: 100, refreshMs: 5000 },
    texts: { following: (t, name) => t.cluster.following(name), interrupted: (t) => t.cluster.goesOn },
    createLease: (...base) => new ClusterLease(jobs, ...base),
    createQueue(deps) {
      const queue = new ClusterRunQueue(deps, onNoWorkers && checkForWorkers);
      return { queue, serve: (worker, options) => serveJobs(worker, jobs, queue, options) };
    },
  };
}
