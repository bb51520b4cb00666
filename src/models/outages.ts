// Which models are down. This is a circuit breaker in the store, so all runs of all processes share one probe for each.
import { createHash } from "node:crypto";
import { prepared } from "../store/prepared.ts";
import type { Store, Tx } from "../store/store.ts";
import type { Fault } from "./faults.ts";
import type { Model } from "./model.ts";

const FIRST_BACKOFF_MS = 500;
export const MAX_BACKOFF_MS = 60_000;
/** A longer `Retry-After` would outlast a raised limit, and some servers send a date in seconds. */
const MAX_RETRY_AFTER_MS = 3_600_000;
/** Longer than a stalled call takes to fail by default. A frozen prober holds up the others for no longer. */
const PROBE_LEASE_MS = 150_000;

export interface Outage {
  cause: string;
  /** Probes that have failed in a row. */
  failures: number;
  nextTryAt: number;
  isBeingProbed: boolean;
}

type Callable = Pick<Model, "name" | "baseUrl" | "apiKey">;

export const backoffMs = (failures: number): number => Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (failures - 1));

/** Rate limits are by key, so the same model under another key is not down. */
const keyOf = ({ name, baseUrl, apiKey = "" }: Callable): string =>
  `${name} ${createHash("sha256").update(`${baseUrl} ${apiKey}`).digest("hex").slice(0, 12)}`;

const originOf = ({ baseUrl }: Callable): string => URL.parse(baseUrl)?.origin ?? "";

const selectOutage = prepared((db, { key }: { key: string }) =>
  db.selectFrom("outages").selectAll().where("model_key", "=", key),
);

const clearProbe = ({ db }: Tx, key: string) =>
  db.updateTable("outages").set({ probe_until: 0 }).where("model_key", "=", key).execute();

/** Lets every model be tried at once, unless its provider's `Retry-After` still holds. */
export async function resetOutages({ db, now }: Tx): Promise<void> {
  await db.deleteFrom("outages").where("retry_after_at", "<=", now).execute();
}

export class Outages {
  private readonly reachedOrigins = new Set([""]);

  /** The models that had no outage when last read. Each new outage wakes the store's watchers, in every process. */
  private healthy = new Set<string>();

  constructor(private readonly store: Store) {
    store.watch(() => {
      this.healthy = new Set();
    });
  }

  async of(model: Callable, tx?: Tx): Promise<Outage | undefined> {
    const [key, healthy] = [keyOf(model), this.healthy];
    const [row] = !tx && healthy.has(key) ? [] : await selectOutage(tx?.db ?? this.store.db, { key });
    if (!row) return void healthy.add(key);
    return this.outageIn(row);
  }

  /** The models that are down now. */
  async list(): Promise<(Outage & { model: string })[]> {
    const found = new Map<string, Outage>();
    for (const row of await this.store.db.selectFrom("outages").selectAll().orderBy("model_key").execute()) {
      const outage = await this.outageIn(row);
      if (outage) found.set(row.model_key.replace(/ \w+$/, ""), outage);
    }
    return [...found].map(([model, outage]) => ({ model, ...outage }));
  }

  private async outageIn(row: Awaited<ReturnType<typeof selectOutage>>[number]): Promise<Outage | undefined> {
    const now = Date.now();
    const wasTriedLately = now < Math.max(row.probe_until, row.next_try_at + MAX_BACKOFF_MS);
    const isWatched = wasTriedLately && (await this.store.owners.isAlive(row.owner));
    if (!isWatched && row.retry_after_at <= now) return undefined;
    const isBeingProbed = isWatched && row.probe_until > now;
    return { cause: row.cause, failures: row.failures, nextTryAt: row.next_try_at, isBeingProbed };
  }

  /** Returns false if another call has been quicker. */
  claimProbe(model: Callable): Promise<boolean> {
    return this.store.transact(async (tx) => {
      const outage = await this.of(model, tx);
      if (outage && (outage.isBeingProbed || outage.nextTryAt > tx.now)) return false;
      const lease = { owner: this.store.owners.self, probe_until: tx.now + PROBE_LEASE_MS };
      if (outage) await tx.db.updateTable("outages").set(lease).where("model_key", "=", keyOf(model)).execute();
      return true;
    });
  }

  /** Lets the next call probe. The backoff stays, since an answer that has begun may still break off. */
  async releaseProbe(model: Callable): Promise<void> {
    await this.store.transact((tx) => clearProbe(tx, keyOf(model)));
  }

  /** A probe has been answered, if only with a refusal. A `Retry-After` that another call has got still holds. */
  async recordAnswer(model: Callable): Promise<void> {
    const key = keyOf(model);
    await this.store.transact(async (tx) => {
      await tx.db.deleteFrom("outages").where("model_key", "=", key).where("retry_after_at", "<=", tx.now).execute();
      await clearProbe(tx, key);
    });
  }

  /** Calls that were in flight when the outage began do not add to its backoff. */
  recordFailure(model: Callable, { cause, retryAfterMs = 0 }: Fault, isProbe: boolean): Promise<void> {
    return this.store.transact(async (tx) => {
      const [{ db, now }, key] = [tx, keyOf(model)];
      tx.wake();
      const [known, [stored]] = [await this.of(model, tx), await selectOutage(db, { key })];
      const counts = isProbe || !known;
      const failures = (known?.failures ?? 0) + Number(counts);
      const retryAfterAt = Math.max(now + Math.min(retryAfterMs, MAX_RETRY_AFTER_MS), stored?.retry_after_at ?? 0);
      const row = {
        owner: this.store.owners.self,
        cause,
        failures,
        next_try_at: Math.max(retryAfterAt, counts ? now + backoffMs(failures) : known.nextTryAt),
        retry_after_at: retryAfterAt,
        probe_until: counts ? 0 : (stored?.probe_until ?? 0),
      };
      const insert = db.insertInto("outages").values({ model_key: key, ...row });
      await insert.onConflict((conflict) => conflict.column("model_key").doUpdateSet(row)).execute();
    });
  }

  async wasEverReached(model: Callable): Promise<boolean> {
    const origin = originOf(model);
    if (this.reachedOrigins.has(origin)) return true;
    const stored = this.store.db.selectFrom("reached_origins").selectAll().where("origin", "=", origin);
    return (await stored.executeTakeFirst()) !== undefined;
  }

  async recordReached(model: Callable): Promise<void> {
    const origin = originOf(model);
    if (this.reachedOrigins.has(origin)) return;
    this.reachedOrigins.add(origin);
    await this.store.transact(({ db }) => {
      const insert = db.insertInto("reached_origins").values({ origin });
      return insert.onConflict((conflict) => conflict.doNothing()).execute();
    });
  }
}
