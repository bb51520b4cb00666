// Seeded simulations of the pure scheduler: random graphs, failures, late outcomes, restarts and people stepping in.
import fc from "fast-check";
import { expect, test } from "vitest";
import { FRESH, Graph, isSettled } from "../src/dispatch/graph.ts";
import { taskSchema } from "../src/dispatch/plan-schema.ts";
import { accepts, decide } from "../src/dispatch/scheduler.ts";

const SEEDED = { seed: 20_261_225, numRuns: 400 };
const graphOf = (tasks) => new Graph(tasks.map((task) => ({ task: taskSchema.parse(task), state: FRESH })));

const plans = fc
  .array(
    fc.record({
      after: fc.array(fc.nat(), { maxLength: 3 }),
      type: fc.constantFrom("agent", "agent", "agent", "agent", "checkpoint"),
      onFailure: fc.constantFrom("block", "skip", "fallback", "manual"),
      retryLimit: fc.option(fc.nat(2), { nil: undefined }),
      estimateSeconds: fc.option(fc.nat(9), { nil: undefined }),
    }),
    { minLength: 1, maxLength: 14, size: "max" },
  )
  .map((tasks) =>
    tasks.map(({ after, ...task }, i) => ({ ...task, id: `t${i}`, dependsOn: i ? after.map((n) => `t${n % i}`) : [] })),
  )
  .chain((tasks) => fc.shuffledSubarray(tasks, { minLength: tasks.length }));
const worlds = [plans, fc.integer({ min: 1, max: 4 }), fc.infiniteStream(fc.noBias(fc.nat(999)))];

/** Plays the part of the store and the workers, and checks every decision against what it has seen itself. */
class Simulation {
  attempts = new Map();
  starts = new Map();
  gone = [];

  constructor(tasks, slots, dice) {
    Object.assign(this, { graph: graphOf(tasks), slots, dice });
    this.send({ type: "advance" });
  }

  roll = (sides) => this.dice.next().value % sides;
  pick = (items) => items[this.roll(items.length)];
  nodes = (...statuses) => [...this.graph.nodes.values()].filter(({ state }) => statuses.includes(state.status));

  send(event) {
    const decision = decide(this.graph, event, { now: 1, slots: this.slots, retryLimit: 1 });
    for (const { type, node } of decision.commands) {
      const { id } = node.task;
      expect(this.attempts.has(id), `${type} ${id}`).toBe(type === "stop");
      if (type === "stop") this.forget(id);
      else {
        expect(this.graph.status).toBe("active");
        this.attempts.set(id, { taskId: id, generation: node.state.generation });
        this.starts.set(id, (this.starts.get(id) ?? 0) + 1);
      }
    }
    expect(this.attempts.size).toBeLessThanOrEqual(this.slots);
    expect([...this.attempts.keys()].sort()).toEqual(
      this.nodes("starting", "in-progress")
        .map(({ task }) => task.id)
        .sort(),
    );
    for (const { state, task } of this.graph.nodes.values()) {
      const isReady = task.dependsOn.every((id) => isSettled(this.graph.node(id).state.status));
      if (state.status !== "cancelled") expect(state.status !== "pending", task.id).toBe(isReady);
    }
    if (this.graph.status === "active" && this.nodes("queued").length > 0) expect(this.attempts.size).toBe(this.slots);
    return decision;
  }

  forget(id) {
    this.gone.push(this.attempts.get(id));
    this.attempts.delete(id);
  }

  work(failuresInTen) {
    const attempt = this.pick([...this.attempts.values()]);
    if (this.graph.node(attempt.taskId).state.status === "starting") return this.send({ type: "started", ...attempt });
    const fails = this.roll(10) < failuresInTen;
    const outcome = fails
      ? { status: this.pick(["error", "timeout"]), error: "no" }
      : { status: "success", result: "yes" };
    this.forget(attempt.taskId);
    return this.send({ type: "ended", ...attempt, outcome });
  }

  drain(failuresInTen) {
    while (this.attempts.size > 0) this.work(failuresInTen);
  }

  stepIn(types) {
    const options = this.nodes("waiting", "failed").flatMap((node) =>
      types.filter((type) => accepts(node, type)).map((type) => ({ type, taskId: node.task.id })),
    );
    if (options.length > 0) this.send({ ...this.pick(options), note: "n", result: "r" });
    return options.length > 0;
  }

  restart() {
    this.graph = new Graph(
      [...this.graph.nodes.values()].map(({ task, state }) => ({ task, state: JSON.parse(JSON.stringify(state)) })),
    );
    expect(this.send({ type: "advance" }).changes).toEqual([]);
  }
}

const forAll = (check) =>
  fc.assert(
    fc.property(...worlds, (...world) => void check(new Simulation(...world))),
    SEEDED,
  );

test("with no failures, every task runs exactly once and the project completes", () =>
  forAll((sim) => {
    do sim.drain(0);
    while (sim.stepIn(["approve"]));
    expect(sim.graph.status).toBe("completed");
    for (const { task } of sim.graph.nodes.values())
      expect(sim.starts.get(task.id) ?? 0).toBe(task.type === "agent" ? 1 : 0);
  }));

test("left alone, a project ends or says why it cannot, within its retry limits", () =>
  forAll((sim) => {
    sim.drain(5);
    const reasons = {
      completed: sim.nodes("done", "skipped"),
      blocked: sim.nodes("failed"),
      active: sim.nodes("waiting"),
    };
    expect(reasons[sim.graph.status].length).toBeGreaterThan(0);
    for (const { task, state } of sim.graph.nodes.values()) {
      const allowed = ((task.retryLimit ?? 1) + 1) * (task.onFailure === "fallback" ? 2 : 1);
      const starts = sim.starts.get(task.id) ?? 0;
      expect(state.retries).toBeLessThan(allowed);
      if (state.status === "failed") expect(starts).toBeGreaterThanOrEqual(allowed);
    }
  }));

test("whatever happens, late outcomes and restarts change nothing, and a person can bring it to an end", () =>
  forAll((sim) => {
    for (let step = 0; step < 60; step++) {
      const roll = sim.roll(10);
      if (roll === 0) sim.restart();
      else if (roll === 1 && sim.gone.length > 0) {
        expect(
          sim.send({ type: "ended", ...sim.pick(sim.gone), outcome: { status: "success", result: "late" } }).changes,
        ).toEqual([]);
      } else if (roll < 4 || sim.attempts.size === 0) sim.stepIn(["approve", "reject", "provide", "retry", "skip"]);
      else sim.work(4);
    }
    do sim.drain(0);
    while (sim.stepIn(["approve", "retry"]));
    expect(sim.graph.status).toBe("completed");
  }));

test("a rejection reopens what the checkpoint looked at and all that follows, and nothing else", () =>
  forAll((sim) => {
    sim.drain(0);
    const gate = sim.nodes("waiting").find((node) => accepts(node, "reject"));
    if (!gate) return;
    const isAffected = (node) => gate.dependencies.includes(node) || node.dependencies.some(isAffected);
    const before = new Map([...sim.graph.nodes.values()].map((node) => [node, node.state]));
    sim.send({ type: "reject", taskId: gate.task.id, note: "again" });
    for (const [node, state] of before) {
      if (isAffected(node)) expect(isSettled(node.state.status)).toBe(false);
      else expect(node.state).toBe(state);
    }
  }));

test("cancelling stops every attempt and keeps every result", () =>
  forAll((sim) => {
    for (let step = sim.roll(12); step > 0 && sim.attempts.size > 0; step--) sim.work(2);
    const [done, wasComplete] = [sim.nodes("done"), sim.graph.status === "completed"];
    sim.send({ type: "cancel" });
    expect([sim.attempts.size, sim.nodes("done"), sim.graph.status]).toEqual([
      0,
      done,
      wasComplete ? "completed" : "cancelled",
    ]);
  }));

test("the longest path by estimate goes first, then the longer chain, then the order of the file", () => {
  const tasks = [
    { id: "second" },
    { id: "third" },
    { id: "two", estimateSeconds: 2 },
    { id: "head" },
    { id: "tail", dependsOn: "head" },
    { id: "long", estimateSeconds: 9 },
  ];
  const { commands } = decide(graphOf(tasks), { type: "advance" }, { now: 0, slots: 9, retryLimit: 0 });
  expect(commands.map(({ node }) => node.task.id)).toEqual(["long", "head", "two", "second", "third"]);
});

test("an event reads only the tasks that it has edges to", () => {
  const graph = graphOf(Array.from({ length: 20_000 }, (_, i) => ({ id: i, dependsOn: i ? [i - 1] : [] })));
  const conditions = { now: 0, slots: 5, retryLimit: 0 };
  decide(graph, { type: "advance" }, conditions);
  decide(graph, { type: "started", taskId: "0", generation: 1 }, conditions);
  for (const node of [...graph.nodes.values()].slice(2))
    Object.defineProperty(node, "state", { get: () => expect.unreachable() });
  const { commands } = decide(
    graph,
    { type: "ended", taskId: "0", generation: 1, outcome: { status: "success", result: "" } },
    conditions,
  );
  expect(commands.map(({ node }) => node.task.id)).toEqual(["1"]);
});
