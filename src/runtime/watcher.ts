// For a process that stays: it adopts the work that has no live owner, and ends runs that a stuck owner should have.
import type { Deps } from "../deps.ts";
import type { Log } from "../i18n/messages.ts";
import { readSession } from "../sessions/store/sessions.ts";
import { contained } from "../store/faults.ts";
import type { Tx } from "../store/store.ts";

export class Watcher {
  /** The scopes that this process failed to adopt. They are not tried again before the next sweep, or a new config. */
  private readonly refused = new Set<string>();

  /** With `onlyScopeId` it adopts no other. */
  constructor(
    private readonly deps: Deps<"store" | "lease" | "queue" | "supervisor" | "workIn">,
    private readonly log: Log,
    private readonly onlyScopeId?: string,
  ) {
    deps.supervisor.start();
  }

  async sweep(graceSeconds: number): Promise<void> {
    const { store, queue } = this.deps;
    const ending = store.transact((tx) => queue.endOverdue(tx, graceSeconds * 1000));
    for (const { sessionKey } of (await ending.catch((error) => this.log.warn({}, contained(error).text))) ?? []) {
      const { label } = (await readSession(store.db, sessionKey)).settings;
      this.log.warn({ sessionKey }, (t) => t.gateway.overdue(label));
    }
    await this.adoptOrphans({ retriesRefused: true });
  }

  async adoptOrphans({ retriesRefused = false } = {}): Promise<void> {
    const { store, lease, workIn } = this.deps;
    if (retriesRefused) this.refused.clear();
    for (const scopeId of await lease.orphans(store.db)) {
      const work = !this.refused.has(scopeId) && scopeId === (this.onlyScopeId ?? scopeId) && (await workIn(scopeId));
      if (!work) continue;
      const adopt = async (tx: Tx) => (await lease.orphans(tx.db)).includes(scopeId) && lease.acquire(tx, scopeId);
      try {
        await work.preflight();
        if (await store.transact(adopt)) this.log.info({ scopeId }, (t) => t.gateway.tookUp(work.name));
      } catch (error) {
        const { text } = contained(error);
        this.refused.add(scopeId);
        this.log.warn({ scopeId }, (t) => t.gateway.cannotTakeUp(work.name, text(t)));
      }
    }
  }
}
