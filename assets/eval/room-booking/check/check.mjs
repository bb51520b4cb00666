import { cases, load, pass } from "./code.mjs";

const { createCalendar } = await load("booking.mjs");
let calendar = createCalendar();
const call = (method, ...args) => calendar[method](...args);
function conflicts(...args) {
  try {
    return `no error, but ${calendar.book(...args)}`;
  } catch (error) {
    return error.conflicts;
  }
}
const wait = { wait: true };

cases(call, [
  ["book", "a", 60, 90, 1],
  ["book", "a", 0, 60, 2],
  ["book", "b", 0, 90, wait, 3],
  ["book", "a", 5, 5, RangeError],
  ["book", "c", 0.5, 9, wait, RangeError],
]);
cases(conflicts, [["a", 50, 70, [2, 1]]]);
try {
  calendar.list("a")[0].end = 999;
} catch {
  // A frozen result protects the calendar too.
}
cases(call, [
  [
    "list",
    "a",
    [
      { id: 2, start: 0, end: 60 },
      { id: 1, start: 60, end: 90 },
    ],
  ],
  ["list", "none", []],
  ["status", 3, "confirmed"],
  ["book", "a", 200, 210, 4],
  ["cancel", 4, true],
  ["cancel", 4, false],
  ["status", 4, null],
  ["move", 4, 300, false],
]);

calendar = createCalendar({ gap: 10 });
cases(call, [
  ["book", "a", 100, 200, 1],
  ["book", "a", 210, 220, 2],
  ["move", 1, 101, false],
  ["move", 1, 95, true],
]);
cases(conflicts, [
  ["a", 50, 86, [1]],
  ["a", 229, 240, [2]],
]);
cases(call, [
  ["book", "a", 100, 120, wait, 3],
  ["book", "a", 110, 150, wait, 4],
  ["book", "a", 105, 145, wait, 5],
  ["book", "a", 160, 170, wait, 6],
  ["book", "a", 90, 190, wait, 7],
  ["move", 3, 900, false],
  ["cancel", 7, true],
  ["status", 4, "waiting"],
]);
cases(conflicts, [["a", 110, 115, [1]]]);
cases(call, [
  ["move", 1, 500, true],
  [
    "list",
    "a",
    [
      { id: 4, start: 110, end: 150 },
      { id: 6, start: 160, end: 170 },
      { id: 2, start: 210, end: 220 },
      { id: 1, start: 500, end: 600 },
    ],
  ],
  ["cancel", 4, true],
  ["status", 5, "confirmed"],
  ["status", 3, "waiting"],
]);
pass();
