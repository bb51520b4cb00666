// Sorts what can go wrong in a call by what should be done about it.
import { APICallError } from "@ai-sdk/provider";
import * as z from "zod";
import { isMap } from "../input/fields.ts";
import type { Usage } from "./usage.ts";

export interface Fault {
  /**
   * - `transient`: a rate limit, a server's error, or a connection that dropped or stalled. It is waited out.
   * - `unreachable`: no connection could be made. That is transient at an address that has worked before.
   * - `unusable`: a used-up quota, a bad key or an unknown model. No request would work until that is mended.
   * - `rejected`: the model will not take this request, though it may take others.
   * - `overflow`: the context is too long.
   * - `forcing`: the server does not take `force`.
   */
  kind: "transient" | "unreachable" | "unusable" | "rejected" | "overflow" | "forcing";
  cause: string;
  retryAfterMs?: number | undefined;
  /** The model had begun to write, so the call is presumably billed. */
  hadOutput?: boolean;
  /** What the provider says that it has billed for the failed call. */
  usage?: Usage | undefined;
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const OVERFLOW = anyOf(
  /context[ _-]?(length|window|size|limit)/, // OpenAI, DeepSeek, vLLM, llama.cpp, LM Studio, Ollama, OpenRouter
  /(prompt|input|request)( is)?[ _]too[ _](long|large)/, // Anthropic, Bedrock
  /input token count.*exceeds/, // Google
  /(input|prompt) (length|tokens)|prompt exceeds/, // DashScope, Z.ai, xAI, Volcano Engine
  /token limit|too many tokens|reduce the length/, // Moonshot, Groq
  /(上下文|输入|prompt ?).{0,8}(超长|过长|超过|超出)/,
);
const QUOTA = anyOf(
  /insufficient[ _](quota|balance|credits)|exceeded[ _](your[ _])?current[ _]quota/,
  /credit balance|arrearage|billing_hard_limit|quota.{0,20}(exhausted|used up)|余额不足|欠费/,
);
/** Rate limits that are worded as an empty account. */
const THROTTLED = anyOf(
  /error-code#token-limit/, // DashScope
  /in_flight_budget_exhausted/, // OpenRouter
);
/** How an error inside a stream, which has no status, says that asking again is of no use. */
const REJECTED = /invalid_request|authentication|permission|not_found/;

const MAX_CAUSE_CHARS = 400;

function retryAfterMs(headers: Record<string, string> = {}, body: string): number | undefined {
  const after = headers["retry-after"] ?? "";
  const inBody = /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]; // Google
  const readings = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
    Number(inBody) * 1000,
  ];
  const ms = readings.find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, ms);
}

/** OpenRouter's own message says only that the provider behind it failed. */
const relayed = z.object({ error: z.object({ metadata: z.object({ raw: z.string() }) }) });

function messageOf({ data, message, responseBody = "" }: APICallError): string {
  if (data === undefined) return responseBody || message;
  try {
    return `${message}: ${relayed.parse(JSON.parse(responseBody)).error.metadata.raw}`;
  } catch {
    return message;
  }
}

function detailsOf(error: unknown): { status?: number | undefined; message: string; body: string } {
  if (APICallError.isInstance(error)) {
    const body = error.responseBody ?? "";
    // A status of 200 with an error is a connection that broke while it was being read.
    const status = error.statusCode === 200 ? undefined : error.statusCode;
    return { status, message: messageOf(error), body };
  }
  if (error instanceof Error) return { message: error.message, body: "" };
  const body = JSON.stringify(error) ?? "";
  if (!isMap(error)) return { message: body, body };
  const inner = isMap(error.error) ? error.error : error;
  const status = [inner.statusCode, inner.code].map(Number).find((code) => code >= 400 && code < 600);
  return { status, message: String(inner.message ?? body), body };
}

export function faultOf(error: unknown, mask: (text: string) => string): Fault {
  const { status, message, body } = detailsOf(error);
  const words = `${message} ${body}`;
  const cause = mask(`${status ?? ""} ${message}`)
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, MAX_CAUSE_CHARS);
  const wait = retryAfterMs(APICallError.isInstance(error) ? error.responseHeaders : {}, body);

  if (status === undefined && /ECONNREFUSED|ENOTFOUND|EAI_AGAIN/.test(message)) return { kind: "unreachable", cause };
  if (THROTTLED.test(words)) return { kind: "transient", cause, retryAfterMs: wait };
  // Google words a rate limit as a quota, but then says when to come back.
  if (QUOTA.test(words) && (wait === undefined || /insufficient/i.test(words))) return { kind: "unusable", cause };
  if (status === 413 || (status !== 429 && OVERFLOW.test(words))) return { kind: "overflow", cause };
  if (status === 400 && /tool[_ ]choice|parallel_tool_calls|response_format|json_schema|grammar/i.test(words))
    return { kind: "forcing", cause };
  const passes = status === undefined ? !REJECTED.test(body) : status >= 500 || [408, 409, 429].includes(status);
  if (passes) return { kind: "transient", cause, retryAfterMs: wait };
  return { kind: status && [401, 402, 403, 404].includes(status) ? "unusable" : "rejected", cause };
}
