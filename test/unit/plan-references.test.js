// At these sizes, one search of the graph for each reference would run far past the limit for a hang.
import fc from "fast-check";
import { expect, test } from "vitest";
import { messagesIn } from "../../src/i18n/messages.ts";
import { importTaskStates } from "../../src/projects/plan/import-state.ts";
import { graphErrors, referenceErrors } from "../../src/projects/plan/validate-graph.ts";
import { reachableFrom } from "../../src/projects/scheduler/reachable.ts";

const SIZE = 50_000;
const ids = Array.from({ length: SIZE }, (_, index) => `t${index}`);
const chain = (fieldsOf) =>
  ids.map((id, index) => ({ id, dependsOn: index > 0 ? [ids[index - 1]] : [], ...fieldsOf(index) }));
const texts = (errors) => errors.map((error) => error(messagesIn()));
const errorsIn = (tasks) => texts(referenceErrors(tasks, tasks));

test.each([
  ["the last task reviews a whole chain", (index) => index === SIZE - 1 && { reviews: ids.slice(0, -1) }],
  ["every task reviews the first", (index) => index > 0 && { reviews: ["t0"] }],
  ["every task has a distant source of its own", (index) => index > 0 && { forEach: `${ids[index >> 1]}.items` }],
])("a plan is valid when %s", (_, fieldsOf) => {
  expect(errorsIn(chain(fieldsOf))).toEqual([]);
});

test("each review of a later task in a long chain is an error", () => {
  expect(errorsIn(chain((index) => index < SIZE - 1 && { reviews: [ids[index + 1]] }))).toHaveLength(SIZE - 1);
});

test("a reference is an error exactly when its target is not upstream", () => {
  const picks = fc.array(fc.tuple(fc.array(fc.nat(), { maxLength: 2 }), fc.nat()), { minLength: 1, maxLength: 20 });
  const property = (picked) => {
    const tasks = picked.map(([edges, target], index) => ({
      id: ids[index],
      dependsOn: index > 0 ? edges.map((edge) => ids[edge % index]) : [],
      reviews: [ids[target % picked.length]],
    }));
    const upstream = ({ dependsOn }) => reachableFrom(dependsOn, (id) => tasks[id.slice(1)].dependsOn);
    const wrong = tasks.filter((task) => !upstream(task).includes(task.reviews[0])).map(({ id }) => id);
    expect(errorsIn(tasks).map((text) => /t\d+/.exec(text)[0])).toEqual(wrong);
  };
  fc.assert(fc.property(picks, property), { seed: 1 });
});

test("nested cycles are reported once", () => {
  const tasks = chain((index) => index >= SIZE / 2 && { dependsOn: [ids[SIZE - 1 - index]] });
  for (const [index, task] of tasks.entries())
    task.dependsOn = [...(index >= SIZE / 2 ? task.dependsOn : []), ...ids.slice(index + 1, index + 2)];
  expect(graphErrors(tasks)).toHaveLength(1);
});

test("a long cycle is shown by its ends", () => {
  const [text] = texts(graphErrors(chain((index) => index === 0 && { dependsOn: [ids.at(-1)] })));
  expect(text).toContain("t17 → … → t49999 → t0.");
});

test("each of many forEach tasks gets its own items from a file", () => {
  const tasks = chain(() => ({ forEach: "source", description: "" }));
  const items = ids.map((task) => ({ itemOf: { task, value: task }, status: "done" }));
  expect(importTaskStates(tasks, items).at(-1).task).toMatchObject({ id: "t49999.1", itemOf: { value: "t49999" } });
});
