// The store of one machine: a file in the home.
import path from "node:path";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { Kysely, sql } from "kysely";
import { causeOf, type Language } from "../../i18n/messages.ts";
import { faultOf, fullDisk, isOnFullDisk, type StoreFault } from "../faults.ts";
import { migrate } from "../migrations.ts";
import { type Db, Store, type Tables, type Writing } from "../store.ts";
import { openSqlite, sqliteDialect } from "./driver.ts";
import { openToRead, refusalFor } from "./integrity-check.ts";
import { LockFiles } from "./lock-files.ts";

const POLL_MS = 50;

interface Options {
  language?: Language | undefined;
  /** It may write to the last of the disk, since it is there to make room. */
  isPruning?: boolean;
}

export class SqliteStore extends Store {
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
        // Those who are woken meet the same fault, and can report it.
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
      await migrate(store).catch((error) => store.close().then(() => Promise.reject(error)));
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

  override async damage(): Promise<string | undefined> {
    try {
      const verdict = Object.values(this.database.prepare("pragma quick_check(1)").get()).join();
      return verdict === "ok" ? undefined : verdict.replace(/^\*.*\n/, "");
    } catch (error) {
      return causeOf(error);
    }
  }

  async close(): Promise<void> {
    clearInterval(this.poll);
    // Closing would fold the journal into the damaged file.
    if (!this.damaged) await this.db.destroy();
  }

  protected write<Result>({ run, undo, synced }: Writing<Result>): Promise<Result> {
    return this.db.connection().execute(async (connection) => {
      if (this.damaged) throw this.damaged;
      const isFull = !this.options.isPruning && isOnFullDisk(this.place);
      if (synced) await sql`pragma synchronous = full`.execute(connection);
      try {
        return await connection.transaction().execute(isFull ? (db) => this.withoutChange(() => run(db)) : run);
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
    if (changes() !== before) throw fullDisk(this.place, this.options.language);
    return result;
  }

  private explain(error: unknown): unknown {
    const fault = faultOf(error, this.place, this.options.language);
    if (fault?.kind === "damaged") this.damaged = fault;
    return fault ?? error;
  }
}
