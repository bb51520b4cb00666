// Vitest's global set-up: a SQLite store that has Muster's schema and nothing else, for tests to copy.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";

export default function setUp(project) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "muster-test-"));
  spawnSync(process.execPath, ["bin/muster.js", "status"], { env: { HOME: home } });
  const file = path.join(home, ".muster/muster.db");
  const store = new DatabaseSync(file);
  store.exec("pragma wal_checkpoint(truncate)");
  store.close();
  project.provide("templateStore", file);
  return () => fs.rmSync(home, { recursive: true });
}
