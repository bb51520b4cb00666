// Long lists, without holding the event loop.
import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

export interface Page {
  offset?: number | undefined;
  limit?: number | undefined;
}

export const pageOf = <Item>(items: readonly Item[], { offset = 0, limit }: Page): Item[] =>
  items.slice(offset, limit === undefined ? undefined : offset + limit);

/** SQLite's queries never leave the microtask queue, so a loop over thousands has to let timers and sockets in. */
export async function mapYielding<Item, Result>(items: readonly Item[], convert: (item: Item) => Promise<Result>) {
  const results: Result[] = [];
  let yieldedAt = performance.now();
  for (const item of items) {
    results.push(await convert(item));
    if (performance.now() - yieldedAt < SLICE_MS) continue;
    await setImmediate();
    yieldedAt = performance.now();
  }
  return results;
}
