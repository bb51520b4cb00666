// The tools with which another agent hands work to the team. Their caller is a model, so they offer no way to widen
// what the config allows: no network, no higher cap, and no message to a place of its choice.

import * as z from "zod";
import type { Config } from "../config/config.ts";
import { localizeAll, messagesIn, UserError } from "../i18n/messages.ts";
import { numeric } from "../input/fields.ts";
import { fold, parseStrict } from "../input/parse.ts";
import type { ToolOffer } from "../models/conversation.ts";
import type { RunOptions, Submission } from "../projects/launch.ts";
import { type RunFlags, runOptionsOf } from "../projects/options.ts";
import { order, words } from "../projects/orders.ts";
import type { PersonEvent } from "../projects/scheduler/scheduler.ts";
import { saveOrder } from "../projects/templates/service.ts";
import { capsOf, DEFAULT_CAP, hasDefaultCap } from "../sessions/setup/caps.ts";
import { GRANT_FLAGS } from "../sessions/setup/grants.ts";
import { parametersOf } from "../tools/tool.ts";
import { type McpContext, waitUntil } from "./context.ts";
import { statusOf } from "./status.ts";

/** Clients give a call up after 60 s. */
const MAX_WAIT_SECONDS = 50;
const PLANNING_SECONDS = 30;
const CANCEL_SECONDS = 10;
const MAX_LISTED = 30;
const MAX_REQUEST_CHARS = 200;

export interface McpTool extends ToolOffer {
  isReadOnly?: boolean;
  call(context: McpContext, input: unknown, signal: AbortSignal): Promise<Record<string, unknown>>;
}

function tool<Input extends z.ZodObject>(
  { input, ...offer }: Pick<McpTool, "name" | "description" | "isReadOnly"> & { input: Input },
  call: (context: McpContext, input: z.output<Input>, signal: AbortSignal) => Promise<Record<string, unknown>>,
): McpTool {
  return {
    ...offer,
    parameters: parametersOf(input),
    call: (context, given, signal) => call(context, parseStrict(input, given), signal),
  };
}

const project = words.describe("As start_project gave it");
const lowerOf = (asked: number | undefined, configured: number | undefined) =>
  asked ? Math.min(asked, configured || asked) : undefined;

const limits = {
  ask: order.shape.ask.describe("The user is there, so the team may put questions to them through you"),
  maxTokens: order.shape.maxTokens.describe("A hard cap"),
  maxCost: order.shape.maxCost.describe("A hard cap, in US dollars"),
};

/** What a person has allowed a project does not pass to the work that a client adds to it. */
const NOTHING_GRANTED: RunOptions = {
  ...Object.fromEntries(Object.keys(GRANT_FLAGS).map((key) => [key, undefined])),
  ...{ hostAnswers: undefined, maxTokens: undefined, maxCostUsd: undefined },
};

function optionsFor(config: Config, { maxTokens, maxCost, ...flags }: RunFlags): RunOptions {
  const { caps } = config.agents.defaults;
  // Either cap of the client's would replace the default, so the default becomes its limit.
  const replacesDefault = hasDefaultCap(capsOf(config, {})) && Boolean(maxTokens || maxCost);
  const lowered = replacesDefault
    ? {
        maxTokens: lowerOf(maxTokens, DEFAULT_CAP.unpricedTokens),
        maxCost: lowerOf(maxCost || Infinity, DEFAULT_CAP.costUsd),
      }
    : { maxTokens: lowerOf(maxTokens, caps.maxTokens), maxCost: lowerOf(maxCost, caps.maxCost) };
  return { ...runOptionsOf(config, { ...flags, ...lowered }), isFromMcp: true };
}

async function submit(context: McpContext, { change, warnings }: Submission, signal: AbortSignal) {
  const { engine } = context;
  const { id } = await engine.store.transactSynced(change);
  await waitUntil("planned", context, id, PLANNING_SECONDS, signal);
  const texts = localizeAll(warnings, messagesIn(engine.config.language));
  return { ...(await statusOf(engine, id, context)), warnings: texts.length > 0 ? texts : undefined };
}

const start = tool(
  {
    name: "start_project",
    description:
      "Hand a large job to Muster's team of agents, who plan it, do it, check it and report. It goes on by itself after this call, so start it once. Give request, template or plan.",
    input: z.object({
      request: order.shape.request.describe("The whole job, in the user's language. The team sees nothing else"),
      plan: order.shape.plan.describe(
        "A Muster project file: { project, tasks: [{ id, agentId, description, dependsOn }] }",
      ),
      fresh: order.shape.fresh,
      template: order.shape.template.describe("Takes the tasks from this template, with no planning"),
      set: order.shape.set,
      dir: order.shape.dir.describe("The absolute path to work in. By default, a new folder"),
      ...limits,
    }),
  },
  async (context, { dir, ask, maxTokens, maxCost, ...work }, signal) => {
    const { config, projects } = context.engine;
    const plan = work.plan && Object.fromEntries(Object.entries(work.plan).filter(([key]) => fold(key) !== "notify"));
    const options = optionsFor(config, { dir, ask, maxTokens, maxCost });
    return submit(context, await projects.prepareOrder({ ...work, plan }, options), signal);
  },
);

const followUp = tool(
  {
    name: "follow_up_project",
    description:
      "Gives a project that has come to rest more work, in the same directory. The team knows what it has done.",
    input: z.object({ project, request: words.describe("What the user now wants, in their language"), ...limits }),
  },
  async (context, { project, request, ...flags }, signal) => {
    const { config, projects, projectViews } = context.engine;
    const options = { ...NOTHING_GRANTED, ...optionsFor(config, flags) };
    return submit(
      context,
      await projects.prepareFollowUp(await projectViews.findPlanned(project), request, options),
      signal,
    );
  },
);

const answer = tool(
  {
    name: "answer_question",
    description: "Passes on the user's answer to a question of the team's. Never answer for them.",
    input: z.object({ project, task: words.optional().describe("The one that asked, if several have"), answer: words }),
  },
  async (context, { project, task, answer }) => {
    const { engine, allowApprovals } = context;
    const { id } = await engine.projectViews.find(project);
    const { question, change } = await engine.questions.prepareAnswer(id, { taskId: task, text: answer });
    if (!allowApprovals && !(await engine.projectViews.isFromMcp(question.of.id)))
      throw new UserError((t) => t.questions.notTheClients);
    await engine.store.transactSynced(change);
    return statusOf(engine, question.of.id, context);
  },
);

const status = tool(
  {
    name: "project_status",
    description: "How a project stands now, task by task. With no project, lists the latest ones.",
    isReadOnly: true,
    input: z.object({ project: project.optional() }),
  },
  async ({ engine, allowApprovals }, { project }) => {
    if (project)
      return statusOf(engine, (await engine.projectViews.find(project)).id, { allTasks: true, allowApprovals });
    const projects: object[] = (await engine.projectViews.requests()).map(({ id, status, request }) => ({
      ...{ project: id, status },
      request: request.text.slice(0, MAX_REQUEST_CHARS),
    }));
    for (const { id } of (await engine.projectViews.list()).slice(-MAX_LISTED).reverse()) {
      const { project, status } = await statusOf(engine, id);
      projects.push({ project, status });
    }
    return { projects };
  },
);

const wait = tool(
  {
    name: "wait_project",
    description: `Waits until a project has ended or needs a person, and gives its report. After ${MAX_WAIT_SECONDS} s it gives the status planning or active instead: then call it again.`,
    isReadOnly: true,
    input: z.object({ project, timeoutSeconds: numeric(z.number().min(0)).optional() }),
  },
  async (context, { project, timeoutSeconds = MAX_WAIT_SECONDS }, signal) => {
    const { id } = await context.engine.projectViews.findOpenWork(project);
    await waitUntil("at-rest", context, id, Math.min(timeoutSeconds, MAX_WAIT_SECONDS), signal);
    return statusOf(context.engine, id, context);
  },
);

const cancel = tool(
  {
    name: "cancel_project",
    description: "Stops a project for good. The files that it has made stay.",
    input: z.object({ project }),
  },
  async (context, { project }, signal) => {
    const { engine } = context;
    const { id } = await engine.projectViews.findOpenWork(project);
    await engine.store.transactSynced((tx) => engine.projects.cancel(tx, id));
    await waitUntil("at-rest", context, id, CANCEL_SECONDS, signal);
    return statusOf(engine, id, context);
  },
);

const listTemplates = tool(
  {
    name: "list_templates",
    description: "The plans that start_project can run as a template, with their inputs.",
    isReadOnly: true,
    input: z.object({}),
  },
  async ({ engine }) => ({ templates: (await engine.templates.list()).templates }),
);

const saveTemplate = tool(
  {
    name: "save_template",
    description: "Makes a new template of a project, with its subject turned into inputs.",
    input: saveOrder.omit({ force: true }),
  },
  async ({ engine }, given) => {
    const { template, warnings } = await engine.templates.save(given);
    return { ...template, warnings: localizeAll(warnings, messagesIn(engine.config.language)) };
  },
);

/** There is no tool for a pull request, since only a person may publish work. */
const apply = tool(
  {
    name: "apply_project",
    description: "Brings the work on a project's branch into the checkout, uncommitted. A clash changes nothing.",
    input: z.object({ project }),
  },
  async ({ engine }, { project }) => {
    const { id, name } = await engine.projectViews.findPlanned(project);
    return { project: name, ...(await engine.delivery.apply(id)) };
  },
);

async function decide(context: McpContext, project: string, event: PersonEvent) {
  const { engine } = context;
  const { id } = await engine.projectViews.findPlanned(project);
  await engine.store.transactSynced(await engine.projects.prepareDecision(id, event));
  return statusOf(engine, id, context);
}

const aboutTask = z.object({ project, task: words });

const DECISIONS = [
  tool(
    {
      name: "approve",
      description: "Passes a checkpoint. Only when the user has said so.",
      input: aboutTask.extend({ note: z.string().optional() }),
    },
    (context, { project, task, note }) => decide(context, project, { type: "approve", taskId: task, note }),
  ),
  tool(
    {
      name: "reject",
      description: "Sends the work before a checkpoint back, with what the user wants changed.",
      input: aboutTask.extend({ note: words }),
    },
    (context, { project, task, note }) => decide(context, project, { type: "reject", taskId: task, note }),
  ),
  tool(
    {
      name: "provide",
      description: "Gives the result of a task that waits for one or has failed. No check is run on it.",
      input: aboutTask.extend({ result: words }),
    },
    (context, { project, task, result }) => decide(context, project, { type: "provide", taskId: task, result }),
  ),
];

export const toolsFor = ({ allowApprovals }: McpContext): McpTool[] =>
  [start, followUp, answer, status, wait, cancel, apply, listTemplates, saveTemplate].concat(
    allowApprovals ? DECISIONS : [],
  );
