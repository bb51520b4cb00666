// Kysely on one connection to PostgreSQL, which is made again for as long as it takes. One is enough for transactions,
// since they take turns anyway, and it keeps this process's own in line as SQLite's does.
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  DummyDriver,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type QueryResult,
} from "kysely";
import pg from "pg";
import { codeOf } from "../../i18n/messages.ts";
import type { KeyedMutex } from "../keyed-mutex.ts";
import type { Db } from "../store.ts";

export const SCHEMA = "muster";
export const CHANNEL = "muster";

const RETRY_MS = 250;
/** A statement may be waiting for the lock. Only a server that takes no new connection either has stalled. */
const STALL_MS = 2000;
const MAX_PREPARED = 500;
/** The server ends the session of a process that is frozen while it holds a lock, and so frees the lock. */
export const FROZEN_SECONDS = 8;
/** Of a server that is going, starting, full or no longer the primary. */
const PASSING = /^(08|57P0[1-35]|25P03|25006|53300)/;

const SESSION = [
  `set search_path = ${SCHEMA}`,
  `set idle_in_transaction_session_timeout = '${FROZEN_SECONDS}s'`,
  // For one that is frozen while it is being sent a large result.
  `set tcp_user_timeout = '${FROZEN_SECONDS}s'`,
  // A statement keeps the plan that it got while its table was still small.
  "set enable_seqscan = off",
  "set jit = off",
].join(";");

/** The connection has gone, and a transaction that was open with it. */
export class Lost extends Error {}

export const isTransient = (error: unknown): boolean =>
  !(error instanceof pg.DatabaseError) || PASSING.test(String(codeOf(error)));

const types = {
  getTypeParser: (type: number) =>
    type === pg.types.builtins.INT8 || type === pg.types.builtins.NUMERIC ? Number : pg.types.getTypeParser(type),
};

export const settingsFor = (url: string, name: string) => ({
  connectionString: url,
  application_name: name,
  connectionTimeoutMillis: 5000,
  keepAlive: true,
  keepAliveInitialDelayMillis: 5000,
});

export async function connect(settings: pg.ClientConfig, setUp: string): Promise<pg.Client> {
  const client = new pg.Client({ ...settings, types, pipeline: true }).on("error", () => {});
  try {
    await client.connect();
    await client.query(setUp);
    return client;
  } catch (error) {
    client.end().catch(() => {});
    throw error;
  }
}

export interface Hearer {
  /** Another process has committed something that may mean work, or may have while the connection was gone. */
  change(): void;
  outage(cause: unknown, over: Promise<boolean>): void;
}

interface Transaction {
  client: pg.Client;
  hasWritten: boolean;
  /** What it has read, until it writes to one of those tables. */
  known: Map<string, Promise<pg.QueryResult>>;
  /** Of a statement that nobody waited for. The next one that is waited for fails with it. */
  failure?: unknown;
}

export class Link implements DatabaseConnection {
  hearer: Hearer | undefined;
  protected client: pg.Client | undefined;
  /** A statement outside one only reads, and is tried again on the next connection. */
  private transaction: Transaction | undefined;
  private probing: Promise<unknown> | undefined;
  private reconnecting: Promise<unknown> | undefined;
  private readonly names = new Map<string, string>();
  private readonly patience = new AbortController();

  /** With `self`, it listens for the changes of all other processes. */
  constructor(
    private readonly settings: pg.ClientConfig,
    private readonly self?: string,
  ) {}

  /** Fails at once if there is no connection to be had. */
  async open(): Promise<void> {
    const client = await connect(this.settings, this.self ? `${SESSION};listen ${CHANNEL}` : SESSION);
    client.on("notification", ({ payload }) => payload === this.self || this.hearer?.change());
    client.on("error", () => this.drop(client));
    this.client = client;
  }

  /** Settles when there is a connection. */
  async ready(): Promise<pg.Client> {
    while (!this.client) await this.reconnect();
    return this.client;
  }

  /** From now on, what needs a connection that is gone fails with this reason. */
  stopWaiting(reason: unknown): void {
    this.patience.abort(reason);
  }

  async send(text: string, parameters: readonly unknown[] = []): Promise<pg.QueryResult> {
    for (;;) {
      const { transaction } = this;
      const client = transaction?.client ?? (await this.ready());
      const stall = setInterval(() => this.probe(client), STALL_MS).unref();
      try {
        const result = await this.query(client, text, parameters);
        if (transaction?.failure) throw transaction.failure;
        return result;
      } catch (thrown) {
        const error = transaction?.failure ?? thrown;
        if (!isTransient(error)) throw error;
        this.drop(client);
        if (transaction) throw new Lost();
      } finally {
        clearInterval(stall);
      }
    }
  }

  async begin(statement: string): Promise<Transaction> {
    this.transaction = { client: await this.ready(), hasWritten: false, known: new Map() };
    this.post(this.transaction, statement);
    return this.transaction;
  }

  async end(statement: string): Promise<void> {
    await this.send(statement);
    this.transaction = undefined;
  }

  /** Ends the transaction, if one is still open. */
  async rollBack(): Promise<void> {
    if (this.transaction) await this.send("rollback").catch(() => {});
    this.transaction = undefined;
  }

  /** The whole cluster waits while a transaction does, so it makes no round trip that it can do without. */
  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    const { transaction } = this;
    if (!transaction) return this.send(sql, parameters);
    const { known } = transaction;
    if (/^\s*select/.test(sql)) {
      const key = sql + JSON.stringify(parameters);
      const reading = known.get(key) ?? this.send(sql, parameters);
      known.set(key, reading);
      return { rows: [...(await reading).rows] };
    }
    transaction.hasWritten = true;
    const [table = ""] = /"\w+"/.exec(sql) ?? [];
    for (const key of known.keys()) if (key.includes(table)) known.delete(key);
    if (sql.includes(" returning ")) return this.send(sql, parameters);
    this.post(transaction, sql, parameters);
    return { rows: [] };
  }

  streamQuery(): never {
    throw new Error("The store streams no query");
  }

  async close(): Promise<void> {
    this.stopWaiting(new Error("The store is closed"));
    await this.reconnecting?.catch(() => {});
    const { client } = this;
    this.client = undefined;
    await client?.end();
  }

  private query(client: pg.Client, text: string, parameters: readonly unknown[]): Promise<pg.QueryResult> {
    // No stored text has a NUL, but a name that is looked up may.
    const values = parameters.map((value) => (typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value));
    if (values.length > 0 && this.names.size < MAX_PREPARED && !this.names.has(text))
      this.names.set(text, `s${this.names.size}`);
    // All that is sent before the next wait goes in one packet.
    const { stream } = client.connection;
    stream.cork();
    process.nextTick(() => stream.uncork());
    return client.query({ name: this.names.get(text), text, values });
  }

  private post(transaction: Transaction, text: string, parameters: readonly unknown[] = []): void {
    this.query(transaction.client, text, parameters).catch((error) => {
      transaction.failure ??= error;
    });
  }

  private probe(client: pg.Client): void {
    this.probing ??= connect({ ...this.settings, connectionTimeoutMillis: STALL_MS }, "select 1")
      .then(
        (other) => other.end(),
        (error) => error instanceof pg.DatabaseError || this.drop(client, error),
      )
      .finally(() => {
        this.probing = undefined;
      });
  }

  /** With a `cause`, the outage is certain. Without, it may be only this connection that has gone. */
  private drop(client: pg.Client, cause?: unknown): void {
    if (client !== this.client) return;
    this.client = undefined;
    client.connection.stream.destroy();
    this.reconnect(cause).catch(() => {});
  }

  protected reconnect(known?: unknown): Promise<unknown> {
    const { signal } = this.patience;
    const tell = (cause: unknown) =>
      this.hearer?.outage(
        cause,
        Promise.resolve(this.reconnecting).then(
          () => true,
          () => false,
        ),
      );
    const persist = async () => {
      for (let isTold = known !== undefined; ; isTold = true) {
        signal.throwIfAborted();
        try {
          return await this.open().then(() => this.hearer?.change());
        } catch (error) {
          if (!isTold) tell(error);
          await sleep(RETRY_MS);
        }
      }
    };
    this.reconnecting ??= persist().finally(() => {
      this.reconnecting = undefined;
    });
    if (known) tell(known);
    return this.reconnecting;
  }
}

/** For reads. It never waits for its connection, which a server that is full may refuse for long: they go to `main` then. */
export class SpareLink extends Link {
  constructor(
    settings: pg.ClientConfig,
    private readonly main: Db,
  ) {
    super(settings);
  }

  override async ready(): Promise<pg.Client> {
    if (this.client) return this.client;
    this.reconnect().catch(() => {});
    throw new Lost();
  }

  override executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    return super
      .executeQuery<Row>(query)
      .catch((error) => (error instanceof Lost ? this.main.executeQuery<Row>(query) : Promise.reject(error)));
  }
}

/** With a `line`, the connection has one user at a time. A transaction's own queries need none, and may overlap. */
class LinkDriver extends DummyDriver {
  private leave: (() => void) | undefined;

  constructor(
    private readonly link: Link,
    private readonly line?: KeyedMutex,
  ) {
    super();
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    if (this.line) this.leave = await this.line.enter("");
    return this.link;
  }

  override async releaseConnection(): Promise<void> {
    this.leave?.();
  }
}

export const postgresDialect = (link: Link, line?: KeyedMutex): Dialect => ({
  createDriver: () => new LinkDriver(link, line),
  createAdapter: () => new PostgresAdapter(),
  createQueryCompiler: () => new PostgresQueryCompiler(),
  createIntrospector: (db) => new PostgresIntrospector(db),
});
