// A scope is the work that one process owns as a whole, such as a project and all its runs, with what those share.

import type { Thinking } from "../../config/schema.ts";
import type { Language } from "../../i18n/messages.ts";
import type { ChannelAddress } from "../../outbox/addresses.ts";
import type { DeliveryState } from "../../projects/delivery/state.ts";
import type { Isolation } from "../../projects/git/repository.ts";
import { decode, encode } from "../../store/json.ts";
import { only, prepared } from "../../store/prepared.ts";
import type { Db, Tx } from "../../store/store.ts";
import type { Caps } from "../setup/caps.ts";
import { type Grants, mergeGrants } from "../setup/grants.ts";

export interface ScopeSettings extends Caps, Grants {
  /** Without it, each agent works in its own workspace. */
  dir?: string | undefined;
  /** The files that the user has attached, relative to `dir`. */
  attachments?: string[] | undefined;
  model?: string | undefined;
  /** These two are for the top-level session alone. */
  chatModel?: string | undefined;
  chatThinking?: Thinking | undefined;
  /** The session that a project came from, and reports to. */
  origin?: string | undefined;
  /** The channel that it came from. */
  replyTo?: ChannelAddress | undefined;
  /** `origin` only asked to hear of it, so the agent there may not give it more work. */
  isOnlyWatched?: boolean | undefined;
  /** An MCP client has asked for the work, so one may answer its questions. */
  isFromMcp?: boolean | undefined;
  /** A person is there to answer the questions of a project's planner and tasks. */
  mayAsk?: boolean | undefined;
  /** What a person has said when a project's command wanted a host that no list allows. */
  hostAnswers?: { host: string; isAllowed: boolean }[] | undefined;
  mustSandbox?: boolean | undefined;
  /** `muster demo` made it. The commands of its scripted tasks are Muster's own, and run even where no sandbox works. */
  isScriptedDemo?: boolean | undefined;
  /** An agent had to work without `exec`, since no sandbox worked. */
  lackedSandbox?: boolean | undefined;
  /** What would have allowed all that the agents were refused. */
  refused?: Grants | undefined;
  /** The agents that wrote a project's plan. Its commands may do no more than each of these may. */
  submitterIds?: string[] | undefined;
  /** The planner has made its plan, or that of its last follow-up, and no person has edited it. */
  isPlanned?: boolean | undefined;
  /** The planner has to give all the work to one agent, and may form no team later. */
  isOneAgent?: boolean | undefined;
  language?: Language | undefined;
  isolation?: Isolation | undefined;
  delivery?: DeliveryState | undefined;
  pauses?: Pause[] | undefined;
  /** Pruning has begun to remove the scope, and nothing leads to it any more. */
  isPruned?: true;
  /** Slots of its own. Without them, its runs share `maxConcurrent` with the whole home. */
  concurrency?: number | undefined;
}

export interface Scope {
  id: string;
  owner: string | null;
  isPaused: boolean;
  settings: ScopeSettings;
}

/** Creates the scope, or replaces its settings. */
export async function saveScope(tx: Tx, id: string, settings: ScopeSettings): Promise<void> {
  const columns = { own_slots: settings.concurrency ?? null, settings: encode(settings) };
  await tx.db
    .insertInto("scopes")
    .values({ id, owner: null, paused: 0, ...columns })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(columns))
    .execute();
}

export async function amendScope(tx: Tx, id: string, change: ScopeSettings): Promise<void> {
  await saveScope(tx, id, { ...(await readScope(tx.db, id)).settings, ...change });
}

const MAX_REFUSED = 10;

export async function addRefused(tx: Tx, id: string, refused: Grants): Promise<void> {
  const { settings } = await readScope(tx.db, id);
  await saveScope(tx, id, { ...settings, refused: mergeGrants(settings.refused ?? {}, refused, MAX_REFUSED) });
}

const selectScope = prepared((db, { id }: { id: string }) => db.selectFrom("scopes").selectAll().where("id", "=", id));

async function scopesWithId(db: Db, id: string): Promise<Scope[]> {
  const rows = await selectScope(db, { id });
  return rows.map(({ owner, paused, settings }) => ({ id, owner, isPaused: paused === 1, settings: decode(settings) }));
}

export const readScope = async (db: Db, id: string): Promise<Scope> => only(await scopesWithId(db, id));

/** For an id that was learned earlier: once a scope is at rest, it can be deleted at any time. */
export const findScope = async (db: Db, id: string): Promise<Scope | undefined> => (await scopesWithId(db, id))[0];

export async function setOwner(tx: Tx, id: string, owner: string | null, { paused = false } = {}): Promise<void> {
  await tx.db
    .updateTable("scopes")
    .set({ owner, paused: paused ? 1 : 0 })
    .where("id", "=", id)
    .execute();
}

export async function ownedScopeIds(db: Db): Promise<string[]> {
  return (await db.selectFrom("scopes").select("id").where("owner", "is not", null).execute()).map(({ id }) => id);
}

/** A time in which one task stood still, or without `taskId` all of them. */
export interface Pause {
  from: number;
  to: number;
  taskId?: string | undefined;
}
