// A request from the moment it is made: every front can see it and cancel it.
import { expect, onTestFinished, test } from "vitest";
import { oneMachine } from "../support/cluster.js";
import { gateway } from "../support/gateway.js";
import { overStdio } from "../support/mcp-client.js";
import { call, gate, inTurn, never, YIELD } from "../support/model.js";
import { statuses, task, world } from "../support/world.js";

const PLAN = call("submit_plan", { project: "made", level: "M", tasks: [task("a"), task("b", ["a"])] });
const planning = (...answers) => {
  const planner = inTurn(...answers);
  return (request) => (request.tools.includes("submit_plan") ? planner(request) : "ok");
};
const listed = (w) => w.muster("status", "--json").exits(0);

async function beingPlanned(config) {
  const w = await world(planning(never, PLAN), config);
  const running = w.muster("run", "write a poem", "--json");
  await w.asked(1);
  const [{ project: name }] = await listed(w);
  return { w, running, name };
}

test("status shows a request while it is being planned, under a name that its project keeps answering to", async () => {
  const held = gate();
  const w = await world(planning(() => held));
  const running = w.muster("run", "write a poem", "--json");
  await w.asked(1);
  const [summary] = await listed(w);
  expect(summary).toMatchObject({ status: "planning", goal: "write a poem", tasksTotal: 0 });
  expect((await w.muster("status").exits(0)).stdout).toMatch(/^request-\w{8} +planning .*write a poem/);
  expect((await w.muster("status", summary.project).exits(0)).stdout).toContain(`muster cancel ${summary.project}`);
  expect((await w.muster("approve", summary.project, "a").exits(2)).stderr).toContain("has not started");

  held.open(PLAN);
  await running.exits(0);
  expect(await listed(w)).toMatchObject([{ project: "made", status: "completed" }]);
  expect((await w.status(summary.project)).project).toBe("made");
});

const CANCELS = {
  "the command": async (w, name) => (await w.muster("cancel", name, "--json").exits(0)).status,
  "a chat": async (w, name) => /cancelled/.exec(await w.slash(`/cancel ${name}`))?.[0],
  MCP: async (w, name) => (await (await overStdio(w)).call("cancel_project", { project: name })).status,
  async "the API"(w, name) {
    const api = await gateway(w);
    const [{ id }] = await api.get("/v1/requests?all=true");
    await api.post(`/v1/projects/${name}/cancel`);
    return (await api.get(`/v1/requests/${id}`)).status;
  },
  async "the library"(w, name) {
    const home = await (await import("../../dist/index.js")).openHome({ env: w.env });
    onTestFinished(home.close);
    return (await home.cancel(name)).status;
  },
};

test.each(Object.keys(CANCELS))("%s cancels a request that another process is planning", async (front) => {
  const { w, running, name } = await beingPlanned();
  expect(await CANCELS[front](w, name)).toBe("cancelled");
  expect(await running.exits(1)).toEqual({ status: "error", error: `${name} was cancelled.` });
  expect(await listed(w)).toEqual([]);
  expect(await w.muster("resume", "--json").exits(0)).toEqual([]);
  expect(w.model.requests).toHaveLength(1);
});

test("a request that a crash has cut off is resumed by its name", async () => {
  const { w, running, name } = await beingPlanned();
  await running.kill();
  expect(statuses(await w.muster("resume", name, "--json").exits(0))).toEqual({ a: "done", b: "done" });
});

oneMachine("status says in Chinese how to go on with a request that was interrupted", async () => {
  const { w, running, name } = await beingPlanned({ language: "zh" });
  await running.kill("SIGINT");
  expect(await w.slash("/status")).toBe(`${name} · 已暂停 · write a poem`);
  expect((await w.muster("status", name).exits(0)).stdout).toContain(`继续运行：muster resume ${name}`);
  expect((await w.muster("cancel", name).exits(0)).stdout).toBe(`${name} 已取消。\n`);
});

test("a request that is blocked for want of a key shows its cause, and can be cancelled", async () => {
  const w = await world(planning({ status: 401 }));
  await w.muster("run", "write a poem").exits(1);
  const [blocked] = await listed(w);
  expect(blocked).toMatchObject({ status: "blocked", blockedReason: expect.stringContaining("401") });
  await w.muster("cancel", blocked.project).exits(0);
  expect(await w.muster("resume", "--json").exits(0)).toEqual([]);
});

test("the chat that dispatched a request is told once that it was cancelled", async () => {
  const chat = inTurn(call("team_dispatch", { request: "write a poem" }), YIELD, "It was cancelled.");
  const w = await world((request) => (request.tools.includes("submit_plan") ? never() : chat(request)));
  const talking = w.say("a poem, please");
  await expect.poll(() => listed(w)).toHaveLength(1);
  await w.muster("cancel", (await listed(w))[0].project).exits(0);
  await talking.exits(0);
  expect(w.model.requests.at(-1).user.match(/Status: killed/g)).toHaveLength(1);
});
