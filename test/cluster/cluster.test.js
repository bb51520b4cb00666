// A cluster: a real PostgreSQL server, and real workers that are killed, frozen and cut off from it.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { openStore } from "../../src/backend.ts";
import { loadConfig } from "../../src/config/config.ts";
import { chatFolderOf } from "../../src/tools/chat-folders.ts";
import { gateway } from "../support/gateway.js";
import { repository } from "../support/git.js";
import { calls, cast, exec, gate, inTurn, never, spawn, times, write, YIELD } from "../support/model.js";
import { PASSWORD, query } from "../support/postgres.js";
import { freeze, inStore } from "../support/store.js";
import { OWNER, telegramServer } from "../support/telegram.js";
import { cluster, ownServer } from "../support/workers.js";
import { checkpoint, command, isAlive, statuses, task } from "../support/world.js";

const limits = (subagents) => ({ agents: { defaults: { subagents } } });
const many = (count) => Array.from({ length: count }, (_, index) => task(`t${index}`));

const callerOf = ({ headers }) => headers.authorization.replace("Bearer ", "");

describe("a worker that goes", () => {
  test("the runs of one that is killed and of one that is frozen move within 15 s, and late writes are refused", async (context) => {
    const late = gate();
    const answers = { killed: never, frozen: () => late, heir: () => "by the heir" };
    const w = await cluster(context, (request) => answers[callerOf(request)]());
    const [killed, frozen] = [await w.worker("killed", "--slots", "1"), await w.worker("frozen", "--slots", "1")];
    const running = w.run(many(2), { retryLimit: 0 });
    await w.asked(2);
    await w.worker("heir");
    await Promise.all([killed.kill(), freeze(w, frozen)]);
    const goneAt = Date.now();
    late.open(exec("touch too-late"));
    const { tasks } = await running.exits(0);
    expect(tasks).toMatchObject(Array(2).fill({ result: "by the heir", retries: 0 }));
    const workers = await w.muster("status", "--workers", "--json").exits(0);
    expect(workers.map(({ status }) => status)).toEqual(["silent", "silent", "up"]);
    // The limit is a promise of the product, and all but a second or two of the time is pg-boss's wait.
    const [{ at }] = await query(
      w.env.MUSTER_STORE_URL,
      "select max(started_on) as at from muster_jobs.job where name = 'turns'",
    );
    expect(at - goneAt).toBeLessThan(15_000);

    frozen.kill("SIGCONT");
    answers.frozen = () => "awake";
    await frozen.kill("SIGTERM");
    await frozen.exits(0);
    expect([w.has("dir/too-late"), inStore(w, "select entry from entries where entry like '%too-late%'")]).toEqual([
      false,
      [],
    ]);
  });

  test("on SIGTERM it finishes its turns and takes no more, and after its grace hands them over at no cost", async (context) => {
    const held = gate();
    const w = await cluster(context, cast({ t0: () => held, t1: [never, "moved"] }));
    const first = await w.worker("first", "--slots", "2", "--grace", "3");
    const running = w.run(many(3), { retryLimit: 0 });
    await w.asked(2);
    first.kill("SIGTERM");
    await expect.poll(() => first.stderr).toContain("Taking no more work");
    held.open("finished");
    await first.exits(0);
    expect([statuses(await w.status()).t0, w.model.requests.length]).toEqual(["done", 2]);
    expect((await w.muster("doctor").exits(1)).stdout).toContain("No worker is running");
    const second = await w.worker("second");
    expect((await running.exits(0)).tasks.map(({ result }) => result)).toEqual(["finished", "moved", "t2 is done"]);
    expect((await w.muster("status").exits(0)).stdout).toMatch(new RegExp(`\\(${second.pid}\\) · \\d of 8 slots busy`));
  });
});

test("a crash of PostgreSQL in the middle of a project repeats nothing and runs no clock down", async (context) => {
  const server = await ownServer(context);
  const [during, after] = [gate(), gate()];
  const w = await cluster(context, cast({ a: [() => during], slow: [() => after] }), {}, server.url);
  const worker = await w.worker("one");
  const waiting = command("c", "echo ran >> log; until [ -e go ]; do sleep 0.1; done");
  const running = w.run([task("a"), task("b", ["a"]), task("slow", [], { timeoutSeconds: 8 }), waiting], {
    retryLimit: 0,
  });
  await w.asked(2);
  await expect.poll(() => w.has("dir/log")).toBe(true);
  await server.stop();
  during.open("answered while it was down");
  for (const one of [worker, running]) await expect.poll(() => one.stderr).toContain("Waiting for it");
  const downAt = Date.now();
  await expect.poll(() => Date.now() - downAt).toBeGreaterThan(11_000);
  await server.start();
  await w.asked(3);
  // pg-boss has looked for dead holders again.
  const lastLook = "select max(monitor_on) > pg_postmaster_start_time() as is_done from muster_jobs.queue";
  after.open("in time");
  await expect.poll(async () => (await query(server.url, lastLook))[0].is_done).toBe(true);
  w.write("dir/go", "");
  expect(statuses(await running.exits(0))).toEqual({ a: "done", b: "done", slow: "done", c: "done" });
  expect([w.model.requests.length, w.read("dir/log")]).toEqual([3, "ran\n"]);
  expect(worker.stderr + running.stderr).not.toContain(PASSWORD);
});

test("limits and caps hold across three workers, announces cross them, and cancel reaches them", async (context) => {
  let [now, most] = [0, 0];
  const full = gate();
  const kids = ["k0", "k1", "k2", "k3", "k4"];
  const [allKids, dropped] = [gate(), gate()];
  const w = await cluster(
    context,
    async (request) => {
      if (request.task === "boss") return inTurn(calls(...kids.map((kid) => spawn(kid))), YIELD)(request);
      if (request.task === "mute") return { raw: (response) => response.on("close", () => dropped.open(Date.now())) };
      if (request.task === "hang") return exec("sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait");
      if (request.task.startsWith("c"))
        return { text: "ok", usage: [1000, request.body.max_tokens ?? request.body.max_completion_tokens] };
      most = Math.max(most, ++now);
      if (now === 5) (request.task.startsWith("k") ? allKids : full).open();
      await (request.task.startsWith("k") ? allKids : full);
      now--;
      return `${request.task} is done`;
    },
    limits({ maxConcurrent: 5 }),
  );
  await Promise.all(["x", "y", "z"].map((name) => w.worker(name, "--slots", "2")));
  const start = (name, tasks, ...flags) =>
    w.muster("run", "--plan", w.write(`${name}.json`, { tasks }), "--json", ...flags);
  await Promise.all([start("p", many(8)).exits(0), start("q", many(8)).exits(0)]);
  expect([most, new Set(w.model.requests.map(callerOf)).size]).toEqual([5, 3]);

  await w.say("do boss").exits(0);
  expect(new Set(kids.map((kid) => callerOf(w.model.last(kid)))).size).toBe(3);
  expect(kids.map((kid) => times(w.model.last("boss").user, `${kid} is done`))).toEqual([1, 1, 1, 1, 1]);

  const spending = many(30).map(({ id }) => task(`c${id}`));
  const { usage, blockedReason } = await start("capped", spending, "--max-tokens", "60k", "--concurrency", "6").exits(
    1,
  );
  expect(blockedReason).toContain("60,000");
  expect(usage.inputTokens + usage.outputTokens).toSatisfy((spent) => spent > 30_000 && spent <= 60_000);

  const hanging = start("h", [task("hang"), task("mute")], "--dir", "dir");
  await expect.poll(() => w.has("dir/pid")).toBe(true);
  await expect.poll(() => w.model.last("mute")).toBeDefined();
  await hanging.kill("SIGINT");
  expect((await hanging.exits(130)).stderr).toContain("The workers go on");
  expect(isAlive(w.read("dir/pid"))).toBe(true);
  const { updated } = await w.muster("cancel", "h", "--json").exits(0);
  expect((await dropped) - Date.parse(updated)).toBeLessThan(1000);
  await expect.poll(() => isAlive(w.read("dir/pid"))).toBe(false);
});

test("a plan that is being made is left to its command, and dropped when that has gone", async (context) => {
  const w = await cluster(context, never);
  await w.worker("one");
  const planning = w.muster("plan", "think hard");
  await w.asked(1);
  await w.muster("resume").exits(0);
  expect(inStore(w, "select state from runs")).toEqual([{ state: "running" }]);
  await planning.kill("SIGINT");
  await expect.poll(() => inStore(w, "select owner from scopes")).toEqual([{ owner: null }]);
  delete w.env.TEST_API_KEY;
  expect((await w.muster("worker").exits(2)).stderr).toContain("TEST_API_KEY");
});

test("a gateway outlives a chat that is deleted before it has seen the chat come to rest", async (context) => {
  const answer = gate();
  const w = await cluster(context, inTurn(answer, "again"));
  await w.worker("one");
  const [behind, other] = [await gateway(w), await gateway(w)];
  await behind.post("/v1/sessions/one/messages", { message: "hello" });
  await w.asked(1);
  await freeze(w, behind);
  answer.open("done");
  await expect.poll(async () => (await other.request("DELETE", "/v1/sessions/one")).status).toBe(200);
  process.kill(behind.pid, "SIGCONT");
  await behind.post("/v1/sessions/two/messages", { message: "hello" });
  await expect.poll(async () => JSON.stringify(await behind.get("/v1/sessions/two/messages"))).toContain("again");
});

test("two gateways fire a job once and handle a message once", async (context) => {
  const telegram = await telegramServer();
  const w = await cluster(context, ({ latest }) => `echo ${latest.split("\n")[0]}`, {
    channels: { telegram: telegram.config },
  });
  await w.worker("one");
  const gateways = [await gateway(w), await gateway(w)];
  const at = new Date(Date.now() + 1500).toISOString();
  await gateways[0].post("/v1/cron", { name: "once", at, message: "ring" });
  const texts = ["m1", "m2", "m3"];
  for (const text of texts) telegram.sendFile("a.txt", text, text);
  await expect.poll(() => telegram.texts().join()).toContain("m3");
  await expect.poll(() => gateways[1].get("/v1/cron/once/runs")).toMatchObject([{ status: "success" }]);
  expect(w.model.requests.filter(({ latest }) => latest.startsWith("ring"))).toHaveLength(1);
  expect(texts.map((text) => times(w.model.requests.findLast(({ user }) => user.includes("m3")).user, text))).toEqual([
    1, 1, 1,
  ]);
  expect(telegram.texts()).toEqual([...new Set(telegram.texts())]);
  const folder = `.muster/workspace/${chatFolderOf(`agent:main:telegram:direct:${OWNER}`)}`;
  expect(["a", "a-2", "a-3"].map((name) => w.read(`${folder}/${name}.txt`))).toEqual(texts);
});

test("store copy moves a home with its unfinished work, once", async (context) => {
  const w = await cluster(context, cast({ b: [never, "after the crash"] }));
  const url = w.env.MUSTER_STORE_URL;
  delete w.env.MUSTER_STORE_URL;
  await w.run([task("甲"), checkpoint("look", ["甲"]), task("c", ["look"])]).exits(3);
  const crashing = w.muster("run", "--plan", w.write("q.json", { tasks: [task("b")] }));
  await w.asked(2);
  expect((await w.muster("store", "copy", url).exits(2)).stderr).toContain("at work in this home");
  await crashing.kill();
  const before = await w.status();
  expect((await w.muster("store", "copy", url).exits(0)).stdout).toContain("Projects: 2");
  expect((await w.muster("store", "copy", url).exits(2)).stderr).toContain("nothing was copied");

  w.configure({ store: { url } });
  expect(await w.status()).toEqual(before);
  await w.worker("one");
  await w.muster("approve", "p", "look").exits(0);
  await expect.poll(async () => (await w.status("q")).tasks).toMatchObject([{ result: "after the crash", retries: 0 }]);
});

test("with a git remote the branch is there, and a run that moves begins its worktree again", async (context) => {
  const w = await cluster(context, inTurn(write("lost.txt", "x"), never, write("kept.txt", "y")), {
    store: { gitRemote: "origin" },
  });
  const git = repository(context, w, { "README.md": "hi" });
  git("init", "--bare", "-q", w.at("remote"));
  git("remote", "add", "origin", w.at("remote"));
  const run = () => w.run([task("a")], { isolation: "worktree", retryLimit: 0 });
  expect((await run().exits(2)).stderr).toContain("Push it first");
  git("push", "-q", "origin", "HEAD");
  const first = await w.worker("first", "--grace", "0");
  const running = run();
  await w.asked(2);
  await first.kill("SIGTERM");
  // As the next worker's machine would be.
  fs.rmSync(w.at("work/.muster-cluster"), { recursive: true });
  git("branch", "-D", "muster/p");
  await w.worker("second");
  expect((await running.exits(0)).deliverables).toMatchObject([{ path: "kept.txt" }]);
  expect(w.model.requests[2].latest).toContain("do its work again");
  expect(git("-C", w.at("remote"), "show", "muster/p:kept.txt")).toBe("y");
});

test("reads and writes go on while the server takes no further connection", async (context) => {
  const w = await cluster(context);
  const store = await openStore(await loadConfig(w.env));
  context.onTestFinished(() => store.close());
  const url = w.env.MUSTER_STORE_URL;
  const atServer = (text) => query(new URL("postgres", url).href, text);
  const pidOf = async (db) => (await db.selectNoFrom(({ fn }) => fn("pg_backend_pid").as("pid")).execute())[0].pid;
  const first = await pidOf(store.db);
  await atServer(`alter database ${url.split("/").at(-1)} allow_connections false`);
  const pids = await Promise.all([store.transact(({ db }) => pidOf(db)), pidOf(store.db), pidOf(store.db)]);
  expect(pids).toEqual([first, first, first]);
});

test("a wrong URL is refused with its cause and no password", async (context) => {
  const w = await cluster(context);
  const url = w.env.MUSTER_STORE_URL;
  const wrong = [
    [url.replace(PASSWORD, "pw"), /password authentication failed/],
    [`${url}x`, /does not exist/],
    [url.replace(PASSWORD, "p/w#pw"), /%2F/],
    ["", /needs a PostgreSQL store/],
  ];
  for (const [given, cause] of wrong) {
    w.env.MUSTER_STORE_URL = given;
    const { stderr } = await w.muster("worker").exits(2);
    expect(stderr).toMatch(cause);
    expect(stderr).not.toMatch(/pw|password-1/);
  }
});
