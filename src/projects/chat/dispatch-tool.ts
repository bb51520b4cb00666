// Projects from a conversation: the `team_dispatch` tool.

import path from "node:path";
import * as z from "zod";
import { ownWordsIn, stripTags } from "../../agent/marking.ts";
import { prompt } from "../../assets.ts";
import { findAgent } from "../../config/config.ts";
import { inLanguage } from "../../config/language.ts";
import { escapesSandbox } from "../../config/team.ts";
import type { Deps } from "../../deps.ts";
import { UserError } from "../../i18n/messages.ts";
import { isMap } from "../../input/fields.ts";
import { capsOf, hasDefaultCap } from "../../sessions/caps.ts";
import { grantsIn } from "../../sessions/grants.ts";
import { markPassedOn, recentAttachments } from "../../sessions/inputs/recent.ts";
import { isPlainFile } from "../../sessions/inputs/shared-files.ts";
import { readScope } from "../../sessions/store/scopes.ts";
import { readTranscript } from "../../sessions/store/transcripts.ts";
import { type Answer, type Caller, defineSessionTool, forbidden, mistaken } from "../../sessions/tools/define.ts";
import type { Tx } from "../../store/store.ts";
import { parametersOf, type Tool } from "../../tools/tool.ts";
import type { RunOptions, Submission } from "../launch.ts";
import { isUnfinished, type ProjectRef } from "../lifecycle.ts";
import type { Order } from "../orders.ts";
import { parseAssignments, refuseInputs } from "../plan/input-values.ts";
import { unwrapped } from "../planner/submit-plan.ts";
import { acceptOrder } from "../templates/order.ts";
import { startProxyRun } from "./chat-link.ts";

export type DispatchDeps = Deps<
  "config" | "store" | "agents" | "scheduler" | "preflight" | "projectViews" | "projects" | "questions"
>;
type Start = (tx: Tx) => Promise<Answer>;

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

/** A new project also gets the conversation's attachments, or on a channel those that are recent or that `text` names. */
async function newOptionsOf(deps: DispatchDeps, caller: Caller, text: string): Promise<RunOptions> {
  const { chat, attachments = [] } = caller.settings;
  const recent = recentAttachments(caller);
  const isMeant = (file: string) => !chat || recent.includes(file) || text.includes(path.basename(file));
  const attach = attachments.filter(isMeant).filter(isPlainFile);
  return { ...(await optionsOf(deps, caller)), ...(attach.length > 0 && { attach }) };
}

/** The caller, as if only these of its attachments had been sent. */
function withAttachments(caller: Caller, names: string[] | undefined): Caller {
  if (!names) return caller;
  const { attachments: all = [], recentAttachments: recent } = caller.settings;
  const files = names.map((name) => {
    const file = all.find((known) => path.basename(known) === path.basename(name));
    if (file) return file;
    const known = all.map((one) => path.basename(one)).join(", ") || "none";
    throw new UserError(() => prompt("dispatch/not-attached", { name, known }));
  });
  return {
    ...caller,
    settings: { ...caller.settings, attachments: files, recentAttachments: { at: 0, ...recent, files } },
  };
}

/** Gives a project the files that have come since it began to wait. */
export async function passOnAttachments(deps: DispatchDeps, tx: Tx, caller: Caller, id: string, since: number) {
  const files = recentAttachments(caller, since);
  await deps.projects.attach(tx, id, files);
  if (files.length > 0) await markPassedOn(tx, caller);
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

/** `notify` would be a way around the policy on `message`. */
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

/** Whether the person has put this project, or request, into the conversation's hands. */
async function isCallers({ store }: DispatchDeps, caller: Caller, id: string): Promise<boolean> {
  const { origin, isOnlyWatched } = (await readScope(store.db, id)).settings;
  return origin === caller.key && !isOnlyWatched;
}

/** An answer is a person's own word, so the agent can only pass on the last that they have written. */
async function fromAnswer(
  deps: DispatchDeps,
  caller: Caller,
  id: string,
  taskId: string | undefined,
): Promise<Start | Answer> {
  const transcript = await readTranscript(deps.store.db, caller.id, caller.contextFrom);
  const messages = transcript.flatMap(({ entry, at }) =>
    entry.role === "user" ? [{ isSystem: stripTags(entry.text).isSystem, text: ownWordsIn(entry.text), at }] : [],
  );
  const last = messages.findLast(({ isSystem }) => !isSystem);
  const { question, change } = await deps.questions.prepareAnswer(id, { taskId, text: last?.text ?? "-" });
  if (!(await isCallers(deps, caller, question.of.id)))
    return forbidden(prompt("dispatch/not-yours", { command: "answer", project: question.of.name }));
  if (!last || last.at < question.askedAt) return forbidden(prompt("dispatch/not-answered"));
  return async (tx) => {
    await passOnAttachments(deps, tx, caller, question.of.id, question.askedAt);
    await change(tx);
    return { status: "accepted", project: question.of.name };
  };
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

async function fromProject(deps: DispatchDeps, caller: Caller, name: string): Promise<Start | Answer> {
  const project = await deps.projectViews.findPlanned(name);
  if (!isUnfinished(project))
    return { status: "ok", report: (await deps.projectViews.snapshot(project.id)).file.finalMessage };
  await deps.preflight.resume(project);
  const options = await optionsOf(deps, caller);
  return async (tx) => {
    await reportTo(deps, tx, project.id, { ...options, isOnlyWatched: true });
    await startProxyRun(deps.config(), tx, project.id, project.name);
    return { status: "accepted", project: project.name };
  };
}

export function teamDispatch(deps: DispatchDeps): Tool {
  const task = z.looseObject({
    id: z.string(),
    agentId: z.string(),
    description: z.string(),
    dependsOn: z.array(z.string()).optional(),
  });
  const offered = z.looseObject({ project: z.string().optional(), goal: z.string().optional(), tasks: z.array(task) });
  const fields = {
    request: z.string().optional(),
    project: z.string().optional().describe("With a request: more work on one that has reported here"),
    answer: z
      .boolean()
      .optional()
      .describe("Passes on the user's last message as the answer to the project's question"),
    task: z.string().optional().describe("The one that asked, if several have"),
    template: z.string().optional().describe("A saved plan that the user names. It may have a request too"),
    set: z.array(z.string()).optional().describe("Its inputs, as name=value"),
    attach: z.array(z.string()).optional().describe("The user's files that it needs. Default: those just sent"),
  };
  const tool = defineSessionTool(deps.store, {
    name: "team_dispatch",
    description:
      "Have the team carry out a project: from a request, a template, your own plan, or one that exists. Give one. It returns at once, and the report comes to you as a message.",
    // Whatever a project file may hold is taken, and is checked as one.
    input: z.object({ ...fields, plan: z.unknown().optional() }),
    async run({ request, template, plan, project, answer, task, set: assignments, attach }, session) {
      const caller = withAttachments(session, attach);
      if (project && answer) return fromAnswer(deps, caller, (await deps.projectViews.find(project)).id, task);
      if (project && request && !template && plan === undefined) {
        const earlier = await deps.projectViews.findPlanned(project);
        if (await isCallers(deps, caller, earlier.id)) return fromFollowUp(deps, caller, earlier, request);
        return forbidden(prompt("dispatch/not-yours", { command: "follow-up", project: earlier.name }));
      }
      if ([template || request, plan, project].filter((given) => given !== undefined).length !== 1)
        return mistaken(prompt("dispatch/one-of"));
      const [set, document] = [parseAssignments(assignments), unwrapped(plan)];
      if (template || plan !== undefined)
        return fromPlan(deps, caller, { request, template, plan: isMap(document) ? document : undefined, set });
      refuseInputs(set);
      return project === undefined ? fromRequest(deps, caller, request ?? "") : fromProject(deps, caller, project);
    },
  });
  return {
    ...tool,
    // A plan may name any agent, so it would be a way around `allowAgents`.
    isAvailable: (_, depth, { id, subagents }) => depth === 0 && (id === "main" || subagents.allowAgents.includes("*")),
    parameters: parametersOf(z.object({ ...fields, plan: offered.optional() })),
  };
}
