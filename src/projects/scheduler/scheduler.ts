// The scheduler: applies an event to a graph, and returns the changes and the commands that follow. It uses no store,
// clock or model, so it is deterministic.
import type { Outcome } from "../../tools/tool.ts";
import type { Question } from "../dialogue.ts";
import type { PlannedTask } from "../plan/schema.ts";
import { applyFinalCheck, type FinalCheckResult, scheduleFinalCheck } from "./final-check.ts";
import { type Graph, isPast, isSettled, type Node, type Status, type TaskState, throughCheckpoints } from "./graph.ts";
import { reopenTasks, revise } from "./reopening.ts";
import { type Conditions, type Decision, Transition } from "./transition.ts";

export interface Attempt {
  taskId: string;
  generation: number;
}

export interface ChangeRequest {
  by: Attempt;
  taskId: string;
  feedback: string;
}

export interface NewRound {
  request: string;
  /** The whole graph. */
  tasks: PlannedTask[];
  /** The number of the round that ends. */
  pastRound: number;
  retired: string[];
  /** Those of `retired` that no person has agreed to. */
  loosened: string[];
}

export type PersonEvent =
  | { type: "approve"; taskId: string; note?: string | undefined }
  | { type: "reject"; taskId: string; note: string }
  | { type: "provide"; taskId: string; result: string }
  | { type: "retry"; taskId: string }
  | { type: "skip"; taskId: string };

export type SchedulerEvent =
  /** The project is new, or its limits have changed. */
  | { type: "advance" }
  | ({ type: "started" } & Attempt)
  | ({ type: "ended"; outcome: Outcome } & Attempt)
  /** A reviewer has ended with change requests. Concurrent requests from other reviewers are batched with them. */
  | ({ type: "reviewed"; requests: ChangeRequest[] } & Attempt)
  | ({ type: "replanned"; plan: { tasks: PlannedTask[] } | { error: string } } & Attempt)
  | ({ type: "verified-first"; firstRun: TaskState["firstRun"] } & Attempt)
  | ({ type: "check-failed" } & Attempt)
  | ({ type: "asked"; question: Question } & Attempt)
  | { type: "answered"; taskId: string }
  | ({ type: "followed-up" } & NewRound)
  | { type: "final-checked"; generation: number; result: FinalCheckResult }
  | { type: "rerun"; taskId?: string | undefined; tasks?: PlannedTask[] | undefined; note: string }
  | { type: "cancel" }
  | PersonEvent;

/** Whether a person's decision is valid in the task's current state. */
export function accepts(node: Node, type: PersonEvent["type"]): boolean {
  const { status } = node.state;
  const isCheckpoint = node.task.type === "checkpoint";
  if (status === "asking") return type === "provide" || type === "skip";
  if (status !== "waiting" && status !== "failed") return false;
  if (type === "approve") return isCheckpoint;
  if (type === "reject")
    return isCheckpoint && throughCheckpoints([node]).some(({ task }) => task.type !== "checkpoint");
  return type !== "retry" || !isCheckpoint;
}

/** A stale event, or one that does not fit the task's state, changes nothing. */
export function decide(graph: Graph, event: SchedulerEvent, conditions: Conditions): Decision {
  const transition = new Transition(graph, conditions);
  handle(transition, event);
  const decision = transition.finish();
  scheduleFinalCheck(transition);
  return decision;
}

/** Returns the attempt's task, unless the attempt is stale. */
function currentNodeOf({ graph }: Transition, { taskId, generation }: Attempt, status: Status): Node | undefined {
  const node = graph.nodes.get(taskId);
  return node?.state.generation === generation && node.state.status === status ? node : undefined;
}

function handle(transition: Transition, event: SchedulerEvent): void {
  const { graph, conditions } = transition;
  const ifCurrent = (attempt: Attempt, status: Status, apply: (node: Node) => void) => {
    const node = currentNodeOf(transition, attempt, status);
    if (node) apply(node);
  };
  switch (event.type) {
    case "advance":
      transition.recheck(graph.nodes.values());
      break;
    case "started":
      ifCurrent(event, "starting", (node) =>
        transition.move(node, { status: "in-progress", startedAt: node.state.startedAt ?? conditions.now }),
      );
      break;
    case "ended":
      ifCurrent(event, "in-progress", (node) => applyOutcome(transition, node, event.outcome));
      break;
    case "reviewed":
      ifCurrent(event, "in-progress", (node) => applyReview(transition, node, event.requests));
      break;
    case "replanned":
      ifCurrent(event, "replanning", (node) => applyReplan(transition, node, event.plan));
      break;
    case "verified-first":
      ifCurrent(event, "in-progress", (node) => transition.move(node, { firstRun: event.firstRun }));
      break;
    case "check-failed":
      ifCurrent(event, "in-progress", (node) => transition.move(node, { hasFailedCheck: true }));
      break;
    case "asked":
      for (const status of ["in-progress", "replanning"] as const) {
        const question = { ...event.question, isPlanners: status === "replanning" };
        ifCurrent(event, status, (node) => transition.move(node, { status: "asking", question }));
      }
      break;
    case "answered":
      applyAnswer(transition, graph.node(event.taskId));
      break;
    case "followed-up":
      beginRound(transition, event);
      break;
    case "final-checked":
      applyFinalCheck(transition, event.generation, event.result);
      break;
    case "rerun":
      if (graph.status !== "cancelled") rerun(transition, event);
      break;
    case "cancel":
      if (graph.status !== "completed" && graph.count("done", "skipped") === graph.nodes.size) {
        graph.counters.isCancelled = true;
        transition.decision.finalCheck.push("end");
      }
      for (const node of graph.nodes.values())
        if (!isSettled(node.state.status)) transition.withdraw(node, { status: "cancelled" });
      break;
    default:
      if (accepts(graph.node(event.taskId), event.type)) applyPersonEvent(transition, graph.node(event.taskId), event);
  }
}

function applyOutcome(transition: Transition, node: Node, outcome: Outcome): void {
  const { task, state } = node;
  if (outcome.status === "success") {
    const { result, proof } = outcome;
    transition.settle(node, { status: "done", result, proof, doneBy: "attempt", error: undefined });
    return;
  }
  const { error, status } = outcome;
  const failed = { error, failures: state.failures + 1, timeouts: state.timeouts + Number(status === "timeout") };
  // Only a person can tell whether an interrupted command may run again.
  if (status === "unknown") transition.move(node, { status: "waiting", error });
  else if (failed.failures > (task.retryLimit ?? transition.conditions.retryLimit))
    transition.applyOnFailure(node, failed);
  else transition.move(node, { ...failed, status: "queued", retries: state.retries + 1 });
}

function applyAnswer(transition: Transition, node: Node): void {
  const { question } = node.state;
  if (!question) return;
  // The planner takes none of the project's slots.
  if (question.isPlanners) transition.continueRun(node, "replanning");
  else transition.move(node, { status: "answered" });
  // Only a reshaping stores the project's dialogue, which has the new answer.
  transition.decision.reshaped.add(node.task.id);
}

/** The items of one `forEach` share their rounds, or a thousand of them could each send the same task back. */
function applyReview(transition: Transition, reviewer: Node, requests: ChangeRequest[]): void {
  const { maxReviewRounds, t } = transition.conditions;
  const hasRoundsLeft = (node: Node) => ((node.parent ?? node).state.reviewRounds ?? 0) < maxReviewRounds;
  if (!hasRoundsLeft(reviewer)) {
    const own = requests.filter(({ by }) => by.taskId === reviewer.task.id);
    const asked = own.map(({ taskId, feedback }) => `${taskId}: ${feedback}`);
    transition.applyOnFailure(reviewer, { error: t.review.usedUp(maxReviewRounds, asked) }, reviewer.task.isLastReview);
    return;
  }
  const granted = requests.flatMap((request) => {
    const node = currentNodeOf(transition, request.by, "in-progress");
    return node && hasRoundsLeft(node) ? [{ ...request, counter: node.parent ?? node }] : [];
  });
  for (const counter of new Set(granted.map(({ counter }) => counter)))
    transition.move(counter, { reviewRounds: (counter.state.reviewRounds ?? 0) + 1 });
  for (const { by, taskId, feedback } of granted)
    reopenTasks(transition, [transition.graph.node(taskId)], { reviewer: by.taskId }, feedback);
}

/** What makes a task's result count as proved. The last review follows the other tasks. */
const checksOf = ({
  verify = [],
  protect = [],
  reviews = [],
  cites,
  failsFirst,
  recheck,
  isLastReview,
}: PlannedTask) => [
  ...[...verify, ...protect, ...(isLastReview ? [] : reviews)],
  ...Object.entries({ cites, failsFirst, recheck: verify.length > 0 && recheck !== false }).flatMap(([name, isOn]) =>
    isOn ? name : [],
  ),
];

/** If the planner leaves the failed task unchanged, the task is retried. */
function applyReplan(transition: Transition, node: Node, plan: { tasks: PlannedTask[] } | { error: string }): void {
  const { error = "" } = node.state;
  if ("error" in plan) {
    transition.block(node, { error: `${error}\n${transition.conditions.t.replan.failed(plan.error)}` });
    return;
  }
  const { graph } = transition;
  const ids = graph.planned.map(({ task }) => task.id);
  // A person has not asked for an escalation, so it may not quietly deliver other files either.
  const dutiesOf = (task: PlannedTask) => [
    ...checksOf(task),
    ...((graph.counters.escalatedAfterCallId && task.outputs) || []),
  ];
  const next = new Map(plan.tasks.map((task) => [task.id, dutiesOf(task)]));
  const loosened = graph.planned.filter(({ task }) =>
    dutiesOf(task).some((duty) => !next.get(task.id)?.includes(duty)),
  );
  graph.counters.loosened = [...new Set([...(graph.counters.loosened ?? []), ...loosened.map(({ task }) => task.id)])];
  transition.resetAttempts(node);
  revise(transition, plan.tasks, "planner", `${node.task.id}: ${error}`);
  graph.counters.dropped = [...(graph.counters.dropped ?? []), ...ids].filter((id) => !graph.nodes.has(id));
}

/**
 * Nothing starts in a blocked project, so agents that have failed are retried too. A failed command may have done a part of
 * its work, so it waits for a person instead.
 */
function rerun(transition: Transition, { taskId, tasks, note }: Extract<SchedulerEvent, { type: "rerun" }>): void {
  if (tasks) revise(transition, tasks, "person", taskId === undefined ? note : "");
  const node = taskId === undefined ? undefined : transition.graph.nodes.get(taskId);
  if (node) reopenTasks(transition, [node], "person", note);
  transition.graph.counters.sentBackFor = [];
  for (const other of transition.graph.listed) {
    if (other.state.status !== "failed") continue;
    if (other.task.type === "command") transition.move(other, { status: "waiting" });
    else retry(transition, other);
  }
}

/** What has ended becomes the past. What has not is a part of the new round, as after a rerun. */
function beginRound(transition: Transition, { request, tasks, pastRound, retired, loosened }: NewRound): void {
  const { graph } = transition;
  for (const node of graph.listed.filter(({ state }) => isSettled(state.status))) {
    const isRetired = retired.includes((node.parent ?? node).task.id) || undefined;
    graph.set(node, { ...node.state, pastRound: node.state.pastRound ?? pastRound, isRetired });
  }
  Object.assign(graph.counters, { replans: 0, escalatedAfterCallId: undefined, dropped: [], loosened });
  // Each round has a last review of its own, which may get the same id.
  const lastReview = graph.planned.find(({ task }) => task.isLastReview);
  if (lastReview) {
    transition.withdraw(lastReview, { status: "pending", reopened: undefined });
    transition.decision.reshaped.add(lastReview.task.id);
    graph.define(graph.listed.filter((node) => node !== lastReview));
  }
  rerun(transition, { type: "rerun", tasks, note: request });
}

function retry(transition: Transition, node: Node): void {
  // A failed task has settled dependants only if the final check has failed it.
  const ended = (node.parent ?? node).dependants.filter(({ state }) => isSettled(state.status));
  if (ended.length > 0) reopenTasks(transition, ended, "person", "");
  transition.resetAttempts(node, { reviewRounds: undefined });
  if (node.parent) transition.move(node.parent, { reviewRounds: undefined });
}

/** What a checkpoint passes: the tasks before it, and those of earlier rounds only if it follows no other. */
export function workBefore(checkpoint: Node): Node[] {
  const all = throughCheckpoints(checkpoint.dependencies);
  const present = all.filter((node) => !isPast(node));
  return present.some(({ task }) => task.type !== "checkpoint") ? present : all;
}

function applyPersonEvent(transition: Transition, node: Node, event: PersonEvent): void {
  const done = { status: "done", doneBy: "person", error: undefined } as const;
  if (event.type === "approve") transition.settle(node, { ...done, result: event.note ?? "" });
  if (event.type === "provide") transition.settle(node, { ...done, result: event.result });
  if (event.type === "skip") transition.settle(node, { status: "skipped" });
  if (event.type === "reject") reopenTasks(transition, workBefore(node), "person", event.note);
  if (event.type === "retry") retry(transition, node);
}
