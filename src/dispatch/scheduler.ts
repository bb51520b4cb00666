// All of scheduling. A graph and an event go in; the graph moves on, and its changes and the commands that they call
// for come out. It knows no store, clock or model, so the same events always give the same decisions.
import type { Outcome } from "../tools/tool.ts";
import { FRESH, type Graph, isSettled, type Node, type Status, type TaskState, throughCheckpoints } from "./graph.ts";

export type PersonEvent =
  | { type: "approve"; taskId: string; note?: string | undefined }
  | { type: "reject"; taskId: string; note: string }
  | { type: "provide"; taskId: string; result: string }
  | { type: "retry"; taskId: string }
  | { type: "skip"; taskId: string };

export type SchedulerEvent =
  /** The project is new, or its limits have changed. */
  | { type: "advance" }
  | { type: "started"; taskId: string; generation: number }
  | { type: "ended"; taskId: string; generation: number; outcome: Outcome }
  | { type: "cancel" }
  | PersonEvent;

export interface Conditions {
  now: number;
  slots: number;
  retryLimit: number;
}

export interface Decision {
  changes: { node: Node; from: Status; to: TaskState }[];
  /** In order: an attempt that is stopped comes before the one that replaces it. */
  commands: { type: "start" | "stop"; node: Node }[];
}

const TRANSITIONS: Record<Status, Status[]> = {
  pending: ["queued", "waiting", "cancelled"],
  queued: ["starting", "pending", "cancelled"],
  starting: ["in-progress", "queued", "pending", "cancelled"],
  "in-progress": ["done", "queued", "failed", "skipped", "waiting", "pending", "cancelled"],
  waiting: ["done", "queued", "skipped", "pending", "cancelled"],
  failed: ["done", "queued", "skipped", "pending", "cancelled"],
  done: ["pending"],
  skipped: ["pending"],
  cancelled: [],
};

const hasAttempt = ({ state }: Node) => state.status === "starting" || state.status === "in-progress";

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
  step.handle(event);
  step.fillSlots();
  return step.decision;
}

class Step {
  readonly decision: Decision = { changes: [], commands: [] };

  constructor(
    private readonly graph: Graph,
    private readonly conditions: Conditions,
  ) {}

  handle(event: SchedulerEvent): void {
    if (event.type === "advance") for (const node of this.graph.nodes.values()) this.promote(node);
    else if (event.type === "cancel") this.cancel();
    else if (event.type === "started" || event.type === "ended") this.hearAttempt(this.graph.node(event.taskId), event);
    else if (accepts(this.graph.node(event.taskId), event.type)) this.hearPerson(this.graph.node(event.taskId), event);
  }

  fillSlots(): void {
    const { graph } = this;
    while (graph.status === "active" && graph.count("starting", "in-progress") < this.conditions.slots) {
      const node = graph.mostUrgent();
      if (!node) return;
      this.move(node, { status: "starting", generation: node.state.generation + 1 });
      this.decision.commands.push({ type: "start", node });
    }
  }

  private hearAttempt(node: Node, event: Extract<SchedulerEvent, { generation: number }>): void {
    const { status, generation, startedAt } = node.state;
    if (event.generation !== generation || status !== (event.type === "started" ? "starting" : "in-progress")) return;
    if (event.type === "started")
      this.move(node, { status: "in-progress", startedAt: startedAt ?? this.conditions.now });
    else if (event.outcome.status === "success")
      this.settle(node, { status: "done", result: event.outcome.result, error: undefined });
    else this.fail(node, event.outcome.error, event.outcome.status === "timeout");
  }

  private hearPerson(node: Node, event: PersonEvent): void {
    if (event.type === "approve") this.settle(node, { status: "done", result: event.note ?? "" });
    if (event.type === "provide") this.settle(node, { status: "done", result: event.result, error: undefined });
    if (event.type === "skip") this.settle(node, { status: "skipped" });
    if (event.type === "reject") this.reopen(throughCheckpoints(node.dependencies), event.note);
    if (event.type === "retry") {
      this.move(node, {
        status: "queued",
        failures: 0,
        retries: node.state.retries + 1,
        onFallback: false,
        completedAt: undefined,
      });
    }
  }

  private fail(node: Node, error: string, timedOut: boolean): void {
    const { task, state } = node;
    const failed = { error, failures: state.failures + 1, timeouts: state.timeouts + Number(timedOut) };
    const again = { ...failed, status: "queued", retries: state.retries + 1 } as const;
    if (failed.failures <= (task.retryLimit ?? this.conditions.retryLimit)) this.move(node, again);
    else if (task.onFailure === "fallback" && !state.onFallback)
      this.move(node, { ...again, failures: 0, onFallback: true });
    else if (task.onFailure === "skip") this.settle(node, { ...failed, status: "skipped" });
    else if (task.onFailure === "manual") this.move(node, { ...failed, status: "waiting" });
    else {
      this.move(node, { ...failed, status: "failed", completedAt: this.conditions.now });
      // A blocked project starts nothing, not even an attempt that was already waiting for a slot.
      if (this.graph.count("starting") === 0) return;
      for (const other of this.graph.nodes.values())
        if (other.state.status === "starting") this.withdraw(other, { status: "queued" });
    }
  }

  /** Sends these tasks back with a note, and all that is downstream of them. Every other task keeps its result. */
  private reopen(nodes: Node[], note: string): void {
    const affected = new Set(nodes);
    for (const node of affected) for (const dependant of node.dependants) affected.add(dependant);
    for (const node of affected) {
      const { status, generation, result, reopened } = node.state;
      if (status === "pending" && !reopened) continue;
      const sentBack = { notes: [...(reopened?.notes ?? []), note], lastResult: result ?? reopened?.lastResult };
      const cleared = { result: undefined, error: undefined, startedAt: undefined, completedAt: undefined };
      this.withdraw(node, { ...FRESH, ...cleared, generation, retries: node.state.retries, reopened: sentBack });
    }
    for (const node of nodes) this.promote(node);
  }

  private cancel(): void {
    for (const node of this.graph.nodes.values()) {
      if (!isSettled(node.state.status)) this.withdraw(node, { status: "cancelled" });
    }
  }

  private withdraw(node: Node, change: Partial<TaskState>): void {
    if (hasAttempt(node)) this.decision.commands.push({ type: "stop", node });
    this.move(node, change);
  }

  private settle(node: Node, change: Partial<TaskState>): void {
    this.move(node, { ...change, completedAt: this.conditions.now });
    for (const dependant of node.dependants) this.promote(dependant);
  }

  private promote(node: Node): void {
    if (node.state.status !== "pending" || node.unmet > 0) return;
    this.move(node, { status: node.task.type === "checkpoint" ? "waiting" : "queued" });
  }

  private move(node: Node, change: Partial<TaskState>): void {
    const [from, to] = [node.state.status, { ...node.state, ...change }];
    if (from !== to.status && !TRANSITIONS[from].includes(to.status)) {
      throw new Error(`Task ${node.task.id} cannot go from ${from} to ${to.status}`);
    }
    this.graph.set(node, to);
    this.decision.changes.push({ node, from, to });
  }
}
