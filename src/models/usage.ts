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

/** For estimates. It is about right for English, code and Chinese alike. */
export const BYTES_PER_TOKEN = 3.5;

export const addUsage = (a: Usage, b: Usage): Usage => ({
  inputTokens: a.inputTokens + b.inputTokens,
  cachedTokens: (a.cachedTokens ?? 0) + (b.cachedTokens ?? 0) || undefined,
  outputTokens: a.outputTokens + b.outputTokens,
  costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
});
