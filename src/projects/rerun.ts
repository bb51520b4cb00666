// `muster rerun`: redoes a task, or what an edited plan changes, and all that follows.
import { type LocalizedText, messagesIn, UserError } from "../i18n/messages.ts";
import { unblockRuns } from "../runtime/blocking.ts";
import type { Tx } from "../store/store.ts";
import { reportBack } from "./chat/chat-link.ts";
import type { Dispatch } from "./dispatch.ts";
import { checkTeam, type RunOptions } from "./launch.ts";
import { withPhases } from "./plan/levels.ts";
import type { Plan, PlannedTask } from "./plan/schema.ts";
import type { AcceptedPlan } from "./plan/validate.ts";
import { conditionsOf } from "./scheduler/apply.ts";
import { Graph, isSettled, type Node } from "./scheduler/graph.ts";
import { decide, type SchedulerEvent } from "./scheduler/scheduler.ts";
import { checkWorkDir, findTask } from "./service.ts";
import type { Project } from "./store.ts";

export interface Rerun {
  taskId: string | undefined;
  edited: AcceptedPlan | undefined;
  note: string;
  options: RunOptions;
}

interface Checked {
  event: Extract<SchedulerEvent, { type: "rerun" }>;
  plan: Plan | undefined;
  options: RunOptions;
  /** The tasks that will run. */
  due: PlannedTask[];
  warnings: LocalizedText[];
}

function editedPlan({ config }: Dispatch, { fields, settings }: Project, { plan, warnings }: AcceptedPlan) {
  // An absent `isolation` may be one that code had added.
  if (plan.isolation && (plan.isolation === "worktree") !== (settings.isolation !== undefined))
    throw new UserError((t) => t.rerun.isolationChanged);
  if (plan.goal !== undefined && plan.goal !== fields.goal) warnings.push((t) => t.rerun.goalChanged);
  return { plan: withPhases(plan, messagesIn(fields.language ?? config.language)), warnings };
}

/** Refuses a rerun that could not be carried out. It tries it on a copy of the graph, and changes nothing. */
export async function checkRerun(
  dispatch: Dispatch,
  id: string,
  { taskId, edited, note, options }: Rerun,
): Promise<Checked> {
  const { config, store, projects } = dispatch;
  if (taskId === undefined && !edited) throw new UserError((t) => t.rerun.taskOrPlan);
  const project = await store.read((db) => projects.load(db, id));
  if (project.graph.status === "cancelled") throw new UserError((t) => t.rerun.cancelled(project.name), "untimely");
  const { plan, warnings = [] } = edited ? editedPlan(dispatch, project, edited) : {};

  const copy = new Graph(project.graph.listed, { ...project.graph.tally });
  const conditions = conditionsOf(config, project, Date.now());
  if (plan) decide(copy, { type: "rerun", tasks: plan.tasks, note }, conditions);
  const event = { type: "rerun", taskId: taskId && findTask(copy, taskId).task.id, tasks: plan?.tasks, note } as const;
  decide(copy, event, conditions);
  const isDue = ({ state }: Node) => !isSettled(state.status) && state.status !== "waiting";
  const due = copy.planned.filter(isDue).map(({ task }) => task);
  const settings = { ...project.settings, ...options };
  warnings.push(...(await checkTeam(dispatch, id, settings, { ...project.fields, ...plan, tasks: due })));
  await checkWorkDir(config, project.settings, options.dir);
  return { event, plan, options, due, warnings };
}

/** Tells whether it falls to this process to drive the project on. */
export async function rerun(
  dispatch: Dispatch,
  tx: Tx,
  id: string,
  { event, plan, options }: Checked,
): Promise<boolean> {
  const { projects, worker } = dispatch;
  const project = await projects.loadToChange(tx, id);
  if (plan) {
    const { tasks: _, setup, maxReviewRounds, ...edited } = plan;
    project.fields = { ...project.fields, ...edited, setup, maxReviewRounds, created: project.fields.created };
  }
  await projects.reconfigure(tx, id, { ...project.settings, ...options, language: project.fields.language });
  await reportBack(dispatch, tx, id, project.name);
  const isOurs = await worker.adopt(tx, id);
  await unblockRuns(tx, id);
  await projects.apply(tx, id, event);
  return isOurs;
}
