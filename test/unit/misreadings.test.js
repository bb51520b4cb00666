// What a small model gets wrong as the planner.
import { expect, test } from "vitest";
import { withForcedCall } from "../../src/agent/forced-calls.ts";
import { messagesIn } from "../../src/i18n/messages.ts";
import { planSchema } from "../../src/projects/plan/schema.ts";
import { EXAMPLE_DESCRIPTION, misreadingsOf } from "../../src/projects/planner/misreadings.ts";

const problemsOf = (request, ...tasks) =>
  misreadingsOf(request, planSchema.parse({ tasks: tasks.map((task, id) => ({ id, ...task })) }), process.cwd())
    .map((text) => text(messagesIn()))
    .join();

test.each([
  ["写一首诗，保存为诗.txt", { description: "写一首诗", outputs: ["poem.txt"] }, /No task writes 诗.txt/],
  ["写一首诗，保存为“诗.txt”。", { description: "写到诗.txt", outputs: ["poem.txt"] }, /No task writes 诗.txt/],
  ["Write a poem and save it as Poem.md.", { description: "Write a poem" }, /No task writes Poem.md/],
  ["写一首诗，保存为：**诗.txt**", { outputs: ["poem.txt"] }, /No task writes 诗.txt/],
  ["mend the bug", { description: EXAMPLE_DESCRIPTION }, /is the example/],
  ["print the date", { run: "python3 date.py" }, /runs date.py, which is not there/],
])("%s is not planned as %j", (request, task, problem) => expect(problemsOf(request, task)).toMatch(problem));

test.each([
  ["把结果保存到文件诗.txt", [{ outputs: ["诗.txt"] }]],
  ["save it to out/Report.md", [{ outputs: ["out/report.md"] }]],
  ["write a Node.js server for example.com", [{ outputs: ["app.js"] }]],
  ["write a script that saves the rows to out.csv", [{ description: "main.py writes out.csv", outputs: ["main.py"] }]],
  ["write it to https://a.example/b.json", [{ description: "post it" }]],
  ["Write a script to convert our app to Node.js，再改写成 Vue.js", [{ outputs: ["app.js"] }]],
  ["Write an email to bob@a.example, and save it as <city>.md", [{ outputs: ["mail.md"] }]],
  ["Don't write anything to package.json", [{ outputs: ["a.json"] }]],
  ["Write the errors to console.log, and put the key into process.env", [{ outputs: ["app.js"] }]],
  ["把结果存到self.cache，再写入 example.com", [{ outputs: ["app.py"] }]],
  ["build", [{ run: "node scripts/build.js" }]],
  ["run it", [{ description: "write a.py" }, { run: "python3 a.py", dependsOn: [0] }]],
  ["run it", [{ run: "cd app && node main.js" }, { run: "curl -O $URL; sh get.sh" }]],
])("%s may be planned as %j", (request, tasks) => expect(problemsOf(request, ...tasks)).toBe(""));

const PLAN = '{"tasks":[{"id":"a"}]}';

test.each([
  [`{"name": "submit_plan", "arguments": ${PLAN}}`, "stop", `submit_plan ${PLAN}`],
  [`{"name": "submit_plan", "arguments": ${PLAN}`, "stop", `submit_plan ${PLAN}`],
  [`{"name": "submit_plan", "arguments": ${PLAN}}}`, "stop", `submit_plan ${PLAN}`],
  [
    `I use {braces}.\n<tool_call>{"name": "submit_plan", "arguments": ${PLAN}}</tool_call>`,
    "stop",
    `submit_plan ${PLAN}`,
  ],
  ['{"name": "read", "arguments": {"path":"."}}', "stop", 'read {"path":"."}'],
  [`{"name": "submit_plan", "arguments": ${PLAN}`, "length", undefined],
  ['{"tasks":[{"id":"a"},{"id":"b"}', "stop", undefined],
  ['{"name": "read", "arguments": {"path":"}\\""}}\n{"name": "submit_plan", "argu', "length", 'read {"path":"}\\""}'],
  [`<tools>\n${PLAN}\n</tools>\n${PLAN}`, "length", `submit_plan ${PLAN}`],
  [`{"name": "read", "arguments": {"path":"."}}\n${PLAN}`, "stop", 'read {"path":"."}'],
])("the text %s, ended by %s, is the call %s", (text, finish, wanted) => {
  const offered = { requiredTool: "submit_plan", toolNames: ["submit_plan", "read"] };
  const answer = withForcedCall({ parts: [{ type: "text", text }], finish }, offered, "c");
  const call = answer.parts.find(({ type }) => type === "call");
  if (wanted) expect(answer.finish).toBe("stop");
  expect(call && `${call.name} ${call.input}`).toBe(wanted);
});
