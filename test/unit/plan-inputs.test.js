// A plan's inputs, and the making of a template, without a process.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { messagesIn } from "../../src/i18n/messages.ts";
import { leadingFlags } from "../../src/projects/chat/template-commands.ts";
import { inputEnvOf, parseAssignments, withStoredValues } from "../../src/projects/plan/input-values.ts";
import { withAddedTasks } from "../../src/projects/plan/levels.ts";
import { itemTask } from "../../src/projects/scheduler/for-each.ts";
import { documentOf, planAsWritten } from "../../src/projects/templates/from-project.ts";
import { acceptOrder } from "../../src/projects/templates/order.ts";
import { withSubjectsAsInputs } from "../../src/projects/templates/subjects.ts";
import { command, folder, task } from "../support/world.js";

const configured = () => loadConfig({ HOME: folder().root });
const filled = async (plan, set, fresh) => (await acceptOrder(await configured(), { plan, set, fresh })).plan;
const stored = (plan) => JSON.parse(JSON.stringify(plan));
const onTopic = (more, fields) => ({ inputs: { topic: {} }, tasks: [task("a", [], more)], ...fields });

test("--set splits at the first equals sign, and the last of a name counts", () => {
  expect(parseAssignments(["a=1", "A=x=y\n二", "主题＝茶", "b="])).toEqual({ A: "x=y\n二", 主题: "茶", b: "" });
  expect(() => parseAssignments(["topic"])).toThrow("name=value");
});

test("inputs are declared as people write them", async () => {
  const inputs = { note: null, 主题: { Default: 3 }, "extra-text": { default: "" } };
  const goal = "{{ input.Note }}/{{input.主题}}/{{input.extra_text}}";
  const plan = await filled({ project: "p {{input.note}}", goal, inputs, tasks: [task("a")] }, { NOTE: "../$&" });
  expect(plan).toMatchObject({ project: "p", goal: "../$&/3/" });
  expect(inputEnvOf(plan)).toEqual({
    MUSTER_INPUT_NOTE: "../$&",
    MUSTER_INPUT_U4E3BU9898: "3",
    MUSTER_INPUT_EXTRA_TEXT: "",
  });
});

test.each([
  ["no value", onTopic(), {}, 'input "topic" has no value'],
  ["a blank value", onTopic(), { topic: " " }, 'input "topic" has no value'],
  ["an unknown input", onTopic(), { topik: "x" }, 'no input "topik". Did you mean topic?'],
  ["an inherited name", onTopic({ description: "{{input.constructor}}" }), { topic: "x" }, "not declared"],
  ["no declaration", { tasks: [task("a", [], { description: "{{input.x}}" })] }, {}, '"x" is not declared'],
  ["an input in verify", onTopic({ verify: "ls {{input.topic}}" }), { topic: "x" }, '"$MUSTER_INPUT_TOPIC"'],
  ["an input in setup", onTopic({}, { setup: "ls {{input.topic}}" }), { topic: "x" }, '"$MUSTER_INPUT_TOPIC"'],
  [
    "a variable that no shell reads",
    onTopic({ verify: "ls $MUSTER_INPUT_主题" }, { inputs: { 主题: {} } }),
    {},
    "U4E3B",
  ],
  ["colliding names", onTopic({}, { inputs: { "a-b": {}, A_B: {} } }), {}, "both be MUSTER_INPUT_A_B"],
  ["a bad name", onTopic({}, { inputs: { "a b": {} } }), {}, "cannot name an input"],
  ["a NUL", onTopic(), { topic: "a\0" }, "NUL"],
  ["a huge value", onTopic(), { topic: "长".repeat(40_000) }, "100 KB"],
  ["a protected output", onTopic({ outputs: "{{input.topic}}", protect: "a" }), { topic: "a" }, "protect"],
])("a plan with %s is refused", async (_, plan, set, message) => {
  await expect(filled(plan, set)).rejects.toThrow(message);
});

test.each(["../x", "/etc", " ..", "~", "a\\..\\..", "C:", "a\nb"])("%j cannot lead a path outside", async (topic) => {
  for (const field of ["outputs", "protect"])
    await expect(filled(onTopic({ [field]: "{{input.topic}}/x" }), { topic })).rejects.toThrow("input topic makes");
});

test("a value and an item stay text, also when the filled plan is read again", async () => {
  const each = task("each", ["a"], { forEach: "a", description: "{{item}} on {{input.topic}}" });
  const value = "{{item}} {{input.topic}} {{input.other}}";
  const plan = await filled({ ...onTopic(), goal: "{{input.topic}}", tasks: [task("a"), each] }, { topic: value });
  const again = await filled(stored(plan));
  expect(stored(again)).toEqual(stored(plan));
  expect(itemTask(again.tasks[1], "{{input.topic}}", 0).description).toBe(`{{input.topic}} on ${value}`);
});

test("an item and a value cannot make a way out together", async () => {
  const each = task("each", ["a"], { forEach: "a", outputs: "{{input.topic}}{{item}}/x" });
  const { tasks } = await filled({ ...onTopic(), tasks: [task("a"), each] }, { topic: ".." });
  expect(itemTask(tasks[1], "", 0).outputs).toEqual([".._/x"]);
});

test("a project's file runs for another value only afresh, and a rerun keeps the stored one", async () => {
  const first = await filled(onTopic({ description: "on {{input.topic}}", status: "done" }), { topic: "tea" });
  await expect(filled(stored(first), { topic: "rice" })).rejects.toThrow("--fresh");
  expect((await filled(stored(first), { topic: "rice" }, true)).tasks[0].description).toBe("on rice");
  const [config, edited] = [
    await configured(),
    { tasks: [{ ...first.tasks[0], description: "more {{input.topic}}" }] },
  ];
  expect(withStoredValues(config, edited, first).tasks[0].description).toBe("more tea");
  expect(() => withStoredValues(config, { ...edited, inputValues: { topic: "rice" } }, first)).toThrow(
    "keeps the value",
  );
});

test("an edited plan with no goal keeps the project's, with its inputs", async () => {
  const first = await filled(onTopic({}, { goal: "on {{input.topic}}" }), { topic: "tea" });
  const edited = withStoredValues(await configured(), { tasks: first.tasks }, first);
  expect([edited.goal, planAsWritten(edited).goal]).toEqual(["on tea", "on {{input.topic}}"]);
});

test("a template leaves out what Muster added", async () => {
  const tasks = [task("a"), task("b", ["a"]), task("c", ["a"])];
  const plan = await filled({ project: "p", level: "XL", criteria: ["good"], isolation: "worktree", tasks });
  expect(documentOf(planAsWritten(withAddedTasks(plan, messagesIn("zh"))))).toEqual({
    ...{ level: "XL", criteria: ["good"], retryLimit: 1 },
    tasks: [{ ...task("a"), dependsOn: undefined }, tasks[1], tasks[2]],
  });
});

const generalised = async (...tasks) =>
  withSubjectsAsInputs(await filled({ tasks }), [
    { name: "company", text: "Acme" },
    { name: "drink", text: "茶饮" },
  ]);

test("a subject is replaced as a whole word, and another spelling is pointed out", async () => {
  const { plan, warnings } = await generalised(
    task("a", [], { description: "Acme's Acmeology, acme.com, 调研Acme茶饮市场" }),
  );
  expect(plan.tasks[0].description).toBe(
    "{{input.company}}'s Acmeology, acme.com, 调研{{input.company}}{{input.drink}}市场",
  );
  expect(warnings.map((text) => text(messagesIn()))).toEqual([expect.stringContaining('"Acme" is still in a')]);
});

test("a subject in a plain command becomes an argument, however it was quoted", async () => {
  const { plan } = await generalised(command("a", `echo Acme.md "of Acme" 'Acme' 'to Acme!' && test -n Acme`));
  const value = `$(echo x) "y" 'z' *`;
  const printed = execFileSync("sh", ["-c", plan.tasks[0].run], { env: { MUSTER_INPUT_COMPANY: value } });
  expect(String(printed)).toBe(`${value}.md of ${value} ${value} to ${value}!\n`);
});

test.each(["mkdir -p Acme", "echo hi > 'Acme/r.md'", "echo a && cp x .Acme", "python3 report.py Acme"])(
  "the input of a template with %s cannot lead outside, or be an option",
  async (run) => {
    const template = stored(documentOf((await generalised(command("a", `${run}; echo "on 茶饮"`))).plan));
    const runFor = (company) => filled(template, { company, drink: "../free text" });
    for (const company of ["../escaped", "a/../..", "/etc", "-t", ".", "./x", "C:"])
      await expect(runFor(company)).rejects.toThrow("uses the input company in a path");
    for (const company of ["Globex Inc.", "华东/3M", "A-1..2"])
      expect((await runFor(company)).inputValues.company).toBe(company);
  },
);

test.each([
  `python3 -c "open('Acme.md')"`,
  "sh -c 'cat Acme.md'",
  "echo Acme.md | sh",
  "echo Acme.md > later.sh",
  "echo $(cat Acme.md)",
  "python3 Acme.md.py",
  "awk '/Acme.md/' list",
])("%s is kept, with the file that it names", async (verify) => {
  const given = task("a", [], { description: "On Acme, write Acme.md", outputs: "Acme.md", verify });
  const { plan, warnings } = await generalised(given);
  const description = "On {{input.company}}, write Acme.md";
  expect(plan.tasks[0]).toMatchObject({ description, outputs: ["Acme.md"], verify: [verify] });
  expect(warnings[0](messagesIn())).toContain(verify);
});

test("a slash command takes flags as a phone types them, before the request", () => {
  const typed = `—template 周报 --set a=“x y” --set 'b=1 2' --set c=O'Neil keep "this"`;
  const set = { a: "x y", b: "1 2", c: "O'Neil" };
  expect(leadingFlags(typed)).toMatchObject({ template: "周报", set, rest: 'keep "this"' });
  expect(leadingFlags("explain helm --set").rest).toBe("explain helm --set");
  expect(() => leadingFlags("--template t --set a=x y --set b=z")).toThrow("in quotes");
});
