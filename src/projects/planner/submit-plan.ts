// The tool with which the planner answers. Whatever its parameters offer, it takes any plan that a person could have written.
import { prompt } from "../../assets.ts";
import type { Deps } from "../../deps.ts";
import { type LocalizedText, localizeAll, messagesIn, UserError } from "../../i18n/messages.ts";
import { isTooDeep } from "../../input/data.ts";
import { isMap } from "../../input/fields.ts";
import { errorsOf, parse } from "../../input/parse.ts";
import { openRunOf, StaleClaimError } from "../../sessions/store/runs.ts";
import { readScope, type ScopeSettings } from "../../sessions/store/scopes.ts";
import type { Tool, ToolResult } from "../../tools/tool.ts";
import { commandSetups } from "../attempts/start.ts";
import { isNamedAsCheck } from "../checks/check-files.ts";
import { permittedActors, plannedByMain } from "../checks/permission.ts";
import { mergeFollowUp } from "../follow-up/plan.ts";
import { UndoneWork } from "../follow-up/undone.ts";
import type { ProjectRequest } from "../lifecycle.ts";
import { nameFrom } from "../names.ts";
import { levelOf } from "../plan/levels.ts";
import { withCites, withReviews } from "../plan/reviewers.ts";
import { type PlannedTask, planSchema, taskSchema } from "../plan/schema.ts";
import { checkPlan } from "../plan/validate.ts";
import { taskIdErrors } from "../plan/validate-names.ts";
import { ITEM } from "../scheduler/for-each.ts";
import { type Graph, isSettled } from "../scheduler/graph.ts";
import { requestWithId } from "../store.ts";
import { givenTasksIn } from "./merge-tasks.ts";
import { misreadingsOf } from "./misreadings.ts";
import { planParameters } from "./plan-parameters.ts";
import { checkReplan } from "./replan.ts";
import { SUBMIT_PLAN } from "./setup.ts";

type PlanDeps = Deps<"config" | "store" | "projectStore" | "projectHistory" | "agents">;
type Verdict = { accepted: unknown } | { errors: LocalizedText[] };

/** A model does not get to say that a task is done already, or to choose what the user pays for. */
const withoutState = (task: PlannedTask) => ({
  ...task,
  status: undefined,
  result: undefined,
  model: undefined,
  escalateTo: undefined,
  candidates: undefined,
  isLastReview: undefined,
});

/** To skip its only task would block a project with no failure to retry. */
const needed = (task: PlannedTask): PlannedTask => (task.onFailure === "skip" ? { ...task, onFailure: "block" } : task);

/** Told now, the planner can still do without a command that could not be run. */
async function commandErrors(
  deps: PlanDeps,
  scope: ScopeSettings,
  tasks: PlannedTask[],
  hasSetup = false,
): Promise<LocalizedText[]> {
  const [config, project] = [deps.config(), { id: "", settings: plannedByMain(scope) }];
  try {
    for (const setup of commandSetups(config, project, tasks)) permittedActors(config, setup);
    for (const setup of commandSetups(config, project, tasks, hasSetup))
      if (!(await deps.agents.teamMayRunCommands(setup, ["main"]))) return [(t) => t.sandbox.leaveOutCommands];
    return [];
  } catch (error) {
    if (error instanceof UserError) return [error.text];
    throw error;
  }
}

async function judgePlan(
  deps: PlanDeps,
  request: ProjectRequest,
  dir: string | undefined,
  input: Record<string, unknown>,
): Promise<Verdict> {
  const { options: scope, text, answers = [] } = request;
  const { project, level, template, setup, criteria, assumptions, tasks } = input;
  const name = typeof project === "string" && /[\p{L}\p{N}]/u.test(project) ? nameFrom(project) : undefined;
  const checked = await checkPlan(
    { project: name, level, template, setup, criteria, assumptions, tasks },
    deps.config(),
  );
  if ("errors" in checked) return checked;
  const { plan } = checked;
  const errors = [
    ...taskIdErrors(plan.tasks),
    // What the person has said since may have changed a file's name.
    ...misreadingsOf(answers.length > 0 ? "" : text, plan, dir),
    ...(await commandErrors(deps, scope, plan.tasks, Boolean(plan.setup?.length))),
  ];
  if (errors.length > 0) return { errors };
  // The graph is what will run, so it outranks a grade that contradicts it.
  const contradicts = plan.level === undefined || (plan.level === "S" && plan.tasks.length > 1);
  const graded = { ...plan, level: contradicts ? levelOf(plan) : plan.level };
  const planned = plan.tasks.map(withoutState).map(withCites);
  return { accepted: { ...graded, tasks: withReviews(planned.length === 1 ? planned.map(needed) : planned) } };
}

/** They would be ignored, after the tasks around them had been paid for. */
const changesToDoneTasks = (graph: Graph, submitted: unknown): LocalizedText[] =>
  [...givenTasksIn(submitted)].flatMap(([id, { description }]): LocalizedText[] => {
    const { task, state } = graph.nodes.get(id) ?? {};
    const isChanged =
      graph.counters.escalatedAfterCallId && state?.status === "done" && description !== task?.description;
    return isChanged ? [(t) => t.plan.isDone(id)] : [];
  });

/** The graph may move on before the run has ended, so what is accepted is the submission, which is then merged again. */
async function judgeReplan(deps: PlanDeps, id: string, failedId: string, tasks: unknown): Promise<Verdict> {
  const { graph, settings, fields } = await deps.projectStore.loadCopy(deps.store, id);
  const checked = await checkReplan(deps.config(), { graph, fields }, failedId, tasks);
  if ("errors" in checked) return checked;
  const left = checked.tasks.filter((task) => !isSettled(graph.nodes.get(task.id)?.state.status ?? "pending"));
  const errors = [...changesToDoneTasks(graph, tasks), ...(await commandErrors(deps, settings, left))];
  return errors.length > 0 ? { errors } : { accepted: tasks };
}

const followUpFields = planSchema.pick({ criteria: true, assumptions: true, retires: true, setup: true });

async function judgeFollowUp(
  deps: PlanDeps,
  id: string,
  scope: ScopeSettings,
  input: Record<string, unknown>,
): Promise<Verdict> {
  const { criteria, assumptions, retires, setup, tasks } = input;
  const parsed = parse(followUpFields, { criteria, assumptions, retires, setup });
  if (!("value" in parsed)) return { errors: errorsOf(parsed) };
  const project = await deps.projectStore.loadCopy(deps.store, id);
  const undone = new UndoneWork(project, await deps.projectHistory.authorsOf(id));
  const merged = await mergeFollowUp(deps.config(), project, undone, { ...parsed.value, tasks });
  if ("errors" in merged) return merged;
  const due = merged.due.filter(({ isLastReview }) => !isLastReview).map(withoutState);
  if (due.length === 0) return { errors: [(t) => t.plan.notAPlan] };
  const errors = await commandErrors(deps, scope, due, Boolean(parsed.value.setup?.length));
  return errors.length > 0
    ? { errors }
    : { accepted: { ...parsed.value, tasks: due.length === 1 ? due.map(needed) : due } };
}

/**
 * Returns `undefined` if the plan is more than one agent's task. A fallback or a replan would bring in another agent.
 * Without criteria there would be no last review.
 */
function asOneAgent(plan: Record<string, unknown>, request: string): Record<string, unknown> | undefined {
  const { tasks, criteria } = plan;
  const [task, ...others] = Array.isArray(tasks) ? tasks : [];
  // It is no plan at all, which the usual checks will say.
  if (!isMap(task)) return plan;
  const parsed = parse(taskSchema, task);
  if (others.length > 0 || ("value" in parsed && parsed.value.type !== "agent")) return undefined;
  const hasCriteria = [criteria].flat().some(Boolean);
  return { ...plan, tasks: [{ ...task, onFailure: "block" }], criteria: hasCriteria ? criteria : [request] };
}

async function judgeRequest(deps: PlanDeps, id: string, given: Record<string, unknown>): Promise<Verdict> {
  const { request } = await requestWithId(deps.store.db, id);
  const { options, followsUp } = request;
  const input = options.isOneAgent ? asOneAgent(given, request.text) : given;
  if (!input) return { errors: [() => prompt("planner/one-agent")] };
  if (followsUp) return judgeFollowUp(deps, followsUp.id, options, input);
  const { dir } = (await readScope(deps.store.db, id)).settings;
  return judgePlan(deps, request, dir, input);
}

async function judge(deps: PlanDeps, sessionKey: string, input: Record<string, unknown>): Promise<ToolResult> {
  const [config, { store }] = [deps.config(), deps];
  const run = await openRunOf(store.db, sessionKey);
  if (!run) throw new StaleClaimError();
  const { scopeId, kind } = run;
  const tasks = meantBy(unwrapped(input.tasks));
  const verdict =
    kind.type === "replan"
      ? await judgeReplan(deps, scopeId, kind.taskId, tasks)
      : await judgeRequest(deps, scopeId, { ...input, tasks });
  const t = messagesIn(config.language);
  if ("errors" in verdict) return { text: t.plan.rejected(localizeAll(verdict.errors, t)), isError: true };
  return {
    text: prompt("planner/plan-accepted"),
    ends: { status: "success", result: JSON.stringify(verdict.accepted) },
  };
}

/** Some models send a nested argument as a string of JSON. */
export function unwrapped(given: unknown): unknown {
  try {
    return typeof given === "string" ? JSON.parse(given) : given;
  } catch {
    return given;
  }
}

/** A small model fills in every field that it is offered. What can have no meaning for this task is left out. */
function withoutFiller(task: unknown): unknown {
  if (!isMap(task)) return task;
  const { id, type, description, outputs, verify, protect, forEach, reviews } = task;
  const usesItem = JSON.stringify([description, outputs]).match(ITEM);
  // For a test, it is the output that may be the mistake, so the planner has to choose.
  const protectsAllOutputs =
    Array.isArray(outputs) &&
    Array.isArray(protect) &&
    outputs.every((file) => protect.includes(file) && !isNamedAsCheck(String(file)));
  return {
    ...task,
    ...(protectsAllOutputs && { protect: protect.filter((glob) => !outputs.includes(glob)) }),
    ...(type === "agent" && { run: undefined }),
    ...([verify ?? []].flat().length === 0 && { failsFirst: undefined }),
    ...(type === "checkpoint" && { failsFirst: undefined, cites: undefined }),
    ...(forEach === id && !usesItem && { forEach: undefined }),
    ...(Array.isArray(reviews) && { reviews: reviews.filter((other) => other !== id) }),
  };
}

/** A small model may list a task twice, word for word, and keeps doing so when told. That can only mean one task. */
function meantBy(given: unknown): unknown {
  const tasks = isMap(given) ? [given] : given;
  if (!Array.isArray(tasks) || isTooDeep(tasks)) return tasks;
  return [...new Map(tasks.map((task) => [JSON.stringify(task), withoutFiller(task)])).values()];
}

export function submitPlan(deps: PlanDeps): Tool {
  return {
    name: SUBMIT_PLAN,
    description: "Submit the plan for the request.",
    effect: "reads",
    parameters: planParameters(deps.config()),
    prepare: (input) => ({ run: ({ sessionKey }) => judge(deps, sessionKey, input) }),
  };
}
