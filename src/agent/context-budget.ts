// Divides a prompt's space among other agents' results.

/** Results get about a quarter of the model's window. */
const BYTES_PER_WINDOW_TOKEN = 0.75;
const ASSUMED_WINDOW = 32_000;
const MAX_BYTES = 100_000;

export const contextBudgetBytes = (contextWindow = ASSUMED_WINDOW): number =>
  Math.min(MAX_BYTES, contextWindow * BYTES_PER_WINDOW_TOKEN);

/** The most bytes that one text may take. Short texts stay whole, and the long ones share what is left equally. */
export function maxBytesPerText(texts: readonly string[], roomBytes: number): number {
  const sizes = texts.map((text) => Buffer.byteLength(text)).sort((a, b) => a - b);
  let left = roomBytes;
  for (const [index, size] of sizes.entries()) {
    const share = left / (sizes.length - index);
    if (size > share) return share;
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}
