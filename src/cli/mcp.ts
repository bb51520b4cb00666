// `muster mcp`. Its standard output is the protocol's alone.
import { loadConfig } from "../config/config.ts";
import { serveStdio } from "../mcp/stdio.ts";
import { openMuster } from "../muster.ts";
import { EXIT, type ExitCode, type Front, warn } from "./context.ts";

export async function mcp(front: Front, { allowApprovals = false }): Promise<ExitCode> {
  const muster = await openMuster(await loadConfig(process.env));
  warn(front, muster.warnings());
  await serveStdio(muster, allowApprovals, front.signal).finally(muster.close);
  return EXIT.done;
}
