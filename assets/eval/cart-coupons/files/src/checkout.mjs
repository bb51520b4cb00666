import { shippingFor } from "./shipping.mjs";

/** items 的每一项是一个商品行：{ name, category, price, count, special? } */
export function checkout(items) {
  const subtotal = items.reduce((sum, item) => sum + item.price * item.count, 0);
  const shipping = shippingFor(subtotal);
  return { subtotal, shipping, total: subtotal + shipping };
}
