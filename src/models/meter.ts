// What a call to a model may cost and has cost, for whoever keeps a budget.
import type { Thinking } from "../config/schema.ts";
import { type Answer, type ModelRequest, pictureTokensIn } from "./conversation.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Fault } from "./faults.ts";
import { thinkingBeyondLimit } from "./thinking.ts";
import { BYTES_PER_TOKEN, NO_USAGE, type Usage } from "./usage.ts";

/** What a provider's chat template and its instructions about tools add to a request. */
const TEMPLATE_TOKENS = 512;

export interface Quote {
  model: string;
  isFree: boolean;
  /** The output limit that it would like. */
  outputLimit: number;
  worstCase(outputLimit: number): Usage;
}

export interface Reservation {
  outputLimit: number;
  /** `isGuess`: the provider has not said what it billed, so a cap that reserves charges all that it reserved. */
  settle(usage: Usage, isGuess: boolean): Promise<void>;
}

export interface Meter {
  /** Throws if a cap leaves no room for the call. */
  reserve(quote: Quote): Promise<Reservation>;
  /** These two are for an outside agent, whose calls cannot be quoted. `check` throws once a cap is reached. */
  check(): Promise<void>;
  charge(usage: Usage): Promise<void>;
}

/** The run may make no more calls under its budget. */
export class OverBudget extends Error {
  constructor(readonly reason: "cap" | "turn-limit") {
    super(reason);
  }
}

export const UNMETERED: Meter = {
  reserve: async ({ outputLimit }) => ({ outputLimit, settle: async () => {} }),
  check: async () => {},
  charge: async () => {},
};

const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

function priced(endpoint: Endpoint, input: number, output: number, cacheWrite = 0): Usage {
  const costUsd = endpoint.costUsd({ input, output, cacheRead: 0, cacheWrite });
  return { inputTokens: input, outputTokens: output, costUsd };
}

function quoteFor(endpoint: Endpoint, request: ModelRequest, thinking: Thinking | undefined): Quote {
  let input: number | undefined;
  return {
    model: endpoint.name,
    isFree: priced(endpoint, 1000, 1000).costUsd === 0,
    outputLimit: endpoint.maxOutputTokens,
    worstCase(outputLimit) {
      // No tokenizer makes more than one token of a byte.
      input ??= bytesOf(request) + TEMPLATE_TOKENS + pictureTokensIn(request.messages);
      const output = outputLimit + thinkingBeyondLimit(endpoint, thinking);
      const [plain, cached] = [priced(endpoint, input, output), priced(endpoint, input, output, input)];
      return (cached.costUsd ?? 0) > (plain.costUsd ?? 0) ? cached : plain;
    },
  };
}

function knownUsage(reply: Answer | Fault | undefined): Usage | undefined {
  if (!reply || !("role" in reply)) return reply && (reply.usage ?? (reply.hadOutput ? undefined : NO_USAGE));
  return reply.usage.inputTokens > 0 && reply.usage.outputTokens > 0 ? reply.usage : undefined;
}

function guessedUsage(endpoint: Endpoint, request: ModelRequest, reply: Answer | Fault | undefined): Usage {
  const outputBytes = reply && "role" in reply ? bytesOf(reply.parts) : (reply?.outputBytes ?? 0);
  return priced(endpoint, Math.ceil(bytesOf(request) / BYTES_PER_TOKEN), Math.ceil(outputBytes / BYTES_PER_TOKEN));
}

export async function metered(
  endpoint: Endpoint,
  request: ModelRequest,
  { meter, thinking }: { meter: Meter; thinking: Thinking | undefined },
  call: (endpoint: Endpoint) => Promise<Answer | Fault>,
): Promise<Answer | Fault> {
  const reservation = await meter.reserve(quoteFor(endpoint, request, thinking));
  let reply: Answer | Fault | undefined;
  try {
    reply = await call({ ...endpoint, maxOutputTokens: reservation.outputLimit });
    // So that a report does not leave out an answer that broke off.
    const brokeOff = "kind" in reply || reply.wasCutShort;
    return brokeOff && !knownUsage(reply) ? { ...reply, usage: guessedUsage(endpoint, request, reply) } : reply;
  } finally {
    const known = knownUsage(reply);
    await reservation.settle(known ?? guessedUsage(endpoint, request, reply), !known);
  }
}
