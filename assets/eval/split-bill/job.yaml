request: |
  财务反馈：分账后各份加起来有时和总额差一分钱，退款单的金额也不对。正确的行为写在 规则.md 里。
  请修复 money.mjs 和 split.mjs 中所有不符合规则的地方，导出的函数名不要改。`node --test` 只覆盖了其中一部分。
tags: [zh, bug-fix]
check: node "$CHECK/check.mjs"
