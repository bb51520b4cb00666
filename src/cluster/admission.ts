// The last step of each transaction that may have made work: it gives that work its jobs, which commit with it.
//
// Under one scope's lock it handles that scope, and of the others only the runs that wait for one of the home's shared
// slots. Slots are counted after `serialize`, so two transactions never hand out the same one.

import { randomUUID } from "node:crypto";
import type { Config } from "../config/config.ts";
import { dueAtOf } from "../runtime/recovery.ts";
import { startable } from "../runtime/run-queue.ts";
import type { Run } from "../sessions/store/runs.ts";
import { loadsOf, openRunsOf, SHARES_SLOTS, selectOpenRuns } from "../sessions/store/runs.ts";
import { setOwner } from "../sessions/store/scopes.ts";
import { only, prepared } from "../store/prepared.ts";
import type { Db, Tx } from "../store/store.ts";
import type { JobQueues } from "./jobs.ts";
import { CLUSTER } from "./jobs.ts";

const jobless = (db: Db) => selectOpenRuns(db).where("job_id", "is", null).where("paused", "=", 0);
const selectAll = prepared(jobless);
const selectForScope = prepared((db, { scopeId }: { scopeId: string }) =>
  jobless(db).where((row) =>
    row.or([row("scope_id", "=", scopeId), row.and([row("state", "=", "queued"), SHARES_SLOTS])]),
  ),
);
/** A run holds its slot from the moment at which it has a job for its turn. */
const selectTaken = prepared((db) =>
  db
    .selectFrom("runs")
    .innerJoin("scopes", "scopes.id", "runs.scope_id")
    .where("state", "in", ["queued", "running"])
    .where("job_id", "is not", null)
    .where(SHARES_SLOTS)
    .select(({ fn }) => fn.countAll<number>().as("count")),
);
/** A row that another transaction is changing is skipped, since that one may be waiting for this. It admits the run itself. */
const setJob = prepared((db, { id, state, jobId }: Pick<Run, "id" | "state"> & { jobId: string }) => {
  const run = db.selectFrom("runs").select("id").where("id", "=", id);
  const free = run.where("state", "=", state).where("job_id", "is", null);
  return db.updateTable("runs").set({ job_id: jobId }).where("id", "=", free.forUpdate().skipLocked()).returning("id");
});

export async function offerScope(tx: Tx, jobs: JobQueues, scopeId: string): Promise<void> {
  await setOwner(tx, scopeId, CLUSTER);
  await jobs.add(tx, "scopes", [{ data: { scopeId } }]);
}

export async function admit(tx: Tx, config: Config, jobs: JobQueues): Promise<void> {
  const { db, lockKey: scopeId } = tx;
  await tx.serialize();
  const runs = openRunsOf(await (scopeId ? selectForScope(db, { scopeId }) : selectAll(db, {})));
  const own = runs.filter((run) => run.scopeId === (scopeId ?? run.scopeId));
  const loads = loadsOf(own);
  for (const id of new Set(own.filter(({ owner }) => owner === null).map((run) => run.scopeId)))
    if (loads.get(id) === "working") await offerScope(tx, jobs, id);

  const jobFor = async ({ id, state, claim, scopeId }: Run, options: { priority?: number; startAfter?: Date }) => {
    const jobId = randomUUID();
    const changed = await setJob(db, { id, state, jobId });
    return changed.map(() => ({ id: jobId, data: { runId: id, claim, scopeId }, ...options }));
  };
  const queued = runs.filter(({ state }) => state === "queued");
  const taken = queued.some(({ sharesSlots }) => sharesSlots) ? only(await selectTaken(db, {})).count : 0;
  const turns = [];
  // A person may be waiting for a top-level turn. Otherwise the oldest is first, even among those of one transaction.
  for (const run of startable(config, queued, taken))
    turns.push(...(await jobFor(run, { priority: run.depth === 0 ? 0 : -run.position })));
  await jobs.add(tx, "turns", turns);

  const blocked = new Set(own.filter(({ state }) => state === "blocked").map((run) => run.scopeId));
  for (const run of own) {
    const dueAt = run.state === "waiting" && !blocked.has(run.scopeId) && dueAtOf(run);
    if (dueAt) await jobs.add(tx, "timers", await jobFor(run, { startAfter: new Date(dueAt) }));
  }
}
