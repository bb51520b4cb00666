// Applies the scheduler's decisions. The new states, the runs that they start or stop, and the events are one transaction.
import type { Config } from "../config/config.ts";
import type { Lifecycle, Recipient } from "../sessions/lifecycle.ts";
import type { Recipients } from "../sessions/runs.ts";
import { type ScopeSettings, saveScope } from "../sessions/scopes.ts";
import type { Turns } from "../sessions/turns.ts";
import { type Event, recordEvent } from "../store/events.ts";
import type { Tx } from "../store/store.ts";
import { startAttempt, stopAttempt } from "./attempts.ts";
import { agentIdOf } from "./briefing.ts";
import { FRESH, Graph, type ProjectStatus, type TaskState } from "./graph.ts";
import type { Plan, PlannedTask } from "./plan-schema.ts";
import { type Project, type ProjectRef, ProjectStore } from "./project-store.ts";
import { type Decision, decide, type SchedulerEvent } from "./scheduler.ts";

export type TaskNews =
  "started" | "done" | "retrying" | "failed" | "skipped" | "awaits-approval" | "awaits-result" | "reopened";

declare module "../store/events.ts" {
  interface EventKinds {
    task: { taskId: string; news: TaskNews; agentId: string | null; detail?: string | undefined };
    progress: { finished: number; total: number };
    project: { status: ProjectStatus };
  }
}

/** A file may be half done: what is done or skipped keeps its result, and the rest starts afresh. */
function stateOf({ status, result, error, retries, startedAt, completedAt }: PlannedTask): TaskState {
  if (status !== "done" && status !== "skipped") return FRESH;
  const textOf = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
  const timeOf = (value: unknown) => Date.parse(String(value)) || undefined;
  const times = { startedAt: timeOf(startedAt), completedAt: timeOf(completedAt) };
  return { ...FRESH, ...times, status, result: textOf(result), error: textOf(error), retries: Number(retries) || 0 };
}

function newsOf({ node, from, to }: Decision["changes"][number]): Event | undefined {
  const isCheckpoint = node.task.type === "checkpoint";
  const event = (news: TaskNews, detail?: string): Event => ({
    type: "task",
    taskId: node.task.id,
    news,
    agentId: isCheckpoint ? null : agentIdOf(node),
    detail: detail?.slice(0, 500),
  });
  switch (to.status) {
    case "in-progress":
      return event("started");
    case "done":
      return event("done");
    case "failed":
    case "skipped":
      return event(to.status, to.error);
    case "waiting":
      return isCheckpoint ? event("awaits-approval", node.task.description) : event("awaits-result", to.error);
    case "queued":
      return from === "pending" || from === "starting" ? undefined : event("retrying", to.error);
    case "pending":
      return from === "pending" ? undefined : event("reopened", to.reopened?.notes.at(-1));
    default:
      return undefined;
  }
}

export class Projects extends ProjectStore {
  constructor(
    private readonly config: Config,
    private readonly turns: Turns,
    private readonly lifecycle: Lifecycle,
  ) {
    super();
  }

  readonly recipient: Recipient<Recipients["task"]> = {
    started: (tx, run, about) => this.apply(tx, run.scopeId, { type: "started", ...about }),
    ended: (tx, run, about, outcome) => this.apply(tx, run.scopeId, { type: "ended", ...about, outcome }),
  };

  async create(tx: Tx, { id, name }: ProjectRef, { tasks, ...fields }: Plan, settings: ScopeSettings): Promise<void> {
    const graph = new Graph(tasks.map((task) => ({ task, state: stateOf(task) })));
    const project = { id, name, fields, settings, graph, version: 0 };
    const decision = this.decide(tx, project, { type: "advance" });
    await saveScope(tx, id, settings);
    await this.insert(tx, project);
    await this.carryOut(tx, project, decision, "active");
  }

  async apply(tx: Tx, id: string, event: SchedulerEvent): Promise<void> {
    const project = await this.loadToChange(tx, id);
    const statusBefore = project.graph.status;
    const decision = this.decide(tx, project, event);
    if (decision.changes.length === 0) return;
    await this.save(tx, project, new Set(decision.changes.map(({ node }) => node)));
    await this.carryOut(tx, project, decision, statusBefore);
    tx.wake();
  }

  /** Changes what the project remembers. Runs that are at work keep what they began with. */
  async reconfigure(tx: Tx, id: string, settings: ScopeSettings): Promise<void> {
    const project = Object.assign(await this.loadToChange(tx, id), { settings });
    await saveScope(tx, id, settings);
    await this.save(tx, project, []);
  }

  private decide(tx: Tx, { graph, fields, settings }: Project, event: SchedulerEvent): Decision {
    const { maxChildrenPerAgent, maxConcurrent } = this.config.agents.defaults.subagents;
    const slots = settings.concurrency ?? Math.min(maxChildrenPerAgent, maxConcurrent);
    return decide(graph, event, { now: tx.now, slots, retryLimit: fields.retryLimit });
  }

  private async carryOut(
    tx: Tx,
    project: Project,
    { changes, commands }: Decision,
    statusBefore: ProjectStatus,
  ): Promise<void> {
    const { graph, fields } = project;
    for (const { type, node } of commands) {
      if (type === "start") await startAttempt(tx, this.config, this.turns, project, node);
      else await stopAttempt(tx, this.lifecycle, project, node);
    }
    const events = changes.flatMap((change) => newsOf(change) ?? []);
    const reportsProgress =
      (fields.level === "L" || fields.level === "XL") && changes.some(({ to }) => to.status === "done");
    if (graph.status !== statusBefore) events.push({ type: "project", status: graph.status });
    else if (reportsProgress)
      events.push({ type: "progress", finished: graph.count("done", "skipped"), total: graph.nodes.size });
    for (const event of events) await recordEvent(tx, project.id, event);
  }
}
