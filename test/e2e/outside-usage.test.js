// What outside agents spend. The stand-in reports one bill in the way of each real agent.
import { expect, test } from "vitest";
import { BILL, INPUT } from "../support/acp-manners.js";
import { fail, inTurn } from "../support/model.js";
import { outsideAgent, own } from "../support/outside.js";
import { task, world } from "../support/world.js";

async function spentBy(name, script, code, more) {
  const { runtime } = await outsideAgent(script, name);
  const w = await world(undefined, { agents: { defaults: { runtime } } });
  return w.attempt(code, more);
}

test.each([
  ["claude", 3 * BILL.costUsd],
  ["codex", null],
  ["gemini", null],
])("%s: cached tokens and thoughts count once, over two prompts", async (name, costUsd) => {
  const script = inTurn("forgot the file", own("edit", "out.txt", "text"), "written");
  const { usage } = await spentBy(name, script, 0, { outputs: ["out.txt"] });
  expect(usage).toMatchObject({ inputTokens: 3 * INPUT, outputTokens: 3 * BILL.output, costUsd });
  expect(usage.cachedTokens).toBe(3 * BILL.cacheRead);
});

test("a prompt that a tool of Muster's cuts off is counted", async () => {
  const { usage } = await spentBy("claude", inTurn(own("read", "."), fail("no such data")), 1);
  expect(usage).toMatchObject({ inputTokens: 2 * INPUT, outputTokens: 2 * BILL.output, costUsd: 2 * BILL.costUsd });
});

test.each([
  ["is cut off", fail("no such data"), 2],
  ["fails", { failure: "rejected" }, 1],
])("a prompt that %s with no usage is counted by the sizes of its contexts", async (_, last, modelCalls) => {
  const { usage } = await spentBy("gemini", inTurn(own("read", "."), last), 1);
  expect(usage).toMatchObject({ inputTokens: modelCalls * (INPUT + BILL.output), costUsd: null });
});

test("a prompt that is cut off with nothing reported has an unknown cost, which is not zero", async () => {
  expect((await spentBy("counts-late", inTurn(fail("no such data")), 1)).usage.costUsd).toBe(null);
});

test("Claude Code's sub-agents are counted, which only its rows by model show", async () => {
  const row = { token_count: { inputTokens: 1, cachedInputTokens: INPUT, cachedWriteTokens: 2, outputTokens: 50 } };
  const { usage } = await spentBy("claude", inTurn({ text: "done", meta: { quota: { model_usage: [row, row] } } }), 0);
  expect(usage).toMatchObject({ inputTokens: 2 * (INPUT + 3), outputTokens: 100 });
});

test.each([
  ["an answer", "done"],
  ["a prompt that was cut off", fail("no such data")],
])("what %s has cost counts against the cap", async (_, step) => {
  const agent = await outsideAgent(inTurn(step), "claude");
  const w = await world(undefined, { agents: { defaults: { runtime: agent.runtime } } });
  const tasks = [task("a", [], { onFailure: "skip" }), task("b", ["a"])];
  const project = await w.run(tasks, { retryLimit: 0 }, "--max-cost", String(BILL.costUsd)).exits(1);
  expect(project.status).toBe("blocked");
  expect(agent.of("b")).toEqual([]);
});
