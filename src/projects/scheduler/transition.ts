// The state changes of one scheduling decision. No task's state changes anywhere else.
import type { Messages } from "../../i18n/messages.ts";
import { candidatesOf } from "../plan/schema.ts";
import { collectResults, itemTask, itemValuesIn, type Source, sourceFor } from "./for-each.ts";
import { type Graph, INITIAL_STATE, isPast, type Node, type Status, type TaskState } from "./graph.ts";

const MAX_REPLANS = 2;

export interface Conditions {
  now: number;
  slots: number;
  retryLimit: number;
  maxReviewRounds: number;
  /** The planner has made the plan, and not a person, and it is not held to one agent. */
  mayEscalate?: boolean | undefined;
  t: Messages;
  /** The reason, if the project's directory is gone. */
  whyNoWorkDir?(): string | undefined;
}

export interface Decision {
  changes: { node: Node; from: Status; to: TaskState }[];
  /** In order: an attempt that is stopped comes before the one that replaces it. */
  commands: { type: "start" | "replan" | "escalate" | "continue" | "stop"; node: Node }[];
  /** The ids of the tasks that were added, replaced or dropped. */
  reshaped: Set<string>;
  /** What happens to the final check, in order. */
  finalCheck: ("stop" | "start" | "end")[];
}

const GIVEN_UP: Status[] = ["failed", "skipped", "waiting", "replanning"];

const TRANSITIONS: Record<Status, Status[]> = {
  pending: ["queued", "waiting", "expanded", "skipped", "cancelled"],
  queued: ["starting", "pending", "cancelled"],
  starting: ["in-progress", "queued", "pending", "cancelled"],
  "in-progress": ["done", "queued", "asking", ...GIVEN_UP, "pending", "cancelled"],
  expanded: ["done", ...GIVEN_UP, "pending", "cancelled"],
  replanning: ["queued", "failed", "asking", "pending", "cancelled"],
  asking: ["answered", "replanning", "done", "skipped", "pending", "cancelled"],
  answered: ["in-progress", "pending", "cancelled"],
  waiting: ["done", "queued", "skipped", "pending", "cancelled"],
  failed: ["done", "queued", "skipped", "waiting", "pending", "cancelled"],
  // The final check may fail a task that had ended.
  done: ["pending", "expanded", "failed"],
  skipped: ["pending", "failed"],
  cancelled: [],
};

const hasRun = ({ state }: Node) =>
  ["starting", "in-progress", "replanning", "asking", "answered"].includes(state.status);

export class Transition {
  readonly decision: Decision = { changes: [], commands: [], reshaped: new Set(), finalCheck: [] };
  /** The tasks that may be ready to advance. A work list, since a chain may be longer than the call stack allows. */
  private readonly toRecheck: Node[] = [];

  constructor(
    readonly graph: Graph,
    readonly conditions: Conditions,
  ) {}

  /** Advances every ready task, and fills the free slots. */
  finish(): Decision {
    const { graph } = this;
    for (const node of this.toRecheck) if (graph.nodes.get(node.task.id) === node) this.promote(node);
    while (graph.status === "active" && graph.count("starting", "in-progress") < this.conditions.slots) {
      const answered = graph.count("answered") > 0 && graph.listed.find(({ state }) => state.status === "answered");
      const node = answered || graph.mostUrgent();
      if (!node || !this.hasRoomFor(node)) break;
      if (answered) this.continueRun(node, "in-progress");
      else this.begin("start", node, { status: "starting" });
    }
    return this.decision;
  }

  recheck(nodes: Iterable<Node>): void {
    for (const node of nodes) this.toRecheck.push(node);
  }

  settle(node: Node, change: Partial<TaskState>): void {
    if (node.state.status === "asking") this.decision.commands.push({ type: "stop", node });
    this.move(node, { ...change, completedAt: this.conditions.now });
    this.recheck(node.parent ? [node.parent] : node.dependants);
  }

  /** Gives a task that has failed a fresh set of attempts. */
  resetAttempts(node: Node, change: Partial<TaskState> = {}): void {
    const status = node.task.forEach || node.task.type === "checkpoint" ? "pending" : "queued";
    const fresh = { failures: 0, retries: node.state.retries + 1, onFallback: false, completedAt: undefined };
    this.move(node, { status, ...fresh, ...change });
    this.recheck([node]);
  }

  /** Applies `onFailure` once a task's attempts are used up. `wasRefused`: a check or the last review is the cause. */
  applyOnFailure(node: Node, failed: Partial<TaskState>, wasRefused = node.state.hasFailedCheck): void {
    const { onFailure, forEach } = node.task;
    const { counters } = this.graph;
    if (onFailure === "fallback" && !node.state.onFallback && !forEach)
      this.resetAttempts(node, { ...failed, failures: 0, onFallback: true, hasFailedCheck: undefined });
    else if (onFailure === "skip") this.settle(node, { ...failed, status: "skipped" });
    else if (onFailure === "manual") this.move(node, { ...failed, status: "waiting" });
    else if (onFailure === "replan" && counters.replans < MAX_REPLANS) {
      counters.replans += 1;
      this.begin("replan", node, { ...failed, status: "replanning" });
    } else if (wasRefused && this.mayFormTeam()) {
      counters.replans += 1;
      this.begin("escalate", node, { ...failed, status: "replanning", reviewRounds: undefined });
    } else this.block(node, failed);
  }

  /** Each of a task's candidates takes a slot. */
  private hasRoomFor(node: Node): boolean {
    const { graph, conditions } = this;
    if (!graph.hasCandidates) return true;
    const running = graph.listed.filter(({ state }) => state.status === "starting" || state.status === "in-progress");
    const needed = [...running, node].reduce((sum, { task }) => sum + candidatesOf(task), 0);
    return running.length === 0 || needed <= conditions.slots;
  }

  /** Whether a failure may escalate to a team: once in a round, and only if the planner gave that round to one agent. */
  private mayFormTeam(): boolean {
    const { planned, counters } = this.graph;
    const [only, ...others] = planned.filter((node) => !isPast(node) && !node.task.isLastReview);
    return (
      this.conditions.mayEscalate === true &&
      counters.replans === 0 &&
      only?.task.type === "agent" &&
      others.length === 0
    );
  }

  block(node: Node, failed: Partial<TaskState>): void {
    this.move(node, { ...failed, status: "failed", completedAt: this.conditions.now });
    // A blocked project starts nothing, not even an attempt that was already waiting for a slot.
    if (this.graph.count("starting") === 0) return;
    for (const other of this.graph.nodes.values())
      if (other.state.status === "starting") this.withdraw(other, { status: "queued" });
  }

  /** Lets the run that has had its answer go on. */
  continueRun(node: Node, status: "in-progress" | "replanning"): void {
    this.move(node, { status });
    this.decision.commands.push({ type: "continue", node });
  }

  withdraw(node: Node, change: Partial<TaskState>): void {
    if (hasRun(node)) this.decision.commands.push({ type: "stop", node });
    this.move(node, change);
  }

  move(node: Node, change: Partial<TaskState>): void {
    const [from, to] = [node.state.status, { ...node.state, ...change }];
    if (from !== to.status && !TRANSITIONS[from].includes(to.status))
      throw new Error(`Task ${node.task.id} cannot go from ${from} to ${to.status}`);
    if (from === "asking") to.question = undefined;
    if (from !== to.status && to.pastRound) Object.assign(to, { pastRound: undefined, isRetired: undefined });
    this.graph.set(node, to);
    this.decision.changes.push({ node, from, to });
  }

  private begin(type: "start" | "replan" | "escalate", node: Node, change: Partial<TaskState>): void {
    this.move(node, { ...change, generation: ++this.graph.counters.generation });
    this.decision.commands.push({ type, node });
  }

  private promote(node: Node): void {
    const { task, state, parent } = node;
    if (state.status === "expanded" && node.itemsLeft === 0) {
      const results = node.items.map((item) => item.state.result);
      this.settle(node, { status: "done", result: collectResults(task, results), doneBy: "attempt", error: undefined });
    }
    if (state.status !== "pending" || (parent ? parent.state.status !== "expanded" : node.unmet > 0)) return;
    const source = sourceFor(task);
    if (source) this.expand(node, source);
    else if (task.isLastReview && this.graph.isAllSkipped) this.settle(node, { status: "skipped" });
    else this.move(node, { status: task.type === "checkpoint" ? "waiting" : "queued" });
  }

  /** An item that existed before keeps its state: its notes and last result, or a result imported from a file. */
  private expand(node: Node, source: Source): void {
    const { graph, conditions, decision } = this;
    const earlier = new Map<string, TaskState[]>();
    for (const { task, state } of node.items) {
      const key = JSON.stringify(task.itemOf?.value);
      earlier.set(key, [...(earlier.get(key) ?? []), state]);
      decision.reshaped.add(task.id);
    }
    graph.dropItems(node);
    this.move(node, { status: "expanded", startedAt: conditions.now, error: undefined });

    const { status, result = "" } = graph.node(source.taskId).state;
    const values = status === "skipped" ? undefined : itemValuesIn(result, source, conditions.t);
    if (!values) this.settle(node, { status: "skipped", error: conditions.t.forEach.skipped(source.taskId) });
    else if (!Array.isArray(values)) this.applyOnFailure(node, values);
    else {
      const reopened = node.state.reopened && { ...node.state.reopened, lastResult: undefined };
      for (const [index, value] of values.entries()) {
        const state = earlier.get(JSON.stringify(value))?.shift() ?? { ...INITIAL_STATE, reopened };
        decision.reshaped.add(graph.addItem(node, { task: itemTask(node.task, value, index), state }).task.id);
      }
      this.recheck([...node.items, node]);
    }
  }
}
