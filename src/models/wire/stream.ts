// One attempt at one model. A provider's failure is returned as a value, and only a good finish reason makes an answer.
import { createHash } from "node:crypto";
import type { LanguageModelV3, LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { isMap } from "../../input/fields.ts";
import { type Answer, type ModelRequest, textOf } from "../conversation.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Fault } from "../faults.ts";
import type { CallContext } from "../model.ts";
import { nearestLevel } from "../thinking.ts";
import type { Usage } from "../usage.ts";
import { UNSTATED_FINISH } from "./chat-chunks.ts";
import { DIALECTS } from "./dialects.ts";
import { failureIn, faultOf, type RefusedRequest } from "./errors.ts";
import { forcing, isRunawayText } from "./forcing.ts";
import { type Finish, Parts } from "./parts.ts";
import { promptFor } from "./prompt.ts";
import { acceptedForce, type Quirks, rewritten } from "./quirks.ts";
import { StallWatch } from "./stall.ts";
import { toolsFor } from "./tools.ts";
import { hooksBySignal } from "./transport.ts";

export interface CallOptions extends CallContext {
  model: LanguageModelV3;
  quirks: Quirks;
  mask(text: string): string;
}

export interface CallResult {
  reply: Answer | Fault;
  refusal?: RefusedRequest;
}

/** The server could not read a tool call that the model wrote: Gemini, Groq, llama.cpp and Ollama. */
const MALFORMED_CALL =
  /malformed_(function|response)|(unexpected|too_many)_tool_call|tool_use_failed|(failed to parse|error parsing) (tool call|input at pos)/i;
const GOOD_FINISH = /^(stop|eos|end|complete|finish|done|normal|pause_turn|tool_|function_call)/i;
const TRANSIENT_FINISH = /error|resource|abort|cancel|time.?out|overload|unload/i;

function usageOf(finish: Finish | undefined, endpoint: Endpoint): Usage {
  const { inputTokens, outputTokens, raw } = finish?.usage ?? {};
  const [input, output] = [inputTokens?.total ?? 0, outputTokens?.total ?? 0];
  const details = isMap(raw?.prompt_tokens_details) ? raw.prompt_tokens_details : {};
  const cacheRead = inputTokens?.cacheRead ?? 0;
  const cacheWrite = inputTokens?.cacheWrite ?? Number(details.cache_write_tokens ?? 0);
  const counted = { inputTokens: input, outputTokens: output, ...(cacheRead > 0 && { cachedTokens: cacheRead }) };
  // OpenRouter's price depends on where it has sent the call, and it says what it has charged.
  if (endpoint.dialect === "openrouter" && !endpoint.configured.cost && typeof raw?.cost === "number")
    return { ...counted, costUsd: raw.cost };
  if (input > 0) return { ...counted, costUsd: endpoint.costUsd({ input, output, cacheRead, cacheWrite }) };
  const isFree = endpoint.costUsd({ input: 1, output: 1, cacheRead: 0, cacheWrite: 0 }) === 0;
  return { ...counted, costUsd: isFree ? 0 : null };
}

/** Servers invent finish reasons, some for failures. Only one that is known to be good ends an answer. */
function endingOf(finish: Finish | undefined, usage: Usage, endpoint: Endpoint, { t }: CallOptions) {
  const { unified, raw } = finish?.finishReason ?? {};
  const fault = (kind: Fault["kind"], cause: string): Fault => ({ kind, cause });
  // OpenAI's responses give a reason only for an answer that is incomplete.
  if (!raw)
    return unified === "stop" || unified === "tool-calls" ? "stop" : fault("transient", t.model.unfinished(raw));
  if (MALFORMED_CALL.test(raw)) return "malformed";
  if (/context_window/.test(raw)) return fault("overflow", t.model.windowFull);
  // A classifier's refusal would recur on a retry.
  const feedback = finish?.providerMetadata?.google?.promptFeedback;
  if (raw === "refusal" || (isMap(feedback) && feedback.blockReason === raw))
    return fault("rejected", t.model.refused(raw));
  if (unified === "length" || /length|max_(output_)?tokens/i.test(raw)) return "length";
  if (unified === "content-filter" || /sensitive|safety|filter|recitation/i.test(raw)) return "filtered";
  if (raw === UNSTATED_FINISH && usage.outputTokens >= endpoint.maxOutputTokens) return "length";
  if (GOOD_FINISH.test(raw) && !TRANSIENT_FINISH.test(raw)) return "stop";
  return fault(TRANSIENT_FINISH.test(raw) ? "transient" : "rejected", t.model.unfinished(raw));
}

function callOf(endpoint: Endpoint, given: ModelRequest, options: CallOptions): LanguageModelV3CallOptions {
  const { quirks, thinking, cacheKey } = options;
  const request = { ...given, force: acceptedForce(given, quirks) };
  const tools = toolsFor(request.tools, endpoint, quirks);
  return {
    prompt: promptFor(request, endpoint, !quirks.refusesSignatures),
    tools,
    ...forcing(request.force, tools, endpoint),
    maxOutputTokens: endpoint.maxOutputTokens,
    providerOptions: DIALECTS[endpoint.dialect].options(endpoint, {
      level: nearestLevel(endpoint, thinking),
      isForced: request.force !== undefined,
      // A session's key may name a person or a chat, and be longer than providers allow.
      cacheKey: cacheKey && createHash("sha256").update(cacheKey).digest("hex").slice(0, 32),
    }),
  };
}

export async function streamAnswer(
  endpoint: Endpoint,
  request: ModelRequest,
  options: CallOptions,
): Promise<CallResult> {
  options.signal.throwIfAborted();
  const call = new AbortController();
  const abort = () => call.abort();
  options.signal.addEventListener("abort", abort);
  const watch = new StallWatch(endpoint, abort);
  const parts = new Parts();
  let body = "";
  hooksBySignal.set(call.signal, {
    rewrite(written) {
      body = rewritten(written, options.quirks);
      return body;
    },
    // Before any output, a keep-alive may still be followed by an error.
    onBytes: () => watch.onBytes() && parts.hasOutput && options.onProgress?.(),
  });
  const answer = (finish: Answer["finish"]): Answer => {
    const usage = usageOf(parts.finish, endpoint);
    return { role: "assistant", model: endpoint.name, parts: parts.final(request), finish, usage };
  };

  try {
    const { stream } = await options.model.doStream({
      ...callOf(endpoint, request, options),
      abortSignal: call.signal,
    });
    for await (const event of stream) {
      if (!parts.add(event)) continue;
      watch.onOutput(parts.isReasoning);
      options.onProgress?.();
      request.onText?.(textOf({ parts: parts.soFar() }));
      if (!isRunawayText(parts, request, endpoint, options.quirks)) continue;
      abort();
      return { reply: { ...answer("stop"), wasCutShort: true } };
    }
    options.signal.throwIfAborted();
    const usage = usageOf(parts.finish, endpoint);
    const ending = endingOf(parts.finish, usage, endpoint, options);
    if (typeof ending === "string") return { reply: answer(ending) };
    // An interrupted stream has reported only partial usage.
    const isBilled = parts.finish?.finishReason.raw && usage.inputTokens > 0;
    return {
      reply: {
        ...ending,
        hadOutput: parts.hasOutput,
        outputBytes: parts.outputBytes,
        usage: isBilled ? usage : undefined,
      },
    };
  } catch (error) {
    options.signal.throwIfAborted();
    abort();
    const hadOutput = parts.hasOutput;
    const failure = watch.failure ?? failureIn(error);
    if ("details" in failure && MALFORMED_CALL.test(failure.details)) return { reply: answer("malformed") };
    const reply = { ...faultOf(failure, endpoint, options), hadOutput, outputBytes: parts.outputBytes };
    if ("kind" in failure || hadOutput) return { reply };
    return { reply, refusal: { error: failure, body, outputLimit: endpoint.maxOutputTokens } };
  } finally {
    watch.clear();
    options.signal.removeEventListener("abort", abort);
  }
}
