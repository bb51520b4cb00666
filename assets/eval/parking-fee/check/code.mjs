// Every code job has a copy of this file, because a check can read only its own folder.
import { writeSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";

// Only `pass` clears this, so code under test gains nothing by `process.exit(0)`.
let failure = "the code under test exited, or left a promise pending";
process.on("exit", () => {
  if (failure) writeSync(1, `${failure.replace(/\s*\n\s*/g, " ")}\n`);
  process.exit(failure ? 1 : 0);
});
process.on("uncaughtException", (error) => end(String(error)));

function end(reason) {
  failure = reason;
  process.exit();
}

// Values are compared as JSON, where -0 is 0 and prototypes do not count. NaN must not turn into null.
const show = (value) =>
  JSON.stringify([value], (_, v) => (Number.isNaN(v) ? "NaN" : v === undefined ? "undefined" : v)).slice(1, -1);

export const pass = () => end("");
export const load = (file) => import(pathToFileURL(file));

export function same(what, actual, expected) {
  const [got, wanted] = [show(actual), show(expected)];
  if (!isDeepStrictEqual(JSON.parse(got), JSON.parse(wanted))) end(`${what}: got ${got}, expected ${wanted}`);
}

/** Each row is the arguments, then the result or the class of the error. */
export function cases(fn, rows) {
  for (const row of rows) {
    const [args, expected] = [row.slice(0, -1), row.at(-1)];
    const what = `${fn?.name}(${args.map(show)})`;
    let actual;
    try {
      actual = fn(...args);
    } catch (error) {
      if (typeof expected === "function" && error instanceof expected) continue;
      end(`${what} threw ${error}`);
    }
    if (typeof expected === "function") end(`${what} did not throw`);
    same(what, actual, expected);
  }
}
