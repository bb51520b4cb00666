// Each wire format against a loopback server: a tool call with signed reasoning, then the answer.
import { expect, test } from "vitest";
import { APIS } from "../src/models/apis.ts";
import { promptFor } from "../src/models/history.ts";
import { sendEvents, serve } from "./support/server.js";
import { KEY, world } from "./support/world.js";

const INPUT = { path: "note.txt", content: "你好" };
const COST = { input: 2, output: 10, cacheRead: 1, cacheWrite: 4 };

/** Runs a task on a server that sends these streams in turn. Gives the task, and the requests with their bodies parsed. */
async function converse(api, modelId, streams, provider = "wire") {
  const server = await serve((_, response) => {
    sendEvents(response, streams[server.requests.length - 1]);
    response.end();
  });
  const w = await world(undefined, {
    models: {
      providers: {
        [provider]: {
          api,
          baseUrl: server.url,
          apiKey: KEY,
          headers: { "x-team": "a" },
          models: [{ id: modelId, cost: COST }],
        },
      },
    },
    agents: { defaults: { model: `${provider}/${modelId}`, subagents: { thinking: "low" } } },
  });
  const task = await w.attempt();
  expect([task.result, w.read("dir/note.txt")]).toEqual(["Written.", "你好"]);
  expect(server.requests[0].headers["x-team"]).toBe("a");
  return {
    task,
    requests: server.requests.map(({ url, headers, body }) => ({ url, headers, body: JSON.parse(body) })),
  };
}

test("Anthropic's messages, with a stream that is cut and one that is overloaded", async () => {
  const start = {
    type: "message_start",
    message: { id: "m", usage: { input_tokens: 100, cache_read_input_tokens: 800, cache_creation_input_tokens: 100 } },
  };
  const block = (index, content_block, ...deltas) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
  const end = (stop_reason) => [
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 50 } },
    { type: "message_stop" },
  ];
  const text = (words) => block(0, { type: "text", text: "" }, { type: "text_delta", text: words });
  const { task, requests } = await converse("anthropic-messages", "claude-sonnet-4-5", [
    [
      start,
      ...block(
        0,
        { type: "thinking", thinking: "" },
        { type: "thinking_delta", thinking: "Hm." },
        { type: "signature_delta", signature: "sig" },
      ),
      ...block(
        1,
        { type: "tool_use", id: "toolu_1", name: "write", input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(INPUT) },
      ),
      ...end("tool_use"),
    ],
    [start, ...text("Half")],
    [start, { type: "error", error: { type: "overloaded_error", message: "Overloaded" } }],
    [start, ...text("Written."), ...end("end_turn")],
  ]);

  const { url, headers, body } = requests.at(-1);
  expect([url, headers["x-api-key"], body.thinking]).toEqual([
    "/v1/messages",
    KEY,
    { type: "enabled", budget_tokens: 2048 },
  ]);
  expect(body.system.at(-1).cache_control).toEqual({ type: "ephemeral" });
  expect(body.messages.slice(1)).toMatchObject([
    {
      role: "assistant",
      content: [
        { type: "thinking", thinking: "Hm.", signature: "sig" },
        { type: "tool_use", id: "toolu_1", input: INPUT },
      ],
    },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "toolu_1", cache_control: { type: "ephemeral" } }] },
  ]);
  expect(task.usage).toEqual({
    inputTokens: 2000,
    outputTokens: 100,
    costUsd: expect.closeTo((2 * (200 + 800 + 400 + 500)) / 1e6, 9),
  });
});

test("Google's generateContent, with a stream that is cut", async () => {
  const chunk = (parts, finishReason) => ({
    candidates: [{ content: { role: "model", parts }, finishReason }],
    usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 10, thoughtsTokenCount: 5 },
  });
  const { task, requests } = await converse("google-generative-ai", "gemini-3.5-flash", [
    [chunk([{ functionCall: { name: "write", args: INPUT }, thoughtSignature: "sig" }], "STOP")],
    [chunk([{ text: "Half" }])],
    [chunk([{ text: "Hm.", thought: true }]), chunk([{ text: "Written." }], "STOP")],
  ]);

  const { url, headers, body } = requests.at(-1);
  expect([url, headers["x-goog-api-key"]]).toEqual([
    "/v1beta/models/gemini-3.5-flash:streamGenerateContent?alt=sse",
    KEY,
  ]);
  expect(body.generationConfig.thinkingConfig).toEqual({ thinkingLevel: "low" });
  expect(body.contents.slice(1)).toMatchObject([
    { role: "model", parts: [{ functionCall: { name: "write", args: INPUT }, thoughtSignature: "sig" }] },
    { role: "user", parts: [{ functionResponse: { name: "write" } }] },
  ]);
  expect(task.usage).toMatchObject({ inputTokens: 200, outputTokens: 30 });
});

test("OpenAI's responses, with a stream that is cut", async () => {
  const item = (output_index, given, ...between) => [
    { type: "response.output_item.added", output_index, item: given },
    ...between,
    { type: "response.output_item.done", output_index, item: { ...given, status: "completed" } },
  ];
  const text = (delta) =>
    item(
      0,
      { type: "message", id: "msg_1" },
      { type: "response.output_text.delta", item_id: "msg_1", output_index: 0, delta },
    );
  const completed = { type: "response.completed", response: { usage: { input_tokens: 100, output_tokens: 10 } } };
  const { requests } = await converse("openai-responses", "gpt-5.4", [
    [
      ...item(0, { type: "reasoning", id: "rs_1", encrypted_content: "sealed" }),
      ...item(1, {
        type: "function_call",
        id: "fc_1",
        call_id: "call_1",
        name: "write",
        arguments: JSON.stringify(INPUT),
      }),
      completed,
    ],
    text("Half"),
    [...text("Written."), completed],
  ]);

  const { url, headers, body } = requests.at(-1);
  expect([url, headers.authorization]).toEqual(["/responses", `Bearer ${KEY}`]);
  expect(body).toMatchObject({ store: false, reasoning: { effort: "low" }, max_output_tokens: 8192 });
  expect(body.tools.every(({ strict }) => strict === false)).toBe(true);
  expect(body.input.slice(2)).toMatchObject([
    { type: "reasoning", encrypted_content: "sealed" },
    { type: "function_call", call_id: "call_1" },
    { type: "function_call_output", call_id: "call_1" },
  ]);
});

test.each([
  ["wire", { reasoning_effort: "low" }],
  ["deepseek", { thinking: { type: "enabled" }, reasoning_effort: "low" }],
  ["bailian", { enable_thinking: true, thinking_budget: 2048 }],
  ["openrouter", { reasoning: { effort: "low" } }],
])("chat completions at %s, with arguments that come in pieces", async (provider, thinking) => {
  const delta = (given, finish_reason) => ({ choices: [{ delta: given, finish_reason }] });
  const [head, tail] = [JSON.stringify(INPUT).slice(0, 9), JSON.stringify(INPUT).slice(9)];
  const signed = { extra_content: { google: { thought_signature: "sig" } } };
  const streams = [
    [
      delta({ reasoning_content: "Hm." }),
      delta({ tool_calls: [{ index: 0, id: "c1", function: { name: "write", arguments: head }, ...signed }] }),
      delta({ tool_calls: [{ index: 0, function: { arguments: tail } }] }, "tool_calls"),
    ],
    [delta({ content: "<think>Done?</think>\nWrit" }), delta({ content: "ten." }, "stop")],
  ];
  const { task, requests } = await converse("openai-completions", "m", streams, provider);

  const { url, body } = requests.at(-1);
  expect(url).toBe("/chat/completions");
  expect(body).toMatchObject({ ...thinking, max_tokens: 8192, stream_options: { include_usage: true } });
  expect(body.messages).toMatchObject([
    { role: "system" },
    { role: "user" },
    { reasoning_content: "Hm.", tool_calls: [signed] },
    { tool_call_id: "c1" },
  ]);
  expect(task.usage.costUsd, "a call that reports no usage has no known cost").toBeNull();
});

/** The body that a provider's package makes of a conversation. Nothing is sent. */
async function bodyFor(name, thinking, messages = [{ role: "user", text: "Hi" }]) {
  const [providerId, modelId] = name.split("/");
  const apis = { openai: "openai-responses", anthropic: "anthropic-messages", google: "google-generative-ai" };
  const api = apis[providerId] ?? "openai-completions";
  const endpoint = { name, providerId, modelId, api, baseUrl: "http://127.0.0.1/v1", apiKey: KEY };
  let body;
  const send = async (_, request) => {
    body = JSON.parse(request.body);
    return new Response("", { status: 400 });
  };
  const [model, providerOptions] = [await APIS[api].connect(endpoint, send), APIS[api].options(endpoint, thinking)];
  const prompt = promptFor({ system: "", messages }, endpoint);
  await expect(model.doStream({ prompt, providerOptions })).rejects.toMatchObject({ statusCode: 400 });
  return body;
}

const DROPPING = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } };

test.each([
  ["openai/gpt-5.4", "minimal", { effort: "low" }],
  ["openai/gpt-5.4", "off", { effort: "none" }],
  ["proxy/gpt-5-mini", "off", { effort: "minimal" }],
  ["proxy/gpt-5.1-codex", "off", { effort: "low" }],
  ["ollama/qwen3.5", "minimal", { effort: "low" }],
  ["anthropic/claude-sonnet-4-6", "minimal", { thinking: { type: "adaptive" }, effort: "low" }],
  ["anthropic/claude-opus-5-5", "high", { thinking: DROPPING, effort: "high" }],
  ["anthropic/claude-opus-5-5", "off", { thinking: DROPPING, effort: "low" }],
  ["anthropic/claude-haiku-5-5", "off", { thinking: { type: "disabled" } }],
  ["google/gemini-3.5-flash", "off", { effort: "minimal" }],
  ["google/gemini-3.8-flash", "off", { effort: "low" }],
  ["google/gemini-3-pro-preview", "medium", { effort: "high" }],
  ["deepseek/deepseek-v4-pro", "off", { thinking: { type: "disabled" } }],
  ["moonshot/kimi-k2.6", "off", { thinking: { type: "disabled" } }],
  ["moonshot/kimi-k2.7-code", "off", {}],
  ["moonshot/kimi-k3", "medium", { effort: "high" }],
  ["zai/glm-5.2", "off", { thinking: { type: "disabled" } }],
  ["zai/glm-5.3", "off", { effort: "low" }],
])("%s gets the level that is nearest to %s", async (name, level, wanted) => {
  const { thinking, reasoning_effort, reasoning, output_config, generationConfig } = await bodyFor(name, level);
  const effort =
    reasoning_effort ?? (reasoning ?? output_config)?.effort ?? generationConfig?.thinkingConfig.thinkingLevel;
  expect({ thinking, effort }).toEqual(wanted);
});

test.each([
  ["deepseek/m", ["Hm.", "Hm.", " ", " "]],
  ["moonshot/m", ["Hm.", "Hm.", " ", " "]],
  ["zai/m", [undefined, undefined, undefined, undefined]],
])("%s gets the reasoning that it needs with each answer", async (name, wanted) => {
  const [reasoning, text] = [
    { type: "reasoning", text: "Hm." },
    { type: "text", text: "Yes." },
  ];
  const answers = [
    { model: name, parts: [reasoning, text] },
    { model: name, parts: [reasoning] },
    { model: "other/m", parts: [reasoning, text] },
    { model: "other/m", parts: [reasoning, { type: "call", id: "c", name: "read", input: "{}" }] },
  ];
  const history = answers.flatMap((answer) => [
    { role: "user", text: "Hi" },
    { role: "assistant", ...answer },
  ]);
  const sent = (await bodyFor(name, undefined, history)).messages.filter(({ role }) => role === "assistant");
  expect(sent.map(({ reasoning_content }) => reasoning_content)).toEqual(wanted);
  expect(sent[1].content).not.toBe("");
});
