// The slash commands about the chat itself: where it is bound, its tools, and stopping or starting afresh.

import { randomUUID } from "node:crypto";
import { durationText } from "../../i18n/figures.ts";
import { UserError } from "../../i18n/messages.ts";
import { durationMs } from "../../input/fields.ts";
import type { Db } from "../../store/store.ts";
import { bind, bindingOf, saveBinding, threadOf, unbind } from "../store/bindings.ts";
import { openRunOf } from "../store/runs.ts";
import { readSession, type Session, updateSession } from "../store/sessions.ts";
import type { SpawnDeps } from "../tools/spawn.ts";
import { childSummaries } from "../views/summary.ts";
import { findChild, requireTopLevel, runSlash, type SlashCommand, type SlashCommands, summariesText } from "./slash.ts";
import { subagentsCommand } from "./subagents.ts";

/** A bare number is hours, and `off` is no limit. */
function limitMs(typed: string): number {
  const ms = durationMs(typed.replace(/^off$/i, "0").replace(/^[\d.]+$/, "$&h"));
  if (ms === undefined) throw new UserError((t) => t.slash.badDuration(typed));
  return ms;
}

/** A thread has no sub-agents of its own at first, and then those of the chat around it are meant. */
async function requesterKeyOf(db: Db, { key, settings }: Session): Promise<string> {
  return (await childSummaries(db, key)).length > 0 ? key : (settings.chat?.around ?? key);
}

export function chatCommands(deps: SpawnDeps): SlashCommands {
  const { config, store, agents, lifecycle } = deps;
  const boundTo = async (db: Db, caller: Session) => {
    const binding = await bindingOf(db, threadOf(caller));
    return binding && readSession(db, binding.session_key);
  };

  const limit =
    (column: "idle_ms" | "max_age_ms"): SlashCommand =>
    (text, { caller, t, commit }) =>
      commit(async (tx) => {
        const binding = await bindingOf(tx.db, threadOf(caller), tx.now);
        if (!binding) throw new UserError((t) => t.slash.notFocused);
        const ms = text ? limitMs(text) : binding[column];
        await saveBinding(tx, { ...binding, [column]: ms, active_at: tx.now });
        return t.slash.lapses[column](ms > 0 ? durationText(ms) : undefined);
      });

  return {
    subagents: subagentsCommand(deps),

    focus: (text, { caller, t, commit }) =>
      commit(async (tx) => {
        if (!config().session.threadBindings.enabled) throw new UserError((t) => t.slash.bindingsOff);
        const { key, isArchived, settings } = await findChild(tx.db, await requesterKeyOf(tx.db, caller), text);
        if (isArchived || settings.isClosed)
          throw new UserError((t) => t.session[isArchived ? "archived" : "closed"](settings.label));
        await bind(tx, config(), threadOf(caller), caller.settings.chat?.address, key);
        return t.slash.focused(settings.label);
      }),

    async unfocus(_, { caller, t, commit }) {
      await commit((tx) => unbind(tx, threadOf(caller)));
      return t.slash.focused(caller.key);
    },

    async agents(_, { caller, t }) {
      const bound = await boundTo(store.db, caller);
      const children = await childSummaries(store.db, await requesterKeyOf(store.db, caller));
      return `${summariesText(children, t)}\n${t.slash.focused(bound?.settings.label ?? caller.key)}`;
    },

    session: (text, context) =>
      runSlash({ idle: limit("idle_ms"), "max-age": limit("max_age_ms") }, "/session ", text, context),

    tools: async (_, { caller, t }) => (await agents.toolNamesOf(caller)).join(", ") || t.slash.noTools,

    stop: (_, { caller, t, commit }) =>
      commit(async (tx) => {
        const stopped = await lifecycle.stop(tx, caller);
        const bound = await boundTo(tx.db, caller);
        return t.slash.stopped(stopped + (bound ? await lifecycle.stop(tx, bound) : 0));
      }),

    // The children go on, and their announces arrive in the new transcript.
    new: (_, { caller, t, commit }) =>
      commit(async (tx) => {
        requireTopLevel(caller);
        const run = await openRunOf(tx.db, caller.key);
        await updateSession(tx, caller.key, { id: randomUUID(), context_from: 0 });
        if (run) await lifecycle.endRun(tx, run, lifecycle.killed, { isSilent: true });
        return t.slash.fresh;
      }),
  };
}
