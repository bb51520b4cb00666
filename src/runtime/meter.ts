// Holds one turn's calls to its scope's caps.

import { setTimeout as sleep } from "node:timers/promises";
import type { Deps } from "../deps.ts";
import { UserError } from "../i18n/messages.ts";
import type { Meter, Quote, Reservation } from "../models/meter.ts";
import { OverBudget } from "../models/meter.ts";
import type { Usage } from "../models/usage.ts";
import type { Caps } from "../sessions/setup/caps.ts";
import { capsOf, needsPrices } from "../sessions/setup/caps.ts";
import { readScope, type ScopeSettings } from "../sessions/store/scopes.ts";
import { KeyedMutex } from "../store/keyed-mutex.ts";
import { livingAmong } from "../store/owners.ts";
import type { Db, Tx } from "../store/store.ts";
import type { Amount } from "./budget.ts";
import { addToBudget, amountOf, budgetIdOf, chargedTo, fittingLimit, isUsedUp } from "./budget.ts";
import type { Deadline } from "./deadline.ts";

const POLL_MS = 20;
/** By budget. Calls that wait for room get it in the order in which they came. */
const waiting = new KeyedMutex();

export class TurnMeter implements Meter {
  /** The budget's total, as of this turn's last charge. */
  spent: Amount | undefined;
  /** A call that was not reserved is charged with the next write, which saves it a commit. */
  private pending: (Amount & { id: string }) | undefined;
  private isFirstCall = true;

  /** `spentBefore` is the budget's total as of the claim, if that is known. */
  constructor(
    private readonly deps: Deps<"config" | "store">,
    private readonly claimed: { run: { scopeId: string }; scope: ScopeSettings },
    private readonly turn: { signal: AbortSignal; deadline?: Deadline; spentBefore?: Amount | undefined },
  ) {}

  /** The first call uses the caps that were read with the claim. Each later one reads them again, so that a change holds at once. */
  async reserve(quote: Quote): Promise<Reservation> {
    const { config, store } = this.deps;
    const { isFirstCall, claimed, turn } = this;
    this.isFirstCall = false;
    await this.flush();
    const caps = isFirstCall ? capsOf(config(), claimed.scope) : await this.capsIn(store.db);
    const { budgetId: id = claimed.run.scopeId } = caps;
    const reserve = () => this.waitToReserve(id, quote);
    if (caps.maxTokens || caps.maxCostUsd) return turn.deadline?.stoppedWhile(reserve) ?? reserve();
    const known = isFirstCall ? turn.spentBefore : undefined;
    if (!quote.isFree && isUsedUp(known ?? (await chargedTo(store.db, id)), caps)) throw new OverBudget("cap");
    const settle = async (usage: Usage) => {
      this.pending = { id, ...amountOf(usage) };
    };
    return { outputLimit: quote.outputLimit, settle };
  }

  async check(): Promise<void> {
    const { db } = this.deps.store;
    const caps = await this.capsIn(db);
    if (isUsedUp(await chargedTo(db, caps.budgetId ?? this.claimed.run.scopeId), caps)) throw new OverBudget("cap");
  }

  async charge(usage: Usage): Promise<void> {
    const charge = async ({ db }: Tx) =>
      addToBudget(db, { id: await budgetIdOf(db, this.claimed.run.scopeId), ...amountOf(usage) });
    await this.deps.store.transact(charge, { lock: false });
  }

  async writePending(tx: Tx): Promise<void> {
    const { pending } = this;
    if (!pending) return;
    this.pending = undefined;
    tx.onRollback(() => {
      this.pending = pending;
    });
    [this.spent] = await addToBudget(tx.db, pending);
  }

  async flush(): Promise<void> {
    if (this.pending) await this.deps.store.transact((tx) => this.writePending(tx), { lock: false });
  }

  private async capsIn(db: Db): Promise<Caps> {
    return capsOf(this.deps.config(), (await readScope(db, this.claimed.run.scopeId)).settings);
  }

  private async waitToReserve(budgetId: string, quote: Quote): Promise<Reservation> {
    const { signal } = this.turn;
    const unlock = await waiting.lock(budgetId, signal);
    try {
      for (; ; await sleep(POLL_MS, undefined, { signal })) {
        const reservation = await this.deps.store.transact((tx) => this.tryReserve(tx, quote), { lock: budgetId });
        if (reservation) return reservation;
      }
    } finally {
      unlock();
    }
  }

  /** Returns `undefined` if the call must wait for other reservations to be released. */
  private async tryReserve(tx: Tx, quote: Quote): Promise<Reservation | undefined> {
    const { store } = this.deps;
    const caps = await this.capsIn(tx.db);
    if (needsPrices(caps, this.claimed.scope) && quote.worstCase(1).costUsd === null)
      throw new UserError((t) => t.caps.noPrice(quote.model));
    const { budgetId = this.claimed.run.scopeId } = caps;
    tx.requireScope(budgetId);
    const charged = await chargedTo(tx.db, budgetId);
    const outputLimit = fittingLimit(quote, charged, caps);
    if (outputLimit !== quote.outputLimit) {
      const holders = tx.db.selectFrom("reservations").select("owner").distinct().where("budget_id", "=", budgetId);
      const names = (await holders.execute()).map(({ owner }) => owner);
      if ((await livingAmong(store.owners, names)).size > 0) return undefined;
    }
    if (outputLimit === undefined) throw new OverBudget("cap");

    const reserved = amountOf(quote.worstCase(outputLimit));
    await addToBudget(tx.db, { id: budgetId, ...reserved });
    const { id } = await tx.db
      .insertInto("reservations")
      .values({ budget_id: budgetId, owner: store.owners.self })
      .returning("id")
      .executeTakeFirstOrThrow();
    const settle: Reservation["settle"] = (usage, isGuess) =>
      store.transact(
        async (tx) => {
          const billed = isGuess ? reserved : amountOf(usage);
          await addToBudget(tx.db, {
            id: budgetId,
            tokens: billed.tokens - reserved.tokens,
            costUsd: billed.costUsd - reserved.costUsd,
            unpricedTokens: billed.unpricedTokens - reserved.unpricedTokens,
            turns: 0,
          });
          await tx.db.deleteFrom("reservations").where("id", "=", id).execute();
        },
        { lock: budgetId },
      );
    return { outputLimit, settle };
  }
}
