import { expect, test } from "vitest";
import { isHorizontal, parseChart } from "../../src/tools/render/chart.ts";
import { chartHtml } from "../../src/tools/render/chart-html.ts";
import { reportParser } from "../../src/tools/render/report.ts";

test("a chart takes numbers as people write them, with or without the table's rule", () => {
  expect(parseChart("Bar：利润\r\n地区 | 甲 | 乙\r\n华南 | −1,200.5 | -\r\n", 1)).toMatchObject({
    kind: "bar",
    title: "利润",
    labels: ["华南"],
    series: [{ values: [-1200.5] }, { values: [null] }],
  });
});

test.each([
  ["type: bar", /first line/],
  ["bar: t\n|a|b|\n|x|1,5|", /"1,5" in the row "x"/],
  ["bar: t\n|a|b|\n|x|1|2|", /must have 2 cells/],
  ["line: t\n|a|b|c|\n|x|1|2%|", /cannot share an axis/],
  ["pie: t\n|a|b|\n|x|-1|", /none negative/],
])("the declaration %j is refused, and the format is shown", (declaration, problem) => {
  expect(() => parseChart(declaration, 7)).toThrow(problem);
  expect(() => parseChart(declaration, 7)).toThrow(/line 7[\s\S]*```chart\nbar: /);
});

test("bars with long labels lie on their side, and their lengths are in proportion from zero", () => {
  const chart = parseChart(`bar: t\n|a|b|\n|${"事业部".repeat(9)}|100|\n|y|-50|`, 1);
  const bars = [...chartHtml(chart).matchAll(/<rect x="(.+?)" y=".+?" width="(.+?)"/g)];
  const [gain, loss] = bars.map(([, x, width]) => ({ x: Number(x), width: Number(width) }));
  expect(isHorizontal(chart)).toBe(true);
  expect(gain.width / loss.width).toBeCloseTo(2);
  expect(loss.x + loss.width).toBeCloseTo(gain.x, 0);
});

test.each(["bar: <b>\n|a|<b>|\n|<b>|0|", "line: <b>\n|a|<b>|\n|<b>|5|", "pie: <b>\n|a|<b>|\n|<b>|5|"])(
  "the one value of %j is drawn, and its words stay text",
  (declaration) => expect(chartHtml(parseChart(declaration, 1))).not.toMatch(/NaN|Infinity|<b>/),
);

test("a report keeps the marks of names and sums, and links no file's name", () => {
  const text = "3*4*5 in __init__.py and notes.md";
  expect(reportParser().renderInline(text)).toBe(text);
});
