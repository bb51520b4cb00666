// The tools with which another agent hands work to the team. Their caller is a model, so they offer no way to widen
// what the config allows: no network, no higher cap, and no message to a place of its choice.
import * as z from "zod";
import { cancelProject, findProject, stepIn } from "../dispatch/control.ts";
import { runOptionsOf } from "../dispatch/options.ts";
import { order, submitOrder, words } from "../dispatch/orders.ts";
import { listProjects, projectWithId } from "../dispatch/project-store.ts";
import type { PersonEvent } from "../dispatch/scheduler.ts";
import { allOf, messagesIn } from "../i18n/messages.ts";
import { numeric } from "../input/fields.ts";
import { fold, strictly } from "../input/parse.ts";
import type { ToolOffer } from "../models/conversation.ts";
import { runsOf, unfinishedRuns } from "../sessions/runs.ts";
import { recordEvent } from "../store/events.ts";
import { parametersOf } from "../tools/tool.ts";
import { type Desk, waitUntil } from "./desk.ts";
import { scopeNamed, standingOf } from "./standing.ts";

/** Clients give a call up after 60 s. */
const MAX_WAIT_SECONDS = 50;
const PLANNING_SECONDS = 30;
const CANCEL_SECONDS = 10;
const MAX_LISTED = 30;
const MAX_REQUEST_CHARS = 200;

export interface DeskTool extends ToolOffer {
  isReadOnly?: boolean;
  call(desk: Desk, input: unknown, signal: AbortSignal): Promise<Record<string, unknown>>;
}

function tool<Input extends z.ZodObject>(
  { input, ...offer }: Pick<DeskTool, "name" | "description" | "isReadOnly"> & { input: Input },
  call: (desk: Desk, input: z.output<Input>, signal: AbortSignal) => Promise<Record<string, unknown>>,
): DeskTool {
  return {
    ...offer,
    parameters: parametersOf(input),
    call: (desk, given, signal) => call(desk, strictly(input, given), signal),
  };
}

const project = words.describe("As start_project gave it");
const lowerOf = (asked: number | undefined, configured: number | undefined) =>
  asked ? Math.min(asked, configured || asked) : undefined;

const start = tool(
  {
    name: "start_project",
    description:
      "Hand a large job to Muster's team of agents, who plan it, do it, check it and report. It goes on by itself after this call, so start it once. Give either request or plan.",
    input: z.object({
      request: order.shape.request.describe("The whole job, in the user's language. The team sees nothing else"),
      plan: order.shape.plan.describe(
        "A Muster project file: { project, tasks: [{ id, agentId, description, dependsOn }] }",
      ),
      template: order.shape.template.describe("Takes the tasks for the request from this template, with no planning"),
      dir: order.shape.dir.describe("The absolute path to work in. By default, a new folder"),
      maxTokens: order.shape.maxTokens.describe("A hard cap"),
      maxCost: order.shape.maxCost.describe("A hard cap, in US dollars"),
    }),
  },
  async (desk, { dir, maxTokens, maxCost, ...work }, signal) => {
    const { muster } = desk;
    const { config } = muster;
    const { caps } = config.agents.defaults;
    const flags = { dir, maxTokens: lowerOf(maxTokens, caps.maxTokens), maxCost: lowerOf(maxCost, caps.maxCost) };
    const plan = work.plan && Object.fromEntries(Object.entries(work.plan).filter(([key]) => fold(key) !== "notify"));
    const { start, warnings } = await submitOrder(muster, { ...work, plan }, runOptionsOf(config, flags));
    const { id } = await desk.commit(start);
    await waitUntil("planned", desk, id, PLANNING_SECONDS, signal);
    const worded = allOf(warnings, messagesIn(config.language));
    return { ...(await standingOf(muster, id, desk)), warnings: worded.length > 0 ? worded : undefined };
  },
);

const status = tool(
  {
    name: "project_status",
    description: "How a project stands now, task by task. With no project, lists the latest ones.",
    isReadOnly: true,
    input: z.object({ project: project.optional() }),
  },
  async ({ muster, allowApprovals }, { project }) => {
    if (project) return standingOf(muster, await scopeNamed(muster, project), { allTasks: true, allowApprovals });
    const projects = [];
    for (const { scopeId, reportTo } of await unfinishedRuns(muster.store.db)) {
      if (reportTo.kind === "plan" && reportTo.about.isApproved)
        projects.push({
          project: scopeId,
          status: "planning",
          request: reportTo.about.text.slice(0, MAX_REQUEST_CHARS),
        });
    }
    for (const { id } of (await listProjects(muster.store.db)).slice(-MAX_LISTED).reverse()) {
      const { project, status } = await standingOf(muster, id);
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
  async (desk, { project, timeoutSeconds = MAX_WAIT_SECONDS }, signal) => {
    const id = await scopeNamed(desk.muster, project);
    await waitUntil("at-rest", desk, id, Math.min(timeoutSeconds, MAX_WAIT_SECONDS), signal);
    return standingOf(desk.muster, id, desk);
  },
);

const cancel = tool(
  {
    name: "cancel_project",
    description: "Stops a project for good. The files that it has made stay.",
    input: z.object({ project }),
  },
  async (desk, { project }, signal) => {
    const { muster } = desk;
    const id = await scopeNamed(muster, project);
    await desk.commit(async (tx) => {
      const [planner] = await runsOf(tx.db, id, null);
      if (planner?.reportTo.kind !== "plan" || planner.outcome) return;
      await muster.lifecycle.kill(tx, planner.sessionKey);
      await recordEvent(tx, id, { type: "project", status: "cancelled" });
    });
    // A planner that had just finished still gives a project.
    await waitUntil("planned", desk, id, CANCEL_SECONDS, signal);
    await desk.commit(async (tx) => {
      const found = await projectWithId(tx.db, id);
      if (found) await cancelProject(muster, tx, found);
    });
    await waitUntil("at-rest", desk, id, CANCEL_SECONDS, signal);
    return standingOf(muster, id, desk);
  },
);

async function decide(desk: Desk, project: string, event: PersonEvent) {
  const { muster } = desk;
  const { id } = (await projectWithId(muster.store.db, project)) ?? (await findProject(muster, project));
  await desk.commit(await stepIn(muster, id, event));
  return standingOf(muster, id, desk);
}

const aboutTask = z.object({ project, task: words });

const DECISIONS = [
  tool(
    {
      name: "approve",
      description: "Passes a checkpoint. Only when the user has said so.",
      input: aboutTask.extend({ note: z.string().optional() }),
    },
    (desk, { project, task, note }) => decide(desk, project, { type: "approve", taskId: task, note }),
  ),
  tool(
    {
      name: "reject",
      description: "Sends the work before a checkpoint back, with what the user wants changed.",
      input: aboutTask.extend({ note: words }),
    },
    (desk, { project, task, note }) => decide(desk, project, { type: "reject", taskId: task, note }),
  ),
  tool(
    {
      name: "provide",
      description: "Gives the result of a task that waits for one or has failed. No check is run on it.",
      input: aboutTask.extend({ result: words }),
    },
    (desk, { project, task, result }) => decide(desk, project, { type: "provide", taskId: task, result }),
  ),
];

export const toolsAt = ({ allowApprovals }: Desk): DeskTool[] => [
  ...[start, status, wait, cancel],
  ...(allowApprovals ? DECISIONS : []),
];
