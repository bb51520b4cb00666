// A model call that belongs to some work but to none of its turns. It is under that work's caps, and in its usage.
import type { Deps } from "../deps.ts";
import { UserError } from "../i18n/messages.ts";
import type { Answer } from "../models/conversation.ts";
import type { Fault } from "../models/faults.ts";
import { type Meter, OverBudget } from "../models/meter.ts";
import { readScope } from "../sessions/store/scopes.ts";
import { type Payer, recordCall } from "../sessions/store/usage.ts";
import { capReached } from "./budget.ts";
import { TurnMeter } from "./meter.ts";

export interface SideCall {
  model: string;
  signal: AbortSignal;
  send(meter: Meter): Promise<Answer | Fault>;
}

/** Throws a `UserError`, with nothing sent, if a cap leaves no room for the call or cannot price it. */
export async function sideCall(deps: Deps<"config" | "store">, payer: Payer, { model, signal, send }: SideCall) {
  const [{ config, store }, { scopeId }] = [deps, payer];
  const { settings: scope } = await readScope(store.db, scopeId);
  const meter = new TurnMeter(deps, { run: payer, scope }, { signal });
  try {
    const reply = await send(meter);
    await store.transact(
      async (tx) => {
        if (reply.usage) await recordCall(tx, payer, model, reply.usage);
        await meter.writePending(tx);
      },
      { lock: scopeId },
    );
    return reply;
  } catch (error) {
    throw error instanceof OverBudget ? new UserError(await capReached(store.db, config(), scopeId)) : error;
  } finally {
    await meter.flush();
  }
}
