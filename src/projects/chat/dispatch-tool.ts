// Projects from a conversation: the `team_dispatch` tool, and the slash commands.
import * as z from "zod";
import { prompt } from "../../assets.ts";
import { findAgent } from "../../config/config.ts";
import { leavesSandbox } from "../../config/team.ts";
import { UserError } from "../../i18n/messages.ts";
import { capsOf, hasDefaultCap } from "../../runtime/budget.ts";
import { firstWord, type SlashCommand, type SlashCommands } from "../../sessions/commands/slash.ts";
import { readScope } from "../../sessions/store/scopes.ts";
import { type Answer, type Caller, defineSessionTool, mistaken } from "../../sessions/tools/define.ts";
import type { Tx } from "../../store/store.ts";
import { parametersOf, type Tool } from "../../tools/tool.ts";
import type { Dispatch } from "../dispatch.ts";
import type { RunOptions } from "../launch.ts";
import { acceptPlan } from "../plan/validate.ts";
import { unwrapped } from "../planner/submit-plan.ts";
import { checkResume, findProject, isUnfinished, stepIn } from "../service.ts";
import { listProjects } from "../store.ts";
import { type Submission, submitGraph, submitRequest } from "../unattended.ts";
import { snapshotOf } from "../views/project-file.ts";
import { requestsOf } from "../views/report.ts";
import { reportBack } from "./chat-link.ts";

type Start = (tx: Tx) => Promise<Answer>;

/** A project gets no more than the conversation has: its directory, its network, its sandbox and its budget. */
async function optionsOf({ config, turns }: Dispatch, caller: Caller): Promise<RunOptions> {
  const { dir, allowNet } = caller.scope;
  const couldEscape = [...config.members.values()].some((agent) =>
    leavesSandbox(findAgent(config, caller.agentId), agent),
  );
  const mustSandbox = couldEscape && (await turns.isSandboxed(caller));
  return {
    dir,
    allowNet,
    mustSandbox,
    origin: caller.key,
    replyTo: caller.settings.chat?.place,
    submitterIds: [caller.agentId],
    ...capsOf(config, caller.scope),
  };
}

function reporting(dispatch: Dispatch, { start }: Submission, label: string): Start {
  return async (tx) => {
    const { id, name } = await start(tx);
    await reportBack(dispatch, tx, id, name ?? label);
    return { status: "accepted", project: name };
  };
}

const fromRequest = async (dispatch: Dispatch, caller: Caller, text: string): Promise<Start> =>
  reporting(dispatch, await submitRequest(dispatch, text, await optionsOf(dispatch, caller)), text);

/** `notify` would be a way around the policy on `message`. */
async function fromPlan(dispatch: Dispatch, caller: Caller, document: unknown): Promise<Start> {
  const { plan } = await acceptPlan(document, dispatch.config, "plan");
  const accepted = { plan: { ...plan, notify: undefined }, items: [], warnings: [] };
  return reporting(dispatch, await submitGraph(dispatch, accepted, await optionsOf(dispatch, caller), "made-up"), "");
}

/** From now on the project reports to this conversation. */
async function claimFor(
  { projects }: Dispatch,
  tx: Tx,
  id: string,
  { origin, replyTo, mustSandbox, maxTokens, maxCostUsd, budgetId }: RunOptions,
): Promise<void> {
  const { settings } = await readScope(tx.db, id);
  // An agent cannot get a project out from under the cap that it has.
  const given = { maxTokens, maxCostUsd, budgetId };
  const caps = settings.maxTokens || settings.maxCostUsd || !budgetId || hasDefaultCap(given) ? {} : given;
  await projects.reconfigure(tx, id, {
    ...settings,
    ...caps,
    origin,
    replyTo: replyTo ?? settings.replyTo,
    mustSandbox: mustSandbox || settings.mustSandbox,
  });
}

async function fromProject(dispatch: Dispatch, caller: Caller, name: string): Promise<Start | Answer> {
  const project = await findProject(dispatch, name);
  if (!isUnfinished(project))
    return { status: "ok", report: (await snapshotOf(dispatch, project.id)).file.finalMessage };
  await checkResume(dispatch, project.id, {});
  const options = await optionsOf(dispatch, caller);
  return async (tx) => {
    await claimFor(dispatch, tx, project.id, options);
    await reportBack(dispatch, tx, project.id, project.name);
    return { status: "accepted", project: project.name };
  };
}

export function teamDispatch(dispatch: Dispatch): Tool {
  const task = z.looseObject({
    id: z.string(),
    agentId: z.string(),
    description: z.string(),
    dependsOn: z.array(z.string()).optional(),
  });
  const offered = z.looseObject({ project: z.string().optional(), goal: z.string().optional(), tasks: z.array(task) });
  const fields = {
    request: z.string().optional(),
    project: z.string().optional().describe("The name of an unfinished one"),
  };
  const tool = defineSessionTool(dispatch, {
    name: "team_dispatch",
    description:
      "Have the team carry out a project: from a request, from your own plan, or one that exists. Give one of the three. It returns at once, and the report comes to you as a message.",
    // Whatever a project file may hold is taken, and is checked as one.
    input: z.object({ ...fields, plan: z.unknown().optional() }),
    async run({ request, plan, project }, caller) {
      if ([request, plan, project].filter((given) => given !== undefined).length !== 1)
        return mistaken(prompt("dispatch/one-of"));
      if (request !== undefined) return fromRequest(dispatch, caller, request);
      return project === undefined
        ? fromPlan(dispatch, caller, unwrapped(plan))
        : fromProject(dispatch, caller, project);
    },
  });
  return {
    ...tool,
    // A plan may name any agent, so it would be a way around `allowAgents`.
    isAvailable: (_, depth, { id, subagents }) => depth === 0 && (id === "main" || subagents.allowAgents.includes("*")),
    parameters: parametersOf(z.object({ ...fields, plan: offered.optional() })),
  };
}

export function projectCommands(dispatch: Dispatch): SlashCommands {
  const { config, store } = dispatch;

  /** The checkpoint that `[PROJECT [TASK]]` at the start of the text names, or the only one that waits, and the rest as a note. */
  async function checkpointIn(text: string, caller: Caller) {
    const waiting = [];
    for (const { id } of (await listProjects(store.db)).filter(isUnfinished)) {
      const { file } = await snapshotOf(dispatch, id);
      const isOurs = (await readScope(store.db, id)).settings.origin === caller.key;
      const checkpoints = file.tasks.filter(({ type, status }) => type === "checkpoint" && status === "waiting");
      waiting.push(...checkpoints.map((task) => ({ id, name: file.project, taskId: task.id, isOurs })));
    }
    const [name, afterName] = firstWord(text);
    const [taskId, afterTask] = firstWord(afterName);
    const inProject = waiting.filter((one) => one.name.toLowerCase() === name.toLowerCase());
    const exact = inProject.filter((one) => one.taskId === taskId);
    // With words that name no project, it cannot be told whether they are a note or a slip.
    const [only, ...others] =
      exact.length > 0 ? exact : text === "" ? waiting.filter(({ isOurs }) => isOurs) : afterName ? [] : inProject;
    if (only && others.length === 0) return { ...only, note: afterTask.replace(/^--note[=\s]\s*/i, "") };
    const listed = waiting.map((one) => `${one.name} ${one.taskId}`);
    throw new UserError((t) => t.slash.whichCheckpoint(listed));
  }

  const decide =
    (type: "approve" | "reject"): SlashCommand =>
    async (text, { caller, t, commit }) => {
      const { id, name, taskId, note } = await checkpointIn(text, caller);
      if (type === "reject" && !note) throw new UserError((t) => t.slash.usage("/reject PROJECT TASK NOTE"));
      if (caller.depth > 0) throw new UserError((t) => t.slash.topLevelOnly);
      const decision = await stepIn(dispatch, id, { type, taskId, note });
      await commit(async (tx) => {
        await claimFor(dispatch, tx, id, { origin: caller.key, replyTo: caller.settings.chat?.place });
        await decision(tx);
      });
      return t.slash.decided[type](name, taskId);
    };

  return {
    async dispatch(text, { caller, t, commit }) {
      if (!text) throw new UserError((t) => t.slash.usage("/dispatch REQUEST"));
      if (caller.depth > 0) throw new UserError((t) => t.slash.topLevelOnly);
      await commit(await fromRequest(dispatch, caller, config.secrets.mask(text)));
      return t.slash.dispatched;
    },
    async status(text, { t }) {
      const all = text ? [await findProject(dispatch, text)] : await listProjects(store.db);
      const shown = all.filter((project, index) => isUnfinished(project) || index >= all.length - 5);
      const blocks = [];
      for (const { id } of shown) {
        const { file } = await snapshotOf(dispatch, id);
        const tally = t.report.tally(file.tasks.filter(({ status }) => status === "done").length, file.tasks.length);
        const tasks = text ? file.tasks.slice(0, 50).map((task) => `  ${task.id}: ${t.status[task.status]}`) : [];
        blocks.push(
          [
            `${file.project} · ${t.projectStatus[file.status]} · ${tally}`,
            ...tasks,
            ...requestsOf(file, t).slice(0, 5),
          ].join("\n"),
        );
      }
      return blocks.join("\n") || t.cli.noProjects;
    },
    approve: decide("approve"),
    reject: decide("reject"),
  };
}
