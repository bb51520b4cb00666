// What a front needs to let a person talk to an agent.
import { disarm } from "../agent/marking.ts";
import { findAgent } from "../config/config.ts";
import { Refusal, type Text } from "../i18n/messages.ts";
import type { Tx } from "../store/store.ts";
import { bindingOf, saveBinding, unbind } from "./bindings.ts";
import type { Engine } from "./engine.ts";
import { unfinishedRuns } from "./runs.ts";
import { readScope, type ScopeSettings, saveScope } from "./scopes.ts";
import { openSends } from "./sends.ts";
import { findSession, mainKeyOf, readSession, type Session, topSession } from "./sessions.ts";
import type { Condition } from "./worker.ts";

const KEY = /^agent:([^:]+):(.+)$/i;
const MAX_KEY_CHARS = 500;

export interface Address {
  agent?: string | undefined;
  /** A whole key, or just the name that follows `agent:<id>:`. */
  sessionKey?: string | undefined;
}

/** Finds the session, or makes it if it is a top-level one. */
export async function openConversation(engine: Engine, { agent, sessionKey = "main" }: Address): Promise<Session> {
  const { config, store } = engine;
  const [, keyAgent, name = sessionKey] = KEY.exec(sessionKey.trim()) ?? [];
  const { id } = findAgent(config, (keyAgent ?? agent ?? config.defaultAgentId).toLowerCase());
  if (agent && agent.toLowerCase() !== id) throw new Refusal((t) => t.session.otherAgent(sessionKey, agent));
  const key = name.toLowerCase() === "main" ? mainKeyOf(id) : `agent:${id}:${name.normalize("NFC")}`;
  const isMadeByMuster = /^(subagent|planner|project):/.test(name);
  const isUsable =
    key.length <= MAX_KEY_CHARS &&
    !/[\p{Cc}\p{Cs}]/u.test(key) &&
    (!isMadeByMuster || (await findSession(store.db, key)));
  if (!isUsable) throw new Refusal((t) => t.session.unknown(sessionKey));
  return store.transact((tx) => reach(engine, tx, id, key));
}

/** Gives the session. If its scope lies idle, the flags of the command that last had it are forgotten. */
export async function reach({ worker }: Engine, tx: Tx, agentId: string, key: string): Promise<Session> {
  const session = await topSession(tx, agentId, key);
  const { id, owner } = await readScope(tx.db, session.scopeId);
  const isInUse = worker.owners.isAlive(owner) || (await unfinishedRuns(tx.db)).some(({ scopeId }) => scopeId === id);
  if (!isInUse && !session.settings.isClosed) await saveScope(tx, id, {});
  return session;
}

/**
 * Takes the session's scope with these settings, unless another process has it. Work that is left from an earlier
 * command keeps the settings that it began with, where these say nothing.
 */
export async function attend({ worker }: Engine, tx: Tx, { scopeId }: Session, given: ScopeSettings): Promise<boolean> {
  if (!(await worker.adopt(tx, scopeId))) return false;
  await saveScope(tx, scopeId, { ...(await readScope(tx.db, scopeId)).settings, ...given });
  return true;
}

export const threadOf = ({ key }: Pick<Session, "key">): string => `terminal:${key}`;

export async function requireWritable({ lifecycle }: Engine, tx: Tx, session: Session): Promise<void> {
  const obstacle = await lifecycle.obstacleTo(tx.db, session);
  if (obstacle) throw new Refusal((t) => t.session[obstacle](session.settings.label));
}

/** Puts a person's message into the session, or into the one that the chat is bound to. Gives the key of that one. */
export async function say(engine: Engine, tx: Tx, session: Session, text: string): Promise<string> {
  const binding = engine.config.session.threadBindings.enabled
    ? await bindingOf(tx.db, threadOf(session), tx.now)
    : undefined;
  const bound = binding && (await readSession(tx.db, binding.session_key));
  if (bound?.isArchived) await unbind(tx, threadOf(session));
  else if (binding) await saveBinding(tx, { ...binding, active_at: tx.now });
  const listener = bound && !bound.isArchived ? bound : await readSession(tx.db, session.key);
  await requireWritable(engine, tx, listener);
  await engine.lifecycle.post(tx, listener.key, { kind: "message", text: engine.config.secrets.mask(disarm(text)) });
  return listener.key;
}

/**
 * A condition that holds when all that was set off in a scope has settled, whichever process does the work. On the
 * way it takes each scope that has such work and no live owner, and adds it to `involved`.
 */
export function settled({ worker }: Engine, scopeId: string, involved = new Set([scopeId])): Condition {
  return async (tx, busy) => {
    const sends = await openSends(tx.db);
    for (const id of involved) {
      const isOurs = await worker.adopt(tx, id);
      for (const { from, to } of sends) if (from === id && isOurs) involved.add(to);
    }
    const ours = [...involved].filter((id) => id === scopeId || worker.owns(id));
    return !ours.some((id) => busy.has(id) || sends.some(({ from }) => from === id));
  };
}

/** Waits until all has settled or `giveUp` says so, and lets go of what it took. */
export function settle(
  engine: Engine,
  scopeId: string,
  involved = new Set([scopeId]),
  giveUp?: AbortSignal,
): Promise<void> {
  const { worker } = engine;
  const hasSettled = settled(engine, scopeId, involved);
  return worker.until(async (tx, busy) => {
    if (!(await hasSettled(tx, busy))) return giveUp?.aborted ?? false;
    for (const id of involved) await worker.release(tx, id);
    return true;
  });
}

/** Takes over the conversations that have work left and no live owner, if their agents can still be run. */
export async function adoptConversations(engine: Engine): Promise<{ sessions: Session[]; refusals: Text[] }> {
  const { store, worker, turns } = engine;
  const orphaned = new Set(
    (await unfinishedRuns(store.db)).filter(({ owner }) => !worker.owners.isAlive(owner)).map(({ scopeId }) => scopeId),
  );
  const [sessions, refusals] = [[] as Session[], [] as Text[]];
  for (const scopeId of orphaned) {
    const top = await store.db
      .selectFrom("sessions")
      .select("key")
      .where("scope_id", "=", scopeId)
      .where("depth", "=", 0)
      .executeTakeFirst();
    const session = top && (await readSession(store.db, top.key));
    if (!session || session.settings.isClosed) continue;
    try {
      await turns.check({ ...session, scope: (await readScope(store.db, scopeId)).settings });
      if (await store.transact((tx) => worker.adopt(tx, scopeId))) sessions.push(session);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusals.push(error.text);
    }
  }
  return { sessions, refusals };
}
