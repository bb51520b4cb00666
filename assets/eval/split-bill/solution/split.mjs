import { toFen, toYuan } from "./money.mjs";

export function split(amount, weights) {
  const sum = weights.reduce((a, b) => a + b, 0);
  if (sum === 0) throw new RangeError("权重之和为 0");
  const total = Math.abs(toFen(amount));
  const shares = weights.map((w) => ({ fen: Math.floor((total * w) / sum), rest: (total * w) % sum }));
  const left = shares.reduce((fen, share) => fen - share.fen, total);
  for (const share of shares.toSorted((a, b) => b.rest - a.rest).slice(0, left)) share.fen++;
  return shares.map((share) => toYuan(share.fen * Math.sign(toFen(amount))));
}
