// Many servers deviate from the chat completions format, and the provider packages reject an inexact chunk. So each
// chunk is rebuilt from only the fields that Muster uses.
import { isMap } from "../../input/fields.ts";
import { newCallId } from "../conversation.ts";

/** The finish reason of an answer whose server said that it was done, but not why. */
export const UNSTATED_FINISH = "done";

const mapOf = (value: unknown) => (isMap(value) ? value : {});
const textOf = (value: unknown) => (typeof value === "string" || typeof value === "number" ? String(value) : undefined);
const countOf = (...given: unknown[]) => given.map((value) => Number(value ?? Number.NaN)).find(Number.isFinite);

function usageOf(usage: Record<string, unknown>) {
  const details = mapOf(usage.prompt_tokens_details);
  const input = countOf(usage.prompt_tokens, usage.input_tokens) ?? 0;
  // Some count the thinking only in the total.
  const stated = countOf(usage.completion_tokens, usage.output_tokens) ?? 0;
  const output = Math.max(stated, input > 0 ? (countOf(usage.total_tokens) ?? 0) - input : 0);
  const cached = countOf(details.cached_tokens, usage.prompt_cache_hit_tokens, usage.cached_tokens) ?? 0;
  const created = countOf(details.cache_creation_input_tokens, usage.cache_creation_input_tokens);
  const written = countOf(details.cache_write_tokens) ?? created;
  // With the user's own key at the provider behind it, OpenRouter's `cost` is only its fee.
  const upstream = usage.is_byok ? countOf(mapOf(usage.cost_details).upstream_inference_cost) : 0;
  const cost = countOf(usage.cost);
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_cache_hit_tokens: cached,
    prompt_tokens_details: { cached_tokens: cached, cache_write_tokens: written, cache_creation_input_tokens: written },
    cost: cost === undefined ? undefined : cost + (upstream ?? 0),
  };
}

export class ChatChunks {
  /** Once a finish reason has arrived, the answer is complete, even if the connection then fails. */
  isFinished = false;
  /** The arguments so far, by the index of their call. */
  private readonly calls = new Map<number, string>();

  /** Also accepts a whole completion, from a server that does not stream. */
  normalize(chunk: unknown): object {
    const { choices, usage: stated, x_groq } = mapOf(chunk);
    const choice = mapOf(Array.isArray(choices) ? choices[0] : undefined);
    const message = mapOf(choice.delta ?? choice.message);
    const { content, reasoning_content, reasoning, reasoning_details, refusal, tool_calls } = message;
    const delta = {
      content: Array.isArray(content) ? content : textOf(content),
      reasoning_content: textOf(reasoning_content) || textOf(reasoning),
      reasoning: textOf(reasoning),
      reasoning_details: Array.isArray(reasoning_details) ? reasoning_details : undefined,
      refusal: textOf(refusal),
      tool_calls: tool_calls ? [tool_calls].flat().flatMap((call) => this.normalizeCall(mapOf(call))) : undefined,
    };
    const usages = [stated, choice.usage, mapOf(x_groq).usage].filter(isMap).map(usageOf);
    const usage = usages.find((one) => one.total_tokens);
    return { choices: [{ index: 0, delta, finish_reason: this.finishOf(choice) }], usage };
  }

  /** Synthesises the final chunk at `[DONE]`. Incomplete arguments can then only mean that the output limit was hit. */
  last(): object[] {
    if (this.isFinished) return [];
    const isCut = [...this.calls.values()].some((text) => /^\s*\{/.test(text) && !/\}\s*$/.test(text));
    return [this.normalize({ choices: [{ finish_reason: isCut ? "length" : UNSTATED_FINISH }] })];
  }

  private finishOf({ finish_reason, native_finish_reason }: Record<string, unknown>): string | undefined {
    const stated = textOf(finish_reason);
    if (!stated || stated === "null") return undefined;
    this.isFinished = true;
    // OpenRouter has fewer finish reasons than its upstream providers.
    const native = textOf(native_finish_reason) ?? "";
    if (/malformed|refusal/i.test(native)) return native;
    return stated === "stop" && this.calls.size > 0 ? "tool_calls" : stated;
  }

  private normalizeCall({ index: stated, id, function: called, extra_content }: Record<string, unknown>) {
    const { name, arguments: given } = mapOf(called);
    const index = countOf(stated) ?? Math.max(0, this.calls.size - (name ? 0 : 1));
    const piece = typeof given === "object" && given ? JSON.stringify(given) : (textOf(given) ?? "");
    const isNew = !this.calls.has(index);
    this.calls.set(index, (this.calls.get(index) ?? "") + piece);
    const ownId = textOf(id) || (isNew ? newCallId() : undefined);
    const named = { name: textOf(name) || undefined, arguments: isNew ? "" : piece };
    const call = { index, id: ownId, type: "function", function: named, extra_content };
    // OpenRouter's package loses broken arguments that come together with the name.
    return isNew && piece ? [call, { index, function: { arguments: piece } }] : [call];
  }
}
