// The store's file: a disk that fills up, damage, backups and pruning.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { openEngine } from "../../src/engine.ts";
import { messagesIn } from "../../src/i18n/messages.ts";
import { backUp } from "../../src/maintenance/backup.ts";
import { Pruning, survey } from "../../src/maintenance/prune.ts";
import { post } from "../../src/outbox/outbox.ts";
import { changePhase, insertRequest } from "../../src/projects/store.ts";
import { bind } from "../../src/sessions/store/bindings.ts";
import { createRun, updateRun } from "../../src/sessions/store/runs.ts";
import { saveScope, setOwner } from "../../src/sessions/store/scopes.ts";
import { openSend } from "../../src/sessions/store/sends.ts";
import { createSession, updateSession } from "../../src/sessions/store/sessions.ts";
import { appendEntries } from "../../src/sessions/store/transcripts.ts";
import { lastEventId, recordEvent } from "../../src/store/events.ts";
import { SqliteStore } from "../../src/store/sqlite/store.ts";
import { templateUrl } from "../support/cluster.js";
import { gateway } from "../support/gateway.js";
import { call, cast, gate } from "../support/model.js";
import { copyOf, postgresBin } from "../support/postgres.js";
import { inStore } from "../support/store.js";
import { folder, needs, skip, statuses, task, world } from "../support/world.js";

const STORE = ".muster/muster.db";
const CHAIN = [task("a"), task("b", ["a"]), task("c", ["b"])];
const asked = (w) => w.model.requests.map((request) => request.task).join("");
const attemptsIn = (w) => inStore(w, "select id from runs").length;

/** To the world's processes, the disk has no free block for as long as the file `full` exists. */
function withGauge(w) {
  const preload = `import fs from "node:fs";
    const { statfsSync } = fs;
    const isFull = () => fs.existsSync(${JSON.stringify(w.at("full"))});
    fs.statfsSync = (folder) => ({ ...statfsSync(folder), ...(isFull() && { bavail: 0, bfree: 0 }) });`;
  w.env.NODE_OPTIONS = `--import=${pathToFileURL(w.write("gauge.mjs", preload))}`;
}

test("a write that the system refuses stops a project, and resume repeats no finished step", async (context) => {
  needs(context, "prlimit");
  const held = gate();
  const w = await world(cast({ b: [() => held] }));
  const running = w.run(CHAIN, { retryLimit: 0 });
  await w.asked(2);
  execFileSync("prlimit", [`--pid=${running.pid}`, "--fsize=100"]);
  held.open("lost");
  await running.ended;
  await expect(running.exits(1)).rejects.toThrow("JSON");
  expect(running.stderr).toMatch(/did not let Muster read or write .*muster\.db.*quota[\s\S]*muster resume/);
  expect(JSON.parse(w.read(".muster/workspace/tasks/active/p.json")).project).toBe("p");

  expect((await w.muster("resume", "p", "--json").exits(0)).status).toBe("completed");
  expect([asked(w), attemptsIn(w)]).toEqual(["abbc", 3]);
});

test("on a full disk a gateway refuses new work, and stops before a failure can use up an attempt", async () => {
  const held = gate();
  const w = await world(cast({ b: [() => held] }), { language: "zh" });
  withGauge(w);
  const running = await gateway(w);
  const plan = { project: "p", retryLimit: 0, tasks: CHAIN };
  w.write("full", "");
  expect((await running.request("POST", "/v1/projects", { plan })).body.error).toMatch(/^磁盘已满/);
  fs.rmSync(w.at("full"));
  await running.post("/v1/projects", { plan });
  await w.asked(2);
  w.write("full", "");
  held.open(call("task_fail", { reason: "No space left on device" }));
  expect((await running.exits(1)).stderr).toMatch(/^磁盘已满.*\n.*muster resume/m);

  fs.rmSync(w.at("full"));
  expect((await w.muster("resume", "p", "--json").exits(0)).status).toBe("completed");
  expect([asked(w), attemptsIn(w)]).toEqual(["abbc", 3]);
});

test("a file that does not fit leaves the one that it was to replace", (context) => {
  needs(context, "prlimit");
  const files = folder();
  const alias = { "when-exit": "./scripts/when-exit.js" };
  buildSync({
    entryPoints: ["src/input/write.ts"],
    bundle: true,
    platform: "node",
    alias,
    outfile: files.at("write.cjs"),
  });
  const script = `const { writeCopy, writeFile } = require("./write.cjs");
    const text = "new".repeat(1000);
    try { writeCopy("kept", text) } catch (error) { console.log(error.code) }
    writeFile("kept", text).catch((error) => console.log(error.code));`;
  files.write("kept", "old");
  const printed = execFileSync("prlimit", ["--fsize=100", process.execPath, "-e", script], { cwd: files.root });
  expect([String(printed), files.read("kept")]).toEqual(["EFBIG\nEFBIG\n", "old"]);
  expect(fs.readdirSync(files.root)).toEqual(["kept", "write.cjs"]);
});

test("setup leaves no file that did not fit, since the next one would keep it", async (context) => {
  needs(context, "prlimit");
  const w = await world();
  const { status } = spawnSync("prlimit", ["--fsize=200", process.execPath, "bin/muster.js", "setup"], { env: w.env });
  const has = (name) => w.has(`.muster/agents/coder/workspace/${name}`);
  expect([status, has("USER.md"), has("AGENTS.md")]).toEqual([1, true, false]);
});

test("a damaged store is named, and its files are left as they are", async () => {
  const w = await world();
  await w.run(CHAIN).exits(0);
  const { home } = await loadConfig(w.env);
  const whole = fs.readFileSync(backUp(home, w.at("whole.db")).file);
  const journal = fs.readFileSync(w.at(`${STORE}-wal`));
  const bytesOf = (file) => (fs.existsSync(file) ? fs.readFileSync(file).toString("base64") : "");
  const wrecks = {
    "not a database": [Buffer.from("text".repeat(1024))],
    "one byte": [whole.subarray(0, 1)],
    "cut at a page": [whole.subarray(0, 8192)],
    "cut in its last page": [whole.subarray(0, -100)],
    "empty, beside a journal": [Buffer.alloc(0), journal],
    "missing, beside a journal": [undefined, journal],
    "overwritten from its second page": [Buffer.from(whole).fill(7, 4096)],
  };
  for (const [name, contents] of Object.entries(wrecks)) {
    const files = [w.at(`${name}.db`), w.at(`${name}.db-wal`)];
    for (const [index, content] of contents.entries()) if (content) fs.writeFileSync(files[index], content);
    const before = files.map(bytesOf);
    const refusal = await SqliteStore.open(files[0]).catch((error) => error);
    expect(refusal.text?.(messagesIn("en")), name).toMatch(/is damaged[\s\S]*move it aside[\s\S]*backup/);
    expect(refusal.text(messagesIn("zh")), name).toMatch(/已损坏[\s\S]*备份/);
    expect(() => backUp({ ...home, storeFile: files[0] }, w.at("copies/")), name).toThrow("is damaged");
    expect(files.map(bytesOf).join() === before.join(), name).toBe(true);
  }
  expect(w.has("copies") ? fs.readdirSync(w.at("copies")) : []).toEqual([]);

  // Damage further in shows only when that page is read.
  for (const end of ["-wal", "-shm"]) fs.rmSync(w.at(STORE + end));
  w.write(STORE, whole);
  const [{ rootpage }] = inStore(w, "select rootpage from sqlite_master where name = 'tasks'");
  const wreck = Buffer.from(whole).fill(7, (rootpage - 1) * 4096, rootpage * 4096);
  // As Muster leaves it, with a journal.
  w.write(STORE, wreck.fill(2, 18, 20));
  expect((await w.muster("status", "p").exits(1)).stderr).toMatch(/^The store .* is damaged/);
  expect((await w.muster("store", "prune", "--older-than", "0s").exits(2)).stderr).toContain("is damaged");
  expect(fs.readFileSync(w.at(STORE)).equals(wreck)).toBe(true);
});

test("a backup that is made in the middle of a project can be restored, and the project goes on from there", async () => {
  const held = gate();
  const w = await world(cast({ b: [() => held] }));
  const running = w.run(CHAIN, { retryLimit: 0 });
  await w.asked(2);
  const { file, bytes } = await w.muster("store", "backup", "--json").exits(0);
  expect(fs.statSync(file)).toMatchObject({ size: bytes, mode: 0o100600 });
  expect(fs.readdirSync(w.at(".muster/backups"))).toEqual([expect.stringMatching(/^muster-\w+\.db$/)]);
  const { home } = await loadConfig(w.env);
  for (const name of [file, w.at(STORE), w.at(`${STORE}-journal`)])
    expect(() => backUp(home, name)).toThrow("is taken");
  expect(() => backUp(home, `${file}/below.db`)).toThrow("it is a file");
  held.open("done");
  await running.exits(0);

  fs.mkdirSync(w.at("aside"));
  for (const end of ["", "-wal", "-shm"]) fs.renameSync(w.at(STORE + end), w.at(`aside/muster.db${end}`));
  fs.copyFileSync(file, w.at(STORE));
  expect(statuses(await w.muster("resume", "p", "--json").exits(0))).toEqual({ a: "done", b: "done", c: "done" });
  expect(asked(w)).toBe("abcbc");

  w.env.MUSTER_STORE_URL = "postgres://127.0.0.1:1/none";
  expect((await w.muster("store", "backup").exits(2)).stderr).toMatch(/pg_dump .*=muster .*=muster_jobs/);
});

test("prune removes a finished project beside a gateway that knows it, and gives the space back once that has stopped", async () => {
  const w = await world(() => "word ".repeat(20_000));
  const running = await gateway(w);
  const start = (project, tasks) => running.post("/v1/projects", { plan: { project, tasks } });
  await start("p", CHAIN);
  await start("waits", [{ id: "look", type: "checkpoint" }]);
  await running.reaches("p", "completed");
  await expect.poll(() => inStore(w, "select id from scopes where owner is not null")).toEqual([]);
  w.write("work/p/result.txt", "the user's");

  const prune = (...flags) => w.muster("store", "prune", "--older-than", "0s", ...flags).exits(0);
  expect(await prune("--dry-run", "--json")).toEqual({
    dryRun: true,
    projects: ["p"],
    rounds: 0,
    sessions: 0,
    transcripts: 0,
  });
  expect(await prune("--json")).toMatchObject({ projects: ["p"], notShrunk: "in-use" });
  expect((await running.request("GET", "/v1/projects/p")).status).toBe(404);
  expect(fs.readdirSync(w.at(".muster/agents/coder/sessions"))).toEqual([]);
  expect(w.read("work/p/result.txt")).toBe("the user's");

  fs.rmSync(w.at(".muster/workspace/tasks/done/p.json"));
  await start("p", [task("again")]);
  await running.reaches("p", "completed");
  expect(statuses(await running.get("/v1/projects/p"))).toEqual({ again: "done" });
  await expect.poll(() => inStore(w, "select id from scopes where owner is not null")).toEqual([]);
  await running.kill("SIGTERM");
  expect((await prune()).stdout).toMatch(/^p\nRemoved\. Projects: 1\..*\nThe store went from/);
  expect(inStore(w, "select name from projects")).toEqual([{ name: "waits" }]);
});

/** A home with one of each kind of history. What is named `old…` is to go, and all else is to stay. */
async function history(env) {
  const config = await loadConfig({ HOME: folder().root, ...env });
  const engine = await openEngine(config);
  onTestFinished(engine.close);
  const { home } = config;
  const files = [];
  await engine.store.transact(async (now) => {
    const tx = { ...now, now: 1000, wake() {} };
    const { db } = tx;
    async function talk(session, name, at = tx.now) {
      const run = await createRun(tx, session, { kind: { type: "send" } });
      const usage = { inputTokens: 1, outputTokens: 1, costUsd: 0 };
      await appendEntries(tx, run, [{ role: "assistant", content: [], model: name, usage }]);
      await updateRun(tx, run, { state: "ended", touched_at: at });
      for (const file of [home.transcriptOf("main", session.id), `${home.fullTextsOf(session.id)}/text`]) {
        fs.mkdirSync(path.dirname(file), { recursive: true });
        fs.writeFileSync(file, "");
        files.push({ name, file });
      }
    }
    async function session(key, scopeId, { parent, isListed, at } = {}) {
      const fields = { scopeId, agentId: "main", depth: parent ? parent.depth + 1 : 0, settings: { label: key } };
      const made = await createSession(tx, { key }, { ...fields, parentKey: parent?.key });
      await talk(made, key, at);
      if (!isListed) await updateSession(tx, key, { archive_at: tx.now });
      return made;
    }
    async function scope(id, settings = {}, more = {}) {
      await saveScope(tx, id, settings);
      recordEvent(tx, id, { type: "notice", taskId: null, text: id });
      await db.insertInto("budgets").values({ id, tokens: 7, cost_usd: 0 }).execute();
      return session(id, id, more);
    }
    async function project(id, status, settings, at = tx.now) {
      const made = await scope(id, settings);
      const row = {
        id,
        name: id,
        name_key: id,
        status,
        phase: "idle",
        version: 0,
        shape: 0,
        counters: "{}",
        fields: "{}",
      };
      await db
        .insertInto("projects")
        .values({ ...row, created_at: 0, updated_at: at })
        .execute();
      await db
        .insertInto("tasks")
        .values({ project_id: id, id, position: 0, version: 0, definition: "{}", state: "{}" })
        .execute();
      await session(`${id} task`, id, { parent: made });
      return made;
    }
    const fire = (id, ended_at) =>
      db
        .insertInto("job_runs")
        .values({ job_id: "job", scope_id: id, session_key: id, started_at: 0, ended_at })
        .execute();
    await db
      .insertInto("jobs")
      .values({ id: "job", name_key: "job", definition: "{}", enabled: 0, created_at: 0 })
      .execute();

    const chat = await scope("chat", {}, { isListed: true });
    await talk({ ...chat, id: "left-by-new" }, "old transcript");
    await talk({ ...chat, id: "left-just-now" }, "recent transcript", now.now);
    const child = (key, more) => session(key, "chat", { parent: chat, ...more });
    await child("old grandchild", { parent: await child("old child") });
    await child("recent grandchild", { parent: await child("its parent"), at: now.now });
    await child("listed", { isListed: true });
    await bind(now, config, "thread", undefined, (await child("bound")).key);
    await bind(tx, config, "lapsed thread", undefined, (await child("old, once bound")).key);
    await openSend(tx, { from: (await scope("asking")).key, to: (await child("asked")).key, text: "" });
    const { sendId } = await openSend(tx, { from: "chat", to: "old child", text: "" });
    await db.updateTable("sends").set({ is_open: 0 }).where("id", "=", sendId).execute();

    await project("old completed", "completed", { origin: (await scope("old cron")).key });
    await fire("old cron", tx.now);
    await project("recent", "completed", { budgetId: (await scope("pays")).key }, now.now);
    await project("blocked", "blocked", { origin: (await scope("origin")).key });
    await project("active", "active");
    await setOwner(tx, (await project("paused", "cancelled")).key, null, { paused: true });
    await setOwner(tx, (await project("owned", "completed")).key, "someone");
    await post(tx, { channel: "webhook", to: "" }, { text: "" }, (await project("untold", "completed")).key);
    await fire((await scope("firing")).key, null);
    const request = (by) => ({ text: "", options: {}, approval: { by } });
    await insertRequest(tx, (await scope("in review")).key, request("review"));
    await changePhase(tx, "in review", "fail");
    await insertRequest(tx, (await scope("old failed request")).key, request("nobody"));
    await changePhase(tx, "old failed request", "fail");
    const wait = { for: "scope", scopeId: (await project("awaited", "completed")).key };
    await createRun(tx, await scope("waiting"), { kind: { type: "subagent" }, wait });
    await project("old cancelled", "cancelled");
  });
  return { ...engine, files };
}

test.for(["SQLite", "PostgreSQL"])(
  "on %s, prune leaves all that is needed, wherever it is cut off",
  async (kind, context) => {
    if (kind === "PostgreSQL" && !postgresBin()) skip(context, "needs PostgreSQL");
    const { config, store, files } = await history(
      kind === "SQLite" ? {} : { MUSTER_STORE_URL: await copyOf(templateUrl()) },
    );
    const column = async (table, name) =>
      (await store.db.selectFrom(table).select(name).execute()).map((row) => row[name]).sort();
    const COLUMNS = { scopes: "id", budgets: "id", projects: "id", tasks: "id", sessions: "key", calls: "model" };
    const names = () => Promise.all(Object.entries(COLUMNS).map((pair) => column(...pair)));
    const isKept = (name) => !name.startsWith("old");
    const [before, earlier, lastId] = [Date.now() - 3_600_000, await names(), await lastEventId(store.db)];
    const found = await survey(store, before);
    expect({ ...found, projects: found.projects.sort() }).toEqual({
      projects: ["old cancelled", "old completed"],
      rounds: 0,
      sessions: 5,
      transcripts: 1,
    });

    // Each prune gets one more step than the last before it is stopped.
    for (let [limit, isDone] = [1, false]; !isDone; limit++) {
      let steps = 0;
      const signal = { throwIfAborted: () => ++steps > limit && expect.fail("stopped") };
      isDone = await new Pruning(config, store, before, signal)
        .run()
        .catch((error) => void expect(error.message).toBe("stopped"));
      expect(await column("projects", "id")).toEqual(earlier[2].filter(isKept));
    }
    expect((await names()).map((list) => list.filter((name) => name !== "store"))).toEqual(
      earlier.map((list) => list.filter(isKept)),
    );
    expect(files.filter(({ name, file }) => fs.existsSync(file) !== isKept(name))).toEqual([]);
    expect((await column("entries", "run_id")).length).toBe(earlier[5].filter(isKept).length);
    expect(await column("job_runs", "scope_id")).toEqual(["firing", null]);
    expect(await lastEventId(store.db)).toBeGreaterThan(lastId);
    expect(await survey(store, before)).toEqual({ projects: [], rounds: 0, sessions: 0, transcripts: 0 });
  },
);
