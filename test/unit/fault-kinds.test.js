import { expect, test } from "vitest";
import { classify } from "../../src/models/faults.ts";
import { errorReply } from "../../src/models/wire/errors.ts";

const failure = (status, body, headers) => classify(errorReply(body, status, headers));

test.each([
  [400, "This model's maximum context length is 8192 tokens", "overflow"],
  [400, "prompt is too long: 213462 tokens > 200000 maximum", "overflow"],
  [400, "The input token count (1196265) exceeds the maximum number of tokens allowed", "overflow"],
  [400, "Range of input length should be [1, 30720]", "overflow"],
  [400, "Your request exceeded model token limit: 262144", "overflow"],
  [400, "prompt token count of 140000 exceeds the limit of 128000", "overflow"],
  [400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192", "overflow"],
  [400, '{"error":{"code":"context_overflow","message":"Refused."}}', "overflow"],
  [500, "the request exceeds the available context size", "overflow"],
  [400, "Prompt 超长", "overflow"],
  [413, "", "overflow"],
  [429, "Rate limit reached: too many tokens per minute", "transient"],
  [429, "This request would exceed your rate limit of 30,000 input tokens per minute", "transient"],
  [429, 'You exceeded your current quota "retryDelay": "3s"', "transient"],
  [429, "insufficient_quota, see https://help.aliyun.com/zh/model-studio/error-code#token-limit", "transient"],
  [402, '{"error":{"metadata":{"reason":"in_flight_budget_exhausted"}}}', "transient"],
  [529, "Overloaded", "transient"],
  [503, "The model is overloaded. Please try again later.", "transient"],
  [503, "Loading model", "transient"],
  [429, "insufficient_quota", "unusable"],
  [429, "余额不足或无可用资源包", "unusable"],
  [429, 'You exceeded your current quota. limit: 0, "retryDelay": "3s"', "unusable"],
  [429, 'You exceeded your current quota. GenerateRequestsPerDayPerProject "retryDelay": "3s"', "unusable"],
  [400, "You have reached your specified API usage limits.", "unusable"],
  [402, "Insufficient Balance", "unusable"],
  [403, "no", "unusable"],
  [405, "Method Not Allowed", "unusable"],
  [501, "Unsupported method ('POST')", "unusable"],
  [400, "API key not valid. Please pass a valid API key.", "unusable"],
  [400, "Model Not Exist", "unusable"],
  [400, "x/y is not a valid model ID", "unusable"],
  [400, "User location is not supported for the API use.", "unusable"],
  [400, "library/gemma3 does not support tools", "unusable"],
  [400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set', "unusable"],
  [500, "tools param requires --jinja flag", "unusable"],
  [500, "model requires more system memory (9 GiB) than is available (4 GiB)", "unusable"],
  [503, "当前分组 default 下对于模型 m 无可用渠道", "unusable"],
  [403, "Your chosen model requires moderation and your input was flagged", "rejected"],
  [500, "Conversation roles must alternate user/assistant", "rejected"],
  [400, "Bad request", "rejected"],
  [500, "Error in the moderation service, please retry", "transient"],
  [429, "Quota per minute exhausted", "transient"],
  [400, "This organization has been disabled.", "unusable"],
  [407, "Proxy Authentication Required", "unreachable"],
  [400, "this model does not support this tool_choice", "forcing"],
  [404, "No endpoints found that support the provided 'tool_choice' value", "forcing"],
])("%i %j is %s", (status, body, kind) => {
  expect(failure(status, body).kind).toBe(kind);
});

test("Retry-After may be seconds, milliseconds or a date", () => {
  const waitOf = (headers) => failure(429, "", headers).retryAfterMs;
  expect([
    waitOf({ "retry-after": "1.5" }),
    waitOf({ "retry-after-ms": "20" }),
    waitOf({ "retry-after": "soon" }),
  ]).toEqual([1500, 20, undefined]);
  expect(waitOf({ "retry-after": new Date(Date.now() + 600_000).toUTCString() })).toBeGreaterThan(500_000);
});
