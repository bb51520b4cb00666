import fs from "node:fs";
import { parseEnv } from "node:util";
import JSON5 from "json5";
import { expect, test } from "vitest";
import { KEY, snapshot, statuses, task, world } from "../support/world.js";

const CONFIG = ".muster/muster.json";
const SOURCE = ".openclaw/openclaw.json";
const BOT_TOKEN = "123456:a-bot-token-0123456789";

async function withOpenClaw(openclaw, files = {}) {
  const w = await world();
  fs.rmSync(w.at(".muster"), { recursive: true });
  w.write(SOURCE, typeof openclaw === "function" ? openclaw(w) : openclaw);
  for (const [name, content] of Object.entries(files)) w.write(`.openclaw/${name}`, content);
  return w;
}

const importing = async (w, ...args) =>
  (await w.muster("import", ...args, "--json").exits(0))
    .map(({ status, subject, text }) => `${status} ${subject}: ${text}`)
    .join("\n");
const team = async (w) =>
  Object.fromEntries((await w.muster("agents", "--json").exits(0)).map((agent) => [agent.id, agent]));

test("a whole set-up comes over and works, with nothing switched on and OpenClaw's files untouched", async () => {
  const job = {
    agentId: "ops",
    schedule: { kind: "cron", expr: "0 9 * * *", tz: "Asia/Shanghai" },
    payload: { message: "do triage" },
  };
  const w = await withOpenClaw(
    ({ model }) => ({
      gateway: { port: 18789, auth: { token: "openclaws-own-token-0123" } },
      models: {
        providers: {
          mine: { baseUrl: `${model.url}/v1`, apiKey: KEY, api: "openai", models: [{ id: "m", name: "M" }] },
        },
      },
      agents: {
        defaults: { model: "mine/m", sandbox: { mode: "off" }, subagents: { maxSpawnDepth: 9 } },
        list: [
          { id: "main" },
          {
            id: "ops",
            workspace: "/Users/someone/.openclaw/ops",
            agentDir: "~/.openclaw/agents/ops/agent",
            skills: ["deploy", "weather"],
          },
        ],
      },
      channels: {
        telegram: { botToken: BOT_TOKEN },
        discord: { token: "${MY_DISCORD}", dm: { allowFrom: ["42"] } },
        slack: { botToken: "xoxb-0123456789" },
      },
      bindings: [
        { agentId: "ops", match: { channel: "telegram" } },
        { agentId: "main", match: { channel: "discord", roles: ["1"] } },
      ],
    }),
    {
      "configs/team-dispatch.json": {
        language: "en",
        team: { dailySummary: { timezone: "" }, agents: { writer: { model: "openai-codex/gpt-5.4" } } },
      },
      "workspace/SOUL.md": "Be brief.",
      "workspace/memory/笔记.md": "a note",
      "workspace/node_modules/x/index.js": "",
      "workspace/tasks/active/half.json": {
        project: "half",
        tasks: [task("a", [], { status: "done", result: "old" }), task("b", ["a"])],
      },
      "workspace-coder/AGENTS.md": "My own coder.",
      "ops/AGENTS.md": "Keep it running.",
      "skills/deploy/SKILL.md": "---\ndescription: ships it\n---",
      "agents/ops/agent/auth-profiles.json": {},
      "cron/jobs.json": {
        jobs: [
          { ...job, name: "triage", enabled: true, delivery: { mode: "announce", channel: "telegram", to: 42 } },
          { ...job, name: "Team Dispatch watcher" },
          { ...job, name: "past", schedule: { kind: "at", atMs: 1000 } },
        ],
      },
    },
  );
  w.env.MY_DISCORD = "a-discord-token-0123456789";
  fs.symlinkSync(w.at("dir"), w.at(".openclaw/workspace/link"));
  const before = snapshot(w.root);
  const planned = await importing(w, "--dry-run");
  expect(snapshot(w.root)).toEqual(before);
  expect(await importing(w)).toBe(planned);
  expect(snapshot(w.root)).toMatchObject(before);
  expect(Object.keys(snapshot(w.at(".openclaw"))).length).toBe(
    Object.keys(before).filter((name) => name.startsWith(".openclaw/")).length,
  );

  for (const line of [
    /left-out gateway: Muster has its own/,
    /left-out .*no such settings.*channels.slack/,
    /left-out .*maxSpawnDepth: must be at most 5/,
    /left-out bindings: those of main/,
    /left-out weather: this skill of ops/,
    /left-out .*not copied: link, node_modules/,
    /left-out .*auth-profiles.json/,
    /left-out cron Team Dispatch watcher/,
    /left-out cron past: .*has passed/,
    /off channels.telegram/,
    /warning openai-codex\/gpt-5.4: .*subscription.*OPENAI_API_KEY.*--baseline-models/,
  ])
    expect(planned).toMatch(line);
  const text = w.read(CONFIG);
  for (const gone of [KEY, BOT_TOKEN, w.env.MY_DISCORD, "xoxb", "18789", "openclaws-own", ".openclaw"])
    expect(text + planned.replaceAll(".openclaw", "")).not.toContain(gone);
  expect(JSON5.parse(text)).toMatchObject({
    channels: { telegram: { enabled: false }, discord: { enabled: false, token: "${MY_DISCORD}", allowFrom: ["42"] } },
    team: { dailySummary: { enabled: false } },
    bindings: [{ agentId: "ops" }],
  });
  expect(w.read(".muster/.env")).toBe(`MINE_API_KEY=${KEY}\nTELEGRAM_BOT_TOKEN=${BOT_TOKEN}\n`);
  expect(w.read(".muster/workspace/memory/笔记.md")).toBe("a note");

  const talk = w.say("hi", "--agent", "ops");
  await talk.exits(0);
  expect(talk.stderr).toBe("");
  expect(w.model.requests[0]).toMatchObject({
    system: expect.stringMatching(/Keep it running[\s\S]*ships it/),
    headers: { authorization: `Bearer ${KEY}` },
  });
  expect(statuses(await w.muster("resume", "half", "--json").exits(0))).toEqual({ a: "done", b: "done" });
  expect(w.model.of("a")).toEqual([]);
  expect(w.model.last("b").system).toContain("My own coder.");
  expect(await w.muster("cron", "list", "--json").exits(0)).toMatchObject([
    {
      name: "triage",
      enabled: false,
      schedule: { tz: "Asia/Shanghai" },
      announceTo: { to: "42" },
      work: { agentId: "ops" },
    },
  ]);

  const [config, variables] = [w.read(CONFIG), w.read(".muster/.env")];
  await importing(w);
  expect([w.read(CONFIG), w.read(".muster/.env")]).toEqual([config, variables]);
  expect(w.has(".muster/workspace/tasks/active/half.json")).toBe(false);
});

test("the other forms that public configs have are read, with no keys, from a file as an editor saves it", async () => {
  const w = await withOpenClaw(
    `\ufeff{ // mine\r
      agents: { $include: "./agents.json5" },\r
      models: { providers: { "\${PROVIDER}": { baseUrl: "\${BASE}", apiKey: { source: "env", id: "SOME_KEY" } } } },\r
    }`,
    {
      "agents.json5": `{ entries: {
        Lead: { model: "claude-opus-4-6", subagents: { allowAgents: "*" }, workspace: "~/.openclaw/shared" },
        助手: { model: "\${MODEL}", workspace: "~/.openclaw/shared" },
        far: { workspace: "\${PROJECTS}/far" },
      } }`,
      "shared/AGENTS.md": "ours",
    },
  );
  const report = await importing(w);
  expect(report).toMatch(/claude-opus-4-6: .*ANTHROPIC_API_KEY/);
  expect(report).toMatch(/MODEL is not set/);
  for (const kept of ["${PROVIDER}", "${BASE}", "SOME_KEY", "${MODEL}", "${PROJECTS}/far"])
    expect(w.read(CONFIG)).toContain(kept);
  const agents = await team(w);
  expect(agents.lead).toMatchObject({ default: true, workspace: w.at(".muster/agents/lead/workspace") });
  expect(agents.助手.workspace).toBe(agents.lead.workspace);
});

test("what a home has already stays, while a file that only setup has written gives way", async () => {
  const w = await withOpenClaw(
    {
      agents: {
        defaults: { model: "openai/other", maxSteps: 7 },
        list: [{ id: "coder", name: "Theirs" }, { id: "ops" }, { id: "main" }],
      },
      channels: { telegram: { botToken: BOT_TOKEN, allowFrom: [666] } },
    },
    { "workspace-coder/AGENTS.md": "their brief", "workspace-coder/SOUL.md": "their soul" },
  );
  w.configure({ agents: { list: [{ id: "coder", name: "Mine" }] }, channels: { telegram: { botToken: "${T}" } } });
  w.write(CONFIG, `// my note\n${w.read(CONFIG)}`);
  w.write(".muster/agents/coder/workspace/SOUL.md", "my soul");
  await w.muster("setup").exits(0);

  const report = await importing(w);
  expect(report).toMatch(/kept .*agents: coder, agents.defaults.model, channels.telegram/);
  expect(report).toMatch(/kept .*SOUL.md/);
  expect(await team(w)).toMatchObject({ coder: { name: "Mine", model: "test/first" }, ops: {} });
  expect(JSON5.parse(w.read(CONFIG)).channels).toEqual({ telegram: { botToken: "${T}" } });
  expect(w.read(CONFIG)).toMatch(/^\/\/ my note[\s\S]*maxSteps/);
  expect(["AGENTS", "SOUL"].map((name) => w.read(`.muster/agents/coder/workspace/${name}.md`))).toEqual([
    "their brief",
    "my soul",
  ]);
  expect(w.has(".muster/.env")).toBe(false);
});

test("a source that cannot be read is refused before anything is written", async () => {
  const w = await withOpenClaw({}, { "workspace/SOUL.md": "x", "configs/team-dispatch.json": "{" });
  expect((await w.muster("import").exits(2)).stderr).toMatch(/team-dispatch.json is not valid JSON/);
  fs.rmSync(w.at(".openclaw/configs"), { recursive: true });
  expect((await w.muster("import", "dir").exits(2)).stderr).toMatch(/has neither openclaw.json/);
  w.write(SOURCE, "[]");
  expect((await w.muster("import").exits(2)).stderr).toMatch(/must be an object/);
  expect(w.has(".muster")).toBe(false);
});

test("no restriction is loosened, and nothing is passed over, without a word", async () => {
  const payload = { kind: "agentTurn", message: "x", model: "openai/small", toolsAllow: ["read"] };
  const w = await withOpenClaw(
    {
      tools: { profile: "minimal" },
      models: { providers: { mine: { baseUrl: "http://me:a-password-1@127.0.0.1:1/v1", apiKey: "it's`odd#1" } } },
      channels: {
        discord: { allowFrom: ["111"], accounts: { second: { token: "${T}" } } },
        telegram: { groups: { "-100": {} } },
      },
    },
    {
      "configs/team-dispatch.json": { team: { agents: { coder: { toolsProfile: "full" } } } },
      "cron/jobs.json": { jobs: [{ name: "j", schedule: { everyMs: 60_000 }, payload }] },
      "skills/unnamed/SKILL.md": "",
      "skills/muster/SKILL.md": "",
      "exec-approvals.json": {},
      "workspace/.env": "A=b",
    },
  );
  const report = await importing(w);
  for (const line of [
    /cron j: .*lost toolsAllow,/,
    /left-out .*toolsProfile/,
    /no use for.*exec-approvals.json, skills\/muster/,
    /not copied: .env/,
    /telegram.groups: a mention/,
  ])
    expect(report).toMatch(line);
  expect(w.has(".muster/skills/unnamed/SKILL.md"), "a skill that no list names").toBe(true);
  expect((await team(w)).coder.profile).toBe("minimal");
  const { channels } = JSON5.parse(w.read(CONFIG));
  expect([channels.discord.accounts.second, channels.telegram.groups["*"]]).toEqual([
    { token: "${T}" },
    { requireMention: true },
  ]);
  expect(w.read(CONFIG)).not.toContain("a-password");
  expect(parseEnv(w.read(".muster/.env")).MINE_API_KEY).toBe("it's`odd#1");
  expect(await importing(w)).toMatch(/left-out cron j: There is a job j already/);
  w.write(".openclaw/cron/jobs.json", "{");
  expect(await importing(w)).toMatch(/left-out .*jobs.json is not valid/);

  w.write(CONFIG, '{ _a: "\\x41" }');
  expect((await w.muster("import").exits(2)).stderr).toMatch(/muster.json cannot be changed with its comments kept/);
  fs.rmSync(w.at(CONFIG));
  fs.symlinkSync(w.at(SOURCE), w.at(CONFIG));
  expect((await w.muster("import").exits(2)).stderr).toMatch(/links to something there/);
});

test("MCP servers come over, but not Muster's own, a secret in the open, or more tools than OpenClaw offered", async () => {
  const servers = {
    muster: { command: "muster", args: ["mcp"] },
    git: { command: "git-mcp", args: ["--token", KEY], env: { GITHUB_TOKEN: KEY } },
    docs: { url: "https://docs.example.com/mcp", toolFilter: { exclude: ["delete"] } },
  };
  const runtime = { type: "acp", acp: { agent: "codex" } };
  const w = await withOpenClaw({ mcp: { servers }, agents: { entries: { coder: { runtime } } } });
  expect(await importing(w)).toMatch(/off mcp.servers.docs: .*tools.deny[\s\S]*runtime: give the command/);
  expect(JSON5.parse(w.read(CONFIG)).mcp.servers).toEqual({
    git: {
      command: "git-mcp",
      args: ["--token", "${MCP_GIT_ARGS}"],
      env: { GITHUB_TOKEN: expect.stringMatching(/^\$\{\w+\}$/) },
    },
    docs: { url: servers.docs.url, enabled: false },
  });
});

test("Feishu comes over switched off, with its secret in a variable, its groups closed, and its bindings", async () => {
  const match = { channel: "feishu", peer: { kind: "group", id: "oc_Team" } };
  const app = { appId: "cli_0123456789abcdef", appSecret: "the-feishu-secret-0123456789" };
  const feishu = { domain: "lark", dmPolicy: "pairing", groups: { oc_Team: { requireMention: false } } };
  const w = await withOpenClaw({
    channels: { feishu: { ...feishu, streaming: true, accounts: { main: app } } },
    bindings: ["coder", "writer"].map((agentId) => ({ agentId, match })),
  });
  const said = await importing(w);
  expect(said).toMatch(/left-out .*channels.feishu.streaming/);
  expect(said).toMatch(/warning bindings: The bindings of writer have no effect: coder has an earlier one/);
  expect(said).toMatch(/warning channels.feishu.allowFrom: .*pairing/);
  const { channels, bindings } = JSON5.parse(w.read(CONFIG));
  const accounts = { main: { ...app, appSecret: "${FEISHU_MAIN_APP_SECRET}" } };
  expect(channels).toEqual({ feishu: { ...feishu, accounts, enabled: false, groupPolicy: "allowlist" } });
  expect(bindings).toHaveLength(2);
  expect(parseEnv(w.read(".muster/.env"))).toEqual({ FEISHU_MAIN_APP_SECRET: app.appSecret });
});
