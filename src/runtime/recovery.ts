// Requeues or ends the runs that have no turn in this process: after a crash, after a stop, or when a wait times out.

import { prompt } from "../assets.ts";
import { sleptSince } from "../awake-time.ts";
import type { Deps } from "../deps.ts";
import type { Language } from "../i18n/messages.ts";
import { causeOf, messagesIn } from "../i18n/messages.ts";
import type { OpenRun, Run } from "../sessions/store/runs.ts";
import {
  openRunOf,
  postponeRun,
  requeueRun,
  unfinishedRuns,
  unfinishedRunsIn,
  updateRun,
} from "../sessions/store/runs.ts";
import { readScope } from "../sessions/store/scopes.ts";
import type { Tx } from "../store/store.ts";
import type { Outcome } from "../tools/tool.ts";
import { retryDirectory } from "./directory-wait.ts";
import { excusedMs } from "./provider-wait.ts";

const MAX_CRASHES = 5;

type RecoveryDeps = Deps<"config" | "lifecycle">;

/** An error that belongs to one scope, from code that works on many. */
export class ScopeFault extends Error {
  scopeId = "";
}

export const blame = (scopeId: string) => (cause: unknown) =>
  Promise.reject(Object.assign(new ScopeFault(causeOf(cause), { cause }), { scopeId }));

export const timeoutOutcome = (run: Run, language: Language | undefined): Outcome => ({
  status: "timeout",
  error: messagesIn(language).run.timedOut((run.timeoutMs ?? 0) / 1000),
});

const languageOf = async ({ config }: RecoveryDeps, tx: Tx, { scopeId }: Run) =>
  (await readScope(tx.db, scopeId)).settings.language ?? config().language;

export async function timeOut(deps: RecoveryDeps, tx: Tx, run: Run): Promise<void> {
  await deps.lifecycle.endRun(tx, run, timeoutOutcome(run, await languageOf(deps, tx, run)));
}

/** For a scope that has had no owner: its waits get the downtime back, and its running runs go back into the queue. */
export async function recoverScope(deps: RecoveryDeps, tx: Tx, scopeId: string): Promise<void> {
  const left = await unfinishedRunsIn(tx.db, scopeId);
  const isBlocked = left.some(({ state }) => state === "blocked");
  const downMs = tx.now - left.reduce((latest, run) => Math.max(latest, run.touchedAt), 0);
  for (const run of left) if (run.state === "waiting" && !isBlocked) await postponeRun(tx, run, downMs);
  const running = left.filter(({ state }) => state === "running");
  await requeueCrashed(deps, tx, running);
}

/** A crash uses no attempt, unless it keeps happening. */
export async function requeueCrashed(deps: RecoveryDeps, tx: Tx, runs: Run[]): Promise<void> {
  for (const run of runs) await updateRun(tx, run, { state: "queued", crashes: run.crashes + 1 });
  for (const { sessionKey } of runs) {
    // Read again, since the end of one run can end or wake others.
    const run = await openRunOf(tx.db, sessionKey);
    if (!run || run.crashes < MAX_CRASHES) continue;
    const error = messagesIn(await languageOf(deps, tx, run)).run.cutOff(MAX_CRASHES);
    await deps.lifecycle.endRun(tx, run, { status: "error", error });
  }
}

/** For a scope whose turns this process has stopped in good order. */
export async function requeueStopped(tx: Tx, scopeId: string): Promise<void> {
  for (const run of await unfinishedRunsIn(tx.db, scopeId)) {
    // In a cluster, the job that a run has may be the one that has just failed.
    if (run.jobId) await updateRun(tx, run, { job_id: null });
    if (run.state === "running") await requeueRun(tx, run);
    if (run.state === "waiting") await postponeRun(tx, run, sleptSince(run.touchedAt));
  }
}

/** When a waiting run's time is up, if ever. */
export function dueAtOf({ deadlineAt, wait }: Run): number | undefined {
  if (wait?.for === "answer") return undefined;
  if (wait?.for === "directory") return wait.until;
  const times = [deadlineAt ?? [], wait?.for === "reply" ? wait.until : []].flat();
  return times.length > 0 ? Math.min(...times) : undefined;
}

/** Ends each wait in these scopes that has run out of time. Returns the home's unfinished runs after that. */
export async function expireWaits(deps: RecoveryDeps, tx: Tx, scopeIds: ReadonlySet<string>): Promise<OpenRun[]> {
  const runs = await unfinishedRuns(tx.db);
  const blocked = new Set(runs.filter(({ state }) => state === "blocked").map(({ scopeId }) => scopeId));
  const waiting = runs.filter(({ state, scopeId }) => state === "waiting" && scopeIds.has(scopeId));
  const run = waiting.find((one) => !blocked.has(one.scopeId) && (dueAtOf(one) ?? Infinity) <= tx.now);
  if (!run) return runs;
  const byMs = excusedMs(run, runs, tx.now);
  const inScope = waiting.filter(({ scopeId }) => scopeId === run.scopeId);
  const [since] = inScope.flatMap(({ wait }) => (wait?.for === "directory" ? wait.since : [])).sort((a, b) => a - b);
  if (since !== undefined) await retryDirectory(tx, inScope, since);
  else if (byMs > 0) await postponeRun(tx, run, byMs);
  else if (run.wait?.for === "reply" && (run.deadlineAt === null || run.deadlineAt > tx.now))
    await deps.lifecycle.resolveSend(tx, run, run.wait.callId, { status: "timeout", error: prompt("send/timeout") });
  else await timeOut(deps, tx, run).catch(blame(run.scopeId));
  return expireWaits(deps, tx, scopeIds);
}
