import { toFen, toYuan } from "./money.mjs";

export function split(amount, weights) {
  const sum = weights.reduce((a, b) => a + b, 0);
  return weights.map((weight) => toYuan(Math.round((toFen(amount) * weight) / sum)));
}
