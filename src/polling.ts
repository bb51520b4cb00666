import { setTimeout as sleep } from "node:timers/promises";

/** However large the work, polling it takes no more than this share of the time. */
const POLLING_SHARE = 0.05;

/** Calls `poll` over and over while `work` goes on, and never once it has settled. */
export async function whilePolling<Result>(work: Promise<Result>, everyMs: number, poll: () => Promise<void>) {
  const stop = new AbortController();
  const polling = (async () => {
    for (let tookMs = 0; ; ) {
      await sleep(Math.max(everyMs, tookMs / POLLING_SHARE), undefined, { signal: stop.signal }).catch(() => {});
      if (stop.signal.aborted) return;
      const began = performance.eventLoopUtilization();
      await poll();
      tookMs = performance.eventLoopUtilization(began).active;
    }
  })();
  const [result] = await Promise.all([
    work.finally(() => {
      stop.abort();
      return polling;
    }),
    polling,
  ]);
  return result;
}

/** Returns a function that may be called at any rate, and does the work only when `everyMs` have passed. */
export function throttled(everyMs: () => number, work: () => Promise<void>): () => Promise<void> {
  let doneAt = 0;
  return async () => {
    if (Date.now() - doneAt < everyMs()) return;
    doneAt = Date.now();
    await work();
  };
}
