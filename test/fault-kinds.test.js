import { APICallError } from "@ai-sdk/provider";
import { expect, test } from "vitest";
import { faultOf } from "../src/models/faults.ts";

const failure = (statusCode, responseBody, responseHeaders) =>
  faultOf(new APICallError({ message: "failed", url: "", statusCode, responseBody, responseHeaders }), (text) => text);

test.each([
  [400, "This model's maximum context length is 8192 tokens", "overflow"],
  [400, "prompt is too long: 213462 tokens > 200000 maximum", "overflow"],
  [400, "The input token count (1196265) exceeds the maximum number of tokens allowed", "overflow"],
  [400, "Range of input length should be [1, 30720]", "overflow"],
  [400, "Your request exceeded model token limit: 262144", "overflow"],
  [500, "the request exceeds the available context size", "overflow"],
  [400, "Prompt 超长", "overflow"],
  [413, "", "overflow"],
  [429, "Rate limit reached: too many tokens per minute", "transient"],
  [429, 'You exceeded your current quota "retryDelay": "3s"', "transient"],
  [429, "insufficient_quota, see https://help.aliyun.com/zh/model-studio/error-code#token-limit", "transient"],
  [402, '{"error":{"metadata":{"reason":"in_flight_budget_exhausted"}}}', "transient"],
  [529, "Overloaded", "transient"],
  [429, "insufficient_quota", "unusable"],
  [429, "余额不足或无可用资源包", "unusable"],
  [402, "Insufficient Balance", "unusable"],
  [403, "no", "unusable"],
  [400, "this model does not support this tool_choice", "forcing"],
])("%i %j is %s", (status, body, kind) => {
  expect(failure(status, body).kind).toBe(kind);
});

test("an error that OpenRouter passes on keeps the words of the provider behind it", () => {
  const causeOf = (error) => {
    const given = { message: error.message, statusCode: 400, responseBody: JSON.stringify({ error }), data: { error } };
    return faultOf(new APICallError(given), (text) => text).cause;
  };
  expect(causeOf({ message: "Provider returned error", metadata: { raw: "No such tool" } })).toBe(
    "400 Provider returned error: No such tool",
  );
  expect(causeOf({ message: "Bad model" })).toBe("400 Bad model");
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
