// Chats and schedules in the dashboard, in Chromium.
import { expect, test } from "vitest";
import { dashboard } from "../support/dashboard.js";
import { ask, call, calls, cast, dictation, gate, never, reacting, spawn, YIELD } from "../support/model.js";
import { checkpoint, task } from "../support/world.js";

const CHATS = "/v1/sessions?conversations=true";
const TABLE = `|${" quarter |".repeat(12)}\n|${"---|".repeat(12)}\n|${" 1,234,567.89 |".repeat(12)}`;

const box = (page) => page.locator(".composer textarea");

async function say(page, text) {
  await box(page).fill(text);
  await box(page).press("Enter");
  await expect.poll(() => box(page).inputValue()).toBe("");
}

const withFile = (page, event, name) =>
  box(page).evaluate(
    (target, [event, name]) => {
      const data = new DataTransfer();
      data.items.add(new File(["a,b"], name));
      const init = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
      target.dispatchEvent(event === "drop" ? new DragEvent(event, init) : new ClipboardEvent(event, init));
    },
    [event, name],
  );

test("a chat is made once, keeps every word, shows its sub-agents, and is renamed and deleted", async (context) => {
  const [slow, held] = [dictation(), gate()];
  let isDown = false;
  const chat = reacting({
    delegate: calls({ ...spawn("kid"), id: "1" }, { ...spawn("brief", { cleanup: "delete" }), id: "2" }),
    accepted: YIELD,
    "has ended": "noted",
    table: TABLE,
    slowly: () => slow,
  });
  const team = cast({ kid: [() => held, reacting(), reacting(), never], brief: ["the **brief** result"] });
  const script = (request) => (isDown ? { status: 503, message: "overloaded" } : (request.task ? team : chat)(request));
  const { w, g, page } = await dashboard(context, script);
  const log = page.locator(".chat").getByRole("log");
  await page.link("Sessions").click();

  const answer = page.getByRole("status").getByText("no projects", { exact: false });
  await say(page, "/status");
  await answer.waitFor();
  await box(page).fill("/nonsense");
  await page.button("Send").click();
  await page.shows("There is no command");
  expect(await answer.count(), "it answered an earlier command").toBe(0);
  await box(page).fill("/");
  await page.getByText("There is no command").waitFor({ state: "hidden" });
  expect(await g.get(CHATS)).toEqual([]);

  // The message arrives, its answer is lost, and the page is reloaded before it is sent again.
  await page.route("**/messages", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await box(page).fill("hello *there*");
  await withFile(page, "drop", "数据.csv");
  await withFile(page, "paste", "__b__.csv");
  await page.button("Remove __b__.csv").waitFor();
  await page.button("Send").click();
  await page.shows("Muster did not answer");
  await page.reload();
  await page.button("Send").click();
  await page.shows(/hello \*there\*.*inputs\/数据.csv.*inputs\/__b__.csv.*echo/s, log);
  const [{ sessionKey }, ...others] = await g.get(CHATS);
  expect(others).toEqual([]);
  expect(await g.get(`/v1/sessions/${sessionKey}/messages`)).toHaveLength(2);

  await say(page, "write slowly");
  await slow.say("Once upon");
  await page.shows("Once upon");
  await say(page, "one more thing");
  await page.shows("Not read yet");
  await page.answer("Delete");
  await page.shows("still has work going on", page.dialog);
  await page.button("Back", page.dialog).click();
  await page.button("Stop").click();
  await page.shows("Stopped before this was read");
  await page.reload();
  await box(page).fill("and this");
  await page.isAccessible();
  await page.button("Put back in the box").click();
  expect(await box(page).inputValue()).toBe("one more thing\n\nand this");
  await page.button("Put back in the box").waitFor({ state: "hidden" });

  await say(page, "delegate");
  const kid = page.getByRole("listitem").filter({ hasText: "kid" });
  await page.answer("Steer", kid, "be quick");
  await page.shows("You told it: be quick", kid);
  held.open("draft");
  await page.shows("noted", log);
  expect(await log.innerText()).not.toMatch(/A sub-agent has ended|Transcript:/);
  await page.getByText("Archived (1)").click();
  await page.region("Sub-agents").getByRole("link", { name: "brief" }).click();
  await page.shows("the brief result", page.drawer);
  await page.button("Close").click();

  await say(page, "/focus kid");
  await say(page, "are you there");
  await page.shows("echo are you there", log);
  await say(page, "go on for ever");
  await page.button("Kill", kid).click();
  await page.shows("Stopped.", page.locator(".chat"));
  await page.button("Back to the chat").click();
  await page.shows("noted", log);

  await page.setViewportSize({ width: 390, height: 700 });
  await say(page, "a table");
  const cell = log.getByRole("cell").first();
  expect((await cell.boundingBox()).height).toBeLessThan(45);
  await box(page).fill("a long draft\n".repeat(80));
  const send = await page.button("Send").boundingBox();
  expect(send.y + send.height).toBeLessThan((await page.region("Sub-agents").boundingBox()).y);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await page.setViewportSize({ width: 1360, height: 860 });

  isDown = true;
  await say(page, "anyone?");
  await page.shows("overloaded", page.locator(".chat"));
  expect(await page.getByText("anyone?").evaluate((said) => said.getBoundingClientRect().bottom)).toBeLessThan(
    (await box(page).boundingBox()).y,
  );
  await page.button("Stop").click();
  isDown = false;

  await page.answer("Rename", undefined, "周报");
  await page.shows("周报", page.getByRole("navigation", { name: "Conversations" }));
  await page.answer("Delete");
  await page.getByRole("heading", { name: "New chat" }).waitFor();
  expect(await g.get("/v1/sessions")).toEqual([]);

  // Neither this page nor another tab knows of the other's chat when it sends.
  await page.route(`**${CHATS}`, (route) => route.fulfill({ json: [] }));
  for (const text of ["first tab", "second tab"]) {
    await page.goto(`${g.url}/sessions`);
    await say(page, text);
  }
  expect((await g.get(CHATS)).map(({ title }) => title)).toEqual(["second tab", "first tab"]);
  expect(w.model.requests.filter(({ latest }) => latest.startsWith("hello"))).toHaveLength(1);
});

test("a project from a Chinese chat asks and reports there, and a schedule runs a template and is stopped", async (context) => {
  const plan = { project: "site", level: "M", tasks: [task("a"), checkpoint("ok", ["a"])] };
  const team = cast({ a: [ask("用哪种颜色？", "红色", "蓝色"), "做好了"], watch: never });
  const script = (request) => {
    if (request.tools.includes("submit_plan")) return call("submit_plan", plan);
    return request.tools.includes("team_dispatch") ? "NO_REPLY" : team(request);
  };
  const { w, g, page } = await dashboard(context, script);
  await page.link("Sessions").click();
  await page.shows("Dispatcher");
  await page.button("中文").click();
  await page.shows("调度台");
  await say(page, "/dispatch build a site");
  const card = page.getByRole("article", { name: "site" });
  await page.button("蓝色", card).waitFor();
  await page.isAccessible();
  await page.button("蓝色", card).click();
  await page.link("查看并决定").waitFor();
  await page.shows("等你处理", card);
  await say(page, "/approve");
  await page.shows("已完成", card);
  await page.shows("做好了", card);
  expect(await page.locator("main").innerText()).not.toMatch(/等你处理|team_dispatch|sub-agent|\*\*/);
  expect((await g.get("/v1/projects/site")).language).toBe("zh");
  await page.link("打开项目").click();
  await page.goto(`${page.url()}?task=a`);
  await page.shows(/蓝色.*做好了/s, page.getByRole("log"));
  expect(await page.getByRole("log").textContent()).not.toMatch(/它收到的指示|The user answers/);
  await page.button("English").click();

  const inputs = { topic: { description: "What to watch" } };
  const template = {
    goal: "Watch {{input.topic}}",
    inputs,
    tasks: [task("watch", [], { description: "do watch {{input.topic}}" })],
  };
  w.write(".muster/workspace/tasks/templates/watcher.json", JSON.stringify(template));
  await page.link("Schedules").click();
  await page.button("New schedule").click();
  await page.getByLabel("Name").fill("..");
  await page.getByLabel("Goes to").selectOption("template:watcher");
  await page.getByLabel("What to watch").fill("prices");
  await page.getByLabel("Time zone").fill("CST");
  await page.button("America/Chicago").waitFor();
  expect(await page.button("Add").isDisabled()).toBe(true);
  await page.getByLabel("Time zone").fill("Shanghai");
  await page.button("Mon").click();
  await page.link("Projects").click();
  await page.link("Schedules").click();
  await page.shows(/Next runs · Asia\/Shanghai(\s+\w+, .* 9:00\sAM){3}/);
  await page.isAccessible();
  await page.whileSending(page.button("Add"), "/v1/cron", () => page.takesNoInput(page.getByLabel("Name")));
  await page.shows("cannot be a name");
  await page.getByLabel("Name").fill("prices");
  expect(await page.getByRole("alert").count()).toBe(0);
  await page.button("Add").click();
  await page.shows("Tue, Wed, Thu, Fri at 9:00 (Asia/Shanghai)");
  expect(await g.get("/v1/cron")).toMatchObject([
    { schedule: { cron: "0 9 * * 2,3,4,5", tz: "Asia/Shanghai" }, work: { set: { topic: "prices" } } },
  ]);
  await page.button("Run now").click();
  await page.link("Open the project").waitFor();
  await page.answer("Stop");
  await page.shows("cancelled", page.getByRole("article"));
  await page.button("Run now").waitFor();
});
