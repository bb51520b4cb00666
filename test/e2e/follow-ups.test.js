// More work on a project that has come to rest.
import fs from "node:fs";
import { expect, test } from "vitest";
import YAML from "yaml";
import { oneMachine } from "../support/cluster.js";
import { libraryIn } from "../support/library.js";
import {
  approve,
  ask,
  call,
  cast,
  exec,
  fail,
  never,
  planning,
  planOf,
  reacting,
  trying,
  write,
} from "../support/model.js";
import { inStore } from "../support/store.js";
import { checkpoint, statuses, task, world } from "../support/world.js";

const FIRST = task("a", [], { outputs: "a.txt", verify: "grep -q one a.txt" });
const MORE = task("more", ["a"], { outputs: "more.txt", verify: "grep -q two more.txt" });
const TEAM = { a: [write("a.txt", "one\n"), "a has one"], more: [write("more.txt", "two\n"), "more has two"] };
const plannerOf = (w) => w.model.requests.findLast(({ tools }) => tools.includes("submit_plan"));

async function finished(plans, team, fields, options) {
  const w = await world(planning(plans, cast({ ...TEAM, ...team })));
  const { home } = await libraryIn(w);
  const plan = { project: "p", goal: "count things", tasks: [FIRST], retryLimit: 0, ...fields };
  const first = await home.run({ plan, dir: w.at("dir"), ...options });
  return { w, home, first, followUp: (request = "add another", more = {}) => home.followUp("p", { request, ...more }) };
}

test("a follow-up is a round with its own report, cost, criteria and undo", async () => {
  const met = trying(approve("tried it", [{ met: true, evidence: "saw it" }]));
  const plan = planOf([MORE, task("test", ["more"], { agentId: "tester" })], { criteria: ["there are two"] });
  const { w, home, first, followUp } = await finished([plan], { "last-review": met }, { criteria: ["there is one"] });
  const second = await followUp();

  for (const part of ["count things", "a has one", "+one", "add another"]) expect(plannerOf(w).user).toContain(part);
  expect(statuses(second)).toEqual({ a: "done", more: "done", test: "done", "last-review": "done" });
  expect(w.model.of("a")).toHaveLength(2);
  expect(w.model.of("more")[0].user).toMatch(/now asks: add another[\s\S]*a has one/);
  expect(w.model.last("test").user).toContain("You review: more.");
  expect(w.model.last("last-review").user).not.toMatch(/there is one|do a\b/);
  expect(second.finalMessage).toMatch(/^p is completed: 3 of 3 done.*verified.*\nRound 2: add another\n/);
  expect(second.finalMessage).toContain("900 tokens in");
  expect(second.finalMessage).toContain("muster diff p --round 2");
  expect(second.finalMessage).not.toMatch(/a\.txt|there is one/);
  expect(second.usage.inputTokens).toBe(first.usage.inputTokens + 900);

  const pathsIn = async (round) => (await home.diff("p", { round })).map(({ path }) => path);
  expect([await pathsIn(1), await pathsIn(2), await pathsIn()]).toEqual([
    ["a.txt"],
    ["more.txt"],
    ["a.txt", "more.txt"],
  ]);
  const { rounds } = JSON.parse(w.read(".muster/workspace/tasks/done/p.json"));
  expect(rounds).toMatchObject([
    { report: first.finalMessage, criteria: ["there is one"] },
    { number: 2, outcome: "verified" },
  ]);
  await home.undo("p");
  expect(fs.readdirSync(w.at("dir"))).toEqual(["a.txt"]);
});

test("the earlier checks run again, and only the new round's work is sent back for them", async () => {
  const more = [exec("echo none > a.txt; echo two > more.txt"), "done", exec("echo one > a.txt"), "mended"];
  const first = { ...FIRST, verify: "grep -qx one a.txt" };
  const team = { more, b: [write("b.txt", "b")] };
  const { w, followUp } = await finished([planOf([MORE])], team, { tasks: [first, task("b", ["a"])] });
  expect((await followUp()).outcome).toBe("verified");
  expect(w.model.last("more").user).toContain("grep -qx one a.txt");
  expect([w.model.of("a").length, w.model.of("b").length, w.read("dir/a.txt")]).toEqual([2, 2, "one\n"]);
});

test("a plan can retire a check, and if nobody saw that plan, its round is not verified", async () => {
  const plans = [
    planOf([{ ...MORE, id: "a" }]),
    planOf([MORE], { retires: ["b"] }),
    planOf([MORE], { retires: ["a"] }),
  ];
  const { w, followUp } = await finished(plans, { more: [exec("rm a.txt; echo two > more.txt")] });
  const second = await followUp("drop the first");
  expect(plannerOf(w).results).toEqual([
    expect.stringContaining("belongs to an earlier task"),
    expect.stringContaining('names "b"'),
  ]);
  expect(second).toMatchObject({ status: "completed", outcome: "unverified" });
  expect(second.finalMessage).toMatch(/were retired.*: a\n/);
});

test("after an undo, the next follow-up knows that the work is gone, and does not check it", async () => {
  const other = task("other", ["a"], { verify: "grep -q 3 other.txt" });
  const { w, home, followUp } = await finished([planOf([MORE]), planOf([other])], { other: [write("other.txt", "3")] });
  await followUp("a mistake");
  await home.undo("p");
  expect(await followUp("something else")).toMatchObject({ status: "completed", outcome: "verified" });
  expect(plannerOf(w).user).toContain('"id":"more","status":"undone"');
  expect(w.model.last("other").user).not.toContain("a mistake");
  expect(w.model.of("more")).toHaveLength(2);
});

test("a blocked project is followed up by a plan that replaces or drops what is left", async () => {
  const tasks = [FIRST, task("b", ["a"]), task("c", ["b"]), task("d", ["b"])];
  const b = ({ user }) => (user.includes("the other way") ? "b is done" : fail("no way"));
  const plan = planOf([task("b", ["a"], { description: "do b the other way" })], { retires: ["d"] });
  const { w, first, followUp } = await finished([plan], { b }, { tasks });
  expect(first.status).toBe("blocked");
  expect(statuses(await followUp("try another way"))).toEqual({ a: "done", b: "done", c: "done" });
  expect(plannerOf(w).user).toContain("no way");
});

test("a project stays as it is until its follow-up starts, and has one at a time", async () => {
  const plans = [ask("How many?"), ask("How many?"), planOf([MORE])];
  const { w, home, first, followUp } = await finished(plans);
  await expect(followUp(" ")).rejects.toMatchObject({ code: "invalid" });
  expect((await followUp("more", { ask: true })).questions).toMatchObject([{ question: "How many?" }]);
  await expect(followUp()).rejects.toThrow("has a follow-up that has not started");
  await home.cancel("p");
  expect(await home.resume("p")).toEqual(first);

  const { project: request } = await followUp("more", { ask: true });
  expect(statuses(await home.answer("p", { text: "two" }))).toEqual({ a: "done", more: "done" });
  expect(w.model.last("more").user).toContain("The user answers: two");
  expect((await home.resume(request)).project).toBe("p");
  expect(inStore(w, "select id from scopes where owner is not null")).toEqual([]);
});

test("each round has the project's cap to itself", async () => {
  const costly = { text: "done", usage: [90_000, 10] };
  const { followUp } = await finished(
    [planOf([task("more")])],
    { a: [costly], more: [costly] },
    { tasks: [task("a")] },
    { maxTokens: 100_000 },
  );
  expect((await followUp()).status).toBe("completed");
});

oneMachine("a follow-up that is killed while it is planned goes on under its project's name", async () => {
  const { w } = await finished([never, planOf([MORE])]);
  const running = w.muster("follow-up", "p", "add", "another");
  await w.asked(3);
  await running.kill();
  expect((await w.muster("status", "p").exits(0)).stdout).toContain("A follow-up has not started yet: add another");
  expect(statuses(await w.muster("resume", "p", "--json").exits(0))).toEqual({ a: "done", more: "done" });
});

oneMachine("a conversation's agent follows up its own project, and no other", async () => {
  const more = (project) => call("team_dispatch", { project, request: "add another" });
  const chat = reacting({
    "Round 2": "All done.",
    "own is completed": more("p"),
    "The user can type": more("own"),
    accepted: "Started.",
    count: call("team_dispatch", { plan: { project: "own", tasks: [task("x")] } }),
  });
  const team = planning([planOf([task("y", ["x"])]), planOf([MORE])], cast(TEAM));
  const w = await world((request) => (request.tools.includes("team_dispatch") ? chat(request) : team(request)));
  await (await libraryIn(w)).home.run({ plan: { project: "p", tasks: [FIRST] }, dir: w.at("dir") });
  expect((await w.say("count").exits(0)).reply).toBe("All done.");
  expect(w.results().join()).toContain("The user can type /follow-up p");
  expect(w.model.requests.at(-1).user).toContain("Round 2: add another");

  await w.muster("chat").input("/follow_up p 再加一个\n").exits(0);
  expect(w.model.requests.at(-1).user).toContain("Round 2: 再加一个");
});

test("an undo brings back the checks that its round had retired, and a redo those that it had", async () => {
  const spoil = (id) => [exec(`echo ${id} > a.txt`), "done", exec("echo one > a.txt"), "mended"];
  const plans = [planOf([MORE], { retires: ["a"] }), planOf([task("x")]), planOf([task("y")])];
  const { w, home, followUp } = await finished(plans, {
    x: spoil("x"),
    y: [exec("rm more.txt"), "done", write("more.txt", "2")],
  });
  await followUp();
  await home.undo("p");
  await followUp();
  expect(w.read("dir/a.txt")).toBe("one\n");
  await home.redo("p");
  expect((await followUp()).finalMessage).toMatch(/were retired.*: a\n/);
  expect(w.has("dir/more.txt")).toBe(true);
});

test("the checks of work that a partial undo has left still hold", async () => {
  const tasks = [FIRST, checkpoint("look", ["a"]), { ...MORE, dependsOn: ["look"] }];
  const x = [exec("echo x > a.txt"), "done", exec("echo one > a.txt")];
  const { w, home, followUp } = await finished([planOf([task("x")])], { x }, { tasks });
  await home.decide("p", { type: "approve", taskId: "look" });
  await home.undo("p");
  await followUp();
  expect(plannerOf(w).user).toMatch(/"id":"a","status":"done"[\s\S]*"id":"more","status":"undone"/);
  expect(w.read("dir/a.txt")).toBe("one\n");
});

test("a template of a project has its rounds in order, with what the person said", async () => {
  const plans = [ask("Which language?"), planOf([task("more")], { criteria: ["translated"] })];
  const { home, followUp } = await finished(plans);
  await followUp("translate it", { ask: true });
  await home.answer("p", { text: "German" });
  const { file } = await home.saveTemplate("p", "counting", { set: { subject: "things" } });
  expect(YAML.parse(fs.readFileSync(file, "utf8"))).toMatchObject({
    criteria: ["translated"],
    tasks: [
      { description: "do a" },
      { dependsOn: ["a"], description: expect.stringContaining("- translate it\n- Which language? → German") },
    ],
  });
});
