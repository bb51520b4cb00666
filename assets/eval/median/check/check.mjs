import { cases, load, pass, same } from "./code.mjs";

const { median } = await load("median.mjs");
cases(median, [
  [[10, 9, 2], 9],
  [[7], 7],
  [[100, 3, 20, 4], 12],
  [[1, 2], 1.5],
  [[-1, -10, -2, 5, 5], -1],
]);
const numbers = [3, 1, 2];
median(numbers);
same("the array after the call", numbers, [3, 1, 2]);
pass();
