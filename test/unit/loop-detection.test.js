import fc from "fast-check";
import { expect, test } from "vitest";
import { findLoop } from "../../src/agent/loop-detection.ts";

/** One answer for each word, with a call for each of its letters. A capital letter gets a new result each time. */
function transcript(words) {
  let serial = 0;
  return words.split(" ").flatMap((word) => {
    if (word === "person") return { role: "user", text: "again" };
    if (word === "warning") return { role: "user", text: "stop it", isLoopWarning: true };
    const names = [...word];
    return [
      { role: "assistant", parts: names.map((name) => ({ type: "call", name, input: "{}" })) },
      ...names.map((name) => ({ role: "tool", text: name === name.toUpperCase() ? `${serial++}` : "same" })),
    ];
  });
}

test.each([
  ["a a", undefined],
  ["A A A A", undefined],
  ["a a person a", undefined],
  ["a B a B a B", undefined],
  ["a b c d e a b c d e a b c d e", undefined],
  ["x a a a", { rounds: 3, toolNames: ["a"], wasWarned: false }],
  ["a b a b a b warning a", { rounds: 3, wasWarned: true }],
  ["a a a warning b b b", { rounds: 3, toolNames: ["b"], wasWarned: false }],
  ["ab a ba b", { rounds: 3, toolNames: ["a", "b"] }],
  ["abcdef abcdef abcdef", { rounds: 3 }],
])("the loop in %j is %j", (words, loop) => {
  expect(findLoop(transcript(words))).toEqual(loop && expect.objectContaining(loop));
});

test("any cycle of up to four calls is counted in full, whatever came before", () => {
  const letters = (maxLength) => fc.array(fc.constantFrom(..."abcd"), { minLength: 1, maxLength });
  const property = fc.property(letters(6), letters(4), fc.integer({ min: 3, max: 10 }), (before, cycle, rounds) => {
    const words = [...before, ...Array(rounds).fill(cycle).flat()].join(" ");
    expect(findLoop(transcript(words)).rounds).toBeGreaterThanOrEqual(rounds);
  });
  fc.assert(property, { seed: 14 });
});
