// Search with a model's own key. Every request is led to a stand-in on loopback.
import { expect, test } from "vitest";
import { localizeAll, messagesIn } from "../../src/i18n/messages.ts";
import { createFetch } from "../../src/models/http.ts";
import { lacksSearch, teamMaySearch } from "../../src/projects/plan/search.ts";
import { toolsFor } from "../../src/sessions/setup/agent-setup.ts";
import { checkSearch } from "../../src/setup/search-check.ts";
import { searchBackend } from "../../src/tools/web/search/backend.ts";
import { findingsText, mergeHits } from "../../src/tools/web/search/findings.ts";
import { searchProvider } from "../../src/tools/web/search/provider-search.ts";
import { webTools } from "../../src/tools/web/tools.ts";
import { configWith } from "../support/provider.js";
import { PAGE, REDIRECT, SUMMARY, searchProviders } from "../support/search-providers.js";
import { KEY } from "../support/world.js";

const KEYS = Object.fromEntries(
  ["OPENAI", "ANTHROPIC", "GEMINI", "OPENROUTER", "DASHSCOPE", "ZAI", "MOONSHOT", "DEEPSEEK"].map((name) => [
    `${name}_API_KEY`,
    KEY,
  ]),
);
const at = (id, baseUrl, more) => ({ models: { providers: { [id]: { baseUrl, ...more } } } });
const searching = (search) => ({ tools: { web: { search } } });

async function searchWith(name, { settings = {}, reply, env = KEYS, query = "渡轮 times" } = {}) {
  const [config, server] = [await configWith(settings, env), await searchProviders(reply)];
  const backend = searchBackend(config, config.main, [name]);
  const [settled, recorded] = [[], []];
  const settle = async (usage, isGuess) => void settled.push({ ...usage, isGuess });
  const billing = {
    meter: { reserve: async ({ outputLimit }) => ({ outputLimit, settle }) },
    recordUsage: async (_, usage) => void recorded.push(usage),
  };
  const transport = {
    fetch: server.through(createFetch({})),
    signal: new AbortController().signal,
    mask: (text) => config.secrets.mask(text),
  };
  const {
    hits = [],
    summary,
    message,
  } = await searchProvider(backend, query, transport, billing).catch((error) => error);
  const merged = mergeHits(hits);
  const text = message ?? findingsText({ hits: merged, summary });
  return { hits: merged, text, settled, recorded, requests: server.requests, endpoint: backend.endpoint };
}

const CHINESE_ZAI = at("zai", "https://open.bigmodel.cn/api/paas/v4");
const SINGAPORE = at("bailian", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1");
const [WHOLE, TITLED, BARE] = [
  [PAGE.title, PAGE.words],
  [PAGE.title, ""],
  ["", ""],
];

test.each([
  ["openai/gpt-6.1-sol", "api.openai.com", TITLED, [8000, 200], 0.01],
  ["openai/gpt-5", "api.openai.com", TITLED, [8000, 200], 0.01],
  ["openai/gpt-4.1", "api.openai.com", TITLED, [8000, 200], 0.01],
  ["openai/gpt-4.1-nano", "api.openai.com", TITLED, [8000, 200], 0.01],
  ["anthropic/claude-sonnet-5-5", "api.anthropic.com", WHOLE, [8000, 200], 0.01],
  [
    "anthropic/claude-sonnet-5-5",
    "api.anthropic.com",
    WHOLE,
    [8000, 200],
    0.01,
    at("anthropic", "https://api.anthropic.com"),
  ],
  ["google/gemini-3.8-flash", "generativelanguage.googleapis.com", BARE, [60, 200], 0.028],
  ["google/gemini-2.5-flash", "generativelanguage.googleapis.com", BARE, [60, 200], 0.035],
  ["google/gemma-3-27b-it", "generativelanguage.googleapis.com", BARE, [60, 200], 0.028],
  ["bailian/qwen3.7-plus", "dashscope.aliyuncs.com", BARE, [8000, 200], 0.000574],
  ["bailian/qwen-max", "dashscope-intl.aliyuncs.com", BARE, [8000, 200], 0.01, SINGAPORE],
  ["zai/glm-5.3", "api.z.ai", WHOLE, [0, 0], 0.01],
  ["zai/glm-5.3", "open.bigmodel.cn", WHOLE, [0, 0], 0.0043, CHINESE_ZAI],
  ["moonshot/kimi-k2.7-code", "api.moonshot.ai", WHOLE, [0, 0], 0.002],
])(
  "%s searches at %s, and is charged its tokens and the fee",
  async (name, host, [title, snippet], [input, output], fee, settings) => {
    const { hits, requests, recorded, settled, endpoint } = await searchWith(name, { settings });
    expect(hits).toEqual([{ url: PAGE.url, title, snippet }]);
    expect([requests[0].headers["x-asked-host"], requests[0].body]).toEqual([
      host,
      expect.stringContaining("渡轮 times"),
    ]);
    const costUsd = expect.closeTo(endpoint.costUsd({ input, output, cacheRead: 0, cacheWrite: 0 }) + fee, 9);
    expect(recorded).toEqual([{ inputTokens: input, outputTokens: output, costUsd }]);
    expect(settled).toEqual([{ ...recorded[0], isGuess: false }]);
  },
);

test("OpenRouter gives excerpts, and is charged what it reports", async () => {
  const { text, recorded } = await searchWith("openrouter/anthropic/claude-sonnet-5.5");
  expect(text).toBe(`${PAGE.title}\n${PAGE.url}\n${PAGE.words}`);
  expect(recorded).toEqual([{ inputTokens: 8000, outputTokens: 200, costUsd: 0.5 }]);
});

test("Google's redirects are resolved without the key, in the summary too", async () => {
  const { text, requests } = await searchWith("google/gemini-3.8-flash");
  expect(text).toMatch(new RegExp(`^${PAGE.url}\n\n.*a model's summary.*\n\n${SUMMARY} ${PAGE.url}$`));
  expect(requests[1].rawHeaders.join()).not.toContain(KEY);
});

test("a redirect that does not resolve is kept, and no other address is asked", async () => {
  const reply = (answer) => {
    answer.candidates[0].groundingMetadata.groundingChunks = [`${REDIRECT}gone`, PAGE.url].map((uri) => ({
      web: { uri },
    }));
    return answer;
  };
  const { hits, requests } = await searchWith("google/gemini-3.8-flash", { reply });
  expect([hits.map(({ url }) => url), requests.length]).toEqual([[`${REDIRECT}gone`, PAGE.url], 2]);
});

test("a refusal is free, and shows no key", async () => {
  const { text, settled, recorded } = await searchWith("openai/gpt-5", {
    env: { OPENAI_API_KEY: "sk-wrong-0123456789" },
  });
  expect(text).toMatch(/^openai refused the search \(status 401\): Incorrect API key: Bearer \[secret/);
  expect([settled[0].costUsd, recorded]).toEqual([0, []]);
});

test("a redirect is not followed with the key", async () => {
  const reply = (_, response) => void response.writeHead(307, { location: "/v1/responses" }).end();
  const { text, requests } = await searchWith("openai/gpt-5", { reply });
  expect([text, requests.length]).toEqual([expect.stringContaining("status 307"), 1]);
});

test.each([
  ["breaks off", (_, response) => void response.destroy(), /did not answer/],
  ["is a web page", (_, response) => void response.end("<html>Sign in</html>"), /not a search result/],
])("an answer that %s is charged by a guess", async (_, reply, cause) => {
  const { text, settled } = await searchWith("openai/gpt-5", { reply });
  expect([text, settled]).toMatchObject([expect.stringMatching(cause), [{ costUsd: 0.01, isGuess: true }]]);
});

test.each([
  ["openai/gpt-5", (answer) => ({ ...answer, output: answer.output.slice(2) }), /without searching/],
  ["google/gemini-3.8-flash", (answer) => ({ ...answer, candidates: [{}] }), /without searching/],
  [
    "anthropic/claude-sonnet-5-5",
    ({ usage }) => ({
      content: [{ type: "web_search_tool_result", content: { error_code: "too_many_requests" } }, { text: SUMMARY }],
      usage: { ...usage, server_tool_use: { web_search_requests: 0 } },
    }),
    /too_many_requests/,
  ],
])("when %s makes no search, its answer is withheld and only its tokens are charged", async (name, reply, cause) => {
  const { text, recorded, endpoint } = await searchWith(name, { reply });
  const [{ inputTokens: input, outputTokens: output, costUsd }] = recorded;
  expect(text).toMatch(cause);
  expect(costUsd).toBe(endpoint.costUsd({ input, output, cacheRead: 0, cacheWrite: 0 }));
});

test("Moonshot charges nothing for no results", async () => {
  const { text, recorded } = await searchWith("moonshot/kimi-k3", { reply: () => ({ search_results: [] }) });
  expect([text, recorded[0].costUsd]).toEqual(["No results.", 0]);
});

test("a query that is too long for Z.ai in China is not sent", async () => {
  const { text, requests, recorded } = await searchWith("zai/glm-5.3", {
    settings: CHINESE_ZAI,
    query: "渡".repeat(71),
  });
  expect([text, requests, recorded]).toEqual(["Shorten the query to 70 characters.", [], []]);
});

const RELAY = "https://relay.invalid/v1";
test.each([
  ["DeepSeek, beside other keys", "deepseek/deepseek-v4-pro", {}, {}, undefined],
  ["a local model", "ollama/qwen3", {}, {}, undefined],
  ["a relay in a variable", "openai/gpt-5", {}, { OPENAI_BASE_URL: RELAY }, undefined],
  ["a relay in the config", "anthropic/claude-opus-5", at("anthropic", RELAY), {}, undefined],
  ["a coding plan", "zai/glm-5.3", at("zai", "https://api.z.ai/api/coding/paas/v4"), {}, undefined],
  ["a missing key", "openai/gpt-5", {}, { OPENAI_API_KEY: "" }, undefined],
  [
    "a provider under another id",
    "kimi/kimi-k3",
    at("kimi", "https://api.moonshot.cn/v1", { apiKey: KEY }),
    {},
    "moonshot",
  ],
  ["a fallback model", "deepseek/deepseek-v4-pro zai/glm-5.3", {}, {}, "zai"],
  ["a service's key", "openai/gpt-5", {}, { TAVILY_API_KEY: KEY }, "tavily"],
  ["a service that lacks its key", "openai/gpt-5", searching({ provider: "brave" }), {}, undefined],
  ["search turned off", "openai/gpt-5", searching({ enabled: false }), {}, undefined],
  ["a named model", "ollama/qwen3", searching({ model: "zai/glm-5.3" }), { TAVILY_API_KEY: KEY }, "zai"],
  ["a named relay", "", { ...at("anthropic", RELAY), ...searching({ model: "claude-opus-5" }) }, {}, "anthropic"],
  ["a named model with no search", "openai/gpt-5", searching({ model: "ollama/qwen3" }), {}, undefined],
])("the back end for %s", async (_, names, settings, env, wanted) => {
  const config = await configWith(settings, { ...KEYS, ...env });
  const backend = searchBackend(config, config.main, names.split(" "));
  expect(backend?.service?.name ?? backend?.provider).toBe(wanted);
});

test("the tool, the planner and the caveat go by the model that a run is on", async () => {
  const config = await configWith({}, { OPENAI_API_KEY: KEY });
  const under = (scope) => [
    toolsFor(config, webTools, { agentId: "research", depth: 1, settings: {}, scope }).length === 2,
    teamMaySearch(config, { id: "p", settings: scope }),
    !lacksSearch(config, { id: "p", settings: scope }, [{ agentId: "research" }]),
  ];
  expect(under({})).toEqual([true, true, true]);
  expect(under({ model: "ollama/qwen3" })).toEqual([false, false, false]);
});

test("doctor says who can search, and names a setting that cannot work", async () => {
  const said = async (settings, env, language) =>
    localizeAll(
      checkSearch(await configWith(settings, env)).map(({ text }) => text),
      messagesIn(language),
    ).join();
  const local = { agents: { entries: { coder: { model: "ollama/qwen3" } } } };
  expect(await said(local, { ZAI_API_KEY: KEY })).toBe("through zai/glm-5.3, but not for coder");
  expect(await said({}, { DEEPSEEK_API_KEY: KEY }, "zh")).toMatch(/无法联网搜索.*BRAVE_API_KEY/);
  await expect(said(searching({ model: "ollama/qwen3" }))).rejects.toThrow(/^tools.web.search.model is ollama/);
  await expect(said(searching({ provider: "tavily" }))).rejects.toThrow(/tavily, but has no key/);
});
