// A project's tasks and their states, with the indexes that keep the cost of a change to that task's own edges.
import Queue from "tinyqueue";
import type { PlannedTask } from "./plan-schema.ts";

/** `starting` has an attempt, which waits for one of the home's slots. People see it as `queued`. */
export type Status =
  "pending" | "queued" | "starting" | "in-progress" | "waiting" | "done" | "failed" | "skipped" | "cancelled";

export interface TaskState {
  status: Status;
  /** Raised by each attempt. An outcome with an older number is refused. */
  generation: number;
  /** Failed attempts of the present set, which `retryLimit` bounds. */
  failures: number;
  retries: number;
  timeouts: number;
  onFallback: boolean;
  result?: string | undefined;
  error?: string | undefined;
  /** Why the task was sent back, and what it had delivered. */
  reopened?: { notes: string[]; lastResult: string | undefined } | undefined;
  startedAt?: number | undefined;
  completedAt?: number | undefined;
}

export const FRESH: TaskState = {
  status: "pending",
  generation: 0,
  failures: 0,
  retries: 0,
  timeouts: 0,
  onFallback: false,
};

export type ProjectStatus = "active" | "completed" | "blocked" | "cancelled";

export interface Node {
  readonly task: PlannedTask;
  readonly position: number;
  readonly dependencies: Node[];
  readonly dependants: Node[];
  state: TaskState;
  /** How many of its dependencies are not yet done or skipped. */
  unmet: number;
  /** The longest path from here to the end, in estimated seconds and in tasks. */
  pathSeconds: number;
  pathTasks: number;
}

export const isSettled = (status: Status): boolean => status === "done" || status === "skipped";

const byUrgency = (a: Node, b: Node) =>
  b.pathSeconds - a.pathSeconds || b.pathTasks - a.pathTasks || a.position - b.position;

export class Graph {
  readonly nodes = new Map<string, Node>();
  private readonly counts = new Map<Status, number>();
  /** It may also hold tasks that have left `queued` since. */
  private readonly queue = new Queue<Node>([], byUrgency);

  /** `tasks` have been checked: every dependency exists, and there is no cycle. */
  constructor(tasks: readonly { task: PlannedTask; state: TaskState }[]) {
    for (const [position, { task }] of tasks.entries()) {
      const node = {
        task,
        position,
        dependencies: [],
        dependants: [],
        state: FRESH,
        unmet: 0,
        pathSeconds: 0,
        pathTasks: 0,
      };
      this.nodes.set(task.id, node);
    }
    for (const node of this.nodes.values()) {
      for (const id of new Set(node.task.dependsOn)) {
        node.unmet = node.dependencies.push(this.node(id));
        this.node(id).dependants.push(node);
      }
    }
    this.measurePaths();
    this.counts.set("pending", tasks.length);
    for (const { task, state } of tasks) this.set(this.node(task.id), state);
  }

  node(id: string): Node {
    const node = this.nodes.get(id);
    if (!node) throw new Error(`The graph has no task ${id}`);
    return node;
  }

  count(...statuses: Status[]): number {
    return statuses.reduce((sum, status) => sum + (this.counts.get(status) ?? 0), 0);
  }

  get status(): ProjectStatus {
    if (this.count("cancelled") > 0) return "cancelled";
    if (this.count("failed") > 0) return "blocked";
    return this.count("done", "skipped") === this.nodes.size ? "completed" : "active";
  }

  /** The only way in which a state changes, so that the indexes always agree with the states. */
  set(node: Node, state: TaskState): void {
    const [from, to] = [node.state.status, state.status];
    node.state = state;
    this.counts.set(from, this.count(from) - 1);
    this.counts.set(to, this.count(to) + 1);
    if (to === "queued") this.queue.push(node);
    if (isSettled(from) !== isSettled(to))
      for (const dependant of node.dependants) dependant.unmet += isSettled(to) ? -1 : 1;
  }

  /** The queued task that should start first. */
  mostUrgent(): Node | undefined {
    while (this.queue.length > 0 && this.queue.peek()?.state.status !== "queued") this.queue.pop();
    return this.queue.peek();
  }

  /** Walks from the last tasks to the first. */
  private measurePaths(): void {
    const unmeasured = new Map([...this.nodes.values()].map((node) => [node, node.dependants.length]));
    const ready = [...this.nodes.values()].filter((node) => node.dependants.length === 0);
    for (const node of ready) {
      node.pathSeconds += node.task.estimateSeconds ?? 1;
      node.pathTasks += 1;
      for (const dependency of node.dependencies) {
        dependency.pathSeconds = Math.max(dependency.pathSeconds, node.pathSeconds);
        dependency.pathTasks = Math.max(dependency.pathTasks, node.pathTasks);
        const left = (unmeasured.get(dependency) ?? 0) - 1;
        unmeasured.set(dependency, left);
        if (left === 0) ready.push(dependency);
      }
    }
  }
}

/** These tasks and, in place of or behind each checkpoint among them, the tasks that it looked at. */
export function throughCheckpoints(nodes: readonly Node[]): Node[] {
  const reached = new Set(nodes);
  for (const node of reached)
    if (node.task.type === "checkpoint") for (const behind of node.dependencies) reached.add(behind);
  return [...reached];
}
