// Starts a project or a follow-up from a conversation, for the dispatch tool and the slash commands.
import { findAgent } from "../../config/config.ts";
import { inLanguage } from "../../config/language.ts";
import { escapesSandbox } from "../../config/team.ts";
import type { Deps } from "../../deps.ts";
import { markPassedOn } from "../../sessions/inputs/recent.ts";
import { capsOf, hasDefaultCap } from "../../sessions/setup/caps.ts";
import { grantsIn } from "../../sessions/setup/grants.ts";
import type { Answer, Caller } from "../../sessions/tools/define.ts";
import type { Tx } from "../../store/store.ts";
import type { RunOptions, Submission } from "../launch.ts";
import type { ProjectRef } from "../lifecycle.ts";
import type { Order } from "../orders.ts";
import { acceptOrder } from "../templates/order.ts";
import { attachmentsFor } from "./attachments.ts";
import { startProxyRun } from "./chat-link.ts";

export type DispatchDeps = Deps<
  "config" | "store" | "agents" | "scheduler" | "preflight" | "projectViews" | "projects" | "questions"
>;
export type Start = (tx: Tx) => Promise<Answer>;

/** A project gets no more than the conversation has: its directory, its grants, its sandbox and its budget. */
export async function optionsOf(deps: Deps<"config" | "agents">, caller: Caller): Promise<RunOptions> {
  const config = deps.config();
  const couldEscape = [...config.members.values()].some((agent) =>
    escapesSandbox(findAgent(config, caller.agentId), agent),
  );
  const mustSandbox = couldEscape && (await deps.agents.isSandboxed(caller));
  return {
    dir: caller.scope.dir,
    language: caller.scope.language,
    ...grantsIn(caller.scope),
    mustSandbox,
    origin: caller.key,
    replyTo: caller.settings.chat?.address,
    mayAsk: !caller.settings.isScheduled,
    submitterIds: [caller.agentId],
    ...capsOf(config, caller.scope),
  };
}

async function newOptionsOf(deps: DispatchDeps, caller: Caller, text: string): Promise<RunOptions> {
  const attach = attachmentsFor(caller, text);
  return { ...(await optionsOf(deps, caller)), ...(attach.length > 0 && { attach }) };
}

function reporting(deps: DispatchDeps, caller: Caller, { change }: Submission, label: string): Start {
  return async (tx) => {
    const { id, name } = await change(tx);
    await markPassedOn(tx, caller);
    await startProxyRun(deps.config(), tx, id, name ?? label);
    return { status: "accepted", project: name };
  };
}

export const fromRequest = async (deps: DispatchDeps, caller: Caller, text: string): Promise<Start> =>
  reporting(deps, caller, await deps.projects.prepareRequest(text, await newOptionsOf(deps, caller, text)), text);

/** Drops the plan's `notify`, which would let an agent get around the policy on the `message` tool. */
export async function fromPlan(deps: DispatchDeps, caller: Caller, order: Order): Promise<Start> {
  const { plan } = await acceptOrder(inLanguage(deps.config(), caller.scope.language), order);
  const accepted = { plan: { ...plan, notify: undefined }, items: [], warnings: [] };
  return reporting(
    deps,
    caller,
    await deps.projects.preparePlan(accepted, await newOptionsOf(deps, caller, JSON.stringify(order)), "made-up"),
    "",
  );
}

/** The project keeps its directory and its grants, and the round spends from the conversation's budget. */
export async function fromFollowUp(
  deps: DispatchDeps,
  caller: Caller,
  project: ProjectRef,
  text: string,
): Promise<Start> {
  const { origin, replyTo, mayAsk, mustSandbox, submitterIds, budgetId, attach } = await newOptionsOf(
    deps,
    caller,
    text,
  );
  const { maxTokens, maxCostUsd } = caller.scope;
  const given = { origin, replyTo, mayAsk, mustSandbox, submitterIds, budgetId, attach, maxTokens, maxCostUsd };
  const options = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  return reporting(
    deps,
    caller,
    await deps.projects.prepareFollowUp(project, text, { ...options, isOnlyWatched: false }),
    project.name,
  );
}

/** From now on the project reports to this conversation. */
export function reportTo({ scheduler }: DispatchDeps, tx: Tx, id: string, options: RunOptions): Promise<void> {
  const { origin, isOnlyWatched, replyTo, mustSandbox, maxTokens, maxCostUsd, budgetId } = options;
  const given = { maxTokens, maxCostUsd, budgetId };
  return scheduler.reconfigure(tx, id, (settings) => ({
    ...settings,
    // An agent cannot get a project out from under the cap that it has.
    ...(settings.maxTokens || settings.maxCostUsd || !budgetId || hasDefaultCap(given) ? {} : given),
    origin,
    isOnlyWatched: isOnlyWatched && (settings.isOnlyWatched || settings.origin !== origin),
    replyTo: replyTo ?? settings.replyTo,
    mustSandbox: mustSandbox || settings.mustSandbox,
  }));
}
