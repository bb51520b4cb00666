// `muster store prune`. It works in short transactions, each of which re-checks what it removes and leaves a whole
// store. What a crash leaves of a scope is out of sight, and the next prune removes it.

import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../config/config.ts";
import { oldChatRoundIds, pruneArchives, removeRounds } from "../history/prune.ts";
import { messagesIn } from "../i18n/messages.ts";
import { recordNotice } from "../store/events.ts";
import type { Change, Store } from "../store/store.ts";
import { prunableScopes, prunableSessions, prunableTranscripts } from "./prunable.ts";
import { liveReferences } from "./references.ts";
import {
  markScopesPruned,
  prunedScopeIds,
  removeCallsOf,
  removeFiles,
  removeOrphanedBudgets,
  removeScopeRows,
  removeSessions,
  removeTranscript,
  sessionKeysIn,
  transcriptsOf,
} from "./removal.ts";

const ITEMS_AT_ONCE = 100;
/** A project's tasks go in one step, so large projects do not share one. */
const ROWS_PER_ITEM = 50;
const OWN_SCOPE_ID = "store";

export interface Pruned {
  /** Their names. */
  projects: string[];
  /** Those outside projects. */
  sessions: number;
  transcripts: number;
  /** Of conversations. Those of a project go with it. */
  rounds: number;
}

type Scopes = Awaited<ReturnType<typeof prunableScopes>>;

function* batchesOf<Item>(items: Item[], weightOf = (_item: Item) => 1): Generator<Item[]> {
  let [batch, weight]: [Item[], number] = [[], 0];
  for (const item of items) {
    if (batch.length > 0 && weight + weightOf(item) > ITEMS_AT_ONCE) {
      yield batch;
      [batch, weight] = [[], 0];
    }
    batch.push(item);
    weight += weightOf(item);
  }
  if (batch.length > 0) yield batch;
}

const idsOf = (rows: { id: string }[]) => rows.map(({ id }) => id);
const scopeWeight = ({ tasks, sessions }: Scopes[number]) => 1 + ((tasks ?? 0) + (sessions ?? 0)) / ROWS_PER_ITEM;

const reportOf = (scopes: Scopes, sessions: number, transcripts: number, rounds: number): Pruned => ({
  projects: scopes.flatMap(({ name }) => name ?? []),
  sessions: scopes.reduce((sum, scope) => sum + (scope.name === null ? (scope.sessions ?? 0) : 0), sessions),
  transcripts,
  rounds,
});

/** What a prune would remove now. */
export function survey(store: Store, before: number): Promise<Pruned> {
  return store.read(async (db) => {
    const scopes = await prunableScopes(db, before);
    const leaving = new Set(idsOf(scopes));
    const countOf = (rows: { scopeId: string }[]) => rows.filter(({ scopeId }) => !leaving.has(scopeId)).length;
    const sessions = countOf(await prunableSessions(db, before));
    const { length: rounds } = await oldChatRoundIds(db, before);
    return reportOf(scopes, sessions, countOf(await prunableTranscripts(db, before)), rounds);
  });
}

export class Pruning {
  private hasBegun = false;

  constructor(
    private readonly config: Config,
    private readonly store: Store,
    private readonly before: number,
    private readonly signal: AbortSignal,
  ) {}

  async run(): Promise<Pruned> {
    const scopes = await this.markPruned();
    const rounds = await this.pruneRounds();
    await this.removeMarked();
    const pruned = reportOf(scopes, await this.pruneSessions(), await this.pruneTranscripts(), rounds);
    await this.pruneBudgets();
    await pruneArchives(this.config, this.store, this.signal);
    return pruned;
  }

  private async pruneRounds(): Promise<number> {
    const old = await oldChatRoundIds(this.store.db, this.before);
    for (const batch of batchesOf(old)) {
      await this.step(async (tx) => {
        const stillOld = new Set(await oldChatRoundIds(tx.db, this.before));
        await removeRounds(
          tx,
          batch.filter((id) => stillOld.has(id)),
        );
      });
    }
    return old.length;
  }

  /** Orphaned budgets hold nothing that a person wrote, so they are not counted, and removing them records no notice. */
  private async pruneBudgets(): Promise<void> {
    const step: Change<boolean> = async (tx) =>
      removeOrphanedBudgets(tx, new Set((await liveReferences(tx.db)).dependencies.map(({ budgetId }) => budgetId)));
    while (!(await this.store.transact(step)));
  }

  private async markPruned(): Promise<Scopes> {
    const { store, before } = this;
    const found = await store.read((db) => prunableScopes(db, before));
    const marked: Scopes = [];
    for (const batch of batchesOf(found, scopeWeight)) {
      const gone = await this.step(async (tx) => {
        const prunable = await prunableScopes(tx.db, before, idsOf(batch));
        if (prunable.length > 0) await markScopesPruned(tx, idsOf(prunable));
        return prunable;
      });
      marked.push(...gone);
    }
    return marked;
  }

  private async removeMarked(): Promise<void> {
    const { db } = this.store;
    for (const ids of batchesOf(await prunedScopeIds(db))) {
      for (const keys of batchesOf(await sessionKeysIn(db, ids))) {
        removeFiles(this.config.home, await transcriptsOf(db, keys));
        await this.step((tx) => removeSessions(tx, keys));
      }
      while (!(await this.step((tx) => removeScopeRows(tx, ids))));
    }
  }

  private async pruneSessions(): Promise<number> {
    const { store, before } = this;
    const keysOf = (sessions: { key: string }[]) => sessions.map(({ key }) => key);
    let count = 0;
    for (const keys of batchesOf(keysOf(await store.read((db) => prunableSessions(db, before))))) {
      count += await this.step(async (tx) => {
        const prunable = await prunableSessions(tx.db, before, keys);
        if (prunable.length === 0) return 0;
        removeFiles(this.config.home, await transcriptsOf(tx.db, keysOf(prunable)));
        await removeCallsOf(tx, prunable);
        await removeSessions(tx, keysOf(prunable));
        return prunable.length;
      });
    }
    return count;
  }

  private async pruneTranscripts(): Promise<number> {
    const { store, before } = this;
    let count = 0;
    // A chat's transcript may be far longer than a task's.
    for (const batch of batchesOf(await store.read((db) => prunableTranscripts(db, before)), () => 10)) {
      count += await this.step(async (tx) => {
        const prunable = await prunableTranscripts(tx.db, before, idsOf(batch));
        removeFiles(this.config.home, prunable);
        for (const transcript of prunable) await removeTranscript(tx, transcript);
        return prunable.length;
      });
    }
    return count;
  }

  /** Commits the change, then sleeps for as long as that took, so that processes polling for the lock get a turn. */
  private async step<Result>(change: Change<Result>): Promise<Result> {
    this.signal.throwIfAborted();
    if (!this.hasBegun) await this.store.transact(this.leaveNotice);
    this.hasBegun = true;
    const began = performance.now();
    const result = await this.store.transact(change);
    await sleep(performance.now() - began);
    return result;
  }

  /** Records an event newer than all that are pruned. So the highest event id never falls, and a copy of the store reuses none. */
  private readonly leaveNotice: Change = async (tx) => {
    const text = messagesIn(this.config.language).store.prune.notice;
    const scope = { id: OWN_SCOPE_ID, paused: 0, settings: "{}" } as const;
    const insert = tx.db.insertInto("scopes").values(scope);
    await insert.onConflict((conflict) => conflict.doNothing()).execute();
    recordNotice(tx, OWN_SCOPE_ID, text);
  };
}
