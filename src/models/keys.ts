import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import type { Config } from "../config/config.ts";
import { filled } from "../config/expand.ts";
import { secret } from "../config/schema.ts";
import type { Agent } from "../config/team.ts";
import { Refusal } from "../i18n/messages.ts";
import { readDocument } from "../input/files.ts";
import { parse } from "../input/parse.ts";

/** OpenClaw's `auth-profiles.json`. OAuth profiles hold none of these fields, and are passed over. */
const authProfiles = z.object({
  profiles: z
    .record(
      z.string(),
      z.object({
        provider: z.string().toLowerCase().optional(),
        key: secret.optional(),
        keyRef: secret.optional(),
        token: secret.optional(),
      }),
    )
    .default({}),
});

/** The key that an agent holds for a provider in its own directory. */
export async function agentKey(config: Config, agent: Agent, providerIds: string[]): Promise<string | undefined> {
  const file = path.join(filled(agent.agentDir, config.env), "auth-profiles.json");
  if (!fs.existsSync(file)) return undefined;
  const parsed = parse(authProfiles, (await readDocument(file)) ?? {});
  if ("errors" in parsed)
    throw new Refusal((t) =>
      t.config.invalid(
        file,
        parsed.errors.map((error) => error(t)),
      ),
    );
  const keys = Object.entries(parsed.value.profiles).map(([name, profile]) => ({
    provider: profile.provider ?? name.replace(/:.*/, ""),
    key: profile.key ?? profile.keyRef ?? profile.token,
  }));
  for (const { key } of keys) config.secrets.add(key);
  return keys.find(({ provider, key }) => key && providerIds.includes(provider))?.key;
}
