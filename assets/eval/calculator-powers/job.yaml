request: |
  Extend the expression language in src/. calculate(text) in src/evaluate.mjs and format(text) in src/format.mjs must
  both handle:

  - `^` for powers. It binds tightest and groups to the right: 2^3^2 is 512.
  - Unary minus, which may be repeated. It binds tighter than `*` and `/`, but looser than `^`, so -2^2 is -4. It may
    start any operand, an exponent too: 2^-1 is 0.5.
  - The functions min(...) and max(...), with one or more arguments separated by commas.

  format keeps only the parentheses without which the text would parse to a different tree, as it does now. It puts one
  space on each side of a binary operator and after a comma, and none after a unary minus. Both functions throw a
  SyntaxError for malformed input, which includes an unknown function.
tags: [en, feature]
check: node "$CHECK/check.mjs"
