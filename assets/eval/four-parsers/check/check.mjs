import { cases, load, pass } from "./code.mjs";

const { parseCsv } = await load("src/csv.mjs");
cases(parseCsv, [
  ["", []],
  ["\n", [[""]]],
  ['""', [[""]]],
  ["a,", [["a", ""]]],
  ['\uFEFF"a,""b""\r\nc", d\r\n\r\ne\n', [['a,"b"\r\nc', " d"], [""], ["e"]]],
]);
cases(
  parseCsv,
  ['"a', '"a"b', 'a"b"', '"a" ,b', '"a""'].map((text) => [text, SyntaxError]),
);

const { compareVersions } = await load("src/version.mjs");
const ascending =
  "1.9.0 1.10.0-2 1.10.0-10 1.10.0-1e1 1.10.0-B 1.10.0-a 1.10.0-a.1 1.10.0-a.b 1.10.0-a-b 1.10.0+x-1 2.0.0".split(" ");
cases(
  compareVersions,
  ascending.flatMap((a, i) => ascending.map((b, j) => [a, b, Math.sign(i - j)])),
);
cases(compareVersions, [["1.0.0+01", "1.0.0+b", 0]]);
cases(
  compareVersions,
  ["1.0", "01.0.0", "1.0.0-", "1.0.0-01", "1.0.0-a..b", "v1.0.0", "1.0.0+"].map((text) => ["3.0.0", text, SyntaxError]),
);

const { matchGlob } = await load("src/glob.mjs");
for (const [pattern, yes, no] of [
  ["*.js", ".js", "a/b.js"],
  ["a?c", "a.c", "a/c"],
  ["a/**/b", "a/b", "a/xb"],
  ["**/b", "x/y/b", "x/b/c"],
  ["a[!b-d]e", "aBe", "a/e"],
  ["[a-c]1", "b1", "d1"],
  ["a{,.{x,y*}}", "a.yz", "a.xz"],
  ["a{,b}", "a", "ab,"],
  ["a,(b)+.$", "a,(b)+.$", "a,(b)+x$"],
  ["\\*\\d", "*d", "ad"],
  ["{a\\,b,c}", "a,b", "b"],
])
  cases(matchGlob, [
    [pattern, yes, true],
    [pattern, no, false],
  ]);

const { nextRun } = await load("src/schedule.mjs");
const after = "2031-12-31T23:45Z";
cases(nextRun, [
  ["*/15 * * * *", after, "2032-01-01T00:00Z"],
  ["7-50/20,3 23 * * *", after, "2031-12-31T23:47Z"],
  ["0 9 13 * 5", after, "2032-01-02T09:00Z"],
  ["0 9 * * 0", after, "2032-01-04T09:00Z"],
  ["0 0 */10 */5 *", "2031-02-01T00:00Z", "2031-06-01T00:00Z"],
  ["0 0 */10 * 1", "2032-01-01T00:00Z", "2032-01-05T00:00Z"],
  ["30 6 29 2 *", "2031-03-01T00:00Z", "2032-02-29T06:30Z"],
]);
cases(
  nextRun,
  ["* * * *", "60 * * * *", "5-1 * * * *", "*/0 * * * *", "5/2 * * * *", "* * * * 7", "1, * * * *"].map((text) => [
    text,
    after,
    SyntaxError,
  ]),
);
pass();
