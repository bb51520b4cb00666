import fc from "fast-check";
import { expect, test } from "vitest";
import { split } from "../../src/channels/outbound/split.ts";

test("any text is split into parts that fit, with nothing lost and no character cut", () => {
  const piece = fc.constantFrom("word ", "汉字", "。", "\n", "\n\n", "👩‍👩‍👧", "x".repeat(70), "é");
  const visible = (text) => text.replace(/\s/g, "");
  fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 200, size: "max" }),
      fc.integer({ min: 60, max: 300 }),
      (pieces, limit) => {
        const parts = split(pieces.join(""), limit);
        expect(parts.filter((part) => part.length > limit || /^\u200d|\u200d$/.test(part))).toEqual([]);
        expect(visible(parts.join(""))).toBe(visible(pieces.join("")));
      },
    ),
    { seed: 5 },
  );
  for (const part of split(`\`\`\`js\n${"let a = 1;\n".repeat(30)}\`\`\``, 100))
    expect(part).toMatch(/^```js\n[^`]*```$/);
});
