// Adds a bot to the config, and checks one. A check sends no message.
import { openAdapter } from "../channels/adapters.ts";
import { type Account, hearsNobody } from "../config/accounts.ts";
import { BOT_CHANNELS, BOTS, type BotChannel, type Credential } from "../config/bot-channels.ts";
import type { Config } from "../config/config.ts";
import { UserError } from "../i18n/messages.ts";
import { Models } from "../models/models.ts";
import { type Check, checking, failed, ok, warning } from "./check.ts";
import { save, saveVariables, withSettings } from "./edit-config.ts";
import type { Item } from "./init-home.ts";

const TIMEOUT_MS = 20_000;

export function checkChannel(config: Config, account: Account, signal: AbortSignal): Promise<Check[]> {
  const { key, channel } = account;
  const limited = () => AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
  return checking("channel", async () => {
    const adapter = await openAdapter(config, account, new Models(() => config).fetch);
    if (!adapter.identify) return [ok("channel", (t) => t.doctor.notCalled(key))];
    const causeOf = (error: unknown) => config.secrets.mask(adapter.faultOf(error).cause);
    const checks: Check[] = [];
    try {
      const bot = await adapter.identify(limited());
      checks.push(ok("channel", (t) => t.channel.connected(channel, bot)));
    } catch (error) {
      return [failed("channel", (t) => t.doctor.unreachable(key, causeOf(error)))];
    }
    try {
      const missing = (await adapter.missingPermissions?.(limited())) ?? [];
      if (missing.length > 0) checks.push(failed("channel", (t) => t.channel.lacksPermissions(key, missing)));
    } catch (error) {
      checks.push(warning("channel", (t) => t.channel.permissionsUnknown(key, causeOf(error))));
    }
    if (hearsNobody(account)) checks.push(warning("channel", (t) => t.channel.nobodyListed(`${key}.allowFrom`)));
    return checks;
  });
}

export interface BotChoice {
  channel: BotChannel;
  /** For a platform with more than one server. */
  domain: string | undefined;
}

/** A domain's name stands for its channel, as `lark` does for Feishu. */
export function knownBot(typed: string): BotChoice {
  const name = typed.trim().toLowerCase();
  const namesOf = (channel: BotChannel) => Object.keys(BOTS[channel].domains ?? { [channel]: "" });
  const channel = BOT_CHANNELS.find((known) => namesOf(known).includes(name));
  if (!channel) throw new UserError((t) => t.channel.unknown(typed, BOT_CHANNELS.flatMap(namesOf)));
  return { channel, domain: name === channel ? undefined : name };
}

export const credentialsOf = (channel: BotChannel): Credential[] =>
  [BOTS[channel].appId ?? [], BOTS[channel].token].flat();

/** Saves the variables, and adds the channel if the config lacks it. One that is there stays as it is. */
export async function addBot(
  config: Config,
  { channel, domain }: BotChoice,
  variables: Record<string, string>,
): Promise<Item> {
  const { home, env, channels } = config;
  const credentials = credentialsOf(channel);
  const unset = credentials.map(({ variable }) => variable).filter((name) => !variables[name] && !env[name]);
  await saveVariables(home, variables);
  const subject = `channels.${channel}`;
  if (channels[channel]) return { status: "kept", subject };
  if (unset.length > 0)
    return { status: "failed", subject, text: (t) => t.channel.setup.needsVariables(unset, home.envFile) };
  const named = Object.fromEntries(credentials.map(({ key, variable }) => [key, `\${${variable}}`]));
  await save(
    home.configFile,
    withSettings(home, [{ keys: ["channels", channel], value: { ...named, domain, allowFrom: [] } }]),
  );
  return { status: "made", subject };
}
