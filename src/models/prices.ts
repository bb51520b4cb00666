import type { ProviderSettings } from "../config/schema.ts";

export interface Tokens {
  /** All input, the cached part included. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface Rates {
  contextWindow: number | undefined;
  costUsd(tokens: Tokens): number | null;
}

type Listed = ProviderSettings["models"][number];

/** What the config says of a model wins over the price list, which ships with Muster and is never fetched. */
export async function ratesOf(modelId: string, listed: Listed | undefined, providerId?: string): Promise<Rates> {
  const list = providerId ? await import("@pydantic/genai-prices") : undefined;
  const lookUp = (usage: Record<string, number>) => list?.calcPrice(usage, modelId, { providerId });
  return {
    contextWindow: listed?.contextWindow ?? lookUp({})?.model.context_window,
    costUsd({ input, output, cacheRead, cacheWrite }) {
      const fresh = Math.max(0, input - cacheRead - cacheWrite);
      const cost = listed?.cost;
      if (!cost) {
        const cached = { cache_read_tokens: cacheRead, cache_write_tokens: cacheWrite };
        const usage = { input_tokens: fresh + cacheRead + cacheWrite, output_tokens: output, ...cached };
        return lookUp(usage)?.total_price ?? null;
      }
      const cached = cacheRead * (cost.cacheRead ?? cost.input) + cacheWrite * (cost.cacheWrite ?? cost.input);
      return (fresh * cost.input + cached + output * cost.output) / 1e6;
    },
  };
}
