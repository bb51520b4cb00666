request: |
  给结算程序加上优惠券。src/checkout.mjs 的 checkout 和 src/receipt.mjs 的 receipt 都改为接收 (items, coupons, today)，
  不传后两个参数时照常结算。金额的单位都是分，日期形如 "2031-06-18"。

  - 折扣券 { code, type: "percent", off, category, expires }：每个适用的商品行减去该行金额的 off%，减去的金额逐行向下取整到分。
  - 满减券 { code, type: "amount", threshold, off, category, expires }：适用商品行的金额之和达到 threshold 就减 off，但最多减到这些行为 0。
  - category 可以省略，表示不限品类。带 special: true 的特价商品不适用任何券，也不计入满减门槛。券在 expires 当天仍然有效。
  - 每种券最多用一张。先算折扣，满减按折后金额计算。是否包邮改按全部优惠之后的商品金额判断。
  - 自动选出含运费的实付最低的用法，也可以不用券。实付相同时，选用券张数少的。
  - checkout 的结果增加 discount（优惠总额）和 used（所用券的 code 数组，折扣券在前），subtotal 仍是优惠前的金额。不要改动传入的数据。
  - 用了券时，小票在“运费”的上一行增加一行，形如 `优惠(A+B) -12.50`，只用一张则形如 `优惠(A) -5.00`。
tags: [zh, feature]
check: node "$CHECK/check.mjs"
