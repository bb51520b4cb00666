// What a try at a model can cost at most, for whoever keeps a budget. Nothing is sent that has not been reserved.
import type { Thinking } from "../config/schema.ts";
import type { Answer, ModelRequest } from "./conversation.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Fault } from "./faults.ts";
import { thinkingBeyondLimit } from "./thinking.ts";
import { NO_USAGE, type Usage } from "./usage.ts";

/** What a provider's chat template and its instructions about tools add to a request. */
const TEMPLATE_TOKENS = 512;

export interface Quote {
  model: string;
  /** The output limit that it would like. */
  outputLimit: number;
  worstCase(outputLimit: number): Usage;
}

export interface Hold {
  outputLimit: number;
  /** Without a usage, all that was reserved is charged. */
  settle(usage: Usage | undefined): Promise<void>;
}

export interface Meter {
  /** Gives nothing if there is no cap, and then does not ask for the quote. */
  reserve(quote: () => Quote): Promise<Hold | undefined>;
}

/** No tokenizer makes more than one token of a byte. */
function quoteFor(endpoint: Endpoint, request: ModelRequest, thinking: Thinking | undefined): Quote {
  const input = Buffer.byteLength(JSON.stringify(request)) + TEMPLATE_TOKENS;
  return {
    model: endpoint.name,
    outputLimit: endpoint.maxOutputTokens,
    worstCase(outputLimit) {
      const output = outputLimit + thinkingBeyondLimit(endpoint, thinking);
      const [plain = null, cached] = [0, input].map((cacheWrite) =>
        endpoint.costUsd({ input, output, cacheRead: 0, cacheWrite }),
      );
      return {
        inputTokens: input,
        outputTokens: output,
        costUsd: plain === null ? null : Math.max(plain, cached ?? 0),
      };
    },
  };
}

function knownUsage(reply: Answer | Fault | undefined): Usage | undefined {
  if (!reply || !("role" in reply)) return reply && (reply.usage ?? (reply.hadOutput ? undefined : NO_USAGE));
  return reply.usage.inputTokens > 0 && reply.usage.outputTokens > 0 ? reply.usage : undefined;
}

export async function metered(
  endpoint: Endpoint,
  request: ModelRequest,
  { meter, thinking }: { meter: Meter; thinking: Thinking | undefined },
  call: (endpoint: Endpoint) => Promise<Answer | Fault>,
): Promise<Answer | Fault> {
  const hold = await meter.reserve(() => quoteFor(endpoint, request, thinking));
  if (!hold) return call(endpoint);
  let reply: Answer | Fault | undefined;
  try {
    reply = await call({ ...endpoint, maxOutputTokens: hold.outputLimit });
    return reply;
  } finally {
    await hold.settle(knownUsage(reply));
  }
}
