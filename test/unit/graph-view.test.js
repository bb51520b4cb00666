// How the dashboard lays out and edits any graph.
import fc from "fast-check";
import { expect, test } from "vitest";
import { edgeId, layoutOf } from "../../web/graph/layout.ts";
import { possibleDependencies, withoutTask } from "../../web/review/edits.ts";

const RUNS = { seed: 6, numRuns: 60 };
const idOf = (index) => ["constructor", "__proto__", "任务"][index] ?? `t${index}`;

const graphs = (maxLength) =>
  fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength, size: "max" }).map((picks) =>
    picks.map((picked, index) => ({
      id: idOf(index),
      dependsOn: index === 0 ? [] : [...new Set(picked.map((pick) => idOf(pick % index)))],
    })),
  );

test("no task covers another, and an arrow that is routed passes behind none", () => {
  const property = (tasks) => {
    const { positions, waypoints, size } = layoutOf(tasks);
    const corners = tasks.map(({ id }) => positions.get(id));
    const overlap = (a, b) => Math.abs(a.x - b.x) < size.width && Math.abs(a.y - b.y) < size.height;
    expect(corners.every((a) => corners.filter((b) => overlap(a, b)).length === 1)).toBe(true);
    const points = tasks.flatMap(({ id, dependsOn }) =>
      dependsOn.flatMap((from) => waypoints.get(edgeId(from, id)) ?? []),
    );
    for (const { x, y } of points) {
      const layer = corners.filter((corner) => corner.y + size.height / 2 === y);
      expect(layer).not.toEqual([]);
      expect(layer.filter((corner) => corner.x <= x && x <= corner.x + size.width)).toEqual([]);
    }
  };
  fc.assert(fc.property(fc.oneof(graphs(12), graphs(200)), property), RUNS);
});

function ancestorsOf({ tasks }, id) {
  const found = new Set(tasks.find((task) => task.id === id).dependsOn);
  for (const one of found) for (const other of tasks.find((task) => task.id === one).dependsOn) found.add(other);
  return found;
}

test("removing a task keeps the order of the others, and no dependency on offer makes a cycle", () => {
  const property = (tasks, pick) => {
    const [plan, picked] = [{ tasks }, tasks[pick % tasks.length]];
    const edited = withoutTask(plan, picked);
    for (const { id } of edited.tasks)
      expect(ancestorsOf(edited, id)).toEqual(new Set([...ancestorsOf(plan, id)].filter((one) => one !== picked.id)));
    const safe = edited.tasks.map(({ id }) => id).filter((id) => !ancestorsOf(plan, id).has(picked.id));
    expect(possibleDependencies(plan, picked.id)).toEqual(safe);
  };
  fc.assert(fc.property(graphs(12), fc.nat(), property), RUNS);
});
