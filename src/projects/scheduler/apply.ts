// Applies the scheduler's decisions. The new states, the runs that they start or stop, and the events are one transaction.
import type { Config } from "../../config/config.ts";
import { allOf, messagesIn } from "../../i18n/messages.ts";
import type { Lifecycle } from "../../sessions/lifecycle.ts";
import { type ScopeSettings, saveScope } from "../../sessions/store/scopes.ts";
import type { Turns } from "../../sessions/turn.ts";
import { recordEvent } from "../../store/events.ts";
import type { Tx } from "../../store/store.ts";
import type { Outcome } from "../../tools/tool.ts";
import { requestsWith } from "../attempts/review.ts";
import { startAttempt, stopAttempt } from "../attempts/start.ts";
import { plannedByMain } from "../checks/permission.ts";
import { taskEventOf } from "../events.ts";
import { notifyOfEvent } from "../notifications.ts";
import { checkReplan, startReplan } from "../planner/replan.ts";
import { type Project, ProjectStore } from "../store.ts";
import { Graph, type ProjectStatus, type Row } from "./graph.ts";
import { type Attempt, decide, type SchedulerEvent } from "./scheduler.ts";
import type { Conditions, Decision } from "./transition.ts";

const DEFAULT_REVIEW_ROUNDS = 2;

export function conditionsOf(config: Config, { fields, settings }: Project, now: number): Conditions {
  const { maxChildrenPerAgent, maxConcurrent } = config.agents.defaults.subagents;
  const { retryLimit, maxReviewRounds = DEFAULT_REVIEW_ROUNDS, language = config.language } = fields;
  const slots = settings.concurrency ?? Math.min(maxChildrenPerAgent, maxConcurrent);
  return { now, slots, retryLimit, maxReviewRounds, t: messagesIn(language) };
}

export class Projects extends ProjectStore {
  constructor(
    private readonly config: Config,
    private readonly turns: Turns,
    private readonly lifecycle: Lifecycle,
  ) {
    super();
  }

  readonly recipients: Lifecycle["recipients"] = {
    task: {
      started: (tx, run, about) => this.apply(tx, run.scopeId, { type: "started", ...about }),
      ended: async (tx, run, about, outcome) => {
        const requests =
          outcome.status === "success"
            ? []
            : await requestsWith(tx.db, (await this.load(tx.db, run.scopeId)).graph, run);
        const event =
          requests.length > 0 ? ({ type: "reviewed", requests } as const) : ({ type: "ended", outcome } as const);
        await this.apply(tx, run.scopeId, { ...event, ...about });
      },
    },
    replan: { ended: (tx, run, about, outcome) => this.hearPlanner(tx, run.scopeId, about, outcome) },
  };

  async create(tx: Tx, founding: Omit<Project, "graph" | "version">, rows: Row[]): Promise<void> {
    const { id, settings } = founding;
    const project = { ...founding, graph: new Graph(rows), version: 0 };
    const decision = decide(project.graph, { type: "advance" }, conditionsOf(this.config, project, tx.now));
    await saveScope(tx, id, settings);
    await this.insert(tx, project);
    await this.carryOut(tx, project, decision, "active");
  }

  async apply(tx: Tx, id: string, event: SchedulerEvent): Promise<void> {
    const project = await this.loadToChange(tx, id);
    const statusBefore = project.graph.status;
    const decision = decide(project.graph, event, conditionsOf(this.config, project, tx.now));
    if (decision.changes.length + decision.reshaped.size === 0) return;
    await this.save(
      tx,
      project,
      decision.changes.map(({ node }) => node.task.id),
      decision.reshaped,
    );
    await this.carryOut(tx, project, decision, statusBefore);
    if (event.type !== "started") tx.wake();
  }

  /** Changes what the project remembers. Runs that are at work keep what they began with. */
  async reconfigure(tx: Tx, id: string, settings: ScopeSettings): Promise<void> {
    const project = Object.assign(await this.loadToChange(tx, id), { settings });
    await saveScope(tx, id, settings);
    await this.save(tx, project);
  }

  private async hearPlanner(tx: Tx, id: string, attempt: Attempt, outcome: Outcome): Promise<void> {
    const event = { type: "replanned", ...attempt } as const;
    if (outcome.status !== "success") return this.apply(tx, id, { ...event, plan: outcome });
    const { graph, settings } = await this.load(tx.db, id);
    const checked = await checkReplan(this.config, graph, attempt.taskId, JSON.parse(outcome.result));
    const t = messagesIn(settings.language ?? this.config.language);
    if ("errors" in checked)
      return this.apply(tx, id, { ...event, plan: { error: allOf(checked.errors, t).join(" ") } });
    await this.reconfigure(tx, id, plannedByMain(settings));
    await this.apply(tx, id, { ...event, plan: checked });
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
      else if (type === "replan") await startReplan(tx, this.config, project, node);
      else await stopAttempt(tx, this.lifecycle, project, node);
    }
    const events = changes.flatMap((change) => (graph.nodes.has(change.node.task.id) && taskEventOf(change)) || []);
    const reportsProgress =
      (fields.level === "L" || fields.level === "XL") && changes.some(({ to }) => to.status === "done");
    if (graph.status !== statusBefore) events.push({ type: "project", status: graph.status });
    else if (reportsProgress)
      events.push({ type: "progress", finished: graph.count("done", "skipped"), total: graph.nodes.size });
    for (const event of events) {
      await recordEvent(tx, project.id, event);
      await notifyOfEvent(tx, this.config, project, event);
    }
  }
}
