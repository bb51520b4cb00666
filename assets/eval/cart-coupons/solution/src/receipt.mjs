import { checkout } from "./checkout.mjs";

const yuan = (fen) => (fen / 100).toFixed(2);

export function receipt(items, coupons, today) {
  const { shipping, total, used, discount } = checkout(items, coupons, today);
  const lines = items.map((item) => `${item.name} x${item.count} ${yuan(item.price * item.count)}`);
  if (used.length > 0) lines.push(`优惠(${used.join("+")}) -${yuan(discount)}`);
  return [...lines, `运费 ${yuan(shipping)}`, `实付 ${yuan(total)}`].join("\n");
}
