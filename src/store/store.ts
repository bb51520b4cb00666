// The only truth. A change of state and all that it owes are one transaction.
import { setTimeout as sleep } from "node:timers/promises";
import type { Kysely } from "kysely";
import type { Queues } from "../cluster/jobs.ts";
import { KeyedMutex } from "./keyed-mutex.ts";
import type { Owners } from "./owners.ts";

/** Each module adds the rows that it owns to this interface, beside its queries. */
// biome-ignore lint/suspicious/noEmptyInterface: it is filled by declaration merging
export interface Tables {}

export type Db = Kysely<Tables>;

export interface Tx {
  /** To know whether a write has changed a row, give it `returning`. PostgreSQL is not waited for otherwise. */
  db: Db;
  /** One instant for all that the transaction records. */
  now: number;
  /** Tells the watchers of every process, once it has committed, that there may be work. */
  wake(): void;
  onRollback(undo: () => void): void;
  /** For slow work that nothing depends on, so that no other transaction waits for it. */
  onCommit(effect: () => void): void;
}

/** A change that has been checked, for the caller to commit together with whatever else it owes. */
export type Change<Result = void> = (tx: Tx) => Promise<Result>;

/** One transaction, for a kind of store to carry out. `undo` comes after each `run` that has not been committed. */
export interface Writing<Result> {
  run(db: Db): Promise<Result>;
  undo(): void;
  wakes(): boolean;
  synced: boolean;
  isPrivate: boolean;
}

const MIN_PULSE_MS = 25;

export abstract class Store {
  /** Only a cluster's store has them. */
  readonly queues: Queues | undefined;
  /** The last part of each transaction that wakes. */
  beforeCommit: Change | undefined;
  /** Called when the database cannot be reached. All that needs it waits until `over` tells whether it is back. */
  readonly outageWatchers = new Set<(cause: string, over: Promise<boolean>) => void>();
  private readonly watchers = new Set<() => void>();
  private readonly lines = new KeyedMutex();

  /** `place` is how a person knows it. */
  protected constructor(
    readonly db: Db,
    readonly owners: Owners,
    readonly place: string,
  ) {}

  /** For a read that need not see what this process is about to commit, and so need not wait for that. */
  get unqueued(): Db {
    return this.db;
  }

  get isShared(): boolean {
    return this.queues !== undefined;
  }

  /**
   * Every commit survives the death of the process. A `synced` one survives a power cut too. `work` may be called again
   * after a rollback, so what it changes outside the store it has to undo. One that `isPrivate` need not wait for others:
   * it reads nothing, and either adds to one counter or writes only the rows of one run, beginning with `updateRun`.
   */
  async transact<Result>(work: Change<Result>, { synced = false, isPrivate = false } = {}): Promise<Result> {
    let wakes = false;
    const [undos, effects]: [(() => void)[], (() => void)[]] = [[], []];
    const run = async (db: Db) => {
      const tx: Tx = {
        db,
        now: Date.now(),
        wake: () => (wakes = true),
        onRollback: (undo) => undos.push(undo),
        onCommit: (effect) => effects.push(effect),
      };
      const result = await work(tx);
      if (wakes) await this.beforeCommit?.(tx);
      return result;
    };
    const undo = () => {
      effects.length = 0;
      for (const step of undos.splice(0).reverse()) step();
    };
    const result = await this.write({ run, undo, wakes: () => wakes, synced, isPrivate });
    for (const effect of effects) effect();
    if (wakes) this.wake();
    return result;
  }

  /** Several queries that see one state, and keep no other process from writing. */
  abstract read<Result>(work: (db: Db) => Promise<Result>): Promise<Result>;

  /** For work outside the store that those in one scope must not do at once. Gives the way to let the next in. */
  lock(key: string, signal: AbortSignal): Promise<() => void> {
    return this.lines.enter(key, signal);
  }

  /** What is wrong with its files, if it can tell. */
  async damage(): Promise<string | undefined> {
    return undefined;
  }

  /** From now on, what would wait for the database fails with this reason. */
  stopWaiting(_reason: unknown): void {}

  /** Calls `watcher` when there may be work, until the returned function is called. */
  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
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
        await Promise.all([woken, sleep(MIN_PULSE_MS)]);
        clearTimeout(timer);
      }
    } finally {
      signal.removeEventListener("abort", onAbort);
      unwatch();
    }
  }

  abstract close(): Promise<void>;

  protected abstract write<Result>(writing: Writing<Result>): Promise<Result>;

  protected wake(): void {
    for (const watcher of this.watchers) watcher();
  }
}
