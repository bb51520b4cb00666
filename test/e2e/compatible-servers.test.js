// Servers that bend the format of chat completions.
import { describe, expect, test } from "vitest";
import { argumentsOf, callsOf, textOf } from "../../src/models/conversation.ts";
import { write } from "../support/model.js";
import { after, delta, refusal, served, TOOL, user } from "../support/provider.js";
import { sendEvents } from "../support/server.js";
import { KEY } from "../support/world.js";

const answerTo = async (answer, request) => (await served("relay/m", [answer])).ask(request);
const data = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
const ok = (body, headers) => ({ status: 200, body, headers });
const FOUR = delta({ content: "Four." });
const STOP = delta({}, "stop");
const USAGE = { prompt_tokens: 9, completion_tokens: 2 };

test.each([
  ["<think>Hm.</think>\nFour.", "Four."],
  ["Six less two.\n</think>\n\nFour.", "Four."],
  ["Six less two.</think>Four.", "Four."],
  ["</think>Four.", "Four."],
  ["<seed:think>Hm.</seed:think>Four.", "Four."],
  ["<thought>Hm.</thought>Four.", "Four."],
  ["[THINK]Hm.[/THINK]Four.", "Four."],
  ["<think>Never closed", ""],
  ["It ends with `</think>`.", "It ends with `</think>`."],
  ["Strip the </think> tag.", "Strip the </think> tag."],
  ["Like so:\n```\n</think>\n```", "Like so:\n```\n</think>\n```"],
  ['{"tag":"a</think>b"}', '{"tag":"a</think>b"}'],
  ["It wrote <think>Hm.</think>", "It wrote <think>Hm.</think>"],
])("the text %j is the answer %j", async (text, wanted) => {
  expect(textOf(await answerTo(text))).toBe(wanted);
});

describe.each(["relay/m", "deepseek/deepseek-v4-pro", "bailian/qwen3.7-plus", "openrouter/x/y"])("at %s", (name) => {
  test.each([
    ["a last chunk with no choices", { events: [FOUR, STOP, { usage: USAGE }] }],
    ["a first chunk with null for choices", { events: [{ choices: null, error: null }, FOUR, STOP] }],
    ["no finish reason before [DONE]", { events: [FOUR] }],
    ["an empty finish reason and role", { events: [delta({ role: "", content: "Four." }, ""), STOP] }],
    [
      "numbers in quotes",
      { events: [{ ...FOUR, created: "1", id: 7 }, { choices: [{ index: "0", finish_reason: "stop" }] }] },
    ],
    ["no [DONE]", ok(data(FOUR, STOP))],
    ["no blank line at the end", ok(data(FOUR, STOP).trim())],
    ["no blank lines at all", ok(data(FOUR, STOP).replaceAll("\n\n", "\n"))],
    [
      "CRLF, a BOM and a wrong content type",
      ok(`\ufeff${data(FOUR, STOP).replaceAll("\n", "\r\n")}`, { "content-type": "text/html" }),
    ],
    ["keep-alives", ok(`\n\n: waiting\n\ndata: ping\n\n${data(FOUR, STOP)}`)],
    ["a whole completion for a stream", ok({ choices: [{ message: { content: "Four." }, finish_reason: "stop" }] })],
    [
      "a connection that drops after the finish",
      { raw: (response) => response.write(data(FOUR, STOP), () => response.destroy()) },
    ],
    [
      "a connection that stays open after [DONE]",
      { raw: (response) => response.write(`${data(FOUR)}data: [DONE]\n\n`) },
    ],
  ])("an answer is whole with %s", async (_, sent) => {
    const answer = await (await served(name, [sent])).ask();
    expect(answer).toMatchObject({ finish: "stop", parts: [{ text: "Four." }] });
  });

  test.each([
    ["as an object", [{ index: 0, id: "c", function: { name: "write", arguments: { path: "a" } } }]],
    ["encoded twice", [{ index: 0, id: "c", function: { name: "write", arguments: JSON.stringify('{"path":"a"}') } }]],
    [
      "in pieces with no index, id or type",
      [
        { function: { name: "write", arguments: '{"pa' } },
        { id: "", type: "", function: { name: "", arguments: 'th":"a"}' } },
      ],
    ],
  ])("arguments are read that come %s", async (_, pieces) => {
    const { ask } = await served(name, [{ events: [...pieces.map((one) => delta({ tool_calls: [one] })), STOP] }]);
    expect(callsOf(await ask()).map(argumentsOf)).toEqual([{ path: "a" }]);
  });
});

test("two calls with one index are two calls", async () => {
  const made = (id) =>
    delta({ tool_calls: [{ index: 0, id, function: { name: "write", arguments: `{"path":"${id}"}` } }] });
  expect(callsOf(await answerTo({ events: [made("a"), made("b"), STOP] })).map(argumentsOf)).toEqual([
    { path: "a" },
    { path: "b" },
  ]);
});

test("usage in quotes is counted, and so is thinking that is only in the total", async () => {
  const usage = { prompt_tokens: "90", completion_tokens: "2", total_tokens: "120" };
  expect((await answerTo({ events: [FOUR, { ...STOP, usage }] })).usage).toMatchObject({
    inputTokens: 90,
    outputTokens: 30,
  });
});

test("a call that reports no usage has no known cost", async () => {
  const { ask } = await served("relay/m", [{ events: [FOUR, STOP] }], {
    models: [{ id: "m", cost: { input: 1, output: 1 } }],
  });
  expect((await ask()).usage.costUsd).toBeNull();
});

test("a surrogate pair that is split between chunks is kept, and half of one is not", async () => {
  const events = [delta({ content: "\ud83c" }), delta({ content: "\udf75 \ud83c" }, "stop")];
  expect(textOf(await answerTo({ events }))).toBe("🍵 \ufffd");
});

test.each([
  [
    "its arguments break off",
    [delta({ tool_calls: [{ id: "c", function: { name: "write", arguments: '{"path": "a' } }] })],
  ],
  ["it has used its whole limit", [{ ...FOUR, usage: { prompt_tokens: 9, completion_tokens: 8192 } }]],
])("an answer with no finish reason was cut off if %s", async (_, events) => {
  expect((await answerTo({ events })).finish).toBe("length");
});

test.each([
  [500, "Failed to parse tool call arguments as JSON: parse error at line 1", {}],
  [400, "Failed to call a function. Please adjust your prompt.", { code: "tool_use_failed" }],
])("a %i for a call that the model has botched is a flawed answer", async (status, message, more) => {
  expect((await answerTo(refusal(status, message, more))).finish).toBe("malformed");
});

const PAGE = "<!doctype html><html><head><style>b{}</style><title>Sign in to Wi-Fi</title></head></html>";

test.each([
  [ok({ error: { code: 401, message: "This key has lapsed" } }), "unusable", "401 This key has lapsed"],
  [ok({ error: "Unexpected endpoint or method." }), "unusable", "Unexpected endpoint or method."],
  [ok({ code: 500, msg: "Try later", success: false }), "transient", "500 Try later"],
  [ok({ base_resp: { status_code: 1008, status_msg: "insufficient balance" } }), "unusable", "insufficient balance"],
  [ok({ error: { message: "No, thank you" } }), "rejected", "No, thank you"],
  [ok(PAGE), "unusable", /baseUrl.*: Sign in to Wi-Fi$/],
  [ok("It works!"), "unusable", /baseUrl.*: It works!$/],
  [ok(""), "transient", /broke off/],
  [ok(`${data(FOUR)}data: {"choi`), "transient", /broke off/],
  [ok(`${data(FOUR)}error: {"code":500,"message":"Slot lost"}\n\n`), "transient", "500 Slot lost"],
  [ok('event: error\ndata: {"message":"Engine is overloaded"}\n\n'), "transient", "Engine is overloaded"],
  [{ events: [{ object: "error", message: "Bad image", code: 400 }] }, "rejected", "400 Bad image"],
  [{ events: [delta({ content: "Fo" }, "network_error")] }, "transient", /network_error/],
  [{ events: [delta({ content: "Fo" }, "LANGUAGE")] }, "rejected", /LANGUAGE/],
  [{ status: 502, body: "<html><body><h1>Bad Gateway</h1></body></html>" }, "transient", "502 Bad Gateway"],
  [{ status: 422, body: { detail: "Field required" } }, "rejected", "422 Field required"],
  [{ status: 400, body: [{ error: { message: "In a list" } }] }, "rejected", "400 In a list"],
  [{ status: 308, body: "", headers: { location: "/v2/chat" } }, "unusable", /moved to \/v2\/chat/],
  [
    refusal(400, "Provider returned error", { metadata: { raw: "No such tool" } }),
    "rejected",
    "400 Provider returned error: No such tool",
  ],
  [refusal(400, "tool_choice is wrong"), "rejected", "400 tool_choice is wrong"],
  [refusal(401, `Bad key ${KEY}`), "unusable", "401 Bad key [secret hidden by Muster]"],
])("%j is %s, in the server's words", async (sent, kind, cause) => {
  expect(await answerTo(sent)).toMatchObject({ kind, cause: cause.test ? expect.stringMatching(cause) : cause });
});

test("a connection that drops in the middle of a call has had output", async () => {
  const raw = (response) => {
    sendEvents(response, [delta({ tool_calls: [{ id: "c", function: { name: "write", arguments: "{" } }] })]);
    response.write("", () => response.destroy());
  };
  expect(await answerTo({ raw })).toMatchObject({ kind: "transient", hadOutput: true });
});

describe("a field that the server refuses", () => {
  test.each([
    ["stream_options", "Unknown parameter: 'stream_options'."],
    ["reasoning_effort", "Unrecognized request argument supplied: reasoning_effort"],
    ["reasoning_content", "'messages.2' : property 'reasoning_content' is unsupported"],
    ["cache_control", "messages.0.cache_control: Extra inputs are not permitted"],
    [
      "max_tokens",
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    ],
  ])("%s is sent once and never again", async (field, message) => {
    const has = (body) => JSON.stringify(body).includes(`"${field}"`);
    const answer = { reasoning: "Hm.", ...write("a", "b") };
    const { ask, bodies } = await served("relay/claude-x", (body) => (has(body) ? refusal(400, message) : answer));
    let messages = [user("Hi")];
    for (const _ of [1, 2, 3]) messages = after(messages, await ask({ messages }, { thinking: "low" }));
    expect([bodies.length, bodies.filter(has).length]).toEqual([4, 1]);
    expect(bodies.at(-1).max_tokens ?? bodies.at(-1).max_completion_tokens).toBe(8192);
  });

  test("is not given up for good if leaving it out did not help", async () => {
    const { ask, bodies } = await served("relay/m", [refusal(400, "Invalid stream_options")]);
    for (const _ of [1, 2]) expect((await ask()).kind).toBe("rejected");
    expect(bodies.map((body) => "stream_options" in body)).toEqual([true, false, true, false]);
  });

  test("compat.maxTokensField saves the first refusal", async () => {
    const { ask, bodies } = await served("relay/m", ["ok"], {
      models: [{ id: "m", compat: { maxTokensField: "max_completion_tokens" } }],
    });
    await ask();
    expect(bodies.map((body) => [body.max_tokens, body.max_completion_tokens])).toEqual([[undefined, 8192]]);
  });

  test.each(["Invalid schema for function 'shop__find'", "tools.1.parameters is not valid", "Error parsing grammar"])(
    "a tool's schema is simplified, and no other, after: %s",
    async (message) => {
      const tags = { type: "array", items: { type: "string" } };
      const odd = { name: "shop__find", description: "", parameters: { type: "object", properties: { tags } } };
      const typeOf = (body) => body.tools[1].function.parameters.properties.tags.type;
      const { ask, bodies } = await served("relay/m", (body) =>
        typeOf(body) === "array" ? refusal(400, message) : "ok",
      );
      expect((await ask({ tools: [TOOL, odd] })).finish).toBe("stop");
      expect([bodies.map(typeOf), bodies[1].tools[0].function.parameters]).toEqual([
        ["array", "string"],
        TOOL.parameters,
      ]);
    },
  );
});
