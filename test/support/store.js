import { execFileSync } from "node:child_process";
import path from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";
import { expect } from "vitest";
import { postgresBin } from "./postgres.js";

const open = (w) => new DatabaseSync(w.at(".muster/muster.db"), { timeout: 30_000 });

function inPostgres(url, sql) {
  const named = sql.replace(/ as (\w+)/g, ' as "$1"');
  const text = sql.startsWith("select") ? `select coalesce(json_agg(found), '[]') from (${named}) found` : sql;
  const options = { encoding: "utf8", env: { PGOPTIONS: "-c search_path=muster" } };
  return JSON.parse(execFileSync(path.join(postgresBin(), "psql"), ["-XqAt", "-c", text, url], options) || "null");
}

/** Runs SQL on a world's store, and gives the rows of a `select`. */
export function inStore(w, sql) {
  if (w.env.MUSTER_STORE_URL) return inPostgres(w.env.MUSTER_STORE_URL, sql);
  const store = open(w);
  try {
    return sql.startsWith("select") ? store.prepare(sql).all() : store.exec(sql);
  } finally {
    store.close();
  }
}

async function holdStore(w) {
  const url = w.env.MUSTER_STORE_URL;
  if (!url) {
    const store = open(w);
    store.exec("begin immediate");
    return () => store.close();
  }
  const client = new pg.Client(url);
  await client.connect();
  await client.query("select pg_advisory_lock(hashtext('muster'))");
  // A session that waits for the lock would get it, frozen as it is.
  const waiting = "select pid from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
  return () => client.query(`select pg_terminate_backend(pid) from (${waiting}) found`).then(() => client.end());
}

/** Freezes a process between two of its transactions, so that it holds no lock. SIGCONT thaws it. */
export async function freeze(w, running) {
  const release = await holdStore(w);
  const pids = [running.pid, (await running.worker)?.pid].filter(Boolean);
  const stateOf = (pid) => execFileSync("ps", ["-o", "state=", "-p", pid], { encoding: "utf8" });
  for (const pid of pids) {
    process.kill(pid, "SIGSTOP");
    await expect.poll(() => stateOf(pid)).toMatch(/^T/);
  }
  await release();
}
