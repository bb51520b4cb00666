// All that a front can read of sessions.

import type { Deps } from "../../deps.ts";
import type { Messages } from "../../i18n/messages.ts";
import { UserError } from "../../i18n/messages.ts";
import type { Usage } from "../../models/usage.ts";
import { addUsage, NO_USAGE } from "../../models/usage.ts";
import type { ChannelAddress } from "../../outbox/addresses.ts";
import { addressKey } from "../../outbox/addresses.ts";
import type { Page } from "../../paging.ts";
import { mapYielding, pageOf } from "../../paging.ts";
import { blockageOf, withChatRemedy, withRemedy } from "../../runtime/blocking.ts";
import type { Db } from "../../store/store.ts";
import type { Outcome } from "../../tools/tool.ts";
import { keyOf, type SessionRef } from "../keys.ts";
import { bindingOf, threadOf } from "../store/bindings.ts";
import { readInbox } from "../store/inbox.ts";
import { lastRunOf, openRunOf, proxiedScopeOf, unfinishedRuns, unfinishedRunsIn } from "../store/runs.ts";
import type { Session } from "../store/sessions.ts";
import { childSessions, conversationIn, findSession, listSessionKeys, readSession } from "../store/sessions.ts";
import { readTranscript } from "../store/transcripts.ts";
import { lastCallId, usageOfScope } from "../store/usage.ts";
import type { SessionSummary } from "./summary.ts";
import { childSummaries, summarizeSession, summarizeSessions } from "./summary.ts";

export type Descendant = SessionSummary & { level: number; projectId: string | undefined };

export class SessionViews {
  constructor(private readonly deps: Deps<"config" | "store" | "turns">) {}

  /** By its whole key, or by the name that follows `agent:<id>:`. */
  async find(typed: string): Promise<Session> {
    const { config } = this.deps;
    const { db } = this.deps.store;
    const session =
      (await findSession(db, typed)) ?? (await findSession(db, keyOf(config(), { sessionKey: typed }).key));
    if (!session) throw new UserError((t) => t.session.unknown(typed), "missing");
    return session;
  }

  /** Those that are not archived, newest first. `conversations` keeps only those that a person talks to. */
  async list({ conversations = false, ...page }: Page & { conversations?: boolean } = {}): Promise<SessionSummary[]> {
    const { db } = this.deps.store;
    const all = await listSessionKeys(db, { topLevelOnly: conversations });
    const sessions = conversations ? all.filter((key) => !/^agent:[^:]+:(cron|planner)(:|$)/.test(key)) : all;
    const found = await mapYielding(pageOf(sessions, page), async (key) => {
      const session = await findSession(db, key);
      return session ? [await summarizeSession(db, session)] : [];
    });
    return found.flat();
  }

  /** Each descendant is followed by its own. */
  family(session: Session) {
    const below = async (db: Db, parentKey: string, level: number): Promise<Descendant[]> => {
      const found = [];
      for (const child of await childSummaries(db, parentKey)) {
        const run = await openRunOf(db, child.sessionKey);
        found.push(
          { ...child, level, projectId: run && proxiedScopeOf(run) },
          ...(await below(db, child.sessionKey, level + 1)),
        );
      }
      return found;
    };
    return this.deps.store.read(async (db) => ({
      ...(await summarizeSession(db, session)),
      children: await childSummaries(db, session.key),
      descendants: await below(db, session.key, 1),
    }));
  }

  async exists(ref: SessionRef): Promise<boolean> {
    return (await findSession(this.deps.store.db, keyOf(this.deps.config(), ref).key)) !== undefined;
  }

  /** Oldest first, the archived ones too. */
  children({ key }: Session): Promise<Session[]> {
    return childSessions(this.deps.store.db, key);
  }

  /** Why its work cannot go on, if it is blocked. */
  async blockageOf({ scopeId }: Session, t: Messages): Promise<string | undefined> {
    const blockage = await blockageOf(this.deps.store.db, this.deps.config(), scopeId);
    return blockage && withChatRemedy(blockage, t);
  }

  /** The transcript from a position on, with what is yet to go into it. */
  transcript(session: Session, from = 0) {
    return this.deps.store.read(async (db) => ({
      entries: await readTranscript(db, session.id, from),
      inbox: await readInbox(db, session.key),
      state: (await summarizeSession(db, session)).state,
      outcome: (await lastRunOf(db, session.key))?.outcome,
    }));
  }

  /** The answer that this process is receiving for a session. */
  draftOf(sessionKey: string): string {
    return this.deps.turns.drafts.get(sessionKey) ?? "";
  }

  /** The sessions of a scope that have an unfinished run. */
  atWorkIn(scopeId: string): Promise<SessionSummary[]> {
    return this.deps.store.read(async (db) => {
      const runs = await unfinishedRunsIn(db, scopeId);
      return summarizeSessions(db, await Promise.all(runs.map(({ sessionKey }) => readSession(db, sessionKey))));
    });
  }

  async lastOutcomeOf(sessionKey: string): Promise<Outcome | undefined> {
    return (await lastRunOf(this.deps.store.db, sessionKey))?.outcome;
  }

  async isBetweenTurns(sessionKey: string): Promise<boolean> {
    const run = await openRunOf(this.deps.store.db, sessionKey);
    return !run || (run.state === "waiting" && run.wait?.for === "inbox");
  }

  /** The session that gets what is said in this one's chat. */
  async listenerOf(session: Session): Promise<Session> {
    const { db } = this.deps.store;
    return readSession(db, (await bindingOf(db, threadOf(session)))?.session_key ?? session.key);
  }

  async isBound(address: ChannelAddress): Promise<boolean> {
    return (await bindingOf(this.deps.store.db, addressKey(address))) !== undefined;
  }

  /** Why a conversation in one of these scopes is blocked, with the command that gets past it. */
  async whyBlocked(scopeIds: Iterable<string>, t: Messages): Promise<string | undefined> {
    const { db } = this.deps.store;
    for (const id of scopeIds) {
      const blockage = (await conversationIn(db, id)) && (await blockageOf(db, this.deps.config(), id));
      if (blockage) return withRemedy(blockage, "muster resume", t);
    }
    return undefined;
  }

  /** Whether a conversation in these scopes has work that no other process will do once this one has gone. */
  async needsResume(scopeIds: ReadonlySet<string>): Promise<boolean> {
    const { db, owners } = this.deps.store;
    for (const { scopeId, owner } of await unfinishedRuns(db)) {
      if (!scopeIds.has(scopeId) || !(await conversationIn(db, scopeId))) continue;
      if (owner === owners.self || !(await owners.isAlive(owner))) return true;
    }
    return false;
  }

  /** Returns a function that gives what scopes have used since this call. */
  async meterUsage(): Promise<(scopeIds: Iterable<string>) => Promise<Usage>> {
    const { db } = this.deps.store;
    const before = await lastCallId(db);
    return async (scopeIds) =>
      (await Promise.all([...scopeIds].map((id) => usageOfScope(db, id, before)))).reduce(addUsage, NO_USAGE);
  }
}
