import { expect, test } from "vitest";
import { gateway } from "../support/gateway.js";
import { task, world } from "../support/world.js";

const many = (length, itemOf) => Array.from({ length }, (_, index) => itemOf(index));
const lines = (length, lineOf) => many(length, lineOf).join("\n");
const ONE_TASK = "tasks: [{ id: a, description: x }]\n";
const TOO_LARGE = "is too large to read as YAML";

async function withSmallHeap() {
  const w = await world();
  w.env.NODE_OPTIONS = "--max-old-space-size=1024";
  return w;
}

test.each(["plan --check", "run --plan"])("%s refuses 500,000 tasks in YAML within a 1 GB heap", async (command) => {
  const w = await withSmallHeap();
  const tasks = lines(500_000, (index) => `  - id: t${index}\n    description: Do task number ${index}`);
  const { stderr } = await w.muster(...command.split(" "), w.write("p.yaml", `tasks:\n${tasks}`)).exits(2);
  expect(stderr).toContain(TOO_LARGE);
});

test("50,000 tasks in YAML are valid within a 1 GB heap", async () => {
  const w = await withSmallHeap();
  const tasks = lines(50_000, (index) => `  - id: t${index}\n    description: Do it`);
  const { stdout } = await w.muster("plan", "--check", w.write("p.yaml", `tasks:\n${tasks}`)).exits(0);
  expect(stdout).toContain("50000 tasks");
});

test.each([
  ["small lists", () => `x: [${"[],".repeat(2e6)}]`, TOO_LARGE],
  ["nested keys", () => `x:\n${"- ? ? ? ? ?\n".repeat(230_000)}`, TOO_LARGE],
  ["a long quoted string", () => `x: "${"a".repeat(30e6)}"`, TOO_LARGE],
  ["a block of many lines", () => `x: |\n${" a\n".repeat(10e6)}`, TOO_LARGE],
  ["aliases of a long text", () => `x: &x ${"a".repeat(20e6)}\ny: [${"*x,".repeat(90)}]`, TOO_LARGE],
  ["aliases of aliases", () => `k0: &k0 []\n${lines(40, (n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`)}`, TOO_LARGE],
  ["millions of syntax errors", () => `x: "${"\\q".repeat(8e6)}"`, "Invalid escape sequence \\q at line 2, column 5"],
  ["a repeated key", () => "x: 1\nx: 2", "Map keys must be unique at line 3, column 1"],
  ["a second document", () => "---\nx: 1", "multiple documents at line 2"],
])("YAML with %s is refused within a 1 GB heap", async (_, textOf, message) => {
  const w = await withSmallHeap();
  const { stderr } = await w.muster("plan", "--check", w.write("p.yaml", ONE_TASK + textOf())).exits(2);
  expect(stderr).toContain(message);
});

const BROKEN = many(300, (index) => task(`t${index}`, ["ghost"]));

test.each([
  ["en", "… and 250 more"],
  ["zh", "……另有 250 条"],
])("a long list of errors ends with a count of the rest, in %s", async (language, rest) => {
  const w = await world(undefined, { language });
  const { stderr } = await w.run(BROKEN).exits(2);
  expect(stderr.match(/ghost/g)).toHaveLength(50);
  expect(stderr).toContain(rest);
});

test("a long list of warnings ends with a count of the rest", async () => {
  const w = await world();
  const tasks = many(300, (index) => task(`t${index}`, [], { outputs: "*.md" }));
  const { stderr } = await w.muster("plan", "--check", w.write("p.json", { tasks })).exits(0);
  expect(stderr.trim().split("\n")).toHaveLength(21);
  expect(stderr).toContain("… and 280 more");
});

test("the API cuts a list of errors short too", async () => {
  const g = await gateway(await world());
  const { body } = await g.request("POST", "/v1/projects", { plan: { tasks: BROKEN } });
  expect(body.error).toContain("… and 250 more");
});

test("more wrong values than can be collected are refused, with examples", async () => {
  const w = await world();
  const { stderr } = await w.run([task("a", Array(200_000).fill(true))]).exits(2);
  expect(stderr).toMatch(/tasks\[0\]\.dependsOn\[0\][\s\S]*Too many values are wrong/);
});
