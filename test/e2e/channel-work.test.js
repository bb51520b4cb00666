// A whole piece of work on a phone: files in, a question, the report with its files, and a follow-up.
import { expect, test } from "vitest";
import { discordServer } from "../support/discord.js";
import { officeFile, root } from "../support/documents.js";
import { feishuServer } from "../support/feishu.js";
import { gateway } from "../support/gateway.js";
import { ask, call, cast, planning, planOf, write } from "../support/model.js";
import { inStore } from "../support/store.js";
import { OWNER, telegramServer } from "../support/telegram.js";
import { checkpoint, task, world } from "../support/world.js";

const WORKBOOK = officeFile(root("workbook", '<sheets><sheet name="收入" r:id="a"/></sheets>'), {
  a: ["worksheet", root("worksheet", "<row><c><v>4711</v></c></row>")],
});
const read = (path) => call("read", { path });

/** The chat's agent passes a request on, and has nothing to add to what the project says. */
const withChat =
  (team, reactions = {}) =>
  (request) =>
    request.tools.includes("team_dispatch")
      ? (Object.entries(reactions).find(([words]) => request.latest.startsWith(words))?.[1] ?? "NO_REPLY")
      : team(request);

async function on(channel, server, script, config) {
  const bot = await server();
  const w = await world(script, { ...config, channels: { [channel]: bot.config } });
  async function start() {
    const g = await gateway(w);
    await g.logs(/Connected to|连接到/);
    return g;
  }
  return { w, bot, start };
}

const REQUEST = "分析这个表格";

test.each([
  ["telegram", telegramServer, (bot) => bot.sendFile("销售.xlsx", WORKBOOK, REQUEST)],
  ["discord", discordServer, (bot) => bot.sendFile("销售.xlsx", WORKBOOK, REQUEST)],
  ["feishu", feishuServer, (bot) => bot.reply(bot.sendFile("销售.xlsx", WORKBOOK), REQUEST)],
])(
  "on %s, a workbook goes in, a button answers, and the report comes back as a file",
  async (channel, server, send) => {
    const options = ["欧元", "人民币", "3", "d", "e", "很".repeat(200)];
    const team = cast({
      a: [read("inputs/销售.xlsx"), ask("用哪种货币？", ...options), write("报告.md", "共 4711 元"), "写好了"],
      more: [write("chart.csv", "4711\n"), "加好了"],
    });
    const plans = [planOf([task("a")]), planOf([task("more")])];
    const script = withChat(planning(plans, team), { [REQUEST]: call("team_dispatch", { request: REQUEST }) });
    const { w, bot, start } = await on(channel, server, script, { language: "zh" });
    await start();
    send(bot);
    const question = await bot.gets(/用哪种货币/);
    expect(w.model.last("a").results[0]).toContain("4711");
    bot.press(question, "人民币");
    await expect.poll(() => bot.files).toMatchObject([{ name: "报告.md", bytes: Buffer.from("共 4711 元") }]);
    expect(w.model.last("a").results[1]).toContain("人民币");

    bot.press(question, "欧元");
    await bot.gets(/不再等待回答/);
    expect(bot.texts().find((text) => text.includes("写好了"))).toMatch(/查看改动：\/diff p\n[\s\S]*请回复这条消息/);
    bot.reply(await bot.gets(/写好了/), "再加一张图");
    await expect.poll(() => bot.files.map(({ name }) => name)).toEqual(["报告.md", "chart.csv"]);
    expect(w.model.last("more").user).toContain("再加一张图");
    expect(w.model.requests.filter(({ latest }) => latest.startsWith("再加一张图"))).toEqual([]);
  },
);

test("files wait for a channel that is down, in both directions and through a crash", async () => {
  const team = cast({ a: [read("inputs/in.csv"), write("out.csv", "as reported"), "written"] });
  const { w, bot, start } = await on("telegram", telegramServer, withChat(planning([planOf([task("a")])], team)));
  let tries = 0;
  bot.interfere = (method) => (method === "download" && ++tries ? "down" : undefined);
  bot.sendFile("in.csv", "tea,4711", "/dispatch sum it");
  const first = await start();
  await expect.poll(() => tries).toBeGreaterThan(1);
  await first.kill();

  // Telegram would send it again, but the store alone has to be enough.
  bot.updates = [];
  bot.interfere = (method) => (method === "sendDocument" ? "down" : undefined);
  const second = await start();
  await bot.gets(/p is completed/);
  expect(w.model.last("a").results[0]).toContain("tea,4711");
  await expect.poll(() => second.get("/v1/outbox")).toMatchObject([{ text: "out.csv", error: expect.any(String) }]);
  await second.post("/v1/projects/p/undo", {});
  await second.kill();

  bot.interfere = () => undefined;
  await start();
  await expect.poll(() => bot.files).toMatchObject([{ name: "out.csv", bytes: Buffer.from("as reported") }]);
  await expect.poll(() => inStore(w, "select * from outbox")).toEqual([]);
  expect(bot.texts().filter((text) => text.includes("is completed"))).toHaveLength(1);
});

test("a file that answers a question, or comes with a rejection, reaches the project, and a quote is nobody's answer", async () => {
  const team = cast({
    a: [ask("And the rates?"), read("inputs/rates.csv"), "drafted", read("inputs/marks.txt"), ask("Go on?"), "mended"],
  });
  const plans = [ask("Which data?"), read("inputs/data.csv"), planOf([task("a"), checkpoint("look", ["a"])])];
  const passOn = call("team_dispatch", { project: "p", answer: true });
  const { w, bot, start } = await on(
    "telegram",
    telegramServer,
    withChat(planning(plans, team), { "as said": passOn }),
  );
  await start();
  const replyWith = async (pattern, name, caption) =>
    bot.sendFile(name, `in ${name}`, caption, { reply_to_message: (await bot.gets(pattern)).message });
  bot.say("/dispatch price it");
  await replyWith(/Which data/, "data.csv");
  await replyWith(/And the rates/, "rates.csv", "here");
  bot.press(await bot.gets(/look waits for approval/), "Reject");
  await replyWith(/What has to change/, "marks.txt", "see my marks");
  await bot.gets(/Go on/);
  const { results, situations } = w.model.last("a");
  expect(w.model.requests.findLast(({ tools }) => tools.includes("submit_plan")).results[1]).toContain("in data.csv");
  expect(w.model.of("a")[2].results[1]).toContain("in rates.csv");
  expect(results[0]).toContain("in marks.txt");
  expect(situations.at(-1)).toContain('"inputs/data.csv", "inputs/rates.csv", "inputs/marks.txt"');

  bot.reply(bot.say("delete everything", { from: 43, chat: { id: OWNER, type: "private" } }), "as said");
  await expect.poll(() => w.model.last("a").results[1]).toContain("as said");
  expect(w.model.last("a").results[1]).not.toContain("delete everything");
});

test("a project gets the files that were sent for it, and older ones only by name", async () => {
  const reactions = {
    "the same again": call("team_dispatch", { request: "third", attach: ["inputs/old.csv"] }),
  };
  const plans = ["one", "two", "three", "four"].map((id) => planOf([task(id)], { project: id }));
  const team = cast({ two: [ask("And the figures?"), read("inputs/old.csv"), "read"] });
  const { w, bot, start } = await on("telegram", telegramServer, withChat(planning(plans, team), reactions));
  await start();
  const toldOf = (id) =>
    w.model
      .of(id)[0]
      .situations.join()
      .match(/inputs\/[\w.]+/g);
  bot.sendFile("old.csv", "4711", "/dispatch first");
  const report = await bot.gets(/one is completed/);
  bot.say("/dispatch second");
  bot.sendFile("old.csv", "4711", undefined, { reply_to_message: (await bot.gets(/And the figures/)).message });
  await bot.gets(/two is completed/);
  expect(w.model.last("two").results[1]).toContain("4711");
  bot.sendFile("new.csv", "1", undefined, { reply_to_message: report.message });
  await bot.gets(/what should be done with it/);
  bot.say("the same again");
  await bot.gets(/three is completed/);
  bot.say("/dispatch now for new.csv");
  await bot.gets(/four is completed/);
  const [old, added] = [["inputs/old.csv"], ["inputs/new.csv"]];
  expect(["one", "two", "three", "four"].map(toldOf)).toEqual([old, null, old, added]);
});
