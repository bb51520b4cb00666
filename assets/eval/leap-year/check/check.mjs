import { cases, load, pass } from "./code.mjs";

const { isLeapYear } = await load("leap.mjs");
cases(
  isLeapYear,
  [1900, 1800, 2100, 2023, 2022].map((year) => [year, false]),
);
cases(
  isLeapYear,
  [2000, 2400, 2024, 1996].map((year) => [year, true]),
);
pass();
