// `muster mcp`. A client ends its server at any moment, often with all that it has started. So this process only
// stores the work, and leaves it to a process that is no descendant of the client.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { LRUCache } from "lru-cache";
import { assetPath, packagePath } from "../assets.ts";
import { loadConfig } from "../config/config.ts";
import type { Home } from "../config/home.ts";
import type { Engine } from "../engine.ts";
import { createServer } from "./server.ts";

/** How long a detached process has to adopt its work, before another is started. */
const START_MS = 10_000;

const recentlyStarted = new LRUCache<string, true>({ max: 1000, ttl: START_MS });

export async function startDetached(home: Home, scopeId: string): Promise<void> {
  recentlyStarted.set(scopeId, true);
  const log = fs.openSync(home.driverLogFile, "a", 0o600);
  const args = [assetPath("detach.js"), packagePath("bin/muster.js"), "watch", "--once", "--only", scopeId];
  const env = { ...process.env, MUSTER_HOME: home.root };
  const starter = spawn(process.execPath, args, { cwd: home.root, env, detached: true, stdio: ["ignore", log, log] });
  fs.closeSync(log);
  await once(starter, "exit");
}

/** Settles when the client has gone or the signal is aborted, and no work is left without a process. */
export async function serveStdio(engine: Engine, allowApprovals: boolean, signal: AbortSignal): Promise<void> {
  const recover = async (id: string) => (recentlyStarted.has(id) ? undefined : engine.projects.recover(id));
  const reloadConfig = async () => engine.reconfigure(await loadConfig(process.env));
  const { server, finish } = createServer({ engine, allowApprovals, recover }, reloadConfig);
  const gone = once(process.stdin, "end", { signal }).catch(() => {});
  await server.connect(new StdioServerTransport());
  await gone;
  await finish();
}
