// What bounds the bill when nobody has given a cap.
import { expect, test } from "vitest";
import { call, calls, cast, spawn, YIELD } from "../support/model.js";
import { sendEvents } from "../support/server.js";
import { inStore } from "../support/store.js";
import { task, world } from "../support/world.js";

const chain = (length) => Array.from({ length }, (_, i) => task(`t${i}`, i ? [`t${i - 1}`] : []));
const costing = (input) => ({
  models: { providers: { test: { models: [{ id: "first", cost: { input, output: 0, cacheRead: input / 10 } }] } } },
});
const tenMillion = () => ({ text: "ok", usage: [10_000_000, 10] });
const read = (path) => call("read", { path });

test("a project stops at $25, and a cap that is given goes on from what has been spent", async () => {
  const w = await world(tenMillion, costing(1));
  const blocked = await w.run(chain(8)).exits(1);
  expect(blocked.blockedReason).toBe("The default cap on spending is reached: $30.00 of $25 are used.");
  expect(blocked.tasks[3]).toMatchObject({ retries: 0, waitingOn: { reason: "cap" } });
  expect((await w.muster("resume", "p", "--max-cost", "45", "--json").exits(1)).usage.costUsd).toBe(50);
  await w.muster("resume", "p", "--max-cost", "off", "--json").exits(0);
  expect(w.model.requests.length).toBe(8);
});

test("with no known price it stops at 25 million tokens, and says so in Chinese", async () => {
  const w = await world(tenMillion);
  const { blockedReason } = await w.run(chain(5), { language: "zh" }).exits(1);
  expect(blockedReason).toBe("已达到默认的花费上限：已用 30,000,030/25,000,000 token。");
});

test.for([
  ["a model that costs nothing", costing(0), []],
  ["--max-tokens", costing(1), ["--max-tokens", "100m"]],
  ["off in the config", { ...costing(1), agents: { defaults: { caps: { maxCost: "off" } } } }, []],
])("the default does not apply with %s", async ([, config, flags]) => {
  const w = await world(tenMillion, config);
  expect((await w.run(chain(5), {}, ...flags).exits(0)).usage.inputTokens).toBe(50_000_000);
});

test("a provider that reports no usage is charged an estimate", async () => {
  const w = await world(() => ({ text: "ok", usage: null }), costing(20_000));
  expect((await w.run(chain(8)).exits(1)).blockedReason).toContain("default cap");
});

test("an answer that breaks off is charged and reported by its size", async () => {
  const raw = (response) => {
    sendEvents(response, [{ choices: [{ delta: { content: "x".repeat(35_000) } }] }]);
    response.write("", () => response.destroy());
  };
  const w = await world(() => ({ raw }), {
    models: { providers: { test: { models: [{ id: "first", cost: { input: 0, output: 1500 } }] } } },
  });
  expect(await w.run(chain(1)).exits(1)).toMatchObject({
    blockedReason: expect.stringContaining("$30.00 of $25"),
    usage: { outputTokens: 20_000, costUsd: 30 },
  });
});

test("ten like calls in one answer get the warning before the run ends", async () => {
  const same = Array.from({ length: 10 }, (_, id) => ({ name: "read", input: { path: "." }, id: `c${id}` }));
  const w = await world(cast({ a: [calls(...same)] }));
  await w.attempt();
  expect(w.model.last("a").latest).toContain("with the same results");
});

test("a message shares its budget with the project that it starts, and the next has its own", async () => {
  const dispatch = { ...call("team_dispatch", { plan: { project: "p", tasks: chain(3) } }), usage: [20_000_000, 1] };
  const w = await world(
    (request) => (request.task === "talk" ? (request.number === 1 ? dispatch : "noted") : tenMillion()),
    { ...costing(1), agents: { defaults: { contextTokens: 1e9 } } },
  );
  expect((await w.say("do talk").exits(1)).error).toContain("default cap");
  expect((await w.status()).tasks.map(({ status }) => status)).toEqual(["done", "in-progress", "pending"]);
  expect((await w.say("and now?").exits(0)).reply).toBe("noted");
});

test("failed calls that brought no output use none of a cap", async () => {
  const w = await world(cast({ t0: [{ status: 504 }, { raw: (response) => response.destroy() }, { status: 502 }] }));
  await w.run(chain(1), {}, "--max-tokens", "50k").exits(0);
  expect(inStore(w, "select tokens from budgets")).toEqual([{ tokens: 110 }]);
});

test("a report shows the share of the input that was cached", async () => {
  const w = await world(() => ({ text: "ok", usage: [1000, 10, 750] }), costing(1));
  const { usage, finalMessage } = await w.run(chain(2)).exits(0);
  expect(usage).toMatchObject({ inputTokens: 2000, cachedTokens: 1500 });
  expect(finalMessage).toContain("2,000 tokens in (75% cached), 20 out");
});

test("a loop of three calls is warned once at its third round, and ends at its tenth", async () => {
  const w = await world(({ number }) => read(`missing-${number % 3}`));
  expect((await w.attempt(1)).error).toContain("Going in circles");
  const warnings = w.model.requests.map(({ user }) => user.split("with the same results").length - 1);
  expect(warnings).toEqual([...Array(9).fill(0), ...Array(21).fill(1)]);
});

test("a conversation pauses after 100 turns with no word from a person, and goes on when one writes", async () => {
  const w = await world(({ task, number, user }) => {
    if (task !== "talk") return "again";
    return user.includes("enough") ? "stopped" : calls(spawn(`child${number}`), YIELD.calls[0]);
  }, costing(0));
  expect((await w.say("do talk").exits(1)).error).toContain("Paused after 100 turns");
  expect(w.model.of("talk").length).toBe(100);
  expect((await w.say("enough").exits(0)).reply).toBe("stopped");
}, 240_000);

test("old results give way to pointers in rare steps, which keeps the bill well under that for keeping all", async () => {
  const [READS, BYTES] = [90, 16_000];
  const w = await world(({ number, results }) => {
    if (number <= READS) return read(`f${number}`);
    return number === READS + 1 ? read(/read (\S+)</.exec(results[0])[1]) : "ok";
  });
  for (let i = 1; i <= READS; i++) w.write(`dir/f${i}`, `${`file ${i} `.padEnd(79, "x")}\n`.repeat(BYTES / 80));
  await w.attempt();
  expect(w.results().at(-1)).toContain("file 1 x");
  const firstWith = (words) => w.model.requests.findIndex(({ results }) => results.join().includes(words));
  expect(w.model.requests[firstWith("has been taken out") - 1].results.join()).toContain("will soon be replaced");

  // A provider bills a repeated prefix at a tenth, and the rest at 1.25.
  let [billed, rewrites, before] = [0, 0, []];
  for (const { body } of w.model.requests.slice(0, READS + 1)) {
    const parts = body.messages.map((message) => JSON.stringify(message));
    const firstNew = parts.findIndex((part, at) => part !== before[at]);
    for (const [at, part] of parts.entries()) billed += part.length * (at < firstNew ? 0.1 : 1.25);
    rewrites += Number(firstNew < before.length);
    before = parts;
  }
  expect(rewrites).toBeLessThanOrEqual(READS / 10);
  expect(billed / (BYTES * (1.25 * READS + (0.1 * READS * (READS - 1)) / 2))).toBeLessThanOrEqual(0.65);
});

test.for([
  [{}, true],
  [{ agents: { defaults: { contextTokens: 500_000 } } }, false],
])("under %j, a context of 210,000 tokens is compacted: %s", async ([config, isCompacted]) => {
  const long = (number) => ({ ...read(`missing-${number}`), text: "words ".repeat(500), usage: [70_000 * number, 10] });
  const w = await world(
    ({ tools, number }) => (tools.length === 0 ? "THE SUMMARY" : number < 4 ? long(number) : "ok"),
    {
      ...config,
      models: { providers: { test: { models: [{ id: "first", contextWindow: 1_000_000 }] } } },
    },
  );
  await w.attempt();
  expect(w.model.requests.at(-1).user.includes("THE SUMMARY")).toBe(isCompacted);
});
