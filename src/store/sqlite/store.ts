// The store of one machine: a file in the home.
import fs from "node:fs";
import path from "node:path";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { Kysely, sql } from "kysely";
import type { LocalizedText } from "../../i18n/messages.ts";
import { causeOf, type Language, UserError } from "../../i18n/messages.ts";
import { faultOf, fullDisk, isOnFullDisk, type StoreFault } from "../faults.ts";
import { migrate } from "../migrations.ts";
import type { Tables } from "../schema.ts";
import type { Transaction } from "../store.ts";
import { type Db, Store } from "../store.ts";
import { openSqlite, sqliteDialect } from "./driver.ts";
import { openToRead, refusalFor } from "./integrity-check.ts";
import { LockFiles, waitForFileLock } from "./lock-files.ts";
import type { Shrinkage } from "./shrink.ts";
import { bytesOf, shrink } from "./shrink.ts";

const POLL_MS = 50;
const SCOPE_ID = /^[\da-f-]{36}$/;
const TYPES = {
  rowId: "integer primary key",
  eventId: "integer primary key autoincrement",
  integer: "integer",
  amount: "bigint",
};
/** A transaction holds the one write lock of the file. */
const LOCKS = { lockKey: undefined, requireScope() {}, serialize: async () => {} };

interface Options {
  language?: Language | undefined;
  /** Lets the store write on a disk that counts as full, since pruning makes room. */
  isPruning?: boolean;
}

export class SqliteStore extends Store {
  readonly isShared = false;
  private readonly poll: NodeJS.Timeout;
  /** Once it has met damage, it writes no more. */
  private damaged: StoreFault | undefined;

  private constructor(
    file: string,
    private readonly database: DatabaseSyncInstance,
    private readonly options: Options,
  ) {
    const db = new Kysely<Tables>({ dialect: sqliteDialect(database, (error) => this.explain(error)) });
    super(db, new LockFiles(path.join(path.dirname(file), "locks"), options.language), file);
    // The number changes when another connection commits.
    const dataVersion = database.prepare("pragma data_version");
    let seen = dataVersion.get().data_version;
    this.poll = setInterval(() => {
      const before = seen;
      try {
        seen = dataVersion.get().data_version;
      } catch {
        // The watchers that this wakes meet the same fault, and can report it.
        seen = undefined;
      }
      if (seen !== before) this.wake();
    }, POLL_MS).unref();
  }

  static async open(file: string, options: Options = {}): Promise<SqliteStore> {
    let reader: DatabaseSyncInstance | undefined;
    try {
      reader = openToRead(file);
      const store = new SqliteStore(file, await openSqlite(file), options);
      await migrate(store, TYPES).catch((error) => store.close().then(() => Promise.reject(error)));
      return store;
    } catch (error) {
      throw refusalFor(error, file);
    } finally {
      reader?.close();
    }
  }

  read<Result>(work: (db: Db) => Promise<Result>): Promise<Result> {
    return this.db.connection().execute(async (connection) => {
      await sql`begin`.execute(connection);
      // After a fault, SQLite has ended it already.
      return work(connection).finally(() => this.database.isTransaction && sql`rollback`.execute(connection));
    });
  }

  /** The lock files stay, since to remove one could let two processes lock two files of one name. */
  override async lock(key: string, signal: AbortSignal): Promise<() => void> {
    const unlock = await super.lock(key, signal);
    // Only a scope's owner works in it, so no other process contends for a scope's id.
    if (SCOPE_ID.test(key)) return unlock;
    try {
      const folder = `${this.location}.locks`;
      fs.mkdirSync(folder, { recursive: true });
      const file = await waitForFileLock(path.join(folder, key), signal);
      return () => {
        file.close();
        unlock();
      };
    } catch (error) {
      unlock();
      throw this.explain(error);
    }
  }

  override async diagnose(): Promise<LocalizedText | undefined> {
    return this.damage() ?? (isOnFullDisk(this.location) ? fullDisk(this.location).text : undefined);
  }

  override async reclaimSpaceAfter<Result extends object>(work: () => Promise<Result>): Promise<Result & Shrinkage> {
    const damage = this.damage();
    if (damage) throw new UserError(damage);
    const bytesBefore = bytesOf(this);
    const result = await work();
    const notShrunk = await shrink(this);
    return { ...result, bytesBefore, bytesAfter: bytesOf(this), notShrunk };
  }

  private damage(): LocalizedText | undefined {
    const damaged =
      (cause: string): LocalizedText =>
      (t) =>
        t.store.damaged(this.location, cause);
    try {
      const verdict = Object.values(this.database.prepare("pragma quick_check(1)").get()).join();
      return verdict === "ok" ? undefined : damaged(verdict.replace(/^\*.*\n/, ""));
    } catch (error) {
      return damaged(causeOf(error));
    }
  }

  async close(): Promise<void> {
    clearInterval(this.poll);
    // Closing would fold the journal into the damaged file.
    if (!this.damaged) await this.db.destroy();
  }

  protected write<Result>({ run, undo, synced }: Transaction<Result>): Promise<Result> {
    return this.db.connection().execute(async (connection) => {
      if (this.damaged) throw this.damaged;
      const isFull = !this.options.isPruning && isOnFullDisk(this.location);
      if (synced) await sql`pragma synchronous = full`.execute(connection);
      try {
        return await connection.transaction().execute(async (db) => {
          if (isFull) return this.withoutChange(() => run(db, LOCKS));
          // SQLite syncs only if a page is written, and an answer such as "already done" rests on earlier commits.
          if (synced) await sql`pragma user_version = 0`.execute(db);
          return run(db, LOCKS);
        });
      } catch (error) {
        undo();
        throw error;
      } finally {
        if (synced) await sql`pragma synchronous = normal`.execute(connection);
      }
    });
  }

  /**
   * On a full disk the journal may still have room within it. It would record how each command and check fails for want
   * of space, until the attempts are used up.
   */
  private async withoutChange<Result>(work: () => Promise<Result>): Promise<Result> {
    const changes = () => this.database.prepare("select total_changes() as count").get().count;
    const before = changes();
    const result = await work();
    if (changes() !== before) throw fullDisk(this.location, this.options.language);
    return result;
  }

  private explain(error: unknown): unknown {
    const fault = faultOf(error, this.location, this.options.language);
    if (fault?.kind === "damaged") this.damaged = fault;
    return fault ?? error;
  }
}
