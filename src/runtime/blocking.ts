// Work that has stopped at its step, with no attempt used and its clocks standing still, until it is resumed.
import type { Config } from "../config/config.ts";
import type { LocalizedText, Messages } from "../i18n/messages.ts";
import { resetOutages } from "../models/outages.ts";
import { type Blocker, loadsOf, postponeRun, type Run, unfinishedRunsIn, updateRun } from "../sessions/store/runs.ts";
import { encode } from "../store/json.ts";
import type { Db, Tx } from "../store/store.ts";
import { capReached, MAX_UNATTENDED_TURNS, resetTurnCount } from "./budget.ts";

/** Why a scope is blocked, for a person. */
export interface Blockage {
  reasons: Blocker["reason"][];
  text: LocalizedText;
}

export const isProviderBlocker = (blocker: Blocker | undefined): blocker is Extract<Blocker, { error: string }> =>
  blocker !== undefined && "error" in blocker;

/** Returns whether it is the first in its scope to be blocked for this reason. */
export async function blockRun(tx: Tx, run: Run, blocker: Blocker): Promise<boolean> {
  const others = await unfinishedRunsIn(tx.db, run.scopeId);
  await updateRun(tx, run, { state: "blocked", blocker: encode(blocker), touched_at: tx.now });
  tx.wake();
  return !others.some((other) => other.blocker?.reason === blocker.reason);
}

/** Lets the blocked runs of a scope try again. Returns whether there were any. */
export async function unblockRuns(tx: Tx, scopeId: string): Promise<boolean> {
  const runs = await unfinishedRunsIn(tx.db, scopeId);
  const blocked = runs.filter(({ state }) => state === "blocked");
  if (blocked.length === 0) return false;
  const since = Math.min(...blocked.map(({ touchedAt }) => touchedAt));
  for (const run of blocked) await updateRun(tx, run, { state: "queued", blocker: null });
  for (const run of runs)
    if (run.state === "waiting") await postponeRun(tx, run, tx.now - Math.max(since, run.touchedAt));
  if (blocked.some(({ blocker }) => blocker?.reason === "outage")) await resetOutages(tx);
  if (blocked.some(({ blocker }) => blocker?.reason === "turn-limit")) await resetTurnCount(tx, scopeId);
  tx.wake();
  return true;
}

export async function blockerText(db: Db, config: Config, scopeId: string, blocker: Blocker): Promise<LocalizedText> {
  if (isProviderBlocker(blocker)) return () => blocker.error;
  return blocker.reason === "cap" ? capReached(db, config, scopeId) : (t) => t.caps.turnLimit(MAX_UNATTENDED_TURNS);
}

/** Returns `undefined` while anything in the scope can still move. */
export async function blockageOf(db: Db, config: Config, scopeId: string): Promise<Blockage | undefined> {
  const runs = await unfinishedRunsIn(db, scopeId);
  if (loadsOf(runs).get(scopeId) !== "blocked") return undefined;
  const blockers = new Map(runs.flatMap(({ blocker }) => (blocker ? [[blocker.reason, blocker] as const] : [])));
  const texts = await Promise.all([...blockers.values()].map((blocker) => blockerText(db, config, scopeId, blocker)));
  return { reasons: [...blockers.keys()], text: (t) => texts.map((text) => text(t)).join("\n") };
}

/** The blockage, and how a person in a conversation gets past it. */
export function withChatRemedy({ reasons, text }: Blockage, t: Messages): string {
  const isOutage = reasons.every((reason) => reason === "outage");
  return `${text(t)}\n${isOutage ? t.outage.goesOnByItself : t.caps.writeAgain}`;
}

/** The blockage, and how this command gets past it. */
export const withRemedy = ({ reasons, text }: Blockage, resumeCommand: string, t: Messages): string =>
  [text(t), ...reasons.map((reason) => t.outage.remedies[reason](resumeCommand))].join("\n");
