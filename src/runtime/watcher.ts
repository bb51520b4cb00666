// For a process that stays: it sees to the work that has arrived in it, and takes up the work that nobody has.
import { setTimeout as sleep } from "node:timers/promises";
import { type Log, messagesIn, UserError } from "../i18n/messages.ts";
import type { Dispatch } from "../projects/dispatch.ts";
import { idsUnderReview, planForReview } from "../projects/planner/plan-review.ts";
import { dropPlanning } from "../projects/planner/requests.ts";
import { checkResume } from "../projects/service.ts";
import { projectExists } from "../projects/store.ts";
import { planAndDrive } from "../projects/unattended.ts";
import { postToListeners } from "../sessions/replies.ts";
import { conversationIn, settled } from "../sessions/service.ts";
import { loadsOf, runsOf, unfinishedRuns } from "../sessions/store/runs.ts";
import { ownedScopeIds, readScope, type Scope } from "../sessions/store/scopes.ts";
import { readSession, type Session } from "../sessions/store/sessions.ts";
import type { Db } from "../store/store.ts";
import { blockageOf } from "./blocking.ts";
import { Paused } from "./executor.ts";

const UNDECIDED_MS = 500;

interface Work {
  name: string;
  /** Refuses if it could not go on in this process. */
  check(): Promise<unknown>;
  seeThrough(): Promise<unknown>;
}

/** A scope has an owner, alive or not, until all that it owes has been done. */
async function unsettledScopeIds(db: Db): Promise<Set<string>> {
  const working = [...loadsOf(await unfinishedRuns(db))].filter(([, load]) => load === "working");
  return new Set([...(await ownedScopeIds(db)), ...working.map(([id]) => id)]);
}

export class Keeper {
  private readonly tending = new Map<string, Promise<void>>();
  /** What could not go on here is left until the next sweep, or a new config. */
  private readonly refused = new Set<string>();

  /** `mayTakeUp` is asked about work that was not started in this process. */
  constructor(
    private readonly dispatch: Dispatch,
    private readonly log: Log,
    private readonly mayTakeUp = (_scopeId: string) => true,
  ) {}

  get isIdle(): boolean {
    return this.tending.size === 0;
  }

  /** Leaves a scope to other work in this process, until that has settled. */
  leaveTo(id: string, work: Promise<unknown>): void {
    const forget = () => void this.tending.delete(id);
    this.tending.set(id, work.then(forget, forget));
  }

  /** Applies the usual rules to what a stuck or dead process has left. */
  async sweep(graceSeconds: number): Promise<void> {
    const { store, worker } = this.dispatch;
    for (const { sessionKey } of await store.transact((tx) => worker.endOverdue(tx, graceSeconds * 1000))) {
      const { label } = (await readSession(store.db, sessionKey)).settings;
      this.log.warn({ sessionKey }, (t) => t.gateway.overdue(label));
    }
    await this.lookAgain();
  }

  lookAgain(): Promise<void> {
    this.refused.clear();
    return this.look();
  }

  /** In a cluster there is nothing to look for, since each scope comes to a worker as a job. */
  async look(): Promise<void> {
    const { store, worker } = this.dispatch;
    if (store.isShared) return;
    for (const id of await unsettledScopeIds(store.db)) {
      const scope = this.tending.has(id) || this.refused.has(id) ? undefined : await readScope(store.db, id);
      const work = scope && (worker.owns(id) || (await this.isFree(scope))) && (await this.workIn(scope));
      if (!work || this.tending.has(id)) continue;
      const done = this.tend(id, work)
        .catch((error) => void (error instanceof Paused || worker.halt(error)))
        .finally(() => this.tending.delete(id));
      this.tending.set(id, done);
    }
  }

  /** A cluster's job for a scope. A plan that a person has yet to say yes to is left to their command, while that lives. */
  async attend(id: string, signal: AbortSignal): Promise<void> {
    const { store, worker } = this.dispatch;
    for (; ; await sleep(UNDECIDED_MS, undefined, { signal }).catch(() => signal.throwIfAborted())) {
      const scope = await readScope(store.db, id);
      if (scope.owner === null) return;
      const work = await this.workIn(scope);
      if (!work) continue;
      await store.transact((tx) => worker.join(tx, id));
      return void (await work.seeThrough());
    }
  }

  /** Settles when all that it has taken up has come to rest, or the worker has halted. */
  async close(): Promise<void> {
    await Promise.all(this.tending.values());
  }

  private async isFree({ id, owner, isPaused }: Scope): Promise<boolean> {
    return this.mayTakeUp(id) && !isPaused && !(await this.dispatch.worker.owners.isAlive(owner));
  }

  private async tend(id: string, { name, check, seeThrough }: Work): Promise<void> {
    const { store, worker } = this.dispatch;
    if (!worker.owns(id)) {
      try {
        await check();
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.refused.add(id);
        return this.log.warn({ scopeId: id }, (t) => t.gateway.cannotTakeUp(name, error.text(t)));
      }
      const isTaken = await store.transact(
        async (tx) =>
          (await this.isFree(await readScope(tx.db, id))) &&
          (await unsettledScopeIds(tx.db)).has(id) &&
          worker.adopt(tx, id),
      );
      if (!isTaken) return;
      this.log.info({ scopeId: id }, (t) => t.gateway.tookUp(name));
    }
    await seeThrough();
  }

  private async workIn({ id, settings: scope }: Scope): Promise<Work | undefined> {
    const { dispatch } = this;
    const { store, projects, turns } = dispatch;
    const seeThrough = () => planAndDrive(dispatch, id);
    if (await projectExists(store.db, id)) {
      const { name } = await store.read((db) => projects.load(db, id));
      return { name, check: () => checkResume(dispatch, id, {}), seeThrough };
    }
    const session = await conversationIn(store.db, id);
    if (session)
      return {
        name: session.key,
        check: () => turns.check({ ...session, scope }),
        seeThrough: () => this.settle(session),
      };

    const [run] = await runsOf(store.db, id, null);
    // A request that came from a conversation is taken up with that.
    if (run?.reportTo.kind !== "plan" || scope.origin) return undefined;
    const { text, isApproved, askedBy = null } = run.reportTo.about;
    const name = text.slice(0, 60);
    const isUnderReview = (await idsUnderReview(store.db)).includes(id);
    if (!isApproved && !isUnderReview)
      return (await store.owners.isAlive(askedBy))
        ? undefined
        : { name, check: async () => {}, seeThrough: () => dropPlanning(dispatch, id) };
    return {
      name,
      check: async () => turns.check({ ...(await readSession(store.db, run.sessionKey)), scope }),
      seeThrough: isUnderReview ? () => planForReview(dispatch, id) : seeThrough,
    };
  }

  private async settle({ key, scopeId }: Session): Promise<void> {
    const { config, store, worker } = this.dispatch;
    await worker.until(settled(this.dispatch, scopeId));
    const blockage = await blockageOf(store.db, config, scopeId);
    if (!blockage) return;
    const t = messagesIn(config.language);
    const isOutage = blockage.reasons.every((reason) => reason === "outage");
    const text = `${blockage.text(t)}\n${isOutage ? t.outage.goesOnByItself : t.caps.writeAgain}`;
    await store.transact((tx) => postToListeners(tx, { sessionKey: key, scopeId }, text));
  }
}
