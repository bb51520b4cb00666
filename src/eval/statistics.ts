// Intervals and tests at the 95% level.

export const SIGNIFICANCE = 0.05;
const Z = 1.959964;

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** The Wilson score interval for a share that was seen in `n` independent units. */
export function wilsonInterval(share: number, n: number): [low: number, high: number] {
  const shrinkage = 1 + Z ** 2 / n;
  const centre = (share + Z ** 2 / (2 * n)) / shrinkage;
  const radius = (Z * Math.sqrt((share * (1 - share)) / n + Z ** 2 / (4 * n ** 2))) / shrinkage;
  return [Math.max(0, centre - radius), Math.min(1, centre + radius)];
}

/**
 * The exact two-sided p-value of a paired sign-flip test: the chance of a total at least as far from zero, if each
 * difference were as likely to have the other sign. The differences are whole numbers, so there are few totals.
 */
export function signFlipTest(differences: number[]): number {
  let chances = new Map([[0, 1]]);
  for (const difference of differences) {
    const next = new Map<number, number>();
    for (const [total, chance] of chances)
      for (const reached of [total - difference, total + difference])
        next.set(reached, (next.get(reached) ?? 0) + chance / 2);
    chances = next;
  }
  const observed = Math.abs(sum(differences));
  return Math.min(1, sum([...chances].map(([total, chance]) => (Math.abs(total) >= observed ? chance : 0))));
}

/** Holm's adjustment, since one of many comparisons easily looks real by chance. */
export function holmAdjusted(pValues: number[]): number[] {
  const scaled = pValues.toSorted((a, b) => a - b).map((p, rank) => ({ p, bound: p * (pValues.length - rank) }));
  return pValues.map((own) => Math.min(1, Math.max(...scaled.filter(({ p }) => p <= own).map(({ bound }) => bound))));
}
