import { expect, test } from "vitest";
import { BOT, DIRECT, feishuServer, GROUP, OTHER, OWNER, refusal } from "../support/feishu.js";
import { gateway } from "../support/gateway.js";
import { ask, calls, cast, gate, reacting, spawn, write } from "../support/model.js";
import { socksProxy } from "../support/server.js";
import { inStore } from "../support/store.js";
import { checkpoint, task, world } from "../support/world.js";

async function withFeishu(script = reacting(), config = {}, account = {}, host = undefined) {
  const feishu = await feishuServer(host);
  const w = await world(script, { ...config, channels: { feishu: { ...feishu.config, ...account } } });
  return { w, feishu };
}

async function connected(w) {
  const g = await gateway(w);
  await g.logs(/Connected to feishu as Muster/);
  return g;
}

test("direct chats, groups with mentions and threads each have a session, behind a proxy and with nothing polled", async () => {
  const bindings = [{ agentId: "coder", match: { channel: "feishu", peer: { kind: "group", id: GROUP } } }];
  const script = reacting({
    "do helper": "the helper is here",
    "get help": calls(spawn("helper", { thread: true, context: "isolated" })),
    accepted: "NO_REPLY",
    "": ({ latest }) => `echo ${latest.split("\n")[0]}`,
  });
  const policy = { groupPolicy: "allowlist", groupAllowFrom: [GROUP] };
  const { w, feishu } = await withFeishu(script, { bindings }, policy, "feishu.test");
  const proxy = await socksProxy(new URL(feishu.config.domain).port);
  w.env.ALL_PROXY = `socks5://me:secret@${proxy.host}`;
  const g = await connected(w);
  feishu.sendFile("theirs.txt", "x", { from: "ou_stranger" });
  feishu.say("@Muster in a group that is not listed", { chat: OTHER });
  const { message: root } = feishu.say("among ourselves", { chat: GROUP });
  feishu.say("if  a:");
  feishu.say("@Muster 你好", { chat: GROUP });
  for (const text of ["one", "two"]) {
    feishu.say(`@Muster ${text}`, { chat: GROUP, thread: root.message_id });
    expect(await feishu.gets(new RegExp(text))).toMatchObject({ chat_id: GROUP, root_id: root.message_id });
  }
  expect(feishu.texts().sort()).toEqual(["echo if  a:", "echo one", "echo two", "echo 你好"]);
  expect(w.model.requests.at(-1).user.match(/among ourselves/g)).toHaveLength(1);
  expect((await g.get("/v1/sessions")).map(({ sessionKey }) => sessionKey).sort()).toEqual([
    `agent:coder:feishu:group:${GROUP}`,
    `agent:coder:feishu:group:${GROUP}:topic:${root.message_id}`,
    `agent:main:feishu:direct:${OWNER}`,
  ]);
  await g.logs(/add "ou_stranger" to channels.feishu.allowFrom[\s\S]*group oc_other is ignored/);
  expect(feishu.calls.filter((route) => route.startsWith("GET"))).toEqual([
    "GET /bot/v3/info",
    "GET /im/v1/messages/ID",
  ]);

  feishu.say("@Muster get help", { chat: GROUP });
  const { root_id: thread } = await feishu.gets(/^the helper is here/);
  feishu.say("more", { chat: GROUP, thread });
  expect(await feishu.gets(/^echo more/)).toMatchObject({ root_id: thread });
  expect(w.model.last("helper").latest).toBe("more");
});

test("an event is acknowledged in time while its picture is slow, is handled once, and a lost connection comes back", async () => {
  const { w, feishu } = await withFeishu(() => "seen");
  const slow = gate();
  feishu.interfere = (route) => (route.includes("resources") ? slow : undefined);
  const g = await connected(w);
  const picture = { tag: "img", image_key: feishu.upload("image", "screenshot", "pixels") };
  const words = [
    { tag: "at", user_id: "@_user_1", user_name: "" },
    { tag: "text", text: " 修一下" },
  ];
  const mentions = [{ key: "@_user_1", id: { open_id: BOT.open_id }, name: BOT.app_name }];
  const { event } = feishu.post("post", { title: "", content: [words, [picture]] }, { mentions });
  await expect.poll(() => feishu.acknowledged).toEqual([event]);
  feishu.drop();
  await g.logs(/No connection to feishu \(WebSocket closed\)/);
  feishu.push({ ...event, header: { ...event.header, event_id: "again" } });
  feishu.post("audio", { file_key: "file_voice" });
  await expect.poll(() => feishu.acknowledged).toHaveLength(3);
  expect(feishu.sent).toEqual([]);
  slow.open();
  await expect.poll(() => feishu.texts().sort()).toEqual([expect.stringMatching(/cannot listen/), "seen"]);
  const [, name] = /^修一下\n\n.*"(inputs\/chats\/\w+\/picture-\w+\.png)"/.exec(w.model.requests[0].user);
  expect(w.read(`.muster/workspace/${name}`)).toBe("pixels");
  expect([w.model.requests.length, feishu.connections]).toEqual([1, 2]);
});

test("notifications come as cards and files, once each, through rate limits, lost answers and a refused card", async () => {
  const team = cast({
    a: [write("报告.md", "v1"), '**ready** <at user_id="all"></at>', write("报告.md", "v2"), "mended"],
  });
  const notify = { feishu: { chatId: OWNER } };
  const { w, feishu } = await withFeishu(team, { notifyPolicy: "project-complete", team: { main: { notify } } });
  const troubles = { interactive: [refusal(11232, "frequency limited"), refusal(230099, "no card")], file: ["lost"] };
  feishu.interfere = (_, { msg_type }) => troubles[msg_type]?.shift();
  const g = await connected(w);
  await g.post("/v1/projects", { plan: { project: "p", tasks: [task("a"), checkpoint("look", ["a"])] } });
  const first = await feishu.gets(/look waits for approval/);
  expect(first).toMatchObject({ chat_id: DIRECT, text: expect.stringContaining("**ready** <\u2060at") });

  feishu.revokeToken();
  feishu.press(first, "Approve", "ou_stranger");
  feishu.press(first, "Reject");
  await feishu.gets(/What has to change/);
  feishu.say("shorter");
  feishu.press(await feishu.gets(/mended/), "Approve");
  await expect.poll(() => feishu.files).toMatchObject([{ name: "报告.md", bytes: Buffer.from("v2") }]);
  await expect.poll(() => inStore(w, "select * from outbox")).toEqual([]);
  expect(feishu.files).toHaveLength(1);
  expect(troubles).toEqual({ interactive: [], file: [] });
  expect(g.stderr).not.toContain(feishu.config.appSecret);
});

test("a thread under a question goes on after the answer, and a missing permission is named at once", async () => {
  const { w, feishu } = await withFeishu(
    (request) => (request.task ? cast({ a: [ask("Which?")] })(request) : "heard"),
    {
      team: { main: { notify: { feishu: { chatId: DIRECT } } } },
    },
  );
  const g = await connected(w);
  await g.post("/v1/projects", { plan: { project: "p", tasks: [task("a")] }, ask: true });
  const { message_id: thread } = await feishu.gets(/Which/);
  feishu.say("that one", { thread });
  expect(await feishu.gets(/p is completed/)).toMatchObject({ root_id: thread });
  feishu.interfere = (route) => route.includes("resources") && refusal(99991672, "Access denied");
  feishu.sendFile("a.txt", "x", { thread });
  feishu.say("thanks", { thread });
  await feishu.gets(/could not take a.txt: 99991672 Access denied/);
  await expect.poll(() => w.model.requests.at(-1).latest).toBe("thanks");
});

test("setup adds the bot and says what is left, and doctor names a missing permission and a wrong secret", async () => {
  const [w, feishu] = [await world(() => "ok"), await feishuServer()];
  const lacking = await w.muster("setup", "--channel", "Lark").exits(1);
  expect(lacking.stderr).toContain("https://open.larksuite.com/app");
  expect(lacking.stdout).toMatch(/Put FEISHU_APP_ID and FEISHU_APP_SECRET in/);
  expect(w.read(".muster/muster.json")).not.toContain("feishu");

  const { appId, appSecret, domain } = feishu.config;
  w.write(".muster/.env", `FEISHU_APP_ID=${appId}\nFEISHU_APP_SECRET=${appSecret}\n`);
  const accounts = { wrong: { appId, appSecret: "not-the-secret-0123" }, short: { appId: "cli_1", appSecret } };
  w.configure({ channels: { feishu: { domain } } });
  const { stdout, stderr } = await w.muster("setup", "--channel", "feishu").exits(0);
  expect(stdout).toMatch(/Connected to feishu as Muster[\s\S]*allowFrom is empty/);
  expect(stderr).toContain("card.action.trigger");

  feishu.scopes.pop();
  w.configure({ channels: { feishu: { domain, accounts } } });
  const failures = (await w.muster("doctor", "--json").exits(1)).filter(({ subject }) => subject === "channel");
  expect(failures.filter(({ status }) => status === "failed").map(({ text }) => text)).toEqual([
    expect.stringMatching(/channels.feishu lacks im:resource/),
    expect.stringMatching(/accounts.wrong cannot sign in \(10014 app secret invalid/),
    expect.stringMatching(/accounts.short.appId has to be the App ID/),
  ]);
  expect(feishu.connections).toBe(0);
});

test("a schedule announces to a group", async () => {
  const { w, feishu } = await withFeishu();
  await connected(w);
  const announce = ["--announce", "--channel", "feishu", "--to", `chat:${GROUP}`];
  await w.muster("cron", "add", "--name", "晨报", "--at", "1s", "--message", "早", ...announce).exits(0);
  expect(await feishu.gets(/早/)).toMatchObject({ chat_id: GROUP });
});
