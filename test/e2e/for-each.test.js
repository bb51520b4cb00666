// `forEach` and command tasks.
import { expect, test } from "vitest";
import { isCluster } from "../support/cluster.js";
import { cast, fail, never } from "../support/model.js";
import { command, isAlive, statuses, task, world } from "../support/world.js";

const listing = (value) => task("list", [], { status: "done", result: value });
const each = (more) => task("each", ["list"], { forEach: "list", description: "do {{item}}", ...more });

test("each item is a task with only its own input, and the results come in the list's order", async () => {
  const w = await world(
    cast({
      甲: () =>
        expect
          .poll(() => w.model.last("$&"))
          .toBeTruthy()
          .then(() => "slow"),
    }),
  );
  const { tasks } = await w
    .run([listing({ names: ["甲", { n: 1 }, "$&"] }), each({ forEach: "list.names" }), task("sum", ["each"])])
    .exits(0);
  expect(tasks.map(({ id }) => id)).toEqual(["list", "each", "each.1", "each.2", "each.3", "sum"]);
  expect(JSON.parse(tasks[1].result)).toEqual(["slow", '{"n":1} is done', "$& is done"]);
  expect(w.model.last("$&").user).not.toContain("甲");
  expect(w.model.last("sum").user).toContain(tasks[1].result);
});

test("an item is never shell code, and never leads an output out of the directory", async () => {
  const w = await world();
  const values = ["$(touch run1)", "'; touch run2; '", "a\nb"];
  const { tasks } = await w
    .run([listing(values), command("each", 'printf %s "$MUSTER_ITEM" # {{item}}', ["list"], { forEach: "list" })])
    .exits(0);
  expect([JSON.parse(tasks[1].result), w.has("dir/run1"), w.has("dir/run2")]).toEqual([values, false, false]);
  await w.run([listing(["../p.json"]), each({ outputs: "{{item}}", retryLimit: 0 })]).exits(1);
});

test.each([
  ["some words", "is not a JSON array"],
  [Array(1001).fill(0), "1000 at most"],
  [["字".repeat(40_000)], "over 100 KB"],
])("a source that gives no usable list blocks the project with the cause (%#)", async (value, cause) => {
  const w = await world();
  expect((await w.run([listing(value), each()]).exits(1)).blockedReason).toContain(cause);
  expect(w.model.requests).toEqual([]);
});

test("an empty list is done at once, and a skipped item is null", async () => {
  const w = await world(cast({ b: () => fail("no") }));
  expect((await w.run([listing([]), each()]).exits(0)).tasks[1].result).toBe("[]");
  const { tasks } = await w.run([listing(["a", "b"]), each({ onFailure: "skip" })]).exits(0);
  expect(JSON.parse(tasks[1].result)).toEqual(["a is done", null]);
});

test("items that are done stay done through a crash, a failed sibling, and a half-done file", async () => {
  const w = await world(cast({ b: [never, fail("no")] }));
  const running = w.run([listing(["a", "b"]), each({ retryLimit: 0 })], {}, "--concurrency", "1");
  await w.asked(2);
  await running.kill();
  const blocked = await w.muster("resume", "p", "--json").exits(1);
  expect(statuses(blocked)).toMatchObject({ "each.1": "done", "each.2": "failed" });
  await w.muster("retry", "p", "each.2").exits(0);
  const copy = await w.muster("run", "--plan", w.write("copy.json", blocked), "--json").exits(0);
  expect([JSON.parse(copy.tasks[1].result), w.model.of("a").length]).toEqual([["a is done", "finished"], 1]);
});

test("a command needs no model, its output is its result, and a failure is tried again", async () => {
  const w = await world();
  // A worker does not start without one.
  if (!isCluster) w.write(".muster/muster.json", { agents: { defaults: { sandbox: { mode: "off" } } } });
  const { tasks } = await w.run([{ id: "a", run: "test -e once || { touch once; exit 7; }; echo 你好" }]).exits(0);
  expect(tasks[0]).toMatchObject({ type: "command", result: "你好", retries: 1 });
});

test("a command's fallback is an agent, who is told what failed", async () => {
  const w = await world(() => "by hand");
  const { tasks } = await w.run([command("a", "echo no such $((1+1)); false", [], { onFailure: "fallback" })]).exits(0);
  expect(tasks[0]).toMatchObject({ result: "by hand", checked: [] });
  expect(w.model.requests[0].user).toContain("no such 2");
});

test.each([
  [false, 3, 1],
  [true, 0, 2],
])("a command that a crash cut off runs again only if it is repeatable (%s)", async (repeatable, code, runs) => {
  const w = await world();
  const running = w.run([command("a", "echo $$ >> runs; test -e go || sleep 600", [], { repeatable })]);
  await expect.poll(() => w.has("dir/runs") && w.read("dir/runs")).toBeTruthy();
  await running.kill();
  w.write("dir/go", "");
  await w.muster("resume", "p").exits(code);
  const pids = w.read("dir/runs").trim().split("\n");
  expect(pids.map(isAlive)).toEqual(Array(runs).fill(false));
  if (!repeatable) await w.muster("retry", "p", "a").exits(0);
});

test("the report claims for each item only what each item has passed", async () => {
  const w = await world();
  const checked = (id, list, run) => command(id, run, [list], { forEach: list, onFailure: id, retryLimit: 0 });
  const { finalMessage, tasks } = await w
    .run([
      listing(["a", "b"]),
      { ...listing([]), id: "none" },
      checked("skip", "list", "false"),
      checked("fallback", "list", 'test "$MUSTER_ITEM" = a'),
      checked("block", "list", "true"),
      checked("manual", "none", "false"),
    ])
    .exits(0);
  expect(/none: .*\n([\s\S]*?)\n\n/.exec(finalMessage)[1].split("\n")).toEqual([
    '  fallback.1: `test "$MUSTER_ITEM" = a` exited with 0',
    "  fallback.2: nothing, so it rests on the agent's word",
    "  block (each item): `true` exited with 0",
  ]);
  expect(tasks.filter(({ forEach }) => forEach).map(({ checked }) => checked)).toEqual([[], [], ["run"], []]);
});

test.each([
  ['结果如下：["a","b"]。', 2],
  ['As [1] and [this](https://example.org) say: [{"name": "a"}]', 1],
])("a list is found in %s", async (answer, count) => {
  const w = await world(cast({ list: [answer] }));
  expect(JSON.parse((await w.run([task("list"), each()]).exits(0)).tasks[1].result)).toHaveLength(count);
});

test("an agent that gives no list is asked once more, and the report then points to that task", async () => {
  const w = await world(cast({ list: () => "See [1]." }));
  expect((await w.run([task("list"), each()]).exits(1)).finalMessage).toContain("muster rerun p list");
  expect(w.model.requests).toHaveLength(2);
});
