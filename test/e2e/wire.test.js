// Each provider's rules, against a scripted server on loopback that refuses what the provider refuses.
import { describe, expect, test } from "vitest";
import { textOf } from "../../src/models/conversation.ts";
import { call, write } from "../support/model.js";
import {
  after,
  anthropicEvents,
  delta,
  googleEvents,
  refusal,
  responsesEvents,
  served,
  strictProvider,
  TOOL,
  user,
} from "../support/provider.js";
import { complaintAbout } from "../support/rules.js";
import { sendEvents } from "../support/server.js";
import { KEY, world } from "../support/world.js";

const CLAUDE = "anthropic/claude-sonnet-5-5";
const GEMINI = "google/gemini-3.8-flash";
const GPT = "openai/gpt-6.1-sol";
const ROUTED = "openrouter/anthropic/claude-sonnet-5.5";
const MODELS = [
  ...[CLAUDE, GEMINI, GPT, ROUTED, "anthropic/claude-haiku-4-5", "deepseek/deepseek-v4-pro"],
  ...["moonshot/kimi-k2.7-code", "zai/glm-5.3", "bailian/qwen3.7-plus", "relay/m"],
];
const HALF = "\ud83c";

describe.each(MODELS)("%s", (name) => {
  const [provider, modelId] = name.split(/\/(.*)/);

  test("plans and runs a task through the command, and is billed for what it read from its cache", async () => {
    const tasks = [{ id: "a", agentId: "coder", description: "Write it", dependsOn: [] }];
    const usage = [1000, 50, 800];
    const server = await strictProvider((body) => {
      const sent = JSON.stringify(body);
      if (sent.includes("Submit the plan"))
        return { ...call("submit_plan", { project: "p", level: "S", tasks }), usage };
      return { reasoning: "Hm.", usage, ...(sent.includes("你好") ? { text: "Written." } : write("note.txt", "你好")) };
    });
    const models = [{ id: modelId, cost: { input: 2, output: 10, cacheRead: 1 } }];
    const api = provider === "openai" ? "openai-responses" : undefined;
    const w = await world(undefined, {
      models: {
        providers: { [provider]: { api, baseUrl: server.url, apiKey: KEY, headers: { "x-team": "a" }, models } },
      },
      agents: { defaults: { model: name } },
    });
    const project = await w.muster("run", "Write a note", "--dir", w.at("dir"), "--yes", "--json").exits(0);

    expect([project.tasks[0].result, w.read("dir/note.txt")]).toEqual(["Written.", "你好"]);
    expect(project.tasks[0].usage).toMatchObject({
      inputTokens: 2000,
      costUsd: expect.closeTo((2 * (400 + 800 + 500)) / 1e6, 9),
    });
    // A forced call is the one thing that is tried without knowing that it is taken.
    expect(server.complaints.filter((complaint) => !complaint.includes("tool_choice"))).toEqual([]);
    const { headers } = server.requests[0];
    expect(headers).toMatchObject({ "x-team": "a", "user-agent": expect.stringMatching(/^muster\/\d/) });
    expect(headers.authorization ?? headers["x-api-key"] ?? headers["x-goog-api-key"]).toContain(KEY);
  });

  test("reports the cached share of its input", async () => {
    const { ask } = await served(name, [{ text: "ok", usage: [1000, 50, 800] }]);
    expect((await ask()).usage).toMatchObject({ inputTokens: 1000, cachedTokens: 800, outputTokens: 50 });
  });

  test.each([undefined, "off", "minimal", "high"])(
    "takes its own answers back at the thinking level %s",
    async (thinking) => {
      const script = [
        { reasoning: "A.", ...write("a", "b") },
        { reasoning: "B.", text: "Yes." },
        { reasoning: "C." },
        "ok",
      ];
      const { ask, complaints } = await served(name, script);
      let messages = [user("Hi")];
      for (const _ of script) messages = after(messages, await ask({ messages }, { thinking }));
      expect([complaints, textOf(messages.at(-2))]).toEqual([[], "ok"]);
    },
  );

  test("is sent no blank text, lone surrogate or unpaired call, whatever was stored", async () => {
    const { ask, complaints } = await served(name);
    const answer = (model, ...parts) => ({ role: "assistant", model, parts });
    const made = (id, input) => ({ type: "call", id, name: "no such tool", input });
    const messages = [
      user(" "),
      answer("other/m", { type: "reasoning", text: "Hm." }, { type: "text", text: "\n" }),
      user(HALF),
      answer("other/m", made("a:1", '{"\\ud83c": ["\\udf75"]}'), made("a:2", '{"path": '), made("a:3", "")),
      { role: "tool", callId: "a:1", text: "", isError: true },
      { role: "tool", callId: "a:2", text: HALF, isError: false },
      answer(name, { type: "text", text: HALF, metadata: { compatible: {} } }),
      user(""),
    ];
    const tools = [{ ...TOOL, description: HALF, parameters: { ...TOOL.parameters, description: HALF } }];
    for (const system of ["", HALF]) expect(await ask({ system, messages, tools })).toMatchObject({ finish: "stop" });
    expect(complaints).toEqual([]);
  });

  test("gives no answer from a stream that is cut", async () => {
    const answer = { text: "Half", ...write("a", "b") };
    const events = { anthropic: anthropicEvents, google: googleEvents, openai: responsesEvents }[provider];
    const chunks = [
      delta({ content: "Half", tool_calls: [{ id: "c", function: { name: "write", arguments: "{}" } }] }),
    ];
    const sent = events ? events(answer, 1).slice(0, provider === "anthropic" ? -2 : -1) : chunks;
    const { ask } = await served(name, [
      { status: 200, body: sent.map((one) => `data: ${JSON.stringify(one)}\n\n`).join("") },
    ]);
    const fault = await ask();
    expect([fault.kind, fault.hadOutput]).toEqual(["transient", true]);
    expect(fault.usage.outputTokens, "an estimate of what has been written").toBeGreaterThan(0);
  });
});

test("the strict servers do refuse", () => {
  const hi = { role: "user", content: "Hi" };
  expect([
    complaintAbout("anthropic", { system: [{ type: "text", text: "" }], messages: [hi] }),
    complaintAbout("anthropic", { messages: [hi], thinking: { block_binding: {} } }),
    complaintAbout("chat", { messages: [{ role: "user", content: HALF }] }),
    complaintAbout("chat", { messages: [hi, { role: "tool", tool_call_id: "c", content: "x" }] }),
    complaintAbout("responses", { input: [{ type: "function_call", call_id: "c", arguments: "{}" }] }),
    complaintAbout("google", { contents: [{ parts: [] }] }),
  ]).toEqual(
    [/non-empty/, /type/, /surrogate/, /history/, /No tool output/, /empty/].map((words) =>
      expect.stringMatching(words),
    ),
  );
});

describe("caching", () => {
  async function secondBody(name) {
    const { ask, bodies } = await served(name, [write("a", "b"), "ok"]);
    await ask({ messages: after([user("Hi")], await ask()) });
    return bodies[1];
  }
  const markersIn = (body) => JSON.stringify(body).split('"cache_control":{"type":"ephemeral"}').length - 1;

  test.each([CLAUDE, "bailian/qwen3.7-plus", "openrouter/qwen/qwen3.7-plus", "relay/claude-sonnet-5-5"])(
    "%s has its system text, this request and the one before it marked",
    async (name) => {
      const body = await secondBody(name);
      expect([body.system ?? body.messages[0], body.messages.at(-3), body.messages.at(-1)].map(markersIn)).toEqual([
        1, 1, 1,
      ]);
    },
  );

  test("Claude through OpenRouter is cached by one field, and stays with one provider", async () => {
    expect(await secondBody(ROUTED)).toMatchObject({
      cache_control: { type: "ephemeral" },
      session_id: expect.any(String),
    });
  });

  test.each(["relay/m", "deepseek/deepseek-v4-pro", "openrouter/openai/gpt-6.1-sol"])(
    "%s gets no marker",
    async (name) => {
      expect(markersIn(await secondBody(name))).toBe(0);
    },
  );

  test.each([GPT, "relay/gpt-6.1-sol", "moonshot/kimi-k2.7-code"])(
    "%s gets one opaque key for each conversation",
    async (name) => {
      const { ask, bodies } = await served(name);
      for (const cacheKey of ["telegram:42", "telegram:42", "x".repeat(200)]) await ask({}, { cacheKey });
      const [first, second, third] = bodies.map((body) => body.prompt_cache_key);
      expect([first, second === first, third === first]).toEqual([expect.stringMatching(/^[\da-f]{32}$/), true, false]);
    },
  );

  test.each([CLAUDE, GPT])("what %s writes to its cache has its own price", async (name) => {
    const models = [{ id: name.split("/")[1], cost: { input: 2, output: 10, cacheRead: 1, cacheWrite: 4 } }];
    const { ask } = await served(name, [{ text: "ok", usage: [1000, 50, 800, 100] }], { models });
    expect((await ask()).usage.costUsd).toBeCloseTo((200 + 800 + 400 + 500) / 1e6, 9);
  });
});

const ADAPTIVE = { type: "adaptive", display: "summarized" };
const DROPPING = { ...ADAPTIVE, block_binding: { prefix_mismatch_behavior: "drop_block" } };

test.each([
  ["openai/gpt-5.4", "minimal", { effort: "low" }],
  ["openai/gpt-5.4", "off", { effort: "none" }],
  ["openai/gpt-4.1", "high", {}],
  [GPT, "off", { effort: "low" }],
  ["relay/gpt-5-mini", "off", { effort: "minimal" }],
  ["relay/gpt-5.1-codex", "off", { effort: "low" }],
  ["relay/m", "minimal", { effort: "low" }],
  ["anthropic/claude-haiku-4-5", "low", { thinking: { type: "enabled", budget_tokens: 2048 } }],
  ["anthropic/claude-sonnet-4-6", undefined, {}],
  ["anthropic/claude-sonnet-4-6", "minimal", { thinking: ADAPTIVE, effort: "low" }],
  ["anthropic/claude-sonnet-5", undefined, { thinking: ADAPTIVE }],
  [CLAUDE, undefined, { thinking: DROPPING }],
  ["anthropic/claude-haiku-5-5", undefined, { thinking: DROPPING }],
  ["anthropic/claude-haiku-5-5", "off", { thinking: { type: "disabled" } }],
  ["anthropic/claude-opus-5-5", "high", { thinking: DROPPING, effort: "high" }],
  ["anthropic/claude-opus-5-5", "off", { thinking: DROPPING, effort: "low" }],
  ["anthropic/claude-opus-9", "off", { thinking: DROPPING, effort: "low" }],
  ["google/gemini-3.5-flash", "off", { effort: "minimal" }],
  [GEMINI, "off", { effort: "low" }],
  ["deepseek/deepseek-v4-pro", "off", { thinking: { type: "disabled" } }],
  ["deepseek/deepseek-flash", "low", { thinking: { type: "enabled" }, effort: "low" }],
  ["moonshot/kimi-k2.6", "off", { thinking: { type: "disabled" } }],
  ["moonshot/kimi-k2.7-code", "off", {}],
  ["moonshot/kimi-k3", "medium", { effort: "high" }],
  ["zai/glm-5.2", "off", { thinking: { type: "disabled" } }],
  ["zai/glm-5.3", "off", { effort: "low" }],
  ["bailian/qwen3.7-plus", "low", { thinking: 2048 }],
  [ROUTED, "off", { effort: "low" }],
])("%s gets the level that is nearest to %s", async (name, level, wanted) => {
  const { ask, bodies } = await served(name);
  await ask({}, { thinking: level });
  const [{ thinking, thinking_budget, reasoning_effort, reasoning, output_config, generationConfig }] = bodies;
  const effort =
    reasoning_effort ?? (reasoning ?? output_config)?.effort ?? generationConfig?.thinkingConfig.thinkingLevel;
  expect({ thinking: thinking ?? thinking_budget, effort }).toEqual(wanted);
});

test.each([
  ["deepseek/deepseek-v4-pro", ["Hm.", "Hm.", " ", " "]],
  ["moonshot/kimi-k2.6", ["Hm.", "Hm.", " ", " "]],
  ["zai/glm-5.3", [undefined, undefined, undefined, undefined]],
])("%s gets the reasoning that it needs with each answer", async (name, wanted) => {
  const reasoning = { type: "reasoning", text: "Hm." };
  const text = { type: "text", text: "Yes." };
  const answers = [
    { model: name, parts: [reasoning, text] },
    { model: name, parts: [reasoning] },
    { model: "other/m", parts: [reasoning, text] },
    { model: "other/m", parts: [reasoning, { type: "call", id: "c", name: "read", input: "{}" }] },
  ];
  const { ask, bodies } = await served(name);
  await ask({ messages: answers.flatMap((answer) => [user("Hi"), { role: "assistant", ...answer }]) });
  const sent = bodies[0].messages.filter(({ role }) => role === "assistant");
  expect(sent.map(({ reasoning_content }) => reasoning_content)).toEqual(wanted);
});

describe("Anthropic", () => {
  test("gets back the thinking of an answer that had no calls", async () => {
    const { ask, bodies } = await served(CLAUDE, [{ reasoning: "", text: "Yes." }]);
    await ask({ messages: after([user("Hi")], await ask()) });
    expect(bodies[1].messages[1].content[0]).toEqual({ type: "thinking", thinking: "", signature: "sig1" });
  });

  test("is sent the conversation without its thinking when the signatures are another account's", async () => {
    const { ask, bodies, signatures } = await served(CLAUDE, [{ reasoning: "Hm.", ...write("a", "b") }, "ok"]);
    const messages = after([user("Hi")], await ask());
    signatures.length = 0;
    expect(textOf(await ask({ messages }))).toBe("ok");
    expect(bodies.at(-1).messages[1].content).toMatchObject([{ type: "tool_use" }]);
  });

  test("a refusal goes to the fallback, and is billed", async () => {
    const { ask, url, bodies } = await served(CLAUDE, [{ text: "I", finish: "refusal" }]);
    expect(await ask()).toMatchObject({
      kind: "rejected",
      hadOutput: true,
      usage: { inputTokens: 100, outputTokens: 10 },
    });
    const w = await world(undefined, {
      agents: { defaults: { model: { primary: CLAUDE, fallbacks: ["test/first"] } } },
    });
    Object.assign(w.env, { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY });
    expect([(await w.attempt()).result, bodies.length]).toEqual(["a is done", 2]);
  });

  test.each([
    ["overloaded_error", "Overloaded", "transient"],
    ["invalid_request_error", "Bad block", "rejected"],
  ])("an %s inside a stream is shown in its own words", async (type, message, kind) => {
    const { ask } = await served(CLAUDE, [{ events: [{ type: "error", error: { type, message } }] }]);
    expect(await ask()).toMatchObject({ kind, cause: message, hadOutput: false });
  });

  test("a ping shows progress while a thinking block is open", async () => {
    const [start, opened, ...rest] = anthropicEvents({ reasoning: "", text: "ok" }, 1);
    const replies = [[{ type: "ping" }], [{ type: "ping" }], rest];
    let response;
    const raw = (given) => {
      response = given;
      sendEvents(response, [start, opened]);
    };
    // Each event is sent only once the one before it has counted as progress.
    const onProgress = () => {
      for (const event of replies.shift() ?? []) response.write(`data: ${JSON.stringify(event)}\n\n`);
    };
    const { ask } = await served(CLAUDE, [{ raw }]);
    expect(textOf(await ask({}, { onProgress }))).toBe("ok");
  });

  test("an answer that fills the window is an overflow", async () => {
    const { ask } = await served(CLAUDE, [{ text: "Half", finish: "model_context_window_exceeded" }]);
    expect((await ask()).kind).toBe("overflow");
  });
});

describe("OpenAI", () => {
  test("keeps nothing, and gets its sealed reasoning back", async () => {
    const { ask, bodies } = await served(GPT, [{ reasoning: "", ...write("a", "b") }]);
    await ask({ messages: after([user("Hi")], await ask()) });
    expect(bodies[1]).toMatchObject({ store: false, reasoning: { summary: "auto" } });
    expect(bodies[1].input[2]).toMatchObject({ type: "reasoning", encrypted_content: "sig1" });
  });

  test("is no longer asked for summaries by an organization that may not have them", async () => {
    const unverified = refusal(400, "Your organization must be verified to generate reasoning summaries.");
    const { ask, bodies } = await served(GPT, (body) => (body.reasoning.summary ? unverified : "ok"));
    for (const _ of [1, 2]) await ask({}, { thinking: "high" });
    expect(bodies.map(({ reasoning }) => reasoning)).toEqual([
      { effort: "high", summary: "auto" },
      { effort: "high" },
      { effort: "high" },
    ]);
  });

  test("a response that fails is sorted by its error", async () => {
    const error = { code: "context_length_exceeded", message: "Your input exceeds the context window of this model." };
    const { ask } = await served(GPT, [{ events: [{ type: "response.failed", response: { error } }] }]);
    expect(await ask()).toMatchObject({ kind: "overflow", cause: error.message });
  });

  test("an incomplete response was cut off", async () => {
    const { ask } = await served(GPT, [{ text: "Half", finish: "max_output_tokens" }]);
    expect((await ask()).finish).toBe("length");
  });
});

describe("Gemini", () => {
  test("a malformed call is corrected, and billed", async () => {
    const server = await strictProvider([{ finish: "MALFORMED_FUNCTION_CALL" }, "ok"]);
    const w = await world(undefined, { agents: { defaults: { model: GEMINI } } });
    Object.assign(w.env, { GOOGLE_GEMINI_BASE_URL: server.url, GEMINI_API_KEY: KEY });
    expect(await w.attempt()).toMatchObject({ result: "ok", usage: { inputTokens: 200 } });
    expect(server.bodies[1].contents.at(-1).parts[0].text).toContain("Your tool call was malformed");
  });

  test("a prompt that is blocked is not sent again", async () => {
    const { ask } = await served(GEMINI, [{ events: [{ promptFeedback: { blockReason: "PROHIBITED_CONTENT" } }] }]);
    expect(await ask()).toMatchObject({ kind: "rejected", cause: expect.stringContaining("PROHIBITED_CONTENT") });
  });

  test("an error in the middle of a stream is shown", async () => {
    const error = { code: 503, message: "The model is overloaded." };
    const { ask } = await served(GEMINI, [{ events: [googleEvents({ text: "Half" })[0], { error }] }]);
    expect(await ask()).toMatchObject({ kind: "transient", cause: "503 The model is overloaded.", hadOutput: true });
  });

  test("a thinking budget leaves room for the answer", async () => {
    const { ask, bodies } = await served("google/gemini-2.5-pro", ["ok"], {
      models: [{ id: "gemini-2.5-pro", maxTokens: 8192 }],
    });
    await ask({}, { thinking: "high" });
    expect(bodies[0].generationConfig.thinkingConfig).toEqual({ includeThoughts: true, thinkingBudget: 4096 });
  });
});

describe("OpenRouter", () => {
  const tool_calls = [{ index: 0, id: "t1", function: { name: "write", arguments: '{"path":"a"}' } }];
  const reasoning_details = [{ type: "reasoning.encrypted", data: "sealed", id: "t1", format: "google-gemini-v1" }];

  test("gets back reasoning details, even those that came after the call", async () => {
    const events = [delta({ tool_calls }), delta({ reasoning_details }, "tool_calls")];
    const { ask, bodies, complaints } = await served("openrouter/google/gemini-3.8-flash", [{ events }, "ok"]);
    await ask({ messages: after([user("Hi")], JSON.parse(JSON.stringify(await ask()))) });
    expect([bodies[1].messages[2].reasoning_details, complaints]).toEqual([reasoning_details, []]);
  });

  test("a forced call that is refused with 404 is asked for without force, then and later", async () => {
    const none = refusal(404, "No endpoints found that support the provided 'tool_choice' value.");
    const { ask, bodies } = await served(ROUTED, (body) => (body.tool_choice ? none : write("a", "b")));
    for (const _ of [1, 2]) expect((await ask({ force: "call" })).finish).toBe("stop");
    expect(bodies.map((body) => body.tool_choice)).toEqual(["required", undefined, undefined]);
  });

  test("a call costs what it says that it has charged", async () => {
    const usage = {
      prompt_tokens: 9,
      completion_tokens: 2,
      cost: 0.25,
      is_byok: true,
      cost_details: { upstream_inference_cost: 1 },
    };
    const { ask } = await served(ROUTED, [{ events: [delta({ content: "ok" }, "stop"), { usage }] }]);
    expect((await ask()).usage.costUsd).toBe(1.25);
  });

  test("broken arguments are not taken for none", async () => {
    const { ask } = await served(ROUTED, [call("write", '{"path": a}')]);
    expect((await ask()).parts).toMatchObject([{ input: '{"path": a}' }]);
  });

  test("the finish reason of the provider behind it counts", async () => {
    const choices = [{ finish_reason: "error", native_finish_reason: "MALFORMED_FUNCTION_CALL" }];
    const { ask } = await served(ROUTED, [{ events: [{ choices }] }]);
    expect((await ask()).finish).toBe("malformed");
  });
});

test("Z.ai is asked to stream a call's arguments", async () => {
  const { ask, bodies } = await served("zai/glm-5.3");
  await ask();
  expect(bodies[0].tool_stream).toBe(true);
});

test.each(["moonshot/kimi-k2.6", "relay/m"])("usage that %s puts inside its choice is counted", async (name) => {
  const usage = { prompt_tokens: 90, completion_tokens: 2, cached_tokens: 64 };
  const { ask } = await served(name, [
    { events: [{ choices: [{ delta: { content: "ok" }, finish_reason: "stop", usage }] }] },
  ]);
  expect((await ask()).usage).toMatchObject({ inputTokens: 90, cachedTokens: 64, outputTokens: 2 });
});

test("Gemini's signature goes back through a compatible server", async () => {
  const signed = { extra_content: { google: { thought_signature: "sig" } } };
  const events = [
    delta({ tool_calls: [{ id: "c1", function: { name: "write", arguments: "{}" }, ...signed }] }, "stop"),
  ];
  const { ask, bodies } = await served("relay/gemini-3.8-flash", [{ events }]);
  await ask({ messages: after([user("Hi")], await ask()) });
  expect(bodies[1].messages[2].tool_calls).toMatchObject([signed]);
});

test.each([
  [403, "Kimi For Coding is currently only available for Coding Agents such as Kimi CLI", KEY],
  [405, "Coding Plan is currently only available for Coding Agents", KEY],
  [401, "Incorrect API key provided", "sk-sp-0123456789abcdef"],
])("a coding plan's %i is explained, and nothing else is tried", async (status, message, apiKey) => {
  const { ask, bodies } = await served("bailian/qwen3.7-plus", [refusal(status, message)], { apiKey });
  const { kind, cause } = await ask();
  expect([kind, bodies.length]).toEqual(["unusable", 1]);
  expect(cause).toMatch(new RegExp(`^${status} ${message}.*--runtime`));
});
