// `muster worker`.
import * as z from "zod";
import { serve } from "../../cluster/serve.ts";
import { loadConfig } from "../../config/config.ts";
import { openEngine } from "../../engine.ts";
import { structuredLog } from "../../gateway/log.ts";
import { UserError } from "../../i18n/messages.ts";
import { numeric, seconds } from "../../input/fields.ts";
import { MAX_CONCURRENCY } from "../../projects/options.ts";
import { EXIT, type ExitCode, type Front, tellOutages } from "../context.ts";
import { checked } from "../flag-values.ts";

const workerFlags = z.object({
  slots: numeric(z.int().min(1).max(MAX_CONCURRENCY)).default(8),
  grace: seconds.default(600),
});

export async function worker({ signal }: Front, flags: object): Promise<ExitCode> {
  const { slots, grace } = checked(workerFlags, flags);
  const config = await loadConfig(process.env);
  if (config.storeUrl === undefined) throw new UserError((t) => t.cluster.needsUrl);
  const engine = await openEngine(config, { slots });
  const log = structuredLog(config, process.stderr);
  for (const warning of engine.warnings()) log.warn({}, warning);
  tellOutages(engine, log);
  await serve(engine, { slots, graceSeconds: grace, env: process.env, log, signal }).finally(engine.close);
  return EXIT.done;
}
