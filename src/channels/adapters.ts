// Each channel's library is loaded only when an account of it is used.

import { type Account, type Channel, findAccount } from "../config/accounts.ts";
import type { Config } from "../config/config.ts";
import { requireExpanded } from "../config/expand.ts";
import type { Engine } from "../engine.ts";
import { UserError } from "../i18n/messages.ts";
import { proxySettings } from "../models/proxy.ts";
import type { ChannelAdapter, Credentials } from "./adapter.ts";

const LOADERS: Record<Channel, () => Promise<(credentials: Credentials) => ChannelAdapter>> = {
  discord: async () => (await import("./discord/adapter.ts")).discordAdapter,
  feishu: async () => (await import("./feishu/adapter.ts")).feishuAdapter,
  telegram: async () => (await import("./telegram/adapter.ts")).telegramAdapter,
  webhook: async () => (await import("./webhook.ts")).webhookAdapter,
};

const isHttp = (url: string) => /^https?:$/.test(URL.parse(url)?.protocol ?? "");

/** Refuses an account whose settings cannot be used. */
function credentialsOf({ env }: Config, account: Account): Omit<Credentials, "fetch"> {
  const { channel, key } = account;
  const appId = account.appId && requireExpanded(account.appId, env).trim();
  const token = requireExpanded(account.token, env).trim();
  const apiRoot = account.apiRoot && requireExpanded(account.apiRoot, env).replace(/\/+$/, "");
  if (channel === "webhook" && !isHttp(token)) throw new UserError((t) => t.channel.badUrl(`${key}.url`));
  if (channel !== "webhook" && !/^[\w .:-]+$/.test(token)) throw new UserError((t) => t.channel.badToken(key));
  if (apiRoot && !isHttp(apiRoot)) throw new UserError((t) => t.channel.badServer(key, apiRoot));
  const headers = Object.entries(account.headers).map(([name, value = ""]) => [name, requireExpanded(value, env)]);
  return { key, token, appId, apiRoot, headers: Object.fromEntries(headers), env };
}

export async function openAdapter(config: Config, account: Account, send: typeof fetch): Promise<ChannelAdapter> {
  const credentials = { ...credentialsOf(config, account), fetch: send };
  return (await LOADERS[account.channel]())(credentials);
}

/** All that a connection depends on. */
export const connectionKey = ({ channel, id, token, appId, apiRoot, headers }: Account, { env }: Config): string =>
  JSON.stringify([channel, id, token, appId, apiRoot, headers, proxySettings(env)]);

/** Keeps each account's adapter, and so its access token and what it knows of rate limits, until a reload changes the account. */
export class Adapters {
  private readonly opened = new Map<string, Promise<ChannelAdapter>>();

  constructor(private readonly engine: Engine) {}

  async of(channel: Channel, accountId: string | undefined): Promise<ChannelAdapter> {
    const { config, fetch } = this.engine;
    const account = findAccount(config.accounts, channel, accountId);
    if (!account) throw new UserError((t) => t.channel.isOff(channel, accountId));
    const key = connectionKey(account, config);
    const adapter = this.opened.get(key) ?? openAdapter(config, account, fetch);
    this.opened.set(key, adapter);
    return adapter;
  }
}
