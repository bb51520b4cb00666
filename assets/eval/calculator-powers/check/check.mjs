import { cases, load, pass } from "./code.mjs";

const { calculate } = await load("src/evaluate.mjs");
const { format } = await load("src/format.mjs");
for (const [text, value, formatted] of [
  ["1+(2+3)", 6, "1 + (2 + 3)"],
  ["(8/4)/2", 1, "8 / 4 / 2"],
  ["2^(2^3)", 256, "2 ^ 2 ^ 3"],
  ["(2^2)^3", 64, "(2 ^ 2) ^ 3"],
  ["-(3^2)", -9, "-3 ^ 2"],
  ["(-3)^2", 9, "(-3) ^ 2"],
  ["(4^(-1))*8", 2, "4 ^ -1 * 8"],
  ["2^(-(1^2))", 0.5, "2 ^ -1 ^ 2"],
  ["2^((-1)^2)", 2, "2 ^ (-1) ^ 2"],
  ["2^(1*3)", 8, "2 ^ (1 * 3)"],
  ["-(2*3)", -6, "-(2 * 3)"],
  ["(-2)*(-3)", 6, "-2 * -3"],
  ["1-(-(-2.5))", -1.5, "1 - --2.5"],
  ["(max(1,(2+3),min(4)))^2", 25, "max(1, 2 + 3, min(4)) ^ 2"],
  ["-(min(3,-1))", 1, "-min(3, -1)"],
]) {
  cases(calculate, [
    [text, value],
    [formatted, value],
  ]);
  cases(format, [
    [text, formatted],
    [formatted, formatted],
  ]);
}
const malformed = ["", "2^", "-", "min()", "max(1,)", "max(1", "min 1", "(1,2)", "abs(1)", "constructor(1)", "2 3"];
for (const fn of [calculate, format])
  cases(
    fn,
    malformed.map((text) => [text, SyntaxError]),
  );
pass();
