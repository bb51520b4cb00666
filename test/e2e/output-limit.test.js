import { expect, test } from "vitest";
import { inTurn } from "../support/model.js";
import { refusal, served } from "../support/provider.js";
import { world } from "../support/world.js";

const limitOf = (body) =>
  body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens ?? body.generationConfig.maxOutputTokens;

test.each([
  ["anthropic/claude-sonnet-5-5", {}, [32_000, 64_000, 128_000]],
  ["openai/gpt-6.1-sol", {}, [32_000, 64_000, 128_000]],
  ["google/gemini-3.8-flash", {}, [32_000, 64_000, 65_536]],
  ["openai/gpt-4o", {}, [16_384, 16_384, 16_384]],
  ["local/m", {}, [8192, 16_384, 32_768]],
  ["local/m", { contextWindow: 8000 }, [2000, 4000, 4000]],
  ["local/m", { maxTokens: 1000 }, [1000, 1000, 1000]],
])("%s with %j has these limits after none, one and two answers that were cut off", async (name, listed, wanted) => {
  const { ask, bodies } = await served(name, ["ok"], { models: [{ id: name.split("/")[1], ...listed }] });
  for (const truncations of [0, 1, 2]) await ask({ truncations });
  expect(bodies.map(limitOf)).toEqual(wanted);
});

test("an answer that is cut off is asked for again with a higher limit", async () => {
  const w = await world(inTurn({ text: "Half", finish: "length" }));
  await w.attempt();
  expect(w.model.requests.map(({ body }) => limitOf(body))).toEqual([8192, 16_384]);
});

/** The limits of two calls to a server that gives this error for the usual limit. */
async function limitsSent(status, message) {
  const { ask, bodies, model } = await served("relay/gpt-6.1-sol", (body) =>
    limitOf(body) === 32_000 ? refusal(status, message) : "ok",
  );
  const kinds = [(await ask()).kind, (await ask()).kind];
  return { kinds, limits: bodies.map(limitOf), model };
}

test.each([
  [
    "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for claude-3-5-haiku-20241022",
    8192,
  ],
  ["Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192],
  ["max_tokens is too large: 32000. This model supports at most 16,384 completion tokens", 16_384],
  ["`max_completion_tokens` must be less than or equal to `4096`", 4096],
  ["it has a maxOutputTokens value of 32000 but the supported range is from 1 (inclusive) to 8193 (exclusive)", 8192],
  ["max_tokens参数非法：限制数值范围[1,4095]", 4095],
  ["max_tokens is too high", 16_000],
  ["Context length exceeded", 8192],
  [
    "This model's maximum context length is 32768 tokens. However, you requested 35000 tokens (3000 in the messages, 32000 in the completion).",
    8192,
  ],
  [
    "'max_tokens' is too large: 32000. This model's maximum context length is 16384 tokens and your request has 900 input tokens",
    4096,
  ],
  ["max_tokens=32000 cannot be greater than max_model_len=max_total_tokens=8192", 2048],
])("the limit is lowered for good after: %s", async (message, wanted) => {
  expect((await limitsSent(400, message)).limits).toEqual([32_000, wanted, wanted]);
});

test.each([
  [400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", 10_000],
  [
    402,
    "This request requires more credits, or fewer max_tokens. You requested up to 32000 tokens, but can only afford 5000.",
    5000,
  ],
  [429, "Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 36000.", 26_000],
])("the limit is lowered for one request after %i %s", async (status, message, wanted) => {
  expect((await limitsSent(status, message)).limits).toEqual([32_000, wanted, 32_000, wanted]);
});

test.each([
  [
    400,
    "The maximum context length is 32768 tokens: 40000 input tokens and 32000 output tokens do not fit.",
    "overflow",
  ],
  [400, "prompt is too long: 213462 tokens > 200000 maximum", "overflow"],
  [429, "Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 90000.", "overflow"],
  [
    402,
    "This request requires more credits, or fewer max_tokens. You requested up to 32000 tokens, but can only afford 12.",
    "unusable",
  ],
])("no lower limit is tried after %i %s", async (status, message, kind) => {
  expect(await limitsSent(status, message)).toMatchObject({ kinds: [kind, kind], limits: [32_000, 32_000] });
});

test("a window that the server has named is the model's from then on", async () => {
  const { model } = await limitsSent(
    400,
    "The maximum context length is 8192 tokens: 900 input tokens and 32000 output tokens do not fit.",
  );
  expect([model.contextWindow, model.inputTokenLimit]).toEqual([8192, 6144]);
});

test("a server that refuses every limit is given up on", async () => {
  const { ask, bodies } = await served("local/m", [refusal(400, "max_tokens is too high")]);
  expect([(await ask()).kind, bodies.map(limitOf)]).toEqual(["rejected", [8192, 4096, 2048, 1024]]);
});
