// The rarer ways in which a cluster's database or worker goes. Each has to outlast one of the cluster's time limits.
import { execFileSync } from "node:child_process";
import pg from "pg";
import { expect, test } from "vitest";
import { cast, exec, gate } from "../support/model.js";
import { query } from "../support/postgres.js";
import { cluster, ownServer } from "../support/workers.js";
import { task } from "../support/world.js";

const outlast = (ms, since = Date.now()) => expect.poll(() => Date.now() - since).toBeGreaterThan(ms);

test("after an outage, a call in flight still counts as one that may make room under a cap", async (context) => {
  const [server, held] = [await ownServer(context), gate()];
  const w = await cluster(context, () => held, {}, server.url);
  await Promise.all(["x", "y", "z"].map((name) => w.worker(name, "--slots", "1")));
  const running = w.run([task("a"), task("b"), task("c")], { retryLimit: 0 }, "--max-tokens", "14000");
  await w.asked(1);
  await outlast(2000);
  await server.stop();
  await outlast(10_000);
  await server.start();
  await outlast(3000);
  held.open("ok");
  expect((await running.exits(0)).status).toBe("completed");
});

test("a server that hangs with its sockets open is an outage too", async (context) => {
  const server = await ownServer(context);
  const w = await cluster(context, cast({ a: [exec("touch begun; sleep 1")] }), {}, server.url);
  const worker = await w.worker("one");
  const running = w.run([task("a", [], { timeoutSeconds: 12 })], { retryLimit: 0 });
  await expect.poll(() => w.has("dir/begun")).toBe(true);
  process.kill(server.pid(), "SIGSTOP");
  const backends = execFileSync("pgrep", ["-P", server.pid()], { encoding: "utf8" }).trim().split("\n");
  for (const pid of backends) process.kill(Number(pid), "SIGSTOP");
  await outlast(13_000);
  for (const pid of [...backends, server.pid()]) process.kill(Number(pid), "SIGCONT");
  await running.exits(0);
  expect(worker.stderr).toContain("Waiting for it");
});

test("a worker that is frozen with the lock, in the middle of a large result, is cut off", async (context) => {
  const held = gate();
  const w = await cluster(context, cast({ a: [() => held] }));
  const [frozen, url] = [await w.worker("frozen"), w.env.MUSTER_STORE_URL];
  const first = w.run([task("a")]);
  await w.asked(1);
  await first.kill("SIGINT");
  const holder = new pg.Client(url);
  await holder.connect();
  await holder.query("select pg_advisory_lock(hashtext('muster'))");
  held.open("lorem ipsum ".repeat(700_000));
  const waiting = "select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
  await expect.poll(() => query(url, waiting)).toHaveLength(1);
  process.kill(frozen.pid, "SIGSTOP");
  await holder.end();
  await w.worker("heir");
  await w.muster("run", "--plan", w.write("q.json", { tasks: [task("b")] })).exits(0);
});
