// A gateway resumes the work that is blocked for want of a model, once a model of that work answers a tiny call.

import type { Deps } from "../deps.ts";
import type { Log } from "../i18n/messages.ts";
import { type Run, unfinishedRuns, unfinishedRunsIn, updateRun } from "../sessions/store/runs.ts";
import { readScope } from "../sessions/store/scopes.ts";
import { readSession } from "../sessions/store/sessions.ts";
import { contained } from "../store/faults.ts";
import { isProviderBlocker } from "./blocking.ts";

const FIRST_DELAY_MS = 1000;
/**
 * A model that is down has a longer backoff of its own, which all scopes share. A key that takes a tiny call may still
 * refuse the real one, and each such round sends a report, so those are rare.
 */
const MAX_DELAY_MS = { outage: 10_000, unusable: 30 * 60_000 };

/** If a model answers tiny calls but never this run's, the fault is in the request, and a person has to look. */
const MAX_AUTO_RESUMES = 3;

/** A person whose request has just failed on its key is likely to ask again, so only they resume it. */
export const resumesByItself = ({ blocker, kind, autoResumes }: Run): boolean =>
  autoResumes < MAX_AUTO_RESUMES &&
  (blocker?.reason === "outage" || (blocker?.reason === "unusable" && kind.type !== "plan"));

export class AutoResume {
  /** By scope. It is kept when the scope is resumed, so that work which is blocked again at once backs off further. */
  private readonly backoffs = new Map<string, { probes: number; probedAt: number }>();

  constructor(
    private readonly deps: Deps<"store" | "stopping" | "agents" | "workIn">,
    private readonly log: Log,
  ) {}

  /** For a new config, which may have mended a key. */
  reset(): void {
    this.backoffs.clear();
  }

  async check(): Promise<void> {
    const runs = await unfinishedRuns(this.deps.store.db);
    const unfinished = new Set(runs.map(({ scopeId }) => scopeId));
    for (const scopeId of this.backoffs.keys()) if (!unfinished.has(scopeId)) this.backoffs.delete(scopeId);
    const blocked = runs.filter((run) => !run.isPaused && resumesByItself(run));
    for (const run of new Map(blocked.map((one) => [one.scopeId, one])).values()) {
      await this.probe(run).catch((error) => {
        const { text } = contained(error);
        this.log.warn({ scopeId: run.scopeId }, (t) => t.gateway.cannotTakeUp(run.sessionKey, text(t)));
      });
    }
  }

  private async probe({ scopeId, sessionKey, blocker, touchedAt }: Run): Promise<void> {
    const { store, agents, stopping } = this.deps;
    if (!isProviderBlocker(blocker)) return;
    const { probes = 0, probedAt = 0 } = this.backoffs.get(scopeId) ?? {};
    const delayMs = Math.min(FIRST_DELAY_MS * 2 ** probes, MAX_DELAY_MS[blocker.reason]);
    if (Date.now() < Math.max(probedAt, touchedAt) + delayMs) return;
    this.backoffs.set(scopeId, { probes: probes + 1, probedAt: Date.now() });
    const { settings: scope } = await readScope(store.db, scopeId);
    const isLive = await agents.hasLiveModel({ ...(await readSession(store.db, sessionKey)), scope }, stopping);
    // An outside agent can only be tried by its work.
    if (isLive ?? Date.now() >= touchedAt + MAX_DELAY_MS.unusable) await this.resume(scopeId, isLive === true);
  }

  private async resume(scopeId: string, hasAnswered: boolean): Promise<void> {
    const work = await this.deps.workIn(scopeId);
    if (!work) return;
    await work.preflight();
    const isResumed = await this.deps.store.transact(async (tx) => {
      const blocked = (await unfinishedRunsIn(tx.db, scopeId)).filter(resumesByItself);
      for (const run of hasAnswered ? blocked : []) await updateRun(tx, run, { auto_resumes: run.autoResumes + 1 });
      if (blocked.length > 0) await work.unblock(tx);
      return blocked.length > 0;
    });
    if (isResumed) this.log.info({ scopeId }, (t) => t.outage.resumed(work.name));
  }
}
