// `sessions_spawn` and `sessions_yield`.

import * as z from "zod";
import { languageRule } from "../../agent/language.ts";
import { asNote, escapeTags } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import { type Config, findAgent } from "../../config/config.ts";
import { THINKING } from "../../config/schema.ts";
import { escapesSandbox, maySpawn } from "../../config/team.ts";
import type { Deps } from "../../deps.ts";
import { localizeAll, messagesIn } from "../../i18n/messages.ts";
import { MAX_SECONDS } from "../../input/fields.ts";
import { addressKey, type ChannelAddress } from "../../outbox/addresses.ts";
import { post } from "../../outbox/outbox.ts";
import { recordNotice } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import type { Tool } from "../../tools/tool.ts";
import { startRun } from "../apply.ts";
import { resolveAgent, type SessionSetup } from "../setup/agent-setup.ts";
import { bind } from "../store/bindings.ts";
import { isFromChild, readInbox } from "../store/inbox.ts";
import { awaitedRuns, openRunOf } from "../store/runs.ts";
import { createSession, keepMsIn, type Session } from "../store/sessions.ts";
import { forkTranscript } from "../store/transcripts.ts";
import { type Answer, type Caller, defineSessionTool, forbidden, mistaken } from "./define.ts";

const MAX_LABEL_CHARS = 60;
const DELIVERY_ARGUMENTS = /^(channel|to|target|thread_?id|account_?id|reply_?(to|channel)|transport|deliver(y)?)$/i;

const names = z.preprocess((given) => given || [], z.array(z.string())).optional();

export const spawnInput = z.object({
  task: z.string().describe("The whole brief. The child knows nothing else"),
  taskName: z.string().optional().describe("A short handle"),
  label: z.string().optional().describe("A title for people"),
  agentId: z.string().optional().describe("Run as this agent"),
  model: z.string().optional(),
  thinking: z.enum(THINKING).optional(),
  runTimeoutSeconds: z.number().min(0).max(MAX_SECONDS).optional(),
  context: z.enum(["isolated", "fork"]).optional().describe("fork gives it a copy of this conversation"),
  cleanup: z.enum(["keep", "delete"]).optional(),
  sandbox: z.enum(["inherit", "require"]).optional(),
  thread: z.boolean().optional().describe("Gives it a thread of its own in this chat"),
  mode: z.enum(["run", "session"]).optional().describe("session keeps it for follow-up messages"),
  tools: z.object({ allow: names, deny: names }).optional(),
});
export type SpawnDeps = Deps<"config" | "store" | "agents" | "lifecycle">;
type Spawn = (tx: Tx) => Promise<Answer>;
export type SpawnInput = z.output<typeof spawnInput>;

export const labelFrom = (text: string): string =>
  [...text.replace(/\s+/g, " ").trim()].slice(0, MAX_LABEL_CHARS).join("");

function childSetup(config: Config, requester: Caller, agentId: string, input: SpawnInput): SessionSetup {
  const { runTimeoutSeconds } = config.agents.defaults.subagents;
  const { modelNames, thinking } = resolveAgent(config, requester);
  const [primary, ...fallbacks] = modelNames;
  const keepMs = input.cleanup === "delete" ? 0 : keepMsIn(config);
  const settings = {
    label: labelFrom(input.label ?? input.taskName ?? input.task),
    taskName: input.taskName && labelFrom(input.taskName),
    requesterId: requester.agentId,
    inherited: { model: { primary, fallbacks }, thinking },
    model: input.model,
    thinking: input.thinking,
    timeoutMs: Math.ceil((input.runTimeoutSeconds ?? runTimeoutSeconds) * 1000) || undefined,
    keepMs: input.mode === "session" ? undefined : keepMs,
    environment: requester.settings.environment,
    attachments: requester.settings.attachments,
    chatFolder: requester.settings.chatFolder,
    isClosed: requester.settings.isClosed,
    toolRestrictions: [...(requester.settings.toolRestrictions ?? []), ...(input.tools ? [input.tools] : [])],
  };
  return { scopeId: requester.scopeId, scope: requester.scope, agentId, depth: requester.depth + 1, settings };
}

/** The thread is opened through the outbox, so a spawn never waits for a channel. What the child says queues behind it. */
async function openThread(tx: Tx, config: Config, at: ChannelAddress, { key, scopeId, settings }: Session) {
  const address = { ...at, threadFor: key };
  await post(tx, address, { threadName: settings.label }, scopeId);
  await post(tx, address, { text: messagesIn(config.language).slash.focused(settings.label) }, scopeId);
  await bind(tx, config, addressKey(address), address, key);
}

/** Checks a spawn. Returns a refusal, or what to commit, which checks the limit again since only then is it certain. */
export async function prepareSpawn(deps: SpawnDeps, requester: Caller, given: SpawnInput): Promise<Answer | Spawn> {
  const { agents, lifecycle } = deps;
  const config = deps.config();
  const agent = findAgent(config, given.agentId?.trim().toLowerCase() ?? requester.agentId);
  const asker = findAgent(config, requester.agentId);
  if (agent !== asker && !maySpawn(asker, agent.id)) {
    const allowed = [...new Set([asker.id, ...asker.subagents.allowAgents])].join(", ");
    return forbidden(prompt("spawn/not-allowed", { id: agent.id, allowed }));
  }
  const { chat } = requester.settings;
  const threadsAt = config.session.threadBindings.enabled ? chat?.threadsAt : undefined;
  if (given.thread && !threadsAt) return mistaken(prompt("spawn/no-threads"));
  const input: SpawnInput = given.thread ? { context: "fork", mode: "session", ...given } : given;
  const child = childSetup(config, requester, agent.id, input);
  const warnings = await agents.checkModel(child);
  // In this order, since asking whether the requester is sandboxed costs a sandbox's start.
  const needsSandbox =
    input.sandbox === "require" || (escapesSandbox(asker, agent) && (await agents.isSandboxed(requester)));
  if (needsSandbox && !(await agents.isSandboxed(child)))
    return forbidden(prompt("spawn/unsandboxed", { id: agent.id }));

  return async (tx) => {
    const limit = config.agents.defaults.subagents.maxChildrenPerAgent;
    if (!(await lifecycle.hasRoom(tx.db, requester.key))) return forbidden(prompt("spawn/too-many", { limit }));
    const path = requester.depth === 0 ? "" : requester.key.replace(/^agent:[^:]+/, "");
    const prefix = `agent:${agent.id}${path}:subagent`;
    const session = await createSession(tx, { prefix }, { ...child, parentKey: requester.key });
    if (input.thread && chat && threadsAt) await openThread(tx, config, { ...chat.address, to: threadsAt }, session);
    const position = input.context === "fork" ? await forkTranscript(tx, requester.id, session.id) : 0;
    const facts = [
      input.context === "fork" && prompt("spawn/forked"),
      languageRule(requester.scope.language ?? config.language, input.task),
    ];
    const task = `${escapeTags(input.task)}\n\n${asNote(facts.filter(Boolean).join(" "))}`;
    const taskId = (await openRunOf(tx.db, requester.key))?.taskId;
    const { run } = await startRun(tx, session, task, { kind: { type: "subagent" }, taskId }, position);
    const t = messagesIn(requester.scope.language ?? config.language);
    for (const text of agent.runtime && !asker.runtime ? localizeAll(warnings, t) : [])
      recordNotice(tx, session.scopeId, text, taskId);
    return { status: "accepted", runId: run.id, childSessionKey: session.key };
  };
}

export function spawnTools(deps: SpawnDeps): Tool[] {
  // Shown the ids, a model does not make one up. Any other is still answered in words.
  const agentId = spawnInput.shape.agentId.meta({ enum: [...deps.config().members.keys()] });
  const spawn = defineSessionTool(deps.store, {
    name: "sessions_spawn",
    description:
      "Start a sub-agent on a task in the background. It returns at once, and the result comes to you as a message.",
    input: spawnInput.extend({ agentId }),
    forOrchestrators: true,
    validate(given) {
      const delivery = Object.keys(given).filter((name) => DELIVERY_ARGUMENTS.test(name) && given[name] !== false);
      return delivery.length > 0 ? prompt("spawn/delivery", { names: delivery.join(", ") }) : undefined;
    },
    run: (input, caller) => prepareSpawn(deps, caller, input),
  });

  const wait = defineSessionTool(deps.store, {
    name: "sessions_yield",
    description: "End your turn, and wake with your sub-agents' results: when all have ended, or when any has.",
    input: z.object({ until: z.enum(["all", "any"]).optional() }),
    forOrchestrators: true,
    run:
      async ({ until = "all" }, { key }) =>
      async ({ db }) => {
        const hasCause = (await awaitedRuns(db, key)).length > 0 || (await readInbox(db, key)).some(isFromChild);
        return hasCause ? { status: "yielded", until } : mistaken(prompt("session/yield-nothing"));
      },
  });
  return [spawn, wait];
}
