// Kysely on embedded SQLite.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import type { SqliteStatement } from "kysely";
import { CompiledQuery, type DatabaseConnection, type Dialect, SqliteDialect, SqliteDriver } from "kysely";
import { LRUCache } from "lru-cache";
import { causeOf } from "../../i18n/messages.ts";

export const BUSY_TIMEOUT_MS = 30_000;
const CACHED_STATEMENTS = 200;

export const isLocked = (error: unknown): boolean => /database is locked/.test(causeOf(error));

class ImmediateDriver extends SqliteDriver {
  /** A transaction takes the write lock before it reads, so what it has read still holds when it commits. */
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw("begin immediate"));
  }

  /** SQLite rolls back by itself on a full disk. The error to report is that one, not this. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    await super.rollbackTransaction(connection).catch(() => {});
  }
}

export async function openSqlite(file: string): Promise<DatabaseSyncInstance> {
  // It holds every transcript, and its journal gets the same mode.
  if (!fs.existsSync(file)) fs.writeFileSync(file, "", { flag: "a", mode: 0o600 });
  const database = new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MS });
  // When two processes open a new store together, the switch to WAL fails at once instead of waiting.
  for (let tries = 1; ; tries++) {
    try {
      // On macOS, a plain fsync stops at the drive's cache.
      database.exec("pragma journal_mode = wal; pragma synchronous = normal; pragma fullfsync = on");
      return database;
    } catch (error) {
      if (!isLocked(error) || tries === 100) throw error;
      await sleep(20);
    }
  }
}

/** `explain` gives what to throw for an error of SQLite's. */
export function sqliteDialect(database: DatabaseSyncInstance, explain: (error: unknown) => unknown): Dialect {
  const explained = <Result>(call: () => Result): Result => {
    try {
      return call();
    } catch (error) {
      throw explain(error);
    }
  };
  const statements = new LRUCache<string, SqliteStatement>({
    max: CACHED_STATEMENTS,
    memoMethod(sql) {
      const statement = explained(() => database.prepare(sql));
      return {
        reader: statement.columns().length > 0,
        all: (values) => explained(() => statement.all(...values)),
        run: (values) => explained(() => statement.run(...values)),
        iterate: (values) => statement.iterate(...values),
      };
    },
  });
  const prepare = (sql: string) => statements.memo(sql);
  const config = { database: { prepare, close: () => database.close() } };
  return Object.assign(new SqliteDialect(config), { createDriver: () => new ImmediateDriver(config) });
}
