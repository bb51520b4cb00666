// What a front needs to let a person talk to an agent.
import { randomUUID } from "node:crypto";
import { disarm } from "../agent/marking.ts";
import { type Config, findAgent } from "../config/config.ts";
import { type LocalizedText, UserError } from "../i18n/messages.ts";
import { unblockRuns } from "../runtime/blocking.ts";
import { resetTurnCount } from "../runtime/budget.ts";
import type { Condition } from "../runtime/executor.ts";
import type { Db, Tx } from "../store/store.ts";
import type { SessionDeps } from "./engine.ts";
import { bindingOf, saveBinding, threadOf, unbind } from "./store/bindings.ts";
import { unfinishedRuns } from "./store/runs.ts";
import { amendScope, type Caps, readScope, type ScopeSettings, saveScope } from "./store/scopes.ts";
import { openSends } from "./store/sends.ts";
import { findSession, mainKeyOf, readSession, type Session, topSession } from "./store/sessions.ts";

const KEY = /^agent:([^:]+):(.*)$/is;
const MAX_KEY_CHARS = 500;

export interface SessionRef {
  agent?: string | undefined;
  /** A whole key, or just the name that follows `agent:<id>:`. */
  sessionKey?: string | undefined;
}

export function keyOf(
  config: Config,
  { agent, sessionKey = "main" }: SessionRef,
): { id: string; name: string; key: string } {
  const typed = sessionKey.trim();
  const [, keyAgent, name = typed] = KEY.exec(typed) ?? [];
  const { id } = findAgent(config, (keyAgent ?? agent ?? config.defaultAgentId).toLowerCase());
  if (agent && agent.toLowerCase() !== id) throw new UserError((t) => t.session.otherAgent(sessionKey, agent));
  return { id, name, key: name.toLowerCase() === "main" ? mainKeyOf(id) : `agent:${id}:${name.normalize("NFC")}` };
}

/** Finds the session, or makes it if it is a top-level one. */
export async function openConversation(engine: SessionDeps, address: SessionRef): Promise<Session> {
  const { config, store } = engine;
  const { id, name, key } = keyOf(config, address);
  const isMadeByMuster = /^(subagent|planner|project):/.test(name);
  const isUsable =
    name !== "" &&
    key.length <= MAX_KEY_CHARS &&
    !/[\p{Cc}\p{Cs}]/u.test(key) &&
    (!isMadeByMuster || (await findSession(store.db, key)));
  if (!isUsable) throw new UserError((t) => t.session.unknown(address.sessionKey ?? key), "missing");
  const session = await store.transact((tx) => reach(engine, tx, id, key));
  if (session.settings.isClosed) throw new UserError((t) => t.session.closed(session.settings.label));
  return session;
}

/**
 * Gives the session. If its scope lies idle, the flags of the command that last had it are forgotten, and what comes
 * next has a budget of its own, unless it brings one along in `caps`.
 */
export async function reach(
  { worker }: SessionDeps,
  tx: Tx,
  agentId: string,
  key: string,
  caps: Caps = {},
): Promise<Session> {
  const session = await topSession(tx, agentId, key);
  const { id, owner } = await readScope(tx.db, session.scopeId);
  const isInUse =
    (await worker.owners.isAlive(owner)) || (await unfinishedRuns(tx.db)).some(({ scopeId }) => scopeId === id);
  if (!isInUse && !session.settings.isClosed) await saveScope(tx, id, { budgetId: randomUUID(), ...caps });
  return session;
}

/**
 * Takes the session's scope with these settings, unless another process has it. Work that is left from an earlier
 * command keeps the settings that it began with, where these say nothing.
 */
export async function attend(
  engine: SessionDeps,
  tx: Tx,
  { agentId, key }: Session,
  given: ScopeSettings,
): Promise<boolean> {
  const { scopeId } = await reach(engine, tx, agentId, key);
  if (!(await engine.worker.adopt(tx, scopeId))) {
    if (given.maxTokens || given.maxCostUsd) throw new UserError((t) => t.caps.otherOwner(key));
    return false;
  }
  await amendScope(tx, scopeId, given);
  return true;
}

export async function requireWritable({ lifecycle }: SessionDeps, tx: Tx, session: Session): Promise<void> {
  const obstacle = await lifecycle.whyNotWritable(tx.db, session);
  if (obstacle) throw new UserError((t) => t.session[obstacle](session.settings.label), "untimely");
}

/** Puts a person's message into the session, or into the one that the chat is bound to. Gives the key of that one. */
export async function say(engine: SessionDeps, tx: Tx, session: Session, text: string): Promise<string> {
  const binding = engine.config.session.threadBindings.enabled
    ? await bindingOf(tx.db, threadOf(session), tx.now)
    : undefined;
  const bound = binding && (await readSession(tx.db, binding.session_key));
  if (bound?.isArchived) await unbind(tx, threadOf(session));
  else if (binding) await saveBinding(tx, { ...binding, active_at: tx.now });
  const listener = bound && !bound.isArchived ? bound : await readSession(tx.db, session.key);
  await requireWritable(engine, tx, listener);
  if (listener.scopeId !== session.scopeId) await attend(engine, tx, listener, {});
  // A cap is for one message and what it sets off, so the next gives the work that it stopped a new budget.
  if (await unblockRuns(tx, listener.scopeId)) await amendScope(tx, listener.scopeId, { budgetId: randomUUID() });
  await resetTurnCount(tx, listener.scopeId);
  await engine.lifecycle.post(tx, listener.key, { kind: "message", text: engine.config.secrets.mask(disarm(text)) });
  return listener.key;
}

/**
 * A condition that holds when all that was set off in a scope has settled, whichever process does the work. On the way
 * it takes each scope that has such work and no live owner, and adds it to `seen`. When it holds, it has let them go.
 */
export function settled({ worker }: SessionDeps, scopeId: string, seen = new Set<string>()): Condition {
  let involved = new Set([scopeId]);
  return async (tx, loads) => {
    const sends = await openSends(tx.db);
    const hasWork = (id: string) =>
      loads.get(id) === "working" || sends.some(({ from, to }) => from === id && loads.get(to) !== "blocked");
    for (const id of involved) {
      seen.add(id);
      if (!hasWork(id) || !(await worker.join(tx, id))) continue;
      for (const { from, to } of sends) if (from === id) involved.add(to);
    }
    if ([...involved].some((id) => (id === scopeId || worker.owns(id)) && hasWork(id))) return false;
    for (const id of involved) await worker.release(tx, id);
    involved = new Set([scopeId]);
    return true;
  };
}

/** The top-level session of a scope, unless that is a project's. */
export async function conversationIn(db: Db, scopeId: string): Promise<Session | undefined> {
  const tops = db.selectFrom("sessions").select("key").where("scope_id", "=", scopeId).where("depth", "=", 0);
  const top = await tops.executeTakeFirst();
  const session = top && (await readSession(db, top.key));
  return session?.settings.isClosed ? undefined : session;
}

/** Takes over the conversations that have work left and no live owner, if their agents can still be run. */
export async function adoptConversations(
  engine: SessionDeps,
  caps: Caps,
): Promise<{ sessions: Session[]; refusals: LocalizedText[] }> {
  const { store, worker, turns } = engine;
  const unsettled = new Set([
    ...(await unfinishedRuns(store.db)).map(({ scopeId }) => scopeId),
    ...(await openSends(store.db)).map(({ from }) => from),
  ]);
  const sessions: Session[] = [];
  const refusals: LocalizedText[] = [];
  for (const scopeId of unsettled) {
    const { owner, settings } = await readScope(store.db, scopeId);
    if (await worker.isAnothers(owner)) continue;
    const session = await conversationIn(store.db, scopeId);
    if (!session) continue;
    try {
      await turns.check({ ...session, scope: { ...settings, ...caps } });
      await store.transact(async (tx) => {
        if (!(await worker.adoptOrJoin(tx, scopeId))) return;
        await amendScope(tx, scopeId, caps);
        await unblockRuns(tx, scopeId);
        sessions.push(session);
      });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      refusals.push(error.text);
    }
  }
  return { sessions, refusals };
}
