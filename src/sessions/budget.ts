// Hard caps. A call is charged the most that it can cost before it is sent, and gets the rest back once its usage is
// known. So neither parallel calls nor a crash can take the total past a cap.
import { setTimeout as sleep } from "node:timers/promises";
import type { Generated } from "kysely";
import type { Config } from "../config/config.ts";
import { Refusal, type Text } from "../i18n/messages.ts";
import { OUTSIDE_PREFIX } from "../models/choice.ts";
import type { Hold, Meter, Quote } from "../models/meter.ts";
import type { Usage } from "../models/usage.ts";
import { Lines } from "../store/lines.ts";
import { livingAmong, type Owners } from "../store/owners.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import type { Clock } from "./clock.ts";
import { type Caps, readScope, type ScopeSettings } from "./scopes.ts";

declare module "../store/store.ts" {
  interface Tables {
    /** What has been charged, with the reservations of the calls in flight. */
    budgets: { id: string; tokens: number; cost_usd: number };
    /** A call in flight, for as long as its owner lives. */
    holds: { id: Generated<number>; budget_id: string; owner: string };
  }
}

interface Amount {
  tokens: number;
  costUsd: number;
}

const MIN_OUTPUT_TOKENS = 1024;
const POLL_MS = 20;

/** The run's next call does not fit under a cap. */
export class Capped extends Error {}

const amountOf = ({ inputTokens, outputTokens, costUsd }: Usage): Amount => ({
  tokens: inputTokens + outputTokens,
  costUsd: costUsd ?? 0,
});

/** The caps that hold in a scope. Work that it starts elsewhere takes these along, and so spends from the same budget. */
export function capsOf({ agents }: Config, { budgetId, ...scope }: ScopeSettings): Caps {
  const { maxTokens = agents.defaults.caps.maxTokens, maxCostUsd = agents.defaults.caps.maxCost } = scope;
  return maxTokens === undefined && maxCostUsd === undefined ? {} : { maxTokens, maxCostUsd, budgetId };
}

async function chargedTo(db: Db, budgetId: string): Promise<Amount | undefined> {
  const columns = ["tokens", "cost_usd as costUsd"] as const;
  return db.selectFrom("budgets").select(columns).where("id", "=", budgetId).executeTakeFirst();
}

/** A project that gets its first cap on the way has spent something already. What outside agents report is not capped. */
async function openBudget({ db }: Tx, id: string): Promise<Amount> {
  const calls = await db
    .selectFrom("calls")
    .selectAll()
    .where("scope_id", "=", id)
    .where("model", "not like", `${OUTSIDE_PREFIX}%`)
    .execute();
  const tokens = calls.reduce((sum, call) => sum + call.input_tokens + call.output_tokens, 0);
  const costUsd = calls.reduce((sum, call) => sum + (call.cost_usd ?? 0), 0);
  await db.insertInto("budgets").values({ id, tokens, cost_usd: costUsd }).execute();
  return { tokens, costUsd };
}

async function charge({ db }: Tx, id: string, { tokens, costUsd }: Amount): Promise<void> {
  await db
    .updateTable("budgets")
    .set((row) => ({ tokens: row("tokens", "+", tokens), cost_usd: row("cost_usd", "+", costUsd) }))
    .where("id", "=", id)
    .execute();
}

/** The highest output limit that fits, unless it is too low to be of use. */
function fittingLimit({ outputLimit, worstCase }: Quote, charged: Amount, caps: Caps): number | undefined {
  const fits = (limit: number) => {
    const { tokens, costUsd } = amountOf(worstCase(limit));
    const isUnder = (total: number, cap: number | undefined) => !cap || total <= cap;
    return isUnder(charged.tokens + tokens, caps.maxTokens) && isUnder(charged.costUsd + costUsd, caps.maxCostUsd);
  };
  if (fits(outputLimit)) return outputLimit;
  let [low, high] = [Math.min(MIN_OUTPUT_TOKENS, outputLimit), outputLimit];
  if (!fits(low)) return undefined;
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/** Which caps a scope has run into, and how much is counted against them. */
export async function capReached(db: Db, config: Config, scopeId: string): Promise<Text> {
  const { maxTokens, maxCostUsd, budgetId = scopeId } = capsOf(config, (await readScope(db, scopeId)).settings);
  const { tokens = 0, costUsd = 0 } = (await chargedTo(db, budgetId)) ?? {};
  return (t) =>
    t.caps.reached([
      ...(maxTokens ? [t.caps.tokens(tokens.toLocaleString("en"), maxTokens.toLocaleString("en"))] : []),
      ...(maxCostUsd ? [t.caps.cost(costUsd.toFixed(4), maxCostUsd)] : []),
    ]);
}

export class Budgets {
  private readonly lines = new Lines();

  constructor(
    private readonly config: Config,
    private readonly store: Store,
    private readonly owners: Owners,
  ) {}

  /** The caps are read for each call, so a change holds at once for runs that are at work. */
  meterFor(scopeId: string, clock: Clock, signal: AbortSignal): Meter {
    const capsIn = async (db: Db) => capsOf(this.config, (await readScope(db, scopeId)).settings);
    const waitForRoom = async (lineId: string, quote: Quote) => {
      const leave = await this.lines.enter(lineId, signal);
      try {
        for (; ; await sleep(POLL_MS, undefined, { signal })) {
          const hold = await this.store.transact(async (tx) => this.hold(tx, scopeId, await capsIn(tx.db), quote));
          if (hold) return hold;
        }
      } finally {
        leave();
      }
    };
    return {
      reserve: async (quote) => {
        const { maxTokens, maxCostUsd, budgetId = scopeId } = await capsIn(this.store.unqueued);
        if (maxTokens === undefined && maxCostUsd === undefined) return undefined;
        return clock.stoppedWhile(() => waitForRoom(budgetId, quote()));
      },
    };
  }

  /** Gives nothing while calls that are in flight may yet make room. */
  private async hold(tx: Tx, scopeId: string, caps: Caps, quote: Quote): Promise<Hold | undefined> {
    if (caps.maxCostUsd && quote.worstCase(1).costUsd === null) throw new Refusal((t) => t.caps.noPrice(quote.model));
    const { budgetId = scopeId } = caps;
    const charged = (await chargedTo(tx.db, budgetId)) ?? (await openBudget(tx, budgetId));
    const outputLimit = fittingLimit(quote, charged, caps);
    if (outputLimit !== quote.outputLimit) {
      const holders = tx.db.selectFrom("holds").select("owner").distinct().where("budget_id", "=", budgetId);
      const names = (await holders.execute()).map(({ owner }) => owner);
      if ((await livingAmong(this.owners, names)).size > 0) return undefined;
    }
    if (outputLimit === undefined) throw new Capped();

    const reserved = amountOf(quote.worstCase(outputLimit));
    await charge(tx, budgetId, reserved);
    const { id } = await tx.db
      .insertInto("holds")
      .values({ budget_id: budgetId, owner: this.owners.self })
      .returning("id")
      .executeTakeFirstOrThrow();
    const settle = (usage: Usage | undefined) =>
      this.store.transact(async (tx) => {
        const { tokens, costUsd } = usage ? amountOf(usage) : reserved;
        await charge(tx, budgetId, { tokens: tokens - reserved.tokens, costUsd: costUsd - reserved.costUsd });
        await tx.db.deleteFrom("holds").where("id", "=", id).execute();
      });
    return { outputLimit, settle };
  }
}
