// Applies the scheduler's decisions. The new states, the runs that they start or stop, and the events are one transaction.
import fs from "node:fs";
import type { Config } from "../../config/config.ts";
import type { Deps } from "../../deps.ts";
import { localizeAll, messagesIn } from "../../i18n/messages.ts";
import type { Handover, RunEnd } from "../../sessions/run-kind.ts";
import { readScope, type ScopeSettings, saveScope } from "../../sessions/store/scopes.ts";
import { recordEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import { rivalsOf, withRivalsErrors } from "../attempts/candidates.ts";
import { requestsWith } from "../attempts/review.ts";
import { continueAttempt, startAttempt, stopAttempt } from "../attempts/start.ts";
import { plannedByMain } from "../checks/permission.ts";
import { finalCheckResultOf, startFinalCheck, stopFinalCheck } from "../final-check/start.ts";
import { notifyOfEvent } from "../notifications/notify.ts";
import { taskEventOf } from "../notifications/task-events.ts";
import { checkReplan, startEscalation, startReplan } from "../planner/replan.ts";
import type { Project } from "../store.ts";
import { Graph, type ProjectStatus, type Row } from "./graph.ts";
import { type Attempt, decide, type SchedulerEvent } from "./scheduler.ts";
import type { Conditions, Decision } from "./transition.ts";

const DEFAULT_REVIEW_ROUNDS = 2;

export function conditionsOf(config: Config, { fields, settings }: Project, now: number): Conditions {
  const { maxChildrenPerAgent, maxConcurrent } = config.agents.defaults.subagents;
  const { retryLimit, maxReviewRounds = DEFAULT_REVIEW_ROUNDS, language = config.language } = fields;
  const slots = settings.concurrency ?? Math.min(maxChildrenPerAgent, maxConcurrent);
  const [t, { dir }] = [messagesIn(language), settings];
  const whyNoWorkDir = () => (dir && !fs.existsSync(dir) ? t.project.dirGone(dir) : undefined);
  const mayEscalate = settings.isPlanned && !settings.isOneAgent;
  return { now, slots, retryLimit, maxReviewRounds, mayEscalate, t, whyNoWorkDir };
}

export class ProjectScheduler {
  constructor(private readonly deps: Deps<"config" | "agents" | "lifecycle" | "projectStore">) {}

  async create(tx: Tx, fields: Omit<Project, "graph" | "version" | "phase">, rows: Row[], warnings: string[]) {
    const project: Project = { ...fields, graph: new Graph(rows), version: 0, phase: "running" };
    const decision = this.decide(tx, project, { type: "advance" });
    await saveScope(tx, project.id, project.settings);
    await this.deps.projectStore.insert(tx, project, warnings);
    await this.execute(tx, project, decision, "active");
  }

  /** With a `handover`, the attempts that it starts may be claimed in this same transaction. */
  async apply(tx: Tx, id: string, event: SchedulerEvent, handover?: Handover): Promise<void> {
    const { projectStore } = this.deps;
    const project = await projectStore.loadToChange(tx, id);
    const statusBefore = project.graph.status;
    const decision = this.decide(tx, project, event);
    if (decision.changes.length + decision.reshaped.size + decision.finalCheck.length === 0) return;
    await this.execute(tx, project, decision, statusBefore, handover);
    const changed = decision.changes.map(({ node }) => node.task.id);
    await projectStore.save(tx, project, changed, decision.reshaped);
  }

  /** Changes what the project remembers. Runs that are at work keep what they began with. */
  async reconfigure(tx: Tx, id: string, change: (settings: ScopeSettings) => ScopeSettings): Promise<void> {
    const project = await this.deps.projectStore.loadToChange(tx, id);
    // The cached settings lack what was added to the scope with no new version, such as its pull request.
    project.settings = change((await readScope(tx.db, id)).settings);
    await saveScope(tx, id, project.settings);
    await this.deps.projectStore.save(tx, project);
  }

  async onAttemptEnd(tx: Tx, { run, outcome, handover }: RunEnd, attempt: Attempt): Promise<void> {
    if (outcome.status === "success")
      return this.apply(tx, run.scopeId, { ...attempt, type: "ended", outcome }, handover);
    // An attempt has failed only when its last candidate has.
    if ((await rivalsOf(tx.db, run)).length > 0) return;
    const { graph, settings } = await this.deps.projectStore.load(tx.db, run.scopeId);
    const t = messagesIn(settings.language ?? this.deps.config().language);
    const requests = await requestsWith(tx.db, graph, run);
    const event =
      requests.length > 0
        ? ({ type: "reviewed", requests } as const)
        : ({ type: "ended", outcome: await withRivalsErrors(tx.db, run, outcome, t) } as const);
    await this.apply(tx, run.scopeId, { ...attempt, ...event }, handover);
  }

  onFinalCheckEnd(tx: Tx, { run, outcome }: RunEnd, generation: number): Promise<void> {
    return this.apply(tx, run.scopeId, { type: "final-checked", generation, result: finalCheckResultOf(outcome) });
  }

  async onReplanEnd(tx: Tx, { run: { scopeId: id }, outcome }: RunEnd, attempt: Attempt): Promise<void> {
    const config = this.deps.config();
    const event = { ...attempt, type: "replanned" } as const;
    if (outcome.status !== "success") return this.apply(tx, id, { ...event, plan: outcome });
    const { graph, settings, fields } = await this.deps.projectStore.load(tx.db, id);
    const checked = await checkReplan(config, { graph, fields }, attempt.taskId, JSON.parse(outcome.result));
    const t = messagesIn(settings.language ?? config.language);
    if ("errors" in checked)
      return this.apply(tx, id, { ...event, plan: { error: localizeAll(checked.errors, t).join(" ") } });
    await this.reconfigure(tx, id, plannedByMain);
    await this.apply(tx, id, { ...event, plan: checked });
  }

  private decide(tx: Tx, project: Project, event: SchedulerEvent): Decision {
    return decide(project.graph, event, conditionsOf(this.deps.config(), project, tx.now));
  }

  private async execute(tx: Tx, project: Project, decision: Decision, was: ProjectStatus, handover?: Handover) {
    const { changes, commands } = decision;
    const { graph, fields } = project;
    const config = this.deps.config();
    const events = changes.flatMap((change) => (graph.nodes.has(change.node.task.id) && taskEventOf(change)) || []);
    const reportsProgress =
      (fields.level === "L" || fields.level === "XL") && changes.some(({ to }) => to.status === "done");
    if (graph.status !== was) events.push({ type: "project", status: graph.status });
    else if (reportsProgress)
      events.push({ type: "progress", finished: graph.count("done", "skipped"), total: graph.nodes.size });

    if (decision.finalCheck.includes("stop")) await stopFinalCheck(tx, this.deps.lifecycle, project);
    if (decision.finalCheck.includes("start")) await startFinalCheck(tx, config, project);
    // A stopped attempt has to have let go of its files before the next begins, which only the queue can tell.
    const direct = commands.some(({ type }) => type === "stop") ? undefined : handover;
    for (const { type, node } of commands) {
      if (type === "stop") await stopAttempt(tx, this.deps.lifecycle, project, node);
      else if (type === "continue") await continueAttempt(tx, project, node);
      else if (type === "replan") await startReplan(tx, config, project, node);
      else if (type === "escalate") await startEscalation(tx, config, project, node);
      else if (await startAttempt(this.deps, tx, project, node, direct)) {
        const attempt = { taskId: node.task.id, generation: node.state.generation };
        const started = this.decide(tx, project, { type: "started", ...attempt });
        events.push(...started.changes.flatMap((change) => taskEventOf(change) ?? []));
      }
    }
    for (const event of events) {
      recordEvent(tx, project.id, event);
      await notifyOfEvent(tx, config, project, event);
    }
  }
}
