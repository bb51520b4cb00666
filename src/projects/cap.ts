// Proposes and validates a higher cap for a project that has stopped at its token or cost cap.
import type { Config } from "../config/config.ts";
import { type Messages, UserError } from "../i18n/messages.ts";
import { capsInForce, chargedTo } from "../runtime/budget.ts";
import { type Caps, capsOf, hasDefaultCap } from "../sessions/setup/caps.ts";
import { unfinishedRunsIn } from "../sessions/store/runs.ts";
import { readScope } from "../sessions/store/scopes.ts";
import type { Db } from "../store/store.ts";

const KINDS = ["maxTokens", "maxCostUsd"] as const;
type Kind = (typeof KINDS)[number];

/** A call reserves its worst case, so a proposal leaves at least this much. */
const MIN_ROOM = { maxTokens: 200_000, maxCostUsd: 2 };

/** For each kind of cap: what is spent, and the cap if there is one. Returns `undefined` unless a run has stopped at a cap. */
async function standingOf(db: Db, config: Config, id: string) {
  if (!(await unfinishedRunsIn(db, id)).some(({ blocker }) => blocker?.reason === "cap")) return undefined;
  const caps = capsOf(config, (await readScope(db, id)).settings);
  const charged = await chargedTo(db, caps.budgetId ?? id);
  const { tokens, costUsd } = capsInForce(charged, caps);
  return {
    maxTokens: { spent: Math.round(charged.tokens), cap: tokens?.cap },
    maxCostUsd: { spent: charged.costUsd, cap: costUsd?.cap },
  };
}

/** At least twice the cap and twice what is spent, rounded up to two significant digits. */
export function proposalFor(kind: Kind, spent: number, cap: number): number {
  const least = Math.max(2 * cap, 2 * spent, spent + MIN_ROOM[kind]);
  const step = 10 ** (Math.floor(Math.log10(least)) - 1);
  return Number((Math.ceil(least / step) * step).toPrecision(2));
}

/** The caps that hold for work that has stopped at one, each with a higher one to propose. */
export async function reachedCapsOf(db: Db, config: Config, id: string) {
  const standing = await standingOf(db, config, id);
  if (!standing) return undefined;
  const [maxTokens, maxCost] = KINDS.map((kind) => {
    const { spent, cap } = standing[kind];
    return cap ? { spent, cap, proposed: proposalFor(kind, spent, cap) } : undefined;
  });
  return { maxTokens, maxCost };
}

const amountText = (kind: Kind, amount: number, t: Messages) =>
  kind === "maxTokens" ? t.projectPage.cap.tokens(amount.toLocaleString("en")) : `$${Number(amount.toFixed(4))}`;

/**
 * Refuses a new cap under which work that has stopped at its cap could not go on: one that is spent already, or a lower
 * one while no other is raised. Other work may be given any cap.
 */
export async function requireHigherCap(db: Db, config: Config, id: string, given: Caps): Promise<void> {
  const standing = hasDefaultCap(given) ? undefined : await standingOf(db, config, id);
  if (!standing) return;
  const isRaised = (kind: Kind) => given[kind] === 0 || (given[kind] ?? 0) > (standing[kind].cap || Infinity);
  for (const kind of KINDS) {
    const [wanted, { spent, cap = 0 }] = [given[kind], standing[kind]];
    if (!wanted || wanted === cap) continue;
    if (wanted <= spent || (wanted < cap && !KINDS.some(isRaised)))
      throw new UserError((t) => t.projectPage.cap.tooLow(amountText(kind, Math.max(spent, cap), t)));
  }
}
