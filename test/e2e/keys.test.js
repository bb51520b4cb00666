// Every key of the config, with a value under which something that a user can see is different.

import { describe, expect, test } from "vitest";
import * as z from "zod";
import { settingsSchema } from "../../src/config/schema.ts";
import { BOT, discordServer, GENERAL, GUILD, MEMBER } from "../support/discord.js";
import { feishuServer } from "../support/feishu.js";
import { gateway } from "../support/gateway.js";
import { call, calls, cast, exec, inTurn, never, reacting, spawn, YIELD } from "../support/model.js";
import { png } from "../support/pictures.js";
import { searchProviders } from "../support/search-providers.js";
import { serve } from "../support/server.js";
import { freeze, inStore } from "../support/store.js";
import { GROUP, OWNER, telegramServer } from "../support/telegram.js";
import { KEY, task, world } from "../support/world.js";

/** `a.b[].c` as nested objects and lists. */
function setting(key, value) {
  const names = key.replaceAll("[]", ".[]").split(".");
  return names.reduceRight((inner, name) => (name === "[]" ? [inner] : { [name]: inner }), value);
}

function joined(a, b) {
  if (Array.isArray(a) && typeof a[0] === "object") return [joined(a[0], b[0])];
  if (a?.constructor !== Object) return b;
  return { ...a, ...Object.fromEntries(Object.entries(b).map(([key, value]) => [key, joined(a[key], value)])) };
}

const covered = new Set();

/**
 * `rows` maps each key to a value, and to a pattern that `observe` shows with that value and not without it.
 * `prepare` gives the world, the config that the keys are laid over, and whatever else the rows need.
 * The rows of each of the `groups` share one trial, which saves processes: no key there can cause another's pattern.
 */
function keys(topic, prepare, observe, rows, ...groups) {
  const trials = [...Object.entries(rows).map((row) => [row]), ...groups.map(Object.entries)];
  for (const [key] of trials.flat()) covered.add(key.replace(/\.(test|coder|second|test\/first|-?\d+)(?=\.|$)/g, ".*"));
  test(topic, async () => {
    const { w, base = {}, ...more } = await prepare();
    let serial = 0;
    const seenUnder = async (config) => {
      w.configure(config);
      return JSON.stringify(await observe(w, `s${++serial}`, more)).replaceAll('"', "");
    };
    const usual = await seenUnder(base);
    const given = (value) => (typeof value === "function" ? value({ w, ...more }) : value);
    for (const trial of trials) {
      const seen = await seenUnder(trial.map(([key, [value]]) => setting(key, given(value))).reduce(joined, base));
      for (const [key, [, pattern]] of trial) {
        expect.soft(usual, `without ${key}`).not.toMatch(pattern);
        expect.soft(seen, key).toMatch(pattern);
      }
    }
  });
}

const under = (prefix, rows) => Object.fromEntries(Object.entries(rows).map(([key, row]) => [`${prefix}.${key}`, row]));
const scripted = (script, base) => async () => ({ w: await world(script), base });
const CODER = { agents: { list: [{ id: "coder" }] } };

/** All that the model was sent, and all that the command printed. */
async function talk(w, session, message = "do talk", ...flags) {
  w.model.requests.length = 0;
  const { stdout, stderr } = await w.say(message, "--session-key", session, ...flags).ended;
  const sent = w.model.requests.map(({ task, model, system, tools, results, headers, body }) => ({
    as: `${task} ${model} ${body.reasoning_effort} ${body.max_tokens}`,
    has: `${task}: ${tools.join(" ")};`,
    ...{ system, results, headers },
  }));
  return [sent, stdout, stderr];
}
const asCoder = (w, session) => talk(w, session, "do talk", "--agent", "coder");

describe("each key changes what", () => {
  const name = ["Zed", /name: Zed/];
  const card = {
    displayName: name,
    emoji: ["🦉", /🦉/],
    theme: ["owls", /owls/],
    model: ["test/other", /test\/other/],
    toolsProfile: ["minimal", /minimal/],
  };
  const roster = async (w) =>
    (await w.muster("agents", "--json").exits(0)).map((agent) =>
      Object.entries(agent)
        .map((pair) => pair.join(": "))
        .join(),
    );
  keys(
    "the team is",
    scripted(undefined, CODER),
    roster,
    {
      language: ["zh", /闪电/],
      "agents.list[].id": ["ops", /id: ops/],
      "team.main.displayNameEN": name,
      "team.agents.coder.displayNameEN": name,
    },
    {
      "agents.defaults.model": [{ primary: "test/a", fallbacks: ["test/b"] }, /model: test\/a,fallbacks: test\/b/],
      "agents.entries": [{ ops: { name: "Olive" } }, /id: ops,name: Olive/],
      ...under("agents.list[]", { default: [true, /coder\/workspace,default: true/], name }),
    },
    under("agents.list[]", {
      workspace: ["~/desk", /desk/],
      model: card.model,
      ...under("identity", { name, emoji: card.emoji, theme: card.theme }),
    }),
    under("team.main", card),
    under("team.agents.coder", card),
  );
  keys(
    "the team is called in Chinese",
    scripted(undefined, { language: "zh" }),
    roster,
    {},
    {
      "team.main.displayNameCN": ["阿猫", /阿猫/],
      "team.agents.coder.displayNameCN": ["阿狗", /阿狗/],
    },
  );

  const policy = {
    profile: ["coding", /talk:[^;]* edit/],
    allow: [["read"], /talk: read;/],
    alsoAllow: [["cron"], /talk:[^;]* cron/],
    deny: [["exec"], /talk:(?![^;]* exec)/],
  };
  keys(
    "an agent is given",
    async () => {
      const w = await world();
      w.write(".muster/more/s/SKILL.md", "---\ndescription: juggles\n---");
      w.write("keys/auth-profiles.json", { profiles: { "test:a": { key: "own" } } });
      return {
        w,
        base: {
          ...CODER,
          tools: { deny: ["write"], profile: "minimal", alsoAllow: ["read", "exec", "sessions_spawn"] },
        },
      };
    },
    asCoder,
    {
      ...under("agents.list[].tools", policy),
      ...under("tools", policy),
      "agents.defaults.caps.maxTokens": [1, /--max-tokens/],
      "agents.defaults.caps.maxCost": [1, /price/],
      "agents.defaults.subagents.delegationMode": ["prefer", /Delegate all/],
    },
    {
      "agents.list[].skills": [["more/s"], /juggles/],
      "agents.list[].agentDir": ["~/keys", /Bearer own/],
      "agents.defaults.thinkingDefault": ["high", /talk first high/],
      "agents.list[].subagents.delegationMode": ["prefer", /Delegate all/],
    },
  );

  const price = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  keys(
    "a provider is sent, and what it costs",
    async () => {
      const w = await world(() => ({ text: "ok", usage: [100, 10, 50] }));
      const other = await serve((request, response) =>
        response.writeHead(400).end(`{"error":{"message":"at ${request.url}"}}`),
      );
      return { w, other, base: { models: { providers: { test: { models: [{ id: "first", cost: price }] } } } } };
    },
    (w, session) => talk(w, session),
    under("models.providers.test", {
      baseUrl: [({ other }) => `${other.url}/elsewhere`, /at \/elsewhere\/chat/],
      "models[].id": ["other", /costUsd\S* null/],
      "models[].contextWindow": [20_000, /undefined 5000/],
      ...under("models[].cost", {
        input: [1e6, /costUsd\S* 50\b/],
        output: [1e6, /costUsd\S* 10\b/],
        cacheRead: [2e6, /costUsd\S* 100\b/],
      }),
    }),
    under("models.providers.test", {
      apiKey: ["changed", /Bearer changed/],
      headers: [{ "x-team": "blue" }, /x-team:blue/],
      "models[].maxTokens": [123, /undefined 123/],
    }),
    under("models.providers.test", {
      "models[].compat.maxTokensField": ["max_completion_tokens", /undefined undefined/],
    }),
  );
  keys(
    "kinds of input the model takes",
    async () => {
      const w = await world(({ results }) => (results.length > 0 ? "seen" : call("read", { path: "a.png" })));
      w.write(".muster/workspace/a.png", await png(40, 40));
      return { w, base: { models: { providers: { test: { models: [{ id: "first" }] } } } } };
    },
    (w, session) => talk(w, session).then(() => w.model.requests.at(-1).user),
    { "models.providers.test.models[].input": [["text"], /cannot see/] },
  );
  keys(
    "protocol is spoken",
    async () => {
      const { url, requests } = await serve((_, response) => response.writeHead(400).end());
      return { w: await world(), requests, base: { models: { providers: { test: { baseUrl: url } } } } };
    },
    (w, session, { requests }) => talk(w, session).then(() => requests.at(-1).url),
    { "models.providers.test.api": ["anthropic-messages", /messages/] },
  );
  keys(
    "a silent provider gets",
    scripted(inTurn(() => new Promise((resolve) => setTimeout(resolve, 600, "late")))),
    (w, session) => talk(w, session),
    { "models.providers.test.timeoutSeconds": [0.1, /no word for 0.1 s/] },
  );
  keys("a name means", scripted(), (w, session) => talk(w, session, "do talk", "--model", "short"), {
    "agents.defaults.models.test/first.alias": ["short", /talk first/],
  });

  const family = cast({ talk: [calls(spawn("one"), spawn("two"), spawn("role", { agentId: "writer" })), YIELD] });
  const spawning = {
    allowAgents: [["*"], /as:role/],
    model: ["test/cheap", /one cheap/],
    thinking: ["low", /one \w+ low/],
  };
  keys(
    "sub-agents are",
    scripted(family, CODER),
    asCoder,
    {
      "agents.defaults.subagents.maxChildrenPerAgent": [1, /^(?!.*as:two)/],
      "tools.subagents.tools.allow": [["read"], /one: read;/],
      "tools.subagents.tools.deny": [["exec"], /one:(?![^;]* exec)/],
      "agents.defaults.maxSteps": [1, /Not finished after 1/],
    },
    under("agents.list[].subagents", spawning),
    under("agents.defaults.subagents", { ...spawning, maxSpawnDepth: [2, /one:[^;]* sessions_spawn/] }),
  );
  keys(
    "sub-agents are listed for",
    scripted(family),
    (w, session) => talk(w, session).then(() => w.slash("/subagents list", "--session-key", session)),
    { "agents.defaults.subagents.archiveAfterMinutes": [0, /^(?!.*\d\. one)/] },
  );
  const slowly = ({ task }) => new Promise((resolve) => setTimeout(resolve, 1000, `${task} is done`));
  keys(
    "sub-agents have to wait for",
    scripted(
      cast({
        talk: [calls(spawn("one"), spawn("two")), call("subagents", { action: "list" }), YIELD],
        one: slowly,
        two: slowly,
      }),
    ),
    (w, session) => talk(w, session),
    under("agents.defaults.subagents", { maxConcurrent: [1, /queued/], runTimeoutSeconds: [0.2, /timed out/i] }),
  );

  const sending = cast({ talk: [call("sessions_send", { sessionKey: "agent:coder:main", message: "do answer" })] });
  const open = {
    tools: { agentToAgent: { enabled: true, allow: ["*"] } },
    session: { agentToAgent: { maxPingPongTurns: 0 } },
  };
  keys("agents may say to each other", scripted(sending, open), (w, session) => talk(w, session), {
    "tools.agentToAgent.enabled": [false, /forbidden/],
    "tools.agentToAgent.allow": [["main"], /forbidden/],
  });
  keys(
    "a talk between agents lasts",
    scripted(
      cast({
        talk: [call("sessions_send", { sessionKey: "agent:coder:main", message: "do answer", timeoutSeconds: 0 })],
      }),
      open,
    ),
    async (w, session) => (await talk(w, session))[0].length > 6,
    { "session.agentToAgent.maxPingPongTurns": [5, /true/] },
  );

  keys(
    "a search is made with",
    async () => {
      const moonshot = { baseUrl: `${(await searchProviders()).url}/v1`, apiKey: KEY };
      return {
        w: await world(inTurn(call("web_search", { query: "q" }))),
        base: { models: { providers: { moonshot } } },
      };
    },
    (w, session) => talk(w, session),
    { "tools.web.search.model": ["moonshot/kimi-k3", /ferry leaves/] },
  );
  keys(
    "tools can reach",
    async () => {
      const site = await serve((request, response) => {
        const title = `${request.url.split("?")[0]} with ${request.headers["x-subscription-token"]}`;
        const results = [{ title, url: "https://example.org" }];
        response
          .writeHead(200, { "content-type": "application/json" })
          .end(JSON.stringify({ results, web: { results } }));
      });
      const tools = [
        exec('echo "length ${#GH_TOKEN}"'),
        call("web_fetch", { url: `${site.url}/page` }),
        call("web_search", { query: "q" }),
      ];
      const w = await world(inTurn(calls(...tools.flatMap((one) => one.calls))));
      w.env.GH_TOKEN = "12345";
      const web = { search: { provider: "brave", apiKey: "k1", baseUrl: site.url } };
      return { w, site, base: { tools: { web, browser: { path: "~/none" } } } };
    },
    (w, session) => talk(w, session),
    under("tools.web", {
      "fetch.enabled": [false, /talk:(?![^;]* web_fetch)/],
      "search.enabled": [false, /talk:(?![^;]* web_search)/],
      "search.provider": ["searxng", /search with undefined/],
    }),
    under("tools", {
      "exec.passEnv": [["GH_TOKEN"], /length 5/],
      "browser.path": [process.execPath, /talk:[^;]* preview/],
      "web.fetch.allowHosts": [["127.0.0.1"], /page with/],
      "web.search.apiKey": ["k2", /with k2/],
      "web.search.baseUrl": [({ site }) => `${site.url}/other`, /other\/res/],
    }),
  );

  keys(
    "a project's commands run in",
    async () => {
      const w = await world();
      w.env.PATH = w.at("dir");
      w.write("p.json", { tasks: [task("a")] });
      return { w, base: CODER };
    },
    (w) => w.muster("run", "--plan", "p.json", "--json").ended,
    {
      "paths.projectsRoot": ["~/elsewhere", /elsewhere/],
      "agents.defaults.sandbox.mode": ["all", /no sandbox works/],
      "agents.list[].sandbox.mode": ["all", /no sandbox works/],
    },
  );

  keys(
    "a chat is bound for",
    scripted(cast({ talk: [calls(spawn("one")), YIELD] })),
    async (w, session) => {
      await talk(w, session);
      await talk(w, session, "/focus one");
      inStore(w, "update bindings set bound_at = bound_at - 7200000, active_at = active_at - 7200000");
      return (await talk(w, session, "more"))[0].map(({ as }) => as);
    },
    under("session.threadBindings", {
      enabled: [false, /^\[talk/],
      idleHours: [1, /^\[talk/],
      maxAgeHours: [1, /^\[talk/],
    }),
  );

  keys(
    "is scheduled and installed",
    scripted(undefined, { team: { dailySummary: {}, watcher: { backend: "systemd" } } }),
    async (w) => {
      const watcher = w.muster("watch");
      await expect.poll(() => watcher.stderr).toMatch(/Looking/);
      await watcher.kill();
      return [
        watcher.stderr,
        await w.muster("cron", "list", "--json").exits(0),
        await w.muster("service", "status", "--json").exits(1),
      ];
    },
    under("team.dailySummary", { enabled: [false, /,\[\],/], timezone: ["Asia/Tokyo", /T13:00/] }),
    {
      "team.dailySummary.cron": ["5 4 * * *", /5 4 \*/],
      ...under("team.watcher", { interval: [7, /every 7 s/], grace: [9, /9 s past/], backend: ["launchd", /plist/] }),
    },
  );
  keys(
    "the gateway does about a frozen process",
    scripted(() => never()),
    async (w, project) => {
      w.model.requests.length = 0;
      const owner = w.run([task(project, [], { timeoutSeconds: 60 })], { project });
      await expect.poll(() => w.model.of(project)).toHaveLength(1);
      await freeze(w, owner);
      inStore(w, "update runs set deadline_at = 1");
      const g = await gateway(w);
      await g.get("/v1/projects");
      await g.kill("SIGTERM");
      await owner.kill();
      await w.muster("cancel", project).exits(0);
      return g.stderr;
    },
    { "team.watcher.enabled": [false, /^(?!.*past its time-out)/] },
  );
  keys(
    "the gateway listens on, and for",
    async () => {
      const { port, server } = await serve(() => {});
      return { w: await world(), port, server, base: { gateway: { port: 0 } } };
    },
    async (w, _, { port }) => {
      const running = w.muster("gateway");
      await expect.poll(() => running.stdout + running.stderr).toMatch(/\n/);
      const [url] = /http:\S+/.exec(running.stdout) ?? [];
      const headers = { authorization: "Bearer my-own-token-0123456789" };
      const status = url && (await fetch(`${url}/v1/agents`, { headers })).status;
      await running.kill();
      return [status, running.stderr.replace(port, "PORT")];
    },
    { "gateway.port": [({ port }) => port, /port PORT/], "gateway.auth.token": ["my-own-token-0123456789", /^\[200/] },
  );

  const withChannels =
    (extend, hasFeishu = true) =>
    async () => {
      const [telegram, discord, hook] = [
        await telegramServer(),
        await discordServer(),
        await serve((_, response) => response.end()),
      ];
      const feishu = await feishuServer();
      const bots = { telegram: telegram.config, discord: discord.config, ...(hasFeishu && { feishu: feishu.config }) };
      const channels = { ...bots, webhook: { url: hook.url } };
      return {
        w: await world(reacting()),
        telegram,
        discord,
        feishu,
        hook,
        base: joined({ channels }, extend({ telegram, discord })),
      };
    };
  const notify = { telegram: { chatId: OWNER }, discord: { channelId: GENERAL }, feishu: { chatId: "oc_group" } };
  const silenced = {
    "telegram.enabled": [false, /^(?!.*telegram 42)/],
    "discord.enabled": [false, /^(?!.*discord 9)/],
    "feishu.enabled": [false, /^(?!.*feishu oc)/],
  };
  const redirected = {
    "telegram.chatId": [GROUP.id, /telegram -1001/],
    "discord.channelId": ["900000000000000003", /discord \d+03/],
    "feishu.chatId": ["oc_other", /feishu oc_other/],
  };
  async function notified(w, project, { telegram, discord, feishu, hook }) {
    await w.run([task("a")], { project }).exits(0);
    return [
      ...telegram.sent.splice(0).map(({ chat }) => `telegram ${chat.id}`),
      ...discord.sent.splice(0).map(({ channel }) => `discord ${channel}`),
      ...feishu.sent.splice(0).map(({ chat_id }) => `feishu ${chat_id}`),
      ...hook.requests.splice(0).map(({ url, headers }) => `hook ${url} ${headers["x-team"]}`),
    ];
  }
  keys(
    "is notified",
    withChannels(() => ({ notifyPolicy: "all-tasks", team: { main: { notify } } })),
    notified,
    {
      notifyPolicy: ["none", /^\[\]$/],
    },
    under("team.main.notify", silenced),
    under("channels", { ...silenced, "webhook.enabled": [false, /^(?!.*hook)/] }),
    {
      ...under("team.main.notify", redirected),
      ...under("channels.webhook", {
        url: [({ hook }) => `${hook.url}/other`, /hook \/other/],
        headers: [{ "x-team": "blue" }, /blue/],
      }),
    },
  );
  keys(
    "is notified of one agent's tasks",
    withChannels(() => ({ notifyPolicy: "all-tasks", team: { agents: { coder: { notify } } } })),
    notified,
    {},
    under("team.agents.coder.notify", silenced),
    under("team.agents.coder.notify", redirected),
  );

  keys(
    "the bots sign in with",
    withChannels(() => ({})),
    (w) => w.muster("doctor", "--json").ended.then(({ stdout }) => stdout),
    {},
    under("channels", {
      "telegram.botToken": ["1:other", /telegram cannot sign in \(401/],
      "discord.token": ["other", /discord cannot sign in \(401/],
      "feishu.appSecret": ["other", /feishu cannot sign in \(10014/],
    }),
    under("channels", {
      "telegram.apiRoot": [({ hook }) => hook.url, /telegram cannot sign in/],
      "discord.apiRoot": [({ hook }) => hook.url, /discord cannot sign in/],
      "feishu.domain": [({ hook }) => hook.url, /feishu cannot sign in/],
    }),
    under("channels", {
      "telegram.allowFrom": [[], /telegram.allowFrom is empty/],
      "discord.allowFrom": [[], /discord.allowFrom is empty/],
      "feishu.allowFrom": [[], /feishu.allowFrom is empty/],
    }),
    under("channels", {
      "telegram.accounts": [{ second: { botToken: "1:other" } }, /telegram.accounts.second cannot sign in \(401/],
      "discord.accounts": [{ second: { token: "other" } }, /discord.accounts.second cannot sign in \(401/],
    }),
  );

  const match = { channel: "discord", accountId: "default", guildId: GUILD, peer: { kind: "channel", id: GENERAL } };
  const unbound = /main:discord:channel/;
  keys(
    "is heard, and by whom",
    withChannels(() => ({ bindings: [{ agentId: "coder", match }] }), false),
    async (w, mark, { telegram, discord }) => {
      const g = await gateway(w);
      await g.logs(/Connected to discord/);
      const events = await g.events();
      for (const text of [`${mark} aside`, `<@${BOT.id}> ${mark} last`]) discord.say(text);
      for (const text of [`${mark} aside`, `@muster_bot ${mark} last`]) telegram.say(text, { chat: GROUP });
      await expect.poll(() => events.filter(({ text }) => text?.includes(`${mark} last`))).toHaveLength(2);
      const keys = [...new Set(events.map(({ sessionKey }) => sessionKey))];
      const heard = await Promise.all(
        keys.map(async (key) => JSON.stringify(await g.get(`/v1/sessions/${key}/messages`))),
      );
      await g.kill("SIGTERM");
      return keys.map((key, index) => `${key} ${heard[index].includes(`${mark} aside`) ? "all" : "mentions"}`);
    },
    under("bindings[].match", {
      channel: ["telegram", unbound],
      accountId: ["second", unbound],
      guildId: [MEMBER, unbound],
      "peer.kind": ["direct", unbound],
      "peer.id": [MEMBER, unbound],
    }),
    {
      "bindings[].agentId": ["writer", /writer:discord/],
      [`channels.discord.guilds.${GUILD}.requireMention`]: [true, /discord\S+ mentions/],
      [`channels.telegram.groups.${GROUP.id}.requireMention`]: [true, /telegram\S+ mentions/],
    },
  );
  keys(
    "counts as undelivered",
    withChannels(({ telegram }) => {
      let calls = 0;
      telegram.interfere = () => (++calls === 1 || calls > 2 ? "down" : undefined);
      return {};
    }, false),
    (w, session) => talk(w, session, "hi", "--deliver", "--reply-channel", "telegram", "--reply-to", "42"),
    { "agents.defaults.subagents.announceTimeoutMs": [0, /not gone out yet/] },
  );
});

const BOT_KEYS = [
  ..."appId accounts dmPolicy groupPolicy groupAllowFrom requireMention groups"
    .split(" ")
    .map((key) => `feishu.${key}`),
  ...["discord", "telegram", "feishu"].flatMap((name) => [`${name}.defaultAccount`, `${name}.mediaMaxMb`]),
];

/** These need a real sandbox, another program or another wire protocol, and are shown where those are tested. */
const ELSEWHERE = {
  "agents.defaults.sandbox.network.allow": "sandbox.test.js",
  "agents.list[].sandbox.network.allow": "sandbox.test.js",
  "agents.defaults.sandbox.allowRead": "sandbox.test.js",
  "agents.list[].sandbox.allowRead": "sandbox.test.js",
  "agents.defaults.sandbox.allowGit": "sandbox.test.js",
  "agents.list[].sandbox.allowGit": "sandbox.test.js",
  "models.providers.*.models[].cost.cacheWrite": "wire.test.js",
  "models.outageMinutes": "provider-outages.test.js",
  "agents.defaults.contextTokens": "default-limits.test.js",
  ...Object.fromEntries(BOT_KEYS.map((key) => [`channels.${key}`, "unit/channels.test.js"])),
  "agents.defaults.subagents.escalateTo": "escalation.test.js",
  "agents.list[].escalateTo": "escalation.test.js",
  store: "cluster.test.js",
  "mcp.servers": "mcp-client.test.js",
  "agents.defaults.runtime": "outside.test.js",
  "agents.list[].runtime": "outside.test.js",
};

test("no key is left out", () => {
  function leavesOf(schema, key) {
    if (covered.has(key) || key in ELSEWHERE) return [];
    const { properties, items, additionalProperties } = schema;
    if (properties)
      return Object.entries(properties).flatMap(([name, inner]) => leavesOf(inner, key ? `${key}.${name}` : name));
    if (items?.properties) return leavesOf(items, `${key}[]`);
    return additionalProperties?.properties ? leavesOf(additionalProperties, `${key}.*`) : [key];
  }
  expect(leavesOf(z.toJSONSchema(settingsSchema, { unrepresentable: "any" }), "")).toEqual([]);
});
