// Plays the part of the store, the workers and the people around the pure scheduler, on random graphs. It checks every
// decision against what it has seen itself.
import fc from "fast-check";
import { expect } from "vitest";
import { messagesIn } from "../../src/i18n/messages.ts";
import { taskSchema } from "../../src/projects/plan/schema.ts";
import { Graph, isSettled } from "../../src/projects/scheduler/graph.ts";
import { accepts, decide } from "../../src/projects/scheduler/scheduler.ts";

export const CONDITIONS = { now: 1, slots: 9, retryLimit: 1, maxReviewRounds: 2, t: messagesIn("en") };
export const graphOf = (tasks) => Graph.of(tasks.map((task) => taskSchema.parse(task)));

function taskAt(index, { after, extra, type, onFailure, ...task }, hasExtras) {
  const dependsOn = index ? after.map((n) => `t${n % index}`) : [];
  const plain = { ...task, id: `t${index}`, type, dependsOn, onFailure: onFailure === "replan" ? "block" : onFailure };
  if (!hasExtras || type === "checkpoint") return plain;
  const [forEach, reviews] = [extra % 3 === 0 ? dependsOn[0] : undefined, extra % 2 === 0 ? dependsOn : []];
  return { ...plain, onFailure, forEach, reviews };
}

/** The extras are `forEach`, `reviews` and `replan`. */
const plans = (hasExtras) =>
  fc
    .array(
      fc.record({
        after: fc.array(fc.nat(), { maxLength: 3 }),
        extra: fc.noBias(fc.nat(5)),
        type: fc.constantFrom("agent", "agent", "agent", "agent", "checkpoint"),
        onFailure: fc.constantFrom("block", "skip", "fallback", "manual", "replan"),
        retryLimit: fc.option(fc.nat(2), { nil: undefined }),
        estimateSeconds: fc.option(fc.nat(9), { nil: undefined }),
      }),
      { minLength: 1, maxLength: 14, size: "max" },
    )
    .map((tasks) => tasks.map((task, index) => taskAt(index, task, hasExtras)))
    .chain((tasks) => fc.shuffledSubarray(tasks, { minLength: tasks.length }));

export const forAll = (check, { hasExtras = false } = {}) =>
  fc.assert(
    fc.property(
      plans(hasExtras),
      fc.integer({ min: 1, max: 4 }),
      fc.infiniteStream(fc.noBias(fc.nat(999))),
      (...world) => void check(new Simulation(...world)),
    ),
    { seed: 20_261_225, numRuns: 400 },
  );

/** Far cheaper than `expect`, for what is checked for every task after every event. */
function ensure(holds, id, claim) {
  if (!holds) throw new Error(`${id}: ${claim}`);
}

class Simulation {
  attempts = new Map();
  starts = new Map();
  gone = [];
  /** For each settled task: which settling this was, what it was built on, and its result. */
  settled = new Map();
  serial = 0;

  constructor(tasks, slots, dice) {
    Object.assign(this, { graph: graphOf(tasks), slots, dice });
    this.send({ type: "advance" });
  }

  roll = (sides) => this.dice.next().value % sides;
  pick = (items) => items[this.roll(items.length)];
  nodes = (...statuses) => [...this.graph.nodes.values()].filter(({ state }) => statuses.includes(state.status));

  /** All that a task's result rests on, as it is now. */
  basisOf({ task, parent, items }) {
    const inputs = [...(parent?.task ?? task).dependsOn, ...items.map((item) => item.task.id)];
    return JSON.stringify([task.description, task.itemOf, inputs.map((id) => [id, this.settled.get(id)?.serial])]);
  }

  /** These tasks, their items and all that comes after them. An item's parent is affected, and its siblings are not. */
  affectedBy(ids) {
    const whole = new Set(ids);
    const parents = ids.flatMap((id) => this.graph.nodes.get(id)?.parent?.task.id ?? []);
    for (let size = -1; size !== whole.size; ) {
      size = whole.size;
      for (const { task, parent } of this.graph.listed)
        if (whole.has(parent?.task.id) || task.dependsOn.some((id) => whole.has(id) || parents.includes(id)))
          whole.add(task.id);
    }
    return new Set([...whole, ...parents]);
  }

  /** `reopens` names the tasks that the event may send back. */
  send(event, reopens = []) {
    const affected = this.affectedBy(reopens);
    const decision = decide(this.graph, event, { ...CONDITIONS, slots: this.slots });
    for (const { node, from, to } of decision.changes) {
      const { id } = node.task;
      ensure(!isSettled(from) || from === to.status || affected.has(id), id, "is reopened though nothing affects it");
      if (!isSettled(to.status)) this.settled.delete(id);
      else if (from !== to.status) {
        const basis = (event.taskId === id && this.ending?.basis) || this.basisOf(node);
        this.settled.set(id, { serial: ++this.serial, basis, result: to.result });
      }
    }
    for (const command of decision.commands) this.carryOut(command, affected);
    this.ending = undefined;
    this.checkGraph();
    return decision;
  }

  carryOut({ type, node }, affected) {
    const { id } = node.task;
    const attempt = this.attempts.get(id);
    if (type === "stop") {
      const isHalted = this.graph.status !== "active" || !attempt?.hasBegun;
      ensure(affected.has(id) || isHalted, id, "is stopped though nothing affects it");
      ensure(attempt || this.ending?.taskId === id, id, "has nothing to stop");
      if (attempt) this.forget(id);
      return;
    }
    ensure(!attempt, id, "has two attempts");
    this.attempts.set(id, { taskId: id, generation: node.state.generation, basis: this.basisOf(node) });
    ensure(type === "replan" || this.graph.status === "active", id, "starts in a project that is not active");
  }

  checkGraph() {
    const { graph } = this;
    for (const node of graph.nodes.values()) {
      const { task, state, parent } = node;
      const hasAttempt = ["starting", "in-progress", "replanning"].includes(state.status);
      ensure(this.attempts.has(task.id) === hasAttempt, task.id, `is ${state.status}, which its attempts belie`);
      if (state.status === "cancelled") continue;
      const isReady = parent
        ? parent.state.status === "expanded"
        : task.dependsOn.every((id) => isSettled(graph.node(id).state.status));
      if (state.status === "pending") ensure(!isReady, task.id, "could have started");
      else if (!parent) ensure(isReady, task.id, "has gone ahead of a dependency");
      const built = isSettled(state.status) ? this.settled.get(task.id) : this.attempts.get(task.id);
      if (built) ensure(built.basis === this.basisOf(node), task.id, "rests on an outdated input");
      if (isSettled(state.status)) ensure(built?.result === state.result, task.id, "has lost its result");
      if (state.status === "done" && task.forEach && state.doneBy === "attempt") this.checkItems(node);
    }
    for (const id of this.attempts.keys()) ensure(graph.nodes.has(id), id, "is gone, and still at work");
    const atWork = graph.count("starting", "in-progress");
    ensure(atWork <= this.slots, "the project", "has too many attempts");
    if (graph.status === "active" && graph.count("queued") > 0)
      ensure(atWork === this.slots, "the project", "leaves a slot idle");
  }

  checkItems({ task, state, items }) {
    const values = JSON.stringify(items.map((item) => item.task.itemOf.value));
    const results = JSON.stringify(items.map((item) => item.state.result ?? null));
    ensure(values === this.graph.node(task.forEach).state.result, task.id, "has other items than its source lists");
    ensure(results === state.result, task.id, "is not its items' results");
  }

  forget(id) {
    this.gone.push(this.attempts.get(id));
    this.attempts.delete(id);
  }

  /** Mostly a list, whose items often recur. */
  result = () =>
    this.roll(12) === 0 ? "no list" : JSON.stringify(Array.from({ length: this.roll(4) }, () => this.roll(4)));

  work(failuresInTen, reviewsInTen = 0) {
    const attempt = this.pick([...this.attempts.values()]);
    const { task, state } = this.graph.node(attempt.taskId);
    if (state.status === "starting") {
      this.starts.set(task.id, (this.starts.get(task.id) ?? 0) + 1);
      return this.send({ type: "started", ...Object.assign(attempt, { hasBegun: true }) });
    }
    this.forget(task.id);
    this.ending = attempt;
    if (state.status === "replanning") {
      const { tasks, changed } = this.edit(({ state }) => !isSettled(state.status));
      const plan = this.roll(4) === 0 ? { error: "no way" } : { tasks };
      return this.send({ type: "replanned", ...attempt, plan }, changed);
    }
    if (task.reviews?.length > 0 && this.roll(10) < reviewsInTen) {
      const taskId = this.pick(task.reviews);
      return this.send({ type: "reviewed", ...attempt, requests: [{ by: attempt, taskId, feedback: "f" }] }, [taskId]);
    }
    const outcome =
      this.roll(10) < failuresInTen
        ? { status: this.pick(["error", "timeout"]), error: "no" }
        : { status: "success", result: this.result() };
    return this.send({ type: "ended", ...attempt, outcome });
  }

  drain(failuresInTen, reviewsInTen) {
    while (this.attempts.size > 0) this.work(failuresInTen, reviewsInTen);
  }

  /** The plan with one task reworded, one dropped that nothing needs, and one added. Each may not happen. */
  edit(mayChange = () => true) {
    const { planned } = this.graph;
    const chosen = (nodes) => (this.roll(3) > 0 ? this.pick(nodes.filter(mayChange)) : undefined);
    const reworded = chosen(planned);
    const dropped = planned.length > 1 && chosen(planned.filter(({ dependants }) => dependants.length === 0));
    const tasks = planned
      .filter((node) => node !== dropped)
      .map((node) => (node === reworded ? { ...node.task, description: `v${++this.serial}` } : node.task));
    if (this.roll(2) === 0) tasks.push(taskSchema.parse({ id: `n${++this.serial}`, dependsOn: this.pick(tasks).id }));
    return { tasks, changed: [reworded, dropped].filter(Boolean).map(({ task }) => task.id) };
  }

  rerun() {
    const taskId = this.pick(this.graph.listed).task.id;
    const { tasks, changed } = this.roll(2) === 0 ? this.edit() : { changed: [taskId] };
    const before = this.affectedBy(changed);
    this.send({ type: "rerun", taskId: tasks ? undefined : taskId, tasks, note: "n" }, changed);
    return before;
  }

  stepIn(types) {
    const options = this.nodes("waiting", "failed").flatMap((node) =>
      types.filter((type) => accepts(node, type)).map((type) => ({ type, node })),
    );
    if (options.length === 0) return false;
    const { type, node } = this.pick(options);
    const lookedAt = ({ dependencies }) =>
      dependencies.flatMap((one) => [one.task.id, ...(one.task.type === "checkpoint" ? lookedAt(one) : [])]);
    this.send(
      { type, taskId: node.task.id, note: "n", result: this.result() },
      type === "reject" ? lookedAt(node) : [],
    );
    return true;
  }

  restart() {
    const { listed, counters } = this.graph;
    const rows = listed.map(({ task, state }) => ({ task, state }));
    this.graph = new Graph(JSON.parse(JSON.stringify(rows)), { ...counters });
    expect(this.send({ type: "advance" }).changes).toEqual([]);
  }
}
