// The usage of one outside agent process. Tokens are reported after each prompt, and cost as a running total.
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { Usage } from "../models/usage.ts";
import type { Dialect } from "./dialects/dialect.ts";
import { hasFinished } from "./own-calls.ts";

const count = z.int().min(0);
const optionalCount = count.nullish().transform((tokens) => tokens ?? 0);

/** A draft part of the protocol, which each agent interprets differently. */
const reported = z.object({
  usage: z.object({
    inputTokens: count,
    outputTokens: count,
    cachedReadTokens: optionalCount,
    cachedWriteTokens: optionalCount,
    thoughtTokens: optionalCount,
    totalTokens: count.nullish(),
  }),
});

/** Claude Code's `usage` leaves out its sub-agents and compactions. These rows, one for each model, have them. */
const modelTokens = z.object({
  inputTokens: count,
  cachedInputTokens: count,
  cachedWriteTokens: count,
  outputTokens: count,
});
const modelRows = z.array(z.object({ token_count: modelTokens }));
const byModel = z.object({ _meta: z.object({ quota: z.object({ model_usage: modelRows }) }) });

interface Tokens {
  input: number;
  cached: number;
  output: number;
}

const NO_TOKENS: Tokens = { input: 0, cached: 0, output: 0 };
const add = (a: Tokens, b: Tokens): Tokens => ({
  input: a.input + b.input,
  cached: a.cached + b.cached,
  output: a.output + b.output,
});

function tokensIn(response: unknown, { countsThoughtsApart }: Dialect): Tokens | undefined {
  const usage = reported.safeParse(response).data?.usage;
  if (!usage) return undefined;
  const { inputTokens, outputTokens, cachedReadTokens, thoughtTokens } = usage;
  const cache = cachedReadTokens + usage.cachedWriteTokens;
  // Only the total tells whether cache and thoughts are counted beside the input and output, or within them.
  const rest = (usage.totalTokens ?? inputTokens + cache + outputTokens) - inputTokens - outputTokens;
  const cacheApart = cache > inputTokens || (rest >= cache && rest !== thoughtTokens) ? cache : 0;
  const thoughtsApart = countsThoughtsApart || rest - cacheApart >= thoughtTokens ? thoughtTokens : 0;
  const own = { input: inputTokens + cacheApart, cached: cachedReadTokens, output: outputTokens + thoughtsApart };

  const all = (byModel.safeParse(response).data?._meta.quota.model_usage ?? [])
    .map(({ token_count: row }) => ({
      input: row.inputTokens + row.cachedInputTokens + row.cachedWriteTokens,
      cached: row.cachedInputTokens,
      output: row.outputTokens,
    }))
    .reduce(add, NO_TOKENS);
  return all.input > own.input ? all : own;
}

export class UsageTracker {
  /** Whether the model has been used since the last `take`, even if the agent has reported no cost. */
  hasSpent = false;
  private tokens = NO_TOKENS;
  /** `undefined` until the agent reports a cost. */
  private costUsd: number | undefined;
  private lastTotalUsd = 0;
  /** The size of the context at each model call of the present prompt. */
  private contexts = [0];

  constructor(private readonly dialect: Dialect) {}

  onUpdate(update: SessionUpdate): void {
    if (update.sessionUpdate === "tool_call_update" && hasFinished(update)) this.contexts.push(0);
    if (update.sessionUpdate === "tool_call") this.hasSpent = true;
    if (update.sessionUpdate !== "usage_update") return;
    this.contexts[this.contexts.length - 1] = update.used;
    if (update.cost?.currency !== "USD" || update.cost.amount < 0) return;
    const { amount } = update.cost;
    // A total that decreases has been reset.
    this.costUsd = (this.costUsd ?? 0) + (amount >= this.lastTotalUsd ? amount - this.lastTotalUsd : amount);
    this.lastTotalUsd = amount;
  }

  /** A prompt that fails or is cut off may report no tokens. Each of its model calls has still read the whole context. */
  endPrompt(response?: unknown): void {
    const counted = tokensIn(response, this.dialect);
    const input = this.contexts.reduce((sum, size) => sum + size);
    this.tokens = add(this.tokens, counted?.input ? counted : { ...NO_TOKENS, ...counted, input });
    this.contexts = [0];
    this.hasSpent ||= this.tokens.input > 0 || Boolean(this.costUsd);
  }

  /** Returns and resets the usage of finished prompts. */
  take(): Usage {
    const { tokens, costUsd = null } = this;
    this.tokens = NO_TOKENS;
    this.costUsd = undefined;
    this.hasSpent = false;
    const cached = tokens.cached > 0 ? { cachedTokens: tokens.cached } : {};
    return { inputTokens: tokens.input, ...cached, outputTokens: tokens.output, costUsd };
  }
}
