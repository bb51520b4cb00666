// Muster as an MCP server, driven by the official client.
import fs from "node:fs";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { gateway } from "../support/gateway.js";
import { connected, driversIn, overGateway, overStdio } from "../support/mcp-client.js";
import { call, cast, gate, never } from "../support/model.js";
import { checkpoint, task, world } from "../support/world.js";

async function overHttp(w, flags = []) {
  const g = await gateway(w, "--port", "0", ...flags);
  return { g, ...(await overGateway(g)) };
}

const planning = (tasks, scripts) => (request) =>
  request.tools.includes("submit_plan") ? call("submit_plan", { project: "网站", tasks }) : cast(scripts)(request);

test.each([
  ["stdio", overStdio],
  ["HTTP", overHttp],
])("over %s a client starts a project, waits, decides, gets the report, and cancels", async (_, over) => {
  const tasks = [task("a"), checkpoint("look", ["a"]), task("b", ["look"])];
  const w = await world(planning(tasks, { slow: never }));
  const client = await over(w, ["--allow-approvals"]);
  const { project } = await client.call("start_project", { request: "做一个网站", dir: w.at("dir"), plan: null });
  expect(project).toBe("网站");
  const wait = () => client.call("wait_project", { project });
  expect(await wait()).toMatchObject({
    status: "waiting",
    tasksDone: 1,
    tasks: [{ id: "look", waitingOn: "approval" }],
  });

  expect(await client.refusal("approve", { project, task: "b" })).toMatch(/b/);
  await client.call("reject", { project, task: "look", note: "bluer" });
  await wait();
  expect(w.model.last("a").user).toContain("bluer");
  await client.call("approve", { project, task: "look" });
  expect(await wait()).toMatchObject({ status: "completed", report: expect.stringContaining("b is done") });

  const slow = { project: "slow" };
  await client.call("start_project", { plan: { ...slow, tasks: [task("slow")] } });
  await expect.poll(() => w.model.last("slow")).toBeDefined();
  expect(await client.call("wait_project", { ...slow, timeoutSeconds: 0.1 })).toMatchObject({ status: "active" });
  expect((await client.call("project_status", slow)).tasks).toMatchObject([{ id: "slow", status: "in-progress" }]);
  expect(await client.call("cancel_project", slow)).toMatchObject({ status: "cancelled" });
  expect((await client.call("project_status")).projects).toEqual([
    { ...slow, status: "cancelled" },
    { project, status: "completed" },
  ]);
});

test("a project outlives its client, and the next client takes it up if its driver has died", async () => {
  const held = gate();
  const w = await world(cast({ a: [() => held], b: [never, "b at last"] }));
  const first = await overStdio(w);
  await first.call("start_project", { plan: { project: "p", tasks: [task("a"), task("b", ["a"])] } });
  const [driver] = driversIn(w);
  expect(driver.parent).not.toBe(first.transport.pid);
  process.kill(first.transport.pid, "SIGKILL");
  held.open("a is done");
  await w.asked(2);

  process.kill(driver.pid, "SIGKILL");
  const { report } = await (await overStdio(w)).call("wait_project", { project: "p" });
  expect(report).toContain("b at last");
  expect(w.model.of("a")).toHaveLength(1);
});

test("a request that is being planned is listed, and can be cancelled", async () => {
  const w = await world(never);
  const client = await overHttp(w);
  const starting = client.call("start_project", { request: "think hard" });
  await w.asked(1);
  const { projects } = await client.call("project_status");
  expect(projects).toMatchObject([{ status: "planning", request: "think hard" }]);
  const cancelled = { project: projects[0].project, status: "cancelled" };
  expect([await client.call("cancel_project", { project: cancelled.project }), await starting]).toEqual([
    cancelled,
    cancelled,
  ]);
});

test("a client gets no more than the config gives, and is told what is wrong", async () => {
  const w = await world((request) => (request.tools.includes("submit_plan") ? { status: 401 } : "ok"), {
    agents: { defaults: { caps: { maxTokens: 500 } } },
  });
  const { g, ...client } = await overHttp(w);
  expect(await client.names()).toEqual([
    "start_project",
    "follow_up_project",
    "answer_question",
    "project_status",
    "wait_project",
    "cancel_project",
    "apply_project",
    "list_templates",
    "save_template",
  ]);
  const plan = { project: "p", Notify: { channel: "webhook" }, tasks: [task("a")] };
  const refusals = [
    ["approve", { project: "p", task: "a" }, /no tool/i],
    ["start_project", {}, /either request/],
    ["start_project", { plan, allowNet: ["*"] }, /allowNet: is not a field/],
    ["start_project", { plan, dir: "here" }, /dir: must be a whole path/],
    ["start_project", { plan: { tasks: [task("a", ["a"])] } }, /itself|cycle/],
    ["wait_project", { project: "nope" }, /nope/],
  ];
  for (const [name, input, cause] of refusals) expect(await client.refusal(name, input)).toMatch(cause);

  await client.call("start_project", { plan, maxTokens: "9m" });
  const blocked = await client.call("wait_project", { project: "p" });
  expect(blocked).toMatchObject({ status: "blocked", report: expect.stringContaining("500") });
  expect(JSON.stringify(await g.get("/v1/projects/p"))).not.toContain("webhook");
  expect(await client.call("start_project", { request: "x" })).toMatchObject({
    status: "failed",
    error: expect.stringContaining("cap"),
  });
  expect((await fetch(`${g.url}/mcp`, { method: "POST", body: "{}" })).status).toBe(401);
  expect((await g.request("GET", "/mcp")).status).toBe(405);
});

test.each([
  ["dollars", { maxCost: 1e9 }],
  ["tokens", { maxTokens: "9m" }],
])("a client's cap in %s does not lift the default one", async (_, cap) => {
  const models = [{ id: "first", cost: { input: 1e6, output: 1e6 } }];
  const w = await world(undefined, { models: { providers: { test: { models } } } });
  const client = await overHttp(w);
  await client.call("start_project", { plan: { project: "p", tasks: [task("a")] }, ...cap });
  const { status, report } = await client.call("wait_project", { project: "p" });
  expect([status, report]).toEqual(["blocked", expect.stringContaining("$25")]);
});

test("a client's cap in tokens holds a model that has no price", async () => {
  const client = await overHttp(await world());
  await client.call("start_project", { plan: { project: "p", tasks: [task("a")] }, maxTokens: "9m" });
  expect((await client.call("wait_project", { project: "p" })).status).toBe("completed");
});

test("setup --openclaw links a skill that names every tool, and prints an entry that works", async () => {
  const w = await world();
  const link = ".openclaw/skills/muster";
  w.write(`${link}/SKILL.md`, "mine");
  expect((await w.muster("setup", "--openclaw").exits(1)).stdout).toContain("something else is there");
  expect(w.read(`${link}/SKILL.md`)).toBe("mine");
  fs.rmSync(w.at(link), { recursive: true });
  fs.symlinkSync("/gone/muster/assets/skills/muster", w.at(link));

  const { stdout, stderr } = await w.muster("setup", "--openclaw").exits(0);
  expect(stderr).toContain("without TEST_API_KEY");
  const { command, args, env } = JSON.parse(stdout.slice(stdout.indexOf("{"))).mcp.servers.muster;
  const client = await connected(new StdioClientTransport({ command, args: [...args, "--allow-approvals"], env }));
  const named = new Set(w.read(`${link}/SKILL.md`).match(/(?<=muster__)\w+/g));
  expect(named).toEqual(new Set(await client.names()));
});
