// `muster mcp`. A client ends its server at any moment, often with all that it has started. So this process drives
// nothing: it stores the work, and leaves it to a driver that is no descendant of the client.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { assetPath, packagePath } from "../assets.ts";
import { loadConfig } from "../config/config.ts";
import type { Home } from "../config/home.ts";
import type { Engine } from "../engine.ts";
import { checkResume } from "../projects/service.ts";
import { projectExists } from "../projects/store.ts";
import type { McpContext } from "./context.ts";
import { serverAt } from "./server.ts";

/** How long a driver has to take its work, before another is started. */
const DRIVER_START_MS = 10_000;

async function startDriver(home: Home, scopeId: string): Promise<void> {
  const log = fs.openSync(home.driverLogFile, "a", 0o600);
  const args = [assetPath("detach.js"), packagePath("bin/muster.js"), "watch", "--once", "--only", scopeId];
  const env = { ...process.env, MUSTER_HOME: home.root };
  const starter = spawn(process.execPath, args, { cwd: home.root, env, detached: true, stdio: ["ignore", log, log] });
  fs.closeSync(log);
  await once(starter, "exit");
}

function deskOf(engine: Engine, allowApprovals: boolean): McpContext {
  const { config, store, worker } = engine;
  const startedAt = new Map<string, number>();
  const drive = (scopeId: string) => {
    startedAt.set(scopeId, Date.now());
    return startDriver(config.home, scopeId);
  };
  return {
    engine,
    allowApprovals,
    async commit(change) {
      const [result, scopeIds] = await store.transact(
        async (tx) => [await change(tx), await worker.handOver(tx)] as const,
      );
      await Promise.all(scopeIds.map(drive));
      return result;
    },
    async rescue(scopeId) {
      if (Date.now() - (startedAt.get(scopeId) ?? 0) < DRIVER_START_MS) return;
      if (await projectExists(store.db, scopeId)) await checkResume(engine, scopeId, {});
      await drive(scopeId);
    },
  };
}

/** Settles when the client has gone or the signal is aborted, and no work is left without a driver. */
export async function serveStdio(engine: Engine, allowApprovals: boolean, signal: AbortSignal): Promise<void> {
  const { server, finish } = serverAt(deskOf(engine, allowApprovals), async () =>
    engine.reconfigure(await loadConfig(process.env)),
  );
  const gone = once(process.stdin, "end", { signal }).catch(() => {});
  await server.connect(new StdioServerTransport());
  await gone;
  await finish();
}
