// The parts of a project's page that need no browser.
import { expect, test } from "vitest";
import { markdownParser } from "../../src/markdown.ts";
import { proposalFor } from "../../src/projects/cap.ts";
import { WorkingTime } from "../../src/projects/views/working-time.ts";
import { columnOf, edgeId } from "../../web/graph/layout.ts";
import { linesOf } from "../../web/project/diff-lines.ts";

const run = (taskId, startedAt, touchedAt, state = "ended") => ({ taskId, startedAt, touchedAt, state });

test("working time counts parallel work once, and no gap between runs", () => {
  const time = new WorkingTime([run("a", 0, 10), run("b", 5, 20), run("a", 100, 103)], [], false);
  expect([time.total.workedMs, time.at(50), time.at(101)]).toEqual([23, 20, 21]);
});

test("a task's question stops only its own clock, and downtime stops all", () => {
  const pauses = [
    { from: 10, to: 50, taskId: "a" },
    { from: 60, to: 90 },
  ];
  const [a, b] = [run("a", 0, 100), run("b", 0, 30)];
  const time = new WorkingTime([a, b], pauses, false);
  expect(time.spansOf(a).flat()).toEqual([0, 10, 50, 60, 90, 100]);
  expect(time.total.workedMs).toBe(50);
});

test("the clock runs only for a run that can move", () => {
  const sinceOf = (one, isHeld) => new WorkingTime([one], [], isHeld).total.since;
  const running = run("a", 7, 9, "running");
  const asking = { ...running, state: "waiting", wait: { for: "answer" } };
  expect(sinceOf(running, true)).toBe(7);
  expect([sinceOf(running, false), sinceOf(asking, true)]).toEqual([undefined, undefined]);
});

test("a proposed cap is round, and leaves room for a call", () => {
  expect(proposalFor("maxCostUsd", 30.2, 25)).toBe(61);
  expect(proposalFor("maxCostUsd", 0.004, 0.01)).toBe(2.1);
  expect(proposalFor("maxTokens", 8500, 12_000)).toBe(210_000);
});

test.each(["pkg/__init__.py", "__main__", "3*4*5", "2**3**4", "src/*.py and lib/*.js", "a/**/b/**/c", "see main.py"])(
  "Markdown leaves %s as it is",
  (text) => expect(markdownParser().renderInline(text)).toBe(text),
);

test("Markdown still has emphasis", () => {
  expect(markdownParser().renderInline("**src/** is *new*, _too_")).toBe(
    "<strong>src/</strong> is <em>new</em>, <em>too</em>",
  );
});

test("a line of a diff that looks like a header is a line", () => {
  const patch = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -4,2 +4,2 @@\n--- a/y\n+++ b/y\n same\n";
  expect(linesOf(patch).slice(1)).toEqual([
    { kind: "removed", text: "-- a/y", before: 4 },
    { kind: "added", text: "++ b/y", after: 4 },
    { kind: "same", text: "same", before: 5, after: 5 },
  ]);
});

test.each([5, 300])("a column of %i tasks fits its width, with each task below what it waits for", (count) => {
  const tasks = Array.from({ length: count }, (_, at) => ({ id: `${at}`, dependsOn: at ? [`${(at - 1) >> 2}`] : [] }));
  const { positions, size } = columnOf(tasks, 330);
  for (const { id, dependsOn } of tasks) {
    expect(positions.get(id).x + size.width).toBeLessThanOrEqual(330);
    for (const other of dependsOn) expect(positions.get(id).y).toBeGreaterThan(positions.get(other).y);
  }
});

const graphOf = (links) => Object.entries(links).map(([id, dependsOn]) => ({ id, dependsOn }));

test("a column keeps each chain together", () => {
  const { positions, lanes } = columnOf(graphOf({ b: [], more: [], c: ["b"], extra: ["more"] }), 330);
  const rows = [...positions].sort(([, a], [, b]) => a.y - b.y).map(([id]) => id);
  expect([rows, lanes.size]).toEqual([["b", "c", "more", "extra"], 0]);
});

test("in a column, edges with no end in common never share a line", () => {
  const tasks = graphOf({ a: [], b: [], c: [], d: ["a", "c"], e: ["b", "c"], f: ["a", "d", "e"], g: ["b", "d", "f"] });
  const { positions, lanes } = columnOf(tasks, 330);
  const edges = tasks.flatMap(({ id, dependsOn }) =>
    dependsOn.map((on) => ({ from: positions.get(on).y, to: positions.get(id).y, x: lanes.get(edgeId(on, id)) })),
  );
  const overlapping = edges.flatMap((a) =>
    edges.filter((b) => a.from < b.from && b.from < a.to && a.to !== b.to).map((b) => [a.x, b.x]),
  );
  expect(overlapping.length).toBeGreaterThan(5);
  for (const [one, other] of overlapping) expect(one).not.toBe(other);
});
