// The enabled bots and webhook. An entry under `accounts` overrides its channel's keys.
import type { LocalizedText, Messages } from "../i18n/messages.ts";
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

export function accountsOf({ channels }: Settings, env: Environment): Account[] {
  const bots = (["discord", "telegram"] as const).flatMap((channel) => {
    const shared = channels[channel];
    if (!shared || shared.enabled === false) return [];
    const tokenOf = (entry: { token?: string; botToken?: string; enabled?: boolean }) => entry.token ?? entry.botToken;
    const listed = Object.entries(shared.accounts ?? {});
    const variable = TOKEN_VARIABLES[channel];
    const hasOwn = listed.length === 0 || tokenOf(shared) || env[variable];
    return [...new Map([...(hasOwn ? [[DEFAULT_ACCOUNT, {}] as const] : []), ...listed])].flatMap(
      ([id, own]): Account[] => {
        const entry = { guilds: undefined, groups: undefined, ...shared, ...own };
        const fallback = id === DEFAULT_ACCOUNT ? (tokenOf(shared) ?? env[variable] ?? `\${${variable}}`) : "";
        const account = {
          channel,
          id,
          key: `channels.${channel}${shared.accounts?.[id] ? `.accounts.${id}` : ""}`,
          token: tokenOf(own) ?? fallback,
          apiRoot: entry.apiRoot,
          headers: {},
          allowFrom: (entry.allowFrom ?? []).map(bareId),
          rooms: entry.guilds ?? entry.groups ?? {},
        };
        return entry.enabled === false ? [] : [account];
      },
    );
  });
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
  return [
    ...(telegram?.enabled && telegram.chatId
      ? [{ channel: "telegram", to: bareTarget(telegram.chatId) } as const]
      : []),
    ...(discord?.enabled && discord.channelId
      ? [{ channel: "discord", to: bareTarget(discord.channelId) } as const]
      : []),
  ];
}

/** Warns of settings that have no effect. */
export function channelWarnings({ bindings, team }: Settings, accounts: readonly Account[]): LocalizedText[] {
  const targets = [team.main, ...Object.values(team.agents)].flatMap((member) => targetsIn(member?.notify));
  const off = new Set(targets.map(({ channel }) => channel).filter((channel) => !findAccount(accounts, channel)));
  const foreign = new Set(
    bindings.map(({ match }) => match.channel).filter((name) => !Object.hasOwn(TOKEN_VARIABLES, name)),
  );
  const isSummaryLost = team.dailySummary?.enabled && targets.length === 0 && !findAccount(accounts, "webhook");
  return [
    ...(isSummaryLost ? [(t: Messages) => t.cron.summaryUnheard] : []),
    ...accounts.flatMap(({ key, allowFrom }) =>
      allowFrom
        .filter((id) => !/^\d+$/.test(id))
        .map<LocalizedText>((id) => (t) => t.channel.notAnId(`${key}.allowFrom`, id)),
    ),
    ...[...off].map<LocalizedText>((channel) => (t) => t.channel.targetIsOff(channel)),
    ...[...foreign].map<LocalizedText>((name) => (t) => t.channel.foreignBinding(name)),
  ];
}
