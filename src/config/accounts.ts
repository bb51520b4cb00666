// The enabled bots and webhook. An entry under `accounts` overrides its channel's keys.
import type { LocalizedText } from "../i18n/messages.ts";
import type { Environment } from "./home.ts";
import type { Notify } from "./operations-schema.ts";
import type { Settings } from "./schema.ts";

export const CHANNELS = ["discord", "telegram", "webhook"] as const;
export type Channel = (typeof CHANNELS)[number];

export const DEFAULT_ACCOUNT = "default";

export const TOKEN_VARIABLES = { discord: "DISCORD_BOT_TOKEN", telegram: "TELEGRAM_BOT_TOKEN" };

export interface Account {
  channel: Channel;
  id: string;
  /** The account's path in the config. */
  key: string;
  /** For the webhook, its URL. Like `apiRoot` and `headers`, it may still name a variable that is not set. */
  token: string;
  apiRoot: string | undefined;
  headers: Record<string, string | undefined>;
  allowFrom: string[];
  /** By the id of a group or a guild, or `*`. */
  rooms: Record<string, { requireMention?: boolean | undefined }>;
}

const bareId = (listed: string) => listed.replace(/^(tg|telegram|discord|user):|^<@!?|>$/gi, "");

function botsOf(channel: "discord" | "telegram", channels: Settings["channels"], env: Environment): Account[] {
  const shared = channels[channel];
  if (!shared || shared.enabled === false) return [];
  const tokenOf = (entry: { token?: string; botToken?: string; enabled?: boolean }) => entry.token ?? entry.botToken;
  const listed = Object.entries(shared.accounts ?? {});
  const variable = TOKEN_VARIABLES[channel];
  const hasDefault = listed.length === 0 || tokenOf(shared) || env[variable];
  const defaultToken = tokenOf(shared) ?? env[variable] ?? `\${${variable}}`;
  return [...new Map([...(hasDefault ? [[DEFAULT_ACCOUNT, {}] as const] : []), ...listed])].flatMap(([id, own]) => {
    const entry = { guilds: undefined, groups: undefined, ...shared, ...own };
    if (entry.enabled === false) return [];
    const key = `channels.${channel}${shared.accounts?.[id] ? `.accounts.${id}` : ""}`;
    const token = tokenOf(own) ?? (id === DEFAULT_ACCOUNT ? defaultToken : "");
    const allowFrom = (entry.allowFrom ?? []).map(bareId);
    const rooms = entry.guilds ?? entry.groups ?? {};
    return [{ channel, id, key, token, apiRoot: entry.apiRoot, headers: {}, allowFrom, rooms }];
  });
}

export function accountsOf({ channels }: Settings, env: Environment): Account[] {
  const bots = [...botsOf("discord", channels, env), ...botsOf("telegram", channels, env)];
  const { webhook } = channels;
  if (!webhook || webhook.enabled === false) return bots;
  const { url = "", headers = {} } = webhook;
  const named = { channel: "webhook", id: DEFAULT_ACCOUNT, key: "channels.webhook" } as const;
  return [...bots, { ...named, token: url, apiRoot: undefined, headers, allowFrom: [], rooms: {} }];
}

/** Without an id, returns the channel's default account, or else its first. */
export function findAccount(accounts: readonly Account[], channel: string, id?: string): Account | undefined {
  const own = accounts.filter((account) => account.channel === channel);
  return own.find((account) => account.id === (id ?? DEFAULT_ACCOUNT)) ?? (id === undefined ? own[0] : undefined);
}

export const bareTarget = (typed: string): string => typed.replace(/^(channel|group|tg|telegram|discord):/i, "");

export function targetsIn({ telegram, discord }: Notify = {}): { channel: Channel; to: string }[] {
  const targets: { channel: Channel; to: string }[] = [];
  if (telegram?.enabled && telegram.chatId) targets.push({ channel: "telegram", to: bareTarget(telegram.chatId) });
  if (discord?.enabled && discord.channelId) targets.push({ channel: "discord", to: bareTarget(discord.channelId) });
  return targets;
}

/** Warns of settings that have no effect. */
export function channelWarnings({ bindings, team }: Settings, accounts: readonly Account[]): LocalizedText[] {
  const targets = [team.main, ...Object.values(team.agents)].flatMap((member) => targetsIn(member?.notify));
  const off = new Set(targets.map(({ channel }) => channel).filter((channel) => !findAccount(accounts, channel)));
  const foreign = bindings.map(({ match }) => match.channel).filter((name) => !Object.hasOwn(TOKEN_VARIABLES, name));
  const isSummaryLost = team.dailySummary?.enabled && targets.length === 0 && !findAccount(accounts, "webhook");
  const warnings: LocalizedText[] = isSummaryLost ? [(t) => t.cron.summaryUnheard] : [];
  for (const { key, allowFrom } of accounts)
    for (const id of allowFrom) if (!/^\d+$/.test(id)) warnings.push((t) => t.channel.notAnId(`${key}.allowFrom`, id));
  for (const channel of off) warnings.push((t) => t.channel.targetIsOff(channel));
  for (const name of new Set(foreign)) warnings.push((t) => t.channel.foreignBinding(name));
  return warnings;
}
