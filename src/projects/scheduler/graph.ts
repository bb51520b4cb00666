// A project's tasks and their states, indexed so that a change costs only that task's own edges.
import Queue from "tinyqueue";
import type { Proof } from "../checks/proof.ts";
import type { Question } from "../dialogue.ts";
import type { DisplayStatus, PlannedTask } from "../plan/schema.ts";
import { reachableFrom, topologicalOrder } from "./reachable.ts";

/**
 * `starting` has an attempt, which waits for one of the home's slots. `expanded` waits for the items that its `forEach`
 * has made. `replanning` has failed, and waits for the planner. `asking` has a run that waits for a person's answer and
 * takes no slot, and `answered` waits to get its slot back.
 */
export type Status = DisplayStatus | "starting" | "expanded" | "replanning" | "asking" | "answered";

export function displayStatusOf(status: Status): DisplayStatus {
  if (status === "asking") return "waiting";
  if (status === "starting" || status === "answered") return "queued";
  return status === "expanded" || status === "replanning" ? "in-progress" : status;
}

/** Why tasks were sent back. */
export interface Note {
  from: "person" | "planner" | { reviewer: string } | { checkOf: string };
  /** The tasks that the note is for. Their downstream tasks see it too. */
  about: string[];
  text: string;
}

export interface TaskState {
  status: Status;
  /** The fencing token of the task's latest attempt. An outcome with any other is ignored. */
  generation: number;
  /** Failed attempts of the present set, which `retryLimit` bounds. */
  failures: number;
  retries: number;
  timeouts: number;
  onFallback: boolean;
  /** Its checks, a reviewer or the final check have refused its work, so its further attempts get the stronger model. */
  hasFailedCheck?: boolean | undefined;
  /** How often this reviewer has sent work back since a person last intervened. */
  reviewRounds?: number | undefined;
  result?: string | undefined;
  /** Absent if the task came from a file as done. */
  doneBy?: "attempt" | "person" | undefined;
  proof?: Proof | undefined;
  /** With `failsFirst`: how these commands ended before the work. */
  firstRun?: { commands: string[]; hasFailed: boolean } | undefined;
  error?: string | undefined;
  /** While it is `asking`. `isPlanners`: the planner asks, about the task's failure. */
  question?: (Question & { isPlanners: boolean }) | undefined;
  /** The round in which it ended, once a follow-up has begun another. No agent can send it back. */
  pastRound?: number | undefined;
  /** Its checks do not have to hold in the present round. */
  isRetired?: boolean | undefined;
  /** Why the task was sent back, and what it had delivered. */
  reopened?: { notes: Note[]; lastResult: string | undefined } | undefined;
  startedAt?: number | undefined;
  completedAt?: number | undefined;
}

export interface Row {
  task: PlannedTask;
  state: TaskState;
}

export interface Counters {
  /** Attempts are numbered across the graph, since an id can be dropped and come back. */
  generation: number;
  replans: number;
  /** In the present round: the last model call before its one agent's failure went to the planner. */
  escalatedAfterCallId?: number | undefined;
  /** The tasks that replans have removed. */
  dropped?: string[];
  /** The tasks from which a replan has taken a check, or that it has removed with theirs. */
  loosened?: string[];
  /** It belongs to the tasks as they stand. `taskIds` are those whose checks had to run again. */
  finalCheck?: { state: "running"; generation: number } | { state: "passed"; taskIds: string[] } | undefined;
  /** The tasks whose broken checks have sent work back, which each may do once. */
  sentBackFor?: string[];
  /** It was cancelled when no task was left to show that. */
  isCancelled?: boolean;
}

export const INITIAL_STATE: TaskState = {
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
  /** For an item, among the items of its parent. */
  readonly position: number;
  readonly parent: Node | undefined;
  items: Node[];
  /** How many of its items are not yet done or skipped. */
  itemsLeft: number;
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

export const isPast = ({ state }: Node): boolean => state.pastRound !== undefined;

export const pastIdsIn = (graph: Graph): Set<string> =>
  new Set(graph.planned.filter(isPast).map(({ task }) => task.id));

function byUrgency(first: Node, second: Node): number {
  const [a, b] = [first.parent ?? first, second.parent ?? second];
  const byPath = b.pathSeconds - a.pathSeconds || b.pathTasks - a.pathTasks;
  return byPath || a.position - b.position || first.position - second.position;
}

export class Graph {
  readonly nodes = new Map<string, Node>();
  hasVerify = false;
  hasCandidates = false;
  private readonly counts = new Map<Status, number>();
  /** May hold stale entries, which `mostUrgent` skips. */
  private queue = new Queue<Node>([], byUrgency);

  constructor(
    rows: readonly Row[],
    public counters: Counters = { generation: 0, replans: 0 },
  ) {
    this.define(rows);
  }

  static of(tasks: readonly PlannedTask[]): Graph {
    return new Graph(tasks.map((task) => ({ task, state: INITIAL_STATE })));
  }

  /** Replaces every node. The tasks have been checked: every dependency exists, and there is no cycle. */
  define(rows: readonly Row[]): void {
    this.nodes.clear();
    this.counts.clear();
    this.queue = new Queue<Node>([], byUrgency);
    const own = rows.filter(({ task }) => !task.itemOf);
    this.hasVerify = own.some(({ task }) => task.verify?.length);
    this.hasCandidates = own.some(({ task }) => task.candidates !== undefined);
    for (const [position, { task }] of own.entries()) this.add(task, position);
    for (const node of this.nodes.values()) {
      for (const id of new Set(node.task.dependsOn)) {
        node.unmet = node.dependencies.push(this.node(id));
        this.node(id).dependants.push(node);
      }
    }
    this.measurePaths();
    for (const { task, state } of own) this.set(this.node(task.id), state);
    for (const row of rows) if (row.task.itemOf) this.addItem(this.node(row.task.itemOf.task), row);
  }

  addItem(parent: Node, { task, state }: Row): Node {
    const item = this.add(task, parent.items.length, parent);
    parent.items.push(item);
    parent.itemsLeft += 1;
    this.set(item, state);
    return item;
  }

  /** No item may be queued or have an attempt. */
  dropItems(parent: Node): void {
    for (const { task, state } of parent.items) {
      this.nodes.delete(task.id);
      this.counts.set(state.status, this.count(state.status) - 1);
    }
    Object.assign(parent, { items: [], itemsLeft: 0 });
  }

  /** The plan's own tasks, in the order of its file. */
  get planned(): Node[] {
    return [...this.nodes.values()].filter(({ parent }) => !parent);
  }

  /** Each task, followed by its items. */
  get listed(): Node[] {
    return this.planned.flatMap((node) => [node, ...node.items]);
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
    if (this.count("cancelled") > 0 || this.counters.isCancelled) return "cancelled";
    if (this.count("failed") > 0) return "blocked";
    if (this.count("done", "skipped") < this.nodes.size || this.counters.finalCheck?.state === "running")
      return "active";
    return this.isAllSkipped ? "blocked" : "completed";
  }

  /** Whether the present round had work, and all of it was skipped. */
  get isAllSkipped(): boolean {
    if (this.count("skipped") === 0) return false;
    let hasSkipped = false;
    for (const node of this.nodes.values()) {
      if (isPast(node)) continue;
      if (node.state.status === "skipped") hasSkipped = true;
      else if (node.task.type !== "checkpoint" && !node.task.isLastReview) return false;
    }
    return hasSkipped;
  }

  /** The only mutator of a state, so that the indexes stay consistent. */
  set(node: Node, state: TaskState): void {
    const [from, to] = [node.state.status, state.status];
    node.state = state;
    this.counts.set(from, this.count(from) - 1);
    this.counts.set(to, this.count(to) + 1);
    if (to === "queued") this.queue.push(node);
    if (isSettled(from) === isSettled(to)) return;
    const change = isSettled(to) ? -1 : 1;
    for (const dependant of node.dependants) dependant.unmet += change;
    if (node.parent) node.parent.itemsLeft += change;
  }

  /** The queued task that should start first. */
  mostUrgent(): Node | undefined {
    while (this.queue.length > 0 && this.queue.peek()?.state.status !== "queued") this.queue.pop();
    return this.queue.peek();
  }

  private add(task: PlannedTask, position: number, parent?: Node): Node {
    const edges = { dependencies: [], dependants: [], items: [], unmet: 0, itemsLeft: 0 };
    const node = { task, position, parent, state: INITIAL_STATE, pathSeconds: 0, pathTasks: 0, ...edges };
    this.nodes.set(task.id, node);
    this.counts.set("pending", this.count("pending") + 1);
    return node;
  }

  private measurePaths(): void {
    for (const node of topologicalOrder([...this.nodes.values()], ({ dependants }) => dependants)) {
      node.pathSeconds += node.task.estimateSeconds ?? 1;
      node.pathTasks += 1;
      for (const dependency of node.dependencies) {
        dependency.pathSeconds = Math.max(dependency.pathSeconds, node.pathSeconds);
        dependency.pathTasks = Math.max(dependency.pathTasks, node.pathTasks);
      }
    }
  }
}

/** Returns the transitive dependencies. */
export function upstreamOf({ dependencies }: Node): Node[] {
  return reachableFrom(dependencies, (node) => node.dependencies);
}

/** Returns these tasks, plus the dependencies of each checkpoint among them, recursively. */
export function throughCheckpoints(nodes: readonly Node[]): Node[] {
  return reachableFrom(nodes, ({ task, dependencies }) => (task.type === "checkpoint" ? dependencies : []));
}
