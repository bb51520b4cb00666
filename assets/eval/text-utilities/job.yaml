request: |
  Write four ES modules. They are independent of each other, and each has the named exports given here.

  slug.mjs: slugify(text, taken = []) lower-cases the text and strips accents from letters (é becomes e). Each run of
  characters other than a-z and 0-9 becomes one hyphen, with none at either end. An empty result becomes "untitled". If
  the slug is in the array `taken`, it appends the first of -2, -3, ... that gives a free one.

  wrap.mjs: wrap(text, width) returns an array of lines of at most `width` characters, each filled with as many words as
  fit, joined by single spaces. Any white space separates words. A word longer than `width` starts on a new line and is cut
  into pieces of `width`, and further words may follow its last piece. Text with no words gives [].

  duration.mjs: parseDuration(text) turns text such as "1h30m" or "2d 5s" into seconds. There is at least one part, each
  a whole number directly followed by d, h, m or s. Units come in that order and at most once, with optional spaces between
  parts. Anything else throws a RangeError. formatDuration(seconds) does the reverse, with the largest units possible,
  one space between parts and no zero parts, except that 0 is "0s".

  ranges.mjs: formatRanges(numbers) takes non-negative integers in any order, perhaps repeated, and returns text such as
  "1-3,5,7,8": ascending, with a range only for three or more in a row. It leaves its argument unchanged, and [] gives "".
tags: [en, split]
check: node "$CHECK/check.mjs"
