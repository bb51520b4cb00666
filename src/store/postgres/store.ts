// The store of a cluster. A transaction holds one advisory lock from its start, so as on SQLite they take turns, what one
// has read still holds when it commits, and events are numbered in the order in which they become visible.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, sql } from "kysely";
import type pg from "pg";
import { Queues } from "../../cluster/jobs.ts";
import type { Config } from "../../config/config.ts";
import { causeOf, UserError } from "../../i18n/messages.ts";
import { KeyedMutex } from "../keyed-mutex.ts";
import { migrate } from "../migrations.ts";
import { type Db, Store, type Tables, type Writing } from "../store.ts";
import {
  CHANNEL,
  connect,
  FROZEN_SECONDS,
  isTransient,
  Link,
  Lost,
  postgresDialect,
  SCHEMA,
  SpareLink,
  settingsFor,
} from "./connection.ts";

const beginUnder = (lock: string) =>
  `begin isolation level read committed; select pg_advisory_xact_lock(hashtext('${lock}'))`;
const LOCK_POLL_MS = 25;
const PING_MS = 2000;

/** The last transaction that each process has committed, for when the answer to its `commit` is lost. */
const COMMITS = `create schema if not exists ${SCHEMA};
  create table if not exists commits (process text primary key, serial bigint not null)`;

/** With no user, password or parameter. */
function shown(url: string): string {
  const { protocol, host, pathname } = new URL(url);
  return `${protocol}//${host}${pathname}`;
}

export class PostgresStore extends Store {
  private readonly inTransaction: Db;
  /** It connects when it is first used, and leaves it to the other to tell of an outage. */
  private readonly reader: { link: Link; db: Db };
  private serial = 0;

  private constructor(
    private readonly link: Link,
    private readonly settings: pg.ClientConfig,
    override readonly queues: Queues,
    place: string,
  ) {
    super(new Kysely<Tables>({ dialect: postgresDialect(link, new KeyedMutex()) }), queues, place);
    this.inTransaction = new Kysely({ dialect: postgresDialect(link) });
    const second = new SpareLink(settings, this.db);
    this.reader = { link: second, db: new Kysely({ dialect: postgresDialect(second) }) };
  }

  override get unqueued(): Db {
    return this.reader.db;
  }

  static async open({ secrets }: Config, url: string, slots?: number): Promise<PostgresStore> {
    if (!/^postgres(ql)?:$/.test(URL.parse(url)?.protocol ?? "")) throw new UserError((t) => t.cluster.badUrl);
    const self = randomUUID();
    const settings = settingsFor(url, `muster ${self}`);
    const link = new Link(settings, self);
    const store = new PostgresStore(link, settings, new Queues(settings, self, slots), shown(url));
    const worded = (error: unknown) => secrets.mask(causeOf(error instanceof AggregateError ? error.errors[0] : error));
    try {
      await link.open();
      await store.prepare();
      await store.queues.start();
    } catch (error) {
      await store.close();
      throw error instanceof UserError
        ? error
        : new UserError((t) => t.cluster.unreachable(store.place, worded(error)));
    }
    link.hearer = {
      change: () => store.wake(),
      outage(cause, over) {
        store.queues.holdOff(over);
        for (const watcher of store.outageWatchers) watcher(worded(cause), over);
      },
    };
    return store;
  }

  read<Result>(work: (db: Db) => Promise<Result>): Promise<Result> {
    return this.persist(async (db) => {
      await this.link.begin("begin isolation level repeatable read read only");
      return work(db);
    });
  }

  /** On a connection of its own, which the server ends if this process stops showing signs of life. */
  override async lock(key: string, signal: AbortSignal): Promise<() => void> {
    const leave = await super.lock(key, signal);
    const take = { text: "select pg_try_advisory_lock(hashtext('muster'), hashtext($1)) as is_taken", values: [key] };
    for (let client: pg.Client | undefined; ; ) {
      try {
        signal.throwIfAborted();
        client ??= await connect(this.settings, `set idle_session_timeout = '${FROZEN_SECONDS}s'`);
        const holder = client;
        if ((await holder.query(take)).rows[0].is_taken) {
          const alive = setInterval(() => holder.query("select 1").catch(() => {}), PING_MS);
          return () => {
            clearInterval(alive);
            holder.end().finally(leave);
          };
        }
      } catch (error) {
        await client?.end();
        client = undefined;
        if (signal.aborted || !isTransient(error)) {
          leave();
          throw error;
        }
      }
      await sleep(LOCK_POLL_MS);
    }
  }

  override stopWaiting(reason: unknown): void {
    for (const link of [this.link, this.reader.link]) link.stopWaiting(reason);
  }

  async close(): Promise<void> {
    this.stopWaiting(new Error("The store is closed"));
    const forget = sql`delete from commits where process = ${this.owners.self}`;
    await Promise.allSettled([this.queues.stop(), this.serial > 0 && forget.execute(this.db)]);
    await Promise.all([this.link.close(), this.reader.link.close()]);
  }

  /** A transaction that loses its connection is run again, unless it turns out to have committed. */
  protected write<Result>({ run, undo, wakes, isPrivate }: Writing<Result>): Promise<Result> {
    const { link } = this;
    const { self } = this.owners;
    let inDoubt: { serial: number; result: Result } | undefined;
    const attempt = async (db: Db) => {
      const transaction = await link.begin(beginUnder(isPrivate ? self : SCHEMA));
      if (inDoubt) {
        const { rows } = await link.send("select serial from commits where process = $1", [self]);
        if (rows[0]?.serial === inDoubt.serial) return inDoubt.result;
        inDoubt = undefined;
      }
      undo();
      const result = await run(db);
      const serial = ++this.serial;
      if (transaction.hasWritten) inDoubt = { serial, result };
      const record = `insert into commits values ('${self}', ${serial}) on conflict (process) do update set serial = ${serial}`;
      await link.end(
        [transaction.hasWritten && record, wakes() && `notify ${CHANNEL}, '${self}'`, "commit"]
          .filter(Boolean)
          .join(";"),
      );
      return result;
    };
    return this.persist(attempt, undo);
  }

  private persist<Result>(attempt: (db: Db) => Promise<Result>, undo = () => {}): Promise<Result> {
    const { link } = this;
    return this.db.connection().execute(async () => {
      for (;;) {
        try {
          return await attempt(this.inTransaction);
        } catch (error) {
          if (error instanceof Lost) continue;
          undo();
          throw error;
        } finally {
          await link.rollBack();
        }
      }
    });
  }

  private async prepare(): Promise<void> {
    const { rows } = await this.link.send("select to_regclass('commits') is null as is_new");
    if (rows[0].is_new) await this.link.send(`${beginUnder(SCHEMA)}; ${COMMITS}; commit`);
    await migrate(this, (statement) =>
      statement
        // As in SQLite, a time or a count of tokens need not be whole.
        .replaceAll("bigint", "double precision")
        .replace(/integer primary key( autoincrement)?/, "bigint generated by default as identity primary key")
        .replaceAll("integer", "bigint"),
    );
  }
}
