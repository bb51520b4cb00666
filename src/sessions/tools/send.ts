// `sessions_send`.
import * as z from "zod";
import { prompt } from "../../assets.ts";
import { type Config, findAgent } from "../../config/config.ts";
import type { Deps } from "../../deps.ts";
import { MAX_SECONDS } from "../../input/fields.ts";
import type { Db } from "../../store/store.ts";
import type { Tool } from "../../tools/tool.ts";
import { ensureTopSession } from "../keys.ts";
import { capsOf } from "../setup/caps.ts";
import { openRunOf, suspendRun } from "../store/runs.ts";
import { chainOf, openSend, repliesIn } from "../store/sends.ts";
import { findSession, listSessions, mainKeyOf, type Session } from "../store/sessions.ts";
import { type Answer, type Caller, defineSessionTool, forbidden, mistaken } from "./define.ts";

const DEFAULT_WAIT_SECONDS = 30;

/** Whether one agent may reach the other's sessions. */
export function mayReach({ tools }: Config, from: string, to: string): boolean {
  const { enabled, allow = [] } = tools.agentToAgent;
  return from === to || (enabled && [from, to].every((id) => allow.includes(id) || allow.includes("*")));
}

/** A session, or an agent's main session that has not been stored yet. */
export type Target = Pick<Session, "key" | "agentId"> & Partial<Pick<Session, "settings">>;

/** Whether the two belong to different chats of one agent. Between agents, `tools.agentToAgent` decides. */
export function isOfOtherChat(caller: Caller, { agentId, settings }: Target): boolean {
  const [own, theirs] = [caller.settings.chatFolder, settings?.chatFolder];
  return agentId === caller.agentId && own !== undefined && theirs !== undefined && own !== theirs;
}

/** Every agent's main session exists, whether or not it has been spoken to. */
export async function locate(
  { config, store }: Deps<"config" | "store">,
  caller: Caller,
  typedKey: string,
): Promise<Target | undefined> {
  const key = typedKey === "main" ? mainKeyOf(caller.agentId) : typedKey.trim();
  const agent = [...config().members.keys()].find((id) => mainKeyOf(id) === key.toLowerCase());
  return agent ? { key: mainKeyOf(agent), agentId: agent } : findSession(store.db, key);
}

const input = z.object({
  sessionKey: z.string().optional(),
  label: z.string().optional(),
  agentId: z.string().optional().describe("By itself, that agent's main session"),
  message: z.string(),
  timeoutSeconds: z
    .number()
    .min(0)
    .max(MAX_SECONDS)
    .optional()
    .describe(`How long to wait for the reply (${DEFAULT_WAIT_SECONDS}). 0 does not wait`),
});

async function targetOf(deps: Deps<"config" | "store">, caller: Caller, given: z.output<typeof input>) {
  const { sessionKey, label, agentId } = given;
  const agent = agentId === undefined ? undefined : findAgent(deps.config(), agentId.trim().toLowerCase());
  if (sessionKey)
    return (await locate(deps, caller, sessionKey)) ?? mistaken(prompt("session/unknown", { name: sessionKey }));
  if (!label) return agent ? { key: mainKeyOf(agent.id), agentId: agent.id } : mistaken(prompt("send/no-target"));

  const named = (await listSessions(deps.store.db)).filter(
    (session) =>
      [session.settings.label, session.settings.taskName].includes(label) &&
      session.agentId === (agent?.id ?? session.agentId),
  );
  const own = named.filter(({ scopeId }) => scopeId === caller.scopeId);
  const reachable = named.filter((session) => mayReach(deps.config(), caller.agentId, session.agentId));
  const [only, ...others] = [own, reachable].find(({ length }) => length > 0) ?? named.slice(0, 1);
  if (!only) return mistaken(prompt("session/unknown", { name: label }));
  return others.length > 0
    ? mistaken(prompt("send/ambiguous", { keys: [only, ...others].map(({ key }) => key).join(", ") }))
    : only;
}

/** Whether a session cannot answer before `waiter` has, because it is waiting for that, perhaps through others. */
async function isWaitingFor(db: Db, sessionKey: string, waiter: string): Promise<boolean> {
  const wait = (await openRunOf(db, sessionKey))?.wait;
  return wait?.for === "reply" && (wait.from === waiter || isWaitingFor(db, wait.from, waiter));
}

export function sendTool(deps: Deps<"config" | "store" | "lifecycle">): Tool {
  const { config, store, lifecycle } = deps;
  return defineSessionTool(store, {
    name: "sessions_send",
    description: "Send a message to a session that exists, named by sessionKey, label or agentId, and get its reply.",
    input,
    async run(given, caller) {
      const target = await targetOf(deps, caller, given);
      if ("status" in target) return target;
      if (target.key === caller.key) return mistaken(prompt("send/to-self"));
      if (isOfOtherChat(caller, target)) return forbidden(prompt("session/other-chat"));
      if (!mayReach(config(), caller.agentId, target.agentId))
        return forbidden(prompt("session/agent-to-agent", { from: caller.agentId, to: target.agentId }));

      return async (tx, run, callId): Promise<Answer | undefined> => {
        const chainId = await chainOf(tx.db, run.id);
        const limit = config().session.agentToAgent.maxPingPongTurns;
        if (chainId && (await repliesIn(tx.db, chainId)) >= limit)
          return forbidden(prompt("send/chain-over", { limit }));
        const caps = capsOf(config(), caller.scope);
        const session = await ensureTopSession(store, tx, target.agentId, target.key, caps);
        const reason = await lifecycle.whyNotWritable(tx.db, session);
        if (reason) return (reason === "full" ? forbidden : mistaken)(prompt(`send/${reason}`));

        const message = await openSend(tx, { from: caller.key, to: session.key, text: given.message, chainId });
        await lifecycle.post(tx, session.key, message);
        const waitMs = Math.ceil((given.timeoutSeconds ?? DEFAULT_WAIT_SECONDS) * 1000);
        if (waitMs === 0) return { status: "accepted", sessionKey: session.key };
        if (await isWaitingFor(tx.db, session.key, caller.key))
          return { status: "timeout", error: prompt("send/crossed") };
        const until = tx.now + waitMs;
        await suspendRun(tx, run, { for: "reply", sendId: message.sendId, callId, from: session.key, until });
        return undefined;
      };
    },
  });
}
