import fc from "fast-check";
import { expect, test } from "vitest";
import { coveringPaths, oversizeFiles } from "../../src/history/record/size-limit.ts";
import { mergeLines } from "../../src/history/undo/merge.ts";

function merge(...texts) {
  const { bytes, isClean } = mergeLines(...texts.map((text) => Buffer.from(text)));
  return isClean ? bytes.toString() : "clash";
}

test.for([
  ["neighbouring lines", "a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"],
  ["a line added to a file that was replaced", "theirs\n", "theirs\nmine\n", "one\ntwo\n", "one\ntwo\nmine\n"],
  ["a line added after one with no end", "x\n", "x\nmine\n", "draft", "draft\nmine\n"],
  ["the same change on both sides", "a\nb\nc\n", "A\nb\nC\n", "A\nb\nc\n", "A\nb\nC\n"],
  ["one line changed in two ways", "a\n", "b\n", "c\n", "clash"],
  ["two additions in one place", "a\n", "a\nb\n", "a\nc\n", "clash"],
  ["a line added among lines that go", "a\nb\nc\n", "a\nmine\nb\nc\n", "c\n", "clash"],
])("%s", ([, base, ours, theirs, merged]) => expect(merge(base, ours, theirs)).toBe(merged));

test("a merge keeps every line that the user has added, and one side alone gives that side", () => {
  const text = fc.array(fc.constantFrom("a\n", "b\n", "c\r\n", "\n"), { maxLength: 12 });
  const property = fc.property(text, text, fc.nat(12), (base, theirs, at) => {
    const [from, to] = [base.join(""), theirs.join("")];
    expect([merge(from, from, to), merge(from, to, from), merge(from, to, to)]).toEqual([to, to, to]);
    const ours = base.toSpliced(at, 0, "mine\n").join("");
    expect(mergeLines(...[from, ours, to].map((one) => Buffer.from(one))).bytes.toString()).toContain("mine\n");
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("past the limits, the largest untracked files are left out", async () => {
  const sizes = { tracked: 5e9, ".git/objects/pack/p": 5e9, film: 101e6, note: 10 };
  for (let number = 0; number < 22; number++) sizes[`photo-${number}`] = 99e6 - number;
  const found = new Map(Object.entries(sizes).map(([name, size]) => [name, { mode: 0o100644, size }]));
  expect(await oversizeFiles(found, async () => new Set(["tracked"]))).toEqual(["film", "photo-0", "photo-1"]);
});

test("many read-only files become their folder, and the root only if nothing else will do", () => {
  expect(coveringPaths(["raw/1", "raw/2", "raw/3", "src/big", "top"], 3).sort()).toEqual(["raw", "src/big", "top"]);
  expect(coveringPaths(["1", "2", "3"], 2)).toEqual([""]);
});
