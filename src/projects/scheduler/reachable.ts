/** The starts, then all that `next` leads to from them, nearest first. */
export function reachedFrom<Item>(starts: readonly Item[], next: (item: Item) => readonly Item[]): Item[] {
  const reached = new Set(starts);
  for (const item of reached) for (const other of next(item)) reached.add(other);
  return [...reached];
}
