// The session tools that only look.
import * as z from "zod";
import { prompt } from "../../assets.ts";
import { findAgent } from "../../config/config.ts";
import { maySpawn } from "../../config/team.ts";
import type { Deps } from "../../deps.ts";
import { headAndTail } from "../../tools/long-text.ts";
import type { Tool } from "../../tools/tool.ts";
import { resolveAgent } from "../setup/agent-setup.ts";
import { descendantsOf, findSession, listSessions, type Session } from "../store/sessions.ts";
import { readEntries } from "../store/transcripts.ts";
import { usageOfSession } from "../store/usage.ts";
import { childSummaries, dialogueOf, summarizeSession, summarizeSessions } from "../views/summary.ts";
import { type Answer, type Caller, defineSessionTool, forbidden, mistaken } from "./define.ts";
import { isOfOtherChat, locate, mayReach, type Target } from "./send.ts";

const MAX_LISTED = 50;
/** With these, an answer stays under the size at which a tool's result is cut, and so stays JSON. */
const MAX_MESSAGE_CHARS = 4000;
const MAX_HISTORY_CHARS = 24_000;

const limit = z.int().min(1).optional();

/** A session sees its own descendants. A top-level one also sees its agent's sessions, and those of agents that it may reach. */
async function visibleTo(
  { config, store }: Deps<"config" | "store">,
  caller: Caller,
): Promise<(other: Target) => boolean> {
  const descendants = new Set((await descendantsOf(store.db, caller.key)).map(({ key }) => key));
  return (other) =>
    descendants.has(other.key) ||
    (caller.depth === 0 && mayReach(config(), caller.agentId, other.agentId) && !isOfOtherChat(caller, other));
}

async function lookAt(
  deps: Deps<"config" | "store">,
  caller: Caller,
  typedKey: string,
  look: (session: Session | undefined) => Promise<Answer>,
): Promise<Answer> {
  const target = await locate(deps, caller, typedKey);
  if (!target) return mistaken(prompt("session/unknown", { name: typedKey }));
  if ((await visibleTo(deps, caller))(target)) return look(await findSession(deps.store.db, target.key));
  if (isOfOtherChat(caller, target)) return forbidden(prompt("session/other-chat"));
  return forbidden(
    caller.depth > 0
      ? prompt("session/only-descendants")
      : prompt("session/agent-to-agent", { from: caller.agentId, to: target.agentId }),
  );
}

export function inspectionTools(deps: Deps<"config" | "store">): Tool[] {
  const { config, store } = deps;
  return [
    defineSessionTool(store, {
      name: "subagents",
      description: "Show your sub-agents and how each stands. To wait for them, use sessions_yield instead.",
      input: z.object({}),
      forOrchestrators: true,
      validate: ({ action = "list" }) => (action === "list" ? undefined : prompt("session/board-read-only")),
      run: async (_, { key }) => ({
        status: "ok",
        subagents: (await childSummaries(store.db, key)).slice(-MAX_LISTED),
      }),
    }),
    defineSessionTool(store, {
      name: "sessions_list",
      description: "List the sessions that you may read, newest first.",
      input: z.object({ limit }),
      forOrchestrators: true,
      async run({ limit = MAX_LISTED }, caller) {
        const visible = (await listSessions(store.db)).filter(await visibleTo(deps, caller));
        return {
          status: "ok",
          total: visible.length,
          sessions: await summarizeSessions(store.db, visible.slice(0, Math.min(limit, MAX_LISTED))),
        };
      },
    }),
    defineSessionTool(store, {
      name: "sessions_history",
      description: "Read the last messages of a session.",
      input: z.object({ sessionKey: z.string(), limit, includeTools: z.boolean().optional() }),
      forOrchestrators: true,
      run: ({ sessionKey, limit = 20, includeTools = false }, caller) =>
        lookAt(deps, caller, sessionKey, async (session) => {
          const all = dialogueOf(session ? await readEntries(store.db, session.id) : [], includeTools);
          const messages = all
            .slice(-Math.min(limit, 200))
            .map(({ role, text }) => ({ role, text: headAndTail(config().secrets.mask(text), MAX_MESSAGE_CHARS) }));
          while (JSON.stringify(messages).length > MAX_HISTORY_CHARS) messages.shift();
          return { status: "ok", total: all.length, messages };
        }),
    }),
    defineSessionTool(store, {
      name: "session_status",
      description: "Show the date and time, and a session's state, model and usage. By default your own.",
      input: z.object({ sessionKey: z.string().optional() }),
      run: ({ sessionKey }, caller) =>
        lookAt(deps, caller, sessionKey ?? caller.key, async (session) => ({
          status: "ok",
          now: new Date().toString(),
          ...(session && {
            ...(await summarizeSession(store.db, session)),
            model: resolveAgent(config(), { ...session, scope: session.scopeId === caller.scopeId ? caller.scope : {} })
              .shownModel,
            usage: await usageOfSession(store.db, session),
          }),
        })),
    }),
    defineSessionTool(store, {
      name: "agents_list",
      description: "List the agents that you may spawn or send to.",
      input: z.object({}),
      async run(_, { agentId }) {
        const agents = [...config().members.values()].map(({ id, name, theme }) => ({
          id,
          name,
          theme,
          maySpawn: id === agentId || maySpawn(findAgent(config(), agentId), id),
          maySend: mayReach(config(), agentId, id),
        }));
        return { status: "ok", agents: agents.filter((agent) => agent.maySpawn || agent.maySend) };
      },
    }),
  ];
}
