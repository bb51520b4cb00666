import { cases, load, pass } from "./code.mjs";

const { sumRange } = await load("range.mjs");
cases(sumRange, [
  [1, 4, 10],
  [5, 5, 5],
  [-3, 2, -3],
  [10, 100, 5005],
  [4, 3, 0],
  [9, 2, 0],
]);
pass();
