import fs from "node:fs";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { createTar } from "nanotar";
import { expect, test } from "vitest";
import { chatFolderOf } from "../../src/tools/chat-folders.ts";
import { pdfFile, pdfText } from "../support/documents.js";
import { gateway } from "../support/gateway.js";
import { call, calls, cast, exec, gate, reacting, spawn, write, YIELD } from "../support/model.js";
import { needsSandbox } from "../support/sandbox.js";
import { inStore } from "../support/store.js";
import { FORUM, GROUP, OWNER, telegramServer, tooMany } from "../support/telegram.js";
import { checkpoint, KEY, needs, snapshot, task, world } from "../support/world.js";

async function withTelegram(script = reacting(), config = {}, account = {}) {
  const telegram = await telegramServer();
  const w = await world(script, { ...config, channels: { telegram: { ...telegram.config, ...account } } });
  return { w, telegram };
}

const deliver = (w, text, to = OWNER) =>
  w.say(text, "--deliver", "--reply-channel", "telegram", "--reply-to", String(to));

test("a listed sender is answered, and a stranger gets nothing done while the log says how to admit them", async () => {
  const { w, telegram } = await withTelegram();
  const g = await gateway(w);
  telegram.say("let me in", { from: 43 });
  telegram.say("/stop", { from: 43, chat: GROUP });
  telegram.say("你好");
  await telegram.gets(/你好/);
  await g.logs(/add "43" to channels.telegram.allowFrom/);
  expect(telegram.texts()).toEqual(["echo 你好"]);
  expect(w.model.requests).toHaveLength(1);
  expect(g.stderr).not.toMatch(/let me in|你好/);

  await g.reconfigure({ channels: { telegram: { ...telegram.config, allowFrom: [] } } });
  await g.logs(/allowFrom is empty, so nobody is heard/);
  telegram.say("and now?");
  await g.logs(/from 42 is ignored/);
  expect(w.model.requests).toHaveLength(1);
});

test("an update is confirmed only once it is stored, and one that comes twice is handled once", async () => {
  const { w, telegram } = await withTelegram();
  const storedAtConfirmation = [];
  telegram.interfere = (method, { offset }) => {
    if (method !== "getUpdates" || !offset) return undefined;
    storedAtConfirmation.push(inStore(w, "select * from inbound_messages").length);
    return storedAtConfirmation.length === 1 ? "down" : undefined;
  };
  const update = telegram.say("once");
  const first = await gateway(w);
  await telegram.gets(/once/);
  await expect.poll(() => inStore(w, "select * from outbox")).toEqual([]);
  await first.kill();
  telegram.deliver(update);
  telegram.say("last");
  await gateway(w);
  await telegram.gets(/last/);
  expect(storedAtConfirmation[0]).toBe(1);
  expect(telegram.texts()).toEqual(["echo once", "echo last"]);
});

test("the most specific binding wins, and each chat and topic has a session of its own", async () => {
  const peer = (id) => ({ channel: "telegram", peer: { kind: "group", id } });
  const bindings = [
    { agentId: "writer", match: { channel: "telegram", accountId: "default" } },
    { agentId: "coder", match: peer(FORUM.id) },
    { agentId: "tester", match: peer(`${FORUM.id}:topic:5`) },
  ];
  const { w, telegram } = await withTelegram(
    undefined,
    { bindings },
    { groups: { [GROUP.id]: { requireMention: true } } },
  );
  telegram.topics.push({ id: 5 }, { id: 6 });
  const g = await gateway(w);
  telegram.say("among ourselves", { chat: GROUP });
  telegram.say("@Muster_Bot a", { chat: GROUP });
  telegram.say("b");
  for (const topic of [5, 6]) telegram.say(`in ${topic}`, { chat: FORUM, topic });
  await expect.poll(() => telegram.texts().sort()).toEqual(["echo a", "echo b", "echo in 5", "echo in 6"]);
  expect(await telegram.gets(/in 5/)).toMatchObject({ chat: FORUM, message_thread_id: 5 });
  expect((await g.get("/v1/sessions")).map(({ sessionKey }) => sessionKey).sort()).toEqual([
    "agent:coder:telegram:group:-1002:topic:6",
    "agent:tester:telegram:group:-1002:topic:5",
    "agent:writer:telegram:direct:42",
    "agent:writer:telegram:group:-1001",
  ]);
});

test("thread: true opens a topic, and is refused where there can be none", async () => {
  const { w, telegram } = await withTelegram(
    reacting({
      "do helper": "the helper is here",
      "get help": calls(spawn("helper", { thread: true, context: "isolated" })),
      accepted: "NO_REPLY",
    }),
  );
  await gateway(w);
  telegram.say("get help", { chat: FORUM });
  const { message_thread_id: topic } = await telegram.gets(/^the helper is here/);
  expect(telegram.topics).toEqual([{ id: topic, name: "helper" }]);
  telegram.say("more", { chat: FORUM, topic });
  expect(await telegram.gets(/^echo more/)).toMatchObject({ message_thread_id: topic });
  expect(w.model.last("helper").latest).toBe("more");

  telegram.say("get help");
  await telegram.gets(/"status":"error".*thread/);
  expect(telegram.topics).toHaveLength(1);
});

test("a cron job fans out, yields, and posts only the final answer", async () => {
  const { w, telegram } = await withTelegram(
    cast({
      triage: [{ text: "Let me look.", ...calls(spawn("mail"), spawn("issues")) }, YIELD, "Two things need you."],
    }),
  );
  const g = await gateway(w);
  const announce = ["--announce", "--channel", "telegram", "--to", String(GROUP.id)];
  await w.muster("cron", "add", "--name", "triage", "--at", "2s", "--message", "do triage", ...announce).exits(0);
  await telegram.gets(/Two things/);
  expect(w.model.last("triage").user).toMatch(/mail is done[\s\S]*issues is done|issues is done[\s\S]*mail is done/);
  expect(await g.get("/v1/cron/triage/runs")).toMatchObject([{ status: "success", text: "Two things need you." }]);
  expect(telegram.sent).toMatchObject([{ text: "Two things need you.", chat: GROUP }]);
});

test("a checkpoint is rejected with a note and then approved by its buttons, in Chinese, and old buttons are refused", async () => {
  const notify = { telegram: { chatId: `tg:${OWNER}` } };
  const { w, telegram } = await withTelegram(cast({}), { language: "zh", team: { main: { notify } } });
  const g = await gateway(w);
  await g.post("/v1/projects", {
    plan: { project: "p", tasks: [task("a"), checkpoint("look", ["a"]), task("b", ["look"])] },
  });
  const first = await telegram.gets(/look 等待/);
  expect(first.text).toContain("a is done");

  telegram.press(first, "批准", 43);
  telegram.press(first, "驳回");
  await telegram.gets(/需要修改什么/);
  telegram.say("", { voice: {} });
  telegram.say("／help");
  await telegram.gets(/\/dispatch/);
  telegram.say("换个标题");
  await expect.poll(() => telegram.sent.filter(({ buttons }) => buttons.length > 0)).toHaveLength(2);
  expect(w.model.last("a").user).toContain("换个标题");
  telegram.press(first, "批准");
  await telegram.gets(/已不再等待/);
  expect(w.model.of("b")).toEqual([]);

  telegram.press(await telegram.gets(/look 等待/), "批准");
  await g.reaches("p", "completed");
  await expect.poll(() => telegram.answered).toHaveLength(4);
});

test("the chat that a project came from gets its progress and its report, whatever the policy", async () => {
  const tasks = ["a", "b", "c", "d", "e", "f"].map((id) => task(id));
  const script = (request) =>
    request.tools.includes("submit_plan")
      ? call("submit_plan", { project: "big", level: "L", tasks })
      : request.task
        ? "done"
        : reacting({
            "build it": call("team_dispatch", { request: "a big thing" }),
            status: "NO_REPLY",
            big: "NO_REPLY",
          })(request);
  const { w, telegram } = await withTelegram(script, { notifyPolicy: "none" });
  await gateway(w);
  telegram.say("build it");
  await telegram.gets(/big is completed: 6 of 6/);
  expect(telegram.texts()).toContainEqual(expect.stringMatching(/Progress: 3 of 6/));
  expect(telegram.texts().filter((text) => /is completed/.test(text))).toHaveLength(1);
});

test("a long reply is split in order, waits out a 429, and shows tags as text and no secret", async () => {
  const long = Array.from({ length: 900 }, (_, line) => `第 ${line} 行 <b>2*x*y</b>`).join("\n");
  const { w, telegram } = await withTelegram(() => `${long} ${KEY}`);
  let refusedAt;
  telegram.interfere = () => {
    if (telegram.sent.length !== 1 || refusedAt) return undefined;
    refusedAt = Date.now();
    return tooMany(1);
  };
  await deliver(w, "go").exits(0);
  expect(telegram.sent.length).toBeGreaterThan(3);
  expect(telegram.texts().join("")).toBe(`${long} [secret hidden by Muster]`);
  expect(telegram.sent[1].at).toBeGreaterThanOrEqual(refusedAt + 1000);
  expect(telegram.sent.map(({ parse_mode }) => parse_mode).filter(Boolean)).toEqual([]);
});

test("a channel that is down delays messages and loses none, through a crash too", async () => {
  const held = gate();
  const { w, telegram } = await withTelegram(reacting({ one: () => held }), {
    agents: { defaults: { subagents: { announceTimeoutMs: 300 } } },
  });
  const first = await gateway(w);
  telegram.say("one");
  await w.asked(1);
  telegram.interfere = () => "down";
  held.open("first answer");
  await first.logs(/to telegram 42 has not gone out yet/);
  expect((await deliver(w, "two").exits(1)).error).toMatch(/has not gone out yet/);
  expect(await first.get("/v1/outbox")).toMatchObject([
    { state: "overdue", text: "first answer" },
    { text: "echo two" },
  ]);
  await first.kill();

  telegram.interfere = () => undefined;
  const second = await gateway(w);
  await expect.poll(telegram.texts).toEqual(["first answer", "echo two"]);
  expect(first.stderr + second.stderr).not.toContain(telegram.config.botToken);
});

test("a chat that refuses a message is named, and holds up no other", async () => {
  const { w, telegram } = await withTelegram();
  expect(await deliver(w, "a", 999).exits(1)).toMatchObject({
    reply: "echo a",
    error: expect.stringMatching(/999 was refused.*chat not found/),
  });
  await deliver(w, "b").exits(0);
  expect(telegram.texts()).toEqual(["echo b"]);
  expect((await w.say("c", "--deliver").exits(2)).stderr).toMatch(/go together/);
  expect((await deliver(w, "c", "my chat").exits(2)).stderr).toMatch(/not a place to send to/);
  expect((await w.say("c", "--deliver", "--reply-channel", "discord", "--reply-to", "1").exits(2)).stderr).toMatch(
    /not switched on/,
  );
  expect(w.model.requests).toHaveLength(2);
});

test("the message tool sends to another chat, and a sub-agent does not have it", async () => {
  const { w, telegram } = await withTelegram(
    cast({
      tell: [
        calls({ name: "message", input: { channel: "telegram", to: GROUP.id, message: "heads up" } }, spawn("child")),
        YIELD,
      ],
    }),
    { tools: { alsoAllow: ["message"] } },
  );
  await w.say("do tell").exits(0);
  expect(telegram.sent).toMatchObject([{ chat: GROUP, text: "heads up" }]);
  expect(w.model.last("child").tools).not.toContain("message");
});

test("a wrong token is logged without the token, and a mended one is taken up", async () => {
  const { w, telegram } = await withTelegram(undefined, {}, { botToken: "1:a-wrong-token-0123456789" });
  const g = await gateway(w);
  await g.logs(/No connection to telegram \(401 Unauthorized\)/);
  await g.reconfigure({ channels: { telegram: telegram.config } });
  telegram.say("", { voice: {} });
  await telegram.gets(/cannot listen/);
  telegram.say("/start");
  await telegram.gets(/Write what you need/);
  expect(g.stderr).not.toContain("a-wrong-token");
});

test("a new bot's messages are not taken for repeats of the old one's, and --deliver to a session's own chat sends once", async () => {
  const { w, telegram } = await withTelegram();
  const g = await gateway(w);
  telegram.say("old");
  await telegram.gets(/old/);
  const next = await telegramServer("654321:another-token-0123456789");
  await g.reconfigure({ channels: { telegram: next.config } });
  next.say("new");
  await next.gets(/new/);
  const own = [
    "--session-key",
    "agent:main:telegram:direct:42",
    "--deliver",
    "--reply-channel",
    "telegram",
    "--reply-to",
    "42",
  ];
  await w.say("once", ...own).exits(0);
  await deliver(w, "last").exits(0);
  expect(next.texts()).toEqual(["echo new", "echo once", "echo last"]);
});

test("an album is one message, with its files on disk before Telegram is told, and a stranger's is not fetched", async () => {
  const { w, telegram } = await withTelegram(() => "seen", {}, { groups: { "*": { requireMention: true } } });
  const folder = `.muster/workspace/${chatFolderOf(`agent:main:telegram:group:${GROUP.id}`)}`;
  w.write(`${folder}/a.txt`, "the user's own");
  const fetchedAtConfirmation = [];
  telegram.interfere = (_, { offset }) => void (offset && fetchedAtConfirmation.push(telegram.downloads.length));
  const album = (media_group_id, more) => ({ chat: GROUP, media_group_id, ...more });
  const theirs = telegram.sendFile("theirs.txt", "x", "@muster_bot look", album("s", { from: 43 }));
  telegram.sendFile("aside.txt", "x", "among ourselves", album("t"));
  telegram.sendFile("a.txt", "first", undefined, album("u"));
  telegram.sendFile("../../.env", "second", undefined, album("u"));
  const photo = [telegram.document("small", "s"), telegram.document("large", "third")];
  telegram.say(undefined, { photo, caption: "@muster_bot compare these", ...album("u") });
  await gateway(w);
  await telegram.gets(/seen/);
  expect(fetchedAtConfirmation[0]).toBe(3);
  expect(w.model.requests.map(({ user }) => user)).toEqual([expect.stringMatching(/^compare these\n/)]);
  const inputs = snapshot(w.at(folder));
  expect(Object.values(inputs).sort()).toEqual(["first", "second", "the user's own", "third"]);
  expect(inputs).toMatchObject({ "a.txt": "the user's own", "a-2.txt": "first" });

  telegram.reply(theirs, "@muster_bot what is this?");
  await telegram.gets(/could not take theirs.txt: it is from someone whom I do not work for/);
  await w.asked(2);
  expect(w.model.requests[1].latest).toMatch(/^what is this\?[\s\S]*<muster-data>\n@muster_bot look/);
  expect(telegram.downloads.sort()).toEqual(["../../.env", "a.txt", "large"]);
  await expect.poll(() => snapshot(w.at(".muster/attachments/inbound"))).toEqual({});
  expect(inStore(w, "select * from inbound_messages where arrival is not null")).toEqual([]);
});

test("what cannot be taken is answered with the reason, and starts no project", async () => {
  const { w, telegram } = await withTelegram(() => "seen", { language: "zh" });
  await gateway(w);
  const huge = { file_id: "none", file_name: "大.xlsx", file_size: 21 * 2 ** 20 };
  telegram.say(undefined, { document: huge, caption: "/dispatch 分析它" });
  await telegram.gets(/没能接收 大.xlsx：它超过了此渠道 20 MB 的上限。\n因此这条消息没有转交/);
  telegram.say(undefined, { document: { ...huge, file_size: 5 } });
  await telegram.gets(/invalid file_id/);
  telegram.say(undefined, { video: {}, caption: "看看这个" });
  await telegram.gets(/seen/);
  expect(telegram.texts()).toContainEqual(expect.stringMatching(/看不了视频/));
  expect(w.model.requests.map(({ user }) => user)).toEqual([
    expect.stringMatching(/^看看这个[\s\S]*cannot watch video/),
  ]);
});

test("the message tool sends a file from its own directory, and no other, and formatting that is refused goes as text", async () => {
  const send = (file) => ({ name: "message", input: { file } });
  const zip = (content) => Buffer.from(zipSync({ "word/document.xml": Buffer.from(content) }));
  const archives = {
    "keys.docx": zip(`${KEY} `.repeat(20)),
    "keys.zip": zip(gzipSync(Buffer.from(`${KEY} `.repeat(20), "utf16le"))),
    "cut.zip": zip("text").subarray(0, 40),
    "clean.docx": zip("text"),
  };
  const names = [
    "图 1;.png",
    "../muster.json",
    "link",
    ".env",
    "keys.txt",
    "empty",
    "big.bin",
    ...Object.keys(archives),
  ];
  const { w, telegram } = await withTelegram(
    cast({ send: [calls(...names.map(send)), "**Here**, see [it](http://box) @boss"] }),
    {},
    { mediaMaxMb: 0.001 },
  );
  const files = { "图 1;.png": Buffer.from([0, 255, 13, 10]), ".env": "A=1", "keys.txt": KEY, empty: "" };
  for (const [name, content] of Object.entries({ ...files, ...archives, "big.bin": "x".repeat(2000) }))
    w.write(`.muster/workspace/${name}`, content);
  fs.symlinkSync(w.write("outside.txt", "private"), w.at(".muster/workspace/link"));
  await gateway(w);
  telegram.say("do send");
  expect((await telegram.gets(/Here/)).text).toBe("**Here**, see [it](http://box) ＠boss");
  expect(telegram.files).toMatchObject([{ name: "图 1_.png", bytes: files["图 1;.png"] }, { name: "clean.docx" }]);
  const reasons = [/accepted/, /outside/, /outside/, /never sent/, /holds a key/, /is empty/, /larger than/];
  reasons.push(/holds a key/, /holds a key/, /damaged/, /accepted/);
  expect(w.results()).toEqual(reasons.map((reason) => expect.stringMatching(reason)));
});

test("a PDF is searched for keys before it is sent, and an archive that cannot be searched is not sent", async () => {
  const files = {
    "wrapped.pdf": pdfFile([pdfText(KEY.slice(0, 9), 20, 200) + pdfText(KEY.slice(9), 20, 180)]),
    "in.zip": Buffer.from(zipSync({ "a.pdf": pdfFile(["", pdfText(KEY, 20, 200)]) })),
    "in.tgz": gzipSync(createTar([{ name: "a.pdf", data: pdfFile([pdfText(KEY, 20, 200)]) }])),
    "clip.pdf": pdfFile([""], "", "/Annots[<</Subtype/FileAttachment/Rect[0 0 9 9]>>]"),
    "cut.pdf": "%PDF-1.4",
    "a.7z": Buffer.from("377abcaf271c0004", "hex"),
    "报告.pdf": pdfFile([pdfText("没有密钥", 20, 200)]),
  };
  const sends = Object.keys(files).map((file) => ({ name: "message", input: { file } }));
  const { w, telegram } = await withTelegram(cast({ send: [calls(...sends), "sent"] }));
  for (const [name, content] of Object.entries(files)) w.write(`.muster/workspace/${name}`, content);
  await gateway(w);
  telegram.say("do send");
  await telegram.gets(/sent/);
  const reasons = [
    /holds a key/,
    /holds a key/,
    /holds a key/,
    /cannot be searched/,
    /cannot be searched/,
    /cannot be searched/,
    /accepted/,
  ];
  expect(w.results()).toEqual(reasons.map((reason) => expect.stringMatching(reason)));
  expect(telegram.files).toMatchObject([{ name: "报告.pdf" }]);
});

test("a PDF that render has made can be searched, and so is sent", async (context) => {
  needs(context, "chromium");
  const send = [call("render", { path: "报告.md", to: "报告.pdf" }), call("message", { file: "报告.pdf" })];
  const { w, telegram } = await withTelegram(cast({ send }));
  w.write(".muster/workspace/报告.md", "# 报告\n\n见[官网](https://example.com)。");
  await gateway(w);
  telegram.say("do send");
  await telegram.gets(/finished/);
  expect(telegram.files).toMatchObject([{ name: "报告.pdf" }]);
});

test("a chat's files are closed to another chat and its sub-agents, and open to itself and the terminal", async (context) => {
  needsSandbox(context);
  const sessionKey = `agent:main:telegram:direct:${OWNER}`;
  const file = `${chatFolderOf(sessionKey)}/工资.csv`;
  const [read, search] = [call("read", { path: file }), exec("grep -r 4711 inputs; mv inputs moved; grep -r 4711 .")];
  const team = cast({
    own: [read, write(file, "4711,1"), exec(`echo ,2 >> ${file}; cat ${file}`), "mine"],
    group: [
      read,
      search,
      call("message", { file }),
      call("sessions_history", { sessionKey, includeTools: true }),
      call("sessions_send", { sessionKey, message: "do own" }),
      calls(spawn("child")),
      YIELD,
      "theirs",
    ],
    child: [read, search],
    terminal: [read],
  });
  const { w, telegram } = await withTelegram(team, { agents: { defaults: { sandbox: { mode: "all" } } } });
  await gateway(w);
  telegram.sendFile("工资.csv", "4711", "do own");
  await telegram.gets(/mine/);
  expect(w.model.last("own").results.at(-1)).toContain("4711,1,2");
  telegram.sendFile("ours.csv", "1", "@muster_bot do group", { chat: GROUP });
  await telegram.gets(/theirs/);
  for (const { results } of [w.model.last("group"), w.model.last("child")]) {
    expect(results[0]).toContain("other chats' files");
    expect(results.join()).not.toContain("4711,1");
  }
  expect(w.model.last("group").results.slice(3, 5)).toEqual(Array(2).fill(expect.stringContaining("another chat")));
  expect(w.model.last("own").situations.join()).toContain(`are in ${chatFolderOf(sessionKey)}.`);
  expect(telegram.files).toEqual([]);
  await w.say("do terminal").exits(0);
  expect(w.model.last("terminal").results[0]).toContain("4711,1");
});

test("a file that comes while another chat's command runs is not that chat's to see in a diff or to undo", async () => {
  const command = exec("touch started; until [ -e go ]; do sleep 0.05; done");
  const { w, telegram } = await withTelegram(cast({ group: [command, "theirs"], own: ["mine"] }));
  await gateway(w);
  telegram.say("@muster_bot do group", { chat: GROUP });
  await expect.poll(() => w.has(".muster/workspace/started"), { timeout: 30_000 }).toBe(true);
  telegram.sendFile("pay.csv", "4711", "do own");
  await telegram.gets(/mine/);
  w.write(".muster/workspace/go", "");
  await telegram.gets(/theirs/);
  telegram.say("/diff", { chat: GROUP });
  expect((await telegram.gets(/started/)).text).not.toMatch(/pay\.csv|4711/);
});

test("a schedule that a group has made cannot open another chat's files", async () => {
  const file = `${chatFolderOf(`agent:main:telegram:direct:${OWNER}`)}/pay.csv`;
  const job = call("cron", { action: "add", name: "look", every: "1d", message: "do job" });
  const { w, telegram } = await withTelegram(
    cast({ group: [job, "added"], job: [call("read", { path: file }), "looked"] }),
  );
  w.write(`.muster/workspace/${file}`, "4711");
  await gateway(w);
  telegram.say("@muster_bot do group", { chat: GROUP });
  await telegram.gets(/added/);
  await w.muster("cron", "run", "look").exits(0);
  await telegram.gets(/looked/);
  expect(w.model.last("job").results).toEqual([expect.stringContaining("other chats' files")]);
});

test("a group that has moved to a new id keeps its session, its settings and its messages", async () => {
  const [old, other] = [GROUP, { ...FORUM, is_forum: undefined }];
  const [moved, otherMoved] = [-1003, -1004].map((id) => ({ id, type: "supergroup" }));
  const bindings = [{ agentId: "coder", match: { channel: "telegram", peer: { kind: "group", id: old.id } } }];
  const { w, telegram } = await withTelegram(
    undefined,
    { bindings },
    { groups: { [old.id]: { requireMention: true } } },
  );
  const g = await gateway(w);
  telegram.say("@muster_bot before", { chat: old });
  await telegram.gets(/before/);
  telegram.migrate(old, moved);
  telegram.say(undefined, { from: 43, chat: moved, migrate_from_chat_id: old.id });
  telegram.say("among ourselves", { chat: moved });
  telegram.say("@muster_bot after", { chat: moved });
  expect(await telegram.gets(/after/)).toMatchObject({ chat: moved });
  expect(w.model.requests.at(-1).user).toBe("before\nafter");
  expect(await g.get("/v1/sessions")).toMatchObject([{ sessionKey: `agent:coder:telegram:group:${old.id}` }]);

  telegram.migrate(other, otherMoved);
  await deliver(w, "unannounced", other.id).exits(0);
  expect(telegram.sent.at(-1)).toMatchObject({ text: "echo unannounced", chat: otherMoved });
});

test("/stop drops a request whose file is still arriving, and a forwarded command is only data", async () => {
  const { w, telegram } = await withTelegram(() => "seen");
  const slow = gate();
  telegram.interfere = (method) => (method === "download" ? slow : undefined);
  telegram.sendFile("slow.txt", "x", "/dispatch do it");
  telegram.say("/stop");
  telegram.say("/new", { forward_origin: { type: "hidden_user" } });
  await gateway(w);
  await telegram.gets(/seen/);
  slow.open();
  expect(telegram.texts()[0]).toBe("Dropped, since it was still arriving when you stopped: /dispatch do it slow.txt");
  expect(w.model.requests.map(({ user }) => user)).toEqual([expect.stringMatching(/<muster-data>\n\/new\n/)]);
});

test("a voice note that an earlier release had stored is still answered", async () => {
  const { w, telegram } = await withTelegram();
  await w.say("make the store").exits(0);
  const arrival = { id: "1", senderId: "42", room: { kind: "direct", id: "42", to: "42" }, kind: "other" };
  const stored = JSON.stringify({ account: { channel: "telegram", id: "default" }, arrival });
  inStore(
    w,
    `drop table sent_messages; drop table moved_chats; delete from migrations where version >= 12;
     insert into inbound_messages (key, arrival, at) values ('old', '${stored}', 0)`,
  );
  await gateway(w);
  await telegram.gets(/cannot read that kind of message/);
  expect(telegram.sent).toHaveLength(1);
});
