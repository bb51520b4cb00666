import { expect, test } from "vitest";
import { defectOf } from "../../src/agent/answers.ts";
import { call, exec, inTurn, never } from "../support/model.js";
import { sendEvents } from "../support/server.js";
import { KEY, task, world } from "../support/world.js";

const TWO_MODELS = { agents: { defaults: { model: { primary: "test/first", fallbacks: ["test/second"] } } } };
const modelsAsked = (w) => w.model.requests.map(({ model }) => model);

test.each([
  ['<tool_call>\n{"name": "write", "arguments": {}}', "call-as-text"],
  ['```json\n{"name": "write", "parameters": {"path": "a"}}\n```', "call-as-text"],
  ['{"name": "write", "arguments": {"path": "a"}}\n\nThe file is written.', "call-as-text"],
  ["I will now <function=write>", "call-as-text"],
  ['{"name": "write", "age": 3}', undefined],
  ['Qwen wraps a call as `<tool_call>{"name": "write"}`.', undefined],
])("the answer %j has the flaw %s", (text, flaw) => {
  expect(defectOf({ finish: "stop", parts: [{ type: "text", text }] }, { toolNames: ["write"] })).toBe(flaw);
});

test("a passing fault gets three more tries, and then the run stays with the next model", async () => {
  const partial = (end) => ({
    raw(response) {
      sendEvents(response, [
        {
          choices: [
            {
              delta: {
                content: "half",
                tool_calls: [{ index: 0, id: "x", function: { name: "exec", arguments: '{"command":"touch ran"}' } }],
              },
            },
          ],
        },
      ]);
      response.write("", () => end(response));
    },
  });
  const faults = [
    { status: 503 },
    partial((response) => response.destroy()),
    partial((response) => response.end()),
    partial(() => {}),
  ];
  const w = await world(inTurn(...faults, call("read", { path: "." })), {
    ...TWO_MODELS,
    models: { providers: { test: { timeoutSeconds: 2 } } },
  });
  expect((await w.attempt()).result).toBe("finished");
  expect(modelsAsked(w)).toEqual(["first", "first", "first", "first", "second", "second"]);
  expect(w.has("dir/ran")).toBe(false);
});

test("a finish reason that is not known to be a good one gives no result", async () => {
  const half = (finish) => ({ text: "half", finish });
  const wrapped = "<tool_response>\n<muster-data>\nwhole\n</muster-data>\n</tool_response>";
  const w = await world(
    inTurn(half("insufficient_system_resource"), half("sensitive"), half("MAX_TOKENS"), {
      text: wrapped,
      finish: "eos",
    }),
  );
  expect((await w.attempt()).result).toBe("whole");
});

test("Retry-After holds back other calls to that model too", async () => {
  const w = await world(({ task, number }) => {
    if (task === "a") return number === 1 ? { status: 429, headers: { "retry-after": "2" } } : "ok";
    return number === 1 ? exec("until test -e go; do sleep 0.05; done") : "ok";
  });
  const running = w.run([task("a"), task("b")]);
  await expect.poll(() => running.stderr).toContain("Trying again");
  w.write("dir/go", "");
  await running.exits(0);
  for (const id of ["a", "b"])
    expect(w.model.of(id).at(-1).receivedAt - w.model.of("a")[0].receivedAt).toBeGreaterThan(1990);
});

test("a rest of over a minute sends this call and later ones to the next model", async () => {
  const w = await world(
    ({ model }) => (model === "first" ? { status: 429, headers: { "retry-after": "600" } } : "ok"),
    TWO_MODELS,
  );
  await w.run([task("a"), task("b", ["a"])]).exits(0);
  expect(modelsAsked(w)).toEqual(["first", "second", "second"]);
});

test("the next model gets the whole history, without the reasoning of the first", async () => {
  const w = await world(
    inTurn({ ...exec("echo x >> log"), reasoning: "private" }, { status: 429, code: "insufficient_quota" }),
    TWO_MODELS,
  );
  await w.attempt();
  expect(modelsAsked(w)).toEqual(["first", "first", "second"]);
  expect(w.model.requests.map(({ body }) => JSON.stringify(body).includes("private"))).toEqual([false, true, false]);
  expect([w.results().length, w.read("dir/log")]).toEqual([1, "x\n"]);
});

test("when no model is left, the error names each with its cause, and not the key", async () => {
  const w = await world(() => ({ status: 401, message: `Bad key ${KEY}` }), {
    agents: { defaults: { model: { primary: "openai/gpt-5.4", fallbacks: ["test/second"] } } },
  });
  const { error } = await w.attempt(1);
  expect(error).toMatch(/test\/second: 401 Bad key \[secret hidden by Muster\].*openai\/gpt-5.4.*OPENAI_API_KEY/);
});

test("calls that cannot run become tool errors, and each call counts whatever its id", async () => {
  const append = (id) => ({ name: "exec", input: { command: "echo x >> log" }, id });
  const w = await world(
    inTurn(
      {
        calls: [
          { name: "write", input: '{"path": "a' },
          { name: "write", input: { path: 1 } },
          { name: "rm -rf", input: "[]" },
          { name: "process", input: "" },
        ],
      },
      { calls: [append("same"), append("same"), append("")] },
      { calls: [append("same")] },
    ),
  );
  await w.attempt();
  expect(w.results().slice(0, 4)).toEqual(
    [/not a valid JSON/, /at content/, /no tool "rm -rf"/, /at action/].map((text) => expect.stringMatching(text)),
  );
  expect(w.read("dir/log")).toBe("x\nx\nx\nx\n");
});

test.each([
  ["empty answer", { text: " ", reasoning: "only thought" }],
  ["length limit", { ...exec("touch ran"), text: "Half", finish: "length" }],
  ["as plain text", "<function=exec><parameter=command>touch ran</parameter></function>"],
])("an answer is asked for again twice, and then the run fails: %s", async (cause, answer) => {
  const w = await world(inTurn(answer, answer, call("read", { path: "." }), answer, answer, answer));
  expect((await w.attempt(1)).error).toContain(cause);
  expect([w.model.requests.length, w.has("dir/ran")]).toEqual([6, false]);
});

test("a run stops at maxSteps, and when it goes in circles", async () => {
  const w = await world(({ task, number }) => call("read", { path: task === "a" ? `${number}` : "." }), {
    agents: { defaults: { maxSteps: 12 } },
  });
  const { tasks } = await w.run([task("a"), task("b")], { retryLimit: 0 }).exits(1);
  expect(tasks.map(({ error }) => error)).toEqual([
    expect.stringContaining("maxSteps"),
    expect.stringContaining("circles"),
  ]);
  expect([w.model.of("a").length, w.model.of("b").length]).toEqual([12, 10]);
});

test("a time-out closes the call, and the next attempt gets half as long again", async () => {
  const w = await world(never);
  const { tasks } = await w.run([task("a", [], { timeoutSeconds: 1 })]).exits(1);
  expect(tasks[0].error).toBe("Timed out after 1.5 s.");
  expect(w.model.requests.at(-1).user).toContain("Timed out after 1 s.");
});

const TOO_LONG = { status: 400, code: "context_length_exceeded" };

function reader(limitBytes) {
  let reads = 0;
  return ({ bytes, tools }) => {
    if (bytes > limitBytes) return TOO_LONG;
    const usage = [Math.ceil(bytes / 4), 10];
    if (tools.length === 0) return { text: "THE SUMMARY", usage };
    return { ...(reads < 10 ? exec(`seq ${++reads}000 ${reads}999`) : { text: "finished" }), usage };
  };
}

test("a context that is too long is compacted, and the same payload is never sent twice", async () => {
  const w = await world(reader(20_000));
  const { usage } = await w.attempt();
  const { requests } = w.model;
  expect(requests.at(-1).user).toMatch(/^do a[\s\S]*THE SUMMARY/);
  const refused = requests.filter(({ bytes }) => bytes > 20_000).map(({ body }) => JSON.stringify(body));
  expect(refused).toEqual([...new Set(refused)]);
  expect(usage.outputTokens, "summaries are counted").toBe(10 * requests.filter(({ bytes }) => bytes <= 20_000).length);
});

test("with a known window it is compacted before the provider has to say so", async () => {
  const w = await world(reader(32_000), {
    models: { providers: { test: { models: [{ id: "first", contextWindow: 8000 }] } } },
  });
  await w.attempt();
  expect(w.model.requests.at(-1).user).toContain("THE SUMMARY");
  expect(Math.max(...w.model.requests.map(({ bytes }) => bytes))).toBeLessThanOrEqual(32_000);
});

test("a task that is too long by itself is cut, and what cannot shrink goes to the next model", async () => {
  const w = await world(({ model }) => (model === "first" ? TOO_LONG : "ok"), TWO_MODELS);
  await w.attempt(0, { description: `do a ${"words ".repeat(2000)}` });
  const sizes = w.model.requests.filter(({ model }) => model === "first").map(({ bytes }) => bytes);
  expect(sizes).toEqual([...new Set(sizes)].sort((a, b) => b - a));
  expect(w.model.requests.at(-1)).toMatchObject({
    model: "second",
    user: expect.stringMatching(/^do a[\s\S]*cut here/),
  });
});
