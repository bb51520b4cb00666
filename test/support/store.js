import { execFileSync } from "node:child_process";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect } from "vitest";

const open = (w) => new DatabaseSync(w.at(".muster/muster.db"), { timeout: 30_000 });

/** Runs SQL on a world's store, and gives the rows of a `select`. */
export function inStore(w, sql) {
  const store = open(w);
  try {
    return sql.startsWith("select") ? store.prepare(sql).all() : store.exec(sql);
  } finally {
    store.close();
  }
}

/** Freezes a process between two of its transactions, so that it holds no lock. SIGCONT thaws it. */
export async function freeze(w, running) {
  const store = open(w);
  store.exec("begin immediate");
  running.kill("SIGSTOP");
  await expect.poll(() => execFileSync("ps", ["-o", "state=", "-p", running.pid], { encoding: "utf8" })).toMatch(/^T/);
  store.close();
}
