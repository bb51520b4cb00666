import fs from "node:fs";
import { expect, test } from "vitest";
import { call, dictation, inTurn, writesItsOutputs } from "../support/model.js";
import { inStore } from "../support/store.js";
import { KEY, task, world } from "../support/world.js";

const submit = (tasks, more) => call("submit_plan", { project: "made", level: "M", tasks, ...more });
const planning = (...answers) => {
  const planner = inTurn(...answers);
  return (request) => (request.tools.includes("submit_plan") ? planner(request) : "ok");
};
const edgesOf = ({ tasks }) => {
  const agentOf = (id) => tasks.find((other) => other.id === id).agentId;
  return tasks.flatMap(({ agentId, dependsOn }) => dependsOn.map((id) => `${agentOf(id)}>${agentId}`)).join(" ");
};

test("the planner is told how much of a folder it does not see", async () => {
  const w = await world(planning(submit([task("a")])));
  for (let i = 100; i < 200; i++) w.write(`dir/logs/${i}.txt`, "");
  await w.muster("plan", "sum up the logs", "--dir", w.at("dir")).exits(0);
  expect(w.model.requests[0].user).toContain("logs/158.txt\nlogs/… (41 more)");
});

test("the planner sees the team, the templates and the directory, is made to call its tool, and is paid for", async () => {
  const w = await world(
    planning(
      submit([task("a", [], { status: "done", result: "says the model", model: "no/such" }), task("b", ["a"])], {
        project: "../My App",
        level: "S",
        dir: "/",
      }),
    ),
    {
      agents: {
        list: [
          { id: "main", model: "test/mains" },
          { id: "ops", identity: { theme: "runs servers" } },
        ],
      },
    },
  );
  w.write("dir/src/app.js", "");
  w.write(".muster/workspace/tasks/templates/weekly.yaml", "tasks: [{ id: a, description: x }]");
  const project = await w.muster("run", "ship", "it", "--dir", "dir", "--json").exits(0);
  const [planner] = w.model.requests;
  expect(planner).toMatchObject({
    model: "mains",
    tools: ["submit_plan", "read", "search_files"],
    body: { tool_choice: "required", parallel_tool_calls: false },
    user: expect.stringMatching(/^ship it[\s\S]*src\/app\.js/),
  });
  expect(planner.system).toMatch(/ops: runs servers[\s\S]*development[\s\S]*weekly/);
  expect(project).toMatchObject({
    project: "my-app",
    goal: "ship it",
    level: "M",
    dir: w.at("dir"),
    usage: { inputTokens: 300 },
  });
});

test.each([
  ["in prose", `Here it is:\n\`\`\`json\n${JSON.stringify({ tasks: [task("a")] })}\n\`\`\`\nDone {ok}.`],
  [
    "as a written call",
    `<tool_call>${JSON.stringify({ name: "submit_plan", arguments: { tasks: [task("a")] } })}</tool_call>`,
  ],
  ["with a task that is listed twice", submit([task("a"), task("a")])],
  ["with every field filled in", submit([task("a", [], { type: "agent", run: "echo", forEach: "a", reviews: ["a"] })])],
  ["with its only output protected", submit([task("a", [], { outputs: ["a.txt"], protect: ["a.txt"] })])],
  ["with its tasks in a string", submit(JSON.stringify([task("a")]))],
])("a plan is taken %s", async (_, answer) => {
  const w = await world(planning(answer));
  expect((await w.muster("plan", "a haiku", "--json").exits(0)).tasks).toMatchObject([{ id: "a" }]);
  expect(w.model.requests).toHaveLength(1);
});

test("a planner that writes its plan as text, and then cannot stop, is cut short", async () => {
  const endless = dictation();
  const w = await world(() => endless);
  const running = w.muster("plan", "a haiku", "--json");
  const plan = JSON.stringify({ tasks: [task("a", [], { description: "Take care. ".repeat(300) })] });
  for (const piece of ["```json\n", plan.slice(0, 2500), plan.slice(2500), "\n```\n", "And so on."])
    await endless.say(piece);
  expect((await running.exits(0)).tasks).toMatchObject([{ id: "a" }]);
});

test("a planner that is asked about a file's name cannot settle the doubt with another wrong one", async () => {
  const writing = (...outputs) => submit([task("a", [], { outputs })]);
  const w = await world(planning(writing(), writing("answer.txt"), writing("答案.txt")));
  const { tasks } = await w.muster("plan", "把时间写到 答案.txt 里", "--json").exits(0);
  expect(tasks).toMatchObject([{ outputs: ["答案.txt"] }]);
});

test("a planner cannot make its only task optional", async () => {
  const optional = task("a", [], { onFailure: "skip" });
  const w = await world(planning(submit([optional]), submit([optional, task("b")])));
  for (const onFailure of ["block", "skip"])
    expect((await w.muster("plan", "a haiku", "--json").exits(0)).tasks[0]).toMatchObject({ onFailure });
});

test("a provider that refuses a forced call is asked freely", async () => {
  const w = await world(({ body }) =>
    body.tool_choice === "required"
      ? { status: 400, message: "tool_choice is not supported in thinking mode" }
      : submit([task("a")]),
  );
  expect((await w.muster("plan", "a haiku").exits(0)).stdout).toContain("1 task");
});

test("where the server drops the tools, the plan is asked for under its schema, with a warning", async () => {
  const w = await world(({ body, task: id }) =>
    id || !body.response_format ? "好的" : JSON.stringify({ tasks: [task("a")] }),
  );
  const running = w.muster("run", "写一首短诗");
  expect((await running.exits(0)).stderr).toContain("gave its plan as text");
  expect(w.model.requests[1].body.response_format.json_schema.schema.required).toContain("tasks");
  for (const { user } of w.model.requests)
    expect(user, "a Chinese request is answered in Chinese").toContain("请用中文");
});

test("an invalid plan goes back with its errors twice, and then nothing starts", async () => {
  const w = await world(planning(submit([task("a", ["a"])]), "I would rather chat.", submit([task("a", ["ghost"])])));
  expect(await w.muster("run", "a haiku", "--json").exits(1)).toEqual({
    status: "error",
    error: expect.stringContaining("ghost"),
  });
  expect([w.model.requests.length, w.model.requests[1].results[0]]).toEqual([3, expect.stringContaining("a → a")]);
  expect([await w.muster("status", "--json").exits(0), await w.muster("resume", "--json").exits(0)]).toEqual([[], []]);
});

test("level S has no file in tasks/, and a made-up name stays out of a folder that exists", async () => {
  const w = await world(planning(submit([task("a")], { level: "S" })));
  w.write("work/made/mine.txt", "");
  expect(await w.muster("run", "a haiku", "--json").exits(0)).toMatchObject({
    project: "made-2",
    dir: w.at("work/made-2"),
  });
  expect(fs.readdirSync(w.at(".muster/workspace/tasks/done"))).toEqual([]);
  expect((await w.status("made-2")).status).toBe("completed");
});

test("level XL gets a checkpoint after its first tasks, and reports its progress", async () => {
  const w = await world(planning(submit([task("a"), task("b"), task("c", ["a"]), task("d", ["c"])], { level: "XL" })));
  const running = w.muster("run", "a big thing", "--json");
  const { tasks } = await running.exits(3);
  expect(tasks.map(({ id, status, dependsOn }) => `${id} ${status} ${dependsOn}`)).toEqual([
    "a done ",
    "b done ",
    "checkpoint waiting a,b",
    "c pending a,checkpoint",
    "d pending c",
  ]);
  expect(running.stderr).toContain("Progress: 2 of 5");
});

test.each([
  ["development", "product>coder coder>tester tester>shield coder>writer"],
  ["secure", "product>coder coder>tester tester>shield shield>writer"],
  ["research", "research>product product>writer"],
  ["fullstack", "research>product product>coder coder>tester tester>shield shield>writer"],
  ["analysis", "research>trader trader>writer research>product"],
  ["content", "research>writer writer>product"],
])("the template %s is %s, with no planning call", async (name, edges) => {
  const w = await world();
  expect(edgesOf(await w.muster("plan", "a thing", "--template", name, "--json").exits(0))).toBe(edges);
  expect(w.model.requests).toEqual([]);
});

test("a template runs, in Chinese too, and an unknown one lists the rest", async () => {
  const w = await world(writesItsOutputs("好"), { language: "zh" });
  const project = await w.muster("run", "调研智能体", "--template", "Research", "--json").exits(0);
  expect([project.project, project.summary, w.model.requests.length]).toEqual([
    "调研智能体",
    expect.stringContaining("已完成"),
    6,
  ]);
  expect(w.model.requests[0].user).toMatch(/^围绕主题[\s\S]*调研智能体[\s\S]*请用中文/);
  expect((await w.muster("run", "x", "--template", "reserch").exits(2)).stderr).toContain("是不是想写 research");
});

test("a plan that is written out can be checked, drawn and run", async () => {
  const w = await world(planning(submit([task('a"]'), task("end", ['a"]'])])));
  await w.muster("plan", "a thing", "--out", "plans/p.yaml").exits(0);
  expect((await w.muster("plan", "plans/p.yaml").exits(2)).stderr).toContain("put --check before it");
  expect((await w.muster("run", "plans/p.yaml").exits(2)).stderr).toContain("put --plan before it");
  expect((await w.muster("plan", "--check", "plans/p.yaml").exits(0)).stdout).toContain("is valid: 2 tasks");
  expect((await w.muster("plan", "--check", "plans/p.yaml", "--graph").exits(0)).stdout).toBe(
    'flowchart LR\n  t1["a#34;#93;<br>coder"]\n  t2["end<br>coder"]\n  t1 --> t2\n',
  );
  expect(await w.muster("run", "--plan", "plans/p.yaml", "--json").exits(0)).toMatchObject({
    project: "made",
    goal: "a thing",
  });
});

test("a known secret in a request reaches neither the model nor the store", async () => {
  const w = await world(planning(submit([task("a")]), submit([task("a")])));
  await w.muster("run", `deploy with ${KEY}`).exits(0);
  await w.muster("plan", `deploy with ${KEY}`).exits(0);
  await w.muster("run", `write about ${KEY}`, "--template", "content").ended;
  const stored = ["runs", "entries", "projects", "tasks"].map((table) => inStore(w, `select * from ${table}`));
  expect(w.model.requests.at(-1).user).toContain("write about");
  expect(JSON.stringify([stored, w.model.requests.map(({ body }) => body)])).not.toContain(KEY);
});

test("a request that cannot go on does not hold up resume for the others", async () => {
  const gone = { providers: { gone: { baseUrl: "${MODEL_URL}" } } };
  const w = await world(planning({ status: 401 }, { status: 401 }, submit([task("a")])), { models: gone });
  w.env.MODEL_URL = `${w.model.url}/v1`;
  await w.muster("run", "the first", "--model", "gone/first").exits(1);
  await w.muster("run", "the second").exits(1);
  w.configure({});
  const resumed = w.muster("resume", "--json");
  expect(await resumed.exits(1)).toMatchObject([{ project: "made", status: "completed" }]);
  expect(resumed.stderr).toContain('no provider "gone"');
});

test("a plan that renames the user's file is sent back until it tells the user why", async () => {
  const tasks = [task("a", [], { outputs: ["poem.txt"] })];
  const assumptions = ["诗.txt is saved as poem.txt."];
  const untrue = { assumptions: ["诗保存为 诗.txt"] };
  const w = await world(planning(submit(tasks), submit(tasks, untrue), submit(tasks, { assumptions })));
  const plan = await w.muster("plan", "写一首诗，保存为诗.txt", "--json").exits(0);
  expect(w.results()).toEqual([0, 1].map(() => expect.stringContaining("No task writes 诗.txt")));
  expect(plan).toMatchObject({ assumptions, tasks: [{ outputs: ["poem.txt"] }] });
});

test("a planner that both protects a test and lists it as an output has to choose", async () => {
  const mend = (outputs) => submit([task("a", [], { outputs, protect: ["test_sum.py"] })]);
  const w = await world(planning(mend(["test_sum.py"]), mend(["sum.py"])));
  const plan = await w.muster("plan", "mend the sum", "--json").exits(0);
  expect(plan.tasks).toMatchObject([{ outputs: ["sum.py"], protect: ["test_sum.py"] }]);
});
