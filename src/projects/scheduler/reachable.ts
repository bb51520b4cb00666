/** Breadth-first search: returns `starts`, then everything reachable through `next`. */
export function reachableFrom<Item>(starts: readonly Item[], next: (item: Item) => readonly Item[]): Item[] {
  const reached = new Set(starts);
  for (const item of reached) for (const other of next(item)) reached.add(other);
  return [...reached];
}

/** Each item after all that `before` returns for it. Leaves out the items that are on a cycle, or after one. */
export function topologicalOrder<Item>(items: readonly Item[], before: (item: Item) => readonly Item[]): Item[] {
  const entries = new Map(items.map((item) => [item, { item, unmet: before(item).length, next: [] as Item[] }]));
  for (const item of items) for (const other of before(item)) entries.get(other)?.next.push(item);
  const ready = [...entries.values()].filter(({ unmet }) => unmet === 0);
  for (const { next } of ready) {
    for (const item of next) {
      const entry = entries.get(item);
      if (entry && --entry.unmet === 0) ready.push(entry);
    }
  }
  return ready.map(({ item }) => item);
}
