// All that a front can do to a conversation. A method that takes `tx` commits with the front's own rows.

import { randomUUID } from "node:crypto";
import path from "node:path";
import { asData, asNote, escapeTags } from "../agent/marking.ts";
import { prompt } from "../assets.ts";
import { findAgent } from "../config/config.ts";
import { workspaceDir } from "../config/workspace.ts";
import type { Deps } from "../deps.ts";
import { closeRounds } from "../history/rounds.ts";
import type { LocalizedText } from "../i18n/messages.ts";
import { messagesIn, UserError } from "../i18n/messages.ts";
import type { ChannelAddress } from "../outbox/addresses.ts";
import { addressKey } from "../outbox/addresses.ts";
import { blockageOf, unblockRuns } from "../runtime/blocking.ts";
import { resetTurnCount } from "../runtime/budget.ts";
import type { WaitOptions } from "../runtime/supervisor.ts";
import { Workload } from "../runtime/workload.ts";
import { contained } from "../store/faults.ts";
import type { Change, Tx } from "../store/store.ts";
import { realPath } from "../tools/access.ts";
import { chatFolderOf } from "../tools/chat-folders.ts";
import type { Outcome } from "../tools/tool.ts";
import { requireTopLevel } from "./commands/slash.ts";
import { attach, checkAttachments } from "./inputs/attachments.ts";
import { stillRecent } from "./inputs/recent.ts";
import { attachedText } from "./inputs/situation.ts";
import type { SessionRef } from "./keys.ts";
import { ensureTopSession, keyOf } from "./keys.ts";
import type { SessionSetup } from "./setup/agent-setup.ts";
import type { Caps } from "./setup/caps.ts";
import { bindingOf, moveBinding, saveBinding, threadOf, unbind } from "./store/bindings.ts";
import { lastRunOf } from "./store/runs.ts";
import type { ScopeSettings } from "./store/scopes.ts";
import { amendScope, readScope, saveScope } from "./store/scopes.ts";
import type { Chat, Session } from "./store/sessions.ts";
import {
  amendSession,
  conversationIn,
  createSession,
  findSession,
  keepMsIn,
  readSession,
  updateSession,
} from "./store/sessions.ts";
import { callerOf } from "./tools/define.ts";
import type { SpawnDeps, SpawnInput } from "./tools/spawn.ts";
import { labelFrom, prepareSpawn } from "./tools/spawn.ts";
import { steerOf } from "./turn/inbox-messages.ts";
import { spoken } from "./views/replies.ts";

const MAX_KEY_CHARS = 500;
const MAX_REMEMBERED_ATTACHMENTS = 20;

interface MessageExtras {
  settings?: ScopeSettings | undefined;
  /** Paths on this machine. */
  attach?: string[] | undefined;
  /** The message that it replies to, which anyone may have written. */
  quoted?: string | undefined;
  /** Why parts of it have not arrived. */
  missing?: string[] | undefined;
}

export class SessionService {
  constructor(private readonly deps: SpawnDeps & Deps<"lease" | "supervisor">) {}

  /** Finds the session, or creates it if it is a top-level one. */
  async open(ref: SessionRef): Promise<Session> {
    const { config, store } = this.deps;
    const { id, name, key } = keyOf(config(), ref);
    const isMadeByMuster = /^(subagent|planner|project):/.test(name);
    const isUsable =
      name !== "" &&
      key.length <= MAX_KEY_CHARS &&
      !/[\p{Cc}\p{Cs}]/u.test(key) &&
      (!isMadeByMuster || (await findSession(store.db, key)));
    if (!isUsable) throw new UserError((t) => t.session.unknown(ref.sessionKey ?? key), "missing");
    const session = await store.transact((tx) => ensureTopSession(store, tx, id, key));
    if (session.settings.isClosed) throw new UserError((t) => t.session.closed(session.settings.label));
    return session;
  }

  async openOnChannel(tx: Tx, { agentId, key }: Pick<Session, "agentId" | "key">, chat: Chat): Promise<Session> {
    const session = await ensureTopSession(this.deps.store, tx, agentId, key);
    const recentAttachments = stillRecent(session.settings.recentAttachments, tx.now);
    return amendSession(tx, session, { chat, chatFolder: chatFolderOf(key), recentAttachments });
  }

  /** Refuses if the session could not take a turn with these settings. Returns warnings. */
  preflight(session: Omit<SessionSetup, "scope">, scope: ScopeSettings): Promise<LocalizedText[]> {
    return this.deps.agents.check({ ...session, scope });
  }

  /**
   * Takes the session's scope with these settings, and returns false if another process has it. Work that is left from
   * an earlier command keeps the settings that it began with, where these say nothing.
   */
  async acquire(tx: Tx, { agentId, key }: Session, settings: ScopeSettings = {}): Promise<boolean> {
    const { scopeId } = await ensureTopSession(this.deps.store, tx, agentId, key);
    const isOurs = await this.deps.lease.acquire(tx, scopeId);
    if (isOurs) await amendScope(tx, scopeId, settings);
    else if (settings.maxTokens || settings.maxCostUsd) throw new UserError((t) => t.caps.otherOwner(key));
    return isOurs;
  }

  /** Posts a person's message to the session, or to the one that its chat is bound to, and returns that one's key. */
  async send(tx: Tx, session: Session, text: string, extras: MessageExtras = {}) {
    const { settings, attach: attachments = [], quoted, missing = [] } = extras;
    const { lifecycle } = this.deps;
    const { secrets, session: rules } = this.deps.config();
    const isOurs = await this.acquire(tx, session, settings);
    const binding = rules.threadBindings.enabled ? await bindingOf(tx.db, threadOf(session), tx.now) : undefined;
    const bound = binding && (await readSession(tx.db, binding.session_key));
    if (bound?.isArchived) await unbind(tx, threadOf(session));
    else if (binding) await saveBinding(tx, { ...binding, active_at: tx.now });
    const listener = bound && !bound.isArchived ? bound : await readSession(tx.db, session.key);
    await lifecycle.requireWritable(tx.db, listener);
    if (listener.scopeId !== session.scopeId) await this.acquire(tx, listener);
    // A cap is for one message and what it sets off, so the next gives the work that it stopped a new budget.
    if (await unblockRuns(tx, listener.scopeId)) await amendScope(tx, listener.scopeId, { budgetId: randomUUID() });
    await resetTurnCount(tx, listener.scopeId);
    await closeRounds(tx, listener.scopeId);
    const sections = [
      escapeTags(text),
      attachments.length > 0 && (await this.attach(tx, listener, attachments)),
      missing.length > 0 && `${asNote(prompt("session/not-received"))}\n${asData(missing.join("\n"))}`,
      quoted && `${asNote(prompt("session/quoted"))}\n${asData(quoted)}`,
    ];
    const message = secrets.mask(sections.filter(Boolean).join("\n\n"));
    await lifecycle.post(tx, listener.key, { kind: "message", text: message });
    return { sessionKey: listener.key, isOurs };
  }

  /** Copies the files to the session's directory. Returns the note that tells its model. */
  async attach(tx: Tx, session: Session, files: string[]): Promise<string> {
    const { scopeId, agentId, settings } = session;
    const config = this.deps.config();
    const dir = (await readScope(tx.db, scopeId)).settings.dir ?? workspaceDir(config, findAgent(config, agentId));
    checkAttachments(files);
    const names = attach(dir, files, [], settings.chatFolder);
    const added = names.map((name) => realPath(path.join(dir, name)));
    const lastOf = (earlier: string[] = []) =>
      [...earlier.filter((file) => !added.includes(file)), ...added].slice(
        -Math.max(MAX_REMEMBERED_ATTACHMENTS, added.length),
      );
    await amendSession(tx, session, {
      attachments: lastOf(settings.attachments),
      recentAttachments: { files: lastOf(stillRecent(settings.recentAttachments, tx.now)?.files), at: tx.now },
    });
    return asNote(attachedText(names));
  }

  async steer(tx: Tx, session: Session, text: string): Promise<void> {
    const { config, lifecycle } = this.deps;
    await lifecycle.requireWritable(tx.db, session);
    await this.acquire(tx, session);
    await lifecycle.post(tx, session.key, steerOf(config().secrets.mask(escapeTags(text))));
  }

  async prepareSpawn(session: Session, input: SpawnInput): Promise<Change<{ runId: string; childSessionKey: string }>> {
    requireTopLevel(session);
    const task = this.deps.config().secrets.mask(input.task);
    const prepared = await prepareSpawn(this.deps, await callerOf(this.deps.store, session.key), { ...input, task });
    return async (tx) => {
      await this.acquire(tx, session);
      const { status, error, runId, childSessionKey } = typeof prepared === "function" ? await prepared(tx) : prepared;
      if (status !== "accepted")
        throw new UserError(() => String(error), status === "forbidden" ? "untimely" : "invalid");
      return { runId: String(runId), childSessionKey: String(childSessionKey) };
    };
  }

  async rename(tx: Tx, { key }: Session, title: string): Promise<void> {
    const masked = this.deps.config().secrets.mask(title);
    await amendSession(tx, await readSession(tx.db, key), { title: labelFrom(masked) });
  }

  /** Forgets the first `count` of the messages that a stop has dropped. Another stop may have added more since. */
  async forgetUnsent(tx: Tx, { key }: Session, count: number): Promise<void> {
    const session = await readSession(tx.db, key);
    await amendSession(tx, session, { unsent: session.settings.unsent?.slice(count) });
  }

  stop(tx: Tx, session: Session): Promise<number> {
    return this.deps.lifecycle.stop(tx, session);
  }

  /** Starts a conversation in a scope of its own, for one run of a scheduled job. Returns its key. */
  async startScheduled(tx: Tx, setup: SessionSetup, keyPrefix: string, text: string): Promise<string> {
    await saveScope(tx, setup.scopeId, setup.scope);
    const { key } = await createSession(tx, { prefix: keyPrefix }, setup);
    await this.deps.lease.acquire(tx, setup.scopeId);
    await this.deps.lifecycle.post(tx, key, { kind: "message", text });
    return key;
  }

  /** Archives a scheduled conversation and returns its answer, or `undefined` while there is more to come. */
  async endScheduled(tx: Tx, sessionKey: string): Promise<Outcome | undefined> {
    const { lifecycle } = this.deps;
    const config = this.deps.config();
    const session = await readSession(tx.db, sessionKey);
    if ((await Workload.read(tx.db)).isBusy(session.scopeId)) return undefined;
    const blockage = await blockageOf(tx.db, config, session.scopeId);
    if (blockage) await lifecycle.stop(tx, session);
    await updateSession(tx, sessionKey, { archive_at: tx.now + keepMsIn(config) });
    if (blockage) return { status: "error", error: blockage.text(messagesIn(config.language)) };
    const { outcome = lifecycle.killed } = (await lastRunOf(tx.db, sessionKey)) ?? {};
    return outcome.status === "success" ? { ...outcome, result: spoken(outcome.result) } : outcome;
  }

  /** Moves a binding to the thread that its channel has opened. With no thread, it is dropped. */
  rebind(tx: Tx, from: ChannelAddress, thread?: ChannelAddress): Promise<void> {
    return thread ? moveBinding(tx, from, thread) : unbind(tx, addressKey(from));
  }

  /** Takes over the conversations that have work left and no live owner, if their agents can still be run. */
  async resumeAll(caps: Caps): Promise<{ sessions: Session[]; refusals: UserError[] }> {
    const { store, lease } = this.deps;
    const [sessions, refusals]: [Session[], UserError[]] = [[], []];
    for (const scopeId of (await Workload.read(store.db)).scopeIds) {
      const [scope, session] = [await readScope(store.db, scopeId), await conversationIn(store.db, scopeId)];
      if (!session || !(await lease.isAvailable(scope))) continue;
      const resume = async (tx: Tx) => {
        await lease.acquire(tx, scopeId);
        if (!lease.held.has(scopeId)) return [];
        await amendScope(tx, scopeId, caps);
        await unblockRuns(tx, scopeId);
        return [session];
      };
      await this.preflight(session, { ...scope.settings, ...caps }).then(
        async () => sessions.push(...(await store.transactSynced(resume))),
        (error) => refusals.push(contained(error)),
      );
    }
    return { sessions, refusals };
  }

  /** Settles when all that was set off in the conversation has come to rest, or as `options` say. */
  wait({ scopeId }: Session, options?: WaitOptions): Promise<void> {
    return this.deps.supervisor.waitFor(scopeId, options);
  }
}

export type { Activity } from "./store/runs.ts";
export type { ScopeSettings } from "./store/scopes.ts";
export type { Chat, Session } from "./store/sessions.ts";
