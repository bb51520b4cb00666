import { sql } from "kysely";
import type { Config } from "../config/config.ts";
import { countText } from "../i18n/figures.ts";
import type { LocalizedText, Messages } from "../i18n/messages.ts";
import type { Quote } from "../models/meter.ts";
import { OverBudget } from "../models/meter.ts";
import type { Usage } from "../models/usage.ts";
import type { Caps } from "../sessions/setup/caps.ts";
import { capsOf, DEFAULT_CAP, hasDefaultCap } from "../sessions/setup/caps.ts";
import { readScope } from "../sessions/store/scopes.ts";
import { prepared } from "../store/prepared.ts";
import type { Db, Tx } from "../store/store.ts";

export interface Amount {
  tokens: number;
  costUsd: number;
  unpricedTokens: number;
  turns: number;
}

export const NO_AMOUNT: Amount = { tokens: 0, costUsd: 0, unpricedTokens: 0, turns: 0 };
export const MAX_UNATTENDED_TURNS = 100;
const MIN_OUTPUT_TOKENS = 1024;

export function amountOf({ inputTokens, outputTokens, costUsd }: Usage): Amount {
  const tokens = inputTokens + outputTokens;
  return { ...NO_AMOUNT, tokens, costUsd: costUsd ?? 0, unpricedTokens: costUsd === null ? tokens : 0 };
}

/** Also under a cost cap, which an outside agent that reports no cost would never reach. */
const isOverUnpricedCap = ({ unpricedTokens }: Amount, { maxTokens, maxCostUsd }: Caps) =>
  maxTokens === undefined && maxCostUsd !== 0 && unpricedTokens >= DEFAULT_CAP.unpricedTokens;

export function isUsedUp(charged: Amount, caps: Caps): boolean {
  if (isOverUnpricedCap(charged, caps)) return true;
  if (hasDefaultCap(caps)) return charged.costUsd >= DEFAULT_CAP.costUsd;
  const reaches = (total: number, cap: number | undefined) => Boolean(cap && total >= cap);
  return reaches(charged.tokens, caps.maxTokens) || reaches(charged.costUsd, caps.maxCostUsd);
}

/** Each cap that holds, with what counts against it. Of the default's two, those that something has counted against. */
export function capsInForce({ tokens, costUsd, unpricedTokens }: Amount, caps: Caps) {
  const costCap = hasDefaultCap(caps) ? (costUsd > 0 || unpricedTokens === 0) && DEFAULT_CAP.costUsd : caps.maxCostUsd;
  const unpriced = caps.maxTokens === undefined && caps.maxCostUsd !== 0 && unpricedTokens > 0;
  const against = (spent: number, cap: number | false | undefined) => (cap ? { spent, cap } : undefined);
  return {
    costUsd: against(costUsd, costCap),
    tokens: unpriced ? against(unpricedTokens, DEFAULT_CAP.unpricedTokens) : against(tokens, caps.maxTokens),
  };
}

const AMOUNT = ["tokens", "cost_usd as costUsd", "unpriced_tokens as unpricedTokens", "turns"] as const;
const selectBudget = prepared((db, { id }: { id: string }) =>
  db.selectFrom("budgets").select(AMOUNT).where("id", "=", id),
);

export const addToBudget = prepared((db, { id, tokens, costUsd, unpricedTokens, turns }: Amount & { id: string }) =>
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
    )
    .returning(AMOUNT),
);

export const chargedTo = async (db: Db, id: string): Promise<Amount> =>
  (await selectBudget(db, { id }))[0] ?? NO_AMOUNT;

export const budgetIdOf = async (db: Db, scopeId: string) =>
  (await readScope(db, scopeId)).settings.budgetId ?? scopeId;

export async function countTurn({ db }: Tx, scopeId: string): Promise<void> {
  await addToBudget(db, { ...NO_AMOUNT, id: await budgetIdOf(db, scopeId), turns: 1 });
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
export function fittingLimit({ outputLimit, worstCase }: Quote, charged: Amount, caps: Caps): number | undefined {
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
  const ofTokens = (t: Messages, used: number, cap: number) => t.caps.tokens(countText(used), countText(cap));
  if (isOverUnpricedCap(charged, caps))
    return (t) => t.caps.defaultReached(ofTokens(t, unpricedTokens, DEFAULT_CAP.unpricedTokens));
  if (hasDefaultCap(caps)) return (t) => t.caps.defaultReached(t.caps.cost(costUsd.toFixed(2), DEFAULT_CAP.costUsd));
  return (t) =>
    t.caps.reached([
      ...(maxTokens ? [ofTokens(t, tokens, maxTokens)] : []),
      ...(maxCostUsd ? [t.caps.cost(costUsd.toFixed(4), maxCostUsd)] : []),
    ]);
}
