// Caps on spending. Under a cap that a person gave, a call is charged the most that it can cost before it is sent, and
// gets the rest back once its usage is known. So neither parallel calls nor a crash can take the total past that cap.
// The default cap is a backstop, and is only checked against what has been charged.
import { setTimeout as sleep } from "node:timers/promises";
import { type Generated, sql } from "kysely";
import type { Config } from "../config/config.ts";
import { type LocalizedText, type Messages, UserError } from "../i18n/messages.ts";
import type { Meter, Quote, Reservation } from "../models/meter.ts";
import type { Usage } from "../models/usage.ts";
import { type Caps, readScope, type ScopeSettings } from "../sessions/store/scopes.ts";
import { KeyedMutex } from "../store/keyed-mutex.ts";
import { livingAmong, type Owners } from "../store/owners.ts";
import { prepared } from "../store/prepared.ts";
import type { Db, Store, Tx } from "../store/store.ts";
import type { Deadline } from "./deadline.ts";

declare module "../store/store.ts" {
  interface Tables {
    /** What a project or a message has used, with the reservations of the calls in flight. */
    budgets: {
      id: string;
      tokens: number;
      cost_usd: number;
      /** The part of `tokens` that has no known price. */
      unpriced_tokens: number;
      /** The turns that conversations have taken since a person last wrote. */
      turns: number;
    };
    /** A call in flight, for as long as its owner lives. */
    holds: { id: Generated<number>; budget_id: string; owner: string };
  }
}

interface Amount {
  tokens: number;
  costUsd: number;
  unpricedTokens: number;
  turns: number;
}

const NOTHING: Amount = { tokens: 0, costUsd: 0, unpricedTokens: 0, turns: 0 };
const DEFAULT_CAP = { costUsd: 25, unpricedTokens: 25_000_000 };
export const MAX_UNATTENDED_TURNS = 100;
const MIN_OUTPUT_TOKENS = 1024;
const POLL_MS = 20;

/** The run may make no more calls under its budget. */
export class OverBudget extends Error {
  constructor(readonly reason: "cap" | "turn-limit") {
    super(reason);
  }
}

function amountOf({ inputTokens, outputTokens, costUsd }: Usage): Amount {
  const tokens = inputTokens + outputTokens;
  return { ...NOTHING, tokens, costUsd: costUsd ?? 0, unpricedTokens: costUsd === null ? tokens : 0 };
}

/** The caps that hold in a scope. Work that it starts elsewhere takes these along, and so spends from the same budget. */
export function capsOf({ agents }: Config, { budgetId, ...scope }: ScopeSettings): Caps {
  const { maxTokens = agents.defaults.caps.maxTokens, maxCostUsd = agents.defaults.caps.maxCost } = scope;
  return { maxTokens, maxCostUsd, budgetId };
}

/** Either cap, or `off` for either, replaces the default. */
export const hasDefaultCap = ({ maxTokens, maxCostUsd }: Caps): boolean =>
  maxTokens === undefined && maxCostUsd === undefined;

/** Also under a cost cap, which an outside agent that reports no cost would never reach. */
const isOverUnpricedCap = ({ unpricedTokens }: Amount, { maxTokens, maxCostUsd }: Caps) =>
  maxTokens === undefined && maxCostUsd !== 0 && unpricedTokens >= DEFAULT_CAP.unpricedTokens;

function isUsedUp(charged: Amount, caps: Caps): boolean {
  if (isOverUnpricedCap(charged, caps)) return true;
  if (hasDefaultCap(caps)) return charged.costUsd >= DEFAULT_CAP.costUsd;
  const reaches = (total: number, cap: number | undefined) => Boolean(cap && total >= cap);
  return reaches(charged.tokens, caps.maxTokens) || reaches(charged.costUsd, caps.maxCostUsd);
}

const selectBudget = prepared((db, { id }: { id: string }) =>
  db
    .selectFrom("budgets")
    .select(["tokens", "cost_usd as costUsd", "unpriced_tokens as unpricedTokens", "turns"])
    .where("id", "=", id),
);

const addToBudget = prepared((db, { id, tokens, costUsd, unpricedTokens, turns }: Amount & { id: string }) =>
  db
    .insertInto("budgets")
    .values({ id, tokens, cost_usd: costUsd, unpriced_tokens: unpricedTokens, turns })
    .onConflict((conflict) =>
      conflict.column("id").doUpdateSet({
        tokens: sql`budgets.tokens + excluded.tokens`,
        cost_usd: sql`budgets.cost_usd + excluded.cost_usd`,
        unpriced_tokens: sql`budgets.unpriced_tokens + excluded.unpriced_tokens`,
        turns: sql`budgets.turns + excluded.turns`,
      }),
    ),
);

const chargedTo = async (db: Db, id: string): Promise<Amount> => (await selectBudget(db, { id }))[0] ?? NOTHING;

const budgetIdOf = async (db: Db, scopeId: string) => (await readScope(db, scopeId)).settings.budgetId ?? scopeId;

export async function countTurn({ db }: Tx, scopeId: string): Promise<void> {
  await addToBudget(db, { ...NOTHING, id: await budgetIdOf(db, scopeId), turns: 1 });
}

export async function resetTurnCount({ db }: Tx, scopeId: string): Promise<void> {
  await db
    .updateTable("budgets")
    .set({ turns: 0 })
    .where("id", "=", await budgetIdOf(db, scopeId))
    .execute();
}

/** Agents can wake each other for ever, and with a free model no cap would stop them. */
export async function checkTurnLimit(db: Db, scopeId: string): Promise<void> {
  const { turns } = await chargedTo(db, await budgetIdOf(db, scopeId));
  if (turns > MAX_UNATTENDED_TURNS) throw new OverBudget("turn-limit");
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
export async function capReached(db: Db, config: Config, scopeId: string): Promise<LocalizedText> {
  const caps = capsOf(config, (await readScope(db, scopeId)).settings);
  const { maxTokens, maxCostUsd, budgetId = scopeId } = caps;
  const charged = await chargedTo(db, budgetId);
  const { tokens, costUsd, unpricedTokens } = charged;
  const ofTokens = (t: Messages, used: number, cap: number) =>
    t.caps.tokens(Math.round(used).toLocaleString("en"), cap.toLocaleString("en"));
  if (isOverUnpricedCap(charged, caps))
    return (t) => t.caps.defaultReached(ofTokens(t, unpricedTokens, DEFAULT_CAP.unpricedTokens));
  if (hasDefaultCap(caps)) return (t) => t.caps.defaultReached(t.caps.cost(costUsd.toFixed(2), DEFAULT_CAP.costUsd));
  return (t) =>
    t.caps.reached([
      ...(maxTokens ? [ofTokens(t, tokens, maxTokens)] : []),
      ...(maxCostUsd ? [t.caps.cost(costUsd.toFixed(4), maxCostUsd)] : []),
    ]);
}

export class Budgets {
  private readonly lines = new KeyedMutex();

  constructor(
    private readonly config: Config,
    private readonly store: Store,
    private readonly owners: Owners,
  ) {}

  /** The caps are read for each call, so a change holds at once for runs that are at work. */
  meterFor(scopeId: string, clock: Deadline, signal: AbortSignal): Meter {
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
    const requireRoom = async (caps: Caps) => {
      if (isUsedUp(await chargedTo(this.store.unqueued, caps.budgetId ?? scopeId), caps)) throw new OverBudget("cap");
    };
    return {
      reserve: async (quote) => {
        const caps = await capsIn(this.store.unqueued);
        const { budgetId = scopeId } = caps;
        if (caps.maxTokens || caps.maxCostUsd) return clock.stoppedWhile(() => waitForRoom(budgetId, quote));
        if (!quote.isFree) await requireRoom(caps);
        return { outputLimit: quote.outputLimit, settle: (usage) => this.charge(budgetId, usage) };
      },
      check: async () => requireRoom(await capsIn(this.store.unqueued)),
      charge: async (usage) => this.charge(await budgetIdOf(this.store.unqueued, scopeId), usage),
    };
  }

  private async charge(id: string, usage: Usage): Promise<void> {
    const amount = amountOf(usage);
    if (amount.tokens + amount.costUsd === 0) return;
    await this.store.transact(({ db }) => addToBudget(db, { id, ...amount }), { isPrivate: true });
  }

  /** Returns `undefined` if the call must wait for other reservations to be released. */
  private async hold(tx: Tx, scopeId: string, caps: Caps, quote: Quote): Promise<Reservation | undefined> {
    if (caps.maxCostUsd && quote.worstCase(1).costUsd === null) throw new UserError((t) => t.caps.noPrice(quote.model));
    const { budgetId = scopeId } = caps;
    const charged = await chargedTo(tx.db, budgetId);
    const outputLimit = fittingLimit(quote, charged, caps);
    if (outputLimit !== quote.outputLimit) {
      const holders = tx.db.selectFrom("holds").select("owner").distinct().where("budget_id", "=", budgetId);
      const names = (await holders.execute()).map(({ owner }) => owner);
      if ((await livingAmong(this.owners, names)).size > 0) return undefined;
    }
    if (outputLimit === undefined) throw new OverBudget("cap");

    const reserved = amountOf(quote.worstCase(outputLimit));
    await addToBudget(tx.db, { id: budgetId, ...reserved });
    const { id } = await tx.db
      .insertInto("holds")
      .values({ budget_id: budgetId, owner: this.owners.self })
      .returning("id")
      .executeTakeFirstOrThrow();
    const settle: Reservation["settle"] = (usage, isGuess) =>
      this.store.transact(async (tx) => {
        const billed = isGuess ? reserved : amountOf(usage);
        await addToBudget(tx.db, {
          id: budgetId,
          tokens: billed.tokens - reserved.tokens,
          costUsd: billed.costUsd - reserved.costUsd,
          unpricedTokens: billed.unpricedTokens - reserved.unpricedTokens,
          turns: 0,
        });
        await tx.db.deleteFrom("holds").where("id", "=", id).execute();
      });
    return { outputLimit, settle };
  }
}
