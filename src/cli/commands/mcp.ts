// `muster mcp`. Its standard output is the protocol's alone.

import { loadConfig } from "../../config/config.ts";
import { openEngine } from "../../engine.ts";
import { serveStdio, startDetached } from "../../mcp/stdio.ts";
import { type Front, warn } from "../context.ts";

export async function mcp(front: Front, { allowApprovals = false }): Promise<void> {
  const config = await loadConfig(process.env);
  const engine = await openEngine(config, { detach: (scopeId) => startDetached(config.home, scopeId) });
  warn(front, engine.warnings());
  await serveStdio(engine, allowApprovals, front.signal).finally(engine.close);
}
