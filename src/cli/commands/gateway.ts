// `muster gateway`.
import * as z from "zod";
import { loadConfig } from "../../config/config.ts";
import { port } from "../../config/operations-schema.ts";
import { openEngine } from "../../engine.ts";
import { runGateway } from "../../gateway/gateway.ts";
import { structuredLog } from "../../gateway/log.ts";
import { type Front, logOutages } from "../context.ts";
import { checked } from "../flag-values.ts";

export async function gateway({ terminal, t, signal }: Front, flags: { port?: string; allowApprovals?: boolean }) {
  const given = checked(z.object({ port: port.optional() }), flags);
  const engine = await openEngine(await loadConfig(process.env));
  const log = structuredLog(() => engine.config, process.stderr);
  logOutages(engine, log);
  function onReady(url: string, link: string): void {
    const { config } = engine;
    terminal.print(t.gateway.listening(url));
    terminal.print(t.gateway.signIn(link));
    terminal.print(t.gateway.tokenIn(config.gateway.auth.token ? "gateway.auth.token" : config.home.tokenFile));
  }
  const { allowApprovals = false } = flags;
  const options = { port: given.port, allowApprovals, env: process.env, log, signal, onReady };
  await runGateway(engine, options).finally(engine.close);
}
