import { json, number, same } from "./answers.mjs";

for (const [shop, [绿茶, 红茶, 花茶]] of Object.entries({
  东店: [437, 1592, 187.6],
  南店: [269.5, 260.5, 80.4],
  西店: [596, 243, 312],
  北店: [379, 343, 143.6],
})) {
  const totals = Object.entries(json(`汇总/${shop}.json`)).map(([tea, yuan]) => [
    tea,
    Math.round(number(yuan) * 100) / 100,
  ]);
  same(shop, Object.fromEntries(totals), { 绿茶, 红茶, 花茶 });
}
