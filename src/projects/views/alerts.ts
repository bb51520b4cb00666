// What holds work up in the whole home, and how much of its cap a project has spent.
import type { Deps } from "../../deps.ts";
import { isProviderBlocker } from "../../runtime/blocking.ts";
import { amountOf, capsInForce, chargedTo } from "../../runtime/budget.ts";
import { capsOf } from "../../sessions/setup/caps.ts";
import { unfinishedRuns } from "../../sessions/store/runs.ts";
import { readScope } from "../../sessions/store/scopes.ts";
import { type Payer, scopeAsPayer, usageOfScope } from "../../sessions/store/usage.ts";
import type { ProjectRef } from "../lifecycle.ts";
import { projectWithId } from "../store.ts";

type AlertDeps = Deps<"config" | "store" | "outages" | "projectStore">;

async function spendingOf({ config, store, projectStore }: AlertDeps, { id, name }: ProjectRef, isReached: boolean) {
  const { owner, settings } = await readScope(store.db, id);
  const caps = capsOf(config(), settings);
  // While calls are in flight the budget also holds their reservations, which are not spent.
  const { spent, isOfRound } = await store.read(async (db) => {
    if (isReached) return { spent: await chargedTo(db, caps.budgetId ?? id), isOfRound: false };
    const { followUp } = (await projectStore.load(db, id)).dialogue;
    return { spent: amountOf(await usageOfScope(db, id, followUp?.afterCallId)), isOfRound: Boolean(followUp) };
  });
  return { project: name, isReached, isOfRound, isAtWork: owner !== null, ...capsInForce(spent, caps) };
}

/** `spending` has the projects that are at their cap, and `watched`. */
export async function alertsOf(deps: AlertDeps, watched?: ProjectRef) {
  const { store, outages } = deps;
  const runs = await unfinishedRuns(store.db);
  // An outage is on record for a while after the last run that waited for it has gone.
  const down = runs.some(({ blocker }) => !blocker) ? await outages.list() : [];
  const cappedIds = new Set(runs.flatMap(({ blocker, scopeId }) => (blocker?.reason === "cap" ? scopeId : [])));
  const spending = watched && !cappedIds.has(watched.id) ? [await spendingOf(deps, watched, false)] : [];
  for (const id of cappedIds) {
    const header = await projectWithId(store.db, id);
    if (header && !header.request) spending.push(await spendingOf(deps, header, true));
  }
  return {
    outages: down.map(({ model, cause, nextTryAt }) => ({
      model,
      cause,
      nextTryAt: new Date(nextTryAt).toISOString(),
    })),
    blockedBy: [...new Set(runs.flatMap(({ blocker }) => (isProviderBlocker(blocker) ? blocker.error : [])))],
    spending,
  };
}

/** Work that has failed or is blocked since no model could be used. `stoppedAt` changes when it stops anew. */
export type ModelFailure = Payer & { stoppedAt: number };

export async function lastModelFailure({
  store,
  projectViews,
}: Deps<"store" | "projectViews">): Promise<ModelFailure | undefined> {
  const runs = (await unfinishedRuns(store.db)).flatMap(({ blocker, id, scopeId, taskId, touchedAt }) =>
    blocker?.reason === "unusable" ? { id, scopeId, taskId, stoppedAt: touchedAt } : [],
  );
  const requests = (await projectViews.requests()).flatMap(({ id, status, request, updatedAt }) =>
    status === "failed" && request.isModelUnusable ? { ...scopeAsPayer(id), stoppedAt: updatedAt } : [],
  );
  return [...runs, ...requests].sort((a, b) => a.stoppedAt - b.stoppedAt).at(-1);
}
