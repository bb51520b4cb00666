// What a task, a message and a list cost the store. These count statements and rows; the benchmarks measure time.
import fs from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { openEngine } from "../../src/engine.ts";
import { openHome } from "../../src/index.ts";
import { gateway } from "../support/gateway.js";
import { inStore } from "../support/store.js";
import { task, world } from "../support/world.js";

/** Each statement that the engine runs on SQLite in this process. */
const seen = vi.hoisted(() => []);
vi.mock("@photostructure/sqlite", async (original) => {
  const { DatabaseSync } = await original();
  class Recording extends DatabaseSync {
    prepare(sql) {
      const statement = super.prepare(sql);
      const record =
        (method) =>
        (...values) => {
          const result = statement[method](...values);
          seen.push({ sql, rows: result?.length ?? 0 });
          return result;
        };
      return { all: record("all"), get: record("get"), run: record("run"), columns: () => statement.columns() };
    }
  }
  return { DatabaseSync: Recording };
});

test.each([{}, { concurrency: 2 }])("a one-step task takes 15 statements and one commit, with %o", async (options) => {
  const byTask = [];
  const w = await world(() => byTask.push(seen.splice(0).map(({ sql }) => sql)) && "ok");
  const home = await openHome({ env: w.env });
  onTestFinished(home.close);
  const tasks = Array.from({ length: 60 }, (_, at) => task(`t${at}`, at > 0 ? [`t${at - 1}`] : []));
  expect((await home.run({ plan: { tasks }, ...options })).status).toBe("completed");

  // Timers add a poll to some of the tasks, and to more of them on a slow machine.
  const cheapest = byTask.toSorted((a, b) => a.length - b.length)[10];
  expect(cheapest.length, cheapest.join("\n")).toBeLessThanOrEqual(15);
  expect(cheapest.filter((sql) => sql === "commit")).toHaveLength(1);
});

async function longChat(count) {
  const small = { providers: { test: { models: [{ id: "first", contextWindow: 8000 }] } } };
  const w = await world(({ user }) => ({ text: "ok", usage: [user.length, 1] }), { models: small });
  const chat = w
    .muster("chat")
    .input(Array.from({ length: count }, (_, at) => `message ${at} ${"word ".repeat(100)}`).join("\n"));
  await chat.exits(0);
  const [{ id }] = inStore(w, "select id from sessions");
  const linesIn = (file) => fs.readFileSync(file, "utf8").trim().split("\n").map(JSON.parse);
  const stored = () => inStore(w, "select entry from entries order by position").map((row) => JSON.parse(row.entry));
  return { w, file: w.at(`.muster/agents/main/sessions/${id}.jsonl`), linesIn, stored };
}

test("a chat's turn reads only its context, and appends to the transcript's file", async () => {
  const { w, file, linesIn, stored } = await longChat(100);
  const { ino } = fs.statSync(file);
  const engine = await openEngine(await loadConfig(w.env));
  seen.length = 0;
  onTestFinished(engine.close);
  const session = await engine.sessions.open({});
  await engine.store.transact((tx) => engine.sessions.send(tx, session, "one more"));
  await engine.sessions.wait(session);

  const entriesRead = seen.filter(({ sql }) => /^select .* from "entries"/.test(sql)).map(({ rows }) => rows);
  expect(Math.max(...entriesRead)).toBeLessThan(stored().length / 3);
  expect(w.model.requests.at(-1).user).toMatch(/message 99[\s\S]*one more/);
  expect(fs.statSync(file).ino).toBe(ino);
  expect(linesIn(file)).toMatchObject(stored());
});

test.each([
  ["lost its end", (file) => fs.truncateSync(file, fs.statSync(file).size - 50)],
  ["been deleted", (file) => fs.rmSync(file)],
])("a transcript's file that has %s is written whole by the next turn", async (_, damage) => {
  const { w, file, linesIn, stored } = await longChat(3);
  damage(file);
  await w.say("one more").exits(0);
  expect(linesIn(file)).toMatchObject(stored());
});

test("every list of the API can be paged", async () => {
  const w = await world();
  const api = await gateway(w);
  for (const project of ["a", "b", "c"]) await api.post("/v1/projects", { plan: { project, tasks: [task("t")] } });
  for (const project of ["a", "b", "c"]) await api.reaches(project, "completed");
  for (const route of ["/v1/projects", "/v1/sessions", "/v1/agents"]) {
    const idsOf = async (query) => (await api.get(route + query)).map((one) => one.project ?? one.sessionKey ?? one.id);
    expect(await idsOf("?offset=1&limit=1"), route).toEqual([(await idsOf(""))[1]]);
  }

  const lists = Object.entries((await api.get("/openapi.json")).paths).filter(
    ([, { get }]) => get?.responses[200]?.content["application/json"]?.schema.type === "array",
  );
  const unpaged = lists.filter(([, { get }]) => !get.parameters.some(({ name }) => /^(offset|after)$/.test(name)));
  expect(lists.length).toBeGreaterThan(8);
  expect(unpaged.map(([route]) => route)).toEqual([]);
});
