// Throughput with 1, 2 and 4 workers of 8 slots, on tasks that wait 500 ms for a scripted model, and what a task costs the
// database. Then how long a cancel and a dead worker's run take to arrive. It needs Linux and PostgreSQL's binaries.
// Usage: npm run bench:cluster
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { query, startPostgres } from "../test/support/postgres.js";
import { DONE, hardware, stage } from "./support/stage.js";

const [SLOTS, MODEL_MS, WARM_UP_TASKS, WARM_UP_ROUNDS, ROUNDS, SAMPLED_SECONDS] = [8, 500, 2000, 6, 30, 5];

/** The requests that are never answered. */
const held = [];
const { calls, env, muster, write, close } = await stage((body, response) => {
  if (!body.includes("never ends")) return body.includes("warm up") ? DONE : sleep(MODEL_MS, DONE);
  held.push({ at: Date.now(), closed: once(response, "close").then(() => Date.now()) });
});

// With the server's own defaults, so each commit is synced to disk.
const server = await startPostgres({ shared_preload_libraries: "pg_stat_statements" });
env.MUSTER_STORE_URL = server.url;

function run(project, count, description, slots) {
  const tasks = Array.from({ length: count }, (_, index) => ({ id: `t${index}`, agentId: "coder", description }));
  return muster(["run", "--plan", write("plan.json", { project, tasks }), "--concurrency", String(slots)]);
}
async function until(condition) {
  while (!(await condition())) await sleep(20);
}

/** Of the server's processes, those that have ended included. */
function serverCpuMs() {
  const stats = fs.readdirSync("/proc").flatMap((pid) => {
    try {
      return [[pid, ...fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ")].map(Number)];
    } catch {
      return [];
    }
  });
  const own = stats.filter(([pid, , parent]) => pid === server.pid() || parent === server.pid());
  return 10 * own.flatMap((fields) => fields.slice(12, 16)).reduce((sum, ticks) => sum + ticks);
}

async function load() {
  const [counts] = await query(
    server.url,
    `select sum(calls) as statements, sum(calls) filter (where query = 'commit') as turns,
      pg_current_wal_lsn() - '0/0' as wal, pg_database_size(current_database()) as size from pg_stat_statements`,
  );
  return { ...counts, cpuMs: serverCpuMs() };
}

/** The share of the time for which the project's lock is held, or the home's, by sampling. */
async function lockShare(seconds) {
  const client = new pg.Client(server.url);
  await client.connect();
  const sample = "select from pg_locks where locktype = 'advisory' and granted and objid = hashtext('muster')::oid";
  const held = [];
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(5))
    held.push((await client.query(sample)).rowCount);
  await client.end();
  return held.filter(Boolean).length / held.length;
}

try {
  await query(server.url, "create extension pg_stat_statements");
  await muster(["status"]).exited;
  const workers = [0, 1, 2, 3].map(() => muster(["worker", "--slots", String(SLOTS)]));
  // A worker is a process that stays, so it is measured once V8 has compiled its code.
  await run("warm", WARM_UP_TASKS, "warm up", 4 * SLOTS).exited;
  const rows = [];
  for (const count of [4, 2, 1]) {
    for (const spare of workers.splice(count)) await (spare.kill() && spare.exited);
    const slots = count * SLOTS;
    const [from, to] = [WARM_UP_ROUNDS * slots, (WARM_UP_ROUNDS + ROUNDS) * slots];
    calls.length = 0;
    // More tasks are let in than there are slots, so that a slot never waits for the scheduler.
    const running = run(`with-${count}`, to + 2 * SAMPLED_SECONDS * slots, "work", slots + SLOTS);
    await until(() => calls.length > from);
    const [before, counted] = [await load(), calls.length];
    await until(() => calls.length > to);
    const [after, tasks] = [await load(), calls.length - counted];
    // Afterwards, since the sampling is a load too.
    const share = await lockShare(SAMPLED_SECONDS);
    if ((await running.exited) !== 0) throw new Error("The project failed");
    const perSecond = ((to - from) * 1000) / (calls[to].answeredAt - calls[from].answeredAt);
    const each = (name, unit = 1) => Number(((after[name] - before[name]) / tasks / unit).toFixed(1));
    rows.unshift({
      workers: count,
      "tasks/s": Number(perSecond.toFixed(1)),
      statements: each("statements"),
      transactions: each("turns"),
      "lock ms": Number(((share * 1000) / perSecond).toFixed(1)),
      "server CPU ms": each("cpuMs"),
      "WAL KB": each("wal", 1024),
      "growth KB": each("size", 1024),
    });
  }
  console.log(`${hardware()}. The model is scripted.`);
  console.table(rows.map((row) => ({ ...row, ratio: Number((row["tasks/s"] / rows[0]["tasks/s"]).toFixed(2)) })));

  run("held", 1, "never ends", 1);
  await until(() => held.length === 1);
  muster(["worker"]);
  workers[0].kill("SIGKILL");
  const killedAt = Date.now();
  await until(() => held.length === 2);
  console.log(`From kill -9 until another worker calls the model: ${held[1].at - killedAt} ms`);
  await muster(["cancel", "held"]).exited;
  const [{ at }] = await query(server.url, "select touched_at as at from muster.runs order by position desc limit 1");
  console.log(`From a cancel's transaction until the worker has dropped the call: ${(await held[1].closed) - at} ms`);
} finally {
  await close();
  await server.remove();
}
