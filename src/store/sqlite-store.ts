// The store of one machine: a file in the home.
import path from "node:path";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { Kysely, sql } from "kysely";
import { causeOf, Refusal } from "../i18n/messages.ts";
import { LockFiles } from "./lock-files.ts";
import { migrate } from "./migrations.ts";
import { openSqlite, sqliteDialect } from "./sqlite.ts";
import { type Db, Store, type Tables, type Writing } from "./store.ts";

const POLL_MS = 50;

export class SqliteStore extends Store {
  private readonly poll: NodeJS.Timeout;

  private constructor(file: string, database: DatabaseSyncInstance) {
    const db = new Kysely<Tables>({ dialect: sqliteDialect(database) });
    super(db, new LockFiles(path.join(path.dirname(file), "locks")), file);
    // The number changes when another connection commits.
    const dataVersion = database.prepare("pragma data_version");
    let seen = dataVersion.get().data_version;
    this.poll = setInterval(() => {
      const before = seen;
      seen = dataVersion.get().data_version;
      if (seen !== before) this.wake();
    }, POLL_MS).unref();
  }

  static async open(file: string): Promise<SqliteStore> {
    try {
      const store = new SqliteStore(file, await openSqlite(file));
      await migrate(store);
      return store;
    } catch (error) {
      throw error instanceof Refusal ? error : new Refusal((t) => t.store.unusable(file, causeOf(error)));
    }
  }

  read<Result>(work: (db: Db) => Promise<Result>): Promise<Result> {
    return this.db.connection().execute(async (connection) => {
      await sql`begin`.execute(connection);
      return work(connection).finally(() => sql`commit`.execute(connection));
    });
  }

  override async damage(): Promise<string | undefined> {
    const verdict = await sql<Record<string, string>>`pragma quick_check(1)`
      .execute(this.db)
      .then(({ rows: [row = {}] }) => Object.values(row).join(), causeOf);
    return verdict === "ok" ? undefined : verdict;
  }

  async close(): Promise<void> {
    clearInterval(this.poll);
    await this.db.destroy();
  }

  protected write<Result>({ run, undo, synced }: Writing<Result>): Promise<Result> {
    return this.db.connection().execute(async (connection) => {
      if (synced) await sql`pragma synchronous = full`.execute(connection);
      try {
        return await connection.transaction().execute(run);
      } catch (error) {
        undo();
        throw error;
      } finally {
        if (synced) await sql`pragma synchronous = normal`.execute(connection);
      }
    });
  }
}
