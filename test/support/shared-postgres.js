// Vitest's global set-up: one server for all tests, with a database that has Muster's schema for them to copy.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { postgresBin, startPostgres } from "./postgres.js";

export default async function setUp(project) {
  if (!postgresBin()) return undefined;
  const server = await startPostgres();
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "muster-test-"));
  const env = { HOME: home, MUSTER_STORE_URL: server.url };
  // If it fails, so does each test, and says why.
  spawnSync(process.execPath, ["bin/muster.js", "status"], { env });
  fs.rmSync(home, { recursive: true });
  project.provide("postgres", server.url);
  return server.remove;
}
