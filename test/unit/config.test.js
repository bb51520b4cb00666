import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { workspaceFile } from "../../src/config/workspace.ts";
import { messagesIn } from "../../src/i18n/messages.ts";
import { modelsFor } from "../../src/models/choice.ts";
import { endpointOf } from "../../src/models/endpoint.ts";
import { folder } from "../support/world.js";

function load(settings, env = {}, others = {}) {
  const files = folder();
  files.write(".muster/muster.json", settings);
  for (const [name, content] of Object.entries(others)) files.write(`.muster/${name}`, content);
  return loadConfig({ HOME: files.root, ...env });
}
const warningsOf = (config) => config.warnings.map((warning) => warning(messagesIn()));
const endpoint = async (name, ...given) => {
  const config = await load(...given);
  return endpointOf(config, config.main, name);
};

test("with no config there is a team of eight, each with a brief of its own", async () => {
  const config = await loadConfig({ HOME: folder().root });
  const team = [...config.members.values()];
  expect(team.map(({ id }) => id)).toEqual([
    "main",
    "coder",
    "product",
    "tester",
    "research",
    "trader",
    "writer",
    "shield",
  ]);
  expect(new Set(team.map((agent) => workspaceFile(config, agent, "AGENTS.md"))).size).toBe(8);
  expect(config.main.subagents.allowAgents).toEqual(["*"]);
  expect(config.members.get("coder").subagents.allowAgents).toEqual(["coder"]);
});

test("entries are laid over the built-in agents, in OpenClaw's and Team Dispatch's words", async () => {
  const { members, home } = await load({
    language: "zh-CN",
    agents: {
      list: [{ id: "Coder", workspace: "~/code" }],
      entries: { 运维: { identity: { name: "小运" }, subagents: { allowAgents: "*" } } },
    },
    team: {
      agents: { writer: { displayNameCN: "笔杆", displayNameEN: "Pen", toolsProfile: "minimal", model: "a/b" } },
    },
  });
  expect(members.get("coder")).toMatchObject({
    name: "闪电",
    workspace: `${home.user}/code`,
    tools: { profile: "coding" },
  });
  expect(members.get("运维")).toMatchObject({ name: "小运", subagents: { allowAgents: ["*"] } });
  expect(members.get("writer")).toMatchObject({
    name: "笔杆",
    tools: { profile: "minimal" },
    model: { primary: "a/b" },
  });
});

test.each([
  [
    { agents: { defaults: { subagents: { maxSpawnDepth: 9 } } } },
    "agents.defaults.subagents.maxSpawnDepth: must be at most 5",
  ],
  [{ agents: { list: [{ id: "../x" }] } }, "agents.list[0].id"],
  [{ agents: { list: [{ id: "a" }, { id: "A" }] } }, "defined twice"],
  [{ models: { providers: { x: { api: "soap" } } } }, "models.providers.x.api"],
  [{ language: "${LANGUAGE_OF_MINE}" }, "LANGUAGE_OF_MINE is not set"],
  [{ mcp: { servers: { x: { args: ["a"] } } } }, "mcp.servers.x: give either command or url"],
  [{ agents: { defaults: { runtime: { type: "acp" } } } }, "runtime: give the command"],
  [{ $include: "muster.json" }, "includes itself"],
  [{ $include: "gone.json" }, "gone.json does not exist"],
  ["{ language: zh }", "not valid JSON"],
])("%j is refused: %s", async (settings, cause) => {
  await expect(load(settings)).rejects.toThrow(cause);
});

test("an unknown key is one warning with the nearest known key, and comments are none", async () => {
  const config = await load({ _why: 1, languageNote: "x", agents: { defaults: { maxStep: 3 } } });
  expect(warningsOf(config)).toEqual([expect.stringMatching(/agents\.defaults\.maxStep .*maxSteps/)]);
});

test("variables, .env and $include are filled in, however the files were saved", async () => {
  const config = await load(
    '\ufeff// mine\r\n{ Agents: { $include: ["a.json5", "b.yaml"], defaults: { maxSteps: "${STEPS}" } }, paths: { projectsRoot: "${NEVER_USED}" } }',
    { WHO: "ops" },
    {
      ".env": '\ufeffSTEPS="7"\r\n# note\r\nexport WHO=loses\r\n',
      "a.json5": "{ defaults: { maxSteps: 1, model: 'a/b' } }",
      "b.yaml": 'entries: { "${WHO}": {} }',
    },
  );
  expect(config.agents.defaults).toMatchObject({ maxSteps: 7, model: { primary: "a/b" } });
  expect([config.members.has("ops"), warningsOf(config)]).toEqual([true, []]);
});

test.each([
  ["openai/gpt-5.4", "OPENAI_API_KEY", "api.openai.com", "openai"],
  ["openai-codex/gpt-5.4", "OPENAI_API_KEY", "api.openai.com", "openai"],
  ["claude-sonnet-4-6", "ANTHROPIC_API_KEY", "api.anthropic.com", "anthropic"],
  ["google/x", "GEMINI_API_KEY", "generativelanguage.googleapis.com", "google"],
  ["deepseek/x", "DEEPSEEK_API_KEY", "api.deepseek.com", "deepseek"],
  ["moonshot/x", "MOONSHOT_API_KEY", "api.moonshot.ai", "moonshot"],
  ["zai/x", "ZAI_API_KEY", "api.z.ai", "zai"],
  ["bailian/x", "DASHSCOPE_API_KEY", "dashscope.aliyuncs.com", "bailian"],
  ["openrouter/a/b:free", "OPENROUTER_API_KEY", "openrouter.ai", "openrouter"],
])("%s needs only %s", async (name, variable, host, dialect) => {
  expect(await endpoint(name, {}, { [variable]: "k" })).toMatchObject({
    apiKey: "k",
    dialect,
    baseUrl: expect.stringContaining(host),
  });
  await expect(endpoint(name, {})).rejects.toThrow(variable);
});

test("local servers need no key, and have no list price", async () => {
  expect((await endpoint("ollama/q:8b", {}, { OLLAMA_HOST: "0.0.0.0:9" })).baseUrl).toBe("http://127.0.0.1:9/v1");
  const local = await endpoint("openai/gpt-5.4", {}, { OPENAI_BASE_URL: "http://127.0.0.1:9/v1/" });
  expect([local.dialect, local.baseUrl, local.costUsd({ input: 1, output: 1, cacheRead: 0, cacheWrite: 0 })]).toEqual([
    "compatible",
    "http://127.0.0.1:9/v1",
    null,
  ]);
});

test("a header that cannot be sent is refused by its path", async () => {
  const providers = { x: { baseUrl: "http://127.0.0.1:9", headers: { "X-Title": "调度台" } } };
  await expect(endpoint("x/m", { models: { providers } })).rejects.toThrow("models.providers.x.headers.X-Title");
});

test("aliases, an agent's own key, and a key that names its variable", async () => {
  const settings = {
    agents: { defaults: { models: { "x/big": { alias: "Big" } } } },
    models: { providers: { x: { baseUrl: "http://127.0.0.1:9", apiKey: { source: "env", id: "X" } } } },
  };
  expect(await endpoint("big", settings, { X: "shared" })).toMatchObject({ name: "x/big", apiKey: "shared" });
  await expect(endpoint("big", settings)).rejects.toThrow("X is not set");
  const profiles = {
    "agents/main/agent/auth-profiles.json": {
      profiles: { "x:default": { type: "api_key", provider: "x", key: "own" } },
    },
  };
  expect((await endpoint("big", settings, {}, profiles)).apiKey).toBe("own");
});

test("the first model that is set wins, and brings its own fallbacks or the default ones", async () => {
  const config = await load({
    agents: {
      defaults: { model: { primary: "p/default", fallbacks: ["p/spare"] }, subagents: { model: "p/cheap" } },
      list: [{ id: "coder", model: { primary: "p/codes", fallbacks: [] } }],
    },
  });
  const chosen = (id, more) => modelsFor(config, { agent: config.members.get(id), requester: config.main, ...more });
  expect(chosen("coder", { named: "p/asked" })).toEqual(["p/asked", "p/spare"]);
  expect(chosen("coder")).toEqual(["p/codes"]);
  expect(chosen("writer")).toEqual(["p/cheap", "p/spare"]);
  expect(chosen("main", { requester: undefined })).toEqual(["p/default", "p/spare"]);
});

test("with none configured, MUSTER_MODEL comes before the first provider that has a key", async () => {
  const first = async (env) => load({}, env).then((config) => modelsFor(config, { agent: config.main })[0]);
  expect(await first({ MUSTER_MODEL: "ollama/q", OPENAI_API_KEY: "k" })).toBe("ollama/q");
  expect(await first({ ZAI_API_KEY: "k", DEEPSEEK_API_KEY: "k" })).toMatch(/^deepseek\//);
  expect(await first({})).toBeUndefined();
});
