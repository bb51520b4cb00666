// A session is one conversation of an agent.
import { randomUUID } from "node:crypto";
import type { JSONSchema7 } from "@ai-sdk/provider";
import type { Selectable, Updateable } from "kysely";
import type { Config } from "../../config/config.ts";
import type { ModelChoice, Thinking, ToolRules } from "../../config/schema.ts";
import type { ChannelAddress } from "../../outbox/addresses.ts";
import type { AttemptSpec } from "../../projects/attempts/spec.ts";
import { decode, encode } from "../../store/json.ts";
import { inserter, only, prepared } from "../../store/prepared.ts";
import type { Tables } from "../../store/schema.ts";
import type { Db, Tx } from "../../store/store.ts";
import { saveScope } from "./scopes.ts";

interface SessionEnvironment {
  dir?: string;
  /** A file that Muster writes whenever it has filled `dir` or merged into it, which happens after a run has started. */
  filledStamp?: string;
  alsoReadable?: string;
  alsoWritable?: string[];
  env?: Record<string, string> | undefined;
  /** Globs of the files that may not be changed. */
  protect?: string[] | undefined;
  isReadOnly?: boolean | undefined;
}

export interface SessionSettings {
  label: string;
  /** What a person calls a chat. Agents know it by its label. */
  title?: string | undefined;
  /** A person's messages that a stop has dropped unread. They are kept until that person takes them back. */
  unsent?: string[] | undefined;
  /** The request or project that its proxy run stands for. */
  projectId?: string | undefined;
  /** A handle for commands. */
  taskName?: string | undefined;
  /** The agent that it is a sub-agent of, and what that ran on. */
  requesterId?: string | undefined;
  inherited?: { model: ModelChoice; thinking: Thinking | undefined };
  model?: string | undefined;
  thinking?: Thinking | undefined;
  timeoutMs?: number | undefined;
  /** How long it stays in the lists after a run. Without this it is never archived. */
  keepMs?: number | undefined;
  /** The agent whose role it plays. */
  roleId?: string | undefined;
  /** Tools that it has whatever the policy says. */
  extraTools?: string[];
  /** What its requester, and those above that, took from its tools. */
  toolRestrictions?: ToolRules[];
  /** Makes it a session that only fills in one tool's arguments, under a prompt of its own. With `mayLook`, it can read files first. */
  forcedTool?: {
    system: string;
    systemWithoutCommands?: string;
    tool: string;
    /** In place of the tool's own. */
    parameters?: JSONSchema7 | undefined;
    tries: number;
    mayLook?: boolean;
  };
  /** Where it and its children work, if not in the scope's directory, and what their commands find in the environment. */
  environment?: SessionEnvironment | undefined;
  /** The real paths of what was last attached in its conversation. Its sub-agents and its projects get them too. */
  attachments?: string[] | undefined;
  /** Those of them that the next piece of work is likely to be about. `at` is when the last came. */
  recentAttachments?: { files: string[]; at: number; werePassedOn?: true } | undefined;
  /** It does one piece of work for a project, and nobody else can write to it. */
  isClosed?: boolean | undefined;
  /** For an attempt at a task that has checks, a command or a worktree. */
  attempt?: AttemptSpec | undefined;
  chat?: Chat | undefined;
  /** Where the files sent in its chat go, from its directory. Its sub-agents have it too. */
  chatFolder?: string | undefined;
  /** A schedule has started it. Only its last answer goes to its chat, and the schedule sees to that. */
  isScheduled?: boolean | undefined;
}

export const keepMsIn = ({ agents }: Config): number =>
  Math.round(agents.defaults.subagents.archiveAfterMinutes * 60_000);

/** The channel that a top-level session talks in. */
export interface Chat {
  address: ChannelAddress;
  /** Where threads can be opened, if they can. */
  threadsAt?: string | undefined;
  /** For a thread, the session of the chat that it is in. */
  around?: string | undefined;
}

const sessionOf = (row: Omit<Selectable<Tables["sessions"]>, "position">) => ({
  key: row.key,
  id: row.id,
  scopeId: row.scope_id,
  agentId: row.agent_id,
  parentKey: row.parent_key,
  depth: row.depth,
  settings: decode(row.settings),
  awaits: row.awaits,
  contextFrom: row.context_from,
  isArchived: row.archive_at !== null && row.archive_at <= Date.now(),
  createdAt: row.created_at,
});

export type Session = ReturnType<typeof sessionOf>;

export type NewSession = Pick<Session, "scopeId" | "agentId" | "depth" | "settings"> & { parentKey?: string };

const insertSession = inserter("sessions");
const selectSession = prepared((db, { key }: { key: string }) =>
  db.selectFrom("sessions").selectAll().where("key", "=", key),
);
const changeSession = prepared((db, { key, ...change }: Updateable<Tables["sessions"]> & { key: string }) =>
  db.updateTable("sessions").set(change).where("key", "=", key),
);

/** The key is `prefix` and the session's id, unless a whole key is given. */
export async function createSession(tx: Tx, naming: { prefix: string } | { key: string }, fields: NewSession) {
  const { scopeId, agentId, depth, settings, parentKey = null } = fields;
  const id = randomUUID();
  const key = "key" in naming ? naming.key : `${naming.prefix}:${id}`;
  const row = {
    key,
    id,
    scope_id: scopeId,
    agent_id: agentId,
    parent_key: parentKey,
    depth,
    settings: encode(settings),
    created_at: tx.now,
    awaits: null,
    context_from: 0,
    archive_at: null,
  };
  await insertSession(tx.db, row);
  return sessionOf(row);
}

export const isConversation = ({ depth, settings }: Session): boolean => depth === 0 && !settings.isClosed;

export const mainKeyOf = (agentId: string): string => `agent:${agentId}:main`;

/** A top-level session, which is made with a scope of its own when it is first spoken to. */
export async function topSession(tx: Tx, agentId: string, key: string): Promise<Session> {
  const existing = await findSession(tx.db, key);
  if (existing) return existing;
  const scopeId = randomUUID();
  await saveScope(tx, scopeId, {});
  const label = key.split(":").slice(2).join(":");
  return createSession(tx, { key }, { scopeId, agentId, depth: 0, settings: { label } });
}

export async function findSession(db: Db, key: string): Promise<Session | undefined> {
  const [row] = await selectSession(db, { key });
  return row && sessionOf(row);
}

export async function readSession(db: Db, key: string): Promise<Session> {
  return sessionOf(only(await selectSession(db, { key })));
}

export async function amendSession(tx: Tx, session: Session, change: Partial<SessionSettings>): Promise<Session> {
  const settings = { ...session.settings, ...change };
  await updateSession(tx, session.key, { settings: encode(settings) });
  return { ...session, settings };
}

export async function updateSession(tx: Tx, key: string, change: Updateable<Tables["sessions"]>): Promise<void> {
  await changeSession(tx.db, { ...change, key });
}

/** Oldest first, the archived ones too. */
export async function childSessions(db: Db, parentKey: string): Promise<Session[]> {
  const children = db.selectFrom("sessions").selectAll().where("parent_key", "=", parentKey);
  return (await children.orderBy("position").execute()).map(sessionOf);
}

/** Each comes before its own children. */
export async function descendantsOf(db: Db, key: string): Promise<Session[]> {
  const found = await childSessions(db, key);
  for (const session of found) found.push(...(await childSessions(db, session.key)));
  return found;
}

/** The top-level session of a scope, unless the scope is a project's. */
export async function conversationIn(db: Db, scopeId: string): Promise<Session | undefined> {
  const tops = db.selectFrom("sessions").selectAll().where("scope_id", "=", scopeId).where("depth", "=", 0);
  return [await tops.limit(1).executeTakeFirst()].flatMap((row) => (row ? sessionOf(row) : [])).find(isConversation);
}

/** The sessions that are not archived, newest first. */
const listed = (db: Db) =>
  db
    .selectFrom("sessions")
    .where((row) => row.or([row("archive_at", "is", null), row("archive_at", ">", Date.now())]))
    .orderBy("position", "desc");

export const listSessions = async (db: Db): Promise<Session[]> =>
  (await listed(db).selectAll().execute()).map(sessionOf);

export async function listSessionKeys(db: Db, { topLevelOnly }: { topLevelOnly: boolean }): Promise<string[]> {
  const query = listed(db)
    .select("key")
    .$if(topLevelOnly, (all) => all.where("depth", "=", 0));
  return (await query.execute()).map(({ key }) => key);
}
