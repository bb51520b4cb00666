export interface Usage {
  /** All input, cached or not. */
  inputTokens: number;
  /** The part of the input that the provider read from its cache. Absent if there was none. */
  cachedTokens?: number | undefined;
  outputTokens: number;
  /** `null` when any part has no known price: unknown is not zero. */
  costUsd: number | null;
}

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, costUsd: 0 };

export const addUsage = (a: Usage, b: Usage): Usage => ({
  inputTokens: a.inputTokens + b.inputTokens,
  outputTokens: a.outputTokens + b.outputTokens,
  costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
});
