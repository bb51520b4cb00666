// A session is one conversation of an agent. All that is said to it arrives as a row in its inbox.
import { randomUUID } from "node:crypto";
import type { Generated } from "kysely";
import { decode, encode, type Json } from "../store/json.ts";
import type { Db, Tx } from "../store/store.ts";

export interface SessionSettings {
  label: string;
  /** The agent that it is a sub-agent of. */
  requesterId?: string | undefined;
  model?: string | undefined;
  /** The agent whose role it plays. */
  roleId?: string | undefined;
  /** Tools that it has whatever the policy says. */
  extraTools?: string[];
  /** Makes it a session that only fills in one tool's arguments, under a prompt of its own. */
  form?: { system: string; tool: string; tries: number };
}

export interface Session {
  key: string;
  id: string;
  scopeId: string;
  agentId: string;
  depth: number;
  settings: SessionSettings;
}

interface InboxMessage {
  text: string;
}

declare module "../store/store.ts" {
  interface Tables {
    sessions: {
      key: string;
      id: string;
      scope_id: string;
      agent_id: string;
      depth: number;
      settings: Json<SessionSettings>;
      created_at: number;
    };
    inbox: { id: Generated<number>; session_key: string; message: Json<InboxMessage> };
  }
}

/** `kind` is the middle of its key, as in `agent:coder:subagent:<id>`. */
export async function createSession(tx: Tx, kind: string, fields: Omit<Session, "key" | "id">): Promise<Session> {
  const { scopeId, agentId, depth, settings } = fields;
  const id = randomUUID();
  const key = `agent:${agentId}:${kind}:${id}`;
  await tx.db
    .insertInto("sessions")
    .values({ key, id, scope_id: scopeId, agent_id: agentId, depth, settings: encode(settings), created_at: tx.now })
    .execute();
  return { key, id, ...fields };
}

export async function readSession(db: Db, key: string): Promise<Session> {
  const row = await db.selectFrom("sessions").selectAll().where("key", "=", key).executeTakeFirstOrThrow();
  return {
    key,
    id: row.id,
    scopeId: row.scope_id,
    agentId: row.agent_id,
    depth: row.depth,
    settings: decode(row.settings),
  };
}

export async function deliver(tx: Tx, sessionKey: string, message: InboxMessage): Promise<void> {
  await tx.db
    .insertInto("inbox")
    .values({ session_key: sessionKey, message: encode(message) })
    .execute();
}

/** Empties the inbox, and gives its messages in the order in which they came. */
export async function takeInbox(tx: Tx, sessionKey: string): Promise<InboxMessage[]> {
  const rows = await tx.db.deleteFrom("inbox").where("session_key", "=", sessionKey).returningAll().execute();
  return rows.sort((a, b) => a.id - b.id).map(({ message }) => decode(message));
}
