import { expect, test } from "vitest";
import { stringify } from "yaml";
import { loadConfig } from "../../src/config/config.ts";
import { messagesIn } from "../../src/i18n/messages.ts";
import { fileNameOf, nameFrom } from "../../src/projects/names.ts";
import { readPlan } from "../../src/projects/plan/validate.ts";
import { folder, task } from "../support/world.js";

async function read(name, content) {
  const files = folder();
  return readPlan(files.write(name, content), await loadConfig({ HOME: files.root }));
}

const CLEAN = {
  project: "报告",
  tasks: [
    { id: "1", description: "写" },
    {
      id: "b",
      agentId: "coder",
      description: "x",
      dependsOn: ["1"],
      onFailure: "skip",
      status: "in-progress",
      timeoutSeconds: 1.5,
    },
  ],
};

test.each([
  ["a byte-order mark and CRLF", "p.JSON", `\ufeff${JSON.stringify(CLEAN, null, 2).replaceAll("\n", "\r\n")}`],
  ["YAML with lone carriage returns", "p.yaml", stringify(CLEAN).replaceAll("\n", "\r")],
  [
    "JSON5",
    "p.json5",
    `// mine\n{project:'报告',tasks:[{id:1,description:'写',dependsOn:null,},{id:'b',agentId:'coder',description:'x',dependsOn:1,onFailure:'skip',status:'in_progress',timeoutSeconds:'1.5'}]}`,
  ],
  [
    "YAML in any letter case",
    "p.YML",
    "\ufeffProject: 报告\r\nTasks:\r\n  - ID: 1 # first\r\n    description: 写\r\n    model:\r\n  - {id: b, agent_id: Coder, Description: x, depends_on: 1, on-failure: ＳＫＩＰ, status: In Progress, timeoutseconds: 1.5}\r\n",
  ],
])("%s reads as the clean file does", async (_, name, content) => {
  expect((await read(name, content)).plan).toEqual((await read("p.json", CLEAN)).plan);
});

test("every error is listed at once, whatever its kind", async () => {
  const tasks = [
    task("a", ["c"]),
    task("b", ["a"]),
    task("c", ["b"]),
    task("d", ["ghost"]),
    task("d"),
    task("e", [], { agentId: "codr" }),
    task("f", [], { onFailure: "explode" }),
    { id: "g", dependsOn: "f" },
  ];
  const { message } = await read("p.json", { project: "a/b", tasks }).catch((error) => error);
  for (const part of [
    "a → b → c → a",
    '"ghost"',
    'id "d"',
    "Did you mean coder?",
    "tasks[6].onFailure",
    '"g": It needs a description',
    "path separator",
  ]) {
    expect(message).toContain(part);
  }
  expect(message.split("\n")).toHaveLength(8);
});

test.each([
  ["", "A plan is an object"],
  ["[]", "A plan is an object"],
  ["{}", "tasks: is required"],
  ["{ tasks: [] }", "tasks: must not be empty"],
  ["{ tasks: [", "not valid JSON"],
  [{ tasks: [task("BRIEF"), task("b", ["brief"])] }, "Did you mean BRIEF?"],
  [{ tasks: [task("a", ["a"])] }, "a → a"],
  [{ tasks: [task("a", [], { forEach: "a" })] }, "forEach names the task itself"],
  [{ tasks: [task("a", [], { depends_on: [] })] }, "given twice"],
  [{ tasks: [task("a", [], { timeoutSeconds: -1 })] }, "timeoutSeconds: must be at least 0"],
  [{ tasks: [task("a\0")] }, "tasks[0].id"],
  [Buffer.from(JSON.stringify(CLEAN), "utf16le"), "not UTF-8"],
  [Buffer.from([0x7b, 0xb1, 0xa8, 0x7d]), "not UTF-8"],
])("%j is refused: %s", async (content, cause) => {
  await expect(read("p.json", content)).rejects.toThrow(cause);
});

test("the limits are 50,000 tasks and 32 MB, and a chain may be as long as that", async () => {
  const chain = (length) => ({
    tasks: Array.from({ length }, (_, i) => ({ id: i, description: "x", dependsOn: i + 1 < length ? i + 1 : [] })),
  });
  expect((await read("p.json", chain(50_000))).plan.tasks).toHaveLength(50_000);
  await expect(read("p.json", chain(50_001))).rejects.toThrow("the limit is 50000");
  await expect(read("p.json", Buffer.alloc(32 * 2 ** 20 + 1, " "))).rejects.toThrow("32 MB");
});

test("an unknown field is kept, with a warning only if it looks like a slip", async () => {
  const { plan, warnings } = await read("p.json", {
    mode: "dag",
    tasks: [task("a", [], { owner: "me", retryLimt: 3 })],
  });
  expect(plan).toMatchObject({ mode: "dag", tasks: [{ owner: "me", retryLimt: 3 }] });
  expect(warnings.map((warning) => warning(messagesIn()))).toEqual([
    expect.stringContaining("Did you mean retryLimit?"),
  ]);
});

test("a task with no agent is a checkpoint, and a number in YAML is the id that was typed", async () => {
  const yaml =
    "tasks: [{ id: 1.1, agentId: null }, { id: 1.10, description: x, needs: 1.1 }, { id: 007, description: x, dependsOn: 1.10, timeoutSeconds: 1.50 }]";
  const { plan, warnings } = await read("p.yaml", yaml);
  expect(plan.tasks).toMatchObject([
    { type: "checkpoint" },
    { id: "1.10" },
    { id: "007", dependsOn: ["1.10"], timeoutSeconds: 1.5 },
  ]);
  expect(warnings[0](messagesIn())).toContain("Did you mean dependsOn?");
  await expect(read("p.yaml", "tasks: &all [{ id: a, description: x, more: *all }]")).rejects.toThrow("not valid YAML");
});

test("file names are valid everywhere, and made-up names are easy to type", () => {
  expect(["报告 2", "a:b?", "CON", "..", ".git"].map(fileNameOf)).toEqual(["报告 2", "a_b_", "CON_", "_", "_git"]);
  expect(fileNameOf(`${"x".repeat(60)}-a-the-report`)).not.toBe(fileNameOf(`${"x".repeat(60)}-b-the-report`));
  expect(Buffer.byteLength(fileNameOf("𠮷".repeat(100)))).toBeLessThanOrEqual(245);
  expect(["../My App!", "调研：智能体", "?"].map(nameFrom)).toEqual(["my-app", "调研-智能体", "project"]);
});
