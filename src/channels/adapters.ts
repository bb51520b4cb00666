// Each channel's library is loaded only when an account of it is used.
import type { Account, Channel } from "../config/accounts.ts";
import type { Config } from "../config/config.ts";
import { requireExpanded } from "../config/expand.ts";
import { UserError } from "../i18n/messages.ts";
import type { ChannelAdapter, Credentials } from "./adapter.ts";

const LOADERS: Record<Channel, () => Promise<(credentials: Credentials) => ChannelAdapter>> = {
  discord: async () => (await import("./discord.ts")).discordAdapter,
  telegram: async () => (await import("./telegram.ts")).telegramAdapter,
  webhook: async () => (await import("./webhook.ts")).webhookAdapter,
};

const isHttp = (url: string) => /^https?:$/.test(URL.parse(url)?.protocol ?? "");

/** Refuses an account whose settings cannot be used. */
function credentialsOf({ env }: Config, account: Account): Omit<Credentials, "fetch"> {
  const { channel, key } = account;
  const token = requireExpanded(account.token, env).trim();
  const apiRoot = account.apiRoot && requireExpanded(account.apiRoot, env).replace(/\/+$/, "");
  if (channel === "webhook" && !isHttp(token)) throw new UserError((t) => t.channel.badUrl(`${key}.url`));
  if (channel !== "webhook" && !/^[\w .:-]+$/.test(token)) throw new UserError((t) => t.channel.badToken(key));
  if (apiRoot && !isHttp(apiRoot)) throw new UserError((t) => t.channel.badUrl(`${key}.apiRoot`));
  const headers = Object.entries(account.headers).map(([name, value = ""]) => [name, requireExpanded(value, env)]);
  return { token, apiRoot, headers: Object.fromEntries(headers) };
}

export async function openAdapter(config: Config, account: Account, send: typeof fetch): Promise<ChannelAdapter> {
  const credentials = { ...credentialsOf(config, account), fetch: send };
  return (await LOADERS[account.channel]())(credentials);
}
