// An attempt at a task is an ordinary sub-agent run, whose outcome goes to the scheduler.

import { ASK_USER } from "../../agent/loop.ts";
import type { Config } from "../../config/config.ts";
import { maySpawn } from "../../config/team.ts";
import type { Deps } from "../../deps.ts";
import { MAX_SECONDS } from "../../input/fields.ts";
import { SCRIPTED_MODEL } from "../../models/scripted.ts";
import type { SessionLifecycle } from "../../sessions/apply.ts";
import { startRun } from "../../sessions/apply.ts";
import type { Handover } from "../../sessions/run-kind.ts";
import type { SessionSetup } from "../../sessions/setup/agent-setup.ts";
import { type Run, requeueRun, runsOf } from "../../sessions/store/runs.ts";
import { createSession, keepMsIn } from "../../sessions/store/sessions.ts";
import type { Db, Tx } from "../../store/store.ts";
import { candidatesOf, type PlannedTask } from "../plan/schema.ts";
import type { Node } from "../scheduler/graph.ts";
import type { Project } from "../store.ts";
import { type LastFailures, lastFailuresFor, stopRivals } from "./candidates.ts";
import { taskFail, taskPartial } from "./hand-in.ts";
import { lastReviewPrompt } from "./last-review-prompt.ts";
import { APPROVE_WORK, REQUEST_CHANGES } from "./review.ts";
import { attemptSettings, commandOf } from "./spec.ts";
import { agentIdOf, taskPrompt } from "./task-prompt.ts";

const DEFAULT_TIMEOUT_SECONDS = 900;
const TIMEOUT_GROWTH = 1.5;

type StartDeps = Deps<"config" | "agents">;
/** A project, or the draft of one. */
export type InScope = Pick<Project, "id" | "settings">;

/** If `main` may not spawn the agent, `main` plays its role. */
export function attemptSetup(
  config: Config,
  { id, settings: scope }: InScope,
  agentId: string,
  model?: string,
): SessionSetup {
  const isPlayed = agentId !== "main" && !maySpawn(config.main, agentId);
  const settings = { label: "", requesterId: "main", model, roleId: isPlayed ? agentId : undefined };
  return { scopeId: id, scope, agentId: isPlayed ? "main" : agentId, depth: 1, settings };
}

/** What a task says of models. That is not for its fallback agent. */
type ModelChoices = Pick<PlannedTask, "model" | "escalateTo">;

/** `--model` is for the whole project, so only a task's own `escalateTo` overrides it. */
function strongerModel(config: Config, { settings }: InScope, agentId: string, task: ModelChoices): string | undefined {
  if (task.escalateTo || settings.model || task.model === SCRIPTED_MODEL) return task.escalateTo || undefined;
  return config.members.get(agentId)?.escalateTo || undefined;
}

/** Each distinct setting that an attempt at one of these tasks may run in. */
export function attemptSetups(config: Config, project: InScope, tasks: readonly PlannedTask[]): SessionSetup[] {
  const distinct = new Map<string, SessionSetup>();
  function add(agentId: string, task: ModelChoices): void {
    for (const model of [task.model, strongerModel(config, project, agentId, task) ?? task.model])
      distinct.set(`${agentId} ${model}`, attemptSetup(config, project, agentId, model));
  }
  for (const task of tasks) {
    if (task.type === "agent") add(task.agentId ?? "main", task);
    if (task.type !== "checkpoint" && task.onFailure === "fallback") add(task.fallbackAgentId ?? "main", {});
  }
  return [...distinct.values()];
}

function modelOf(config: Config, project: InScope, node: Node): string | undefined {
  const choices: ModelChoices = node.state.onFallback ? {} : node.task;
  const stronger = node.state.hasFailedCheck ? strongerModel(config, project, agentIdOf(node), choices) : undefined;
  return stronger ?? choices.model;
}

/** Each distinct setting in which a command of the plan may run. */
export function commandSetups(config: Config, project: InScope, tasks: readonly PlannedTask[], hasSetup = false) {
  const agentIds = tasks.flatMap(
    ({ type, agentId = "main", fallbackAgentId = "main", onFailure, run, verify = [] }) => {
      const hasCommands = type !== "checkpoint" && (hasSetup || verify.length > 0);
      return [
        ...(hasCommands || run ? [agentId] : []),
        ...(hasCommands && onFailure === "fallback" ? [fallbackAgentId] : []),
      ];
    },
  );
  return [...new Set(agentIds)].map((agentId) => attemptSetup(config, project, agentId));
}

export function timeoutMsOf(config: Config, { task, state }: Node): number {
  const seconds = task.timeoutSeconds || config.agents.defaults.subagents.runTimeoutSeconds || DEFAULT_TIMEOUT_SECONDS;
  return Math.ceil(Math.min(seconds * TIMEOUT_GROWTH ** state.timeouts, MAX_SECONDS) * 1000);
}

/** Returns whether the attempt was claimed, so that it starts with the commit. */
export async function startAttempt(deps: StartDeps, tx: Tx, project: Project, node: Node, handover?: Handover) {
  const { isolation, concurrency } = project.settings;
  const count = isolation ? Math.min(candidatesOf(node.task), concurrency ?? Number.POSITIVE_INFINITY) : 1;
  const earlier = isolation && node.state.error !== undefined ? await attemptsOf(tx.db, project.id, node.task.id) : [];
  if (count === 1) return startAttemptRun(deps, tx, project, node, { handover, failures: lastFailuresFor(earlier, 1) });
  for (let candidate = 1; candidate <= count; candidate++)
    await startAttemptRun(deps, tx, project, node, { candidate, failures: lastFailuresFor(earlier, candidate) });
  return false;
}

interface RunStart {
  handover?: Handover | undefined;
  candidate?: number;
  failures: LastFailures | undefined;
}

async function startAttemptRun(
  deps: StartDeps,
  tx: Tx,
  project: Project,
  node: Node,
  { handover, candidate, failures }: RunStart,
): Promise<boolean> {
  const config = deps.config();
  const { task, state } = node;
  const setup = attemptSetup(config, project, agentIdOf(node), modelOf(config, project, node));
  // Each candidate would ask the same.
  const mayAsk = project.settings.mayAsk === true && !task.isLastReview && !candidate;
  const settings = {
    ...setup.settings,
    label: `${project.name}:${task.id}`,
    timeoutMs: timeoutMsOf(config, node),
    keepMs: keepMsIn(config),
    isClosed: true,
    extraTools: [
      taskFail.name,
      ...(task.reviews?.length ? [APPROVE_WORK, REQUEST_CHANGES] : [taskPartial.name]),
      ...(mayAsk ? [ASK_USER] : []),
    ],
    ...attemptSettings(config, project, node, candidate),
  };
  const session = await createSession(tx, { prefix: `agent:${setup.agentId}:subagent` }, { ...setup, settings });
  const hasInputs = (node.parent ?? node).dependencies.length > 0 || state.reopened || state.error;
  const context = {
    isIsolated: project.settings.isolation !== undefined,
    grants: project.settings,
    goal: project.fields.goal,
    dialogue: project.dialogue,
    mayAsk,
    failures,
    protect: settings.environment?.protect ?? [],
    language: project.fields.language ?? config.language,
    contextWindow: hasInputs && !commandOf(node) ? await deps.agents.contextWindowOf(setup) : undefined,
    fullTexts: config.home.fullTextsOf(session.id),
  };
  const text =
    commandOf(node) ?? (task.isLastReview ? lastReviewPrompt(project, node, context) : taskPrompt(node, context));
  const isClaimed = (await handover?.takeSlot(project.settings.concurrency === undefined)) ?? false;
  const kind = { type: "task", taskId: task.id, generation: state.generation } as const;
  const started = await startRun(tx, session, text, { kind, taskId: task.id, isClaimed });
  if (isClaimed) handover?.add({ ...started, session, scope: project.settings });
  return isClaimed;
}

/** A task's attempts, without the runs of the sub-agents that they spawned. Without a task, those of all. */
export const attemptsOf = async (db: Db, projectId: string, taskId?: string): Promise<Run[]> =>
  (await runsOf(db, projectId, taskId)).filter(({ kind }) => kind.type === "task");

/** The task's last attempt, or the planner that is at work on its failure. */
export const latestRunOf = async (db: Db, project: InScope, { task }: Node): Promise<Run | undefined> =>
  (await runsOf(db, project.id, task.id)).findLast(({ kind }) => kind.type === "task" || kind.type === "replan");

export async function stopAttempt(tx: Tx, lifecycle: SessionLifecycle, project: Project, node: Node): Promise<void> {
  const run = await latestRunOf(tx.db, project, node);
  if (!run) return;
  // The task may have had candidates before an edit.
  if (project.settings.isolation && run.kind.type === "task") await stopRivals(tx, lifecycle, run);
  await lifecycle.kill(tx, run.sessionKey, { isSilent: true });
}

/** For one whose question has been answered. */
export async function continueAttempt(tx: Tx, project: Project, node: Node): Promise<void> {
  const run = await latestRunOf(tx.db, project, node);
  if (run) await requeueRun(tx, run);
}
