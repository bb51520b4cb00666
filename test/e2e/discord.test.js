import { expect, test } from "vitest";
import {
  BOT,
  BOT_ROLE,
  DIRECT,
  discordServer,
  GENERAL,
  GUILD,
  MEMBER,
  OTHER,
  rateLimited,
} from "../support/discord.js";
import { gateway } from "../support/gateway.js";
import { calls, cast, reacting, spawn } from "../support/model.js";
import { proxyServer } from "../support/server.js";
import { inStore } from "../support/store.js";
import { checkpoint, task, world } from "../support/world.js";

async function withDiscord(script = reacting(), config = {}, account = {}) {
  const discord = await discordServer();
  const w = await world(script, { ...config, channels: { discord: { ...discord.config, ...account } } });
  return { w, discord };
}

async function connected(w) {
  const g = await gateway(w);
  await g.logs(/Connected to discord as muster/);
  return g;
}

const deliver = (w, to = GENERAL) => w.say("go", "--deliver", "--reply-channel", "discord", "--reply-to", to);
const helping = reacting({
  "do helper": "the helper is here",
  "get help": calls(spawn("helper", { thread: true, context: "isolated" })),
  accepted: "NO_REPLY",
});

test("a message spawns a thread-bound child, which gets that thread's later messages until /unfocus", async () => {
  const { w, discord } = await withDiscord(helping, {}, { guilds: { [GUILD]: { requireMention: true } } });
  let g = await connected(w);
  discord.say("among ourselves");
  discord.say(`<@${BOT.id}> get help`);
  await expect.poll(() => discord.threads).toMatchObject([{ name: "helper", parent_id: GENERAL }]);
  const channel = discord.threads[0].id;
  await discord.gets(/^the helper is here/, channel);
  discord.say("one more thing", { channel });
  await discord.gets(/^echo one more thing/, channel);
  expect(w.model.last("helper").latest).toBe("one more thing");

  await g.kill("SIGTERM");
  g = await connected(w);
  discord.say("still there?", { channel });
  await discord.gets(/^echo still there/, channel);
  expect(w.model.last("helper").latest).toBe("still there?");
  discord.say("/agents", { channel });
  await discord.gets(/^1\. helper · main/, channel);

  const before = discord.texts(channel).length;
  discord.say("/unfocus", { channel });
  await expect.poll(() => discord.texts(channel).length).toBe(before + 1);
  discord.say(`<@${BOT.id}> who is this?`, { channel });
  await discord.gets(/^echo who is this/, channel);
  expect(w.model.last("helper").latest).toBe("still there?");
  discord.say(`<@${BOT.id}> /focus helper`, { channel });
  discord.say(`<@${BOT.id}> back again`, { channel });
  await discord.gets(/^echo back again/, channel);
  expect(w.model.last("helper").latest).toBe("back again");
  expect(w.model.requests.map(({ user }) => user).join()).not.toContain("among ourselves");
});

test("a binding lapses when the thread is idle for as long as /session says", async () => {
  const { w, discord } = await withDiscord(helping);
  await connected(w);
  discord.say("get help");
  await expect.poll(() => discord.threads).toHaveLength(1);
  const channel = discord.threads[0].id;
  await discord.gets(/^the helper is here/, channel);
  discord.say("/session idle 1m", { channel });
  await expect.poll(() => discord.texts(channel)).toHaveLength(3);
  inStore(w, "update bindings set active_at = active_at - 61000");
  discord.say("anyone?", { channel });
  await discord.gets(/^echo anyone/, channel);
  expect(w.model.last("helper").user).not.toContain("anyone?");
});

test("where no thread can be opened, the chat is told, and still gets the result", async () => {
  const { w, discord } = await withDiscord(
    reacting({
      "Result:": "relayed",
      "the helper is here": "relayed",
      "do helper": "the helper is here",
      "get help": calls(spawn("helper", { thread: true, context: "isolated" })),
      accepted: "NO_REPLY",
    }),
  );
  discord.interfere = (route) => route.endsWith("/threads") && [403, { code: 50013, message: "Missing Permissions" }];
  await connected(w);
  discord.say("get help");
  await discord.gets(/No thread could be opened for helper \(403 Missing Permissions/, GENERAL);
  await discord.gets(/relayed/, GENERAL);
});

test("a checkpoint is approved by its button, but not by a stranger's press", async () => {
  const { w, discord } = await withDiscord(cast({}), { team: { main: { notify: { discord: { channelId: OTHER } } } } });
  const g = await connected(w);
  await g.post("/v1/projects", {
    plan: { project: "p", tasks: [task("a"), checkpoint("look", ["a"]), task("b", ["look"])] },
  });
  const question = await discord.gets(/look waits for approval/, OTHER);
  expect(question.buttons.map(({ label }) => label)).toEqual(["Approve", "Reject"]);
  discord.press(question, "Approve", "900000000000000099");
  await g.logs(/from 900000000000000099 is ignored/);
  expect((await g.get("/v1/projects/p")).status).toBe("active");
  discord.press(question, "Approve");
  await g.reaches("p", "completed");
  await expect.poll(() => discord.acknowledged).toHaveLength(2);
});

test("bindings route by channel before guild, and a direct message goes to the default agent", async () => {
  const bindings = [
    { agentId: "writer", match: { channel: "discord", guildId: GUILD } },
    { agentId: "coder", match: { channel: "discord", peer: { kind: "channel", id: OTHER } } },
  ];
  const { w, discord } = await withDiscord(undefined, { bindings });
  const g = await connected(w);
  for (const channel of [GENERAL, OTHER, DIRECT]) discord.say("hello", { channel });
  for (const channel of [GENERAL, OTHER, DIRECT]) await discord.gets(/^echo hello/, channel);
  expect((await g.get("/v1/sessions")).map(({ sessionKey }) => sessionKey).sort()).toEqual([
    `agent:coder:discord:channel:${OTHER}`,
    `agent:main:discord:direct:${MEMBER}`,
    `agent:writer:discord:channel:${GENERAL}`,
  ]);
});

test("what is said while the socket or the whole gateway is gone is heard afterwards, once and in order", async () => {
  const { w, discord } = await withDiscord(() => "NO_REPLY");
  const heard = () => w.model.requests.at(-1)?.user.match(/\b[a-z]\d+\b/g);
  const first = await connected(w);
  discord.drop();
  discord.say("a1");
  await expect.poll(heard).toEqual(["a1"]);
  expect(discord.signIns).toEqual(["identify", "resume"]);

  await first.kill();
  for (let number = 0; number < 120; number++) discord.say("chatter", { from: "900000000000000099" });
  for (const text of ["b1", "b2"]) discord.say(text);
  await connected(w);
  discord.say("c1");
  await expect.poll(heard).toEqual(["a1", "b1", "b2", "c1"]);
});

test("a long reply is split, waits out a 429, pings nobody, and is not repeated when an answer is lost", async () => {
  const long = `@everyone ${"A sentence. ".repeat(500)}End`;
  const { w, discord } = await withDiscord(() => long);
  const troubles = [undefined, rateLimited(1), undefined, "lost"];
  discord.interfere = () => troubles.shift();
  await deliver(w).exits(0);
  expect(discord.texts().join("")).toBe(long);
  expect(discord.sent[1].at - discord.sent[0].at).toBeGreaterThanOrEqual(1000);
  expect(discord.sent.map((message) => message.allowed_mentions)).toEqual(Array(4).fill({ parse: [] }));

  await deliver(w, `user:${MEMBER}`).exits(0);
  expect(discord.texts(DIRECT)).toHaveLength(4);
  expect((await deliver(w, "900000000000000555").exits(1)).error).toMatch(/refused \(404 Unknown Channel/);
});

test("a bot that may not read messages says so in the log, and the gateway goes on", async () => {
  const { w, discord } = await withDiscord();
  discord.lacksIntent = true;
  const g = await gateway(w);
  await g.logs(/No connection to discord \(.*intents/i);
  discord.lacksIntent = false;
  await g.logs(/Connected to discord/);
  await g.kill("SIGTERM");
  await g.exits(0);
});

test("a live message right after a new sign-in does not hide those that were missed", async () => {
  const { w, discord } = await withDiscord(() => "NO_REPLY");
  await connected(w);
  discord.say("first", { channel: DIRECT });
  await w.asked(1);
  discord.afterReady = () => discord.say("live", { channel: DIRECT });
  discord.expire();
  discord.say("missed", { channel: DIRECT });
  await expect.poll(() => w.model.requests.at(-1).user).toMatch(/missed[\s\S]*live/);
});

test("an outage of the socket is logged, and what was said meanwhile is heard after it", async () => {
  const { w, discord } = await withDiscord();
  const g = await connected(w);
  discord.say("before");
  await discord.gets(/before/);
  const mend = discord.intercept((socket) => socket.end("HTTP/1.1 503 Service Unavailable\r\n\r\n"));
  discord.drop();
  discord.say("meanwhile");
  await g.logs(/No connection to discord/);
  mend();
  await discord.gets(/meanwhile/);
});

test("a bot that is switched off while it reconnects stays off, and the gateway lives", async () => {
  const { w, discord } = await withDiscord();
  const g = await connected(w);
  const opening = [];
  const mend = discord.intercept((socket) => opening.push(socket.resume()));
  discord.drop();
  await expect.poll(() => opening).toHaveLength(1);
  await g.reconfigure({});
  await expect.poll(() => opening[0].readableEnded || opening[0].destroyed).toBe(true);
  opening[0].destroy();
  mend();
  await g.reconfigure({ channels: { discord: discord.config } });
  await expect.poll(() => discord.signIns).toEqual(["identify", "identify"]);
  await g.kill("SIGTERM");
  await g.exits(0);
});

test("behind a proxy that a reload has corrected, a mention of the bot's role is heard, with the message that it replies to and its file", async () => {
  const [discord, proxy] = [await discordServer(undefined, "discord.test"), await proxyServer()];
  const w = await world(() => "**seen** @everyone a_b", {
    channels: { discord: { ...discord.config, guilds: { "*": { requireMention: true } } } },
  });
  w.write(".muster/.env", "ALL_PROXY=http://127.0.0.1:1");
  const g = await gateway(w);
  w.write(".muster/.env", `ALL_PROXY=${proxy.url}`);
  await g.logs(/Connected to discord as muster/);
  discord.say("<@&900000000000000009> another role");
  discord.sendFile("note.ogg", "x", `<@${BOT.id}>`, { type: "audio/ogg" });
  await discord.gets(/cannot listen/);
  const message = discord.sendFile("日志.ts", "it broke", "The build is red.", { type: "video/MP2T; charset=utf-8" });
  discord.reply({ message }, `<@&${BOT_ROLE}> why?`);
  expect(await discord.gets(/seen/)).toMatchObject({
    content: "**seen** @everyone a\\_b",
    allowed_mentions: { parse: [] },
  });
  expect(w.model.requests.map(({ user }) => user)).toEqual([
    expect.stringMatching(/^why\?[\s\S]*inputs\/chats\/\w+\/日志.ts[\s\S]*<muster-data>\nThe build is red./),
  ]);
  const forward = { message_reference: { type: 1, message_id: message.id, channel_id: GENERAL } };
  discord.say("", { channel: DIRECT, ...forward, message_snapshots: [{ message }] });
  await discord.gets(/seen/, DIRECT);
  expect(w.model.requests[1].user).toMatch(/inputs\/chats\/\w+\/日志.ts[\s\S]*<muster-data>\nThe build is red./);
  expect(discord.downloads).toEqual(["日志.ts", "日志.ts"]);
  expect(proxy.hosts).toContainEqual(expect.stringMatching(/^tunnel discord.test/));
});
