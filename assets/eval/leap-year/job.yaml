request: |
  leap.mjs 里的 isLeapYear(year) 把 1900 年算成了闰年，请修好它。规则：能被 4 整除的年份是闰年，但整百的年份要能被 400 整除才是闰年。
  函数返回 true 或 false。
tags: [small, zh, bug-fix]
check: node "$CHECK/check.mjs"
