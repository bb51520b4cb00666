import { cases, load, pass } from "./code.mjs";

const { greet } = await load("greet.mjs");
cases(greet, [
  ["team", "Hello, team!"],
  ["Night Shift", "Hello, Night Shift!"],
  ["", "Hello, stranger!"],
  ["Hello, stranger!"],
]);
pass();
