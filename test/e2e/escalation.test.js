// After a failed check: a stronger model, or a team in place of one agent.

import { expect, test } from "vitest";
import { gateway } from "../support/gateway.js";
import { libraryIn } from "../support/library.js";
import { approve, cast, fail, never, planning, planOf, requestChanges, write } from "../support/model.js";
import { statuses, task, world } from "../support/world.js";

const CHECKED = task("a", [], { verify: "grep -q right a.txt" });
const CRITERIA = { criteria: ["it is right"] };

/** Writes the file that passes only if `isAble`. */
const writes = (isAble) => (request) =>
  request.results.length > 0 ? "written" : write("a.txt", isAble(request) ? "right" : "wrong");
const ifStrong = writes(({ model }) => model === "strong");
const ifHelped = writes(({ user }) => user.includes("find is done"));
const modelsOf = (w, id) => [...new Set(w.model.of(id).map(({ model }) => model))];
const plannerCalls = (w) => w.model.requests.filter(({ tools }) => tools.includes("submit_plan"));

async function inLibrary(script, config) {
  const w = await world(script, config);
  const { home } = await libraryIn(w);
  return { w, run: (order) => home.run({ dir: w.at("dir"), ...order }) };
}

const byDefault = (escalateTo) => ({ agents: { defaults: { subagents: { escalateTo } } } });

test.each([
  ["the task", { escalateTo: "test/strong" }, { agents: { list: [{ id: "coder", escalateTo: "test/other" }] } }],
  [
    "its agent",
    {},
    { agents: { ...byDefault("test/other").agents, list: [{ id: "coder", escalateTo: "test/strong" }] } },
  ],
  ["the defaults", {}, byDefault("test/strong")],
])("the attempt after a failed check gets the model that %s names", async (_, own, config) => {
  const { w, run } = await inLibrary(cast({ a: ifStrong, b: [fail("no luck"), "done"] }), config);
  const project = await run({ plan: { tasks: [{ ...CHECKED, ...own }, task("b", ["a"], own)] } });
  expect(project.status).toBe("completed");
  expect([modelsOf(w, "a"), modelsOf(w, "b")]).toEqual([["first", "strong"], ["first"]]);
});

test("a reviewer's refusal escalates the work and not the reviewer, and --model keeps the config from escalating", async () => {
  const review = (request) => (request.number % 2 === 1 ? requestChanges("a", "no") : approve());
  const { w, run } = await inLibrary(cast({ review }), byDefault("test/strong"));
  const plan = { tasks: [task("a"), task("review", ["a"], { reviews: ["a"] })] };
  await run({ plan });
  expect([modelsOf(w, "a"), modelsOf(w, "review")]).toEqual([["first", "strong"], ["first"]]);
  await run({ plan, model: "test/private" });
  expect(w.model.last("a").model).toBe("private");
});

test("a stronger model that cannot be called is refused before anything is spent", async () => {
  const { w, run } = await inLibrary(cast({}));
  await expect(run({ plan: { tasks: [{ ...CHECKED, escalateTo: "nowhere/strong" }] } })).rejects.toThrow(/nowhere/);
  expect(w.model.requests).toEqual([]);
});

test("one agent that fails gives way to a stronger model and then to a team, through a crash at each step", async () => {
  const once = (answer) => {
    let calls = 0;
    return (request) => (calls++ === 0 ? never() : answer(request));
  };
  const [strong, team] = [once(ifHelped), planOf([task("find"), { ...CHECKED, dependsOn: ["find"] }])];
  const a = (request) => (request.model === "strong" ? strong(request) : ifHelped(request));
  const first = planOf([{ ...CHECKED, escalateTo: "test/planners-choice" }]);
  const w = await world(planning([first, never, team], cast({ a })), byDefault("test/strong"));

  const running = w.muster("run", "mend it", "--dir", w.at("dir"), "--yes");
  await expect.poll(() => modelsOf(w, "a")).toEqual(["first", "strong"]);
  await running.kill();
  const resumed = w.muster("resume", "p");
  await expect.poll(() => plannerCalls(w)).toHaveLength(2);
  await resumed.kill();
  const project = await w.muster("resume", "p", "--json").exits(0);

  expect(plannerCalls(w)[2].user).toMatch(/grep -q right a.txt[\s\S]*form one/);
  expect([statuses(project), project.outcome]).toEqual([
    { a: "done", find: "done" },
    expect.stringMatching(/verified/),
  ]);
  expect(w.model.last("a").model).toBe("first");
  // The scripted model bills 100 tokens a call. The plan and two attempts of five calls, then the plan, find and a.
  expect(project.finalMessage).toMatch(
    /1,500 tokens in.*\nFirst one agent.*: 1,100 tokens in.*\nThen the.*: 400 tokens in/,
  );
});

test("the planner may decline, is asked once, and is not asked about a person's plan or a team's failure", async () => {
  const plans = [planOf([CHECKED]), fail("grep is not allowed"), planOf([CHECKED]), planOf([CHECKED])];
  plans.push(planOf([task("b"), CHECKED]));
  const { w, run } = await inLibrary(planning(plans, cast({ a: ifStrong })));
  const declined = await run({ request: "one" });
  expect(declined.tasks[0]).toMatchObject({ status: "failed", error: expect.stringContaining("grep is not allowed") });
  const others = [
    await run({ request: "two" }),
    await run({ request: "team" }),
    await run({ plan: { tasks: [CHECKED] } }),
  ];
  expect(others.map(({ status }) => status)).toEqual(["blocked", "blocked", "blocked"]);
  expect(plannerCalls(w)).toHaveLength(5);
});

test("work that the last review keeps refusing goes to the planner too", async () => {
  const review = ({ user }) =>
    user.includes("mend is done") ? approve("fine", [{ met: true, evidence: "saw" }]) : requestChanges("a", "wrong");
  const plans = [
    planOf([task("a")], CRITERIA),
    planOf([task("a", [], { description: "anew" })]),
    planOf([task("mend", ["a"])]),
  ];
  const { w, run } = await inLibrary(planning(plans, cast({ "last-review": review })), { language: "zh" });
  const project = await run({ request: "做对" });
  expect(statuses(project)).toEqual({ a: "done", mend: "done", "last-review": "done" });
  expect(plannerCalls(w)[1].user).toContain("the last review has refused it");
  expect(plannerCalls(w)[2].results[0]).toContain("a 已完成，不能再改");
  expect(project.finalMessage).toContain("先由一个智能体尝试");
});

test("the last review of an escalated plan is not asked to mend the old failure", async () => {
  const plans = [
    planOf([CHECKED], { criteria: ["right"] }),
    planOf([task("find"), { ...CHECKED, dependsOn: ["find"] }]),
  ];
  const w = await world(planning(plans, cast({ a: ifHelped })));
  await w.muster("run", "mend it", "--dir", w.at("dir"), "--yes").exits(0);
  expect(w.model.last("last-review").user).toContain("Look at it as it is now");
  expect(w.model.last("last-review").user).not.toContain("The work was sent back");
});

test("a time-out after a failed check escalates too", async () => {
  const a = (request) =>
    request.model === "first" && request.user.includes("grep") && request.number > 2 ? never() : ifStrong(request);
  const { w, run } = await inLibrary(cast({ a }), byDefault("test/strong"));
  await run({ plan: { tasks: [{ ...CHECKED, timeoutSeconds: 3 }] } });
  expect(modelsOf(w, "a")).toEqual(["first", "strong"]);
});

test("an escalation that swaps the output for another is not verified", async () => {
  const poem = (name) => planOf([task("a", [], { outputs: [name], verify: "grep -q wrong *.txt" })]);
  const { run } = await inLibrary(planning([poem("诗.txt"), poem("a.txt")], cast({ a: ifStrong })));
  expect(await run({ request: "写一首诗" })).toMatchObject({ status: "completed", outcome: "unverified" });
});

test("a plan that comes back from the dashboard is still the planner's, unless it was edited", async () => {
  const w = await world(
    planning([planOf([CHECKED]), fail("no"), planOf([CHECKED], { project: "q" })], cast({ a: ifStrong })),
  );
  const g = await gateway(w);
  for (const [name, edit] of [
    ["p", {}],
    ["q", { description: "do a my way" }],
  ]) {
    const { id } = await g.post("/v1/projects", { request: name, review: true });
    await expect.poll(async () => (await g.get(`/v1/requests/${id}`)).plan).toBeDefined();
    const { plan } = await g.get(`/v1/requests/${id}`);
    await g.post(`/v1/requests/${id}/start`, { plan: { ...plan, tasks: [{ ...plan.tasks[0], ...edit }] } });
    await g.reaches(name, "blocked");
  }
  expect(plannerCalls(w).map(({ tools }) => tools.includes("task_fail"))).toEqual([false, true, false]);
});
