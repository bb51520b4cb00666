// A scripted Ollama. Like the real one, it drops the oldest messages of a long context unless it is told not to.
import { expect, test } from "vitest";
import { delta, openAt, user } from "../support/provider.js";
import { sendEvents, serve } from "../support/server.js";
import { world } from "../support/world.js";

const DONE = { done: true, done_reason: "stop", prompt_eval_count: 100, eval_count: 10 };

async function ollama(script = () => [{ content: "ok" }], shown = {}) {
  const chats = [];
  const { url } = await serve((request, response) => {
    const fail = (status, error) => response.writeHead(status).end(JSON.stringify({ error }));
    const body = JSON.parse(request.body);
    if (body.model !== "m") return fail(404, `model '${body.model}' not found`);
    const model_info = { "general.architecture": "x", "x.context_length": shown.trained ?? 131_072 };
    if (request.url === "/api/show") return response.end(JSON.stringify({ details: {}, model_info, ...shown }));
    if (body.think && !shown.capabilities?.includes("thinking")) return fail(400, '"m" does not support thinking');
    if (body.messages.some(({ tool_calls }) => typeof tool_calls?.[0].function.arguments === "string"))
      return fail(400, "cannot unmarshal string into Go struct field");
    if (request.body.length / 4 > (body.options?.num_ctx ?? 4096)) {
      if (body.truncate === false) return fail(400, "the input length exceeds the context length");
      body.messages.splice(1, body.messages.length - 2);
    }
    chats.push(body);
    const lines = [...script(body).map((message) => (message.error ? message : { message, done: false })), DONE];
    response.end(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  });
  return { url, chats };
}

test("a task that is longer than Ollama's default window is kept whole, and costs nothing", async () => {
  const tool_calls = [{ function: { index: 0, name: "write", arguments: { path: "a.txt", content: "你好" } } }];
  const { url, chats } = await ollama(({ messages }) =>
    messages.at(-1).role === "tool"
      ? [{ content: "Writ" }, { content: "ten." }]
      : [{ thinking: "Hm." }, { tool_calls }],
  );
  const w = await world(undefined, { agents: { defaults: { model: "ollama/m" } } });
  w.env.OLLAMA_HOST = url;
  const task = await w.attempt(0, { description: `do a ${"words ".repeat(4000)}` });
  expect([task.result, w.read("dir/a.txt"), task.usage]).toEqual([
    "Written.",
    "你好",
    { inputTokens: 200, outputTokens: 20, costUsd: 0 },
  ]);
  expect(chats[1].messages.slice(1)).toMatchObject([
    { content: expect.stringMatching(/^do a/) },
    { thinking: "Hm." },
    { role: "tool", tool_name: "write" },
  ]);
});

test.each([
  [32_768, {}, {}, {}],
  [8192, { trained: 8192 }, {}, {}],
  [16_000, { parameters: 'stop "x"\nnum_ctx     16000' }, {}, {}],
  [65_536, {}, {}, { OLLAMA_CONTEXT_LENGTH: "65536" }],
  [50_000, { parameters: "num_ctx 16000" }, { contextWindow: 50_000 }, {}],
  [8192, { trained: 8192 }, { contextWindow: 50_000 }, {}],
])("the window is %i for the model %j, the config %j and the variables %j", async (wanted, shown, listed, env) => {
  const { url, chats } = await ollama(undefined, shown);
  const { ask, model } = await openAt("ollama/m", { baseUrl: `${url}/v1`, models: [{ id: "m", ...listed }] }, env);
  await ask();
  expect([chats[0].options.num_ctx, model.contextWindow]).toEqual([wanted, wanted]);
});

test("a context that does not fit is an overflow", async () => {
  const { ask } = await openAt("own/m", { api: "ollama", baseUrl: (await ollama(undefined, { trained: 2048 })).url });
  expect((await ask({ messages: [user("words ".repeat(4000))] })).kind).toBe("overflow");
});

test.each([
  [["thinking"], "high", true],
  [["thinking"], "off", false],
  [[], "high", undefined],
])("a model that can do %j is asked for the level %s as %s", async (capabilities, thinking, wanted) => {
  const { url, chats } = await ollama(undefined, { capabilities });
  await (await openAt("ollama/m", { baseUrl: url })).ask({}, { thinking });
  expect(chats.map(({ think }) => think)).toEqual([wanted]);
});

test("its errors are shown, and a model that has not been pulled is unusable", async () => {
  const { url } = await ollama(() => [{ content: "Half" }, { error: "model runner has unexpectedly stopped" }]);
  const faultOf = async (name) => (await openAt(name, { baseUrl: url })).ask();
  expect(await faultOf("ollama/m")).toMatchObject({
    kind: "transient",
    cause: "model runner has unexpectedly stopped",
  });
  expect(await faultOf("ollama/other")).toMatchObject({ kind: "unusable", cause: "404 model 'other' not found" });
});

test("a proxy that passes on only /v1 is still used", async () => {
  const { url } = await serve((request, response) => {
    if (request.url !== "/v1/chat/completions") return response.writeHead(404).end("404 page not found");
    sendEvents(response, [delta({ content: "ok" }, "stop")]);
    response.end();
  });
  const { ask, model } = await openAt("ollama/m", { baseUrl: `${url}/v1` });
  expect([(await ask()).finish, model.contextWindow]).toEqual(["stop", undefined]);
});
