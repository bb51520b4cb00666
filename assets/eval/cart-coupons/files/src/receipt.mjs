import { checkout } from "./checkout.mjs";

const yuan = (fen) => (fen / 100).toFixed(2);

export function receipt(items) {
  const { shipping, total } = checkout(items);
  const lines = items.map((item) => `${item.name} x${item.count} ${yuan(item.price * item.count)}`);
  return [...lines, `运费 ${yuan(shipping)}`, `实付 ${yuan(total)}`].join("\n");
}
