// All of scheduling. A graph and an event go in; the graph moves on, and its changes and the commands that they call
// for come out. It knows no store, clock or model, so the same events always give the same decisions.
import type { Outcome } from "../tools/tool.ts";
import { type Graph, isSettled, type Node, type Status, throughCheckpoints } from "./graph.ts";
import type { PlannedTask } from "./plan-schema.ts";
import { revise, sendBack } from "./reopening.ts";
import { type Conditions, type Decision, Step } from "./step.ts";

export interface Attempt {
  taskId: string;
  generation: number;
}

export interface ChangeRequest {
  by: Attempt;
  taskId: string;
  feedback: string;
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
  /** A reviewer has ended with its requests. Those that other reviewers have just made come with them. */
  | ({ type: "reviewed"; requests: ChangeRequest[] } & Attempt)
  | ({ type: "replanned"; plan: { tasks: PlannedTask[] } | { error: string } } & Attempt)
  | { type: "rerun"; taskId?: string | undefined; tasks?: PlannedTask[] | undefined; note: string }
  | { type: "cancel" }
  | PersonEvent;

/** Whether a person's event makes sense for the task as it stands. */
export function accepts(node: Node, type: PersonEvent["type"]): boolean {
  const { status } = node.state;
  const isCheckpoint = node.task.type === "checkpoint";
  if (status !== "waiting" && status !== "failed") return false;
  if (type === "approve") return isCheckpoint;
  if (type === "reject")
    return isCheckpoint && throughCheckpoints([node]).some(({ task }) => task.type !== "checkpoint");
  return type !== "retry" || !isCheckpoint;
}

/** An event that comes too late, or does not fit the task's state, changes nothing. */
export function decide(graph: Graph, event: SchedulerEvent, conditions: Conditions): Decision {
  const step = new Step(graph, conditions);
  handle(step, event);
  return step.finish();
}

/** The attempt's task, if the attempt is still the one that counts. */
function holderOf({ graph }: Step, { taskId, generation }: Attempt, status: Status): Node | undefined {
  const node = graph.nodes.get(taskId);
  return node?.state.generation === generation && node.state.status === status ? node : undefined;
}

function handle(step: Step, event: SchedulerEvent): void {
  const { graph, conditions } = step;
  const ifHeld = (attempt: Attempt, status: Status, hear: (node: Node) => void) => {
    const node = holderOf(step, attempt, status);
    if (node) hear(node);
  };
  switch (event.type) {
    case "advance":
      step.lookAt(graph.nodes.values());
      break;
    case "started":
      ifHeld(event, "starting", (node) =>
        step.move(node, { status: "in-progress", startedAt: node.state.startedAt ?? conditions.now }),
      );
      break;
    case "ended":
      ifHeld(event, "in-progress", (node) => hearOutcome(step, node, event.outcome));
      break;
    case "reviewed":
      ifHeld(event, "in-progress", (node) => hearReview(step, node, event.requests));
      break;
    case "replanned":
      ifHeld(event, "replanning", (node) => hearPlanner(step, node, event.plan));
      break;
    case "rerun":
      if (graph.status !== "cancelled") rerun(step, event);
      break;
    case "cancel":
      for (const node of graph.nodes.values())
        if (!isSettled(node.state.status)) step.withdraw(node, { status: "cancelled" });
      break;
    default:
      if (accepts(graph.node(event.taskId), event.type)) hearPerson(step, graph.node(event.taskId), event);
  }
}

function hearOutcome(step: Step, node: Node, outcome: Outcome): void {
  const { task, state } = node;
  if (outcome.status === "success") {
    step.settle(node, { status: "done", result: outcome.result, doneBy: "attempt", error: undefined });
    return;
  }
  const { error, status } = outcome;
  const failed = { error, failures: state.failures + 1, timeouts: state.timeouts + Number(status === "timeout") };
  // Only a person can tell whether a command that was cut off may run again.
  if (status === "unknown") step.move(node, { status: "waiting", error });
  else if (failed.failures > (task.retryLimit ?? step.conditions.retryLimit)) step.giveUp(node, failed);
  else step.move(node, { ...failed, status: "queued", retries: state.retries + 1 });
}

/** The items of one `forEach` share their rounds, or a thousand of them could each send the same task back. */
function hearReview(step: Step, reviewer: Node, requests: ChangeRequest[]): void {
  const { maxReviewRounds, t } = step.conditions;
  const hasRoundsLeft = (node: Node) => ((node.parent ?? node).state.reviewRounds ?? 0) < maxReviewRounds;
  if (!hasRoundsLeft(reviewer)) {
    const own = requests.filter(({ by }) => by.taskId === reviewer.task.id);
    const asked = own.map(({ taskId, feedback }) => `${taskId}: ${feedback}`);
    step.giveUp(reviewer, { error: t.review.usedUp(maxReviewRounds, asked) });
    return;
  }
  const granted = requests.flatMap((request) => {
    const node = holderOf(step, request.by, "in-progress");
    return node && hasRoundsLeft(node) ? [{ ...request, counter: node.parent ?? node }] : [];
  });
  for (const counter of new Set(granted.map(({ counter }) => counter)))
    step.move(counter, { reviewRounds: (counter.state.reviewRounds ?? 0) + 1 });
  for (const { by, taskId, feedback } of granted)
    sendBack(step, [step.graph.node(taskId)], { reviewer: by.taskId }, feedback);
}

/** If the planner leaves the failed task as it is, that is to try it again. */
function hearPlanner(step: Step, node: Node, plan: { tasks: PlannedTask[] } | { error: string }): void {
  const { error = "" } = node.state;
  if ("error" in plan) {
    step.block(node, { error: `${error}\n${step.conditions.t.replan.failed(plan.error)}` });
    return;
  }
  const { graph } = step;
  const ids = graph.planned.map(({ task }) => task.id);
  step.renew(node);
  revise(step, plan.tasks, "planner", `${node.task.id}: ${error}`);
  graph.tally.dropped = [...(graph.tally.dropped ?? []), ...ids].filter((id) => !graph.nodes.has(id));
}

/** Nothing starts in a blocked project, so whatever has failed is tried again too. */
function rerun(step: Step, { taskId, tasks, note }: Extract<SchedulerEvent, { type: "rerun" }>): void {
  if (tasks) revise(step, tasks, "person", taskId === undefined ? note : "");
  const node = taskId === undefined ? undefined : step.graph.nodes.get(taskId);
  if (node) sendBack(step, [node], "person", note);
  for (const failed of step.graph.listed.filter(({ state }) => state.status === "failed")) retry(step, failed);
}

function retry(step: Step, node: Node): void {
  step.renew(node, { reviewRounds: undefined });
  if (node.parent) step.move(node.parent, { reviewRounds: undefined });
}

function hearPerson(step: Step, node: Node, event: PersonEvent): void {
  const done = { status: "done", doneBy: "person", error: undefined } as const;
  if (event.type === "approve") step.settle(node, { ...done, result: event.note ?? "" });
  if (event.type === "provide") step.settle(node, { ...done, result: event.result });
  if (event.type === "skip") step.settle(node, { status: "skipped" });
  if (event.type === "reject") sendBack(step, throughCheckpoints(node.dependencies), "person", event.note);
  if (event.type === "retry") retry(step, node);
}
