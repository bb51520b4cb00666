// A conversation's scope, for the supervisor. It has no phases, so `advance` only releases its lease once it is idle.
import type { Deps } from "../deps.ts";
import { messagesIn } from "../i18n/messages.ts";
import { post } from "../outbox/outbox.ts";
import { findScope, readScope } from "../sessions/store/scopes.ts";
import { conversationIn } from "../sessions/store/sessions.ts";
import { postToListeners } from "../sessions/views/replies.ts";
import type { Tx } from "../store/store.ts";
import { blockageOf, unblockRuns, withChatRemedy } from "./blocking.ts";
import type { ScopeWork } from "./supervisor.ts";

type WorkDeps = Deps<"config" | "store" | "agents" | "lease">;

export async function conversationWork(deps: WorkDeps, scopeId: string): Promise<ScopeWork | undefined> {
  const { config, store, agents, lease } = deps;
  const session = await conversationIn(store.db, scopeId);
  if (!session) return undefined;
  const release = async (tx: Tx) => {
    // In a cluster, another holder may have been first.
    const isFirst = Boolean((await findScope(tx.db, scopeId))?.owner);
    const blockage = (await lease.release(tx, scopeId)) && isFirst && (await blockageOf(tx.db, config(), scopeId));
    if (blockage) await postToListeners(tx, session, withChatRemedy(blockage, messagesIn(config().language)));
  };
  return {
    name: session.key,
    preflight: async () => agents.check({ ...session, scope: (await readScope(store.db, scopeId)).settings }),
    // Synced, since a command that waits for the reply prints it after this commit.
    advance: async (isBusy) => (isBusy ? undefined : store.transact(release, { lock: scopeId, synced: true })),
    unblock: (tx) => unblockRuns(tx, scopeId),
    reportPause: async (tx, text) =>
      session.settings.chat && post(tx, session.settings.chat.address, { text }, scopeId),
  };
}
