request: |
  median(numbers) in median.mjs gives wrong results: median([10, 9, 2]) should be 9. For an even count it should
  return the mean of the two middle numbers. Fix it. It must not change the array that it is given, which is never empty.
tags: [small, en, bug-fix]
check: node "$CHECK/check.mjs"
