import { cases, load, pass, same } from "./code.mjs";

const { slugify } = await load("slug.mjs");
cases(slugify, [
  [" Crème Brûlée: 2_go! ", "creme-brulee-2-go"],
  ["?!", "untitled"],
  ["", ["untitled"], "untitled-2"],
  ["A", ["a", "a-2", "a-4"], "a-3"],
  ["a", ["a-2"], "a"],
]);

const { wrap } = await load("wrap.mjs");
cases(wrap, [
  ["aa bb\n\tc  dddd", 5, ["aa bb", "c", "dddd"]],
  ["a bcdefgh i", 5, ["a", "bcdef", "gh i"]],
  ["abcdef g", 3, ["abc", "def", "g"]],
  [" \n", 4, []],
]);

const { parseDuration, formatDuration } = await load("duration.mjs");
cases(parseDuration, [
  ["1d2h 3m  4s", 93784],
  ["90m", 5400],
  ["0s", 0],
]);
cases(
  parseDuration,
  ["", "5", "1m1h", "1h1h", "1.5h", "-1s", "1 h", "1hx"].map((text) => [text, RangeError]),
);
cases(formatDuration, [
  [0, "0s"],
  [3600, "1h"],
  [86461, "1d 1m 1s"],
  [8640000, "100d"],
]);

const { formatRanges } = await load("ranges.mjs");
const numbers = [11, 9, 10, 2, 1, 2, 100];
cases(formatRanges, [
  [numbers, "1,2,9-11,100"],
  [[], ""],
  [[0], "0"],
  [[3, 2, 1, 0, 5], "0-3,5"],
]);
same("the array after formatRanges", numbers, [11, 9, 10, 2, 1, 2, 100]);
pass();
