request: |
  Users of cache.mjs report that entries in use get evicted, and that stale data sometimes comes back after a delete.
  README.md says how the cache should behave. Fix every way in which cache.mjs departs from it, not only those that
  `node --test` shows.
tags: [en, bug-fix]
check: node "$CHECK/check.mjs"
