// A run whose directory another project is changing gives up its slot, which that project may need, and tries again.
import { postponeRun, type Run, requeueRun, updateRun } from "../sessions/store/runs.ts";
import { encode } from "../store/json.ts";
import type { Tx } from "../store/store.ts";

const RETRY_MS = 1500;

export async function waitForDirectory(tx: Tx, run: Run, project: string): Promise<void> {
  const wait = encode({ for: "directory", project, since: tx.now, until: tx.now + RETRY_MS } as const);
  await updateRun(tx, run, { state: "waiting", wait, touched_at: tx.now });
  tx.wake();
}

/** Queues all of a scope's runs that wait for its directory. The wait counts neither for them, nor for those that wait for them. */
export async function retryDirectory(tx: Tx, waiting: Run[], since: number): Promise<void> {
  for (const run of waiting) {
    await postponeRun(tx, run, tx.now - Math.max(since, run.touchedAt));
    if (run.wait?.for === "directory") await requeueRun(tx, { ...run, touchedAt: tx.now });
  }
}
