// The slash commands about the chat itself: where it is bound, its tools, and stopping or starting afresh.
import { randomUUID } from "node:crypto";
import { durationText } from "../i18n/figures.ts";
import { Refusal } from "../i18n/messages.ts";
import type { Tx } from "../store/store.ts";
import { bindingOf, saveBinding, unbind } from "./bindings.ts";
import { boardOf } from "./board.ts";
import { threadOf } from "./conversation.ts";
import type { Engine } from "./engine.ts";
import { deliver, readInbox, removeLetters } from "./inbox.ts";
import { openRunOf } from "./runs.ts";
import { readSession, type Session, updateSession } from "./sessions.ts";
import { boardText, findChild, runSlash, type SlashCommand, type SlashCommands } from "./slash.ts";
import { killChildren, subagentsCommand } from "./subagent-commands.ts";

const HOUR_MS = 3_600_000;
const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: HOUR_MS, d: 24 * HOUR_MS };

/** Such as `90m` or `1h30m`. A bare number is hours, and `off` is no limit. */
function durationMs(typed: string): number {
  const text = typed.toLowerCase().replace(/\s/g, "").replace(/^off$/, "0");
  if (!/^(\d{1,6}(\.\d+)?[smhd])+$|^\d{1,6}(\.\d+)?$/.test(text)) throw new Refusal((t) => t.slash.badDuration(typed));
  const parts = [...text.matchAll(/([\d.]+)([smhd]?)/g)];
  return Math.round(parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNITS[unit] ?? HOUR_MS), 0));
}

/** Ends the turn and the children. News that is already in the inbox is kept for the next turn, and starts none. */
export async function stopSession(engine: Engine, tx: Tx, { key, depth }: Session): Promise<number> {
  // A sub-agent's requester may be waiting for it, and has to hear.
  if (depth > 0) return Number(await engine.lifecycle.kill(tx, key));
  const news = (await readInbox(tx.db, key)).filter(({ kind }) => kind === "announce");
  const stopped =
    Number(await engine.lifecycle.kill(tx, key, { isUnheard: true })) +
    (await killChildren(engine, tx, key, { isUnheard: true }));
  await removeLetters(tx, await readInbox(tx.db, key));
  for (const letter of news) await deliver(tx, key, letter);
  return stopped;
}

export function chatCommands(engine: Engine): SlashCommands {
  const { config, store, turns, lifecycle } = engine;
  const { enabled, idleHours, maxAgeHours } = config.session.threadBindings;

  const limit =
    (column: "idle_ms" | "max_age_ms"): SlashCommand =>
    (text, { caller, t }) =>
      store.transact(async (tx) => {
        const binding = await bindingOf(tx.db, threadOf(caller), tx.now);
        if (!binding) throw new Refusal((t) => t.slash.notFocused);
        const ms = text ? durationMs(text) : binding[column];
        await saveBinding(tx, { ...binding, [column]: ms, active_at: tx.now });
        return t.slash.lapses[column](ms > 0 ? durationText(ms) : undefined);
      });

  return {
    subagents: subagentsCommand(engine),

    focus: (text, { caller, t }) =>
      store.transact(async (tx) => {
        if (!enabled) throw new Refusal((t) => t.slash.bindingsOff);
        const { key, isArchived, settings } = await findChild(tx.db, caller.key, text);
        if (isArchived || settings.isClosed)
          throw new Refusal((t) => t.session[isArchived ? "archived" : "closed"](settings.label));
        const limits = { idle_ms: Math.round(idleHours * HOUR_MS), max_age_ms: Math.round(maxAgeHours * HOUR_MS) };
        await saveBinding(tx, {
          thread: threadOf(caller),
          session_key: key,
          bound_at: tx.now,
          active_at: tx.now,
          ...limits,
        });
        return t.slash.focused(settings.label);
      }),

    async unfocus(_, { caller, t }) {
      await store.transact((tx) => unbind(tx, threadOf(caller)));
      return t.slash.focused(caller.key);
    },

    async agents(_, { caller, t }) {
      const binding = await bindingOf(store.db, threadOf(caller));
      const bound = binding && (await readSession(store.db, binding.session_key)).settings.label;
      return `${boardText(await boardOf(store.db, caller.key), t)}\n${t.slash.focused(bound ?? caller.key)}`;
    },

    session: (text, context) =>
      runSlash({ idle: limit("idle_ms"), "max-age": limit("max_age_ms") }, "/session ", text, context),

    tools: async (_, { caller, t }) => (await turns.toolNamesOf(caller)).join(", ") || t.slash.noTools,

    stop: async (_, { caller, t }) => t.slash.stopped(await store.transact((tx) => stopSession(engine, tx, caller))),

    // The children go on, and their announces arrive in the new transcript.
    new: (_, { caller, t }) =>
      store.transact(async (tx) => {
        if (caller.depth > 0) throw new Refusal((t) => t.slash.topLevelOnly);
        const run = await openRunOf(tx.db, caller.key);
        await updateSession(tx, caller.key, { id: randomUUID() });
        if (run) await lifecycle.finish(tx, run, lifecycle.killed, { isUnheard: true });
        return t.slash.fresh;
      }),
  };
}
