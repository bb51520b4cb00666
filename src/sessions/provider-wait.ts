// A run that waits for its provider says so, and stops the clocks of the runs in its scope that wait for it.
import { sleptSince } from "../awake-time.ts";
import type { ProviderWait } from "../models/chain.ts";
import { encode } from "../store/json.ts";
import type { Tx } from "../store/store.ts";
import { postponeRun, type Run, unfinishedRunsIn, updateRun } from "./runs.ts";

/** The time, since a waiting run was last touched, for which the machine slept or a provider in its scope was down. */
export function excusedMs(waiting: Run, unfinished: readonly Run[], now: number): number {
  const outagesSince = unfinished.flatMap(({ scopeId, state, activity }) =>
    scopeId === waiting.scopeId && state === "running" && activity?.provider ? Date.parse(activity.provider.since) : [],
  );
  const downMs = now - Math.max(waiting.touchedAt, Math.min(now, ...outagesSince));
  return Math.max(downMs, sleptSince(waiting.touchedAt));
}

/** Stores the wait, or that it is over. A process that dies meanwhile was not killed by this run, so that is not counted. */
export async function recordProviderWait(tx: Tx, run: Run, provider: ProviderWait | undefined): Promise<void> {
  const unfinished = await unfinishedRunsIn(tx.db, run.scopeId);
  const { step = 1 } = unfinished.find(({ id }) => id === run.id)?.activity ?? {};
  await updateRun(tx, run, { activity: encode({ step, provider }), cut_offs: 0 });
  for (const other of unfinished)
    if (other.state === "waiting") await postponeRun(tx, other, excusedMs(other, unfinished, tx.now));
}
