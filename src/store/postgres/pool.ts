// Connections to PostgreSQL that outlast its outages: a `pg.Pool` for Kysely's stock dialect, and one more connection
// that listens for other processes' commits and notices when the server is gone.

import { setTimeout as sleep } from "node:timers/promises";
import type { PostgresPool, PostgresPoolClient } from "kysely";
import pg from "pg";
import { codeOf } from "../../i18n/messages.ts";

export const SCHEMA = "muster";
export const CHANNEL = "muster";
/** The server ends the session of a process that is frozen while it holds a lock, and so frees the lock. */
export const FROZEN_SECONDS = 8;
const RETRY_MS = 250;
const PING_MS = 500;
const STALL_MS = 2000;
const MAX_PREPARED = 500;
/** The codes of a server that is going, starting, full or no longer the primary. */
const TRANSIENT = /^(08|57P0[1-35]|25P03|25006|53300)/;

/** A transaction does not wait for these. Round trips under a project's lock are what limits `bench:cluster`. */
const BLIND_WRITE = /^(insert|update|delete) (?!.* returning )/s;

const SESSION = [
  `set search_path = ${SCHEMA}`,
  `set idle_in_transaction_session_timeout = '${FROZEN_SECONDS}s'`,
  // For a process that is frozen while it is being sent a large result.
  `set tcp_user_timeout = '${FROZEN_SECONDS}s'`,
  // A prepared statement keeps the plan that it got while its table was still small.
  "set enable_seqscan = off",
  "set jit = off",
].join(";");

/** The connection has gone, and with it any open transaction. */
export class ConnectionLost extends Error {}

export const isTransient = (error: unknown): boolean =>
  !(error instanceof pg.DatabaseError) || TRANSIENT.test(String(codeOf(error)));

const types = {
  getTypeParser: (type: number) =>
    type === pg.types.builtins.INT8 || type === pg.types.builtins.NUMERIC ? Number : pg.types.getTypeParser(type),
};

export const connectionSettings = (url: string, name: string) => ({
  connectionString: url,
  application_name: name,
  connectionTimeoutMillis: 5000,
  keepAlive: true,
  keepAliveInitialDelayMillis: 5000,
});

async function connect(settings: pg.ClientConfig, setUp: string): Promise<pg.Client> {
  const client = new pg.Client(settings).on("error", () => {});
  try {
    await client.connect();
    await client.query(setUp);
    return client;
  } catch (error) {
    client.connection.stream.destroy();
    throw error;
  }
}

export interface PoolListener {
  /** Another process has committed something that may mean work, or may have while the connection was gone. */
  onChange(): void;
  onOutage(cause: unknown, over: Promise<boolean>): void;
}

export class ConnectionPool {
  private readonly pool: pg.Pool;
  private readonly clients = new Set<pg.PoolClient>();
  private readonly statementNames = new Map<string, string>();
  private readonly stopping = new AbortController();
  private listening: pg.Client | undefined;

  constructor(
    private readonly settings: pg.ClientConfig,
    private readonly self: string,
    private readonly listener: PoolListener,
  ) {
    // One for the transaction that is open, and one for reads beside it.
    this.pool = new pg.Pool({ ...settings, types, pipeline: true, max: 2, idleTimeoutMillis: 0 })
      .on("error", () => {})
      .on("remove", (client) => this.clients.delete(client));
  }

  /** Its statements throw `ConnectionLost`, for the caller to start the transaction over. */
  readonly forTransactions: PostgresPool = { connect: () => this.checkOut({ isPipelined: true }), end: async () => {} };

  /** Its statements only read, so each is retried on another connection. */
  readonly forReads: PostgresPool = {
    connect: async () => this.asClient((text, values) => this.read(text, values)),
    end: async () => {},
  };

  /** Fails at once if the server cannot be reached. */
  async open(): Promise<void> {
    await this.listen(this.settings);
    this.watch();
  }

  /** From now on, whatever would wait for a connection fails with this reason. */
  stopWaiting(reason: unknown): void {
    this.stopping.abort(reason);
  }

  async close(): Promise<void> {
    this.stopWaiting(new Error("The store is closed"));
    await Promise.all([this.listening?.end(), this.pool.end()]);
  }

  private async read(text: string, values: readonly unknown[]): Promise<unknown> {
    for (;;) {
      const client = await this.checkOut();
      try {
        return await client.query(text, values);
      } catch (error) {
        if (!(error instanceof ConnectionLost)) throw error;
      } finally {
        client.release();
      }
    }
  }

  private async checkOut({ isPipelined = false } = {}): Promise<PostgresPoolClient> {
    let client = await this.tryToConnect();
    for (; !client; client = await this.tryToConnect()) {
      this.stopping.signal.throwIfAborted();
      await sleep(RETRY_MS);
    }
    const connected = client;
    // After one statement has failed, the server refuses the rest of the transaction. The first error is the cause.
    let failure: unknown;
    const query = async (text: string, values: readonly unknown[]) => {
      const answer = connected.query(this.statement(text, values)).catch((error) => {
        failure ??= isTransient(error) ? new ConnectionLost() : error;
        throw failure;
      });
      if (!isPipelined || !BLIND_WRITE.test(text) || values.length === 0) return answer;
      answer.catch(() => {});
      return { rows: [] };
    };
    return this.asClient(query, () => connected.release(failure instanceof ConnectionLost));
  }

  private async tryToConnect(): Promise<pg.PoolClient | undefined> {
    const client = await this.pool.connect().catch(() => undefined);
    if (!client || this.clients.has(client)) return client;
    this.clients.add(client.on("error", () => {}));
    return client.query(SESSION).then(
      () => client,
      () => void client.release(true),
    );
  }

  private statement(text: string, parameters: readonly unknown[]): pg.QueryConfig {
    const { statementNames: names } = this;
    if (parameters.length > 0 && names.size < MAX_PREPARED && !names.has(text)) names.set(text, `s${names.size}`);
    // No stored text has a NUL, but a name that is looked up may.
    const values = parameters.map((value) => (typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value));
    return { name: names.get(text), text, values };
  }

  /** Kysely's type also has a form of `query` for cursors, which the store never uses. */
  private asClient(query: (text: string, values: readonly unknown[]) => Promise<unknown>, release = () => {}) {
    return { query, release } as PostgresPoolClient;
  }

  private async listen(settings: pg.ClientConfig): Promise<void> {
    this.listening = await connect({ ...settings, query_timeout: STALL_MS }, `listen ${CHANNEL}`);
    this.listening.on("notification", ({ payload }) => payload === this.self || this.listener.onChange());
    if (this.stopping.signal.aborted) await this.listening.end();
  }

  /** A statement may rightly wait for a lock. Only a server that takes no new connection either is down. */
  private async watch(): Promise<void> {
    const { signal } = this.stopping;
    const relisten = () => this.listen({ ...this.settings, connectionTimeoutMillis: STALL_MS });
    const isBack = async () => {
      while (!signal.aborted) if (await succeeds(sleep(RETRY_MS).then(relisten))) return true;
      return false;
    };
    for (; !this.pool.ending; await sleep(PING_MS, undefined, { ref: false })) {
      if (await succeeds(this.listening?.query("select 1"))) continue;
      this.listening?.connection.stream.destroy();
      await relisten().catch((cause) => {
        if (!(cause instanceof pg.DatabaseError)) for (const client of this.clients) client.connection.stream.destroy();
        const over = isBack();
        if (!signal.aborted) this.listener.onOutage(cause, over);
        return over;
      });
      this.listener.onChange();
    }
  }
}

const succeeds = (work: Promise<unknown> | undefined): Promise<boolean> =>
  Promise.resolve(work).then(
    () => true,
    () => false,
  );
