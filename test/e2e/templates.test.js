// Plans with inputs, and templates, from each front.
import { expect, test } from "vitest";
import { gateway } from "../support/gateway.js";
import { libraryIn } from "../support/library.js";
import { overGateway } from "../support/mcp-client.js";
import { answersIn, call, cast, fail, never, pass } from "../support/model.js";
import { command, KEY, task, world } from "../support/world.js";

const SALES = {
  goal: "Sales of {{input.company}}",
  inputs: { company: { description: "Whose sales" }, reader: { default: "the board" } },
  tasks: [task("a", [], { description: "do a on {{input.company}} for {{input.reader}}" })],
};
const withSales = (w) => w.write(".muster/workspace/tasks/templates/sales.json", SALES);
const offers = (request, tool) => request.tools.includes(tool);

test("values hold after a crash, for a task that a replan adds, in the final check and on a rerun", async () => {
  const added = [
    task("c", ["a"], { description: "do c on {{input.topic}}" }),
    command("d", "sleep 0.1; touch later", ["c"]),
  ];
  const others = cast({ b: [never, fail("no way")] });
  const w = await world((request) =>
    offers(request, "submit_plan") ? call("submit_plan", { tasks: added }) : others(request),
  );
  const topic = "a=b\n茶 $(touch owned) {{input.topic}}";
  const tasks = [
    command("a", 'printf %s "$MUSTER_INPUT_TOPIC"', [], {
      verify: 'printf "<%s>" "$MUSTER_INPUT_TOPIC" >> ../checked',
    }),
    task("b", ["a"], { onFailure: "replan", retryLimit: 0 }),
  ];
  const fields = { inputs: { topic: {} } };
  expect((await w.run(tasks, fields).exits(2)).stderr).toContain('"topic"');
  const first = w.run(tasks, fields, "--set", `topic=${topic}`);
  await w.asked(1);
  await first.kill();

  const project = await w.muster("resume", "p", "--json").exits(0);
  expect([project.inputValues, project.tasks[0].result]).toEqual([{ topic }, topic]);
  expect(w.model.last("c").user).toContain(`do c on ${topic}`);
  expect(w.read("checked")).toBe(`<${topic}><${topic}>`);
  const edited = w.write("edited.json", { tasks: [task("e", [], { description: "do e on {{input.topic}}" })] });
  await w.muster("rerun", "p", "--plan", edited).exits(0);
  expect(w.model.last("e").user).toContain(`do e on ${topic}`);
  expect(w.has("dir/owned")).toBe(false);
});

test("a planned project becomes a template that runs for another subject", async () => {
  const tasks = [task("a", [], { description: "do a on Acme in Q3" }), command("b", "echo Acme", ["a"])];
  const named = [
    ["company", "Acme"],
    ["quarter", "Q3"],
    ["made_up", "Initech"],
    ["../bad", "sales"],
  ];
  const w = await world((request) => {
    if (offers(request, "name_inputs"))
      return call("name_inputs", { inputs: named.map(([name, text]) => ({ name, text })) });
    const plan = { project: "p", level: "M", criteria: ["It covers Acme"], tasks };
    return offers(request, "submit_plan") ? call("submit_plan", plan) : pass(request, "fine");
  });
  const { home } = await libraryIn(w);
  await home.run({ request: "Q3 sales of Acme" });
  const saved = await w.muster("template", "save", "p", "销售", "--json").exits(0);
  expect(saved).toMatchObject({
    goal: "{{input.quarter}} sales of {{input.company}}",
    tasks: ["a", "b"],
    warnings: [],
  });
  expect(saved.inputs.map(({ name, example }) => [name, example])).toEqual(named.slice(0, 2));

  const set = ["--set", "company=Globex $(id)", "--set", "quarter=Q4"];
  const project = await w.muster("run", "--template", "销售", ...set, "--json").exits(0);
  expect(project).toMatchObject({ goal: "Q4 sales of Globex $(id)", criteria: ["It covers Globex $(id)"] });
  expect(project.tasks[1].result).toContain("Globex $(id)");
  expect(w.model.last("a").user).not.toContain("Acme");

  const calls = w.model.requests.length;
  const again = await home.saveTemplate(project.project, "again");
  expect([again.goal, again.inputs, w.model.requests.length]).toEqual([saved.goal, saved.inputs, calls]);
  await home.run({ request: "something else" });
  const planner = w.model.requests.findLast((request) => offers(request, "submit_plan"));
  expect(planner.system).toContain("- 销售: <quarter> sales of <company> a (coder)");
});

test("the call that finds a subject is in the project's usage, and under its cap", async () => {
  const usage = [9000, 1000];
  const w = await world(() => ({ ...call("name_inputs", { inputs: [{ name: "drink", text: "tea" }] }), usage }));
  const { home } = await libraryIn(w);
  await home.run({ plan: { project: "p", goal: "Prices of tea", tasks: [command("a", "true")] }, maxTokens: 11_000 });
  expect((await home.saveTemplate("p", "first")).goal).toBe("Prices of {{input.drink}}");
  expect((await w.muster("status", "p", "--json").exits(0)).usage).toMatchObject({
    inputTokens: 9000,
    outputTokens: 1000,
  });
  const { warnings } = await home.saveTemplate("p", "second");
  expect(warnings).toEqual([expect.stringMatching(/10,000 of 11,000.*--set/s)]);
  expect(w.model.requests).toHaveLength(1);
});

test("saving needs no model, replaces nothing unasked, and stays in its folder", async () => {
  const w = await world((request) => (offers(request, "name_inputs") ? { status: 401 } : "fine"));
  const { home } = await libraryIn(w);
  const tasks = [
    command("list", `echo '["x"]'`),
    task("a", ["list"], { forEach: "list", description: "do {{item}} of 茶饮" }),
  ];
  await home.run({ plan: { project: "p", goal: "茶饮调研", tasks } });
  const plain = await home.saveTemplate("p", "t");
  expect(plain).toMatchObject({ inputs: [], tasks: ["list", "a"], warnings: [expect.stringContaining("--set")] });
  expect((await home.run({ template: "t" })).status).toBe("completed");

  for (const name of ["T", "research"]) await expect(home.saveTemplate("p", name)).rejects.toThrow("--force");
  for (const name of ["../t", ".t", "a/b", "con"])
    await expect(home.saveTemplate("p", name)).rejects.toThrow("cannot name");
  await expect(home.saveTemplate("p", "u", { set: { x: "咖啡" } })).rejects.toThrow("does not mention");
  await home.saveTemplate("p", "t", { set: { 主题: "茶饮" }, force: true });
  await home.run({ template: "t", set: { 主题: "咖啡" }, request: "keep {{input.主题}} short" });
  expect(w.model.last("x").user).toMatch(/do x of 咖啡[\s\S]*咖啡调研\n\nkeep \{\{input.主题\}\} short/);
  await expect(home.run({ template: "research" })).rejects.toThrow("give a request");
  await expect(home.run({ request: "x", set: { a: "b" } })).rejects.toThrow('no input "a"');
});

test("the API and MCP list, run, save and schedule templates", async () => {
  const w = await world();
  withSales(w);
  const g = await gateway(w);
  const listed = await g.get("/v1/templates");
  expect(listed.find(({ name }) => name === "research")).toMatchObject({ source: "built-in", needsRequest: true });
  expect(listed.find(({ name }) => name === "sales").inputs).toEqual([
    { name: "company", description: "Whose sales", required: true, variable: "MUSTER_INPUT_COMPANY" },
    { name: "reader", default: "the board", required: false, variable: "MUSTER_INPUT_READER" },
  ]);
  const { project } = await g.post("/v1/projects", { template: "sales", set: { company: `Acme ${KEY}` } });
  await g.reaches(project, "completed");
  expect(JSON.stringify(await g.get(`/v1/projects/${project}`))).not.toContain(KEY);
  await g.post("/v1/templates", { project, name: "copy" });

  const job = { name: "daily", every: "1d", template: "copy" };
  expect(JSON.stringify(await g.request("POST", "/v1/cron", job))).toMatch(/400.*company/);
  await g.post("/v1/cron", { ...job, set: { company: "Globex" } });
  await g.post("/v1/cron/daily/run");
  await g.reaches("daily", "completed");
  expect(w.model.last("a").user).toContain("on Globex for the board");

  const mcp = await overGateway(g);
  await mcp.call("save_template", { project: "daily", name: "third" });
  expect((await mcp.call("list_templates", {})).templates.map(({ name }) => name)).toContain("third");
  const started = await mcp.call("start_project", { template: "third", set: { company: "Initech" } });
  await g.reaches(started.project, "completed");
  expect(w.model.last("a").user).toContain("on Initech");
});

test("a conversation runs, saves and schedules a template", async () => {
  const adding = (set) => call("cron", { action: "add", name: "daily", every: "1d", template: "sales", set });
  const dispatch = (set) => call("team_dispatch", { template: "sales", set });
  const w = await world(
    cast({ ask: [adding([]), adding(["company=Hooli"]), dispatch([]), dispatch(["company=Acme"]), "ok"] }),
  );
  withSales(w);
  await w.say("do ask").exits(0);
  const { results } = w.model.of("ask")[4];
  expect([results[0], results[2]]).toEqual(Array(2).fill(expect.stringContaining("Whose sales")));
  expect(answersIn({ results: [results[3]] })).toEqual([{ status: "accepted", project: "sales-acme-the-board" }]);
  await w.muster("cron", "run", "daily").exits(0);
  expect(w.model.last("a").user).toContain("on Hooli");

  expect(await w.slash("/template save daily copy")).toContain("/dispatch --template copy --set company=");
  await w.muster("chat").input('/dispatch --template copy --set company="Globex Inc"\n').exits(0);
  expect(w.model.last("a").user).toContain("on Globex Inc for the board");
});
