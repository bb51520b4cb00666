// To the conversation that dispatched it, a project is a child like any other. A proxy run stands for it there, and ends
// in the transaction in which the project comes to rest. That end is the announce.
import type { Config } from "../../config/config.ts";
import type { Deps } from "../../deps.ts";
import type { Usage } from "../../models/usage.ts";
import { post } from "../../outbox/outbox.ts";
import { childRuns, createRun, proxiedScopeOf, unfinishedRuns, updateRun } from "../../sessions/store/runs.ts";
import { readScope } from "../../sessions/store/scopes.ts";
import { createSession, findSession, keepMsIn } from "../../sessions/store/sessions.ts";
import { labelFrom } from "../../sessions/tools/spawn.ts";
import { encode } from "../../store/json.ts";
import type { Tx } from "../../store/store.ts";
import type { Outcome } from "../../tools/tool.ts";
import type { ProjectFile } from "../views/project-file.ts";

/** Starts a proxy run in the conversation that a project came from, if any, unless one is open there. */
export async function startProxyRun(config: Config, tx: Tx, scopeId: string, label: string): Promise<void> {
  const { origin } = (await readScope(tx.db, scopeId)).settings;
  if (!origin || (await childRuns(tx.db, origin)).some((run) => proxiedScopeOf(run) === scopeId)) return;
  const parent = await findSession(tx.db, origin);
  // The chat has been deleted.
  if (!parent) return;
  const settings = { label: labelFrom(label), projectId: scopeId, isClosed: true, keepMs: keepMsIn(config) };
  const child = { ...parent, depth: 1, parentKey: origin, settings };
  const session = await createSession(tx, { prefix: `agent:${parent.agentId}:project` }, child);
  await createRun(tx, session, { kind: { type: "subagent" }, wait: { for: "scope", scopeId } });
}

/** Points one scope's proxy runs at another, as when a follow-up is merged into its project. */
export async function redirectProxyRuns(tx: Tx, fromId: string, toId: string): Promise<void> {
  for (const run of await unfinishedRuns(tx.db))
    if (proxiedScopeOf(run) === fromId)
      await updateRun(tx, run, { wait: encode({ for: "scope", scopeId: toId } as const) });
}

export async function endProxyRuns(deps: Deps<"lifecycle">, tx: Tx, scopeId: string, outcome: Outcome, usage?: Usage) {
  for (const run of await unfinishedRuns(tx.db))
    if (proxiedScopeOf(run) === scopeId) await deps.lifecycle.endRun(tx, run, outcome, { usage });
}

/** Tells the channel that a project came from, and the chats that wait for it, why it does not go on. */
export async function reportSetback(deps: Deps<"lifecycle">, tx: Tx, scopeId: string, text: string): Promise<void> {
  const { replyTo } = (await readScope(tx.db, scopeId)).settings;
  if (replyTo) await post(tx, replyTo, { text }, scopeId);
  await endProxyRuns(deps, tx, scopeId, { status: "error", error: text });
}

export function outcomeOf({ status, finalMessage }: ProjectFile, postscript?: string): Outcome {
  const text = postscript ? `${finalMessage}\n\n${postscript}` : finalMessage;
  if (status === "completed") return { status: "success", result: text };
  return { status: ({ blocked: "error", cancelled: "killed", active: "unknown" } as const)[status], error: text };
}
