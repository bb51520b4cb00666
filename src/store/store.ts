// The base class of both stores. A change of state and all that follows from it are one transaction.

import { setTimeout as sleep } from "node:timers/promises";
import type { Insertable, Kysely } from "kysely";
import type { LocalizedText } from "../i18n/messages.ts";
import { flushEvents } from "./events.ts";
import { KeyedMutex } from "./keyed-mutex.ts";
import type { Owners } from "./owners.ts";
import type { Tables } from "./schema.ts";
import type { Shrinkage } from "./sqlite/shrink.ts";

export type Db = Kysely<Tables>;

export interface Tx {
  /** To know whether a write has changed a row, give it `returning`. PostgreSQL is not waited for otherwise. */
  db: Db;
  /** One instant for all that the transaction records. */
  now: number;
  /** Inserted just before the commit. */
  events: Insertable<Tables["events"]>[];
  /** The one key that it has locked, if it has not locked the whole home. */
  lockKey: string | undefined;
  /** Call it before touching a scope's rows. If they are not locked, the transaction starts over under the home's lock. */
  requireScope(scopeId: string): void;
  /** From here to its commit, no other transaction numbers an event or hands out a slot. */
  serialize(): Promise<void>;
  /** Tells the watchers of every process, after the commit, that there may be work. */
  wake(): void;
  onRollback(undo: () => void): void;
  /** For slow work that no other transaction should wait for. */
  onCommit(effect: () => unknown): void;
}

/** A write for the caller to commit, perhaps together with rows of its own. */
export type Change<Result = void> = (tx: Tx) => Promise<Result> | Result;

export interface TransactionOptions {
  /** The commit, and every one before it, has to survive a power cut, and not only the death of the process. */
  synced?: boolean;
  /**
   * The scope or budget that the work stays within. `false` is for work that only adds to counters and to one run's
   * transcript, after `updateRun`. By default the whole home is locked, as it always is on SQLite.
   */
  lock?: string | false;
}

/** One transaction, for a kind of store to run. `undo` has to follow each `run` that is not committed. */
export interface Transaction<Result> extends TransactionOptions {
  run(db: Db, locks: Pick<Tx, "lockKey" | "requireScope" | "serialize">): Promise<Result>;
  undo(): void;
  wakes(): boolean;
}

/** Git cannot list a repository's worktrees while one is being added or removed, by any process. */
export const WORKTREES_LOCK = "worktrees";
const MIN_CHANGE_INTERVAL_MS = 25;

export abstract class Store {
  abstract readonly isShared: boolean;
  /** Called when the database cannot be reached. All that needs it waits, until `over` says whether it is back. */
  readonly outageListeners = new Set<(cause: string, over: Promise<boolean>) => void>();
  private readonly watchers = new Set<() => void>();
  private readonly mutex = new KeyedMutex();

  /** `location` is a path or a URL, fit to show. */
  protected constructor(
    readonly db: Db,
    readonly owners: Owners,
    readonly location: string,
  ) {}

  /** `work` may be called again after a rollback, so it has to undo what it changes in memory. */
  async transact<Result>(work: Change<Result>, options: TransactionOptions = {}): Promise<Result> {
    let wakes = false;
    const [undos, effects]: [(() => void)[], (() => unknown)[]] = [[], []];
    const run: Transaction<Result>["run"] = async (db, locks) => {
      const tx: Tx = {
        ...locks,
        db,
        now: Date.now(),
        events: [],
        wake: () => (wakes = true),
        onRollback: (undo) => undos.push(undo),
        onCommit: (effect) => effects.push(effect),
      };
      const result = await work(tx);
      await flushEvents(tx);
      if (wakes) await this.beforeWakingCommit(tx);
      return result;
    };
    const undo = () => {
      effects.length = 0;
      for (const step of undos.splice(0).reverse()) step();
    };
    const result = await this.write({ ...options, run, undo, wakes: () => wakes });
    const finishing = effects.map((effect) => effect());
    if (wakes) this.wake();
    await Promise.all(finishing);
    return result;
  }

  /** Syncs the commit to disk. A front uses it for any change that it is about to acknowledge. */
  transactSynced<Result>(work: Change<Result>): Promise<Result> {
    return this.transact(work, { synced: true });
  }

  /** Runs several queries on one snapshot. No transaction of this process runs meanwhile. */
  abstract read<Result>(work: (db: Db) => Promise<Result>): Promise<Result>;

  /** A mutex for work outside the store. Returns the function that unlocks it. */
  lock(key: string, signal: AbortSignal): Promise<() => void> {
    return this.mutex.lock(key, signal);
  }

  /** Returns what is wrong with the store's files or their disk, if this kind of store can tell. */
  async diagnose(): Promise<LocalizedText | undefined> {
    return undefined;
  }

  /** Runs work that deletes rows, and then returns the freed space to the disk if this kind of store has to. */
  reclaimSpaceAfter<Result extends object>(work: () => Promise<Result>): Promise<Result & Partial<Shrinkage>> {
    return work();
  }

  /** From now on, whatever would wait for the database fails with this reason. */
  stopWaiting(_reason: unknown): void {}

  /** Calls `watcher` when there may be work, until the returned function is called. */
  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  /** Calls the watchers of this process. */
  wake(): void {
    for (const watcher of this.watchers) watcher();
  }

  /** Yields at once, then whenever there may be work and at least every `maxMs`, until the signal is aborted. */
  async *changes(maxMs: number, signal: AbortSignal): AsyncGenerator<void> {
    let wake = () => {};
    const unwatch = this.watch(() => wake());
    const onAbort = () => wake();
    signal.addEventListener("abort", onAbort);
    try {
      while (!signal.aborted) {
        const woken = new Promise<void>((resolve) => {
          wake = resolve;
        });
        yield;
        const timer = setTimeout(wake, maxMs);
        await Promise.all([woken, sleep(MIN_CHANGE_INTERVAL_MS)]);
        clearTimeout(timer);
      }
    } finally {
      signal.removeEventListener("abort", onAbort);
      unwatch();
    }
  }

  abstract close(): Promise<void>;

  protected abstract write<Result>(transaction: Transaction<Result>): Promise<Result>;

  protected async beforeWakingCommit(_tx: Tx): Promise<void> {}
}
