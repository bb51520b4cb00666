// Kysely on one connection to PostgreSQL, which is made again for as long as it takes. One is enough, since transactions
// take turns anyway, and it keeps this process's own in line as SQLite's does.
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
import { codeOf } from "../i18n/messages.ts";
import { Lines } from "./lines.ts";

export const SCHEMA = "muster";
export const CHANNEL = "muster";

const RETRY_MS = 250;
const MAX_PREPARED = 500;
/** The server ends the session of a process that is frozen while it holds a lock, and so frees the lock. */
export const FROZEN_SECONDS = 8;
/** Of a server that is going, starting, full or no longer the primary. */
const PASSING = /^(08|57P0[1-35]|25P03|25006|53300)/;

/** The connection has gone, and a transaction that was open with it. */
export class Lost extends Error {}

export const isPassing = (error: unknown): boolean =>
  !(error instanceof pg.DatabaseError) || PASSING.test(String(codeOf(error)));

const types = {
  getTypeParser: (type: number) =>
    type === pg.types.builtins.INT8 || type === pg.types.builtins.NUMERIC ? Number : pg.types.getTypeParser(type),
};

export const settingsFor = (url: string, name: string) => ({
  connectionString: url,
  application_name: name,
  connectionTimeoutMillis: 10_000,
  keepAlive: true,
  keepAliveInitialDelayMillis: 5000,
});

export async function connect(settings: pg.ClientConfig, setUp: string): Promise<pg.Client> {
  const client = new pg.Client({ ...settings, types }).on("error", () => {});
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

export class Link implements DatabaseConnection {
  hasWritten = false;
  hearer: Hearer | undefined;
  private client: pg.Client | undefined;
  /** The connection of the open transaction. A statement outside one only reads, and is tried again on the next. */
  private transacting: pg.Client | undefined;
  private reconnecting: Promise<unknown> | undefined;
  private readonly names = new Map<string, string>();
  private readonly patience = new AbortController();

  constructor(
    private readonly settings: pg.ClientConfig,
    private readonly self: string,
  ) {}

  /** Fails at once if there is no connection to be had. */
  async open(): Promise<void> {
    const idle = `set idle_in_transaction_session_timeout = '${FROZEN_SECONDS}s'`;
    const client = await connect(this.settings, `set search_path = ${SCHEMA}; ${idle}; listen ${CHANNEL}`);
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
    // No stored text has a NUL, but a name that is looked up may.
    const values = parameters.map((value) => (typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value));
    if (values.length > 0 && this.names.size < MAX_PREPARED && !this.names.has(text))
      this.names.set(text, `s${this.names.size}`);
    for (;;) {
      const client = this.transacting ?? (await this.ready());
      try {
        return await client.query({ name: this.names.get(text), text, values });
      } catch (error) {
        if (!isPassing(error)) throw error;
        this.drop(client);
        if (this.transacting) throw new Lost();
      }
    }
  }

  async begin(statement: string): Promise<void> {
    [this.transacting, this.hasWritten] = [await this.ready(), false];
    await this.send(statement);
  }

  async end(statement: string): Promise<void> {
    await this.send(statement);
    this.transacting = undefined;
  }

  /** Ends the transaction, if one is still open. */
  async rollBack(): Promise<void> {
    if (this.transacting) await this.send("rollback").catch(() => {});
    this.transacting = undefined;
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    this.hasWritten ||= !sql.startsWith("select");
    const { rows = [], rowCount } = await this.send(sql, parameters);
    return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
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

  private drop(client: pg.Client): void {
    if (client !== this.client) return;
    this.client = undefined;
    client.end().catch(() => {});
    this.reconnect().catch(() => {});
  }

  private reconnect(): Promise<unknown> {
    const { signal } = this.patience;
    const persist = async () => {
      for (let tries = 0; ; tries++) {
        signal.throwIfAborted();
        try {
          return await this.open().then(() => this.hearer?.change());
        } catch (error) {
          if (tries === 0 && this.reconnecting)
            this.hearer?.outage(
              error,
              this.reconnecting.then(
                () => true,
                () => false,
              ),
            );
          await sleep(RETRY_MS);
        }
      }
    };
    this.reconnecting ??= persist().finally(() => {
      this.reconnecting = undefined;
    });
    return this.reconnecting;
  }
}

class OneAtATime extends DummyDriver {
  private readonly line = new Lines();
  private leave = () => {};

  constructor(private readonly link: Link) {
    super();
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    this.leave = await this.line.enter("", new AbortController().signal);
    return this.link;
  }

  override async releaseConnection(): Promise<void> {
    this.leave();
  }
}

export const postgresDialect = (link: Link): Dialect => ({
  createDriver: () => new OneAtATime(link),
  createAdapter: () => new PostgresAdapter(),
  createQueryCompiler: () => new PostgresQueryCompiler(),
  createIntrospector: (db) => new PostgresIntrospector(db),
});
