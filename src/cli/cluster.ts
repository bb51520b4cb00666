// `muster worker`.
import * as z from "zod";
import { serve } from "../cluster/serve.ts";
import { loadConfig } from "../config/config.ts";
import { MAX_CONCURRENCY } from "../dispatch/options.ts";
import { structuredLog } from "../gateway/log.ts";
import { Refusal } from "../i18n/messages.ts";
import { numeric, seconds } from "../input/fields.ts";
import { openMuster } from "../muster.ts";
import { EXIT, type ExitCode, type Front, tellOutages } from "./context.ts";
import { checked } from "./flag-values.ts";

const workerFlags = z.object({
  slots: numeric(z.int().min(1).max(MAX_CONCURRENCY)).default(8),
  grace: seconds.default(600),
});

export async function worker({ signal }: Front, flags: object): Promise<ExitCode> {
  const { slots, grace } = checked(workerFlags, flags);
  const config = await loadConfig(process.env);
  if (config.storeUrl === undefined) throw new Refusal((t) => t.cluster.needsUrl);
  const muster = await openMuster(config, { slots });
  const log = structuredLog(config, process.stderr);
  for (const warning of muster.warnings()) log.warn({}, warning);
  tellOutages(muster, log);
  await serve(muster, { slots, graceSeconds: grace, env: process.env, log, signal }).finally(muster.close);
  return EXIT.done;
}
