// The dashboard's first page, review and header, in Chromium.
import fs from "node:fs";
import { expect, test } from "vitest";
import { linkIn } from "../support/browser.js";
import { dashboard, newPage } from "../support/dashboard.js";
import { gateway } from "../support/gateway.js";
import { ask, call, cast, dictation, pass, planning, planOf } from "../support/model.js";
import { serve } from "../support/server.js";
import { checkpoint, snapshot, task, world } from "../support/world.js";

const ASK = "What should the team do?";

/** Drops or pastes a file, as the browser reports it. */
const handOver = (target, type, name, text) =>
  target.evaluate(
    (element, [type, name, text]) => {
      const data = new DataTransfer();
      data.items.add(new File([text], name));
      const init = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
      element.dispatchEvent(type === "drop" ? new DragEvent(type, init) : new ClipboardEvent(type, init));
    },
    [type, name, text],
  );

test("a request is asked about, changed in words, edited, and runs as it was shown", async (context) => {
  const tasks = [task("a"), task("b", ["a"]), task("c", ["b"]), task("d", ["c"], { verify: ["true"] })];
  const big = { project: "site", level: "XL", criteria: ["It reads well"], assumptions: ["Prices include tax"] };
  const slow = dictation();
  const team = cast({ a: [ask("Round 3*4*5?", "Up", "Down"), ask("Sure?", "Yes", "No"), slow] });
  const plans = [
    planOf([task("x")]),
    ask("Which currency?", "EUR", "CNY"),
    planOf(tasks.slice(0, 2), big),
    { status: 400, message: "refused" },
    planOf(tasks, big),
    planOf([task("more", ["a"]), task("most", ["more"])], { retires: ["d"] }),
  ];
  const planner = planning(plans, team);
  const { g, page } = await dashboard(context, (request) =>
    request.tools.includes("check_connection") ? "ok" : planner(request),
  );
  const box = page.getByLabel(ASK);

  await box.fill("Price the catalogue");
  await handOver(box, "drop", "销售 #1%.csv", "a,b");
  await page.button("Remove 销售 #1%.csv").waitFor();
  await page.whileSending(page.button("Make a plan"), "/v1/projects", async () => {
    await box.fill("Price the catalogue And a new thought");
    await handOver(box, "paste", "image.png", "pixels");
    await page.button("Remove image.png").waitFor();
  });
  await page.button("Start").waitFor();
  await page.link("Projects").click();
  expect(await box.inputValue()).toBe("And a new thought");
  await page.region("Needs you").getByRole("link").click();
  await page.shows("销售 #1%.csv");
  await page.getByLabel("Say what to change").fill("in two columns");
  expect(await page.button("Start").isDisabled(), "it would drop those words").toBe(true);
  await page.answer("Discard");
  await page.shows("The discarded request is back");
  expect(await box.inputValue()).toBe("And a new thought\n\nPrice the catalogue\nin two columns");
  await page.shows(/image.png\s+销售 #1%.csv/);
  await page.isAccessible();
  await box.fill("Price the catalogue");
  expect(await page.getByText("The discarded request is back").count()).toBe(0);

  await page.button("Make a plan").click();
  await page.shows(/A question first.*Which currency\?/s);
  await page.getByLabel("Or answer in your own words").fill("Swiss fr");
  await page.isAccessible();
  await page.link("Projects").click();
  expect(await page.region("Needs you").getByRole("textbox").inputValue()).toBe("Swiss fr");
  expect(await page.button("CNY").isDisabled(), "it would drop those words").toBe(true);
  await page.region("Needs you").getByRole("textbox").fill("");
  await page.whileSending(page.button("CNY"), "/answer", () => page.takesNoInput(page.getByLabel("own words")));
  await page.shows("plan is ready");
  await page.region("Needs you").getByRole("link").click();
  await page.shows("Which currency? CNY", page.region("What you have said"));
  await page.shows("Prices include tax", page.region("Assumed without asking"));

  await page.getByLabel("Say what to change").fill("add two steps");
  await page.whileSending(page.button("Change the plan"), "/revise", async () => {
    for (const label of ["Say what to change", "Project name"]) await page.takesNoInput(page.getByLabel(label));
  });
  await page.shows("could not make that change");
  expect(await page.getByLabel("Say what to change").inputValue()).toBe("add two steps");
  await page.button("Change the plan").click();
  await page.shows("add two steps", page.region("What you have said"));
  expect(await page.getByLabel("Say what to change").inputValue()).toBe("");
  await page.isAccessible();

  const fromOlderTab = await g.request("POST", `/v1${new URL(page.url()).pathname}/start`, { revision: 1 });
  expect(fromOlderTab.status).toBe(409);

  await page.button("Remove b").dblclick({ delay: 40 });
  expect(await page.region("c").count(), "the task that slid under the pointer").toBe(1);
  await page.button("Remove checkpoint").click();
  await page.button("Remove last-review").click();
  await page.getByLabel("Project name").fill("..");
  await page.shows('".." cannot be the name of a project');
  expect(await page.button("Start").isDisabled()).toBe(true);
  await g.post("/v1/projects", { plan: { project: "shop", tasks: [task("other")] } });
  await page.getByLabel("Project name").fill("shop");
  await page.shows("the project will be called shop-2");
  await page.isAccessible();
  const [, dir] = /Directory: (.*shop-2)/.exec(await page.locator("main").innerText());
  await page.button("Start").click();
  await page.waitForURL("**/projects/shop-2");
  const started = await g.get("/v1/projects/shop-2");
  expect([started.dir, ...started.tasks.map(({ id }) => id)]).toEqual([dir, "a", "c", "d"]);
  expect(snapshot(`${dir}/inputs`)).toEqual({ "image.png": "pixels", "销售 #1%.csv": "a,b" });

  await page.link("Projects").click();
  await page.shows("Round 3*4*5?", page.region("Needs you"));
  await page.isAccessible();
  await page.button("Down").click();
  await page.shows("Sure?");
  await page.getByLabel("Or answer in your own words").fill("Quite");
  await page.keyboard.press("Enter");
  await slow.say("Half");
  await page.shows("shop-2", page.region("Running"));
  await slow.end();
  await g.reaches("shop-2", "completed");
  expect((await g.get("/v1/projects/shop-2")).answers.slice(-2).map(({ text }) => text)).toEqual(["Down", "Quite"]);

  // It takes a follow-up once its report is written.
  await expect.poll(async () => (await g.get("/v1/projects/shop-2/board")).isDriven).toBe(false);
  const { id } = await g.post("/v1/projects/shop-2/follow-up", { request: "Go further", review: true });
  await page.goto(`${g.url}/requests/${id}`);
  await page.shows(/Follow-up to shop-2.*no longer have to hold\s+d/s);
  await page.button("Do not wait for a", page.region("more")).waitFor();
  await page.region("most").getByRole("combobox", { name: "Waits for" }).selectOption("c");
  await page.node("most").waitFor();
  await page.isAccessible();
  await page.button("Start").click();
  await page.waitForURL("**/projects/shop-2");
  await g.reaches("shop-2", "completed");
  expect((await g.get("/v1/projects/shop-2")).tasks.slice(-2)).toMatchObject([
    { id: "more", dependsOn: ["a"], status: "done" },
    { id: "most", dependsOn: ["more", "c"], status: "done" },
  ]);
});

test("in Chinese, a template's form starts a project, and the header tells of an outage and of the cap", async (context) => {
  let isDown = true;
  const team = (request) => (isDown ? { status: 503, message: "overloaded" } : pass(request, "好了"));
  const { w, g, page } = await dashboard(context, planning([planOf([task("a")], { criteria: ["通顺"] })], team));
  w.write(".muster/workspace/tasks/templates/weekly.json", {
    goal: "Report on {{input.topic}}",
    goalCN: "{{input.topic}}周报",
    inputs: { topic: { description: "Topic", descriptionCN: "主题" }, dir: { default: "north" } },
    tasks: [task("write", [], { description: "do write", descriptionCN: "do 写 {{input.topic}} {{input.dir}}" })],
  });
  await page.getByText("Directory and caps").click();
  await page.getByLabel("Cap on tokens").fill("lots");
  await page.getByLabel(ASK).fill("A report");
  await page.button("Make a plan").click();
  await page.shows(/^Cap on tokens: "lots" is not a cap/, page.getByRole("alert"));
  await page.button("中文").click();
  await page.getByRole("alert").waitFor({ state: "detached" });
  await page.getByLabel("token 上限").fill("");
  await page.getByLabel("目录", { exact: true }).fill(w.at(".muster"));
  await page.button("制定计划").click();
  await page.shows(/请换一个目录。$/, page.getByRole("alert"));
  await page.getByLabel("目录", { exact: true }).fill("");
  await page.getByRole("alert").waitFor({ state: "detached" });

  await page.getByLabel("想让团队做什么？").fill("");
  await page.getByLabel("模板").selectOption("weekly");
  await page.getByLabel("主题").fill("销售");
  await page.link("会话").click();
  await page.goBack();
  await page.isAccessible();
  await page.button("开始").click();
  const header = page.region("模型和用量");
  await page.button("test/first 暂不可用").click();
  await page.shows(/503 overloaded\s+下次重试/, header);
  await page.isAccessible();
  isDown = false;
  await page.shows(/^已用 110 \/ 2500万 token$/, header);
  await g.reaches("weekly-销售-north", "completed");
  expect(await g.get("/v1/projects/weekly-销售-north")).toMatchObject({
    goal: "销售周报",
    tasks: [{ description: "do 写 销售 north" }],
    finalMessage: expect.stringContaining("已完成"),
  });

  await page.link("项目").click();
  await page.getByLabel("想让团队做什么？").fill("A report");
  await page.button("制定计划").click();
  await page.button("开始").click();
  await g.reaches("p", "completed");
  const planned = await g.get("/v1/projects/p");
  expect([planned.language, planned.tasks[1].description]).toEqual(["zh", expect.stringMatching(/^\p{Script=Han}/u)]);
  expect(w.model.requests.find(({ tools }) => tools.includes("submit_plan")).user).toContain("请用中文");

  await page.link("项目").click();
  for (const project of ["one", "two", "three"])
    await g.post("/v1/projects", { plan: { project, tasks: [checkpoint("ok")] } });
  await g.post("/v1/projects", { plan: { project: "Tight", tasks: [task("a")] }, maxTokens: 50 });
  await page.button("已到上限：0 / 50 token").click();
  await page.isAccessible();
  await page.keyboard.press("Escape");
  await page.getByLabel("查找项目").fill("ＴＩＧＨＴ 阻塞");
  await expect
    .poll(() => page.locator("main").getByRole("link").allInnerTexts())
    .toEqual([expect.stringContaining("Tight")]);
  await g.post("/v1/projects/Tight/cancel");
  await header.waitFor({ state: "hidden" });
});

test("a first visit under --ui ends with a model that has answered, and its key only in .env", async (context) => {
  let key = "sk-first-visit-0123456789";
  const page = await newPage(context);
  const planner = planning([planOf([task("a")])]);
  const w = await world((request) => {
    const { headers, tools, results } = request;
    if (headers.authorization !== `Bearer ${key}`) return { status: 401, message: `bad key: ${headers.authorization}` };
    if (!tools.includes("check_connection")) return planner(request);
    return results.length > 0 ? "ok" : call("check_connection", { word: "hi" });
  });
  const before = '// Mine\n{ agents: { defaults: { sandbox: { mode: "off" } } } }';
  w.write(".muster/muster.json", before);
  fs.chmodSync(w.write(".muster/.env", "OTHER=1\n"), 0o644);
  const running = w.run([checkpoint("ok")], { project: "first" }, "--ui");
  await expect.poll(() => linkIn(running.stderr)).toBeDefined();
  await page.goto(linkIn(running.stderr));
  await page.link("No model yet").click();
  await page.getByLabel("API key").fill("for-another-provider");
  await page.isAccessible();
  await page.getByLabel("Provider").selectOption("custom");
  expect(await page.getByLabel("API key").inputValue()).toBe("");

  const lister = await serve((_, response) =>
    response.end(JSON.stringify({ data: [{ id: "small" }, { id: "large" }] })),
  );
  await page.getByLabel("Address").fill(lister.url);
  await page.whileSending(page.button("Connect"), "/v1/setup", () => page.takesNoInput(page.getByLabel("API key")));
  await page.shows("Fill in one of this server's models: small, large");
  await page.getByLabel("Address").fill(`127.0.0.1:${new URL(w.model.url).port}`);
  await page.getByLabel("Model", { exact: true }).fill("small");
  await page.getByLabel("API key").fill("wrongkey");
  await page.button("Connect").click();
  await page.shows(/nothing was saved.\s+401 bad key: Bearer \[secret/);
  await page.isAccessible();
  expect([w.read(".muster/muster.json"), w.read(".muster/.env")]).toEqual([before, "OTHER=1\n"]);

  await page.getByLabel("API key").fill(` ${key} `);
  await page.button("Connect").click();
  await page.shows("custom/small has answered");
  await page.getByLabel(ASK).fill("Say hello");
  await page.button("Make a plan").click();
  await page.button("Start").click();
  await page.shows(/p\s+completed/);

  expect(w.read(".muster/.env")).toBe(`OTHER=1\nCUSTOM_API_KEY=${key}\n`);
  expect(fs.statSync(w.at(".muster/.env")).mode & 0o777).toBe(0o600);
  expect(w.read(".muster/muster.json")).toContain("// Mine");
  const holders = Object.entries(snapshot(w.root)).filter(([, text]) => String(text).includes(key));
  expect(holders.map(([file]) => file)).toEqual([".muster/.env"]);
  const stored = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
  expect(stored + running.stdout + running.stderr).not.toContain(key);

  key = "sk-after-the-first-was-revoked";
  await page.link("Projects").click();
  await page.getByLabel(ASK).fill("Say it again");
  await page.button("Make a plan").click();
  await page.link("Connect a model that works").click();
  await page.shows("custom/small refuses every call");
  await page.getByLabel("Address").fill(w.model.url);
  await page.getByLabel("API key").fill(key);
  await page.isAccessible();
  await page.button("Connect").click();
  await page.shows("custom/small has answered");
  await page.button("Connect").waitFor({ state: "hidden" });
  expect(w.read(".muster/.env")).toContain(key);
});

test("a refused key is checked under its work's cap and named by its variable, and a model that is only down is not replaced", async () => {
  let fault = { status: 401, message: "Incorrect API key" };
  const w = await world(() => fault);
  const g = await gateway(w);
  const failedRequest = async (more) => {
    const { id } = await g.post("/v1/projects", { request: "x", review: true, ...more });
    await expect.poll(async () => (await g.get(`/v1/requests/${id}`)).status).toBe("failed");
    return id;
  };
  await failedRequest({ maxTokens: 50 });
  expect((await g.get("/v1/alerts")).refusal).toBeUndefined();
  expect((await g.request("POST", "/v1/setup", { provider: "custom" })).status).toBe(409);
  expect(w.model.requests, "a request that failed at its cap is no reason to call").toEqual([]);

  const id = await failedRequest({ maxTokens: 100_000 });
  fault = { text: "ok", usage: [99_000, 10] };
  expect((await g.get("/v1/alerts")).refusal, "the account has been mended").toBeUndefined();
  expect((await w.muster("status", "--json").exits(0)).map(({ usage }) => usage.inputTokens)).toContain(99_000);
  expect((await g.request("POST", "/v1/setup", { provider: "custom" })).status).toBe(409);
  expect(w.model.requests, "the cap has no room for a second tiny call").toHaveLength(2);
  await g.request("DELETE", `/v1/requests/${id}`);

  fault = { status: 401, message: "Incorrect API key" };
  await g.post("/v1/projects", { plan: { project: "p", tasks: [task("a")] } });
  await g.reaches("p", "blocked");
  const { refusal } = await g.get("/v1/alerts");
  expect(refusal).toEqual({ provider: "test", modelId: "first", exportedAs: "TEST_API_KEY" });
  fault = { status: 503, message: "overloaded" };
  expect((await g.request("POST", "/v1/setup", { provider: "custom" })).status).toBe(409);
});

test("a refused key is replaced where the config has it, with the fallbacks kept, unless that could not take effect", async () => {
  const key = "sk-the-new-key-0123456789";
  let spare = { status: 402, message: "Insufficient balance" };
  const w = await world(({ headers, model }) => {
    if (model === "spare") return spare;
    return headers.authorization === `Bearer ${key}` ? "ok" : { status: 401, message: "Incorrect API key" };
  });
  const model = { primary: "deepseek/first", fallbacks: ["test/spare"] };
  const providers = { deepseek: { baseUrl: `${w.model.url}/v1`, apiKey: "sk-the-revoked-key" } };
  w.configure({ models: { providers }, agents: { defaults: { model }, list: [{ id: "main", model }] } });
  w.env.CUSTOM_API_KEY = "sk-an-exported-key";
  const g = await gateway(w);
  const { id } = await g.post("/v1/projects", { request: "x", review: true });
  await expect.poll(async () => (await g.get(`/v1/requests/${id}`)).status).toBe("failed");
  const errorOf = async (form) => (await g.request("POST", "/v1/setup", form)).body.error;
  const [before, other] = [w.read(".muster/muster.json"), { provider: "custom", baseUrl: w.model.url, model: "other" }];

  expect(await errorOf({ ...other, key })).toContain("started with CUSTOM_API_KEY");
  expect(await errorOf(other)).toContain("The agent main is set to deepseek/first");
  const form = { provider: "deepseek", model: "first", key };
  const refusal = spare;
  spare = "ok";
  expect(await errorOf(form), "its fallback works").toContain("is not refused");
  expect([w.read(".muster/muster.json"), w.has(".muster/.env")]).toEqual([before, false]);

  spare = refusal;
  await g.post("/v1/setup", form);
  const saved = JSON.parse(w.read(".muster/muster.json"));
  expect(saved.models.providers.deepseek.apiKey).toBe("${DEEPSEEK_API_KEY}");
  expect(w.read(".muster/.env")).toBe(`DEEPSEEK_API_KEY=${key}\n`);
  expect(saved.agents.defaults.model).toEqual(model);
  expect((await g.get("/v1/alerts")).refusal).toBeUndefined();
});

test("uploads keep to their folder, their limit and their day, and no project or task is named by dots", async () => {
  const w = await world(planning([planOf([task("..")]), planOf([task("a")])]));
  const g = await gateway(w);
  const upload = (name, body = "x") => g.request("POST", `/v1/uploads?name=${encodeURIComponent(name)}`, body);
  for (const name of ["", ".", "..", "../x", "a/b", "a\0b", "长".repeat(90)])
    expect((await upload(name)).status, name).toBe(400);
  expect((await g.request("DELETE", "/v1/uploads/..%2F..")).status).toBe(400);
  const [first, second] = [(await upload("表.txt", "one")).body, (await upload("表.txt", "two")).body];
  expect([first, second].map(({ path }) => fs.readFileSync(path, "utf8"))).toEqual(["one", "two"]);

  const twoDaysAgo = new Date(Date.now() - 2 * 86_400_000);
  fs.utimesSync(w.at(`.muster/attachments/uploads/${first.id}`), twoDaysAgo, twoDaysAgo);
  // The connection is closed on the rest of the body, which the sender may notice before the answer.
  const huge = await upload("huge", Buffer.alloc(100 * 2 ** 20 + 1)).catch(() => ({ status: 413 }));
  expect(huge.status).toBe(413);
  expect(fs.readdirSync(w.at(".muster/attachments/uploads"))).toEqual([second.id]);
  const late = await g.request("POST", "/v1/projects", { request: "x", attach: [first.path] });
  expect(late.body.error).toContain("The attachment 表.txt is no longer there");

  for (const plan of [
    { project: "..", tasks: [task("a")] },
    { project: " . ", tasks: [task("a")] },
    { tasks: [task(".")] },
  ])
    for (const route of ["/v1/projects", "/v1/plans/check"])
      expect((await g.request("POST", route, { plan })).body.error).toMatch(/cannot be the (name|id)/);
  expect((await w.run([task("a")], { project: ".." }).exits(2)).stderr).toContain("cannot be the name");
  await g.post("/v1/projects", { request: "make it" });
  await g.reaches("p", "completed");
  expect(w.model.requests[1].results[0]).toContain("cannot be the id");
  const edited = { plan: { tasks: [task("a"), task("..")] } };
  expect((await g.request("POST", "/v1/projects/p/rerun", edited)).body.error).toContain("cannot be the id");
  for (const project of ["...", "%2e%2e", "a?b#c", "CON"]) {
    await g.post("/v1/projects", { plan: { project, tasks: [task("a/b")] } });
    await g.reaches(encodeURIComponent(project), "completed");
    expect((await g.get(`/v1/projects/${encodeURIComponent(project)}/tasks/a%2Fb`)).status).toBe("done");
  }
});
