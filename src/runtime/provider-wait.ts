// A run that waits for its provider says so, and stops the clocks of the runs that it holds up.
import { sleptSince } from "../awake-time.ts";
import type { ProviderWait } from "../models/chain.ts";
import { postponeRun, type Run, unfinishedRuns, updateRun } from "../sessions/store/runs.ts";
import { encode } from "../store/json.ts";
import type { Tx } from "../store/store.ts";

/**
 * The time, since a waiting run was last touched, for which the machine slept or an outage held it up: one in its own
 * scope, or any at all while a child of its is queued, since the runs that wait for a provider keep their slots.
 */
export function excusedMs(waiting: Run, unfinished: readonly Run[], now: number): number {
  const needsSlot = unfinished.some(({ scopeId, state }) => scopeId === waiting.scopeId && state === "queued");
  const outagesSince = unfinished.flatMap(({ scopeId, state, activity }) =>
    (needsSlot || scopeId === waiting.scopeId) && state === "running" && activity?.provider
      ? Date.parse(activity.provider.since)
      : [],
  );
  const downMs = now - Math.max(waiting.touchedAt, Math.min(now, ...outagesSince));
  return Math.max(downMs, sleptSince(waiting.touchedAt));
}

/** Stores the wait, or that it is over. A process that dies meanwhile was not killed by this run, so that is not counted. */
export async function recordProviderWait(tx: Tx, run: Run, provider: ProviderWait | undefined): Promise<void> {
  const unfinished = await unfinishedRuns(tx.db);
  const { step = 1 } = unfinished.find(({ id }) => id === run.id)?.activity ?? {};
  await updateRun(tx, run, { activity: encode({ step, provider }), crashes: 0 });
  const withThisWait = [...unfinished, { ...run, activity: { step, provider } }];
  for (const other of unfinished) {
    const byMs = other.state === "waiting" && !other.isPaused ? excusedMs(other, withThisWait, tx.now) : 0;
    if (byMs > 0) await postponeRun(tx, other, byMs);
  }
}
