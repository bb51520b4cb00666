// The only truth. A change of state and all that it owes are one transaction.
import { setTimeout as sleep } from "node:timers/promises";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { Kysely, sql } from "kysely";
import { causeOf, Refusal } from "../i18n/messages.ts";
import { migrate } from "./migrations.ts";
import { openSqlite, sqliteDialect } from "./sqlite.ts";

/** Each module adds the rows that it owns to this interface, beside its queries. */
// biome-ignore lint/suspicious/noEmptyInterface: it is filled by declaration merging
export interface Tables {}

export type Db = Kysely<Tables>;

export interface Tx {
  db: Db;
  /** One instant for all that the transaction records. */
  now: number;
  /** Tells this process's watchers, once it has committed, that there may be work. Others see every commit. */
  wake(): void;
  onRollback(undo: () => void): void;
}

/** A change that has been checked, for the caller to commit together with whatever else it owes. */
export type Change<Result = void> = (tx: Tx) => Promise<Result>;

const POLL_MS = 50;
const MIN_PULSE_MS = 25;

export class Store {
  private readonly watchers = new Set<() => void>();
  private readonly poll: NodeJS.Timeout;

  private constructor(
    readonly db: Db,
    database: DatabaseSyncInstance,
  ) {
    // The number changes when another connection commits.
    const dataVersion = database.prepare("pragma data_version");
    let seen = dataVersion.get().data_version;
    this.poll = setInterval(() => {
      const before = seen;
      seen = dataVersion.get().data_version;
      if (seen !== before) this.wake();
    }, POLL_MS).unref();
  }

  static async open(file: string): Promise<Store> {
    try {
      const database = await openSqlite(file);
      const db = new Kysely<Tables>({ dialect: sqliteDialect(database) });
      await migrate(db, file);
      return new Store(db, database);
    } catch (error) {
      throw error instanceof Refusal ? error : new Refusal((t) => t.store.unusable(file, causeOf(error)));
    }
  }

  /** Every commit survives the death of the process. A `synced` one survives a power cut too. */
  async transact<Result>(work: (tx: Tx) => Promise<Result>, { synced = false } = {}): Promise<Result> {
    let wakes = false;
    const undos: (() => void)[] = [];
    const run = (db: Db) =>
      work({ db, now: Date.now(), wake: () => (wakes = true), onRollback: (undo) => undos.push(undo) });

    const result = await this.db.connection().execute(async (connection) => {
      if (synced) await sql`pragma synchronous = full`.execute(connection);
      try {
        return await connection.transaction().execute(run);
      } catch (error) {
        for (const undo of undos) undo();
        throw error;
      } finally {
        if (synced) await sql`pragma synchronous = normal`.execute(connection);
      }
    });
    if (wakes) this.wake();
    return result;
  }

  /** Several queries that see one state, and keep no other process from writing. */
  read<Result>(work: (db: Db) => Promise<Result>): Promise<Result> {
    return this.db.connection().execute(async (connection) => {
      await sql`begin`.execute(connection);
      return work(connection).finally(() => sql`commit`.execute(connection));
    });
  }

  /** Calls `watcher` when there may be work, until the returned function is called. */
  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  /** Yields at once, then whenever there may be work and at least every `maxMs`, until the signal is aborted. */
  async *pulses(maxMs: number, signal: AbortSignal): AsyncGenerator<void> {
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

  async close(): Promise<void> {
    clearInterval(this.poll);
    await this.db.destroy();
  }

  private wake(): void {
    for (const watcher of this.watchers) watcher();
  }
}
