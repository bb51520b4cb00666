// The dashboard, in Chromium.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { linkIn } from "../support/browser.js";
import { dashboard, newPage } from "../support/dashboard.js";
import { gateway } from "../support/gateway.js";
import {
  call,
  calls,
  cast,
  dictation,
  fail,
  gate,
  never,
  reacting,
  spawn,
  times,
  write,
  YIELD,
} from "../support/model.js";
import { checkpoint, command, statuses, task, world } from "../support/world.js";

const planning = (tasks, otherwise) => (request) =>
  request.tools.includes("submit_plan")
    ? call("submit_plan", { project: "site", level: "M", tasks })
    : otherwise(request);

test("a person signs in, enters a request, edits the plan, watches it run and reads the result", async (context) => {
  const page = await newPage(context);
  const answer = dictation();
  const tasks = [task("design"), task("extra", ["design"]), task("build", ["extra"])];
  const w = await world(planning(tasks, cast({ 页面: [write("说明.md", "# 你好"), answer] })));
  const g = await gateway(w);
  await page.goto(g.url);
  await page.shows("muster dashboard");
  await page.goto(linkIn(g.stdout));
  await page.shows("No projects yet");
  expect(page.url()).toBe(`${g.url}/`);
  await page.isAccessible();

  await page.getByLabel("What should the team do?").fill("Build a site");
  await page.keyboard.press("Enter");
  await page.button("Remove extra").click();
  await page.region("build").getByLabel("What to do").fill("do 页面");
  await page.region("build").getByLabel("Done by").selectOption("writer");
  await page.button("Add a task").click();
  await page.region("task-3").getByLabel("Done by").selectOption(":command");
  await page.region("task-3").getByLabel("Command", { exact: true }).fill("cat 说明.md");
  await page.reload();
  await page.node("task-3").waitFor();
  await page.isAccessible();
  expect(w.model.requests).toHaveLength(1);
  await page.button("Start").click();

  await page.shows("build", page.region("Running now"));
  await page.shows("done", page.node("design"));
  await page.node("task-3").click();
  await page.shows(/Waits for\s+build/, page.drawer);
  await page.drawer.getByRole("link", { name: "build" }).click();
  await answer.say("The first **half**");
  await page.shows("The first half", page.drawer);
  await page.isAccessible();
  await answer.say(" and the rest.");
  await page.shows("The first half and the rest.", page.drawer);
  await answer.end();
  await page.shows(/site\s+completed/);
  expect((await w.status("site")).tasks).toMatchObject([
    { id: "design" },
    { id: "build", agentId: "writer", dependsOn: ["design"] },
    { id: "task-3", dependsOn: ["build"], result: expect.stringContaining("你好") },
  ]);

  await page.keyboard.press("Escape");
  for (const [view, text] of Object.entries({
    Tasks: "110 tokens",
    Timeline: /design\s+build\s+task-3/,
    Report: "3 of 3 done",
    Files: /Download\s+你好/,
    Log: "build (writer) is done",
  })) {
    await page.link(view).click();
    await page.shows(text);
    await page.isAccessible();
  }
  await page.goBack();
  await page.reload();
  await page.shows(/Download\s+你好/);
});

test("a checkpoint is rejected and then approved, by keyboard, and a finished task is run again", async (context) => {
  const script = cast({ draft: ({ user }) => (user.includes("Shorter, please") ? "a short draft" : "draft is done") });
  const { w, page, run } = await dashboard(context, script, {}, { colorScheme: "dark" });
  await run([task("draft"), checkpoint("ok", ["draft"]), task("publish", ["ok"])]);
  await page.link("Projects").click();
  await page.region("Needs you").getByRole("link").press("Enter");
  await page.shows("waits for your approval", page.node("ok"));
  await page.node("ok").press("Enter");
  await page.shows("draft is done", page.drawer);
  await page.button("Reject", page.drawer).press("Enter");
  await page.keyboard.type("Shorter, please");
  await page.isAccessible();
  await page.reload();
  await page.button("Reject", page.drawer).press("Enter");
  await page.button("Reject", page.dialog).press("Enter");
  await page.shows(/Approve.*a short draft/s, page.drawer);
  await page.button("Approve", page.drawer).press("Enter");
  await page.shows(/p\s+completed/);

  await page.node("publish").press("Enter");
  await page.answer("Rerun", page.drawer, "With a title");
  await page.shows("attempt 2", page.drawer);
  await expect.poll(() => w.model.last("publish").user).toContain("With a title");
});

test("failed tasks are retried, given a result and skipped, and the project is cancelled", async (context) => {
  const script = cast({ a: [fail("磁盘已满")], b: [fail("no key")], c: [fail("no data")], d: never });
  const { w, page, run } = await dashboard(context, script);
  await run([task("a"), task("b"), task("c"), task("d", ["a", "b", "c"]), task("e", ["d"])], { retryLimit: 0 });
  await page.shows(/磁盘已满.*no key.*no data/s, page.region("Needs you"));
  await page.isAccessible();
  await page.node("e").click();
  await page.shows(/Waits for\s+d.*Held up in the end by\s+a\s+磁盘已满/s, page.drawer);
  await page.button("Close").click();
  const need = (error) => page.locator(".need", { hasText: error });
  await page.button("Retry", need("磁盘已满")).click();
  await page.answer("Provide a result", need("no key"), "by hand");
  await page.answer("Skip", need("no data"));
  await page.shows("in progress", page.node("d"));
  await page.answer("Cancel project");
  await page.shows(/p\s+cancelled/);
  const file = await w.status();
  expect(statuses(file)).toEqual({ a: "done", b: "done", c: "skipped", d: "cancelled", e: "cancelled" });
  expect(file.tasks[1].result).toBe("by hand");
});

test("a project at its cap says so, and goes on with a higher one", async (context) => {
  const { page, run } = await dashboard(context, undefined, { agents: { defaults: { caps: { maxTokens: 50 } } } });
  await run([task("a"), task("b", ["a"])]);
  await page.button("Go on with a higher cap").click();
  await page.getByLabel("Cap on tokens").fill("lots");
  await page.button("Resume").click();
  await page.dialog.getByRole("alert").waitFor();
  await page.getByLabel("Cap on tokens").fill("100000");
  await page.button("Resume").click();
  await page.shows(/p\s+completed/);
});

test("a project says which provider is down, and is resumed once its key is mended", async (context) => {
  let fault = { status: 503, message: "overloaded" };
  const { page, run } = await dashboard(context, ({ task }) => (!task ? { status: 401 } : (fault ?? "ok")));
  await run([task("a"), task("b", ["a"])]);
  await page.shows(/waits for test\/first, next try at \d\d:\d\d:\d\d: 503 overloaded/, page.locator(".need"));
  fault = { status: 401, message: "bad key" };
  await page.shows(/test\/first: 401 bad key/, page.region("Needs you"));
  fault = undefined;
  await page.button("Resume").click();
  await page.shows(/p\s+completed/);
});

test("a person chats on a phone, in Chinese, and steers and kills sub-agents", async (context) => {
  const held = gate();
  const script = cast({
    research: [calls({ ...spawn("甲"), id: "1" }, { ...spawn("乙"), id: "2" }), YIELD, "都结束了"],
    甲: [() => held, reacting({ 只看国内: "改好了" })],
    乙: never,
  });
  const phone = { viewport: { width: 375, height: 740 }, locale: "zh-CN" };
  const { page } = await dashboard(context, script, {}, phone);
  await page.link("会话").click();
  await page.getByLabel("消息").fill("do research");
  await page.getByLabel("消息").dispatchEvent("keydown", { key: "Enter", isComposing: true });
  expect(await page.getByLabel("消息").inputValue()).toBe("do research");
  await page.button("发送").click();
  const child = (label) => page.getByRole("listitem").filter({ hasText: label });
  await page.answer("引导", child("甲"), "只看国内");
  await page.dialog.waitFor({ state: "hidden" });
  await page.isAccessible();
  held.open("初稿");
  await child("甲").getByRole("link").click();
  await page.shows("改好了", page.drawer);
  await page.button("关闭").click();
  await page.button("终止", child("乙")).click();
  await page.shows("已终止", child("乙"));
  await page.shows("都结束了", page.getByRole("log"));
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);

  await page.button("English").click();
  await page.reload();
  await page.shows("killed", child("乙"));
});

test("a schedule is added, run, switched off and removed", async (context) => {
  const { g, page } = await dashboard(context, reacting());
  await page.link("Schedules").click();
  await page.button("New schedule").click();
  await page.getByLabel("Name").fill("晨报 #1?");
  await page.getByLabel("Repeats").selectOption("cron");
  const expression = page.getByRole("textbox", { name: "Cron expression" });
  await expression.fill("every morning");
  await page.getByLabel("Goes to").selectOption("main");
  await page.getByLabel("What to do").fill("Sum up the night");
  await page.shows("is not a cron expression");
  await expression.fill('"0 9 1 1 *"');
  await page.button("Add").click();
  await page.button("Run now").click();
  await page.shows(/Runs.*echo.*Sum up the night/s);
  await page.isAccessible();
  await page.getByRole("switch").click();
  await expect.poll(() => g.get("/v1/cron")).toMatchObject([{ name: "晨报 #1?", enabled: false }]);
  await page.answer("Remove");
  await page.shows("No schedules yet");
  expect(await g.get("/v1/sessions?conversations=true")).toEqual([]);
});

test("hostile text stays text, wherever it comes from", async (context) => {
  const tag = `<img src=x onerror=alert(1)>`;
  const text = `${tag}<script>alert(2)</script>\n\n[a](javascript:alert(3)) [b](/v1/projects) ![c](http://leak.invalid/c.png)`;
  const page = `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(4)</script></svg>`;
  const files = ["a.svg", "b.html", `${tag}.md`];
  const script = cast({
    a: [...files.map((name) => write(name, name.endsWith("md") ? text : page)), text],
    b: [fail(text)],
  });
  const { g, page: view, run } = await dashboard(context, script);
  await run([task("a", [], { description: `do a ${text}` }), task("b", ["a"])], { goal: text, retryLimit: 0 });
  await view.shows(tag, view.region("Needs you"));

  const previews = files.map((name) => `view=files&file=${encodeURIComponent(name)}`);
  for (const query of ["task=a", "task=b", "view=tasks", "view=report", "view=log", ...previews]) {
    await view.goto(`${g.url}/projects/p?${query}`);
    await view.shows(/<script>|<img/, query.startsWith("task") ? view.drawer : view.locator(".tabs + *"));
    expect(await view.locator("main :is(img, script, iframe, object), .prose a:not([target])").count(), query).toBe(0);
  }
  // The name of the last file is shown before its text has come.
  await expect
    .poll(() => view.locator(".prose a").evaluateAll((links) => links.map(({ href }) => href)))
    .toEqual(["http://leak.invalid/c.png"]);
  const download = view.waitForEvent("download");
  await view.link("a.svg new").click();
  await view.shows("<svg");
  await view.link("Download").click();
  expect((await download).suggestedFilename()).toBe("a.svg");
  expect(fs.readFileSync(await (await download).path(), "utf8")).toBe(page);
  // Opened in a tab of its own, the file would have the dashboard's origin.
  const opened = view.waitForEvent("download");
  await view.link("Download").evaluate(({ href }) => location.assign(href));
  await opened;
  await view.goto(`${g.url}/projects/%zz${encodeURIComponent(tag)}`);
  await view.shows("There is no project");
});

test("a new tab is signed in and shows a picture, and a server on another port gets nothing that opens the API", async (context) => {
  const { w, g, page, run } = await dashboard(context);
  const picture = fileURLToPath(new URL("../../docs/dashboard.png", import.meta.url));
  fs.copyFileSync(picture, w.at("source.png"));
  await run([command("a", `cp ${w.at("source.png")} shot.png`)]);
  await page.shows(/p\s+completed/);
  const opening = page.waitForEvent("popup");
  await page.evaluate(() => void open("/projects/p?view=files", "_blank", "noopener"));
  const tab = await opening;
  await expect.poll(() => tab.getByAltText("shot.png").evaluate((img) => img.naturalWidth)).toBeGreaterThan(0);

  const neighbour = http.createServer(({ headers }, response) => response.end(headers.cookie));
  await once(neighbour.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => neighbour.close().closeAllConnections());
  await tab.goto(`http://127.0.0.1:${neighbour.address().port}`);
  const cookie = await tab.innerText("body");
  expect(await tab.evaluate(() => localStorage.length)).toBe(0);
  const statusOf = async (route) => (await fetch(g.url + route, { headers: { cookie } })).status;
  expect([await statusOf("/"), await statusOf("/v1/projects")]).toEqual([200, 401]);

  await page.evaluate(() => localStorage.clear());
  await page.goto(linkIn(g.stdout));
  await page.shows("that link has been used");
  await page.isAccessible();
});

test("Chinese Markdown is drawn as meant, and text that would freeze the page is shown plain", async (context) => {
  const answers = {
    chinese: "**注意：**见https://example.com/a，然后继续。\n\n3. 三\n\n|甲|\n|-|\n|`乙`|",
    table: `${"|a".repeat(1000)}|\n${"|-".repeat(1000)}|\n${"|x\n".repeat(300)}`,
    deep: "*a ".repeat(1000) + "a* ".repeat(1000),
  };
  const { g, page, run } = await dashboard(context, ({ task }) => answers[task]);
  await run(Object.keys(answers).map((id) => task(id)));
  const answerOf = (id) => page.goto(`${g.url}/projects/p?task=${id}`).then(() => page.locator("[role=log] .prose"));
  const chinese = await answerOf("chinese");
  const textsOf = () => chinese.locator("strong, a, ol[start='3'] > li, td > code").allInnerTexts();
  await expect.poll(textsOf).toEqual(["注意：", "https://example.com/a", "三", "乙"]);
  for (const id of ["table", "deep"])
    expect((await (await answerOf(id)).locator("pre").textContent()).trim()).toBe(answers[id].trim());
  await answerOf("other");
  await page.shows('no task "other"');
});

test("a request keeps its cap through a failed plan, and edits to a plan keep its checks", async (context) => {
  const tasks = [task("a", [], { verify: ["true"] }), task("b", ["a"], { reviews: ["a"] })];
  let isDown = true;
  const planner = planning(tasks, cast({}));
  const { w, g, page } = await dashboard(context, (request) => (isDown ? { status: 400 } : planner(request)));
  await page.getByLabel("What should the team do?").fill("Build a site");
  await page.getByText("Directory and caps").click();
  await page.getByLabel("Cap on tokens").fill("900000");
  await page.reload();
  await page.button("Make a plan").click();
  await page.shows("No plan could be made");
  isDown = false;
  await page.button("Back to the request").click();
  await page.button("Make a plan").click();
  await page.answer("Discard");
  expect(await page.getByLabel("Cap on tokens").inputValue()).toBe("900000");
  await page.button("Make a plan").click();

  await page.button("Remove b").click();
  await page.button("Undo my changes").click();
  for (const doer of [":checkpoint", ":command", "coder"])
    await page.region("a").getByLabel("Done by").selectOption(doer);
  await page.button("Do not wait for a").click();
  await page.button("Start").click();
  await page.shows(/site\s+completed/);
  expect((await w.status("site")).tasks).toMatchObject([{ verify: ["true"] }, { dependsOn: [] }]);

  const { id } = await g.post("/v1/projects", { request: "another", review: true });
  await page.goto(`${g.url}/requests/${id}`);
  await page.button("Start").waitFor();
  await g.request("DELETE", `/v1/requests/${id}`);
  await page.shows("no longer here");
});

test("what is typed outlasts a slow send, and the end of the sub-agent that it was for", async (context) => {
  const [sent, held] = [gate(), gate()];
  const { page } = await dashboard(context, cast({ it: [calls(spawn("kid")), YIELD], kid: () => held }));
  await page.route("**/messages", (route) => sent.then(() => route.continue()));
  await page.link("Sessions").click();
  await page.getByLabel("Message").fill("do it");
  await page.keyboard.type("\nand then");
  sent.open();
  await page.button("Steer").click();
  await page.keyboard.type("faster");
  held.open("done");
  await page.shows("succeeded");
  expect(await page.dialog.getByRole("textbox").inputValue()).toBe("faster");
  expect(await page.getByLabel("Message").inputValue()).toBe("and then");
  const steering = page.dialog.getByRole("textbox");
  await page.whileSending(page.button("Steer", page.dialog), "/steer", () => page.takesNoInput(steering));
});

test("after kill -9 it says that it is cut off, and then catches up with no gap and no repeat", async (context) => {
  const script = cast({ a: [{ text: "step one", ...write("1", "") }, never, { text: "step two", ...write("2", "") }] });
  const { w, g, page, run } = await dashboard(context, script);
  await run([task("a"), task("b", ["a"])]);
  await page.goto(`${g.url}/projects/p?view=log&task=a`);
  await page.shows("step one", page.drawer);
  await w.asked(2);
  await g.kill();
  await page.shows("The connection to Muster is lost");
  await page.shows("step one", page.drawer);
  await w.muster("resume", "p").exits(0);
  const next = await gateway(w, "--port", new URL(g.url).port);
  await page.shows(/p\s+completed/);
  await page.shows(/step one.*step two.*finished/s, page.getByRole("log"));
  expect(times(await page.getByRole("log").innerText(), "step one")).toBe(1);
  await expect.poll(() => page.locator(".log li").count()).toBe((await next.get("/v1/projects/p/events")).length);
  expect(await page.innerText("body")).not.toContain("is lost");
});

test("run --ui serves it with no gateway, goes on after an approval, and stays until Ctrl-C", async (context) => {
  const page = await newPage(context);
  const w = await world();
  const running = w.run([task("a"), checkpoint("ok", ["a"]), task("b", ["ok"])], {}, "--ui");
  await expect.poll(() => linkIn(running.stderr)).toBeDefined();
  await page.goto(linkIn(running.stderr));
  await page.button("Approve").click();
  await page.link("Report").click();
  await page.shows("3 of 3 done");
  await page.link("Schedules").click();
  await page.shows("muster gateway");
  running.kill("SIGINT");
  expect((await running.exits(0)).status).toBe("completed");

  await w.muster("dashboard").exits(2);
  await w.muster("resume", "--ui").exits(2);
  const again = w.muster("resume", "p", "--ui");
  await expect.poll(() => linkIn(again.stderr)).toBeDefined();
  const headers = { "muster-dashboard-key": await page.evaluate(() => localStorage.getItem("key")) };
  const { origin } = new URL(linkIn(again.stderr));
  expect((await page.request.get(`${origin}/v1/projects`, { headers })).status(), "a key of another port").toBe(401);
  await page.goto(origin);
  await page.shows("You are not signed in");
  await page.goto((await w.muster("dashboard", "--json").exits(0)).link);
  await page.shows(/Finished.*completed/s);
  again.kill("SIGINT");
  await again.exits(0);
});
