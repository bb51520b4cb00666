request: |
  Write the four modules that the files in specs/ describe: src/csv.mjs, src/version.mjs, src/glob.mjs and
  src/schedule.mjs. They are ES modules with named exports, use no packages, and do not depend on each other.
tags: [en, split]
check: node "$CHECK/check.mjs"
