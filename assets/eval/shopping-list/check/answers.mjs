// Every job with a written answer has a copy of this file, because a check can read only its own folder.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";

function fail(reason) {
  console.log(reason.replace(/\s*\n\s*/g, " "));
  process.exit(1);
}
process.on("uncaughtException", (error) => fail(String(error)));

/** Without a byte-order mark, and with full-width letters and digits as ASCII. */
export const read = (file) => readFileSync(file, "utf8").normalize("NFKC").trim();
export const json = (file) => JSON.parse(readFileSync(file, "utf8").trim());
export const lines = (file) => read(file).split(/\s*\n\s*/);
export const number = (value) =>
  Number(
    String(value)
      .replace(/,(?=\d{3})|[$¥元]/g, "")
      .trim() || Number.NaN,
  );

export function same(what, actual, expected) {
  if (!isDeepStrictEqual(actual, expected))
    fail(`${what}: got ${JSON.stringify(actual)}, expected ${JSON.stringify(expected)}`);
}
