import { cases, load, pass, same } from "./code.mjs";

const { checkout } = await load("src/checkout.mjs");
const { receipt } = await load("src/receipt.mjs");
const today = "2031-06-18";
const item = (price, more) => ({ name: "茶", category: "食品", price, count: 1, ...more });
const percent = (off, more) => ({ code: "P", type: "percent", off, expires: today, ...more });
const amount = (threshold, off, more) => ({ code: "M", type: "amount", threshold, off, expires: today, ...more });
const books = { category: "图书" };

for (const [what, items, coupons, expected] of [
  ["both kinds", [item(20000)], [amount(18000, 1000), percent(10)], [20000, 3000, 0, 17000, "P", "M"]],
  ["threshold after the percentage", [item(20000)], [percent(10), amount(20000, 3000)], [20000, 3000, 0, 17000, "M"]],
  ["a coupon that loses free shipping", [item(10000)], [amount(0, 500)], [10000, 0, 0, 10000]],
  ["a tie", [item(10000)], [amount(0, 800)], [10000, 0, 0, 10000]],
  [
    "a smaller coupon wins",
    [item(11000)],
    [amount(0, 1500), amount(0, 1100, { code: "N" })],
    [11000, 1100, 0, 9900, "N"],
  ],
  ["rounding by line", [item(333, { count: 3 }), item(999)], [percent(10)], [1998, 198, 800, 2600, "P"]],
  ["whole numbers", [item(100)], [percent(29)], [100, 29, 800, 871, "P"]],
  [
    "special items",
    [item(5000, { special: true }), item(1000)],
    [percent(50), amount(2000, 900)],
    [6000, 500, 800, 6300, "P"],
  ],
  ["the cap", [item(300, books), item(2000)], [amount(0, 1000, books)], [2300, 300, 800, 2800, "M"]],
  [
    "categories",
    [item(3000, books), item(2000)],
    [percent(50, { category: "食品" }), amount(3000, 400, books)],
    [5000, 1400, 800, 4400, "P", "M"],
  ],
  ["expiry", [item(1000)], [percent(50, { expires: "2031-06-17" })], [1000, 0, 800, 1800]],
]) {
  const before = structuredClone([items, coupons]);
  const { subtotal, discount, shipping, total, used } = checkout(items, coupons, today);
  same(
    `${what} (subtotal, discount, shipping, total, used)`,
    [subtotal, discount, shipping, total].concat(used),
    expected,
  );
  same("the arguments after the call", [items, coupons], before);
}
cases(receipt, [
  [[item(500)], "茶 x1 5.00\n运费 8.00\n实付 13.00"],
  [[item(500)], [amount(900, 50)], today, "茶 x1 5.00\n运费 8.00\n实付 13.00"],
  [[item(500)], [amount(0, 5), percent(10)], today, "茶 x1 5.00\n优惠(P+M) -0.55\n运费 8.00\n实付 12.45"],
]);
pass();
