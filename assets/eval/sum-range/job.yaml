request: |
  Fix the bug in range.mjs. sumRange(from, to) should add up the integers from `from` to `to`, both included, so
  sumRange(1, 4) is 10. It returns 0 when `from` is greater than `to`.
tags: [small, en, bug-fix]
check: node "$CHECK/check.mjs"
