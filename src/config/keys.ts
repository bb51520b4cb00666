// The keys that an agent holds in its own directory, in OpenClaw's `auth-profiles.json`.
import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { localizeAll, UserError } from "../i18n/messages.ts";
import { readDocument } from "../input/files.ts";
import { parse } from "../input/parse.ts";
import { expandVariables } from "./expand.ts";
import type { Environment } from "./home.ts";
import type { Agent } from "./team.ts";
import { secret } from "./values.ts";

/** OAuth profiles have none of these fields, and are ignored. */
const profile = z.object({
  provider: z.string().toLowerCase().optional(),
  key: secret.optional(),
  keyRef: secret.optional(),
  token: secret.optional(),
});
const authProfiles = z.object({ profiles: z.record(z.string(), profile).default({}) });

export interface AgentKey {
  agentId: string;
  provider: string;
  key: string;
}

export const keyFileOf = ({ agentDir }: Agent): string => path.join(agentDir, "auth-profiles.json");

export async function keysOf(agent: Agent, env: Environment): Promise<AgentKey[]> {
  const file = keyFileOf(agent);
  if (!fs.existsSync(file)) return [];
  const parsed = parse(authProfiles, (await readDocument(file)) ?? {});
  if ("errors" in parsed) throw new UserError((t) => t.config.invalid(file, localizeAll(parsed.errors, t)));
  return Object.entries(parsed.value.profiles).flatMap(([name, { provider = name.replace(/:.*/, ""), ...fields }]) => {
    const key = fields.key ?? fields.keyRef ?? fields.token;
    return key ? [{ agentId: agent.id, provider, key: expandVariables(key, env) }] : [];
  });
}
