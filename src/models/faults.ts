// Classifies the errors of a model call by how they should be handled.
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
  /** The model had begun its output, so the call is presumably billed. */
  hadOutput?: boolean;
  outputBytes?: number;
  /** What the provider says that it has billed for the failed call. */
  usage?: Usage | undefined;
}

/** A server's error. One inside a stream may have no status. */
export interface ErrorReply {
  status: number | undefined;
  message: string;
  /** The message, with its codes and details. */
  details: string;
  headers: Record<string, string>;
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const OVERFLOW = anyOf(
  /context[ _-]?(length|window|size|limit|overflow)/, // OpenAI, DeepSeek, vLLM, llama.cpp, LM Studio, OpenRouter
  /(prompt|input|request|conversation|messages?)( is| was| are)?[ _]too[ _](long|large)/, // Anthropic, Bedrock
  /(input|prompt) token count.*exceeds/, // Google, Copilot
  /(input|prompt)[ _](length|tokens)|prompt exceeds/, // DashScope, Z.ai, xAI, Volcano Engine
  /token limit|too many tokens|reduce the length/, // Moonshot, Groq
  /max(imum)?[ _](model|seq(uence)?|prompt)[ _]len|`inputs` tokens|string_above_max_length/, // vLLM, SGLang, TGI
  /(上下文|输入|prompt ?).{0,8}(超长|过长|超过|超出)/,
);
/** A single request exceeds the per-minute limit, so no wait will let it through. */
const OVER_RATE = /request too large.*limit:? \d+, requested:? \d+/i; // OpenAI, Groq
const RATE_LIMIT = /rate.?limit|too many requests|throttl|per min|限流|频率|并发/i;
const QUOTA = anyOf(
  /insufficient[ _](quota|balance|credits)|exceeded[ _](your[ _])?current[ _]quota/,
  /credit balance|arrearage|billing_hard_limit|quota.{0,20}(exhausted|used up)|余额不足|欠费|额度不足|额度已用/,
  /usage limits?\b.{0,20}reached|reached your.{0,30}usage limit|spend(ing)? (cap|limit)|free-models-per-day|使用上限/,
);
/** Google words every rate limit as a quota with a retry delay. These are the ones that a retry cannot fix. */
const LASTING_QUOTA = /insufficient|limit: 0\b|PerDay/i;
/** Rate limits that are worded as an empty account. */
const THROTTLED = anyOf(
  /error-code#token-limit/, // DashScope
  /in_flight_budget_exhausted/, // OpenRouter
);
/** A key, model or server that cannot work, whatever the HTTP status. */
const UNUSABLE = anyOf(
  /api.?key (is )?(not valid|invalid|expired)|(invalid|incorrect)[ _](x-)?api.?key|authentication_error|令牌.{0,4}(无效|过期)/,
  /model_not_found|unknown model|invalid model|not a valid model|model\b.{0,80}not (exist|found)|no such model|模型不存在/,
  /no available channel|无可用渠道/, // one-api and its forks, with 503
  /model_decommissioned|model_not_available|no models? loaded|organization has been disabled/,
  /location is not supported|unexpected endpoint/, // Google, LM Studio
  /not support tools|support tool use|--jinja|--enable-auto-tool-choice/, // Ollama, OpenRouter, llama.cpp, vLLM
  /requires more system memory|unable to load model/, // Ollama, with 500
);
const FORCING =
  /tool[_ ]choice|parallel_tool_calls|response_format|json_schema|grammar|forced tool|function calling mode/i;
/** The request's own content, which some servers refuse with 403 or 500. */
const THIS_REQUEST = anyOf(
  /flagged|moderation|content.?(policy|filter)|data_?inspection|sensitive|敏感/,
  /jinja|chat template|raise_exception|roles must alternate|json\.exception|schema conversion failed/,
);
/** Marks an error without a status as transient. */
const TRANSIENT = anyOf(
  /overload|capacity|busy|unavailable|temporar|try again|retry|time.?out|timed out|exhausted|繁忙|重试|超时|网络/,
  /internal|server.error|api_error|upstream|provider|gateway|connection|disconnect|network|interrupt|terminated|\bEOF\b|unexpectedly/,
);

function retryAfterMs({ headers, details }: ErrorReply): number | undefined {
  const after = headers["retry-after"] ?? "";
  const inBody = /"retryDelay":\s*"([\d.]+)s"/.exec(details)?.[1]; // Google
  const readings = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
    Number(inBody) * 1000,
  ];
  const ms = readings.find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, ms);
}

/** A caller may wait an hour on `transient`, so an error that would recur for the same request must never be that. */
function kindOf({ status, details }: ErrorReply, hasWait: boolean): Fault["kind"] {
  if (THROTTLED.test(details)) return "transient";
  if (status === 429 && /per.?min/i.test(details) && !LASTING_QUOTA.test(details) && !OVER_RATE.test(details))
    return "transient";
  if (QUOTA.test(details) && (!hasWait || LASTING_QUOTA.test(details))) return "unusable";
  if (status === 401) return "unusable";
  if (status === 413 || OVER_RATE.test(details)) return "overflow";
  if (status === 429 || (status !== 400 && RATE_LIMIT.test(details))) return "transient";
  if (status === 407) return "unreachable";
  if (OVERFLOW.test(details)) return "overflow";
  if (UNUSABLE.test(details)) return "unusable";
  if (FORCING.test(details)) return "forcing";
  const asksForRetry = (status ?? 0) >= 500 && /try again|retry|重试/i.test(details);
  if (THIS_REQUEST.test(details) && !asksForRetry) return "rejected";
  if (status === undefined)
    return TRANSIENT.test(details) && !/invalid_request/.test(details) ? "transient" : "rejected";
  if (status < 400 || [402, 403, 404, 405, 410, 501, 505].includes(status)) return "unusable";
  return status >= 500 || [408, 409, 425, 499].includes(status) ? "transient" : "rejected";
}

export function classify(reply: ErrorReply): Pick<Fault, "kind" | "retryAfterMs"> {
  const wait = retryAfterMs(reply);
  const kind = kindOf(reply, wait !== undefined);
  return kind === "transient" ? { kind, retryAfterMs: wait } : { kind };
}
