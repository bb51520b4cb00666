// How a person names a session, and the top-level session that a name leads to.

import { randomUUID } from "node:crypto";
import type { Config } from "../config/config.ts";
import { findAgent } from "../config/config.ts";
import { UserError } from "../i18n/messages.ts";
import type { Store, Tx } from "../store/store.ts";
import type { Caps } from "./setup/caps.ts";
import { unfinishedRunsIn } from "./store/runs.ts";
import { readScope, saveScope } from "./store/scopes.ts";
import { mainKeyOf, topSession } from "./store/sessions.ts";

const KEY = /^agent:([^:]+):(.*)$/is;

export interface SessionRef {
  agent?: string | undefined;
  /** A whole key, or just the name that follows `agent:<id>:`. */
  sessionKey?: string | undefined;
}

export function keyOf(config: Config, { agent, sessionKey = "main" }: SessionRef) {
  const typed = sessionKey.trim();
  const [, keyAgent, name = typed] = KEY.exec(typed) ?? [];
  const { id } = findAgent(config, (keyAgent ?? agent ?? config.defaultAgentId).toLowerCase());
  if (agent && agent.toLowerCase() !== id) throw new UserError((t) => t.session.otherAgent(sessionKey, agent));
  return { id, name, key: name.toLowerCase() === "main" ? mainKeyOf(id) : `agent:${id}:${name.normalize("NFC")}` };
}

/**
 * Returns the session, and creates it if it is new. If its scope is idle, the flags of the last command are forgotten,
 * and the next work gets a budget of its own unless `caps` brings one along.
 */
export async function ensureTopSession(store: Store, tx: Tx, agentId: string, key: string, caps: Caps = {}) {
  const session = await topSession(tx, agentId, key);
  const { id, owner } = await readScope(tx.db, session.scopeId);
  const isInUse = (await store.owners.isAlive(owner)) || (await unfinishedRunsIn(tx.db, id)).length > 0;
  if (!isInUse && !session.settings.isClosed) await saveScope(tx, id, { budgetId: randomUUID(), ...caps });
  return session;
}
