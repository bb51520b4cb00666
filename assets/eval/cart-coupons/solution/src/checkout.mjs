import { shippingFor } from "./shipping.mjs";

const applies = (coupon, item) => coupon && !item.special && (!coupon.category || coupon.category === item.category);

function price(items, percent, amount) {
  let [subtotal, discount, eligible] = [0, 0, 0];
  for (const item of items) {
    const line = item.price * item.count;
    const off = applies(percent, item) ? Math.floor((line * percent.off) / 100) : 0;
    subtotal += line;
    discount += off;
    if (applies(amount, item)) eligible += line - off;
  }
  if (amount && eligible >= amount.threshold) discount += Math.min(amount.off, eligible);
  const shipping = shippingFor(subtotal - discount);
  const used = [percent, amount].filter(Boolean).map((coupon) => coupon.code);
  return { subtotal, discount, used, shipping, total: subtotal - discount + shipping };
}

export function checkout(items, coupons = [], today = "") {
  const choices = (type) => [undefined, ...coupons.filter((c) => c.type === type && c.expires >= today)];
  return choices("percent")
    .flatMap((percent) => choices("amount").map((amount) => price(items, percent, amount)))
    .sort((a, b) => a.total - b.total || a.used.length - b.used.length)[0];
}
