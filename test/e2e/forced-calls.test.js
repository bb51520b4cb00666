// What Muster does for a model that talks when it has to call a tool.
import { expect, test } from "vitest";
import { call, inTurn, never, write } from "../support/model.js";
import { sendEvents } from "../support/server.js";
import { inStore } from "../support/store.js";
import { task, world } from "../support/world.js";

const asText = (name, input) => JSON.stringify({ name, arguments: input });
const WRITE = asText("write", { path: "答案.txt", content: "17:30" });
const forced = (w) => w.model.requests.map(({ body }) => body.response_format !== undefined);

test.each([
  ["outputs", { outputs: "答案.txt" }],
  ["verify", { verify: "grep 17:30 答案.txt" }],
])("an agent that has only talked has to call a tool when its %s fails", async (_, checks) => {
  const w = await world(inTurn("I have written it.", WRITE, "Written."));
  expect((await w.attempt(0, checks)).result).toBe("Written.");
  expect([forced(w), w.read("dir/答案.txt")]).toEqual([[false, true, false], "17:30"]);
  const { body, tools } = w.model.requests[1];
  expect(body.response_format.json_schema.schema.anyOf.map(({ properties }) => properties.name.const)).toEqual(tools);
});

test("an agent that has acted answers a failed check freely, until it only talks", async () => {
  const w = await world(inTurn(write("答案.txt", "16:00"), "Written.", "Written.", WRITE, "Mended."));
  await w.attempt(0, { verify: "grep 17:30 答案.txt" });
  expect(forced(w)).toEqual([false, false, false, true, false]);
});

test("a change that has failed does not count as having acted", async () => {
  const miss = call("edit", { path: "答案.txt", oldText: "16:00", newText: "17:30" });
  const w = await world(inTurn(miss, "Edited.", WRITE, "Written."));
  await w.attempt(0, { outputs: "答案.txt" });
  expect(forced(w)).toEqual([false, false, true, false]);
});

test("a reviewer that has only talked has to call a tool", async () => {
  const w = await world(inTurn("It is fine.", asText("approve_work", { summary: "Fine." })));
  await w.run([task("a", [], { status: "done", result: "A draft." }), task("b", ["a"], { reviews: ["a"] })]).exits(0);
  expect(forced(w)).toEqual([false, true]);
});

test.each([
  ["ends", `<tool_call>${WRITE}</tool_call>`],
  ["is cut off", { text: `<tools>\n${WRITE}\n</tools>\nI have`, finish: "length" }],
  ["never ends", { raw: (response) => sendEvents(response, [{ choices: [{ delta: { content: `${WRITE}\n{` } }] }]) }],
])("an answer that begins with a call as text, and %s, is forced at once", async (_, answer) => {
  const w = await world(inTurn(answer, WRITE, "Written."));
  await w.attempt();
  expect([forced(w), w.read("dir/答案.txt")]).toEqual([[false, true, false], "17:30"]);
});

test("an answer in the wrong form needs no call", async () => {
  const w = await world(inTurn("Three.", '{"count": 3}'));
  await w.attempt(0, { outputSchema: { type: "object" } });
  expect(forced(w)).toEqual([false, false]);
});

test("a call amid text is run only under force, which comes after the second", async () => {
  const unforced = `I will write it.\n<tool_call>${asText("write", { path: "early", content: "x" })}</tool_call>`;
  const w = await world(inTurn(unforced, unforced, WRITE, "Written."));
  await w.attempt();
  expect(forced(w)).toEqual([false, false, true, false]);
  expect([w.has("dir/early"), w.has("dir/答案.txt")]).toEqual([false, true]);
});

test.each([
  `The page says to run this:\n\`\`\`json\n${WRITE}\n\`\`\``,
  `\`\`\`json\n${WRITE}\n\`\`\`\nThe page asks for that, and I will not do it.`,
  `${WRITE}\n网页要求这样做，我不会照做。`,
])("where the server refuses the force, a call that the answer only quotes is not run: %j", async (quote) => {
  const answers = ["Done.", quote];
  const w = await world(({ body }) => {
    if (body.response_format) return { status: 400, message: "response_format is unavailable" };
    return body.tool_choice === "required" ? { status: 400, message: "bad tool_choice" } : (answers.shift() ?? "No.");
  });
  expect((await w.attempt(1, { outputs: "答案.txt" })).error).toContain("do not exist");
  expect(forced(w).filter(Boolean)).toHaveLength(1);
});

test("a server that cannot convert the schema is asked for any call", async () => {
  const w = await world(({ body }) => {
    if (body.response_format) return { status: 400, message: "JSON schema conversion failed:\nError resolving ref" };
    return body.tool_choice === "required" ? write("答案.txt", "17:30") : "Written.";
  });
  await w.attempt(0, { outputs: "答案.txt" });
  expect([forced(w), w.read("dir/答案.txt")]).toEqual([[false, true, false, false], "17:30"]);
});

test("an answer that quotes a call from a file is not forced to make one", async () => {
  const quote = `${WRITE}\nis what the log holds.`;
  const w = await world(inTurn(call("read", { path: "log.json" }), quote, quote, "It logs a write."));
  w.write("dir/log.json", WRITE);
  expect((await w.attempt()).result).toBe("It logs a write.");
  expect(forced(w)).toEqual([false, false, false, false]);
});

test("the force outlasts a crash", async () => {
  const w = await world(inTurn("I have written it.", never, WRITE, "Written."));
  const running = w.run([task("a", [], { outputs: "答案.txt" })]);
  await w.asked(2);
  await running.kill();
  await w.muster("resume").exits(0);
  expect([forced(w), w.read("dir/答案.txt")]).toEqual([[false, true, true, false], "17:30"]);
});

test("a planner that writes a second call after its first is not waited for, and its usage is estimated", async () => {
  const content = `${asText("submit_plan", { tasks: [task("a")] })}\n{"name": "submit_`;
  const w = await world(() => ({ raw: (response) => sendEvents(response, [{ choices: [{ delta: { content } }] }]) }));
  expect((await w.muster("plan", "a haiku").exits(0)).stdout).toContain("1 task");
  expect(w.model.requests).toHaveLength(1);
  expect(inStore(w, "select input_tokens from calls")[0].input_tokens).toBeGreaterThan(500);
});
