// Reviews, `rerun` and `replan`, through the command.
import { expect, test } from "vitest";
import { call, cast, fail, gate, never, requestChanges } from "../support/model.js";
import { checkpoint, command, statuses, task, world } from "../support/world.js";

const counts = (w, ...ids) => ids.map((id) => w.model.of(id).length);
const reviewer = (id, more) => task(id, ["code"], { agentId: "tester", reviews: "code", ...more });

test("a review sends work back with its feedback, stops what builds on it, and uses no retry", async () => {
  const w = await world(
    cast({
      code: ["first", "second"],
      docs: [never],
      test: [
        () =>
          expect
            .poll(() => w.model.last("docs"))
            .toBeTruthy()
            .then(() => requestChanges("code", "空输入会崩溃")),
      ],
    }),
  );
  const running = w.run([task("code"), reviewer("test"), task("docs", ["code"]), task("aside")], { retryLimit: 0 });
  const { tasks } = await running.exits(0);
  expect(tasks.map(({ retries }) => retries)).toEqual([0, 0, 0, 0]);
  expect(counts(w, "code", "test", "docs", "aside")).toEqual([2, 2, 2, 1]);
  expect(w.model.last("code").user).toMatch(/last result[\s\S]*first[\s\S]*test has reviewed code[\s\S]*空输入会崩溃/);
  expect(w.model.last("code").user).toContain("change what these notes call for");
  expect(w.model.last("test").user).toMatch(/review has been done again[\s\S]*空输入会崩溃/);
  expect(w.model.last("test").user).not.toContain("change what these notes call for");
  expect(w.model.last("docs").user).toContain("second");
  expect(w.model.last("code").tools).not.toContain("request_changes");
  expect(running.stderr).toMatch(/code \(coder\) is sent back: 空输入会崩溃\n.*test \(tester\) will run again/);
});

test("one request past the rounds fails the reviewer with no retry, and a person's retry gives new rounds", async () => {
  const w = await world(cast({ test: () => requestChanges("code", "still wrong") }));
  const { blockedReason } = await w
    .run([task("code"), reviewer("test")], { maxReviewRounds: 1, retryLimit: 5 })
    .exits(1);
  expect([blockedReason, ...counts(w, "code", "test")]).toEqual([expect.stringContaining("still wrong"), 2, 2]);
  await w.muster("retry", "p", "test").exits(1);
  expect(counts(w, "code", "test")).toEqual([3, 4]);
});

test("a request for a task that it does not review tells the reviewer which it may name", async () => {
  const w = await world(cast({ test: [requestChanges("aside", "no")] }));
  await w.run([task("aside"), task("code", ["aside"]), reviewer("test")]).exits(0);
  expect([w.results(), counts(w, "aside")]).toEqual([[expect.stringContaining("only: code")], [1]]);
});

test("requests that come together are joined into one round", async () => {
  const together = gate();
  const asks = (feedback) => [() => together.then(() => requestChanges("code", feedback))];
  const w = await world(cast({ test: asks("too slow"), audit: asks("unsafe") }));
  const running = w.run([task("code"), reviewer("test"), reviewer("audit")]);
  await w.asked(3);
  together.open();
  await running.exits(0);
  expect(counts(w, "code")).toEqual([2]);
  for (const feedback of ["too slow", "unsafe"]) expect(w.model.last("code").user).toContain(feedback);
});

test("rerun redoes a task and what follows it, asks approvals again, and brings the file back to active", async () => {
  const w = await world();
  const tasks = [task("a"), task("b", ["a"]), checkpoint("gate", ["b"]), task("c", ["gate"]), task("aside", ["a"])];
  await w.run(tasks).exits(3);
  await w.muster("approve", "p", "gate").exits(0);
  const mirrors = () => ["active", "done"].map((folder) => w.has(`.muster/workspace/tasks/${folder}/p.json`));
  await w.muster("rerun", "p", "b", "--note", "shorter").exits(3);
  expect(mirrors()).toEqual([true, false]);
  await w.muster("approve", "p", "gate").exits(0);
  expect([counts(w, "a", "b", "c", "aside"), mirrors()]).toEqual([
    [1, 2, 2, 1],
    [false, true],
  ]);
  expect(w.model.last("b").user).toMatch(/b is done[\s\S]*shorter/);
});

test("rerun reaches a project that another process drives, whose running attempt is stopped", async () => {
  const w = await world(cast({ b: [never] }));
  const running = w.run([task("a"), task("b", ["a"])], { retryLimit: 0 });
  await w.asked(2);
  await w.muster("rerun", "p", "a").exits(0);
  await running.exits(0);
  expect([counts(w, "a", "b"), w.model.of("b")[0].isClosed]).toEqual([[2, 2], true]);
});

test("rerun --plan reopens what changed, adds and drops tasks, and passes over a change of handling", async () => {
  const w = await world();
  await w.run([task("a"), task("b", ["a"]), task("c", ["b"]), task("d", ["a"]), task("gone")]).exits(0);
  const tasks = [
    task("new", ["d"]),
    task("a", [], { timeoutSeconds: 60 }),
    task("b", ["a"], { description: "do b better" }),
    task("c", ["b"]),
    task("d", ["a"]),
  ];
  const redo = () => w.muster("rerun", "p", "--plan", w.write("p.json", { tasks }), "--json");
  expect(Object.keys(statuses(await redo().exits(0)))).toEqual(["new", "a", "b", "c", "d"]);
  await redo().exits(0);
  expect(counts(w, "a", "b", "c", "d", "new")).toEqual([1, 2, 2, 1, 1]);
  expect(Object.keys(statuses(await w.status()))).toEqual(["new", "a", "b", "c", "d"]);
});

test("one item is redone alone, and a new list is expanded anew", async () => {
  const w = await world(cast({ list: ['["x", "y", "z"]', '["z", "w"]'], y: ["old", "new"] }));
  const each = task("each", ["list"], { forEach: "list", description: "do {{item}}" });
  await w.run([task("list"), each, task("sum", ["each"])]).exits(0);
  const gathered = async (id) => JSON.parse((await w.muster("rerun", "p", id, "--json").exits(0)).tasks[1].result);
  expect(await gathered("each.2")).toEqual(["x is done", "new", "z is done"]);
  expect(counts(w, "x", "y", "sum")).toEqual([1, 2, 2]);
  expect(await gathered("list")).toEqual(["z is done", "w is done"]);
  expect(Object.keys(statuses(await w.status()))).toEqual(["list", "each", "each.1", "each.2", "sum"]);
});

test("a rerun that cannot be carried out changes nothing", async () => {
  const w = await world();
  const before = await w.run([task("alpha")]).exits(0);
  const refusal = async (...args) => (await w.muster("rerun", "p", ...args).exits(2)).stderr;
  expect(await refusal()).toContain("Say what to redo");
  expect(await refusal("alpah")).toContain("Did you mean alpha?");
  expect(await refusal("--plan", w.write("q.json", { tasks: [task("alpha", ["alpha"])] }))).toContain("alpha → alpha");
  expect(await refusal("alpha", "--model", "nowhere/big")).toContain("nowhere");
  expect(await w.status()).toEqual(before);
});

const planning = (planner, scripts) => (request) =>
  request.tools.includes("submit_plan") ? planner(request) : cast(scripts)(request);
const submit = (...tasks) => call("submit_plan", { project: "p", level: "M", tasks });
const FRAGILE = [task("a"), task("b", ["a"], { onFailure: "replan", retryLimit: 0 }), task("c", ["b"])];

test("the planner sees a failure and replaces unfinished tasks, but never one that is done", async () => {
  const replacement = submit(
    task("a", [], { description: "do other" }),
    command("b2", "echo way", ["a"]),
    task("c", ["b2"]),
  );
  const w = await world(planning(() => replacement, { b: () => fail("the site is gone") }));
  expect(statuses(await w.run(FRAGILE).exits(0))).toEqual({ a: "done", b2: "done", c: "done" });
  expect(w.model.requests.find(({ tools }) => tools.includes("submit_plan")).user).toMatch(
    /site is gone[\s\S]*a is done/,
  );
  expect([counts(w, "other"), w.model.last("c").user]).toEqual([[0], expect.stringContaining("way")]);
});

test("a project is planned again twice at most, across a crash, and then blocks", async () => {
  let plans = 0;
  const planner = () => (++plans === 1 ? never() : submit(task("b", ["a"], { description: `do b way ${plans}` })));
  const w = await world(planning(planner, { b: () => fail("no") }));
  const running = w.run(FRAGILE);
  await expect.poll(() => plans).toBe(1);
  await running.kill();
  expect(statuses(await w.muster("resume", "p", "--json").exits(1))).toEqual({ a: "done", b: "failed", c: "pending" });
  expect([plans, w.model.last("b").user]).toEqual([3, expect.stringMatching(/^do b way 3/)]);
});

test("a replan that stays invalid blocks the project with both causes", async () => {
  const w = await world(planning(() => submit(task("b", ["c"])), { b: () => fail("no luck") }));
  expect((await w.run(FRAGILE).exits(1)).blockedReason).toMatch(/no luck\nNo new plan could be made[\s\S]*b → c|c → b/);
});

test("a replan cannot take a task around a checkpoint, or empty its checks", async () => {
  const around = submit(task("b2"), { id: "gate", dependsOn: ["b2"] }, task("ship", ["b2"], { verify: [] }));
  const w = await world(planning(() => around, { b: () => fail("no") }));
  const plan = [...FRAGILE.slice(0, 2), checkpoint("gate", ["b"]), task("ship", ["gate"], { verify: "true" })];
  const project = await w.run(plan).exits(3);
  expect(project.tasks[2]).toMatchObject({ id: "ship", status: "pending", verify: ["true"] });
  expect(project.finalMessage).toContain("took these out of the plan: b\n");
});

test("a replan for one item is about its task, and keeps the other items", async () => {
  const each = task("each", ["list"], {
    forEach: "list",
    description: "do {{item}}",
    onFailure: "replan",
    retryLimit: 0,
  });
  const plans = [submit(task("each.2")), submit(each)];
  const w = await world(planning(() => plans.shift(), { list: ['["x", "y"]'], y: [fail("no")] }));
  await w.run([task("list"), each, task("sum", ["each"])]).exits(0);
  expect(w.model.requests.find(({ tools }) => tools.includes("submit_plan")).user).toMatch(
    /task each has[\s\S]*items: y/,
  );
  expect(counts(w, "x", "y", "sum")).toEqual([1, 2, 1]);
});

test("a rerun of a blocked project also retries what has failed", async () => {
  const w = await world(cast({ b: [fail("no")] }));
  await w.run([task("a"), task("b")], { retryLimit: 0 }).exits(1);
  expect((await w.muster("rerun", "p", "a").exits(0)).stderr).toContain("To run: a, b");
});
