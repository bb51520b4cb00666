// `muster mcp`. Its standard output is the protocol's alone.
import { loadConfig } from "../../config/config.ts";
import { openEngine } from "../../engine.ts";
import { serveStdio } from "../../mcp/stdio.ts";
import { EXIT, type ExitCode, type Front, warn } from "../context.ts";

export async function mcp(front: Front, { allowApprovals = false }): Promise<ExitCode> {
  const engine = await openEngine(await loadConfig(process.env));
  warn(front, engine.warnings());
  await serveStdio(engine, allowApprovals, front.signal).finally(engine.close);
  return EXIT.done;
}
